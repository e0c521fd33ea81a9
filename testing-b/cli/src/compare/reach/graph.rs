//! A program as a graph. A node is a function or a piece of data, and an edge is an address in it.
//!
//! A node's digest covers its bytes with those addresses blanked, so it stays the same wherever the
//! linker puts things.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::code::{self, Usage};
use super::effects::Access;
use super::image::{Image, Kind, Pointer};
use super::pieces::{Pieces, WORD};
use super::runtime;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Edge {
    pub(super) node: usize,
    /// How far into the node it points.
    pub(super) offset: u64,
}

pub(super) struct Node<'a> {
    pub(super) kind: Kind,
    /// Without its hash. Empty if it has no symbol.
    pub(super) name: String,
    pub(super) bytes: &'a [u8],
    pub(super) digest: u64,
    pub(super) edges: Vec<Edge>,
    /// What its imports and system calls can do.
    pub(super) access: Access,
    /// Whether it [serves every benchmark](runtime::serves_all).
    pub(super) is_runtime: bool,
}

/// The part of a program that the addresses given to [`root`](Self::root) lead to.
pub(super) struct Graph<'a> {
    image: &'a Image<'a>,
    pieces: Pieces<'a>,
    /// The sources' directory, which each side has in another place.
    source_root: &'a [u8],
    pub(super) nodes: Vec<Node<'a>>,
    /// Those of the nodes, then those that are still to be read.
    ranges: Vec<Range<u64>>,
    indexes: HashMap<Range<u64>, usize>,
}

/// What is found in a node, besides its plain bytes.
#[derive(Hash)]
enum Mark<'a> {
    Edge {
        offset: u64,
    },
    Location,
    /// An address that is in no section.
    Outside(u64),
    Import(&'a str),
    /// A jump table's entry, from the start of its function.
    Case(u64),
    /// The place of the next mark.
    At(u64),
}

#[derive(Default)]
struct Content<'a> {
    bytes: Vec<u8>,
    marks: Vec<Mark<'a>>,
    edges: Vec<Edge>,
    access: Access,
}

pub(super) fn digest(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl<'a> Graph<'a> {
    pub(super) fn new(image: &'a Image<'a>, map: Option<&str>, source_root: &'a [u8]) -> Self {
        Self {
            image,
            pieces: Pieces::new(image, map),
            source_root,
            nodes: Vec::new(),
            ranges: Vec::new(),
            indexes: HashMap::default(),
        }
    }

    /// Adds what `address` leads to. `None` if it is not in the program.
    pub(super) fn root(&mut self, address: u64) -> Option<Edge> {
        let edge = self.edge(self.pieces.at(address)?, address);
        while let Some(range) = self.ranges.get(self.nodes.len()).cloned() {
            let node = self.read(range);
            self.nodes.push(node);
        }
        Some(edge)
    }

    fn edge(&mut self, piece: Range<u64>, address: u64) -> Edge {
        // A stub is its jump alone, which may come after the address.
        let offset = address.saturating_sub(piece.start);
        let node = *self.indexes.entry(piece).or_insert_with_key(|piece| {
            self.ranges.push(piece.clone());
            self.ranges.len() - 1
        });
        Edge { node, offset }
    }

    fn read(&mut self, range: Range<u64>) -> Node<'a> {
        let kind = self.image.kind(range.start).unwrap_or(Kind::Constant);
        let symbol = self
            .image
            .symbol(range.start)
            .filter(|_| kind != Kind::Constant);
        let name = symbol.map(|it| format!("{:#}", rustc_demangle::demangle(it.mangled)));
        let name = name.unwrap_or_default();
        let bytes = self.image.bytes(range.clone());
        let mut content = Content::default();
        match kind {
            Kind::Code if runtime::has_no_bearing(&name) => {}
            Kind::Code => self.read_code(&range, bytes, &mut content),
            _ if self.pieces.is_relative_table(&range) => {
                for address in code::relative_entries(self.image, range.clone()) {
                    self.refer(address, &mut content);
                }
            }
            _ => self.read_data(&range, bytes, &mut content),
        }
        // Two statics that start alike are still not the same one.
        let identity = (kind == Kind::State).then_some((&name, range.end - range.start));
        Node {
            digest: digest((kind, identity, content.bytes, content.marks)),
            is_runtime: runtime::serves_all(kind, &name),
            edges: content.edges,
            access: content.access,
            kind,
            name,
            bytes,
        }
    }

    fn read_code(&mut self, range: &Range<u64>, bytes: &[u8], content: &mut Content<'a>) {
        let function = code::decode(self.image, range);
        content.bytes = bytes.to_vec();
        if function.has_system_call {
            content.access = Access::UNKNOWN;
        }
        for code::Mention {
            field,
            address,
            usage,
        } in function.mentions
        {
            content.marks.push(Mark::At(field.start as u64));
            content.bytes[field].fill(0);
            match usage {
                Usage::Access(size) if self.image.kind(address) == Some(Kind::Constant) => {
                    content
                        .edges
                        .push(self.edge(address..address + size, address));
                }
                Usage::Address | Usage::Access(_) => self.refer(address, content),
                Usage::JumpTable(cases) => {
                    for case in cases {
                        match (range.start..=range.end).contains(&case) {
                            true => content.marks.push(Mark::Case(case - range.start)),
                            false => self.refer(case, content),
                        }
                    }
                }
            }
        }
    }

    fn read_data(&mut self, range: &Range<u64>, bytes: &[u8], content: &mut Content<'a>) {
        content.bytes = bytes.to_vec();
        for &(address, pointer) in self.image.pointers_in(range.clone()) {
            let offset = address - range.start;
            blank(&mut content.bytes, offset);
            // Other harnesses note where each benchmark is written.
            if self.pieces.file_of_location(address).is_some() {
                blank(&mut content.bytes, offset + 2 * WORD);
            }
            content.marks.push(Mark::At(offset));
            match pointer {
                Pointer::To(target) => self.refer(target, content),
                Pointer::Import(name) => {
                    content.marks.push(Mark::Import(name));
                    content.access |= runtime::access_of(name);
                }
            }
        }
        if !self.source_root.is_empty() {
            for start in memchr::memmem::find_iter(bytes, self.source_root) {
                content.bytes[start..][..self.source_root.len()].fill(b'/');
            }
        }
    }

    fn refer(&mut self, address: u64, content: &mut Content<'a>) {
        content.marks.push(match self.pieces.at(address) {
            None => Mark::Outside(address),
            Some(piece) if self.pieces.is_location(&piece) => Mark::Location,
            Some(piece) => {
                let edge = self.edge(piece, address);
                content.edges.push(edge);
                Mark::Edge {
                    offset: edge.offset,
                }
            }
        });
    }
}

/// Sets the word at `offset` to zero, as far as `bytes` go.
fn blank(bytes: &mut [u8], offset: u64) {
    let word = bytes.iter_mut().skip(offset as usize).take(WORD as usize);
    word.for_each(|byte| *byte = 0);
}
