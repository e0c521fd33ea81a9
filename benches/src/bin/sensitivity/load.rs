//! A busy machine: a thread for each core that computes, allocates and sweeps the caches.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use crate::work;

const SWEPT_WORDS: usize = 4 << 20;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub(crate) fn during<T>(measure: impl FnOnce() -> T) -> T {
    IS_ON.store(true, Relaxed);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let spawn = |_| {
        thread::spawn(|| {
            let mut memory = vec![0_u64; SWEPT_WORDS];
            while is_on() {
                black_box((work::compute(100_000), work::allocate(20_000)));
                black_box(&mut memory)
                    .iter_mut()
                    .for_each(|word| *word += 1);
            }
        })
    };
    let threads: Vec<_> = (0..cores).map(spawn).collect();
    let answer = measure();
    IS_ON.store(false, Relaxed);
    for thread in threads {
        thread.join().expect("the load does not panic");
    }
    answer
}
