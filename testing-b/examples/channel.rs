//! Async code: `cargo run --release --example channel -- -bench=. -benchmem`

use testing_b::{B, benchmark, black_box};
use tokio::runtime;
use tokio::sync::mpsc;

#[benchmark]
fn round_trip(b: &mut B) {
    let runtime = runtime::Builder::new_current_thread().build().unwrap();
    let (ask, mut asked) = mpsc::channel::<u64>(1);
    let (answer, mut answered) = mpsc::channel(1);
    runtime.spawn(async move {
        while let Some(number) = asked.recv().await {
            answer.send(number + 1).await.unwrap();
        }
    });
    runtime.block_on(async {
        while b.looping() {
            ask.send(1).await.unwrap();
            black_box(answered.recv().await);
        }
    });
}

testing_b::main!();
