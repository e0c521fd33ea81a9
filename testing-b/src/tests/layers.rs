//! The layers stay in order: a top-level module names only itself and those below it.

use std::fs;
use std::path::{Path, PathBuf};

const FROM_THE_TOP: [&str; 7] = ["entry", "drive", "b", "run", "measure", "platform", "go"];
/// What `lib.rs` itself offers to every layer. The public re-exports would hide a layer's name.
const SHARED: [&str; 2] = ["lock", "seeded"];

fn source_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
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
fn roots_named_in(source: &str, module_depth: usize) -> Vec<String> {
    let code: Vec<_> = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    let mut code = code.join(" ").replace("$crate::", "");
    // An inline test module is one deeper, but then `super` is followed by no layer's name.
    for layer in FROM_THE_TOP {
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
    assert_eq!(roots_named_in(source, 2), ["lock", "run", "go", "b"]);
}

#[test]
fn every_top_level_module_is_a_layer() {
    for entry in fs::read_dir(source_directory()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            FROM_THE_TOP.contains(&&*name) || ["lib.rs", "tests"].contains(&&*name),
            "{name}"
        );
    }
}

#[test]
fn imports_point_down() {
    for (height, layer) in FROM_THE_TOP.iter().enumerate() {
        for file in files_under(&source_directory().join(layer)) {
            let parts = file
                .strip_prefix(source_directory())
                .unwrap()
                .components()
                .count();
            let depth = parts - usize::from(file.ends_with("mod.rs"));
            for name in roots_named_in(&fs::read_to_string(&file).unwrap(), depth) {
                let is_below = FROM_THE_TOP[height..].contains(&&*name) || SHARED.contains(&&*name);
                assert!(is_below, "{} uses crate::{name}", file.display());
            }
        }
    }
}
