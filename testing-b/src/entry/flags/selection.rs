//! What the flags select: which benchmarks, in what order, on how many threads.

use std::time::SystemTime;

use super::{Flags, RunError, Skip, values};
use crate::go::matcher::{self, Matcher, Pattern};
use crate::run::pools::MAX_THREADS;

impl Flags {
    /// False if each benchmark is only to run once, as a test.
    pub(crate) fn measures(&self) -> bool {
        (self.libtest.bench || !self.bench.is_empty()) && !self.libtest.test
    }

    pub(crate) fn matcher(&self) -> Result<Matcher, RunError> {
        let libtest = &self.libtest;
        let mut filters = Vec::new();
        if !self.bench.is_empty() {
            filters.push(Pattern::parse(&self.bench, "-test.bench"));
        }
        if !libtest.words.is_empty() {
            // `cargo test` gives every target the same words, which are no regular expressions.
            filters.push(if libtest.exact || !self.measures() {
                Pattern::literal(&libtest.words, libtest.exact)
            } else {
                Pattern::parse(&libtest.words.join("|"), "-test.bench")
            });
        }
        let mut matcher = Matcher::default();
        for filter in filters {
            matcher.filters.push(filter.map_err(RunError::failure)?);
        }
        for Skip {
            text,
            has_two_dashes,
        } in self.skips_in_force()
        {
            if *has_two_dashes && !self.measures() {
                let skip = matcher::compile_literal(text, libtest.exact);
                matcher
                    .whole_name_skips
                    .push(skip.map_err(RunError::failure)?);
            } else {
                let skip = Pattern::parse(text, "-test.skip");
                matcher.skips.push(skip.map_err(RunError::failure)?);
            }
        }
        Ok(matcher)
    }

    /// The one pattern that says what to measure, if there is just one.
    pub(crate) fn sole_pattern(&self) -> Option<String> {
        match (self.bench.is_empty(), self.libtest.words.is_empty()) {
            (false, true) => Some(self.bench.clone()),
            (true, false) if !self.libtest.exact => Some(self.libtest.words.join("|")),
            _ => None,
        }
    }

    pub(crate) fn has_cpu_flag(&self) -> bool {
        values::list(&self.cpu).next().is_some()
    }

    /// The skips that count: Go takes the last, and libtest all of them.
    fn skips_in_force(&self) -> impl Iterator<Item = &Skip> {
        let how_many = if self.measures() { 1 } else { usize::MAX };
        self.skips
            .iter()
            .rev()
            .take(how_many)
            .filter(|skip| !skip.text.is_empty())
    }

    /// The arguments that [`Self::matcher`] follows, for a message.
    pub(crate) fn describe_selection(&self) -> String {
        let bench = (!self.bench.is_empty()).then(|| format!("-bench={:?}", self.bench));
        let words = self.libtest.words.iter().map(|word| format!("{word:?}"));
        let skips = self
            .skips_in_force()
            .map(|skip| format!("-skip={:?}", skip.text));
        let parts: Vec<_> = bench.into_iter().chain(words).chain(skips).collect();
        if parts.is_empty() {
            "-bench=\".\"".to_owned()
        } else {
            parts.join(" ")
        }
    }

    pub(crate) fn shuffle_seed(&self) -> Result<Option<i64>, RunError> {
        match &*self.shuffle {
            "off" => Ok(None),
            "on" => Ok(Some(
                SystemTime::UNIX_EPOCH
                    .elapsed()
                    .unwrap_or_default()
                    .as_nanos() as i64,
            )),
            seed => seed.parse().map(Some).map_err(|_| {
                RunError::usage(format!(
                    "testing: -shuffle should be \"off\", \"on\", or a valid integer, not {seed:?}"
                ))
            }),
        }
    }

    /// The numbers of threads to measure with. Never empty.
    pub(crate) fn cpus(&self, default: usize) -> Result<Vec<usize>, RunError> {
        let parse = |text: &str| {
            let reason = match text.parse() {
                Ok(cpu @ 1..=MAX_THREADS) => return Ok(cpu),
                Ok(1..) => format!(": at most {MAX_THREADS} threads"),
                _ => String::new(),
            };
            Err(RunError::failure(format!(
                "invalid value {text:?} for -test.cpu{reason}"
            )))
        };
        let cpus: Vec<_> = values::list(&self.cpu)
            .map(parse)
            .collect::<Result<_, _>>()?;
        Ok(if cpus.is_empty() { vec![default] } else { cpus })
    }
}
