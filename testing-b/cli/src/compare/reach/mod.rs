//! Which benchmarks a change can reach. `docs/reach.md` explains it to users.
//!
//! Each side's binary is read as an `image`, cut into `pieces`, and made a `graph` of functions and
//! data. A listing has told where the code of each *scope* starts: of each benchmark, and of each
//! function that sets benchmarks up. A scope has changed if its graphs have a `difference`, or if its
//! `effects` lead `outside` the program to something that differs. A change then passes to the scopes
//! within it, and by shared state to later ones, which `history` follows. `findings` puts these together.
//!
//! Whatever cannot be ruled out counts as reached.

mod code;
mod difference;
mod effects;
mod findings;
mod graph;
mod history;
mod image;
mod outside;
mod pieces;
mod runtime;
mod suite;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, thread};

use indexmap::IndexMap;

use self::difference::Differ;
use self::effects::Access;
use self::findings::{Findings, Path};
use self::image::Image;
use self::outside::Outside;
use self::suite::Suite;
use super::{Options, Pair};
use crate::model::note::Obstacle;
use crate::model::{Both, Note, Route, Side};

pub(crate) struct Reach {
    /// One for each pair.
    pub(crate) answers: Vec<Answer>,
    pub(crate) notes: Vec<Note>,
}

/// What is known of one pair before it runs.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    /// `None` if no change reaches it.
    pub(crate) reached: Option<Reached>,
    /// The two programs and their surroundings are equal, so it need not run at all.
    pub(crate) is_identical: bool,
    /// The names of the earlier benchmarks that may leave state for it. `None` if any may.
    pub(crate) state_sources: Both<Option<Vec<String>>>,
}

impl Answer {
    /// That for a pair which could not be analysed.
    pub(crate) fn unknown() -> Self {
        Self {
            reached: Some(Reached::unknown()),
            is_identical: false,
            state_sources: Both::default(),
        }
    }
}

/// How a change may reach a benchmark.
#[derive(Clone, Debug)]
pub(crate) struct Reached {
    pub(crate) route: Route,
    /// The lower, the likelier that the benchmark has changed.
    pub(crate) rank: u32,
    /// The functions of the head's binary whose code the base lacks.
    pub(crate) functions: Arc<BTreeSet<String>>,
}

impl Reached {
    fn new((route, distance): Path, functions: &Arc<BTreeSet<String>>) -> Self {
        Self {
            route,
            rank: (route as u32) << 16 | distance.min(u16::MAX.into()),
            functions: Arc::clone(functions),
        }
    }

    fn unknown() -> Self {
        Self::new((Route::Unknown, 0), &Arc::default())
    }
}

/// `files` are those that differ between the sides, where each side has them or would.
pub(crate) fn find(pairs: &[Pair], files: &[Both<PathBuf>], options: &Options) -> Reach {
    let mut by_binaries = IndexMap::<_, Vec<usize>>::new();
    for (index, pair) in pairs.iter().enumerate() {
        let binaries = (pair.sides.each_ref()).map(|it| &it.program.binary.executable);
        by_binaries.entry(binaries).or_default().push(index);
    }
    let mut reach = Reach {
        answers: vec![Answer::unknown(); pairs.len()],
        notes: Vec::new(),
    };
    for indexes in by_binaries.values() {
        let pairs = Vec::from_iter(indexes.iter().map(|&index| &pairs[index]));
        match answers(&pairs, files, options) {
            Ok(answers) => {
                for (&index, answer) in indexes.iter().zip(answers) {
                    reach.answers[index] = answer;
                }
            }
            Err(obstacle) if reach.notes.contains(&Note::AllMeasured(obstacle)) => {}
            Err(obstacle) => reach.notes.push(Note::AllMeasured(obstacle)),
        }
    }
    reach
}

/// The answers for pairs that are all of the same two binaries.
fn answers(
    pairs: &[&Pair],
    files: &[Both<PathBuf>],
    options: &Options,
) -> Result<Vec<Answer>, Obstacle> {
    let subjects = pairs[0].sides.each_ref();
    let binaries = subjects.map(|it| &it.program.binary);
    let bytes = on_both_sides(|side| {
        fs::read(&binaries[side].executable).map_err(|_| Obstacle::Unreadable)
    })?;
    let images = on_both_sides(|side| Image::parse(&bytes[side]))?;
    let suites = on_both_sides(|side| {
        let outline = subjects[side].leaf.outline().ok_or(Obstacle::OldHarness)?;
        Suite::new(&images[side], binaries[side], outline)
    })?;
    let graphs = suites.each_ref().map(|it| &it.graph);
    let mut differ = Differ::new(graphs);
    let functions = Arc::new(differ.new_functions());
    let mut outside = Outside {
        readers: outside::readers(files, graphs),
        libraries_differ: images.iter().any(|it| it.loads_libraries)
            && outside::libraries_differ(binaries),
    };
    let mut findings = Findings::new(&suites, &mut differ, outside);

    // Whether a source or a document is also an input shows only when the benchmarks run.
    let mut doubtful = pairs.to_vec();
    doubtful.retain(|pair| findings.path(pair).is_none() && findings.can_open_files(pair));
    if outside.readers == Some(Access::LISTS) && outside::is_any_opened(files, &doubtful, options) {
        outside.readers = Some(Access::OPENS);
        findings = Findings::new(&suites, &mut differ, outside);
    }
    let answer = |pair: &&Pair| Answer {
        reached: (findings.path(pair)).map(|path| Reached::new(path, &functions)),
        is_identical: false,
        state_sources: findings.state_sources(pair),
    };
    Ok(pairs.iter().map(answer).collect())
}

/// Does the two sides' work at the same time.
fn on_both_sides<T: Send>(
    work: impl Fn(Side) -> Result<T, Obstacle> + Sync,
) -> Result<Both<T>, Obstacle> {
    thread::scope(|threads| {
        let base = threads.spawn(|| work(Side::Base));
        let head = work(Side::Head);
        Ok(Both::new(base.join().expect("it does not panic")?, head?))
    })
}
