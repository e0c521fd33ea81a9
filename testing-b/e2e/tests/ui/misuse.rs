use testing_b::{B, benchmark};

#[benchmark]
async fn asynchronous(_: &mut B) {}

#[benchmark]
fn no_parameter() {}

#[benchmark]
fn shared(_: &B) {}

#[benchmark]
fn two(_: &mut B, _: usize) {}

#[benchmark]
fn generic<T>(_: &mut B) {}

#[benchmark]
fn returns(_: &mut B) -> std::io::Result<()> {
    Ok(())
}

#[benchmark]
struct NoFunction;

#[benchmark(nmae = "Sort")]
fn unknown_option(_: &mut B) {}

#[benchmark(name = "two words")]
fn spaced_name(_: &mut B) {}

#[benchmark]
#[ignore]
fn ignored(_: &mut B) {}

testing_b::main!(allocator = Arena::new());
