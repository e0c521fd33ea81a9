//! Which benchmarks a change can reach. `docs/builds.md#what-is-measured` explains it to users.
//!
//! Each side's `link` command names its `objects`, whose sections and relocations are a `graph`. With
//! every way into it, that is a `program`. A listing has told where the code of each *scope* of the
//! `suite` starts: of each benchmark, and of each function that sets benchmarks up. A scope has changed
//! if its graphs have a `difference`, or if its `effects` lead to `surroundings` that differ. A change
//! then passes to the scopes within it, and by shared state to later ones, which `history` follows.
//! `findings` puts these together.
//!
//! `unchanged` is a proof: whatever cannot be accounted for counts as reached.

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
mod surroundings;
mod system;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{self, PathBuf};
use std::sync::Arc;
use std::thread;

use foldhash::HashSet;
use indexmap::IndexMap;
use memmap2::Mmap;

use self::difference::Differ;
use self::executable::Executable;
use self::findings::{Findings, Path};
use self::link::Link;
use self::objects::Objects;
use self::program::Program;
use self::suite::Suite;
use self::surroundings::Surroundings;
use super::{Options, Pair, programs};
use crate::build::BenchBinary;
use crate::model::note::Obstacle;
use crate::model::{Both, Note, Route, Side};
use crate::system::files;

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
    /// The function, file, variable or benchmark by which it comes, where that has a name.
    pub(crate) through: Option<String>,
    /// The lower, the likelier that the benchmark has changed.
    pub(crate) rank: u32,
    /// The functions of the head's binary whose code the base lacks.
    pub(crate) functions: Arc<BTreeSet<String>>,
}

impl Reached {
    fn new(path: Path<'_>, functions: &Arc<BTreeSet<String>>) -> Self {
        Self {
            route: path.route,
            through: (!path.through.is_empty()).then(|| path.through.to_owned()),
            rank: (path.route as u32) << 16 | path.distance.min(u16::MAX.into()),
            functions: Arc::clone(functions),
        }
    }

    fn unknown() -> Self {
        Self::new(Path::new(Route::Unknown, ""), &Arc::default())
    }
}

/// `files` are those that differ between the sides, where each side has them or would.
pub(crate) fn find(pairs: &[Pair], files: &[Both<PathBuf>], options: &Options) -> Reach {
    let mut reach = Reach {
        answers: vec![Answer::unknown(); pairs.len()],
        notes: Vec::new(),
    };
    let mut by_binaries = IndexMap::<_, Vec<usize>>::new();
    for (index, pair) in pairs.iter().enumerate() {
        if let Some(launches) = pair.launches() {
            let route = programs::unchanged::route(pair, launches, options);
            reach.answers[index].reached =
                route.map(|it| Reached::new(Path::new(it, ""), &Arc::default()));
            continue;
        }
        let binaries = (pair.sides.each_ref()).map(|it| &it.program.binary.executable);
        by_binaries.entry(binaries).or_default().push(index);
    }
    for indexes in by_binaries.values() {
        let pairs = Vec::from_iter(indexes.iter().map(|&index| &pairs[index]));
        let binaries = pairs[0].sides.each_ref().map(|it| &it.program.binary);
        let (answers, obstacle) = match answers(&pairs, binaries, files) {
            Ok(found) => found,
            Err(_) if are_copies(binaries, files) => {
                (pairs.iter().map(|it| of_copies(it)).collect(), None)
            }
            Err(obstacle) => (Vec::new(), Some(obstacle)),
        };
        let note = obstacle.map(Note::AllMeasured);
        (reach.notes).extend(note.filter(|it| !reach.notes.contains(it)));
        for (&index, answer) in indexes.iter().zip(answers) {
            reach.answers[index] = answer;
        }
    }
    reach
}

