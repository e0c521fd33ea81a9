//! What each benchmark inherits from those that ran before it.
//!
//! The suite is played through on one side. Whatever a scope touches takes on its digest, which
//! covers the scope itself and all that it found there. So a benchmark has the same digest on both
//! sides unless it comes, by shared state, after a scope that was changed, added, removed or moved.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::effects::{Access, Effects};
use super::graph::digest;

/// One scope of the suite.
pub(super) struct Player<'a> {
    /// Equal on both sides if the scope is unchanged.
    pub(super) identity: u64,
    pub(super) effects: &'a Effects,
    /// Whether it was given anything of its parent's.
    pub(super) captures: bool,
    pub(super) children: &'a [usize],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Static(usize),
    /// This scope's variables, which its children may capture.
    Locals(usize),
    /// Files, the environment, and what shared libraries keep.
    Outside,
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

    /// The scopes from which a scope inherits, unless there are more than `most`.
    pub(super) fn sources(&self, scope: usize, most: usize) -> Option<HashSet<usize>> {
        let (mut scopes, mut seen) = (HashSet::default(), HashSet::default());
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
        writes.extend(parent.filter(|_| player.captures).map(State::Locals));
        let reads = access.has(Access::OPENS).then_some(State::Outside);
        // A child may write to a file that its parent has opened.
        if access.has(Access::WRITES) || !player.children.is_empty() {
            writes.extend(reads);
        }
        let step = |history: &mut Self| {
            let found = writes
                .iter()
                .chain(&reads)
                .filter_map(|it| history.writers.get(it));
            let sources = Vec::from_iter(BTreeSet::from_iter(found.copied()));
            // A scope that finds only its own state has nothing new, so its children's number is no matter.
            if sources.is_empty() || sources.iter().any(|&it| history.steps[it].scope != scope) {
                let found = BTreeSet::from_iter(sources.iter().map(|&it| history.steps[it].digest));
                let digest = digest((player.identity, found));
                (history.writers).extend(writes.iter().map(|&state| (state, history.steps.len())));
                history.steps.push(Step {
                    scope,
                    digest,
                    sources,
                });
            }
        };
        self.beginnings[scope] = self.steps.len();
        step(self);
        for &child in player.children {
            self.play(players, child, Some(scope));
            step(self);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A root and its children. A word is a name, then what it touches: a digit for a static, `c`
    /// for its parent's variables, `r` or `w` for files. A capital name stands for changed code.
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
                    _ => Access::NONE,
                },
            }
        }));
        let children = Vec::from_iter(1..words.len());
        let players = Vec::from_iter(words.iter().zip(&effects).map(
            |(&(name, touches), effects)| Player {
                identity: digest(name),
                effects,
                captures: touches.contains('c'),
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
            ("_1 a1 b cc", "_1 A1 b cc", "ac"),
            ("_1 ac b c1", "_1 Ac b c1", "ac"),
            ("_ ar br", "_ Ar br", "a"),
            ("_ aw b cr", "_ Aw b cr", "ac"),
            ("_ a1 b1", "_ A b1", "ab"),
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
