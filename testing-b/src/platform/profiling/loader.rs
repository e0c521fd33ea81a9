//! The program and the shared libraries, as the dynamic loader has put them into memory.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::slice;

/// One of them, which stays loaded while this lives.
pub(crate) struct Loaded<'a> {
    /// Its path. Some C libraries give the program one, and some none.
    pub(crate) name: &'a [u8],
    /// An address in memory, less the one that the file has for it.
    pub(crate) bias: usize,
    headers: &'a [libc::Elf64_Phdr],
}

/// Visits the program first.
pub(crate) fn for_each(mut visit: &mut dyn FnMut(Loaded<'_>)) {
    unsafe extern "C" fn call(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: `visit` is the one below. The loader passes a valid description, and unloads
        // nothing during the call.
        unsafe {
            let info = &*info;
            let name = (!info.dlpi_name.is_null()).then(|| CStr::from_ptr(info.dlpi_name));
            (*visit.cast::<&mut dyn FnMut(Loaded<'_>)>())(Loaded {
                name: name.unwrap_or_default().to_bytes(),
                bias: info.dlpi_addr as usize,
                headers: slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
            });
        }
        0
    }
    // SAFETY: `call` takes the pointer for what it is.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
}

impl<'a> Loaded<'a> {
    /// The addresses of its code, and where in the file that starts.
    pub(crate) fn code(&self) -> Option<(Range<usize>, u64)> {
        let first = self.segments_with(libc::PF_X).next()?;
        let last = self.segments_with(libc::PF_X).last()?;
        Some((self.span(first).start..self.span(last).end, first.p_offset))
    }

    /// The address of `.eh_frame_hdr`, which leads to the rules for unwinding.
    pub(crate) fn unwind_header(&self) -> Option<usize> {
        let mut headers = self.headers.iter();
        let header = headers.find(|header| header.p_type == libc::PT_GNU_EH_FRAME)?;
        Some(self.span(header).start)
    }

    /// Its bytes from `address` to the end of their segment.
    pub(crate) fn memory_from(&self, address: usize) -> Option<&'a [u8]> {
        let mut readable = self.segments_with(libc::PF_R).map(|it| self.span(it));
        let segment = readable.find(|span| span.contains(&address))?;
        // SAFETY: the bytes lie in a readable segment of a loaded module.
        Some(unsafe { slice::from_raw_parts(address as *const u8, segment.end - address) })
    }

    fn segments_with(&self, permission: u32) -> impl Iterator<Item = &libc::Elf64_Phdr> {
        let loaded = self.headers.iter().filter(|it| it.p_type == libc::PT_LOAD);
        loaded.filter(move |header| header.p_flags & permission != 0)
    }

    fn span(&self, header: &libc::Elf64_Phdr) -> Range<usize> {
        let start = self.bias.wrapping_add(header.p_vaddr as usize);
        start..start + header.p_memsz as usize
    }
}
