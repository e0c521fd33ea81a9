//! `-metrics=latency`: the times of single iterations, kept as a histogram.
//!
//! Each power of two is cut into [`STEPS`] buckets, so a percentile is off by less than 2% and any
//! number of iterations fits in a few pages.

use super::alloc::Scope;

const STEP_BITS: u32 = 6;
const STEPS: u64 = 1 << STEP_BITS;

#[derive(Debug, Default)]
pub(crate) struct Histogram {
    /// As long as the slowest iteration needs.
    counts: Vec<u64>,
    max_ns: u64,
}

impl Histogram {
    #[inline]
    pub(crate) fn record(&mut self, ns: u64) {
        let bucket = bucket_of(ns);
        if bucket >= self.counts.len() {
            self.grow(bucket + 1);
        }
        self.counts[bucket] += 1;
        self.max_ns = self.max_ns.max(ns);
    }

    #[cold]
    fn grow(&mut self, length: usize) {
        let _harness = Scope::uncounted();
        self.counts.resize(length.max(self.counts.len()), 0);
    }

    pub(crate) fn clear(&mut self) {
        self.counts.clear();
        self.max_ns = 0;
    }

    /// Adds the iterations of another thread.
    pub(crate) fn absorb(&mut self, other: Self) {
        let _harness = Scope::uncounted();
        self.grow(other.counts.len());
        for (count, more) in self.counts.iter_mut().zip(other.counts) {
            *count += more;
        }
        self.max_ns = self.max_ns.max(other.max_ns);
    }

    /// The units and values of the result's columns. `None` if no iteration was recorded.
    pub(crate) fn columns(&self) -> Option<[(&'static str, f64); 3]> {
        Some([
            ("p50-ns", self.percentile(50)? as f64),
            ("p99-ns", self.percentile(99)? as f64),
            ("max-ns", self.max_ns as f64),
        ])
    }

    /// The least time that `percent` of the iterations did not exceed.
    fn percentile(&self, percent: u64) -> Option<u64> {
        let rank = (self.counts.iter().sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        let bucket = self.counts.iter().position(|count| {
            seen += count;
            seen >= rank
        })?;
        // The last bucket's middle may lie beyond every iteration in it.
        let is_last = bucket + 1 == self.counts.len();
        Some(if is_last {
            self.max_ns
        } else {
            middle_of(bucket)
        })
    }
}

/// Times below twice [`STEPS`] have a bucket each. Above that, the low bits are dropped.
#[inline]
fn bucket_of(ns: u64) -> usize {
    let dropped_bits = (ns | STEPS).ilog2() - STEP_BITS;
    (u64::from(dropped_bits) * STEPS + (ns >> dropped_bits)) as usize
}

fn middle_of(bucket: usize) -> u64 {
    let dropped_bits = (bucket as u64 / STEPS).saturating_sub(1);
    let lowest = (bucket as u64 - dropped_bits * STEPS) << dropped_bits;
    lowest + (1 << dropped_bits) / 2
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn percentiles_are_those_of_the_sorted_times(
            times in prop::collection::vec((any::<u64>(), 0..64_u32), 1..300),
        ) {
            let mut times: Vec<u64> = times.iter().map(|(bits, shift)| bits >> shift).collect();
            let mut halves = [Histogram::default(), Histogram::default()];
            for (index, &ns) in times.iter().enumerate() {
                halves[index % 2].record(ns);
            }
            let [mut all, other] = halves;
            all.absorb(other);
            times.sort_unstable();
            for percent in [50, 99, 100] {
                let exact = times[(times.len() * percent).div_ceil(100) - 1];
                let error = all.percentile(percent as u64).unwrap().abs_diff(exact);
                prop_assert!(error <= exact / STEPS, "p{percent} is {error} from {exact}");
            }
        }
    }
}
