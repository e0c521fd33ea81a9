//! The functions that changes come from. Each is told once, with all the benchmarks that it moved.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::rows::{Line, Standing};
use super::{Answer, some_of};
use crate::model::{Call, Cause, Code, Side, Verdict};
use crate::render::colour::Tone;
use crate::render::document::{Annotation, Block, Kind, Link, Place, Row, Table, Text};
use crate::render::number::{Scale, scaled};
use crate::results::benchfmt::unit::Unit;

/// No more than these are shown at once.
const MOST_CAUSES: usize = 5;
/// A function with this share of a result's change is shown at once, even if another has more.
const LARGE_SHARE: f64 = 0.3;

/// What one function did to one result.
struct Effect<'a> {
    line: &'a Line<'a>,
    cause: &'a Cause,
}

impl Effect<'_> {
    /// In the unit that the tables have.
    fn change(&self) -> f64 {
        (self.cause.head - self.cause.base) * Unit::new(&self.line.row.unit).factor
    }

    /// The share of the result's change that `cause` has. It is negative against the change.
    fn share(&self, cause: &Cause) -> f64 {
        let values = self.line.row.values;
        (cause.head - cause.base) / (values.head - values.base)
    }

    fn is_major(&self) -> bool {
        let (own, mut all) = (self.share(self.cause), self.line.row.causes.iter());
        own >= LARGE_SHARE || (own > 0.0 && all.all(|other| self.share(other) <= own))
    }
}

