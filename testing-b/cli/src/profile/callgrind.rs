//! Reads what callgrind counted, and makes a [`Profile`] of it.
//!
//! Callgrind gives the cost of each instruction, and of each call with all that it leads to. It has no
//! stacks. So a function's cost is shared among its callers in proportion to those calls, as gprof does.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;

use indexmap::IndexMap;

use super::debug_info::{self, Frame};
use super::{Benchmark, Metric, Place, Profile, Sample};
use crate::model::names;

/// A cost under this share of the whole goes to its largest caller alone.
const LEAST_SHARE: f64 = 0.0002;
const DEEPEST_STACK: usize = 64;

/// One of the columns that are read, by its name in the `events:` line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Event {
    Instructions,
    /// The real time in system calls, in nanoseconds.
    CallTime,
    /// The part of that in which the kernel was at work.
    KernelTime,
}

/// A function: its binary or library, and its symbol.
type Function = (String, String);
/// An instruction: its function's index, and its address in the file.
type Site = (usize, u64);

/// The counts of one event, from any number of callgrind's files.
pub(crate) struct Counts {
    event: Event,
    /// With each function, the cost of each call to it.
    functions: IndexMap<Function, BTreeMap<Site, f64>>,
    own: BTreeMap<Site, f64>,
}

/// The label with which the program asked for this file to be written, if it did.
pub(crate) fn label(text: &str) -> Option<&str> {
    (text.lines()).find_map(|line| line.strip_prefix("desc: Trigger: Client Request: "))
}

impl Counts {
    pub(crate) fn new(event: Event) -> Self {
        Self {
            event,
            functions: IndexMap::new(),
            own: BTreeMap::new(),
        }
    }

    pub(crate) fn total(&self) -> f64 {
        self.own.values().sum()
    }

    /// Adds a file with one address on each line, and without compression.
    pub(crate) fn add(&mut self, text: &str) {
        let wanted = match self.event {
            Event::Instructions => "Ir",
            Event::CallTime => "sysTime",
            Event::KernelTime => "sysCpuTime",
        };
        let (mut column, mut object, mut called_object) = (None, "", None);
        let (mut function, mut callee, mut is_call) = (0, 0, false);
        for line in text.lines() {
            if let Some(costs) = line.strip_prefix("0x") {
                let mut words = costs.split(' ');
                let address = words.next().and_then(|it| u64::from_str_radix(it, 16).ok());
                // Zeros at the end of a line are left out.
                let cost = column.and_then(|column| words.nth(column)?.parse::<f64>().ok());
                let costs = match std::mem::take(&mut is_call) {
                    true => self.functions.get_index_mut(callee).map(|it| it.1),
                    false => Some(&mut self.own),
                };
                if let (Some(address), Some(cost @ 1.0..), Some(costs)) = (address, cost, costs) {
                    *costs.entry((function, address)).or_default() += cost;
                }
            } else if let Some(events) = line.strip_prefix("events: ") {
                column = events.split(' ').position(|name| name == wanted);
            } else {
                match line.split_once('=') {
                    Some(("ob", path)) => object = path,
                    Some(("cob", path)) => called_object = Some(path),
                    Some(("fn", name)) => function = self.index(object, name),
                    Some(("cfn", name)) => {
                        callee = self.index(called_object.take().unwrap_or(object), name);
                    }
                    Some(("calls", _)) => is_call = true,
                    _ => {}
                }
            }
        }
    }

    fn index(&mut self, object: &str, name: &str) -> usize {
        let entry = self.functions.entry((object.to_owned(), name.to_owned()));
        let index = entry.index();
        entry.or_default();
        index
    }

    /// A CPU profile of `iterations`, in which each count stands for `ns` nanoseconds. The binaries
    /// that were counted must still exist.
    pub(crate) fn profile(&self, ns: f64, iterations: u64) -> Profile {
        let (places, frames) = self.places();
        let mut stacks = HashMap::new();
        // The instructions of one line have the same callers.
        let mut lines = BTreeMap::<_, f64>::new();
        for (site, cost) in &self.own {
            *lines.entry((site.0, &frames[site])).or_default() += cost;
        }
        let least = LEAST_SHARE * self.total();
        let start =
            |((function, stack), cost): ((_, &Vec<_>), _)| (vec![function], stack.clone(), cost);
        let mut open = Vec::from_iter(lines.into_iter().map(start));
        while let Some((path, stack, cost)) = open.pop() {
            let calls = self
                .functions
                .get_index(path[path.len() - 1])
                .into_iter()
                .flat_map(|it| it.1);
            let mut calls = Vec::from_iter(calls.filter(|(site, _)| !path.contains(&site.0)));
            calls.sort_by(|a, b| b.1.total_cmp(a.1));
            let all: f64 = calls.iter().map(|it| it.1).sum();
            calls.truncate(
                calls
                    .partition_point(|it| cost * it.1 / all >= least)
                    .max(1),
            );
            if calls.is_empty() || path.len() == DEEPEST_STACK {
                *stacks.entry(stack).or_default() += cost;
                continue;
            }
            let kept: f64 = calls.iter().map(|it| it.1).sum();
            open.extend(calls.into_iter().map(|(site, share)| {
                let path = [&path[..], &[site.0]].concat();
                (
                    path,
                    [&stack[..], &frames[site]].concat(),
                    cost * share / kept,
                )
            }));
        }
        let samples = stacks.into_iter().map(|(stack, cost): (_, f64)| Sample {
            stack,
            values: vec![(cost * ns).round() as i64],
        });
        let benchmark = Benchmark {
            iterations: Some(iterations),
            samples: samples.collect(),
        };
        let (name, unit) = ("cpu".to_owned(), "nanoseconds".to_owned());
        Profile {
            metrics: vec![Metric { name, unit }],
            places,
            benchmarks: [(None, benchmark)].into(),
            ..Profile::default()
        }
    }

