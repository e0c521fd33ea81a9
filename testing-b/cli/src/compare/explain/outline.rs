//! A source file as a list of items, each with the tokens on each of its lines.
//!
//! Comments, docs and lints are left out, since they change nothing that runs.

use std::mem;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

const IDLE_ATTRIBUTES: [&str; 7] = [
    "doc",
    "allow",
    "warn",
    "deny",
    "expect",
    "must_use",
    "deprecated",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Function,
    /// A `const` or a `static`.
    Constant,
    /// A type, an import or a macro.
    #[default]
    Other,
}

/// A function, a constant or the like. One that stands in a function is a part of that.
#[derive(Debug, Default)]
pub(super) struct Item {
    pub(super) kind: Kind,
    /// Empty if it has none.
    pub(super) name: String,
    /// The header of the `impl` or `trait` around it, if there is one.
    pub(super) owner: String,
    /// Those that have tokens, in order.
    pub(super) lines: Vec<CodeLine>,
}

#[derive(Debug)]
pub(super) struct CodeLine {
    pub(super) number: u32,
    pub(super) tokens: Vec<String>,
}

/// A file that does not read as Rust's tokens is one item, whose tokens are its words.
pub(super) fn items(text: &str) -> Vec<Item> {
    let mut items = Vec::new();
    match text.parse() {
        Ok(tokens) => split(tokens, "", &mut items),
        Err(_) => {
            let mut whole = Item::default();
            for (number, line) in (1..).zip(text.lines()) {
                (line.split_whitespace()).for_each(|word| whole.push(number, word.to_owned()));
            }
            items.push(whole);
        }
    }
    // The library would otherwise keep every text that it has read.
    proc_macro2::extra::invalidate_current_thread_spans();
    items
}

fn split(tokens: TokenStream, owner: &str, items: &mut Vec<Item>) {
    let mut pending = Vec::new();
    let mut words = Vec::new();
    for token in without_idle_attributes(tokens) {
        let has = |wanted: &[&str]| words.iter().any(|it: &String| wanted.contains(&&**it));
        let ends = match &token {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                if !has(&["fn", "const", "static"]) && has(&["impl", "trait", "mod", "extern"]) {
                    let header = if has(&["mod"]) { &[] } else { &words[..] };
                    split(body.stream(), &header.join(" "), items);
                    (pending, words) = Default::default();
                    continue;
                }
                has(&["fn"]) || !has(&["const", "static", "use"])
            }
            TokenTree::Punct(it) => it.as_char() == ';',
            TokenTree::Ident(it) => {
                // `'static` and `<const N: usize>` start no item.
                let follows_mark =
                    matches!(pending.last(), Some(TokenTree::Punct(mark)) if mark.as_char() != '!');
                words.extend(
                    (!follows_mark || (it != "static" && it != "const")).then(|| it.to_string()),
                );
                false
            }
            _ => false,
        };
        pending.push(token);
        if ends {
            let mut item = Item::named(&mem::take(&mut words), owner);
            item.extend(mem::take(&mut pending));
            items.push(item);
        }
    }
}

fn without_idle_attributes(tokens: TokenStream) -> Vec<TokenTree> {
    let is_mark =
        |token: &TokenTree, mark| matches!(token, TokenTree::Punct(it) if it.as_char() == mark);
    let mut kept = Vec::new();
    for token in tokens {
        let marks = match &kept[..] {
            [.., hash, bang] if is_mark(hash, '#') && is_mark(bang, '!') => 2,
            [.., hash] => usize::from(is_mark(hash, '#')),
            [] => 0,
        };
        let is_idle = |name: TokenTree| IDLE_ATTRIBUTES.contains(&&*name.to_string());
        match &token {
            TokenTree::Group(it)
                if marks > 0 && it.stream().into_iter().next().is_some_and(is_idle) =>
            {
                kept.truncate(kept.len() - marks);
            }
            _ => kept.push(token),
        }
    }
    kept
}

impl Item {
    /// `words` are its identifiers outside of any brackets.
    fn named(words: &[String], owner: &str) -> Self {
        let found = words.windows(2).find_map(|two| {
            let kind = match (&*two[0], &*two[1]) {
                (_, "fn" | "unsafe" | "extern" | "mut") => return None,
                ("fn", _) => Kind::Function,
                ("const" | "static" | "mut", _) => Kind::Constant,
                ("struct" | "enum" | "union" | "type" | "macro_rules", _) => Kind::Other,
                _ => return None,
            };
            Some((kind, two[1].clone()))
        });
        let (kind, name) = found.unwrap_or_default();
        Self {
            kind,
            name,
            owner: owner.to_owned(),
            lines: Vec::new(),
        }
    }

