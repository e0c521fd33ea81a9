//! The `key: value` lines that are in force at a result.

use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// The keys that a harness writes by itself, before its first result.
pub(crate) const HEADER_KEYS: [&str; 4] = ["goos", "goarch", "pkg", "cpu"];

#[derive(Default)]
pub(crate) struct Config {
    values: IndexMap<Rc<str>, String, RandomState>,
    /// The key of every change so far, so that a follower need not look at the keys that stayed.
    changes: Vec<Rc<str>>,
    /// Lines that were indented or had a log's prefix. A log is full of `info: …` and the like, so
    /// these count only if they lead up to a result that is shifted too.
    shifted: Vec<(String, String)>,
    /// How many of them end in a header line, and so need not stand right before the result.
    shifted_header: usize,
}

impl Config {
    /// The value of `key`, or nothing if it is not set.
    pub(crate) fn get(&self, key: &str) -> &str {
        self.values.get(key).map_or("", String::as_str)
    }

    /// Where `key` stands among the keys that are set.
    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        self.values.get_index_of(key)
    }

    /// The keys that were set, changed or cleared, in order. The list only grows.
    pub(crate) fn changes(&self) -> &[Rc<str>] {
        &self.changes
    }

    /// Whether `text` is a `key: value` line.
    pub(super) fn is_line(text: &str) -> bool {
        parse(text.trim_start()).is_some()
    }

    /// Takes in `text` if it is such a line.
    pub(super) fn read_line(&mut self, text: &str, is_shifted: bool) {
        let Some((key, value)) = parse(text.trim_start()) else {
            return;
        };
        if is_shifted {
            self.shifted.push((key.to_owned(), value.to_owned()));
            if HEADER_KEYS.contains(&key) {
                self.shifted_header = self.shifted.len();
            }
        } else {
            self.set(key, value);
        }
    }

    /// Forgets the shifted lines that an unrelated line has now parted from the next result.
    pub(super) fn interrupt(&mut self) {
        self.shifted.truncate(self.shifted_header);
    }

    /// Decides on the shifted lines, when a result comes.
    pub(super) fn settle(&mut self, is_result_shifted: bool) {
        self.shifted_header = 0;
        for (key, value) in std::mem::take(&mut self.shifted) {
            if is_result_shifted {
                self.set(&key, &value);
            }
        }
    }

    /// Clears every key, for a new file.
    pub(super) fn clear(&mut self) {
        self.settle(false);
        self.changes
            .extend(self.values.drain(..).map(|(key, _)| key));
    }

    fn set(&mut self, key: &str, value: &str) {
        if self.get(key) == value {
            return;
        }
        let key = Rc::<str>::from(key);
        if value.is_empty() {
            // The order that this leaves is the order of benchstat's headings.
            self.values.swap_remove(&key);
        } else {
            self.values.insert(Rc::clone(&key), value.to_owned());
        }
        self.changes.push(key);
    }
}

fn parse(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.trim_start_matches([' ', '\t']);
    let is_key = key.starts_with(char::is_lowercase)
        && !key.contains(|c: char| c.is_whitespace() || c.is_uppercase());
    (is_key && (rest.is_empty() || value.len() < rest.len())).then_some((key, value))
}
