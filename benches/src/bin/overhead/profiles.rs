//! What each profile adds to ns/op. There is no target, since it grows with the bytes allocated.

use anyhow::Result;
use benches::check::Check;
use benches::rounds::{alternate, median, median_ratio};

use crate::runner::{Runner, columns, subject};

pub(crate) fn added_by_profiles(_: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for flag in ["-cpuprofile", "-memprofile"] {
        for name in ["Arithmetic", "Box", "KiB"] {
            let time = |flag: Option<String>| {
                let mut binary = subject("testing-b")?;
                binary.args(flag);
                Ok(columns(binary, name, 1, "20ms", ["ns/op"])?[0])
            };
            let profiled = || time(Some(format!("{flag}=/dev/null")));
            let [plain, with] = alternate(rounds, [&|| time(None), &profiled])?;
            let ratio = median_ratio(&with, &plain);
            let check = Check::amount(format!("{flag} on {name}"), ratio, "x plain");
            checks.push(check.details(format!("on {:.2} ns", median(&plain))));
        }
    }
    Ok(checks)
}
