//! The benchmarks that the attributes have registered, one for each type, constant and argument, in
//! the order in which divan runs them.

use std::collections::HashMap;

use testing_b::__private::outline::{self, Code};

use crate::__private::{
    BENCH_ENTRIES, BenchEntryRunner, BenchOptions, EntryLocation, EntryMeta, Function,
    GROUP_ENTRIES,
};

/// One benchmark, but for its numbers of threads.
pub(crate) struct Case {
    /// From the target's name down.
    pub(crate) levels: Vec<String>,
    pub(crate) options: BenchOptions,
    pub(crate) function: Function,
    pub(crate) code: Code,
}

/// A function with its type and constant.
struct Instance {
    levels: Vec<String>,
    options: BenchOptions,
    location: EntryLocation,
    runner: BenchEntryRunner,
}

/// The modules that are groups, by the path of their parent and their own name.
type Groups = HashMap<(&'static str, &'static str), &'static EntryMeta>;

pub(crate) fn all() -> Vec<Case> {
    let groups: Groups = (GROUP_ENTRIES.entries())
        .filter(|group| group.generic_benches.is_none())
        .map(|group| &group.meta)
        .map(|meta| ((meta.module_path, plain(meta.raw_name)), meta))
        .collect();
    let mut instances = Vec::from_iter(
        (BENCH_ENTRIES.entries()).map(|entry| Instance::new(&groups, &entry.meta, entry.bench)),
    );
    let lists = (GROUP_ENTRIES.entries()).flat_map(|group| group.generic_benches.unwrap_or(&[]));
    for entry in lists.copied().flatten() {
        let mut instance = Instance::new(&groups, &entry.group.meta, entry.bench);
        instance.levels.extend(entry.ty.map(|it| it.name()));
        (instance.levels).extend(entry.const_value.map(|it| it.0.to_string()));
        instances.push(instance);
    }
    // At each level, benchmarks come before what has levels below it.
    instances.sort_by_cached_key(|it| {
        let key = |(depth, level): (_, &String)| (depth + 1 < it.levels.len(), natural(level));
        (
            Vec::from_iter(it.levels.iter().enumerate().map(key)),
            it.location,
        )
    });
    instances.into_iter().flat_map(Instance::cases).collect()
}

impl Instance {
    fn new(groups: &Groups, meta: &'static EntryMeta, runner: BenchEntryRunner) -> Self {
        let (mut levels, mut options) = (Vec::new(), BenchOptions::default());
        let mut enter = |name: &str, meta: Option<&EntryMeta>| {
            levels.push(meta.map_or(name, |it| it.display_name).to_owned());
            if let Some(own) = meta.and_then(EntryMeta::options) {
                options.apply(own);
            }
        };
        let mut start = 0_usize;
        for module in meta.module_path.split("::") {
            let parent = &meta.module_path[..start.saturating_sub(2)];
            enter(plain(module), groups.get(&(parent, plain(module))).copied());
            start += module.len() + 2;
        }
        enter(meta.raw_name, Some(meta));
        Self {
            levels,
            options,
            location: meta.location,
            runner,
        }
    }

    fn cases(self) -> Vec<Case> {
        let code = Code::of_function(match self.runner {
            BenchEntryRunner::Plain(function) => function as *const (),
            BenchEntryRunner::Args(with_args) => with_args as *const (),
        });
        let case = |arg: Option<String>, function| Case {
            levels: self.levels.iter().cloned().chain(arg).collect(),
            options: self.options.clone(),
            function,
            code,
        };
        let mut args = match self.runner {
            BenchEntryRunner::Plain(function) => return vec![case(None, Box::new(function))],
            BenchEntryRunner::Args(with_args) => {
                // Arguments are made before any benchmark runs.
                let _within = outline::enter(&self.levels.join("::"), code);
                with_args()
            }
        };
        // Numbers stay as they were written.
        if args.iter().any(|(name, _)| name.parse::<f64>().is_err()) {
            args.sort_by_cached_key(|(name, _)| natural(name));
        }
        (args
            .into_iter()
            .map(|(name, function)| case(Some(name), function)))
        .collect()
    }
}

fn plain(identifier: &str) -> &str {
    identifier.trim_start_matches("r#")
}

/// A key that sorts `a9` before `a10`: each run of digits is padded to one length.
fn natural(name: &str) -> Vec<u8> {
    let runs = (name.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = runs.flat_map(|run| {
        let width = if run[0].is_ascii_digit() { 40 } else { 0 };
        (run.len()..width).map(|_| &b'0').chain(run)
    });
    padded.copied().collect()
}
