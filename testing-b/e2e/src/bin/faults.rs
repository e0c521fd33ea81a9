//! Benchmarks that are hard on the process: they fork, exit, spawn, or need a large stack.

use testing_b::{B, benchmark, black_box};

#[benchmark]
fn leaves_early(b: &mut B) {
    b.run("inner", |_| std::process::exit(0));
}

#[benchmark]
fn deep_stack(b: &mut B) {
    b.iter(|| black_box(&mut [1_u8; 20 << 20])[7]);
}

#[benchmark(types = [u8, Vec<u16>], args = [1, 20], benchtime = "3x")]
fn fill<T: Default + Clone>(b: &mut B, size: usize) {
    b.iter(|| vec![T::default(); size]);
}

#[benchmark(args = ["a b", "itoa"].map(String::from), name = "Words", warmup = "1ms")]
fn b(b: &mut B, _label: String) {
    b.iter(|| ());
}

#[benchmark(args = 0..black_box(0))]
fn no_items(b: &mut B, size: usize) {
    b.iter(|| size);
}

#[cfg(unix)]
mod unix {
    use super::*;

    #[benchmark]
    fn forks(b: &mut B) {
        b.iter(|| {
            // SAFETY: the child only writes and exits, and the parent passes a valid pointer.
            unsafe {
                let child = libc::fork();
                libc::write(libc::STDOUT_FILENO, c".".as_ptr().cast(), 1);
                if child == 0 {
                    libc::exit(0);
                }
                let mut status = 0;
                assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
            }
        });
    }

    /// Once nobody empties the pipe, it waits inside `printf`, with the lock of C's standard output.
    #[benchmark]
    fn stuck_in_printf(_: &mut B) {
        loop {
            // SAFETY: the format takes one integer.
            unsafe { libc::printf(c"%5000d\n".as_ptr(), 0) };
        }
    }

    /// Reports the CPU time that its child has used.
    #[benchmark]
    fn spawns(b: &mut B) {
        let script = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done";
        b.iter(|| {
            std::process::Command::new("sh")
                .args(["-c", script])
                .status()
                .unwrap()
        });
        // SAFETY: all zeros is a `rusage`, and the pointer is valid for one write.
        let user = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
            usage.ru_utime
        };
        b.report_metric(
            user.tv_sec as f64 * 1e9 + user.tv_usec as f64 * 1e3,
            "child-ns",
        );
    }
}

testing_b::main!();
