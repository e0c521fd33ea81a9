//! One side's whole program: its graph, and every way into it.

use foldhash::{HashMap, HashSet};
use object::elf;
use object::read::elf::SectionHeader;
use testing_b_model::note::Obstacle;

use super::executable::{Executable, Symbol};
use super::graph::{Builder, Graph, Kind};
use super::objects::{Definition, LE, Objects, Place, Target};
use super::omitted::{self, OwnPaths};
use super::runtime::Role;

/// The starts of the names of the sections that list what runs before or after `main`.
const CONSTRUCTORS: [&str; 5] = [
    ".preinit_array",
    ".init_array",
    ".ctors",
    ".fini_array",
    ".dtors",
];
/// The starts of the names of the sections that hold a string literal without a zero at its end.
const MADE_UP: [&str; 4] = [
    ".rodata..L",
    ".rodata.anon.",
    ".rodata.alloc_",
    ".rodata.cst",
];
/// In the vtable of an `FnMut`: where its size stands, and its last word, which is the closure's code.
const SIZE_AT: u64 = 8;
const CALL_AT: u64 = 32;

pub(super) struct Program<'a> {
    pub(super) graph: Graph<'a>,
    pub(super) main: usize,
    /// What runs although `main` does not call it: constructors, and what shared libraries may call.
    pub(super) unasked: Vec<usize>,
    /// The constructors that only tell the harness of a benchmark.
    registrations: Vec<usize>,
    /// What the linker kept although nothing here leads to it, in order of name.
    pub(super) strays: Vec<usize>,
    /// The compiler's constants that nothing leads to. Code may have one's bytes in pieces, as operands.
    pub(super) loose_constants: Vec<&'a [u8]>,
    /// By a function's name and size, its nodes. Several objects may each have a copy.
    functions: HashMap<(&'a [u8], u64), Vec<usize>>,
    /// By a function's node, the constants that may be vtables with it as their last word.
    vtables: HashMap<usize, Vec<usize>>,
}

/// Where a scope's code starts.
pub(super) struct Root {
    /// One of these is it.
    pub(super) nodes: Vec<usize>,
    /// Whether they hold nothing else.
    pub(super) is_apart: bool,
}

impl<'a> Program<'a> {
    pub(super) fn new(
        objects: &Objects<'a>,
        executable: &Executable<'a>,
        paths: &OwnPaths,
    ) -> Result<Self, Obstacle> {
        let kept = kept_definitions(objects, executable)?;
        let mut builder = Builder::new(objects, executable.machine, paths);
        let main = builder.add(Target::Global(b"main"))?;
        let whole = |section| Target::Local(Place { section, offset: 0 });

        let (mut lists, mut retained) = (Vec::new(), Vec::new());
        for id in objects.sections() {
            let section = objects.section(id)?;
            if (CONSTRUCTORS.iter()).any(|start| section.name.starts_with(start.as_bytes())) {
                lists.push((section.name, builder.add(whole(id))?));
            } else if section.has(elf::SHF_GNU_RETAIN)
                || section.header.sh_type(LE) == elf::SHT_NOTE
                || matches!(section.name, b".init" | b".fini")
            {
                retained.push(id);
            }
        }
        // The name has the priority.
        lists.sort_by_key(|it| it.0);
        let nodes = &builder.graph.nodes;
        let constructors = lists.iter().flat_map(|it| &nodes[it.1].edges);
        let registers = |&node: &usize| {
            let mut callees = nodes[node].edges.iter().map(|it| &nodes[it.node]);
            callees.any(|it| it.role == Role::Registry)
        };
        let (registrations, mut unasked): (Vec<_>, Vec<_>) =
            constructors.map(|it| it.node).partition(registers);
        for &name in &executable.exports {
            if !objects.definitions_of(name).is_empty() {
                unasked.push(builder.add(Target::Global(name))?);
            }
        }

        let is_reached = |section| builder.node_of(section).is_some();
        let reached = kept.iter().filter(|it| is_reached(it.place.section));
        let reached = HashSet::from_iter(reached.map(|it| it.name));
        let mut strays = Vec::from_iter(retained.into_iter().filter(|&it| !is_reached(it)));
        for definition in kept.iter().filter(|it| !reached.contains(it.name)) {
            let section = objects.section(definition.place.section)?;
            // Linkers keep these beside what is in use, but only a reference could lead into them.
            let is_inert = !section.has(elf::SHF_ALLOC)
                || section.has(elf::SHF_MERGE)
                || section.name.starts_with(b".gcc_except_table");
            strays.extend((!is_inert).then_some(definition.place.section));
        }
        let mut add_named = |id| {
            let node = builder.add(whole(id))?;
            let name = &mut builder.graph.nodes[node].name;
            if name.is_empty() {
                *name = String::from_utf8_lossy(objects.section(id)?.name).into_owned();
            }
            Ok(node)
        };
        let strays = strays.into_iter().map(&mut add_named);
        let mut strays = strays.collect::<Result<Vec<_>, Obstacle>>()?;

        let mut functions = HashMap::<_, Vec<usize>>::default();
        for it in &kept {
            let nodes = functions.entry((it.name, it.size)).or_default();
            nodes.extend(builder.node_of(it.place.section));
        }
        let mut loose_constants = Vec::new();
        for id in objects
            .sections()
            .filter(|&it| builder.node_of(it).is_none())
        {
            let section = objects.section(id)?;
            let is_made_up = |start: &&str| section.name.starts_with(start.as_bytes());
            loose_constants.extend(MADE_UP.iter().any(is_made_up).then_some(section.bytes));
        }
        let mut graph = builder.graph;
        omitted::blank_unused_type_ids(&mut graph);
        let look = |node: usize| {
            let node = &graph.nodes[node];
            (
                &node.name,
                node.digest,
                Vec::from_iter(node.edges.iter().map(|it| it.node)),
            )
        };
        strays.sort_by_key(|&node| (&graph.nodes[node].name, graph.nodes[node].digest));
        strays.dedup_by_key(|node| look(*node));
        Ok(Self {
            vtables: vtables(&graph),
            graph,
            main,
            unasked,
            registrations,
            strays,
            loose_constants,
            functions,
        })
    }

