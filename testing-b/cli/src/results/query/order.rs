//! How a projection sorts the values of one key.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug)]
pub(super) enum Order {
    FirstSeen,
    Alphabetic,
    Numeric,
    /// Only these values, in this order.
    Listed(Vec<String>),
}

impl Order {
    /// Orders two values. In the order of first sight all are equal, and a stable sort does the rest.
    pub(super) fn compare(&self, a: &str, b: &str) -> Ordering {
        let before_spelling = match self {
            Self::FirstSeen => return Ordering::Equal,
            Self::Alphabetic => Ordering::Equal,
            Self::Listed(list) => {
                let place = |value| list.iter().rposition(|listed| listed == value);
                place(a).cmp(&place(b))
            }
            Self::Numeric => {
                // Numbers come first, then NaN, then the rest.
                let place = |value| match magnitude(value) {
                    Some(number) if number.is_nan() => (1, 0.0),
                    Some(number) => (0, number + 0.0),
                    None => (2, 0.0),
                };
                let ((class_a, x), (class_b, y)) = (place(a), place(b));
                class_a.cmp(&class_b).then(x.total_cmp(&y))
            }
        };
        before_spelling.then(a.cmp(b))
    }
}

/// The first number in `text`, with its SI or IEC prefix applied: `4KiB` is 4096.
pub(crate) fn magnitude(text: &str) -> Option<f64> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("([0-9.]+)(?:([kKMGTPEZY])(i)?)?").expect("a valid regex"));
    text.parse().ok().or_else(|| {
        let parts = NUMBER.captures(text)?;
        let prefix = parts
            .get(2)
            .and_then(|p| "KMGTPEZY".find(&p.as_str().to_uppercase()));
        let step: f64 = if parts.get(3).is_some() {
            1024.0
        } else {
            1000.0
        };
        Some(parts[1].parse::<f64>().ok()? * step.powi(prefix.map_or(0, |index| index as i32 + 1)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_by_size_with_their_prefixes() {
        let mut values = ["big", "1KiB", "NaN", "1kB", "1010", "", "-3", "2M"];
        values.sort_by(|a, b| Order::Numeric.compare(a, b));
        assert_eq!(
            values,
            ["-3", "1kB", "1010", "1KiB", "2M", "NaN", "", "big"]
        );
    }
}
