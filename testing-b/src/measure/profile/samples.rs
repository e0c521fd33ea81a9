//! The samples of a run, summed by stack: those that a reset may still drop, and those kept.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hash::BuildHasherDefault;
use std::mem;
use std::ops::AddAssign;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use super::hash::QuickMap;
use super::heap;
use crate::lock;
use crate::measure::alloc::{self, Scope};
use crate::platform::profiling::stacks::SpareStack;

/// The size of the stacks, at which a new one is cut down to its innermost frames: 32 MiB.
const MAX_STACK_WORDS: usize = 4 << 20;
/// What a stack's sums and table entry take beside its addresses.
const WORDS_PER_STACK: usize = 13;
/// A heap stack starts inside the profiler, the allocator and a collection.
const CUT_HEAP_DEPTH: usize = 16;
/// The live blocks that are followed until their release. They fill a table of 33 MiB.
const MAX_LIVE: usize = 900_000;

static SAMPLES: Mutex<Samples> = Mutex::new(Samples::new(MAX_STACK_WORDS, MAX_LIVE));
/// Taken only with [`SAMPLES`].
static SPARE_STACK: Mutex<SpareStack> = Mutex::new(SpareStack::new());
thread_local!(static IS_HELD: Cell<bool> = const { Cell::new(false) });

/// Addresses of code, innermost first.
pub(super) type Stack = Box<[usize]>;

#[derive(Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) struct Label {
    pub(super) benchmark: String,
    pub(super) cpu: usize,
}

/// An estimate, so the number of objects need not be whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Allocated {
    pub(super) objects: f64,
    pub(super) bytes: u64,
}

impl AddAssign for Allocated {
    fn add_assign(&mut self, other: Self) {
        self.objects += other.objects;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct CpuTime {
    pub(super) samples: u64,
    pub(super) ns: u64,
}

impl AddAssign for CpuTime {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.ns += other.ns;
    }
}

/// A stack has CPU time or allocations, never both: those of the heap start in the profiler.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Sums {
    pub(super) cpu: CpuTime,
    pub(super) allocated: Allocated,
    pub(super) in_use: Allocated,
}

/// Numbers of samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Losses {
    pub(super) dropped: u64,
    pub(super) cut: u64,
    pub(super) untracked: u64,
}

pub(super) struct Profile {
    pub(super) stacks: BTreeMap<Arc<Label>, QuickMap<Stack, Sums>>,
    /// What each benchmark's samples cover. `None` if one of its runs was cut short.
    pub(super) iterations: BTreeMap<String, Option<u64>>,
    pub(super) losses: Losses,
    pub(super) began_at: SystemTime,
    /// From the last reset of the timer to the result, over all results.
    pub(super) duration: Duration,
}

pub(super) struct Samples {
    /// Whose the pending samples are, and since when. Without an owner, samples are ignored.
    owner: Option<(Arc<Label>, Instant)>,
    /// Indexes into `pending_sums`.
    pending: QuickMap<Stack, usize>,
    pending_sums: Vec<Sums>,
    pending_words: usize,
    pending_losses: Losses,
    /// By the address of the block.
    live: QuickMap<usize, (usize, Allocated)>,
    /// `None` until a benchmark begins.
    kept: Option<Profile>,
    kept_words: usize,
    max_words: usize,
    max_live: usize,
}

impl Samples {
    const fn new(max_words: usize, max_live: usize) -> Self {
        Self {
            owner: None,
            pending: QuickMap::with_hasher(BuildHasherDefault::new()),
            pending_sums: Vec::new(),
            pending_words: 0,
            pending_losses: Losses {
                dropped: 0,
                cut: 0,
                untracked: 0,
            },
            live: QuickMap::with_hasher(BuildHasherDefault::new()),
            kept: None,
            kept_words: 0,
            max_words,
            max_live,
        }
    }

