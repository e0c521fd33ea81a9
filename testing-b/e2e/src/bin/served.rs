//! Benchmarks for a worker to serve, which say on standard error when their setup runs.

use testing_b::{B, benchmark};

#[benchmark]
fn parent(b: &mut B) {
    eprintln!("shared setup");
    b.run("loop", |b| b.iter(|| ()));
    b.run("classic", |b| {
        b.report_metric((b.n() * rayon::current_num_threads()) as f64, "product");
    });
}

#[benchmark]
fn sleeps(b: &mut B) {
    b.iter(|| std::thread::sleep(std::time::Duration::from_millis(1)));
}

testing_b::main!();
