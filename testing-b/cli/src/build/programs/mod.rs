//! Whole programs as benchmarks: commands to run, and binaries whose size counts.
//!
//! The head's commands hold for both sides. Each side [`compile`]s the programs that they name, and
//! runs them in a copy of its files with the [`inputs`] that it lacks. Each command and each size ends
//! as a [`launch`]. `docs/gate-a-program.md` has the rules.

mod compile;
mod inputs;
mod launch;
mod recipe;
mod side;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::anyhow;
use indexmap::IndexSet;
use tempfile::TempDir;

use self::inputs::Input;
pub(crate) use self::inputs::differences;
pub(crate) use self::launch::{LAUNCHER_ROLE, Launch};
use self::recipe::Command;
pub(crate) use self::recipe::{CommandLine, Recipe};
use super::execute::Built;
use super::workspace::{Kind, Package, Workspace};
use super::{Benches, Build, BuildError, Builder, Cargo, Result, Selection, checks};
use crate::model::note::{BuildNote, FileList};
use crate::model::{Both, Side};
use crate::system::files;

const RUNNABLE: [Kind; 2] = [Kind::Bin, Kind::Example];

/// What a build measures besides its suites.
#[derive(Default)]
pub(super) struct Wanted {
    commands: Vec<Resolved>,
    sizes: IndexSet<String>,
    /// Holds each launch's own directory.
    scratch: Option<TempDir>,
}

/// A command, with what its words were found to mean.
#[derive(Clone)]
struct Resolved {
    command: Command,
    /// Its own, and those of the shell scripts that it names.
    words: IndexSet<String>,
    /// The programs of the workspace that it names. The first gets link orders.
    programs: Vec<String>,
    inputs: BTreeSet<Input>,
}

/// Whether there is anything to measure in `workspace`, even if it has no benchmarks.
pub(super) fn are_wanted(selection: &Selection, workspace: &Workspace) -> bool {
    // A bad setting is reported when the commands are built.
    !selection.size.is_empty() || !commands(selection, workspace).is_ok_and(|it| it.is_empty())
}

/// The error for a workspace without benchmarks. It names a program, if there is one to run.
pub(super) fn no_benchmarks(workspace: &Workspace, notes: Vec<BuildNote>) -> BuildError {
    let mut targets = workspace.selected().flat_map(|package| &package.targets);
    let error = BuildError::NoBenchmarks(notes);
    match targets.find(|target| target.kind == Kind::Bin) {
        Some(program) => BuildError::OnlyPrograms(Box::new(error), program.name.clone()),
        None => error,
    }
}

/// Those on the command line, or else those in the manifests.
fn commands(selection: &Selection, workspace: &Workspace) -> anyhow::Result<Vec<Command>> {
    let from_top = |it: &Path| it.strip_prefix(&workspace.root).unwrap_or(it).to_owned();
    let here = from_top(&files::real(Path::new(".")));
    let recipes =
        Vec::from_iter((selection.command.iter()).map(|it| (here.clone(), it.clone().into())));
    if recipes.is_empty() && selection.bench_target.is_empty() {
        return declared(workspace, workspace.selected());
    }
    Ok(recipe::named(recipes))
}

/// Those in the manifests of `workspace` and of `packages`.
fn declared<'a>(
    workspace: &Workspace,
    packages: impl Iterator<Item = &'a Package>,
) -> anyhow::Result<Vec<Command>> {
    let packages = packages.map(|it| (&it.directory, "package"));
    let mut recipes = Vec::new();
    for (directory, section) in [(&workspace.directory, "workspace")]
        .into_iter()
        .chain(packages)
    {
        let from_top = directory.strip_prefix(&workspace.root).unwrap_or(directory);
        let declared = recipe::declared_in(directory, section)?;
        recipes.extend(declared.into_iter().map(|it| (from_top.to_owned(), it)));
    }
    Ok(recipe::named(recipes))
}

impl Resolved {
    /// An input that `side` lacks, as one that git does not track, comes from the working tree.
    fn new(command: Command, side: &Workspace, working: &Workspace) -> Self {
        let named = inputs::named_by(&command, &[&side.root, &working.root]);
        let program = command.recipe.program();
        let own = compile::find(side, program, &RUNNABLE).map(|_| program.to_owned());
        // The workspace's program is not taken to start what its arguments name.
        let is_argument = |word: &String| own.is_some() && command.recipe.run.words.contains(word);
        let others = (named.words.iter())
            .filter(|word| compile::find(side, word, &[Kind::Bin]).is_some() && !is_argument(word));
        let programs = own.iter().chain(others).cloned().collect();
        Self {
            command,
            programs,
            words: named.words,
            inputs: named.inputs,
        }
    }
}

/// The build of the commands on the command line, if there is no workspace to build anything in.
pub(super) fn without_workspace(selection: &Selection) -> Option<Result<Build>> {
    (!selection.command.is_empty() && selection.start_directory().is_none()).then(|| {
        let workspace = Workspace {
            root: files::real(Path::new(".")),
            ..Workspace::default()
        };
        add_in_place(
            Build::new(Built::default(), workspace, Cargo::here(selection)?, None),
            selection,
        )
    })
}

