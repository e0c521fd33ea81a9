//! What is kept under `target/testb`: each workspace's [`cache`], the [`slots`] in it that hold
//! revisions, the [`layout`] of each, and the [`sharing`] of compiled dependencies between them.

mod cache;
mod layout;
mod sharing;
mod slots;

pub(super) use self::cache::Cache;
pub(super) use self::layout::{Layout, is_cargos};
pub(super) use self::sharing::{BuildDir, forget_build_scripts, record_shared};
pub(super) use self::slots::{Purpose, Slot, Slots};
