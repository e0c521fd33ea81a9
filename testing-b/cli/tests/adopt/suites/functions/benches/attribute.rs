//! `#[bench]`, as a nightly compiler takes it.

#![feature(test)]

extern crate test;

use functions::allocate;
use test::{black_box, Bencher};

#[bench]
fn bench_with_bytes(b: &mut Bencher) {
    let _setup = black_box(allocate(1000));
    b.iter(|| allocate(100));
    b.iter(|| allocate(1));
    b.bytes = 64;
}

#[bench]
#[ignore = "too slow"]
fn ignored(_: &mut Bencher) {
    panic!("an ignored benchmark ran");
}

#[bench]
fn returns_early(_: &mut Bencher) {}

#[bench]
fn fallible(b: &mut Bencher) -> Result<(), String> {
    // A `Bencher` may cross threads, as into a rayon pool.
    std::thread::scope(|scope| drop(scope.spawn(|| b.iter(|| allocate(2)))));
    std::env::var("TROUBLE").map_or(Ok(()), Err)
}

mod outer {
    mod inner_most {
        #[bench]
        fn deep(b: &mut test::bench::Bencher) {
            b.iter(|| functions::allocate(3));
        }
    }
}
