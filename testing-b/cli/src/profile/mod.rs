//! Reads pprof profiles, ours or Go's, and merges their stacks into flame graphs.

mod proto;

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use indexmap::IndexMap;
use prost::Message;

/// Every profile starts with gzip's signature.
pub(crate) const SIGNATURE: [u8; 2] = [0x1f, 0x8b];

const MAX_UNPACKED_BYTES: u64 = 64 << 20;
/// Summed over all samples. Inlining lets a small file name a great many.
const MAX_STACK_FRAMES: usize = 20_000_000;
const MAX_SAMPLE_TYPES: usize = 16;
const BENCHMARK_LABEL: &str = "benchmark";

/// One metric of one benchmark.
#[derive(Debug)]
pub(crate) struct FlameGraph {
    pub(crate) file: String,
    pub(crate) benchmark: Option<String>,
    /// pprof's sample type, such as `cpu` or `alloc_space`.
    pub(crate) metric: String,
    pub(crate) unit: String,
    /// Depth first, starting with a nameless root.
    pub(crate) frames: Vec<Frame>,
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub(crate) function: Rc<str>,
    pub(crate) depth: usize,
    /// Its own cost and its callees'.
    pub(crate) total: i64,
}

/// A graph for each benchmark and metric that has any cost.
pub(crate) fn read(file: &str, packed: impl Read) -> Result<Vec<FlameGraph>> {
    let mut bytes = Vec::new();
    MultiGzDecoder::new(packed)
        .take(MAX_UNPACKED_BYTES + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_UNPACKED_BYTES,
        "it unpacks to more than the limit of 64 MiB"
    );
    flame_graphs(file, &proto::Profile::decode(bytes.as_slice())?)
}

fn flame_graphs(file: &str, profile: &proto::Profile) -> Result<Vec<FlameGraph>> {
    let metrics = profile.sample_types.len();
    ensure!(
        (1..=MAX_SAMPLE_TYPES).contains(&metrics),
        "it has {metrics} sample types, not 1 to {MAX_SAMPLE_TYPES}"
    );
    let strings: Vec<Rc<str>> = profile
        .strings
        .iter()
        .map(|s| String::from_utf8_lossy(s).into())
        .collect();
    let string = |index: u64| {
        let found = usize::try_from(index)
            .ok()
            .and_then(|index| strings.get(index));
        found.with_context(|| format!("string {index} is missing"))
    };
    let mut names = HashMap::new();
    for function in &profile.functions {
        names.insert(function.id, string(function.name)?);
    }
    // The functions at each location, innermost first.
    let mut locations: HashMap<u64, Vec<Rc<str>>> = HashMap::new();
    for location in &profile.locations {
        let named = location
            .lines
            .iter()
            .filter_map(|line| names.get(&line.function_id));
        let mut functions: Vec<Rc<str>> = named.map(|name| Rc::clone(name)).collect();
        if functions.is_empty() {
            functions.push(format!("{:#x}", location.address).into());
        }
        locations.insert(location.id, functions);
    }

    let mut trees: IndexMap<Option<&str>, CallTree> = IndexMap::new();
    let mut frames_seen = 0;
    for sample in &profile.samples {
        ensure!(
            sample.values.len() == metrics,
            "a sample has the wrong number of values"
        );
        let mut stack = Vec::new();
        for id in &sample.location_ids {
            let functions = locations
                .get(id)
                .with_context(|| format!("location {id} is missing"))?;
            frames_seen += functions.len();
            if frames_seen > MAX_STACK_FRAMES {
                bail!("its stacks have more than the limit of {MAX_STACK_FRAMES} frames");
            }
            stack.extend(functions);
        }
        let mut benchmark = None;
        for label in &sample.labels {
            if &**string(label.key)? == BENCHMARK_LABEL {
                benchmark = Some(&**string(label.text)?);
            }
        }
        let tree = trees
            .entry(benchmark)
            .or_insert_with(|| CallTree::new(metrics));
        tree.add(stack.into_iter().rev(), &sample.values);
    }

    let mut graphs = Vec::new();
    for (benchmark, tree) in &trees {
        for (metric, kind) in profile.sample_types.iter().enumerate() {
            graphs.push(FlameGraph {
                file: file.to_owned(),
                benchmark: benchmark.map(str::to_owned),
                metric: string(kind.name)?.to_string(),
                unit: string(kind.unit)?.to_string(),
                frames: tree.frames(metric),
            });
        }
    }
    graphs.retain(|graph| !graph.frames.is_empty());
    Ok(graphs)
}

/// Nodes refer to each other by index, so that no depth of stack needs recursion.
struct CallTree(Vec<Node>);

