//! Ten workloads from real crates and the standard library, which feel where their code lies.
//! Each iteration repeats its call `edit::STEPS` times.

mod edit;

use std::collections::BTreeMap;

use testing_b::{B, benchmark, black_box};

const JSON: &str = r#"{"name":"parser","version":[1,22,333],"ratio":0.625,"tags":["a\n","b"],"ok":true}"#;
const TEXT: &str = "On 2024-02-29 the build took 12m 30s, and on 2024-03-01 it took 9m 5s.";

fn repeat<R>(b: &mut B, name: &str, mut call: impl FnMut() -> R + Send) {
    b.run(name, |b| {
        b.iter(|| (0..black_box(edit::STEPS)).for_each(|_| _ = black_box(call())))
    });
}

#[benchmark]
fn crates(b: &mut B) {
    let parse = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let value = parse(JSON);
    repeat(b, "json-read", || parse(black_box(JSON)));
    repeat(b, "json-write", || serde_json::to_string(black_box(&value)));
    repeat(b, "semver", || semver::VersionReq::parse(black_box(">=1.2.3-rc.1, <1.8")));
    repeat(b, "humantime", || humantime::parse_duration(black_box("2days 12h 30min 5s")));
    repeat(b, "itoa", || itoa::Buffer::new().format(black_box(73_847_363_991_u64)).len());
    let date = regex_lite::Regex::new(r"(\d{4})-(\d\d)-01").unwrap();
    repeat(b, "regex", || date.is_match(black_box(TEXT)));
    let pattern = glob::Pattern::new("src/**/[a-m]*.rs").unwrap();
    repeat(b, "glob", || pattern.matches(black_box("src/diff/method/gate.rs")));
    repeat(b, "indexmap", || {
        black_box(TEXT).split(' ').zip(0..).collect::<indexmap::IndexMap<&str, u32, Fixed>>()
    });
    repeat(b, "btree", || {
        black_box(TEXT).split(' ').zip(0..).collect::<BTreeMap<&str, u32>>()
    });
    repeat(b, "format", || format!("{:>12} {:.3}", black_box(73_847_363), black_box(0.625)));
}

type Fixed = std::hash::BuildHasherDefault<std::hash::DefaultHasher>;

testing_b::main!();
