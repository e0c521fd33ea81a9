//! Benchmarks that run well without a profiler, and that one can easily crash or hang.

use std::alloc::{self, Layout};
use std::arch::asm;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{ptr, thread};

use testing_b::{B, Suite, black_box};

use crate::fixture::burn;
use crate::{BOTH, Run};

/// A multiple of every page size.
const BLOCK: usize = 64 << 10;

pub(crate) fn add_to(suite: Suite<'static>) -> Suite<'static> {
    suite
        .benchmark("BenchmarkCramped", cramped)
        .benchmark("BenchmarkUnmapped", unmapped)
        .benchmark("BenchmarkFork", fork)
}

#[test]
fn two_kib_of_stack_are_enough_on_any_thread() {
    for rate in [250, 5000] {
        let run = Run::new(&format!("-bench=Cramped {BOTH} -cpuprofilerate={rate}")).exits(0);
        let profile = run.profile("p");
        assert!(profile.sum("cpu", |it| it.frames[0].is("spin")) > 0);
        let is_coroutines =
            |it: &crate::decode::Sample| it.frames[0].function.ends_with("allocate");
        assert_eq!(profile.sum("alloc_objects", is_coroutines), 2);
    }
}

#[test]
fn memory_that_was_unmapped_since_the_last_sample_is_not_read() {
    let run = Run::new(&format!("-bench=Unmapped {BOTH}")).exits(0);
    assert_eq!(run.profile("p").sum("alloc_objects", |_| true), 2);
}

#[test]
fn a_forked_child_can_allocate_while_another_thread_is_being_sampled() {
    let run = Run::new(&format!("-bench=Fork -benchtime=200x {BOTH}")).exits(0);
    assert!(run.profile("p").sum("alloc_objects", |_| true) > 0);
}

/// Three blocks of memory, of which the first faults when it is touched.
fn guarded_memory() -> *mut u8 {
    let (access, kind) = (
        libc::PROT_READ | libc::PROT_WRITE,
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
    );
    // SAFETY: the mapping is new, and nothing else uses it.
    unsafe {
        let memory = libc::mmap(ptr::null_mut(), 3 * BLOCK, access, kind, -1, 0);
        assert_eq!(libc::mprotect(memory, BLOCK, libc::PROT_NONE), 0);
        memory.cast()
    }
}

/// Calls `function` on another stack, as a coroutine does.
///
/// The unwinding rules do not know of the switch. Where they count from the stack pointer, they put
/// this function's caller 16 KiB above `top`.
#[inline(never)]
fn on_stack(top: *mut u8, function: extern "C" fn()) {
    black_box(&[black_box(0_u8); 16 << 10]);
    // SAFETY: each caller has mapped the memory below `top`, and the old stack comes back.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "mov r12, rsp", "mov rsp, rsi", "call rdx", "mov rsp, r12",
            in("rsi") top, in("rdx") function, out("r12") _, clobber_abi("C"),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "mov x20, sp", "mov sp, x1", "blr x2", "mov sp, x20",
            in("x1") top, in("x2") function, out("x20") _, clobber_abi("C"),
        );
    }
}

#[inline(never)]
extern "C" fn allocate() {
    let layout = Layout::new::<u64>();
    // SAFETY: the layout is not empty, and the block is released with it.
    unsafe { alloc::dealloc(black_box(alloc::alloc(layout)), layout) };
}

fn cramped(b: &mut B) {
    extern "C" fn work() {
        allocate();
        burn(Duration::from_millis(60));
    }
    let coroutine = || {
        // The C library needs more for a thread's first allocation.
        black_box(Box::new(0));
        on_stack(guarded_memory().wrapping_add(BLOCK + 2048), work);
    };
    b.iter(|| {
        coroutine();
        thread::spawn(coroutine).join().unwrap();
    });
}

fn unmapped(b: &mut B) {
    let top = guarded_memory().wrapping_add(2 * BLOCK);
    b.iter(|| {
        on_stack(top, allocate);
        // SAFETY: nothing uses the block above the stack.
        assert_eq!(unsafe { libc::munmap(top.cast(), BLOCK) }, 0);
        on_stack(top, allocate);
    });
}

fn fork(b: &mut B) {
    let is_over = AtomicBool::new(false);
    let mut status = 0;
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                allocate();
            }
        });
        while b.looping() {
            allocate();
            // SAFETY: the C library's allocator works after a fork, and the child does no more.
            unsafe {
                match libc::fork() {
                    0 => {
                        // Ends a child that hangs.
                        libc::alarm(60);
                        allocate();
                        libc::_exit(0)
                    }
                    child => libc::waitpid(child, &mut status, 0),
                };
            }
            if status != 0 {
                b.error(format!("a child ended with the status {status}"));
                break;
            }
        }
        is_over.store(true, Relaxed);
    });
}
