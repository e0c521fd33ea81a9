//! How much memory workers touch, and whether a core's own cache holds it. Only Linux tells.

use std::fs;
use std::sync::LazyLock;

/// The level-2 cache, which is the largest that a core has to itself.
static CACHE_KIB: LazyLock<Option<u64>> = LazyLock::new(|| {
    let size = fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index2/size").ok()?;
    size.trim().strip_suffix('K')?.parse().ok()
});

/// Counts the pages that some processes touch from now on.
pub(super) struct Footprint(Option<Vec<u32>>);

impl Footprint {
    pub(super) fn watch(processes: Vec<u32>) -> Self {
        let forget = |process| fs::write(format!("/proc/{process}/clear_refs"), "1").is_ok();
        Self(processes.iter().all(forget).then_some(processes))
    }

    /// Whether the cache holds all those pages at once. False if that is not known.
    pub(super) fn fits_in_cache(&self) -> bool {
        let touched = |process| {
            let summary = fs::read_to_string(format!("/proc/{process}/smaps_rollup")).ok()?;
            referenced_kib(&summary)
        };
        let total = (self.0.as_ref()).and_then(|all| all.iter().map(touched).sum::<Option<u64>>());
        total.zip(*CACHE_KIB).is_some_and(|(kib, room)| kib <= room)
    }
}

fn referenced_kib(summary: &str) -> Option<u64> {
    let (_, rest) = summary.split_once("\nReferenced:")?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_touched_pages_are_read_and_not_the_resident_ones() {
        let summary = "00-ff ---p [rollup]\nRss:  2848 kB\nReferenced:   256 kB\nAnonymous: 4 kB\n";
        assert_eq!(referenced_kib(summary), Some(256));
    }

    #[test]
    fn a_large_table_does_not_fit_and_nor_does_what_cannot_be_watched() {
        let footprint = Footprint::watch(vec![std::process::id()]);
        let _table = std::hint::black_box(vec![1_u8; 64 << 20]);
        assert!(!footprint.fits_in_cache());
        assert!(!Footprint::watch(vec![0]).fits_in_cache());
    }
}
