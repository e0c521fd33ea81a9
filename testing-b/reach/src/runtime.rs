//! The parts of a program that every benchmark uses: the harness, the standard library and the
//! allocator.
//!
//! The harness marks its own boundary. The rest is known by name. If a name changes or a function is
//! inlined, it is taken for the user's code, and more is measured.

use testing_b_protocol::outline;

use super::graph::Kind;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Ordinary,
    /// A function of the harness that does none of a benchmark's work.
    Boundary,
    /// The same, by which a constructor tells the harness of a benchmark.
    Registry,
    /// A function or a static that benchmarks use without sharing anything by it.
    Service,
    /// A service, and a way into the allocator.
    Allocator,
    /// It starts a program. What it sets after the fork is not set in this process.
    Spawn,
    /// A static that services read. To come to it in another way is to change the process.
    Setting,
}

/// The starts of the names of services. None can have code of the user's inlined, but the allocator.
const SERVICES: [&str; 20] = [
    "core::panicking::panic_fmt",
    "core::panicking::panic_nounwind_fmt",
    "__rustc::",
    "std::panicking::panic_with_hook",
    "std::panicking::rust_panic_with_hook",
    "std::alloc::rust_oom",
    "alloc::alloc::handle_alloc_error",
    "std::rt::lang_start_internal",
    "std::rt::cleanup",
    "std::io::stdio::",
    "std::sys::stdio::",
    "std::backtrace::",
    "std::sys::random::",
    "std::sys::thread::",
    "std::sys::pal::unix::stack_overflow::",
    "std::thread::functions::available_parallelism",
    "std::thread::available_parallelism",
    "rayon_core::registry::global_registry",
    "rayon_core::registry::Registry::current",
    "rayon_core::current_num_threads",
];
const ALLOCATOR: [&str; 4] = [
    "__rust_alloc",
    "__rust_alloc_zeroed",
    "__rust_realloc",
    "__rust_dealloc",
];
/// The panic hook, and rayon's global pool.
const SETTINGS: [&str; 2] = ["std::panicking::HOOK", "rayon_core::registry::THE_REGISTRY"];
/// The crates whose other statics are locks, counters, seeds, and what the processor can do.
const SERVING_CRATES: [&str; 8] = [
    outline::HARNESS_CRATE,
    "std",
    "core",
    "__rustc",
    "std_detect",
    "memchr",
    "rayon_core",
    "crossbeam_epoch",
];

pub(super) fn role(kind: Kind, name: &str, section: &[u8]) -> Role {
    if section == testing_b_protocol::boundary!().as_bytes() {
        return Role::Boundary;
    } else if section == testing_b_protocol::boundary!(registry).as_bytes() {
        return Role::Registry;
    } else if name.contains(" as ") && !name.contains(" as std::io::") {
        // Any crate may implement its own trait for a type of the standard library.
        return Role::Ordinary;
    }
    let path = name.replace(['<', '>', '&'], "");
    let first = path.split_once("::").map_or("", |it| it.0);
    let is_allocator = || {
        let is_wrapper = |it: &&str| path.starts_with("__wrap_") && path.ends_with(it);
        ALLOCATOR.contains(&path.trim_start_matches("__rustc::"))
            || ALLOCATOR.iter().any(is_wrapper)
    };
    match kind {
        Kind::Code if is_allocator() => Role::Allocator,
        Kind::Code if path.starts_with("std::sys::process::") && path.ends_with("::spawn") => {
            Role::Spawn
        }
        Kind::Code if SERVICES.iter().any(|start| path.starts_with(start)) => Role::Service,
        Kind::State if SETTINGS.iter().any(|start| path.starts_with(start)) => Role::Setting,
        Kind::State if SERVING_CRATES.contains(&first) => Role::Service,
        _ => Role::Ordinary,
    }
}
