//! Builds commits as a search asks for them, compares any two, and says how far the search is.
//!
//! The benchmarks that count are those of the range's *end*. Every other commit is built as a base
//! of it, and so borrows what it lacks.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::Commits;
use crate::build::{Benches, Build, Builder};
use crate::compare::{self, Built, Comparison, Options, Task, rounded};
use crate::model::note::{CommitNote, SearchNote};
use crate::model::{Both, Interval, Problem, Report, Side, Unusable};
use crate::system::journal;

/// A search needs a span's ends and its middle. With one more, the next middle displaces none of them.
const KEPT_BUILDS: usize = 4;

pub(crate) struct Comparer<'a> {
    builder: &'a Builder,
    pub(super) commits: Commits<'a>,
    pub(super) options: Options,
    end: Build,
    benches: Benches,
    /// The one that was used last is last.
    builds: IndexMap<String, Build>,
    /// Commits that were given the end's benchmarks, since their own had none of those wanted.
    borrowers: HashSet<String>,
    /// Commits that have been found to have the benchmarks.
    proven: HashSet<String>,
    /// Why a commit cannot be measured.
    pub(super) problems: HashMap<String, Unusable>,
    began: Instant,
    pub(super) comparisons: usize,
}

impl<'a> Comparer<'a> {
    /// Checks that `end` has a benchmark that `options` select.
    pub(crate) fn new(
        builder: &'a Builder,
        commits: Commits<'a>,
        end: Build,
        benches: Benches,
        options: Options,
    ) -> Result<Self> {
        let name = commits.name_or_working_tree(end.commit.as_deref());
        let alone = Built {
            programs: Both::new(Vec::new(), end.binaries.clone()),
            ..Built::default()
        };
        compare::tasks(&alone, &options, &mut Report::default()).context(name)?;
        // A search compares commits with each other, so each can have only one source of a benchmark.
        let benches = if benches == Benches::Both {
            Benches::Own
        } else {
            benches
        };
        Ok(Self {
            builder,
            commits,
            options,
            end,
            benches,
            builds: IndexMap::new(),
            borrowers: HashSet::new(),
            proven: HashSet::new(),
            problems: HashMap::new(),
            began: Instant::now(),
            comparisons: 0,
        })
    }

    /// A hash of all that results depend on besides the commits. The end's binaries stand for the
    /// compiler, its settings and the benchmarks' sources.
    pub(super) fn surroundings(&self) -> Result<u64> {
        let hasher = &mut DefaultHasher::new();
        (
            &self.options.arguments,
            &self.options.settings,
            self.benches,
            (self.options.is_full, self.options.counts_instructions),
            journal::environment(),
            self.commits.untracked_files(self.builder.cache_dir())?,
        )
            .hash(hasher);
        for binary in &self.end.binaries {
            (fs::read(&binary.executable)?, &binary.launch).hash(hasher);
        }
        // A benchmark may read its data at run time.
        if self.end.commit.is_none() {
            self.commits.working_state()?.hash(hasher);
        }
        Ok(hasher.finish())
    }

    /// Gives every commit the end's benchmarks, if the start lacks some and can build them. Were only
    /// the start to borrow, an edit to a benchmark in between would pass for a step.
    pub(super) fn choose_benchmarks(&mut self, ends: Both<&str>) {
        if self.benches == Benches::Head {
            return;
        }
        let (options, mut report) = (self.options.clone(), Report::default());
        let own = self.pairs(ends, &[], &options, &mut report);
        let is_borrowed = |task: &Task| task.pair.sides.base.binary.is_borrowed;
        let lacks_some = own.is_empty() || !report.added.is_empty() || own.iter().any(is_borrowed);
        if !lacks_some || self.problems.contains_key(ends.base) {
            return;
        }
        self.start_over(Benches::Head);
        let shared = self.pairs(ends, &[], &options, &mut report);
        let is_kept = |task: &Task| shared.iter().any(|other| other.pair.name == task.pair.name);
        if shared.is_empty() || !own.iter().all(is_kept) {
            self.start_over(Benches::Own);
        }
    }

    fn start_over(&mut self, benches: Benches) {
        self.benches = benches;
        self.builds.clear();
        self.problems.clear();
    }

    /// Whether the commit builds. If not, `problems` has the reason.
    pub(super) fn build(&mut self, id: &str) -> bool {
        if self.is_end(id) {
            return true;
        }
        if self.problems.contains_key(id) {
            return false;
        }
        let kept = self.builds.shift_remove(id).map(Ok);
        let built = kept.unwrap_or_else(|| {
            // First, so that the new build can start from the old one's files.
            if self.builds.len() == KEPT_BUILDS {
                self.builds.shift_remove_index(0);
            }
            let benches = match self.borrowers.contains(id) {
                true => Benches::Head,
                false => self.benches,
            };
            self.end.restore()?;
            self.builder.base(id, &self.end, benches)
        });
        let problem = match built {
            Ok(side) if side.binaries.is_empty() => Unusable::LacksBenchmarks {
                head: self.end_name(),
            },
            Ok(side) => {
                self.builds.insert(id.to_owned(), side);
                return true;
            }
            Err(error) if error.is_in_sources() => Unusable::DoesNotCompile,
            Err(error) => Unusable::Error(error.to_string()),
        };
        say!("Note: {} {problem}", self.commits.name(id));
        self.problems.insert(id.to_owned(), problem);
        false
    }

