//! Whole projects: what is adopted and what is left out, how it is built, and comparisons.

use std::ops::Deref;

use scratch::{Outcome, Scratch, assert_has};

use crate::{column, names, project, suites};

const CRITERION: &str = "criterion = { version = '0.8', default-features = false }";
const ATTRIBUTE_SUITE: &str = "#![feature(test)]\nextern crate test;\n\
    #[bench] fn attribute(b: &mut test::Bencher) { b.iter(|| vec![0_u8; 8]) }";

/// A package with suites for other harnesses.
struct Project(Scratch);

impl Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Project {
    fn new(name: &str) -> Self {
        let project = project(name);
        project.write("src/lib.rs", "").write(".gitignore", "");
        Self(project)
    }

    /// `own_mains` are the bench targets with `harness = false`.
    fn manifest(&self, own_mains: &[&str], dev_dependencies: &str) -> &Self {
        let mut text = "[workspace]\n[package]\nname = 'app'\nedition = '2024'\n".to_owned();
        for name in own_mains {
            text += &format!("[[bench]]\nname = '{name}'\nharness = false\n");
        }
        self.write(
            "Cargo.toml",
            &format!("{text}[dev-dependencies]\n{dev_dependencies}\n"),
        );
        self
    }

    /// A criterion suite with one benchmark, named after its target.
    fn criterion_suite(&self, name: &str, body: &str) -> &Self {
        let source = format!(
            "fn declare(c: &mut criterion::Criterion) {{ c.bench_function({name:?}, |b| {{ {body} }}); }}\n\
             criterion::criterion_group!(group, declare);\ncriterion::criterion_main!(group);"
        );
        self.write(&format!("benches/{name}.rs"), &source);
        self
    }

    fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.testb(&format!("-cpu=1 -benchtime=10x -benchmem {arguments}")))
    }
}

#[test]
fn a_target_that_cannot_be_adopted_is_named_and_the_others_run() {
    let project = Project::new("mixed");
    project.library("../iai", "iai", "");
    let future = "[workspace]\n[package]\nname = 'criterion'\nversion = '0.99.0'";
    (project.write("../future/Cargo.toml", future))
        .write("../future/src/lib.rs", "")
        .commit_in("../future");
    let iai = "iai.path = '../iai'";
    let git_url = format!("file://{}", project.beside("future").display());
    let own_mains = ["familiar", "novel", "other"];
    (project.manifest(&own_mains, &format!("{iai}\ncriterion.git = {git_url:?}")))
        .criterion_suite("familiar", "b.iter(|| 1)")
        .criterion_suite("novel", "b.iter_in_a_new_way()")
        .write("benches/other.rs", "fn main() { panic!() }")
        .write("benches/attribute.rs", ATTRIBUTE_SUITE);
    let run = project.run("").exits(0);
    assert_eq!(names(&run), ["Attribute", "Familiar"]);
    let notes = run.stderr;
    assert_has(
        &notes,
        "app/novel is left out: criterion 0.99.0 is not among",
    );
    assert_has(&notes, "fails with: no method named `iter_in_a_new_way`");
    assert_has(&notes, "app/other is left out: its package uses iai");

    // With iai alone, its targets are not even built.
    let run = project.manifest(&own_mains, iai).run("").exits(0);
    assert_eq!(names(&run), ["Attribute"]);
    assert_has(
        &run.stderr,
        "app/familiar is left out: its package uses iai",
    );
}

#[test]
fn a_mistake_in_a_suite_is_an_error() {
    let project = Project::new("mistaken");
    (project.manifest(&["typo"], CRITERION)).criterion_suite("typo", "b.itr(|| 1)");
    let errors = project.run("").exits(1).stderr;
    assert_has(&errors, "no method named `itr`");
    assert_has(&errors, "built against testing-b's stand-in");

    let run = project
        .criterion_suite("typo", "let _ = b;")
        .run("")
        .exits(1);
    assert_has(&run.stdout, "called none of the `iter` methods");
}

