//! What the code from divan-macros names. The names and fields are dictated by it.
//!
//! `cfg(before = "0.1.N")` holds for a suite that has an earlier version of the macros.

use std::any::{Any, type_name};
use std::borrow::Borrow;
// Earlier macros take these from here.
pub use ::std;
pub use std::borrow::Cow;
pub use std::default::Default;
use std::fmt::Debug;
pub use std::option::Option::{None, Some};
use std::sync::Mutex;
pub use std::sync::OnceLock;
use std::time::Duration;

#[cfg(target_os = "linux")]
use testing_b::__private::outline;

use crate::Bencher;
use crate::counter::Counts;

/// Functions without `types` or `consts`.
pub static BENCH_ENTRIES: Registry<BenchEntry> = Registry(Mutex::new(None));
/// Functions with them, and the modules that are groups.
pub static GROUP_ENTRIES: Registry<GroupEntry> = Registry(Mutex::new(None));

/// A list that is filled before `main`, and so allocates nothing.
pub struct Registry<T: 'static>(Mutex<Option<&'static EntryList<T>>>);

/// One link of it.
pub struct EntryList<T: 'static> {
    entry: &'static T,
    earlier: OnceLock<Option<&'static Self>>,
}

impl<T> EntryList<T> {
    pub const fn new(entry: &'static T) -> Self {
        Self {
            entry,
            earlier: OnceLock::new(),
        }
    }
}

impl<T> Registry<T> {
    #[inline(never)]
    #[cfg_attr(target_os = "linux", unsafe(link_section = outline::boundary!(registry)))]
    pub fn push(&self, link: &'static EntryList<T>) {
        link.earlier
            .get_or_init(|| self.0.lock().unwrap().replace(link));
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &'static T> {
        let latest = *self.0.lock().unwrap();
        std::iter::successors(latest, |link| *link.earlier.get()?).map(|link| link.entry)
    }
}

pub struct BenchEntry {
    pub meta: EntryMeta,
    pub bench: BenchEntryRunner,
}

pub struct GroupEntry {
    pub meta: EntryMeta,
    /// `None` for a module.
    pub generic_benches: Option<&'static [&'static [GenericBenchEntry]]>,
}

/// A generic function with one type, one constant, or one of each.
#[derive(Clone, Copy)]
pub struct GenericBenchEntry {
    pub group: &'static GroupEntry,
    pub bench: BenchEntryRunner,
    pub ty: Option<EntryType>,
    pub const_value: Option<EntryConst>,
}

#[derive(Clone, Copy)]
pub enum BenchEntryRunner {
    Plain(fn(Bencher)),
    Args(fn() -> WithArgs),
}

pub struct EntryMeta {
    /// What `name` says, or else the item's.
    pub display_name: &'static str,
    pub raw_name: &'static str,
    pub module_path: &'static str,
    pub location: EntryLocation,
    #[cfg(not(before = "0.1.16"))]
    pub bench_options: Option<std::sync::LazyLock<BenchOptions>>,
    #[cfg(before = "0.1.16")]
    pub get_bench_options: Option<fn() -> BenchOptions>,
    #[cfg(before = "0.1.16")]
    pub cached_bench_options: OnceLock<BenchOptions>,
}

