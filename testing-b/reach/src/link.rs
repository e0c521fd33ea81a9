//! Reads the linker's command: the files that it took code from, and what else it was told.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use testing_b_model::note::Obstacle;

/// Options after which the relocations no longer say where a reference leads.
const REDIRECTING: [&str; 5] = ["-T", "--script", "--defsym", "--just-symbols", "@"];

#[derive(Debug, Default, PartialEq)]
pub struct Link {
    /// Objects, archives and shared libraries, in order. Those of the system, which the linker finds
    /// by itself, are not among them.
    pub inputs: Vec<PathBuf>,
    /// The symbols given to `--wrap`.
    pub wrapped: Vec<String>,
    /// The linker, and its arguments but for those that name files.
    pub options: BTreeSet<String>,
}

impl Link {
    /// `words` is a command that ran in `directory`, with the variables `environment`.
    pub fn parse(
        words: &[String],
        directory: &Path,
        environment: &[(String, String)],
    ) -> Result<Self, Obstacle> {
        let (linker, arguments) = words.split_first().ok_or(Obstacle::Unreadable)?;
        let mut link = Self::default();
        link.options.insert(linker.clone());
        let mut arguments = arguments.iter().flat_map(|word| match &**word {
            "-Xlinker" => Vec::new(),
            word => (word.strip_prefix("-Wl,")).map_or(vec![word], |it| it.split(',').collect()),
        });
        let (mut folders, mut wanted, mut is_static) = (Vec::new(), Vec::new(), false);
        while let Some(word) = arguments.next() {
            let mut value_of = |flag: &str| match word.strip_prefix(flag)? {
                "" => arguments.next(),
                value => Some(value.trim_start_matches('=')),
            };
            if word == "-o" {
                arguments.next();
            } else if let Some(folder) = value_of("-L") {
                folders.push(directory.join(folder));
            } else if let Some(name) = value_of("-l") {
                link.options.insert(format!("-l{name}"));
                // The C library is known by its functions' names, also where it is linked statically.
                wanted.extend((name != "c").then_some(Wanted::Library { name, is_static }));
            } else if let Some(symbol) = value_of("--wrap") {
                link.options.insert(format!("--wrap={symbol}"));
                link.wrapped.push(symbol.to_owned());
            } else if REDIRECTING.iter().any(|start| word.starts_with(start)) {
                return Err(Obstacle::Linking);
            } else if word.ends_with(".o") || word.ends_with(".rlib") || is_file(word, directory) {
                wanted.push(Wanted::File(directory.join(word)));
            } else {
                is_static =
                    (is_static || matches!(word, "-Bstatic" | "-static")) && word != "-Bdynamic";
                link.options.insert(word.to_owned());
            }
        }
        let search_path = environment.iter().filter(|it| it.0 == "LIBRARY_PATH");
        let further = search_path.flat_map(|(_, value)| env::split_paths(value));
        folders.extend(further.map(|folder| directory.join(folder)));
        link.inputs = Vec::from_iter(wanted.into_iter().filter_map(|it| it.find(&folders)));
        Ok(link)
    }
}

fn is_file(word: &str, directory: &Path) -> bool {
    !word.starts_with('-') && directory.join(word).is_file()
}

enum Wanted<'a> {
    File(PathBuf),
    Library { name: &'a str, is_static: bool },
}

impl Wanted<'_> {
    fn find(self, folders: &[PathBuf]) -> Option<PathBuf> {
        let names = match self {
            Self::File(path) => return Some(path),
            Self::Library { name, is_static } => match name.strip_prefix(':') {
                Some(whole) => vec![whole.to_owned()],
                None if is_static => vec![format!("lib{name}.a")],
                None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
            },
        };
        (folders.iter())
            .flat_map(|folder| names.iter().map(|name| folder.join(name)))
            .find(|path| path.is_file())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_found_as_the_linker_finds_them() {
        let root = tempfile::tempdir().unwrap();
        for file in "a/libx.a a/libx.so a/liby.a a/liby.so a/libc.a b/libz.a b/own".split(' ') {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let parse = |command: &str| {
            let words = Vec::from_iter(command.split(' ').map(String::from));
            Link::parse(&words, root.path(), &[("LIBRARY_PATH".into(), "b".into())])
        };
        let link = parse(
            "cc m.o -Wl,-Bstatic -lx -Wl,-Bdynamic -ly -lz -l:own -lm -lc -L a -o b/own \
             -Wl,--wrap=f,-z,now",
        )
        .unwrap();
        let inputs = ["m.o", "a/libx.a", "a/liby.so", "b/libz.a", "b/own"];
        assert_eq!(link.inputs, inputs.map(|it| root.path().join(it)));
        assert_eq!(link.wrapped, ["f"]);
        assert!(link.options.contains("now") && !link.options.contains("b/own"));
        for option in ["-Wl,-Tmine.ld", "-Xlinker --defsym=f=g", "@more"] {
            assert_eq!(parse(&format!("cc m.o {option}")), Err(Obstacle::Linking));
        }
    }
}
