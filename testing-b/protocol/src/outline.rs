//! Where a suite's code lies, which a listing tells so that the command can follow a change to it.

use crate::line::{escape, split};

/// The crate whose statics belong to the harness, and hold nothing of a benchmark's.
pub const HARNESS_CRATE: &str = "testing_b";

/// The name of a linker section that marks a function as the harness's boundary. A comparison looks no
/// further, so the function must do none of a benchmark's work, and be given no code of the user's.
///
/// `boundary!(registry)` is for one by which a constructor tells the harness of a benchmark. Such a
/// constructor is then not taken for setup.
#[macro_export]
macro_rules! boundary {
    () => {
        ".text.testing_b.boundary"
    };
    (registry) => {
        ".text.testing_b.registry"
    };
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// Whether `main` runs code of the user's around the benchmarks.
    pub has_setup: bool,
    /// In the order in which they began.
    pub scopes: Vec<Scope>,
}

/// A benchmark, whether selected or not, or a function that declares benchmarks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// How many scopes it lies within.
    pub depth: usize,
    /// The address of its function, or of its closure's vtable, less the program's entry point.
    pub offset: i64,
    pub captures: Captures,
    pub name: String,
}

/// What a closure holds of the function around it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Captures {
    #[default]
    Nothing,
    /// Only data that it cannot change.
    ReadOnly,
    Anything,
}

impl Captures {
    const ALL: [Self; 3] = [Self::Nothing, Self::ReadOnly, Self::Anything];
}

impl Outline {
    /// `HAS_SETUP`, then `DEPTH OFFSET CAPTURES NAME` for each scope.
    pub(crate) fn to_words(&self) -> String {
        let mut words = self.has_setup.to_string();
        for it in &self.scopes {
            let name = escape(&it.name);
            words += &format!(" {} {} {} {name}", it.depth, it.offset, it.captures as u8);
        }
        words
    }

    pub(crate) fn from_words(text: &str) -> Option<Self> {
        let words = split(text);
        let (has_setup, rest) = words.split_first()?;
        let mut scopes = Vec::new();
        for scope in rest.chunks(4) {
            let [depth, offset, captures, name] = scope else {
                return None;
            };
            scopes.push(Scope {
                depth: depth.parse().ok()?,
                offset: offset.parse().ok()?,
                captures: *Captures::ALL.get(captures.parse::<usize>().ok()?)?,
                name: name.clone(),
            });
        }
        let has_setup = has_setup.parse().ok()?;
        Some(Self { has_setup, scopes })
    }
}
