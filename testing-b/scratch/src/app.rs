//! The package `app`, which most tests start from.
//!
//! Its harness is a stub that claims a constant for each benchmark's time. That constant comes from
//! whichever file a test is about, so a result says which copy of the file each side was built from.

use std::fmt::Display;

use crate::Scratch;

/// The start of the manifest.
pub const PACKAGE: &str = "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n";
/// The target `work`. It ends in the table of dev-dependencies.
pub const BENCH: &str = "[[bench]]\nname = 'work'\nharness = false\n[dev-dependencies]\ntesting-b.path = '../harness'\n";

const STUB_HARNESS: &str = include_str!("../../cli/tests/data/stub-harness.rs");

impl Scratch {
    /// The library's `NS` is 100. There is no benchmark, and no commit.
    pub fn without_benchmarks() -> Self {
        let scratch = Self::empty();
        scratch.write("Cargo.toml", PACKAGE).cost(100);
        scratch.library("../harness", "testing-b", STUB_HARNESS);
        scratch
    }

    /// With the target `work`, whose benchmark `Work` takes the library's `NS`.
    #[expect(clippy::new_without_default, reason = "it writes files")]
    pub fn new() -> Self {
        let scratch = Self::without_benchmarks();
        scratch.manifest("");
        scratch.bench("work", "Work", "app::NS");
        scratch
    }

    /// Writes the manifest with the target `work`, and `more` after its dev-dependencies.
    pub fn manifest(&self, more: &str) {
        self.write("Cargo.toml", &format!("{PACKAGE}{BENCH}{more}"));
    }

    /// Sets the library's `NS`.
    pub fn cost(&self, ns: impl Display) {
        self.write("src/lib.rs", &constant(ns));
    }

    /// Writes a target for the stub, with one benchmark.
    pub fn bench(&self, target: &str, name: &str, ns: &str) {
        self.write(&format!("benches/{target}.rs"), &bench(name, ns));
    }

    /// Writes another package.
    pub fn library(&self, directory: &str, name: &str, source: &str) {
        let manifest = PACKAGE.replace("app", name);
        self.write(&format!("{directory}/Cargo.toml"), &manifest);
        self.write(&format!("{directory}/src/lib.rs"), source);
    }
}

/// The source of a library whose `NS` is `ns`.
pub fn constant(ns: impl Display) -> String {
    format!("pub const NS: u64 = {ns};\n")
}

/// The source of a target for the stub, with one benchmark.
pub fn bench(name: &str, ns: &str) -> String {
    format!("fn main() {{ testing_b::main(&[(\"{name}\", {ns})]) }}\n")
}
