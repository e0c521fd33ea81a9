//! The pprof format, as `profile.proto` in <https://github.com/google/pprof> defines it.

mod symbols;
mod trim;
mod wire;

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::time::UNIX_EPOCH;

use self::symbols::Frame;
pub(super) use self::symbols::Symbols;
use self::wire::Message;
use super::cpu::Rate;
use super::samples::{Label, Profile, Sums};

// The fields of the `Profile` message. Those of the small messages are numbered in place.
const SAMPLE_TYPE: u64 = 1;
const SAMPLE: u64 = 2;
const MAPPING: u64 = 3;
const LOCATION: u64 = 4;
const FUNCTION: u64 = 5;
const STRING_TABLE: u64 = 6;
const TIME_NANOS: u64 = 9;
const DURATION_NANOS: u64 = 10;
const PERIOD_TYPE: u64 = 11;
const PERIOD_LENGTH: u64 = 12;
const COMMENT: u64 = 13;
const DEFAULT_SAMPLE_TYPE: u64 = 14;

/// A sample type's name, unit and value.
type Column = (&'static str, &'static str, fn(&Sums) -> u64);

const CPU_COLUMNS: [Column; 2] = [
    ("samples", "count", |sums| sums.cpu.samples),
    ("cpu", "nanoseconds", |sums| sums.cpu.ns),
];
const HEAP_COLUMNS: [Column; 4] = [
    ("alloc_objects", "count", |sums| {
        sums.allocated.objects.round() as u64
    }),
    ("alloc_space", "bytes", |sums| sums.allocated.bytes),
    ("inuse_objects", "count", |sums| {
        sums.in_use.objects.round() as u64
    }),
    ("inuse_space", "bytes", |sums| sums.in_use.bytes),
];

/// The profiles that one file holds.
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    pub(super) cpu: bool,
    pub(super) heap: bool,
}

impl Kinds {
    pub(super) const BOTH: Self = Self {
        cpu: true,
        heap: true,
    };
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.cpu, self.heap) {
            (true, true) => "CPU and memory profiles",
            (true, false) => "CPU profile",
            (false, _) => "memory profile",
        })
    }
}

pub(super) fn encode(
    profile: &Profile,
    symbols: &Symbols,
    kinds: Kinds,
    heap_rate: u64,
    package: &str,
) -> Vec<u8> {
    let cpu_columns = CPU_COLUMNS.iter().filter(|_| kinds.cpu);
    let columns: Vec<&Column> = cpu_columns
        .chain(HEAP_COLUMNS.iter().filter(|_| kinds.heap))
        .collect();
    let mut encoder = Encoder {
        symbols,
        message: Message::default(),
        strings: HashMap::new(),
        functions: HashMap::new(),
        locations: HashMap::new(),
    };
    // The table must start with the empty string.
    encoder.string("");
    for (name, unit, _) in &columns {
        encoder.value_type(SAMPLE_TYPE, name, unit);
    }
    let (default_type, period) = if kinds.cpu {
        encoder.value_type(PERIOD_TYPE, "cpu", "nanoseconds");
        ("cpu", Rate::current().period_ns())
    } else {
        encoder.value_type(PERIOD_TYPE, "space", "bytes");
        ("alloc_space", heap_rate)
    };
    let began_at = profile
        .began_at
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let default_type = encoder.string(default_type);
    encoder.message.numbers(&[
        (TIME_NANOS, began_at.as_nanos() as u64),
        (DURATION_NANOS, profile.duration.as_nanos() as u64),
        (PERIOD_LENGTH, period),
        (DEFAULT_SAMPLE_TYPE, default_type),
    ]);
    encoder.mappings();
    encoder.comment(&format!("#pkg {package}"));
    for (benchmark, iterations) in &profile.iterations {
        if let Some(iterations) = iterations {
            encoder.comment(&format!("#iterations {iterations} {benchmark}"));
        }
    }

    for (label, stacks) in &profile.stacks {
        for (stack, sums) in stacks {
            let values: Vec<u64> = columns
                .iter()
                .map(|(.., value_of)| value_of(sums))
                .collect();
            if values.iter().any(|&value| value > 0) {
                let locations = encoder.locations(stack, sums.cpu.samples == 0);
                encoder.sample(label, &locations, &values);
            }
        }
    }
    encoder.message.gzip()
}

