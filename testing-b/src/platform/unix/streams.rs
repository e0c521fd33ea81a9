//! Putting something else in the place of the standard streams.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};

/// Moves standard input and output to where neither benchmarks nor their child processes can reach
/// them, and returns them. Those then read nothing, and print to standard error.
pub(crate) fn take_standard_streams() -> io::Result<(Box<dyn Read + Send>, Box<dyn Write + Send>)> {
    let (input, output) = (duplicate(io::stdin())?, duplicate(io::stdout())?);
    redirect(libc::STDIN_FILENO, &File::open("/dev/null")?)?;
    redirect(libc::STDOUT_FILENO, &io::stderr())?;
    Ok((Box::new(input), Box::new(output)))
}

/// A pipe that stands in the place of standard output until it is released.
pub(crate) struct CapturedStdout {
    real: File,
    reader: File,
    /// Kept open, so that the pipe never reads as ended.
    _writer: File,
    /// A byte in this pipe ends [`wait`](Self::wait).
    released: (File, File),
}

impl CapturedStdout {
    /// Also returns the real standard output.
    pub(crate) fn start() -> io::Result<Option<(Self, File)>> {
        let (reader, writer) = pipe()?;
        let (real, released) = (duplicate(io::stdout())?, pipe()?);
        let for_caller = real.try_clone()?;
        redirect(libc::STDOUT_FILENO, &writer)?;
        let captured = Self {
            real,
            reader,
            _writer: writer,
            released,
        };
        Ok(Some((captured, for_caller)))
    }

    /// Waits until something has been printed. False once it is released.
    pub(crate) fn wait(&self) -> bool {
        let [_, is_released] = poll([self.reader.as_raw_fd(), self.released.0.as_raw_fd()], -1);
        !is_released
    }

    /// Reads what is in the pipe now, and returns its length. It never waits.
    pub(crate) fn read(&self, buffer: &mut [u8]) -> usize {
        match poll([self.reader.as_raw_fd()], 0) {
            [true] => (&self.reader).read(buffer).unwrap_or(0),
            [false] => 0,
        }
    }

    /// Puts the real standard output back.
    pub(crate) fn release(&self) {
        let _ = redirect(libc::STDOUT_FILENO, &self.real);
        let _ = (&self.released.1).write(&[0]);
    }
}

/// The end to read from, and the end to write to. Neither passes to another program.
fn pipe() -> io::Result<(File, File)> {
    let mut ends = [0; 2];
    // SAFETY: the pointer is valid for two descriptors, which are then new and ours alone.
    let [reader, writer] = unsafe {
        if libc::pipe(ends.as_mut_ptr()) == -1 {
            return Err(io::Error::last_os_error());
        }
        ends.map(|end| OwnedFd::from_raw_fd(end))
    };
    Ok((duplicate(reader)?, duplicate(writer)?))
}

fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

fn redirect(stream: RawFd, to: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: both descriptors are open, and the standard stream stays so.
    match unsafe { libc::dup2(to.as_raw_fd(), stream) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Which of `files` can be read without waiting. A negative timeout waits until one can.
fn poll<const N: usize>(files: [RawFd; N], timeout_ms: i32) -> [bool; N] {
    let mut polled = files.map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    // SAFETY: the pointer and the length describe `polled`.
    while unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, timeout_ms) } == -1
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    polled.map(|file| file.revents != 0)
}
