//! Runs a program once, and reads what the system says that it and its children used.
//!
//! A new process starts with its parent's memory, and the system counts that towards its peak. With
//! `Command`, that would be megabytes of this program. So on Unix this forks by hand, and the child
//! touches as little as it can. It starts the clocks itself, just before it executes the program.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

/// A program to run. Its output is discarded, and its standard error is this process's.
pub(super) struct Run<'a> {
    pub(super) file: PathBuf,
    /// Its name, and then its arguments.
    pub(super) words: Vec<OsString>,
    /// Its `PATH`.
    pub(super) path: &'a OsStr,
    pub(super) stdin: Option<File>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub(super) wall_ns: u64,
    pub(super) cpu_ns: u64,
    /// The part of the CPU time that went to the kernel.
    pub(super) kernel_ns: u64,
    /// The most resident memory that any one of its processes had.
    pub(super) peak_bytes: u64,
}

/// Only the real time is known here.
#[cfg(not(unix))]
pub(super) fn of(run: Run<'_>) -> io::Result<(ExitStatus, Usage)> {
    use std::process::{Command, Stdio};

    let mut command = Command::new(run.file);
    command.args(&run.words[1..]).env("PATH", run.path);
    command
        .stdin(run.stdin.map_or(Stdio::null(), Stdio::from))
        .stdout(Stdio::null());
    let began = std::time::Instant::now();
    let status = command.status()?;
    let usage = Usage {
        wall_ns: began.elapsed().as_nanos() as u64,
        ..Usage::default()
    };
    Ok((status, usage))
}

#[cfg(unix)]
pub(super) use self::unix::of;

#[cfg(unix)]
mod unix {
    use std::ffi::{CString, c_char, c_int};
    use std::io::Read;
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::process::ExitStatusExt;
    use std::{env, mem, ptr};

    use super::{ExitStatus, File, OsStr, OsString, Run, Usage, io};

    /// All that the child needs, in forms that it can use without calling anything of ours.
    struct Child {
        file: *const c_char,
        words: *const *const c_char,
        variables: *const *const c_char,
        stdin: c_int,
        stdout: c_int,
        /// It writes its `clocks` here, and then the error if it cannot execute the file.
        pipe: c_int,
        /// Its CPU time and the real time.
        clocks: [libc::timespec; 2],
    }

    /// This process must have no other children, since all that are left afterwards are killed.
    pub(in super::super) fn of(run: Run<'_>) -> io::Result<(ExitStatus, Usage)> {
        let others = env::vars_os().filter(|(name, _)| name != "PATH");
        let variables = others.chain([("PATH".into(), run.path.into())]);
        let variables =
            c_strings(variables.map(|(name, value)| [name, value].join(OsStr::new("="))))?;
        let (file, words) = (c_strings([run.file.into()])?, c_strings(run.words)?);
        let lists = [&words, &variables].map(|strings| {
            Vec::from_iter(strings.iter().map(|it| it.as_ptr()).chain([ptr::null()]))
        });
        let null = File::options().read(true).write(true).open("/dev/null")?;
        let (mut told, pipe) = io::pipe()?;
        let mut child = Child {
            file: file[0].as_ptr(),
            words: lists[0].as_ptr(),
            variables: lists[1].as_ptr(),
            stdin: run.stdin.as_ref().unwrap_or(&null).as_raw_fd(),
            stdout: null.as_raw_fd(),
            pipe: pipe.as_raw_fd(),
            // SAFETY: zeros are a valid `timespec`.
            clocks: unsafe { mem::zeroed() },
        };
        #[cfg(target_os = "linux")]
        prepare_to_fork()?;
        let mut usage = Usage::default();
        // SAFETY: the strings and descriptors outlive the call, and both lists end in a null pointer.
        let status = match unsafe { start(&mut child) } {
            -1 => Err(io::Error::last_os_error()),
            id => usage.wait_for(id, 0),
        }?;
        let mut ended = child.clocks[1];
        // SAFETY: the pointer is valid for one write.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut ended) };

        drop(pipe);
        let (mut clocks, mut error) = (
            [0; size_of::<[libc::timespec; 2]>()],
            [0; size_of::<c_int>()],
        );
        told.read_exact(&mut clocks)?;
        if told.read(&mut error)? > 0 {
            return Err(io::Error::from_raw_os_error(c_int::from_ne_bytes(error)));
        }
        // SAFETY: any bytes are a valid `timespec`.
        let [cpu, began]: [libc::timespec; 2] = unsafe { mem::transmute(clocks) };
        let ns = |time: libc::timespec| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64;
        usage.wall_ns = ns(ended) - ns(began);
        usage.cpu_ns = usage.cpu_ns.saturating_sub(ns(cpu));
        // What it has left running would disturb the next run.
        while usage.wait_for(-1, libc::WNOHANG).is_ok() {
            crate::system::child::kill_descendants(std::process::id());
            std::thread::yield_now();
        }
        Ok((status, usage))
    }

