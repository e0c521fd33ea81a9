//! The benchmarks of the profiler's tests, as a program that takes the usual flags.

#[cfg(target_os = "linux")]
#[path = "../../../testing-b/tests/profile/fixture.rs"]
mod fixture;

#[cfg(target_os = "linux")]
fn main() -> std::process::ExitCode {
    let args = std::env::args_os().skip(1);
    fixture::suite().args(args).run().into()
}

#[cfg(not(target_os = "linux"))]
fn main() -> anyhow::Result<()> {
    anyhow::bail!("profiles need Linux")
}
