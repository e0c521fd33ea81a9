//! The layers of the harness and of the command stay in order: a top-level module names only itself
//! and those below it.

use std::fs;
use std::path::{Path, PathBuf};

struct Layers {
    /// From this package's directory.
    sources: &'static str,
    from_the_top: &'static [&'static str],
    /// What the crate's root offers to every layer. A re-export would hide a layer's name.
    shared: &'static [&'static str],
}

const HARNESS: Layers = Layers {
    sources: "../src",
    from_the_top: &["entry", "drive", "b", "run", "measure", "platform", "go"],
    shared: &["lock", "seeded"],
};

const COMMAND: Layers = Layers {
    sources: "../cli/src",
    from_the_top: &[
        "commands", "render", "search", "compare", "build", "results", "profile", "system",
    ],
    shared: &["model", "seeded"],
};

impl Layers {
    fn directory(&self) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(self.sources)
    }
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

/// The first names of the paths from the crate's root in `source`, outside comments and macros.
fn roots_named_in(source: &str, module_depth: usize, layers: &Layers) -> Vec<String> {
    let code: Vec<_> = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    let mut code = code.join(" ").replace("$crate::", "");
    // An inline test module is one deeper, but then `super` is followed by no layer's name.
    for layer in layers.from_the_top {
        let climb = format!(" {}{layer}::", "super::".repeat(module_depth));
        code = code.replace(&climb, &format!(" crate::{layer}::"));
    }
    let first_name = |path: &str| {
        let is_name = |c: &char| c.is_alphanumeric() || *c == '_';
        path.trim_start().chars().take_while(is_name).collect()
    };
    let paths = code
        .split("crate::")
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    paths
        .map(first_name)
        .filter(|name: &String| !name.is_empty())
        .collect()
}

#[test]
fn paths_are_found_however_they_are_written() {
    let source =
        "use crate::{lock, run::pools};\n/// crate::B\nlet x = crate::go::f(); super::super::b::B";
    assert_eq!(
        roots_named_in(source, 2, &HARNESS),
        ["lock", "run", "go", "b"]
    );
}

#[test]
fn every_top_level_module_is_a_layer() {
    for layers in [HARNESS, COMMAND] {
        for entry in fs::read_dir(layers.directory()).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let known = [layers.from_the_top, &["lib.rs", "main.rs", "tests"]].concat();
            assert!(known.contains(&&*name), "{name}");
        }
    }
}

#[test]
fn imports_point_down() {
    for layers in [HARNESS, COMMAND] {
        let directory = layers.directory();
        for (height, layer) in layers.from_the_top.iter().enumerate() {
            let allowed = [&layers.from_the_top[height..], layers.shared].concat();
            let files = files_under(&directory.join(layer)).into_iter();
            for file in files.filter(|file| file.extension() == Some("rs".as_ref())) {
                let parts = file.strip_prefix(&directory).unwrap().components().count();
                let depth = parts - usize::from(file.ends_with("mod.rs"));
                for name in roots_named_in(&fs::read_to_string(&file).unwrap(), depth, &layers) {
                    assert!(
                        allowed.contains(&&*name),
                        "{} uses crate::{name}",
                        file.display()
                    );
                }
            }
        }
    }
}
