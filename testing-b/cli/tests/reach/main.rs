//! Which benchmarks a change reaches, in optimised builds of scratch projects.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod adopted;
mod harmless;
mod routes;

use scratch::{Outcome, Scratch};

/// A project on the real harness, whose tests build with the `dev` profile.
fn optimised(project: Scratch) -> Scratch {
    project
        .with_variable("CARGO_PROFILE_DEV_OPT_LEVEL", "3")
        .with_variable("CARGO_PROFILE_DEV_DEBUG_ASSERTIONS", "false")
        .with_variable("CARGO_PROFILE_DEV_INCREMENTAL", "false")
}

/// The same with one codegen unit. With several, new code can change how the rest is compiled.
fn in_one_unit(project: Scratch) -> Scratch {
    optimised(project).with_variable("CARGO_PROFILE_DEV_CODEGEN_UNITS", "1")
}

/// `NAME` for each benchmark that nothing reaches, and `NAME:ROUTE` for the others, in order of name.
fn routes(outcome: &Outcome) -> String {
    let report = outcome.report();
    assert_eq!(
        report["errors"],
        serde_json::json!([]),
        "{}",
        outcome.stderr
    );
    let times = (report["results"].as_array().unwrap().iter()).filter(|it| it["unit"] == "ns/op");
    let mut words = Vec::from_iter(times.map(|result| {
        let name = result["name"].as_str().unwrap().replace("Benchmark", "");
        match result["reached_by"].as_str() {
            Some(route) => format!("{name}:{route}"),
            None => name,
        }
    }));
    words.sort();
    words.join(" ")
}
