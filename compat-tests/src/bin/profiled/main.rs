//! The benchmarks of the profiler's tests, as a program that takes the usual flags. With the one
//! argument `overhead`, it measures what profiling adds to their ns/op.

#[cfg(target_os = "linux")]
#[path = "../../../../testing-b/tests/profile/fixture.rs"]
mod fixture;
#[cfg(target_os = "linux")]
mod overhead;

#[cfg(target_os = "linux")]
fn main() -> anyhow::Result<std::process::ExitCode> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    if args == ["overhead"] {
        return overhead::print().map(|()| 0.into());
    }
    Ok(fixture::suite().args(args).run().into())
}

#[cfg(not(target_os = "linux"))]
fn main() -> anyhow::Result<()> {
    anyhow::bail!("profiles need Linux")
}
