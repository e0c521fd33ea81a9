//! From one side's commands and sizes to its benchmark binaries.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, fs};

use anyhow::{Context, anyhow};
use tempfile::TempDir;

use super::compile::{self, Compiled};
use super::inputs::Input;
use super::{Launch, RUNNABLE, Resolved};
use crate::build::cargo::relink::Orders;
use crate::build::workspace::Kind;
use crate::build::{BenchBinary, Build, Result, Selection};
use crate::model::program::{COMMANDS, SIZES};
use crate::system::files;

const SIZED: [Kind; 3] = [Kind::Bin, Kind::Example, Kind::Lib];

impl Build {
    /// Fails if something that the user named is not built. A base may lack it.
    pub(super) fn compile_as_head(
        &mut self,
        commands: Vec<Resolved>,
        selection: &Selection,
    ) -> Result<Compiled> {
        let run = commands.iter().flat_map(|it| &it.programs);
        self.wanted.sizes = run.chain(&selection.size).cloned().collect();
        let compiled = self.compile(&commands, selection)?;
        self.wanted.commands = commands;
        let Some(name) = self
            .wanted
            .sizes
            .iter()
            .find(|it| compiled.file(it).is_none())
        else {
            return Ok(compiled);
        };
        let target = compile::find(&self.workspace, name, &SIZED).map(|it| it.1);
        Err(match target.map(|it| it.required_features.join(",")) {
            Some(features) if !features.is_empty() => {
                anyhow!("`{name}` needs --features={features}")
            }
            _ => anyhow!("the workspace has no binary, example or cdylib `{name}`"),
        }
        .into())
    }

    pub(super) fn compile(
        &mut self,
        commands: &[Resolved],
        selection: &Selection,
    ) -> Result<Compiled> {
        let workspace = &self.workspace;
        let names = commands
            .iter()
            .flat_map(|it| &it.programs)
            .chain(&self.wanted.sizes);
        let mut targets = Vec::from_iter(names.flat_map(|it| compile::find(workspace, it, &SIZED)));
        // Another program may start any of the side's own.
        let is_foreign = |it: &Resolved| {
            compile::find(workspace, it.command.recipe.program(), &RUNNABLE).is_none()
        };
        let is_chosen = selection.workspace || !selection.package.is_empty();
        if commands.iter().any(|it| is_chosen || is_foreign(it)) {
            let all = workspace
                .selected()
                .flat_map(|p| p.targets.iter().map(move |it| (p, it)));
            targets.extend(all.filter(|it| it.1.kind == Kind::Bin));
        }
        let compiled = compile::compile(self, &targets, selection)?;
        if self.directory.is_some() {
            self.orders
                .push(Orders(compiled.programs.values().cloned().collect()));
        }
        Ok(compiled)
    }

    /// A new path that is as long as any other side's, and that goes when the build does.
    fn new_directory(&mut self) -> anyhow::Result<PathBuf> {
        static CLEARED: Once = Once::new();
        let parent = match &self.directory {
            Some(directory) => directory.cache.directory.join("run"),
            None if self.workspace.packages.is_empty() => env::temp_dir(),
            None => self.workspace.target_dir.join("tmp"),
        };
        if self.directory.is_some() {
            // A command that was killed has left its own behind.
            CLEARED.call_once(|| _ = files::remove(&parent));
        }
        let mut make = || {
            fs::create_dir_all(&parent)?;
            let scratch = self
                .wanted
                .scratch
                .take()
                .map_or_else(|| TempDir::new_in(&parent), Ok)?;
            TempDir::new_in(self.wanted.scratch.insert(scratch)).map(TempDir::keep)
        };
        make().with_context(|| format!("cannot use {}", parent.display()))
    }

    /// A folder may be there only for the ignored files in it.
    pub(super) fn lacks(&self, input: &Path) -> bool {
        let place = self.workspace.root.join(input);
        !place.exists() || (place.is_dir() && self.trees[0].is_shared(&place))
    }

