//! Searches of a repository's past: at which commits did a benchmark change?
//!
//! `commits` reads the graph from git, and a [`Comparer`] builds any two commits and compares them
//! as `diff` does. [`bisect`] and [`history`] choose the comparisons. Each keeps those choices in a
//! module that touches nothing, so that tests can run them on made-up repositories.
//! `docs/finding.md` explains both to users.

pub(crate) mod bisect;
mod commits;
mod comparer;
pub(crate) mod history;

pub(crate) use self::commits::{Commit, Commits, Range};
pub(crate) use self::comparer::Comparer;

/// The index to try next between `from` and `to`: the middle of the widest stretch that has not been
/// tried. Commits that do not build come in runs, so this keeps away from them.
fn untried_between(from: usize, to: usize, is_tried: impl Fn(usize) -> bool) -> Option<usize> {
    let tried = (from..=to).filter(|&index| index == from || index == to || is_tried(index));
    let tried = Vec::from_iter(tried);
    let widest = tried.windows(2).max_by_key(|ends| ends[1] - ends[0])?;
    (widest[1] - widest[0] > 1).then(|| widest[0].midpoint(widest[1]))
}

/// How often `count` must be halved to leave one.
fn halvings(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}
