//! The text of libtest, bencher and criterion, read as results.
//!
//! Each result gets the name and the units that the same benchmark has when its suite is adopted,
//! so that old files compare with new runs. A line is one sample: criterion's interval is not used.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lines::Line;
use super::names;

/// criterion pads an id to this many bytes. One that does not fit gets the line before.
const ID_WIDTH: usize = 24;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// `test sum ... `, which the figures may follow on a later line if the benchmark prints.
static TEST: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*test (.+?) +\.\.\.(?: |$)"));
static BENCH: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"bench: +([0-9][0-9,]*(\.[0-9]+)?) (\S+)/iter \(\+/- [0-9,.]+\)(?: = ([0-9]+) MB/s)?")
});
static RUNNING: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*running [0-9]+ tests?\s*$"));
/// `time:   [1.23 µs 1.24 µs 1.25 µs]`, of which the middle is the estimate.
static ESTIMATE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|\s)(time|thrpt):\s+\[ *[0-9.]+ +\S+ +([0-9.]+) +(\S+) +[0-9.]+ +\S+\]")
});
/// criterion's comparison with its own last run.
static CHANGE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s+change:\s*$|^\s*(?:change|time|thrpt):\s+\[[^\]]*%\]"));
/// cargo's line before the output of each executable.
static TARGET: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s*Running .*[/\\]deps[/\\]([^)\s]+)\)?\s*$"));

/// One result, with its values in the units of a Go result line.
#[derive(Debug, PartialEq)]
pub(super) struct Parsed {
    pub(super) name: String,
    pub(super) measurements: Vec<(f64, String)>,
}

/// Follows the lines of one file.
#[derive(Default)]
pub(super) struct Foreign {
    /// Between libtest's first line and its last. criterion can print the same result lines, but
    /// not those two.
    in_libtest_run: bool,
    /// The name from the last `test` line, if no figures have followed yet.
    test: Option<String>,
    /// The name of criterion's last `time:` line, for the throughput that follows.
    timed: Option<String>,
    /// The executable that is running, if cargo's lines were saved too.
    target: String,
    /// The executable that last gave each name.
    targets: HashMap<String, String>,
}

impl Foreign {
    /// The result on `line`, if it has one. `above` is the line before, and is taken if it is the id.
    pub(super) fn read_line(
        &mut self,
        line: Line,
        above: &mut Option<String>,
    ) -> Option<Result<Parsed, String>> {
        if RUNNING.is_match(line.text) {
            self.in_libtest_run = true;
        } else if line.text.trim_start().starts_with("test result:") {
            self.in_libtest_run = false;
        } else if let Some(test) = TEST.captures(line.text) {
            self.test = Some(test[1].to_owned());
        } else if let Some(target) = TARGET.captures(line.text) {
            self.target = target[1].to_owned();
        }
        (self.libtest(line).map(Ok)).or_else(|| self.criterion(line, above))
    }

    /// A warning if another executable gave `name` too. With no `pkg:` line, nothing keeps them apart.
    pub(super) fn name_clash(&mut self, name: &str) -> Option<String> {
        let target = &self.target;
        let other = self.targets.insert(name.to_owned(), target.clone())?;
        (!other.is_empty() && other != *target).then(|| {
            format!(
                "{name} of {target} is pooled with that of {other}. If they are two benchmarks, \
                 save each in a file of its own"
            )
        })
    }

    fn libtest(&mut self, line: Line) -> Option<Parsed> {
        let figures = BENCH.captures(line.text)?;
        let id = self.test.take()?;
        let is_path = id.chars().all(|c| c.is_alphanumeric() || "_:#".contains(c));
        // In an excerpt, only libtest's decimals or its naming habits tell it from criterion.
        let has_libtests_marks =
            figures.get(2).is_some() || id.contains("::") || id.starts_with("bench_");
        let time = figures[1].replace(',', "").parse().ok()?;
        let mut measurements = vec![(time, format!("{}/op", &figures[3]))];
        if let Some(rate) = figures.get(4) {
            measurements.push((rate.as_str().parse().ok()?, "MB/s".to_owned()));
        }
        let name = if is_path && (self.in_libtest_run || has_libtests_marks) {
            names::from_path(&id)
        } else {
            names::from_id(&id)
        };
        Some(Parsed { name, measurements })
    }

