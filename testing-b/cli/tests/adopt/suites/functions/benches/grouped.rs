//! The bencher crate's macros, and a group that is made at run time.

use bencher::{benchmark_group, benchmark_main, black_box};
use bencher::{Bencher, DynBenchFn, TDynBenchFn, TestDesc, TestDescAndFn};
use functions::allocate;

fn short_text(b: &mut Bencher) {
    b.bytes = 25;
    b.iter(|| allocate(black_box(7)));
}

mod codec {
    pub fn bench_decode(b: &mut bencher::Bencher) {
        b.iter(|| functions::allocate(9));
    }
}

struct OfSize(usize);

impl TDynBenchFn for OfSize {
    fn run(&self, b: &mut Bencher) {
        b.iter(|| allocate(self.0));
    }
}

fn sizes() -> Vec<TestDescAndFn> {
    let describe = |size| TestDescAndFn {
        desc: TestDesc {
            name: format!("size_{size}").into(),
            ignore: size > 100,
        },
        testfn: DynBenchFn(Box::new(OfSize(size))),
    };
    [11, 111].map(describe).into()
}

benchmark_group!(written, short_text, codec::bench_decode,);
benchmark_main!(written, sizes);
