//! Links a benchmark's compiled code again, in another order.
//!
//! Where the linker happens to put a function changes its speed. A comparison over several orders
//! can tell that luck from a change in the code. While cargo builds, the wrapper keeps the linker's
//! command and its temporary inputs in `BINARY.link/`, so that a new order costs one link. The same
//! files tell `testing-b-reach` what the binary is made of.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::order;
use crate::system::{child, files};

/// In `BINARY.link/`: the linker's command as the compiler printed it, and as a [`Link`].
const PRINTED: &str = "printed";
const COMMAND: &str = "command.json";

#[derive(Debug, Default, Deserialize, PartialEq, Serialize)]
pub(crate) struct Link {
    pub(crate) directory: PathBuf,
    pub(crate) env: Vec<(String, String)>,
    /// The linker and its arguments.
    pub(crate) words: Vec<String>,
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
            // Cargo's `[env]` may have set it, and it says where libraries are found.
            let search_path = std::env::var("LIBRARY_PATH").ok();
            (link.env).extend(search_path.map(|it| ("LIBRARY_PATH".to_owned(), it)));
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

/// `executable` with its sections in the order that `seed` picks, or `None` if it cannot be had.
/// `partner` is the binary that it is compared with, whose [`order`] it shares.
pub(in crate::build) fn shuffled(
    executable: &Path,
    partner: &Path,
    seed: u32,
) -> Result<Option<PathBuf>> {
    let kept = executable.with_extension("link");
    let Some(link) = Link::of(executable) else {
        return Ok(None);
    };
    let mut pairing = DefaultHasher::new();
    (partner, fs::metadata(partner)?.modified()?).hash(&mut pairing);
    let shuffled =
        executable.with_extension(format!("order{seed}-{:08x}", pairing.finish() as u32));
    // Two threads may link at once, but not the same order.
    let stem = kept.join(format!("order{seed}"));
    let turn = fs::File::create(&stem)?;
    turn.lock()?;
    if !shuffled.exists() {
        let (order, unfinished) = (stem.with_extension("symbols"), stem.with_extension("out"));
        fs::write(&order, order::symbols(executable, partner, seed).join("\n"))?;
        let is_linked = link.run(&unfinished, &order, seed);
        fs::remove_file(order)?;
        if !is_linked {
            return Ok(None);
        }
        fs::rename(unfinished, &shuffled)?;
    }
    Ok(Some(shuffled))
}

impl Link {
    /// The one that was recorded for `executable`.
    pub(in crate::build) fn of(executable: &Path) -> Option<Self> {
        let command = fs::read(executable.with_extension("link").join(COMMAND)).ok()?;
        serde_json::from_slice(&command).ok()
    }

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
            .args(self.for_linker([
                &format!("--shuffle-sections=*={seed}"),
                &format!("--symbol-ordering-file={}", symbols.display()),
                "--no-warn-symbol-ordering",
                // The code starts on a page, however much data comes before it.
                "-zseparate-code",
                // It is only timed, never profiled.
                "--strip-debug",
            ]))
            .current_dir(&self.directory)
            .envs(self.env.clone())
            .stdin(Stdio::null());
        linker.output().is_ok_and(|done| done.status.success())
    }

    /// `arguments` as they must be given to reach the linker, which a C compiler may stand in front of.
    fn for_linker<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let program = Path::new(&self.words[0]).file_name().unwrap_or_default();
        let is_direct = program.to_string_lossy().ends_with("lld");
        let before = (!is_direct).then_some("-Xlinker");
        Vec::from_iter((arguments.into_iter()).flat_map(|it| before.into_iter().chain([it])))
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

    #[test]
    fn only_a_c_compiler_is_told_to_pass_arguments_on() {
        let given = |linker: &str| {
            let link = Link::parse(&format!("{linker:?}")).unwrap();
            link.for_linker(["--strip-debug"]).join(" ")
        };
        assert_eq!(given("cc"), "-Xlinker --strip-debug");
        assert_eq!(given("/toolchain/bin/rust-lld"), "--strip-debug");
    }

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
