//! What Linux tells of a worker and of the machine. Elsewhere these files are missing, and nothing is
//! known.

use std::fs;
use std::path::{Path, PathBuf};

use crate::compare::method::{Room, Usage};
use crate::model::program::RESIDENT_WITHIN;
use crate::system::child;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// The number after `name:` in a file of such lines.
fn field(text: &str, name: &str) -> Option<f64> {
    let value = (text.lines()).find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    value.split_whitespace().next()?.parse().ok()
}

fn entries(directory: String) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

/// The CPU time of the processes that a worker has started and that are still alive, such as a
/// server. The worker itself can count only those that have ended.
pub(super) fn descendants_cpu_ns(process: u32) -> u64 {
    let descendants = child::with_descendants(process).into_iter().skip(1);
    let threads = descendants.flat_map(|it| entries(format!("/proc/{it}/task")));
    let times = threads.map(|thread| read(thread.join("schedstat")));
    times
        .filter_map(|it| it.split(' ').next()?.parse::<u64>().ok())
        .sum()
}

/// Has the system forget which pages a process has touched, and the most that it has held.
/// Returns whether it did.
pub(super) fn forget_usage(process: u32) -> bool {
    let file = format!("/proc/{process}/clear_refs");
    ["1", "5"]
        .iter()
        .all(|order| fs::write(&file, order).is_ok())
}

pub(super) fn usage(process: u32) -> Option<Usage> {
    let [pages, status] =
        ["smaps_rollup", "status"].map(|it| read(format!("/proc/{process}/{it}")));
    // What it has given back since its peak is no longer among its pages.
    let freed = (field(&status, "VmHWM")? - field(&status, "VmRSS")?) * 1024.0;
    let freed = if freed > 2.0 * RESIDENT_WITHIN {
        freed
    } else {
        0.0
    };
    Some(Usage {
        touched: field(&pages, "Referenced")? * 1024.0 + freed,
        held: field(&pages, "Anonymous")? * 1024.0 + freed,
    })
}

/// What one of `lanes` lanes may use, without taking it from the others.
pub(super) fn room(lanes: usize) -> Room {
    let cache = |level: usize| {
        let size = read(format!(
            "/sys/devices/system/cpu/cpu0/cache/index{level}/size"
        ));
        Some(size.trim().strip_suffix('K')?.parse::<f64>().ok()? * 1024.0)
    };
    let own_cache = cache(2).unwrap_or(0.0);
    let memory = field(&read("/proc/meminfo"), "MemAvailable").unwrap_or(0.0) * 1024.0;
    // Half is left to the rest of the machine.
    let share = |whole: f64| match lanes {
        1 => f64::INFINITY,
        _ => whole / 2.0 / lanes as f64,
    };
    Room {
        own_cache,
        shared_cache: share(cache(3).unwrap_or(0.0)).max(own_cache),
        memory: share(memory),
    }
}

/// Whether a process may share a file, a lock or a port with another. It does if it has written more
/// than the `known_bytes` of its replies and its output, or if it holds one open. True if that is not known.
pub(super) fn touches_outside(process: u32, known_bytes: u64) -> bool {
    let written = field(&read(format!("/proc/{process}/io")), "wchar");
    let is_shared = |descriptor: PathBuf| {
        let number = descriptor.file_name().unwrap_or_default().display();
        let target = fs::read_link(&descriptor).unwrap_or_default();
        let target = target.to_string_lossy();
        if let Some(socket) = target.strip_prefix("socket:[") {
            return has_address(process, socket.trim_end_matches(']'));
        }
        let info = read(format!("/proc/{process}/fdinfo/{number}"));
        // The flags are in octal, and their last digit is 0 for reading only.
        let may_write = field(&info, "flags").is_some_and(|flags| flags % 10.0 != 0.0);
        let is_file = target.starts_with('/') && !target.starts_with("/dev/");
        is_file && !target.ends_with(" (deleted)") && (may_write || info.contains("\nlock:"))
    };
    written.is_none_or(|bytes| bytes > known_bytes as f64)
        || entries(format!("/proc/{process}/fd")).any(is_shared)
}

/// False for one end of a pair of sockets, which no other process can reach.
fn has_address(process: u32, inode: &str) -> bool {
    let table = read(format!("/proc/{process}/net/unix"));
    // The seventh column is the inode, and a path follows if there is one.
    !(table.lines()).any(|line| line.split_whitespace().skip(6).eq([inode]))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_large_table_is_touched_and_held() {
        let process = std::process::id();
        assert!(forget_usage(process) && !forget_usage(0));
        let _table = std::hint::black_box(vec![1_u8; 64 << 20]);
        let usage = usage(process).unwrap();
        assert!(usage.touched > 64e6 && usage.held > 64e6, "{usage:?}");
    }

    #[test]
    fn a_process_touches_the_outside_by_writing_or_by_what_it_holds_open() {
        use std::io::Read;
        use std::os::fd::OwnedFd;
        use std::os::unix::net::UnixStream;

        let directory = tempfile::tempdir().unwrap();
        let touches = |script: &str, held: Stdio| {
            let mut child = Command::new("sh")
                .args(["-c", &format!("{script}; echo; read line")])
                .current_dir(&directory)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(held)
                .spawn()
                .unwrap();
            child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            let touches = touches_outside(child.id(), 1);
            child.wait().unwrap();
            touches
        };
        assert!(!touches(": > file; exec 5< file", Stdio::null()));
        assert!(touches("echo data > file", Stdio::null()));
        assert!(touches("exec 5>> file", Stdio::null()));
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        assert!(touches(":", OwnedFd::from(port).into()));
        assert!(!touches(
            ":",
            OwnedFd::from(UnixStream::pair().unwrap().0).into()
        ));
    }
}
