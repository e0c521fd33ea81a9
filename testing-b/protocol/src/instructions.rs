//! How the command and a binary count instructions together.
//!
//! The command runs a worker under callgrind. Whenever the timer changes, the harness has callgrind
//! write what it has counted since, with a label that says what that was.

use std::ffi::CStr;

pub const UNIT: &str = "instr/op";

/// The variable that tells a worker the name of the benchmark to count.
pub const COUNTED: &str = "TESTING_B_COUNTED";
/// The variable that names a file of [`count_line`]s, which a plain run adds to its results.
pub const COUNTS_FILE: &str = "TESTING_B_COUNTS_FILE";

/// The timer has stopped.
pub const TIMED: &CStr = c"timed";
/// It is about to start.
pub const UNTIMED: &CStr = c"untimed";
/// It has been reset, so nothing before this counts.
pub const RESET: &CStr = c"reset";

/// The instructions of one iteration of the benchmark `name`, at one value of `-cpu`.
pub fn count_line(name: &str, cpu: usize, count: f64) -> String {
    format!("{name} {cpu} {count}\n")
}

pub fn count_in(lines: &str, name: &str, cpu: usize) -> Option<f64> {
    lines.lines().find_map(|line| {
        let (own_cpu, count) = line
            .strip_prefix(name)?
            .strip_prefix(' ')?
            .split_once(' ')?;
        count.parse().ok().filter(|_| own_cpu.parse() == Ok(cpu))
    })
}
