//! A program as the linker saw it. A node is an input section, and an edge is a relocation.
//!
//! The linker removes unused code by the same graph, so a missing edge would be a broken program. A
//! node's digest covers its bytes and relocations but no address, so it stays the same wherever the
//! linker puts things.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use object::elf;
use object::read::elf::SectionHeader;
use testing_b_model::note::Obstacle;

use super::effects::Access;
use super::objects::{LE, Objects, Place, Reference, SectionId, Target};
use super::omitted::{self, OwnPaths};
use super::runtime::{self, Role};
use super::system::{self, Machine};

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub(super) enum Kind {
    Code,
    #[default]
    Constant,
    /// A static or a thread-local that can be written.
    State,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Edge {
    /// Where the reference stands in its own node.
    pub(super) at: u64,
    pub(super) node: usize,
}

#[derive(Default)]
pub(super) struct Node<'a> {
    pub(super) kind: Kind,
    /// Without its hash. Empty if the compiler made it up.
    pub(super) name: String,
    pub(super) bytes: &'a [u8],
    pub(super) digest: u64,
    pub(super) edges: Vec<Edge>,
    /// What it can do outside the process, without the help of another node.
    pub(super) access: Access,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Section(SectionId),
    /// A range of a section whose constants the linker takes one by one.
    Constant(SectionId, (usize, usize)),
    /// A global symbol that has no definition, or several.
    Symbol(&'a [u8]),
}

/// The part of a program that the nodes asked for so far lead to.
pub(super) struct Graph<'a> {
    pub(super) machine: Machine,
    pub(super) nodes: Vec<Node<'a>>,
    /// The routines that the unwinder calls. They are the same few for all functions.
    pub(super) personalities: Vec<usize>,
    /// Those of the nodes, then those that are still to be read.
    keys: Vec<Key<'a>>,
    indexes: HashMap<Key<'a>, usize>,
}

