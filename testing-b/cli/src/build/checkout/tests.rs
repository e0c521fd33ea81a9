//! Random working trees, and random writes by each side.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};

use fastrand::Rng;
use proptest::prelude::*;
use scratch::Scratch;
use walkdir::WalkDir;

use super::*;
use crate::build::store::{Purpose, Slots};
use crate::model::{Both, Side};

/// Few names, so that paths meet. Git ignores those that start with `i`.
const NAMES: [&str; 5] = ["a", "b", "c", "i", "i2"];

#[derive(Debug, PartialEq)]
enum Seen {
    Folder,
    File(String, u32),
    Link(PathBuf),
}

fn random_path(rng: &mut Rng) -> PathBuf {
    PathBuf::from_iter((0..rng.usize(1..4)).map(|_| NAMES[rng.usize(..NAMES.len())]))
}

/// Does things below `top`, by relative paths and through any links. Many of them fail.
fn scribble(top: &Path, rng: &mut Rng, steps: usize, is_side: bool) {
    for _ in 0..steps {
        let (path, other) = (top.join(random_path(rng)), random_path(rng));
        let _ = fs::create_dir_all(path.with_file_name(""));
        let _ = match rng.u8(..if is_side { 14 } else { 11 }) {
            // All files have one length, so that it gives no change away.
            0..5 => fs::write(path, format!("{:08x}", rng.u32(..))),
            5 => fs::create_dir(path),
            6 => fs::remove_file(path),
            7 => fs::remove_dir_all(path),
            8 => fs::rename(top.join(other), path),
            9 => symlink(other, path),
            10 => symlink(top.join(other), path),
            11 => fs::hard_link(top.join(other), path),
            12 => fs::set_permissions(path, Permissions::from_mode(0o500)),
            _ => path.metadata().and_then(|before| {
                fs::write(&path, "in place")?;
                files::set_modified(&path, before.modified()?)
            }),
        };
    }
}

/// All below `top`. A link into `top` is given from there.
fn seen_in(top: &Path) -> BTreeMap<PathBuf, Seen> {
    let walk = WalkDir::new(top).min_depth(1).into_iter();
    let entries = walk.filter_entry(|it| it.file_name() != ".git" && it.file_name() != "target");
    let see = |entry: walkdir::DirEntry| {
        let (path, details) = (entry.path(), entry.metadata().unwrap());
        let seen = match fs::read_link(path) {
            Ok(to) => Seen::Link(to.strip_prefix(top).unwrap_or(&to).to_owned()),
            Err(_) if details.is_dir() => Seen::Folder,
            Err(_) => {
                let text = fs::read_to_string(path).unwrap();
                Seen::File(text, details.permissions().mode() & 0o700)
            }
        };
        (path.strip_prefix(top).unwrap().to_owned(), seen)
    };
    entries.map(Result::unwrap).map(see).collect()
}

fn checkout_of(repo: &Scratch, limit_mb: u64) -> Checkout {
    let exceptions = Exceptions {
        lockfile: None,
        shared: &[],
        target_dir: repo.root.join("target"),
    };
    Checkout {
        repository: Repository::around(&repo.root).unwrap(),
        here: None,
        start: PathBuf::new(),
        packages: Vec::new(),
        untracked_config: Vec::new(),
        target_dir: "target".into(),
        inventory: Arc::new(Inventory::take(&repo.root, &exceptions, limit_mb).unwrap()),
    }
}

