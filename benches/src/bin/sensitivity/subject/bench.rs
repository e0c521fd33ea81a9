//! The scratch project's benchmarks. `edit.rs` is the file that differs between base and head.

mod edit;
mod work;

use testing_b::{B, benchmark, black_box};

#[benchmark]
fn compute(b: &mut B) {
    for copy in 0..25 {
        b.run(copy, |b| {
            b.iter(|| {
                edit::extra();
                work::compute(edit::STEPS)
            })
        });
    }
}

#[benchmark]
fn allocate(b: &mut B) {
    for copy in 0..25 {
        b.run(copy, |b| b.iter(|| work::allocate(edit::STEPS)));
    }
}

/// Short loops in another crate, which feel where their code lies.
#[benchmark]
fn demo(b: &mut B) {
    let list: Vec<i64> = (0..1000).collect();
    b.run("IsInListNormal", |b| {
        b.iter(|| demo_funcs::is_in_list(black_box(999), &list))
    });
    b.run("IsInListReflect", |b| {
        b.iter(|| demo_funcs::is_in_list_reflect(black_box(&999_i64), &list))
    });
    b.run("Int2StringFmt", |b| {
        b.iter(|| demo_funcs::int2_string_fmt(black_box(73_847_363)))
    });
    b.run("Int2StringItoa", |b| {
        b.iter(|| demo_funcs::int2_string_itoa(black_box(73_847_363)))
    });
}

testing_b::main!();
