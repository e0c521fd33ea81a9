//! `cargo testb top`: a profile's costliest functions, or one function's lines, in the terminal.

mod listing;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use self::table::Table;
use crate::profile::{Profile, costs};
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
    let mut sections = Vec::new();
    let mut has_benchmark = false;
    for input in Input::from_operands(&args.files) {
        let profile = Profile::read(input.open()?)
            .with_context(|| format!("cannot read {} as a pprof profile", input.path))?;
        let metric = chosen_metric(&profile, args.metric.as_deref()).context(input.path.clone())?;
        let mut has_samples = false;
        for (name, benchmark) in &profile.benchmarks {
            if costs::whole(benchmark, metric) == 0.0 {
                continue;
            }
            has_samples = true;
            let name = name.as_deref().unwrap_or("Unlabelled samples");
            if args.bench.as_ref().is_some_and(|it| !it.is_match(name)) {
                continue;
            }
            has_benchmark = true;
            let table = Table::new(&profile, benchmark, metric);
            let body = match &args.list {
                Some(pattern) => listing::of_functions_matching(&table, pattern),
                None => top_functions(&table, &args),
            };
            let file = (args.files.len() > 1).then(|| format!("{}: ", input.label));
            if !body.is_empty() {
                let heading = table.heading(&(file.unwrap_or_default() + name));
                sections.push(format!("{heading}\n{body}"));
            }
        }
        if !has_samples {
            let metric = &profile.metrics[metric].name;
            say!("Warning: {} has no samples of {metric}", input.path);
        }
    }
    match (&args.list, &args.bench) {
        _ if !sections.is_empty() => {}
        (Some(pattern), _) if has_benchmark => bail!("no sampled function matches -list={pattern}"),
        (_, Some(pattern)) => bail!("no sampled benchmark matches -bench={pattern}"),
        _ => bail!("there are no samples to show"),
    }
    io::stdout().write_all(sections.join("\n").as_bytes())?;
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

fn top_functions(table: &Table<'_>, args: &Args) -> String {
    let mut functions = table.functions();
    if args.cum {
        functions.sort_by(|(_, a), (_, b)| b.total.total_cmp(&a.total));
    }
    let shown = match args.nodecount {
        0 => functions.len(),
        most => functions.len().min(most),
    };
    let mut text = table.column_names("function");
    for (function, cost) in &functions[..shown] {
        text += &table.row(*cost, function);
    }
    if shown < functions.len() {
        text += &format!("{} more; -n=0 shows all\n", functions.len() - shown);
    }
    text
}
