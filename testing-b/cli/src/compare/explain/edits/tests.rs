//! Slips among harmless edits, with profiles that are made up.
//!
//! A source is written once for both sides: a line that starts with `-` or `+` is only the base's or
//! the head's. A line that ends in `// @name` can be called `@name` in a stack.

use crate::compare::explain::tally::Metric;
use crate::compare::explain::tests::{Stacks, analysed_with, equal_rounds, total};
use crate::model::Edit;

fn side(text: &str, other: char) -> String {
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|it| !it.starts_with(other));
    Vec::from_iter(lines.map(|line| line.trim_start_matches(['-', '+', ' ']))).join("\n")
}

/// The edit of each cause. The first file is `lib.rs`, which has the user's frames.
fn edits(files: &[(&str, &str)], base: Stacks<'_>, head: Stacks<'_>) -> Vec<Option<Edit>> {
    let texts = Vec::from_iter(
        files
            .iter()
            .map(|(_, text)| ['+', '-'].map(|it| side(text, it))),
    );
    let numbered = |stacks: Stacks<'_>, text: &str| {
        let frame = |frame: &str| match frame.split_once('@') {
            Some((function, name)) => {
                let line = text
                    .lines()
                    .position(|it| it.ends_with(&format!("@{name}")));
                format!("{function}:{}", 1 + line.expect(name))
            }
            None => format!("{frame}:0"),
        };
        Vec::from_iter(
            stacks
                .iter()
                .map(|it| Vec::from_iter(it.0.split(' ').map(frame)).join(" ")),
        )
    };
    let lines = [numbered(base, &texts[0][0]), numbered(head, &texts[0][1])];
    let stacks = [0, 1].map(|at| {
        let counts = [base, head][at].iter().map(|it| it.1);
        Vec::from_iter(lines[at].iter().map(String::as_str).zip(counts))
    });
    let files = files.iter().zip(&texts);
    let files =
        Vec::from_iter(files.map(|(file, texts)| (file.0, texts.each_ref().map(String::as_str))));
    let rounds = equal_rounds([&stacks[0], &stacks[1]]);
    let finding = analysed_with(&rounds, Metric::Time, [base, head].map(total), &files);
    finding.causes.into_iter().map(|cause| cause.edit).collect()
}

/// The one edit that all causes have, as its lines with their signs and without their labels.
#[track_caller]
fn guilty(files: &[(&str, &str)], base: Stacks<'_>, head: Stacks<'_>) -> String {
    let mut edits = edits(files, base, head);
    edits.dedup();
    let [Some(edit)] = &edits[..] else {
        panic!("{edits:?}")
    };
    assert_eq!(edit.rivals, [""; 0]);
    let signed = |sign, line: &String| format!("{sign}{}", line.split(" // @").next().unwrap());
    let removed = edit.removed.iter().map(|it| signed('-', it));
    Vec::from_iter(removed.chain(edit.added.iter().map(|it| signed('+', it)))).join(" ")
}

#[test]
fn a_lost_capacity_is_one_cause_for_all_the_functions_that_grow_the_buffer() {
    let text = "
        fn parse(input: &str) {
        -   let limit = input.len() + 1;
        +   let limit = 1 + input.len();
            check(limit);
            let parser = Parser {
        -       text: String::with_capacity(input.len()), // @new
        +       text: String::new(),
            };
            parser.run(); // @run
        }
        impl Parser {
            fn host(&mut self, host: &String) {
        -       self.text.push_str(host); // @host
        +       self.text.push_str(host.as_str()); // @host
            }
            fn path(&mut self) {
                self.text
                    .push('/'); // @path
            }
        }";
    let stacks = |grown: i64| {
        [
            ("app::parse@run app::host@host push_str", 1000 + grown),
            ("app::parse@run app::path@path push", 1000 + grown),
        ]
    };
    let base = [
        &stacks(0)[..],
        &[("app::parse@new with_capacity malloc", 300)],
    ]
    .concat();
    assert_eq!(
        guilty(&[("lib.rs", text)], &base, &stacks(900)),
        "-text: String::with_capacity(input.len()), +text: String::new(),"
    );
}

