//! `history -points-file`: a history that the user keeps, and that each run extends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use crate::model::{Benchmark, Interval, Report};
use crate::render::SavedComparison;
use crate::search::Commit;
use crate::search::history::{Curve, History, Key, Revision, Scan, Step};

const VERSION: u32 = 1;

/// Revisions are numbered from the oldest, also those that were not measured.
#[derive(Serialize, Deserialize)]
struct Points {
    version: u32,
    revisions: BTreeMap<usize, SavedRevision>,
    curves: Vec<SavedCurve>,
    steps: Vec<SavedStep>,
}

#[derive(Serialize, Deserialize)]
struct SavedRevision {
    commit: Commit,
    comparison: SavedComparison,
}

#[derive(Serialize, Deserialize)]
struct SavedCurve {
    name: String,
    unit: String,
    points: BTreeMap<usize, Interval>,
}

#[derive(Serialize, Deserialize)]
struct SavedStep {
    from: usize,
    to: usize,
    /// It has one result.
    comparison: SavedComparison,
}

/// `None` if there is no such file yet.
pub(super) fn read(path: &Path) -> Result<Option<History>> {
    let read = || -> Result<_> {
        let file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            file => DecodeReaderBytesBuilder::new().strip_bom(true).build(file?),
        };
        let points: Points = serde_json::from_reader(BufReader::new(file))?;
        points.into_history().map(Some)
    };
    read().with_context(|| format!("cannot read the points in {}", path.display()))
}

/// Replaces the file in one step, so that an interruption loses nothing.
pub(super) fn write(path: &Path, history: &History) -> Result<()> {
    let write = || -> Result<()> {
        let mut draft = crate::system::files::real(path).into_os_string();
        let target = draft.clone();
        draft.push(".new");
        let mut file = File::create(&draft)?;
        file.write_all(&serde_json::to_vec_pretty(&Points::new(history))?)?;
        file.sync_all()?;
        Ok(std::fs::rename(draft, target)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

impl Points {
    fn new(history: &History) -> Self {
        let revisions = history
            .revisions
            .iter()
            .map(|(&place, Revision { commit, report })| {
                let (commit, comparison) = (commit.clone(), SavedComparison::new(report));
                (place, SavedRevision { commit, comparison })
            });
        let finite = |point: &Interval| point.map(|value| value.clamp(f64::MIN, f64::MAX));
        let curves = history.scan.curves.iter().map(|(key, curve)| SavedCurve {
            name: key.benchmark.clone(),
            unit: key.unit.clone(),
            points: curve
                .points
                .iter()
                .map(|(&at, point)| (at, finite(point)))
                .collect(),
        });
        let steps = history.scan.steps.iter().map(|step| {
            let (name, rows) = (step.key.benchmark.clone(), vec![step.row.clone()]);
            let benchmarks = vec![Benchmark {
                name,
                rows,
                ..Benchmark::default()
            }];
            let comparison = SavedComparison::new(&Report {
                benchmarks,
                ..Report::default()
            });
            SavedStep {
                from: step.from,
                to: step.to,
                comparison,
            }
        });
        Self {
            version: VERSION,
            revisions: revisions.collect(),
            curves: curves.collect(),
            steps: steps.collect(),
        }
    }

    fn into_history(self) -> Result<History> {
        ensure!(self.version <= VERSION, "a newer cargo-testb wrote them");
        let places = (self.curves.iter().flat_map(|curve| curve.points.keys()))
            .chain(self.steps.iter().flat_map(|step| [&step.from, &step.to]));
        if let Some(place) = places
            .chain([&0])
            .find(|it| !self.revisions.contains_key(it))
        {
            anyhow::bail!("revision {place} is missing");
        }
        let mut scan = Scan::default();
        for SavedCurve {
            name: benchmark,
            unit,
            points,
        } in self.curves
        {
            scan.curves
                .insert(Key { benchmark, unit }, Curve::finished(points));
        }
        for SavedStep {
            from,
            to,
            comparison,
        } in self.steps
        {
            let report = comparison.into_report();
            let (name, row) = report.rows().next().context("a step has no result")?;
            let key = Key {
                benchmark: name.to_owned(),
                unit: row.unit.clone(),
            };
            scan.steps.push(Step {
                from,
                to,
                key,
                row: row.clone(),
            });
        }
        let revisions =
            self.revisions
                .into_iter()
                .map(|(place, SavedRevision { commit, comparison })| {
                    (
                        place,
                        Revision {
                            commit,
                            report: comparison.into_report(),
                        },
                    )
                });
        let revisions = BTreeMap::from_iter(revisions);
        Ok(History {
            length: revisions.keys().last().map_or(0, |last| last + 1),
            revisions,
            scan,
            notes: Vec::new(),
        })
    }
}