    fn c_strings(texts: impl IntoIterator<Item = OsString>) -> io::Result<Vec<CString>> {
        texts
            .into_iter()
            .map(|text| Ok(CString::new(text.into_vec())?))
            .collect()
    }

    #[cfg(target_os = "linux")]
    fn prepare_to_fork() -> io::Result<()> {
        // A fault in our code would map up to 2 MB around it, but never past the end of its mapping.
        // Advice that differs from its neighbours' makes the pages of `start` a mapping of their own.
        // SAFETY: the advice changes no contents.
        unsafe {
            let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page = (start as *mut libc::c_void).map_addr(|address| address / size * size);
            libc::madvise(page, 2 * size, libc::MADV_RANDOM);
        }
        // An orphan then becomes this process's child, even if it has left the process group.
        Ok(rustix::process::set_child_subreaper(Some(
            rustix::process::getpid(),
        ))?)
    }

    /// Returns the child's id, or -1. Until its program runs, the child calls only the C library, and
    /// only what is safe after a fork.
    #[inline(never)]
    unsafe fn start(child: &mut Child) -> libc::pid_t {
        // SAFETY: the caller vouches for the pointers in `child`, and the others are to its fields.
        unsafe {
            let id = libc::fork();
            if id != 0 {
                return id;
            }
            libc::dup2(child.stdin, 0);
            libc::dup2(child.stdout, 1);
            // Rust ignores this signal, and a program would inherit that.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut child.clocks[0]);
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut child.clocks[1]);
            libc::write(
                child.pipe,
                &raw const child.clocks as _,
                const { size_of::<[libc::timespec; 2]>() },
            );
            libc::execve(child.file, child.words, child.variables);
            let error: c_int = io::Error::last_os_error().raw_os_error().unwrap_or(0);
            libc::write(child.pipe, &raw const error as _, size_of::<c_int>());
            libc::_exit(127)
        }
    }

    impl Usage {
        /// Adds what a child used, once it has ended.
        fn wait_for(&mut self, child: libc::pid_t, options: c_int) -> io::Result<ExitStatus> {
            // SAFETY: zeros are a valid `rusage`.
            let (mut status, mut used) = (0, unsafe { mem::zeroed::<libc::rusage>() });
            // SAFETY: both pointers are valid for one write.
            if unsafe { libc::wait4(child, &mut status, options, &mut used) } < 0 {
                return Err(io::Error::last_os_error());
            }
            let ns =
                |it: libc::timeval| it.tv_sec as u64 * 1_000_000_000 + it.tv_usec as u64 * 1000;
            let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
            self.cpu_ns += ns(used.ru_utime) + ns(used.ru_stime);
            self.kernel_ns += ns(used.ru_stime);
            self.peak_bytes = self.peak_bytes.max(used.ru_maxrss as u64 * unit);
            Ok(ExitStatus::from_raw(status))
        }
    }
}
