//! The pipes to `cargo testb diff`, and the tie to its life.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Mutex;

use super::protocol::{Reply, Request};
use crate::lock;

type Requests = Box<dyn Read + Send>;
type Replies = Box<dyn Write + Send>;

pub(super) struct Link {
    requests: Mutex<BufReader<Requests>>,
    replies: Mutex<Replies>,
}

impl Link {
    pub(super) fn open() -> io::Result<Self> {
        end_with_parent()?;
        let (requests, replies) = take_standard_streams()?;
        Ok(Self {
            requests: Mutex::new(BufReader::new(requests)),
            replies: Mutex::new(replies),
        })
    }

    /// If nobody listens any more, the next [`receive`](Self::receive) says stop.
    pub(super) fn send(&self, reply: &Reply<'_>) {
        let mut replies = lock(&self.replies);
        let _ = (replies.write_all(reply.to_string().as_bytes())).and_then(|()| replies.flush());
    }

    /// A closed pipe, or a line that is no request, means stop.
    pub(super) fn receive(&self) -> Request {
        let mut line = String::new();
        let _ = lock(&self.requests).read_line(&mut line);
        Request::parse(&line).unwrap_or(Request::Stop)
    }
}

/// Moves the pipes to where neither benchmarks nor their child processes can reach them. Those
/// read nothing, and print to standard error.
#[cfg(unix)]
fn take_standard_streams() -> io::Result<(Requests, Replies)> {
    use std::fs::File;
    use std::os::fd::{AsFd, AsRawFd};

    let requests = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let nothing = File::open("/dev/null")?;
    for (source, stream) in [
        (nothing.as_raw_fd(), libc::STDIN_FILENO),
        (libc::STDERR_FILENO, libc::STDOUT_FILENO),
    ] {
        // SAFETY: both descriptors are open, and the standard streams stay open.
        if unsafe { libc::dup2(source, stream) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok((Box::new(requests), Box::new(replies)))
}

#[cfg(not(unix))]
fn take_standard_streams() -> io::Result<(Requests, Replies)> {
    Ok((Box::new(io::stdin()), Box::new(io::stdout())))
}

/// A benchmark that hangs never sees its pipe close.
#[cfg(target_os = "linux")]
fn end_with_parent() -> io::Result<()> {
    // SAFETY: this option takes a signal number and no pointer.
    match unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
fn end_with_parent() -> io::Result<()> {
    use std::os::unix::process::parent_id;

    let parent = parent_id();
    let watch = move || {
        while parent_id() == parent {
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        std::process::exit(1);
    };
    crate::measure::background::spawn("parent", Box::new(watch)).map(drop)
}

#[cfg(not(unix))]
fn end_with_parent() -> io::Result<()> {
    Ok(())
}
