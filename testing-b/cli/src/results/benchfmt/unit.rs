//! Units: their base forms, and what `Unit` lines say of them.

use std::collections::{HashMap, HashSet};

/// Which way a unit improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Better {
    Lower,
    Higher,
}

impl Better {
    /// A rate is better higher, and a time lower. `unit` is a base unit.
    pub(crate) fn of_kind(unit: &str) -> Option<Self> {
        if unit.ends_with("/s") || unit.ends_with("/sec") {
            Some(Self::Higher)
        } else {
            let is_time = terms(unit).any(|term| term.in_numerator && term.word == "sec");
            is_time.then_some(Self::Lower)
        }
    }
}

/// A unit as a file wrote it, with the form that takes SI prefixes: `ns/op` and `sec/op`.
#[derive(Debug, PartialEq)]
pub(crate) struct Unit {
    pub(crate) written: String,
    pub(crate) base: String,
    /// Turns a written value into one in the base unit.
    pub(crate) factor: f64,
}

impl Unit {
    pub(crate) fn new(written: &str) -> Self {
        let mut base = String::new();
        let mut factor = 1.0;
        for term in terms(written) {
            base += match term.word {
                "ns" if term.in_numerator => {
                    factor /= 1e9;
                    "sec"
                }
                "MB" if term.in_numerator => {
                    factor *= 1e6;
                    "B"
                }
                word => word,
            };
            base += term.separator;
        }
        Self {
            written: written.to_owned(),
            base,
            factor,
        }
    }
}

/// Whether the unit measures bytes, and so scales by 1024.
pub(crate) fn counts_bytes(unit: &str) -> bool {
    terms(unit).any(|term| term.in_numerator && matches!(term.word, "B" | "MB" | "bytes"))
}

struct Term<'a> {
    word: &'a str,
    separator: &'a str,
    in_numerator: bool,
}

fn terms(unit: &str) -> impl Iterator<Item = Term<'_>> {
    const SEPARATORS: [char; 3] = ['*', '/', '-'];
    unit.split_inclusive(SEPARATORS)
        .scan(true, |next_in_numerator, piece| {
            let word = piece.strip_suffix(SEPARATORS).unwrap_or(piece);
            let separator = &piece[word.len()..];
            let in_numerator = *next_in_numerator;
            *next_in_numerator = separator == "*" || (separator != "/" && in_numerator);
            Some(Term {
                word,
                separator,
                in_numerator,
            })
        })
}

/// What a figure of another harness is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Measured,
    /// A count that the same program always gives, and that is better lower.
    Cost,
    /// Such a count that only explains a cost, as hits in one cache do. It can rise while the cost
    /// falls.
    Detail,
}

/// The settings from lines such as `Unit text-bytes assume=exact`. They hold across files.
#[derive(Debug, Default)]
pub(crate) struct Metadata {
    settings: HashMap<(String, String), String>,
    details: HashSet<String>,
}

impl Metadata {
    /// Records a setting. The error is the different value that it already has.
    pub(super) fn set(&mut self, unit: &str, key: &str, value: &str) -> Result<(), &str> {
        let slot = self.settings.entry((Unit::new(unit).base, key.to_owned()));
        let current = slot.or_insert_with(|| value.to_owned());
        if current == value {
            Ok(())
        } else {
            Err(current)
        }
    }

    /// Records what a harness's own documentation says of a unit. A file's `Unit` line wins.
    pub(super) fn set_kind(&mut self, unit: &str, kind: Kind) {
        if kind != Kind::Measured {
            _ = self.set(unit, "assume", "exact");
        }
        match kind {
            Kind::Measured => {}
            Kind::Cost => _ = self.set(unit, "better", "lower"),
            Kind::Detail => _ = self.details.insert(unit.to_owned()),
        }
    }

    /// See [`Kind::Detail`].
    pub(crate) fn is_detail(&self, unit: &str) -> bool {
        self.details.contains(unit)
    }

    fn get(&self, unit: &str, key: &str) -> Option<&str> {
        self.settings
            .get(&(Unit::new(unit).base, key.to_owned()))
            .map(String::as_str)
    }

    /// Whether repeated measurements should all be equal, as a binary's size is.
    pub(crate) fn is_exact(&self, unit: &str) -> bool {
        self.get(unit, "assume") == Some("exact")
    }

    pub(crate) fn better(&self, unit: &str) -> Option<Better> {
        match (self.get(unit, "better"), Unit::new(unit).base.as_str()) {
            (Some("lower"), _) | (None, "sec/op" | "B/op" | "allocs/op") => Some(Better::Lower),
            (Some("higher"), _) | (None, "B/s") => Some(Better::Higher),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_numerator_is_converted() {
        for (written, base, factor) in [
            ("ns/op", "sec/op", 1e-9),
            ("MB/s", "B/s", 1e6),
            ("p99-ns/op", "p99-sec/op", 1e-9),
            ("ops/gc-ns", "ops/gc-ns", 1.0),
            ("x/op*MB", "x/op*B", 1e6),
            ("turns", "turns", 1.0),
        ] {
            let unit = Unit::new(written);
            assert_eq!((unit.base.as_str(), unit.factor), (base, factor));
        }
        assert!(counts_bytes("text-bytes"));
        assert!(!counts_bytes("sec/B"));
    }

    #[test]
    fn metadata_holds_for_both_spellings_and_cannot_change() {
        let mut metadata = Metadata::default();
        assert_eq!(metadata.better("MB/s"), Some(Better::Higher));
        assert_eq!(metadata.set("ns/op", "better", "higher"), Ok(()));
        assert_eq!(metadata.better("sec/op"), Some(Better::Higher));
        assert_eq!(metadata.set("sec/op", "better", "lower"), Err("higher"));
        assert_eq!(metadata.better("widgets"), None);
    }
}
