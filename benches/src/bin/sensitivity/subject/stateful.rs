//! Benchmarks with memory: in each, the head is slower, but its first iterations do not show it.
//!
//! Both sides are one binary, but for the byte in [`pick`]. So their code lies in the same places.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc;
use std::time::Duration;

use testing_b::{B, benchmark, black_box};

fn pick<T>(base: T, head: T) -> T {
    static SIDE: &str = "stateful-side=0";
    if black_box(SIDE).ends_with('0') { base } else { head }
}

#[inline(never)]
fn work(steps: u64) -> u64 {
    black_box((0..steps).fold(black_box(3), |x: u64, _| x.wrapping_mul(x) ^ 0x9e37_79b9_7f4a_7c15))
}

fn random(state: &mut u64) -> u64 {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    *state
}

fn memoised(keys: u64) -> impl FnMut() -> u64 {
    let (room, mut known, mut state) = (pick(keys, keys / 4), HashMap::new(), 1);
    move || {
        let key = random(&mut state) % keys;
        let value = known.get(&key).copied().unwrap_or_else(|| work(2000));
        if (known.len() as u64) < room {
            known.insert(key, value);
        }
        value
    }
}

/// Slower once the cache is full.
#[benchmark]
fn smaller_cache(b: &mut B) {
    b.iter(memoised(100_000));
}

/// The same in the classic form.
#[benchmark]
fn smaller_cache_classic(b: &mut B) {
    let mut next = memoised(1000);
    for _ in 0..b.n() {
        black_box(next());
    }
}

/// Each call is a tenth cheaper, but there is a flush: +30%.
#[benchmark]
fn batched(b: &mut B) {
    let (each, flush, mut calls) = (pick(100, 90), pick(0, 40_000), 0);
    b.iter(|| {
        calls += 1;
        if calls % 100_000 == 0 {
            (0..flush).for_each(|_| _ = work(100));
        }
        work(each)
    });
}

/// One input of 200 is slower: +30%.
#[benchmark]
fn corpus(b: &mut B) {
    let mut inputs = vec![100_000; 200];
    inputs[170] = pick(100_000, 6_100_000);
    let mut inputs = inputs.into_iter().cycle();
    b.iter(|| work(inputs.next().unwrap()));
}

/// The later inputs allocate: from 1 to 6 allocs/op.
#[benchmark]
fn late_allocations(b: &mut B) {
    let (extra, mut index) = (pick(0, 10), 0);
    b.iter(|| {
        index = (index + 1) % 1000;
        for _ in 0..=if index < 500 { 0 } else { extra } {
            black_box(vec![0_u8; 64]);
        }
        work(100_000)
    });
}

/// A sorted list in place of a tree, which tells once the set is large.
#[benchmark]
fn growing(b: &mut B) {
    let (mut tree, mut sorted, mut state) = (BTreeSet::new(), Vec::new(), 1);
    let is_tree = pick(true, false);
    for _ in 0..b.n() {
        let key = random(&mut state) % 200_000;
        if is_tree {
            _ = tree.insert(key) || tree.remove(&key);
        } else {
            match sorted.binary_search(&key) {
                Ok(place) => _ = sorted.remove(place),
                Err(place) => sorted.insert(place, key),
            }
        }
    }
}

/// Twice as slow once the queue is full.
#[benchmark]
fn slower_consumer(b: &mut B) {
    let (sender, receiver) = mpsc::sync_channel(65_536);
    let steps = pick(1000, 2000);
    let consumer = std::thread::spawn(move || receiver.into_iter().for_each(|_| _ = work(steps)));
    b.iter(|| sender.send(work(600)).unwrap());
    drop(sender);
    consumer.join().unwrap();
}

/// A table that fits in the L2 cache gives way to arithmetic.
#[benchmark]
fn table_removed(b: &mut B) {
    let (mut next, mut state) = ((0..11_200).map(|line| [line; 8]).collect::<Vec<[usize; 8]>>(), 7);
    for line in (1..next.len()).rev() {
        next.swap(line, random(&mut state) as usize % line);
    }
    let (mut line, mut x) = (0, 3_u64);
    if pick(true, false) {
        b.iter(|| line = next[line][0]);
    } else {
        b.iter(|| (0..black_box(25)).for_each(|_| x = x.wrapping_mul(x) ^ 0x9e37_79b9_7f4a_7c15));
    }
}

