//! The output formats. A new one is a file here, and its entry in [`FORMATS`].

mod github;
pub(super) mod html;
pub(super) mod markdown;
pub(super) mod text;

use std::env;
use std::io::{self, IsTerminal};

use clap::builder::PossibleValue;

use super::document::{Document, Place};

/// What `-format` takes.
const FORMATS: &[Format] = &[
    Format::TEXT,
    Format::new("markdown", |it, view| {
        markdown::write(&it.document(view), view)
    }),
    Format::new("github", |it, view| github::write(&it.document(view))),
    Format::new("json", |it, _| it.json() + "\n"),
    Format::HTML,
];

/// How much to show, and where the source can be read.
#[derive(Default)]
pub(crate) struct View {
    /// `-v`: nothing is folded, or left out for room.
    pub(super) is_verbose: bool,
    /// Lines that are too long would wrap.
    pub(super) is_terminal: bool,
    /// The repository's address on the web.
    pub(super) repository: Option<String>,
    /// The commit that the working tree holds.
    pub(super) checked_out: Option<String>,
}

impl View {
    pub(super) const WHOLE: Self = Self {
        is_verbose: true,
        is_terminal: false,
        repository: None,
        checked_out: None,
    };

    /// Takes the repository from the variables that GitHub Actions sets.
    pub(crate) fn new(is_verbose: bool) -> Self {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let parts = variable("GITHUB_SERVER_URL").zip(variable("GITHUB_REPOSITORY"));
        Self {
            is_verbose,
            is_terminal: io::stdout().is_terminal(),
            repository: parts.map(|(server, name)| format!("{server}/{name}")),
            checked_out: variable("GITHUB_SHA"),
        }
    }

    /// Without the repository's address it is relative: to a pull request for a commit, and to the top
    /// of the working tree for that.
    fn address(&self, place: &Place) -> String {
        let file = percent_encoded(&place.file.replace('\\', "/"));
        let line = (place.line).map_or(String::new(), |line| format!("#L{line}"));
        match place.commit.as_ref().or(self.checked_out.as_ref()) {
            Some(commit) => {
                let repository = self.repository.as_deref().unwrap_or("..");
                format!("{repository}/blob/{}/{file}{line}", percent_encoded(commit))
            }
            None => format!("./{file}{line}"),
        }
    }
}

/// For the path or the fragment of an address.
pub(super) fn percent_encoded(text: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_./=:".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(spell).collect()
}

/// A result that can be written in every format.
pub(crate) trait Printable {
    /// For people.
    fn document(&self, view: &View) -> Document;
    /// For programs. It only ever gains keys.
    fn json(&self) -> String;
}

#[derive(Clone, Copy)]
pub(crate) struct Format {
    name: &'static str,
    writer: fn(&dyn Printable, &View) -> String,
}

impl Format {
    pub(crate) const TEXT: Self =
        Self::new("text", |it, view| text::write(&it.document(view), view));
    pub(crate) const HTML: Self =
        Self::new("html", |it, view| html::write(&it.document(view), view));

    const fn new(name: &'static str, writer: fn(&dyn Printable, &View) -> String) -> Self {
        Self { name, writer }
    }

    /// Text is painted, for [`super::colour::stdout`].
    pub(crate) fn write(self, result: &dyn Printable, view: &View) -> String {
        (self.writer)(result, view)
    }
}

impl clap::ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        FORMATS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name.into())
    }
}

pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("its keys are strings")
}
