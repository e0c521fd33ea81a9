use super::*;

/// The time of the `index`th iteration: each of 1 to 1000 µs once in a thousand, in mixed order.
fn spread_ns(index: u64) -> u64 {
    (index * 7919 % 1000 + 1) * US
}

fn column(run: &Run, unit: &str) -> f64 {
    let line = run.lines().remove(0);
    let before = line.split(&format!(" {unit}")).next().unwrap();
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn every_loop_gives_the_percentiles_of_a_known_distribution() {
    type Form = fn(&mut B, &FakeClock, &(dyn Fn() + Sync));
    let forms: [Form; 6] = [
        |b, _, work| b.iter(work),
        |b, clock, work| {
            while b.looping() {
                clock.pause(b, SECOND);
                work();
            }
        },
        |b, clock, work| b.iter_with(|| clock.sleep(US), |()| work()),
        |b, clock, work| b.iter_with_ref(|| clock.sleep(US), |()| work()),
        |b, clock, work| b.iter_each(|| clock.sleep(SECOND), |()| work()),
        |b, _, work| {
            b.run_parallel(|pb| {
                while pb.next() {
                    work();
                }
            });
        },
    ];
    // The smaller scale is one that makes long batches.
    for (form, scale) in forms.into_iter().flat_map(|form| [(form, 1), (form, 1000)]) {
        let run = run("-bench=. -benchtime=3000x -metrics=latency", |b, clock| {
            let index = AtomicU64::new(0);
            form(b, clock, &|| {
                clock.sleep(spread_ns(index.fetch_add(1, SeqCst)) / scale)
            });
        });
        assert_eq!(run.n(), 3000);
        for (unit, true_us) in [
            ("ns/op", 500.5),
            ("p50-ns", 500.0),
            ("p99-ns", 990.0),
            ("max-ns", 1000.0),
        ] {
            let ratio = column(&run, unit) * scale as f64 / (true_us * 1000.0);
            assert!((0.99..1.01).contains(&ratio), "{unit}: {run:?}");
        }
    }
}

#[test]
fn a_warm_up_is_no_part_of_the_latencies() {
    let run = run(
        "-bench=. -benchtime=10x -warmup=1ms -metrics=latency",
        |b, clock| {
            let mut next_ns = SECOND;
            b.iter(|| clock.sleep(std::mem::replace(&mut next_ns, 100)));
        },
    );
    assert_eq!(
        run.lines()[0],
        "BenchmarkA 10 100.0 ns/op 100.0 max-ns 100.0 p50-ns 100.0 p99-ns"
    );
}

#[test]
fn a_worker_that_leaves_early_gives_its_iterations_back() {
    let done = AtomicU64::new(0);
    let run = run(
        "-bench=. -benchtime=1000x -cpu=2 -metrics=latency",
        |b, _| {
            done.store(0, SeqCst);
            let barrier = std::sync::Barrier::new(2);
            b.run_parallel(|pb| {
                done.fetch_add(u64::from(pb.next()), SeqCst);
                if barrier.wait().is_leader() && b.n() > 1 {
                    return;
                }
                while pb.next() {
                    done.fetch_add(1, SeqCst);
                }
            });
        },
    );
    // The other worker may end first. What must not happen is a result with iterations lost.
    assert_eq!(run.code == 0, done.into_inner() == 1000, "{run:?}");
}

#[test]
fn a_classic_loop_has_no_latencies_and_says_so() {
    let run = run("-bench=. -benchtime=10x -metrics=latency", |b, clock| {
        clock.work(b, US)
    });
    assert_eq!(run.lines()[0], "BenchmarkA 10 1000 ns/op");
    assert!(run.stderr.contains("-metrics=latency cannot see"));
}
