//! What a binary prints under [`SUGGEST`](crate::variables::SUGGEST).

use std::fmt;

use crate::line;

/// A pattern that was probably meant, in place of one that matches nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub pattern: String,
    /// A benchmark that it matches.
    pub name: String,
}

impl Suggestion {
    /// What the searching binary prints. Each is better than the one before.
    pub fn to_line(&self) -> String {
        line::write(&[&"suggestion", &self.pattern, &self.name])
    }

    /// The best one in all that a binary has printed.
    pub fn best_in(mut printed: &[u8]) -> Option<Self> {
        let mut best = None;
        while let Ok(Some(words)) = line::read(&mut printed) {
            if let ("suggestion", [pattern, name]) = (words[0].as_str(), &words[1..]) {
                let (pattern, name) = (pattern.clone(), name.clone());
                best = Some(Self { pattern, name });
            }
        }
        best
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pattern, name } = self;
        write!(f, "did you mean -bench='{pattern}'? It matches {name}.")
    }
}
