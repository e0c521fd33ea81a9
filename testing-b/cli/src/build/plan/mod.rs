//! The runs of cargo that build one side, as plain data.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::adopt::{self, Mode};
use super::cargo::{Cargo, EnabledFeatures};
use super::workspace::{Harness, Kind, Package, Suite, Workspace};
use super::{Result, Selection};
use crate::model::Side;
use crate::model::note::{BuildNote, LeftOut, TargetId};

/// What is asked of one side.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) selection: &'a Selection,
    /// Which side it is, if it is a revision. A revision may lack what the user named.
    pub(super) revision: Option<Side>,
    /// Targets from another side. They are passed over, and reported, if they do not compile.
    pub(super) borrowed: &'a [TargetId],
    /// For a base, what its head chose for [`Plan::is_one_run`].
    pub(super) is_one_run: Option<bool>,
}

impl<'a> Request<'a> {
    pub(super) fn working_tree(selection: &'a Selection) -> Self {
        Self {
            selection,
            revision: None,
            borrowed: &[],
            is_one_run: None,
        }
    }
}

pub(super) struct Plan<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) request: Request<'a>,
    /// The features to ask for.
    features: Vec<&'a str>,
    /// The targets of the selected packages whose required features are off.
    gated: Vec<TargetId>,
    /// testing-b's own targets, and then those of other harnesses.
    pub(super) steps: Vec<Step<'a>>,
    /// Whether testing-b's bench targets are built with the adopted ones. Cargo compiles all of a
    /// package's dev-dependencies for any target, and they would otherwise wait for the real criterion.
    pub(super) is_one_run: bool,
    pub(super) notes: Vec<BuildNote>,
}

/// Targets that cargo builds together.
#[derive(Default)]
pub(super) struct Step<'a> {
    /// Whether other harnesses are replaced by their stand-ins.
    pub(super) adopts: bool,
    /// Whether it is taken only if the steps before it gave no benchmarks.
    pub(super) is_fallback: bool,
    pub(super) targets: Vec<Planned<'a>>,
    /// Of the targets that it leaves out.
    pub(super) notes: Vec<BuildNote>,
}

#[derive(Clone, Copy)]
pub(super) struct Planned<'a> {
    pub(super) package: &'a Package,
    pub(super) suite: &'a Suite,
    /// If it does not compile, the others still run.
    pub(super) is_optional: bool,
}

impl<'a> Plan<'a> {
    /// Like [`new`](Self::new), and asks cargo for the features if any target requires some.
    pub(super) fn with_cargo(
        cargo: &Cargo,
        workspace: &'a Workspace,
        request: Request<'a>,
    ) -> Result<Self> {
        let hopeful = Self::new(workspace, request, None);
        let mut targets = workspace.selected().flat_map(|it| &it.targets);
        let is_named = |name: &String| hopeful.targets().any(|it| it.suite.target.name == *name);
        if !targets.any(|it| !it.required_features.is_empty() && is_named(&it.name)) {
            return Ok(hopeful);
        }
        let enabled = cargo.enabled_features(&hopeful.resolution_flags(&[]))?;
        Ok(Self::new(workspace, request, Some(&enabled)))
    }

