//! This program as the compiler's wrapper, in a build under `target/testb`.
//!
//! Cargo takes rustflags from one source only, so flags of ours would displace the user's. Instead,
//! cargo puts the compiler's command together as ever, and the wrapper adds to its end.
//! A verdict is about what `cargo bench` would build, so nothing may be added to steady a reading.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, bail};

use super::config::{Config, cargo_home};
use super::counting;
use super::relink::Recording;
use crate::build::adopt::{self, Unit};
use crate::system::{child, files};

/// To be raised when the wrapper compiles anything differently, so that all is compiled again.
pub(in crate::build) const VERSION: u32 = 4;

/// The top of the sources. It is set only for cargo, and so tells this program its role.
const SOURCE_ROOT: &str = "TESTING_B_SOURCE_ROOT";
/// The wrapper that the user has configured, such as sccache.
const USERS_WRAPPER: &str = "TESTING_B_RUSTC_WRAPPER";
/// The main files of testing-b's own targets, which an adopted build leaves as they are.
const NATIVE: &str = "TESTING_B_NATIVE";
/// Set if whole programs are built, which are then linked in other orders as benchmarks are.
pub(super) const LINKS_PROGRAMS: &str = "TESTING_B_LINKS_PROGRAMS";

/// Makes this program the wrapper of `cargo`, around any that the user has.
pub(super) fn install(
    cargo: &mut Command,
    config: &Config,
    source_root: &Path,
    native: &[&Path],
) -> Result<()> {
    let users = config.tool("rustc-wrapper", "RUSTC_WRAPPER");
    let program = env::current_exe().context("cannot find cargo-testb")?;
    cargo
        .env("RUSTC_WRAPPER", program)
        .env(USERS_WRAPPER, users.unwrap_or_default())
        .env(NATIVE, serde_json::to_string(native)?)
        .env(SOURCE_ROOT, source_root);
    Ok(())
}

pub(super) fn answer(args: &[OsString]) -> Option<Result<ExitCode>> {
    let source_root = env::var_os(SOURCE_ROOT)?;
    Some(compile(args.get(1..)?, Path::new(&source_root)))
}

/// `line` is the compiler and its arguments.
fn compile(line: &[OsString], source_root: &Path) -> Result<ExitCode> {
    child::end_with_parent();
    let call = Call::new(line);
    let mut status = run(line, &call, source_root, None)?;
    if let Some(executable) = call.output()
        && status.success()
        && call.unit(source_root) == Unit::Benchmark
        && let Some(more) = counting::arguments(compiler_in(line)?, &call, &executable)?
    {
        status = run(line, &call, source_root, Some(&more))?;
        // A binary that does not count is better than none, and the report says that it does not.
        if !status.success() {
            status = run(line, &call, source_root, None)?;
        }
    }
    match status.code() {
        Some(code) => Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from)),
        None => bail!("the compiler ended early ({status})"),
    }
}

/// The compiler with any wrappers of cargo's, but without its arguments.
fn compiler_in(line: &[OsString]) -> Result<Command> {
    let is_program = |word: &&OsString| !matches!(word.as_encoded_bytes(), [b'-' | b'@', ..]);
    let mut words = line.iter().take_while(is_program);
    let mut compiler = Command::new(words.next().context("no compiler was named")?);
    compiler.args(words);
    Ok(compiler)
}

