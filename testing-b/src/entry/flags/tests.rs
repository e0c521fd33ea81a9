use std::ffi::OsString;

use proptest::prelude::*;

use super::*;
use crate::go::matcher::Match;

fn parse(line: &str) -> Result<Flags, RunError> {
    Flags::parse(line.split(' ').map(OsString::from).collect())
}

#[test]
fn every_spelling_of_a_flag_means_the_same() {
    for line in [
        "-count=3",
        "--count=3",
        "-count 3",
        "--test.count 3",
        "-count=1 -test.count=0x3",
    ] {
        assert_eq!(parse(line).unwrap().count, 3, "{line}");
    }
}

#[test]
fn integers_are_go_literals() {
    for (text, value) in [
        ("0", 0),
        ("010", 8),
        ("0b11", 3),
        ("0O17", 15),
        ("0x_F", 15),
        ("1_0", 10),
    ] {
        assert_eq!(values::unsigned(text), Ok(value), "{text}");
    }
    for text in [
        "",
        "+1",
        "-1",
        "08",
        "0x",
        "_1",
        "1_",
        "1__0",
        "1.0",
        "18446744073709551616",
    ] {
        assert!(values::unsigned(text).is_err(), "{text}");
    }
    assert_eq!(values::signed("-0x10"), Ok(-16));
}

#[test]
fn a_bad_value_is_named_with_its_flag() {
    for (line, message) in [
        (
            "-benchtime=5",
            r#"invalid value "5" for flag -test.benchtime: invalid duration"#,
        ),
        (
            "-benchtime=0x",
            r#"invalid value "0x" for flag -test.benchtime: invalid count"#,
        ),
        (
            "-count=-1",
            r#"invalid value "-1" for flag -test.count: parse error"#,
        ),
        (
            "-benchmem=maybe",
            r#"invalid boolean value "maybe" for -test.benchmem: parse error"#,
        ),
        ("-v=1", r#"invalid boolean value "1" for -test.v"#),
        (
            "-maxwall=-1s",
            r#"invalid value "-1s" for flag -test.maxwall"#,
        ),
        (
            "-metrics=cpu,rss",
            r#"invalid value "cpu,rss" for flag -test.metrics"#,
        ),
        ("-nosuch", "flag provided but not defined: -nosuch"),
        ("-bench --bench", "flag needs an argument: -test.bench"),
        ("---v", "bad flag syntax: ---v"),
    ] {
        let error = parse(line).unwrap_err();
        assert!(error.message.starts_with(message), "{line}: {error:?}");
        assert_eq!(error.code, 2);
    }
}

#[test]
fn the_cpu_list_is_tidied_and_bounded() {
    let cpus = |line| parse(line).unwrap().cpus(7);
    assert_eq!(cpus("-cpu=2,,+4096"), Ok(vec![2, 4096]));
    assert_eq!(cpus("-cpu=,"), Ok(vec![7]));
    for line in ["-cpu=0", "-cpu=a", "-cpu=1,4097"] {
        assert_eq!(cpus(line).unwrap_err().code, 1);
    }
}

#[test]
fn only_a_bench_flag_measures() {
    for (line, measures) in [
        ("Foo --bench", true),
        ("-bench=.", true),
        ("--bench Foo", true),
        ("--test --bench", false),
        ("Foo --test-threads 1 --color=never --nocapture", false),
    ] {
        assert_eq!(parse(line).unwrap().measures(), measures, "{line}");
    }
}

#[test]
fn words_are_patterns_for_cargo_bench_and_text_for_cargo_test() {
    let test = |line, name| parse(line).unwrap().matcher().unwrap().test(name);
    assert_eq!(test("A$ B$ --bench", "BenchmarkB"), Match::Full);
    assert_eq!(test("A$ -bench=. --bench", "BenchmarkB"), Match::None);
    assert_eq!(test("f(", "Benchmarkf(x)"), Match::Full);
    assert_eq!(test("--exact BenchmarkA", "BenchmarkAB"), Match::None);
    assert_eq!(test("--exact BenchmarkA", "BenchmarkA/sub"), Match::Full);
    assert_eq!(test("--skip A --skip f(", "BenchmarkA"), Match::None);
    assert_eq!(test("-skip=A$ -skip=B$ --bench", "BenchmarkA"), Match::Full);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_arguments_give_flags_or_an_error(arguments in prop::collection::vec(
        "-{0,3}(test\\.)?(bench|benchtime|count|cpu|skip|shuffle|v|memprofilerate|\\PC{0,3})\
         (=([0-9x_,+.-]|\\PC){0,6})?",
        0..5,
    )) {
        let checked = Flags::parse(arguments.into_iter().map(OsString::from).collect())
            .and_then(|flags| flags.matcher().and(flags.shuffle_seed()).and(flags.cpus(1)));
        match checked {
            Ok(cpus) => prop_assert!(!cpus.is_empty()),
            Err(error) => prop_assert!(matches!(error.code, 1 | 2)),
        }
    }
}
