//! The sentences on the causes of a change.

use crate::model::note::ExplainNote;
use crate::render::number::{base_unit, quantity};

pub(super) fn sentence(note: &ExplainNote) -> String {
    match note {
        ExplainNote::NoCause { benchmark, unit } => {
            let unit = base_unit(unit);
            format!(
                "{benchmark}: no cause was found, since no function's {unit} changed beyond its noise."
            )
        }
        ExplainNote::PartlyExplained {
            benchmark,
            unit,
            share,
        } => {
            let (percent, unit) = ((100.0 * share).max(0.0), base_unit(unit));
            format!(
                "{benchmark}: the causes account for only {percent:.0}% of the change in {unit}."
            )
        }
        ExplainNote::Offset {
            benchmark,
            unit,
            function,
            change,
        } => format!(
            "{benchmark}: {function} costs {} {}, which hides that much of the causes' change.",
            quantity(change.abs(), unit),
            if *change < 0.0 { "less" } else { "more" }
        ),
        ExplainNote::InWaiting { benchmark } => format!(
            "{benchmark}: most of the change is not in its own CPU time. Look for a wait, such as \
             a sleep, a lock, a disk or a child process."
        ),
        ExplainNote::InKernel { benchmark } => format!(
            "{benchmark}: most of the change is time in the kernel. Look for more system calls, such \
             as unbuffered writes, or for more memory that it touches."
        ),
        ExplainNote::TooLongToCount { benchmark, seconds } => format!(
            "{benchmark}: no causes, since it is too slow to run under valgrind. Give it a smaller \
             input, or wait for it with -timeout={seconds}s."
        ),
        ExplainNote::NoDebugInfo => "A binary has no debug info, so causes lack lines, and an \
             inlined function counts as its caller. Build it with `debug = \"limited\"`."
            .to_owned(),
        ExplainNote::CannotProfile { side, need } => {
            format!("No causes: a profile of the {side} needs {need}.")
        }
        ExplainNote::NotProfiled { benchmark, error } => {
            let error = Vec::from_iter(error.to_string().split_whitespace()).join(" ");
            format!("{benchmark}: no causes, since it could not be profiled: {error}")
        }
    }
}
