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
    ($($module:ident $name:literal: $type:ty),*) => {$(
        mod $module {
            #[testing_b::benchmark(name = $name)]
            fn run(_: $type) {}
        }
    )*};
}
define!(z "Zebra": &mut crate::B, a "Aardvark": &mut crate::B);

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
fn stray_panic(_: &mut B) {
    rayon::spawn(|| panic!("stray"));
}

testing_b::main!(allocator = none);
