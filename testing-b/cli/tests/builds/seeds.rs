//! The harness's `getrandom` is linked into any program that depends on testing-b.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use scratch::{Outcome, PACKAGE, Scratch, cargo, executable};

#[test]
fn only_a_worker_repeats_its_random_keys() {
    let repo = Scratch::without_benchmarks().with_real_harness();
    let manifest = format!("{PACKAGE}[dependencies]\ntesting-b.path = '../harness'");
    let main = r#"use std::hash::{BuildHasher, RandomState};
        fn main() {
            println!("{}", RandomState::new().hash_one(0));
            if std::env::var_os("NEVER").is_some() { _ = testing_b::Suite::new("app").run() }
        }"#;
    repo.write("Cargo.toml", &manifest)
        .write("src/main.rs", main);
    let program = executable(repo.command(cargo()).args(["build", "--offline"]));
    for (arguments, repeats) in [
        ("", false),
        ("-worker=4", false),
        ("-worker=a-name-that-is-long --bench", false),
        ("-cpu=1 -worker=4 --bench", true),
    ] {
        let mut command = repo.command(&program);
        command
            .args(arguments.split_whitespace())
            .env("TESTING_B_SEED", "1");
        let [one, other] = [(); 2].map(|()| Outcome::of(&mut command).exits(0).stdout);
        assert_eq!(one == other, repeats, "{arguments}");
    }
}
