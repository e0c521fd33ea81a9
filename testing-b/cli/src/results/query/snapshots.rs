//! Remembers every configuration that a result was under, in memory that grows only with the changes.
//!
//! A configuration is a list of values, one for each key. Stored flat, a file in which each result
//! adds a key would need quadratic space. Here a list is a binary tree, and equal subtrees are
//! stored once: a change adds one path, equal lists get equal ids, and two lists are compared
//! without a look at what they share.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::results::benchfmt::Config;

/// Names a tree: an index into `nodes`, or into `values` for a tree of one key.
pub(super) type Snapshot = usize;

/// The tree, of any size, in which no key is set.
pub(super) const UNSET: Snapshot = 0;
const ALL_KEYS: Range<usize> = 0..usize::MAX;

pub(super) struct Snapshots {
    /// The keys that are left out, since a flag names them.
    excluded: HashSet<String>,
    /// In the order in which they first applied to a result.
    keys: IndexSet<Rc<str>, RandomState>,
    values: IndexSet<Box<str>, RandomState>,
    nodes: IndexSet<[Snapshot; 2], RandomState>,
    current: Snapshot,
    changes_seen: usize,
}

impl Snapshots {
    pub(super) fn new(excluded: &[String]) -> Self {
        Self {
            excluded: excluded.iter().cloned().collect(),
            keys: IndexSet::default(),
            values: IndexSet::from_iter(["".into()]),
            nodes: IndexSet::from_iter([[UNSET; 2]]),
            current: UNSET,
            changes_seen: 0,
        }
    }

    /// The snapshot of `config`, which must be the same one at each call.
    pub(super) fn take(&mut self, config: &Config) -> Snapshot {
        let mut changed = Vec::from_iter(&config.changes()[self.changes_seen..]);
        self.changes_seen = config.changes().len();
        changed.retain(|key| !self.excluded.contains(&***key));
        changed.sort_by_key(|key| config.position(key));
        for key in changed {
            let value = config.get(key);
            if !value.is_empty() || self.keys.contains(key) {
                let key = self.keys.insert_full(Rc::clone(key)).0;
                let value = self.values.insert_full(value.into()).0;
                self.current = self.with(self.current, ALL_KEYS, key, value);
            }
        }
        self.current
    }

    pub(super) fn keys(&self) -> &IndexSet<Rc<str>, RandomState> {
        &self.keys
    }

    /// Each key whose values differ, in order: its index, and the two values.
    pub(super) fn differences(
        &self,
        pair: [Snapshot; 2],
    ) -> impl Iterator<Item = (usize, [&str; 2])> {
        let mut pending = vec![(pair, ALL_KEYS)];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    ([a, b], _) if a == b => {}
                    (pair, keys) if keys.len() == 1 => {
                        return Some((keys.start, pair.map(|value| &*self.values[value])));
                    }
                    (pair, keys) => {
                        let [a, b] = pair.map(|tree| self.nodes[tree]);
                        let [left, right] = halves(keys);
                        pending.extend([([a[1], b[1]], right), ([a[0], b[0]], left)]);
                    }
                }
            }
        })
    }

    /// `tree`, which holds `keys`, with one value replaced.
    fn with(&mut self, tree: Snapshot, keys: Range<usize>, key: usize, value: usize) -> Snapshot {
        if keys.len() == 1 {
            return value;
        }
        let (mut children, halves) = (self.nodes[tree], halves(keys));
        let side = usize::from(halves[1].contains(&key));
        children[side] = self.with(children[side], halves[side].clone(), key, value);
        self.nodes.insert_full(children).0
    }
}

/// The keys of a node's two children. The open-ended range sheds blocks of doubling size, so that a
/// key's depth is logarithmic in its index, however many keys are still to come.
fn halves(keys: Range<usize>) -> [Range<usize>; 2] {
    let middle = if keys.end == ALL_KEYS.end {
        2 * keys.start + 1
    } else {
        keys.start.midpoint(keys.end)
    };
    [keys.start..middle, middle..keys.end]
}