#[test]
fn all_suites_run_unless_the_flag_says_otherwise() {
    let project = Project(project("ported").with_real_harness());
    let native = scratch::on_fake_clock(&[("Native", "b.iter(|| spend(1))")]);
    (project.manifest(&["native"], "testing-b.path = '../harness'"))
        .write("src/lib.rs", "")
        .write("benches/native.rs", &native)
        .write("benches/attribute.rs", ATTRIBUTE_SUITE);

    let names = |flags| names(&project.run(flags).exits(0));
    assert_eq!(names("-adopt=auto"), ["Native"]);
    assert_eq!(names(""), ["Attribute", "Native"]);
    assert_eq!(names("--bench-target attribute"), ["Attribute"]);
    project
        .run("-adopt=never --bench-target attribute")
        .exits(1);
}

#[test]
fn a_crate_that_only_criterion_needed_is_compiled_once_the_suite_does() {
    let project = Project::new("growing");
    (project.manifest(&["suite"], CRITERION)).criterion_suite("suite", "b.iter(|| 1)");
    project.run("").exits(0);

    // With the features that criterion gives it, this is the very unit that was emptied.
    (project.manifest(&["suite"], &format!("{CRITERION}\noorandom = '11'")))
        .criterion_suite("suite", "b.iter(|| oorandom::Rand32::new(1).rand_u32())");
    assert_eq!(names(&project.run("").exits(0)), ["Suite"]);
}

#[test]
fn the_projects_own_build_settings_do_not_get_in_the_way() {
    let project = Project::new("configured");
    let config = "profile.dev.lto = 'thin'\nprofile.dev.panic = 'abort'\n\
                  build.rustflags = ['-Dwarnings']\n\
                  source.crates-io.replace-with = 'vendored'\nsource.vendored.directory = 'vendor'";
    (project.manifest(&[], ""))
        .write(".cargo/config.toml", config)
        .write("vendor/.keep", "")
        .write("benches/attribute.rs", ATTRIBUTE_SUITE);
    assert_eq!(column(&project.run("").exits(0), "B/op"), ["Attribute=8"]);
}

#[test]
fn benchmarks_in_a_library_may_need_a_feature_and_use_its_allocator() {
    let project = Project::new("gated");
    let library = "#![cfg_attr(feature = \"unstable\", feature(test))]\n\
                   #[global_allocator] static OWN: std::alloc::System = std::alloc::System;\n\
                   #[cfg(feature = \"unstable\")] pub mod timing;";
    let module = "extern crate test;\n\
                  pub fn helper(b: &mut test::Bencher) { b.iter(|| vec![1_u8; 8]) }\n\
                  #[bench] fn inside(b: &mut test::Bencher) { helper(b) }";
    let outside = "#![feature(test)]\nextern crate test;\n\
                   #[cfg(feature = \"unstable\")]\n\
                   #[bench] fn outside(b: &mut test::Bencher) { app::timing::helper(b) }";
    (project.manifest(&[], "[features]\nunstable = []"))
        .write("src/lib.rs", library)
        .write("src/timing/mod.rs", module)
        .write("benches/outside.rs", outside);
    assert_has(&project.run("").exits(1).stderr, "give --features");

    let run = project.run("--features unstable").exits(0);
    assert_eq!(names(&run), ["Timing/Inside", "Outside"]);
    let counted = ["Timing/Inside=8", "Outside=8"];
    assert_eq!(column(&run, "B/op"), counted);

    // The allocator is then in one unit with its callers, which must not inline it.
    let profile = "[profile.dev]\nopt-level = 2\nlto = true\ndebug = false";
    project.manifest(&[], &format!("[features]\nunstable = []\n{profile}"));
    let run = project.run("--features unstable").exits(0);
    assert_eq!(column(&run, "B/op"), counted);
}

