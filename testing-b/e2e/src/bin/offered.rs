//! A suite that offers its benchmarks one by one, as a stand-in for another harness does.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use testing_b::__private::adopt;
use testing_b::__private::outline::Code;
use testing_b::B;

fn main() {
    adopt::begin("offered");
    let calls = Rc::new(Cell::new(0));
    let main_thread = std::thread::current().id();
    let offer = |name: &str, each_ns: u64| {
        let mut body = |b: &mut B| {
            assert_eq!(std::thread::current().id(), main_thread);
            assert!(each_ns > 0, "broken");
            calls.set(calls.get() + 1);
            adopt::iter_custom(b, |n| Duration::from_nanos(n * each_ns));
        };
        adopt::offer(
            name,
            &adopt::Terms::NATIVE,
            Code::of_closure(&body),
            &mut body,
        );
    };
    offer("BenchmarkParse/json big/1024", 1000);
    offer("BenchmarkParse/json big/1024", 2000);
    offer("BenchmarkBroken", 0);
    if adopt::wants_more() {
        offer("BenchmarkLast", 3000);
        eprintln!("{} calls", calls.get());
    }
    // It returns without `finish`, as a hand-written `main` may.
}
