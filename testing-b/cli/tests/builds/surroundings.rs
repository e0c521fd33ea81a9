//! Each side is a clean checkout, and all sides meet the same ignored files.

use std::fs;

use scratch::{Outcome, PACKAGE, Scratch, assert_has, cargo, executable};

/// An expression for the number in a file, or 0 if there is no such file.
fn number_in(path: &str) -> String {
    format!("std::fs::read_to_string({path}).map_or(0, |it| it.parse::<u64>().unwrap())")
}

#[test]
fn every_side_reads_the_ignored_files_and_none_changes_them() {
    let repo = Scratch::new();
    repo.write(".gitignore", "target\nCargo.lock\nout\ncorpus\nmade.rs\n");
    let script = r#"fn main() {
        std::fs::copy("cost.txt", "src/made.rs").unwrap();
        println!("cargo:rerun-if-changed=cost.txt");
    }"#;
    repo.write("build.rs", script).cost("include!(\"made.rs\")");
    let [corpus, fixture] = [r#""corpus/input""#, r#""target/fixture""#].map(number_in);
    let clear = r#"_ = std::fs::remove_dir_all("out/run"); std::fs::write("out/log", "").unwrap()"#;
    let ns = format!("{{ {clear}; app::NS + {corpus} + {fixture} }}");
    repo.bench("work", "Work", &ns);
    repo.write("cost.txt", "100").commit("v1");
    repo.write("cost.txt", "200").commit("v2");
    let users = [
        ("out/run/results", "mine"),
        ("out/log", "mine"),
        ("src/made.rs", "0"),
        ("corpus/input", "20"),
        ("target/fixture", "3"),
    ];
    for (path, text) in users {
        repo.write(path, text);
    }
    // The second time, what the build script wrote is gone, and it must run again.
    for line in ["v1", "v1", "v1 v2"] {
        let outcome = repo.diff(line);
        assert!(!outcome.is(1, "Work 123 223").stdout.contains("differ"));
    }
    for (path, text) in users {
        assert_eq!(repo.read(path), text);
    }
}

#[test]
fn nothing_that_one_comparison_wrote_is_left_for_the_next() {
    let repo = Scratch::new();
    repo.manifest("[workspace]\nmembers = ['crates/*']");
    repo.library("crates/kept", "kept", "");
    repo.library("crates/old", "old", "");
    let places =
        r#"["index", "../index", "target/index", concat!(env!("CARGO_TARGET_TMPDIR"), "/index")]"#;
    let cached = format!(
        "{places}.map(|path| {{
            _ = std::fs::File::create_new(path).map(|_| std::fs::write(path, app::NS.to_string()));
            {}
        }}).iter().sum()",
        number_in("path")
    );
    repo.bench("work", "Work", &cached);
    repo.commit("v1");
    repo.diff("").is(0, "Work 400 400");

    // The base must not get the folder of a member that it lacks.
    repo.git("rm -rq crates/old");
    repo.library("crates/new", "new", "");
    repo.write("crates/new/target/ignored", "").cost(200);
    repo.diff("").is(1, "Work 400 800");
}

#[test]
fn each_comparison_of_a_search_starts_clean() {
    let repo = Scratch::new();
    repo.write(".git/info/exclude", "input").write("input", "1");
    // A process logs whether it is the first to run in this tree.
    let log = repo.beside("log");
    let ns = format!(
        r#"{{
            use std::io::Write;
            if std::fs::File::create_new("mark").is_ok() {{
                let mut log = std::fs::File::options().append(true).create(true).open({log:?}).unwrap();
                write!(log, "<{{}}>", app::NS).unwrap();
            }}
            app::NS + {}
        }}"#,
        number_in("\"input\"")
    );
    repo.bench("work", "Work", &ns);
    for (tag, cost) in [("v1", 100), ("v2", 101), ("v3", 300)] {
        repo.cost(cost);
        repo.commit(tag);
    }
    let search = "bisect -format=json -budget=100ms -explain=none v1 v3";
    let outcome = Outcome::of(&mut repo.testb(search));
    assert_has(&outcome.stdout, &repo.git("rev-parse v3"));
    assert_has(&outcome.stdout, "301");
    let comparisons = outcome.stderr.matches("Comparison ").count();
    let firsts = fs::read_to_string(log).unwrap().matches('<').count();
    assert!(comparisons > 1 && firsts >= 2 * comparisons, "{firsts}");
}

#[test]
fn a_file_that_is_too_large_to_copy_is_named_and_must_not_change() {
    let repo = Scratch::new().with_variable("TESTING_B_COPY_MB", "1");
    let ns = r#"{
        if app::NS == 200 { std::fs::write("large", "").unwrap() }
        app::NS + std::fs::metadata("large").unwrap().len() / 1_000_000
    }"#;
    repo.bench("work", "Work", ns);
    repo.commit("v1");
    repo.write(".git/info/exclude", "large");
    repo.write("large", &"x".repeat(2_000_000));
    repo.diff("").is(0, "Work 102 102").notes("large (2 MB)");
    repo.cost(200);
    repo.diff("")
        .is_refused("large changed in your working tree");
}

#[test]
fn a_benchmark_that_runs_cargo_or_a_built_program_gets_its_own_sides() {
    let repo = Scratch::new();
    repo.manifest("[workspace]\nmembers = ['cli']");
    let main = "fn main() { std::process::exit(app::NS as i32) }";
    let manifest = PACKAGE.replace("app", "cli") + "[dependencies]\napp.path = '..'";
    repo.write("cli/Cargo.toml", &manifest);
    repo.write("cli/src/main.rs", main)
        .write("src/main.rs", main);
    let source = r#"fn main() {
        use std::process::Command;
        let target = std::env::var("CARGO_TARGET_DIR").unwrap();
        if !std::fs::exists(format!("{target}/debug/cli")).unwrap() {
            Command::new(env!("CARGO")).args(["build", "-p", "cli"]).output().unwrap();
        }
        let code = |path: &str| Command::new(path).status().unwrap().code().unwrap() as u64;
        testing_b::main(&[("Own", code("target/debug/app")), ("Built", code(&format!("{target}/debug/cli")))])
    }"#;
    repo.write("benches/work.rs", source).commit("v1");
    repo.cost(200);
    let mut command = repo.diff_command("");
    Outcome::of(command.env("CARGO_TARGET_DIR", repo.beside("shared")))
        .is(1, "Own 100 200, Built 100 200");

    // The user builds the program beforehand, with a build directory that all projects share.
    let shared = repo.beside("build");
    let repo = repo.with_variable("CARGO_BUILD_BUILD_DIR", shared);
    executable(
        repo.command(cargo())
            .args(["build", "--offline", "-p", "cli"]),
    );
    let run = r#"std::process::Command::new("target/debug/cli").status().unwrap()"#;
    repo.bench("work", "Prebuilt", &format!("{run}.code().unwrap() as u64"));
    repo.diff("-benches=head").is(1, "Prebuilt 100 200");
}
