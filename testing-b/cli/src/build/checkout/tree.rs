//! The directory in which one side is built and run.
//!
//! This is the home of a comparison's first rule: **each side is a clean checkout, and all sides meet
//! the same surroundings.** A tree holds
//!
//! 1. the side's own files: a commit's, or those of the working tree,
//! 2. the user's [surroundings](super::inventory), wherever the side has no file of its own,
//! 3. what this side's build has made of those,
//!
//! and nothing else. All are copies, and no link leads back to the working tree, so a side may do to
//! them what it likes. Whatever it does is undone before the next comparison.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::contents::{self, Contents, Entry};
use super::inventory::Inventory;
use super::mirror::Mirror;
use super::paths::Repointing;
use crate::build::sources::{files_in, is_cache};
use crate::build::store::{self, Layout};
use crate::model::Both;
use crate::system::files;

/// What git and cargo keep for themselves. They make these again if they must, unlike a build script.
const BOOKKEEPING: [&str; 4] = [".git", "Cargo.lock", ".rustc_info.json", "CACHEDIR.TAG"];

pub(in crate::build) struct Tree {
    layout: Layout,
    inventory: Arc<Inventory>,
    mirror: Mutex<Mirror>,
    contents: Contents,
    /// The entries that are not surroundings, and so may differ from another side's.
    own: HashSet<Arc<Path>>,
}

impl Tree {
    pub(super) fn new(layout: Layout, inventory: Arc<Inventory>) -> Self {
        Self {
            mirror: Mutex::new(Mirror::open(layout.tree(), layout.record())),
            contents: Contents::default(),
            own: HashSet::new(),
            layout,
            inventory,
        }
    }

