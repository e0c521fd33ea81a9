//! Whether `cargo testb` runs the very benchmarks that each crate's own harness lists.

use anyhow::{Result, ensure};
use benches::check::Check;
use benches::peers::stdout_of;

use crate::public::{Crate, Harness, Workshop};
use crate::{divan_table, names};

pub(crate) fn compare(workshop: &Workshop) -> Vec<Check> {
    let check = |public: &&Crate| {
        let title = format!("{} {}, {:?}", public.name, public.version, public.harness);
        let check = match count(workshop, public) {
            Ok(count) => Check::count(title, vec![true; count]),
            Err(error) => Check::count(title, []).details(format!("{error:#}")),
        };
        check.at_least(1.0)
    };
    workshop.crates.iter().map(check).collect()
}

/// Runs each benchmark once, unoptimised.
fn count(workshop: &Workshop, public: &Crate) -> Result<usize> {
    let mut adopted = workshop.adopted(public)?;
    // Benchmarks are written for a profile in which arithmetic wraps.
    adopted.env("CARGO_PROFILE_DEV_OVERFLOW_CHECKS", "false");
    let output = stdout_of(adopted.args(["--profile=dev", "-benchtime=1x", "-v"]))?;
    let mut ours: Vec<&str> = output.lines().filter_map(finished_benchmark).collect();

    let mut own = workshop.own(public)?;
    let list = match public.harness {
        Harness::Bencher => None,
        // Its list leaves out arguments.
        Harness::Divan => Some("--test"),
        Harness::Criterion | Harness::Criterion2 | Harness::Attribute => Some("--list"),
    };
    // The library's tests would take the flag for their own.
    let is_apart = matches!(public.harness, Harness::Divan | Harness::Criterion2);
    let targets = is_apart.then_some("--bench=*");
    let output = stdout_of(own.args(targets).args(["--profile=dev", "--"]).args(list))?;
    let ids = Vec::from_iter(output.lines().filter_map(listed_benchmark));
    let mut theirs = match public.harness {
        Harness::Divan => names::from_levels(&divan_table::levels(&output)),
        _ => names(public, &ids),
    };

    ours.sort_unstable();
    theirs.sort_unstable();
    ensure!(!theirs.is_empty(), "its own harness lists nothing");
    ensure!(
        ours == theirs,
        "ran {ours:?}, but its own harness lists {theirs:?}"
    );
    Ok(ours.len())
}

/// What `cargo testb` calls the benchmarks `ids` of a crate.
pub(crate) fn names(public: &Crate, ids: &[&str]) -> Vec<String> {
    match public.harness {
        Harness::Criterion | Harness::Criterion2 => {
            ids.iter().map(|id| names::from_id(id)).collect()
        }
        Harness::Divan | Harness::Bencher | Harness::Attribute => names::from_paths(ids),
    }
}

/// The name in a result or a skip, without the number that a repeated name gets.
fn finished_benchmark(line: &str) -> Option<&str> {
    let result = Some(line).filter(|line| line.starts_with("Benchmark") && line.contains('\t'));
    let name = line.strip_prefix("--- SKIP: ").or(result)?;
    let name = name.split_whitespace().next()?;
    let numbered = (name.rsplit_once('#')).filter(|(_, number)| number.parse::<u32>().is_ok());
    Some(numbered.map_or(name, |(stem, _)| stem))
}

/// The bencher crate has no list, and runs its benchmarks instead.
fn listed_benchmark(line: &str) -> Option<&str> {
    let listed = (line.strip_suffix(": benchmark")).or_else(|| line.strip_suffix(": bench"));
    listed.or_else(|| {
        Some(
            line.strip_prefix("test ")?
                .split_once(" ... bench:")?
                .0
                .trim(),
        )
    })
}
