//! The fields of pprof's `profile.proto` that the command reads. Text is an index into `strings`.

use prost::Message;

#[derive(Message)]
pub(super) struct Profile {
    #[prost(message, repeated, tag = 1)]
    pub(super) sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = 2)]
    pub(super) samples: Vec<Sample>,
    #[prost(message, repeated, tag = 3)]
    pub(super) mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = 4)]
    pub(super) locations: Vec<Location>,
    #[prost(message, repeated, tag = 5)]
    pub(super) functions: Vec<Function>,
    #[prost(bytes = "vec", repeated, tag = 6)]
    pub(super) strings: Vec<Vec<u8>>,
    #[prost(uint64, repeated, tag = 13)]
    pub(super) comments: Vec<u64>,
    #[prost(uint64, tag = 14)]
    pub(super) default_sample_type: u64,
}

/// The program, which comes first, or a shared library.
#[derive(Message)]
pub(super) struct Mapping {
    #[prost(uint64, tag = 1)]
    pub(super) id: u64,
}

#[derive(Message)]
pub(super) struct ValueType {
    #[prost(uint64, tag = 1)]
    pub(super) name: u64,
    #[prost(uint64, tag = 2)]
    pub(super) unit: u64,
}

#[derive(Message)]
pub(super) struct Sample {
    #[prost(uint64, repeated, tag = 1)]
    pub(super) location_ids: Vec<u64>,
    #[prost(int64, repeated, tag = 2)]
    pub(super) values: Vec<i64>,
    #[prost(message, repeated, tag = 3)]
    pub(super) labels: Vec<Label>,
}

#[derive(Message)]
pub(super) struct Label {
    #[prost(uint64, tag = 1)]
    pub(super) key: u64,
    #[prost(uint64, tag = 2)]
    pub(super) text: u64,
}

#[derive(Message)]
pub(super) struct Location {
    #[prost(uint64, tag = 1)]
    pub(super) id: u64,
    #[prost(uint64, tag = 2)]
    pub(super) mapping_id: u64,
    #[prost(uint64, tag = 3)]
    pub(super) address: u64,
    /// Innermost first: all but the last were inlined.
    #[prost(message, repeated, tag = 4)]
    pub(super) lines: Vec<Line>,
}

#[derive(Message)]
pub(super) struct Line {
    #[prost(uint64, tag = 1)]
    pub(super) function_id: u64,
    #[prost(int64, tag = 2)]
    pub(super) line: i64,
}

#[derive(Message)]
pub(super) struct Function {
    #[prost(uint64, tag = 1)]
    pub(super) id: u64,
    #[prost(uint64, tag = 2)]
    pub(super) name: u64,
    #[prost(uint64, tag = 4)]
    pub(super) file: u64,
}
