//! One side's tree of scopes, each with its place in the graph.

use foldhash::{HashMap, HashSet};
use testing_b_protocol::outline::Outline;

use super::effects::{Effects, Walker};
use super::graph::{Edge, Graph, digest};
use super::image::Image;
use crate::build::BenchBinary;
use crate::model::note::Obstacle;

pub(super) struct Suite<'a> {
    pub(super) graph: Graph<'a>,
    /// In the order in which they begin. The first is the whole program.
    pub(super) scopes: Vec<Scope<'a>>,
    /// The last scope of each name.
    pub(super) by_name: HashMap<&'a str, usize>,
}

/// A benchmark, or code that sets up the scopes within it.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub(super) name: &'a str,
    /// Stands for its name and those of its parents.
    pub(super) key: u64,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    /// Whether it was given anything of its parent's.
    pub(super) captures: bool,
    /// Where its code starts.
    pub(super) roots: Vec<Edge>,
    /// Where that of its children does. It only hands them to the harness.
    pub(super) stops: HashSet<Edge>,
    pub(super) effects: Effects,
}

impl<'a> Suite<'a> {
    pub(super) fn new(
        image: &'a Image<'a>,
        binary: &'a BenchBinary,
        outline: &'a Outline,
    ) -> Result<Self, Obstacle> {
        let source_root = binary.source_root.as_os_str().as_encoded_bytes();
        let mut graph = Graph::new(image, binary.link_map().as_deref(), source_root);
        let mut root = |address| graph.root(address).ok_or(Obstacle::Linking);

        let constructors = image
            .sections
            .iter()
            .filter(|it| it.name.ends_with("init_array"));
        let mut starts = Vec::from_iter(constructors.map(|it| it.range.start));
        if outline.has_setup {
            starts.push(image.main.ok_or(Obstacle::Stripped)?);
        }
        let mut scopes = vec![Scope {
            roots: starts
                .into_iter()
                .map(&mut root)
                .collect::<Result<_, _>>()?,
            ..Scope::default()
        }];
        let mut parents = vec![0];
        let mut namesakes = HashMap::<_, u32>::default();
        for listed in &outline.scopes {
            parents.truncate(listed.depth.saturating_add(1));
            let (parent, index) = (parents[parents.len() - 1], scopes.len());
            let edge = root(image.entry.wrapping_add_signed(listed.offset))?;
            let place = (scopes[parent].key, &listed.name);
            let number = namesakes
                .entry(place)
                .and_modify(|it| *it += 1)
                .or_default();
            scopes[parent].children.push(index);
            scopes[parent].stops.insert(edge);
            scopes.push(Scope {
                name: &listed.name,
                key: digest((place, number)),
                parent: Some(parent),
                captures: listed.captures,
                roots: vec![edge],
                ..Scope::default()
            });
            parents.push(index);
        }
        let mut walker = Walker::new(&graph);
        for scope in &mut scopes {
            scope.effects = walker.effects(&scope.roots, &scope.stops);
        }
        let by_name = scopes.iter().map(|it| it.name).zip(0..).collect();
        Ok(Self {
            graph,
            scopes,
            by_name,
        })
    }
}
