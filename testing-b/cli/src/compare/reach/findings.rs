//! How a change comes to each scope of two suites.

use std::iter;

use foldhash::HashMap;

use super::difference::Differ;
use super::effects::Access;
use super::graph::digest;
use super::history::{History, Player};
use super::outside::Outside;
use super::suite::{Scope, Suite};
use crate::compare::Pair;
use crate::model::{Both, Route, Side};

/// A benchmark with more is left to replay its nearest ones.
const MOST_STATE_SOURCES: usize = 100;

/// How a change comes to a scope, and over how many calls or pointers.
pub(super) type Path = (Route, u32);

pub(super) struct Findings<'a> {
    suites: &'a Both<Suite<'a>>,
    /// By the key of each scope that both sides have. What comes by state is not in it.
    paths: HashMap<u64, Option<Path>>,
    histories: Both<History>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(
        suites: &'a Both<Suite<'a>>,
        differ: &mut Differ<'_>,
        outside: Outside,
    ) -> Self {
        let in_base = HashMap::from_iter(suites.base.scopes.iter().map(|it| (it.key, it)));
        let mut paths = HashMap::<u64, Option<Path>>::default();
        for head in &suites.head.scopes {
            let Some(&base) = in_base.get(&head.key) else {
                continue;
            };
            let scopes = Both::new(base, head);
            let has = |access: Access| scopes.iter().any(|it| it.effects.access.has(access));
            let own = differ.distance(scopes.map(|it| &it.roots[..]), scopes.map(|it| &it.stops));
            let parent = (head.parent).and_then(|index| paths[&suites.head.scopes[index].key]);
            let found = [
                own.map(|distance| (Route::Code, distance)),
                parent.map(|(route, distance)| {
                    (
                        if route == Route::Code {
                            Route::Setup
                        } else {
                            route
                        },
                        distance,
                    )
                }),
                (outside.readers.is_some_and(has)).then_some((Route::File, 0)),
                (outside.libraries_differ || has(Access::STARTS)).then_some((Route::Program, 0)),
            ];
            paths.insert(head.key, found.into_iter().flatten().next());
        }
        let histories = Both::from_fn(|side| {
            let players = suites[side].scopes.iter().map(|scope| {
                let is_unchanged = paths.get(&scope.key) == Some(&None);
                Player {
                    identity: digest((scope.key, (!is_unchanged).then_some(side))),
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

    /// `None` if no change reaches the pair.
    pub(super) fn path(&self, pair: &Pair) -> Option<Path> {
        let unknown = Some((Route::Unknown, 0));
        let Some((base, head)) = self
            .index(pair, Side::Base)
            .zip(self.index(pair, Side::Head))
        else {
            return unknown;
        };
        let key = self.suites.head.scopes[head].key;
        // It has moved to another parent.
        if key != self.suites.base.scopes[base].key {
            return Some((Route::Setup, 0));
        }
        let inherits = self.histories.base.digest(base) != self.histories.head.digest(head);
        self.paths[&key].or(inherits.then_some((Route::Earlier, 0)))
    }

    /// Whether the benchmark or its setup can.
    pub(super) fn can_open_files(&self, pair: &Pair) -> bool {
        let scopes = &self.suites.head.scopes;
        let own = self.index(pair, Side::Head).map(|index| &scopes[index]);
        let parent = |scope: &&Scope<'_>| Some(&scopes[scope.parent?]);
        iter::successors(own, parent).any(|it| it.effects.access.has(Access::OPENS))
    }

    /// The earlier benchmarks that may leave state for the pair, where that is known.
    pub(super) fn state_sources(&self, pair: &Pair) -> Both<Option<Vec<String>>> {
        Both::from_fn(|side| {
            let sources = self.histories[side].sources(self.index(pair, side)?, MOST_STATE_SOURCES);
            let name = |index: usize| self.suites[side].scopes[index].name.to_owned();
            Some(sources?.into_iter().map(name).collect())
        })
    }

    fn index(&self, pair: &Pair, side: Side) -> Option<usize> {
        self.suites[side]
            .by_name
            .get(&*pair.sides[side].leaf.name)
            .copied()
    }
}
