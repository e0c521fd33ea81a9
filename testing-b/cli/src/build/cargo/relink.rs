//! Links a benchmark's compiled code again, in another order.
//!
//! Where the linker happens to put a function changes its speed. A comparison over several orders
//! can tell that luck from a change in the code. While cargo builds, the wrapper keeps the linker's
//! command and its temporary inputs in `BINARY.link/`, so that a new order costs one link.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::order;
use crate::system::{child, files};

/// In `BINARY.link/`: the linker's command as the compiler printed it, and as a [`Link`].
const PRINTED: &str = "printed";
const COMMAND: &str = "command.json";
/// There too: the linker's map of the binary.
const MAP: &str = "map";

#[derive(Debug, Default, Deserialize, PartialEq, Serialize)]
struct Link {
    directory: PathBuf,
    env: Vec<(String, String)>,
    /// The linker and its arguments.
    words: Vec<String>,
}

/// One call of the compiler that links a benchmark.
pub(super) struct Recording {
    executable: PathBuf,
}

impl Recording {
    /// Has `rustc` keep what it links, and removes what is left of the binary's last build.
    pub(super) fn start(rustc: &mut Command, executable: PathBuf) -> Result<Self> {
        remove_companions(&executable, |rest| {
            rest == "link" || rest.starts_with("order")
        })?;
        let kept = executable.with_extension("link");
        fs::create_dir_all(&kept)?;
        let print = format!("--print=link-args={}", kept.join(PRINTED).display());
        rustc.args(["-Csave-temps", &print]);
        let map = format!("-Clink-arg=-Map={}", kept.join(MAP).display());
        rustc.args(["-Clink-arg=-Xlinker", &map]);
        Ok(Self { executable })
    }

    /// Moves the linker's temporary inputs to `BINARY.link/`, and removes the other temporaries.
    pub(super) fn finish(self) -> Result<()> {
        let kept = self.executable.with_extension("link");
        let printed = fs::read_to_string(kept.join(PRINTED)).unwrap_or_default();
        if let Some(mut link) = Link::parse(&printed) {
            let directory = self.executable.with_file_name("");
            let temporaries = (link.words.iter())
                .filter_map(|word| Path::new(word).strip_prefix(&directory).ok()?.iter().next())
                .filter_map(|name| name.to_str().map(str::to_owned))
                .filter(|name| name.ends_with(".o") || is_temporary(name, "rustc"));
            for name in temporaries.collect::<std::collections::BTreeSet<_>>() {
                let (old, new) = (directory.join(&name), kept.join(&name));
                fs::rename(&old, &new)?;
                for word in &mut link.words {
                    *word = word.replace(&*old.to_string_lossy(), &new.to_string_lossy());
                }
            }
            // Another order must not write over the map.
            if let Some(at) = (link.words.iter()).rposition(|word| word.starts_with("-Map=")) {
                link.words.drain(at - 1..=at);
            }
            link.directory = std::env::current_dir()?;
            fs::write(kept.join(COMMAND), serde_json::to_vec(&link)?)?;
        }
        remove_companions(&self.executable, |rest| rest.ends_with(".bc"))
    }
}

/// Removes the compiler's temporary directories beside `executable`, which `-Csave-temps` leaves.
/// Nothing may be compiling.
pub(in crate::build) fn tidy_beside(executable: &Path) -> Result<()> {
    for entry in fs::read_dir(executable.with_file_name(""))? {
        let entry = entry?;
        if is_temporary(&entry.file_name().to_string_lossy(), "rmeta") {
            files::remove(&entry.path())?;
        }
    }
    Ok(())
}

