//! Reads the tables that the real divan prints.

/// The levels of each benchmark below its target, and the rest of its row.
pub(crate) fn rows(tables: &str) -> Vec<(Vec<&str>, &str)> {
    let mut rows: Vec<(Vec<&str>, &str)> = Vec::new();
    for (stem, row) in tables.lines().filter_map(|line| line.split_once("─ ")) {
        let depth = stem.chars().count() / 3;
        let mut levels = rows.last().map_or(Vec::new(), |(above, _)| above.clone());
        // The row above is this one's parent, and no benchmark.
        rows.pop_if(|_| levels.len() == depth);
        let (name, rest) = row.split_once("  ").unwrap_or((row, ""));
        levels.truncate(depth);
        levels.push(name);
        rows.push((levels, rest));
    }
    rows
}

pub(crate) fn levels(tables: &str) -> Vec<Vec<&str>> {
    rows(tables).into_iter().map(|(levels, _)| levels).collect()
}
