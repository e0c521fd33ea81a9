//! The seam's items for Windows. The standard streams stay where they are, and the scheduler is
//! not asked.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::{LazyLock, Mutex, Once};
use std::time::Instant;

use super::ExitHook;
use crate::lock;

pub(crate) fn monotonic_ns() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetCurrentProcess() -> isize;
    safe fn GetCurrentThread() -> isize;
    fn GetProcessTimes(process: isize, _: &mut u64, _: &mut u64, _: &mut u64, _: &mut u64) -> i32;
    fn GetThreadTimes(thread: isize, _: &mut u64, _: &mut u64, _: &mut u64, _: &mut u64) -> i32;
}

type GetTimes = unsafe extern "system" fn(isize, &mut u64, &mut u64, &mut u64, &mut u64) -> i32;

/// It moves only at the scheduler's tick, about every 16 ms.
fn read_cpu_ns(get_times: GetTimes, own_handle: isize) -> u64 {
    let [mut created, mut exited, mut kernel, mut user] = [0; 4];
    // SAFETY: a FILETIME is a little-endian 64-bit count of 100 ns, and the handle is always valid.
    unsafe {
        get_times(
            own_handle,
            &mut created,
            &mut exited,
            &mut kernel,
            &mut user,
        )
    };
    (kernel + user) * 100
}

/// The CPU time of all threads of the process. Windows does not add that of its children.
pub(crate) fn cpu_ns() -> u64 {
    read_cpu_ns(GetProcessTimes, GetCurrentProcess())
}

pub(crate) fn children_cpu_ns() -> u64 {
    0
}

pub(crate) fn entry_point() -> Option<usize> {
    None
}

/// The calling thread's part of [`cpu_ns`].
pub(crate) fn thread_cpu_ns() -> u64 {
    read_cpu_ns(GetThreadTimes, GetCurrentThread())
}

pub(crate) fn voluntary_switches() -> Option<u64> {
    None
}

pub(crate) fn waited_for_cpu_ns() -> Option<u64> {
    None
}

/// The hooks run when `main` returns, but not on `process::exit`, which passes the C library by.
pub(crate) fn at_exit(hook: ExitHook) {
    static HOOKS: Mutex<Vec<ExitHook>> = Mutex::new(Vec::new());
    static REGISTERED: Once = Once::new();
    unsafe extern "C" {
        fn atexit(function: extern "C" fn()) -> i32;
    }
    extern "C" fn exiting() {
        let hooks = std::mem::take(&mut *lock(&HOOKS));
        hooks.iter().rev().for_each(|hook| hook(None));
    }
    lock(&HOOKS).push(hook);
    // SAFETY: `exiting` takes no arguments, and aborts rather than unwinds.
    REGISTERED.call_once(|| _ = unsafe { atexit(exiting) });
}

pub(crate) fn exit_now(code: u8) -> ! {
    std::process::exit(code.into())
}

pub(crate) fn start_group() -> fn() -> ! {
    || exit_now(0)
}

pub(crate) fn end_with_parent() -> io::Result<()> {
    Ok(())
}

pub(crate) fn stack_limit() -> Option<usize> {
    None
}

pub(crate) fn lowest_free_descriptor() -> Option<u64> {
    None
}

pub(crate) fn take_standard_streams() -> io::Result<(Box<dyn Read + Send>, Box<dyn Write + Send>)> {
    Ok((Box::new(io::stdin()), Box::new(io::stdout())))
}

/// Standard output is never captured here.
#[allow(dead_code, reason = "it is never made")]
pub(crate) struct CapturedStdout;

impl CapturedStdout {
    pub(crate) fn start() -> io::Result<Option<(Self, File)>> {
        Ok(None)
    }

    pub(crate) fn wait(&self) -> bool {
        false
    }

    pub(crate) fn read(&self, _: &mut [u8]) -> usize {
        0
    }

    pub(crate) fn release(&self) {}
}