    /// All places, and for each instruction those that are inlined there, innermost first.
    fn places(&self) -> (Vec<Place>, HashMap<Site, Vec<usize>>) {
        let mut by_object = BTreeMap::<&str, Vec<(Site, &str)>>::new();
        let calls = self.functions.values().flat_map(BTreeMap::keys);
        for &site in self.own.keys().chain(calls) {
            let function = self.functions.get_index(site.0).map(|it| it.0);
            let (object, name) = function.map_or(("", ""), |it| (&it.0, &it.1));
            by_object.entry(object).or_default().push((site, name));
        }
        let (mut known, mut frames) = (IndexMap::<(Frame, bool), Place>::new(), HashMap::new());
        for (object, sites) in by_object {
            let bytes = fs::read(object).unwrap_or_default();
            let found =
                debug_info::frames(&bytes, sites.iter().map(|(site, name)| (site.1, *name)));
            for ((site, _), stack) in sites.iter().zip(found) {
                let outermost = stack.len() - 1;
                let indexes = stack.into_iter().enumerate().map(|(depth, frame)| {
                    let entry = known.entry((frame, depth < outermost));
                    let index = entry.index();
                    entry.or_insert_with_key(|(frame, is_inlined)| Place {
                        function: names::stable(&frame.function).into(),
                        file: frame.file.as_str().into(),
                        line: frame.line,
                        is_inlined: *is_inlined,
                        is_users: names::is_users(&frame.function, &frame.file, false),
                    });
                    index
                });
                frames.insert(*site, indexes.collect());
            }
        }
        // Only the user's code is built with debug info, so a function without any is a dependency's.
        let mut places = Vec::from_iter(known.into_values());
        let with_files = places
            .iter()
            .filter(|it| it.is_users && !it.file.is_empty());
        let with_files = HashSet::<_>::from_iter(with_files.map(|it| it.function.clone()));
        for place in places.iter_mut().filter(|_| !with_files.is_empty()) {
            place.is_users = with_files.contains(&place.function);
        }
        (places, frames)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `main` calls `parse` and `print`, and both call the C library's `memcpy`.
    const COUNTED: &str = "desc: Trigger: Client Request: timed\npositions: instr\n\
        events: Ir sysCount sysTime sysCpuTime\nsummary: 1110\n\n\
        ob=/app\nfl=???\nfn=app::main\n0x10 10\n\
        cfn=app::parse\ncalls=1 0x20\n0x11 350\ncfn=app::print\ncalls=1 0x30\n0x12 750 1 9000 40\n\
        fn=app::parse\n0x20 100\ncob=/libc\ncfi=???\ncfn=memcpy\ncalls=5 0x90\n0x21 250\n\
        fn=app::print\n0x30 0 1 9000 40\ncob=/libc\ncfn=memcpy\ncalls=1 0x90\n0x31 750\n\
        ob=/libc\nfn=memcpy\n0x90 400\n0x94 600\n\ntotals: 1110\n";

    fn stacks(event: Event) -> Vec<String> {
        let mut counts = Counts::new(event);
        counts.add(COUNTED);
        let profile = counts.profile(1.0, 1);
        let text = |sample| {
            let names = Vec::from_iter(profile.stack_of(sample).rev().map(|it| &*it.function));
            format!("{} {}", names.join(" "), sample.values[0])
        };
        let mut stacks = Vec::from_iter(profile.benchmarks[0].samples.iter().map(text));
        stacks.sort();
        stacks
    }

    #[test]
    fn a_cost_is_shared_among_the_calls_that_lead_to_it() {
        assert_eq!(label(COUNTED), Some("timed"));
        assert_eq!(
            stacks(Event::Instructions),
            [
                "app::main 10",
                "app::main app::parse 100",
                "app::main app::parse memcpy 250",
                "app::main app::print memcpy 750",
            ]
        );
        assert_eq!(stacks(Event::CallTime), ["app::main app::print 9000"]);
        assert_eq!(stacks(Event::KernelTime), ["app::main app::print 40"]);
    }
}
