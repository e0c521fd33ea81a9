//! The output formats. A new one is a file here, and its entry in [`FORMATS`].

pub(super) mod html;
pub(super) mod markdown;
pub(super) mod text;

use clap::builder::PossibleValue;

use super::document::Document;

/// What `-format` takes.
const FORMATS: &[Format] = &[
    Format::new("text", |result| text::write(&result.document())),
    Format::new("markdown", |result| markdown::write(&result.document())),
    Format::new("json", |result| result.json() + "\n"),
    Format::HTML,
];

/// A result that can be written in every format.
pub(crate) trait Printable {
    /// For people.
    fn document(&self) -> Document;
    /// For programs. It only ever gains keys.
    fn json(&self) -> String;
}

#[derive(Clone, Copy)]
pub(crate) struct Format {
    name: &'static str,
    writer: fn(&dyn Printable) -> String,
}

impl Format {
    pub(crate) const HTML: Self = Self::new("html", |result| html::write(&result.document()));

    const fn new(name: &'static str, writer: fn(&dyn Printable) -> String) -> Self {
        Self { name, writer }
    }

    /// Text is painted, for [`super::colour::stdout`].
    pub(crate) fn write(self, result: &dyn Printable) -> String {
        (self.writer)(result)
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
