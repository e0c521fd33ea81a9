//! Stacks: which memory can be read, where a thread's own stack lies, and running on another.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{io, ptr};

use super::{keeping_errno, processor};

/// Whether a page can be read. Async-signal-safe.
///
/// The kernel reads a new signal mask before it rejects the operation, so the error tells.
pub(crate) fn is_readable(page: usize) -> bool {
    const NO_OPERATION: libc::c_long = -1;
    const MASK_BYTES: usize = 8;
    let call = libc::SYS_rt_sigprocmask;
    keeping_errno(|| {
        // SAFETY: the kernel checks the address, and with an invalid operation it changes nothing.
        let answer = unsafe { libc::syscall(call, NO_OPERATION, page, 0_usize, MASK_BYTES) };
        answer == -1 && io::Error::last_os_error().raw_os_error() == Some(libc::EINVAL)
    })
}

/// Addresses that are this thread's stack for as long as it lives. Empty if that is not known.
pub(crate) fn own_stack() -> Range<usize> {
    /// Without a limit, the main thread's stack is said to reach down to where other memory may
    /// yet be mapped. Linux keeps at least this much free for it.
    const RESERVED: usize = 64 << 20;
    let mut attributes = MaybeUninit::uninit();
    let (mut bottom, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once the first call has filled them in.
    keeping_errno(|| unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    });
    let top = bottom.addr() + size;
    top - size.min(RESERVED)..top
}

/// Memory to run on, for work that the current stack may be too small for.
#[repr(align(16))]
pub(crate) struct SpareStack(MaybeUninit<[u8; 256 << 10]>);

impl SpareStack {
    pub(crate) const fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// # Safety
    ///
    /// `work` must need less than 256 KiB of stack, since no guard page lies below.
    #[inline]
    pub(crate) unsafe fn run<F: FnMut()>(&mut self, mut work: F) {
        /// A panic cannot leave a C function, so none unwinds across the two stacks.
        unsafe extern "C" fn call<F: FnMut()>(work: *mut c_void) {
            // SAFETY: it is the `work` below.
            unsafe { (*work.cast::<F>())() };
        }
        let top = self.0.as_mut_ptr().wrapping_add(1).cast();
        // SAFETY: the memory is aligned, borrowed for the call, and large enough by the contract.
        unsafe { processor::call_on_stack(top, call::<F>, (&raw mut work).cast()) };
    }
}
