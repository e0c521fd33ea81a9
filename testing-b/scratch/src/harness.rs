//! The real harness, compiled once for all scratch projects.
//!
//! Compiling it and its dependencies takes far longer than the rest of any test, and cargo shares
//! nothing between target directories. So a project depends on a package named testing-b that only
//! re-exports the compiled library. A test of how the harness itself is compiled, as with another
//! toolchain or with LTO, depends on its sources instead.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use crate::programs::artifacts;
use crate::{Scratch, cargo, command, lasting_directory, workspace};

/// A build script that shows the compiler where the library and its dependencies are.
static BUILD_SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let mut build = command(cargo());
    build
        .args(["build", "--locked", "-p", "testing-b"])
        .current_dir(workspace())
        // Each comparison links and analyses it several times, so it had better be small.
        .env("CARGO_PROFILE_DEV_OPT_LEVEL", "s")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_TARGET_DIR", lasting_directory("harness"));
    let (mut lines, built) = (BTreeSet::new(), artifacts(&mut build));
    for artifact in &built {
        let target = &artifact["target"];
        let file = Path::new(artifact["filenames"][0].as_str().unwrap());
        let directory = file.parent().unwrap().display();
        if target["name"] == "testing_b" {
            lines.insert(format!("rustc-link-search=crate={directory}"));
            lines.insert(format!("rerun-if-changed={}", file.display()));
        } else if target["kind"][0] != "custom-build" {
            lines.insert(format!("rustc-link-search=dependency={directory}"));
        }
    }
    let text = String::from_iter(lines.iter().map(|line| format!("cargo:{line}\n")));
    format!("fn main() {{ print!(\"{{}}\", {text:?}) }}\n")
});

impl Scratch {
    /// Puts the real harness at `../harness`, in place of any stub. Targets for it are written as a
    /// user would, or by [`on_fake_clock`].
    pub fn with_real_harness(self) -> Self {
        let library = "extern crate testing_b as compiled;\npub use compiled::*;\n";
        self.library("../harness", "testing-b", library);
        self.write("../harness/build.rs", &BUILD_SCRIPT);
        self
    }
}

/// The source of a target for the real harness, in which time passes only by `spend(ns)`. Each
/// benchmark is a name, less `Benchmark`, and the body of a function of `b`.
pub fn on_fake_clock(benchmarks: &[(&str, &str)]) -> String {
    let add = |(name, body): &(&str, &str)| {
        format!("        .benchmark(\"Benchmark{name}\", |b: &mut testing_b::B| {{ {body} }})\n")
    };
    format!(
        "{FAKE_CLOCK}
fn main() -> std::process::ExitCode {{
    testing_b::Suite::new(env!(\"CARGO_PKG_NAME\"))
        .clock(FakeClock)
        .args(std::env::args_os().skip(1))
{}        .run()
        .into()
}}
",
        String::from_iter(benchmarks.iter().map(add))
    )
}

const FAKE_CLOCK: &str = "\
#[global_allocator]
static ALLOCATOR: testing_b::CountingAlloc = testing_b::CountingAlloc::new(std::alloc::System);
static NOW: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);

struct FakeClock;

impl testing_b::Clock for FakeClock {
    fn now(&self) -> std::time::Duration {
        std::time::Duration::from_nanos(NOW.load(std::sync::atomic::Ordering::Relaxed))
    }
}

fn spend(ns: u64) {
    NOW.fetch_add(ns, std::sync::atomic::Ordering::Relaxed);
}
";
