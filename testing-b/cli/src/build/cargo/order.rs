//! An order of functions that puts those which two binaries share at the same addresses in both.
//!
//! Their luck in placement then cancels within each sample, where unrelated orders would only average
//! it out over many. The functions that differ are left to the linker, which shuffles them in after these.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use elf::endian::AnyEndian;
use elf::{ElfBytes, abi};

/// This many of the shared functions are left out too, so that the place of the others varies.
const LEFT_OUT: usize = 16;

/// A binary's symbols, by what another build would have in common with each: the name without its
/// hash, and the size of each function that has the symbol.
type Functions = BTreeMap<(String, Vec<u64>), Vec<String>>;

/// The symbols of `executable`, in the order that `seed` picks for it and `partner`.
pub(super) fn symbols(executable: &Path, partner: &Path, seed: u32) -> Vec<String> {
    let [own, others] = [executable, partner].map(remembered_functions);
    in_order(&own, &others, seed)
}

/// Reading them takes about as long as a link, and a binary is linked in dozens of orders.
fn remembered_functions(executable: &Path) -> Arc<Functions> {
    type Known = BTreeMap<PathBuf, (Option<SystemTime>, Arc<Functions>)>;
    static KNOWN: Mutex<Known> = Mutex::new(BTreeMap::new());
    let built = fs::metadata(executable).and_then(|it| it.modified()).ok();
    let mut known = KNOWN.lock().expect("nothing panics with the lock");
    if known.get(executable).is_none_or(|(then, _)| *then != built) {
        let functions = Arc::new(functions(executable).unwrap_or_default());
        known.insert(executable.to_owned(), (built, functions));
    }
    Arc::clone(&known[executable].1)
}

fn in_order(own: &Functions, others: &Functions, seed: u32) -> Vec<String> {
    let shared = own.iter().flat_map(|(key, symbols)| {
        let count = others.get(key).map_or(0, Vec::len);
        symbols.iter().take(count).cloned()
    });
    let mut shared = Vec::from_iter(shared);
    fastrand::Rng::with_seed(seed.into()).shuffle(&mut shared);
    shared.truncate(shared.len().saturating_sub(LEFT_OUT));
    shared
}

fn functions(executable: &Path) -> Option<Functions> {
    let bytes = fs::read(executable).ok()?;
    let file = ElfBytes::<AnyEndian>::minimal_parse(&bytes).ok()?;
    let (symbols, names) = file.symbol_table().ok()??;
    // Functions that the compiler has merged count once.
    let mut by_address = BTreeMap::new();
    for symbol in symbols
        .iter()
        .filter(|it| it.st_symtype() == abi::STT_FUNC && it.st_size > 0)
    {
        let name = names.get(symbol.st_name as usize).ok()?;
        let named = (
            format!("{:#}", rustc_demangle::demangle(name)),
            name,
            symbol.st_size,
        );
        by_address
            .entry(symbol.st_value)
            .or_insert_with(Vec::new)
            .push(named);
    }
    let mut sizes = BTreeMap::<_, Vec<u64>>::new();
    for (plain, name, size) in by_address.into_values().flat_map(|it| it.into_iter().min()) {
        sizes.entry((plain, name)).or_default().push(size);
    }
    let mut functions = Functions::new();
    for ((plain, name), sizes) in sizes {
        functions
            .entry((plain, sizes))
            .or_default()
            .push(name.to_owned());
    }
    Some(functions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sides_get_one_order_without_the_functions_that_differ() {
        let side = |mark: &str, size_of_first: u64| {
            Functions::from_iter((0..100).map(|number| {
                let size = if number == 0 { size_of_first } else { 16 };
                (
                    (format!("f{number}"), vec![size]),
                    vec![format!("f{number}{mark}")],
                )
            }))
        };
        let base = in_order(&side("", 16), &side("'", 32), 1);
        let head = in_order(&side("'", 32), &side("", 16), 1);
        assert_eq!(Vec::from_iter(base.iter().map(|it| format!("{it}'"))), head);
        assert_eq!(base.len(), 99 - LEFT_OUT);
        assert!(!base.contains(&"f0".to_owned()));
        assert_ne!(base, in_order(&side("", 16), &side("'", 32), 2));
    }
}
