//! Rounds of measurements, and summaries that a few disturbed rounds cannot move.

use anyhow::Result;

/// The outcome of each round.
pub fn repeat<T>(rounds: usize, mut measure: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..rounds).map(|_| measure()).collect()
}

/// Each subject's figure in each round. The subjects take turns to go first.
pub fn alternate<const N: usize>(
    rounds: usize,
    subjects: [&dyn Fn() -> Result<f64>; N],
) -> Result<[Vec<f64>; N]> {
    let mut figures = [const { Vec::new() }; N];
    for round in 0..rounds {
        for index in (0..N).map(|turn| (round + turn) % N) {
            figures[index].push(subjects[index]()?);
        }
    }
    Ok(figures)
}

/// The middle value.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

/// The median of each round's own ratio, in which the machine's drift cancels.
pub fn median_ratio(ours: &[f64], theirs: &[f64]) -> f64 {
    let ratios: Vec<f64> = ours
        .iter()
        .zip(theirs)
        .map(|(ours, theirs)| ours / theirs)
        .collect();
    median(&ratios)
}
