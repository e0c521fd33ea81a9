//! The program and the libraries in this process, in a list that a signal handler can read.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::unwind::Rules;
use crate::lock;
use crate::platform::profiling::loader::{self, Loaded};

/// It only grows, so that no reader needs a lock. The program comes first.
static MODULES: [OnceLock<Module>; 1024] = [const { OnceLock::new() }; 1024];
static REFRESHING: Mutex<()> = Mutex::new(());

pub(super) struct Module {
    /// Empty for the program.
    pub(super) path: PathBuf,
    /// An address in memory, less the one that the file has for it.
    pub(super) bias: usize,
    pub(super) code: Range<usize>,
    pub(super) code_file_offset: u64,
    pub(super) rules: Rules,
    is_loaded: AtomicBool,
}

impl Module {
    pub(super) fn is_program(&self) -> bool {
        self.path.as_os_str().is_empty()
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static Module> {
    MODULES.iter().map_while(OnceLock::get)
}

/// Async-signal-safe.
#[inline]
pub(super) fn loaded_at(address: usize) -> Option<&'static Module> {
    all().find(|module| module.code.contains(&address) && module.is_loaded.load(Relaxed))
}

/// The module that is at `address`, or else the last one that was.
pub(super) fn ever_at(address: usize) -> Option<&'static Module> {
    loaded_at(address).or_else(|| all().filter(|module| module.code.contains(&address)).last())
}

/// Catches up with the libraries that were loaded and unloaded.
pub(super) fn refresh() {
    let _only_writer = lock(&REFRESHING);
    let mut seen: Vec<&Module> = Vec::new();
    loader::for_each(&mut |loaded| seen.extend(find_or_add(&loaded)));
    for module in all() {
        let is_loaded = seen.iter().any(|&seen| std::ptr::eq(seen, module));
        module.is_loaded.store(is_loaded, Relaxed);
    }
}

fn find_or_add(loaded: &Loaded<'_>) -> Option<&'static Module> {
    let (code, code_file_offset) = loaded.code()?;
    let is_program = all().next().is_none_or(|program| program.code == code);
    let path = OsStr::from_bytes(if is_program { b"" } else { loaded.name });
    if let Some(known) = all().find(|module| module.code == code && module.path == path) {
        return Some(known);
    }
    let read_rules = |header| Rules::read(header, &code, |address| loaded.memory_from(address));
    let rules = loaded.unwind_header().and_then(read_rules);
    let free = MODULES.iter().find(|place| place.get().is_none())?;
    Some(free.get_or_init(|| Module {
        path: path.into(),
        bias: loaded.bias,
        code,
        code_file_offset,
        rules: rules.unwrap_or_default(),
        is_loaded: AtomicBool::new(true),
    }))
}
