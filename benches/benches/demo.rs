//! The demo benchmarks, in Go's classic form. Their Go twins are in `demo-funcs/go`.

use benches::{LAST, NUMBER};
use demo_funcs::{
    int2_string_fmt, int2_string_format, int2_string_itoa, is_in_list, is_in_list_reflect,
};
use testing_b::{B, benchmark, black_box};

#[benchmark]
fn bench_is_in_list_normal(b: &mut B) {
    let list = benches::list();
    b.log(format_args!("N = {}", b.n()));
    b.reset_timer();
    for _ in 0..b.n() {
        black_box(is_in_list(black_box(LAST), black_box(&list)));
    }
}

#[benchmark]
fn bench_is_in_list_reflect(b: &mut B) {
    let list = benches::list();
    b.log(format_args!("N = {}", b.n()));
    b.reset_timer();
    for _ in 0..b.n() {
        black_box(is_in_list_reflect(black_box(&LAST), black_box(&list)));
    }
}

#[benchmark]
fn bench_int2_string_fmt(b: &mut B) {
    for _ in 0..b.n() {
        black_box(int2_string_fmt(black_box(NUMBER)));
    }
}

#[benchmark]
fn bench_int2_string_itoa(b: &mut B) {
    for _ in 0..b.n() {
        black_box(int2_string_itoa(black_box(NUMBER)));
    }
}

#[benchmark]
fn bench_int2_string_format(b: &mut B) {
    for _ in 0..b.n() {
        black_box(int2_string_format(black_box(NUMBER)));
    }
}

testing_b::main!(allocator = tikv_jemallocator::Jemalloc);
