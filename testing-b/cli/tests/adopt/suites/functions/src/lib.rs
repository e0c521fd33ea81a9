//! A library with `#[bench]` functions among its tests.

#![cfg_attr(test, feature(test))]

pub fn allocate(bytes: usize) -> Vec<u8> {
    Vec::with_capacity(bytes)
}

#[cfg(test)]
mod tests {
    extern crate test;

    #[test]
    fn a_test_is_not_run() {
        panic!("tests are for `cargo test`");
    }

    #[bench]
    fn bench_in_library(b: &mut test::Bencher) {
        b.iter(|| super::allocate(test::black_box(5)));
    }
}
