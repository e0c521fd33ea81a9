//! Which files make up a target, and which crates and attributes they name.
//!
//! The compiler knows only after a build, and knows nothing of data that is read at run time. So this
//! follows each `mod NAME;`, and each string that is the path of a file or a directory. It reads
//! tokens and not items, to see into macros and to take any edition.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::ext::IdentExt;
use walkdir::WalkDir;

use crate::system::files::normalize;

/// A longer string is not taken for a path.
const LONGEST_PATH: usize = 200;

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Sources {
    pub(super) files: BTreeSet<PathBuf>,
    /// The directory that holds only benchmarks, such as `benches`, if the target is in one.
    pub(super) home: Option<PathBuf>,
    pub(super) names: Names,
}

/// What Rust source mentions, outside its comments.
#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Names {
    /// Each name that may be a crate's: before `::`, or after `use` or `extern crate`.
    pub(super) crates: BTreeSet<String>,
    /// The path of each attribute, such as `divan::bench`, also from within a `cfg_attr`.
    pub(super) attributes: BTreeSet<String>,
    /// The parts of each string that may be a path, without their extensions.
    pub(super) in_paths: BTreeSet<String>,
    /// Whether any `cfg` asks for `test`.
    pub(super) has_cfg_test: bool,
}

impl Sources {
    /// The sources and data of a bench target of the package in `package`. Only files below `root`
    /// count, and none at or below `measured`.
    pub(super) fn of_bench(main: &Path, package: &Path, root: &Path, measured: &[PathBuf]) -> Self {
        let is_own =
            |path: &Path| path.starts_with(root) && !measured.iter().any(|m| path.starts_with(m));
        let top = (main.strip_prefix(package).ok()).and_then(|inner| inner.iter().next());
        let home = top.map(|name| package.join(name));
        Self {
            home: home.filter(|home| home.is_dir() && is_own(home)),
            ..Self::follow(main, package, |path| match path.is_file() {
                _ if !is_own(path) => Vec::new(),
                true => vec![path.to_owned()],
                false => files_in(path).filter(|file| !is_rust(file)).collect(),
            })
        }
    }

    /// The Rust files of a library or a program. A macro may make modules of a directory in it.
    pub(super) fn of_crate(main: &Path, package: &Path) -> Self {
        let folder = main.with_file_name("");
        Self::follow(main, package, |path| {
            let is_code = is_rust(path) || (path.starts_with(&folder) && folder != package);
            let files = is_code.then(|| files_in(path)).into_iter().flatten();
            files.filter(|file| is_rust(file)).collect()
        })
    }

    /// `files_at` gives the files that count at a path which a source names.
    fn follow(main: &Path, package: &Path, files_at: impl Fn(&Path) -> Vec<PathBuf>) -> Self {
        let mut sources = Self::default();
        let mut pending = vec![main.to_owned()];
        while let Some(file) = pending.pop() {
            if !sources.files.insert(file.clone()) || !is_rust(&file) {
                continue;
            }
            let text = fs::read(&file).unwrap_or_default();
            let scan = Scan::of(&String::from_utf8_lossy(&text), &mut sources.names);
            let is_wanted = |path: &&PathBuf| {
                // A directory around the file is the start of some longer path.
                path.exists()
                    && !file.starts_with(path)
                    && !path.ends_with("Cargo.toml")
                    && !path.ends_with("Cargo.lock")
                    && !path.join("Cargo.toml").exists()
            };
            let paths = scan.paths(&file, package);
            pending.extend(paths.iter().filter(is_wanted).flat_map(|p| files_at(p)));
        }
        sources
    }
}

/// What one file says of other files.
#[derive(Default)]
struct Scan {
    /// Each `mod NAME;`, below the inline modules that hold it.
    modules: Vec<PathBuf>,
    strings: BTreeSet<String>,
}

impl Scan {
    fn of(text: &str, names: &mut Names) -> Self {
        let mut scan = Self::default();
        match text.parse() {
            Ok(tokens) => {
                scan.read(tokens, Path::new(""), names);
                let paths = scan.strings.iter().filter(|it| it.len() <= LONGEST_PATH);
                let parts = paths.flat_map(|it| it.split(['/', '\\', '.', '{']));
                names.in_paths.extend(parts.map(str::to_owned));
            }
            // It may hold benchmarks, so it is built, and the compiler says what is wrong.
            Err(_) => {
                let seen = ["bench", "benchmark"].into_iter();
                let seen = seen.filter(|name| text.contains(&format!("{name}]")));
                names.attributes.extend(seen.map(str::to_owned));
            }
        }
        scan
    }

