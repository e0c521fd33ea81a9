//! Go's duration grammar: `1.5s`, `100µs`, `1h30m`, `-.5ms`, `0`.

/// The size of the most negative duration, which is one more than that of the most positive.
const LIMIT: u64 = 1 << 63;

/// Nanoseconds, or `None` for text that is no duration or is out of range.
pub(crate) fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i128 = 0;
    loop {
        let (number, tail) = split_where(rest, |c| !is_numeric(c));
        let (unit, tail) = split_where(tail, is_numeric);
        total += i128::from(term(number, unit)?);
        rest = tail;
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

fn is_numeric(c: char) -> bool {
    c == '.' || c.is_ascii_digit()
}

fn split_where(text: &str, starts_tail: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(starts_tail).unwrap_or(text.len()))
}

fn term(number: &str, unit: &str) -> Option<u64> {
    let unit_ns: u64 = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return None;
    }
    let whole: u64 = if whole.is_empty() {
        0
    } else {
        whole.parse().ok()?
    };
    whole
        .checked_mul(unit_ns)?
        .checked_add(fraction_of(unit_ns, fraction))
}

/// In floating point and from the digits that fit 63 bits, to get Go's last nanosecond.
fn fraction_of(unit_ns: u64, digits: &str) -> u64 {
    let (mut numerator, mut denominator) = (0_u128, 1.0);
    for digit in digits.bytes() {
        let longer = numerator * 10 + u128::from(digit - b'0');
        if longer > u128::from(LIMIT) {
            break;
        }
        numerator = longer;
        denominator *= 10.0;
    }
    (numerator as f64 * (unit_ns as f64 / denominator)) as u64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_what_go_reads() {
        for (text, ns) in [
            ("0", 0),
            ("-0", 0),
            (".5s", 500_000_000),
            ("5.s", 5_000_000_000),
            ("100µs", 100_000),
            ("+1h30m", 5_400_000_000_000),
            ("-1.5ms", -1_500_000),
            ("9223372036854775807ns", i64::MAX),
            ("-9223372036854775808ns", i64::MIN),
        ] {
            assert_eq!(parse(text), Some(ns), "{text}");
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for text in [
            "",
            "-",
            "5",
            "1d",
            ".s",
            "1.2.3s",
            "s",
            "1 s",
            "9223372036854775808ns",
            "1s-1s",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_sign_only_negates(text in "([0-9.]{0,22}(ns|µs|ms|s|m|h|\\PC)?){0,3}") {
            if let Some(ns) = parse(&text).filter(|_| !text.starts_with(['+', '-'])) {
                prop_assert_eq!(parse(&format!("-{text}")), Some(-ns));
            }
        }

        #[test]
        fn terms_add_up(seconds in 0..1_000_000_i64, ns in 0..1_000_000_000_i64) {
            prop_assert_eq!(parse(&format!("{seconds}s{ns}ns")), Some(seconds * 1_000_000_000 + ns));
        }
    }
}
