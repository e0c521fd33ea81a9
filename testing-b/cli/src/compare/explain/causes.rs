//! From the functions' costs to the few that explain a change.

use super::code::last_name;
use super::noise::{Bar, Series};
use super::tally::{Function, Tally};

const MAX_CAUSES: usize = 5;
/// A function with less of the benchmark's change than this is not worth a look.
const LEAST_SHARE: f64 = 0.05;

/// A function whose cost changed.
pub(super) struct Changed<'a> {
    /// Its own, and then those of the functions with which it only traded cost.
    pub(super) names: Vec<&'a str>,
    /// The function's own, with any cost that only moved to it or from it.
    pub(super) series: Series,
}

/// The largest rise first. `change` is the benchmark's, in the tally's unit.
pub(super) fn find<'a>(tally: &Tally<'a>, rounds: usize, change: f64) -> Vec<Changed<'a>> {
    let all = tally.functions.values().map(|function| &function.series);
    let bar = Bar::new(all, rounds, LEAST_SHARE * change.abs());
    let mut changed: Vec<_> = (tally.functions.iter())
        .filter(|(_, function)| bar.is_passed_by(&function.series))
        .map(|(name, function)| Changed {
            names: vec![name],
            series: function.series.clone(),
        })
        .collect();
    while let Some((larger, smaller, net)) = next_move(tally, &changed, &bar) {
        changed[larger].series = net;
        let names = changed[smaller].names.clone();
        changed[larger].names.extend(names);
        changed.swap_remove(smaller);
        changed.retain(|it| bar.is_passed_by(&it.series));
    }
    // What went only the other way explains nothing.
    if !changed.iter().any(|it| it.series.change() * change > 0.0) {
        return Vec::new();
    }
    // Those that went the benchmark's way have the first claim to a place.
    let claim = |it: &Changed<'_>| (it.series.change() * change > 0.0, it.series.change().abs());
    changed.sort_by(|a, b| claim(b).partial_cmp(&claim(a)).expect("costs are finite"));
    changed.truncate(MAX_CAUSES);
    changed.sort_by(|a, b| b.series.change().total_cmp(&a.series.change()));
    changed
}

/// A rise and a fall that are one cost under two names: which is the larger, which the smaller, and
/// what is left of the larger. Of several such pairs, the one that leaves least.
fn next_move(
    tally: &Tally<'_>,
    changed: &[Changed<'_>],
    bar: &Bar,
) -> Option<(usize, usize, Series)> {
    let mut moves = Vec::new();
    for (larger, a) in changed.iter().enumerate() {
        for (smaller, b) in changed.iter().enumerate() {
            let (a_change, b_change) = (a.series.change(), b.series.change());
            if a_change * b_change >= 0.0 || a_change.abs() < b_change.abs() {
                continue;
            }
            let net = a.series.absorbing(&b.series);
            // A function that went and one that came are the same if their cost or last name is.
            let (a, b) = (a.name(), b.name());
            let is_renamed = is_on_one_side(&tally.functions[a])
                && is_on_one_side(&tally.functions[b])
                && (last_name(a) == last_name(b) || !bar.is_passed_by(&net));
            if is_renamed || can_trade(tally, a, b) || can_trade(tally, b, a) {
                moves.push((larger, smaller, net));
            }
        }
    }
    let left = |(.., net): &(usize, usize, Series)| net.change().abs();
    moves.into_iter().min_by(|a, b| left(a).total_cmp(&left(b)))
}

impl<'a> Changed<'a> {
    pub(super) fn name(&self) -> &'a str {
        self.names[0]
    }
}

fn is_on_one_side(function: &Function<'_>) -> bool {
    function.is_seen.base != function.is_seen.head
}

/// Code passes between a caller and a callee when someone splits or joins them. The compiler also
/// mixes the instructions of the two when it inlines one into the other.
fn can_trade(tally: &Tally<'_>, caller: &str, callee: &str) -> bool {
    let callee = &tally.functions[callee];
    let is_split_or_joined = is_on_one_side(callee) || is_on_one_side(&tally.functions[caller]);
    callee.hosts.contains(caller) || (is_split_or_joined && callee.ancestors.contains(caller))
}