    /// Compares the benchmarks named in `wanted`, or all if it is empty. What goes wrong with either
    /// commit is among the report's errors.
    /// `left` estimates the comparisons after this one.
    pub(super) fn compare(
        &mut self,
        ids: Both<&str>,
        wanted: &[String],
        options: &Options,
        left: usize,
    ) -> Result<Comparison> {
        let options = Options {
            step: self.announce(ids, left),
            ..options.clone()
        };
        let (pairs, mut comparison) = loop {
            let mut comparison = Comparison::default();
            let pairs = self.pairs(ids, wanted, &options, &mut comparison.report);
            if !pairs.is_empty() || !self.borrow_benchmarks(ids) {
                break (pairs, comparison);
            }
        };
        // The first build may compile dependencies, and would spoil the estimate.
        if self.comparisons == 1 {
            self.began = Instant::now();
        }
        if !pairs.is_empty() {
            self.proven.extend(ids.map(str::to_owned));
            let Both { base, head } = ids.map(|id| self.side(id).expect("both were just built"));
            let files = self.builder.changed_files(base, head)?;
            comparison.measure_change(pairs.clone(), &files, &options)?;
            // A rough reading's noise would pass for a change, and steer the search.
            let unchanged = comparison
                .report
                .benchmarks
                .iter_mut()
                .filter(|it| it.is_unchanged);
            for row in unchanged.flat_map(|benchmark| &mut benchmark.rows) {
                (row.values.head, row.change) = (row.values.base, Interval::default());
            }
        }
        self.builder.check_users_files()?;
        let report = &mut comparison.report;
        if report.benchmarks.is_empty() && report.errors.is_empty() {
            report.errors.push(Problem::NothingInCommon);
        }
        let lacks_some = Both::new(&report.added, &report.removed).map(|names| !names.is_empty());
        for side in Side::BOTH {
            let (id, name) = (ids[side], self.commits.name(ids[side]));
            let could_borrow = self.is_end(ids[side.other()]) && self.benches == Benches::Own;
            if lacks_some[side] && could_borrow && !pairs.is_empty() {
                report.note(self.about(vec![name.clone()], CommitNote::LacksSomeBenchmarks));
            }
            report.sides[side] = self.commits.describe(id)?.version();
            for note in self.side(id).into_iter().flat_map(|side| &side.notes) {
                // What is true of the end is true of every build.
                let commits =
                    Vec::from_iter((!self.end.notes.contains(note)).then(|| name.clone()));
                report.note(self.about(commits, CommitNote::Build(note.clone())));
            }
        }
        Ok(comparison)
    }

    pub(super) fn about(&self, commits: Vec<String>, note: CommitNote) -> SearchNote {
        let head = self.end_name();
        SearchNote::About {
            commits,
            head,
            note,
        }
    }

    fn pairs(
        &mut self,
        ids: Both<&str>,
        wanted: &[String],
        options: &Options,
        report: &mut Report,
    ) -> Vec<Task> {
        if let Some(broken) = ids.into_iter().find(|id| !self.build(id)) {
            let (commit, reason) = (self.commits.name(broken), self.problems[broken].clone());
            report.errors.push(Problem::Unusable { commit, reason });
            return Vec::new();
        }
        let mut sides = ids.into_iter().flat_map(|id| self.side(id));
        if let Err(error) = sides.try_for_each(Build::restore) {
            report.errors.push(Problem::Error(format!("{error:#}")));
            return Vec::new();
        }
        let programs = ids.map(|id| {
            self.side(id)
                .map(|it| it.binaries.clone())
                .unwrap_or_default()
        });
        let built = Built {
            programs,
            ..Built::default()
        };
        let mut pairs = compare::tasks(&built, options, report).unwrap_or_else(|error| {
            report.errors.push(Problem::Error(format!("{error:#}")));
            Vec::new()
        });
        if !wanted.is_empty() {
            pairs.retain(|task| wanted.contains(&task.pair.name));
            for names in [
                &mut report.added,
                &mut report.removed,
                &mut report.skipped,
                &mut report.lost,
            ] {
                names.retain(|name| wanted.contains(name));
            }
            // Any errors are then those of other benchmarks.
            if pairs.len() == wanted.len() {
                report.errors.clear();
            }
        }
        pairs
    }

    /// Gives the end's benchmarks to the commits that may lack them. False if that changes nothing.
    fn borrow_benchmarks(&mut self, ids: Both<&str>) -> bool {
        if self.benches == Benches::Head || ids.iter().any(|id| self.problems.contains_key(*id)) {
            return false;
        }
        let mut has_changed = false;
        for id in ids {
            if !self.is_end(id) && !self.proven.contains(id) && self.borrowers.insert(id.to_owned())
            {
                self.builds.shift_remove(id);
                has_changed = true;
            }
        }
        has_changed
    }

    fn is_end(&self, id: &str) -> bool {
        self.end.commit.as_deref() == Some(id)
    }

    fn end_name(&self) -> String {
        self.commits
            .name_or_working_tree(self.end.commit.as_deref())
    }

    fn side(&self, id: &str) -> Option<&Build> {
        self.builds.get(id).or(self.is_end(id).then_some(&self.end))
    }

    /// Says which comparison begins, and returns the start of its progress line.
    fn announce(&mut self, Both { base, head }: Both<&str>, left: usize) -> String {
        let each = self.began.elapsed().checked_div(self.comparisons as u32);
        let estimate =
            each.map(|each| format!(", about {} left", rounded(each * (left as u32 + 1))));
        self.comparisons += 1;
        let step = format!("{} of about {}", self.comparisons, self.comparisons + left);
        say!(
            "Comparison {step}{}: {} against {}",
            estimate.unwrap_or_default(),
            self.commits.name(head),
            self.commits.name(base)
        );
        format!("comparison {step}")
    }
}
