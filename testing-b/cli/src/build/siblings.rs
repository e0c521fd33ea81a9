//! Programs that a benchmark expects under `target`, and that `cargo bench` does not build.
//!
//! The user has built such a program beforehand, from the working tree. Each side needs its own.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use super::cargo::Messages;
use super::workspace::{Kind, Package, Target, Workspace};
use super::{Build, BuildError, Result, Selection, store};

/// Its target directory, beside those of the benchmarks.
const DIRECTORY: &str = "siblings";
/// Cargo's profiles, each with its folder in a target directory.
const PROFILES: [(&str, &str); 2] = [("release", "release"), ("dev", "debug")];

impl Build {
    /// Builds each program that a benchmark's source names, and that the user has in `users_dir`.
    pub(super) fn add_siblings(&mut self, users_dir: &Path, selection: &Selection) -> Result<()> {
        let (workspace, Some(directory)) = (&self.workspace, &self.directory) else {
            return Ok(());
        };
        for (package, target) in named_programs(workspace) {
            for (profile, folder) in PROFILES {
                let path = Path::new(folder).join(format!("{}{EXE_SUFFIX}", target.name));
                let place = workspace.target_dir.join(&path);
                if !users_dir.join(&path).exists() || self.programs.iter().any(|it| it.0 == place) {
                    continue;
                }
                let features = selection
                    .feature_names()
                    .filter(|it| package.has_feature(it));
                let features = features.chain(target.required_features.iter().map(String::as_str));
                let mut flags = vec![
                    format!("--package={}", package.id),
                    format!("--bin={}", target.name),
                    format!("--profile={profile}"),
                ];
                flags.extend(features.map(|it| format!("--features={it}")));
                flags.extend(selection.offline.then(|| "--offline".to_owned()));
                let target_dir = directory.target_dir(DIRECTORY)?;
                let messages = Messages::of(self.cargo.build_in(&target_dir, &flags), false)?;
                store::record_shared(&target_dir, &messages, &workspace.root)?;
                if !messages.has_succeeded {
                    return Err(BuildError::Compile(messages.failure(workspace)));
                }
                let built = messages.programs().find(|it| it.ends_with(&path));
                self.programs.extend(built.map(|it| (place, it.to_owned())));
            }
        }
        Ok(())
    }
}

/// The workspace's programs whose names are a string in a suite, or a part of a path there.
fn named_programs(workspace: &Workspace) -> impl Iterator<Item = (&Package, &Target)> {
    let targets = (workspace.packages.iter()).flat_map(|p| p.targets.iter().map(move |it| (p, it)));
    targets.filter(|(_, target)| {
        let mut names = workspace.suites().map(|(_, suite)| &suite.sources.names);
        target.kind == Kind::Bin && names.any(|it| it.in_paths.contains(&target.name))
    })
}
