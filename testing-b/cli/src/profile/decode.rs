//! From the bytes of a pprof file to a [`Profile`], with every reference checked.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use prost::Message;

use super::{Metric, Place, Profile, Sample, proto};
use crate::model::names;

const MAX_UNPACKED_BYTES: u64 = 64 << 20;
/// Summed over all samples. Inlining lets a small file name a great many.
const MAX_STACK_FRAMES: usize = 20_000_000;
const MAX_SAMPLE_TYPES: usize = 16;
const BENCHMARK_LABEL: &str = "benchmark";

impl Profile {
    pub(crate) fn read(packed: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        MultiGzDecoder::new(packed)
            .take(MAX_UNPACKED_BYTES + 1)
            .read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= MAX_UNPACKED_BYTES,
            "it unpacks to more than the limit of 64 MiB"
        );
        Self::from_message(&proto::Profile::decode(bytes.as_slice())?)
    }

    fn from_message(message: &proto::Profile) -> Result<Self> {
        let metrics = message.sample_types.len();
        ensure!(
            (1..=MAX_SAMPLE_TYPES).contains(&metrics),
            "it has {metrics} sample types, not 1 to {MAX_SAMPLE_TYPES}"
        );
        let strings = Strings::new(message);
        let mut profile = Self::default();
        for kind in &message.sample_types {
            profile.metrics.push(Metric {
                name: strings.get(kind.name)?.to_string(),
                unit: strings.get(kind.unit)?.to_string(),
            });
        }
        // Where a file names none, the format says that it is the last.
        let default_metric = profile.metric_named(strings.get(message.default_sample_type)?);
        profile.default_metric = default_metric.unwrap_or(metrics - 1);

        let locations = profile.add_places(message, &strings)?;
        let mut frames_seen = 0;
        for sample in &message.samples {
            ensure!(
                sample.values.len() == metrics,
                "a sample has the wrong number of values"
            );
            let mut stack = Vec::new();
            for id in &sample.location_ids {
                let places =
                    (locations.get(id)).with_context(|| format!("location {id} is missing"))?;
                frames_seen += places.len();
                ensure!(
                    frames_seen <= MAX_STACK_FRAMES,
                    "its stacks have more than the limit of {MAX_STACK_FRAMES} frames"
                );
                stack.extend(places.clone());
            }
            let mut name = None;
            for label in &sample.labels {
                if &**strings.get(label.key)? == BENCHMARK_LABEL {
                    name = Some(strings.get(label.text)?.to_string());
                }
            }
            // A difference of profiles has negative values, which are no cost.
            let values = sample.values.iter().map(|&value| value.max(0)).collect();
            let benchmark = profile.benchmarks.entry(name).or_default();
            benchmark.samples.push(Sample { stack, values });
        }
        for &comment in &message.comments {
            profile.read_comment(strings.get(comment)?);
        }
        Ok(profile)
    }

    /// Returns the places of each location, by its id.
    fn add_places(
        &mut self,
        message: &proto::Profile,
        strings: &Strings,
    ) -> Result<HashMap<u64, Range<usize>>> {
        // Functions of one name share it, however long it is.
        let mut stable_names: HashMap<u64, Arc<str>> = HashMap::new();
        let mut functions = HashMap::new();
        for function in &message.functions {
            let name = strings.get(function.name)?;
            let name =
                (stable_names.entry(function.name)).or_insert_with(|| names::stable(name).into());
            functions.insert(function.id, (Arc::clone(name), strings.get(function.file)?));
        }

        let program = message.mappings.first().map(|mapping| mapping.id);
        let mut locations = HashMap::new();
        // A function is judged once, as a whole: a macro gives some of its lines a library's file.
        let (mut judged, mut users) = (HashSet::new(), HashSet::new());
        for location in &message.locations {
            let start = self.places.len();
            let is_in_program = program.is_none_or(|program| program == location.mapping_id);
            for (index, line) in location.lines.iter().enumerate() {
                let Some((function, file)) = functions.get(&line.function_id) else {
                    continue;
                };
                if judged.insert(line.function_id) && names::is_users(function, file, is_in_program)
                {
                    users.insert(Arc::clone(function));
                }
                self.places.push(Place {
                    function: Arc::clone(function),
                    file: Arc::clone(file),
                    line: line.line.try_into().unwrap_or(0),
                    is_inlined: index + 1 < location.lines.len(),
                    is_users: false,
                });
            }
            if self.places.len() == start {
                self.places.push(Place {
                    function: format!("{:#x}", location.address).into(),
                    file: "".into(),
                    line: 0,
                    is_inlined: false,
                    is_users: false,
                });
            }
            locations.insert(location.id, start..self.places.len());
        }
        // A build with debug info for the user's code may have none for its dependencies.
        let has_file = |place: &Place| !place.file.is_empty() && users.contains(&place.function);
        let with_files = self.places.iter().filter(|place| has_file(place));
        let with_files: HashSet<_> = with_files.map(|it| Arc::clone(&it.function)).collect();
        let users = if with_files.is_empty() {
            users
        } else {
            with_files
        };
        for place in &mut self.places {
            place.is_users = users.contains(&place.function);
        }
        Ok(locations)
    }

    /// The harness writes `#pkg NAME`, and `#iterations N BENCHMARK` for each benchmark.
    fn read_comment(&mut self, comment: &str) {
        if let Some(package) = comment.strip_prefix("#pkg ") {
            self.package = Some(package.to_owned());
        } else if let Some(rest) = comment.strip_prefix("#iterations ")
            && let Some((count, name)) = rest.split_once(' ')
            && let Ok(count @ 1..) = count.parse::<u64>()
        {
            let benchmark = self.benchmarks.entry(Some(name.to_owned())).or_default();
            benchmark.iterations = Some(count.saturating_add(benchmark.iterations.unwrap_or(0)));
        }
    }
}

