//! Benchmarks are built and started as `cargo bench` would.

use scratch::{BENCH, Outcome, PACKAGE, Scratch, constant};

/// What a tool of the toolchain prints after `label`.
fn told_by(repo: &Scratch, program: &str, label: &str) -> String {
    let text = Outcome::of(repo.command(program).arg("-vV")).stdout;
    let value = text.lines().find_map(|line| line.strip_prefix(label));
    value.unwrap().to_owned()
}

/// Whether cargo is at least 1.`minor`.
fn has_cargo(repo: &Scratch, minor: u32) -> bool {
    let release = told_by(repo, env!("CARGO"), "release: 1.");
    release.split('.').next().unwrap().parse::<u32>().unwrap() >= minor
}

#[test]
fn rustflags_come_from_every_source() {
    let by_feature = "target.'cfg(any(target_feature = \"sse2\", target_feature = \"neon\"))'";
    let by_feature = format!("{by_feature}.rustflags = ['--cfg=one', '--cfg=two']");
    for (config, variable, minor) in [
        ("include = ['more.toml']", "", 94),
        (&by_feature, "", 0),
        ("build.rustflags = ['--cfg=one']", "--cfg=two", 0),
    ] {
        let repo = Scratch::new();
        if !has_cargo(&repo, minor) {
            continue;
        }
        repo.write(".cargo/config.toml", config);
        repo.write(
            ".cargo/more.toml",
            "build.rustflags = ['--cfg=one', '--cfg=two']",
        );
        repo.cost("100 + 10 * cfg!(one) as u64 + cfg!(two) as u64");
        repo.commit("v1");
        let outcome = Outcome::of(repo.diff_command("").env("CARGO_BUILD_RUSTFLAGS", variable));
        // The harness is shared, so both sides had the very same flags.
        assert_eq!(
            outcome.is(0, "Work 111 111").compiled(),
            ["app", "app", "testing-b"]
        );
    }
}

