//! Compares two programs' graphs.
//!
//! Both are walked in step, from a root of each, so no name has to match.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashSet;
use testing_b_model::Both;
use testing_b_model::names;

use super::graph::{Graph, Kind, Node, digest};
use super::runtime::Role;

pub(super) struct Differ<'a> {
    graphs: Both<&'a Graph<'a>>,
    /// Whether the harness's untimed code counts too.
    is_whole: bool,
    /// Pairs of nodes that lead to no difference.
    equal: HashSet<(usize, usize)>,
}

pub(super) struct Difference<'a> {
    /// How many edges lead to it.
    pub(super) distance: u32,
    /// The last function or static on the way. Empty if there is none.
    pub(super) name: &'a str,
}

impl<'a> Differ<'a> {
    /// One that stops at the harness's boundary.
    pub(super) fn new(graphs: Both<&'a Graph<'a>>) -> Self {
        Self {
            graphs,
            is_whole: false,
            equal: HashSet::default(),
        }
    }

    pub(super) fn of_whole_programs(graphs: Both<&'a Graph<'a>>) -> Self {
        Self {
            is_whole: true,
            ..Self::new(graphs)
        }
    }

    /// The nearest to `roots`, short of `stops`.
    pub(super) fn difference(
        &mut self,
        roots: Both<&[usize]>,
        stops: Both<&HashSet<usize>>,
    ) -> Option<Difference<'a>> {
        let Both { base, head } = self.graphs.map(|it| &it.nodes);
        let pairs = roots.base.iter().copied().zip(roots.head.iter().copied());
        let mut pending = VecDeque::from_iter(pairs.map(|pair| (pair, 0, "")));
        let mut seen = HashSet::default();
        let mut has_stopped = false;
        while let Some((pair, distance, name)) = pending.pop_front() {
            let (base, head) = (&base[pair.0], &head[pair.1]);
            let is_harness = matches!(head.role, Role::Boundary | Role::Registry);
            if is_harness && !self.is_whole && base.role == head.role {
                continue;
            }
            let name = if head.name.is_empty() {
                name
            } else {
                &head.name
            };
            if base.digest != head.digest || base.edges.len() != head.edges.len() {
                return Some(Difference { distance, name });
            }
            for (base, head) in base.edges.iter().zip(&head.edges) {
                let pair = (base.node, head.node);
                if stops.base.contains(&pair.0) && stops.head.contains(&pair.1) {
                    has_stopped = true;
                } else if !self.equal.contains(&pair) && seen.insert(pair) {
                    pending.push_back((pair, distance + 1, name));
                }
            }
        }
        if !has_stopped {
            self.equal.extend(seen);
        }
        let common = roots.base.len().min(roots.head.len());
        let added = roots.head.get(common).map(|&it| &head[it]);
        let unpaired = added.or(roots.base.get(common).map(|&it| &base[it]));
        unpaired.map(|node| Difference {
            distance: 0,
            name: &node.name,
        })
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
