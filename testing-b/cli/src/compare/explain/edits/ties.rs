//! Which lines of the profiled code an edit bears on, as far as the source shows.

use std::collections::{BTreeMap, HashSet};

use super::hunks::Hunk;
use crate::compare::explain::outline::{CodeLine, Item, Kind, assigned, is_name};
use crate::model::Side;

/// How an edit bears on a line. Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tie {
    /// The line is in the same function.
    Function,
    /// It uses a variable that the edit sets, or lies in a block that the edit opens.
    Depends,
    /// It was edited, or uses a constant that was.
    Edited,
}

/// The names by which other items depend on a hunk.
pub(super) struct Exports<'a> {
    /// Of its item, or of what it imports, with the tie of a line that has one.
    names: Vec<(&'a str, Tie)>,
    /// The variables that it sets. Elsewhere they count only as fields.
    fields: Vec<&'a str>,
}

impl<'a> Exports<'a> {
    /// `changes_calls` says that the hunk is in a function, and bears on its callers' lines.
    pub(super) fn of(hunk: &Hunk<'a>, changes_calls: bool) -> Self {
        let (_, item) = hunk.item();
        let name = item.name.as_str();
        let names = match item.kind {
            Kind::Constant => vec![(name, Tie::Edited)],
            Kind::Function if !changes_calls => Vec::new(),
            Kind::Other if name.is_empty() => Vec::from_iter(
                from_another_crate(hunk)
                    .into_iter()
                    .map(|it| (it, Tie::Depends)),
            ),
            Kind::Function | Kind::Other => vec![(name, Tie::Depends)],
        };
        let mut fields = Vec::new();
        for side in Side::BOTH {
            if let Some((_, item)) = hunk.items[side] {
                fields.extend(hunk.lines[side].clone().flat_map(|at| set_by(item, at)));
            }
        }
        fields.sort_unstable();
        fields.dedup();
        Self { names, fields }
    }

    /// Adds the constants that are made from those which it has. Each comes with its tokens.
    pub(super) fn follow(&mut self, constants: &[(&'a str, HashSet<&str>)]) {
        let mut next = 0;
        while let Some(&(name, tie)) = self.names.get(next) {
            for &(constant, _) in constants.iter().filter(|it| it.1.contains(name)) {
                if self.names.iter().all(|known| known.0 != constant) {
                    self.names.push((constant, tie));
                }
            }
            next += 1;
        }
    }

    /// The ties of an item's lines, by their index. `edited` are the hunk's lines, if it is in this
    /// item, and `tokens` are all that the item has.
    pub(super) fn ties(
        &self,
        item: &'a Item,
        tokens: &HashSet<&str>,
        edited: Option<std::ops::Range<usize>>,
    ) -> BTreeMap<usize, Tie> {
        let mut ties = BTreeMap::new();
        let is_named = self.names.iter().any(|(name, _)| tokens.contains(name));
        let is_own = edited.is_some();
        if !is_own && !is_named && !self.fields.iter().any(|it| tokens.contains(it)) {
            return ties;
        }
        let mut tie = |at: usize, tie: Tie| {
            let known = ties.entry(at).or_insert(tie);
            *known = tie.max(*known);
        };
        let mut edited = Vec::from_iter(edited.into_iter().flatten());
        for (at, line) in item.lines.iter().enumerate() {
            for &(name, kind) in &self.names {
                if line.tokens.iter().any(|it| it == name) {
                    tie(at, kind);
                    edited.extend((kind == Tie::Edited).then_some(at));
                }
            }
        }
        let mut variables =
            HashSet::<&str>::from_iter(self.fields.iter().copied().filter(|_| is_own));
        let depths = depths(item);
        for &at in &edited {
            tie(at, Tie::Edited);
            variables.extend(set_by(item, at));
            variables.extend(given_value_by(item, &depths, at));
            // A function's own block would be all of it.
            let is_inside = |later: &usize| depths[at] > 0 && depths[*later] > depths[at];
            ((at + 1..item.lines.len()).take_while(is_inside)).for_each(|it| tie(it, Tie::Depends));
        }
        for at in 0..item.lines.len() {
            let statement = item.statement(at);
            let is_field = |two: &[&str]| two[0] == "." && self.fields.contains(&two[1]);
            if statement.iter().any(|it| variables.contains(it))
                || statement.windows(2).any(is_field)
            {
                tie(at, Tie::Depends);
            } else if is_own || is_named {
                tie(at, Tie::Function);
            }
        }
        ties
    }
}

/// The names that an import now takes from another crate, as with another `HashMap`. No other edit of
/// an import changes what runs.
fn from_another_crate<'a>(hunk: &Hunk<'a>) -> Vec<&'a str> {
    let imports = hunk.items.map(|located| {
        let tokens = Vec::from_iter(located?.1.tokens().skip_while(|it| *it != "use"));
        let origin = *tokens.iter().skip(1).find(|it| **it != "::")?;
        let ends = tokens
            .windows(2)
            .filter(|two| is_name(two[0]) && [",", ";", "}"].contains(&two[1]));
        let origin = if ["self", "super"].contains(&origin) {
            "crate"
        } else {
            origin
        };
        Some((origin, Vec::from_iter(ends.map(|two| two[0]))))
    });
    match (imports.base, imports.head) {
        (Some((old, before)), Some((new, mut names))) if old != new => {
            names.retain(|name| before.contains(name));
            names
        }
        _ => Vec::new(),
    }
}

/// The variables that a line's statement assigns, or else the one whose method it calls.
fn set_by(item: &Item, at: usize) -> Vec<&str> {
    let tokens = item.statement(at);
    let mut names = assigned(&tokens);
    names.retain(|name| *name != item.name);
    if names.is_empty() {
        let call = tokens.windows(4).find(|it| it[1] == "." && it[3] == "(");
        names.extend(call.map(|it| it[0]).filter(|it| is_name(it)));
    }
    names
}

/// The variables of a `let`, if the line is the value of a branch of its `if` or `match`.
fn given_value_by<'a>(item: &'a Item, depths: &[isize], at: usize) -> Vec<&'a str> {
    let is_value = item.lines[at].tokens.last().is_some_and(|it| it != ";");
    let opens = |&it: &usize| depths[it] < depths[at] && item.lines[it].tokens[0] != "}";
    let header = (0..at).rev().find(opens).filter(|_| is_value);
    let statement = header
        .map(|it| item.statement(it))
        .filter(|it| it[0] == "let");
    statement.map_or(Vec::new(), |it| assigned(&it))
}

/// How many braces are open at the start of each line, once it has closed those that it starts with.
fn depths(item: &Item) -> Vec<isize> {
    let depth = |open: &mut isize, line: &CodeLine| {
        let count = |brace: &str| line.tokens.iter().filter(|it| *it == brace).count() as isize;
        let before = *open - isize::from(line.tokens[0] == "}");
        *open += count("{") - count("}");
        Some(before)
    };
    item.lines.iter().scan(0, depth).collect()
}
