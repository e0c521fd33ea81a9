//! Numbers as benchstat writes them: `12.34µ`, `1.150Gi`, `+3.20%`, `2.253e-06`; and as a sentence has
//! them: `87 µs`.

use std::sync::LazyLock;

use crate::model::Both;
use crate::model::unit::{Unit, counts_bytes};

/// A prefix and a number of decimals, shared by values that are read side by side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    prefix: &'static str,
    divisor: f64,
    decimals: usize,
}

/// Scales from the largest down, each with the least value that has four digits in it.
type Ladder = Vec<(f64, Scale)>;

static DECIMAL: LazyLock<Ladder> = LazyLock::new(|| {
    let prefixes = ["T", "G", "M", "k", "", "m", "µ", "n"]
        .into_iter()
        .zip((-9..=12).rev().step_by(3));
    ladder(prefixes.collect(), decimal)
});

static BINARY: LazyLock<Ladder> = LazyLock::new(|| {
    let prefixes = ["Ti", "Gi", "Mi", "Ki", ""]
        .into_iter()
        .zip([40, 30, 20, 10, 0]);
    ladder(prefixes.collect(), |digits, exponent, power| {
        decimal(digits, exponent, 0) * 2_f64.powi(power)
    })
});

/// `digits × 10^(exponent + power)`. Parsing rounds once, where multiplying would round twice.
fn decimal(digits: &str, exponent: i32, power: i32) -> f64 {
    format!("{digits}e{}", exponent + power)
        .parse()
        .expect("a valid literal")
}

fn ladder(prefixes: Vec<(&'static str, i32)>, scaled: fn(&str, i32, i32) -> f64) -> Ladder {
    let mut steps = Vec::new();
    for (index, &(prefix, power)) in prefixes.iter().enumerate() {
        // Below the smallest prefix there is nothing left but more decimals.
        let most_decimals = if index + 1 == prefixes.len() { 10 } else { 3 };
        for decimals in 1..=most_decimals {
            let least = scaled("9.9995", 2 - decimals as i32, power);
            steps.push((
                least,
                Scale {
                    prefix,
                    divisor: scaled("1", 0, power),
                    decimals,
                },
            ));
        }
    }
    steps
}

impl Scale {
    /// The scale that gives the smallest of `values`, zero aside, four digits. `unit` is a base unit.
    pub(crate) fn common(values: impl IntoIterator<Item = f64>, unit: &str) -> Self {
        let sizes = values.into_iter().map(f64::abs).filter(|size| *size != 0.0);
        let Some(smallest) = sizes.reduce(|least, size| if size < least { size } else { least })
        else {
            return Self {
                prefix: "",
                divisor: 1.0,
                decimals: 3,
            };
        };
        let ladder: &Ladder = if counts_bytes(unit) {
            &BINARY
        } else {
            &DECIMAL
        };
        let step = ladder.iter().find(|(least, _)| smallest >= *least);
        step.unwrap_or(&ladder[ladder.len() - 1]).1
    }

    pub(crate) fn format(self, value: f64) -> String {
        fixed(value / self.divisor, self.decimals) + self.prefix
    }

    /// Without trailing zeros, for round values.
    pub(super) fn format_briefly(self, value: f64) -> String {
        brief(value / self.divisor, self.decimals) + self.prefix
    }
}

/// One value in a scale of its own.
pub(crate) fn scaled(value: f64, unit: &str) -> String {
    Scale::common([value], unit).format(value)
}

/// How the amounts of a unit are written. `flames.js` follows the same rules.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Prefixes {
    Time,
    Bytes,
    /// Of things such as allocations, which have no thousandths.
    Count,
}

impl Prefixes {
    /// `unit` is a base unit.
    pub(super) fn of(unit: &str) -> Self {
        let measure = unit.split('/').next().unwrap_or(unit);
        match measure.rsplit('-').next() {
            _ if counts_bytes(unit) => Self::Bytes,
            Some("sec") => Self::Time,
            _ => Self::Count,
        }
    }
}