#[test]
fn revisions_with_different_criterions_are_compared() {
    let project = Project::new("history");
    let body = "b.iter(|| 1); b.iter_custom(|n| std::time::Duration::from_micros(n * app::COST))";
    (project.manifest(&["suite"], "criterion = '0.3'"))
        .criterion_suite("suite", body)
        .write("src/lib.rs", "pub const COST: u64 = 100;");
    project.run("").exits(0);
    project.commit_in(".");
    (project.manifest(&["suite"], CRITERION)).write("src/lib.rs", "pub const COST: u64 = 120;");
    project.run("").exits(0);
    project.commit_in(".");

    let line = "diff HEAD~1 HEAD -cpu=1 -format=json -explain=none";
    let report = Outcome::of(&mut project.testb(line)).exits(1).report();
    let time = &report["results"][0];
    assert_eq!(time["name"], "BenchmarkSuite");
    assert_eq!(time["verdict"], "worse");
    assert!(
        (time["change"].as_f64().unwrap() - 20.0).abs() < 0.01,
        "{time}"
    );
    assert_eq!(project.git("status --porcelain --ignored"), "");
}

#[test]
fn the_gate_judges_a_suites_own_measurement() {
    let project = Project::new("measurement");
    let suite = std::fs::read_to_string(suites().join("modern/benches/own_main.rs")).unwrap();
    let suite = suite.replace("modern::allocate(8)", "()");
    (project.manifest(&["suite"], CRITERION))
        .write(
            "benches/suite.rs",
            &suite.replace("tick(3)", "tick(app::TICKS)"),
        )
        .write("src/lib.rs", "pub const TICKS: u64 = 100;");
    project.run("").exits(0);
    project.commit_in(".");
    project.write("src/lib.rs", "pub const TICKS: u64 = 110;");

    let report = project.diff("-cpu=1 -bench=Ticks/iter").exits(1).report();
    let results = report["results"].as_array().unwrap();
    assert!(results.iter().all(|row| row["unit"] != "ns/op"), "{report}");
    assert_eq!(results[0]["unit"], "half-ticks/op");
    assert_eq!(results[0]["verdict"], "worse");
    assert_eq!(results[0]["head"], 220.0);
}

/// The suite links only if the compiler knows what the routine has captured, as it does under libtest.
#[test]
fn a_loop_hides_no_more_from_the_compiler_than_its_own_harness() {
    let project = Project::new("captures");
    let suite = "#![feature(test)]\nextern crate test;\n\
        unsafe extern \"C\" { safe fn undefined(); }\n\
        #[bench] fn seen(b: &mut test::Bencher) {\n\
        let is_hidden = false; b.iter(|| if is_hidden { undefined() }) }";
    let profiles = "[profile]\ndev = { opt-level = 3, codegen-units = 1 }\nbench.codegen-units = 1";
    (project.manifest(&[], profiles)).write("benches/seen.rs", suite);
    assert_eq!(names(&project.run("").exits(0)), ["Seen"]);

    let mut real = project.command(scratch::cargo());
    Outcome::of(real.args(["bench", "--no-run"]).env("RUSTC_BOOTSTRAP", "1")).exits(0);
}

#[test]
fn codspeeds_wrappers_and_an_older_divan_run_the_same_suites() {
    let project = Project::new("wrapped");
    let options = std::fs::read_to_string(suites().join("attributes/benches/options.rs")).unwrap();
    let allocate = "pub fn allocate(n: usize) { std::hint::black_box(vec![0_u8; n]); }";
    project.library("../modern", "modern", allocate);
    project.write("benches/options.rs", &options);
    project.criterion_suite("suite", "b.iter(|| modern::allocate(8))");
    for divan in [
        "{ package = 'codspeed-divan-compat', version = '=4.0.5' }",
        "'=0.1.14'",
    ] {
        let dependencies = format!(
            "divan = {divan}\nmodern.path = '../modern'\n\
             criterion = {{ package = 'codspeed-criterion-compat', version = '=4.0.5' }}"
        );
        let project = project.manifest(&["options", "suite"], &dependencies);
        let bytes = column(&project.run("-bench=All|Suite|Texts").exits(0), "B/op");
        assert_eq!(
            bytes.join(" "),
            "Texts/One=3 Texts/TwoWords=9 All/U32/2/3=24 Suite=8"
        );
    }
}

