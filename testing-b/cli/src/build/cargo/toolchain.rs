//! Which of rustup's toolchains builds a side.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};

use super::output_of;
use crate::system::{child, files};

const VARIABLE: &str = "RUSTUP_TOOLCHAIN";

pub(in crate::build) enum Toolchain {
    /// That of the user's own `cargo`.
    Current,
    /// What rustup picks in a directory, unless the user has overruled its picks.
    AsIn(PathBuf),
    /// As in `cargo +NAME`.
    Named(String),
}

impl Toolchain {
    /// The toolchain's directory, unless it is the one whose directory is `current`.
    pub(super) fn other_than(&self, current: &Path, is_offline: bool) -> Result<Option<PathBuf>> {
        let which = |directory, name| which_or_install(directory, name, is_offline);
        match self {
            Self::Current => Ok(None),
            Self::AsIn(_) if is_overruled(current) => Ok(None),
            Self::AsIn(directory) => which(directory, None).map(Some).context(
                "cannot use its own toolchain; `cargo +TOOLCHAIN testb` builds both sides with one",
            ),
            Self::Named(name) => (which(Path::new("."), Some(name)).map(Some))
                .with_context(|| format!("cannot use the toolchain `{name}`")),
        }
    }
}

/// Whether the current toolchain comes from `+NAME`, a variable or something other than rustup. It
/// would then build any revision that the user checked out. Before 1.29, rustup does not say.
fn is_overruled(current: &Path) -> bool {
    let source = env::var_os("RUSTUP_TOOLCHAIN_SOURCE");
    source.is_some_and(|source| source == "cli" || source == "env")
        || !which(Path::new("."), None).is_ok_and(|it| files::real(&it) == files::real(current))
}

/// From 1.30 on, `rustup which` installs nothing.
fn which_or_install(directory: &Path, name: Option<&str>, is_offline: bool) -> Result<PathBuf> {
    which(directory, name).or_else(|error| {
        if is_offline || env::var_os("RUSTUP_AUTO_INSTALL").is_some_and(|it| it == "0") {
            return Err(error);
        }
        let mut rustup = rustup(directory);
        rustup
            .args(["toolchain", "install", "--no-self-update"])
            .args(name);
        output_of(&mut rustup)?.map_err(|message| anyhow!(message))?;
        which(directory, name)
    })
}

fn which(directory: &Path, name: Option<&str>) -> Result<PathBuf> {
    let mut rustup = rustup(directory);
    (rustup.args(["which", "rustc"])).args(name.map(|name| format!("--toolchain={name}")));
    let rustc = output_of(&mut rustup)?.map_err(|message| anyhow!(message))?;
    Ok(files::normalize(&Path::new(&rustc).join("../..")))
}

fn rustup(directory: &Path) -> Command {
    let mut rustup = Command::new("rustup");
    child::tie(rustup.current_dir(directory).env_remove(VARIABLE)).stdin(Stdio::null());
    rustup
}
