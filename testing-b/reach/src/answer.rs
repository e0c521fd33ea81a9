//! What the analysis says of one benchmark.

use std::collections::BTreeSet;
use std::sync::Arc;

use testing_b_model::{Both, Route};

use super::findings::Path;

/// What is known of one pair before it runs.
#[derive(Clone, Debug)]
pub struct Answer {
    /// `None` if no change reaches it.
    pub reached: Option<Reached>,
    /// The two programs and their surroundings are equal, so it need not run at all.
    pub is_identical: bool,
    /// The names of the earlier benchmarks that may leave state for it. `None` if any may.
    pub state_sources: Both<Option<Vec<String>>>,
}

impl Answer {
    /// That for a pair which could not be analysed.
    pub fn unknown() -> Self {
        Self {
            reached: Some(Reached::by(Route::Unknown)),
            is_identical: false,
            state_sources: Both::default(),
        }
    }
}

/// How a change may reach a benchmark.
#[derive(Clone, Debug)]
pub struct Reached {
    pub route: Route,
    /// The function, file, variable or benchmark by which it comes, where that has a name.
    pub through: Option<String>,
    /// The lower, the likelier that the benchmark has changed.
    pub rank: u32,
    /// The functions of the head's binary whose code the base lacks.
    pub functions: Arc<BTreeSet<String>>,
}

impl Reached {
    pub(super) fn new(path: Path<'_>, functions: &Arc<BTreeSet<String>>) -> Self {
        Self {
            route: path.route,
            through: (!path.through.is_empty()).then(|| path.through.to_owned()),
            rank: (path.route as u32) << 16 | path.distance.min(u16::MAX.into()),
            functions: Arc::clone(functions),
        }
    }

    /// By a route that passes through nothing with a name.
    pub fn by(route: Route) -> Self {
        Self::new(Path::new(route, ""), &Arc::default())
    }
}
