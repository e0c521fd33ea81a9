//! Tells whether a directory still holds what was put there. A full disk, a cleaner or a cache that CI
//! restored in part may have damaged it.

use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

const SEAL: &str = "seal";

/// Notes what `directory` holds, but for the file `changing`.
pub(super) fn apply(directory: &Path, changing: &str) -> io::Result<()> {
    fs::write(directory.join(SEAL), digest(directory, changing)?)
}

pub(super) fn is_intact(directory: &Path, changing: &str) -> bool {
    fs::read_to_string(directory.join(SEAL))
        .is_ok_and(|seal| digest(directory, changing).is_ok_and(|it| it == seal))
}

fn digest(directory: &Path, changing: &str) -> io::Result<String> {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    for entry in WalkDir::new(directory).sort_by_file_name() {
        let entry = entry?;
        let path = entry.path().strip_prefix(directory).unwrap_or(entry.path());
        if entry.file_type().is_file() && path != SEAL && path != changing {
            (path, fs::read(entry.path())?).hash(&mut hasher);
        }
    }
    Ok(format!("{:016x}", hasher.finish()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_breaks_the_seal() {
        let damages: [fn(&Path) -> io::Result<()>; 4] = [
            |it| fs::write(it.join("lib/a.rlib"), "cope"),
            |it| fs::write(it.join("lib/a.rlib"), ""),
            |it| fs::remove_file(it.join("lib/a.rlib")),
            |it| fs::remove_file(it.join(SEAL)),
        ];
        for damage in damages {
            let scratch = tempfile::tempdir().unwrap();
            let directory = scratch.path();
            fs::create_dir(directory.join("lib")).unwrap();
            fs::write(directory.join("lib/a.rlib"), "code").unwrap();
            apply(directory, "used").unwrap();
            fs::write(directory.join("used"), "now").unwrap();
            assert!(is_intact(directory, "used"));
            damage(directory).unwrap();
            assert!(!is_intact(directory, "used"));
        }
    }
}