    /// Without `enabled`, every required feature is taken to be on.
    pub(super) fn new(
        workspace: &'a Workspace,
        request: Request<'a>,
        enabled: Option<&EnabledFeatures>,
    ) -> Self {
        let selection = request.selection;
        let (mut features, mut notes) = (Vec::new(), Vec::new());
        for feature in selection.feature_names() {
            match request.revision {
                Some(side) if !workspace.selected().any(|p| p.has_feature(feature)) => {
                    let feature = feature.to_owned();
                    notes.push(BuildNote::MissingFeature { side, feature });
                }
                _ => features.push(feature),
            }
        }
        // Cargo is left to refuse a target that the user named, and to say which features it needs.
        let enabled =
            enabled.filter(|_| selection.bench_target.is_empty() || request.revision.is_some());

        let mut gated = Vec::new();
        for package in workspace.selected() {
            let is_off = |name: &String| enabled.is_some_and(|on| !on.has(package, name));
            let targets = package.targets.iter();
            let targets = targets.filter(|it| it.required_features.iter().any(is_off));
            gated.extend(targets.map(|it| TargetId::new(&package.name, &it.name)));
        }

        let mut native = Step::default();
        let mut adopted = Step {
            adopts: true,
            is_fallback: selection.adopt == Mode::Auto,
            ..Step::default()
        };
        for (package, suite) in workspace.suites().filter(|(_, it)| selection.has_suite(it)) {
            let target = package.id_of(suite);
            let mut missing = suite.target.required_features.clone();
            missing.retain(|name| enabled.is_some_and(|on| !on.has(package, name)));
            if !missing.is_empty() {
                let reason = LeftOut::RequiresFeatures(missing);
                notes.push(BuildNote::LeftOut { target, reason });
                continue;
            }
            let planned = Planned {
                package,
                suite,
                is_optional: request.borrowed.contains(&target),
            };
            if matches!(suite.harness, Harness::Native | Harness::Unknown) {
                native.targets.push(planned);
            }
            if suite.harness != Harness::Native && selection.adopt != Mode::Never {
                match adopt::refusal(package, suite) {
                    Some(reason) => adopted.notes.push(BuildNote::LeftOut { target, reason }),
                    None => adopted.targets.push(planned),
                }
            }
        }
        let uses_stand_in = |it: &Planned<'_>| {
            (it.package.dependencies.iter()).any(|d| adopt::has_stand_in(&d.package))
        };
        let adopts = !adopted.targets.is_empty() || native.targets.iter().any(uses_stand_in);
        let is_one_run = selection.adopt == Mode::Always && request.is_one_run.unwrap_or(adopts);
        // Benchmarks inside a library need the real libtest.
        adopted.targets.extend(native.targets.extract_if(.., |it| {
            is_one_run && it.suite.harness == Harness::Native && it.suite.target.kind == Kind::Bench
        }));
        Self {
            workspace,
            request,
            is_one_run,
            features,
            gated,
            steps: vec![native, adopted],
            notes,
        }
    }

    pub(super) fn targets(&self) -> impl Iterator<Item = Planned<'a>> {
        self.steps.iter().flat_map(|step| &step.targets).copied()
    }

    /// The flags that decide which dependencies and features a build has. As under `cargo bench`, a
    /// selected package without benchmarks may turn on features in the others.
    pub(super) fn resolution_flags(&self, left_out: &[String]) -> Vec<String> {
        let selection = self.request.selection;
        let packages = (self.workspace.selected()).filter(|it| !left_out.contains(&it.id));
        let switches = [
            ("--all-features", selection.all_features),
            ("--no-default-features", selection.no_default_features),
        ];
        let switches = switches.into_iter().filter(|(_, is_on)| *is_on);
        (packages.map(|package| format!("--package={}", package.id)))
            .chain(self.features.iter().map(|f| format!("--features={f}")))
            .chain(switches.map(|(flag, _)| flag.to_owned()))
            .chain(selection.lockfile_flags())
            .collect()
    }

    /// The flags of `cargo bench` for `targets`, without the packages whose ids are `left_out`.
    pub(super) fn build_flags(&self, targets: &[Planned<'_>], left_out: &[String]) -> Vec<String> {
        // A name selects its namesakes in every package, and cargo refuses one whose features are off.
        let is_gated = |name: &String| self.gated.iter().any(|it| it.target == *name);
        let flag = |it: &Planned<'_>| match it.suite.target.kind {
            Kind::Lib => "--lib".to_owned(),
            _ if is_gated(&it.suite.target.name) => "--benches".to_owned(),
            kind => format!("--{}={}", kind.name(), it.suite.target.name),
        };
        let profile = self.request.selection.profile.iter();
        let mut flags = self.resolution_flags(left_out);
        flags.extend(targets.iter().map(flag).collect::<BTreeSet<_>>());
        flags.extend(profile.map(|name| format!("--profile={name}")));
        flags
    }
}

impl Planned<'_> {
    pub(super) fn id(&self) -> TargetId {
        self.package.id_of(self.suite)
    }
}
