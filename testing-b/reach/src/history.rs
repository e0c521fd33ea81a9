//! What each benchmark inherits from those that ran before it.
//!
//! The suite is played through on one side. Whatever a scope touches takes on its digest, which
//! covers the scope itself and all that it found there. So a benchmark has the same digest on both
//! sides unless it comes, by shared state, after a scope that was changed, added, removed or moved.

use std::collections::BTreeSet;
use std::iter;

use foldhash::{HashMap, HashSet};
use testing_b_protocol::outline::Captures;

use super::effects::{Access, Effects};
use super::graph::digest;

/// One scope of the suite.
pub(super) struct Player<'a> {
    /// Equal on both sides if the scope is unchanged.
    pub(super) identity: u64,
    pub(super) has_changed: bool,
    pub(super) effects: &'a Effects,
    pub(super) captures: Captures,
    pub(super) children: &'a [usize],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Static(usize),
    /// This scope's variables, which its children may capture.
    Locals(usize),
    /// Files, and what shared libraries keep.
    Outside,
    /// What all code depends on: the environment, hooks, global pools and the allocator's settings.
    Process,
}

/// A suite that has been played through.
pub(super) struct History {
    steps: Vec<Step>,
    /// Each scope's first step.
    beginnings: Vec<usize>,
    /// The last step that could write each.
    writers: HashMap<State, usize>,
}

/// A scope's own code runs for a while: from its start, or from the end of a child.
struct Step {
    scope: usize,
    digest: u64,
    /// The steps whose state it found.
    sources: Vec<usize>,
    /// The nearest changed scope among those steps and theirs, or its own.
    changed: Option<usize>,
    /// A later step that wrote some of what this one did. This one may have left pointers from that
    /// state to the rest, so the later one counts as the writer of all.
    successor: Option<usize>,
}

