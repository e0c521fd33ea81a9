//! The CPU time of the processes that a worker has started and that are still alive, such as a
//! server. The worker itself can count only those that have ended. Only Linux tells.

use std::fs;
use std::path::PathBuf;

fn threads(process: u32) -> impl Iterator<Item = PathBuf> {
    let tasks = fs::read_dir(format!("/proc/{process}/task"));
    tasks.into_iter().flatten().flatten().map(|it| it.path())
}

fn numbers(file: PathBuf) -> Vec<u64> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.split_whitespace().flat_map(str::parse).collect()
}

pub(super) fn cpu_ns(process: u32) -> u64 {
    let children = threads(process).flat_map(|thread| numbers(thread.join("children")));
    let with_descendants = |child: u64| {
        let running = |thread: PathBuf| numbers(thread.join("schedstat")).first().copied();
        threads(child as u32).filter_map(running).sum::<u64>() + cpu_ns(child as u32)
    };
    children.map(with_descendants).sum()
}
