//! Benchmarks that print, hang or end the process.

#![forbid(unsafe_code)]

use std::io::Write;

use testing_b::{B, benchmark};

#[benchmark]
fn bench_quick(b: &mut B) {
    b.report_metric(1.0, "ns/op");
}

#[benchmark(name = "Prints")]
fn prints_part_of_a_line(b: &mut B) {
    print!("line\npart");
    std::io::stdout().flush().unwrap();
    b.report_metric(1.0, "ns/op");
}

macro_rules! define {
    ($($name:ident: $type:ty),*) => {$(
        #[benchmark]
        fn $name(_: $type) {}
    )*};
}
define!(zebra: &mut B, aardvark: &mut B);

#[benchmark]
fn hangs(b: &mut B) {
    b.run("inner", |b| {
        b.log("stuck");
        let _stdout = std::io::stdout().lock();
        loop {
            std::thread::park();
        }
    });
}

#[benchmark]
fn exits(_: &mut B) {
    println!("last words");
    std::process::exit(7);
}

#[benchmark]
fn stray_panic(b: &mut B) {
    rayon::spawn(|| panic!("stray"));
    while !b.failed() {
        rayon::yield_now();
    }
}

testing_b::main!(allocator = none);
