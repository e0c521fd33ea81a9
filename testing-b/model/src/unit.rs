//! What a unit's name says: its base form, and which way it improves.

/// The words for a span of time.
const TIMES: &str = "ns us µs ms s sec second min minute h hr hour";
/// Rates that are written without a slash.
const RATES: &str = "qps rps tps fps bps kbps mbps gbps iops flops mflops gflops hz khz mhz ghz";
/// What a program would rather do less of, besides taking time and bytes.
const COSTS: &str = "allocs instr instructions cycles misses faults errors syscalls switches";

/// Which way a unit improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    Lower,
    Higher,
}

impl Better {
    /// A rate is better higher, and a time lower. Of a cost's rate, such as `errors/s`, neither is known.
    pub fn of_kind(unit: &str) -> Option<Self> {
        let is_time = has_word(unit, TIMES, true);
        match is_rate(unit) {
            true => (!is_time && !has_word(unit, COSTS, true)).then_some(Self::Higher),
            false => is_time.then_some(Self::Lower),
        }
    }
}

/// Whether the unit counts bytes, or something else of which less does no harm.
pub fn is_cost(unit: &str) -> bool {
    !is_rate(unit) && (has_word(unit, COSTS, true) || counts_bytes(unit))
}

fn is_rate(unit: &str) -> bool {
    has_word(unit, TIMES, false)
        || has_word(unit, "cycle cycles", false)
        || has_word(unit, RATES, true)
}

fn has_word(unit: &str, words: &str, in_numerator: bool) -> bool {
    let mut own = terms(unit).filter(|term| term.in_numerator == in_numerator);
    own.any(|term| (words.split(' ')).any(|it| it.eq_ignore_ascii_case(term.word)))
}

/// A unit as a file wrote it, with the form that takes SI prefixes: `ns/op` and `sec/op`.
#[derive(Debug, PartialEq)]
pub struct Unit {
    pub written: String,
    pub base: String,
    /// Turns a written value into one in the base unit.
    pub factor: f64,
}

impl Unit {
    pub fn new(written: &str) -> Self {
        let mut base = String::new();
        let mut factor = 1.0;
        for term in terms(written) {
            base += match term.word {
                "ns" if term.in_numerator => {
                    factor /= 1e9;
                    "sec"
                }
                "MB" if term.in_numerator => {
                    factor *= 1e6;
                    "B"
                }
                word => word,
            };
            base += term.separator;
        }
        Self {
            written: written.to_owned(),
            base,
            factor,
        }
    }
}

/// Whether two spellings, such as `ns/op` and `sec/op`, name one unit.
pub fn are_same(one: &str, other: &str) -> bool {
    Unit::new(one).base == Unit::new(other).base
}

/// Whether the unit measures bytes, and so scales by 1024.
pub fn counts_bytes(unit: &str) -> bool {
    terms(unit).any(|term| term.in_numerator && matches!(term.word, "B" | "MB" | "bytes"))
}

struct Term<'a> {
    word: &'a str,
    separator: &'a str,
    in_numerator: bool,
}

fn terms(unit: &str) -> impl Iterator<Item = Term<'_>> {
    const SEPARATORS: [char; 3] = ['*', '/', '-'];
    unit.split_inclusive(SEPARATORS)
        .scan(true, |next_in_numerator, piece| {
            let word = piece.strip_suffix(SEPARATORS).unwrap_or(piece);
            let separator = &piece[word.len()..];
            let in_numerator = *next_in_numerator;
            *next_in_numerator = separator == "*" || (separator != "/" && in_numerator);
            Some(Term {
                word,
                separator,
                in_numerator,
            })
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_numerator_is_converted() {
        for (written, base, factor) in [
            ("ns/op", "sec/op", 1e-9),
            ("MB/s", "B/s", 1e6),
            ("p99-ns/op", "p99-sec/op", 1e-9),
            ("ops/gc-ns", "ops/gc-ns", 1.0),
            ("x/op*MB", "x/op*B", 1e6),
            ("turns", "turns", 1.0),
        ] {
            let unit = Unit::new(written);
            assert_eq!((unit.base.as_str(), unit.factor), (base, factor));
        }
        assert!(counts_bytes("text-bytes"));
        assert!(!counts_bytes("sec/B"));
    }

    #[test]
    fn a_rate_is_better_higher_and_a_time_lower() {
        for (units, better) in [
            (
                "MB/s rows/sec ops/ms req/min QPS read-qps B/cycle",
                Some(Better::Higher),
            ),
            ("ns/op p99-ms cpu-sec/op sec/B", Some(Better::Lower)),
            ("hits/op score items/row errors/s gc-ms/s instr/cycle", None),
        ] {
            for unit in units.split(' ') {
                assert_eq!(Better::of_kind(unit), better, "{unit}");
            }
        }
        let costs = [
            "peak-rss-B",
            "instr/op",
            "L1-misses/op",
            "hits/op",
            "errors/s",
        ];
        assert_eq!(costs.map(is_cost), [true, true, true, false, false]);
    }
}
