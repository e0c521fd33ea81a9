//! Lists the sources that the command carries inside it, for `src/build/adopt/carried.rs` to include.
//!
//! `stand-ins/` is this package's own. `carried/` holds links to the harness's files, which
//! `cargo package` replaces with copies, so an installed command needs neither this repository nor
//! testing-b from a registry.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let package = env::current_dir()?;
    let mut entries = Vec::new();
    for folder in ["carried", "stand-ins"] {
        list(folder, &package.join(folder), &mut entries)?;
    }
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("carried.rs"), format!("&[{}]", entries.concat()))
}

/// Adds a `(name, text)` for each file at or below `path`.
fn list(name: &str, path: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    let path = follow_written_link(path);
    println!("cargo::rerun-if-changed={}", path.display());
    if !path.is_dir() {
        entries.push(format!("({name:?}, include_str!({path:?})),\n"));
        return Ok(());
    }
    for entry in fs::read_dir(&path)? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        // Editors and file managers leave hidden files about.
        if !file.starts_with('.') {
            list(&format!("{name}/{file}"), &path.join(file), entries)?;
        }
    }
    Ok(())
}

/// Where git cannot make links, as on most of Windows, it writes a file that holds the link's path.
fn follow_written_link(path: &Path) -> PathBuf {
    match fs::read_to_string(path) {
        Ok(text) if text.starts_with("../") => path.with_file_name(text),
        _ => path.to_owned(),
    }
}
