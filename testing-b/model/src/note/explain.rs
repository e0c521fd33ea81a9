//! Notes on the causes of a change.

use serde::{Deserialize, Serialize};
use testing_b_protocol::ProfileNeed;

use crate::fault::SavedNeed;
use crate::{RunError, Side};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExplainNote {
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
    /// A function went the other way by more than the result's change, which was taken off the causes.
    Offset {
        benchmark: String,
        unit: String,
        function: String,
        change: f64,
    },
    /// Its CPU time did not change as its real time did.
    InWaiting {
        benchmark: String,
    },
    /// Most of a command's change is in the kernel's CPU time.
    InKernel {
        benchmark: String,
    },
    /// A command would take about this long under callgrind, which is past `-timeout`.
    TooLongToCount {
        benchmark: String,
        seconds: u64,
    },
    NoDebugInfo,
    /// It holds for all benchmarks of the binary, so it names none.
    CannotProfile {
        side: Side,
        #[serde(with = "SavedNeed")]
        need: ProfileNeed,
    },
    NotProfiled {
        benchmark: String,
        error: RunError,
    },
}
