//! How a change comes to each scope of two suites.

use std::iter;

use foldhash::HashMap;
use testing_b_model::{Both, Route, Side};

use super::Surroundings;
use super::difference::Differ;
use super::effects::Access;
use super::graph::digest;
use super::history::{History, Player};
use super::suite::{Scope, Suite};

/// With more scopes than this, any earlier benchmark is taken to leave state.
const MOST_STATE_SOURCES: usize = 100;

/// How a change comes to a scope.
#[derive(Clone, Copy, Debug)]
pub(super) struct Path<'a> {
    pub(super) route: Route,
    /// Over how many calls or pointers.
    pub(super) distance: u32,
    /// The name of what differs. Empty if it has none.
    pub(super) through: &'a str,
}

impl<'a> Path<'a> {
    pub(super) fn new(route: Route, through: &'a str) -> Self {
        Self {
            route,
            distance: 0,
            through,
        }
    }
}

pub(super) struct Findings<'a> {
    suites: &'a Both<Suite<'a>>,
    /// By the key of each scope that both sides have. What comes by state is not in it.
    paths: HashMap<u64, Option<Path<'a>>>,
    histories: Both<History>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(
        suites: &'a Both<Suite<'a>>,
        differ: &mut Differ<'a>,
        surroundings: &'a Surroundings,
    ) -> Self {
        let in_base = HashMap::from_iter(suites.base.scopes.iter().map(|it| (it.key, it)));
        let mut paths = HashMap::<u64, Option<Path<'a>>>::default();
        for head in &suites.head.scopes {
            let Some(&base) = in_base.get(&head.key) else {
                continue;
            };
            let scopes = Both::new(base, head);
            let own = differ.difference(scopes.map(|it| &it.roots[..]), scopes.map(|it| &it.stops));
            let own = own.map(|it| Path {
                route: Route::Code,
                distance: it.distance,
                through: it.name,
            });
            let mut parent = (head.parent).and_then(|index| paths[&suites.head.scopes[index].key]);
            if let Some(path) = parent.as_mut().filter(|it| it.route == Route::Code) {
                path.route = Route::Setup;
            }
            let access = base.effects.access | head.effects.access;
            let path = own.or(parent).or(from_outside(surroundings, access));
            paths.insert(head.key, path);
        }
        let histories = Both::from_fn(|side| {
            let players = suites[side].scopes.iter().map(|scope| {
                let has_changed = !matches!(paths.get(&scope.key), Some(None));
                Player {
                    identity: digest((scope.key, has_changed.then_some(side))),
                    has_changed,
                    effects: &scope.effects,
                    captures: scope.captures,
                    children: &scope.children,
                }
            });
            History::new(&Vec::from_iter(players))
        });
        Self {
            suites,
            paths,
            histories,
        }
    }

    /// `None` if no change reaches the benchmark that has these names.
    pub(super) fn path(&self, names: Both<&str>) -> Option<Path<'a>> {
        let Both {
            base: Some(&base),
            head: Some(&head),
        } = Both::from_fn(|side| self.suites[side].by_name.get(names[side]))
        else {
            return Some(Path::new(Route::Unknown, ""));
        };
        let (indexes, key) = (Both::new(base, head), self.suites.head.scopes[head].key);
        // It has moved to another parent.
        if key != self.suites.base.scopes[base].key {
            return Some(Path::new(Route::Setup, ""));
        }
        let origin = |side: Side| {
            let scope = self.histories[side].changed_source(indexes[side])?;
            Some(self.suites[side].scopes[scope].name)
        };
        let inherits = self.histories.base.digest(base) != self.histories.head.digest(head);
        self.paths[&key].or(inherits.then(|| {
            let name = origin(Side::Head).or(origin(Side::Base));
            Path::new(Route::Earlier, name.unwrap_or_default())
        }))
    }

    /// The earlier benchmarks that may leave state for the one called `name`, where that is known.
    /// With `runs_every_setup`, a function that declares benchmarks runs although none of them does.
    pub(super) fn state_sources(
        &self,
        side: Side,
        name: &str,
        runs_every_setup: bool,
    ) -> Option<Vec<String>> {
        let scopes = &self.suites[side].scopes;
        let own = *self.suites[side].by_name.get(name)?;
        let mut sources = self.histories[side].sources(own, MOST_STATE_SOURCES)?;
        for around in iter::successors(Some(own), |&it| scopes[it].parent) {
            sources.remove(&around);
        }
        let is_needed = |it: &&Scope<'_>| it.children.is_empty() || !runs_every_setup;
        let first_within = |scope: &Scope<'_>| {
            let within = iter::successors(Some(scope), |it| Some(&scopes[*it.children.first()?]));
            within.last().map(|it| it.name.to_owned())
        };
        let needed = sources.into_iter().map(|it| &scopes[it]).filter(is_needed);
        let mut names = Vec::from_iter(needed.filter_map(first_within));
        names.dedup();
        Some(names)
    }
}

/// How a change outside the program comes to code that has `access`.
fn from_outside(surroundings: &Surroundings, access: Access) -> Option<Path<'_>> {
    let ways = [
        (
            Access::NONE,
            Route::Environment,
            surroundings.variable.as_deref(),
        ),
        (
            Access::NONE,
            Route::Program,
            surroundings.library.as_deref(),
        ),
        (Access::STARTS, Route::Program, Some("")),
        (Access::OPENS, Route::File, surroundings.file.as_deref()),
        (
            Access::LISTS,
            Route::File,
            surroundings.unnamed_file.as_deref(),
        ),
    ];
    let mut open = ways.into_iter().filter(|it| access.has(it.0));
    open.find_map(|(_, route, through)| Some(Path::new(route, through?)))
}
