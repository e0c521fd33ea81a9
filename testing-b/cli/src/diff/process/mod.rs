//! Benchmark binaries as workers: what they hold, and two of them as the method's [`Rig`].

mod copies;
mod cores;
mod protocol;
mod worker;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use self::copies::FreshCopy;
use self::cores::Cores;
pub(super) use self::protocol::Leaf;
use self::protocol::{Reply, Request};
use self::worker::{Worker, unexpected};
use super::method::{Rig, Slice, Start, Summary};
use super::{Both, Options, SIDE_NAMES};
use crate::cargo::{BenchBinary, has_harness};

/// A huge binary is copied less often than once a round, so that copying takes one part in this.
const TIME_PER_COPY_TIME: u32 = 3;

/// A benchmark binary on one side.
pub(crate) struct Program {
    pub(super) binary: BenchBinary,
    /// Where its copies go.
    scratch: PathBuf,
}

/// What a binary holds that the flags select.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) leaves: Vec<Leaf>,
    pub(super) skipped: Vec<String>,
    /// Names and logs.
    pub(super) failed: Vec<(String, String)>,
}

impl Program {
    /// Its copies stand beside it, so that paths from `current_exe` lead where they did.
    pub(crate) fn built(binary: BenchBinary) -> Self {
        let scratch = binary.executable.with_file_name("");
        Self { binary, scratch }
    }

    /// A binary that the user built. It runs in the current directory.
    pub(crate) fn given(path: &Path) -> Result<Self> {
        if !has_harness(path)? {
            bail!("{} is not a testing-b benchmark binary", path.display());
        }
        let binary = BenchBinary {
            executable: std::path::absolute(path)?,
            package_dir: ".".into(),
            ..BenchBinary::default()
        };
        let scratch = std::env::temp_dir();
        Ok(Self { binary, scratch })
    }

    fn start(&self, executable: &Path, options: &Options) -> Result<Worker> {
        let binary = BenchBinary {
            executable: executable.to_owned(),
            ..self.binary.clone()
        };
        let mut command = binary.command();
        command.args(&options.arguments);
        Worker::start(command, options.timeout)
    }

    /// Runs each selected benchmark once, since only that shows its sub-benchmarks.
    pub(super) fn list(
        &self,
        options: &Options,
        mut on_enter: impl FnMut(&str),
    ) -> Result<Listing> {
        let mut worker = self.start(&self.binary.executable, options)?;
        worker.send(&Request::List);
        let mut listing = Listing::default();
        let mut running = "before any benchmark".to_owned();
        loop {
            match worker.receive().with_context(|| running.clone())? {
                Reply::Enter(name) => {
                    on_enter(&name);
                    running = name;
                }
                // `-cpu=2,2` names one twice.
                Reply::Leaf(leaf) if listing.leaves.contains(&leaf) => {}
                Reply::Leaf(leaf) => listing.leaves.push(leaf),
                Reply::Skipped(name) => listing.skipped.push(name),
                Reply::Failed { name, log } => listing.failed.push((name, log)),
                Reply::End => return worker.close().map(|()| listing),
                other => return Err(unexpected(&other)),
            }
        }
    }
}

/// The error of a benchmark that chose to skip after its first run.
#[derive(Debug)]
pub(super) struct Skipped;

impl std::fmt::Display for Skipped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("skipped")
    }
}

pub(super) fn failure(log: &str) -> String {
    format!("failed\n{log}").trim_end().to_owned()
}

/// The two programs of one benchmark.
pub(super) struct Processes<'a> {
    programs: Both<&'a Program>,
    leaf: &'a Leaf,
    options: &'a Options,
    cores: Cores,
    began: Instant,
    copying: Duration,
    workers: Both<Option<Worker>>,
    copies: Both<Option<FreshCopy>>,
}

impl<'a> Processes<'a> {
    pub(super) fn new(
        programs: Both<&'a Program>,
        leaf: &'a Leaf,
        options: &'a Options,
    ) -> Result<Self> {
        Ok(Self {
            programs,
            leaf,
            options,
            cores: Cores::allowed()?,
            began: Instant::now(),
            copying: Duration::ZERO,
            workers: [None, None],
            copies: [None, None],
        })
    }

    fn start_side(&mut self, side: usize, shift: u8) -> Result<u32> {
        let copy = self.copies[side].as_ref().expect("a copy was made");
        let mut worker = self.programs[side].start(copy.path(), self.options)?;
        let leaf = self.leaf;
        worker.send(&Request::Bench { leaf, shift });
        match reply_of(&mut worker)? {
            Reply::Ready => Ok(self.workers[side].insert(worker).id()),
            Reply::End => bail!("was not found again; its name must be the same in every run"),
            other => Err(unexpected(&other)),
        }
    }

    fn finish_side(&mut self, side: usize) -> Result<Summary> {
        let mut worker = self.workers[side].take().expect("the round has started");
        worker.send(&Request::Stop);
        match (reply_of(&mut worker)?, reply_of(&mut worker)?) {
            (Reply::Done(summary), Reply::End) => worker.close().map(|()| summary),
            (Reply::Done(_), other) | (other, _) => Err(unexpected(&other)),
        }
    }
}

impl Rig for Processes<'_> {
    fn now(&self) -> Duration {
        self.began.elapsed()
    }

    fn start(&mut self, start: Start) -> Result<()> {
        self.cores.release()?;
        let now = self.now();
        if self.copying * TIME_PER_COPY_TIME <= now {
            for side in start.order {
                // The old copy goes last, or the new one would get its pages.
                let Program { binary, scratch } = self.programs[side];
                self.copies[side] = Some(FreshCopy::new(&binary.executable, scratch)?);
            }
            self.copying += self.now() - now;
        }
        let mut ids = Vec::new();
        for side in start.order {
            ids.push((self.start_side(side, start.shift)).context(SIDE_NAMES[side])?);
        }
        (start.core).map_or(Ok(()), |turn| self.cores.confine(&ids, turn))
    }

    fn slice(&mut self, side: usize, n: u64) -> Result<Slice> {
        let worker = self.workers[side].as_mut().expect("the round has started");
        worker.send(&Request::Run(n));
        let slice = reply_of(worker).and_then(|reply| match reply {
            Reply::Slice(slice) => Ok(slice),
            other => Err(unexpected(&other)),
        });
        slice.context(SIDE_NAMES[side])
    }

    fn finish(&mut self, side: usize) -> Result<Summary> {
        self.finish_side(side).context(SIDE_NAMES[side])
    }
}

impl Drop for Processes<'_> {
    /// After an error on one side, the other still has cleanups to run.
    fn drop(&mut self) {
        for mut worker in self.workers.iter_mut().filter_map(Option::take) {
            worker.send(&Request::Stop);
            while worker.receive().is_ok_and(|reply| reply != Reply::End) {}
        }
        let _ = self.cores.release();
    }
}

/// The next reply that answers a request. A failure or a skip is an error.
fn reply_of(worker: &mut Worker) -> Result<Reply> {
    loop {
        return match worker.receive()? {
            Reply::Enter(_) => continue,
            Reply::Failed { log, .. } => Err(anyhow!(failure(&log))),
            Reply::Skipped(_) => Err(anyhow!(Skipped)),
            reply => Ok(reply),
        };
    }
}
