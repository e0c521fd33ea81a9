//! From profiles to flame graphs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Benchmark, Place, Profile};
use crate::model::{Both, FlameGraph, Frame, Side};

/// A graph for each benchmark and metric that has any cost.
pub(super) fn all_in(file: &str, profile: &Profile) -> Vec<FlameGraph> {
    let mut graphs = Vec::new();
    for (name, benchmark) in &profile.benchmarks {
        let mut tree = CallTree::new(profile.metrics.len());
        tree.add(profile, benchmark);
        for (index, metric) in profile.metrics.iter().enumerate() {
            graphs.push(FlameGraph {
                file: file.to_owned(),
                benchmark: name.clone(),
                package: profile.package.clone(),
                iterations: benchmark.iterations,
                metric: metric.name.clone(),
                unit: metric.unit.clone(),
                frames: tree.frames(index),
            });
        }
    }
    graphs.retain(|graph| !graph.frames.is_empty());
    graphs
}

/// The graph of one side of a result, from stacks with their innermost frame first. Each has its
/// cost for one iteration, in the unit of `values`. What they fall short of the side's value by
/// gets a frame of its own, so that no function seems to change for it.
pub(crate) fn of_result<'a>(
    side: Side,
    metric: &str,
    values: Both<f64>,
    stacks: impl Iterator<Item = (&'a [&'a Place], f64)>,
) -> FlameGraph {
    /// Totals are whole numbers, so the larger side is taken for enough iterations to have this.
    const TOTAL: f64 = 1e12;
    let iterations = (TOTAL / values.base.max(values.head))
        .clamp(1.0, 1e18)
        .round();
    let mut tree = CallTree::new(1);
    for (stack, cost) in stacks {
        tree.add_stack(stack.iter().rev().copied(), &[(cost * iterations) as i64]);
    }
    let total = (values[side] * iterations).round() as i64;
    let rest = total - tree.0[0].totals[0];
    let unsampled = Place {
        function: "[not in the samples]".into(),
        file: "".into(),
        line: 0,
        is_inlined: false,
        is_users: false,
    };
    tree.add_stack(
        (rest > total / 1_000_000).then_some(&unsampled).into_iter(),
        &[rest],
    );
    FlameGraph {
        file: side.to_string(),
        benchmark: None,
        package: None,
        iterations: Some(iterations as u64),
        metric: metric.to_owned(),
        unit: String::new(),
        frames: tree.frames(0),
    }
}

/// Nodes refer to each other by index, so that no depth of stack needs recursion.
struct CallTree(Vec<Node>);

struct Node {
    /// One for each metric.
    totals: Vec<i64>,
    is_users: bool,
    /// By name, so that two profiles of one program look alike.
    callees: BTreeMap<Arc<str>, usize>,
}

impl Node {
    fn new(metrics: usize, is_users: bool) -> Self {
        Self {
            totals: vec![0; metrics],
            is_users,
            callees: BTreeMap::new(),
        }
    }

    fn charge(&mut self, values: &[i64]) {
        for (total, value) in self.totals.iter_mut().zip(values) {
            *total = total.saturating_add(*value);
        }
    }
}

impl CallTree {
    fn new(metrics: usize) -> Self {
        Self(vec![Node::new(metrics, false)])
    }

    fn add(&mut self, profile: &Profile, benchmark: &Benchmark) {
        for sample in &benchmark.samples {
            self.add_stack(profile.stack_of(sample).rev(), &sample.values);
        }
    }

    /// `stack` has its outermost frame first.
    fn add_stack<'a>(&mut self, stack: impl Iterator<Item = &'a Place>, values: &[i64]) {
        let mut node = 0;
        self.0[node].charge(values);
        for place in stack {
            let unused = self.0.len();
            let callee = self.0[node].callees.entry(Arc::clone(&place.function));
            node = *callee.or_insert(unused);
            if node == unused {
                self.0.push(Node::new(values.len(), place.is_users));
            }
            self.0[node].charge(values);
        }
    }

    fn frames(&self, metric: usize) -> Vec<Frame> {
        let mut frames = Vec::new();
        let mut pending = vec![(Arc::from(""), 0, 0)];
        while let Some((function, index, depth)) = pending.pop() {
            let node = &self.0[index];
            if node.totals[metric] > 0 {
                frames.push(Frame {
                    function,
                    depth,
                    total: node.totals[metric],
                    is_users: node.is_users,
                });
                let callees = node.callees.iter().rev();
                pending.extend(callees.map(|(name, index)| (Arc::clone(name), *index, depth + 1)));
            }
        }
        frames
    }
}
