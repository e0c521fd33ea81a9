//! This program as the worker of one command. Each iteration is one run of the command.
//!
//! It is started as `cargo-testb --as-launcher LAUNCH FILE FLAGS`. `FILE` is the workspace's program,
//! or a copy of it, or the same code in another link order.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use testing_b_protocol::{Flag, MetricKind, Reply, Request, Slice, Summary, VERSION};

use super::usage::{self, Run, Usage};
use super::valgrind;
use crate::build::{CommandLine, LAUNCHER_ROLE, Launch, Recipe};
use crate::model::pattern::Pattern;
use crate::model::program::{CPU_TIME, PEAK_RSS};
use crate::system::files;

/// With a directory: each run is under callgrind, which writes its counts there.
pub(super) const COUNT_FLAG: &str = "-count-into=";
/// The results also have [`KERNEL_TIME`].
pub(super) const KERNEL_FLAG: &str = "-kernel-time";
pub(super) const KERNEL_TIME: &str = "kernel-ns/op";
/// Where the stand-in for a program that was not built writes its name.
const STARTED: &str = ".started";
/// Standard error starts over at this length, so that an endless message cannot fill the disk.
const MOST_ERROR_BYTES: u64 = 64 << 20;

/// Plays the launcher, if that is what this process was started as.
pub(crate) fn answer_as_launcher(args: &[OsString]) -> Option<Result<ExitCode>> {
    let [_, role, launch, file, flags @ ..] = args else {
        return None;
    };
    (role == LAUNCHER_ROLE).then(|| {
        let launcher = Launcher {
            launch: serde_json::from_slice(launch.as_encoded_bytes())?,
            file: file.into(),
            flags: Vec::from_iter(flags.iter().map(|it| it.to_string_lossy().into_owned())),
        };
        launcher.serve().map(|()| ExitCode::SUCCESS)
    })
}

struct Launcher {
    launch: Launch,
    file: PathBuf,
    flags: Vec<String>,
}

/// A command between [`Request::Bench`] and its end.
struct Session<'a> {
    launcher: &'a Launcher,
    recipe: &'a Recipe,
    /// Has each of the side's programs under its own name, and comes first on `PATH`.
    programs: TempDir,
    path: OsString,
    runs: Vec<Usage>,
}