/// Work of `steps` a call, and on the head `percent` more, all paid once in 100,000 calls.
fn with_rare_cost(steps: u64, percent: u64) -> impl FnMut() -> u64 {
    let (extra_calls, mut calls) = (pick(0, percent * 1000), 0_u64);
    move || {
        calls += 1;
        let due = if calls % 100_000 == 0 { extra_calls } else { 0 };
        (0..=due).fold(0, |_, _| work(steps))
    }
}

/// +5%, paid once in 100,000 iterations.
#[benchmark]
fn rare_five_percent(b: &mut B) {
    b.iter(with_rare_cost(200, 5));
}

/// The same in the classic form.
#[benchmark]
fn rare_five_percent_classic(b: &mut B) {
    let mut next = with_rare_cost(200, 5);
    for _ in 0..b.n() {
        black_box(next());
    }
}

/// A flush that comes at other iterations in every process: +25%.
#[benchmark]
fn random_flush(b: &mut B) {
    let (flush, mut state) = (pick(0, 500_000), RandomState::new().hash_one(0) | 1);
    b.iter(|| work(100 + if random(&mut state) % 20_000 == 0 { flush } else { 0 }));
}

/// Now and then it waits, as for a disk, and uses no CPU time.
#[benchmark]
fn rare_wait(b: &mut B) {
    let (waits, mut calls) = (pick(false, true), 0_u64);
    b.iter(|| {
        calls += 1;
        if waits && calls % 100_000 == 0 {
            std::thread::sleep(Duration::from_millis(30));
        }
        work(100)
    });
}

/// A list that is searched now and then is no longer trimmed.
#[benchmark]
fn leak(b: &mut B) {
    let (room, mut list, mut calls) = (pick(10_000, usize::MAX), VecDeque::new(), 0_u64);
    b.iter(|| {
        calls += 1;
        list.push_back(calls);
        if list.len() > room {
            list.pop_front();
        }
        (work(300), calls % 256 == 0 && list.contains(&0))
    });
}

/// Inputs are made off the clock, and the later ones take half as long again.
#[benchmark]
fn late_inputs(b: &mut B) {
    let (late, mut made) = (pick(400, 600), 0_u64);
    let make = || {
        made += 1;
        vec![if made > 100_000 { late } else { 400 }; 8]
    };
    b.iter_with(make, |input| work(input[0]));
}

/// A free list runs dry, in a classic benchmark with a setup.
#[benchmark]
fn pool_runs_dry(b: &mut B) {
    let mut free = pick(u64::MAX, 100_000);
    work(10_000_000);
    b.reset_timer();
    for _ in 0..b.n() {
        free = free.saturating_sub(1);
        work(if free == 0 { 450 } else { 300 });
    }
}

/// Each thread's later items cost twice as much.
#[benchmark]
fn parallel_late(b: &mut B) {
    let late = pick(500, 1000);
    b.run_parallel(|pb| {
        let mut done = 0;
        while pb.next() {
            done += 1;
            work(if done > 20_000 { late } else { 500 });
        }
    });
}

/// A thread that compacts in the background starts late, and the writer has to wait for it.
#[benchmark]
fn late_compaction(b: &mut B) {
    let (compaction, mut calls) = (pick(2_000_000, 20_000_000), 0_u64);
    b.iter(|| {
        calls += 1;
        if calls % 100_000 == 0 {
            std::thread::spawn(move || work(compaction)).join().unwrap();
        }
        work(200)
    });
}

/// Iterations of many milliseconds, of which the tenth and later ones cost a fifth more.
#[benchmark]
fn slow_iterations(b: &mut B) {
    let (late, mut calls) = (pick(12_000_000, 14_400_000), 0);
    b.iter(|| {
        calls += 1;
        work(if calls >= 10 { late } else { 12_000_000 })
    });
}

testing_b::main!();
