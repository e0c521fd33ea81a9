//! The program that wrote `words.pprof`, built with the first release of the harness.

use testing_b::{B, benchmark, black_box};

#[inline(never)]
fn checksum(text: &str) -> u64 {
    let mut sum = 0_u64;
    for byte in text.bytes() {
        sum = (sum ^ (sum >> 7)).wrapping_mul(31) + u64::from(byte);
    }
    sum
}

#[inline(never)]
fn shout(text: &str) -> String {
    text.to_uppercase()
}

#[benchmark]
fn words(b: &mut B) {
    let text = "word ".repeat(200);
    while b.looping() {
        black_box(checksum(&shout(black_box(&text))));
    }
}

#[benchmark]
fn sum(b: &mut B) {
    while b.looping() {
        black_box(checksum(black_box("word")));
    }
}

testing_b::main!();
