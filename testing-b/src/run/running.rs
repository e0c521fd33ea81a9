//! Which benchmark is running, so that a stray panic, a timeout or a crash can be put down to it.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::record::Record;
use crate::lock;

#[derive(Default)]
pub(crate) struct Running {
    /// The innermost benchmark. Between benchmarks it is a record without a name.
    record: Mutex<Arc<Record>>,
    /// Holds the record's name and a newline until the run is over. A process that is killed cannot
    /// speak, so this is where `cargo testb` looks.
    status_file: Mutex<Option<File>>,
}

impl Running {
    pub(crate) fn record(&self) -> Arc<Record> {
        Arc::clone(&lock(&self.record))
    }

    /// Makes `record` the running benchmark, and returns the one that was.
    pub(crate) fn replace(&self, record: Arc<Record>) -> Arc<Record> {
        self.write_status(&record.name);
        std::mem::replace(&mut lock(&self.record), record)
    }

    pub(crate) fn open_status_file(&self, path: &Path) -> io::Result<()> {
        *lock(&self.status_file) = Some(File::create(path)?);
        self.write_status("");
        Ok(())
    }

    /// Leaves the file empty, which says that the run came to its own end.
    pub(crate) fn close_status_file(&self) {
        if let Some(file) = lock(&self.status_file).take() {
            let _ = file.set_len(0);
        }
    }

    /// Only the first line counts, so the rest of a longer name may stay behind it. A failure costs
    /// no more than the name in a message.
    fn write_status(&self, name: &str) {
        if let Some(file) = &mut *lock(&self.status_file) {
            let _ = (file.rewind()).and_then(|()| file.write_all(format!("{name}\n").as_bytes()));
        }
    }
}
