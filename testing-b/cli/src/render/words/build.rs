//! The sentences on how a side was built.

use crate::model::Both;
use crate::model::note::{BuildNote, LeftOut, Origin};

/// `names` are what the sentence calls the sides.
pub(super) fn sentence(note: &BuildNote, names: Both<&str>) -> String {
    let name_of = |origin: &Origin| match origin {
        Origin::Head => names.head,
        Origin::WorkingTree => "the working tree",
    };
    let cause =
        |error: &Option<String>| (error.clone()).unwrap_or("cargo has printed why".to_owned());
    match note {
        BuildNote::LeftOut { target, reason } => {
            format!("{target} is left out: {}", why_left_out(reason))
        }
        BuildNote::Borrowed {
            side,
            origin,
            targets,
            packages,
        } => {
            let packages = packages.iter().map(|name| format!("the package {name}"));
            let all = Vec::from_iter(targets.iter().map(ToString::to_string).chain(packages));
            format!(
                "{} borrows from {}: {}",
                names[*side],
                name_of(origin),
                all.join(", ")
            )
        }
        BuildNote::BorrowedFails {
            side,
            target,
            error,
        } => format!(
            "{} cannot build the borrowed {target}, so it goes without: {}",
            names[*side],
            cause(error)
        ),
        BuildNote::HarnessBorrowed { side, origin } => format!(
            "{} is built with the testing-b of {}, in place of its own",
            names[*side],
            name_of(origin)
        ),
        BuildNote::HarnessFails {
            side,
            origin,
            error,
        } => format!(
            "{} keeps its own testing-b, since it does not build with that of {}: {}",
            names[*side],
            name_of(origin),
            cause(error)
        ),
        BuildNote::MissingFeature { side, feature } => {
            format!(
                "{} has no feature `{feature}`, and is built without it",
                names[*side]
            )
        }
        BuildNote::BenchmarksDiffer {
            target,
            files,
            has_both: true,
        } => format!(
            "the benchmarks of {target} differ between {} and {}, in {files}, so {0} is also built \
             with those of {1}",
            names.base, names.head
        ),
        BuildNote::HeadSourceFails { target, error } => format!(
            "{} cannot build {target} as {} has it, so a change in its results may not be the \
             code's: {}",
            names.base,
            names.head,
            cause(error)
        ),
        BuildNote::BenchmarksDiffer { target, files, .. } => format!(
            "the benchmarks of {target} differ between {} and {}, in {files}, so a change in their \
             results may not be the code's; -benches=head gives both sides the same sources",
            names.base, names.head
        ),
        BuildNote::ConfigDiffers(file) => {
            format!(
                "{} has changed, and each side is built with its own",
                file.display()
            )
        }
        BuildNote::ConfigUntracked(file) => format!(
            "{} is not tracked, so both sides are built with it; `git add` makes it part of the change",
            file.display()
        ),
        BuildNote::CompilersDiffer(compilers) => format!(
            "{} is built with {}, and {} with {}",
            names.base, compilers.base, names.head, compilers.head
        ),
        BuildNote::SameCompiler { file, compiler } => {
            format!(
                "{} has changed, but both sides are built with {compiler}",
                file.display()
            )
        }
        BuildNote::SameVersion {
            dependency,
            version,
        } => format!(
            "the sides ask for different versions of {dependency}, but Cargo.lock is not tracked and \
             both got {version}, so that change is not measured"
        ),
        BuildNote::NotDefaultMembers(targets) => format!(
            "left out with the packages that are not default members: {}; give --workspace",
            Vec::from_iter(targets.iter().map(ToString::to_string)).join(", ")
        ),
        BuildNote::OutsideWorkspace(manifest) => format!(
            "a package of benchmarks outside the workspace is left out; give --manifest-path {}",
            manifest.display()
        ),
        BuildNote::OtherMembersChosen(packages) => format!(
            "the default packages have no benchmarks, so these are taken: {}",
            packages.join(", ")
        ),
        BuildNote::ProfileDiffers { profile, changes } => {
            let changes = changes.iter().map(|(key, values)| {
                let Both { base, head } =
                    values.each_ref().map(|it| it.as_deref().unwrap_or("unset"));
                format!("{key} from {base} to {head}")
            });
            format!(
                "the {profile} profile has changed, so {} is also built with that of {}: {}",
                names.base,
                names.head,
                Vec::from_iter(changes).join(", ")
            )
        }
        BuildNote::HeadProfileFails(error) => format!(
            "{} does not build with the profile of {}, so a change in the results may not be the \
             code's: {error}",
            names.base, names.head
        ),
        BuildNote::VersionsRaised { side, versions } => format!(
            "what {} borrows needs later versions than it had locked, so a change in these is not \
             measured: {}",
            names[*side],
            versions.join(", ")
        ),
        BuildNote::BaseExcused(error) => format!(
            "{} does not build, and every benchmark is accepted, so those of {} only had to run: \
             {error}",
            names.base, names.head
        ),
        BuildNote::NotCopied {
            files,
            megabytes,
            limit,
        } => format!(
            "each side gets copies of only {limit} MB of ignored files, so both use your own {files} \
             ({megabytes} MB), which they must not change"
        ),
        BuildNote::OtherWorkspaceChosen(manifest) => format!(
            "the workspace has no benchmarks, so those of {} are taken",
            manifest.display()
        ),
    }
}

fn why_left_out(reason: &LeftOut) -> String {
    match reason {
        LeftOut::RequiresFeatures(names) => {
            format!(
                "its required features are off; give --features {}",
                names.join(",")
            )
        }
        LeftOut::UnsupportedHarness(name) => format!(
            "its package uses {name}, and only criterion, divan, bencher and #[bench] can be adopted"
        ),
        LeftOut::NoKnownHarness => {
            "its `main` uses neither testing-b nor a released criterion, divan or bencher"
                .to_owned()
        }
        LeftOut::UnknownVersion {
            harness,
            version,
            known: [first, last],
            error,
        } => format!(
            "{harness} {version} is not among the known versions, {first} to {last}, and it fails \
             with: {error}"
        ),
    }
}