struct Node {
    totals: Vec<i64>,
    /// By name, so that two profiles of one program look alike.
    callees: BTreeMap<Rc<str>, usize>,
}

impl Node {
    fn new(metrics: usize) -> Self {
        Self {
            totals: vec![0; metrics],
            callees: BTreeMap::new(),
        }
    }

    fn charge(&mut self, values: &[i64]) {
        // A difference of profiles has negative values, which have no width.
        for (total, value) in self.totals.iter_mut().zip(values) {
            *total = total.saturating_add((*value).max(0));
        }
    }
}

impl CallTree {
    fn new(metrics: usize) -> Self {
        Self(vec![Node::new(metrics)])
    }

    fn add<'a>(&mut self, outermost_first: impl Iterator<Item = &'a Rc<str>>, values: &[i64]) {
        let mut node = 0;
        self.0[node].charge(values);
        for function in outermost_first {
            let unused = self.0.len();
            node = *self.0[node]
                .callees
                .entry(Rc::clone(function))
                .or_insert(unused);
            if node == unused {
                self.0.push(Node::new(values.len()));
            }
            self.0[node].charge(values);
        }
    }

    fn frames(&self, metric: usize) -> Vec<Frame> {
        let mut frames = Vec::new();
        let mut pending = vec![(Rc::from(""), 0, 0)];
        while let Some((function, index, depth)) = pending.pop() {
            let Node { totals, callees } = &self.0[index];
            if totals[metric] > 0 {
                frames.push(Frame {
                    function,
                    depth,
                    total: totals[metric],
                });
                pending.extend(
                    callees
                        .iter()
                        .rev()
                        .map(|(name, index)| (Rc::clone(name), *index, depth + 1)),
                );
            }
        }
        frames
    }
}

#[cfg(test)]
mod tests {
    use super::proto::*;
    use super::*;
    use proptest::prelude::*;

    /// `outer` calls `leaf` directly, and also through the inlined `inner`.
    fn sample_profile() -> Profile {
        let strings = [
            "",
            "cpu",
            "nanoseconds",
            "outer",
            "inner",
            "leaf",
            "benchmark",
            "BenchmarkA",
        ];
        let location = |id, functions: &[u64]| Location {
            id,
            address: 0xbeef,
            lines: functions
                .iter()
                .map(|&function_id| Line { function_id })
                .collect(),
        };
        let sample = |stack: &[u64], value, labelled: bool| Sample {
            location_ids: stack.to_vec(),
            values: vec![value],
            labels: Vec::from_iter(labelled.then_some(Label { key: 6, text: 7 })),
        };
        Profile {
            sample_types: vec![ValueType { name: 1, unit: 2 }],
            samples: vec![
                sample(&[3, 1], 5, true),
                sample(&[3, 2], 7, true),
                sample(&[1], 1, true),
                sample(&[4], 2, false),
            ],
            locations: vec![
                location(1, &[3]),
                location(2, &[4, 3]),
                location(3, &[5]),
                location(4, &[]),
            ],
            functions: (3..=5).map(|id| Function { id, name: id }).collect(),
            strings: strings.map(Vec::from).to_vec(),
        }
    }

    #[test]
    fn stacks_merge_by_benchmark_with_inlined_calls_unfolded() {
        let graphs = flame_graphs("f", &sample_profile()).unwrap();
        let frames = |index: usize| {
            Vec::from_iter(
                graphs[index]
                    .frames
                    .iter()
                    .map(|f| (&*f.function, f.depth, f.total)),
            )
        };
        assert_eq!(graphs[0].benchmark.as_deref(), Some("BenchmarkA"));
        assert_eq!(
            frames(0),
            [
                ("", 0, 13),
                ("outer", 1, 13),
                ("inner", 2, 7),
                ("leaf", 3, 7),
                ("leaf", 2, 5)
            ]
        );
        assert_eq!(graphs[1].benchmark, None);
        assert_eq!(frames(1), [("", 0, 2), ("0xbeef", 1, 2)]);
    }

    #[test]
    fn a_dangling_reference_is_an_error() {
        let mut profile = sample_profile();
        profile.locations.pop();
        assert_eq!(
            flame_graphs("f", &profile).unwrap_err().to_string(),
            "location 4 is missing"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_damage_panics(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
            let mut bytes = sample_profile().encode_to_vec();
            for (place, byte) in edits {
                *place.get_mut(&mut bytes) = byte;
            }
            if let Ok(profile) = Profile::decode(bytes.as_slice()) {
                let _ = flame_graphs("f", &profile);
            }
        }
    }
}
