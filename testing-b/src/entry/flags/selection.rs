//! What the flags select: which benchmarks, in what order, on how many threads.

use std::time::SystemTime;

use super::{Flags, RunError, values};
use crate::go::matcher::{Matcher, Pattern};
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
        let skips = self
            .skips_in_force()
            .map(|skip| match libtest.has_skip && !self.measures() {
                true => Pattern::literal(std::slice::from_ref(skip), libtest.exact),
                false => Pattern::parse(skip, "-test.skip"),
            });
        Ok(Matcher {
            filters: filters
                .into_iter()
                .collect::<Result<_, _>>()
                .map_err(RunError::failure)?,
            skips: skips.collect::<Result<_, _>>().map_err(RunError::failure)?,
        })
    }

    /// Go takes the last `-skip`, and libtest all of them.
    fn skips_in_force(&self) -> impl Iterator<Item = &String> {
        let how_many = if self.measures() { 1 } else { usize::MAX };
        self.skips
            .iter()
            .rev()
            .take(how_many)
            .filter(|skip| !skip.is_empty())
    }

    /// The arguments that [`Self::matcher`] follows, for a message.
    pub(crate) fn describe_selection(&self) -> String {
        let bench = (!self.bench.is_empty()).then(|| format!("-bench={:?}", self.bench));
        let words = self.libtest.words.iter().map(|word| format!("{word:?}"));
        let skips = self.skips_in_force().map(|skip| format!("-skip={skip:?}"));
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

    /// Never empty.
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