    /// Where the user's part of `main` starts. With LTO, the standard library's start-up is inlined
    /// into `main`, but what that calls never is.
    pub(super) fn users_main(&self) -> Vec<usize> {
        let nodes = &self.graph.nodes;
        let targets = nodes[self.main].edges.iter().map(|it| it.node);
        let called = Vec::from_iter(targets.filter(|&it| nodes[it].kind == Kind::Code));
        let is_start_up = |&it: &usize| nodes[it].name.contains("::__rust_begin_short_backtrace");
        match called.iter().any(is_start_up) {
            true => called,
            false => vec![self.main],
        }
    }

    /// These lead to all that the linker kept.
    pub(super) fn all_roots(&self) -> Vec<usize> {
        let personalities = &self.graph.personalities;
        let lists = [
            &self.unasked,
            &self.registrations,
            personalities,
            &self.strays,
        ];
        let others = lists.into_iter().flatten().copied();
        others.chain([self.main]).collect()
    }

    /// `address` is that of a function, or of a closure's vtable.
    pub(super) fn root(&self, executable: &Executable<'a>, address: u64) -> Option<Root> {
        let nodes = &self.graph.nodes;
        let function_at = |address| {
            let copies = |it: &Symbol<'a>| {
                let (copies, size) = (self.functions.get(&(it.name, it.size)), it.size);
                copies.into_iter().flatten().map(move |&node| (node, size))
            };
            Vec::from_iter(executable.functions_at(address).flat_map(copies))
        };
        let mut found = function_at(address);
        if found.is_empty() {
            let size = executable
                .word(address.checked_add(SIZE_AT)?)?
                .to_le_bytes();
            let code = function_at(executable.word(address.checked_add(CALL_AT)?)?);
            let vtables = code.iter().filter_map(|it| self.vtables.get(&it.0));
            let fits = |node: &&usize| nodes[**node].bytes[SIZE_AT as usize..].starts_with(&size);
            found.extend(vtables.flatten().filter(fits).map(|&it| (it, CALL_AT + 8)));
        }
        found.sort_unstable();
        found.dedup();
        (!found.is_empty()).then(|| Root {
            is_apart: (found.iter()).all(|&(node, size)| nodes[node].bytes.len() as u64 == size),
            nodes: found.into_iter().map(|it| it.0).collect(),
        })
    }
}

/// The inputs' symbols whose names the executable has.
fn kept_definitions<'a>(
    objects: &Objects<'a>,
    executable: &Executable<'a>,
) -> Result<Vec<Definition<'a>>, Obstacle> {
    let mut is_defined = HashMap::from_iter(executable.symbols.iter().map(|it| (it.name, false)));
    if !is_defined.contains_key(&b"main"[..]) {
        return Err(Obstacle::Stripped);
    }
    let mut is_kept =
        |it: &Definition<'a>| is_defined.get_mut(it.name).map(|it| *it = true).is_some();
    let kept = Vec::from_iter(objects.definitions().filter(|it| is_kept(it)));
    // What else it has must be the system's. Rust code would mean that an input was missed.
    let is_missed = |it: &Symbol<'a>| {
        it.is_function
            && !is_defined[it.name]
            && rustc_demangle::try_demangle(&String::from_utf8_lossy(it.name)).is_ok()
    };
    match executable.symbols.iter().any(is_missed) || !is_defined[&b"main"[..]] {
        true => Err(Obstacle::Linking),
        false => Ok(kept),
    }
}

fn vtables(graph: &Graph<'_>) -> HashMap<usize, Vec<usize>> {
    let mut vtables = HashMap::<_, Vec<usize>>::default();
    for (index, node) in graph.nodes.iter().enumerate() {
        if node.kind == Kind::Constant && node.bytes.len() as u64 >= CALL_AT + 8 {
            for edge in node.edges.iter().filter(|it| it.at == CALL_AT) {
                vtables.entry(edge.node).or_default().push(index);
            }
        }
    }
    vtables
}
