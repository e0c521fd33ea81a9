//! What a scope's code can touch besides its own stack: statics, and the world outside the process.

use std::ops::BitOrAssign;

use foldhash::HashSet;

use super::graph::{Edge, Graph};
use super::image::Kind;

/// A set of things that code can do outside the process.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Access(u8);

impl Access {
    pub(super) const NONE: Self = Self(0);
    /// It finds a file or a variable of the environment by name.
    pub(super) const OPENS: Self = Self(1);
    /// It reads a directory, and so may open files that it does not name.
    pub(super) const LISTS: Self = Self(2);
    /// It writes to something that is open.
    pub(super) const WRITES: Self = Self(4);
    /// It starts a program or loads a library.
    pub(super) const STARTS: Self = Self(8);
    /// It may read or leave anything.
    pub(super) const UNKNOWN: Self = Self(Self::OPENS.0 | Self::WRITES.0);

    pub(super) fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOrAssign for Access {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[derive(Debug, Default)]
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
}

impl<'a> Walker<'a> {
    pub(super) fn new(graph: &'a Graph<'a>) -> Self {
        let visits = vec![0; graph.nodes.len()];
        Self {
            graph,
            visits,
            walk: 0,
        }
    }

    /// The effects of all that `roots` lead to, short of `stops`.
    pub(super) fn effects(&mut self, roots: &[Edge], stops: &HashSet<Edge>) -> Effects {
        self.walk += 1;
        let mut effects = Effects::default();
        let mut pending = Vec::from_iter(roots.iter().map(|it| it.node));
        while let Some(index) = pending.pop() {
            let node = &self.graph.nodes[index];
            if std::mem::replace(&mut self.visits[index], self.walk) == self.walk || node.is_runtime
            {
                continue;
            }
            effects.access |= node.access;
            effects
                .statics
                .extend((node.kind == Kind::State).then_some(index));
            let onward = node.edges.iter().filter(|it| !stops.contains(it));
            pending.extend(onward.map(|it| it.node));
        }
        effects
    }
}
