use std::collections::HashMap;
use std::sync::Barrier;

use super::*;

#[test]
fn each_row_runs_in_a_pool_of_its_size_from_the_first_run_on() {
    let mut sizes = Vec::new();
    let run = run("-bench=. -benchtime=2x -cpu=3,1,2", |_, _| {
        sizes.push(rayon::current_num_threads())
    });
    assert_eq!(sizes, [3, 3, 1, 1, 2, 2]);
    assert_eq!(
        run.lines(),
        ["BenchmarkA-3 2", "BenchmarkA 2", "BenchmarkA-2 2", "PASS"]
    );
}

#[test]
fn all_workers_run_at_once_and_do_exactly_n_iterations() {
    for n in [1, 5, 100_003] {
        let run = run(&format!("-bench=. -benchtime={n}x -cpu=1,4"), |b, _| {
            b.set_parallelism(3);
            let all_present = Barrier::new(3 * rayon::current_num_threads());
            let done = AtomicU64::new(0);
            b.run_parallel(|pb| {
                all_present.wait();
                while pb.next() {
                    done.fetch_add(1, SeqCst);
                }
            });
            assert_eq!(done.into_inner(), b.n() as u64);
        });
        assert_eq!(run.code, 0, "{run:?}");
    }
}

/// With batches sized by a quick first run, one worker would get everything.
#[test]
fn a_fixed_count_is_shared_among_the_workers() {
    let shares = Mutex::new(HashMap::new());
    run("-bench=. -benchtime=1000x -cpu=4", |b, clock| {
        clock.sleep(1);
        let all_have_begun = Barrier::new(4);
        b.run_parallel(|pb| {
            let mut share = u64::from(pb.next());
            all_have_begun.wait();
            while pb.next() {
                share += 1;
            }
            lock(&shares).insert(rayon::current_thread_index(), share);
        });
    });
    let shares = shares.into_inner().unwrap();
    assert_eq!(shares.values().sum::<u64>(), 1000);
    assert!(shares.values().all(|&share| share >= 10), "{shares:?}");
}

#[test]
fn iterations_left_undone_fail_the_benchmark() {
    let run = run("-bench=. -benchtime=1000x -cpu=2", |b, _| {
        b.run_parallel(|pb| _ = pb.next())
    });
    assert!(
        run.stdout
            .contains("RunParallel: body exited without pb.Next() == false")
    );
    assert_eq!(run.code, 1);
}

#[test]
fn too_many_threads_are_refused() {
    let by_flag = run("-bench=. -cpu=4097", |_, _| unreachable!());
    assert_eq!((&*by_flag.stdout, by_flag.code), ("", 1));
    assert!(by_flag.stderr.contains("\"4097\" for -test.cpu"));

    let by_call = run("-bench=. -cpu=2", |b, _| b.set_parallelism(2049));
    assert!(
        by_call
            .stdout
            .contains("-cpu=2 with set_parallelism(2049) is 4098 threads")
    );
    assert_eq!(by_call.code, 1);
}
