//! The analysis on the small objects of `suite.c`, with no cargo build.
//!
//! `REACH_CC` names another C compiler with its arguments, as for another processor or linker.

#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use std::fs;
use std::process::Command;

use testing_b_protocol::outline::{Outline, Scope};

use super::system::Machine;
use super::*;

const SOURCE: &str = include_str!("suite.c");

/// One build of the suite.
struct Built {
    object: Vec<u8>,
    executable: Vec<u8>,
    outline: Outline,
}

/// The benchmarks, in the order in which they run.
fn names() -> impl Iterator<Item = &'static str> {
    let list = SOURCE.split_once("#define ALL(X)").unwrap().1;
    (list.split(" X(").skip(1)).map(|it| it.split_once(')').unwrap().0)
}

fn build(edit: &str, flags: &str) -> Built {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("suite.c"), SOURCE).unwrap();
    let compiler = std::env::var("REACH_CC").unwrap_or("cc".to_owned());
    for arguments in [
        &format!("-DEDIT={edit} -O2 -w -ffunction-sections -fdata-sections -c suite.c"),
        "-Wl,--gc-sections suite.o -o suite",
    ] {
        let mut words = [&compiler, flags, arguments]
            .into_iter()
            .flat_map(str::split_whitespace);
        let mut cc = Command::new(words.next().unwrap());
        assert!(
            cc.args(words)
                .current_dir(&directory)
                .status()
                .unwrap()
                .success()
        );
    }
    let [object, executable] =
        ["suite.o", "suite"].map(|it| fs::read(directory.path().join(it)).unwrap());
    let parsed = Executable::parse(&executable).unwrap();
    let scope = |name: &str| {
        let symbol = format!("bench_{name}");
        let function = parsed
            .symbols
            .iter()
            .find(|it| it.name == symbol.as_bytes());
        Scope {
            offset: function.unwrap().address.wrapping_sub(parsed.entry) as i64,
            name: name.to_owned(),
            ..Scope::default()
        }
    };
    Built {
        outline: Outline {
            has_setup: false,
            scopes: names().map(scope).collect(),
        },
        object,
        executable,
    }
}

fn analyse(sides: Both<&Built>, surroundings: &Surroundings) -> (Vec<Answer>, Option<Obstacle>) {
    let suites = sides.map(|it| {
        let own_paths = OwnPaths::default();
        Suite::read(&it.executable, &[&it.object], &[], &own_paths, &it.outline).unwrap()
    });
    let names = Vec::from_iter(names().map(|it| Both::new(it, it)));
    compare(&suites, surroundings, None, &names, Both::default())
}

/// `NAME:ROUTE` for each benchmark that is reached, or `all:ROUTE`. The one that starts a program
/// always is, and is left out.
fn reached(answers: &[Answer]) -> String {
    let routes = names().zip(answers).filter(|it| it.0 != "spawn");
    let routes =
        Vec::from_iter(routes.map(|(name, it)| (name, it.reached.as_ref().map(|it| it.route))));
    let word = |&(name, route): &(&str, Option<Route>)| {
        Some(format!("{name}:{:?}", route?).to_lowercase())
    };
    match routes.iter().all(|it| it.1 == routes[0].1) {
        true => word(&("all", routes[0].1)).unwrap_or_default(),
        false => Vec::from_iter(routes.iter().filter_map(word)).join(" "),
    }
}

fn check(flags: &str, cases: &[(&str, &str)]) {
    let base = build("NOTHING", flags);
    for (edit, expected) in cases {
        let (answers, _) = analyse(
            Both::new(&base, &build(edit, flags)),
            &Surroundings::default(),
        );
        assert_eq!(reached(&answers), *expected, "{edit} {flags}");
        let spawn = answers.last().unwrap();
        assert!(spawn.reached.is_some(), "{edit} {flags}");
    }
}

