//! This program as cargo's runner: it is started in place of each benchmark, and only reports how.
//!
//! That gives the very directory and environment of `cargo bench`, whatever the version of cargo.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use toml::Value;

use super::config::{self, Config};

/// The first argument of this program in the role.
const ROLE: &str = "--as-runner";

/// How cargo would have started a benchmark. It is a line among cargo's own JSON messages.
#[derive(Deserialize, Serialize)]
pub(in crate::build) struct Launch {
    pub(in crate::build) executable: PathBuf,
    pub(in crate::build) directory: PathBuf,
    pub(in crate::build) env: Vec<(OsString, OsString)>,
}

impl Launch {
    /// Keeps only the variables that `cargo` set of its own accord.
    pub(super) fn added_by(mut self, cargo: &Command) -> Self {
        self.env.retain(|(name, value)| {
            env::var_os(name).as_ref() != Some(value)
                && !(cargo.get_envs()).any(|given| given == (name, Some(value)))
        });
        self
    }
}

/// Makes this program the runner of `cargo` for `triple`.
pub(super) fn install(cargo: &mut Command, config: &Config, triple: &str) -> Result<()> {
    let program = env::current_exe().context("cannot find cargo-testb")?;
    let program = program.to_string_lossy();
    let key = ["target", triple, "runner"];
    // Cargo refuses a list in place of a string, and a string has no way to quote a space.
    let runner: Value = match config.in_files(&key) {
        Some((Value::String(_), _)) if program.contains(' ') => {
            format!("cargo-testb {ROLE}").into()
        }
        Some((Value::String(_), _)) => format!("{program} {ROLE}").into(),
        _ => vec![&*program, ROLE].into(),
    };
    cargo.arg("--config").arg(config::assignment(&key, &runner));
    cargo.env_remove(config::variable_of(&key));
    Ok(())
}

pub(super) fn answer(args: &[OsString]) -> Option<Result<ExitCode>> {
    match args {
        [_, role, executable, ..] if role == ROLE => Some(report(executable.into())),
        _ => None,
    }
}

fn report(executable: PathBuf) -> Result<ExitCode> {
    let launch = Launch {
        executable,
        directory: env::current_dir()?,
        env: env::vars_os().collect(),
    };
    writeln!(io::stdout(), "{}", serde_json::to_string(&launch)?)?;
    Ok(ExitCode::SUCCESS)
}
