//! The configuration lines above the results, in Go's spellings.

use crate::platform::{cpu_name, goarch, goos};

pub(super) fn lines(package: &str) -> String {
    let values = [
        ("goos", goos()),
        ("goarch", goarch()),
        ("pkg", package),
        ("cpu", &cpu_name()),
    ];
    let known = values.iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect()
}
