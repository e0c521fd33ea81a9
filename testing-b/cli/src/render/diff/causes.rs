//! What changes come from: an edit, or a function for which no edit was found. Each is told once,
//! with all the benchmarks that it moved.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::rows::{Line, Standing};
use super::{Answer, some_of};
use crate::model::program::{CPU_TIME, SIZE};
use crate::model::{Call, Cause, Code, Edit, Side, TIME, Verdict};
use crate::render::colour::Tone;
use crate::render::document::{
    Annotation, Block, Kind, Link, Place, Row, Table, Text, signed_lines,
};
use crate::render::number::{counted, quantity};

/// No more than these are shown at once.
const MOST_CAUSES: usize = 5;
/// A cause with this share of a result's change is shown at once, even if another has more.
const LARGE_SHARE: f64 = 0.3;

/// What tells one cause from another.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    /// Its file and its first line.
    Edit(&'a str, u64),
    /// With the edited function that leads to it.
    Function(&'a str, Option<&'a str>),
}

impl<'a> Identity<'a> {
    fn of(cause: &'a Cause) -> Self {
        let caller = cause.edited_caller.as_ref().map(|it| &*it.function);
        match &cause.edit {
            Some(edit) => Self::Edit(&edit.file, edit.start),
            None => Self::Function(&cause.function, caller),
        }
    }
}

/// What one cause did to one result.
struct Effect<'a> {
    line: &'a Line<'a>,
    /// Those in which it shows, the largest change first.
    functions: Vec<&'a Cause>,
    is_major: bool,
}

impl<'a> Effect<'a> {
    fn all_in(line: &'a Line<'a>) -> IndexMap<Identity<'a>, Self> {
        let mut effects = IndexMap::new();
        let mut causes = Vec::from_iter(&line.row.causes);
        causes.sort_by(|a, b| (b.head - b.base).abs().total_cmp(&(a.head - a.base).abs()));
        for cause in causes {
            let new = || Self {
                line,
                functions: Vec::new(),
                is_major: false,
            };
            let effect = effects.entry(Identity::of(cause)).or_insert_with(new);
            effect.functions.push(cause);
        }
        let share = |it: &Self| it.change() / (line.row.values.head - line.row.values.base);
        let largest = effects.values().map(share).fold(0.0, f64::max);
        for effect in effects.values_mut() {
            effect.is_major = largest > 0.0 && share(effect) >= largest.min(LARGE_SHARE);
        }
        effects
    }

    /// In the unit of the row.
    fn change(&self) -> f64 {
        self.functions.iter().map(|it| it.head - it.base).sum()
    }
}

