//! What `stat -threshold` says on standard error.

use indexmap::{IndexMap, IndexSet};

use crate::model::Outcome;
use crate::render::number::{counted, percent};
use crate::results::stats::{Finding, Judgement, RunFault, Subject};

/// The last line after an error.
pub(crate) const NOT_JUDGED: &str = "INCOMPLETE: nothing was judged";
/// A line names this many benchmarks at most, unless they pass unjudged.
const MOST_NAMES: usize = 10;

/// The lines, from the least grave to the outcome.
pub(crate) fn lines(judgement: &Judgement) -> Vec<String> {
    let unmatched = judgement.unmatched.iter();
    let mut lines = Vec::from_iter(
        unmatched.map(|item| format!("Warning: no result matches {item} of -threshold")),
    );
    lines.extend(findings(judgement, Outcome::Pass));
    lines.extend(judgement.faults.iter().map(|(file, it)| fault(file, it)));
    lines.extend(findings(judgement, Outcome::Incomplete));
    lines.extend(findings(judgement, Outcome::Fail));
    lines.push(last_line(judgement));
    lines
}

fn with_outcome(
    judgement: &Judgement,
    outcome: Outcome,
) -> impl Iterator<Item = &(Subject, Finding)> {
    (judgement.findings.iter()).filter(move |(_, finding)| finding.outcome() == outcome)
}

/// A finding with figures gets a line of its own. The others share one for each kind and column.
fn findings(judgement: &Judgement, outcome: Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    let mut lists = IndexMap::<_, IndexSet<String>>::new();
    for (subject, finding) in with_outcome(judgement, outcome) {
        let Subject {
            unit,
            column,
            threshold,
            ..
        } = subject;
        let name = name(subject);
        let (before, after) = match *finding {
            Finding::Regression { change } => {
                lines.push(format!(
                    "Regression: {name} changed by {} in {unit} in {column}, past the threshold of \
                     {threshold}%",
                    percent(change)
                ));
                continue;
            }
            Finding::Doubt { bound } => {
                lines.push(format!(
                    "Undecided: {name} may be worse by up to {} in {unit} in {column}, against a \
                     threshold of {threshold}%. Save more samples, or use diff",
                    percent(bound)
                ));
                continue;
            }
            Finding::SmallDoubt { .. } => continue,
            Finding::Lost => (
                format!("Lost in {column}"),
                ". For one that was deleted, add NAME:off to -threshold",
            ),
            Finding::UnitLost => (
                format!("No {unit} in {column}"),
                ". Run both sides with the same flags, or add UNIT=off to -threshold",
            ),
            Finding::TooFewSamples => (
                format!("Too few samples to judge {column}"),
                ". Save 6 or more on each side, as with -count=10 or by appending runs",
            ),
            Finding::TooFewRuns => (
                format!("Too few runs to judge {column}"),
                ". The samples of one run do not show how much the next run may differ: save 6 \
                 runs or more on each side, or use diff",
            ),
            Finding::SameRun => (
                format!("Not run again in {column}"),
                ". Both sides have the very same samples",
            ),
            Finding::NotFinite => (format!("No finite {unit} in the base or in {column}"), ""),
            Finding::NoDirection => (
                format!("No direction for {unit}, which fell in {column}"),
                ". Add the line `Unit UNIT better=lower` or `better=higher` to a file, or UNIT=off \
                 to -threshold",
            ),
            Finding::Removed => (format!("Removed in {column}"), ""),
            Finding::Added => (format!("Added in {column}"), ""),
            Finding::UnitAdded => (format!("No base for {unit} in {column}"), ""),
        };
        lists.entry((before, after)).or_default().insert(name);
    }
    let most = match outcome {
        Outcome::Pass => usize::MAX,
        _ => MOST_NAMES,
    };
    let lists = lists.into_iter().map(|((before, after), names)| {
        format!("{before}: {}{after}", listed(Vec::from_iter(names), most))
    });
    lists.chain(lines).collect()
}

fn name(subject: &Subject) -> String {
    match subject.package.as_str() {
        "" => subject.benchmark.clone(),
        package => format!("{} of {package}", subject.benchmark),
    }
}

fn listed(mut names: Vec<String>, most: usize) -> String {
    let rest = names.len().saturating_sub(most);
    names.truncate(most);
    names.extend((rest > 0).then(|| format!("and {rest} more")));
    names.join(", ")
}

fn fault(file: &str, fault: &RunFault) -> String {
    match fault {
        RunFault::Failed(names) if names.is_empty() => format!("Failed in {file}: the run"),
        RunFault::Failed(names) => {
            format!("Failed in {file}: {}", listed(names.clone(), MOST_NAMES))
        }
        RunFault::CutShort => format!("Cut short in {file}: a run lacks its last line"),
        RunFault::Unread(count) => {
            format!(
                "Unusable in {file}: {}, named above",
                counted(*count, "line")
            )
        }
        RunFault::FilteredOut => {
            format!("Filtered out in {file}: -filter leaves none of its results")
        }
    }
}

fn last_line(judgement: &Judgement) -> String {
    let benchmarks = |outcome| {
        let names = with_outcome(judgement, outcome).map(|(subject, _)| name(subject));
        IndexSet::<String>::from_iter(names).len()
    };
    let mut parts = Vec::new();
    let worse = benchmarks(Outcome::Fail);
    if worse > 0 {
        parts.push(format!(
            "{} past the threshold",
            counted(worse, "benchmark")
        ));
    }
    if judgement.compared == 0 {
        parts
            .push("nothing to judge, as no benchmark is in the first column and in another".into());
    }
    if let unjudged @ 1.. = benchmarks(Outcome::Incomplete) {
        parts.push(format!("{} not judged", counted(unjudged, "benchmark")));
    }
    let files = IndexSet::<&str>::from_iter(judgement.faults.iter().map(|(file, _)| &**file));
    parts.extend(files.iter().map(|file| format!("{file} may lack results")));
    match judgement.outcome() {
        Outcome::Fail => format!("FAIL: {}", parts.join("; ")),
        Outcome::Incomplete => format!("INCOMPLETE: {}", parts.join("; ")),
        Outcome::Pass => format!(
            "PASS: {} compared, none past the threshold{}",
            counted(judgement.compared, "result"),
            largest_bound(judgement).unwrap_or_default()
        ),
    }
}

fn largest_bound(judgement: &Judgement) -> Option<String> {
    let bounds = (judgement.findings.iter()).filter_map(|(subject, finding)| match finding {
        Finding::SmallDoubt { bound } => Some((subject, *bound)),
        _ => None,
    });
    let (subject, bound) = bounds.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    let (name, bound) = (name(subject), percent(bound));
    Some(format!(
        "; {name} may be worse by up to {bound} in {}",
        subject.unit
    ))
}
