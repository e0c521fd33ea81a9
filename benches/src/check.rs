//! A measured figure beside its target. Every program here reports in these.

use std::fmt;
use std::ops::RangeInclusive;

/// One line of a program's report.
pub struct Check {
    what: String,
    value: Value,
    /// Of a count, this is a share. Without one, the figure is only shown.
    target: Option<RangeInclusive<f64>>,
    details: String,
}

enum Value {
    Amount { size: f64, unit: &'static str },
    Count { hits: usize, of: usize },
}

impl Check {
    /// A time, a ratio or the like.
    pub fn amount(what: impl Into<String>, size: f64, unit: &'static str) -> Self {
        Self::new(what.into(), Value::Amount { size, unit })
    }

    /// How many of the trials hit. Its target is a share, and is missed if there are none.
    pub fn count(what: impl Into<String>, trials: impl IntoIterator<Item = bool>) -> Self {
        let add = |(hits, of), is_hit| (hits + usize::from(is_hit), of + 1);
        let (hits, of) = trials.into_iter().fold((0, 0), add);
        Self::new(what.into(), Value::Count { hits, of })
    }

    fn new(what: String, value: Value) -> Self {
        Self {
            what,
            value,
            target: None,
            details: String::new(),
        }
    }

    /// Sets the target.
    pub fn within(self, target: RangeInclusive<f64>) -> Self {
        let target = Some(target);
        Self { target, ..self }
    }

    /// Sets a target with no lower end.
    pub fn at_most(self, most: f64) -> Self {
        self.within(f64::NEG_INFINITY..=most)
    }

    /// Sets a target with no upper end.
    pub fn at_least(self, least: f64) -> Self {
        self.within(least..=f64::INFINITY)
    }

    /// Sets the text at the end of the line.
    pub fn details(self, details: String) -> Self {
        Self { details, ..self }
    }

    /// Whether it has a target, and misses it.
    pub fn is_missed(&self) -> bool {
        let value = match self.value {
            Value::Amount { size, .. } => size,
            Value::Count { hits, of } => hits as f64 / of as f64,
        };
        (self.target.as_ref()).is_some_and(|target| !target.contains(&value))
    }

    fn target_in_words(&self) -> String {
        let bound = |bound: f64| match self.value {
            Value::Amount { .. } => bound.to_string(),
            Value::Count { .. } => format!("{}%", (bound * 1000.0).round() / 10.0),
        };
        match self.target.clone().map(RangeInclusive::into_inner) {
            None => String::new(),
            Some((f64::NEG_INFINITY, most)) => format!("at most {}", bound(most)),
            Some((least, f64::INFINITY)) => format!("at least {}", bound(least)),
            Some((least, most)) => format!("{} to {}", bound(least), bound(most)),
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.target {
            None => "",
            Some(_) if self.is_missed() => "MISS",
            Some(_) => "ok",
        };
        let value = match self.value {
            Value::Amount { size, unit } => format!("{size:>7.3} {unit}"),
            Value::Count { hits, of } => format!("{hits:>7} of {of}"),
        };
        let (what, target, details) = (&self.what, self.target_in_words(), &self.details);
        let line = format!("{verdict:<4} {what:<40} {value:<20} {target:<14} {details}");
        f.write_str(line.trim_end())
    }
}

/// Prints the checks, and returns whether all met their targets.
pub fn report(checks: &[Check]) -> bool {
    checks.iter().for_each(|check| println!("{check}"));
    !checks.iter().any(Check::is_missed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_the_verdict_the_figure_and_the_target() {
        let ratio = |size| Check::amount("A", size, "x Go");
        let seen = |hits| Check::count("B", (0..20).map(move |run| run < hits));
        let checks = [
            ratio(1.06).within(0.95..=1.05).details("3 ns".into()),
            ratio(0.5).at_most(0.5),
            ratio(9.0),
            seen(19).at_least(0.95),
            seen(18).at_least(0.95),
            seen(1).at_most(1.0 / 30.0),
            Check::count("C", []).at_most(0.02),
        ];
        let words = |check: &Check| Vec::from_iter(check.to_string().split_whitespace()).join(" ");
        assert_eq!(
            checks.each_ref().map(words),
            [
                "MISS A 1.060 x Go 0.95 to 1.05 3 ns",
                "ok A 0.500 x Go at most 0.5",
                "A 9.000 x Go",
                "ok B 19 of 20 at least 95%",
                "MISS B 18 of 20 at least 95%",
                "MISS B 1 of 20 at most 3.3%",
                "MISS C 0 of 0 at most 2%",
            ]
        );
        assert!(report(&checks[1..4]) && !report(&checks[1..5]));
    }
}
