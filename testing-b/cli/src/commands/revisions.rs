//! The arguments that say what `diff` compares, and the two built sides that they lead to.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::accept;
use super::built::{explained, unbuilt};
use crate::build::{BenchBinary, Benches, Build, Builder, CargoArgs, Repository, Selection};
use crate::compare::Built;
use crate::model::note::BuildNote;
use crate::model::pattern::Pattern;
use crate::model::{Both, Note, Problem, Side, Version};
use crate::system::journal;

const REPAIR: &str = "If the change repairs that, accept every benchmark: give -accept=. or the \
                      trailer `Benchmark-Accept: .`";

#[derive(clap::Args)]
pub(super) struct SideArgs {
    /// The base: a git revision; or both sides, as A..B, or as A...B from their merge base
    #[arg(default_value = "HEAD", value_name = "BASE")]
    base: String,
    /// The head: a git revision [default: the working tree]
    #[arg(value_name = "HEAD")]
    head: Option<String>,
    /// Whose benchmark sources the base gets
    #[arg(long, value_enum, value_name = "WHOSE", default_value_t)]
    benches: Benches,
    /// Cargo's arguments for the base alone, such as '--features x', '--profile y' or +nightly
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    base_cargo: Option<CargoArgs>,
    /// The same for the head
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    head_cargo: Option<CargoArgs>,
    /// A built benchmark binary to use as the base
    #[arg(long, value_name = "FILE", requires = "head_bin", conflicts_with_all = ["base", "benches", "base_cargo", "head_cargo", "Selection"])]
    base_bin: Option<PathBuf>,
    /// A built benchmark binary to use as the head
    #[arg(long, value_name = "FILE", requires = "base_bin")]
    head_bin: Option<PathBuf>,
}

/// The base and the head, ready to run for as long as this lives.
#[derive(Default)]
pub(super) struct Sides {
    pub(super) built: Built,
    pub(super) versions: Both<Version>,
    /// What a reader of the verdict should know about the builds.
    pub(super) notes: Vec<Note>,
    pub(super) problems: Vec<Problem>,
    /// What the commits between the sides accept.
    pub(super) accepted: Vec<Pattern>,
    /// The base does not build, and that is accepted.
    pub(super) is_base_excused: bool,
    /// Given binaries have none.
    builds: Option<(Vec<Build>, Builder)>,
}

impl Sides {
    pub(super) fn repository(&self) -> Option<&Repository> {
        self.builds
            .as_ref()
            .map(|(_, builder)| builder.repository())
    }

    /// Fails if a side has changed a file of the user's.
    pub(super) fn check_users_files(&self) -> Result<()> {
        (self.builds.iter()).try_for_each(|(_, builder)| builder.check_users_files())
    }

    /// Where to keep results, which hold only among the same ignored files.
    pub(super) fn cache_dir(&self) -> PathBuf {
        match &self.builds {
            Some((_, builder)) => {
                let digest = builder.digest_of_surroundings();
                builder.cache_dir().join(format!("results/{digest:016x}"))
            }
            None => journal::beside(&self.built.programs.head[0].executable),
        }
    }
}

/// A revision as the user wrote it, and its commit.
struct Revision {
    name: String,
    commit: String,
}