#[test]
fn an_edit_reaches_the_benchmarks_that_use_it_and_no_others() {
    let cases = [
        ("CALLEE", "call:code"),
        ("TABLE", "end:code"),
        ("POINTEE", "pointer:code"),
        ("TEXT", "text:code"),
        ("FLOAT", "float:code"),
        ("INITIAL", "static:code"),
        ("LOCAL", "local:code"),
        ("LIST", "list:code"),
        ("WEAK", "weak:code"),
        ("CONSTRUCTOR", "all:setup"),
    ];
    check("", &cases);
}

#[test]
fn other_ways_to_address_and_link_hide_nothing() {
    for flags in ["-fno-pie -no-pie -mcmodel=large", "-static"] {
        check(flags, &[("TABLE", "end:code"), ("CALLEE", "call:code")]);
    }
}

#[test]
fn only_what_has_no_bearing_is_left_out() {
    let machine = Executable::parse(&build("NOTHING", "").executable)
        .unwrap()
        .machine;
    let cases = [
        ("LINE", ""),
        ("ROW", "row:code"),
        (
            "ERROR_ID",
            if machine == Machine::X86_64 {
                ""
            } else {
                "error:code"
            },
        ),
        ("ASKED_ID", "asked:code"),
        ("ANY_ID", "any:code"),
        ("HARNESS", ""),
        ("REGISTERED", ""),
    ];
    check("", &cases);
}

#[test]
fn a_change_passes_on_by_state_and_by_what_is_installed() {
    let cases = [
        ("WRITER", "put:code get:earlier"),
        (
            "ALLOCATOR",
            "mode:code hook:earlier setenv:earlier last:earlier",
        ),
        ("HOOK", "hook:code setenv:earlier last:earlier"),
        ("SETENV", "setenv:code last:earlier"),
    ];
    check("", &cases);
}

#[test]
fn what_nothing_known_leads_to_is_named_unless_the_linker_dropped_it() {
    let base = build("NOTHING", "");
    let against = |edit| analyse(Both::new(&base, &build(edit, "")), &Surroundings::default());
    let (answers, obstacle) = against("RETAINED");
    assert_eq!(reached(&answers), "all:unknown");
    assert_eq!(obstacle, Some(Obstacle::Unaccounted("retained".to_owned())));

    let identical = |edit| against(edit).0.iter().filter(|it| it.is_identical).count();
    let all_but_spawn = names().count() - 1;
    assert_eq!(
        ["UNUSED", "LINE", "HARNESS", "CALLEE"].map(identical),
        [all_but_spawn, all_but_spawn, 0, 0]
    );
}

#[test]
fn surroundings_reach_what_can_meet_them() {
    let built = build("NOTHING", "");
    let with = |change: fn(&mut Surroundings) -> &mut Option<String>| {
        let mut surroundings = Surroundings::default();
        *change(&mut surroundings) = Some("it".to_owned());
        reached(&analyse(Both::new(&built, &built), &surroundings).0)
    };
    assert_eq!(with(|it| &mut it.variable), "all:environment");
    assert_eq!(with(|it| &mut it.library), "all:program");
    assert_eq!(
        with(|it| &mut it.file),
        "open:file opendir:file raw_open:file"
    );
    assert_eq!(
        with(|it| &mut it.unnamed_file),
        "opendir:file raw_open:file"
    );
}

#[test]
fn state_sources_are_those_that_share_or_install_something() {
    let built = build("NOTHING", "");
    let (answers, _) = analyse(Both::new(&built, &built), &Surroundings::default());
    let listed = names().zip(answers).filter_map(|(name, answer)| {
        let sources = answer.state_sources.head.unwrap().join(",");
        (!sources.is_empty() && name != "spawn").then(|| format!("{name}<{sources}"))
    });
    assert_eq!(
        Vec::from_iter(listed).join(" "),
        "get<put hook<mode setenv<mode,hook last<mode,hook,setenv"
    );
}
