//! What a binary prints under [`SUGGEST`](crate::variables::SUGGEST).

use std::collections::BTreeSet;
use std::fmt;
use std::fmt::Display;

use crate::line;

/// A pattern that was probably meant, in place of one that matches nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    pub pattern: String,
    /// A benchmark that it matches.
    pub name: String,
}

impl Suggestion {
    /// How much `text` is like a benchmark's name, up to 1, by the pairs of neighbouring letters that
    /// they share in either order. `None` if that is too little for a slip of the hand.
    pub fn likeness(text: &str, name: &str) -> Option<f64> {
        let pairs = |text: &str| {
            let letters = Vec::from_iter(text.replace("Benchmark", "").to_lowercase().chars());
            BTreeSet::from_iter(
                letters
                    .windows(2)
                    .map(|it| (it[0].min(it[1]), it[0].max(it[1]))),
            )
        };
        let (text, name) = (pairs(text), pairs(name));
        let shared = text.intersection(&name).count();
        let likeness = 2.0 * shared as f64 / (text.len() + name.len()) as f64;
        (likeness > 0.3).then_some(likeness)
    }

    /// What the searching binary prints. Each is better than the one before.
    pub fn to_line(&self) -> String {
        let mut line = String::new();
        let words: [&dyn Display; 3] = [&"suggestion", &self.pattern, &self.name];
        let _ = line::write(&mut line, words);
        line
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
