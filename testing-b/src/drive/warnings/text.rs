//! The warnings, and what each says: the cause first, then the cure.

use testing_b_protocol::Note;

use crate::b::terms::Terms;

#[derive(Debug)]
pub(super) enum Warning {
    IgnoresN,
    TimerLeftStopped,
    NeverAwaited,
    EmptyLoop,
    Pauses,
    ShortBatches,
    PauseForEach,
    SharedState,
    GuardAsInput,
    LargeInput,
    ColdStart,
    OnlyColdStart,
    /// With the percentage of a CPU that it got.
    BusyMachine(u64),
    /// With the metric's unit.
    ErasedMetric(String),
    NotFinite(String),
    NoLatency,
    ResetInLoop,
    LateSubBenchmark,
    RoundedAllocs,
    MemoryOverride,
    Unoptimised,
    Cut,
    /// One that a comparison gives too.
    Note(Note),
}

impl Warning {
    pub(super) fn line(&self, name: &str, terms: &Terms) -> String {
        let Terms {
            plain_loop,
            one_at_a_time,
            by_reference,
            awaiting,
        } = terms;
        let text = match self {
            Self::IgnoresN => {
                "ignores N, so its ns/op means nothing. Use b.iter, or loop over 0..b.n()."
            }
            Self::TimerLeftStopped => {
                "left the timer stopped, so its work was not timed. Call start_timer before the loop."
            }
            Self::NeverAwaited => &format!(
                "returns a future (or closure) that is never awaited, so it times an empty loop. \
                 Use {awaiting}."
            ),
            Self::EmptyLoop => {
                "is as fast as an empty loop: its work was optimised away or is outside the loop, \
                 or a future was never awaited. Pass inputs and results through black_box."
            }
            Self::Pauses => {
                "owes much of its measured time to pauses of the timer. Use b.iter_with, which \
                 makes inputs in batches."
            }
            Self::ShortBatches => {
                "owes much of its measured time to pauses of the timer, because its inputs are too \
                 large or slow to make many at once. Do more work on each."
            }
            Self::PauseForEach => {
                "owes much of its measured time to pauses of the timer, one for each input. Do more \
                 work on each."
            }
            Self::SharedState => &format!(
                "costs far more alone than in a batch of inputs, so its setup probably resets shared \
                 state and the result is too low. Use {one_at_a_time}."
            ),
            Self::GuardAsInput => &format!(
                "has a lock's guard as its input or result, so it ran one input at a time, and each \
                 iteration includes a reading of the clock. Use {one_at_a_time}."
            ),
            Self::LargeInput => &format!(
                "spends much of its measured time moving its large input. Use {by_reference}."
            ),
            Self::ColdStart => {
                "owes much of its measured time to its first iteration. Add -warmup=100ms to leave \
                 that out."
            }
            Self::OnlyColdStart => {
                "was measured by its first iteration alone, with all that this sets up. Add \
                 -warmup=100ms to leave that out."
            }
            Self::BusyMachine(percent) => &format!(
                "got only {percent}% of a CPU, because the machine was busy, so its time is too high. \
                 Stop other work, or add -metrics=cpu."
            ),
            Self::ErasedMetric(unit) => &format!(
                "lost its metric {unit:?} to a reset of the timer, as at the start of a loop. Call \
                 report_metric after the loop."
            ),
            Self::NotFinite(unit) => &format!(
                "reports a metric {unit:?} that is not finite. Check its divisor: b.n() is 0 inside \
                 a loop."
            ),
            Self::NoLatency => &format!(
                "does its own looping, so -metrics=latency cannot see its iterations. Use {plain_loop}."
            ),
            Self::ResetInLoop => {
                "calls reset_timer inside its loop, which drops time but not iterations. Use \
                 stop_timer and start_timer."
            }
            Self::LateSubBenchmark => {
                "calls run only after its first round, so it was measured too. Call run at any N."
            }
            Self::RoundedAllocs => {
                "prints 0 allocs/op, rounded down, though it often allocates. Use -metrics=exact."
            }
            Self::MemoryOverride => {
                "reports a B/op or allocs/op that no integer can hold. Use another unit."
            }
            Self::Unoptimised => "was built without optimisation. Use cargo bench, or --release.",
            Self::Note(note) => return format!("Note: {note}"),
            Self::Cut => {
                return format!(
                    "Note: {name} had its N cut, because its untimed work reached -maxwall. Raise \
                     that, or set it to 0, to run for the whole -benchtime."
                );
            }
        };
        format!("Warning: {name} {text}")
    }
}