    fn criterion(
        &mut self,
        line: Line,
        above: &mut Option<String>,
    ) -> Option<Result<Parsed, String>> {
        let figures = ESTIMATE.captures(line.whole)?;
        let label = figures.get(1)?;
        if label.as_str() == "time" {
            self.timed = id(line, label.start(), above).map(|id| names::from_id(&id));
        }
        let (value, unit): (f64, _) = (figures[2].parse().ok()?, &figures[3]);
        let name = self.timed.clone()?;
        Some(match go_unit(unit) {
            Some((factor, unit)) => Ok(Parsed {
                name,
                measurements: vec![(value * factor, unit.to_owned())],
            }),
            None => Err(format!("not read: {unit} is none of criterion's own units")),
        })
    }
}

/// Whether `line` is part of criterion's comparison, which only looks like configuration.
pub(super) fn is_change(line: Line) -> bool {
    CHANGE.is_match(line.text)
}

/// Whether `line` has criterion's figures, whatever its id looks like.
pub(super) fn is_estimate(line: Line) -> bool {
    ESTIMATE.is_match(line.whole)
}

/// The id that belongs to the `time:` at byte `label` of the whole line.
fn id(line: Line, label: usize, above: &mut Option<String>) -> Option<String> {
    let is_margin = |text: &str| Line::new(text).text.trim().is_empty();
    // An id such as `[u8] sum` looks like a log's prefix, so the id's column says where that ends.
    let is_aligned = line.whole[label..].starts_with("time:   [");
    let margin = (label.checked_sub(ID_WIDTH))
        .filter(|_| is_aligned)
        .and_then(|end| line.whole.get(..end))
        .filter(|margin| margin.is_empty() || margin.ends_with([' ', '\t', '+']))
        .filter(|margin| is_margin(margin));
    let content = |whole: &str| {
        let end = margin.map(str::len);
        let end = end.filter(|end| whole.get(..*end).is_some_and(is_margin));
        (end.map_or_else(|| Line::new(whole).text, |end| &whole[end..])).to_owned()
    };
    let beside = content(&line.whole[..label]);
    if !beside.trim().is_empty() {
        // More than the column holds starts with a prefix of unknown form, which is no part of a name.
        let fits = !is_aligned || beside.trim_start().len() <= ID_WIDTH;
        return fits.then(|| beside.trim().to_owned());
    }
    let long = content(above.as_deref()?);
    // What criterion says of the benchmark before is indented.
    let is_remark = margin.is_some() && long.starts_with("  ");
    let long = long.trim().to_owned();
    (long.len() >= ID_WIDTH && !is_remark)
        .then(|| above.take())
        .map(|_| long)
}

/// A unit of criterion's as a multiple of one of ours.
fn go_unit(unit: &str) -> Option<(f64, &'static str)> {
    let nanoseconds = match unit {
        "ps" => 1e-3,
        "ns" => 1.0,
        "us" => 1e3,
        "ms" => 1e6,
        "s" => 1e9,
        // A legacy encoding turns µ into other characters, as PowerShell's `>` does into `┬╡`.
        _ if unit.trim_start_matches(|c: char| !c.is_ascii()) == "s" => 1e3,
        _ => return go_rate(unit),
    };
    Some((nanoseconds, "ns/op"))
}

fn go_rate(unit: &str) -> Option<(f64, &'static str)> {
    let quantities = [
        ("B/s", 1e-6, "MB/s"),
        ("b/s", 1.0, "bits/s"),
        ("elem/s", 1.0, "elems/s"),
    ];
    quantities.into_iter().find_map(|(suffix, factor, ours)| {
        let prefix = unit.strip_suffix(suffix)?;
        let (letter, step) = prefix
            .strip_suffix('i')
            .map_or((prefix, 1e3), |p| (p, 1024_f64));
        let power = ["", "K", "M", "G"].iter().position(|p| *p == letter)?;
        Some((factor * step.powi(power as i32), ours))
    })
}
