//! What the two sides of a comparison have alike, and what each has of its own.

use std::fs;
use std::process::Command;

use scratch::{BENCH, Outcome, PACKAGE, Scratch, constant};

#[test]
fn neither_side_has_longer_paths() {
    let repo = Scratch::new();
    let paths = r#"[
        env!("CARGO_MANIFEST_DIR").into(), env!("CARGO_TARGET_TMPDIR").into(), file!().into(),
        std::env::current_dir().unwrap(), std::env::current_exe().unwrap(),
    ]"#;
    let length =
        "|it: &std::path::PathBuf| (it.as_os_str().len() + 1000 * it.iter().count()) as u64";
    repo.bench(
        "work",
        "Work",
        &format!("{paths}.iter().map({length}).sum()"),
    );
    repo.commit("v1");
    let report = repo.diff("").exits(0).report();
    assert_eq!(report["results"][0]["base"], report["results"][0]["head"]);
    assert!(report["results"][0]["base"].as_f64().unwrap() > 1000.0);
}

#[test]
fn the_head_has_what_the_working_tree_has() {
    let repo = Scratch::new();
    let count = r#"["tracked", "untracked", "ignored"].iter().flat_map(std::fs::read_dir).flatten()
        .map(|file| std::fs::read(file.unwrap().path()).unwrap().len() as u64).sum::<u64>()"#;
    repo.bench("work", "Work", &format!("app::NS + {count}"));
    repo.write(".git/info/exclude", "ignored");
    repo.write("tracked/one", "1").write("tracked/two", "22");
    repo.commit("v1");
    let diff = |expected| _ = repo.diff("-benches=own -threshold=50").is(0, expected);
    repo.write("untracked/four", "4444")
        .write("ignored/eight", "88888888");
    diff("Work 111 115");
    assert!(repo.root.join("Cargo.lock").exists());
    for file in ["tracked/two", "untracked/four"] {
        fs::remove_file(repo.root.join(file)).unwrap();
    }
    repo.cost(110);
    diff("Work 111 119");
    assert_eq!(repo.read("ignored/eight"), "88888888");
}

#[test]
fn each_side_has_its_own_toolchain_unless_one_is_asked_for() {
    let Ok(which) = Command::new("rustup").args(["which", "rustc"]).output() else {
        return;
    };
    let repo = Scratch::new();
    let rustc = String::from_utf8(which.stdout).unwrap();
    // It is also too old to print the host's name.
    let script = format!(
        "case \"$*\" in --version) echo rustc pinned;; *host-tuple*) exit 1;; \
         -vV) '{0}' -vV; echo pinned;; \
         *) exec '{0}' \"$@\" --cfg=pinned;; esac",
        rustc.trim()
    );
    repo.script("../pinned/bin/rustc", &script);
    repo.write("../pinned/lib/.keep", "");
    repo.cost("100 + 100 * cfg!(pinned) as u64");
    let pin = format!("toolchain.path = {:?}", repo.beside("pinned"));
    repo.write("rust-toolchain.toml", &pin).commit("v1");
    repo.write("rust-toolchain.toml", "toolchain.path = '/nowhere'")
        .commit("v2");
    repo.git("rm -q rust-toolchain.toml");
    repo.commit("v3");

    let diff = |line, source: &str| {
        let mut command = repo.diff_command(line);
        command.env_remove("RUSTUP_TOOLCHAIN").env_remove("RUSTC");
        Outcome::of(command.env("RUSTUP_TOOLCHAIN_SOURCE", source))
    };
    diff("v3 v1", "default")
        .is(1, "Work 100 200")
        .notes("the head with rustc pinned");
    diff("v2", "default").is_refused("`cargo +TOOLCHAIN testb` builds both sides with one");
    diff("v1", "cli")
        .is(0, "Work 100 100")
        .notes("but both sides are built with rustc");
}

#[test]
fn a_missing_toolchain_is_installed() {
    let repo = Scratch::new();
    let sysroot = Outcome::of(repo.command("rustc").arg("--print=sysroot")).stdout;
    // As from 1.30 on, only `toolchain install` installs.
    let script = format!(
        "installed=\"$0.installed\"
         case $1 in
         toolchain) [ -e rust-toolchain.toml ] && touch \"$installed\";;
         which) [ ! -e rust-toolchain.toml ] || [ -e \"$installed\" ] || {{ echo not installed >&2; exit 1; }}
             echo '{}/bin/rustc';;
         esac",
        sysroot.trim()
    );
    repo.script("../bin/rustup", &script);
    repo.write("rust-toolchain.toml", "toolchain.channel = '1.0.0'")
        .commit("v1");
    repo.git("rm -q rust-toolchain.toml");
    let path = format!(
        "{}:{}",
        repo.beside("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let diff = |mut command: Command| {
        command.env("PATH", &path).env_remove("RUSTUP_AUTO_INSTALL");
        Outcome::of(command.env("RUSTUP_TOOLCHAIN_SOURCE", "default"))
    };
    diff(repo.diff_command("")).is_refused("not installed");
    diff(repo.tool("diff -format=json -budget=100ms --profile=dev")).is(0, "Work 100 100");
}

#[test]
fn each_side_takes_arguments_of_its_own() {
    let repo = Scratch::new();
    repo.manifest("[features]\nslow = []");
    repo.cost("100 + 100 * cfg!(feature = \"slow\") as u64 + cfg!(debug_assertions) as u64");
    repo.commit("v1");
    let mut command = repo.diff_command("-head-cargo=--features=slow");
    command.args([
        "-base-cargo",
        "--config 'profile.dev.debug-assertions = false'",
    ]);
    Outcome::of(&mut command).is(1, "Work 100 201");
    repo.diff("-base-cargo=--features=typo")
        .is_refused("no feature `typo`");
    repo.diff("-head-cargo=--bench=work")
        .is_refused("it takes +TOOLCHAIN, --features");
}

#[test]
fn a_workspace_that_has_moved_is_found_with_its_configuration() {
    let repo = Scratch::empty();
    repo.library(
        "../harness",
        "testing-b",
        include_str!("../data/stub-harness.rs"),
    );
    let manifest = [PACKAGE, BENCH].concat().replace("../", "../../");
    repo.write("old/Cargo.toml", &manifest)
        .write(
            "old/.cargo/config.toml",
            "build.rustflags = ['--cfg=tuned']",
        )
        .write("old/src/lib.rs", &constant("100 + cfg!(tuned) as u64"))
        .write("old/benches/work.rs", &scratch::bench("Work", "app::NS"))
        .commit("v1");
    repo.git("mv old new");
    repo.write("new/src/lib.rs", &constant("200 + cfg!(tuned) as u64"));
    Outcome::of(repo.diff_command("").current_dir(repo.root.join("new"))).is(1, "Work 101 201");
}