impl Answer<'_> {
    /// Each cause's effects. Those that matter to the most urgent results come first.
    fn effects(&self) -> Vec<Vec<Effect<'_>>> {
        let mut by_cause: IndexMap<_, Vec<Effect>> = IndexMap::new();
        for (identity, effect) in self.lines.iter().flat_map(Effect::all_in) {
            by_cause.entry(identity).or_default().push(effect);
        }
        let mut all = Vec::from_iter(by_cause.into_values());
        (all.iter_mut()).for_each(|effects| effects.sort_by_key(|it| !it.is_major));
        all.sort_by_key(|effects| (!effects[0].is_major, effects[0].line.index));
        all
    }

    /// Those that are shown at once, and the smaller ones.
    pub(super) fn cause_sections(&self) -> (Vec<Block>, Vec<Block>) {
        let all = self.effects();
        let major = all.iter().filter(|effects| effects[0].is_major).count();
        // The room is for the names of benchmarks.
        let (shown, room) = match (self.step, major) {
            _ if self.is_verbose => (all.len(), usize::MAX),
            (Some(_), _) => (major.min(1), 50),
            (None, _) => (major.min(MOST_CAUSES), 50),
        };
        let mut sections = all.iter().map(|effects| self.section(effects, room));
        (sections.by_ref().take(shown).collect(), sections.collect())
    }

    fn section(&self, effects: &[Effect], room: usize) -> Block {
        let cause = effects[0].functions[0];
        let location = |file: &str, line| {
            Text::name(location(file, line)).linked(self.place(cause).map(Link::Source))
        };
        let mut heading = Text::from("Cause: ");
        let mut blocks = Vec::new();
        if let Some(edit) = &cause.edit {
            heading = heading + subject(edit) + " at " + location(&edit.file, Some(edit.line));
            if edit.omitted > 0 {
                heading = heading + format!(", with {} not shown", counted(edit.omitted, "line"));
            }
            blocks.extend(edit.dependency.is_none().then(|| Block::Diff {
                removed: edit.removed.clone(),
                added: edit.added.clone(),
            }));
        } else {
            heading = heading + Text::name(&cause.function);
            if let Some(file) = &cause.file {
                heading = heading + " at " + location(file, cause.line);
            }
        }
        blocks.push(Block::Paragraph(self.sentences(effects, room).into()));
        blocks.push(match self.is_verbose {
            true => table(effects),
            false => Block::fold("Its cost in each benchmark", vec![table(effects)]),
        });
        Block::section(heading, blocks)
    }

    /// That of its edit, if it has one. Nothing for a file outside the repository.
    fn place(&self, cause: &Cause) -> Option<Place> {
        let (side, file, line) = match &cause.edit {
            Some(edit) => (Side::Head, &edit.file, Some(edit.line)),
            // A function that has gone has a line only in the base.
            None if cause.head == 0.0 => (Side::Base, cause.file.as_ref()?, cause.line),
            None => (Side::Head, cause.file.as_ref()?, cause.line),
        };
        (!Path::new(file).has_root()).then(|| Place {
            commit: self.report.sides[side].commit.clone(),
            file: file.clone(),
            line,
        })
    }

    fn sentences(&self, effects: &[Effect], room: usize) -> String {
        let first = &effects[0];
        let (cause, what) = (first.functions[0], self.what_it_did(effects, room));
        let Some(edit) = &cause.edit else {
            // A size has no profile.
            return match self.report.is_versus || first.line.row.unit == SIZE {
                true => format!("It {what}."),
                false => format!("It {what}. {}", without_edit(cause)),
            };
        };
        let mut sentences = format!("It {what}. That shows in {}", short_name(cause));
        if let Some(file) = &cause.file {
            let is_at_edit = (file, cause.line) == (&edit.file, Some(edit.line));
            sentences.extend((!is_at_edit).then(|| format!(" ({})", location(file, cause.line))));
        }
        sentences += &match &first.functions[1..] {
            [] => ".".to_owned(),
            [other] => format!(" and {}.", short_name(other)),
            others => format!(" and {} more functions.", others.len()),
        };
        // One result that is sure of it settles the doubt.
        let mut edits = effects.iter().flat_map(|it| &it.functions[0].edit);
        if edits.all(|it| !it.rivals.is_empty()) {
            let rivals = edit.rivals.join(" or ");
            sentences += &format!(" The edit at {rivals} fits the profiles nearly as well.");
        }
        sentences
    }

    /// Its figures in the benchmark to which it matters most, and the other benchmarks that it moved.
    fn what_it_did(&self, effects: &[Effect], room: usize) -> String {
        let (first, rises) = (effects[0].line, effects[0].change() > 0.0);
        let alike = effects.iter().filter(|it| (it.change() > 0.0) == rises);
        let own = (alike.clone()).filter(|it| std::ptr::eq(it.line.benchmark, first.benchmark));
        let has_cpu_time = own.clone().any(|it| it.line.row.unit == CPU_TIME);
        let mut amounts = Vec::from_iter(own.map(|it| {
            let unit = &it.line.row.unit;
            let which = if has_cpu_time && unit == TIME {
                " of real time"
            } else {
                ""
            };
            quantity(it.change().abs(), unit) + which
        }));
        let last = amounts.pop().unwrap_or_default();
        let amounts = match amounts.is_empty() {
            true => last,
            false => format!("{} and {last}", amounts.join(", ")),
        };
        let (verb, to) = match rises {
            true => ("adds", "to"),
            false => ("saves", "in"),
        };
        let each = if first.row.unit.ends_with("/op") {
            "each iteration of "
        } else {
            ""
        };
        let what = format!("{verb} {amounts} {to} {each}{}", first.name());

        let names = IndexSet::<_>::from_iter(alike.map(|it| it.line.name()));
        let worse = self
            .lines
            .iter()
            .filter(|it| it.row.verdict == Verdict::Worse);
        let are_all = names == IndexSet::<_>::from_iter(worse.map(|it| it.name()));
        let others = Vec::from_iter(names.into_iter().skip(1));
        match some_of(&others, room) {
            _ if others.is_empty() || self.step.is_some() => what,
            list if are_all && list != others.join(", ") => {
                format!(
                    "{what}, and also affects the other {} that got worse",
                    others.len()
                )
            }
            list => format!("{what}, and also affects {list}"),
        }
    }

    pub(super) fn cause_annotations(&self) -> Vec<Annotation> {
        let annotation = |effects: &Vec<Effect>| {
            let (first, cause) = (&effects[0], effects[0].functions[0]);
            let lines = (cause.edit.iter()).flat_map(|it| signed_lines(&it.removed, &it.added));
            let message = (lines.map(|(_, line)| line))
                .chain([self.sentences(effects, 0)])
                .chain(effects.iter().map(|it| it.line.summary()));
            let is_worse = first.change() > 0.0;
            let subject = cause.edit.as_ref().map_or(cause.function.clone(), subject);
            Annotation {
                tone: match first.line.standing {
                    Standing::Fails => Tone::Bad,
                    _ if is_worse => Tone::Notable,
                    _ => Tone::Good,
                },
                place: self.place(cause),
                title: format!(
                    "{}: {}, by {subject}",
                    first.line.name(),
                    first.line.row.verdict.word()
                ),
                message: Vec::from_iter(message).join("\n"),
            }
        };
        let all = self.effects();
        let major = all.iter().filter(|effects| effects[0].is_major);
        major.map(annotation).collect()
    }
}

