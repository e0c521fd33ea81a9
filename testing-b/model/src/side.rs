//! The two sides of a comparison, and a value for each.

use std::ops::{Index, IndexMut};
use std::{array, fmt};

use serde::{Deserialize, Serialize};

/// The base is the version that is compared against, and the head is the one that is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Base,
    Head,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Base, Self::Head];

    pub fn other(self) -> Self {
        match self {
            Self::Base => Self::Head,
            Self::Head => Self::Base,
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Base => "base",
            Self::Head => "head",
        })
    }
}

/// One value for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Both<T> {
    pub base: T,
    pub head: T,
}

impl<T> Both<T> {
    pub const fn new(base: T, head: T) -> Self {
        Self { base, head }
    }

    /// Calls `make` for the base, then for the head.
    pub fn from_fn(mut make: impl FnMut(Side) -> T) -> Self {
        Self::new(make(Side::Base), make(Side::Head))
    }

    pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> Both<U> {
        Both::new(f(self.base), f(self.head))
    }

    fn into_side(self, side: Side) -> T {
        match side {
            Side::Base => self.base,
            Side::Head => self.head,
        }
    }

    pub fn each_ref(&self) -> Both<&T> {
        Both::new(&self.base, &self.head)
    }

    pub fn each_mut(&mut self) -> Both<&mut T> {
        Both::new(&mut self.base, &mut self.head)
    }

    pub fn iter(&self) -> array::IntoIter<&T, 2> {
        self.each_ref().into_iter()
    }

    pub fn iter_mut(&mut self) -> array::IntoIter<&mut T, 2> {
        self.each_mut().into_iter()
    }
}

impl<T> IntoIterator for Both<T> {
    type Item = T;
    type IntoIter = array::IntoIter<T, 2>;

    fn into_iter(self) -> Self::IntoIter {
        [self.base, self.head].into_iter()
    }
}

impl<T> Index<Side> for Both<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        self.each_ref().into_side(side)
    }
}

impl<T> IndexMut<Side> for Both<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        self.each_mut().into_side(side)
    }
}
