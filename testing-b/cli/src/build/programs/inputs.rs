//! The files that a command names, and the copy of a side's files in which it runs.
//!
//! A command may write files, so it never runs in the tree that its side was built from.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use indexmap::IndexSet;
use walkdir::WalkDir;

use super::recipe::Command;
use crate::build::sources::is_cache;
use crate::model::Both;
use crate::system::files;

/// A file with more bytes than this takes too long to copy.
const LARGE_BYTES: u64 = 64 << 20;

/// A file or a directory, from the top of the repository, and the place to take it from.
pub(super) type Input = (PathBuf, PathBuf);

/// What a command names, itself or in a shell script that it names.
#[derive(Default)]
pub(super) struct Named {
    pub(super) words: IndexSet<String>,
    pub(super) inputs: BTreeSet<Input>,
}

/// Each input comes from the first of `roots` that has it.
pub(super) fn named_by(command: &Command, roots: &[&Path]) -> Named {
    let words = command.recipe.lines().flat_map(|line| &line.words);
    let mut texts = VecDeque::from_iter(words.chain(&command.recipe.stdin).cloned());
    let mut named = Named::default();
    while let Some(text) = texts.pop_front() {
        // A shell may part a word further, and so may a flag's `=`.
        let parts = text.split(|c: char| c.is_whitespace() || "=<>|&;()'\"`".contains(c));
        for word in parts.chain([&*text]).filter(|it| !it.is_empty()) {
            named.words.insert(word.to_owned());
            let input = roots.iter().find_map(|root| {
                let place = files::normalize(&root.join(&command.directory).join(word));
                let path = place.strip_prefix(root).ok()?.to_owned();
                let is_input = Path::new(word).is_relative() && place.exists() && !is_cache(&place);
                is_input.then_some((path, place))
            });
            if let Some((path, place)) = input
                && named.inputs.insert((path, place.clone()))
                && place.extension().is_some_and(|it| it == "sh")
            {
                let script = fs::read_to_string(place).unwrap_or_default();
                let code = script
                    .lines()
                    .filter(|it| !it.trim_start().starts_with('#'));
                texts.extend(code.map(str::to_owned));
            }
        }
    }
    named
}

/// The files that differ between two directories or two files. One side may lack the file.
pub(crate) fn differences(tops: Both<&Path>) -> io::Result<Vec<Both<PathBuf>>> {
    let mut paths = BTreeSet::new();
    for top in tops {
        for entry in WalkDir::new(top)
            .into_iter()
            .filter_entry(|it| it.file_name() != ".git")
        {
            let entry = entry?;
            let inner = entry
                .path()
                .strip_prefix(top)
                .ok()
                .filter(|_| !entry.file_type().is_dir());
            paths.extend(inner.map(Path::to_owned));
        }
    }
    let places = paths
        .iter()
        .map(|path| tops.map(|top| files::normalize(&top.join(path))));
    let differ = |it: &Both<PathBuf>| match it.each_ref().map(|it| fs::read_link(it).ok()) {
        Both {
            base: None,
            head: None,
        } => !files::are_equal(&it.base, &it.head),
        links => links.base != links.head,
    };
    Ok(places.filter(differ).collect())
}

/// Copies the side's files from `tree` to `copy`, and over them each of `inputs` from its own place.
/// If `may_share`, a large file only gets a second name.
pub(super) fn lay_out<'a>(
    tree: &Path,
    copy: &Path,
    inputs: impl IntoIterator<Item = &'a Input>,
    may_share: bool,
) -> Result<()> {
    copy_all(tree, copy, may_share)?;
    for (path, place) in inputs {
        // A link may lead to the user's own files, which nothing must write over.
        let above = Vec::from_iter(path.ancestors().skip(1).map(|it| copy.join(it)));
        for link in above.iter().rev().filter(|it| it.is_symlink()) {
            copy_all(&files::real(link), link, may_share)?;
        }
        copy_all(
            &files::real(place),
            &files::normalize(&copy.join(path)),
            may_share,
        )?;
    }
    Ok(())
}

/// Replaces `to` with a copy of a file or a directory. Links in it stay links.
fn copy_all(from: &Path, to: &Path, may_share: bool) -> Result<()> {
    let copy = || {
        files::make_room(to)?;
        for entry in WalkDir::new(from)
            .into_iter()
            .filter_entry(|it| !is_cache(it.path()))
        {
            let entry = entry?;
            let (old, details) = (entry.path(), entry.metadata()?);
            let new = files::normalize(&to.join(old.strip_prefix(from)?));
            match details.file_type() {
                kind if kind.is_dir() => fs::create_dir(new)?,
                kind if kind.is_symlink() => files::symlink(&fs::read_link(old)?, &new)?,
                _ if may_share
                    && details.len() > LARGE_BYTES
                    && fs::hard_link(old, &new).is_ok() => {}
                kind if kind.is_file() => _ = fs::copy(old, new)?,
                _ => {}
            }
        }
        anyhow::Ok(())
    };
    copy().with_context(|| format!("cannot copy {}", from.display()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::super::recipe::{CommandLine, named};
    use super::*;

    fn write(root: &Path, path: &str, text: &str) {
        files::make_room(&root.join(path)).unwrap();
        fs::write(root.join(path), text).unwrap();
    }

    #[test]
    fn inputs_are_found_in_words_flags_and_scripts_but_not_outside() {
        let top = tempfile::tempdir().unwrap();
        let roots = ["head", "working"].map(|name| top.path().join(name));
        for path in [
            "app/a b",
            "app/flag",
            "app/piped",
            "app/said",
            "up",
            "app/unnamed",
        ] {
            write(&roots[0], path, "");
        }
        write(&roots[0], "app/run.sh", "# unnamed\ncat <said\n");
        write(&roots[1], "app/untracked", "");
        write(top.path(), "outside", "");
        let line = "tool 'a b' --in=flag 'x|piped' run.sh ../up ../../outside untracked none /";
        let recipe = line.parse::<CommandLine>().unwrap().into();
        let found = named_by(&named([("app".into(), recipe)])[0], &[&roots[0], &roots[1]]);
        assert_eq!(
            Vec::from_iter(found.inputs.iter().map(|(path, _)| path.to_str().unwrap())).join(","),
            "app/a b,app/flag,app/piped,app/run.sh,app/said,app/untracked,up"
        );
    }

    #[test]
    fn an_input_is_never_written_through_a_link() {
        let top = tempfile::tempdir().unwrap();
        let top = top.path();
        write(top, "users/input", "the user's");
        write(top, "users/other", "kept");
        write(top, "tree/own", "own");
        write(top, "new", "new");
        files::symlink(&top.join("users"), &top.join("tree/data")).unwrap();
        let input = ("data/input".into(), top.join("new"));
        lay_out(&top.join("tree"), &top.join("copy"), [&input], true).unwrap();
        let paths = [
            "users/input",
            "copy/data/input",
            "copy/data/other",
            "copy/own",
        ];
        assert_eq!(
            paths.map(|path| fs::read_to_string(top.join(path)).unwrap()),
            ["the user's", "new", "kept", "own"]
        );
    }
}