fn subject(edit: &Edit) -> String {
    match &edit.dependency {
        Some(it) => format!("the update of {} from {} to {}", it.name, it.base, it.head),
        None => "the edit".to_owned(),
    }
}

/// Its function without the type arguments at its end.
fn short_name(cause: &Cause) -> &str {
    let name = cause.function.as_str();
    let generic = name
        .split_once("::<")
        .filter(|(_, rest)| rest.ends_with('>') && !rest.starts_with("impl "));
    generic.map_or(name, |(path, _)| path)
}

fn location(file: &str, line: Option<u64>) -> String {
    line.map_or(file.to_owned(), |line| format!("{file}:{line}"))
}

/// What is known of a function for which no edit was found.
fn without_edit(cause: &Cause) -> String {
    let known = match (&cause.edited_caller, cause.code) {
        (
            Some(Call {
                function,
                file,
                line,
            }),
            _,
        ) => {
            &format!(" It was not edited, but {function} was, which leads to it at {file}:{line}.")
        }
        (None, Code::Edited) => " The function itself was edited.",
        (None, Code::Recompiled) => {
            " Its source is the same, but it was compiled differently. If that is chance, \
             `codegen-units = 1` makes it rarer."
        }
        (None, Code::Same) if cause.head > cause.base => {
            " Its code is the same, so it is called more or runs slower."
        }
        (None, Code::Same) => " Its code is the same, so it is called less or runs faster.",
        (None, Code::Unknown) => "",
    };
    format!("The profiles point to no single edit.{known}")
}

/// Each function's cost on each side, for each result.
fn table(effects: &[Effect]) -> Block {
    let row = |line: &Line, cause: &Cause| {
        let amount = |value: f64| quantity(value, &line.row.unit);
        let (sign, tone) = match cause.head > cause.base {
            true => ("+", Tone::Bad),
            false => ("", Tone::Good),
        };
        Row::new([
            Text::name(line.name()),
            Text::name(&cause.function),
            format!("≈{}", amount(cause.base)).into(),
            format!("≈{}", amount(cause.head)).into(),
            Text::from(format!("{sign}{}", amount(cause.head - cause.base))).toned(tone),
        ])
    };
    let columns = [
        ("in benchmark", Kind::Name),
        ("function", Kind::Name),
        ("before", Kind::Number),
        ("after", Kind::Number),
        ("difference", Kind::Change),
    ];
    let rows = (effects.iter()).flat_map(|it| it.functions.iter().map(|cause| row(it.line, cause)));
    Block::Table(Table::new(columns, rows))
}
