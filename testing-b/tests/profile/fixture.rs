//! Benchmarks whose profiles are known.

use std::backtrace::Backtrace;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, panic, thread};

use testing_b::{B, CountingAlloc, Suite, black_box};

#[global_allocator]
static ALLOCATOR: CountingAlloc = CountingAlloc::new(std::alloc::System);

/// Fifteen sampling periods.
const BURST: Duration = Duration::from_millis(60);

pub(crate) fn suite() -> Suite<'static> {
    Suite::new("fixture")
        .benchmark("BenchmarkSplit", split)
        .benchmark("BenchmarkLoop", looped)
        .benchmark("BenchmarkNaps", naps)
        .benchmark("BenchmarkStretches", stretches)
        .benchmark("BenchmarkRounds", rounds)
        .benchmark("BenchmarkParent", parent)
        .benchmark("BenchmarkThreads", threads)
        .benchmark("BenchmarkSkip", |b| after_work(b, |b| b.skip("enough")))
        .benchmark("BenchmarkFatal", |b| after_work(b, |b| b.fatal("enough")))
        .benchmark("BenchmarkPanic", |b| after_work(b, |_| panic!("enough")))
        .benchmark("BenchmarkHang", |b| after_work(b, |_| hang()))
        .benchmark("BenchmarkHeap", heap)
        .benchmark("BenchmarkHandOver", hand_over)
        .benchmark("BenchmarkDeep", |b| b.iter(|| recurse(500)))
        .benchmark("BenchmarkBox", |b| {
            b.iter(|| Box::new(black_box([0_u8; 32])))
        })
        .benchmark("BenchmarkKiB", |b| {
            b.iter(|| Vec::<u8>::with_capacity(black_box(1024)))
        })
        .benchmark("BenchmarkStress", stress)
}

#[inline(always)]
fn spin(steps: u64) -> u64 {
    let (mut state, mut step) = (0_u64, 0);
    while step < steps {
        state = (state ^ (state >> 7)).wrapping_mul(31).wrapping_add(step);
        step += 1;
    }
    state
}

fn thread_cpu_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for the call.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Uses CPU time and not wall time, so that a busy machine gives as many samples.
#[inline(always)]
pub(crate) fn burn(length: Duration) {
    let end = thread_cpu_time() + length;
    while thread_cpu_time() < end {
        black_box(spin(black_box(100_000)));
    }
}

/// Functions that do the same, but that the compiler cannot merge.
macro_rules! workloads {
    ($($name:ident),*) => {$(
        #[inline(never)]
        fn $name(length: Duration) {
            black_box(stringify!($name).to_owned());
            burn(length);
        }
    )*};
}
workloads!(
    setup,
    paused,
    teardown,
    early_round,
    timed,
    on_worker,
    on_new_thread
);

#[inline(never)]
fn three_quarters() -> u64 {
    spin(black_box(30_000)) + 3
}

#[inline(never)]
fn one_quarter() -> u64 {
    spin(black_box(10_000)) + 1
}

fn split(b: &mut B) {
    setup(Duration::from_secs(2));
    b.iter(|| three_quarters() ^ one_quarter());
}

fn looped(b: &mut B) {
    setup(BURST);
    while b.looping() {
        b.stop_timer();
        paused(BURST);
        b.start_timer();
        timed(BURST);
    }
    teardown(BURST);
}

/// Waits on the clock and off it, for longer than it works.
fn naps(b: &mut B) {
    #[inline(never)]
    fn nap() {
        thread::sleep(Duration::from_millis(40));
    }
    b.iter_with(nap, |()| {
        timed(BURST / 2);
        nap();
    });
}

/// Works for less than a tick at a time, as in a comparison, and once waits on the clock.
fn stretches(b: &mut B) {
    let nap = || thread::sleep(Duration::from_millis(2));
    let mut first_nap = Some(nap);
    while b.looping() {
        first_nap.take().inspect(|nap| nap());
        timed(Duration::from_millis(2));
        b.stop_timer();
        nap();
        b.start_timer();
    }
}

fn rounds(b: &mut B) {
    if b.n() == 1 {
        early_round(BURST)
    } else {
        timed(BURST)
    }
}

fn parent(b: &mut B) {
    for name in ["a", "b"] {
        setup(BURST);
        b.run(name, |b| b.iter(|| timed(BURST)));
    }
    teardown(BURST);
    b.fail();
}

fn threads(b: &mut B) {
    b.iter(|| {
        rayon::broadcast(|_| on_worker(BURST));
        thread::spawn(|| on_new_thread(BURST)).join().unwrap();
    });
}

fn after_work(b: &mut B, end: fn(&mut B)) {
    setup(BURST);
    while b.looping() {
        timed(BURST);
        end(b);
    }
}

fn hang() {
    println!("hanging");
    loop {
        thread::park();
    }
}

#[inline(never)]
fn small_block() -> Box<[u8; 48]> {
    Box::new([1; 48])
}

#[inline(never)]
fn leaked_block() {
    mem::forget(black_box(vec![0_u8; 200]));
}

#[inline(never)]
fn grown_block() -> Vec<u8> {
    let mut block = black_box(Vec::with_capacity(100));
    block.reserve_exact(1000);
    block
}

/// 4 allocations and 1348 bytes an iteration.
fn heap(b: &mut B) {
    setup(Duration::ZERO);
    b.iter_with(
        || paused(Duration::ZERO),
        |()| {
            black_box(small_block());
            leaked_block();
            black_box(grown_block());
        },
    );
}

/// Frees its blocks on another thread, with the timer stopped.
fn hand_over(b: &mut B) {
    let mut blocks = Vec::new();
    b.iter(|| blocks.push(small_block()));
    thread::spawn(move || drop(blocks)).join().unwrap();
}

#[inline(never)]
fn recurse(depth: u32) {
    match depth {
        0 => timed(BURST),
        _ => recurse(black_box(depth - 1)),
    }
    black_box(depth);
}

/// Measures beside threads that do all that a profiler can trip over.
fn stress(b: &mut B) {
    struct AllocatesAtExit;
    impl Drop for AllocatesAtExit {
        fn drop(&mut self) {
            black_box(small_block());
        }
    }
    thread_local!(static AT_EXIT: AllocatesAtExit = const { AllocatesAtExit });

    let disturbances: [fn(); 5] = [
        || _ = black_box(grown_block()),
        || _ = panic::catch_unwind(|| panic::resume_unwind(small_block())),
        || _ = black_box(Backtrace::force_capture()),
        || thread::spawn(|| AT_EXIT.with(|_| ())).join().unwrap(),
        load_and_unload_a_library,
    ];
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        for disturb in disturbances {
            let is_over = &is_over;
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    disturb();
                }
            });
        }
        b.iter(|| {
            let _ = panic::catch_unwind(|| panic!("{:?}", grown_block()));
            timed(Duration::from_micros(1));
        });
        is_over.store(true, Relaxed);
    });
}

fn load_and_unload_a_library() {
    // SAFETY: the name ends in a zero, and nothing of the library is in use when it is closed.
    unsafe {
        let library = libc::dlopen(c"libresolv.so.2".as_ptr(), libc::RTLD_NOW);
        if !library.is_null() {
            libc::dlclose(library);
        }
    }
}
