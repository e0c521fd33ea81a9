//! The size of a binary: the code and data that are loaded from its file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::{File, Object, ObjectSection, ObjectSymbol, Section, SectionFlags, SectionKind};

use crate::model::names;
use crate::model::{Both, Cause};
use crate::profile::debug_info::{self, demangled};

/// No more crates, and no more symbols, than this are named.
const MOST_NAMED: usize = 5;
/// What has less of the change than this is not named.
const LEAST_SHARE: f64 = 0.02;

/// A binary or a shared library.
pub(crate) struct Image(Vec<u8>);

/// The bytes that have one name, and for a symbol its address.
#[derive(Clone, Copy, Default)]
struct Part {
    bytes: u64,
    address: Option<u64>,
}

impl Image {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let read = || {
            let bytes = fs::read(path)?;
            File::parse(&*bytes)?;
            anyhow::Ok(Self(bytes))
        };
        read().with_context(|| format!("cannot read the size of {}", path.display()))
    }

    fn file(&self) -> File<'_> {
        File::parse(&*self.0).expect("it was parsed when it was read")
    }

    pub(crate) fn size(&self) -> u64 {
        self.file().sections().map(|it| loaded_bytes(&it)).sum()
    }

    /// Whether both load the same bytes at the same addresses. The build id follows the debug info.
    pub(super) fn loads_as(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|image| {
            let file = image.file();
            let sections = file
                .sections()
                .filter(|it| is_loaded(it) && it.kind() != SectionKind::Note);
            Vec::from_iter(sections.map(|it| (it.address(), it.size(), it.data().ok())))
        });
        own == other
    }

    /// Each symbol, and under a section's name in brackets what no symbol covers there.
    fn parts(&self) -> BTreeMap<String, Part> {
        let (file, mut parts) = (self.file(), BTreeMap::<String, Part>::new());
        let mut symbols =
            Vec::from_iter(file.symbols().filter(|it| it.size() > 0).filter_map(|it| {
                let name = names::stable(&demangled(it.name().ok()?)).into_owned();
                Some((it.section_index()?.0, it.address(), name, it.size()))
            }));
        // Functions that the compiler has merged count once.
        symbols.sort();
        symbols.dedup_by_key(|it| (it.0, it.1));
        for section in file.sections().filter(|it| loaded_bytes(it) > 0) {
            let mut left = loaded_bytes(&section);
            for (_, address, name, bytes) in symbols.iter().filter(|it| it.0 == section.index().0) {
                // A constant's name is a hash, which says nothing and differs between builds.
                if !name.starts_with("anon.") {
                    let part = parts.entry(name.clone()).or_default();
                    (part.bytes, part.address) = (part.bytes + bytes, Some(*address));
                    left = left.saturating_sub(*bytes);
                }
            }
            let name = format!("[{}]", section.name().unwrap_or_default());
            parts.entry(name).or_default().bytes += left;
        }
        parts
    }
}

fn is_loaded(section: &Section<'_, '_>) -> bool {
    match section.flags() {
        SectionFlags::Elf { sh_flags, .. } => sh_flags.contains(object::elf::SHF_ALLOC),
        _ => !matches!(section.kind(), SectionKind::Debug | SectionKind::Other),
    }
}

fn loaded_bytes(section: &Section<'_, '_>) -> u64 {
    let in_file = section.file_range().filter(|_| is_loaded(section));
    in_file.map_or(0, |(_, length)| length)
}

/// The symbols whose size changed most, and the crates, with the bytes that each gained. `root` is
/// where the head's sources lay.
pub(super) fn causes(images: Both<&Image>, root: &Path) -> (Vec<Cause>, Vec<(String, i64)>) {
    let parts = images.map(Image::parts);
    let names = BTreeSet::from_iter(parts.iter().flat_map(BTreeMap::keys));
    let part = |name: &str| {
        parts
            .each_ref()
            .map(|it| it.get(name).copied().unwrap_or_default())
    };
    let gain = |name: &str| part(name).head.bytes as i64 - part(name).base.bytes as i64;
    let change = images.head.size() as i64 - images.base.size() as i64;

    let mut crates = BTreeMap::<&str, i64>::new();
    for name in &names {
        *crates.entry(crate_of(name)).or_default() += gain(name);
    }
    let symbols = largest(names.iter().map(|name| (name.as_str(), gain(name))), change);
    let addresses = symbols
        .iter()
        .map(|it| (part(&it.0).head.address.unwrap_or(0), ""));
    let places = debug_info::frames(&images.head.0, addresses);
    let cause = |((function, _), mut frames): ((String, i64), Vec<debug_info::Frame>)| {
        let Both { base, head } = part(&function);
        let place = head.address.and(frames.pop()).and_then(|frame| {
            let file = Path::new(&frame.file).strip_prefix(root).ok()?;
            Some((file.to_string_lossy().into_owned(), u64::from(frame.line)))
        });
        let (file, line) = place.unzip();
        Cause {
            function,
            file,
            line,
            base: base.bytes as f64,
            head: head.bytes as f64,
            ..Cause::default()
        }
    };
    let causes = symbols.into_iter().zip(places).map(cause).collect();
    (causes, largest(crates.into_iter(), change))
}

/// Those that went the way of the whole `change`, the furthest first.
fn largest<'a>(gains: impl Iterator<Item = (&'a str, i64)>, change: i64) -> Vec<(String, i64)> {
    let mut gains = Vec::from_iter(gains.filter(|it| it.1 as f64 / change as f64 >= LEAST_SHARE));
    gains.sort_by_key(|it| -it.1.abs());
    let named = gains.into_iter().take(MOST_NAMED);
    named.map(|(name, gain)| (name.to_owned(), gain)).collect()
}

/// The first crate in a symbol's name, which for a method is that of its type.
fn crate_of(name: &str) -> &str {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut before_colons = name.match_indices("::").filter_map(|(at, _)| {
        name[..at]
            .rsplit(|c| !is_name(c))
            .next()
            .filter(|it| !it.is_empty())
    });
    match before_colons.next() {
        Some("core" | "alloc" | "std") => "std",
        Some(name) => name,
        None => "[no crate]",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_belongs_to_the_first_crate_in_its_name() {
        for (name, expected) in [
            ("app::TABLE", "app"),
            ("<regex::Regex as core::fmt::Debug>::fmt", "regex"),
            ("<&T as serde::Serialize>::serialize", "serde"),
            ("core::ptr::drop_in_place<app::List>", "std"),
            ("inflate", "[no crate]"),
            ("[.rodata]", "[no crate]"),
        ] {
            assert_eq!(crate_of(name), expected);
        }
    }

    #[test]
    fn only_large_changes_in_the_direction_of_the_whole_are_named() {
        let gains = [("a", 30), ("b", -50), ("c", 119), ("d", 1)];
        let named = |change| {
            Vec::from_iter(
                largest(gains.into_iter(), change)
                    .into_iter()
                    .map(|it| it.0),
            )
        };
        assert_eq!(named(100), ["c", "a"]);
        assert_eq!(named(-10), ["b"]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn the_parts_of_a_binary_add_up_to_its_size() {
        let image = Image::read(&std::env::current_exe().unwrap()).unwrap();
        let parts: u64 = image.parts().values().map(|it| it.bytes).sum();
        assert_eq!(parts, image.size());
        assert!(image.size() < image.0.len() as u64);
    }
}
