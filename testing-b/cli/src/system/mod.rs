//! What any layer needs of the system: messages, files, a journal, child processes and signals.

#[macro_use]
mod messages;

pub(crate) mod child;
pub(crate) mod files;
pub(crate) mod journal;
pub(crate) mod stdout;
pub(crate) mod stop;
