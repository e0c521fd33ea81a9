//! What a search needs from git: lines of commits, their order, and what to call them.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

use crate::build::{Benches, Repository};
use crate::model::Version;
use crate::model::note::SearchNote;
use crate::system::journal;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Commit {
    /// The full id.
    pub(crate) id: String,
    /// What the user called it, or else a tag, or else the start of the id.
    pub(crate) name: String,
    pub(crate) subject: String,
    pub(crate) author: String,
    /// The day on which it was committed.
    pub(crate) date: String,
    pub(crate) parents: Vec<String>,
}

impl Commit {
    /// The name, with the start of the id unless that is the name.
    pub(crate) fn label(&self) -> String {
        match self.id.starts_with(&self.name) {
            true => self.name.clone(),
            false => format!("{} ({:.10})", self.name, self.id),
        }
    }

    pub(super) fn version(&self) -> Version {
        Version {
            label: self.label(),
            revision: Some(self.name.clone()),
            commit: Some(self.id.clone()),
        }
    }
}

/// The repository's commits. Every id here is a full one.
pub(crate) struct Commits<'a> {
    repository: &'a Repository,
    tags: HashMap<String, String>,
    /// What the user wrote for a commit.
    written: HashMap<String, String>,
}

impl<'a> Commits<'a> {
    pub(crate) fn new(repository: &'a Repository) -> Result<Self> {
        // An annotated tag has its commit in the first field, and a plain one in the second.
        let format = "--format=%(*objectname) %(objectname) %(refname:strip=2)";
        let listed = repository.run(&["for-each-ref", format, "refs/tags"])?;
        let tags = listed.lines().filter_map(|line| {
            let mut fields = line.split_whitespace();
            Some((fields.next()?.to_owned(), fields.next_back()?.to_owned()))
        });
        Ok(Self {
            repository,
            tags: tags.collect(),
            written: HashMap::new(),
        })
    }

    /// The commit that `revision` names, which keeps that name.
    pub(crate) fn resolve(&mut self, revision: &str) -> Result<String> {
        ensure!(
            !revision.is_empty(),
            "a revision is empty; was a variable not set?"
        );
        let id = self.repository.commit(revision)?;
        let is_head_with_tag = revision == "HEAD" && self.is_tagged(&id);
        if !id.starts_with(revision) && !is_head_with_tag {
            self.written.insert(id.clone(), revision.to_owned());
        }
        Ok(id)
    }

    /// The start and the end that `A`, `A B` or `A..B` name. The end is HEAD unless it is given. If it
    /// does not descend from A, the start is where the two parted, and there is a note.
    pub(crate) fn range(&mut self, first: &str, second: Option<&str>) -> Result<Range> {
        // Dots may also be part of a search, such as `:/wait...`.
        let dotted = (first.split_once("..")).filter(|_| self.repository.commit(first).is_err());
        let (from, to) = match dotted {
            Some((from, to)) => {
                ensure!(
                    second.is_none(),
                    "`{first}` names both ends, so a second revision is one too many"
                );
                let to = to.strip_prefix('.').unwrap_or(to);
                (
                    if from.is_empty() { "HEAD" } else { from },
                    Some(to).filter(|to| !to.is_empty()),
                )
            }
            None => (first, second),
        };
        let given_start = self.resolve(from)?;
        let mut range = match to {
            Some(to) => Range::between(given_start.clone(), self.resolve(to)?),
            None => self.range_up_to_head(given_start.clone())?,
        };
        let to = to.unwrap_or("HEAD");
        ensure!(
            given_start != range.end,
            "`{from}` and `{to}` are the same commit"
        );
        range.start = self.repository.merge_base(from, to)?;
        ensure!(
            range.start != range.end,
            "`{to}` is older than `{from}`; write the older one first"
        );
        if range.start != given_start {
            range.notes.push(SearchNote::StartsAtFork {
                given: from.to_owned(),
                end: to.to_owned(),
                fork: format!("{:.10}", range.start),
            });
        }
        Ok(range)
    }

    /// A range whose end the user left out.
    pub(crate) fn range_up_to_head(&mut self, start: String) -> Result<Range> {
        let changes = self
            .repository
            .run(&["status", "--porcelain", "--untracked-files=no"])?;
        let note = (!changes.is_empty()).then_some(SearchNote::UncommittedChanges);
        Ok(Range {
            start,
            end: self.resolve("HEAD")?,
            is_end_given: false,
            notes: note.into_iter().collect(),
        })
    }

    pub(crate) fn is_tagged(&self, id: &str) -> bool {
        self.tags.contains_key(id)
    }

    pub(crate) fn name(&self, id: &str) -> String {
        let name = self.written.get(id).or_else(|| self.tags.get(id));
        name.cloned().unwrap_or_else(|| format!("{id:.10}"))
    }

    pub(crate) fn name_or_working_tree(&self, id: Option<&str>) -> String {
        id.map_or("the working tree".to_owned(), |id| self.name(id))
    }

    pub(crate) fn describe(&self, id: &str) -> Result<Commit> {
        let format = "--format=%P%n%cs%n%an%n%s";
        let arguments = [
            "log",
            "-1",
            "--no-show-signature",
            "--encoding=UTF-8",
            format,
            id,
            "--",
        ];
        let text = self.repository.run(&arguments)?;
        let mut lines = text.lines().map(printable);
        let mut field = || lines.next().unwrap_or_default();
        Ok(Commit {
            id: id.to_owned(),
            name: self.name(id),
            parents: field().split_whitespace().map(str::to_owned).collect(),
            date: field(),
            author: field(),
            subject: field(),
        })
    }