fn is_temporary(name: &str, prefix: &str) -> bool {
    let random = name.strip_prefix(prefix).unwrap_or_default();
    random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Removes each `BINARY.REST` that `is_chosen` takes.
fn remove_companions(executable: &Path, is_chosen: impl Fn(&str) -> bool) -> Result<()> {
    let start = format!("{}.", executable.display());
    for entry in fs::read_dir(executable.with_file_name(""))? {
        let path = entry?.path();
        if (path.to_string_lossy().strip_prefix(&start)).is_some_and(&is_chosen) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

/// Binaries whose copies in other orders are removed when this is dropped. They are large, and quick
/// to make again.
pub(in crate::build) struct Orders(pub(in crate::build) Vec<PathBuf>);

impl Drop for Orders {
    fn drop(&mut self) {
        for executable in &self.0 {
            // What stays is removed with the binary's next build.
            let _ = remove_companions(executable, |rest| rest.starts_with("order"));
        }
    }
}

pub(in crate::build) fn map(executable: &Path) -> Option<String> {
    let bytes = fs::read(executable.with_extension("link").join(MAP)).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// `executable` with its sections in the order that `seed` picks, or `None` if it cannot be had.
/// `partner` is the binary that it is compared with, whose [`order`] it shares.
pub(in crate::build) fn shuffled(
    executable: &Path,
    partner: &Path,
    seed: u32,
) -> Result<Option<PathBuf>> {
    // One link at a time, so that two threads never make the same file.
    static LINKING: Mutex<()> = Mutex::new(());
    let _turn = LINKING.lock().expect("nothing panics with the lock");

    let kept = executable.with_extension("link");
    let Ok(command) = fs::read(kept.join(COMMAND)) else {
        return Ok(None);
    };
    let mut pairing = DefaultHasher::new();
    (partner, fs::metadata(partner)?.modified()?).hash(&mut pairing);
    let shuffled =
        executable.with_extension(format!("order{seed}-{:08x}", pairing.finish() as u32));
    if !shuffled.exists() {
        let link: Link = serde_json::from_slice(&command)?;
        let unfinished = kept.join("unfinished");
        let symbols = kept.join("symbols");
        fs::write(
            &symbols,
            order::symbols(executable, partner, seed).join("\n"),
        )?;
        if !link.run(&unfinished, &symbols, seed) {
            return Ok(None);
        }
        fs::rename(unfinished, &shuffled)?;
    }
    Ok(Some(shuffled))
}

impl Link {
    /// Reads a command as `Debug` prints it: `NAME="value"` for each variable, then quoted words.
    fn parse(printed: &str) -> Option<Self> {
        let mut link = Self::default();
        let mut rest = printed.trim();
        while let Some((before, after)) = rest.split_once('"') {
            let (text, after) = unquote(after)?;
            // A variable to remove comes first, as `env -u NAME`.
            match before.split(' ').next_back()?.strip_suffix('=') {
                Some(name) => link.env.push((name.to_owned(), text)),
                None => link.words.push(text),
            }
            rest = after;
        }
        (!link.words.is_empty()).then_some(link)
    }

    /// Whether the linker made `output`. Only lld knows the flags.
    fn run(&self, output: &Path, symbols: &Path, seed: u32) -> bool {
        let Some(flag) = self.words.iter().position(|word| word == "-o") else {
            return false;
        };
        // To lld, 0 means a random seed and -1 the reverse order.
        let seed = seed % i32::MAX.unsigned_abs() + 1;
        let mut linker = Command::new(&self.words[0]);
        child::tie(&mut linker)
            .args(&self.words[1..=flag])
            .arg(output)
            .args(self.words.iter().skip(flag + 2))
            .arg(format!("-Wl,--shuffle-sections=*={seed}"))
            .args(["-Xlinker", "--symbol-ordering-file", "-Xlinker"])
            .arg(symbols)
            // The code starts on a page, however much data comes before it.
            .arg("-Wl,--no-warn-symbol-ordering,-z,separate-code")
            // It is only timed, never profiled.
            .arg("-Wl,--strip-debug")
            .current_dir(&self.directory)
            .envs(self.env.clone())
            .stdin(Stdio::null());
        linker.output().is_ok_and(|done| done.status.success())
    }
}

/// The text up to the closing quote, without its escapes, and what follows the quote.
fn unquote(quoted: &str) -> Option<(String, &str)> {
    let mut bytes = Vec::new();
    let mut rest = quoted;
    loop {
        let (plain, special) = rest.split_at(rest.find(['"', '\\'])?);
        bytes.extend(plain.bytes());
        let Some(escape) = special.strip_prefix('\\') else {
            return Some((String::from_utf8(bytes).ok()?, &special[1..]));
        };
        let (kind, after) = escape.split_at_checked(1)?;
        rest = after;
        match kind {
            "x" => {
                let (digits, after) = rest.split_at_checked(2)?;
                bytes.push(u8::from_str_radix(digits, 16).ok()?);
                rest = after;
            }
            "u" => {
                let (digits, after) = rest.strip_prefix('{')?.split_once('}')?;
                let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
                bytes.extend(character.to_string().bytes());
                rest = after;
            }
            "n" => bytes.push(b'\n'),
            "r" => bytes.push(b'\r'),
            "t" => bytes.push(b'\t'),
            itself => bytes.extend(itself.bytes()),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_printed_command_is_read_back(word in r#"([ "'\\=\t\n]|\PC){0,12}"#) {
            let mut command = Command::new("cc");
            command.env("PATH", &word).env_remove("GONE").args([&word, "-o"]);
            let link = Link::parse(&format!("{command:?}\n")).unwrap();
            prop_assert_eq!(link.words, ["cc", &word, "-o"]);
            prop_assert_eq!(link.env, [("PATH".to_owned(), word)]);
        }
    }
}
