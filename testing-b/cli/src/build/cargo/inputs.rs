//! The files that a build read, as the compiler and the build scripts recorded them.
//!
//! A check rests on this list, so a record that cannot be found is an error. Cargo has two layouts
//! for its build directory, and nothing here depends on which it uses.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, BuildScript};
use walkdir::WalkDir;

use super::Messages;
use crate::system::files;

/// Where cargo keeps what a build script printed, beside its `OUT_DIR`: in the old layout and the new.
const SCRIPT_OUTPUTS: [&str; 2] = ["output", "run/stdout"];

/// The files that the compiler read, and those that build scripts say they depend on.
pub(in crate::build) fn inputs(
    built: &Messages,
    workspace: &Path,
    target_dir: &Path,
) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(target_dir).into_iter();
    let entries = walk
        .filter_entry(|entry| entry.file_name() != "incremental")
        .flatten();
    let mut records = Vec::from_iter(entries.map(walkdir::DirEntry::into_path));
    records.retain(|path| path.extension().is_some_and(|kind| kind == "d"));

    let mut inputs = Vec::new();
    for artifact in &built.compiled {
        let failure = || {
            format!(
                "cannot tell which files `{}` was built from",
                artifact.target.name
            )
        };
        // Only the paths of packages in the workspace are relative, and to its root.
        let names = sources_of(artifact, &records).with_context(failure)?;
        inputs.extend(names.iter().map(|name| workspace.join(name)));
    }
    for script in &built.scripts {
        // The configuration may stand in for a script, which is then neither compiled nor run.
        let is_own =
            |it: &&Artifact| it.package_id == script.package_id && it.target.is_custom_build();
        if let Some(own) = built.compiled.iter().find(is_own) {
            let package = own.manifest_path.as_std_path().with_file_name("");
            let failure = || format!("cannot tell which files {} reads", own.target.src_path);
            let names = declared_by(script).with_context(failure)?;
            inputs.extend(names.iter().map(|name| package.join(name)));
        }
    }
    Ok(inputs)
}

/// The inputs in the `.d` file that the compiler wrote beside `artifact`, which is among `records`.
/// Cargo reports some artifacts by a second name, in another directory.
fn sources_of(artifact: &Artifact, records: &[PathBuf]) -> Option<Vec<String>> {
    let file = artifact.filenames.first()?.as_std_path();
    let crate_name = artifact.target.name.replace('-', "_");
    let outputs = |record: &Path| {
        let stem = record
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let kind = file.extension().unwrap_or_default();
        ["", "lib"].map(|prefix| {
            record
                .with_file_name(format!("{prefix}{stem}"))
                .with_extension(kind)
        })
    };
    let is_namesake = |record: &&PathBuf| {
        let stem = record.file_stem().and_then(|stem| stem.to_str());
        stem.and_then(|stem| stem.split('-').next()) == Some(&crate_name)
    };
    let mut namesakes = Vec::from_iter(records.iter().filter(is_namesake));
    namesakes.sort_by_cached_key(|record| fs::metadata(record).and_then(|it| it.modified()).ok());
    let first = |is_it: &dyn Fn(&Path) -> bool| {
        let mut newest_first = namesakes.iter().rev();
        newest_first.find_map(|it| {
            outputs(it)
                .iter()
                .any(|o| is_it(o))
                .then(|| listed_in(it))?
        })
    };
    first(&|output| output == file).or_else(|| first(&|output| files::are_equal(output, file)))
}

/// After the rules, each input has a line of its own that ends in a colon. Cargo's own `.d` files
/// have no such lines.
fn listed_in(record: &Path) -> Option<Vec<String>> {
    let text = fs::read_to_string(record).ok()?;
    let names = text.lines().filter(|line| !line.starts_with('#'));
    let names = names.filter_map(|line| Some(line.strip_suffix(':')?.replace("\\ ", " ")));
    Some(Vec::from_iter(names)).filter(|names| !names.is_empty())
}

fn declared_by(script: &BuildScript) -> Option<Vec<String>> {
    let mut outputs = SCRIPT_OUTPUTS
        .iter()
        .map(|name| script.out_dir.with_file_name(name));
    let printed = outputs.find_map(|path| fs::read(path).ok())?;
    let name_in = |line: &str| {
        let instruction = line.trim().strip_prefix("cargo:")?.trim_start_matches(':');
        Some(instruction.strip_prefix("rerun-if-changed=")?.to_owned())
    };
    Some(
        String::from_utf8_lossy(&printed)
            .lines()
            .filter_map(name_in)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The inputs of a program and its build script, if the target directory holds `files`.
    fn inputs_with(files: &[(&str, &str)], out_dir: &str) -> Result<Vec<PathBuf>> {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path: &str| scratch.path().join(path);
        for (path, text) in [("app", "program"), ("build-script-build", "script")]
            .iter()
            .chain(files)
        {
            fs::create_dir_all(at(path).parent().unwrap()).unwrap();
            fs::write(at(path), text).unwrap();
        }
        let artifact = |name: &str, kind: &str| {
            json!({
                "package_id": "app", "manifest_path": "/w/app/Cargo.toml", "filenames": [at(name)],
                "target": { "name": name, "kind": [kind], "src_path": "" }, "features": [], "fresh": true,
                "profile": { "opt_level": "0", "debug_assertions": true, "overflow_checks": true, "test": false },
            })
        };
        let script = json!({
            "package_id": "app", "out_dir": at(out_dir),
            "linked_libs": [], "linked_paths": [], "cfgs": [], "env": [],
        });
        let mut built = Messages::default();
        let compiled = json!([
            artifact("app", "bin"),
            artifact("build-script-build", "custom-build")
        ]);
        built.compiled = serde_json::from_value(compiled).unwrap();
        built.scripts = vec![serde_json::from_value(script).unwrap()];
        inputs(&built, Path::new("/w"), scratch.path())
    }

    #[test]
    fn every_record_is_needed_in_either_layout() {
        let layouts = [
            [
                "deps/app-1",
                "build/app-2/build_script_build-2",
                "build/app-3/output",
                "build/app-3/out",
            ],
            [
                "build/app/1/out/app",
                "build/app/2/out/build_script_build",
                "build/app/3/run/stdout",
                "build/app/3/out",
            ],
        ];
        for [program, script, printed, out_dir] in layouts {
            let files = [
                (program, "program"),
                (
                    &format!("{program}.d"),
                    "app: my\\ main.rs\n\nmy\\ main.rs:\n",
                ),
                (script, "script"),
                (&format!("{script}.d"), "build.rs:\n# env-dep:A=b:\n"),
                (printed, "cargo::rerun-if-changed=data\n"),
            ];
            // Cargo's own record, and that of an earlier build.
            let others = [
                ("app.d", "app: a.rs"),
                ("deps/app-0", "stale"),
                ("deps/app-0.d", "b.rs:"),
            ];
            let expected = ["/w/my main.rs", "/w/build.rs", "/w/app/data"].map(PathBuf::from);
            assert_eq!(
                inputs_with(&[&files[..], &others].concat(), out_dir).unwrap(),
                expected
            );
            for lost in 0..files.len() {
                let rest = [&files[..lost], &files[lost + 1..], &others].concat();
                assert!(inputs_with(&rest, out_dir).is_err(), "{:?}", files[lost]);
            }
        }
    }
}