#[test]
fn the_users_wrapper_still_wraps() {
    let repo = Scratch::new();
    repo.script("tools/wrap", r#"exec "$@" --cfg=wrapped"#);
    repo.write(".cargo/config.toml", "build.rustc-wrapper = 'tools/wrap'");
    repo.cost("100 + cfg!(wrapped) as u64");
    repo.commit("v1");
    repo.diff("").is(0, "Work 101 101");
}

#[test]
fn required_features_may_come_from_a_dev_dependency() {
    let repo = Scratch::new();
    let gated = BENCH.replace(
        "false",
        "false\nrequired-features = ['inner', 'renamed/extra']",
    );
    let rest = "app = { path = '.', features = ['inner'] }
        renamed = { package = 'other', path = 'other' }
        [features]
        inner = ['renamed/extra']
        off = []
        [[bench]]
        name = 'off'
        harness = false
        required-features = ['off']";
    repo.write("Cargo.toml", &format!("{PACKAGE}{gated}{rest}"));
    repo.library("other", "other", "");
    repo.write(
        "other/Cargo.toml",
        &(PACKAGE.replace("app", "other") + "[features]\nextra = []"),
    );
    repo.write("benches/off.rs", "compile_error!(\"its feature is off\");");
    Outcome::of(&mut repo.testb("")).ran(100);
}

#[test]
fn a_benchmark_has_cargos_environment_and_finds_its_libraries() {
    let repo = Scratch::new();
    let package = format!("{PACKAGE}description = 'four'\n");
    repo.write(
        "Cargo.toml",
        &format!("{package}{BENCH}shared.path = 'shared'"),
    );
    repo.library("shared", "shared", "pub fn one() -> u64 { 1 }");
    let dylib = PACKAGE.replace("app", "shared") + "[lib]\ncrate-type = ['dylib']";
    repo.write("shared/Cargo.toml", &dylib);
    repo.write(
        "src/main.rs",
        "fn main() { std::process::exit(app::NS as i32) }",
    );
    let program = match has_cargo(&repo, 94) {
        true => r#"std::env::var("CARGO_BIN_EXE_app").unwrap()"#,
        false => r#"env!("CARGO_BIN_EXE_app")"#,
    };
    let code =
        format!("std::process::Command::new({program}).status().unwrap().code().unwrap() as u64");
    let description = r#"std::env::var("CARGO_PKG_DESCRIPTION").unwrap().len() as u64"#;
    let ours = r#"std::env::var("RUSTC_WRAPPER").iter().count() as u64"#;
    repo.bench(
        "work",
        "Work",
        &format!("{code} + 10 * {description} + shared::one() + 2 * {ours}"),
    );
    repo.commit("v1");
    repo.write("src/lib.rs", &constant(200));
    Outcome::of(&mut repo.testb("")).ran(241);
    repo.diff("").is(1, "Work 141 241");
}

#[test]
fn a_target_and_a_runner_are_taken() {
    let repo = Scratch::new();
    let host = told_by(&repo, "rustc", "host: ");
    repo.script("tools/run", r#"export NS=$1; shift; exec "$@""#);
    repo.bench(
        "work",
        "Work",
        r#"std::env::var("NS").map_or(1, |ns| ns.parse().unwrap())"#,
    );
    let run = || repo.testb(&format!("--target {host}"));
    Outcome::of(&mut run()).ran(1);
    assert!(repo.root.join("target").join(&host).exists());
    for (config, ns) in [
        (format!("target.{host}.runner = 'tools/run 2'"), 2),
        (format!("target.{host}.runner = ['tools/run', '3']"), 3),
        (
            "target.'cfg(unix)'.runner = 'tools/run 4'\ntarget.'cfg(windows)'.runner = 'no'".into(),
            4,
        ),
    ] {
        repo.write(".cargo/config.toml", &config);
        Outcome::of(&mut run()).ran(ns);
    }
    let variable = format!(
        "CARGO_TARGET_{}_RUNNER",
        host.to_uppercase().replace('-', "_")
    );
    Outcome::of(run().env(variable, "tools/run 5")).ran(5);
    repo.commit("v1");
    repo.diff("").is(0, "Work 4 4");
}

#[test]
fn a_profiled_run_has_debug_information_whatever_the_profile_says() {
    let repo = Scratch::new();
    repo.manifest("[profile.dev]\ndebug = false\nstrip = true");
    let location =
        r#"std::backtrace::Backtrace::force_capture().to_string().contains("work.rs:1")"#;
    repo.bench("work", "Work", &format!("1 + {location} as u64"));
    Outcome::of(&mut repo.testb("")).ran(1);
    // Elsewhere, the compiler leaves debug information in files of its own.
    if cfg!(target_os = "linux") {
        Outcome::of(&mut repo.testb("-memprofile=mem.pprof")).ran(2);
    }
}

#[test]
fn the_profile_is_used_as_it_is() {
    let repo = Scratch::new();
    repo.script("tools/wrap", r#"echo "$@" >> "$0.log"; exec "$@""#);
    let config = "build.rustc-wrapper = 'tools/wrap'\nprofile.dev.package.app.opt-level = 1";
    repo.write(".cargo/config.toml", config).commit("v1");
    repo.diff("").is(0, "Work 100 100");
    let log = repo.read("tools/wrap.log");
    assert_eq!(log.matches("--crate-name app ").count(), 2);
    assert!(
        !log.contains("codegen-units") && !log.contains("align"),
        "{log}"
    );
}

#[test]
fn a_member_without_benchmarks_adds_its_features() {
    let repo = Scratch::new();
    let members = "['.', 'user', 'gated']";
    repo.manifest(&format!(
        "[features]\nfast = []\n[workspace]\nmembers = {members}\ndefault-members = {members}"
    ));
    let member = |name: &str, rest: &str| {
        repo.library(name, name, "");
        repo.write(
            &format!("{name}/Cargo.toml"),
            &(PACKAGE.replace("app", name) + rest),
        );
    };
    member(
        "user",
        "[dependencies]\napp = { path = '..', features = ['fast'] }",
    );
    // Cargo would refuse `--bench=work` for this one's sake.
    member(
        "gated",
        "[features]\noff = []\n[[bench]]\nname = 'work'\nrequired-features = ['off']",
    );
    repo.write("gated/benches/work.rs", "");
    repo.cost("if cfg!(feature = \"fast\") { 100 } else { 1000 }");
    repo.commit("v1");
    repo.cost("if cfg!(feature = \"fast\") { 300 } else { 1000 }");
    repo.diff("").is(1, "Work 100 300");
    Outcome::of(&mut repo.testb("")).ran(300);

    // A namesake that does not compile is left out with its package, but not if the features go too.
    member("gated", "");
    repo.write("gated/benches/work.rs", "compile_error!(\"broken\");");
    Outcome::of(&mut repo.testb("")).ran(300);
    repo.write("user/benches/work.rs", "compile_error!(\"broken\");");
    Outcome::of(&mut repo.testb("")).exits(1);
}
