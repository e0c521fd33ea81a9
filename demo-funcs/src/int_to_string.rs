//! Three ways to write an integer in decimal.

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// `00`, `01` and so on to `99`, which halves the divisions that a decimal number needs.
static PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut i = 0;
    while i < 100 {
        pairs[i] = [DIGITS[i / 10], DIGITS[i % 10]];
        i += 1;
    }
    pairs
};

/// Converts through the general formatting machinery, like Go's `fmt.Sprintf("%d", value)`.
pub fn int2_string_fmt(value: i64) -> String {
    format!("{value}")
}

/// Converts with [`format_int`], like Go's `strconv.FormatInt(value, 10)`.
pub fn int2_string_format(value: i64) -> String {
    format_int(value, 10)
}

/// Converts like Go's `strconv.Itoa`, which is shorthand for `FormatInt` in base 10.
pub fn int2_string_itoa(value: i64) -> String {
    format_int(value, 10)
}

/// Writes `value` in `base`, with `a` to `z` for the digits above 9.
///
/// ```
/// assert_eq!(demo_funcs::format_int(-255, 16), "-ff");
/// ```
///
/// # Panics
///
/// If `base` is not from 2 to 36.
pub fn format_int(value: i64, base: u32) -> String {
    assert!((2..=36).contains(&base), "base {base} is not from 2 to 36");
    if base == 10 && (0..100).contains(&value) {
        let leading_zeros = usize::from(value < 10);
        return ascii(&PAIRS[value as usize][leading_zeros..]);
    }

    // Room for `i64::MIN` in base 2, filled from the end.
    let mut text = [0; 65];
    let mut start = text.len();
    let mut rest = value.unsigned_abs();
    while base == 10 && rest >= 10 {
        start -= 2;
        text[start..start + 2].copy_from_slice(&PAIRS[(rest % 100) as usize]);
        rest /= 100;
    }
    while rest > 0 || start == text.len() {
        start -= 1;
        text[start] = DIGITS[(rest % u64::from(base)) as usize];
        rest /= u64::from(base);
    }
    if value < 0 {
        start -= 1;
        text[start] = b'-';
    }
    ascii(&text[start..])
}

fn ascii(text: &[u8]) -> String {
    str::from_utf8(text).expect("digits are ASCII").to_owned()
}
