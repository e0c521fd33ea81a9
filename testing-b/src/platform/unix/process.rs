//! The process itself: how it ends, and its limits.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::{Mutex, OnceLock};

use crate::lock;
use crate::platform::ExitHook;

static EXIT_HOOKS: Mutex<Vec<ExitHook>> = Mutex::new(Vec::new());
/// The id of the process that set the hooks.
static HOOKED_PROCESS: OnceLock<u32> = OnceLock::new();

/// The address at which the program started. Only Linux is asked.
pub(crate) fn entry_point() -> Option<usize> {
    // SAFETY: it only reads what the kernel has given the process.
    #[cfg(target_os = "linux")]
    return Some(unsafe { libc::getauxval(libc::AT_ENTRY) } as usize);
    #[cfg(not(target_os = "linux"))]
    None
}

/// Has `exit` call `hook`, before those that were added earlier.
pub(crate) fn at_exit(hook: ExitHook) {
    HOOKED_PROCESS.get_or_init(|| {
        register_with_libc();
        std::process::id()
    });
    lock(&EXIT_HOOKS).push(hook);
}

/// A forked child runs none. It has the parent's locks and pipes but not its threads, and would
/// wait for them for ever.
fn run_exit_hooks(status: Option<i32>) {
    if HOOKED_PROCESS.get() == Some(&std::process::id()) {
        let hooks = std::mem::take(&mut *lock(&EXIT_HOOKS));
        hooks.iter().rev().for_each(|hook| hook(status));
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn register_with_libc() {
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn on_exit(function: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn exiting(status: c_int, _: *mut c_void) {
        // The parent sees only the low byte.
        run_exit_hooks(Some(status & 0xff));
    }
    // SAFETY: `exiting` ignores its pointer, and aborts rather than unwinds.
    unsafe { on_exit(exiting, std::ptr::null_mut()) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn register_with_libc() {
    extern "C" fn exiting() {
        run_exit_hooks(None);
    }
    // SAFETY: `exiting` takes no arguments, and aborts rather than unwinds.
    unsafe { libc::atexit(exiting) };
}

/// Ends the process without its exit handlers. Those flush C's streams, and so wait for a lock
/// that a thread stuck in `printf` may hold.
pub(crate) fn exit_now(code: u8) -> ! {
    // SAFETY: `_exit` takes no pointer and does not return.
    unsafe { libc::_exit(code.into()) }
}

/// Makes a process group. Returns what ends this process, and all that it starts from now on.
pub(crate) fn start_group() -> fn() -> ! {
    // SAFETY: the call takes no pointer.
    match unsafe { libc::setpgid(0, 0) } {
        0 => || {
            // SAFETY: nor does this one.
            unsafe { libc::kill(0, libc::SIGKILL) };
            exit_now(0)
        },
        _ => || exit_now(0),
    }
}

/// Has the process killed when its parent ends.
#[cfg(target_os = "linux")]
pub(crate) fn end_with_parent() -> io::Result<()> {
    // SAFETY: this option takes a signal number and no pointer.
    match unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Starts a thread that ends the process once its parent has ended.
#[cfg(not(target_os = "linux"))]
pub(crate) fn end_with_parent() -> io::Result<()> {
    use std::os::unix::process::parent_id;

    let parent = parent_id();
    let watch = move || {
        while parent_id() == parent {
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        exit_now(1);
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// What `ulimit -s` allows the main thread, in bytes. `usize::MAX` stands for no limit.
pub(crate) fn stack_limit() -> Option<usize> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is valid for one write.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) } == 0;
    is_known.then(|| match limit.rlim_cur {
        libc::RLIM_INFINITY => usize::MAX,
        bytes => usize::try_from(bytes).unwrap_or(usize::MAX),
    })
}

/// The number that the next opened file would get. It rises with the files that are held open.
pub(crate) fn lowest_free_descriptor() -> Option<u64> {
    // SAFETY: the call takes no pointer, and a descriptor that it returns is new and ours alone.
    let copy = unsafe {
        let copy = libc::fcntl(libc::STDERR_FILENO, libc::F_DUPFD_CLOEXEC, 0);
        (copy >= 0).then(|| OwnedFd::from_raw_fd(copy))
    };
    copy.map(|copy| copy.as_raw_fd() as u64)
}
