//! The sentence for each note.

mod build;
mod explain;
pub(crate) mod judgement;
mod reach;
pub(crate) mod results;
mod search;
mod verdict;

pub(crate) use self::reach::why_measured;
pub(crate) use self::verdict::verdict;
use crate::model::{Both, Note};

pub(crate) fn note(note: &Note) -> String {
    match note {
        Note::Build(note) => build::sentence(note, Both::new("the base", "the head")),
        Note::Explain(note) => explain::sentence(note),
        Note::Search(note) => search::sentence(note),
        Note::Worker(note) => note.to_string(),
        Note::Quoted(text) => text.clone(),
        Note::JobsLowered { cores } => {
            format!("-jobs was lowered to {cores}, the number of cores.")
        }
        Note::SharedCore => "Another hardware thread was busy on the same core, which can hide a \
             change. The times that it may have hidden one in are undecided."
            .to_owned(),
        Note::MayBePlacement => "A change of a few percent may come from where the code lies in \
             these binaries. They could not be linked in other orders to check that."
            .to_owned(),
        Note::SidesCollide { benchmark } => format!(
            "{benchmark}: the sides ran one after the other, which is less precise, since they \
             disturb each other. Look for a fixed path, port or lock."
        ),
        Note::OwnAllocator { target } => {
            format!(
                "Allocations are not compared in {target}, which has its own global allocator and was not linked by lld."
            )
        }
        Note::UnitNotCompared { benchmark, unit } => {
            format!(
                "Not compared: {unit} of {benchmark}, since one side lacks it or has no finite value",
                unit = super::number::base_unit(unit)
            )
        }
        Note::AllMeasured(obstacle) => reach::sentence(obstacle),
        Note::HeadSourceDoesNotRun { benchmark } => {
            format!(
                "The new version of {benchmark} fails on the base's library, so the two libraries could not be compared with it."
            )
        }
        Note::Renamed(names) => format!(
            "{} is taken for a new name of {}, and is compared with it.",
            names.head, names.base
        ),
        Note::Resumed { benchmarks } => {
            format!(
                "{benchmarks} of the results come from an earlier run of this command, which was stopped."
            )
        }
        Note::SettingLoosened { key, values } => {
            let Both { base, head } = values
                .each_ref()
                .map(|it| it.as_deref().unwrap_or("the default"));
            format!(
                "The change loosens the gate's settings in Cargo.toml: {key} goes from {base} to {head}."
            )
        }
        Note::TargetReturned { target } => {
            format!("{target} returned from `main` before it came to any benchmark.")
        }
        Note::SizeByCrate { benchmark, crates } => {
            let gain = |(name, bytes): &(String, i64)| {
                let sign = if *bytes > 0 { "+" } else { "" };
                format!(
                    "{name} {sign}{}B",
                    super::number::scaled(*bytes as f64, "B")
                )
            };
            let gains = Vec::from_iter(crates.iter().map(gain)).join(", ");
            format!("{benchmark}, by crate: {gains}.")
        }
        Note::AllAdded => "Nothing was compared: the base has none of these benchmarks.".to_owned(),
        Note::NoCounterpart { benchmark } => {
            format!("Not compared: {benchmark}, which has no counterpart")
        }
        Note::ParentFailed { benchmark } => {
            format!("{benchmark} failed, so none of its sub-benchmarks is compared.")
        }
    }
}