/// Adds the commands and sizes to a build of the working tree, among whose own files they then run.
pub(super) fn add_in_place(mut build: Build, selection: &Selection) -> Result<Build> {
    let workspace = &build.workspace;
    let resolve = |command| Resolved::new(command, workspace, workspace);
    let commands = commands(selection, workspace)?
        .into_iter()
        .map(resolve)
        .collect();
    let compiled = build.compile_as_head(commands, selection)?;
    let (commands, root) = (build.wanted.commands.clone(), build.workspace.root.clone());
    let binaries = build.binaries_of(&commands, &compiled, &root)?;
    build.binaries.extend(binaries);
    build.add_sizes(&compiled)?;
    Ok(build)
}

impl Builder {
    /// A revision also gets the commands that only the working tree has.
    pub(super) fn add_programs_to_head(&self, head: &mut Build) -> Result<()> {
        let (selection, working) = (&self.selections.head, &self.working.workspace);
        let mut all = commands(selection, working)?;
        if head.commit.is_some() && selection.command.is_empty() {
            let own = commands(selection, &head.workspace)?;
            all.retain(|command| own.iter().all(|it| it.name != command.name));
            all.splice(..0, own);
        }
        let resolve = |command| Resolved::new(command, &head.workspace, working);
        let all = Vec::from_iter(all.into_iter().map(resolve));
        all.iter()
            .try_for_each(|it| refuse_built_files(it, working))?;
        let compiled = head.compile_as_head(all.clone(), selection)?;
        checks::read_only_own_files(&compiled.inputs, self.repository(), self.cache_dir())?;
        let binaries = head.binaries_in_copy(&all, &compiled, false)?;
        head.binaries.extend(binaries);
        head.add_sizes(&compiled)
    }

    /// A command whose line or inputs differ is an edited benchmark, and `benches` says whose counts.
    pub(super) fn add_programs_to_base(
        &self,
        base: &mut Build,
        head: &Build,
        benches: Benches,
    ) -> Result<()> {
        let selection = &self.selections[Side::Base];
        let has_own = benches == Benches::Both && selection.command.is_empty();
        let declared = has_own
            .then(|| commands(selection, &base.workspace).ok())
            .flatten();
        let resolve = |command| Resolved::new(command, &base.workspace, &self.working.workspace);
        let mut own = Vec::from_iter(declared.into_iter().flatten().map(resolve));
        let mut edited = Vec::new();
        for new in &head.wanted.commands {
            let old = own.iter().find(|it| it.command.name == new.command.name);
            let differs = |(path, top): &&Input| {
                let places = Both::new(&base.workspace.root, top).map(|it| it.join(path));
                let found = || differences(places.each_ref().map(|it| it.as_path()));
                !base.lacks(path) && !found().is_ok_and(|it| it.is_empty())
            };
            let files = new.inputs.iter().filter(differs).map(|it| it.0.clone());
            let mut files =
                BTreeSet::from_iter(files.map(|it| if it == *"" { ".".into() } else { it }));
            match old {
                Some(old) if old.command != new.command => {
                    _ = files.insert(new.command.directory.join("Cargo.toml"))
                }
                Some(_) => {}
                // It may use something that only the head's program has.
                None if has_own => {
                    edited.push(new.clone());
                    continue;
                }
                None => own.push(new.clone()),
            }
            if !files.is_empty() {
                edited.push(new.clone());
                base.notes.push(BuildNote::BenchmarksDiffer {
                    target: head.describe(new).id(),
                    files: FileList(files),
                    has_both: benches == Benches::Both,
                });
            }
        }
        edited.retain(|_| benches == Benches::Both);
        base.wanted.sizes = head.wanted.sizes.clone();
        let compiled = base.compile(&[&own[..], &edited].concat(), selection)?;
        checks::read_only_own_files(&compiled.inputs, self.repository(), self.cache_dir())?;
        let mut binaries = base.binaries_in_copy(&own, &compiled, benches == Benches::Head)?;
        let mut with_head_source = base.binaries_in_copy(&edited, &compiled, true)?;
        let kept = self::declared(&head.workspace, head.workspace.packages.iter());
        for binary in &mut binaries {
            binary.is_kept_by_head = kept.iter().flatten().any(|it| it.name == binary.target);
        }
        // These pair by their package, which the change may have renamed.
        for binary in &mut with_head_source {
            let same = (head.wanted.commands.iter()).find(|it| it.command.name == binary.target);
            binary.package =
                same.map_or_else(|| binary.package.clone(), |it| head.describe(it).package);
        }

        base.binaries.extend(binaries);
        base.with_head_source.extend(with_head_source);
        base.add_sizes(&compiled)
    }
}

/// `target/release/app` would be the same file on both sides, and so would pass whatever the change.
fn refuse_built_files(resolved: &Resolved, working: &Workspace) -> anyhow::Result<()> {
    for word in &resolved.words {
        let file = files::real(&working.root.join(&resolved.command.directory).join(word));
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        if file.starts_with(files::real(&working.target_dir))
            && compile::find(working, &name, &RUNNABLE).is_some()
        {
            return Err(anyhow!(
                "`{word}` would be the same program on both sides; write `{name}`, and each side builds its own"
            ));
        }
    }
    Ok(())
}