/// Calls the compiler, with our arguments after cargo's. `unstable` has further ones, that only a nightly takes.
fn run(
    line: &[OsString],
    call: &Call,
    source_root: &Path,
    unstable: Option<&[OsString]>,
) -> Result<ExitStatus> {
    let users = env::var_os(USERS_WRAPPER).filter(|wrapper| !wrapper.is_empty());
    let mut words = users.iter().chain(line);
    let mut rustc = Command::new(words.next().context("no compiler was named")?);
    child::tie(rustc.args(words));
    if let Some(arguments) = unstable {
        rustc.args(arguments).env("RUSTC_BOOTSTRAP", "1");
    }

    let (mut recording, mut unit) = (None, None);
    // Cargo and build scripts also ask the compiler questions, which name no unit.
    if let Some(output) = call.output() {
        if !call.runs_at_build_time() {
            rustc.arg("-Cstrip=none");
            rustc.args(counting::against_inlining());
            if call.lacks_debug_info() && is_local(source_root) {
                rustc.arg("-Cdebuginfo=1");
            }
        }
        unit = Some(call.unit(source_root));
        let is_program = unit == Some(Unit::Local)
            && call.value("--crate-type") == Some("bin")
            && env::var_os(LINKS_PROGRAMS).is_some();
        if cfg!(target_os = "linux") && (unit == Some(Unit::Benchmark) || is_program) {
            recording = Some(Recording::start(&mut rustc, output)?);
        }
    }
    let status = match unit {
        Some(Unit::Benchmark) if call.is_native() => adopt::compile(&mut rustc, Unit::Dependency),
        Some(unit) => adopt::compile(&mut rustc, unit),
        None => rustc.status().map_err(Into::into),
    };
    let status =
        status.with_context(|| format!("cannot start {}", rustc.get_program().display()))?;
    if let Some(recording) = recording {
        recording.finish()?;
    }
    Ok(status)
}

/// Whether the package being compiled is the user's. Debug information for every dependency would
/// make a first build much slower, and their functions have names without it.
fn is_local(source_root: &Path) -> bool {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    package.starts_with(source_root) && !cargo_home().is_some_and(|home| package.starts_with(home))
}

/// The arguments of one call of the compiler, as text to look things up in.
pub(super) struct Call(Vec<String>);

impl Call {
    fn new(line: &[OsString]) -> Self {
        let mut words = Vec::new();
        for word in line.iter().map(|word| word.to_string_lossy()) {
            // Cargo moves a long command to a file.
            match word.strip_prefix('@').map(fs::read_to_string) {
                Some(Ok(text)) => words.extend(text.lines().map(str::to_owned)),
                _ => words.push(word.into_owned()),
            }
        }
        Self(words)
    }

    pub(super) fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).next()
    }

    pub(super) fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        let pairs = self.0.windows(2).filter(move |pair| pair[0] == flag);
        pairs.map(|pair| pair[1].as_str())
    }

    /// Whether the compiler optimises across all crates of the binary.
    pub(super) fn has_lto(&self) -> bool {
        let is_bare = self
            .0
            .iter()
            .any(|word| word.trim_start_matches("-C") == "lto");
        (self.option("lto")).map_or(is_bare, |kind| !["off", "no", "n", "false"].contains(&kind))
    }

    /// The last value of a `-C` option.
    pub(super) fn option(&self, name: &str) -> Option<&str> {
        let words = self.0.iter().map(|word| word.trim_start_matches("-C"));
        (words.rev()).find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }

    /// The path that the unit's files start with.
    fn output(&self) -> Option<PathBuf> {
        let name = [
            self.value("--crate-name")?,
            self.option("extra-filename").unwrap_or(""),
        ];
        self.option("metadata")?;
        Some(Path::new(self.value("--out-dir")?).join(name.concat()))
    }

    /// Line tables alone have no module paths in the names of inlined functions.
    fn lacks_debug_info(&self) -> bool {
        !matches!(
            self.option("debuginfo"),
            Some("1" | "2" | "limited" | "full")
        )
    }

    fn is_native(&self) -> bool {
        let native = env::var(NATIVE).unwrap_or_default();
        let native: Vec<PathBuf> = serde_json::from_str(&native).unwrap_or_default();
        let main = self.0.iter().find(|word| word.ends_with(".rs"));
        let main = main.and_then(|main| std::path::absolute(main).ok());
        main.is_some_and(|main| native.contains(&files::normalize(&main)))
    }

    fn runs_at_build_time(&self) -> bool {
        self.value("--crate-type") == Some("proc-macro") || self.is_build_script()
    }

    fn is_build_script(&self) -> bool {
        (self.value("--crate-name")).is_some_and(|name| name.starts_with("build_script_"))
    }

    fn unit(&self, source_root: &Path) -> Unit {
        match self.value("--crate-type") {
            // Only a test or a benchmark has no crate type.
            None => Unit::Benchmark,
            Some(_) if self.is_build_script() => Unit::BuildScript,
            Some(_) if is_local(source_root) => Unit::Local,
            Some(_) => Unit::Dependency,
        }
    }
}
