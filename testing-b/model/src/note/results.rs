//! Tables of saved results that are benchstat's, but probably not what the user meant.

use serde::{Deserialize, Serialize};

use crate::Both;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ResultsNote {
    /// These keys change from one sample to the next.
    Scattered { keys: Vec<String>, cure: Cure },
    /// Two files have the same benchmarks, in different tables or rows.
    Missed {
        files: Both<String>,
        shares_none: bool,
        causes: Vec<KeyChange>,
        cure: Cure,
    },
    /// The number that ends a name is taken for a CPU count.
    FalseCpuCount { benchmark: String, count: String },
}

/// A key whose value differs between two files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyChange {
    /// Nothing for the CPU count.
    pub key: Option<String>,
    pub values: Both<String>,
}

/// The flag that makes some keys count for nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cure {
    Ignore(Vec<String>),
    /// For more keys than can be listed.
    TablePerPackage,
}
