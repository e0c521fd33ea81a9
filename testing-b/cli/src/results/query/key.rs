//! The properties of a result that filters and projections can name.

use crate::results::benchfmt::{BenchResult, name};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Key {
    File,
    BaseName,
    FullName,
    /// A `/key=value` level of the name.
    Level(String),
    Config(String),
}

impl Key {
    pub(super) fn named(word: &str) -> Self {
        match word {
            ".file" => Self::File,
            ".name" => Self::BaseName,
            ".fullname" => Self::FullName,
            _ if word.starts_with('/') => Self::Level(word.to_owned()),
            _ => Self::Config(word.to_owned()),
        }
    }

    /// Whether its value is a piece of the benchmark's name.
    pub(super) fn is_part_of_name(&self) -> bool {
        matches!(self, Self::BaseName | Self::Level(_))
    }

    pub(super) fn value<'a>(&self, result: &BenchResult<'a>) -> &'a str {
        match self {
            Self::File => result.file_label,
            Self::BaseName => name::base(result.name),
            Self::FullName => result.name,
            Self::Level(key) => name::value(result.name, key),
            Self::Config(key) => result.config.get(key),
        }
    }
}
