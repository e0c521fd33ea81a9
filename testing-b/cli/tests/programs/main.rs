//! Commands, sizes and instructions. No verdict here rests on a time.

#![cfg(target_os = "linux")]

mod errors;
mod instructions;
mod plain_run;
mod sides;

use scratch::{Outcome, PACKAGE, Scratch};

/// It does what its input says: `hold MIB`, `spin N` or `exit CODE`. Tests edit it by its comments.
const PROGRAM: &str = r#"use std::hint::black_box;
// items
#[inline(never)]
fn spin(n: u64) -> u64 {
    let mut sum = 0;
    // in spin
    while sum < n {
        sum += black_box(1);
    }
    sum
}

fn main() {
    let path = std::env::args().nth(1).unwrap_or("/dev/stdin".into());
    let text = std::fs::read_to_string(path).unwrap();
    let (verb, n) = text.trim().split_once(' ').unwrap();
    let n: u64 = n.parse().unwrap();
    // in main
    match verb {
        "hold" => drop(black_box(vec![1_u8; (n << 20) as usize])),
        "spin" => _ = black_box(spin(n)),
        _ => {
            eprintln!("last words");
            std::process::exit(n as i32)
        }
    }
}
"#;

/// A package with that program, `app`, and no benchmarks. Nothing is committed.
fn program(settings: &str) -> Scratch {
    let repo = Scratch::empty();
    set(&repo, settings);
    repo.write("src/main.rs", PROGRAM);
    repo
}

fn set(repo: &Scratch, settings: &str) {
    repo.write(
        "Cargo.toml",
        &format!("{PACKAGE}[package.metadata.testing-b]\n{settings}"),
    );
}

/// Replaces the program's comments that `edits` name.
fn edit(repo: &Scratch, edits: &[(&str, &str)]) {
    let apply =
        |text: String, (place, code): &(&str, &str)| text.replace(&format!("// {place}"), code);
    repo.write("src/main.rs", &edits.iter().fold(PROGRAM.to_owned(), apply));
}

/// `cargo testb` with the words of `line`, and a `-command` for each of `commands`.
fn testb(repo: &Scratch, line: &str, commands: &[&str]) -> Outcome {
    Outcome::of(
        repo.testb(line)
            .args(commands.iter().map(|it| format!("-command={it}"))),
    )
}

/// The values of `unit` in Go's format.
fn column(printed: &str, name: &str, unit: &str) -> Vec<f64> {
    let lines = printed
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()));
    let own = lines.filter(|words| {
        words
            .first()
            .is_some_and(|it| it.strip_prefix("Benchmark") == Some(name))
    });
    let value = |words: Vec<&str>| {
        words
            .windows(2)
            .find(|it| it[1] == unit)
            .map(|it| it[0].parse().unwrap())
    };
    own.filter_map(value).collect()
}

/// The results in `unit` of a comparison that printed JSON.
fn results(outcome: &Outcome, unit: &str) -> Vec<serde_json::Value> {
    let all = outcome.report()["results"].as_array().unwrap().clone();
    all.into_iter().filter(|it| it["unit"] == unit).collect()
}

/// `NAME VERDICT` for each of those.
fn verdicts(outcome: &Outcome, unit: &str) -> String {
    let words = |it: serde_json::Value| {
        format!("{} {}", it["name"], it["verdict"])
            .replace('"', "")
            .replace("Benchmark", "")
    };
    Vec::from_iter(results(outcome, unit).into_iter().map(words)).join(", ")
}
