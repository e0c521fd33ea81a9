//! `cargo testb top`: a profile's costliest functions, or one function's lines, in the terminal.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use crate::profile::Profile;
use crate::profile::costs::{self, Cost};
use crate::render::colour;
use crate::render::top::{Costs, Top};
use crate::results::benchfmt::Input;

#[derive(clap::Args)]
pub(super) struct Args {
    /// pprof profiles, as -cpuprofile and -memprofile write them; `-` is standard input
    #[arg(required = true)]
    files: Vec<String>,
    /// Show the lines of the functions that match: a part of a name, or a regular expression
    #[arg(long, value_name = "FUNCTION")]
    list: Option<String>,
    /// Show only the benchmarks whose names match
    #[arg(long, value_name = "REGEXP")]
    bench: Option<Regex>,
    /// The metric, such as `alloc_objects` [default: the profile's own]
    #[arg(long = "sample_index", value_name = "METRIC")]
    metric: Option<String>,
    /// How many functions to show for each benchmark; 0 shows all
    #[arg(long, short, value_name = "N", default_value_t = 20)]
    nodecount: usize,
    /// Sort by total cost, callees included, and not by own cost
    #[arg(long)]
    cum: bool,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let mut top = Top::default();
    let mut has_benchmark = false;
    for input in Input::from_operands(&args.files) {
        let profile = Profile::read(input.open()?)
            .with_context(|| format!("cannot read {} as a pprof profile", input.path))?;
        let metric = chosen_metric(&profile, args.metric.as_deref()).context(input.path.clone())?;
        let mut has_samples = false;
        for (name, benchmark) in &profile.benchmarks {
            let whole = costs::whole(benchmark, metric);
            if whole == 0.0 {
                continue;
            }
            has_samples = true;
            let name = name.as_deref().unwrap_or("Unlabelled samples");
            if args.bench.as_ref().is_some_and(|it| !it.is_match(name)) {
                continue;
            }
            has_benchmark = true;
            let file = (args.files.len() > 1).then(|| format!("{}: ", input.label));
            let costs = Costs {
                name: file.unwrap_or_default() + name,
                profile: &profile,
                benchmark,
                metric,
                whole,
            };
            let functions = functions(&costs, &args);
            match (&args.list, args.nodecount) {
                (Some(_), _) => top.add_listings(&costs, &functions),
                (None, 0) => top.add_functions(&costs, &functions, usize::MAX),
                (None, most) => top.add_functions(&costs, &functions, most),
            }
        }
        if !has_samples {
            let metric = &profile.metrics[metric].name;
            say!("Warning: {} has no samples of {metric}", input.path);
        }
    }
    let text = top.text();
    match (&args.list, &args.bench) {
        _ if !text.is_empty() => {}
        (Some(pattern), _) if has_benchmark => bail!("no sampled function matches -list={pattern}"),
        (_, Some(pattern)) => bail!("no sampled benchmark matches -bench={pattern}"),
        _ => bail!("there are no samples to show"),
    }
    colour::print(&text)?;
    Ok(ExitCode::SUCCESS)
}

fn chosen_metric(profile: &Profile, name: Option<&str>) -> Result<usize> {
    let Some(name) = name else {
        return Ok(profile.default_metric);
    };
    // pprof also takes a position.
    let metric = (profile.metric_named(name).or(name.parse().ok())).unwrap_or(usize::MAX);
    let names = Vec::from_iter(profile.metrics.iter().map(|metric| metric.name.as_str()));
    ensure!(
        metric < names.len(),
        "it has no metric {name:?}; choose among {}",
        names.join(", ")
    );
    Ok(metric)
}

/// Those that `-list` selects, or else all, the costliest first.
fn functions<'a>(of: &Costs<'a>, args: &Args) -> Vec<(&'a str, Cost)> {
    let mut functions = Vec::from_iter(costs::by_function(of.profile, of.benchmark, of.metric));
    functions.sort_by(|(_, a), (_, b)| b.own.total_cmp(&a.own).then(b.total.total_cmp(&a.total)));
    if args.cum {
        functions.sort_by(|(_, a), (_, b)| b.total.total_cmp(&a.total));
    }
    if let Some(pattern) = &args.list {
        // A Rust name can be pasted as it is, though it reads as another pattern.
        let regex = Regex::new(pattern).ok();
        functions.retain(|(name, _)| {
            name.contains(pattern) || regex.as_ref().is_some_and(|it| it.is_match(name))
        });
    }
    functions
}