    pub(in crate::build) fn top(&self) -> PathBuf {
        self.layout.tree()
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Makes it a clean checkout of `own`, the side's files, which lie in `source`. `config_files` are
    /// those of Cargo's configuration.
    pub(super) fn lay_out(
        &mut self,
        own: Contents,
        source: &Path,
        config_files: &[PathBuf],
    ) -> Result<()> {
        self.own = own.keys().cloned().collect();
        self.contents = own;
        for (path, entry) in &self.inventory.surroundings {
            // Cargo would take the folder of a package that the side lacks for a broken member.
            let is_package = *entry == Entry::Folder && self.inventory.has_package(path);
            if !is_package && contents::has_room(&self.contents, path) {
                (self.contents.entry(Arc::clone(path))).or_insert_with(|| entry.clone());
            }
        }
        let repointing = Repointing {
            root: &self.inventory.root,
            source,
            tree: &self.layout.tree(),
        };
        repointing.apply(&mut self.contents, config_files)?;

        // Cargo would not know that what a build script wrote here is gone.
        if self.layout.build_mark().exists() {
            store::forget_build_scripts(&self.layout.build_dir())?;
        }
        self.restore()?;
        Ok(fs::write(self.layout.build_mark(), "")?)
    }

    /// Takes what the build has written as part of the side. `programs` are files that it has made
    /// elsewhere, each with its place in the side's `target_dir`.
    pub(in crate::build) fn finish_build(&mut self, programs: &[(PathBuf, PathBuf)]) -> Result<()> {
        let (top, kept) = (self.top(), self.layout.made_by_build());
        files::remove(&kept)?;
        let mut made = Vec::new();
        let mirror = self.mirror.get_mut().expect("nothing panics with the lock");
        let proofs = mirror.compare(&self.contents, &mut |found| {
            let mut entry = found.entry();
            if let Some(Entry::Copy(_)) = entry {
                files::make_room(&kept.join(found.path))?;
                fs::copy(top.join(found.path), kept.join(found.path))?;
                entry = Entry::at(&kept.join(found.path));
            }
            made.extend(entry.map(|entry| (Arc::<Path>::from(found.path), entry)));
            Ok(true)
        })?;
        let mut changed = Vec::from_iter(made.iter().map(|(path, _)| Arc::clone(path)));
        let mut proofs = proofs.into_iter();
        self.contents.retain(|path, entry| {
            let is_there = proofs.next().flatten().is_some();
            let is_unreadable =
                || matches!(&*entry, Entry::Copy(it) if fs::File::open(it.path(path)).is_err());
            changed.extend((!is_there && !is_unreadable()).then(|| Arc::clone(path)));
            is_there
        });
        self.contents.extend(made);
        changed.retain(|path| {
            !path
                .iter()
                .any(|name| BOOKKEEPING.iter().any(|it| name == *it))
        });
        if changed.is_empty() {
            files::remove(&self.layout.build_mark())?;
        }
        self.own.extend(changed);

        for (place, file) in programs {
            if let Some(Entry::Copy(original)) = Entry::at(file) {
                self.add(place, Entry::Copy(original))?;
            }
        }
        Ok(())
    }

    /// Another tree with the same files, in which commands run without disturbing the benchmarks.
    ///
    /// Over its own files it has each of `given`, a path with the top of the files to take it from.
    /// It has copies of all that lies in `written`, however large.
    pub(in crate::build) fn copy(
        &self,
        number: usize,
        given: &[(&Path, &Path)],
        written: &[&Path],
    ) -> Result<Self> {
        let mut copy = Self::new(self.layout.of_copy(number), Arc::clone(&self.inventory));
        (copy.contents, copy.own) = (self.contents.clone(), self.own.clone());
        let top = self.top();
        for &(path, root) in given {
            // A link may lead to the user's own files, so what is given cannot be written through it.
            for above in Vec::from_iter(path.ancestors().skip(1)).into_iter().rev() {
                if let Some(Entry::Link(_)) = copy.contents.get(above) {
                    copy.replace(above, &top)?;
                }
            }
            copy.replace(path, root)?;
        }
        Repointing::between(&top, &copy.top()).apply(&mut copy.contents, &[])?;
        for (path, entry) in &mut copy.contents {
            if let Entry::Large(original) = entry
                && written.iter().any(|it| path.starts_with(it))
            {
                *entry = Entry::Copy(original.clone());
            }
        }
        copy.restore()?;
        Ok(copy)
    }

    /// Puts what `root` has at `path` in place of its own files there. The surroundings stay.
    fn replace(&mut self, path: &Path, root: &Path) -> Result<()> {
        let mut new = Contents::default();
        let (place, top) = (root.join(path), self.top());
        if place.is_dir() {
            contents::add(&mut new, path, Entry::Folder);
            contents::walk(root, path, &mut |found| {
                let is_built = found.details.is_dir() && is_cache(&root.join(found.path));
                if let Some(entry) = found.entry().filter(|_| !is_built) {
                    contents::add(&mut new, found.path, entry);
                }
                Ok(!is_built)
            })?;
        } else if let Some(entry) = Entry::behind(&place) {
            contents::add(&mut new, path, entry);
        }
        Repointing::between(root, &top).apply(&mut new, &[])?;
        self.contents.retain(|at, entry| match entry {
            _ if !at.starts_with(path) => true,
            Entry::Folder => new.get(at).is_none_or(|it| *it == Entry::Folder),
            Entry::Link(_) if **at == *path => false,
            _ => !self.own.contains(at),
        });
        // A file may have taken the place of a folder.
        let mut kept = Contents::default();
        for (at, entry) in std::mem::take(&mut self.contents) {
            if contents::has_room(&kept, &at) {
                kept.insert(at, entry);
            }
        }
        self.contents = kept;
        for (at, entry) in new {
            if !self.contents.contains_key(&at) {
                contents::add(&mut self.contents, &at, entry);
                self.own.insert(at);
            }
        }
        Ok(())
    }

    /// Gives it an empty folder, unless it has something at `place`.
    pub(in crate::build) fn add_folder(&mut self, place: &Path) -> Result<()> {
        self.add(place, Entry::Folder)
    }

    fn add(&mut self, place: &Path, entry: Entry) -> Result<()> {
        let from = self.contents.len();
        if let Ok(path) = place.strip_prefix(self.top()) {
            contents::add(&mut self.contents, path, entry);
        }
        let mirror = self.mirror.get_mut().expect("nothing panics with the lock");
        (self.contents.iter().skip(from)).try_for_each(|(path, entry)| mirror.add(path, entry))
    }

    /// Undoes all that has happened to it since it was laid out or built.
    pub(in crate::build) fn restore(&self) -> Result<()> {
        self.layout.remove_leftovers()?;
        let mut mirror = self.mirror.lock().expect("nothing panics with the lock");
        mirror.update(&self.contents, &self.own)
    }

    /// Whether the file at `place` is one of the surroundings.
    pub(in crate::build) fn is_shared(&self, place: &Path) -> bool {
        let path = place.strip_prefix(self.top());
        path.is_ok_and(|it| self.contents.contains_key(it) && !self.own.contains(it))
    }

    /// The size of its copies.
    pub(in crate::build) fn bytes(&self) -> u64 {
        let size = |entry: &Entry| match entry {
            Entry::Copy(original) => original.bytes,
            _ => 0,
        };
        self.contents.values().map(size).sum()
    }

    /// The files that differ between two trees, by their absolute paths. One tree may lack the file.
    pub(in crate::build) fn differences(trees: Both<&Self>) -> Vec<Both<PathBuf>> {
        let tops = trees.map(Self::top);
        let mut paths = BTreeSet::new();
        for tree in trees {
            let top = tree.top();
            let own = tree
                .own
                .iter()
                .filter(|it| !it.iter().any(|it| it == ".git"));
            for path in own {
                match tree.contents.get(path) {
                    Some(Entry::Folder) => {}
                    Some(Entry::Link(_)) => paths.extend(
                        files_in(&top.join(path))
                            .filter_map(|it| Some(it.strip_prefix(&top).ok()?.to_owned())),
                    ),
                    _ => _ = paths.insert(path.to_path_buf()),
                }
            }
        }
        let differ = |files: &Both<PathBuf>| {
            // A link may lead both sides to one file, or each to its copy of the same surroundings.
            let real = files.each_ref().map(|it| files::real(it));
            let inner = Both::from_fn(|side| real[side].strip_prefix(&tops[side]).ok());
            let is_shared = Both::from_fn(|side| trees[side].is_shared(&real[side]));
            real.base != real.head
                && !(inner.base == inner.head && is_shared.base && is_shared.head)
                && (files.base.is_file() || files.head.is_file())
                && !files::are_equal(&files.base, &files.head)
        };
        let both = paths
            .iter()
            .map(|path| tops.each_ref().map(|top| top.join(path)));
        both.filter(differ).collect()
    }
}

/// A second name would keep a large file on the disk after the user has deleted it.
impl Drop for Tree {
    fn drop(&mut self) {
        let top = self.top();
        for (path, entry) in &self.contents {
            if matches!(entry, Entry::Large(_)) && files::stays_in(&top, &top.join(path)) {
                let _ = fs::remove_file(top.join(path));
            }
        }
    }
}
