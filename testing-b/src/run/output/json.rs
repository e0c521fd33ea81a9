//! `-json`: one event a line, in the shape of `go test -json`.
//!
//! Written without serde and a date library, which would double the harness's build time.

use std::fmt::{self, Display, Write};
use std::time::{Duration, Instant, SystemTime};

use super::Row;
use crate::go::result::BenchmarkResult;

#[derive(Clone, Copy)]
pub(super) enum Action {
    Start,
    Run,
    Skip,
    Fail,
    Pass,
}

/// Words the events of one run. Each method returns whole lines, for the sink to write.
pub(super) struct Events {
    package: String,
    started: Instant,
    /// The benchmark that printed lines are put down to.
    latest: Option<String>,
    unfinished_line: Vec<u8>,
}

impl Events {
    pub(super) fn new(package: &str) -> Self {
        let package = package.to_owned();
        Self {
            package,
            started: Instant::now(),
            latest: None,
            unfinished_line: Vec::new(),
        }
    }

    pub(super) fn action(&mut self, action: Action, name: Option<&str>) -> String {
        self.latest = name.map(str::to_owned);
        let elapsed = match (action, name) {
            (Action::Pass | Action::Fail, None) => {
                format!(",\"Elapsed\":{:.3}", self.started.elapsed().as_secs_f64())
            }
            _ => String::new(),
        };
        let action = match action {
            Action::Start => "start",
            Action::Run => "run",
            Action::Skip => "skip",
            Action::Fail => "fail",
            Action::Pass => "pass",
        };
        self.event(action, name, elapsed)
    }

    pub(super) fn output(&self, name: Option<&str>, lines: &str) -> String {
        let event = |line| self.event("output", name, format_args!(",\"Output\":{}", Quoted(line)));
        lines.split_inclusive('\n').map(event).collect()
    }

    /// The events for the lines that `bytes` finishes.
    pub(super) fn printed(&mut self, bytes: &[u8]) -> String {
        let finished = bytes
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |last| last + 1);
        let mut lines = Vec::new();
        if finished > 0 {
            lines = std::mem::take(&mut self.unfinished_line);
            lines.extend(&bytes[..finished]);
        }
        self.unfinished_line.extend(&bytes[finished..]);
        self.output(self.latest.as_deref(), &String::from_utf8_lossy(&lines))
    }

    pub(super) fn result(
        &self,
        row: Row<'_>,
        line: &str,
        result: &BenchmarkResult,
        shows_memory: bool,
    ) -> String {
        let columns = result.columns().map(|(unit, value)| {
            let value: &dyn Display = if value.is_finite() { &value } else { &"null" };
            format!("{}:{value}", Quoted(unit))
        });
        let memory = result.memory_columns().filter(|_| shows_memory);
        let memory = memory.map(|(unit, value)| format!("{}:{value}", Quoted(unit)));
        let fields = format!(
            ",\"Output\":{},\"Result\":{{\"Name\":{},\"Procs\":{},\"N\":{},\"Metrics\":{{{}}}}}",
            Quoted(line),
            Quoted(row.name),
            row.cpu,
            result.n,
            columns.chain(memory).collect::<Vec<_>>().join(","),
        );
        self.event("output", Some(row.name), fields)
    }

    fn event(&self, action: &str, name: Option<&str>, fields: impl Display) -> String {
        let time = timestamp(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let package = Quoted(&self.package);
        let test = name
            .map(|name| format!(",\"Test\":{}", Quoted(name)))
            .unwrap_or_default();
        format!(
            "{{\"Time\":\"{time}\",\"Action\":\"{action}\",\"Package\":{package}{test}{fields}}}\n"
        )
    }
}

/// Displays as a JSON string.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}")?,
                '\n' => f.write_str("\\n")?,
                '\t' => f.write_str("\\t")?,
                ..' ' => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

/// RFC 3339, in UTC.
fn timestamp(since_1970: Duration) -> String {
    let (mut days, second) = (since_1970.as_secs() / 86_400, since_1970.as_secs() % 86_400);
    let (mut year, mut month) = (1970, 1);
    loop {
        let length = match month {
            2 => 28 + u64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            break;
        }
        days -= length;
        (year, month) = (year + month / 12, month % 12 + 1);
    }
    let (hour, minute, second) = (second / 3600, second / 60 % 60, second % 60);
    let (day, nanosecond) = (days + 1, since_1970.subsec_nanos());
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{nanosecond:09}Z")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn timestamps_follow_the_calendar() {
        assert_eq!(timestamp(Duration::ZERO), "1970-01-01T00:00:00.000000000Z");
        assert_eq!(
            timestamp(Duration::new(951_868_799, 5)),
            "2000-02-29T23:59:59.000000005Z"
        );
        assert_eq!(
            timestamp(Duration::from_secs(4_107_542_400)),
            "2100-03-01T00:00:00.000000000Z"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_survives_quoting(text in "(?s).{0,20}") {
            let read: String = serde_json::from_str(&Quoted(&text).to_string()).unwrap();
            prop_assert_eq!(read, text);
        }
    }
}