/// The answers for pairs that are all of the same two binaries, and why all are reached if they are.
fn answers(
    pairs: &[&Pair],
    binaries: Both<&BenchBinary>,
    files: &[Both<PathBuf>],
) -> Result<(Vec<Answer>, Option<Obstacle>), Obstacle> {
    let inputs = on_both_sides(|side| Inputs::open(binaries, side))?;
    let outline = |side: Side| {
        pairs[0].sides[side]
            .leaf
            .outline()
            .ok_or(Obstacle::OldHarness)
    };
    let outlines = Both::new(outline(Side::Base)?, outline(Side::Head)?);
    let sides = on_both_sides(|side| {
        let Inputs {
            link,
            executable,
            files,
        } = &inputs[side];
        let executable = Executable::parse(executable)?;
        let objects = Objects::parse(
            &Vec::from_iter(files.iter().map(|it| &it[..])),
            &link.wrapped,
        )?;
        let program = Program::new(
            &objects,
            &executable,
            &surroundings::own_paths(binaries, side),
        )?;
        let suite = Suite::new(program, &executable, outlines[side])?;
        Ok((suite, executable.is_dynamic(), objects.has_shared_library))
    })?;
    let (are_dynamic, have_own) = (sides.iter().all(|it| it.1), sides.iter().any(|it| it.2));
    let suites = sides.map(|it| it.0);
    let mut surroundings = Surroundings::new(binaries, files, Some(&suites));
    // The loader does not answer for another processor's binary, or for a static one.
    let library = are_dynamic.then(|| surroundings::changed_library(binaries).ok());
    surroundings.library = library.flatten().unwrap_or(have_own.then(String::new));
    let options = Both::from_fn(|side| {
        let paths = surroundings::own_paths(binaries, side);
        let plain =
            |it: &String| String::from_utf8_lossy(&paths.blanked(it.as_bytes())).into_owned();
        BTreeSet::from_iter(inputs[side].link.options.iter().map(plain))
    });
    let argument = options.head.symmetric_difference(&options.base).next();
    let obstacle = argument.cloned().map(Obstacle::LinkerArgument);
    let names = pairs
        .iter()
        .map(|pair| pair.sides.each_ref().map(|it| &*it.leaf.name));
    let are_adopted = binaries.map(|it| it.is_adopted);
    Ok(compare(
        &suites,
        &surroundings,
        obstacle,
        names,
        are_adopted,
    ))
}

/// The answer for each benchmark that has these `names` on the two sides.
fn compare<'a>(
    suites: &Both<Suite<'_>>,
    surroundings: &Surroundings,
    obstacle: Option<Obstacle>,
    names: impl Iterator<Item = Both<&'a str>>,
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
        let reached = reached.or_else(|| obstacle.as_ref().map(|_| Reached::unknown()));
        Answer {
            is_identical: are_equal && reached.is_none(),
            reached,
            state_sources: Both::from_fn(|it| {
                findings.state_sources(it, names[it], are_adopted[it])
            }),
        }
    };
    (names.map(answer).collect(), obstacle)
}

/// Whether the binaries are equal byte for byte and nothing around them differs, which needs no analysis.
fn are_copies(binaries: Both<&BenchBinary>, files: &[Both<PathBuf>]) -> bool {
    let is_dynamic = || {
        let bytes = map(&binaries.head.executable);
        bytes.is_ok_and(|it| Executable::parse(&it).is_ok_and(|it| it.is_dynamic()))
    };
    files::are_equal(&binaries.base.executable, &binaries.head.executable)
        && Surroundings::new(binaries, files, None) == Surroundings::default()
        && (!is_dynamic() || surroundings::changed_library(binaries) == Ok(None))
}

fn of_copies(pair: &Pair) -> Answer {
    match pair.sides.base.leaf.name == pair.sides.head.leaf.name {
        true => Answer {
            reached: None,
            is_identical: true,
            state_sources: Both::default(),
        },
        false => Answer::unknown(),
    }
}

/// One side's executable, and what it was linked from.
struct Inputs {
    link: Link,
    executable: Mmap,
    files: Vec<Mmap>,
}

impl Inputs {
    fn open(binaries: Both<&BenchBinary>, side: Side) -> Result<Self, Obstacle> {
        let binary = binaries[side];
        let command = binary
            .link_command()
            .ok_or(match cfg!(target_os = "linux") {
                true => Obstacle::NotBuiltHere,
                false => Obstacle::Platform,
            })?;
        let link = Link::parse(&command.words, &command.directory, &command.env)?;
        // A later build in the same directory may have replaced a library.
        let modified = |path: &PathBuf| fs::metadata(path).and_then(|it| it.modified()).ok();
        let own = surroundings::own_directory(binaries, side);
        let mut built =
            (link.inputs.iter()).filter(|it| own.is_some_and(|own| it.starts_with(own)));
        if built.any(|it| modified(it) > modified(&binary.executable)) {
            return Err(Obstacle::Unreadable);
        }
        Ok(Self {
            executable: map(&binary.executable)?,
            files: (link.inputs.iter().map(|it| map(it))).collect::<Result<_, _>>()?,
            link,
        })
    }
}

/// Most of a library is debug information and metadata, which is never read.
fn map(path: &path::Path) -> Result<Mmap, Obstacle> {
    // SAFETY: compilers replace these files and never write into them, and no other command builds in
    // this directory while the comparison holds its lock.
    let map = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    map.map_err(|_| Obstacle::Unreadable)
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
