//! The work of one iteration, which adds a rate to the result.

use testing_b::B;

pub(crate) use self::hidden::{AsCount, Count, Counts, Kind};
use crate::run;

/// An amount of one kind of work.
pub trait Counter: Sized + 'static {
    #[doc(hidden)]
    const KIND: Kind;

    #[doc(hidden)]
    fn amount(self) -> u64;
}

/// A counter, or a number, which counts items.
pub trait IntoCounter {
    type Counter: Counter;

    fn into_counter(self) -> Self::Counter;
}

impl<C: Counter> IntoCounter for C {
    type Counter = Self;

    fn into_counter(self) -> Self {
        self
    }
}

/// How divan would scale bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum BytesFormat {
    #[default]
    Decimal,
    Binary,
}

macro_rules! counters {
    ($($name:ident counts $kind:ident),+) => {$(
        #[doc = concat!(stringify!($kind), " that one iteration processes.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(u64);

        impl $name {
            pub fn new<N: Count>(count: N) -> Self {
                Self(count.as_count())
            }
        }

        impl<N: AsCount> From<N> for $name {
            fn from(count: N) -> Self {
                Self(count.as_count())
            }
        }

        impl Counter for $name {
            const KIND: Kind = Kind::$kind;

            fn amount(self) -> u64 {
                self.0
            }
        }
    )+};
}

counters!(BytesCount counts Bytes, CharsCount counts Chars, CyclesCount counts Cycles, ItemsCount counts Items);

macro_rules! numbers {
    ($($type:ty),+) => {$(
        impl Count for $type {}

        impl AsCount for $type {
            fn as_count(&self) -> u64 {
                *self as u64
            }
        }

        impl IntoCounter for $type {
            type Counter = ItemsCount;

            fn into_counter(self) -> ItemsCount {
                ItemsCount::new(self)
            }
        }
    )+};
}

numbers!(u8, u16, u32, u64, usize);

macro_rules! bytes_of_each {
    ($($type:ident)+) => {$(
        pub const fn $type(count: usize) -> Self {
            Self::of_many::<$type>(count)
        }
    )+};
}

impl BytesCount {
    pub const fn of<T>() -> Self {
        Self::of_many::<T>(1)
    }

    pub const fn of_many<T>(count: usize) -> Self {
        Self((size_of::<T>() as u64).saturating_mul(count as u64))
    }

    pub fn of_val<T: ?Sized>(value: &T) -> Self {
        Self::new(size_of_val(value))
    }

    pub fn of_iter<T, L: IntoIterator<Item = T>>(items: L) -> Self {
        Self::of_many::<T>(items.into_iter().count())
    }

    pub fn of_str<S: ?Sized + AsRef<str>>(text: &S) -> Self {
        Self::new(text.as_ref().len())
    }

    pub fn of_slice<T, S: ?Sized + AsRef<[T]>>(items: &S) -> Self {
        Self::of_many::<T>(items.as_ref().len())
    }

    bytes_of_each!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
}

impl CharsCount {
    pub fn of_str<S: ?Sized + AsRef<str>>(text: &S) -> Self {
        Self::new(text.as_ref().chars().count())
    }
}

impl ItemsCount {
    pub fn of_iter<T, L: IntoIterator<Item = T>>(items: L) -> Self {
        Self::new(items.into_iter().count())
    }
}

/// What the public items mention, and a suite's `use divan::counter::*` must not bring in.
mod hidden {
    #[derive(Clone, Copy, PartialEq)]
    pub enum Kind {
        Bytes,
        Chars,
        Cycles,
        Items,
    }

    /// An amount for some of the kinds.
    #[derive(Clone, Copy, Default)]
    pub struct Counts(pub(super) [Option<f64>; 4]);

    /// An unsigned number.
    pub trait Count: AsCount {}

    /// That, or a reference to one.
    pub trait AsCount {
        fn as_count(&self) -> u64;
    }

    impl<N: AsCount> AsCount for &N {
        fn as_count(&self) -> u64 {
            N::as_count(self)
        }
    }
}

impl Counts {
    /// Sets the amount of the counter's kind.
    pub fn with<C: IntoCounter>(mut self, counter: C) -> Self {
        self.set(C::Counter::KIND, counter.into_counter().amount() as f64);
        self
    }

    pub(crate) fn set(&mut self, kind: Kind, amount: f64) {
        self.0[kind as usize] = Some(amount);
    }

    /// Takes over the amounts that `other` has.
    pub(crate) fn apply(&mut self, other: Self) {
        self.0 = std::array::from_fn(|kind| other.0[kind].or(self.0[kind]));
    }

    /// Adds their columns to a benchmark whose loop has ended.
    pub(crate) fn report(self, b: &mut B) {
        let [bytes, others @ ..] = self.0;
        b.set_bytes(bytes.unwrap_or(0.0).round() as i64);
        for (amount, unit) in others.into_iter().zip(["chars/s", "cycles/s", "elems/s"]) {
            if let Some(amount) = amount {
                run::report_rate(b, amount, unit);
            }
        }
    }
}
