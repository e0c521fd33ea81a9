//! The same random seeds on both sides of a comparison.
//!
//! `RandomState`, `rand` and the like get their seeds from the C library's `getrandom`. This one
//! stands in front of it. It always makes the real call, so that its cost stays in the measurement, and
//! only in a worker that has the variable `SEED` does it then replace the bytes. Any program that depends
//! on testing-b may link this, and must keep its randomness.

use std::ffi::{CStr, c_uint, c_void};
use std::fs::File;
use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use testing_b_protocol::variables;

/// A shorter request that must be secure is not for a seed. It may be for an id, such as a UUID, which
/// the sides must not share.
const SHORTEST_SEED: usize = 32;

type GetRandom = unsafe extern "C" fn(*mut c_void, usize, c_uint) -> isize;

/// Defines `getrandom` as a weak symbol, since a program may have its own. Stable Rust has no
/// attribute for that.
macro_rules! define_getrandom {
    ($jump:literal) => {
        std::arch::global_asm!(
            ".pushsection .text.getrandom,\"ax\",%progbits",
            ".weak getrandom",
            ".type getrandom,%function",
            ".p2align 2",
            "getrandom:",
            $jump,
            ".popsection",
            sym seeded_getrandom,
        );
    };
}

#[cfg(target_arch = "x86_64")]
define_getrandom!("jmp {}");
// The hint marks a place that a call through a pointer may land on.
#[cfg(target_arch = "aarch64")]
define_getrandom!("hint 34; b {}");

/// Has the linker take this module.
pub(crate) fn link_seeded_random() {
    std::hint::black_box(seeded_getrandom as GetRandom);
}

/// Nothing here allocates, since an allocator may be the caller.
#[inline(never)]
#[unsafe(link_section = testing_b_protocol::boundary!())]
unsafe extern "C" fn seeded_getrandom(buffer: *mut c_void, length: usize, flags: c_uint) -> isize {
    static SETTINGS: OnceLock<(GetRandom, Option<u64>)> = OnceLock::new();
    /// The calls so far, of each kind. A side that asks once more for one keeps the other's seeds.
    static CALLS: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

    let seed = || seed_from_environment().filter(|_| is_worker());
    let (real, seed) = *SETTINGS.get_or_init(|| (real_getrandom(), seed()));
    // SAFETY: the caller upholds the contract of `getrandom`.
    let filled = unsafe { real(buffer, length, flags) };
    // These are the flags with which std asks for the keys of a `RandomState`.
    let is_for_hashing = flags & (libc::GRND_INSECURE | libc::GRND_NONBLOCK) != 0;
    let seed = seed.filter(|_| is_for_hashing || length >= SHORTEST_SEED);
    if let (Some(seed), Ok(filled @ 1..)) = (seed, usize::try_from(filled)) {
        let call = CALLS[usize::from(is_for_hashing)].fetch_add(1, Relaxed);
        let mut state = mix(mix(seed) ^ (2 * call + u64::from(is_for_hashing)));
        // SAFETY: the real call has just written this many bytes there.
        let bytes = unsafe { std::slice::from_raw_parts_mut(buffer.cast::<u8>(), filled) };
        for chunk in bytes.chunks_mut(8) {
            state = mix(state);
            chunk.copy_from_slice(&state.to_le_bytes()[..chunk.len()]);
        }
    }
    filled
}

/// A step of SplitMix64.
fn mix(state: u64) -> u64 {
    let x = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// The C library's, which may be quicker than the system call. A static program has only that.
fn real_getrandom() -> GetRandom {
    unsafe extern "C" fn system_call(buffer: *mut c_void, length: usize, flags: c_uint) -> isize {
        // SAFETY: the caller upholds the contract of `getrandom`.
        unsafe { libc::syscall(libc::SYS_getrandom, buffer, length, flags) as isize }
    }
    // SAFETY: the name ends in a zero, and a symbol of that name is null or such a function.
    let next: Option<GetRandom> =
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"getrandom".as_ptr())) };
    next.unwrap_or(system_call)
}

/// Whether the command started this process, with `-worker=VERSION` and `--bench`. Seeds are drawn
/// before the harness has read its flags, and `env::args` would allocate.
fn is_worker() -> bool {
    File::open("/proc/self/cmdline").is_ok_and(has_workers_arguments)
}

/// `arguments` each end in a zero.
fn has_workers_arguments(mut arguments: impl Read) -> bool {
    let (mut has_worker, mut has_bench) = (false, false);
    let (mut piece, mut word, mut length) = ([0; 512], [0; 16], 0);
    while let Ok(count @ 1..) = arguments.read(&mut piece) {
        for &byte in &piece[..count] {
            if byte != 0 {
                word[length.min(word.len() - 1)] = byte;
                length += 1;
                continue;
            }
            let word = word.get(..std::mem::take(&mut length)).unwrap_or_default();
            let version = word.strip_prefix(b"-worker=").unwrap_or_default();
            has_worker |= !version.is_empty() && version.iter().all(u8::is_ascii_digit);
            has_bench |= word == b"--bench";
        }
    }
    has_worker && has_bench
}

fn seed_from_environment() -> Option<u64> {
    let mut name = [0_u8; variables::SEED.len() + 1];
    name[..variables::SEED.len()].copy_from_slice(variables::SEED.as_bytes());
    // SAFETY: the name ends in a zero, and the answer is null or a C string.
    let value = unsafe {
        let value = libc::getenv(name.as_ptr().cast());
        (!value.is_null()).then(|| CStr::from_ptr(value))?
    };
    u64::from_str_radix(value.to_str().ok()?, 16).ok()
}
