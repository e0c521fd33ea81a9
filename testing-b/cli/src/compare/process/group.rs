//! A worker and every process that it starts, as one. Only Unix has the means.

use std::process::Command;

/// Makes the process that `command` starts the leader of a new group.
pub(super) fn lead(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

pub(super) enum Signal {
    Stop,
    Continue,
    Kill,
}

/// A group that is gone needs no signal, so errors are passed over.
#[cfg(unix)]
pub(super) fn signal(leader: u32, signal: Signal) {
    use rustix::process::{self, Pid};

    let signal = match signal {
        Signal::Stop => process::Signal::STOP,
        Signal::Continue => process::Signal::CONT,
        Signal::Kill => {
            // Some may have left the group.
            crate::system::child::kill_descendants(leader);
            process::Signal::KILL
        }
    };
    if let Some(leader) = Pid::from_raw(leader as i32) {
        let _ = process::kill_process_group(leader, signal);
    }
}

#[cfg(not(unix))]
pub(super) fn signal(_leader: u32, _signal: Signal) {}