#[test]
fn a_clone_is_told_from_new_names_comments_and_layout_on_the_same_path() {
    let text = "
        - fn top(data: &Data) { work(data, 1) } // @top
        + /// Docs.
        + #[must_use]
        + fn top(data: &Data) {
        +     scan( // @top
        +         data,
        +         1,
        +     )
        + }
        - fn work(data: &Data, step: u8) {
        + fn scan(data: &Data, step: u8) {
        -     let n = data.count(step); // @count
        +     let total = data.count(step); // Counts. // @count
        +     let data = data.clone(); // @clone
        -     use_up(data, n)
        +     use_up(data, total)
          }";
    let base = [("app::top@top app::work@count", 3000)];
    let head = [
        ("app::top@top app::scan@count", 3100),
        ("app::top@top app::scan@clone clone", 2000),
    ];
    let expected = "+let data = data.clone();";
    assert_eq!(guilty(&[("lib.rs", text)], &base, &head), expected);
}

#[test]
fn a_line_that_costs_far_more_beats_a_harmless_edit_of_the_call_above_it() {
    let text = "
        - fn top() { work(&Text(a)) } // @top
        + fn top() { let text = Text(a); work(&text) } // @top
          fn work() {
        -     let cache = (0..n).collect(); // @fill
        +     let cache = text.chars().collect(); // @fill
              scan(); // @scan
          }";
    let [base, head] = [100, 1500].map(|it| {
        [
            ("app::top@top app::work@scan", 9000),
            ("app::top@top app::work@fill collect", it),
        ]
    });
    assert!(guilty(&[("lib.rs", text)], &base, &head).contains("chars"));
}

#[test]
fn a_new_loop_is_the_cause_of_the_lines_in_it() {
    let text = "
        fn sum(items: &[u8]) {
        -   if items.len() == 0 { return }
        +   if items.is_empty() { return }
            start();
        +   for _ in 0..items.len() {
            add_up(); // @call
        +   }
        }
        fn add_up() { count() } // @add";
    let [base, head] = [1000, 9000].map(|it| [("app::sum@call app::add_up@add", it)]);
    let expected = "+for _ in 0..items.len() {";
    assert_eq!(guilty(&[("lib.rs", text)], &base, &head), expected);
}

#[test]
fn a_removed_inline_is_the_cause_of_its_callers_cost() {
    let text = "
        fn all(items: &[u8]) {
        -   let first = items[0];
        +   let first = *items.first().unwrap();
            for item in items { step(item) } // @call
        }
        - #[inline]
        fn step(item: &u8) { count(item) } // @step
        + #[inline]
        fn other() {}";
    let base = [
        ("app::all@call", 2000),
        ("app::all@call +app::step@step", 500),
    ];
    let head = [
        ("app::all@call", 3500),
        ("app::all@call app::step@step", 500),
    ];
    assert_eq!(guilty(&[("lib.rs", text)], &base, &head), "-#[inline]");
}

#[test]
fn a_constant_in_another_file_is_found_by_its_uses() {
    let text = "
        fn copy(input: &[u8]) {
        -   trace(1);
        +   trace(2);
            for chunk in input.chunks(limits::CHUNK) {
                flush(chunk); // @flush
            }
        }";
    let limits = "
        - pub const NAME: &str = \"a\";
        + pub const NAME: &str = \"b\";
        pub const CHUNK: usize = 2 * PAGE;
        - const PAGE: usize = 4096;
        + const PAGE: usize = 16;";
    let [base, head] = [1000, 5000].map(|it| [("app::copy@flush flush", it)]);
    assert_eq!(
        guilty(&[("lib.rs", text), ("limits.rs", limits)], &base, &head),
        "-const PAGE: usize = 4096; +const PAGE: usize = 16;"
    );
}

#[test]
fn a_constant_is_followed_through_the_branch_of_a_let_and_a_renamed_pattern_is_no_edit() {
    let text = "
        - const QUERY: Set = CONTROLS;
        + const QUERY: Set = CONTROLS.add(b'=');
          fn parse() {
        -     if let Ok(remaining) = scheme() { query(remaining) } // @call
        +     if let Ok(rest) = scheme() { query(rest) } // @call
          }
          fn query(text: &str) {
              let set = if is_special() {
                  SPECIAL
              } else {
                  QUERY
              };
              encode(text, set); // @encode
        -     finish(1);
        +     finish(2);
          }";
    let [base, head] = [1000, 3000].map(|it| [("app::parse@call app::query@encode encode", it)]);
    assert!(guilty(&[("lib.rs", text)], &base, &head).starts_with("-const QUERY"));
}

#[test]
fn two_slips_are_two_causes_and_a_long_one_shows_its_costliest_line() {
    let filler = "+ step();\n".repeat(9);
    let text = format!(
        "fn a() {{
             work(); // @a
         {filler}
         +   sort(); // @sort
         {filler}
         }}
         fn b() {{
             work(); // @b
         +   copy(); // @copy
         }}"
    );
    let base = [("app::a@a", 1000), ("app::b@b", 1000)];
    let head = [
        base[0],
        base[1],
        ("app::a@sort sort", 3000),
        ("app::b@copy copy", 2000),
    ];
    let found = edits(&[("lib.rs", &text)], &base, &head);
    let [Some(long), Some(short)] = &found[..] else {
        panic!("{found:?}")
    };
    assert_eq!((long.start, long.line, long.omitted), (3, 13, 15));
    assert_eq!((long.added.len(), &*long.added[1]), (4, "sort(); // @sort"));
    assert_eq!(short.added, ["copy(); // @copy"]);
}

