//! B/op, allocs/op and their kin, from a process that does nothing else.

use std::collections::HashMap;
use std::process::Command;

use testing_b::{CountingAlloc, allocs_per_run, black_box};

#[global_allocator]
static ALLOCATOR: CountingAlloc = CountingAlloc::new(std::alloc::System);

/// The one result's values by unit, and standard error.
fn measure(name: &str, args: &str) -> (HashMap<String, f64>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_allocations"));
    command
        .args([&format!("-bench=^Benchmark{name}$"), "-benchmem"])
        .args(args.split(' '));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let line = stdout.lines().find(|line| line.contains(" B/op")).unwrap();
    let columns = line
        .split('\t')
        .skip(2)
        .map(|column| column.trim().split_once(' ').unwrap());
    let values = columns.map(|(value, unit)| (unit.to_owned(), value.parse().unwrap()));
    (values.collect(), String::from_utf8(output.stderr).unwrap())
}

fn memory(name: &str, args: &str) -> [f64; 2] {
    let (values, _) = measure(name, args);
    [values["B/op"], values["allocs/op"]]
}

#[test]
fn a_spawned_threads_allocations_count() {
    assert_eq!(memory("SpawnedThread", "-benchtime=2000x"), [10240.0, 10.0]);
}

#[test]
fn allocations_in_a_threads_last_moments_count() {
    let [bytes, _] = memory("EndingThreads", "-benchtime=200x");
    assert_eq!(bytes as u64 >> 20, 1);
}

/// At N=1, no division hides a stray allocation.
#[test]
fn counts_are_exact_on_any_number_of_threads() {
    for args in [
        "-benchtime=1x -cpu=1",
        "-benchtime=1x -cpu=8",
        "-benchtime=999x -cpu=3",
    ] {
        for (name, expected) in [
            ("Parallel", [24.0, 1.0]),
            ("ParIter", [500.0, 50.0]),
            ("NestedParallel", [10_000.0, 1000.0]),
            ("Realloc", [107.0, 2.0]),
            ("Paused", [3.0, 1.0]),
            ("Batched", [16.0, 1.0]),
            ("HarnessCalls", [0.0, 0.0]),
        ] {
            assert_eq!(memory(name, args), expected, "{name} {args}");
        }
    }
}

#[test]
fn the_harnesss_threads_and_logs_do_not_count() {
    assert_eq!(
        memory("HarnessCalls", "-benchtime=1x -v -timeout=1h"),
        [0.0, 0.0]
    );
}

#[test]
fn a_box_that_the_optimiser_removes_does_not_count() {
    assert_eq!(memory("OptimisedAway", "-benchtime=100x"), [0.0, 0.0]);
}

#[test]
fn huge_inputs_do_not_pile_up() {
    assert_eq!(measure("HugeInputs", "-benchtime=200x").0["inputs"], 1.0);
}

#[test]
fn a_rounded_down_zero_draws_a_warning_and_has_an_exact_column() {
    const WARNING: &str = "prints 0 allocs/op";
    assert!(measure("Sometimes", "-benchtime=1000x").1.contains(WARNING));
    assert!(!measure("Seldom", "-benchtime=1000x").1.contains(WARNING));

    let (values, stderr) = measure("Sometimes", "-benchtime=1000x -metrics=exact");
    assert_eq!([values["allocs/op"], values["allocs-exact/op"]], [0.0, 0.9]);
    assert!(!stderr.contains(WARNING));
}

#[test]
fn the_peak_leaves_out_setup_and_what_a_batch_holds() {
    let peak = |name| measure(name, "-benchtime=500x -metrics=peak").0["peak-B"];
    assert_eq!(peak("Peak"), 5000.0);
    assert_eq!(peak("Batched"), 16.0);
    assert_eq!(peak("LeaksInBatches"), 500.0 * 8.0);
}

#[test]
fn extra_columns_appear_only_when_asked_for() {
    assert!(
        measure("Realloc", "-benchtime=9x -metrics=cpu")
            .0
            .contains_key("cpu-ns/op")
    );
    assert_eq!(measure("Realloc", "-benchtime=9x").0.len(), 3);
}

#[test]
fn an_unoptimised_build_draws_a_warning() {
    let (_, stderr) = measure("Realloc", "-benchtime=9x");
    let warning = "Warning: BenchmarkRealloc was built without optimisation";
    assert_eq!(stderr.contains(warning), cfg!(debug_assertions));
}

#[test]
fn allocs_per_run_counts_its_own_thread_after_a_warm_up() {
    let mut calls = 0;
    let mean = allocs_per_run(10, || {
        if calls % 2 == 0 {
            black_box(Box::new(1));
        }
        calls += 1;
    });
    assert_eq!((mean, calls), (0.5, 11));

    let turn = std::sync::Barrier::new(2);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..4 {
                black_box(Box::new(1));
                turn.wait();
            }
        });
        assert_eq!(allocs_per_run(3, || _ = turn.wait()), 0.0);
    });
}
