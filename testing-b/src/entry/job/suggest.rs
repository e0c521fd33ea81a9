//! Finding the pattern that was meant, when the given one matches nothing.
//!
//! The usual mistakes are to leave out the levels above a sub-benchmark (`itoa` for `//itoa`), to
//! spell a name as its function is spelled, and to mistype it. Sub-benchmarks' names are known only by
//! running their parents, which nobody selected. So the search has a process of its own, in which nothing that is
//! printed shows and a crash does no harm, and a few seconds at most.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use testing_b_protocol::{Suggestion, variables};

use super::{Job, Setup};
use crate::b::host::Pace;
use crate::drive::listing::{Finding, Listener, Listing};
use crate::drive::walk::{Body, Walk};
use crate::entry::error::RunError;
use crate::entry::flags::Flags;
use crate::go::matcher::{self, Match, Matcher, Pattern};
use crate::measure::background::Ticker;
use crate::run::output::Output;
use crate::{lock, platform};

/// After this, no further benchmark is entered.
const SEARCH_FOR: Duration = Duration::from_secs(2);
/// After this, the process ends even inside one.
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);

pub(super) fn is_asked_for() -> bool {
    std::env::var_os(variables::SUGGEST).is_some()
}

/// A pattern without letters or digits, such as `^$`, is meant to match nothing.
fn pattern_to_mend(flags: &Flags) -> Option<String> {
    (flags.sole_pattern()).filter(|pattern| pattern.contains(char::is_alphanumeric))
}

/// Starts this program again to search, and returns what it finds.
pub(super) fn ask_own_program(flags: &Flags) -> Option<Suggestion> {
    pattern_to_mend(flags)?;
    let mut command = Command::new(std::env::current_exe().ok()?);
    command
        .args(std::env::args_os().skip(1))
        .env(variables::SUGGEST, "1");
    Suggestion::best_in(&command.stderr(Stdio::null()).output().ok()?.stdout)
}

pub(super) fn start(
    flags: &Flags,
    setup: &Setup,
    output: &Arc<Output>,
) -> Result<Option<Box<dyn Job>>, RunError> {
    let Some(pattern) = pattern_to_mend(flags) else {
        return Ok(None);
    };
    let (_, stdout) = platform::take_standard_streams().map_err(RunError::cannot_start)?;
    // A child of a benchmark could keep the pipe open, and so the asker waiting.
    let end = platform::start_group();
    let deadline = Ticker::start("deadline", GIVE_UP_AFTER, Box::new(move || end()));
    let listing = Arc::new(Listing {
        cpu: setup.cpus(flags)?[0],
        listener: Search {
            pattern,
            unskipped: Matcher {
                filters: Vec::new(),
                ..flags.matcher()?
            },
            began: Instant::now(),
            best: Mutex::new((None, stdout)),
        },
    });
    Ok(Some(Box::new(Suggest {
        walk: Walk::new(&setup.plain_context(output), listing.clone()),
        listing,
        end,
        _deadline: deadline.map_err(RunError::cannot_start)?,
    })))
}

struct Suggest {
    walk: Arc<Walk>,
    listing: Arc<Listing<Search>>,
    end: fn() -> !,
    _deadline: Ticker,
}

impl Job for Suggest {
    fn expect(&mut self, name: &str) {
        self.listing.listener.select(name);
    }

    fn take(&mut self, name: &str, defaults: Pace, body: Body<'_>) {
        self.walk.visit(name, defaults, body);
    }

    fn wants_more(&self) -> bool {
        !self.listing.listener.is_over()
    }

    fn finish(self: Box<Self>) -> Result<bool, RunError> {
        (self.end)()
    }
}

/// How much of a pattern had to be changed, beyond its depth.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Change {
    None,
    /// It was meant as plain text, as in `type=Vec<(u8,u8)>`.
    Quoting,
    Spelling,
    /// It is only like the name. The number is how far it is from that, from 0 to 1.
    Typing(f64),
}

