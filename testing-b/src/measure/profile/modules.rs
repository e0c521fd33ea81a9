//! The program and the libraries in this process, in a list that a signal handler can read.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::unwind::Rules;
use crate::lock;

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
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        seen: *mut c_void,
    ) -> c_int {
        // SAFETY: `seen` is the vector below. The loader passes a valid description, and unloads
        // nothing during the call.
        unsafe { (*seen.cast::<Vec<&Module>>()).extend(find_or_add(&*info)) };
        0
    }
    let _only_writer = lock(&REFRESHING);
    let mut seen: Vec<&Module> = Vec::new();
    // SAFETY: `visit` takes the pointer for what it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut seen).cast()) };
    for module in all() {
        let is_loaded = seen.iter().any(|&seen| std::ptr::eq(seen, module));
        module.is_loaded.store(is_loaded, Relaxed);
    }
}

/// # Safety
///
/// `info` must describe a module that stays loaded during the call.
unsafe fn find_or_add(info: &libc::dl_phdr_info) -> Option<&'static Module> {
    // SAFETY: these are the module's program headers, and its name if it has one.
    let (headers, name) = unsafe {
        let name = (!info.dlpi_name.is_null()).then(|| CStr::from_ptr(info.dlpi_name).to_bytes());
        let headers = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
        (headers, name.unwrap_or_default())
    };
    let bias = info.dlpi_addr as usize;
    let span = |header: &libc::Elf64_Phdr| {
        let start = bias.wrapping_add(header.p_vaddr as usize);
        start..start + header.p_memsz as usize
    };
    let segments_with = |permission: u32| {
        (headers.iter()).filter(move |header| {
            header.p_type == libc::PT_LOAD && header.p_flags & permission != 0
        })
    };
    let first_code = segments_with(libc::PF_X).next()?;
    let code = span(first_code).start..span(segments_with(libc::PF_X).next_back()?).end;
    // Some C libraries give the program a name here, and some none.
    let is_program = all().next().is_none_or(|program| program.code == code);
    let path = OsStr::from_bytes(if is_program { b"" } else { name });
    if let Some(known) = all().find(|module| module.code == code && module.path == path) {
        return Some(known);
    }

    let memory_from = |address: usize| {
        let segment = segments_with(libc::PF_R)
            .map(span)
            .find(|span| span.contains(&address))?;
        // SAFETY: the bytes lie in a readable segment of the module.
        Some(unsafe { slice::from_raw_parts(address as *const u8, segment.end - address) })
    };
    let index = headers
        .iter()
        .find(|header| header.p_type == libc::PT_GNU_EH_FRAME);
    let rules = index.and_then(|index| Rules::read(span(index).start, &code, memory_from));
    let free = MODULES.iter().find(|place| place.get().is_none())?;
    Some(free.get_or_init(|| Module {
        path: path.into(),
        bias,
        code,
        code_file_offset: first_code.p_offset,
        rules: rules.unwrap_or_default(),
        is_loaded: AtomicBool::new(true),
    }))
}