/// `HEAD` and the working tree, as a new command lays them out.
fn sides_of(repo: &Scratch, checkout: &Checkout) -> Both<Tree> {
    repo.write("target/testb/.gitignore", "*");
    let cache = repo.root.join("target/testb");
    let commit = checkout.repository.commit("HEAD").unwrap();
    let mut slot = Slots::new(&cache)
        .unwrap()
        .take(&commit, Purpose::default());
    checkout.export(&mut slot, &commit).unwrap();
    let layouts = Both::new(slot.layout(), Layout(cache.join("wt")));
    let mut trees = layouts.map(|layout| checkout.tree(layout));
    checkout.lay_out_revision(&mut trees.base).unwrap();
    checkout.lay_out_working_tree(&mut trees.head).unwrap();
    trees
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 24, max_shrink_iters: 0, ..crate::seeded() })]

    #[test]
    fn whatever_the_sides_do_each_starts_clean_and_the_users_files_stay(seed: u64) {
        let (repo, rng) = (Scratch::empty(), &mut Rng::with_seed(seed));
        repo.write(".gitignore", "target\ni*\n").write("target/testb/.gitignore", "*");
        scribble(&repo.root, rng, 40, false);
        repo.commit("base");
        let tracked = Vec::from_iter(repo.git("ls-files").lines().map(PathBuf::from));
        let committed = seen_in(&repo.root);

        // The second time, the trees start from those of another working tree.
        for _ in 0..2 {
            scribble(&repo.root, rng, 20, false);
            let users = seen_in(&repo.root);
            let checkout = checkout_of(&repo, 1);
            let mut trees = sides_of(&repo, &checkout);
            let first = trees.each_ref().map(|tree| seen_in(&tree.top()));
            prop_assert_eq!(&first.head, &users);

            let is_ignored = |path: &Path| path.iter().any(|it| it.as_encoded_bytes()[0] == b'i');
            let is_covered = |path: &Path| tracked.iter().any(|it| path.starts_with(it));
            for (path, seen) in users.iter().filter(|(it, _)| is_ignored(it) && !is_covered(it)) {
                prop_assert_eq!(first.base.get(path), Some(seen), "{:?}", path);
            }
            for (path, seen) in first.base.iter().filter(|(_, it)| **it != Seen::Folder) {
                let source = if is_ignored(path) { &users } else { &committed };
                prop_assert_eq!(source.get(path), Some(seen), "{:?}", path);
            }
            prop_assert!(tracked.iter().all(|it| first.base.contains_key(it)));

            for side in Side::BOTH {
                let (top, tree) = (trees[side].top(), &mut trees[side]);
                // What a build writes lasts for as long as the build.
                scribble(&top, rng, 10, false);
                tree.finish_build(&[]).unwrap();
                let built = seen_in(&top);
                scribble(&top, rng, 40, true);
                tree.restore().unwrap();
                prop_assert_eq!(seen_in(&top), built);
                scribble(&top, rng, 40, true);
            }
            prop_assert_eq!(&seen_in(&repo.root), &users);
            drop(trees);
            let second = sides_of(&repo, &checkout_of(&repo, 1));
            prop_assert_eq!(second.map(|tree| seen_in(&tree.top())), first);
        }
    }
}

#[test]
fn only_the_largest_files_are_shared_and_a_change_to_one_is_an_error() {
    let repo = Scratch::empty();
    repo.write(".gitignore", "target\ndata\n").commit("base");
    let large = "x".repeat(1_000_000);
    repo.write("data/small", "mine").write("data/large", &large);
    repo.write("data/removed", &large);
    let checkout = checkout_of(&repo, 1);
    let trees = sides_of(&repo, &checkout);
    assert_eq!(Tree::differences(trees.each_ref()), []);
    let data = trees.base.top().join("data");
    assert_eq!(fs::read_to_string(data.join("large")).unwrap(), large);

    fs::write(data.join("small"), "the side's").unwrap();
    fs::remove_file(data.join("removed")).unwrap();
    checkout.check_users_files().unwrap();
    assert_eq!(repo.read("data/small"), "mine");
    assert_eq!(repo.read("data/removed"), large);

    fs::write(data.join("large"), "the side's").unwrap();
    let error = checkout.check_users_files().unwrap_err().to_string();
    assert!(error.starts_with("data/large changed"), "{error}");
    drop(trees);
    assert!(!data.join("large").exists());
}

#[test]
fn an_ignored_product_never_looks_newer_than_its_source() {
    let repo = Scratch::empty();
    repo.write(".gitignore", "target\n*.o\n");
    repo.write("a.c", "old").commit("base");
    for text in ["new", "newer", "linked"] {
        repo.write("a.c", text).write("a.o", text);
        if text == "linked" {
            symlink("a.c", repo.root.join("link.o")).unwrap();
        }
        let top = sides_of(&repo, &checkout_of(&repo, 1)).base.top();
        let time = |name| top.join(name).metadata().unwrap().modified().unwrap();
        assert!(time("a.o") < time("a.c"));
    }
}

#[test]
fn a_copy_takes_what_it_is_given_and_writes_through_no_link() {
    let (repo, outside) = (Scratch::empty(), tempfile::tempdir().unwrap());
    let other = Scratch::empty();
    fs::write(outside.path().join("input"), "the user's").unwrap();
    fs::write(outside.path().join("other"), "kept").unwrap();
    symlink(outside.path(), repo.root.join("data")).unwrap();
    repo.write(".gitignore", "target\nignored\n");
    repo.write("set/old", "").commit("base");
    repo.write("set/ignored", "shared");
    other.write("data/input", "new").write("set/new", "");
    let trees = sides_of(&repo, &checkout_of(&repo, 1));
    let given = ["data/input", "set"].map(|it| (Path::new(it), &*other.root));
    let top = trees.base.copy(0, &given, &[]).unwrap().top();
    let read = |top: &Path, path| fs::read_to_string(top.join(path)).unwrap_or("none".into());
    assert_eq!(read(outside.path(), "input"), "the user's");
    assert_eq!(
        [
            "data/input",
            "data/other",
            "set/old",
            "set/new",
            "set/ignored"
        ]
        .map(|it| read(&top, it)),
        ["new", "kept", "none", "", "shared"]
    );
}