/// The table that all of a file's text is in.
struct Strings(Vec<Arc<str>>);

impl Strings {
    fn new(message: &proto::Profile) -> Self {
        let strings = message.strings.iter();
        Self(strings.map(|s| String::from_utf8_lossy(s).into()).collect())
    }

    fn get(&self, index: u64) -> Result<&Arc<str>> {
        let found = usize::try_from(index).ok().and_then(|at| self.0.get(at));
        found.with_context(|| format!("string {index} is missing"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::profile::{costs, flames};

    /// `outer` calls `leaf` directly, and also through the inlined `inner`.
    fn sample_message() -> proto::Profile {
        let strings = [
            "",
            "cpu",
            "nanoseconds",
            "app::outer",
            "app::inner::h0123456789abcdef",
            "leaf",
            "benchmark",
            "BenchmarkA",
            "#iterations 4 BenchmarkA",
            "#pkg app/speed",
        ];
        let location = |id, functions: &[u64]| proto::Location {
            id,
            mapping_id: 0,
            address: 0xbeef,
            lines: (functions.iter())
                .map(|&function_id| proto::Line {
                    function_id,
                    line: 9,
                })
                .collect(),
        };
        let sample = |stack: &[u64], value, labelled: bool| proto::Sample {
            location_ids: stack.to_vec(),
            values: vec![value],
            labels: Vec::from_iter(labelled.then_some(proto::Label { key: 6, text: 7 })),
        };
        let function = |id| proto::Function {
            id,
            name: id,
            file: 0,
        };
        proto::Profile {
            sample_types: vec![proto::ValueType { name: 1, unit: 2 }],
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
            functions: (3..=5).map(function).collect(),
            strings: strings.map(Vec::from).to_vec(),
            comments: vec![8, 9],
            ..Default::default()
        }
    }

    #[test]
    fn stacks_merge_by_benchmark_with_inlined_calls_unfolded() {
        let graphs = flames::all_in("f", &Profile::from_message(&sample_message()).unwrap());
        let frames = |index: usize| {
            let frames = graphs[index].frames.iter();
            Vec::from_iter(frames.map(|f| (&*f.function, f.depth, f.total, f.is_users)))
        };
        assert_eq!(graphs[0].benchmark.as_deref(), Some("BenchmarkA"));
        assert_eq!(graphs[0].package.as_deref(), Some("app/speed"));
        assert_eq!(graphs[0].iterations, Some(4));
        assert_eq!(
            frames(0),
            [
                ("", 0, 13, false),
                ("app::outer", 1, 13, true),
                ("app::inner", 2, 7, true),
                ("leaf", 3, 7, false),
                ("leaf", 2, 5, false)
            ]
        );
        assert_eq!((&graphs[1].benchmark, graphs[1].iterations), (&None, None));
        assert_eq!(frames(1), [("", 0, 2, false), ("0xbeef", 1, 2, false)]);
    }

    #[test]
    fn a_dangling_reference_is_an_error() {
        let mut message = sample_message();
        message.locations.pop();
        assert_eq!(
            Profile::from_message(&message).unwrap_err().to_string(),
            "location 4 is missing"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_damage_panics(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
            let mut bytes = sample_message().encode_to_vec();
            for (place, byte) in edits {
                *place.get_mut(&mut bytes) = byte;
            }
            if let Ok(message) = proto::Profile::decode(bytes.as_slice())
                && let Ok(profile) = Profile::from_message(&message)
            {
                flames::all_in("f", &profile);
                for benchmark in profile.benchmarks.values() {
                    costs::by_function(&profile, benchmark, profile.default_metric);
                }
            }
        }
    }
}
