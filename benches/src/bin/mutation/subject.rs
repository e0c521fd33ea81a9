//! A made-up crate. Each part works out a number in one of several ways, and spins that many times.

use fastrand::Rng;

pub(crate) const BENCHMARKS: usize = 16;
/// The function within which instructions are counted.
pub(crate) const COUNTED: &str = "counted";

/// The ways. `$A` and `$B` are numbers, `$C` is a comparison and `$T` a type; an edit changes one.
const WAYS: [&str; 13] = [
    "x * $A + $B",
    "if x + $A $C $A + 2 { 40 } else { $B }",
    "(x as f64 * $A.25 + $B.5) as u64",
    "hide([\"7\", \"$A\", \"$B\"])[x as usize].parse().unwrap()",
    "static TABLE: [$T; 64] = { let mut all = [$A; 64]; all[9] = 200 + $B; all };
     *TABLE.iter().rev().find(|it| **it > 99 * x as $T).unwrap() as u64",
    "const ROWS: [&[u32; 12]; 4] = [&[1; 12], &[$A; 12], &[$B; 12], &[4; 12]];
     u64::from(ROWS[x as usize & 3][hide(5)])",
    "match x + $A % 4 { 2 => hide(1) + $B, 3 => hide(2) * 9, 4 => hide(3) ^ 60, 5 => hide(90) - 2, _ => 0 }",
    "static STEPS: [fn(u64) -> u64; 3] = [|x| x, |x| x + $A, |x| x * $B]; hide(&STEPS)[x as usize](x)",
    "let option: &dyn std::any::Any = &(7 as $T); if hide(option).is::<u64>() { $A } else { 99 }",
    "struct Row(&'static str, u32, u32); u64::from(hide(&Row(\"src/lib.rs\", $A, $B)).1)",
    "thread_local!(static OWN: Cell<$T> = const { Cell::new($A) }); OWN.with(|it| hide(it).get()) as u64",
    "SHARED.swap($A, Relaxed) + $B",
    "hide(&($A as $T) as &dyn Weigh).weigh() + $B",
];
/// The way that shares a static with other parts.
const SHARING: usize = 11;
const COMPARISONS: [&str; 4] = ["<", "<=", "==", ">"];
const TYPES: [&str; 4] = ["u16", "u32", "u64", "usize"];

const COMMON: &str = "#![allow(unused)]
use std::cell::Cell;
use std::hint::black_box as hide;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static SHARED: AtomicU64 = AtomicU64::new(1);
trait Weigh { fn weigh(&self) -> u64; }
impl<T> Weigh for T { fn weigh(&self) -> u64 { size_of::<T>() as u64 } }
fn spin(count: u64) -> u64 { (0..count).map(hide).sum() }
";

#[derive(Clone)]
pub(crate) struct Subject(Vec<Part>);

#[derive(Clone)]
struct Part {
    way: &'static str,
    /// What stands for `$A`, `$B`, `$C` and `$T`.
    choices: [usize; 4],
    /// An earlier part that it also calls.
    callee: Option<usize>,
    attribute: &'static str,
}

impl Subject {
    pub(crate) fn new(random: &mut Rng) -> Self {
        let first_way = random.usize(..WAYS.len());
        let part = |number: usize| Part {
            // Every way is used, and the last parts add to those that share a static.
            way: WAYS[if number < WAYS.len() {
                (first_way + number) % WAYS.len()
            } else {
                SHARING
            }],
            choices: [(); 4].map(|()| random.usize(1..60)),
            callee: (number > 0 && random.usize(..3) == 0).then(|| random.usize(..number)),
            attribute: ["", "#[inline]", "#[inline(never)]"][random.usize(..3)],
        };
        Self((0..BENCHMARKS).map(part).collect())
    }

    /// The same with one small edit.
    pub(crate) fn edited(&self, random: &mut Rng) -> Self {
        loop {
            let mut edited = self.clone();
            edited.0[random.usize(..BENCHMARKS)].choices[random.usize(..4)] += 1;
            if edited.library() != self.library() {
                return edited;
            }
        }
    }

    pub(crate) fn library(&self) -> String {
        let function = |(number, part): (usize, &Part)| {
            let [a, b, comparison, kind] = part.choices;
            let way = (part.way.replace("$A", &a.to_string()))
                .replace("$B", &b.to_string())
                .replace("$C", COMPARISONS[comparison % COMPARISONS.len()])
                .replace("$T", TYPES[kind % TYPES.len()]);
            let call = part
                .callee
                .map_or("0".to_owned(), |it| format!("part{it}(x)"));
            let attribute = part.attribute;
            format!(
                "{attribute} pub fn part{number}(x: u64) -> u64 {{ spin({{ {way} }}) + {call} }}\n"
            )
        };
        COMMON.to_owned() + &String::from_iter(self.0.iter().enumerate().map(function))
    }
}

pub(crate) fn benchmarks() -> String {
    let benchmark = |number| {
        format!(
            "#[bench] fn part{number:02}(b: &mut test::Bencher) {{ b.iter(|| {COUNTED}(app::part{number})) }}\n"
        )
    };
    format!(
        "#![feature(test)]\nextern crate test;
#[no_mangle] #[inline(never)]
fn {COUNTED}(part: fn(u64) -> u64) -> u64 {{ test::black_box(test::black_box(part)(test::black_box(2))) }}
{}",
        String::from_iter((0..BENCHMARKS).map(benchmark))
    )
}