impl History {
    /// The first player is the root.
    pub(super) fn new(players: &[Player<'_>]) -> Self {
        let mut history = Self {
            steps: Vec::new(),
            beginnings: vec![0; players.len()],
            writers: HashMap::default(),
        };
        history.play(players, 0, None);
        history
    }

    /// Stands for a scope and all that it inherits.
    pub(super) fn digest(&self, scope: usize) -> u64 {
        self.steps[self.beginnings[scope]].digest
    }

    /// A changed scope from which it inherits.
    pub(super) fn changed_source(&self, scope: usize) -> Option<usize> {
        self.steps[self.beginnings[scope]].changed
    }

    /// The scopes from which a scope inherits, unless there are more than `most`.
    pub(super) fn sources(&self, scope: usize, most: usize) -> Option<BTreeSet<usize>> {
        let (mut scopes, mut seen) = (BTreeSet::new(), HashSet::default());
        let mut pending = self.steps[self.beginnings[scope]].sources.clone();
        while let Some(step) = pending.pop() {
            if seen.insert(step) {
                scopes.insert(self.steps[step].scope);
                pending.extend(&self.steps[step].sources);
            }
            if scopes.len() > most {
                return None;
            }
        }
        Some(scopes)
    }

    fn play(&mut self, players: &[Player<'_>], scope: usize, parent: Option<usize>) {
        let player = &players[scope];
        let Effects { statics, access } = player.effects;
        let mut writes = Vec::from_iter(statics.iter().map(|&it| State::Static(it)));
        writes.push(State::Locals(scope));
        let mut reads = vec![State::Process];
        match player.captures {
            Captures::Nothing => {}
            Captures::ReadOnly => reads.extend(parent.map(State::Locals)),
            Captures::Anything => writes.extend(parent.map(State::Locals)),
        }
        writes.extend(access.has(Access::INSTALLS).then_some(State::Process));
        if access.has(Access::OPENS) {
            reads.push(State::Outside);
            // A child may write to a file that its parent has opened.
            if access.has(Access::WRITES) || !player.children.is_empty() {
                writes.push(State::Outside);
            }
        }
        self.beginnings[scope] = self.steps.len();
        let mut latest = self.step(scope, player, &reads, &writes);
        for &child in player.children {
            self.play(players, child, Some(scope));
            // If it finds nothing new it takes no step, so its children's number is no matter.
            if self.found(reads.iter().chain(&writes)).last() > Some(&latest) {
                latest = self.step(scope, player, &reads, &writes);
            }
        }
    }

    /// The steps that last wrote `states`.
    fn found<'a>(&self, states: impl Iterator<Item = &'a State>) -> BTreeSet<usize> {
        let latest =
            |&step: &usize| iter::successors(Some(step), |&it| self.steps[it].successor).last();
        states
            .filter_map(|it| latest(self.writers.get(it)?))
            .collect()
    }

    fn step(
        &mut self,
        scope: usize,
        player: &Player<'_>,
        reads: &[State],
        writes: &[State],
    ) -> usize {
        let index = self.steps.len();
        let sources = Vec::from_iter(self.found(reads.iter().chain(writes)));
        for step in self.found(writes.iter()) {
            self.steps[step].successor = Some(index);
        }
        (self.writers).extend(writes.iter().map(|&state| (state, index)));
        let found = sources.iter().map(|&it| &self.steps[it]);
        let inherited = found.clone().rev().find_map(|it| it.changed);
        self.steps.push(Step {
            scope,
            digest: digest((
                player.identity,
                BTreeSet::from_iter(found.map(|it| it.digest)),
            )),
            changed: player.has_changed.then_some(scope).or(inherited),
            sources,
            successor: None,
        });
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A root and its children. A word is a name, then what it touches: a digit for a static, `c`
    /// for its parent's variables or `o` if it only reads them, `r` or `w` for files, `i` if it
    /// installs something. A capital name stands for changed code.
    fn play(suite: &str) -> HashMap<char, u64> {
        let words = Vec::from_iter(suite.split(' ').map(|word| word.split_at(1)));
        let effects = Vec::from_iter(words.iter().map(|(_, touches)| {
            Effects {
                statics: touches
                    .chars()
                    .filter_map(|it| Some(it.to_digit(10)? as usize))
                    .collect(),
                access: match (touches.contains('r'), touches.contains('w')) {
                    (_, true) => Access::UNKNOWN,
                    (true, _) => Access::OPENS,
                    _ if touches.contains('i') => Access::INSTALLS,
                    _ => Access::NONE,
                },
            }
        }));
        let children = Vec::from_iter(1..words.len());
        let players = Vec::from_iter(words.iter().zip(&effects).map(
            |(&(name, touches), effects)| Player {
                identity: digest(name),
                has_changed: false,
                effects,
                captures: match (touches.contains('c'), touches.contains('o')) {
                    (true, _) => Captures::Anything,
                    (_, true) => Captures::ReadOnly,
                    _ => Captures::Nothing,
                },
                children: if name == "_" { &children } else { &[] },
            },
        ));
        let history = History::new(&players);
        let names = words.iter().flat_map(|(name, _)| name.chars());
        names
            .map(|it| it.to_ascii_lowercase())
            .zip((0..players.len()).map(|it| history.digest(it)))
            .collect()
    }

    #[test]
    fn a_change_passes_only_through_shared_state() {
        for (base, head, reached) in [
            ("_ a b c", "_ a B c", "b"),
            ("_ a1 b1 c2 d1", "_ a1 B1 c2 d1", "bd"),
            ("_ a1 b12 c2 d3", "_ A1 b12 c2 d3", "abc"),
            ("_ ac b cc", "_ Ac b cc", "ac"),
            ("_ ao bo cc do", "_ Ao bo cc do", "a"),
            ("_ ao bo cc do", "_ ao bo Cc do", "cd"),
            ("_1 a1 b cc", "_1 A1 b cc", "ac"),
            ("_1 ac b c1", "_1 Ac b c1", "ac"),
            ("_ ar br", "_ Ar br", "a"),
            ("_ aw b cr", "_ Aw b cr", "ac"),
            ("_ a1 b1", "_ A b1", "ab"),
            ("_ a bi c d", "_ a Bi c d", "bcd"),
            ("_ ai b c", "_ ai B c", "b"),
            // The first may have left a pointer to one static in the other.
            ("_ a12 b1 c2 d3", "_ a12 B1 c2 d3", "bc"),
            ("_ a1 b1 c", "_ b1 c", "b"),
            ("_ b1 c", "_ a1 b1 c", "b"),
            ("_ a1 b1 c", "_ c b1 a1", "ab"),
        ] {
            let (before, after) = (play(base), play(head));
            let differs = |it: &char| {
                before
                    .get(it)
                    .zip(after.get(it))
                    .is_some_and(|(a, b)| a != b)
            };
            assert_eq!(
                String::from_iter(('a'..='d').filter(differs)),
                reached,
                "{base} to {head}"
            );
        }
    }
}