struct Search {
    pattern: String,
    unskipped: Matcher,
    began: Instant,
    /// The least change so far, and where suggestions go.
    best: Mutex<(Option<Change>, Box<dyn Write + Send>)>,
}

impl Search {
    fn is_over(&self) -> bool {
        lock(&self.best).0 == Some(Change::None) || self.began.elapsed() > SEARCH_FOR
    }
}

impl Listener for Search {
    /// It looks at the name here, so that a benchmark that fits need not be called.
    fn select(&self, name: &str) -> Match {
        if self.unskipped.test(name) == Match::None {
            return Match::None;
        }
        if let Some((change, pattern)) = mend(&self.pattern, name) {
            let (best, stdout) = &mut *lock(&self.best);
            if best.is_none_or(|best| change < best) {
                *best = Some(change);
                let name = name.to_owned();
                let _ = stdout.write_all(Suggestion { pattern, name }.to_line().as_bytes());
            }
        }
        if self.is_over() {
            Match::None
        } else {
            Match::Full
        }
    }

    fn found(&self, _: &str, _: Finding<'_>) {}
}

/// A form of `pattern` that selects `name`, or else the name itself if it is much like the pattern.
fn mend(pattern: &str, name: &str) -> Option<(Change, String)> {
    let depths = 0..name.split('/').count();
    let ways = [Change::None, Change::Quoting, Change::Spelling].into_iter();
    let mut forms = ways.flat_map(|change| {
        depths
            .clone()
            .map(move |depth| (change, rewritten(pattern, change, depth)))
    });
    forms
        .find(|(_, form)| Pattern::parse(form, "").is_ok_and(|form| form.test(name) == Match::Full))
        .or_else(|| {
            let distance = 1.0 - Suggestion::likeness(pattern, name)?;
            Some((
                Change::Typing(distance),
                rewritten(name, Change::Quoting, 0),
            ))
        })
}

/// `pattern` moved down by `depth` levels. A change of spelling ignores case and underscores.
fn rewritten(pattern: &str, change: Change, depth: usize) -> String {
    let level = |text: &&str| match change {
        Change::Quoting => regex_lite::escape(text),
        Change::Spelling if !text.is_empty() => format!("(?i){}", text.replace('_', "_?")),
        _ => (*text).to_owned(),
    };
    let alternative = |levels: Vec<&str>| {
        "/".repeat(depth) + &levels.iter().map(level).collect::<Vec<_>>().join("/")
    };
    let alternatives: Vec<_> = matcher::split(pattern)
        .into_iter()
        .map(alternative)
        .collect();
    alternatives.join("|")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_moved_down_before_it_is_respelled() {
        let form = |pattern, name| mend(pattern, name).map(|(_, form)| form);
        assert_eq!(form("itoa", "BenchmarkItoa/n=1/itoa").unwrap(), "//itoa");
        assert_eq!(form("x/y|z", "BenchmarkA/x/y").unwrap(), "/x/y|/z");
        assert_eq!(
            form("parse_json", "BenchmarkParseJson").unwrap(),
            "(?i)parse_?json"
        );
        assert_eq!(form("JSON", "BenchmarkParse/json").unwrap(), "/(?i)JSON");
        assert_eq!(
            form("Prase/jsn", "BenchmarkParse/json").unwrap(),
            "BenchmarkParse/json"
        );
        assert_eq!(form("xml", "BenchmarkParse/json"), None);
    }

    #[test]
    fn a_pasted_name_has_its_brackets_quoted() {
        let name = "BenchmarkFill/type=(u8,[u8;4])";
        let form = |pattern| mend(pattern, name).unwrap().1;
        assert_eq!(form(name), r"BenchmarkFill/type=\(u8,\[u8;4\]\)");
        assert_eq!(form("type=(u8,[u8;4])"), r"/type=\(u8,\[u8;4\]\)");
    }
}
