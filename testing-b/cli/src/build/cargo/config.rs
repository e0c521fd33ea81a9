//! The few settings of Cargo's configuration that this program takes over, and so has to know:
//! the target, the runner and the compiler's wrapper. Cargo reads all the rest itself.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use toml::{Table, Value};

use crate::system::files;

/// Configuration files with their paths. An earlier one overrides a later one.
#[derive(Clone)]
pub(super) struct Config(Vec<(PathBuf, Table)>);

impl Config {
    /// What cargo reads when it runs in `directory`, with `--config` for each of `given`.
    pub(super) fn load(directory: &Path, given: &[PathBuf]) -> Result<Self> {
        let folders = directory.ancestors().map(|parent| parent.join(".cargo"));
        let found = (folders.chain(cargo_home())).filter_map(|folder| config_file_in(&folder));
        let mut files = Vec::new();
        for path in given.iter().rev().cloned().chain(found) {
            files.extend(with_includes(&path)?);
        }
        Ok(Self(files))
    }

    /// Puts an argument of `--config` above all else, and returns it as it holds from any directory.
    pub(super) fn add_argument(&mut self, argument: &str) -> Result<OsString> {
        let path = files::real(argument.as_ref());
        if path.is_file() {
            self.0.splice(..0, with_includes(&path)?);
            return Ok(path.into());
        }
        let table = (argument.parse())
            .with_context(|| format!("--config `{argument}` is neither a file nor KEY=VALUE"))?;
        self.0
            .insert(0, (files::real(".cargo/config".as_ref()), table));
        Ok(argument.into())
    }

    /// The value that the files give `key`, and the file that it stands in.
    pub(super) fn in_files(&self, key: &[&str]) -> Option<(&Value, &Path)> {
        self.0.iter().find_map(|(path, table)| {
            let mut parts = key.iter();
            let first = table.get(*parts.next()?)?;
            let value = parts.try_fold(first, |value, part| value.get(*part))?;
            Some((value, path.as_path()))
        })
    }

    /// The keys of a table, from all files.
    pub(super) fn keys_of(&self, name: &str) -> impl Iterator<Item = &String> {
        let tables = self.0.iter().filter_map(move |(_, file)| file.get(name));
        tables.filter_map(Value::as_table).flat_map(Table::keys)
    }

    /// A setting that is a list or a string of words. Empty if it is not set.
    pub(super) fn words(&self, key: &[&str]) -> Vec<String> {
        match env::var(variable_of(key)) {
            Ok(text) => words_of(&text.into()),
            Err(_) => (self.in_files(key)).map_or(Vec::new(), |(value, _)| words_of(value)),
        }
    }

    /// A setting that names a program, followed by its arguments. Empty if it is not set.
    pub(super) fn command(&self, key: &[&str]) -> Vec<OsString> {
        let mut words = self.words(key).into_iter();
        let program = words.next().map(|name| self.locate(key, &name));
        program.into_iter().chain(words.map(Into::into)).collect()
    }

    /// A setting of the `build` table that names a program, which `variable` overrides.
    pub(super) fn tool(&self, name: &str, variable: &str) -> Option<OsString> {
        let key = ["build", name];
        let program = match env::var(variable).or_else(|_| env::var(variable_of(&key))) {
            Ok(name) => locate_from(Path::new("."), &name),
            Err(_) => self.locate(&key, self.in_files(&key)?.0.as_str()?),
        };
        Some(program).filter(|program| !program.is_empty())
    }

    /// A path in a file starts from the directory that holds the file's folder.
    fn locate(&self, key: &[&str], program: &str) -> OsString {
        let file = (self.in_files(key)).filter(|_| env::var_os(variable_of(key)).is_none());
        let start = file.and_then(|(_, path)| path.ancestors().nth(2));
        locate_from(start.unwrap_or(Path::new(".")), program)
    }
}

/// A bare name is left for `PATH`.
fn locate_from(directory: &Path, program: &str) -> OsString {
    match std::path::absolute(directory.join(program)) {
        Ok(path) if program.contains(std::path::is_separator) => path.into(),
        _ => program.into(),
    }
}

fn words_of(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => text.split_whitespace().map(str::to_owned).collect(),
        Value::Array(items) => (items.iter().filter_map(Value::as_str))
            .map(str::to_owned)
            .collect(),
        _ => Vec::new(),
    }
}

/// The environment variable that sets `key`.
pub(super) fn variable_of(key: &[&str]) -> String {
    format!("CARGO_{}", key.join("_").to_uppercase()).replace(['-', '.'], "_")
}

/// The argument of `--config` that sets `key`.
pub(super) fn assignment(key: &[&str], value: &Value) -> String {
    let parts: Vec<_> = key.iter().map(|p| Value::from(*p).to_string()).collect();
    format!("{}={value}", parts.join("."))
}

/// Cargo ranks the environment above the files that it finds, but below those of `--config`. For
/// each setting of `files` that the environment overrides, this gives the variable, and an argument
/// of `--config` that takes its place and so restores the usual order.
pub(super) fn overridden_by_environment(files: &[PathBuf]) -> Result<Vec<(String, String)>> {
    fn visit<'a>(table: &'a Table, above: &[&'a str], found: &mut Vec<(String, String)>) {
        for (name, value) in table {
            let key = [above, &[name]].concat();
            let variable = variable_of(&key);
            if let Value::Table(inner) = value {
                visit(inner, &key, found);
            } else if let Ok(text) = env::var(&variable)
                && found.iter().all(|(earlier, _)| *earlier != variable)
            {
                let value = match value {
                    // Lists add up, even those that are written as a string.
                    Value::Array(_) => words_of(&text.into()).into(),
                    Value::String(flags) if name == "rustflags" => format!("{flags} {text}").into(),
                    _ => (text.parse().map(Value::Boolean))
                        .or_else(|_| text.parse().map(Value::Integer))
                        .unwrap_or_else(|_| text.into()),
                };
                found.push((variable, assignment(&key, &value)));
            }
        }
    }
    let mut found = Vec::new();
    for file in files.iter().rev() {
        for (_, table) in with_includes(file)? {
            visit(&table, &[], &mut found);
        }
    }
    Ok(found)
}

pub(in crate::build) fn cargo_home() -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    std::path::absolute(home).ok()
}

/// The file that cargo reads in a `.cargo` folder.
pub(in crate::build) fn config_file_in(folder: &Path) -> Option<PathBuf> {
    let names = ["config", "config.toml"].map(|name| folder.join(name));
    names.into_iter().find(|path| path.is_file())
}

/// A configuration file and those that it includes, as far as they exist. An earlier one overrides
/// a later one.
pub(in crate::build) fn with_includes(path: &Path) -> Result<Vec<(PathBuf, Table)>> {
    let mut files: Vec<(PathBuf, Table)> = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        if !path.is_file() || files.iter().any(|(seen, _)| *seen == path) {
            continue;
        }
        let failure = || format!("cannot read {}", path.display());
        let text = fs::read(&path).with_context(failure)?;
        let table: Table = toml::from_slice(&text).with_context(failure)?;
        let includes = table.get("include").and_then(Value::as_array);
        let names = (includes.into_iter().flatten())
            .filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
        pending.extend(names.map(|name| files::normalize(&path.join("..").join(name))));
        files.push((path, table));
    }
    Ok(files)
}