    fn read(&mut self, tokens: TokenStream, module: &Path, names: &mut Names) {
        use TokenTree::{Group, Ident, Literal, Punct};
        let tokens = Vec::from_iter(tokens);
        for end in 1..=tokens.len() {
            match &tokens[..end] {
                [.., Ident(word), Ident(name), Punct(_)] if word == "mod" => {
                    self.modules.push(module.join(name.unraw().to_string()));
                }
                [.., Ident(word), Ident(name), Group(body)] if word == "mod" => {
                    self.read(body.stream(), &module.join(name.unraw().to_string()), names);
                }
                [.., Ident(word), Ident(name)] if word == "use" || word == "crate" => {
                    names.crates.insert(name.to_string());
                }
                [.., Ident(name), Punct(a), Punct(b)]
                    if [a, b].map(|p| p.as_char()) == [':'; 2] =>
                {
                    names.crates.insert(name.to_string());
                }
                [.., Punct(sign), Group(group)] | [.., Punct(sign), Punct(_), Group(group)]
                    if sign.as_char() == '#' && group.delimiter() == Delimiter::Bracket =>
                {
                    names.add_attribute(&Vec::from_iter(group.stream()));
                    self.read(group.stream(), module, names);
                }
                [.., Group(group)] => self.read(group.stream(), module, names),
                // A doc comment is such an attribute.
                [Ident(name), Punct(_), Literal(_)] if name == "doc" => {}
                [.., Literal(literal)] => {
                    if let syn::Lit::Str(string) = syn::Lit::new(literal.clone()) {
                        self.strings.insert(string.value());
                    }
                }
                _ => {}
            }
        }
    }

    /// The paths that this may stand for, in `file`.
    fn paths(&self, file: &Path, package: &Path) -> BTreeSet<PathBuf> {
        let beside = file.with_file_name("");
        let mut paths = BTreeSet::new();
        for module in &self.modules {
            for start in [beside.join(module), file.with_extension("").join(module)] {
                paths.extend([start.join("mod.rs"), start.with_extension("rs")]);
            }
        }
        for string in self.strings.iter().filter(|s| s.len() <= LONGEST_PATH) {
            // Of a pattern or a format, the directory before the first wildcard or placeholder.
            let path = match string.split_once(['{', '*']) {
                Some((start, _)) => start.rsplit_once('/').map_or("", |(folder, _)| folder),
                None => string,
            };
            // The end of `concat!(env!("CARGO_MANIFEST_DIR"), "/data")` starts with a slash.
            let path = path.trim_start_matches('/');
            paths.extend([&beside, package].map(|start| normalize(&start.join(path))));
        }
        paths
    }
}

impl Names {
    /// `tokens` are what stands between an attribute's brackets.
    fn add_attribute(&mut self, tokens: &[TokenTree]) {
        let is_sign =
            |token: &TokenTree, sign| matches!(token, TokenTree::Punct(p) if p.as_char() == sign);
        let in_path =
            |token: &&TokenTree| matches!(token, TokenTree::Ident(_)) || is_sign(token, ':');
        let path = String::from_iter(tokens.iter().take_while(in_path).map(ToString::to_string));
        if let Some(TokenTree::Group(arguments)) = tokens.get(1) {
            self.has_cfg_test |= path == "cfg" && has_word(arguments.stream(), "test");
            if path == "cfg_attr" {
                let arguments = Vec::from_iter(arguments.stream());
                let inner = arguments.split(|token| is_sign(token, ',')).skip(1);
                inner.for_each(|attribute| self.add_attribute(attribute));
            }
        }
        self.attributes.insert(path);
    }
}

fn has_word(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => has_word(group.stream(), word),
        _ => false,
    })
}

/// The files at or below `path`, but for other packages, git's files and caches such as `target`.
pub(super) fn files_in(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let wanted = walk.into_iter().filter_entry(|entry| {
        let is_apart = || {
            is_cache(entry.path())
                || (entry.depth() > 0 && entry.path().join("Cargo.toml").exists())
        };
        entry.file_name() != ".git" && !(entry.file_type().is_dir() && is_apart())
    });
    (wanted.flatten())
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
}

pub(super) fn is_cache(directory: &Path) -> bool {
    ["CACHEDIR.TAG", "testb/.gitignore"]
        .iter()
        .any(|name| directory.join(name).exists())
}

pub(super) fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

#[cfg(test)]
impl Names {
    pub(super) fn in_text(text: &str) -> Self {
        let mut names = Self::default();
        Scan::of(text, &mut names);
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bench_target_is_its_modules_and_the_data_that_they_name() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        let main = r##"
            cfg_if! { if #[cfg(unix)] { mod shared; } }
            mod outer { mod r#inner; }
            #[path = "../src/lib.rs"] mod measured;
            // mod commented; "unused.txt"
            /// unused.txt
            fn main() {
                let quote = '"';
                read(r#"raw.txt"#, format!("data/{}.txt", 1), "Cargo.toml");
            }"##;
        let used = [
            ("benches/outer/inner.rs", ""),
            ("benches/shared/included.txt", ""),
            ("benches/shared/mod.rs", "include!(\"included.txt\");"),
            ("benches/work.rs", main),
            ("data/1.txt", ""),
            ("raw.txt", ""),
        ];
        let unused = [
            "benches/commented.rs",
            "unused.txt",
            "src/lib.rs",
            "data/x.rs",
            "Cargo.toml",
        ];
        for (path, text) in used.into_iter().chain(unused.map(|path| (path, ""))) {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        let main = root.join("benches/work.rs");
        let sources = Sources::of_bench(&main, root, root, &[root.join("src")]);
        assert_eq!(sources.files, used.map(|(path, _)| root.join(path)).into());
        assert_eq!(sources.home, Some(root.join("benches")));
    }
}
