//! The only bytes that are left out when two programs are compared: where the program was built, the
//! places that panics name, and the ids of error types that nothing asks for.

use std::borrow::Cow;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::graph::{Graph, Kind};
use super::objects::{Objects, Reference, Target};
use super::system::Machine;

/// The directories that each side has in another place. What they hold is compared by itself.
#[derive(Default)]
pub struct OwnPaths(Vec<Finder<'static>>);

impl OwnPaths {
    pub fn new<'a>(directories: impl IntoIterator<Item = &'a Path>) -> Self {
        let paths = directories.into_iter().filter(|it| it.parent().is_some());
        let finder = |path: &Path| Finder::new(path.as_os_str().as_encoded_bytes()).into_owned();
        Self(paths.map(finder).collect())
    }

    pub fn blanked<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let mut blanked = Cow::Borrowed(bytes);
        for path in &self.0 {
            for start in path.find_iter(bytes) {
                blanked.to_mut()[start..][..path.needle().len()].fill(b'/');
            }
        }
        blanked
    }
}

/// Whether a constant is a `core::panic::Location`: a file's name, a line and a column.
///
/// A row of a table can have the same fields. But since Rust 1.89 the compiler puts a zero after this
/// name, which its length does not count, and no string literal has one.
pub(super) fn is_location(
    objects: &Objects<'_>,
    bytes: &[u8],
    references: &[Reference<'_>],
) -> bool {
    let ([_, length, _], [], [file @ Reference { at: 0, .. }]) = (
        bytes.as_chunks::<8>().0,
        bytes.as_chunks::<8>().1,
        references,
    ) else {
        return false;
    };
    let place = match file.target {
        Target::Local(place) => place,
        Target::Global(name) => match objects.definitions_of(name) {
            &[place] => place,
            _ => return false,
        },
        Target::Number(_) => return false,
    };
    let offset = place.offset.wrapping_add_signed(file.addend);
    objects.section(place.section).is_ok_and(|section| {
        section.constant_at(offset).is_some_and(|(start, end)| {
            start as u64 == offset
                && (end - start - 1) as u64 == u64::from_le_bytes(*length)
                && section.bytes[start..end].ends_with(b".rs\0")
        })
    })
}

/// Makes the `TypeId`s of error types equal, unless the program can tell them apart.
///
/// The vtable of every `dyn Error` has its type's id, which follows the crate's version. The only use
/// of that id is for a downcast to compare it with a constant. So if neither half of it stands anywhere
/// else in the program, every comparison fails, whatever the id is.
pub(super) fn blank_unused_type_ids(graph: &mut Graph<'_>) {
    // Other processors spread a constant over several instructions, where no search would find it.
    if graph.machine != Machine::X86_64 {
        return;
    }
    let gives_id = |name: &str| {
        name == "core::error::Error::type_id" || name.ends_with(" as core::error::Error>::type_id")
    };
    let (mut ids, mut used_otherwise) = (HashSet::default(), vec![false; graph.nodes.len()]);
    for node in &graph.nodes {
        for edge in &node.edges {
            let target = &graph.nodes[edge.node];
            match gives_id(&node.name) && target.kind == Kind::Constant && target.bytes.len() == 16
            {
                true => _ = ids.insert(edge.node),
                false => used_otherwise[edge.node] = true,
            }
        }
    }
    ids.retain(|&node| !used_otherwise[node] && graph.nodes[node].edges.is_empty());
    let halves = |node: usize| graph.nodes[node].bytes.as_chunks::<8>().0;
    let mut is_found =
        HashMap::from_iter(ids.iter().flat_map(|&it| halves(it)).map(|it| (it, false)));
    // A table of first bytes spares most of the lookups.
    let start = |bytes: &[u8]| usize::from(bytes[0]) << 8 | usize::from(bytes[1]);
    let mut is_start = vec![false; 1 << 16];
    is_found
        .keys()
        .for_each(|half| is_start[start(*half)] = true);
    let others =
        (graph.nodes.iter().enumerate()).filter(|it| !ids.is_empty() && !ids.contains(&it.0));
    for window in others.flat_map(|(_, node)| node.bytes.windows(8)) {
        if is_start[start(window)]
            && let Some(found) = window.first_chunk().and_then(|it| is_found.get_mut(it))
        {
            *found = true;
        }
    }
    ids.retain(|&node| halves(node).iter().all(|half| !is_found[half]));
    ids.into_iter()
        .for_each(|node| graph.nodes[node].digest = 0);
}
