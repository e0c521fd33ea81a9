//! Plays a scenario through testing-b's public API: the twin of `oracle/ops.go`.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use testing_b::{B, Suite};

use crate::clock::{FakeClock, Lockstep};
use crate::scenario::{Kind, Op, Scenario};

static CLOCK: LazyLock<Arc<FakeClock>> = LazyLock::new(Arc::default);

/// Runs the scenario, with `extra_args` after its own, and returns the harness's exit code.
///
/// Allocations are counted over the whole process, so a process should play only one.
pub fn play(scenario: &'static Scenario, extra_args: &[String]) -> Result<u8> {
    let mut args = Vec::new();
    for arg in &scenario.args {
        let flag = arg
            .strip_prefix('-')
            .with_context(|| format!("argument {arg:?} is not -name or -name=value"))?;
        args.push(format!("-test.{flag}"));
    }
    args.extend_from_slice(extra_args);

    let mut suite = Suite::new("player")
        .args(args)
        .clock(CLOCK.clone())
        .default_cpu(1);
    for entry in &scenario.benchmarks {
        suite = suite.benchmark(&entry.name, |b: &mut B| benchmark(&entry.body, b));
    }
    Ok(suite.run())
}

fn benchmark(body: &'static [Op], b: &mut B) {
    // The Go interpreter needs this sleep, and a parent's timer can see it.
    b.stop_timer();
    CLOCK.sleep(1);
    b.start_timer();
    block(body, b);
}

#[inline]
fn block(body: &'static [Op], b: &mut B) {
    for op in body {
        step(op, b);
    }
}

fn step(op: &'static Op, b: &mut B) {
    match op.kind {
        Kind::Sleep => CLOCK.sleep(op.ns),
        Kind::SleepPerN => CLOCK.sleep(op.ns.wrapping_mul(b.n() as i64)),
        Kind::Alloc => drop(black_box(Vec::<u8>::with_capacity(op.size))),

        Kind::ForN => {
            let mut done = 0;
            while done < b.n() {
                block(&op.body, b);
                done += 1;
            }
        }
        Kind::Loop => {
            let mut done = 0;
            while b.looping() && op.break_after != Some(done) {
                block(&op.body, b);
                done += 1;
            }
        }
        Kind::RunParallel => run_parallel(op, b),
        Kind::Run => {
            let passed = b.run(&op.name, |b| benchmark(&op.body, b));
            if op.log_result {
                b.log(format_args!("run={passed}"));
            }
        }
        Kind::Cleanup => b.cleanup(|b| block(&op.body, b)),
        Kind::IfNAtLeast => {
            if b.n() as i64 >= op.n {
                block(&op.body, b);
            }
        }
        Kind::OnVisit => {
            if op.visits.fetch_add(1, Ordering::Relaxed) + 1 == op.n {
                block(&op.body, b);
            }
        }

        Kind::StartTimer => b.start_timer(),
        Kind::StopTimer => b.stop_timer(),
        Kind::ResetTimer => b.reset_timer(),
        Kind::ReportAllocs => b.report_allocs(),
        Kind::SetBytes => b.set_bytes(op.n),
        Kind::SetParallelism => b.set_parallelism(op.p.try_into().unwrap_or(0)),
        Kind::Metric => b.report_metric(op.value.unwrap_or_default().0, &op.unit),
        Kind::MetricElapsed => b.report_metric(b.elapsed().as_nanos() as f64, &op.unit),

        Kind::Log => b.log(&op.text),
        Kind::LogN => b.log(format_args!("N={}", b.n())),
        Kind::LogName => b.log(format_args!("name={}", b.name())),
        Kind::LogProcs => b.log(format_args!("procs={}", rayon::current_num_threads())),
        Kind::Error => b.error(&op.text),
        Kind::Fatal => b.fatal(&op.text),
        Kind::Skip => b.skip(&op.text),
        Kind::Fail => b.fail(),
        Kind::FailNow => b.fail_now(),
        Kind::SkipNow => b.skip_now(),
    }
}

fn run_parallel(op: &Op, b: &B) {
    // The clock must know how many workers to wait for. A pass that takes no time counts them.
    let workers = AtomicUsize::new(0);
    b.run_parallel(|pb| {
        workers.fetch_add(1, Ordering::Relaxed);
        while pb.next() {}
    });

    let lockstep = Lockstep::new(&CLOCK, op.ns, workers.into_inner());
    b.run_parallel(|pb| {
        let mut done = 0;
        while pb.next() && op.break_after != Some(done) {
            if op.ns > 0 {
                lockstep.sleep();
            }
            done += 1;
        }
        lockstep.leave();
    });
}
