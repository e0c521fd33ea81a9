//! Benchmarks on a fake clock, so that every change has an exact size.

use std::io::Write;
use std::process;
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

/// The head also does real work, which a profile can see. A cause must hold 5% of the change on the
/// fake clock, so the work lasts for a quarter of that change however fast the processor is.
fn spins(b: &mut B) {
    fn spin() {
        let end = std::time::Instant::now() + Duration::from_micros(50);
        while std::time::Instant::now() < end { (0..black_box(500_u64)).for_each(|step| _ = black_box(step)) }
    }
    b.iter(|| {
        spend(if IS_HEAD { 1_200_000 } else { 1_000_000 });
        IS_HEAD.then(spin)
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
    b.run("setup", |b| {
        let cores = std::thread::available_parallelism().unwrap();
        b.iter(|| spend(100));
        b.report_metric(cores.get() as f64, "cores");
    });
    b.run("spawning", |b| {
        b.iter(|| std::thread::spawn(|| spend(100)).join());
        report(b);
    });
}

/// The head is cheaper at first, and pays for that in every 5,000th iteration.
fn late(b: &mut B) {
    let cost = |i: usize| match IS_HEAD {
        true => spend(if i % 5000 == 4999 { 200_090 } else { 90 }),
        false => spend(100),
    };
    b.run("classic", |b| (0..b.n()).for_each(cost));
    b.run("iter", |b| {
        let mut count = 0..;
        b.iter(|| count.next().map(cost));
    });
}

/// The head's first 100 iterations are cheaper, but a reset erases those. It has 500 inputs.
fn warm(b: &mut B) {
    let mut count = 0;
    while b.looping() {
        count += 1;
        assert!(count <= 500, "out of inputs");
        spend(if count > 100 { inside::NS * 10 } else if IS_HEAD { 1 } else { 9000 });
        if count == 100 {
            b.reset_timer();
        }
    }
}

/// On the head, one process is ten times slower than the base, and the next ten times faster.
fn erratic(b: &mut B) {
    let ns = match std::env::var_os("TURN_FILE").filter(|_| IS_HEAD) {
        Some(path) if std::fs::remove_file(&path).is_ok() => 10_000,
        Some(path) => std::fs::write(path, "").map(|()| 100).unwrap(),
        None => 1000,
    };
    b.iter(|| spend(ns));
}

/// Takes long to reach its sub-benchmarks, and adds a byte to a file each time.
fn shared_setup(b: &mut B) {
    std::thread::sleep(Duration::from_millis(210));
    if let Some(path) = std::env::var_os("SETUP_LOG") {
        std::fs::File::options().append(true).open(path).unwrap().write_all(b".").unwrap();
    }
    for number in 0..8 {
        b.run(number, |b| b.iter(|| spend(100)));
    }
}

/// Declares its sub-benchmarks in a hash table's order. Only `slower` has changed.
fn unordered(b: &mut B) {
    for name in std::collections::HashSet::from(["a", "b", "c", "d", "slower"]) {
        b.run(name, |b| b.iter(|| if name == "slower" { work() } else { spend(100) }));
    }
}

/// The head fails in one process only, whose number is in `FAILING_START`.
fn flaky(b: &mut B) {
    if let Some(path) = std::env::var_os("START_LOG").filter(|_| IS_HEAD) {
        let mut log = std::fs::File::options().append(true).open(path).unwrap();
        log.write_all(b".").unwrap();
        let starts = log.metadata().unwrap().len().to_string();
        assert!(std::env::var("FAILING_START") != Ok(starts), "a race");
    }
    b.iter(|| spend(100));
}

/// Needs a file that lies beside the binary.
fn beside(b: &mut B) {
    assert!(std::env::current_exe().unwrap().with_file_name("beside").exists());
    b.iter(work);
}

/// Adds this process to the file that the test watches, and waits for ever.
fn hang() {
    if let Some(path) = std::env::var_os("PID_FILE") {
        let mut file = std::fs::File::options().append(true).open(path).unwrap();
        file.write_all(format!("{}\n", process::id()).as_bytes()).unwrap();
    }
    loop {
        std::thread::park();
    }
}

/// Each leaves a child that hangs, while it is being listed.
#[cfg(unix)]
fn children(b: &mut B) {
    unsafe extern "C" {
        safe fn fork() -> i32;
    }
    b.run("forks", |_| {
        fork();
        hang();
    });
    b.run("forks_and_dies", |_| match fork() {
        0 => hang(),
        _ => process::abort(),
    });
    b.run("spawns", |_| {
        let script = "echo $$ >> \"$PID_FILE\"; exec sleep 600";
        _ = process::Command::new("sh").args(["-c", script]).status();
    });
}

#[cfg(not(unix))]
fn children(_: &mut B) {}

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
    late("hangs", |_| hang());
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
        .benchmark("BenchmarkSpins", spins)
        .benchmark("BenchmarkSteady", steady)
        .benchmark("BenchmarkCores", cores)
        .benchmark("BenchmarkBroken", broken)
        .benchmark("BenchmarkLate", late)
        .benchmark("BenchmarkWarm", warm)
        .benchmark("BenchmarkErratic", erratic)
        .benchmark("BenchmarkSharedSetup", shared_setup)
        .benchmark("BenchmarkUnordered", unordered)
        .benchmark("BenchmarkFlaky", flaky)
        .benchmark("BenchmarkBeside", beside)
        .benchmark("BenchmarkChildren", children)
        .benchmark(renamed, steady)
        .run()
        .into()
}
