//! Compares two programs' graphs.
//!
//! Both are walked in step, from a root of each, so no name has to match.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashSet;

use super::graph::{Edge, Graph, Node, digest};
use super::image::Kind;
use crate::model::Both;
use crate::profile::names;

pub(super) struct Differ<'a> {
    graphs: Both<&'a Graph<'a>>,
    /// Pairs of nodes that lead to no difference.
    equal: HashSet<(usize, usize)>,
}

impl<'a> Differ<'a> {
    pub(super) fn new(graphs: Both<&'a Graph<'a>>) -> Self {
        let equal = HashSet::default();
        Self { graphs, equal }
    }

    /// How many edges lead from `roots` to the nearest difference, short of `stops`.
    pub(super) fn distance(
        &mut self,
        roots: Both<&[Edge]>,
        stops: Both<&HashSet<Edge>>,
    ) -> Option<u32> {
        let offsets = roots.map(|edges| Vec::from_iter(edges.iter().map(|it| it.offset)));
        if offsets.base != offsets.head {
            return Some(0);
        }
        let roots = roots.base.iter().zip(roots.head);
        let mut pending =
            VecDeque::from_iter(roots.map(|(base, head)| ((base.node, head.node), 0)));
        let mut seen = HashSet::default();
        let mut has_stopped = false;
        while let Some((pair, distance)) = pending.pop_front() {
            if self.equal.contains(&pair) || !seen.insert(pair) {
                continue;
            }
            let (base, head) = (
                &self.graphs.base.nodes[pair.0],
                &self.graphs.head.nodes[pair.1],
            );
            if base.digest != head.digest || base.edges.len() != head.edges.len() {
                return Some(distance);
            }
            for (base, head) in base.edges.iter().zip(&head.edges) {
                if stops.base.contains(base) && stops.head.contains(head) {
                    has_stopped = true;
                } else {
                    pending.push_back(((base.node, head.node), distance + 1));
                }
            }
        }
        if !has_stopped {
            self.equal.extend(seen);
        }
        None
    }

    /// The head's functions whose code, with the constants that it names, the base does not have.
    pub(super) fn new_functions(&self) -> BTreeSet<String> {
        let in_base = HashSet::from_iter(functions(self.graphs.base).map(|(_, digest)| digest));
        functions(self.graphs.head)
            .filter(|(node, digest)| !node.name.is_empty() && !in_base.contains(digest))
            .map(|(node, _)| names::stable(&node.name).into_owned())
            .collect()
    }
}

fn functions<'a>(graph: &'a Graph<'a>) -> impl Iterator<Item = (&'a Node<'a>, u64)> {
    graph
        .nodes
        .iter()
        .filter(|it| it.kind == Kind::Code)
        .map(|function| {
            let targets = function.edges.iter().map(|edge| &graph.nodes[edge.node]);
            let constants = targets
                .filter(|it| it.kind == Kind::Constant)
                .map(|it| it.digest);
            (
                function,
                constants.fold(function.digest, |all, one| digest((all, one))),
            )
        })
}
