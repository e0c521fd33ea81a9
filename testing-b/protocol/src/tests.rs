use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn read(text: &str) -> Result<Option<Reply>, ReadError> {
    Reply::read(&mut text.as_bytes())
}

fn summary(kinds: &[(&str, MetricKind)]) -> Reply {
    Reply::Done(Summary {
        bytes: 8,
        counts_allocations: true,
        metrics: [("%hit".into(), 0.5), ("peak-B".into(), 64.0)].into(),
        kinds: (kinds.iter().map(|&(unit, kind)| (unit.into(), kind))).collect(),
    })
}

/// These are the lines of release 0.1.0, which must stay as they are.
#[test]
fn replies_without_fields_are_read_and_written_as_released() {
    let slice = Slice {
        form: Form::Loop,
        has_reset: true,
        timed_ns: 1,
        allocs: 2,
        allocated_bytes: 3,
        own_cpu_ns: 4,
        other_cpu_ns: 5,
        wall_ns: 6,
        only_preempted: true,
        metrics: [("x".into(), 70.0)].into(),
    };
    let (name, log) = ("A/5%".to_owned(), " a\nb".to_owned());
    for (reply, words) in [
        (Reply::Hello(2), "hello 2"),
        (Reply::Enter("A".into()), "enter A"),
        (Reply::Ready, "ready"),
        (Reply::Slice(slice), "slice reset 1 2 3 4 5 6 true x 7e1"),
        (summary(&[]), "done 8 true %25hit 5e-1 peak-B 6.4e1"),
        (Reply::Skipped("A".into()), "skipped A"),
        (Reply::Failed { name, log }, "failed A/5%25 %20a%0Ab"),
        (Reply::End, "end"),
    ] {
        assert_eq!(reply.to_string(), format!("\n@testing-b {words}\n"));
        let printed = format!("other output\n@testing-b {words}\r\n");
        assert_eq!(read(&printed).unwrap(), Some(reply));
    }
}

#[test]
fn a_reader_that_knows_no_fields_still_gets_each_reply() {
    let note = Note::NoBenchFunctions("BenchmarkA".into());
    let scope = |depth, name: &str| crate::outline::Scope {
        depth,
        offset: -64,
        captures: depth > 0,
        name: name.into(),
    };
    let outline = crate::outline::Outline {
        has_setup: true,
        scopes: vec![scope(0, "a :: b"), scope(1, "A/5%20")],
    };
    let failure = Reply::Failed {
        name: String::new(),
        log: "a profile needs Linux on x86-64 or aarch64".into(),
    };
    for (reply, without_fields) in [
        (summary(&[("peak-B", MetricKind::Peak)]), summary(&[])),
        (
            Reply::Note(note.clone()),
            Reply::Note(Note::Other(note.to_string())),
        ),
        (Reply::CannotProfile(ProfileNeed::Platform), failure),
        (Reply::Listed(outline), Reply::End),
    ] {
        let text = reply.to_string();
        assert_eq!(read(&text).unwrap(), Some(reply));
        let last_line = text.lines().last().unwrap();
        assert_eq!(read(last_line).unwrap(), Some(without_fields));
    }
}

#[test]
fn fields_of_a_later_release_are_passed_over() {
    let text = "@testing-b+ colour blue\n@testing-b+ kind:peak-B novel\n\
                @testing-b done 8 true %25hit 0.5 peak-B 64\n";
    assert_eq!(read(text).unwrap(), Some(summary(&[])));
    let text = "@testing-b+ kind novel\n@testing-b+ subject A\n@testing-b note Hello.\n";
    let note = Note::Other("Hello.".into());
    assert_eq!(read(text).unwrap(), Some(Reply::Note(note)));
}

#[test]
fn other_output_is_passed_over_and_a_broken_reply_is_not() {
    assert_eq!(read("slice loop 1 2 3 4 5 6 true\n").unwrap(), None);
    for words in [
        "slice loop 1 2 3 4 5",
        "slice loop -1 2 3 4 5 6 true",
        "done 0 true x",
    ] {
        let reply = read(&format!("@testing-b {words}"));
        assert!(matches!(reply, Err(ReadError::Malformed(line)) if line == words));
    }
}

#[test]
fn the_last_suggestion_is_the_best() {
    let suggestion = |pattern: &str| Suggestion {
        pattern: pattern.into(),
        name: "BenchmarkA/b c".into(),
    };
    let printed = suggestion("x").to_line() + "noise" + &suggestion("/b c").to_line();
    assert_eq!(
        Suggestion::best_in(printed.as_bytes()),
        Some(suggestion("/b c"))
    );
}

#[test]
fn each_flag_has_its_own_name_and_help_that_fits_a_terminal() {
    for &flag in Flag::ALL {
        assert_eq!(Flag::named(flag.name()), Some(flag));
        assert!(flag.help().lines().all(|line| line.len() <= 60), "{flag:?}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_line_makes_a_reader_panic(
        line in r"(list|bench|run|hello|leaf|slice loop|done|failed)?( (true|NaN|%|-?[0-9]{1,22}|\PC)?){0,9}"
    ) {
        let _ = Request::parse(&line);
        let _ = read(&format!("@testing-b+ {line}\n@testing-b {line}"));
    }

    #[test]
    fn any_name_survives(name in r"(%|25|20|0A|0D| |\n|\r|\PC){0,12}") {
        let request = Request::Bench(Target { name: name.clone(), cpu: 2, shift: 3 });
        prop_assert_eq!(Request::parse(&request.to_string()), Some(request));
        for reply in [
            Reply::Leaf { name: name.clone(), cpu: 2 },
            Reply::Note(Note::NoBenchFunctions(name)),
        ] {
            prop_assert_eq!(read(&reply.to_string()).unwrap(), Some(reply));
        }
    }
}
