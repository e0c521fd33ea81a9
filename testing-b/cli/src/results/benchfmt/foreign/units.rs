//! The times, sizes and rates that other harnesses print, in the units of a result line.

use super::batch::Batch;
use crate::model::{BYTE_RATE, BYTES, TIME};
use crate::results::benchfmt::flaw::Flaw;

pub(super) const ELEMENT_RATE: &str = "elems/s";
pub(super) const BIT_RATE: &str = "bits/s";

/// Adds a printed figure to the last result, or reports its unit.
pub(super) fn add(batch: &mut Batch, value: f64, unit: &str, harness: &'static str) {
    match time(unit).or_else(|| scaled(unit)) {
        Some((factor, ours)) => batch.add(ours, value * factor),
        None => batch.report(Flaw::UnknownUnit {
            unit: unit.to_owned(),
            harness,
        }),
    }
}

fn time(unit: &str) -> Option<(f64, &'static str)> {
    let nanoseconds = match unit {
        "ps" => 1e-3,
        "ns" => 1.0,
        "us" => 1e3,
        "ms" => 1e6,
        "s" => 1e9,
        "m" => 60e9,
        "h" => 3600e9,
        // A legacy encoding turns µ into other characters, as PowerShell's `>` does into `┬╡`.
        _ if unit.trim_start_matches(|c: char| !c.is_ascii()) == "s" => 1e3,
        _ => return None,
    };
    Some((nanoseconds, TIME))
}

/// A unit that takes a prefix such as `K` or `Mi`.
fn scaled(unit: &str) -> Option<(f64, &'static str)> {
    let quantities = [
        ("B", 1.0, BYTES),
        ("B/s", 1e-6, BYTE_RATE),
        ("b/s", 1.0, BIT_RATE),
        ("elem/s", 1.0, ELEMENT_RATE),
        ("item/s", 1.0, ELEMENT_RATE),
        ("char/s", 1.0, "chars/s"),
        ("Hz", 1.0, "cycles/s"),
    ];
    quantities.into_iter().find_map(|(suffix, factor, ours)| {
        let prefix = unit.strip_suffix(suffix)?;
        let (letter, step) = prefix
            .strip_suffix('i')
            .map_or((prefix, 1e3), |p| (p, 1024_f64));
        let letters = ["", "K", "M", "G", "T", "P"];
        let power = letters.iter().position(|p| *p == letter)?;
        Some((factor * step.powi(power as i32), ours))
    })
}
