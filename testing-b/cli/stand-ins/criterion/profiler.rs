//! criterion's hook for profilers. Suites and crates that implement it compile, and it is never
//! called, as in a plain `cargo bench`.

use std::path::Path;

/// A profiler that criterion would start and stop around each benchmark.
pub trait Profiler {
    fn start_profiling(&mut self, benchmark_id: &str, benchmark_dir: &Path);
    fn stop_profiling(&mut self, benchmark_id: &str, benchmark_dir: &Path);
}

/// The profiler that does nothing.
pub struct ExternalProfiler;

impl Profiler for ExternalProfiler {
    fn start_profiling(&mut self, _benchmark_id: &str, _benchmark_dir: &Path) {}
    fn stop_profiling(&mut self, _benchmark_id: &str, _benchmark_dir: &Path) {}
}
