//! The files that a command names.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::IndexSet;
use walkdir::WalkDir;

use super::recipe::Command;
use crate::build::sources::is_cache;
use crate::model::Both;
use crate::system::files;

/// A file or a directory, from the top of the repository, and the top of the files to take it from.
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
            let mut found = (roots.iter()).map(|root| (root, paths_of(word, command, root)));
            let Some((root, paths)) = found.find(|it| !it.1.is_empty()) else {
                continue;
            };
            for path in paths {
                let place = root.join(&path);
                if named.inputs.insert((path, root.to_path_buf()))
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
    }
    named
}

/// What `word` may stand for in `root`, as a name or as a shell's pattern, and where links in that lead.
fn paths_of(word: &str, command: &Command, root: &Path) -> BTreeSet<PathBuf> {
    let directory = root.join(&command.directory);
    let mut places = vec![directory.join(word)];
    if let Some(at) = word.find(['*', '?', '[']) {
        // The whole folder counts, since the other side may have more matches.
        match word[..at].rsplit_once('/') {
            Some((folder, _)) => places.push(directory.join(folder)),
            None => {
                let pattern = glob::Pattern::escape(&directory.to_string_lossy()) + "/" + word;
                places.extend(glob::glob(&pattern).into_iter().flatten().flatten());
            }
        }
    }
    let real_root = files::real(root);
    let mut paths = BTreeSet::new();
    for place in places.iter().map(|it| files::normalize(it)) {
        let is_input = Path::new(word).is_relative() && place.exists() && !is_cache(&place);
        let Some(path) = place.strip_prefix(root).ok().filter(|_| is_input) else {
            continue;
        };
        let within = WalkDir::new(&place).follow_root_links(false).into_iter();
        let within = within.filter_entry(|it| !it.file_type().is_dir() || !is_cache(it.path()));
        let linked = within
            .flatten()
            .filter(|it| it.path_is_symlink() || it.depth() == 0);
        let real = linked
            .map(|it| files::real(it.path()))
            .filter(|it| it.exists());
        paths.extend(real.filter_map(|it| Some(it.strip_prefix(&real_root).ok()?.to_owned())));
        paths.insert(path.to_owned());
    }
    paths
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
    fn inputs_are_found_behind_links_and_patterns() {
        let top = tempfile::tempdir().unwrap();
        let top = top.path();
        for path in ["real", "far", "set/a", "texts/a.txt", "b.json", "unnamed"] {
            write(top, path, "");
        }
        files::symlink("real".as_ref(), &top.join("link")).unwrap();
        files::symlink("../far".as_ref(), &top.join("set/link")).unwrap();
        let line = "sh -c 'tool link set texts/*.txt *.json'";
        let recipe = line.parse::<CommandLine>().unwrap().into();
        let found = named_by(&named([("".into(), recipe)])[0], &[top]);
        assert_eq!(
            Vec::from_iter(found.inputs.iter().map(|(path, _)| path.to_str().unwrap())).join(","),
            "b.json,far,link,real,set,texts"
        );
    }
}
