//! The text and the arithmetic of a result.

use std::collections::BTreeMap;
use std::time::Duration;

use compat_tests::generate::pick;
use compat_tests::go;
use fastrand::Rng;
use serde_json::{Value, json};
use testing_b::BenchmarkResult;

use crate::common::assert_none;
use crate::rng;

/// Any bits at all, or a decimal that is likely to be a tie or to lie beside a change of format.
fn metric(rng: &mut Rng) -> f64 {
    let digits = match rng.u32(..4) {
        0 => return f64::from_bits(rng.u64(..)),
        1 => 99_995,
        2 => rng.i64(-9_999..9_999) * 10 + 5,
        _ => rng.i64(..) >> rng.u32(..64),
    };
    let decimal: f64 = format!("{digits}e-{}", rng.u32(..13)).parse().unwrap();
    pick(rng, &[decimal, decimal.next_up(), decimal.next_down()])
}

fn result(rng: &mut Rng) -> BenchmarkResult {
    let mut size = |bits: u32| rng.u64(..1 << bits) >> rng.u32(..=bits);
    let mut result = BenchmarkResult::default();
    result.n = size(31) as usize;
    result.t = Duration::from_nanos(size(62));
    result.bytes = size(62) as i64 - 1;
    result.mem_allocs = size(62);
    result.mem_bytes = size(62);
    for _ in 0..rng.u32(..4) {
        let unit = pick(rng, &["ns/op", "MB/s", "B/op", "allocs/op", "x", "Y", "é"]);
        let value = metric(rng);
        // What Go makes of a float that fits no integer depends on the CPU.
        if value.abs() < 9e18 || !unit.ends_with("/op") {
            result.extra.insert(unit.to_owned(), value);
        }
    }
    result
}

#[test]
#[ignore = "needs Go"]
fn results_are_formatted_as_in_go() {
    let mut rng = rng();
    let results: Vec<_> = (0..50_000).map(|_| result(&mut rng)).collect();
    let question = |r: &BenchmarkResult| {
        let bits = r.extra.iter().map(|(unit, value)| (unit, value.to_bits()));
        json!({
            "N": r.n, "T": r.t.as_nanos(), "Bytes": r.bytes, "MemAllocs": r.mem_allocs,
            "MemBytes": r.mem_bytes, "Bits": bits.collect::<BTreeMap<_, _>>(),
        })
    };
    let questions: Vec<_> = results.iter().map(question).collect();

    let answers: Vec<Value> = go::ask("result", &questions).unwrap();
    let mismatches = results.iter().zip(answers).filter_map(|(r, go)| {
        let ours = json!([
            r.to_string(),
            r.mem_string(),
            r.ns_per_op(),
            r.allocs_per_op(),
            r.alloced_bytes_per_op(),
        ]);
        (ours != go).then(|| format!("{r:?}\n  Go: {go}\nours: {ours}"))
    });
    assert_none(mismatches.collect(), results.len());
}
