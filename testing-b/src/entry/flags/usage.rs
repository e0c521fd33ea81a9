//! What `-h` prints.

use testing_b_protocol::{Flag, Scope};

const INTRODUCTION: &str = "\
Usage: cargo bench --bench NAME -- [PATTERN] [FLAGS]

Flags are those of `go test`: -f=v or -f v, with one dash or two. TESTING_B_FLAGS
holds flags that come first. Outside `cargo bench` and without -bench, each
benchmark runs once, as a test.
";

pub(crate) fn usage() -> String {
    let mut text = INTRODUCTION.to_owned();
    let mut topic = None;
    for flag in Flag::ALL.iter().filter(|it| it.scope() != Scope::Binary) {
        if topic.replace(flag.topic()) != topic {
            text += &format!("\n{:?}\n", flag.topic());
        }
        let mut left = format!("-{} {}", flag.name(), flag.value_name().unwrap_or_default());
        for line in flag.help().lines() {
            text += &format!("  {:17}  {line}\n", std::mem::take(&mut left));
        }
    }
    text
}
