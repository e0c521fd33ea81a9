//! What random scenarios are made of.

/// Values of `-benchtime`, with the time in nanoseconds that sleeps are scaled to.
pub(super) const BENCHTIMES: &[(&str, i64)] = &[
    ("1ns", 1),
    ("37ns", 37),
    ("1us", 1_000),
    ("250µs", 250_000),
    ("10ms", 10_000_000),
    (".1s", 100_000_000),
    ("1s", 1_000_000_000),
    ("2.5s", 2_500_000_000),
    ("0h0m7s1ns", 7_000_000_001),
    ("1h", 3_600_000_000_000),
    ("1x", 1_000_000),
    ("2x", 1_000),
    ("+3x", 100_000_000),
    ("7x", 1_000_000),
    ("100x", 10_000_000),
    ("3000000000x", 1_000),
];

#[rustfmt::skip]
pub(super) const CPU_LISTS: &[&str] = &[
    "1", "2", "3", "4", "12", "1,2", "4,1", "2,2", "1,3,12", "2,1,2", "1,10,1", "3, 3,", "",
];

/// Flags that may stand anywhere, and override each other.
#[rustfmt::skip]
pub(super) const FLAGS: &[&str] = &[
    "-v", "-v", "-v", "-v=true", "-v=false", "-count=2", "-count=2", "-count=3", "-count=0",
    "-count=0x1", "-failfast", "-short", "-run=^$", "-shuffle=off", "-timeout=10000h", "-timeout=0",
    "-benchmem=false", "-skip=", "-list=",
];

/// Sizes that Go's allocator does not round up.
pub(super) const SIZE_CLASSES: &[usize] = &[16, 24, 32, 48, 64, 112, 256, 1024, 4096];

#[rustfmt::skip]
pub(super) const TOP_NAMES: &[&str] = &[
    "A", "AB", "B", "Encode", "Decode", "Xyz", "WithAConsiderablyLongerName", "", "世界", "A b",
    "B/c", "_a#01",
];

#[rustfmt::skip]
pub(super) const SUB_NAMES: &[&str] = &[
    "a", "a", "a", "b", "b", "", "", "#00", "#01", "a#00", "a#01", "a#02", "a#1", "a#001", "a#+1",
    "a#-0", "a#01#01", "a b", "a_b", "n=1", "n=10", "x/y", "a/", "/", "a/a", "a/#00", "é", "世界",
    "tab\t", "\n", "\x07", "\0", "\x7f", "\u{a0}", "\u{ad}", "\u{200b}", "\u{fffd}", "\u{e0001}", "😀",
    "it's \"q\"", "\\", "100%d", "[1]", "a|b", "a-2", "a_long_name_that_widens_the_column",
];

/// Patterns for the first part of a name, and for the parts below it.
#[rustfmt::skip]
pub(super) const TOP_PATTERNS: &[&str] = &[
    ".", ".", "", "", "A", "B$", "code", "^BenchmarkA$", "(A|Xyz)", "[/A]", "(?i)xYZ", "世", "A b",
];
#[rustfmt::skip]
pub(super) const SUB_PATTERNS: &[&str] = &[
    "", ".", "a", "^a$", "b", "n=1$", "[ab]", "(a|b)", "a b", "#", "^$", "x", "y", r"\d\d", r"\[",
    r"a\|b", "[^a]", "\x07", r"\\", "é", r"\Q[1]\E", "a{1}", "{",
];

#[rustfmt::skip]
pub(super) const TEXTS: &[&str] = &[
    "hello", "", "\n", "\n\n", "two\nlines", "trailing\n", "a\n\nb", "100% ü", " \t", "cr\r\nlf",
    "1\n2\n3\n4\n5\n6\n7\n8\n9", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n", "--- FAIL: x", "\x01\x1b",
];

#[rustfmt::skip]
pub(super) const UNITS: &[&str] = &[
    "ns/op", "MB/s", "B/op", "allocs/op", "hits/op", "p99-ns", "Z", "µs", "%", "a", "\u{200b}", "😀",
];

#[rustfmt::skip]
pub(super) const EDGE_VALUES: &[f64] = &[
    0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 0.125, 0.005, 999.95, 99.995, 9.9995, 0.99995, 0.099995,
    0.00099995, 1e-9, -1e-9, 1234.5, 1235.5, 1e15, 5e-324,
];

/// Values that do not fit an integer.
pub(super) const WILD_VALUES: &[f64] = &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e19, -1e300];

pub(super) const BYTE_COUNTS: &[i64] = &[-1, 0, 1, 1000, 1 << 20, 1 << 40, i64::MAX, i64::MIN];
