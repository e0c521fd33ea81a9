//! A filter that the suite sets in its own code. It applies to criterion's ids, before `-bench`.

use std::fmt::Display;

use regex_lite::Regex;

/// Which benchmarks a suite lets run.
#[derive(Clone, Debug)]
pub enum BenchmarkFilter {
    AcceptAll,
    Exact(String),
    RejectAll,
    #[doc(hidden)]
    Matching(Regex),
}

impl BenchmarkFilter {
    /// Accepts the ids that match. In criterion this is a variant that holds a `regex::Regex`; a
    /// function is written the same way, and spares every suite the build of that crate.
    #[expect(non_snake_case)]
    pub fn Regex(pattern: impl Display) -> Self {
        Self::Matching(crate::run::filter(pattern))
    }

    pub(crate) fn accepts(&self, id: &str) -> bool {
        match self {
            Self::AcceptAll => true,
            Self::Exact(wanted) => id == wanted,
            Self::RejectAll => false,
            Self::Matching(regex) => regex.is_match(id),
        }
    }
}
