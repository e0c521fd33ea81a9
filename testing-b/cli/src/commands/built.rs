//! Says what a build has to tell, where no report will.

use crate::build::{Build, BuildError};
use crate::model::note::BuildNote;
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
