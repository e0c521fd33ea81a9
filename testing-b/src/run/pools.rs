//! The rayon pools that benchmarks run in, one for each size.
//!
//! A pool of `-cpu` threads stands in for Go's `GOMAXPROCS`: the benchmark runs on one of them, and
//! its parallel iterators use the rest.

use std::any::Any;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::measure::alloc::Scope;
use crate::{lock, platform};

pub(crate) const MAX_THREADS: usize = 4096;
const SIZE_VARIABLE: &str = "RAYON_NUM_THREADS";
const USUAL_STACK: usize = 8 << 20;
/// The most that `ulimit -s` gives, even `unlimited`, since a thread's stack is reserved whole.
const UNLIMITED_STACK: usize = 1 << 30;

thread_local!(static IS_BENCHMARK_THREAD: Cell<bool> = const { Cell::new(false) });

pub(crate) fn is_benchmark_thread() -> bool {
    IS_BENCHMARK_THREAD.get()
}

/// Does `work` with the calling thread marked as a benchmark's, though it is in no pool.
pub(crate) fn as_benchmark_thread(work: impl FnOnce()) {
    let was_one = IS_BENCHMARK_THREAD.replace(true);
    work();
    IS_BENCHMARK_THREAD.set(was_one);
}

/// Sizes the global pool of a rayon that is not ours, such as an adopted suite's. Call it before the
/// harness starts its threads.
pub(crate) fn size_foreign_pool(threads: usize) {
    // SAFETY: the run is just beginning, so no benchmark's thread is reading the environment in C.
    // Rust's own readers take a lock.
    unsafe { std::env::set_var(SIZE_VARIABLE, threads.to_string()) };
}

/// At least what the main thread or a spawned one would have, since benchmarks are written as if
/// they ran on one of those.
fn stack_size() -> usize {
    let of_main = platform::stack_limit().unwrap_or(0).min(UNLIMITED_STACK);
    let of_spawned = std::env::var("RUST_MIN_STACK").map_or(0, |bytes| bytes.parse().unwrap_or(0));
    USUAL_STACK.max(of_main).max(of_spawned)
}

/// What `-cpu` is without the flag. Rayon's variable stands in for Go's `GOMAXPROCS`.
pub(crate) fn default_size() -> usize {
    let asked = std::env::var(SIZE_VARIABLE)
        .ok()
        .and_then(|count| count.parse().ok());
    let size = asked.or_else(|| thread::available_parallelism().ok());
    size.map_or(1, |size| size.get().min(MAX_THREADS))
}

type PanicHandler = dyn Fn(Box<dyn Any + Send>) + Send + Sync;

pub(crate) struct Pools {
    by_size: Mutex<HashMap<usize, Arc<ThreadPool>>>,
    /// For a panic in a `rayon::spawn` job, which would otherwise abort the process.
    on_stray_panic: Arc<PanicHandler>,
}

impl Pools {
    pub(crate) fn new(on_stray_panic: Arc<PanicHandler>) -> Self {
        Self {
            by_size: Mutex::default(),
            on_stray_panic,
        }
    }

    /// The pool of `size` threads, which is started and warmed on first use.
    pub(crate) fn get(&self, size: usize) -> Result<Arc<ThreadPool>, String> {
        if let Some(pool) = lock(&self.by_size).get(&size) {
            return Ok(Arc::clone(pool));
        }
        let _harness = Scope::uncounted();
        let on_stray_panic = Arc::clone(&self.on_stray_panic);
        let pool = ThreadPoolBuilder::new()
            .num_threads(size)
            .stack_size(stack_size())
            .thread_name(|index| format!("benchmark-{index}"))
            .start_handler(|_| IS_BENCHMARK_THREAD.set(true))
            // Threads end after their pool is dropped, perhaps while a later run is counting.
            .exit_handler(|_| std::mem::forget(Scope::uncounted()))
            .panic_handler(move |payload| on_stray_panic(payload))
            .build()
            .map_err(|error| format!("cannot start {size} threads: {error}"))?;
        // A worker allocates when it starts and when it first looks for work to steal.
        pool.broadcast(|_| rayon::yield_now());
        let pool = Arc::new(pool);
        lock(&self.by_size).insert(size, Arc::clone(&pool));
        Ok(pool)
    }
}
