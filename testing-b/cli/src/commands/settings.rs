//! A repository's defaults for the flags: `[workspace.metadata.testing-b]` in its `Cargo.toml`, and
//! over those `[package.metadata.testing-b]`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use toml::{Table, Value};

use crate::build::Repository;
use crate::model::threshold::{self, List};
use crate::model::{Both, Note, Report};
use crate::system::files;

/// Setting one of these lets more pass, or measures less.
const LOOSER_IF_SET: [&str; 12] = [
    "accept",
    "adopt",
    "bench",
    "bench-target",
    "benches",
    "benchtime",
    "exclude",
    "higher",
    "no-default-features",
    "package",
    "short",
    "skip",
];
/// Taking one of these away does.
const LOOSER_IF_UNSET: [&str; 8] = [
    "all-features",
    "cpu",
    "features",
    "full",
    "metrics",
    "size",
    "strict",
    "workspace",
];

#[derive(Default)]
pub(super) struct Settings {
    /// The workspace's, then the package's.
    manifests: Vec<PathBuf>,
    /// By a flag's name.
    values: Table,
}

impl Settings {
    /// There are none outside a Cargo project, which the build then reports.
    pub(super) fn find(manifest: Option<&OsStr>) -> Result<Self> {
        let manifests = [&["--workspace"][..], &[]]
            .into_iter()
            .filter_map(|flags| locate(manifest, flags));
        let manifests = Vec::from_iter(manifests);
        let texts = manifests.iter().map(|path| fs::read_to_string(path).ok());
        let values = values_in(texts).with_context(|| "in Cargo.toml")?;
        Ok(Self { manifests, values })
    }

    /// Those of one manifest that is both a workspace's and a package's.
    #[cfg(test)]
    pub(super) fn in_manifest(text: &str) -> Result<Self> {
        Ok(Self {
            values: values_in(std::iter::repeat(Some(text.to_owned())))?,
            ..Self::default()
        })
    }

    /// The settings as flags of `command`, but for those that are `given` in another way. A key that
    /// only one of `others` has is passed over.
    pub(super) fn flags(
        &self,
        command: &clap::Command,
        others: &[&clap::Command],
        given: &[&str],
    ) -> Result<Vec<OsString>> {
        let mut flags = Vec::new();
        for (key, value) in &self.values {
            let long_in = |command| super::flags::find_flag(command, key).map(|(_, long)| long);
            match long_in(command) {
                _ if key == "shard" => bail!(
                    "`shard` cannot be set in Cargo.toml, where it would leave the other benchmarks out of every comparison; give -shard to each job"
                ),
                // The build reads the commands itself, since each side may have its own.
                Some(long) if given.contains(&long) || long == "command" => {}
                Some(long) => {
                    let words = words(value).with_context(|| {
                        format!("the setting `{key}` in Cargo.toml must be a string, a number, a boolean or a list")
                    })?;
                    flags.extend(words.iter().map(|word| format!("--{long}={word}").into()));
                }
                None if others.iter().any(|other| long_in(other).is_some()) => {}
                None => bail!(
                    "unknown key `{key}` in the testing-b settings of Cargo.toml; a key is the name of a flag"
                ),
            }
        }
        Ok(flags)
    }

    /// A note for each setting that lets more pass than it does in the commit `base`.
    pub(super) fn loosened(
        &self,
        repository: &Repository,
        base: &str,
        report: &Report,
    ) -> Vec<Note> {
        let in_base = |path: &PathBuf| {
            let path = files::real(path);
            let path = path
                .strip_prefix(&repository.root)
                .ok()?
                .to_string_lossy()
                .replace('\\', "/");
            repository
                .run(&["cat-file", "blob", &format!("{base}:{path}")])
                .ok()
        };
        let earlier = values_in(self.manifests.iter().map(in_base)).unwrap_or_default();
        loosened(Both::new(&earlier, &self.values), report)
    }
}

