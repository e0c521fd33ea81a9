//! Messages for the user, on standard error.
//!
//! A message starts with a capital (`Note:`, `Warning:`, `Error:`), so that a saved log never reads
//! it as a configuration line of Go's format.

/// Like `eprintln!`, but a closed or full standard error loses the message and nothing more.
macro_rules! say {
    ($($format:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), $($format)*);
    }};
}
