//! Lines of cargo, rustc and criterion that only look like benchmark data.
//!
//! Output saved with `2>&1` holds them. Read as configuration, one compiler warning would move every
//! later result into a table of its own.

#[derive(Default)]
pub(super) struct Chatter {
    in_diagnostic: bool,
}

impl Chatter {
    /// Whether to pass over `line`. It must be shown every line, in order.
    pub(super) fn claims(&mut self, line: &str) -> bool {
        let content = line.trim_start();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| content.starts_with(prefix));
        if starts(&["warning: ", "warning[", "error: ", "error["]) {
            self.in_diagnostic = true;
            return true;
        }
        if self.in_diagnostic {
            // Outside a diagnostic, `note:` is a common key of the user's own.
            if starts(&["note: ", "help: "]) {
                return true;
            }
            self.in_diagnostic = !ends_diagnostic(line);
        }
        starts(&[
            "note: run with `RUST_BACKTRACE",
            "note: Some details are omitted",
            "Gnuplot not found",
        ]) || (starts(&["Benchmarking "]) && !has_iteration_count(line))
    }
}

fn ends_diagnostic(line: &str) -> bool {
    let first_word = line.split_whitespace().next();
    matches!(
        first_word,
        None | Some("Finished" | "Running" | "Executable")
    ) || line.starts_with(char::is_alphabetic)
}

fn has_iteration_count(line: &str) -> bool {
    line.split_whitespace()
        .nth(1)
        .is_some_and(|word| word.parse::<u64>().is_ok())
}
