//! The grammars of flag values. An error is the reason that follows the flag's name.

use crate::go::duration;
use crate::go::ramp::BenchTime;
use crate::measure::timer::Metrics;

const PARSE_ERROR: &str = "parse error";
const OUT_OF_RANGE: &str = "value out of range";

pub(crate) type Parsed<T> = Result<T, &'static str>;

pub(super) fn boolean(text: &str) -> Parsed<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
        _ => Err(PARSE_ERROR),
    }
}

/// Go's integer literals: `12`, `0x1f`, `0b11`, `0o17`, `017`, `1_000`.
pub(super) fn unsigned(text: &str) -> Parsed<u64> {
    let text = text.to_ascii_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        Some(("0o", digits)) => (8, digits),
        _ if text.starts_with('0') => (8, &*text),
        _ => (10, &*text),
    };
    let has_stray_underscore = text.split('_').any(str::is_empty);
    let digits = digits.replace('_', "");
    if has_stray_underscore || digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
        return Err(PARSE_ERROR);
    }
    u64::from_str_radix(&digits, radix).map_err(|_| OUT_OF_RANGE)
}

pub(super) fn signed(text: &str) -> Parsed<i64> {
    let size = i128::from(unsigned(text.strip_prefix(['+', '-']).unwrap_or(text))?);
    i64::try_from(if text.starts_with('-') { -size } else { size }).map_err(|_| OUT_OF_RANGE)
}

pub(super) fn cpu_profile_rate(text: &str) -> Parsed<u64> {
    match unsigned(text)? {
        // At more than this, a thread would do little but take samples.
        rate @ 1..=20_000 => Ok(rate),
        _ => Err("the samples a second must be from 1 to 20000"),
    }
}

fn positive(number: Option<i64>) -> Option<u64> {
    number.filter(|&number| number > 0).map(i64::unsigned_abs)
}

pub(crate) fn benchtime(text: &str) -> Parsed<BenchTime> {
    match text.strip_suffix('x') {
        Some(count) => {
            let count = count.parse::<isize>().ok().map(|count| count as i64);
            positive(count)
                .map(BenchTime::Iterations)
                .ok_or("invalid count")
        }
        None => positive(duration::parse(text))
            .map(BenchTime::Nanoseconds)
            .ok_or("invalid duration"),
    }
}

/// As in Go, zero or less means no timeout.
pub(super) fn timeout(text: &str) -> Parsed<Option<u64>> {
    Ok(positive(Some(duration::parse(text).ok_or(PARSE_ERROR)?)))
}

pub(crate) fn duration_or_zero(text: &str) -> Parsed<u64> {
    duration::parse(text)
        .and_then(|ns| u64::try_from(ns).ok())
        .ok_or("invalid duration")
}

pub(super) fn metrics(text: &str) -> Parsed<Metrics> {
    let mut metrics = Metrics::default();
    for name in list(text) {
        match name {
            "cpu" => metrics.cpu = true,
            "peak" => metrics.peak = true,
            "exact" => metrics.exact = true,
            "latency" => metrics.latency = true,
            "instructions" => return Err("only cargo testb counts instructions"),
            _ => return Err("the metrics are cpu, peak, exact, latency and instructions"),
        }
    }
    Ok(metrics)
}

pub(super) fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}