/// Writes each string, function and location when it is first named. Ids start at 1.
struct Encoder<'a> {
    symbols: &'a Symbols,
    message: Message,
    strings: HashMap<String, u64>,
    functions: HashMap<(&'a str, &'a str), u64>,
    /// By the address, and which of its inlined frames are shown.
    locations: HashMap<(usize, Range<usize>), u64>,
}

impl<'a> Encoder<'a> {
    fn string(&mut self, text: &str) -> u64 {
        if let Some(&index) = self.strings.get(text) {
            return index;
        }
        let index = self.strings.len() as u64;
        self.strings.insert(text.to_owned(), index);
        self.message.bytes(STRING_TABLE, text.as_bytes());
        index
    }

    fn value_type(&mut self, field: u64, name: &str, unit: &str) {
        let fields = [(1, self.string(name)), (2, self.string(unit))];
        self.message.record(field, &fields);
    }

    /// pprof does not print one that starts with `#`.
    fn comment(&mut self, text: &str) {
        let index = self.string(text);
        self.message.numbers(&[(COMMENT, index)]);
    }

    fn mappings(&mut self) {
        for (id, mapping) in (1..).zip(&self.symbols.mappings) {
            let fields = [
                (1, id),
                (2, mapping.module.code.start as u64),
                (3, mapping.module.code.end as u64),
                (4, mapping.module.code_file_offset),
                (5, self.string(&mapping.path.to_string_lossy())),
                (6, self.string(&mapping.build_id)),
                // It has functions, files, lines and inlined frames, so pprof needs no binary.
                (7, 1),
                (8, 1),
                (9, 1),
                (10, 1),
            ];
            self.message.record(MAPPING, &fields);
        }
    }

    fn sample(&mut self, label: &Label, locations: &[u64], values: &[u64]) {
        let benchmark = [
            (1, self.string("benchmark")),
            (2, self.string(&label.benchmark)),
        ];
        let threads = [(1, self.string("cpu")), (3, label.cpu as u64)];
        let mut sample = Message::default();
        sample.packed(1, locations).packed(2, values);
        sample.record(3, &benchmark).record(3, &threads);
        self.message.message(SAMPLE, &sample);
    }

    fn locations(&mut self, stack: &[usize], is_heap: bool) -> Vec<u64> {
        let symbols = self.symbols;
        let frames: Vec<&Frame> = stack
            .iter()
            .flat_map(|&address| symbols.frames_at(address))
            .collect();
        let shown = trim::worth_showing(&frames, is_heap);
        let mut passed = 0;
        let mut ids = Vec::new();
        for &address in stack {
            let inlined = symbols.frames_at(address).len();
            let here = |index: usize| index.saturating_sub(passed).min(inlined);
            let shown_here = here(shown.start)..here(shown.end);
            if !shown_here.is_empty() {
                ids.push(self.location(address, shown_here));
            }
            passed += inlined;
        }
        ids
    }

    fn location(&mut self, address: usize, shown: Range<usize>) -> u64 {
        if let Some(&id) = self.locations.get(&(address, shown.clone())) {
            return id;
        }
        let id = self.locations.len() as u64 + 1;
        self.locations.insert((address, shown.clone()), id);
        let mapping = self
            .symbols
            .mapping_at(address)
            .map_or(0, |index| index as u64 + 1);
        let mut location = Message::default();
        location.numbers(&[(1, id), (2, mapping), (3, address as u64)]);
        for frame in &self.symbols.frames_at(address)[shown] {
            location.record(4, &[(1, self.function(frame)), (2, frame.line.into())]);
        }
        self.message.message(LOCATION, &location);
        id
    }

    fn function(&mut self, frame: &'a Frame) -> u64 {
        let key = (&*frame.mangled_name, &*frame.file);
        if let Some(&id) = self.functions.get(&key) {
            return id;
        }
        let id = self.functions.len() as u64 + 1;
        self.functions.insert(key, id);
        let fields = [
            (1, id),
            (2, self.string(&frame.name)),
            (3, self.string(&frame.mangled_name)),
            (4, self.string(&frame.file)),
        ];
        self.message.record(FUNCTION, &fields);
        id
    }
}