/// An amount for a sentence, with two digits or three: `87 µs`, `35 KiB` or `3 allocations`. `unit`
/// is as a result line has it. Its `/op` is left for the sentence to say.
pub(crate) fn quantity(value: f64, unit: &str) -> String {
    let unit = Unit::new(unit);
    let name = unit.base.strip_suffix("/op").unwrap_or(&unit.base);
    let (measure, per) = name.split_at(name.find('/').unwrap_or(name.len()));
    let kind = Prefixes::of(&unit.base);
    let (least, step, prefixes): (f64, f64, &[&str]) = match kind {
        Prefixes::Time => (1e-9, 1e3, &[" ns", " µs", " ms", " s"]),
        Prefixes::Bytes => (1.0, 1024.0, &[" B", " KiB", " MiB", " GiB", " TiB"]),
        Prefixes::Count => (1.0, 1e3, &["", "k", "M", "G", "T"]),
    };
    let (mut value, mut index) = (value * unit.factor / least, 0);
    while value.abs() >= step - 0.5 && index + 1 < prefixes.len() {
        (value, index) = (value / step, index + 1);
    }
    let decimals = (1.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let digits = match decimals {
        _ if kind == Prefixes::Count && is_nearly_whole(value) => fixed(value, 0),
        0 => fixed(value, 0),
        _ => brief(value, decimals),
    };
    let what = match (measure, measure.rsplit_once('-')) {
        ("allocs", _) if digits == "1" && index == 0 => " allocation".to_owned(),
        ("allocs", _) => " allocations".to_owned(),
        ("instr", _) => " instructions".to_owned(),
        _ if kind == Prefixes::Count => format!(" {measure}"),
        ("cpu-sec", _) => " of CPU time".to_owned(),
        (_, Some((what, _))) => format!(" of {what}"),
        (_, None) => String::new(),
    };
    format!("{digits}{}{per}", prefixes[index].to_owned() + &what)
}

/// An estimate this close to a whole number of things stands for that number.
fn is_nearly_whole(count: f64) -> bool {
    (count - count.round()).abs() <= 0.01 * count.abs()
}

/// A change, always with its sign: `+3.20%`.
pub(crate) fn signed_percent(percent: f64) -> String {
    let digits = fixed(percent, 2);
    format!(
        "{}{digits}%",
        if digits.starts_with(['+', '-']) {
            ""
        } else {
            "+"
        }
    )
}

/// The same, or `+∞%` for a change from zero.
pub(crate) fn percent(change: f64) -> String {
    match change {
        f64::INFINITY => "+∞%".to_owned(),
        f64::NEG_INFINITY => "-∞%".to_owned(),
        _ => signed_percent(change),
    }
}

/// From the base's value to the head's, in percent.
pub(super) fn change(Both { base, head }: Both<f64>) -> f64 {
    match base == head {
        true => 0.0,
        false => 100.0 * (head - base) / base.abs(),
    }
}

/// At most `most` characters, of which the last is `…` if there were more.
pub(super) fn shortened(words: &str, most: usize) -> String {
    match words.chars().nth(most) {
        Some(_) => words
            .chars()
            .take(most.saturating_sub(1))
            .chain(['…'])
            .collect(),
        None => words.to_owned(),
    }
}

/// A unit as every table spells it: `sec/op` for `ns/op`.
pub(super) fn base_unit(written: &str) -> String {
    Unit::new(written).base
}

/// `1 commit`, `2 commits`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn fixed(value: f64, decimals: usize) -> String {
    match value {
        f64::INFINITY => "+Inf".to_owned(),
        f64::NEG_INFINITY => "-Inf".to_owned(),
        _ => format!("{value:.decimals$}"),
    }
}

/// At most `decimals` decimals, which must be one or more.
pub(super) fn brief(value: f64, decimals: usize) -> String {
    fixed(value, decimals)
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

/// The fewest digits that read back as `value`, laid out as by Go's `%v`.
pub(super) fn shortest(value: f64) -> String {
    let scientific = format!("{value:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return fixed(value, 0);
    };
    let exponent: i32 = exponent.parse().expect("an exponent is a small integer");
    let decimals = digits.split_once('.').map_or(0, |(_, rest)| rest.len());
    if (-4..6).contains(&exponent) {
        let plain = fixed(value, (decimals as i32 - exponent).max(0) as usize);
        return if plain.parse() == Ok(value) {
            plain
        } else {
            value.to_string()
        };
    }
    // Halfway between two shortest forms, Rust takes the upper and Go the even one, as rounding does.
    let rounded = format!("{value:.decimals$e}");
    let digits = match rounded.split_once('e') {
        Some((even, _)) if rounded.parse() == Ok(value) => even,
        _ => digits,
    };
    format!("{digits}e{exponent:+03}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_digits_survive_rounding_up() {
        for (value, unit, expected) in [
            (0.0, "sec/op", "0.000"),
            (999.94e-9, "sec/op", "999.9n"),
            (999.96e-9, "sec/op", "1.000µ"),
            (0.25e-9, "sec/op", "0.2500n"),
            (-12345.0, "x", "-12.35k"),
            (1000.0, "B/op", "1000.0"),
            (1536.0, "B/op", "1.500Ki"),
            (5e15, "x", "5000.0T"),
        ] {
            assert_eq!(scaled(value, unit), expected);
        }
        assert_eq!(
            Scale::common([2e-3, 0.0, 5e-5], "sec/op").format(2e-3),
            "2000.00µ"
        );
    }

    #[test]
    fn a_sentence_has_round_amounts_in_any_unit() {
        for (value, unit, expected) in [
            (87_140.0, "ns/op", "87 µs"),
            (6_760.0, "ns/op", "6.8 µs"),
            (999.7, "ns/op", "1 µs"),
            (0.254, "ns/op", "0.25 ns"),
            (168.2, "cpu-ns/op", "168 ns of CPU time"),
            (35_840.0, "B/op", "35 KiB"),
            (3e6, "peak-rss-B", "2.9 MiB of peak-rss"),
            (2.0, "MB/s", "1.9 MiB/s"),
            (0.9945, "allocs/op", "1 allocation"),
            (0.1, "allocs/op", "0.1 allocations"),
            (1_240_000.0, "instr/op", "1.2M instructions"),
            (0.0, "hits/op", "0 hits"),
        ] {
            assert_eq!(quantity(value, unit), expected);
        }
    }

    #[test]
    fn plain_numbers_look_like_gos() {
        let values = [
            0.0,
            0.0001,
            0.00001234,
            999999.0,
            1e6,
            1.5e100,
            f64::NAN,
            f64::INFINITY,
        ];
        let expected = [
            "0",
            "0.0001",
            "1.234e-05",
            "999999",
            "1e+06",
            "1.5e+100",
            "NaN",
            "+Inf",
        ];
        assert_eq!(values.map(shortest), expected);
        assert_eq!(shortest(7.45398e13 + 0.125), "7.453980000000012e+13");
        assert_eq!(
            [0.0, -0.001, 3.2].map(signed_percent),
            ["+0.00%", "-0.00%", "+3.20%"]
        );
    }
}
