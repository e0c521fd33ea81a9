//! The rayon pools that benchmarks run in, one for each size.

use std::any::Any;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::lock;
use crate::measure::alloc::Scope;

pub(crate) const MAX_THREADS: usize = 4096;
/// As much as a main thread has, since benchmarks are written as if they ran on one.
const STACK_SIZE: usize = 8 << 20;

thread_local!(static IS_BENCHMARK_THREAD: Cell<bool> = const { Cell::new(false) });

pub(crate) fn is_benchmark_thread() -> bool {
    IS_BENCHMARK_THREAD.get()
}

/// What `-cpu` is without the flag. Rayon's variable stands in for Go's `GOMAXPROCS`.
pub(crate) fn default_size() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS")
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

    pub(crate) fn get(&self, size: usize) -> Result<Arc<ThreadPool>, String> {
        if let Some(pool) = lock(&self.by_size).get(&size) {
            return Ok(Arc::clone(pool));
        }
        let _harness = Scope::uncounted();
        let on_stray_panic = Arc::clone(&self.on_stray_panic);
        let pool = ThreadPoolBuilder::new()
            .num_threads(size)
            .stack_size(STACK_SIZE)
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
