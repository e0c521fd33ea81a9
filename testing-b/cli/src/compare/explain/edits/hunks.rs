//! The runs of lines in which the code of two sides differs.
//!
//! Items are paired first, so that a function which was only moved or renamed has no hunk. Nor has
//! a comment, a new layout or a new name for a variable.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::File;
use crate::compare::explain::outline::{CodeLine, Item, Kind, assigned};
use crate::model::{Both, Side};

/// After this, what is left of a huge change gets larger hunks than it need have.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// How many of a file's lost items a new one is compared with, in case it was renamed.
const MOST_NAMESAKES: usize = 50;

/// An item, and the file that it is in.
pub(super) type Located<'a> = (&'a File, &'a Item);

pub(super) struct Hunk<'a> {
    /// One side lacks an item that is new or gone.
    pub(super) items: Both<Option<Located<'a>>>,
    /// Indexes into each item's lines.
    pub(super) lines: Both<Range<usize>>,
}

impl<'a> Hunk<'a> {
    pub(super) fn lines(&self, side: Side) -> &'a [CodeLine] {
        self.items[side].map_or(&[], |(_, item)| &item.lines[self.lines[side].clone()])
    }

    /// The head's, if it has one.
    pub(super) fn item(&self) -> Located<'a> {
        (self.items.head.or(self.items.base)).expect("one side has the item")
    }
}

/// `files` are those that differ.
pub(super) fn between<'a>(files: Both<Vec<&'a File>>) -> Vec<Hunk<'a>> {
    let pairs = paired(files);
    // A new name for a function or a field shows in other items too.
    let mut renamed = HashSet::new();
    for pair in &pairs {
        if let Some((base, head)) = pair.base.zip(pair.head) {
            match head.1.kind {
                _ if base.1.name != head.1.name => renamed.extend([&*base.1.name, &*head.1.name]),
                Kind::Other => renamed.extend(one_sided_names(Both::new(base.1, head.1))),
                Kind::Function | Kind::Constant => {}
            }
        }
    }
    let deadline = Instant::now() + TIME_LIMIT;
    (pairs.into_iter())
        .flat_map(|items| within(items, &renamed, deadline))
        .collect()
}

fn paired<'a>(files: Both<Vec<&'a File>>) -> Vec<Both<Option<Located<'a>>>> {
    let located = |file: &'a File| file.items.iter().map(move |item| (file, item));
    let mut left = files.map(|files| Vec::from_iter(files.into_iter().flat_map(located).map(Some)));
    let mut pairs = Vec::new();
    // From the surest likeness to the least: the same text, the same name in the same file, the
    // same name in any file, and much the same text in the same file.
    for level in 0..4 {
        let key = |(file, item): Located<'a>| {
            let text = (level == 0).then(|| Vec::from_iter(item.tokens()));
            let name = (level < 3).then_some((&item.owner, &item.name));
            (
                item.kind,
                text,
                name,
                (level % 2 == 1).then_some(&file.path),
            )
        };
        let mut bases: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, base) in left.base.iter().enumerate() {
            base.inspect(|it| bases.entry(key(*it)).or_default().push_back(index));
        }
        for slot in &mut left.head {
            let Some(head) = *slot else { continue };
            let Some(alike) = bases.get_mut(&key(head)) else {
                continue;
            };
            let fits = |&index: &usize| {
                level < 3 || left.base[index].is_some_and(|base| are_alike(base.1, head.1))
            };
            let found = alike.iter().take(MOST_NAMESAKES).position(fits);
            if let Some(index) = found.and_then(|at| alike.remove(at)) {
                let pair = Both::new(left.base[index].take(), slot.take());
                pairs.extend((level > 0).then_some(pair));
            }
        }
    }
    pairs.extend((left.head.into_iter().flatten()).map(|it| Both::new(None, Some(it))));
    pairs.extend((left.base.into_iter().flatten()).map(|it| Both::new(Some(it), None)));
    pairs
}

/// Whether most pairs of neighbouring tokens are in both.
fn are_alike(base: &Item, head: &Item) -> bool {
    let [base, head] =
        [base, head].map(|item| HashSet::<_>::from_iter(item.tokens().zip(item.tokens().skip(1))));
    2 * base.intersection(&head).count() > base.len().max(head.len())
}

fn only_closes(line: &CodeLine) -> bool {
    (line.tokens.iter()).all(|token| ["}", ")", "]", ";", ","].contains(&token.as_str()))
}

/// The names that one side declares, and the other never uses.
fn one_sided_names(items: Both<&Item>) -> Vec<&str> {
    let tokens = items.map(|item| Vec::from_iter(item.tokens()));
    let of = |side: Side| {
        let others = HashSet::<&&str>::from_iter(&tokens[side.other()]);
        let mut names = assigned(&tokens[side]);
        names.retain(|name| !others.contains(name));
        names
    };
    Side::BOTH.map(of).concat()
}

fn within<'a>(
    items: Both<Option<Located<'a>>>,
    renamed: &HashSet<&str>,
    deadline: Instant,
) -> Vec<Hunk<'a>> {
    let Some((base, head)) = items.base.zip(items.head) else {
        let lines = items.map(|it| 0..it.map_or(0, |(_, item)| item.lines.len()));
        return vec![Hunk { items, lines }];
    };
    let pair = Both::new(base.1, head.1);
    let own = HashSet::<_>::from_iter(one_sided_names(pair));
    let plain = |line: &'a CodeLine| {
        let tokens = line.tokens.iter().map(String::as_str);
        let is_renamed = |token| own.contains(token) || renamed.contains(token);
        let tokens = tokens.filter(|token| *token != ",");
        Vec::from_iter(tokens.map(|token| if is_renamed(token) { "" } else { token }))
    };
    let plain = pair.map(|item| Vec::from_iter(item.lines.iter().map(plain)));
    let steps = capture_diff_slices_deadline(
        Algorithm::Patience,
        &plain.base,
        &plain.head,
        Some(deadline),
    );
    let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    let hunks = changes.map(|step| Hunk {
        items,
        lines: Both::new(step.old_range(), step.new_range()),
    });
    let tokens = |hunk: &Hunk<'_>| Both::from_fn(|it| plain[it][hunk.lines[it].clone()].concat());
    let is_bracket = |hunk: &Hunk<'_>| {
        let mut lines = Side::BOTH.into_iter().flat_map(|side| hunk.lines(side));
        lines.all(only_closes)
    };
    // If the end of a block has moved, the lines that it passed are now inside or outside.
    let mut joined: Vec<Hunk<'_>> = Vec::new();
    for hunk in hunks {
        let undoes = |last: &&mut Hunk<'_>| {
            let [old, new] = [&**last, &hunk].map(tokens);
            is_bracket(last) && is_bracket(&hunk) && old.base == new.head && old.head == new.base
        };
        match joined.last_mut().filter(undoes) {
            Some(last) => (Side::BOTH.into_iter())
                .for_each(|side| last.lines[side].end = hunk.lines[side].end),
            None => joined.push(hunk),
        }
    }
    joined.retain(|hunk| tokens(hunk).base != tokens(hunk).head && !is_bracket(hunk));
    joined
}
