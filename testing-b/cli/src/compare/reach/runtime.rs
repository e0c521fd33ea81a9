//! What is known by name, of the standard library, the harness and the C library.

use super::effects::Access;
use super::image::Kind;

/// Where a panic or an abort begins. What follows is the standard library's alone, and leads to most
/// of it.
const FAILURES: [&str; 8] = [
    "core::panicking::panic_fmt",
    "core::panicking::panic_nounwind_fmt",
    "__rustc::rust_begin_unwind",
    "__rustc::rust_panic",
    "std::panicking::panic_with_hook",
    "std::panicking::rust_panic_with_hook",
    "std::alloc::rust_oom",
    "alloc::alloc::handle_alloc_error",
];
/// The starts of the names of the functions that set a run going. They lead to all of the harness,
/// whereas what is timed of it is reached from the benchmarks.
const STARTING_A_RUN: [&str; 3] = [
    "testing_b::entry::job::",
    "testing_b::entry::flags::",
    "testing_b::entry::adopt::begin",
];
/// The starts of the names of functions that keep no state of a benchmark's, and that have no code of
/// the user's inlined but the allocator.
const SERVICES: [&str; 18] = [
    "testing_b::drive::",
    "testing_b::entry::",
    "testing_b::go::",
    "testing_b::measure::",
    "testing_b::platform::",
    "testing_b::run::pools::",
    "testing_b::run::output::",
    "testing_b::run::record::",
    "testing_b::run::outline::",
    "testing_b_protocol::",
    "__rustc::",
    "std::rt::lang_start_internal",
    "std::io::stdio::",
    "std::sys::random::",
    "std::sys::thread::",
    "std::sys::pal::unix::stack_overflow::",
    "std::thread::functions::available_parallelism",
    "std::backtrace::",
];
/// Those among them that do take a closure of the user's.
const CALLING_BACK: [&str; 5] = [
    "::iter_custom",
    "::untimed",
    "::as_root",
    "::allocs_per_run",
    "::run_benchmark",
];
/// Services whose names have no path: the ways into allocators, and the harness's source of seeds.
const PLAIN_SERVICES: [&str; 5] = ["__rust_", "__wrap_", "_rjem_", "mi_", "getrandom"];
/// The crates whose statics every benchmark may use: locks, counters, seeds and thread pools.
const SERVING_CRATES: [&str; 7] = [
    "std",
    "core",
    "std_detect",
    "__rustc",
    "testing_b",
    "rayon_core",
    "crossbeam_epoch",
];

/// Imports that neither read nor leave anything outside the process. A function of the mathematical
/// library also stands for its `f` and `l` forms, and a `*` for any ending.
const QUIET: &str = "mem* bcmp bzero str* __mem* __str* __xpg_strerror_r malloc calloc realloc free \
    posix_memalign aligned_alloc malloc_usable_size mmap* munmap mremap mprotect madvise abort exit \
    _exit __errno_location __stack_chk_fail __assert_fail __cxa_* __tls_get_addr _Unwind_* _ITM_* \
    __gmon_start__ __gxx_personality_v0 _Zn* _Zd* __ctype_* pthread_* sched_* sig* syscall dlsym \
    clock_* nanosleep getrandom getauxval gettid getpid getrusage sysconf gnu_get_libc_version poll \
    close read readv pread* lseek* fstat* fcntl* isatty environ qsort snprintf \
    sin cos tan asin acos atan atan2 sincos sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log \
    log2 log10 log1p pow sqrt cbrt hypot fma fmod fmin fmax fdim floor ceil round roundeven rint \
    nearbyint trunc ldexp frexp erf erfc tgamma lgamma*";
const READING: &str = "open open64 openat* stat* lstat* readlink realpath getcwd getenv";
const LISTING: &str = "opendir fdopendir readdir* closedir dirfd";
const WRITING: &str = "write writev pwrite*";
const STARTING: &str = "exec* posix_spawn* pidfd_spawn* system popen dlopen dlmopen";

/// Whether a function's code says nothing about speed. A `TypeId` follows its crate's version.
pub(super) fn has_no_bearing(name: &str) -> bool {
    let owners = [
        " as core::any::Any>",
        " as core::error::Error>",
        "core::error::Error",
    ];
    let owner = name.strip_suffix("::type_id");
    FAILURES.contains(&name)
        || STARTING_A_RUN.iter().any(|start| name.starts_with(start))
        || owner.is_some_and(|it| owners.iter().any(|end| it.ends_with(end)))
}

/// Whether all benchmarks may use this function or static without sharing anything by it.
pub(super) fn serves_all(kind: Kind, name: &str) -> bool {
    // A destructor counts as its type's.
    let path = (name
        .strip_prefix("core::ptr::drop_in_place")
        .unwrap_or(name))
    .trim_start_matches(['<', ':'])
    .trim_start_matches("core::option::Option<");
    match kind {
        Kind::Code if !path.contains("::") => PLAIN_SERVICES.iter().any(|it| path.starts_with(it)),
        Kind::Code if CALLING_BACK.iter().any(|it| path.contains(it)) => false,
        Kind::Code => SERVICES.iter().any(|start| path.starts_with(start)),
        Kind::State => (path.split_once("::")).is_some_and(|(it, _)| SERVING_CRATES.contains(&it)),
        Kind::Constant => false,
    }
}

/// What a call of a shared library's function can do.
pub(super) fn access_of(import: &str) -> Access {
    let matches = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => import.starts_with(start),
        None => matches!(import.strip_prefix(pattern), Some("" | "f" | "l")),
    };
    let classes = [
        (STARTING, Access::STARTS),
        (LISTING, Access::LISTS),
        (READING, Access::OPENS),
        (WRITING, Access::WRITES),
        (QUIET, Access::NONE),
    ];
    let class = classes
        .iter()
        .find(|(names, _)| names.split(' ').any(matches));
    class.map_or(Access::UNKNOWN, |&(_, access)| access)
}
