//! Every timing loop of divan. B/op adds up what was timed: 1 for the routine, 10 for dropping its
//! result, 100 for dropping its input and 1000 for the setup.

use std::rc::Rc;
use std::sync::Barrier;

use divan::counter::{BytesCount, CharsCount, ItemsCount};
use divan::prelude::*;
use modern::{Dropped, Scarce, allocate};

#[global_allocator]
static ALLOCATOR: AllocProfiler = AllocProfiler::system();

fn setup() -> Dropped {
    allocate(1000);
    Dropped(100)
}

#[divan::bench]
fn routine() -> Dropped {
    allocate(1);
    Dropped(10)
}

#[divan::bench]
fn plain(bencher: Bencher) {
    let _before = setup();
    bencher.bench(|| allocate(1));
}

#[divan::bench(threads = 2)]
fn local(bencher: Bencher) {
    let not_send = Rc::new(());
    bencher.bench_local(move || (not_send.clone(), routine()));
}

#[divan::bench]
fn values(bencher: Bencher) {
    bencher.with_inputs(setup).bench_values(|_input| routine());
}

#[divan::bench]
fn refs(bencher: Bencher) {
    bencher.with_inputs(setup).bench_refs(|_input| routine());
}

#[divan::bench]
fn local_values(bencher: Bencher) {
    let mut made = 0;
    let counting = || {
        made += 1;
        setup()
    };
    bencher
        .with_inputs(counting)
        .bench_local_values(|_input| allocate(1));
    assert!(made > 0);
}

#[divan::bench]
fn local_refs(bencher: Bencher) {
    bencher
        .with_inputs(setup)
        .bench_local_refs(|_input| allocate(1));
}

#[divan::bench(sample_size = 3)]
fn scarce(bencher: Bencher) {
    bencher.with_inputs(|| Scarce::one_of(3)).bench_refs(|_| ());
}

/// It would hang unless three threads ran the same number of iterations at once.
#[divan::bench(threads = 3)]
fn together(bencher: Bencher) {
    let all = Barrier::new(3);
    bencher.with_inputs(setup).bench_values(|_input| {
        all.wait();
        routine()
    });
}

#[divan::bench(threads = 2)]
fn troubled(bencher: Bencher) {
    let is_trouble = std::env::var_os("TROUBLE").is_some();
    let own = std::thread::current().id();
    bencher.bench(|| assert!(!is_trouble || std::thread::current().id() == own, "no luck"));
}

#[divan::bench(items_count = 2_u8, bytes_count = 1_u8)]
#[allow(clippy::redundant_closure)] // The bare function would need an input that is `'static`.
fn counted(bencher: Bencher) {
    let text = String::from("été");
    bencher
        .counter(BytesCount::u32(250_000))
        .with_inputs(|| text.as_str())
        .input_counter(|text| CharsCount::of_str(text))
        .bench_values(|text| text.len());
}

#[divan::bench(counter = CharsCount::new(1_u8))]
fn counted_inputs(bencher: Bencher) {
    let mut len = 3_usize;
    let alternating = || {
        len = 8 - len;
        len
    };
    (bencher.with_inputs(alternating))
        .count_inputs_as::<ItemsCount>()
        .bench_local_values(|len| len);
}

fn main() {
    divan::main();
}
