//! Whether `cargo testb` reports the time that a benchmark's own harness does.

use anyhow::{Context, Result, ensure};
use benches::check::Check;
use benches::peers::{criterion_estimate, figure, stdout_of};
use benches::rounds::{alternate, median, median_ratio};

use crate::public::{Crate, Harness, Workshop};
use crate::{divan_table, lists};

const CRITERION_FLAGS: &str = "--noplot --warm-up-time=1 --measurement-time=1 --nresamples=1001";

/// A crate, its bench target, and ids. httparse's are batched, except for `uri`, `version` and
/// `method`.
const SAMPLE: [(&str, &str, &str); 5] = [
    (
        "httparse",
        "parse",
        "req/req req_short/req_short resp/resp resp_short/resp_short header/name_0016b \
         header/name_1024b header/value_0016b header/value_1024b header/count_004 \
         header/count_128 uri/uri_0016b uri/uri_0256b uri/uri_4096b version/http11 method/get \
         method/custom",
    ),
    (
        "strsim",
        "benches",
        "bench_hamming bench_jaro bench_jaro_winkler \
         bench_levenshtein bench_levenshtein_on_u8 \
         bench_normalized_levenshtein bench_osa_distance \
         bench_damerau_levenshtein bench_normalized_damerau_levenshtein \
         bench_sorensen_dice",
    ),
    (
        "idna",
        "all",
        "to_unicode_puny_label to_ascii_already_puny_label to_ascii_merged to_ascii_cow_unicode_ltr \
         to_ascii_cow_punycode_ltr to_ascii_cow_unicode_rtl",
    ),
    (
        "fastlanes",
        "delta",
        "delta_u16_fused delta_u16_unfused delta_throughput_compress delta_throughput_decompress",
    ),
    (
        "fastlanes",
        "ffor",
        "for_pack_16_to_3_heap for_pack_16_to_3_stack unfor_pack_16_from_3_stack \
         unchecked_unfor_pack_16_from_3_stack unpack_then_add_reference_16_from_3_stack",
    ),
];

pub(crate) fn compare(workshop: &Workshop, rounds: usize) -> Result<Vec<Check>> {
    let (mut checks, mut ratios) = (Vec::new(), Vec::new());
    for (name, target, ids) in SAMPLE {
        let Some(public) = workshop.crates.iter().find(|public| public.name == name) else {
            continue;
        };
        // Both are built before anything is timed.
        stdout_of(workshop.own(public)?.args(["--no-run", "--bench", target]))?;
        stdout_of(workshop.adopted(public)?.arg("-list=."))?;
        for id in ids.split_whitespace() {
            let theirs = || own_time(workshop, public, target, id);
            let ours = || adopted_time(workshop, public, id);
            let [theirs, ours] = alternate(rounds, [&theirs, &ours])?;
            let ratio = median_ratio(&ours, &theirs);
            let details = format!("{:.1} ns against {:.1} ns", median(&ours), median(&theirs));
            checks.push(Check::amount(format!("{name} {id}"), ratio, "x its own").details(details));
            ratios.push(ratio);
        }
    }
    ensure!(!ratios.is_empty(), "none of these crates is timed");
    let what = format!("the median of {}", ratios.len());
    checks.push(Check::amount(what, median(&ratios), "x its own").within(0.95..=1.05));
    Ok(checks)
}

fn adopted_time(workshop: &Workshop, public: &Crate, id: &str) -> Result<f64> {
    let name = lists::names(public, &[id]).remove(0);
    let pattern = format!("-bench=^{}$", name.replace('/', "$/^"));
    let output = stdout_of(
        workshop
            .adopted(public)?
            .args([&pattern, "-benchtime=300ms"]),
    )?;
    figure(&output, name.trim_start_matches("Benchmark"), "ns/op")
}

fn own_time(workshop: &Workshop, public: &Crate, target: &str, id: &str) -> Result<f64> {
    let mut cargo = workshop.own(public)?;
    cargo.args(["--bench", target, "--"]);
    if public.harness == Harness::Criterion {
        let home = tempfile::tempdir()?;
        cargo
            .args(CRITERION_FLAGS.split(' '))
            .arg(format!("^{id}$"));
        stdout_of(cargo.env("CRITERION_HOME", home.path()))?;
        return criterion_estimate(home.path(), id);
    }
    if public.harness == Harness::Divan {
        let table = stdout_of(cargo.args(["--min-time=0.3", &format!("::{id}$")]))?;
        return divan_median(&table).with_context(|| format!("no time for {id} in:\n{table}"));
    }
    let output = stdout_of(cargo.args([id, "--exact"]))?;
    let time = output.lines().find_map(|line| {
        let (name, rest) = line.strip_prefix("test ")?.split_once(" ... bench:")?;
        let figure = rest.split_whitespace().next()?.replace(',', "");
        figure.parse().ok().filter(|_| name.trim() == id)
    });
    time.with_context(|| format!("no time for {id} in:\n{output}"))
}

/// Of the table's only benchmark, in nanoseconds.
fn divan_median(table: &str) -> Option<f64> {
    let (_, cells) = divan_table::rows(table).pop()?;
    let (figure, unit) = cells.split('│').nth(2)?.trim().split_once(' ')?;
    let power = (["ps", "ns", "µs", "ms", "s"].iter()).position(|it| *it == unit)?;
    Some(figure.parse::<f64>().ok()? * 1e3_f64.powi(power as i32 - 1))
}
