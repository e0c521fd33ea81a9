//! How well each edit explains each function's change, by the stacks that the cost came by.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ptr;

use super::hunks::Hunk;
use super::ties::{Exports, Tie};
use super::{Edits, dependencies};
use crate::compare::explain::code::last_name;
use crate::compare::explain::outline::{Item, Kind};
use crate::compare::explain::tally::{Charge, without_closures};
use crate::model::{Both, Edit, Side};

// A score adds up these weights, each times the share of its evidence that is there.
/// For a change that all comes by lines with at least each [`Tie`].
const TIES: [f64; 3] = [0.35, 0.45, 0.2];
/// For an edit in code that the benchmark runs.
const RUNS: f64 = 0.1;
/// For edited lines that make other calls than before, as with a new clone or a lost capacity.
const OTHER_CALLS: f64 = 0.5;
/// For an edited attribute of a function that is no longer inlined.
const INLINING: f64 = 1.0;

/// Each of the user's calls between an edit and a cost leaves this much of the evidence.
const PER_CALL: f64 = 0.8;
/// Other calls count in full once they cost this share of the result's change.
const NOTABLE_CALLS: f64 = 0.03;
/// What is left of the score of a function that has no samples. It may still run in the setup.
const UNSAMPLED: f64 = 0.5;
/// The same for a dependency, which an edit of the user's may just be calling more.
const DEPENDENCY: f64 = 0.9;

/// What may have caused a change.
pub(super) enum Suspect<'a> {
    Hunk(Hunk<'a>),
    Dependency(&'a Edit),
}

/// What the profiles show of one suspect.
#[derive(Default)]
pub(super) struct Evidence<'a> {
    /// For each cause, the cost that comes by lines with at least each tie.
    tied: BTreeMap<usize, [Both<f64>; 3]>,
    is_sampled: bool,
    /// The cost below its edited lines, by the function that they call.
    calls: BTreeMap<&'a str, Both<f64>>,
    /// The cost in its function, and the part of that in which the function is not inlined.
    outlined: Both<(f64, f64)>,
    /// The head's cost on each edited line.
    pub(super) lines: BTreeMap<u32, f64>,
}

type Line<'a> = (Side, &'a str, u32);

