//! What any layer needs of the system: messages, files and child processes.

#[macro_use]
mod messages;

pub(crate) mod child;
pub(crate) mod files;