    /// With `takes_inputs`, they run on the head's inputs even where this side has its own.
    pub(super) fn binaries_in_copy(
        &mut self,
        commands: &[Resolved],
        compiled: &Compiled,
        takes_inputs: bool,
    ) -> Result<Vec<BenchBinary>> {
        if commands.is_empty() {
            return Ok(Vec::new());
        }
        let root = &self.workspace.root;
        let named = BTreeSet::from_iter(commands.iter().flat_map(|it| &it.inputs));
        let is_apart =
            |(path, top): &Input| files::real(&root.join(path)) != files::real(&top.join(path));
        let given = (named.iter()).filter(|it| (takes_inputs || self.lacks(&it.0)) && is_apart(it));
        let given = Vec::from_iter(given.map(|(path, top)| (path.as_path(), top.as_path())));
        // A setup may write its side's own version of a large file.
        let with_setup = (commands.iter()).filter(|it| it.command.recipe.lines().count() > 1);
        let written = Vec::from_iter(with_setup.flat_map(|it| &it.inputs).map(|it| &*it.0));
        let mut tree = self.trees[0].copy(usize::from(takes_inputs), &given, &written)?;
        let copy = tree.top();
        for it in commands {
            tree.add_folder(&copy.join(&it.command.directory))?;
        }
        self.trees.push(tree);
        self.binaries_of(commands, compiled, &copy)
    }

    /// A side that lacks a command's program lacks the command, whatever `PATH` has.
    pub(super) fn binaries_of(
        &mut self,
        commands: &[Resolved],
        compiled: &Compiled,
        root: &Path,
    ) -> Result<Vec<BenchBinary>> {
        let is_built = |name: &String| compiled.programs.contains_key(name);
        let targets = self.workspace.packages.iter().flat_map(|it| &it.targets);
        let unbuilt = targets.filter(|it| it.kind == Kind::Bin && !is_built(&it.name));
        let unbuilt = BTreeSet::from_iter(unbuilt.map(|it| it.name.clone()));
        let mut binaries = Vec::new();
        for resolved in commands
            .iter()
            .filter(|it| it.programs.iter().all(is_built))
        {
            let (command, main_program) = (&resolved.command, resolved.programs.first());
            let launch = Launch {
                benchmark: format!("{COMMANDS}/{}", command.name),
                recipe: Some(command.recipe.clone()),
                programs: compiled.programs.clone(),
                unbuilt: unbuilt.clone(),
                main_program: main_program.cloned(),
                runner: main_program
                    .map(|_| self.cargo.runner())
                    .transpose()?
                    .unwrap_or_default(),
                root: root.to_owned(),
                scratch: self.new_directory()?,
            };
            binaries.push(
                launch.into_binary(BenchBinary {
                    executable: main_program
                        .and_then(|it| compiled.file(it).cloned())
                        .unwrap_or_default(),
                    package_dir: files::normalize(&root.join(&command.directory)),
                    env: self.cargo.variables().collect(),
                    ..self.describe(resolved)
                })?,
            );
        }
        Ok(binaries)
    }

    pub(super) fn add_sizes(&mut self, compiled: &Compiled) -> Result<()> {
        for name in self.wanted.sizes.clone() {
            let Some(file) = compiled.file(&name) else {
                continue;
            };
            let launch = Launch {
                benchmark: format!("{SIZES}/{name}"),
                scratch: self.new_directory()?,
                ..Launch::default()
            };
            let binary = BenchBinary {
                executable: file.clone(),
                package_dir: launch.scratch.clone(),
                ..self.named("size", &name, Some(&name))
            };
            self.binaries.push(launch.into_binary(binary)?);
        }
        Ok(())
    }

    pub(super) fn describe(&self, resolved: &Resolved) -> BenchBinary {
        self.named("command", &resolved.command.name, resolved.programs.first())
    }

    /// It belongs to the package of its `program`, if it has one.
    fn named(&self, kind: &'static str, name: &str, program: Option<&String>) -> BenchBinary {
        let owner = program.and_then(|it| compile::find(&self.workspace, it, &SIZED));
        let package = owner.map(|it| it.0).or(self.workspace.selected().next());
        BenchBinary {
            package: package.map_or("commands", |it| &it.name).to_owned(),
            target: name.to_owned(),
            kind: Some(kind),
            source_root: self.workspace.root.clone(),
            ..BenchBinary::default()
        }
    }
}