impl Answer<'_> {
    /// Each function's effects, apart for each edit that leads to it. Those that matter to the most urgent results come first.
    fn effects(&self) -> Vec<Vec<Effect<'_>>> {
        let mut by_function: IndexMap<_, Vec<Effect>> = IndexMap::new();
        for line in &self.lines {
            for cause in &line.row.causes {
                let caller = cause.edited_caller.as_ref().map(|it| &it.function);
                let effects = by_function.entry((&cause.function, caller)).or_default();
                effects.push(Effect { line, cause });
            }
        }
        let mut all = Vec::from_iter(by_function.into_values());
        (all.iter_mut()).for_each(|effects| effects.sort_by_key(|it| !it.is_major()));
        all.sort_by_key(|effects| (!effects[0].is_major(), effects[0].line.index));
        all
    }

    /// Those that are shown at once, and the smaller ones.
    pub(super) fn cause_sections(&self) -> (Vec<Block>, Vec<Block>) {
        let all = self.effects();
        let major = all.iter().filter(|effects| effects[0].is_major()).count();
        // The room is for the names of benchmarks.
        let (shown, room) = match (self.step, major) {
            _ if self.is_verbose => (all.len(), usize::MAX),
            (Some(_), _) => (major.min(1), 50),
            (None, 0 | 1) => (major, 150),
            (None, _) => (major.min(MOST_CAUSES), 50),
        };
        let mut sections = all.iter().map(|effects| self.section(effects, room));
        (sections.by_ref().take(shown).collect(), sections.collect())
    }

    fn section(&self, effects: &[Effect], room: usize) -> Block {
        let cause = effects[0].cause;
        let mut heading = Text::from("Cause: ") + Text::name(&cause.function);
        if let Some(file) = &cause.file {
            let line = (cause.line).map_or(String::new(), |line| format!(":{line}"));
            let link = self.place(cause).map(Link::Source);
            heading = heading + " at " + Text::name(format!("{file}{line}")).linked(link);
        }
        let mut blocks = vec![Block::Paragraph(self.sentence(effects, room).into())];
        blocks.push(match self.is_verbose {
            true => table(effects),
            false => Block::fold("Its cost in each benchmark", vec![table(effects)]),
        });
        Block::section(heading, blocks)
    }

    /// Nothing for a file outside the repository.
    fn place(&self, cause: &Cause) -> Option<Place> {
        let file = (cause.file.clone()).filter(|file| !Path::new(file).has_root())?;
        // A function that has gone has a line only in the base.
        let side = if cause.head == 0.0 {
            Side::Base
        } else {
            Side::Head
        };
        Some(Place {
            commit: self.report.sides[side].commit.clone(),
            file,
            line: cause.line,
        })
    }

    /// What became of the function, and what that did to which benchmarks.
    fn sentence(&self, effects: &[Effect], room: usize) -> String {
        let rises = effects[0].change() > 0.0;
        let alike = Vec::from_iter(effects.iter().filter(|it| (it.change() > 0.0) == rises));
        let mut largest: IndexMap<String, f64> = IndexMap::new();
        for effect in &alike {
            let amount = largest.entry(effect.line.unit()).or_default();
            *amount = effect.change().abs().max(*amount);
        }
        let amounts =
            (largest.iter()).map(|(unit, amount)| format!("{} {unit}", scaled(*amount, unit)));
        let amounts = Vec::from_iter(amounts).join(" and ");

        let names = IndexSet::<_>::from_iter(alike.iter().map(|it| it.line.name()));
        let worse = self
            .lines
            .iter()
            .filter(|it| it.row.verdict == Verdict::Worse);
        let are_all = names == IndexSet::<_>::from_iter(worse.map(|it| it.name()));
        let names = Vec::from_iter(names);
        let list = match some_of(&names, room) {
            list if are_all && list != names.join(", ") => {
                format!("all {} benchmarks that got worse", names.len())
            }
            list => list,
        };
        let cause = effects[0].cause;
        let subject = match (cause.code, rises) {
            (Code::Edited, _) => "It was edited, and",
            (Code::Recompiled, _) => {
                "Its source is the same, but an edit elsewhere changed its machine code. If only the \
                 compiler did, `codegen-units = 1` steadies that. It"
            }
            (Code::Same, true) => "Its code is the same, so it is called more or runs slower. It",
            (Code::Same, false) => "Its code is the same, so it is called less or runs faster. It",
            (Code::Unknown, _) => "It",
        };
        let by_caller = cause.edited_caller.as_ref().map(
            |Call {
                 function,
                 file,
                 line,
             }| {
                format!(
                    "It was not edited, but {function} was, which leads to it at {file}:{line}. It"
                )
            },
        );
        let subject = by_caller.as_deref().unwrap_or(subject);
        let (verb, to) = if rises {
            ("adds", "to")
        } else {
            ("saves", "in")
        };
        let bound = if names.len() > 1 { "up to" } else { "about" };
        format!("{subject} {verb} {bound} {amounts} {to} {list}.")
    }

    pub(super) fn cause_annotations(&self) -> Vec<Annotation> {
        let annotation = |effects: &Vec<Effect>| {
            let Effect { line, cause } = effects[0];
            let results = effects.iter().map(|it| it.line.summary());
            let message = [self.sentence(effects, 0)].into_iter().chain(results);
            let is_worse = cause.head > cause.base;
            Annotation {
                tone: match line.standing {
                    Standing::Fails => Tone::Bad,
                    _ if is_worse => Tone::Notable,
                    _ => Tone::Good,
                },
                place: self.place(cause),
                title: format!(
                    "{} costs {}",
                    cause.function,
                    if is_worse { "more" } else { "less" }
                ),
                message: Vec::from_iter(message).join("\n"),
            }
        };
        let all = self.effects();
        all.iter()
            .filter(|it| it[0].is_major())
            .map(annotation)
            .collect()
    }
}

/// The function's cost on each side, for each result.
fn table(effects: &[Effect]) -> Block {
    let row = |effect: &Effect| {
        let (unit, change) = (Unit::new(&effect.line.row.unit), effect.change());
        // The change decides the scale, since a cost that is nearly zero needs no digits.
        let scale = Scale::common([change], &unit.base);
        let cost = |cost: f64| format!("≈{}", scale.format(cost * unit.factor)).into();
        let (sign, tone) = if change > 0.0 {
            ("+", Tone::Bad)
        } else {
            ("", Tone::Good)
        };
        Row::new([
            Text::name(effect.line.name()),
            effect.line.unit().into(),
            cost(effect.cause.base),
            cost(effect.cause.head),
            Text::from(format!("{sign}{}", scale.format(change))).toned(tone),
        ])
    };
    let columns = [
        ("in benchmark", Kind::Name),
        ("unit", Kind::Words),
        ("before", Kind::Number),
        ("after", Kind::Number),
        ("difference", Kind::Change),
    ];
    Block::Table(Table::new(columns, effects.iter().map(row)))
}
