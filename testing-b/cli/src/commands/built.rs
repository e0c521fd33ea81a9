//! What a build has to tell.

use crate::build::{Build, BuildError};
use crate::model::note::BuildNote;
use crate::model::{Problem, Side};
use crate::render::words;

pub(super) fn say_notes(notes: &[BuildNote]) {
    for note in notes {
        say!("Note: {}", words::note(&note.clone().into()));
    }
}

/// If `build` failed, says the notes that may explain why.
pub(super) fn explained(build: Result<Build, BuildError>) -> Result<Build, BuildError> {
    build.inspect_err(|error| say_notes(error.notes()))
}

/// The targets of its own that a side could not build, and so are not judged.
pub(super) fn unbuilt(build: &Build, side: Side) -> impl Iterator<Item = Problem> {
    let own = build.unbuilt.iter().filter(|it| !it.is_borrowed);
    own.map(move |it| Problem::TargetDoesNotBuild {
        side,
        target: it.target.to_string(),
        error: it.error.clone(),
    })
}
