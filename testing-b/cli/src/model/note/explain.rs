//! Notes on the causes of a change.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ExplainNote {
    NoCause {
        benchmark: String,
        unit: String,
    },
    /// The causes hold only this share of the change.
    PartlyExplained {
        benchmark: String,
        unit: String,
        share: f64,
    },
    /// Its CPU time did not change as its real time did.
    InWaiting {
        benchmark: String,
    },
    NoDebugInfo,
    NotProfiled {
        benchmark: String,
        error: String,
    },
}
