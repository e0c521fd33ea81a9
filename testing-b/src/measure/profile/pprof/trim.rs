//! Which frames of a stack are worth a reader's time.

use std::ops::Range;

use super::symbols::Frame;

/// The crates that start threads and call benchmarks.
const SCAFFOLDING: [&str; 6] = ["std", "core", "alloc", "testing_b", "rayon", "rayon_core"];
const HARNESS_SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");

/// `frames` are innermost first. The answer is not empty unless they are.
pub(super) fn worth_showing(frames: &[&Frame], is_heap: bool) -> Range<usize> {
    // A stack with none of the user's code, such as an idle worker's, stays whole.
    let outermost = frames.iter().rposition(|frame| is_users(frame));
    let end = outermost.map_or(frames.len(), |outermost| outermost + 1);
    if !is_heap {
        return 0..end;
    }
    let entry = frames.iter().rposition(|frame| is_allocator_entry(frame));
    let above_allocator = entry.map_or(0, |entry| entry + 1);
    // As Go blames the caller of `new` and `append`, so this blames the caller of `Box` and `Vec`.
    let caller = (above_allocator..frames.len()).find(|&index| !is_in_alloc_crate(frames[index]));
    match caller {
        Some(caller) if caller < end => caller..end,
        Some(caller) => caller..frames.len(),
        None => above_allocator.min(frames.len().saturating_sub(1))..frames.len(),
    }
}

/// The crate of a function, or of a method's type. For `<T as Trait>::f`, that of the trait.
fn crate_of(frame: &Frame) -> &str {
    let path = frame.name.split_once("::").map_or("", |(head, _)| head);
    path.rsplit(['<', '&', ' ']).next().unwrap_or_default()
}

fn is_users(frame: &Frame) -> bool {
    frame.is_in_program
        && !frame.is_in_std()
        && !frame.file.starts_with(HARNESS_SOURCES)
        && !SCAFFOLDING.contains(&crate_of(frame))
        && !is_allocator_entry(frame)
        && !matches!(&*frame.name, "__rust_try" | "main" | "_start")
}

fn is_allocator_entry(frame: &Frame) -> bool {
    let name = frame.name.strip_prefix("__rustc::").unwrap_or(&frame.name);
    matches!(
        name,
        "__rust_alloc" | "__rust_alloc_zeroed" | "__rust_realloc"
    ) || [
        "<testing_b::measure::alloc::CountingAlloc",
        "testing_b::measure::alloc::observe",
        "testing_b::measure::profile::heap::",
    ]
    .iter()
    .any(|prefix| name.starts_with(prefix))
}

fn is_in_alloc_crate(frame: &Frame) -> bool {
    if frame.is_in_std() {
        frame.file.contains("/library/alloc/")
    } else {
        frame.file.is_empty() && crate_of(frame) == "alloc"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trimmed(names: &[&'static str], is_heap: bool) -> Vec<&'static str> {
        let frame = |name: &&str| Frame {
            is_in_program: name.contains("::") || name.starts_with("__rust"),
            ..Frame::named(name)
        };
        let frames: Vec<Frame> = names.iter().map(frame).collect();
        names[worth_showing(&frames.iter().collect::<Vec<_>>(), is_heap)].to_vec()
    }

    #[test]
    fn without_debug_info_names_alone_find_the_users_code() {
        let stack = [
            "testing_b::measure::profile::heap::allocated",
            "testing_b::measure::alloc::observe",
            "__rustc::__rust_realloc",
            "alloc::raw_vec::finish_grow",
            "<T as alloc::vec::spec_from_elem::SpecFromElem>::from_elem",
            "<mine::List as core::clone::Clone>::clone",
            "testing_b::b::B::iter",
            "mine::copy",
            "<&F as core::ops::function::FnMut<A>>::call_mut",
            "__rust_try",
            "rayon_core::registry::main_loop",
            "start_thread",
        ];
        assert_eq!(trimmed(&stack, true), stack[5..8]);
        assert_eq!(trimmed(&stack[2..], false), stack[2..8]);
    }

    #[test]
    fn a_stack_without_the_users_code_keeps_its_root() {
        let stack = [
            "__rust_alloc",
            "rayon_core::registry::main_loop",
            "start_thread",
        ];
        assert_eq!(trimmed(&stack, false), stack);
        assert_eq!(trimmed(&stack, true), stack[1..]);
        assert_eq!(trimmed(&stack[..1], true), stack[..1]);
    }
}
