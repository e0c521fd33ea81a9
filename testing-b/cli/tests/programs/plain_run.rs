use scratch::{Scratch, assert_has};

use crate::{column, program, testb};

const MIB: f64 = (1 << 20) as f64;

#[test]
fn a_run_follows_the_settings_and_prints_gos_format() {
    let repo = program(
        r#"[[package.metadata.testing-b.command]]
        name = "from stdin"
        run = "app"
        stdin = "made"
        setup = "sh -c 'echo hold 40 >made; echo setup >>log'"
        prepare = "sh -c 'echo prepare >>log'"
        [[package.metadata.testing-b.command]]
        run = "sh -c 'app made; echo discarded; cat; exit 3'"
        exit-code = 3"#,
    );
    let printed = testb(&repo, "-benchtime=2x", &[]).exits(0).stdout;
    assert!(
        printed.starts_with("goos: linux\n") && !printed.contains("discarded"),
        "{printed}"
    );
    assert_has(&printed, " size-B\nPASS\nok  \tapp\t");
    assert_eq!(repo.read("log"), "setup\nprepare\nprepare\nprepare\n");
    for name in ["Command/from_stdin", "Command/sh"] {
        let peak = column(&printed, name, "peak-rss-B")[0];
        assert!((40.0..45.0).contains(&(peak / MIB)), "{printed}");
        assert_eq!(
            ["ns/op", "cpu-ns/op"].map(|unit| column(&printed, name, unit).len()),
            [1, 1]
        );
    }
    // Debug info and symbols are most of the file.
    let file = repo.root.join("target/debug/app").metadata().unwrap().len() as f64;
    assert!((100e3..file / 2.0).contains(&column(&printed, "Size/app", "size-B")[0]));

    let listed = |flags| testb(&repo, flags, &[]).exits(0).stdout;
    assert!(listed("-list=.").starts_with("BenchmarkCommand\nBenchmarkSize\nok"));
    assert!(listed("-listall -bench=Command -skip=/stdin").starts_with("BenchmarkCommand/sh\nok"));
    assert_has(
        &listed("-json -bench=Size"),
        r#""Name":"BenchmarkSize/app","Procs":1"#,
    );
    // On the command line, a command is the only one.
    let printed = testb(&repo, "-benchtime=1x -count=2", &["app made"])
        .exits(0)
        .stdout;
    assert_eq!(printed.matches("BenchmarkCommand/").count(), 2);
    assert_eq!(column(&printed, "Command/app", "ns/op").len(), 2);
}

#[test]
fn the_launchers_memory_is_not_in_the_peak_and_no_workspace_is_needed() {
    let printed = testb(&Scratch::empty(), "-benchtime=5x", &["true"])
        .exits(0)
        .stdout;
    // This program takes over 10 MiB.
    assert!(
        column(&printed, "Command/true", "peak-rss-B")[0] < 2.0 * MIB,
        "{printed}"
    );
}

#[test]
fn examples_and_shared_libraries_have_sizes() {
    let repo = program("[lib]\ncrate-type = ['cdylib']\nname = 'plugin'");
    repo.write("src/lib.rs", "")
        .write("examples/demo.rs", "fn main() {}");
    let printed = testb(&repo, "-size=plugin -size=demo", &[]).exits(0).stdout;
    for name in ["Size/plugin", "Size/demo"] {
        assert!(column(&printed, name, "size-B")[0] > 0.0);
    }
    assert_has(
        &testb(&repo, "-size=none", &[]).exits(1).stderr,
        "no binary, example or cdylib `none`",
    );
}
