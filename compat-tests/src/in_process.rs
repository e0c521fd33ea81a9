//! Runs a suite inside the calling process, for checks that are too many for a process each.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use testing_b::Suite;

use crate::transcript::Recording;

#[derive(Clone, Default)]
struct Buffer(Arc<Mutex<Vec<u8>>>);

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs `suite` on one CPU and keeps what it prints.
pub fn run(suite: Suite<'_>) -> Recording {
    let (stdout, stderr) = (Buffer::default(), Buffer::default());
    let code = suite
        .default_cpu(1)
        .stdout(stdout.clone())
        .stderr(stderr.clone())
        .run();
    let text = |buffer: Buffer| String::from_utf8_lossy(&buffer.0.lock().unwrap()).into_owned();
    Recording {
        stdout: text(stdout),
        stderr: text(stderr),
        code: code.into(),
    }
}
