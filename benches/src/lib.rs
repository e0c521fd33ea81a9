//! The inputs of the demo benchmarks, the same five calls as values that any harness can time, and
//! what the measuring programs share.

pub mod check;
pub mod parts;
pub mod peers;
pub mod rounds;

use std::hint::black_box;

use demo_funcs::{
    int2_string_fmt, int2_string_format, int2_string_itoa, is_in_list, is_in_list_reflect,
};

/// The number that the conversions write.
pub const NUMBER: i64 = 73_847_363;

/// The value that the searches look for: the last of [`list`].
pub const LAST: i64 = 999;

/// The 1000 elements that the searches walk.
pub fn list() -> Vec<i64> {
    (0..=LAST).collect()
}

/// One iteration of a demo benchmark.
pub struct Workload {
    /// The benchmark's name, less `Benchmark`.
    pub name: &'static str,
    /// Calls the function once. The call is indirect so that every harness runs the one copy of
    /// its machine code: two inlined copies can differ in speed by their alignment alone.
    pub call: Box<dyn Fn() + Sync>,
}

impl Workload {
    fn new<R>(name: &'static str, function: impl Fn() -> R + Sync + 'static) -> Self {
        let call: Box<dyn Fn() + Sync> = Box::new(move || drop(black_box(function())));
        let call = black_box(call);
        Self { name, call }
    }
}

/// The five demo benchmarks, in order.
pub fn workloads() -> [Workload; 5] {
    let (normal, reflect) = (list(), list());
    [
        Workload::new("IsInListNormal", move || {
            is_in_list(black_box(LAST), black_box(&normal))
        }),
        Workload::new("IsInListReflect", move || {
            is_in_list_reflect(black_box(&LAST), black_box(&reflect))
        }),
        Workload::new("Int2StringFmt", || int2_string_fmt(black_box(NUMBER))),
        Workload::new("Int2StringItoa", || int2_string_itoa(black_box(NUMBER))),
        Workload::new("Int2StringFormat", || int2_string_format(black_box(NUMBER))),
    ]
}