#[test]
fn a_warning_speaks_of_the_suites_own_harness() {
    let project = Project::new("warned");
    let body = "let lock = std::sync::Mutex::new(0); \
                b.iter_batched(|| lock.lock().unwrap(), drop, criterion::BatchSize::SmallInput)";
    (project.manifest(&["suite"], CRITERION)).criterion_suite("suite", body);
    let warnings = project.run("").exits(0).stderr;
    assert_has(&warnings, "Use BatchSize::PerIteration.");
    assert!(!warnings.contains("iter_each"), "{warnings}");
}

#[test]
fn memory_that_only_a_first_iteration_takes_is_compared() {
    let project = Project::new("kept");
    let suite = "#![feature(test)]\nextern crate test;\n\
        #[bench] fn lazy(b: &mut test::Bencher) { b.iter(|| app::TABLE.len()) }";
    let library = |size: usize| {
        format!(
            "use std::sync::LazyLock;\npub static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| vec![1; {size}]);"
        )
    };
    (project.manifest(&[], "")).write("benches/lazy.rs", suite);
    project.write("src/lib.rs", &library(1000)).commit("base");
    project.write("src/lib.rs", &library(9000));
    let flags = "-cpu=1 -benchtime=10x -threshold=ns/op=off";
    let report = project.diff(flags).exits(1).report();
    let mut results = report["results"].as_array().unwrap().iter();
    let peak = results.find(|it| it["unit"] == "peak-B").unwrap();
    let bytes = ["base", "head"].map(|side| peak[side].as_f64().unwrap().round());
    assert_eq!(bytes, [1000.0, 9000.0]);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_cause_that_was_not_edited_names_the_caller_that_was() {
    let project = Project::new("caller");
    let suite = "#![feature(test)]\nextern crate test;\n\
        #[bench] fn parse(b: &mut test::Bencher) { b.iter(app::parse) }";
    let library = |size: usize| {
        format!(
            "fn buffer(size: usize) -> Vec<u8> {{ vec![1; size] }}\npub fn parse() -> Vec<u8> {{ buffer({size}) }}"
        )
    };
    (project.manifest(&[], "")).write("benches/parse.rs", suite);
    project.write("src/lib.rs", &library(1000)).commit("base");
    project.write("src/lib.rs", &library(9000));
    let flags = "-cpu=1 -benchtime=2000x -threshold=ns/op=off -explain=failed";
    let report = project.diff(flags).exits(1).report();
    let mut results = report["results"].as_array().unwrap().iter();
    let cause = &results.find(|it| it["unit"] == "B/op").unwrap()["causes"][0];
    assert_eq!(cause["function"], "app::buffer", "{report}");
    let caller = serde_json::json!({"function": "app::parse", "file": "src/lib.rs", "line": 2});
    assert_eq!(cause["edited_caller"], caller, "{report}");
}

#[test]
fn the_main_that_newer_compilers_write_is_served() {
    let project = Project::new("newer");
    let runner = "#![feature(custom_test_frameworks)]\n#![test_runner(as_newer)]\n";
    let as_newer = "fn as_newer(all: &[&test::TestDescAndFn]) { \
                    let _: test::ExitCode = test::test_main_env_args(all); }";
    let source = format!("{runner}{ATTRIBUTE_SUITE}\n{as_newer}");
    (project.manifest(&[], "")).write("benches/attribute.rs", &source);
    assert_eq!(column(&project.run("").exits(0), "B/op"), ["Attribute=8"]);
}

#[test]
fn once_the_harness_is_built_a_project_needs_none_of_its_crates() {
    let project = Project::new("offline");
    (project.manifest(&[], "")).write("benches/attribute.rs", ATTRIBUTE_SUITE);
    project.run("").exits(0);
    let offline = || {
        let mut command = project.testb("--offline -cpu=1 -benchtime=1x");
        command.env("CARGO_HOME", project.beside("empty-home"));
        command.env("CARGO_TARGET_DIR", project.beside("other-target"));
        command
    };
    let run = Outcome::of(&mut offline()).exits(0);
    assert_eq!(names(&run), ["Attribute"]);

    let cache = project.beside("empty-cache");
    let errors = Outcome::of(offline().env("XDG_CACHE_HOME", &cache)).exits(1);
    assert_has(
        &errors.stderr,
        &format!("cargo vendor --sync \"{}", cache.display()),
    );
}

#[test]
fn a_comparison_lets_the_suite_clean_up() {
    let project = Project::new("cleanup");
    let source = r#"fn declare(c: &mut criterion::Criterion) {
            let file = format!("scratch-{}", std::process::id());
            std::fs::write(&file, "").unwrap();
            c.bench_function("one", |b| b.iter_custom(std::time::Duration::from_micros));
            std::fs::remove_file(file).unwrap();
        }
        criterion::criterion_group!(group, declare);
        criterion::criterion_main!(group);"#;
    (project.manifest(&["one"], CRITERION))
        .write("benches/one.rs", source)
        .commit_in(".");
    Outcome::of(&mut project.testb("diff -budget=20ms -benchtime=10x")).exits(0);
    assert!(!project.git("status --short").contains("scratch"));
}

