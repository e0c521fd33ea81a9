//! Which benchmarks a change can reach. `docs/builds.md#what-is-measured` explains it to users.
//!
//! Each side's `link` command names its `objects`, whose sections and relocations are a `graph`. With
//! every way into it, that is a `program`. A listing has told where the code of each *scope* of the
//! `suite` starts: of each benchmark, and of each function that sets benchmarks up. A scope has changed
//! if its graphs have a `difference`, or if its `effects` lead to [`Surroundings`] that differ. A change
//! then passes to the scopes within it, and by shared state to later ones, which `history` follows.
//! `findings` puts these together.
//!
//! `unchanged` is a proof: whatever cannot be accounted for counts as reached.

mod answer;
mod difference;
mod effects;
mod executable;
mod findings;
mod graph;
mod history;
mod link;
mod objects;
mod omitted;
mod program;
mod runtime;
mod suite;
mod system;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use foldhash::HashSet;
use testing_b_model::note::Obstacle;
use testing_b_model::{Both, Route};

pub use self::answer::{Answer, Reached};
use self::difference::Differ;
use self::executable::Executable;
use self::findings::Findings;
pub use self::link::Link;
pub use self::omitted::OwnPaths;
use self::program::Program;
pub use self::suite::Suite;

/// What differs outside the two binaries. Each field names one thing that differs, if any does.
#[derive(Debug, Default, PartialEq)]
pub struct Surroundings {
    pub variable: Option<String>,
    pub library: Option<String>,
    /// A file that any code which opens files may read.
    pub file: Option<String>,
    /// One that code can come upon only by listing a directory.
    pub unnamed_file: Option<String>,
}

/// The answer for each benchmark that has these `names` on the two sides.
pub fn compare(
    suites: &Both<Suite<'_>>,
    surroundings: &Surroundings,
    obstacle: Option<Obstacle>,
    names: &[Both<&str>],
    are_adopted: Both<bool>,
) -> (Vec<Answer>, Option<Obstacle>) {
    let programs = suites.each_ref().map(|it| &it.program);
    let (graphs, no_stops) = (programs.map(|it| &it.graph), HashSet::default());
    let no_stops = Both::new(&no_stops, &no_stops);
    let mut differ = Differ::new(graphs);
    let stray = differ.difference(programs.map(|it| &it.strays[..]), no_stops);
    let obstacle = obstacle.or(stray.map(|it| Obstacle::Unaccounted(it.name.to_owned())));
    let roots = programs.map(Program::all_roots);
    let roots = roots.each_ref().map(Vec::as_slice);
    let are_equal = (Differ::of_whole_programs(graphs).difference(roots, no_stops)).is_none();
    let functions = Arc::new(differ.new_functions());
    let findings = Findings::new(suites, &mut differ, surroundings);
    let answer = |names: Both<&str>| {
        let reached = findings.path(names).map(|it| Reached::new(it, &functions));
        let reached = reached.or_else(|| obstacle.as_ref().map(|_| Reached::by(Route::Unknown)));
        Answer {
            is_identical: are_equal && reached.is_none(),
            reached,
            state_sources: Both::from_fn(|it| {
                findings.state_sources(it, names[it], are_adopted[it])
            }),
        }
    };
    (names.iter().copied().map(answer).collect(), obstacle)
}

/// Whether the loader links `executable` when it starts.
pub fn is_dynamic(executable: &[u8]) -> bool {
    Executable::parse(executable).is_ok_and(|it| it.is_dynamic())
}