    /// The commits from `start` to its descendant `end`, each a parent of the next. The line takes a
    /// merge's first parent wherever that leads to `start`.
    pub(crate) fn line(&self, start: &str, end: &str) -> Result<Vec<String>> {
        let listed = self.list(&["--parents", "--ancestry-path", end, &format!("^{start}")])?;
        let parents: HashMap<_, _> =
            (listed.iter().filter_map(|line| line.split_once(' '))).collect();
        let mut line = vec![end.to_owned()];
        while let Some(candidates) = parents.get(line[line.len() - 1].as_str()) {
            let mut candidates = candidates.split(' ');
            let parent = candidates.find(|id| *id == start || parents.contains_key(id));
            line.push(
                parent
                    .context("git lists a commit without its parents")?
                    .to_owned(),
            );
        }
        line.reverse();
        Ok(line)
    }

    /// A line for each branch that `commit` merges into `parent`, from where the two parted. It is
    /// empty for a branch that has nothing in common with `parent`.
    pub(super) fn branches(&self, parent: &str, commit: &str) -> Result<Vec<Vec<String>>> {
        let tips = self.describe(commit)?.parents.into_iter();
        let mut branches = Vec::new();
        for tip in tips.filter(|tip| tip != parent) {
            match self.repository.merge_base(parent, &tip) {
                Ok(fork) if fork == tip => {}
                Ok(fork) => branches.push(self.line(&fork, &tip)?),
                Err(_) => branches.push(Vec::new()),
            }
        }
        Ok(branches)
    }

    /// The commits that `git rev-list` gives for `arguments`, oldest first. No commit comes before
    /// one of its ancestors, whatever their dates.
    pub(crate) fn list(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let arguments = [
            &["rev-list", "--date-order", "--reverse"],
            arguments,
            &["--"],
        ];
        let listed = self.repository.run(&arguments.concat())?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// `ids` once each, oldest first.
    pub(crate) fn sorted(&self, ids: &[String]) -> Result<Vec<String>> {
        let wanted: HashSet<_> = ids.iter().collect();
        let mut all = self.list(&Vec::from_iter(ids.iter().map(String::as_str)))?;
        all.retain(|id| wanted.contains(id));
        Ok(all)
    }

    /// The lines that were removed from `base`, and those that were added. A line without a word,
    /// such as a closing brace, tells nothing of its edit.
    pub(super) fn edits(&self, base: &str, head: &str) -> Result<[HashSet<String>; 2]> {
        let signs = ["--output-indicator-old=<", "--output-indicator-new=>"];
        let patch = (self.repository).run(&["diff-tree", "-U0", signs[0], signs[1], base, head])?;
        Ok(['<', '>'].map(|sign| {
            let lines = patch.lines().filter_map(|line| line.strip_prefix(sign));
            let worded = lines.filter(|line| line.contains(char::is_alphanumeric));
            worded.map(|line| line.trim().to_owned()).collect()
        }))
    }

    /// HEAD, and what the working tree's tracked files have over it.
    pub(super) fn working_state(&self) -> Result<[String; 2]> {
        let changes = (self.repository).run(&["diff-index", "--binary", "HEAD", "--"])?;
        Ok([self.repository.commit("HEAD")?, changes])
    }

    /// The size and the age of each file that git does not track, ignored or not, since a benchmark
    /// may read it. What the builds around `cache` and this command write is left out.
    pub(super) fn untracked_files(
        &self,
        cache: &Path,
    ) -> Result<Vec<(PathBuf, u64, Option<SystemTime>)>> {
        let listed = self
            .repository
            .run(&["ls-files", "--others", "--directory", "-z"])?;
        let is_input = |entry: &DirEntry| {
            let path = entry.path();
            // Cargo marks each target directory with this file.
            !cache.starts_with(path)
                && !path.join("CACHEDIR.TAG").exists()
                && !journal::is_output(path)
        };
        let entries = listed.split_terminator('\0').flat_map(|path| {
            WalkDir::new(self.repository.root.join(path))
                .sort_by_file_name()
                .into_iter()
                .filter_entry(is_input)
        });
        let files = entries.flatten().filter_map(|entry| {
            let found = fs::metadata(entry.path()).ok().filter(Metadata::is_file)?;
            Some((entry.into_path(), found.len(), found.modified().ok()))
        });
        Ok(files.collect())
    }

    pub(super) fn changed_files(&self, base: &str, head: &str) -> Result<Vec<String>> {
        let listed =
            (self.repository).run(&["diff-tree", "-r", "--name-only", "-z", base, head])?;
        Ok(listed.split_terminator('\0').map(printable).collect())
    }
}

/// The oldest and the newest commit of a search.
pub(crate) struct Range {
    pub(crate) start: String,
    pub(crate) end: String,
    is_end_given: bool,
    pub(crate) notes: Vec<SearchNote>,
}

impl Range {
    pub(crate) fn between(start: String, end: String) -> Self {
        Self {
            start,
            end,
            is_end_given: true,
            notes: Vec::new(),
        }
    }

    /// The commit whose benchmarks count. `None` is the working tree, so that a benchmark which is not
    /// committed yet can be run on the past.
    pub(crate) fn head(&self, benches: Benches) -> Option<&str> {
        (self.is_end_given || benches == Benches::Own).then_some(&self.end)
    }
}

/// Anyone may have written a commit, and its text goes to a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
