//! The commands that the user asks for, with `-command` or in `Cargo.toml`.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// What a shell would act on, and a program would only be given as an argument.
const OPERATORS: [&str; 8] = ["|", "||", "&&", "&", ";", "<", ">", ">>"];

/// A program and its arguments.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct CommandLine {
    pub(crate) text: String,
    /// There is at least one.
    pub(crate) words: Vec<String>,
}

impl FromStr for CommandLine {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let words = shlex::split(text).ok_or("a quote is not closed")?;
        if words.first().is_none_or(String::is_empty) {
            return Err("the command is empty; was a variable not set?".to_owned());
        }
        let is_unquoted = |word: &&String| text.split_whitespace().any(|it| it == *word);
        let mut unquoted = words.iter().filter(is_unquoted);
        if let Some(operator) = unquoted.find(|word| OPERATORS.contains(&word.as_str())) {
            return Err(format!(
                "no shell runs the command, so `{operator}` would be an argument; quote it, or \
                 write sh -c '…'"
            ));
        }
        let text = text.to_owned();
        Ok(Self { text, words })
    }
}

impl TryFrom<String> for CommandLine {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<CommandLine> for String {
    fn from(line: CommandLine) -> Self {
        line.text
    }
}

/// How a command is run. Its fields are the keys of a table in `Cargo.toml`.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Recipe {
    name: Option<String>,
    pub(crate) run: CommandLine,
    pub(crate) stdin: Option<String>,
    /// Runs once for each side.
    pub(crate) setup: Option<CommandLine>,
    /// Runs before each run, off the clock.
    pub(crate) prepare: Option<CommandLine>,
    #[serde(default)]
    pub(crate) exit_code: i32,
}

impl From<CommandLine> for Recipe {
    fn from(run: CommandLine) -> Self {
        Self {
            name: None,
            run,
            stdin: None,
            setup: None,
            prepare: None,
            exit_code: 0,
        }
    }
}

impl Recipe {
    pub(super) fn program(&self) -> &str {
        &self.run.words[0]
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &CommandLine> {
        [&self.run]
            .into_iter()
            .chain(&self.setup)
            .chain(&self.prepare)
    }

    /// As one level of a benchmark's name.
    fn name(&self) -> String {
        let program = Path::new(self.program()).file_name().unwrap_or_default();
        let name = self.name.clone().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| program.to_string_lossy().into_owned());
        name.replace(|c: char| c.is_whitespace() || c == '/', "_")
    }
}

/// A command, with a name that no other has.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Command {
    pub(super) name: String,
    /// Where it runs, from the top of the repository. It is absolute if it lies outside.
    pub(super) directory: PathBuf,
    pub(super) recipe: Recipe,
}

/// Names the commands. A repeated name is numbered, as Go numbers benchmarks.
pub(super) fn named(recipes: impl IntoIterator<Item = (PathBuf, Recipe)>) -> Vec<Command> {
    let mut commands = Vec::<Command>::new();
    for (directory, recipe) in recipes {
        let plain = recipe.name();
        let numbered = (1..).map(|number| format!("{plain}#{number:02}"));
        let mut names = [plain.clone()].into_iter().chain(numbered);
        let name = names.find(|name| commands.iter().all(|other| other.name != *name));
        commands.push(Command {
            name: name.expect("numbers do not run out"),
            directory,
            recipe,
        });
    }
    commands
}

/// Those under `section`, which is `workspace` or `package`, in the manifest of `directory`.
pub(super) fn declared_in(directory: &Path, section: &str) -> Result<Vec<Recipe>> {
    let path = directory.join("Cargo.toml");
    let read = || parse(&fs::read_to_string(&path)?, section);
    read().with_context(|| format!("the setting `command` in {}", path.display()))
}

fn parse(manifest: &str, section: &str) -> Result<Vec<Recipe>> {
    let manifest: toml::Table = manifest.parse()?;
    let setting = (manifest.get(section)).and_then(|it| it.get("metadata")?.get("testing-b"));
    let entries = match setting.and_then(|it| it.get("command")) {
        Some(toml::Value::Array(entries)) => entries.clone(),
        one => Vec::from_iter(one.cloned()),
    };
    let recipe = |entry: toml::Value| match entry.is_str() {
        true => entry.try_into::<CommandLine>().map(Recipe::from),
        false => entry.try_into(),
    };
    Ok(entries.into_iter().map(recipe).collect::<Result<_, _>>()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_as_by_a_shell_whose_operators_are_refused() {
        let words = |text: &str| text.parse::<CommandLine>().map(|line| line.words);
        assert_eq!(words("a 'b c' \\$d").unwrap(), ["a", "b c", "$d"]);
        assert_eq!(words("sh -c 'a | b'").unwrap(), ["sh", "-c", "a | b"]);
        assert_eq!(words("grep '|' a").unwrap(), ["grep", "|", "a"]);
        for (text, reason) in [
            ("a | b", "no shell runs"),
            ("a > b", "`>` would be an argument"),
            ("a 'b", "a quote is not closed"),
            (" ", "the command is empty"),
            ("'' a", "the command is empty"),
        ] {
            assert!(words(text).unwrap_err().contains(reason), "{text}");
        }
    }

    #[test]
    fn a_setting_is_a_table_a_line_or_a_list_and_each_name_is_its_own() {
        let of = |text: &str| parse(&format!("[package.metadata.testing-b]\n{text}"), "package");
        let list = "command = ['./bin/a x', 'a y', { name = 'b c/d', run = 'a', exit-code = 1 }]";
        let commands = named(of(list).unwrap().into_iter().map(|it| (PathBuf::new(), it)));
        let seen = commands.iter().map(|it| (&*it.name, it.recipe.exit_code));
        assert_eq!(Vec::from_iter(seen), [("a", 0), ("a#01", 0), ("b_c_d", 1)]);
        assert_eq!(of("command = 'a x'").unwrap()[0].run.words, ["a", "x"]);
        assert!(of("threshold = 5").unwrap().is_empty());
        for (text, reason) in [
            ("command = [{ run = 'a', exit_code = 1 }]", "`exit_code`"),
            ("command = [{ name = 'a' }]", "missing field `run`"),
            ("command = [{ run = 'a && b' }]", "no shell runs"),
        ] {
            assert!(of(text).unwrap_err().to_string().contains(reason), "{text}");
        }
    }
}
