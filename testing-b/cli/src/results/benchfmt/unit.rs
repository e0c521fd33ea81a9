//! What `Unit` lines and other harnesses say of units.

use std::collections::{HashMap, HashSet};

pub(crate) use crate::model::unit::{Better, Unit, counts_bytes};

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
        (self.get(unit, "assume")).map_or(unit == crate::model::program::SIZE, |it| it == "exact")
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
    fn metadata_holds_for_both_spellings_and_cannot_change() {
        let mut metadata = Metadata::default();
        assert_eq!(metadata.better("MB/s"), Some(Better::Higher));
        assert_eq!(metadata.set("ns/op", "better", "higher"), Ok(()));
        assert_eq!(metadata.better("sec/op"), Some(Better::Higher));
        assert_eq!(metadata.set("sec/op", "better", "lower"), Err("higher"));
        assert_eq!(metadata.better("widgets"), None);
    }
}
