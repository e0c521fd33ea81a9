//! Benchmarks of ten functions that cost the same, until the head gives one of them more to do.

mod edit;

use testing_b::{B, benchmark, black_box};

/// The steps of a function in the base.
const STEPS: u64 = 100;
/// Each percent that the head adds to the benchmark is ten percent of one function.
const EDITED_STEPS: u64 = STEPS + (edit::STEPS - STEPS) * 10;

macro_rules! ten_functions {
    ($module:ident, $inline:ident) => {
        ten_functions!($module, $inline, a 21 STEPS, b 22 STEPS, c 23 STEPS, d 24 STEPS,
            e 25 STEPS, f 26 STEPS, edited 27 EDITED_STEPS, h 28 STEPS, i 29 STEPS, j 30 STEPS);
    };
    ($module:ident, $inline:ident, $($name:ident $shift:literal $steps:ident),*) => {
        mod $module {
            $(#[inline($inline)]
            fn $name(mut state: u64) -> u64 {
                for _ in 0..super::black_box(super::$steps) {
                    state = (state ^ (state >> $shift)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                }
                state
            })*

            pub(super) fn all(state: u64) -> u64 {
                $(let state = $name(state);)*
                state
            }
        }
    };
}
ten_functions!(called, never);
ten_functions!(inlined, always);

fn is_profiled() -> bool {
    std::env::args().any(|argument| argument.starts_with("-cpuprofile"))
}

/// Leaves a file whose age tells how long ago profiling began.
fn note_profiling() {
    if is_profiled() {
        let _ = std::fs::File::create_new(std::env::var_os("PROFILING_BEGAN").unwrap());
    }
}

#[benchmark]
fn called(b: &mut B) {
    note_profiling();
    b.iter(|| called::all(black_box(1)));
}

#[benchmark]
fn inlined(b: &mut B) {
    note_profiling();
    b.iter(|| inlined::all(black_box(1)));
}

/// Gets the verdict of the others, but does the same on both sides once it is profiled.
#[benchmark]
fn equal(b: &mut B) {
    #[inline(never)]
    fn only_for_the_verdict(steps: u64) -> u64 {
        (0..steps).fold(1, |state, _| (state ^ (state >> 29)).wrapping_mul(0x9e37_79b9))
    }
    note_profiling();
    let extra = if is_profiled() { 0 } else { EDITED_STEPS - STEPS };
    b.iter(|| unedited::all(only_for_the_verdict(black_box(extra))));
}
ten_functions!(unedited, never, a 1 STEPS, b 2 STEPS, c 3 STEPS, d 4 STEPS, e 5 STEPS,
    f 6 STEPS, g 7 STEPS, h 8 STEPS, i 9 STEPS, j 10 STEPS);

testing_b::main!();
