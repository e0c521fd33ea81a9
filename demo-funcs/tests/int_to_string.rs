//! The conversions, against the standard library.

use demo_funcs::{format_int, int2_string_fmt, int2_string_format, int2_string_itoa};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn check(value: i64) {
    for convert in [int2_string_fmt, int2_string_format, int2_string_itoa] {
        assert_eq!(convert(value), value.to_string());
    }
    let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
    assert_eq!(format_int(value, 2), format!("{sign}{size:b}"));
    assert_eq!(format_int(value, 8), format!("{sign}{size:o}"));
    assert_eq!(format_int(value, 16), format!("{sign}{size:x}"));
    for base in 2..=36 {
        let text = format_int(value, base);
        assert_eq!(i64::from_str_radix(&text, base), Ok(value));
        assert!(value == 0 || !text[sign.len()..].starts_with('0'), "{text}");
        assert_eq!(text, text.to_lowercase());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn numbers_of_any_length_agree(value: i64, shift in 0..64) {
        check(value >> shift);
    }
}

#[test]
fn small_numbers_and_extremes_agree() {
    (-1100..1100).chain([i64::MIN, i64::MAX]).for_each(check);
}

#[test]
#[should_panic(expected = "base 1 is not from 2 to 36")]
fn base_1_is_refused() {
    format_int(5, 1);
}

#[test]
#[should_panic(expected = "base 37 is not from 2 to 36")]
fn base_37_is_refused() {
    format_int(5, 37);
}
