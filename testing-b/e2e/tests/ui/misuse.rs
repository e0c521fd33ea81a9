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

#[benchmark(types = [u8])]
fn types_without_a_parameter(_: &mut B) {}

#[benchmark(types = u8)]
fn types_without_a_list<T>(_: &mut B) {}

#[benchmark(args = [1])]
fn args_without_a_parameter(_: &mut B) {}

#[benchmark(args = 8)]
fn args_without_a_list(_: &mut B, _: usize) {}

#[benchmark(benchtime = 20)]
fn benchtime_without_quotes(_: &mut B) {}

#[benchmark(warmup = "20x")]
fn warmup_as_a_count(_: &mut B) {}

#[benchmark(warmup = "1s", warmup = "2s")]
fn repeated_option(_: &mut B) {}

testing_b::main!(allocator = Arena::new());
