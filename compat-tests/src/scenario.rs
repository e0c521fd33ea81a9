//! The scenario file: flags, and benchmarks written as lists of ops.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicI64;

use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One run of a benchmark binary.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    #[serde(skip_serializing_if = "is_default")]
    pub note: String,
    /// Each is `-name` or `-name=value`.
    pub args: Vec<String>,
    pub benchmarks: Vec<Benchmark>,
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self> {
        let parse = || -> Result<Self> {
            let text = fs::read_to_string(path)?;
            Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
        };
        parse().with_context(|| format!("cannot read the scenario {}", path.display()))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a scenario has only string keys")
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Benchmark {
    pub name: String,
    pub body: Vec<Op>,
}

/// One instruction. As in the Go interpreter, a field that is left out is zero.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Op {
    #[serde(rename = "op")]
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Number>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub n: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ns: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub p: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub size: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub break_after: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub log_result: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub body: Vec<Op>,
    /// How often the player has reached this op.
    #[serde(skip)]
    pub visits: AtomicI64,
}

/// What an [`Op`] does.
///
/// ```json
/// {"args": ["-bench=.", "-benchtime=10ms"], "benchmarks": [
///   {"name": "BenchmarkA", "body": [{"op": "loop", "body": [{"op": "sleep", "ns": 137}]}]}
/// ]}
/// ```
///
/// | Op and fields | Meaning |
/// |---|---|
/// | `sleep{ns}`, `sleep_per_n{ns}` | advance the clock by `ns`, or by `ns` × N |
/// | `alloc{size}` | one allocation; `size` is a Go size class of 16 bytes or more |
/// | `for_n{body}` | the classic loop, which reads N each time round |
/// | `loop{body, break_after?}` | `looping`; breaks once `body` has run `break_after` times |
/// | `run_parallel{ns, break_after?}` | each worker sleeps `ns` an iteration, and the sleeps overlap |
/// | `run{name, body, log_result?}` | `run`; may log `run=true` or `run=false` |
/// | `cleanup{body}` | `cleanup` |
/// | `if_n_at_least{n, body}` | runs `body` if N ≥ `n` |
/// | `on_visit{n, body}` | runs `body` the `n`th time that this op is reached |
/// | `metric{value, unit}` | `report_metric`; `value` may be `"NaN"`, `"+Inf"` or `"-Inf"` |
/// | `metric_elapsed{unit}` | reports `elapsed` in nanoseconds |
/// | `log_n`, `log_name`, `log_procs` | log N, the name, or the number of threads |
/// | `log{text}`, `error{text}`, `fatal{text}`, `skip{text}`, `fail`, `fail_now`, `skip_now`, `start_timer`, `stop_timer`, `reset_timer`, `report_allocs`, `set_bytes{n}`, `set_parallelism{p}` | the method of that name |
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Sleep,
    SleepPerN,
    Alloc,
    ForN,
    Loop,
    RunParallel,
    Run,
    Cleanup,
    IfNAtLeast,
    OnVisit,
    StartTimer,
    StopTimer,
    ResetTimer,
    ReportAllocs,
    SetBytes,
    SetParallelism,
    Metric,
    MetricElapsed,
    Log,
    LogN,
    LogName,
    LogProcs,
    Error,
    Fatal,
    Skip,
    Fail,
    FailNow,
    SkipNow,
}

impl Kind {
    /// The op of this kind with every field zero.
    pub fn op(self) -> Op {
        Op {
            kind: self,
            ..Op::default()
        }
    }

    pub fn around(self, body: Vec<Op>) -> Op {
        Op { body, ..self.op() }
    }
}

/// A JSON number, or a string for what JSON cannot write: `"NaN"`, `"+Inf"` or `"-Inf"`.
#[derive(Clone, Copy, Default)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() {
            serializer.serialize_f64(self.0)
        } else {
            serializer.collect_str(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = serde_json::Value::deserialize(deserializer)?;
        json.as_f64()
            .or_else(|| json.as_str()?.parse().ok())
            .map(Self)
            .ok_or_else(|| serde::de::Error::custom(format!("{json} is not a number")))
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
