//! One side's tree of scopes, each with its place in the graph.

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;
use testing_b_model::note::Obstacle;
use testing_b_protocol::outline::{Captures, Outline};

use super::effects::{Effects, Walker};
use super::executable::Executable;
use super::graph::digest;
use super::objects::Objects;
use super::omitted::OwnPaths;
use super::program::Program;

pub struct Suite<'a> {
    pub is_dynamic: bool,
    /// One of the linker's inputs is a shared library.
    pub has_shared_library: bool,
    pub(super) program: Program<'a>,
    /// In the order in which they begin. The first is the whole program.
    pub(super) scopes: Vec<Scope<'a>>,
    /// The last scope of each name.
    pub(super) by_name: HashMap<&'a str, usize>,
    /// The nodes that any scope comes to, short of the runtime.
    in_use: Vec<usize>,
}

/// A benchmark, or code that sets up the scopes within it.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub(super) name: &'a str,
    /// Stands for its name and those of its parents.
    pub(super) key: u64,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    pub(super) captures: Captures,
    /// Where its code starts.
    pub(super) roots: Vec<usize>,
    /// Where that of its children does. It only hands them to the harness.
    pub(super) stops: HashSet<usize>,
    pub(super) effects: Effects,
}

impl<'a> Suite<'a> {
    /// From an `executable`, the `files` that it was linked from, and the symbols that were `wrapped` then.
    pub fn read(
        executable: &'a [u8],
        files: &[&'a [u8]],
        wrapped: &[String],
        own_paths: &OwnPaths,
        outline: &'a Outline,
    ) -> Result<Self, Obstacle> {
        let executable = &Executable::parse(executable)?;
        let objects = Objects::parse(files, wrapped)?;
        let program = Program::new(&objects, executable, own_paths)?;
        let main = outline.has_setup.then(|| program.users_main());
        let mut scopes = vec![Scope {
            roots: program
                .unasked
                .iter()
                .copied()
                .chain(main.into_iter().flatten())
                .collect(),
            ..Scope::default()
        }];
        let mut parents = vec![0];
        let mut namesakes = HashMap::<_, u32>::default();
        for listed in &outline.scopes {
            parents.truncate(listed.depth.saturating_add(1));
            let (parent, index) = (parents[parents.len() - 1], scopes.len());
            let address = executable.entry.wrapping_add_signed(listed.offset);
            let root = program.root(executable, address).ok_or(Obstacle::Linking)?;
            let place = (scopes[parent].key, &listed.name);
            let number = namesakes
                .entry(place)
                .and_modify(|it| *it += 1)
                .or_default();
            scopes[parent].children.push(index);
            if root.is_apart {
                scopes[parent].stops.extend(&root.nodes);
            }
            scopes.push(Scope {
                name: &listed.name,
                key: digest((place, number)),
                parent: Some(parent),
                captures: listed.captures,
                roots: root.nodes,
                ..Scope::default()
            });
            parents.push(index);
        }
        let mut walker = Walker::new(&program.graph);
        // The cases of a table share their code.
        let mut of_leaves = HashMap::<Vec<usize>, Effects>::default();
        for scope in &mut scopes {
            let mut walk = || walker.effects(&scope.roots, &scope.stops);
            scope.effects = match scope.stops.is_empty() {
                true => (of_leaves.entry(scope.roots.clone()).or_insert_with(walk)).clone(),
                false => walk(),
            };
        }
        Ok(Self {
            is_dynamic: executable.is_dynamic(),
            has_shared_library: objects.has_shared_library,
            by_name: scopes.iter().map(|it| it.name).zip(0..).collect(),
            in_use: walker.visited(),
            program,
            scopes,
        })
    }

    /// Whether the benchmarks' code or data has `text` in it.
    pub fn mentions(&self, text: &str) -> bool {
        let finder = Finder::new(text);
        self.bytes_in_use().any(|it| finder.find(it).is_some())
    }

    pub fn loose_constants(&self) -> &[&'a [u8]] {
        &self.program.loose_constants
    }

    pub fn bytes_in_use(&self) -> impl Iterator<Item = &[u8]> {
        (self.in_use.iter()).map(|&node| self.program.graph.nodes[node].bytes)
    }
}
