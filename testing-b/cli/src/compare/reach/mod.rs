//! Gathers what `testing-b-reach` needs to say which pairs a change can reach: each side's linker inputs,
//! and the `surroundings` that differ.

mod surroundings;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{self, PathBuf};
use std::thread;

use indexmap::IndexMap;
use memmap2::Mmap;
pub(super) use testing_b_reach::{Answer, Reached};
use testing_b_reach::{Link, Suite, Surroundings, compare, is_dynamic};

use super::{Options, Pair, programs};
use crate::build::BenchBinary;
use crate::model::note::Obstacle;
use crate::model::{Both, Note, Side};
use crate::system::files;

pub(crate) struct Reach {
    /// One for each pair.
    pub(crate) answers: Vec<Answer>,
    pub(crate) notes: Vec<Note>,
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
            reach.answers[index].reached = route.map(Reached::by);
            continue;
        }
        let binaries = (pair.sides.each_ref()).map(|it| &it.binary.executable);
        by_binaries.entry(binaries).or_default().push(index);
    }
    for indexes in by_binaries.values() {
        let pairs = Vec::from_iter(indexes.iter().map(|&index| &pairs[index]));
        let binaries = pairs[0].sides.each_ref().map(|it| &it.binary);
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
    let suites = on_both_sides(|side| {
        let Inputs {
            link,
            executable,
            files,
        } = &inputs[side];
        let files = Vec::from_iter(files.iter().map(|it| &it[..]));
        let own_paths = surroundings::own_paths(binaries, side);
        Suite::read(
            executable,
            &files,
            &link.wrapped,
            &own_paths,
            outlines[side],
        )
    })?;
    let are_dynamic = suites.iter().all(|it| it.is_dynamic);
    let have_own = suites.iter().any(|it| it.has_shared_library);
    let mut surroundings = surroundings::find(binaries, files, Some(&suites));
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
        &Vec::from_iter(names),
        are_adopted,
    ))
}

/// Whether the binaries are equal byte for byte and nothing around them differs, which needs no analysis.
fn are_copies(binaries: Both<&BenchBinary>, files: &[Both<PathBuf>]) -> bool {
    let is_dynamic = || map(&binaries.head.executable).is_ok_and(|it| is_dynamic(&it));
    files::are_equal(&binaries.base.executable, &binaries.head.executable)
        && surroundings::find(binaries, files, None) == Surroundings::default()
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