fn locate(manifest: Option<&OsStr>, flags: &[&str]) -> Option<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .args(["locate-project", "--message-format=plain"])
        .args(flags);
    cargo.args(
        manifest
            .into_iter()
            .flat_map(|path| [OsStr::new("--manifest-path"), path]),
    );
    let output = cargo.output().ok().filter(|it| it.status.success())?;
    Some(Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).to_owned())
}

/// `texts` are the workspace's manifest and the package's. One that is no TOML is left to cargo.
fn values_in(texts: impl Iterator<Item = Option<String>>) -> Result<Table> {
    let mut values = Table::new();
    for (section, text) in ["workspace", "package"].into_iter().zip(texts) {
        let manifest = text
            .and_then(|text| text.parse::<Table>().ok())
            .unwrap_or_default();
        match manifest
            .get(section)
            .and_then(|it| it.get("metadata")?.get("testing-b"))
        {
            Some(Value::Table(table)) => values.extend(table.clone()),
            Some(_) => bail!("{section}.metadata.testing-b must be a table"),
            None => {}
        }
    }
    Ok(values)
}

/// The values of the flag, which a list repeats.
fn words(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::String(text) => Some(vec![text.clone()]),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => Some(vec![value.to_string()]),
        Value::Array(items) => Some(
            items
                .iter()
                .map(words)
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        Value::Datetime(_) | Value::Table(_) => None,
    }
}

fn loosened(tables: Both<&Table>, report: &Report) -> Vec<Note> {
    let keys = ["threshold"]
        .iter()
        .chain(&LOOSER_IF_SET)
        .chain(&LOOSER_IF_UNSET);
    let is_looser = |key: &&&str| {
        let words = tables.map(|table| table.get(**key).and_then(words).unwrap_or_default());
        let has_more =
            |a: &[String], b: &[String]| a.iter().any(|it| it != "false" && !b.contains(it));
        if **key == "threshold" {
            let items = words.map(|words| {
                Vec::from_iter(
                    words
                        .iter()
                        .flat_map(|it| it.parse::<List>())
                        .flat_map(|it| it.0),
                )
            });
            report.rows().any(|(name, row)| {
                let percents = items
                    .each_ref()
                    .map(|items| threshold::percent(items, name, &row.unit));
                percents.head > percents.base
            })
        } else if LOOSER_IF_SET.contains(key) {
            has_more(&words.head, &words.base)
        } else {
            has_more(&words.base, &words.head)
        }
    };
    let note = |key: &&str| Note::SettingLoosened {
        key: (*key).to_owned(),
        values: tables.map(|table| table.get(*key).map(Value::to_string)),
    };
    keys.filter(is_looser).map(note).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Benchmark, Row};

    #[test]
    fn only_a_change_that_lets_more_pass_is_noted() {
        let rows = vec![Row {
            unit: "ns/op".to_owned(),
            ..Row::default()
        }];
        let benchmarks = vec![Benchmark {
            name: "BenchmarkParse-2".to_owned(),
            rows,
            ..Benchmark::default()
        }];
        let report = Report {
            benchmarks,
            ..Report::default()
        };
        for (base, head, is_looser) in [
            ("", "threshold = 5", true),
            ("threshold = 5", "", false),
            ("threshold = 1", "", true),
            ("threshold = '5'", "threshold = '3,Parse:off'", true),
            ("threshold = '5'", "threshold = '5,B/op=0'", false),
            ("accept = ['A']", "accept = ['A', 'B']", true),
            ("accept = ['A', 'B']", "accept = 'A'", false),
            ("strict = true", "strict = false", true),
            ("strict = false", "", false),
            ("", "jobs = 2", false),
        ] {
            let tables = Both::new(base, head).map(|text| text.parse::<Table>().unwrap());
            assert_eq!(
                loosened(tables.each_ref(), &report).len(),
                usize::from(is_looser),
                "{base} to {head}"
            );
        }
    }
}
