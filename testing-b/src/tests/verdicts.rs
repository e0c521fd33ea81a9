use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use super::*;

#[test]
fn a_failure_in_a_later_repeat_is_printed_once_and_fails_the_run() {
    let mut calls = 0;
    let run = run("-bench=. -benchtime=2x -count=3", |b, clock| {
        let passed = b.run("sub", |b| {
            calls += 1;
            clock.work(b, US);
            if calls == 3 {
                b.fatal("second count");
            }
        });
        b.log(passed);
    });
    let result = "BenchmarkA/sub 2 1000 ns/op";
    let failure = "BenchmarkA/sub --- FAIL: BenchmarkA/sub";
    assert_eq!(
        run.lines(),
        [
            result,
            failure,
            "second count",
            result,
            "--- FAIL: BenchmarkA",
            "false",
            "FAIL"
        ]
    );
    assert_eq!((calls, run.code), (5, 1));
}

#[test]
fn a_panic_fails_only_its_benchmark_and_keeps_its_place_and_log() {
    const LINE: u32 = line!() + 2;
    fn explode() {
        panic!("boom {}", 7);
    }
    let ways: [fn(&mut B); 4] = [
        |_| explode(),
        |b| b.run_parallel(|pb| _ = pb.next().then(explode)),
        |_| {
            (0..64)
                .into_par_iter()
                .filter(|&item| item == 63)
                .for_each(|_| explode())
        },
        |b| b.cleanup(|_| explode()),
    ];
    for way in ways {
        let suite = suite(&FakeClock::default())
            .benchmark("BenchmarkA", move |b| {
                b.log("before");
                b.cleanup(|b| b.log("cleaned"));
                way(b);
            })
            .benchmark("BenchmarkB", |_| ());
        let run = Run::of(suite, "-bench=. -benchtime=1x -cpu=2");
        assert_eq!(
            run.lines(),
            [
                "--- FAIL: BenchmarkA",
                "before",
                "panic: boom 7",
                "cleaned",
                "BenchmarkB-2 1",
                "FAIL"
            ]
        );
        assert!(
            run.stdout
                .contains(&format!("    verdicts.rs:{LINE}: panic")),
            "{run:?}"
        );
        assert_eq!(run.code, 1);
    }
}

#[test]
fn catching_the_unwind_does_not_undo_a_failure() {
    let run = run("-bench=.", |b, _| {
        _ = catch_unwind(AssertUnwindSafe(|| b.fatal("no")))
    });
    assert_eq!(run.lines(), ["--- FAIL: BenchmarkA", "no", "FAIL"]);
}

#[test]
fn a_skip_after_the_first_round_gives_no_result() {
    let body = |b: &mut B, _: &FakeClock| {
        if b.n() > 1 {
            b.skip("too big");
        }
    };
    assert_eq!(run("-bench=.", body).lines(), ["PASS"]);
    assert_eq!(
        run("-bench=. -v", body).lines(),
        ["BenchmarkA", "too big", "--- SKIP: BenchmarkA", "PASS"]
    );
}

#[test]
fn failfast_starts_nothing_after_a_failure() {
    let suite = suite(&FakeClock::default())
        .benchmark("BenchmarkA", |b| {
            b.run("a", |b| {
                if b.n() > 1 {
                    b.fail();
                }
            });
            b.run("b", |_| unreachable!());
        })
        .benchmark("BenchmarkB", |_| unreachable!());
    let run = Run::of(suite, "-bench=. -failfast -count=2");
    assert_eq!(
        run.lines(),
        [
            "BenchmarkA/a --- FAIL: BenchmarkA/a",
            "--- FAIL: BenchmarkA",
            "FAIL"
        ]
    );
}

#[test]
fn each_temp_dir_is_new_and_lasts_for_its_round() {
    let mut made: Vec<std::path::PathBuf> = Vec::new();
    let run = run("-bench=. -benchtime=2x", |b, _| {
        b.run("../a:b", |b| {
            assert!(made.iter().all(|earlier| !earlier.exists()));
            made.extend([b.temp_dir(), b.temp_dir()]);
            std::fs::write(made.last().unwrap().join("file"), "text").unwrap();
        });
    });
    assert_eq!(run.code, 0, "{run:?}");
    assert!(made.len() == 4 && made[0] != made[1] && !made[3].exists());
}

#[test]
fn lost_output_ends_the_run_loudly_unless_the_reader_left() {
    struct Failing(io::ErrorKind);
    impl Write for Failing {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(self.0.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for (kind, code, message) in [
        (
            io::ErrorKind::StorageFull,
            1,
            "testing: cannot write output: no storage space\n",
        ),
        (io::ErrorKind::BrokenPipe, 0, ""),
    ] {
        let stderr = Captured::default();
        let mut has_gone_on = false;
        let suite = suite(&FakeClock::default())
            .benchmark("BenchmarkA", |_| ())
            .benchmark("BenchmarkB", |_| has_gone_on = true)
            .args(["-bench=.", "-benchtime=1x"]);
        assert_eq!(
            suite.stdout(Failing(kind)).stderr(stderr.clone()).run(),
            code
        );
        assert_eq!((&*stderr.text(), has_gone_on), (message, false));
    }
}
