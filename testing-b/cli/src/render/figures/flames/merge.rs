//! Lays several flame graphs over each other, so that one frame has a cost in each.

use std::collections::BTreeMap;

use crate::model::{FlameGraph, Frame};

pub(super) struct MergedFrame<'a> {
    /// From the first graph that has it.
    pub(super) frame: &'a Frame,
    /// One for each graph: 0 where that has no such call.
    pub(super) totals: Vec<i64>,
}

/// Every path of calls that any of `graphs` has, depth first and by name.
pub(super) fn merge<'a>(graphs: &[&'a FlameGraph]) -> Vec<MergedFrame<'a>> {
    // Frames refer to their callees by index, so that no depth of stack needs recursion. The first
    // list of callees holds the root.
    let mut merged: Vec<Option<MergedFrame>> = vec![None];
    let mut callees: Vec<BTreeMap<&str, usize>> = vec![BTreeMap::new()];
    for (side, graph) in graphs.iter().enumerate() {
        let mut path = vec![0];
        for frame in &graph.frames {
            path.truncate(frame.depth + 1);
            let of_caller = &mut callees[path[frame.depth]];
            let index = *of_caller.entry(&frame.function).or_insert(merged.len());
            if index == merged.len() {
                merged.push(None);
                callees.push(BTreeMap::new());
            }
            let totals = vec![0; graphs.len()];
            let slot = merged[index].get_or_insert(MergedFrame { frame, totals });
            slot.totals[side] = frame.total;
            path.push(index);
        }
    }
    let (mut ordered, mut pending) = (Vec::new(), vec![0]);
    while let Some(index) = pending.pop() {
        ordered.extend(merged[index].take());
        pending.extend(callees[index].values().rev());
    }
    ordered
}
