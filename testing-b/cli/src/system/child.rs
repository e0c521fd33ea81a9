//! Child processes that end when this one does.
//!
//! A terminal sends Ctrl-C to every process of the job, but `kill`, a CI runner or an editor signals
//! this process alone. A benchmark or a compiler that stayed behind would spoil the next measurement.

use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

/// Has Linux kill the child when the thread that starts it ends, whatever ends it.
pub(crate) fn tie(command: &mut Command) -> &mut Command {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            end_with_parent();
            Ok(())
        });
    }
    command
}

/// Starts a program that this process may just have written. A child that another thread started
/// meanwhile holds the file open for a moment, and a file that is open for writing cannot run.
pub(crate) fn spawn_when_closed(command: &mut Command) -> io::Result<Child> {
    let began = Instant::now();
    loop {
        match command.spawn() {
            Err(error)
                if error.kind() == io::ErrorKind::ExecutableFileBusy
                    && began.elapsed().as_secs() < 10 =>
            {
                thread::sleep(Duration::from_millis(1));
            }
            outcome => return outcome,
        }
    }
}

/// Has Linux kill this process when its parent ends.
pub(crate) fn end_with_parent() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
}

/// `process`, and then all that it has started. Only Linux lists those. A process group would find
/// them anywhere, but would cut the benchmark off from the terminal.
pub(crate) fn with_descendants(process: u32) -> Vec<u32> {
    let mut found = vec![process];
    let threads = fs::read_dir(format!("/proc/{process}/task"));
    for thread in threads.into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        let children = children.split_whitespace().flat_map(str::parse);
        found.extend(children.flat_map(with_descendants));
    }
    found
}

/// Kills all that `process` has started, even in other process groups.
#[cfg(unix)]
pub(crate) fn kill_descendants(process: u32) {
    for descendant in with_descendants(process).into_iter().skip(1) {
        // SAFETY: the call takes no pointers.
        unsafe { libc::kill(descendant as libc::pid_t, libc::SIGKILL) };
    }
}

/// A child that gets the signal which ends this process, and so do the child's own children.
/// There is one at a time.
pub(crate) struct Foreground(pub(crate) Child);

impl Foreground {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        let child = tie(command).spawn()?;
        #[cfg(unix)]
        signals::forward_to(Some(child.id()))?;
        Ok(Self(child))
    }

    pub(crate) fn wait(mut self) -> io::Result<ExitStatus> {
        let status = self.0.wait();
        #[cfg(unix)]
        signals::forward_to(None)?;
        status
    }
}

/// Starts to listen for the signals that end this process, with no child to pass them to.
pub(super) fn listen_for_signals() -> io::Result<()> {
    #[cfg(unix)]
    signals::forward_to(None)?;
    Ok(())
}

#[cfg(unix)]
mod signals {
    use std::sync::Mutex;
    use std::{io, mem, ptr, thread};

    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// Whether the thread that waits for signals has started, and the child that gets them.
    static STATE: Mutex<(bool, Option<u32>)> = Mutex::new((false, None));

    pub(super) fn forward_to(child: Option<u32>) -> io::Result<()> {
        let mut state = STATE.lock().expect("nothing panics with the lock");
        let (is_listening, _) = mem::replace(&mut *state, (true, child));
        if !is_listening {
            let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter();
            let mut signals = Signals::new(fatal.filter(|signal| !is_ignored(*signal)))?;
            thread::Builder::new().spawn(move || signals.forever().for_each(end_all))?;
        }
        Ok(())
    }

    /// `nohup` and a shell's background jobs ignore some signals, and must go on doing so.
    fn is_ignored(signal: c_int) -> bool {
        // SAFETY: zeros are a valid `sigaction`, and with a null pointer the call only reads.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    }

    fn end_all(signal: c_int) {
        if [SIGINT, SIGTERM].contains(&signal) && crate::system::stop::take_signal() {
            return;
        }
        // The lock is held to the end, so that the next binary does not start.
        let state = STATE.lock().expect("nothing panics with the lock");
        for process in state.1.map(super::with_descendants).unwrap_or_default() {
            // SAFETY: the call takes no pointers.
            unsafe { libc::kill(process as libc::pid_t, signal) };
        }
        let _ = emulate_default_handler(signal);
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_is_still_open_for_writing_starts_once_it_is_closed() {
        let directory = tempfile::tempdir().unwrap();
        let program = directory.path().join("sh");
        fs::copy("/bin/sh", &program).unwrap();
        let open = fs::File::options().append(true).open(&program).unwrap();
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(50));
            drop(open);
        });
        let child = spawn_when_closed(Command::new(program).args(["-c", "exit 3"]));
        assert_eq!(child.unwrap().wait().unwrap().code(), Some(3));
    }
}
