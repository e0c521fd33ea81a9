//! The functions that the demo benchmarks measure.