    /// What `work` allocates is neither counted nor sampled, so the allocator may call this.
    pub(super) fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        let _harness = Scope::uncounted();
        IS_HELD.set(true);
        let answer = work(&mut lock(&SAMPLES));
        IS_HELD.set(false);
        answer
    }

    /// For the allocator, whose caller may be a coroutine with next to no stack.
    #[inline]
    pub(super) fn with_spare_stack(mut work: impl FnMut(&mut Self)) {
        // SAFETY: walking a stack and growing a table take a few KiB, and neither recurses.
        Self::with(|samples| unsafe { lock(&SPARE_STACK).run(|| work(samples)) });
    }

    pub(super) fn are_held_here() -> bool {
        IS_HELD.get()
    }

    pub(super) fn belong_to(&self, label: &Arc<Label>) -> bool {
        (self.owner.as_ref()).is_some_and(|(owner, _)| Arc::ptr_eq(owner, label))
    }

    /// Drops the pending samples.
    pub(super) fn restart(&mut self, owner: Option<Arc<Label>>) {
        self.pending.clear();
        self.pending_sums.clear();
        self.pending_words = 0;
        self.pending_losses = Losses::default();
        self.live
            .drain()
            .for_each(|(block, _)| heap::unwatch(block));
        alloc::set_has_live_samples(false);
        if owner.is_some() {
            self.kept.get_or_insert_with(|| Profile {
                stacks: BTreeMap::new(),
                iterations: BTreeMap::new(),
                losses: Losses::default(),
                began_at: SystemTime::now(),
                duration: Duration::ZERO,
            });
        }
        self.owner = owner.map(|owner| (owner, Instant::now()));
    }

    pub(super) fn add_cpu(&mut self, stack: &[usize], time: CpuTime) {
        if let Some(index) = self.index_of(stack, 1) {
            self.pending_sums[index].cpu += time;
        }
    }

    pub(super) fn add_dropped(&mut self, samples: u64) {
        self.pending_losses.dropped += samples;
    }

    pub(super) fn add_allocation(&mut self, stack: &[usize], block: usize, weight: Allocated) {
        let Some(index) = self.index_of(stack, CUT_HEAP_DEPTH) else {
            return;
        };
        self.pending_sums[index].allocated += weight;
        if self.live.len() == self.max_live {
            self.pending_losses.untracked += 1;
        } else if self.live.insert(block, (index, weight)).is_none() {
            heap::watch(block);
            if self.live.len() == 1 {
                alloc::set_has_live_samples(true);
            }
        }
    }

    pub(super) fn release(&mut self, block: usize) {
        if self.live.remove(&block).is_some() {
            heap::unwatch(block);
            if self.live.is_empty() {
                alloc::set_has_live_samples(false);
            }
        }
    }

    /// Cut stacks still take room, but the program's size bounds them and not the run's length.
    fn index_of(&mut self, mut stack: &[usize], cut_depth: usize) -> Option<usize> {
        self.owner.as_ref()?;
        if let Some(&index) = self.pending.get(stack) {
            return Some(index);
        }
        if self.kept_words + self.pending_words >= self.max_words && stack.len() > cut_depth {
            self.pending_losses.cut += 1;
            stack = &stack[..cut_depth];
        }
        Some(*self.pending.entry(stack.into()).or_insert_with(|| {
            self.pending_words += stack.len() + WORDS_PER_STACK;
            self.pending_sums.push(Sums::default());
            self.pending_sums.len() - 1
        }))
    }

    /// Moves the pending samples into the profile. What is live now counts as in use.
    pub(super) fn keep(&mut self, iterations: Option<u64>) {
        let (Some((label, since)), Some(kept)) = (self.owner.take(), &mut self.kept) else {
            return;
        };
        for &(index, weight) in self.live.values() {
            self.pending_sums[index].in_use += weight;
        }
        let covered = (kept.iterations.entry(label.benchmark.clone())).or_insert(Some(0));
        *covered = covered.zip(iterations).map(|(before, more)| before + more);
        let stacks = kept.stacks.entry(label).or_default();
        for (stack, index) in self.pending.drain() {
            let (words, pending) = (stack.len() + WORDS_PER_STACK, self.pending_sums[index]);
            let sums = stacks.entry(stack).or_insert_with(|| {
                self.kept_words += words;
                Sums::default()
            });
            sums.cpu += pending.cpu;
            sums.allocated += pending.allocated;
            sums.in_use += pending.in_use;
        }
        kept.duration += since.elapsed();
        kept.losses.dropped += self.pending_losses.dropped;
        kept.losses.cut += self.pending_losses.cut;
        kept.losses.untracked += self.pending_losses.untracked;
        self.restart(None);
    }

    /// Everything, with the samples of a benchmark that is still running. `None` if none has begun.
    pub(super) fn finish(&mut self) -> Option<Profile> {
        self.keep(None);
        mem::replace(self, Self::new(self.max_words, self.max_live)).kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE_BLOCK: Allocated = Allocated {
        objects: 1.0,
        bytes: 8,
    };

    fn begun(max_words: usize, max_live: usize) -> Samples {
        let mut samples = Samples::new(max_words, max_live);
        let benchmark = "BenchmarkA".to_owned();
        samples.restart(Some(Arc::new(Label { benchmark, cpu: 1 })));
        samples
    }

    #[test]
    fn past_the_limit_new_stacks_lose_their_callers_but_not_their_time() {
        let mut samples = begun(10 * (2 + WORDS_PER_STACK), 0);
        let time = CpuTime { samples: 2, ns: 8 };
        (0..1000).for_each(|caller| samples.add_cpu(&[7, caller], time));
        let profile = samples.finish().unwrap();
        let stacks = profile.stacks.values().next().unwrap();
        assert_eq!((stacks.len(), profile.losses.cut), (11, 990));
        assert_eq!(stacks[&[7][..]].cpu.samples, 1980);
    }

    #[test]
    fn past_the_limit_blocks_are_allocated_but_not_followed() {
        let mut samples = begun(1000, 3);
        (0..5).for_each(|block| samples.add_allocation(&[7], 16 * block, ONE_BLOCK));
        samples.release(0);
        let profile = samples.finish().unwrap();
        let sums = profile.stacks.values().next().unwrap()[&[7][..]];
        assert_eq!((sums.allocated.bytes, sums.in_use.bytes), (40, 16));
        assert_eq!(profile.losses.untracked, 2);
    }

    #[test]
    fn losses_are_reported_only_for_samples_that_were_kept() {
        let mut samples = begun(1000, 3);
        samples.add_dropped(5);
        samples.restart(samples.owner.clone().map(|(label, _)| label));
        samples.add_dropped(2);
        let lines: Vec<_> =
            crate::measure::profile::describe(samples.finish().unwrap().losses).collect();
        assert_eq!(lines.len(), 1);
        assert!(lines[0].starts_with("Warning: 2 CPU samples were dropped"));
    }
}
