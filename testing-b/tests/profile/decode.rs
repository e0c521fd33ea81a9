//! Reads a profile with libraries that share no code with the writer.

use std::io::Read;
use std::path::Path;

use prost::Message;

#[derive(Message)]
struct RawProfile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<Pair>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<RawSample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(uint64, tag = "12")]
    period: u64,
    #[prost(uint64, repeated, tag = "13")]
    comments: Vec<u64>,
    #[prost(uint64, tag = "14")]
    default_type: u64,
}

/// A type and its unit, a function and a line, or a label's key, text and number.
#[derive(Message)]
struct Pair {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    value: u64,
    #[prost(uint64, tag = "3")]
    number: u64,
}

#[derive(Message)]
struct RawSample {
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    values: Vec<u64>,
    #[prost(message, repeated, tag = "3")]
    labels: Vec<Pair>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Pair>,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    file: u64,
}

#[derive(Debug)]
pub(crate) struct Profile {
    /// Such as `cpu/nanoseconds`.
    pub(crate) types: Vec<String>,
    pub(crate) default_type: String,
    pub(crate) period: u64,
    pub(crate) comments: Vec<String>,
    pub(crate) samples: Vec<Sample>,
}

#[derive(Debug)]
pub(crate) struct Sample {
    /// Innermost first.
    pub(crate) frames: Vec<Frame>,
    pub(crate) values: Vec<u64>,
    pub(crate) benchmark: String,
    pub(crate) cpu: u64,
}

#[derive(Debug)]
pub(crate) struct Frame {
    pub(crate) function: String,
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) is_inlined: bool,
}

impl Frame {
    pub(crate) fn is(&self, fixture_function: &str) -> bool {
        self.function == format!("profile::fixture::{fixture_function}")
    }
}

impl Sample {
    pub(crate) fn is_in(&self, fixture_function: &str) -> bool {
        self.frames.iter().any(|frame| frame.is(fixture_function))
    }
}

impl Profile {
    pub(crate) fn read(path: &Path) -> Self {
        let mut bytes = Vec::new();
        let file = std::fs::read(path).unwrap();
        let mut gzip = flate2::bufread::GzDecoder::new(&*file);
        gzip.read_to_end(&mut bytes).unwrap();
        assert!(gzip.into_inner().is_empty(), "bytes follow the profile");
        let raw = RawProfile::decode(&*bytes).unwrap();
        assert_eq!(raw.strings[0], "");

        let text = |index: u64| raw.strings[index as usize].clone();
        let frames_at = |id: &u64| {
            let lines = &raw.locations.iter().find(|at| at.id == *id).unwrap().lines;
            lines.iter().enumerate().map(|(index, line)| {
                let function = raw.functions.iter().find(|it| it.id == line.key).unwrap();
                Frame {
                    function: text(function.name),
                    file: text(function.file),
                    line: line.value as usize,
                    is_inlined: index + 1 < lines.len(),
                }
            })
        };
        let sample = |sample: &RawSample| {
            assert_eq!(sample.values.len(), raw.sample_types.len());
            let label = |key| sample.labels.iter().find(|it| text(it.key) == key).unwrap();
            Sample {
                frames: sample.locations.iter().flat_map(frames_at).collect(),
                values: sample.values.clone(),
                benchmark: text(label("benchmark").value),
                cpu: label("cpu").number,
            }
        };
        let type_name = |it: &Pair| format!("{}/{}", text(it.key), text(it.value));
        Self {
            types: raw.sample_types.iter().map(type_name).collect(),
            default_type: text(raw.default_type),
            period: raw.period,
            comments: raw.comments.iter().copied().map(text).collect(),
            samples: raw.samples.iter().map(sample).collect(),
        }
    }

    pub(crate) fn sum(&self, sample_type: &str, selects: impl Fn(&Sample) -> bool) -> u64 {
        let prefix = format!("{sample_type}/");
        let column = self.types.iter().position(|it| it.starts_with(&prefix));
        let selected = self.samples.iter().filter(|sample| selects(sample));
        selected.map(|sample| sample.values[column.unwrap()]).sum()
    }

    /// Whether `function` has CPU samples, and whether it has heap samples.
    pub(crate) fn shows(&self, function: &str) -> [bool; 2] {
        ["cpu", "alloc_space"].map(|kind| self.sum(kind, |sample| sample.is_in(function)) > 0)
    }
}