impl EntryMeta {
    pub(crate) fn options(&self) -> Option<&BenchOptions> {
        #[cfg(before = "0.1.16")]
        return Some(
            self.cached_bench_options
                .get_or_init(self.get_bench_options?),
        );
        #[cfg(not(before = "0.1.16"))]
        self.bench_options.as_deref()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryLocation {
    pub file: &'static str,
    pub line: u32,
    pub col: u32,
}

#[derive(Clone, Copy)]
pub struct EntryType(fn() -> &'static str);

impl EntryType {
    pub const fn new<T: Any>() -> Self {
        Self(type_name::<T>)
    }

    /// Without the path of the type itself. Its parameters keep theirs.
    pub(crate) fn name(self) -> String {
        let whole = self.0();
        let own = whole.split('<').next().unwrap_or(whole);
        whole[own.rfind("::").map_or(0, |at| at + 2)..].to_owned()
    }
}

#[derive(Clone, Copy)]
pub struct EntryConst(pub(crate) &'static (dyn ToString + Sync));

impl EntryConst {
    pub const fn new<T: ToString + Sync>(value: &'static T) -> Self {
        Self(value)
    }
}

/// The macro pads a list of constants whose length it cannot see. This cuts it back.
pub const fn shrink_array<T: Copy, const PADDED: usize, const LEN: usize>(
    padded: [T; PADDED],
) -> Option<[T; LEN]> {
    padded.first_chunk().copied()
}

/// An attribute's options. Those that are not set come from the groups around it.
#[derive(Clone, Default)]
pub struct BenchOptions {
    pub threads: Option<Cow<'static, [usize]>>,
    pub counters: Counts,
    pub ignore: Option<bool>,
    pub sample_count: Option<u32>,
    pub sample_size: Option<u32>,
    pub min_time: Option<Duration>,
    pub max_time: Option<Duration>,
    pub skip_ext_time: Option<bool>,
}

impl BenchOptions {
    /// Takes over those of `other` that are set and have an effect.
    pub(crate) fn apply(&mut self, other: &Self) {
        self.threads = other.threads.clone().or(self.threads.take());
        self.counters.apply(other.counters);
        self.ignore = other.ignore.or(self.ignore);
        self.sample_count = other.sample_count.or(self.sample_count);
        self.sample_size = other.sample_size.or(self.sample_size);
        self.max_time = other.max_time.or(self.max_time);
    }

    /// Whether divan would take no sample.
    pub(crate) fn is_switched_off(&self) -> bool {
        [self.sample_count, self.sample_size].contains(&Some(0))
            || self.max_time == Some(Duration::ZERO)
    }
}

pub fn new_counter_set() -> Counts {
    Counts::default()
}

/// The values of a function's `args`, which all its types and constants share.
#[derive(Default)]
pub struct BenchArgs(OnceLock<Box<dyn Any + Send + Sync>>);

/// A function for each of its `args`, with that argument's name.
pub type WithArgs = Vec<(String, Function)>;
pub type Function = Box<dyn Fn(Bencher)>;

impl BenchArgs {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn runner<L, F>(
        &'static self,
        list: impl FnOnce() -> L,
        name: impl Fn(&L::Item) -> String,
        function: F,
    ) -> WithArgs
    where
        L: IntoIterator<Item: Any + Send + Sync>,
        F: FnOnce(Bencher, &L::Item) + Copy + 'static,
    {
        let args = self.0.get_or_init(|| Box::new(Vec::from_iter(list())));
        let args: &Vec<L::Item> = args.downcast_ref().expect("one list has one type");
        let bind = |arg: &'static L::Item| -> (String, Function) {
            let bound = move |bencher: Bencher| function(bencher, arg);
            (name(arg), Box::new(bound))
        };
        std::hint::black_box(args).iter().map(bind).collect()
    }
}

/// Names an argument. Its own method is found first, and failing that the trait's.
pub struct ToStringHelper<'a, T>(pub &'a T);

impl<T: ToString> ToStringHelper<'_, T> {
    #[expect(clippy::inherent_to_string)]
    pub fn to_string(&self) -> String {
        self.0.to_string()
    }
}

impl<T: Debug> std::fmt::Display for ToStringHelper<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// Turns a reference to one of `args` into the `T` that the function takes.
pub trait Arg<T> {
    fn get(arg: Self) -> T;
}

macro_rules! conversions {
    ($([$($generics:tt)*] |$arg:ident: $from:ty| -> $to:ty $body:block)+) => {$(
        impl<$($generics)*> Arg<$to> for $from {
            #[inline]
            fn get($arg: Self) -> $to $body
        }
    )+};
}

conversions! {
    [T] |arg: T| -> T { arg }
    [T: Copy] |arg: &T| -> T { *arg }
    [T: Copy] |arg: &&T| -> T { **arg }
    [T: Copy] |arg: &&&T| -> T { ***arg }
    ['a] |arg: &'a String| -> &'a str { arg }
    ['a, T: ToOwned + ?Sized] |arg: &'a Cow<'a, T>| -> &'a T { arg }
}

/// What `threads` may be. The parameter keeps lists apart from single values. 0 stands for all cores.
pub trait IntoThreads<const IS_LIST: bool> {
    fn into_threads(self) -> Cow<'static, [usize]>;
}

impl IntoThreads<false> for usize {
    fn into_threads(self) -> Cow<'static, [usize]> {
        vec![self].into()
    }
}

impl IntoThreads<false> for bool {
    fn into_threads(self) -> Cow<'static, [usize]> {
        vec![usize::from(!self)].into()
    }
}

impl<L: IntoIterator<Item: Borrow<usize>>> IntoThreads<true> for L {
    fn into_threads(self) -> Cow<'static, [usize]> {
        self.into_iter().map(|count| *count.borrow()).collect()
    }
}

/// What `min_time` and `max_time` may be. A number is in seconds.
pub trait IntoDuration {
    fn into_duration(self) -> Duration;
}

macro_rules! durations {
    ($($type:ty => $convert:path),+) => {$(
        impl IntoDuration for $type {
            fn into_duration(self) -> Duration {
                $convert(self)
            }
        }
    )+};
}

durations!(Duration => std::convert::identity, u64 => Duration::from_secs, f64 => Duration::from_secs_f64);
