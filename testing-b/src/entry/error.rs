//! The errors of a run itself, as opposed to the failures of its benchmarks.

use std::io;

use crate::measure::profile_flags::ProfileError;

/// Why a run cannot start or finish, and the exit code that Go has for it.
#[derive(Debug, PartialEq)]
pub(crate) struct RunError {
    pub(crate) message: String,
    pub(crate) code: u8,
}

impl RunError {
    /// A flag that is unknown or malformed.
    pub(crate) fn usage(message: String) -> Self {
        Self {
            message: format!("{message}\nRun with -h to list the flags."),
            code: 2,
        }
    }

    pub(crate) fn failure(message: String) -> Self {
        Self {
            message: format!("testing: {message}"),
            code: 1,
        }
    }

    pub(crate) fn cannot_profile(error: ProfileError) -> Self {
        Self::failure(match error {
            ProfileError::Needs(flag, need) => format!("-{} needs {need}", flag.name()),
            ProfileError::Other(message) => message,
        })
    }

    pub(crate) fn cannot_start(error: io::Error) -> Self {
        Self::failure(format!("cannot start: {error}"))
    }
}
