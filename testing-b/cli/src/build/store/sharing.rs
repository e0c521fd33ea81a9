//! Compiles each dependency once, for all sides.
//!
//! Every side has a target directory of its own, because a binary may hold paths into it. Before a
//! side is built, it is given the files of the dependencies that another side has compiled. Cargo
//! then checks them as it would its own.
//!
//! Cargo names all files of a *unit*, which is one call of the compiler or of a build script, with
//! the unit's hash. Only units that are known not to be local are ever passed on: a local package
//! has the same hash on both sides, whatever its sources are.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Cache;
use crate::build::cargo::Messages;
use crate::system::files;

pub(super) const RECORD: &str = "shared-units.json";

/// The directory that holds one side's target directories.
#[derive(Clone)]
pub(in crate::build) struct BuildDir {
    pub(in crate::build) cache: Cache,
    pub(in crate::build) path: PathBuf,
    /// Those of other sides, whose compiled dependencies are taken over.
    pub(in crate::build) seeds: Vec<PathBuf>,
}

impl BuildDir {
    /// The target directory `name`, with what the seeds have compiled in theirs.
    pub(in crate::build) fn target_dir(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        for seed in &self.seeds {
            take_over(&path, &seed.join(name))
                .with_context(|| format!("cannot use {}", path.display()))?;
        }
        Ok(path)
    }
}

/// The hashes of a target directory's units that are not local.
#[derive(Default, Deserialize, Serialize)]
struct Shared {
    all: BTreeSet<String>,
    /// Those of the last build. With each unit, this has the units that it was compiled against.
    latest: BTreeSet<String>,
}

impl Shared {
    fn of(target_dir: &Path) -> Self {
        let text = fs::read(target_dir.join(RECORD)).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    fn save(&self, target_dir: &Path) -> Result<()> {
        fs::create_dir_all(target_dir)?;
        Ok(fs::write(
            target_dir.join(RECORD),
            serde_json::to_vec(self)?,
        )?)
    }
}

/// Notes which units of a build can serve other sides.
pub(in crate::build) fn record_shared(
    target_dir: &Path,
    built: &Messages,
    source_root: &Path,
) -> Result<()> {
    let mut shared = Shared::of(target_dir);
    shared.latest.clear();
    for artifact in &built.compiled {
        let is_local = artifact.package_id.repr.starts_with("path+")
            && artifact.manifest_path.starts_with(source_root);
        if !is_local {
            let scripts = built
                .scripts
                .iter()
                .filter(|s| s.package_id == artifact.package_id);
            let paths = artifact.filenames.iter().chain(scripts.map(|s| &s.out_dir));
            let names = paths
                .flat_map(|path| path.strip_prefix(target_dir))
                .flatten();
            shared
                .latest
                .extend(names.filter_map(hash_in).map(str::to_owned));
        }
    }
    shared.all.extend(shared.latest.iter().cloned());
    shared.save(target_dir)
}

/// Gives `target_dir` the dependencies of the last build in `seed`, if it lacks any.
fn take_over(target_dir: &Path, seed: &Path) -> Result<()> {
    let (mut own, offered) = (Shared::of(target_dir), Shared::of(seed).latest);
    if offered.is_subset(&own.all) {
        return Ok(());
    }
    let mut entries = unit_entries(seed)?;
    entries.retain(|(hash, _)| offered.contains(hash));
    // A crate links only with the very files that it was compiled against. So if the sides have each
    // compiled some unit, nothing of this side can stay.
    let modified = |path: PathBuf| fs::metadata(path).and_then(|file| file.modified()).ok();
    let is_rival = |(hash, path): &(String, PathBuf)| {
        own.all.contains(hash)
            && seed.join(path).is_file()
            && modified(seed.join(path)) != modified(target_dir.join(path))
    };
    if entries.iter().any(is_rival) {
        own = Shared::default();
        own.save(target_dir)?;
    }
    // Local units go too, since a dependency may have been compiled against one, by `[patch]`.
    for (hash, path) in unit_entries(target_dir)? {
        if !own.all.contains(&hash) {
            files::remove(&target_dir.join(path))?;
        }
    }
    for (_, path) in entries.iter().filter(|(hash, _)| !own.all.contains(hash)) {
        duplicate(&seed.join(path), &target_dir.join(path))?;
    }
    own.all.extend(offered);
    own.save(target_dir)
}

/// Has the build scripts of local packages run again, with an empty `OUT_DIR`. What they made may
/// depend on the commit in ways that they do not declare.
pub(in crate::build) fn forget_build_scripts(build_dir: &Path) -> Result<()> {
    for target_dir in fs::read_dir(build_dir).into_iter().flatten() {
        let target_dir = target_dir?.path();
        let shared = Shared::of(&target_dir);
        for (hash, path) in unit_entries(&target_dir)? {
            let path = target_dir.join(path);
            // In cargo's new layout every unit has an `out`, and only a script's run has a `run`.
            let is_run = match path.join("fingerprint").is_dir() {
                true => path.join("run").is_dir(),
                false => path.join("out").is_dir(),
            };
            if !shared.all.contains(&hash) && is_run {
                files::remove(&path)?;
            }
        }
    }
    Ok(())
}

/// The files and directories that are named after a unit: its hash, and the relative path.
fn unit_entries(target_dir: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(target_dir).min_depth(1).into_iter();
    while let Some(entry) = walk.next().filter(|_| target_dir.exists()) {
        let entry = entry?;
        let hash = entry.file_name().to_str().and_then(hash_in);
        if let Some(hash) = hash {
            found.push((
                hash.to_owned(),
                entry.path().strip_prefix(target_dir)?.into(),
            ));
        }
        if entry.file_type().is_dir() && (hash.is_some() || entry.file_name() == "incremental") {
            walk.skip_current_dir();
        }
    }
    Ok(found)
}

/// The hash in a name such as `libitoa-0123456789abcdef.rlib`.
fn hash_in(name: &str) -> Option<&str> {
    let hash = name.split('.').next()?.rsplit('-').next()?;
    (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}

/// Copies a file or a directory with its times, by which cargo judges it.
fn duplicate(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let source = entry.path();
        let copy: PathBuf = to.iter().chain(source.strip_prefix(from)?).collect();
        files::make_room(&copy)?;
        // The compiler replaces these, where other files may be written over.
        let is_library = (source.extension()).is_some_and(|kind| kind == "rlib" || kind == "rmeta");
        if entry.file_type().is_dir() {
            fs::create_dir(&copy)?;
        } else if entry.file_type().is_symlink() {
            files::symlink(&fs::read_link(source)?, &copy)?;
        } else if !is_library || fs::hard_link(source, &copy).is_err() {
            fs::copy(source, &copy)?;
            files::set_modified(&copy, entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}