#[test]
fn a_benchmark_that_both_sides_ignore_leaves_no_gap() {
    let project = Project::new("ignored");
    let source = |attribute: &str| {
        format!(
            "{ATTRIBUTE_SUITE}\n#[bench] fn no_loop(_: &mut test::Bencher) {{}}
             #[bench] {attribute} fn off(b: &mut test::Bencher) {{ b.iter(|| 1) }}"
        )
    };
    (project.manifest(&[], ""))
        .write("benches/app.rs", &source("#[ignore]"))
        .commit_in(".");
    let diff = |flags: &str| {
        let line = format!("diff -budget=1ms -benchtime=10x -threshold=off -cpu=1 {flags}");
        Outcome::of(&mut project.testb(&line))
    };
    diff("").exits(0);
    diff("-bench=Off").exits(2);
    diff("-shard=3/3").exits(0);
    project.write("benches/app.rs", &source(""));
    assert_has(&diff("").exits(2).stdout, "Off is skipped on one side only");
}

#[test]
fn attributes_are_found_wherever_cargo_finds_them_and_namesakes_stay_apart() {
    let project = Project::new("everywhere");
    let library = "#![deny(unused_crate_dependencies)]\n#![cfg_attr(test, feature(test))]\n\
        #[cfg(test)] include!(\"../perf/inner.rs\");";
    let (_, functions) = ATTRIBUTE_SUITE.split_once('\n').unwrap();
    let allocator = "#[global_allocator] static A: std::alloc::System = std::alloc::System;";
    project
        .manifest(&[], "[[test]]\nname = 'app'\nbench = true")
        .write("src/lib.rs", library)
        .write("perf/inner.rs", functions)
        .write("benches/app.rs", ATTRIBUTE_SUITE)
        .write("tests/app.rs", &format!("{ATTRIBUTE_SUITE}\n{allocator}"))
        .commit_in(".");
    let line = "diff -budget=1ms -benchtime=10x -threshold=off -cpu=1 -v";
    let text = Outcome::of(&mut project.testb(line)).exits(0).stdout;
    for prefix in ["app/app", "app/app(lib)", "app/app(test)"] {
        assert_has(&text, &format!("{prefix}:BenchmarkAttribute "));
    }
    assert!(!text.contains("Allocations are not compared"), "{text}");
}
