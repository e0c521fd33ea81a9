//! What any layer needs of the system: messages, files, a journal and child processes.

#[macro_use]
mod messages;

pub(crate) mod child;
pub(crate) mod files;
pub(crate) mod journal;