impl Launcher {
    fn serve(&self) -> Result<()> {
        let send = |reply: Reply| io::stdout().write_all(reply.to_string().as_bytes());
        send(Reply::Hello(VERSION))?;
        let errors = standard_error()?;
        thread::spawn(move || {
            while let Ok(details) = errors.metadata() {
                if details.len() > MOST_ERROR_BYTES {
                    clear(&errors);
                }
                thread::sleep(Duration::from_millis(200));
            }
        });

        let (name, mut session) = (&self.launch.benchmark, None::<Session<'_>>);
        for line in io::stdin().lines() {
            let request = Request::parse(&line?).context("an unknown request")?;
            let reply = match (&request, &mut session) {
                (Request::List, _) => self.list().transpose(),
                (Request::Bench(target), _) if target.name == *name => {
                    send(Reply::Enter(name.clone()))?;
                    let warmed = self.open().and_then(Session::warmed);
                    Some(warmed.map(|it| session = Some(it)).map(|()| Reply::Ready))
                }
                (Request::Run(n), Some(session)) => Some(session.run(*n).map(Reply::Slice)),
                // Its directory is gone before the reply, after which this process may be killed.
                _ => session.take().map(|it| Ok(Reply::Done(it.summary()))),
            };
            let goes_on =
                matches!(reply, Some(Ok(_))) && !matches!(request, Request::List | Request::Stop);
            let failed = |error| Reply::Failed {
                name: name.clone(),
                log: format!("    {error:#}"),
            };
            reply
                .map(|it| send(it.unwrap_or_else(failed)))
                .transpose()?;
            if !goes_on {
                break;
            }
        }
        drop(session);
        Ok(send(Reply::End)?)
    }

    fn flag(&self, start: &str) -> Option<&str> {
        self.flags
            .iter()
            .rev()
            .find_map(|it| it.strip_prefix(start))
    }

    /// Names the benchmark if the flags select it, and then runs its setup unless that has been done.
    fn list(&self) -> Result<Option<Reply>> {
        let name = self.launch.benchmark.clone();
        let matches = |flag: Flag| {
            let text = self.flag(&flag.with("")).filter(|text| !text.is_empty());
            let pattern = text.map(str::parse::<Pattern>).transpose();
            pattern
                .map(|it| it.map(|it| it.matches(&name)))
                .map_err(anyhow::Error::msg)
        };
        if matches(Flag::Bench)? == Some(false) || matches(Flag::Skip)? == Some(true) {
            return Ok(None);
        }
        if (self.launch.recipe.as_ref()).is_some_and(|it| it.setup.is_some()) {
            self.open()?.set_up()?;
        }
        Ok(Some(Reply::Leaf { name, cpu: 1 }))
    }

    fn open(&self) -> Result<Session<'_>> {
        let programs = TempDir::new_in(&self.launch.scratch)?;
        for (name, file) in &self.launch.programs {
            let is_given = Some(name) == self.launch.main_program.as_ref();
            let file = if is_given { &self.file } else { file };
            // With a hard link, a program finds the others beside its own file.
            let link = programs
                .path()
                .join([name, env::consts::EXE_SUFFIX].concat());
            (fs::hard_link(file, &link).or_else(|_| fs::copy(file, &link).map(drop)))
                .with_context(|| format!("cannot link to {}", file.display()))?;
        }
        #[cfg(unix)]
        for name in &self.launch.unbuilt {
            use std::os::unix::fs::OpenOptionsExt;
            let mut options = File::options();
            let options = options.write(true).create_new(true).mode(0o755);
            let script =
                format!("#!/bin/sh\nprintf %s \"${{0##*/}}\" >\"${{0%/*}}/{STARTED}\"\nexit 127\n");
            (options.open(programs.path().join(name))?).write_all(script.as_bytes())?;
        }
        let others = env::var_os("PATH").unwrap_or_default();
        let path = [programs.path().to_owned()]
            .into_iter()
            .chain(env::split_paths(&others));
        Ok(Session {
            launcher: self,
            recipe: self.launch.recipe.as_ref().context("a size is not run")?,
            path: env::join_paths(path)?,
            programs,
            runs: Vec::new(),
        })
    }
}

