//! Counts allocations in a benchmark binary that has a global allocator of its own.
//!
//! Every allocation calls one of four symbols, which the compiler defines from `#[global_allocator]`.
//! No crate may inline them. A binary that turns out not to count is then compiled once more, with
//! `stand-ins/any_allocator.rs` linked in front of them. Only lld can put it in front of every call.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use memchr::memmem;
use regex::bytes::Regex;
use testing_b_protocol::marks;

use super::wrapper::Call;
use crate::build::adopt;
use crate::system::child;

const SOURCE: &str = include_str!("../../../stand-ins/any_allocator.rs");
const CRATE: &str = "testing_b_any_allocator";
const NAMES: [&str; 4] = [
    "__rust_alloc",
    "__rust_alloc_zeroed",
    "__rust_realloc",
    "__rust_dealloc",
];
/// For the wrapper: what the compiler's symbols for those start with. Empty before Rust 1.87, whose
/// symbols are the names.
pub(super) const MANGLING: &str = "TESTING_B_MANGLING";
/// lld leaves this in a binary's comment section.
const LINKED_BY_LLD: &str = "Linker: LLD";

/// Tells the wrapper of `cargo` the symbols of the compiler whose libraries are in `directory`.
pub(super) fn prepare(cargo: &mut Command, directory: &Path) -> Result<()> {
    let failure = || format!("cannot read the alloc crate in {}", directory.display());
    let is_alloc = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("liballoc-") && name.ends_with(".rlib")
    };
    let files = fs::read_dir(directory).with_context(failure)?;
    let library = files.flatten().map(|it| it.path()).find(is_alloc);
    let library = fs::read(library.with_context(failure)?).with_context(failure)?;
    let mangled = Regex::new("(_RNvCs[0-9A-Za-z]+_7___rustc)12___rust_alloc")?.captures(&library);
    let start = mangled.map(|it| String::from_utf8_lossy(&it[1]).into_owned());
    cargo.env(MANGLING, start.unwrap_or_default());
    Ok(())
}

/// Each name with its symbol. There are none where [`prepare`] was not called.
fn symbols() -> impl Iterator<Item = (&'static str, String)> {
    let symbol = |start: &str, name: &str| match start {
        "" => name.to_owned(),
        _ => format!("{start}{}_{name}", name.len()),
    };
    let start = env::var(MANGLING).ok();
    (NAMES.into_iter()).filter_map(move |name| Some((name, symbol(start.as_ref()?, name))))
}

/// The arguments for every crate that may be linked into a benchmark.
pub(super) fn against_inlining() -> impl Iterator<Item = String> {
    symbols().map(|(_, symbol)| format!("-Cllvm-args=-force-attribute={symbol}:noinline"))
}

/// The further arguments with which `call` would make a binary that counts. `None` if `executable`,
/// which it has made, counts already or cannot be made to. `rustc` is the compiler by itself.
pub(super) fn arguments(
    mut rustc: Command,
    call: &Call,
    executable: &Path,
) -> Result<Option<Vec<OsString>>> {
    // `cargo check` and the like make none.
    let bytes = fs::read(executable).unwrap_or_default();
    let has = |mark: &str| memmem::find(&bytes, mark.as_bytes()).is_some();
    if !has(marks::HARNESS) || has(marks::COUNTS) || !has(LINKED_BY_LLD) {
        return Ok(None);
    }
    let name = executable.file_name().unwrap_or_default().to_string_lossy();
    let library = executable.with_file_name(format!("lib{CRATE}-{name}.rlib"));
    let source = library.with_extension("rs");
    let with_symbol = |text: String, (name, symbol): (&str, String)| {
        text.replace(&format!("{name}\""), &format!("{symbol}\""))
    };
    fs::write(&source, symbols().fold(SOURCE.to_owned(), with_symbol))?;

    child::tie(&mut rustc)
        .args(["--crate-name", CRATE, "--crate-type=rlib", "--edition=2021"])
        .args(["-Copt-level=3", "--cap-lints=allow", "-o"])
        .args([&library, &source])
        .args(call.value("--target").map(|it| format!("--target={it}")))
        .args(call.option("panic").map(|it| format!("-Cpanic={it}")))
        .args(call.has_lto().then_some("--cfg=lto"))
        .args(call.values("-L").map(|path| format!("-L{path}")))
        .env("RUSTC_BOOTSTRAP", "1");
    if has(marks::CARRIED) {
        rustc.args(adopt::harness_arguments()?);
    } else {
        let files = call.values("--extern").filter_map(|it| it.split_once('='));
        let own = files.filter(|(_, file)| file.contains("/libtesting_b-"));
        rustc.args(own.map(|(_, file)| format!("--extern=testing_b={file}")));
    }
    // It does not compile with a harness that is too old for this.
    if !rustc.output()?.status.success() {
        return Ok(None);
    }
    let mut link = OsString::from(format!("--extern=force,noprelude,nounused:{CRATE}="));
    link.push(&library);
    let wraps = symbols().map(|(_, symbol)| format!("-Clink-arg=-Wl,--wrap={symbol}").into());
    Ok(Some(
        wraps.chain(["-Zunstable-options".into(), link]).collect(),
    ))
}
