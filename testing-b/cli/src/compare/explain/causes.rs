//! From the functions' costs to the few that explain a change.

use super::code::last_name;
use super::noise::{Bar, Series};
use super::tally::{Function, Tally};

const MAX_CAUSES: usize = 5;
/// A function with less of the benchmark's change than this is not worth a look.
const LEAST_SHARE: f64 = 0.05;

/// A function whose cost changed.
pub(super) struct Changed<'a> {
    pub(super) name: &'a str,
    pub(super) function: &'a Function<'a>,
    /// The function's own, with any cost that only moved to it or from it.
    pub(super) series: Series,
}

/// The largest rise first. `change` is the benchmark's, in the tally's unit.
pub(super) fn find<'a>(tally: &'a Tally<'a>, rounds: usize, change: f64) -> Vec<Changed<'a>> {
    let all = tally.functions.values().map(|function| &function.series);
    let bar = Bar::new(all, rounds, LEAST_SHARE * change.abs());
    let mut changed: Vec<_> = (tally.functions.iter())
        .filter(|(_, function)| bar.is_passed_by(&function.series))
        .map(|(name, function)| Changed {
            name,
            function,
            series: function.series.clone(),
        })
        .collect();
    while let Some((larger, smaller, net)) = next_move(&changed, &bar) {
        changed[larger].series = net;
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
fn next_move(changed: &[Changed<'_>], bar: &Bar) -> Option<(usize, usize, Series)> {
    let mut moves = Vec::new();
    for (larger, a) in changed.iter().enumerate() {
        for (smaller, b) in changed.iter().enumerate() {
            let (a_change, b_change) = (a.series.change(), b.series.change());
            if a_change * b_change >= 0.0 || a_change.abs() < b_change.abs() {
                continue;
            }
            let net = a.series.absorbing(&b.series);
            // A function that went and one that came are the same if their cost or last name is.
            let is_renamed = a.is_on_one_side()
                && b.is_on_one_side()
                && (last_name(a.name) == last_name(b.name) || !bar.is_passed_by(&net));
            if is_renamed || a.can_trade_with_callee(b) || b.can_trade_with_callee(a) {
                moves.push((larger, smaller, net));
            }
        }
    }
    let left = |(.., net): &(usize, usize, Series)| net.change().abs();
    moves.into_iter().min_by(|a, b| left(a).total_cmp(&left(b)))
}

impl Changed<'_> {
    fn is_on_one_side(&self) -> bool {
        self.function.is_seen.base != self.function.is_seen.head
    }

    /// Code passes between a caller and a callee when someone splits or joins them. The compiler
    /// also mixes the instructions of the two when it inlines one into the other.
    fn can_trade_with_callee(&self, callee: &Self) -> bool {
        let is_split_or_joined = callee.is_on_one_side() || self.is_on_one_side();
        callee.function.hosts.contains(self.name)
            || (is_split_or_joined && callee.function.ancestors.contains(self.name))
    }
}
