//! Compares with the Go on PATH. `make compat` runs these tests; `SEED` repeats a run.

#[path = "../common/mod.rs"]
mod common;
mod demo_functions;
mod grammars;
mod numbers;
mod patterns;
mod scenarios;

use std::env;
use std::sync::LazyLock;

use compat_tests::generate::pick;
use fastrand::Rng;

fn number_from_env(name: &str) -> Option<u64> {
    let text = env::var(name).ok()?;
    let number = text.parse();
    Some(number.unwrap_or_else(|_| panic!("{name}={text} is not a whole number")))
}

static SEED: LazyLock<u64> = LazyLock::new(|| {
    let seed = number_from_env("SEED").unwrap_or_else(|| fastrand::u64(..1 << 48));
    eprintln!("Repeat this run with SEED={seed}");
    seed
});

fn rng() -> Rng {
    Rng::with_seed(*SEED)
}

/// `count` strings, each from one to `most` of `pieces`.
fn jumbles(pieces: &[&str], most: u32, count: usize) -> Vec<String> {
    let mut rng = rng();
    let mut jumble = || {
        (0..rng.u32(1..=most))
            .map(|_| pick(&mut rng, pieces))
            .collect()
    };
    (0..count).map(|_| jumble()).collect()
}