    fn extend(&mut self, tokens: Vec<TokenTree>) {
        let mut operator = String::new();
        for token in tokens {
            let line = token.span().start().line as u32;
            match token {
                TokenTree::Group(group) => {
                    let [open, close] = match group.delimiter() {
                        Delimiter::Brace => ["{", "}"],
                        Delimiter::Bracket => ["[", "]"],
                        Delimiter::Parenthesis | Delimiter::None => ["(", ")"],
                    };
                    self.push(line, open.to_owned());
                    self.extend(without_idle_attributes(group.stream()));
                    self.push(group.span().end().line as u32, close.to_owned());
                }
                TokenTree::Punct(mark) => {
                    operator.push(mark.as_char());
                    if mark.spacing() == Spacing::Alone || mark.as_char() == '\'' {
                        self.push(line, mem::take(&mut operator));
                    }
                }
                word => self.push(line, word.to_string()),
            }
        }
    }

    fn push(&mut self, number: u32, token: String) {
        match self.lines.last_mut() {
            Some(line) if line.number == number => line.tokens.push(token),
            _ => self.lines.push(CodeLine {
                number,
                tokens: vec![token],
            }),
        }
    }

    pub(super) fn tokens(&self) -> impl Iterator<Item = &str> {
        (self.lines.iter().flat_map(|line| &line.tokens)).map(String::as_str)
    }

    pub(super) fn has_line(&self, number: u32) -> bool {
        let ends = self.lines.first().zip(self.lines.last());
        ends.is_some_and(|(first, last)| (first.number..=last.number).contains(&number))
    }

    /// The tokens of a statement, from its start to the end of `lines[index]`.
    pub(super) fn statement(&self, index: usize) -> Vec<&str> {
        /// Keeps a long expression from taking quadratic time.
        const MOST_LINES: usize = 10;
        let goes_on = |line: &&CodeLine| {
            !line
                .tokens
                .last()
                .is_some_and(|it| it.ends_with([';', ',', '{', '}']))
        };
        let before = self.lines[..index].iter().rev().take(MOST_LINES);
        let lines = &self.lines[index - before.take_while(goes_on).count()..=index];
        Vec::from_iter(lines.iter().flat_map(|it| &it.tokens).map(String::as_str))
    }
}

/// The names of the variables and fields that `tokens` declare or assign.
pub(super) fn assigned<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    let (mut names, mut is_in_pattern) = (Vec::new(), false);
    for (at, &token) in tokens.iter().enumerate() {
        let is_assigned = match tokens[at + 1..] {
            _ if at > 0 && tokens[at - 1] == "fn" => true,
            [":" | "=" | "+=" | "-=" | "|", ..] | [")", "=>", ..] => true,
            ["(" | "::", ..] => false,
            _ => is_in_pattern && !token.starts_with(char::is_uppercase),
        };
        match token {
            "let" | "for" => is_in_pattern = true,
            "=" | "in" | ":" | ";" | "{" => is_in_pattern = false,
            _ => names.extend((is_assigned && is_name(token)).then_some(token)),
        }
    }
    names
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !token.ends_with(['"', '\'', '#'])
        && !["mut", "self", "_"].contains(&token)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_have_their_names_and_their_lines_of_code() {
        let text = "//! Docs.\r\nuse a::{b, c};\r\n\
            pub const SIZE: Size = Size { bytes: 8 };\n\
            impl<const N: usize> A<'static, N> {\n\
                /// Docs.\n\
                #[inline]\n\
                #[must_use]\n\
                pub const fn scan(x: &'static str) -> impl Sized {\n\
                    // Why.\n\
                    x\n\
                }\n\
            }\n\
            mod inner { static mut COUNT: u8 = 0; struct B; }";
        let describe = |item: Item| {
            let lines = Vec::from_iter(item.lines.iter().map(|line| line.number));
            format!("{:?} {} {lines:?}", item.kind, item.name)
        };
        assert_eq!(
            Vec::from_iter(items(text).into_iter().map(describe)),
            [
                "Other  [2]",
                "Constant SIZE [3]",
                "Function scan [6, 8, 10, 11]",
                "Constant COUNT [13]",
                "Other B [13]"
            ]
        );
        let words = items("#if (\n\nx = 1;");
        assert_eq!(words[0].lines[1].tokens, ["x", "=", "1;"]);
    }
}
