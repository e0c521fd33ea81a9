//! What a scope's code can touch besides its own stack: statics, and the world outside the process.

use std::ops::{BitOr, BitOrAssign};

use foldhash::HashSet;

use super::graph::{Graph, Kind};
use super::runtime::Role;

/// A set of things that code can do beyond its own data.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Access(u8);

impl Access {
    pub(super) const NONE: Self = Self(0);
    /// It finds a file by name.
    pub(super) const OPENS: Self = Self(1);
    /// It reads a directory, and so may open files that it does not name.
    pub(super) const LISTS: Self = Self(2);
    /// It writes to something that is open.
    pub(super) const WRITES: Self = Self(4);
    /// It starts a program or loads a library.
    pub(super) const STARTS: Self = Self(8);
    /// It changes the process for all that runs later, as by a hook or a variable of the environment.
    pub(super) const INSTALLS: Self = Self(16);
    /// It may read or leave any file.
    pub(super) const UNKNOWN: Self = Self(Self::OPENS.0 | Self::LISTS.0 | Self::WRITES.0);

    pub(super) fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Effects {
    /// Nodes of the graph.
    pub(super) statics: Vec<usize>,
    pub(super) access: Access,
}

/// Walks a graph many times.
pub(super) struct Walker<'a> {
    graph: &'a Graph<'a>,
    /// For each node, the latest walk that came to it.
    visits: Vec<u32>,
    walk: u32,
    /// The statics of the user's allocator.
    of_allocator: HashSet<usize>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(graph: &'a Graph<'a>) -> Self {
        let mut walker = Self {
            graph,
            visits: vec![0; graph.nodes.len()],
            walk: 0,
            of_allocator: HashSet::default(),
        };
        let allocator = graph.nodes.iter().filter(|it| it.role == Role::Allocator);
        let within = Vec::from_iter(allocator.flat_map(|it| &it.edges).map(|it| it.node));
        let statics = walker.effects(&within, &HashSet::default()).statics;
        walker.of_allocator.extend(statics);
        walker.visits.fill(0);
        walker
    }

    /// The effects of all that `roots` lead to, short of `stops` and of the runtime.
    pub(super) fn effects(&mut self, roots: &[usize], stops: &HashSet<usize>) -> Effects {
        self.walk += 1;
        let mut effects = Effects::default();
        let mut pending = roots.to_vec();
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut self.visits[index], self.walk) == self.walk {
                continue;
            }
            let node = &self.graph.nodes[index];
            match node.role {
                Role::Ordinary => effects.access |= node.access,
                Role::Setting => effects.access |= Access::INSTALLS,
                Role::Spawn => {
                    effects.access |= Access::UNKNOWN | Access::STARTS;
                    continue;
                }
                _ => continue,
            }
            if node.kind == Kind::State {
                effects.statics.push(index);
                if self.of_allocator.contains(&index) {
                    effects.access |= Access::INSTALLS;
                }
            }
            let onward = node.edges.iter().map(|it| it.node);
            pending
                .extend(onward.filter(|it| self.visits[*it] != self.walk && !stops.contains(it)));
        }
        effects
    }

    /// The nodes that any walk came to.
    pub(super) fn visited(&self) -> Vec<usize> {
        Vec::from_iter((0..self.visits.len()).filter(|&node| self.visits[node] > 0))
    }
}
