//! Telling the user when a number is not what it seems, and what to do about it.
//!
//! After each result, [`evidence`] decides which warnings hold, with the help of what is known of
//! the [`machine`]. Their wording is in [`text`].

mod evidence;
mod machine;
mod text;

use std::mem::{Discriminant, discriminant};
use std::sync::{Arc, Once, OnceLock};

pub(super) use self::evidence::Evidence;
use self::machine::Costs;
pub(super) use self::machine::Load;
use self::text::Warning;
use crate::measure::clock::TimeSource;
use crate::run::output::Output;

/// The kinds of warning that one benchmark has drawn, so that its repeats do not draw them again.
#[derive(Default)]
pub(super) struct Warned(Vec<Discriminant<Warning>>);

/// Prints the warnings of one run.
pub(super) struct Warner {
    output: Arc<Output>,
    is_adopted: bool,
    costs: OnceLock<Costs>,
    missing_allocator: Once,
}

impl Warner {
    pub(super) fn new(output: Arc<Output>, is_adopted: bool) -> Self {
        Self {
            output,
            is_adopted,
            costs: OnceLock::new(),
            missing_allocator: Once::new(),
        }
    }

    /// Measured on first use, after a benchmark has brought the processor up to speed.
    pub(super) fn costs(&self, clock: &TimeSource) -> Costs {
        *self.costs.get_or_init(|| Costs::measure(clock))
    }

    pub(super) fn judge(&self, name: &str, evidence: &Evidence<'_>, warned: &mut Warned) {
        for warning in evidence.warnings() {
            if !warned.0.contains(&discriminant(&warning)) {
                warned.0.push(discriminant(&warning));
                self.output
                    .print_stderr(warning.line(name, evidence.usage.terms));
            }
        }
    }

    pub(super) fn missing_allocator(&self) {
        let line = if self.is_adopted {
            "Warning: the suite has its own global allocator and was not linked by lld, so the memory \
             columns are left out."
        } else {
            "Warning: the counting allocator is not installed, so the memory columns are left out. \
             Wrap the global allocator in testing_b::CountingAlloc, or let main! do it."
        };
        self.missing_allocator
            .call_once(|| self.output.print_stderr(line));
    }
}