pub(super) fn digest(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Adds nodes to a graph.
pub(super) struct Builder<'a, 'b> {
    objects: &'b Objects<'a>,
    paths: &'b OwnPaths,
    pub(super) graph: Graph<'a>,
}

impl<'a, 'b> Builder<'a, 'b> {
    pub(super) fn new(objects: &'b Objects<'a>, machine: Machine, paths: &'b OwnPaths) -> Self {
        let graph = Graph {
            machine,
            nodes: Vec::new(),
            personalities: Vec::new(),
            keys: Vec::new(),
            indexes: HashMap::default(),
        };
        Self {
            objects,
            paths,
            graph,
        }
    }

    /// Adds `target` and all that it leads to, and returns its node.
    pub(super) fn add(&mut self, target: Target<'a>) -> Result<usize, Obstacle> {
        let (node, _) = self.locate(target)?;
        while let Some(&key) = self.graph.keys.get(self.graph.nodes.len()) {
            let node = match key {
                Key::Section(id) => self.read_section(id)?,
                Key::Constant(id, (start, end)) => {
                    let bytes = &self.objects.section(id)?.bytes[start..end];
                    Node {
                        digest: digest(self.paths.blanked(bytes)),
                        bytes,
                        ..Node::default()
                    }
                }
                Key::Symbol(name) => self.read_symbol(name)?,
            };
            self.graph.nodes.push(node);
        }
        Ok(node)
    }

    /// The node of a section that has been added as a whole.
    pub(super) fn node_of(&self, id: SectionId) -> Option<usize> {
        self.graph.indexes.get(&Key::Section(id)).copied()
    }

    /// The node that `target` lies in, and how far into it.
    fn locate(&mut self, target: Target<'a>) -> Result<(usize, u64), Obstacle> {
        let (key, offset) = match target {
            Target::Local(Place { section, offset }) => {
                match self.objects.section(section)?.constant_at(offset) {
                    Some(range) => (Key::Constant(section, range), offset - range.0 as u64),
                    None => (Key::Section(section), offset),
                }
            }
            Target::Global(name) => match self.objects.definitions_of(name) {
                &[place] => return self.locate(Target::Local(place)),
                _ => (Key::Symbol(name), 0),
            },
            Target::Number(number) => (Key::Symbol(b""), number),
        };
        let Graph { keys, indexes, .. } = &mut self.graph;
        let node = *indexes.entry(key).or_insert_with(|| {
            keys.push(key);
            keys.len() - 1
        });
        Ok((node, offset))
    }

    /// The edges for `references`, and a digest of all about them but the nodes that they lead to.
    fn follow(&mut self, references: &[Reference<'a>]) -> Result<(Vec<Edge>, u64), Obstacle> {
        let (mut edges, mut shape) = (Vec::with_capacity(references.len()), 0);
        for it in references {
            let (node, offset) = self.locate(it.target)?;
            edges.push(Edge { at: it.at, node });
            shape = digest((shape, it.at, it.kind, offset.wrapping_add_signed(it.addend)));
        }
        Ok((edges, shape))
    }

    fn read_section(&mut self, id: SectionId) -> Result<Node<'a>, Obstacle> {
        let section = self.objects.section(id)?;
        let name = plain_name(self.objects.symbol_in(id)?);
        let mut references = self.objects.references(id)?;
        let kind = if section.has(elf::SHF_EXECINSTR) {
            Kind::Code
        } else if section.has(elf::SHF_WRITE) && !is_written_by_loader(section.name, &name) {
            Kind::State
        } else {
            Kind::Constant
        };
        if kind == Kind::Constant
            && name.is_empty()
            && omitted::is_location(self.objects, section.bytes, &references)
        {
            return Ok(Node::default());
        }
        let mut access = Access::NONE;
        if kind == Kind::Code {
            access =
                system::access_of_function(&name, section.bytes, &references, self.graph.machine);
            for reference in self.objects.unwinding(id)? {
                match reference.target {
                    Target::Local(_) => references.push(Reference { at: 0, ..reference }),
                    personality => {
                        let (node, _) = self.locate(personality)?;
                        let known = &mut self.graph.personalities;
                        known.extend((!known.contains(&node)).then_some(node));
                    }
                }
            }
        }
        let (edges, shape) = self.follow(&references)?;
        // Two statics that start alike are still not the same one.
        let identity = (kind == Kind::State).then_some(&name);
        let layout = (section.size(), section.header.sh_addralign(LE));
        let bytes = self.paths.blanked(section.bytes);
        Ok(Node {
            digest: digest((kind, identity, layout, bytes, shape)),
            role: runtime::role(kind, &name, section.name),
            bytes: section.bytes,
            kind,
            name,
            edges,
            access,
        })
    }

    /// A symbol leads to each of its definitions, since the linker may have chosen any.
    fn read_symbol(&mut self, symbol: &'a [u8]) -> Result<Node<'a>, Obstacle> {
        let mut places = self.objects.definitions_of(symbol).to_vec();
        // The linker defines these as the bounds of a list, which it gathers from all objects.
        if let Some(list) = (symbol.strip_prefix(b"__start_")).or(symbol.strip_prefix(b"__stop_")) {
            for section in self.objects.sections() {
                let is_member = self.objects.section(section)?.name == list;
                places.extend(is_member.then_some(Place { section, offset: 0 }));
            }
        }
        let references = Vec::from_iter(places.iter().map(|&place| Reference {
            at: 0,
            kind: 0,
            target: Target::Local(place),
            addend: 0,
        }));
        let (edges, shape) = self.follow(&references)?;
        let (name, is_import) = (plain_name(symbol), places.is_empty());
        Ok(Node {
            digest: digest((is_import.then_some(symbol), shape)),
            access: match is_import {
                true => system::access_of_import(&name),
                false => Access::NONE,
            },
            name,
            edges,
            ..Node::default()
        })
    }
}

/// Whether a section is writable only so that the loader can put addresses in it.
fn is_written_by_loader(section: &[u8], symbol: &str) -> bool {
    section.starts_with(b".data.rel.ro")
        || symbol.starts_with("_rust_extern_with_linkage_")
        || symbol.starts_with("DW.ref.")
}

fn plain_name(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    match [
        ".L",
        "anon.",
        "alloc_",
        "vtable.",
        "switch.table.",
        "GCC_except_table",
    ]
    .iter()
    .any(|start| symbol.starts_with(start))
    {
        true => String::new(),
        false => format!("{:#}", rustc_demangle::demangle(&symbol)),
    }
}
