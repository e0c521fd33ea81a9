//! The units for what iai and gungraun count under Valgrind.

use super::batch::Batch;
use crate::results::benchfmt::unit::Kind;

/// Other names for a count: iai's, older ones, and the keys of gungraun's JSON. They are as
/// [`hyphenated`] writes them.
const ALIASES: [(&str, &str); 12] = [
    ("ir", "instructions"),
    ("l1-accesses", "l1-hits"),
    ("l1hits", "l1-hits"),
    ("l2-accesses", "ll-hits"),
    ("l2-hits", "ll-hits"),
    ("llhits", "ll-hits"),
    ("ram-accesses", "ram-hits"),
    ("total-rw", "total-read+write"),
    ("llmiss-rate", "ll-miss-rate"),
    ("llhit-rate", "ll-hit-rate"),
    ("at-tgmax", "at-t-gmax"),
    ("at-tend", "at-t-end"),
];
/// The last words of the counts that are costs.
const COSTS: [&str; 5] = ["instructions", "cycles", "bytes", "blocks", "errors"];
/// The tool whose counts have no tool's name in their unit.
pub(super) const DEFAULT_TOOL: &str = "callgrind";

/// Gives the last result a count. `L1 Hits` becomes `l1-hits/op`, and DHAT's `Total bytes`
/// `dhat-total-bytes/op`.
pub(super) fn set(batch: &mut Batch, tool: &str, label: &str, value: f64) {
    let mut name = hyphenated(label);
    if let Some((alias, own)) = ALIASES.iter().find(|(alias, _)| name.starts_with(alias)) {
        name.replace_range(..alias.len(), own);
    }
    let kind = match COSTS.iter().any(|cost| name.ends_with(cost)) {
        true => Kind::Cost,
        false => Kind::Detail,
    };
    let unit = match tool.to_lowercase().as_str() {
        DEFAULT_TOOL => format!("{name}/op"),
        tool => format!("{tool}-{name}/op"),
    };
    batch.set(&unit, kind, vec![value]);
}

/// `estimated-cycles` for both `Estimated Cycles` and `EstimatedCycles`.
fn hyphenated(label: &str) -> String {
    let mut name = String::new();
    let mut ends_word = false;
    for letter in label.chars() {
        if letter == ' ' || (ends_word && letter.is_uppercase()) {
            name.push('-');
        }
        name.extend(letter.to_lowercase().filter(|letter| *letter != ' '));
        ends_word = letter.is_lowercase() || letter.is_numeric();
    }
    name
}
