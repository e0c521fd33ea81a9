//! The words for how a change reaches a benchmark, and for why it could not be followed.

use indexmap::{IndexMap, IndexSet};

use crate::model::note::Obstacle;
use crate::model::{Benchmark, Route};

/// A sentence for each reason that some of `benchmarks` were measured, with their names.
pub(crate) fn why_measured(benchmarks: &[Benchmark]) -> Vec<String> {
    let mut by_reason = IndexMap::<_, IndexSet<&str>>::new();
    for it in benchmarks.iter().filter(|it| !it.is_unchanged) {
        let reason = reason(it.reached_by, it.reached_through.as_deref());
        by_reason.entry(reason).or_default().insert(&it.name);
    }
    let sentence =
        |(reason, names)| format!("Measured {reason}: {}", Vec::from_iter(names).join(", "));
    by_reason.into_iter().map(sentence).collect()
}

fn reason(route: Option<Route>, through: Option<&str>) -> String {
    let named = |otherwise: &str| through.map_or(otherwise.to_owned(), |it| format!("`{it}`"));
    match route {
        Some(Route::Code) => format!("because {} differs", named("code or data in use")),
        Some(Route::Setup) if through.is_none() => "because the setup differs".to_owned(),
        Some(Route::Setup) => format!("because {} differs, in the setup", named("")),
        Some(Route::Earlier) => format!(
            "because {} may leave other state",
            named("an earlier benchmark")
        ),
        Some(Route::File) => format!("because {} differs and may be read", named("a file")),
        Some(Route::Program) if through.is_some() => {
            format!("because the library {} differs", named(""))
        }
        Some(Route::Program) => "because another program or library may run".to_owned(),
        Some(Route::Environment) => format!("because {} is set differently", named("a variable")),
        Some(Route::Unknown) => "because the change could not be followed".to_owned(),
        None => {
            "although no change is known to reach them, for -full or after a short look".to_owned()
        }
    }
}

pub(super) fn sentence(obstacle: &Obstacle) -> String {
    let reason = match obstacle {
        Obstacle::Platform => "that is worked out only on Linux, for x86-64 and aarch64",
        Obstacle::Stripped => "a binary has no symbols",
        Obstacle::Linking => "a binary is not linked from plain objects and archives alone",
        Obstacle::OldHarness => "a binary's testing-b is too old to tell",
        Obstacle::Unreadable => "a binary, or a file that it was linked from, could not be read",
        Obstacle::NotBuiltHere => "the binaries differ, and were not built by this command",
        Obstacle::LinkerArgument(argument) => &format!("only one side is linked with `{argument}`"),
        Obstacle::Unaccounted(name) => {
            &format!("`{name}` differs, and it is not known what uses it")
        }
    };
    format!("Benchmarks were measured whether or not the change reaches them: {reason}.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn benchmarks_with_one_reason_share_a_sentence() {
        let benchmark = |name: &str, reached_by, through: Option<&str>| Benchmark {
            name: name.to_owned(),
            is_unchanged: name == "Idle",
            reached_by,
            reached_through: through.map(str::to_owned),
            ..Benchmark::default()
        };
        let benchmarks = [
            benchmark("Parse", Some(Route::Code), Some("app::lex")),
            benchmark("Idle", None, None),
            benchmark("Read", Some(Route::File), Some("data/a.txt")),
            benchmark("Lex", Some(Route::Code), Some("app::lex")),
        ];
        assert_eq!(
            why_measured(&benchmarks),
            [
                "Measured because `app::lex` differs: Parse, Lex",
                "Measured because `data/a.txt` differs and may be read: Read"
            ]
        );
    }
}
