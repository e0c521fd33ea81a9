//! Throughput: `cargo run --release --example json -- -bench=. -benchmem`

use serde_json::{Value, json};
use testing_b::{B, benchmark};

fn document(records: usize) -> Value {
    let record =
        |id| json!({"id": id, "name": format!("item {id}"), "tags": ["a", "b"], "price": 9.5});
    (0..records).map(record).collect()
}

#[benchmark]
fn parse(b: &mut B) {
    for records in [1, 100, 10_000] {
        b.run(format!("records={records}"), |b| {
            let text = document(records).to_string();
            b.set_bytes(text.len() as i64);
            b.iter(|| serde_json::from_str::<Value>(&text).unwrap());
        });
    }
}

testing_b::main!();
