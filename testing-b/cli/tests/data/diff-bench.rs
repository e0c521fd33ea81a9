//! Benchmarks on a fake clock, so that every change has an exact size.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use testing_b::{B, Clock, CountingAlloc, Suite, black_box};

#[global_allocator]
static ALLOCATOR: CountingAlloc = CountingAlloc::new(std::alloc::System);
static NOW: AtomicU64 = AtomicU64::new(0);

struct FakeClock;

impl Clock for FakeClock {
    fn now(&self) -> Duration {
        Duration::from_nanos(NOW.load(Relaxed))
    }
}

fn spend(ns: u64) {
    NOW.fetch_add(ns, Relaxed);
}

/// 100 ns in the base and 110 ns in the head, if each dependency comes from the right place.
fn work() {
    spend(inside::NS + outside::NS + submodule::NS);
}

const IS_HEAD: bool = inside::NS > 50;

fn forms(b: &mut B) {
    b.run("classic", |b| {
        spend(5000);
        b.reset_timer();
        (0..b.n()).for_each(|_| work());
    });
    b.run("looping", |b| {
        spend(5000);
        while b.looping() {
            b.stop_timer();
            spend(777);
            b.start_timer();
            work();
        }
    });
    b.run("nested", |b| _ = b.run("100% iter", |b| b.iter(work)));
    b.run("iter_with", |b| b.iter_with(|| spend(777), |()| work()));
    b.run("parallel", |b| {
        b.run_parallel(|pb| {
            while pb.next() {
                work();
            }
        });
    });
}

fn units(b: &mut B) {
    b.iter(work);
    b.set_bytes(1000);
    b.report_metric(b.n() as f64 / b.elapsed().as_secs_f64(), "rows/s");
    b.report_metric(if IS_HEAD { 1.0 } else { 4.0 }, "<misses>|op");
}

fn allocates(b: &mut B) {
    let mut count = 0;
    b.iter(|| {
        spend(100);
        count += 1;
        (IS_HEAD && count % 10 == 0).then(|| black_box(Box::new(0_u8)))
    });
}

/// Also gets in the protocol's way as far as it can.
fn steady(b: &mut B) {
    print!("no newline");
    if cfg!(unix) {
        assert_eq!(std::io::stdin().lines().count(), 0);
    }
    let mut growing = Vec::new();
    b.iter(|| {
        spend(100);
        growing.push(0_u64);
    });
}

/// Reports how many cores the benchmark may use.
fn cores(b: &mut B) {
    let report = |b: &mut B| {
        let cores = std::thread::available_parallelism().unwrap();
        b.report_metric(cores.get() as f64, "cores");
    };
    b.run("one", |b| {
        b.iter(|| spend(100));
        report(b);
    });
    b.run("spawning", |b| {
        b.iter(|| std::thread::spawn(|| spend(100)).join());
        report(b);
    });
}

/// Each passes the listing, which runs one iteration, and then goes wrong in the head.
fn broken(b: &mut B) {
    let mut late = |name: &str, fault: fn(&mut B)| {
        b.run(name, |b| {
            (0..b.n()).for_each(|_| spend(100));
            if IS_HEAD && b.n() > 1 {
                fault(b);
            }
        });
    };
    late("fails", |b| b.fatal("out of cheese"));
    late("panics", |_| panic!("out of range"));
    late("exits", |_| {
        eprintln!("last words");
        std::process::exit(0)
    });
    late("skips", |b| b.skip("too many"));
    late("hangs", |_| {
        if let Some(path) = std::env::var_os("PID_FILE") {
            std::fs::write(path, format!("{}\n", std::process::id())).unwrap();
        }
        loop {
            std::thread::park();
        }
    });
    b.run("at_once", |b| assert!(IS_HEAD, "bad base"));
}

fn main() -> std::process::ExitCode {
    let renamed = if IS_HEAD { "BenchmarkNew" } else { "BenchmarkOld" };
    Suite::new("app")
        .clock(FakeClock)
        .args(std::env::args_os().skip(1))
        .benchmark("BenchmarkForms", forms)
        .benchmark("BenchmarkUnits", units)
        .benchmark("BenchmarkAllocates", allocates)
        .benchmark("BenchmarkSteady", steady)
        .benchmark("BenchmarkCores", cores)
        .benchmark("BenchmarkBroken", broken)
        .benchmark(renamed, steady)
        .run()
        .into()
}
