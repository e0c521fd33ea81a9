//! From profiles to flame graphs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Benchmark, Profile};
use crate::model::{FlameGraph, Frame};

impl FlameGraph {
    /// A graph for each benchmark and metric that has any cost.
    pub(super) fn all_in(file: &str, profile: &Profile) -> Vec<Self> {
        let mut graphs = Vec::new();
        for (name, benchmark) in &profile.benchmarks {
            let mut tree = CallTree::new(profile.metrics.len());
            tree.add(profile, benchmark);
            for (index, metric) in profile.metrics.iter().enumerate() {
                graphs.push(Self {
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

    /// One graph of several profiles that have the same metrics, with each cost times `scale`.
    pub(crate) fn merged<'a>(
        file: &str,
        profiles: impl Iterator<Item = &'a Profile> + Clone,
        metric: &str,
        scale: f64,
    ) -> Option<Self> {
        let first = profiles.clone().next()?;
        let index = first.metric_named(metric)?;
        let mut tree = CallTree::new(first.metrics.len());
        for profile in profiles.clone() {
            (profile.benchmarks.values()).for_each(|benchmark| tree.add(profile, benchmark));
        }
        // Rounding down keeps callees within their caller.
        for node in &mut tree.0 {
            node.totals[index] = (node.totals[index] as f64 * scale) as i64;
        }
        Some(Self {
            file: file.to_owned(),
            benchmark: first.benchmarks.keys().next().cloned().flatten(),
            package: first.package.clone(),
            iterations: Some(profiles.map(Profile::iterations).sum()).filter(|&sum| sum > 0),
            metric: metric.to_owned(),
            unit: first.metrics[index].unit.clone(),
            frames: tree.frames(index),
        })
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
            let mut node = 0;
            self.0[node].charge(&sample.values);
            for place in profile.stack_of(sample).rev() {
                let unused = self.0.len();
                let callee = self.0[node].callees.entry(Arc::clone(&place.function));
                node = *callee.or_insert(unused);
                if node == unused {
                    self.0.push(Node::new(sample.values.len(), place.is_users));
                }
                self.0[node].charge(&sample.values);
            }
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