impl Session<'_> {
    /// Does `work`, unless a worker of this side has done it on the same files.
    fn once(&self, name: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let marks = self.launcher.launch.marks();
        if !marks.join(name).exists() {
            work()?;
            fs::create_dir_all(&marks)?;
            File::create(marks.join(name))?;
        }
        Ok(())
    }

    fn set_up(&self) -> Result<()> {
        let run = || (self.recipe.setup.iter()).try_for_each(|it| self.run_aside(it));
        self.once("set-up", run).context("setup")
    }

    /// Only a side's first worker warms the caches. The later ones run files that have just been written.
    fn warmed(self) -> Result<Self> {
        self.set_up()?;
        self.once("warm", || self.run_once(None).map(drop))?;
        Ok(self)
    }

    fn run(&mut self, n: u64) -> Result<Slice> {
        let (began, mut timed_ns) = (Instant::now(), 0);
        for _ in 0..n {
            let usage = self.run_once(self.launcher.flag(COUNT_FLAG).map(Path::new))?;
            timed_ns += usage.wall_ns;
            self.runs.push(usage);
        }
        let wall_ns = began.elapsed().as_nanos() as u64;
        Ok(Slice {
            timed_ns,
            wall_ns,
            // The method denies turns to a benchmark that seems idle, since what it waits for would come
            // nearer in the other side's. A run's waits are over when it ends, so it counts as busy.
            other_cpu_ns: wall_ns,
            ..Slice::default()
        })
    }

    fn run_once(&self, counts: Option<&Path>) -> Result<Usage> {
        if let Some(prepare) = &self.recipe.prepare {
            self.run_aside(prepare).context("prepare")?;
        }
        let mut command = self.command(&self.recipe.run, counts)?;
        if let Some(path) = &self.recipe.stdin {
            command.stdin = Some(File::open(path).with_context(|| format!("cannot open {path}"))?);
        }
        self.execute(command, &self.recipe.run, self.recipe.exit_code)
    }

    /// Runs something other than what is measured.
    fn run_aside(&self, line: &CommandLine) -> Result<()> {
        self.execute(self.command(line, None)?, line, 0).map(drop)
    }

    /// A script may carry on after a stand-in has failed, so that leaves its name.
    fn execute(&self, command: Run<'_>, line: &CommandLine, exit_code: i32) -> Result<Usage> {
        let usage = execute(command, line, exit_code);
        let has_stand_ins = !self.launcher.launch.unbuilt.is_empty();
        if has_stand_ins && let Ok(name) = fs::read_to_string(self.programs.path().join(STARTED)) {
            bail!(
                "`{}` starts `{name}`, a program of the workspace that was not built; select its \
                 package with -p, and give the features that it needs",
                line.text
            );
        }
        usage
    }

    fn command(&self, line: &CommandLine, counts: Option<&Path>) -> Result<Run<'_>> {
        let name = &line.words[0];
        let mut file = files::find_program(name, &self.path).with_context(|| {
            format!("`{name}` is not a program of the workspace, nor on PATH, nor a file")
        })?;
        let is_own = file.starts_with(self.programs.path());
        let before = match counts {
            Some(directory) => valgrind::around_program(directory),
            None => Vec::from_iter(
                self.launcher
                    .launch
                    .runner
                    .iter()
                    .filter(|_| is_own)
                    .cloned(),
            ),
        };
        let mut words = Vec::from_iter(line.words.iter().map(OsString::from));
        if let Some(first) = before.first() {
            let first = first.to_string_lossy();
            let runner = files::find_program(&first, &self.path)
                .with_context(|| format!("cannot find `{first}`"))?;
            words[0] = std::mem::replace(&mut file, runner).into();
            words.splice(..0, before);
        }
        Ok(Run {
            file,
            words,
            path: &self.path,
            stdin: None,
        })
    }

    /// The peak is a mean too. The system's figure jitters, so its maximum would grow with the runs.
    fn summary(self) -> Summary {
        let mut summary = Summary::default();
        let mut add = |unit: &str, kind, read: fn(&Usage) -> u64| {
            let total: u64 = self.runs.iter().map(read).sum();
            let mean = total as f64 / self.runs.len().max(1) as f64;
            summary.metrics.insert(unit.to_owned(), mean.round());
            summary.kinds.insert(unit.to_owned(), kind);
        };
        if cfg!(unix) {
            add(CPU_TIME, MetricKind::Time, |it| it.cpu_ns);
            add(PEAK_RSS, MetricKind::Peak, |it| it.peak_bytes);
        }
        if self.launcher.flag(KERNEL_FLAG).is_some() {
            add(KERNEL_TIME, MetricKind::Time, |it| it.kernel_ns);
        }
        summary
    }
}

/// The program writes to this worker's own standard error, which is a file. If it hangs and the worker
/// is killed, the comparison so still shows what it said last.
fn execute(command: Run<'_>, line: &CommandLine, exit_code: i32) -> Result<Usage> {
    let errors = standard_error()?;
    clear(&errors);
    let (status, usage) =
        usage::of(command).with_context(|| format!("cannot start `{}`", line.text))?;
    if status.code() == Some(exit_code) {
        return Ok(usage);
    }
    let tail = files::tail(&errors)?;
    let tail = String::from_iter(tail.lines().map(|line| format!("\n    {line}")));
    // With its colon, `signal: 11` would read as a configuration line.
    let status = status.to_string().replace(':', "");
    bail!(
        "`{}` ended with {status}, and not with exit code {exit_code}{tail}",
        line.text
    )
}

fn standard_error() -> io::Result<File> {
    #[cfg(unix)]
    let copy = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned();
    #[cfg(windows)]
    let copy = std::os::windows::io::AsHandle::as_handle(&io::stderr()).try_clone_to_owned();
    copy.map(File::from)
}

fn clear(mut file: &File) {
    if file.stream_position().is_ok_and(|at| at > 0) {
        let _ = file.set_len(0).and_then(|()| file.rewind());
    }
}
