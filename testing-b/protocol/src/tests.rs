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

#[test]
fn each_reply_is_one_line_of_words() {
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
        plain_run_ns: 7,
        metrics: [("x".into(), 70.0)].into(),
    };
    let (name, log) = ("A/5%".to_owned(), " a\nb".to_owned());
    for (reply, words) in [
        (Reply::Hello(3), "hello 3"),
        (Reply::Enter("A".into()), "enter A"),
        (Reply::Ready, "ready"),
        (Reply::Slice(slice), "slice reset 1 2 3 4 5 6 true 7 x 70"),
        (
            summary(&[("peak-B", MetricKind::Peak)]),
            "done 8 true %25hit reported 0.5 peak-B peak 64",
        ),
        (
            Reply::Note(Note::NoBenchFunctions("a b".into())),
            "note no-bench-functions a%20b",
        ),
        (Reply::Skipped("A".into()), "skipped A"),
        (Reply::Failed { name, log }, "failed A/5%25 %20a%0Ab"),
        (
            Reply::CannotProfile(ProfileNeed::Platform),
            "cannot-profile platform",
        ),
        (Reply::End, "end"),
    ] {
        assert_eq!(reply.to_string(), format!("\n@testing-b {words}\n"));
        let printed = format!("other output\n@testing-b {words}\r\n");
        assert_eq!(read(&printed).unwrap(), Some(reply));
    }
}

#[test]
fn other_output_is_passed_over_and_a_broken_reply_is_not() {
    assert_eq!(read("slice loop 1 2 3 4 5 6 true\n").unwrap(), None);
    for words in [
        "slice loop 1 2 3 4 5",
        "slice loop -1 2 3 4 5 6 true 7",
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
        let _ = read(&format!("@testing-b {line}"));
    }

    #[test]
    fn any_name_survives(name in r"(%|25|20|0A|0D| |\n|\r|\PC){0,12}") {
        let request = Request::Bench(Target { name: name.clone(), cpu: 2, shift: 3 });
        prop_assert_eq!(Request::parse(&request.to_string()), Some(request));
        let scopes = vec![outline::Scope { depth: 0, offset: -64, captures: crate::outline::Captures::ReadOnly, name: name.clone() }];
        for reply in [
            Reply::Listed(outline::Outline { has_setup: true, scopes }),
            Reply::Leaf { name: name.clone(), cpu: 2 },
            Reply::Note(Note::NoBenchFunctions(name)),
        ] {
            prop_assert_eq!(read(&reply.to_string()).unwrap(), Some(reply));
        }
    }
}