impl SideArgs {
    /// `accepts_all` is whether the flags accept every benchmark.
    pub(super) fn build(&self, selection: &Selection, accepts_all: bool) -> Result<Sides> {
        if let (Some(base), Some(head)) = (&self.base_bin, &self.head_bin) {
            let programs = Both::new(
                vec![BenchBinary::given(base)?],
                vec![BenchBinary::given(head)?],
            );
            return Ok(Sides {
                built: Built {
                    programs,
                    ..Built::default()
                },
                versions: Both::new(base, head).map(|path| Version::named(path.display())),
                ..Sides::default()
            });
        }
        let arguments =
            Both::new(&self.base_cargo, &self.head_cargo).map(|it| it.clone().unwrap_or_default());
        let builder = Builder::open(selection)?.with_arguments(arguments.each_ref());
        let (base, head) = self.revisions(builder.repository())?;
        let tip = head.as_ref().map_or("HEAD", |head| &head.commit);
        let accepted = accept::trailers(builder.repository(), &base.commit, tip)?;
        let built_head = explained(builder.head(head.as_ref().map(|head| head.commit.as_str())))
            .context("head")?;
        let built_base = builder.base(&base.commit, &built_head, self.benches);

        let version = |revision: Option<Revision>| match revision {
            Some(Revision { name, commit }) => Version {
                label: format!("{name} ({commit:.10})"),
                revision: Some(name),
                commit: Some(commit),
            },
            None => Version::named("the working tree"),
        };
        let versions = Both::new(Some(base), head).map(version);
        let mut built_base = match built_base {
            // A change that repairs its base could otherwise never pass.
            Err(error) if error.is_in_sources() => {
                if !accepts_all && !accepted.iter().any(Pattern::matches_all) {
                    bail!("base: {error}\n{REPAIR}");
                }
                let excuse = BuildNote::BaseExcused(error.to_string());
                let notes = built_head.notes.iter().cloned().chain([excuse]);
                return Ok(Sides {
                    built: Built {
                        programs: Both::new(Vec::new(), built_head.binaries.clone()),
                        ..Built::default()
                    },
                    problems: unbuilt(&built_head, Side::Head).collect(),
                    notes: notes.map(Note::from).collect(),
                    accepted,
                    versions,
                    is_base_excused: true,
                    builds: Some((vec![built_head], builder)),
                });
            }
            built => built.context("base")?,
        };
        (builder.add_second_builds(&mut built_base, &built_head, self.benches)).context("base")?;
        let built = Both::new(built_base, built_head);
        let notes = built
            .iter()
            .rev()
            .flat_map(|side| side.notes.iter().cloned());
        let notes = indexmap::IndexSet::<_>::from_iter(notes);
        Ok(Sides {
            built: Built {
                programs: built.each_ref().map(|side| side.binaries.clone()),
                with_head_source: built.base.with_head_source.clone(),
                files: builder.changed_files(&built.base, &built.head)?,
            },
            problems: Side::BOTH
                .into_iter()
                .flat_map(|side| unbuilt(&built[side], side))
                .collect(),
            accepted,
            versions,
            is_base_excused: false,
            notes: notes.into_iter().map(Note::from).collect(),
            builds: Some((vec![built.base, built.head], builder)),
        })
    }

    /// The base, and the head unless it is the working tree.
    fn revisions(&self, repository: &Repository) -> Result<(Revision, Option<Revision>)> {
        // As in git, an end that is left out is HEAD.
        let resolve = |name: &str| -> Result<Revision> {
            let name = if name.is_empty() { "HEAD" } else { name };
            Ok(Revision {
                commit: repository.commit(name)?,
                name: name.to_owned(),
            })
        };
        // Dots may also be part of a search, such as `:/wait...`.
        let range = self
            .base
            .split_once("..")
            .filter(|_| repository.commit(&self.base).is_err());
        let Some((from, to)) = range else {
            if self.base.is_empty() || self.head.as_deref() == Some("") {
                bail!("a revision is empty; was a variable not set?");
            }
            return Ok((
                resolve(&self.base)?,
                self.head.as_deref().map(resolve).transpose()?,
            ));
        };
        if let Some(head) = &self.head {
            bail!(
                "`{}` names both sides, so `{head}` is one too many",
                self.base
            );
        }
        let (mut base, head) = (resolve(from)?, resolve(to.strip_prefix('.').unwrap_or(to))?);
        if to.starts_with('.') {
            base.commit = repository.merge_base(&base.name, &head.name)?;
            base.name = format!("{}...{}", base.name, head.name);
        }
        Ok((base, Some(head)))
    }
}
