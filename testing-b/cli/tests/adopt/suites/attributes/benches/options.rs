//! Every way to declare, name and configure a benchmark for divan. B/op shows what each was given.

extern crate divan as renamed;

use std::time::Duration;

use modern::allocate;
use renamed::{Bencher, Divan};

const SIZES: &[usize] = &[16, 2];

#[derive(Clone, Copy, Debug)]
enum Size {
    Small = 1,
    Large = 9,
}

#[renamed::bench(crate = renamed, name = "other name", min_time = 0.001, skip_ext_time)]
fn named() {
    allocate(1);
}

#[divan::bench(args = [30, 4])]
fn numbers(size: usize) {
    allocate(size);
}

#[divan::bench(args = ["two_words", "one"].map(String::from))]
fn texts(bencher: Bencher, text: &str) {
    bencher.bench(|| allocate(text.len()));
}

#[divan::bench(args = [Size::Small, Size::Large])]
fn shown_by_debug(size: Size) {
    allocate(size as usize);
}

#[divan::bench(types = [u16, Option<u8>, std::num::NonZeroU8])]
fn types<T>() {
    allocate(size_of::<T>());
}

#[divan::bench(consts = SIZES)]
fn consts<const N: usize>() {
    allocate(N);
}

#[divan::bench(types = [u32], consts = [2], args = 3..4)]
fn all<T, const N: usize>(times: usize) {
    allocate(size_of::<T>() * N * times);
}

#[divan::bench]
fn returns_early(_: Bencher) {}

#[divan::bench]
fn filtered() {
    panic!("a skipped benchmark ran");
}

#[divan::bench_group(name = "team", threads = [1, 2])]
mod group {
    #[divan::bench]
    fn inherits() {
        modern::allocate(5);
    }

    mod r#mod {
        #[divan::bench(threads = false)]
        fn bench_overrides() {
            modern::allocate(6);
        }
    }
}

#[divan::bench_group(ignore)]
mod slow {
    #[divan::bench]
    fn ignored() {
        panic!("an ignored benchmark ran");
    }

    #[divan::bench(ignore = false)]
    fn wanted() {
        modern::allocate(7);
    }
}

fn main() {
    Divan::from_args()
        .sample_count(2)
        .max_time(Duration::from_secs(1))
        .color(false)
        .skip_exact("options::filtered")
        .skip_regex("^options::numbers::30$|nothing")
        .main();
}