#[test]
fn a_function_that_moved_to_another_file_shows_only_what_changed_in_it() {
    let body = "fn scan() {\nwork(); // @work\n";
    let old = format!("{body}}}").replace('\n', "\n-");
    let new = format!("{body}copy(); // @copy\n}}").replace('\n', "\n+");
    // The base's frame only needs some line.
    let files = [
        ("lib.rs", &*format!("-// @work\n+{new}")),
        ("old.rs", &format!("-{old}")),
    ];
    let base = [("app::scan@work", 1000)];
    let head = [base[0], ("app::scan@copy copy", 2000)];
    assert_eq!(guilty(&files, &base, &head), "+copy();");
}

#[test]
fn an_import_is_the_cause_only_if_a_name_comes_from_another_crate() {
    let [base, head] = [1000, 3000].map(|it| [("app::a@a", it)]);
    let edit = |old: &str, new: &str| {
        let text = format!("-use {old};\n+use {new};\n+mod more;\nfn a() {{ Map::new() }} // @a");
        edits(&[("lib.rs", &text)], &base, &head).remove(0)
    };
    assert_eq!(
        edit("crate::model::{Map, B}", "crate::model::{Map, B, C}"),
        None
    );
    assert_eq!(edit("super::Map", "crate::model::Map"), None);
    assert_eq!(
        edit("fast::FastMap as Map", "std::maps::Map").unwrap().line,
        1
    );
}

#[test]
fn a_slip_beside_a_harmless_edit_shows_the_line_that_it_replaced() {
    let text = "
        fn a() {
        -   let low = if i > range {
        -       i - range
        -   } else { 0 };
        -   let high = min(length, i);
        +   let low = i.saturating_sub(range);
        +   let high = min(text.count(), i); // @high
            scan(); // @scan
        }";
    let base = [("app::a@scan", 1000)];
    let found = guilty(
        &[("lib.rs", text)],
        &base,
        &[base[0], ("app::a@high count", 900)],
    );
    assert!(
        found.contains("-let high") && found.contains("+let high"),
        "{found}"
    );
}

#[test]
fn an_updated_dependency_is_named_if_the_cost_is_in_it() {
    let package = |name: &str| {
        format!(
            "[[package]]\nname = \"{name}\"\n-version = \"1.0.0\"\n+version = \"1.1.0\"\nsource = \"registry\"\n\n"
        )
    };
    let lock = package("idle") + &package("fast-scan");
    let files = [("lib.rs", "fn a() { find() } // @a"), ("Cargo.lock", &lock)];
    let stacks = |callee| [1000, 3000].map(|it| [(callee, it)]);
    let [base, head] = stacks("app::a@a fast_scan::find");
    let edit = edits(&files, &base, &head).remove(0).unwrap();
    let dependency = edit.dependency.unwrap();
    assert_eq!((&*edit.file, edit.line), ("Cargo.lock", 8));
    assert_eq!(
        [dependency.name, dependency.base, dependency.head],
        ["fast-scan", "1.0.0", "1.1.0"]
    );
    let [base, head] = stacks("app::a@a other::find");
    assert_eq!(edits(&files, &base, &head), [None]);
}

#[test]
fn edits_that_the_evidence_cannot_tell_apart_are_rivals_or_are_not_named() {
    let [base, head] = [1000, 3000].map(|it| [("app::a@a", it)]);
    let found = |count: usize| {
        let lines = (0..count).map(|it| format!("-set({it}, 1);\n+set({it}, 2);\nwait({it});\n"));
        let text = format!(
            "fn a() {{\n{}work(); // @a\n}}\n-fn cold() {{}}\n+fn cold() {{ x() }}",
            String::from_iter(lines)
        );
        edits(&[("lib.rs", &text)], &base, &head).remove(0)
    };
    assert_eq!(found(0), None);
    assert_eq!(found(2).unwrap().rivals, ["lib.rs:4"]);
    assert_eq!(found(4), None);
}

#[test]
fn a_statement_that_moved_into_a_loop_is_a_suspect() {
    let text = "
        fn fill(xs: &[u8], v: &mut Vec<u8>) {
            for x in xs {
                v.push(*x); // @push
        -   }
            v.sort(); // @sort
        +   }
        }";
    let stacks = |sort| [("app::fill@push push", 1000), ("app::fill@sort sort", sort)];
    let found = guilty(&[("lib.rs", text)], &stacks(500), &stacks(5000));
    assert!(found.contains("+v.sort();"), "{found}");
}

#[test]
fn an_edit_that_only_runs_is_not_blamed_if_a_manifest_differs_too() {
    let text = "
        fn slow() {
            work(); // @slow
        }
        impl Other {
            fn other() {
        -       let a = 1 + 2; // @other
        +       let a = 2 + 1; // @other
            }
        }";
    let stacks = |slow| [("app::slow@slow work", slow), ("app::other@other", 1000)];
    let with = |files: &[(&str, &str)]| edits(files, &stacks(1000), &stacks(3000))[0].is_some();
    assert!(with(&[("lib.rs", text)]));
    assert!(!with(&[("lib.rs", text), ("Cargo.toml", "+opt-level = 1")]));
}
