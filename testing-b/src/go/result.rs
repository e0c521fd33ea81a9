//! A benchmark's result, and the columns that it prints as.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

const NS_PER_OP: &str = "ns/op";
const MB_PER_SEC: &str = "MB/s";
pub(crate) const BYTES_PER_OP: &str = "B/op";
pub(crate) const ALLOCS_PER_OP: &str = "allocs/op";

/// What [`run_benchmark`](crate::run_benchmark) measured.
///
/// It displays as Go's result line, without the name and the memory columns:
///
/// ```
/// let mut result = testing_b::BenchmarkResult::default();
/// result.n = 1000;
/// result.t = std::time::Duration::from_micros(137);
/// assert_eq!(result.ns_per_op(), 137);
/// assert_eq!(result.to_string(), "    1000\t       137.0 ns/op");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BenchmarkResult {
    /// The number of iterations.
    #[doc(alias = "N")]
    pub n: usize,
    /// The time that they took together.
    #[doc(alias = "T")]
    pub t: Duration,
    /// The bytes that one iteration processes, from [`B::set_bytes`](crate::B::set_bytes).
    #[doc(alias = "Bytes")]
    pub bytes: i64,
    /// The allocations of all iterations. It needs a [`CountingAlloc`](crate::CountingAlloc).
    #[doc(alias = "MemAllocs")]
    pub mem_allocs: u64,
    /// The bytes that those allocations asked for.
    #[doc(alias = "MemBytes")]
    pub mem_bytes: u64,
    /// The values from [`B::report_metric`](crate::B::report_metric), by unit.
    #[doc(alias = "Extra")]
    pub extra: BTreeMap<String, f64>,
    /// Nothing counted the allocations, so the zeros above are no measurement.
    pub(crate) lacks_allocator: bool,
}

impl BenchmarkResult {
    /// The `ns/op` figure, rounded down.
    #[doc(alias = "NsPerOp")]
    pub fn ns_per_op(&self) -> i64 {
        self.per_op(NS_PER_OP, self.t.as_nanos() as u64)
    }

    /// The `allocs/op` figure, rounded down.
    #[doc(alias = "AllocsPerOp")]
    pub fn allocs_per_op(&self) -> i64 {
        self.per_op(ALLOCS_PER_OP, self.mem_allocs)
    }

    /// The `B/op` figure, rounded down.
    #[doc(alias = "AllocedBytesPerOp")]
    pub fn alloced_bytes_per_op(&self) -> i64 {
        self.per_op(BYTES_PER_OP, self.mem_bytes)
    }

    /// The `B/op` and `allocs/op` columns. It is empty, not a false zero, if the benchmark ran
    /// without a [`CountingAlloc`](crate::CountingAlloc).
    #[doc(alias = "MemString")]
    pub fn mem_string(&self) -> String {
        let columns = self
            .memory_columns()
            .map(|(unit, value)| format!("{value:8} {unit}"));
        columns.collect::<Vec<_>>().join("\t")
    }

    /// The reported metric `unit`, or else `total` over N.
    fn per_op(&self, unit: &str, total: u64) -> i64 {
        match self.extra.get(unit) {
            Some(&value) if fits_integer(value) => value as i64,
            // What Go's cast gives on amd64.
            Some(_) => i64::MIN,
            None => total.checked_div(self.n as u64).unwrap_or(0) as i64,
        }
    }

    /// B/op and allocs/op, as far as they were counted or reported.
    pub(crate) fn memory_columns(&self) -> impl Iterator<Item = (&'static str, i64)> {
        [
            (BYTES_PER_OP, self.alloced_bytes_per_op()),
            (ALLOCS_PER_OP, self.allocs_per_op()),
        ]
        .into_iter()
        .filter(|(unit, _)| !self.lacks_allocator || self.extra.contains_key(*unit))
    }

    /// The columns between N and the memory columns, in their order.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (&str, f64)> {
        let measured = [
            (NS_PER_OP, self.t.as_nanos() as f64 / self.n as f64),
            (MB_PER_SEC, self.measured_mb_per_sec()),
        ];
        let built_in = measured
            .map(|(unit, value)| (unit, self.extra.get(unit).copied().unwrap_or(value)))
            .into_iter()
            .filter(|&(_, value)| value != 0.0);
        let others = self
            .extra
            .iter()
            .map(|(unit, &value)| (unit.as_str(), value));
        built_in.chain(others.filter(|(unit, _)| {
            ![NS_PER_OP, MB_PER_SEC, BYTES_PER_OP, ALLOCS_PER_OP].contains(unit)
        }))
    }

    fn measured_mb_per_sec(&self) -> f64 {
        if self.bytes <= 0 || self.t.is_zero() {
            return 0.0;
        }
        self.bytes as f64 * self.n as f64 / 1e6 / self.t.as_secs_f64()
    }

    /// Adds a sub-benchmark, as if one iteration ran each of them once.
    pub(crate) fn add_sub_benchmark(&mut self, sub: &Self) {
        // A sum of bytes means nothing unless every part has some.
        let all_have_bytes = sub.bytes != 0 && (self.n == 0 || self.bytes != 0);
        self.bytes = if all_have_bytes {
            self.bytes.wrapping_add(sub.bytes)
        } else {
            0
        };
        self.n = 1;
        self.t = self
            .t
            .saturating_add(Duration::from_nanos(sub.ns_per_op().max(0) as u64));
        self.mem_allocs = self.mem_allocs.wrapping_add_signed(sub.allocs_per_op());
        self.mem_bytes = self
            .mem_bytes
            .wrapping_add_signed(sub.alloced_bytes_per_op());
        self.lacks_allocator |= sub.lacks_allocator;
    }
}

/// Whether `value` can stand in a column that tools read as an integer.
pub(crate) fn fits_integer(value: f64) -> bool {
    (i64::MIN as f64..i64::MAX as f64).contains(&value)
}

impl fmt::Display for BenchmarkResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:8}", self.n)?;
        for (unit, value) in self.columns() {
            let (width, decimals) = if unit == MB_PER_SEC {
                (7, 2)
            } else {
                layout(value)
            };
            if value.is_infinite() {
                write!(
                    f,
                    "\t{:>width$} {unit}",
                    if value > 0.0 { "+Inf" } else { "-Inf" }
                )?;
            } else {
                write!(f, "\t{value:width$.decimals$} {unit}")?;
            }
        }
        Ok(())
    }
}

/// The width and decimals that give four significant figures, with the points in one column.
fn layout(value: f64) -> (usize, usize) {
    const LEAST_BY_DECIMALS: [f64; 7] = [
        999.95, 99.995, 9.9995, 0.99995, 0.099995, 0.0099995, 0.00099995,
    ];
    let decimals = LEAST_BY_DECIMALS
        .iter()
        .position(|&least| value == 0.0 || value.abs() >= least);
    match decimals.unwrap_or(LEAST_BY_DECIMALS.len()) {
        0 => (10, 0),
        decimals => (11 + decimals, decimals),
    }
}