/// One for each suspect. Each charge has the index of the cause that it belongs to, if any.
pub(super) fn gather<'a>(
    edits: &Edits,
    suspects: &[Suspect<'_>],
    charges: &[(Option<usize>, &Charge<'a>)],
    change: f64,
) -> Vec<Evidence<'a>> {
    let mut evidence = Vec::from_iter(suspects.iter().map(|_| Evidence::default()));
    let items = sampled_items(edits, charges);
    note_inlining(suspects, &items, charges, &mut evidence);
    let ties = tie_lines(edits, suspects, &items, &evidence, change);
    let mut packages = HashMap::new();
    for &(cause, charge) in charges {
        let (side, cost) = (charge.side, charge.cost);
        // By suspect: for each tie, the weight of the innermost frame that has it.
        let mut weights: BTreeMap<usize, [f64; 3]> = BTreeMap::new();
        let mut weight = 1.0;
        for (depth, place) in charge.stack.iter().enumerate() {
            let packages = packages
                .entry((&place.function, &place.file))
                .or_insert_with(|| {
                    let has = |at: &usize| match suspects[*at] {
                        Suspect::Dependency(edit) => edit
                            .dependency
                            .iter()
                            .any(|it| dependencies::has(it, place)),
                        Suspect::Hunk(_) => false,
                    };
                    Vec::from_iter((0..suspects.len()).filter(has))
                });
            let lines = ties.get(&(side, &*place.file, place.line));
            let packages = packages.iter().map(|&suspect| (suspect, Tie::Edited));
            for (suspect, tie) in packages.chain(lines.into_iter().flatten().copied()) {
                let known = weights.entry(suspect).or_default();
                let found = &mut evidence[suspect];
                match &suspects[suspect] {
                    Suspect::Dependency(_) => found.is_sampled = true,
                    Suspect::Hunk(_) if tie == Tie::Edited && known[tie as usize] == 0.0 => {
                        let callee = depth.checked_sub(1).map(|it| &charge.stack[it].function);
                        let callee = callee.map_or("", |it| last_name(without_closures(it)));
                        found.calls.entry(callee).or_default()[side] += cost;
                        if side == Side::Head {
                            *found.lines.entry(place.line).or_default() += cost;
                        }
                    }
                    Suspect::Hunk(_) => {}
                }
                (known[..=tie as usize].iter_mut()).for_each(|it| *it = it.max(weight));
            }
            // A closure and the function around it are one function.
            if place.is_users && without_closures(&place.function) == &*place.function {
                weight *= PER_CALL;
            }
        }
        let Some(cause) = cause else { continue };
        for (suspect, weights) in weights {
            let sums = evidence[suspect].tied.entry(cause).or_default();
            (sums.iter_mut().zip(weights)).for_each(|(sum, weight)| sum[side] += weight * cost);
        }
    }
    evidence
}

/// The item around each line of the repository that is on some stack.
fn sampled_items<'a, 'e>(
    edits: &'e Edits,
    charges: &[(Option<usize>, &Charge<'a>)],
) -> HashMap<Line<'a>, &'e Item> {
    let lines = charges.iter().flat_map(|(_, charge)| {
        (charge.stack.iter()).map(|place| (charge.side, &*place.file, place.line))
    });
    let with_item = |line @ (side, file, number): Line<'a>| {
        let mut items = edits.file(side, file)?.items.iter();
        Some((line, items.find(|item| item.has_line(number))?))
    };
    (HashSet::<_>::from_iter(lines)
        .into_iter()
        .filter_map(with_item))
    .collect()
}

/// Finds which hunks are in code that has samples, and how much of that code is not inlined.
fn note_inlining(
    suspects: &[Suspect<'_>],
    items: &HashMap<Line<'_>, &Item>,
    charges: &[(Option<usize>, &Charge<'_>)],
    evidence: &mut [Evidence<'_>],
) {
    let mut costs: HashMap<*const Item, (f64, f64)> = HashMap::new();
    for (_, charge) in charges {
        for place in &charge.stack {
            if let Some(&item) = items.get(&(charge.side, &*place.file, place.line)) {
                let (all, outlined) = costs.entry(item).or_default();
                if last_name(&place.function) == item.name {
                    *all += charge.cost;
                    *outlined += if place.is_inlined { 0.0 } else { charge.cost };
                }
            }
        }
    }
    for (suspect, found) in suspects.iter().zip(evidence) {
        let Suspect::Hunk(hunk) = suspect else {
            continue;
        };
        let costs = (hunk.items).map(|it| costs.get(&ptr::from_ref(it?.1)).copied());
        found.is_sampled = costs.iter().any(Option::is_some);
        let mut lines = Side::BOTH.into_iter().flat_map(|side| hunk.lines(side));
        let is_on_both_sides = hunk.items.iter().all(Option::is_some);
        if is_on_both_sides && lines.any(|line| line.tokens[0] == "#") {
            found.outlined = costs.map(Option::unwrap_or_default);
        }
    }
}

/// The suspects that bear on each sampled line.
fn tie_lines<'a>(
    edits: &Edits,
    suspects: &[Suspect<'_>],
    items: &HashMap<Line<'a>, &Item>,
    evidence: &[Evidence<'_>],
    change: f64,
) -> HashMap<Line<'a>, Vec<(usize, Tie)>> {
    let mut by_item: HashMap<*const Item, (&Item, HashSet<&str>, Vec<Line<'a>>)> = HashMap::new();
    for (&line, &item) in items {
        let entry = by_item.entry(item);
        let (.., lines) = entry.or_insert_with(|| (item, item.tokens().collect(), Vec::new()));
        lines.push(line);
    }
    let constants = edits.files.head.values().flat_map(|file| &file.items);
    let constants = constants.filter(|item| item.kind == Kind::Constant);
    let constants =
        Vec::from_iter(constants.map(|it| (&*it.name, HashSet::from_iter(it.tokens()))));
    let mut ties: HashMap<Line<'a>, Vec<_>> = HashMap::new();
    for (index, (suspect, found)) in suspects.iter().zip(evidence).enumerate() {
        let Suspect::Hunk(hunk) = suspect else {
            continue;
        };
        // A small function may have become a constant in its callers. A method's name, such as
        // `new`, would not tell which callers.
        let is_folded = !found.is_sampled && hunk.item().1.owner.is_empty();
        let mut exports = Exports::of(hunk, is_folded || found.lost_inlining(change) > 0.5);
        exports.follow(&constants);
        for (item, tokens, lines) in by_item.values() {
            let side = lines[0].0;
            let is_own = hunk.items[side].is_some_and(|(_, own)| ptr::eq(own, *item));
            let tied = exports.ties(item, tokens, is_own.then(|| hunk.lines[side].clone()));
            for &line in lines.iter().filter(|_| !tied.is_empty()) {
                let at = item.lines.partition_point(|it| it.number < line.2);
                let tie = tied.get(&at).map(|tie| (index, *tie));
                ties.entry(line).or_default().extend(tie);
            }
        }
    }
    ties
}

impl Evidence<'_> {
    /// From 0 to 1. For a result that got better, it is the inlining that was gained.
    fn lost_inlining(&self, change: f64) -> f64 {
        let share =
            (self.outlined).map(|(all, outlined)| if all > 0.0 { outlined / all } else { 0.0 });
        ((share.head - share.base) * change.signum()).max(0.0)
    }

    /// From 0 to 1. Calls that only took each other's place count for nothing.
    fn other_calls(&self, change: f64) -> f64 {
        let one_sided = self
            .calls
            .values()
            .filter(|it| it.base == 0.0 || it.head == 0.0);
        let (net, all) = one_sided.fold((0.0, 0.0), |(net, all), it| {
            (net + it.head - it.base, all + it.head + it.base)
        });
        f64::abs(net) / f64::max(all, NOTABLE_CALLS * change.abs())
    }

    /// How well it explains that cause `index` changed by `own`, and the result by `change`.
    pub(super) fn score(&self, suspect: &Suspect<'_>, index: usize, own: f64, change: f64) -> f64 {
        let tied = self.tied.get(&index).copied().unwrap_or_default();
        let mut shares = tied.map(|it| ((it.head - it.base) / own).clamp(0.0, 1.0));
        // All of a change comes by the line that calls the function, but is little of that line's cost.
        let Both { base, head } = tied[Tie::Edited as usize];
        shares[Tie::Edited as usize] *= (head - base).abs() / base.max(head).max(f64::MIN_POSITIVE);
        let near: f64 = shares.iter().zip(TIES).map(|(a, b)| a * b).sum();
        // This holds for the whole benchmark, so it says more of a cause that is also near.
        let general =
            OTHER_CALLS * self.other_calls(change) + INLINING * self.lost_inlining(change);
        let runs = if self.is_sampled { RUNS } else { 0.0 };
        let factor = match suspect {
            Suspect::Dependency(_) => DEPENDENCY,
            Suspect::Hunk(hunk) if hunk.item().1.kind == Kind::Function && !self.is_sampled => {
                UNSAMPLED
            }
            Suspect::Hunk(_) => 1.0,
        };
        factor * (near + runs + general * (0.6 + 0.4 * shares[Tie::Depends as usize]))
    }
}
