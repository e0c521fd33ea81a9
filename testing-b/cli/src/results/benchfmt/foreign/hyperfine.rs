//! hyperfine's `--export-json`. Each run is a sample.
//!
//! Its CPU times are only means, and its memory figure includes hyperfine's own, so neither is read.

use serde::Deserialize;
use serde_json::Value;

use super::batch::{Batch, Id};
use crate::model::TIME;
use crate::results::benchfmt::flaw::Flaw;
use crate::results::benchfmt::health::Mark;
use crate::results::benchfmt::unit::Kind;

#[derive(Deserialize)]
struct Timed {
    /// The command, or the name that `--command-name` gave it.
    command: String,
    /// In seconds.
    times: Vec<f64>,
    /// `None` for a run that a signal ended.
    #[serde(default)]
    exit_codes: Vec<Option<i32>>,
    #[serde(default)]
    parameters: std::collections::BTreeMap<String, String>,
}

pub(super) fn read(object: &Value, batch: &mut Batch) -> Result<bool, Flaw> {
    let is_timed = |it: &Value| it.get("command").is_some() && it.get("mean").is_some();
    if !(object["results"].as_array()).is_some_and(|all| all.iter().any(is_timed)) {
        return Ok(false);
    }
    let results = Vec::<Timed>::deserialize(&object["results"])?;
    let mut names = Vec::<String>::new();
    for timed in &results {
        // Two builds of a program pair up across files, wherever each lay. In one file they must not.
        let short = without_directory(&timed.command);
        let namesakes = Vec::from_iter(
            results
                .iter()
                .filter(|it| without_directory(&it.command) == short),
        );
        let is_ambiguous = namesakes.iter().any(|it| it.command != timed.command);
        let mut name = format!(
            "Command/{}",
            if is_ambiguous { &timed.command } else { short }
        );
        // A parameter may be used by `--setup` alone.
        for (key, value) in timed.parameters.iter().filter(|_| namesakes.len() > 1) {
            name += &format!("/{key}={value}");
        }
        let name = name.trim_end().replace(char::is_whitespace, "_");
        let repeats = names.iter().filter(|it| **it == name).count();
        names.push(name.clone());
        let name = if repeats > 0 {
            format!("{name}#{repeats:02}")
        } else {
            name
        };

        if timed.exit_codes.iter().any(|code| *code != Some(0)) {
            batch.mark(Mark::Failed(Some(name.clone())));
        }
        batch.begin(Id::Whole(name));
        batch.set(
            TIME,
            Kind::Measured,
            timed.times.iter().map(|it| it * 1e9).collect(),
        );
    }
    Ok(true)
}

fn without_directory(command: &str) -> &str {
    let program = command.split_whitespace().next().unwrap_or_default();
    let start = program.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    &command.trim_start()[start..]
}
