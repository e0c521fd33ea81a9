//! The return values of the demo functions and of their Go twins.

use std::any::Any;

use compat_tests::generate::pick;
use compat_tests::go;
use demo_funcs::{
    format_int, int2_string_fmt, int2_string_format, int2_string_itoa, is_in_list,
    is_in_list_reflect,
};
use serde_json::{Value, json};

use crate::rng;

#[test]
#[ignore = "needs Go"]
fn conversions_return_what_gos_do() {
    let mut rng = rng();
    let mut values: Vec<i64> = (-200..200).chain([i64::MIN, i64::MAX]).collect();
    values.extend((0..5000).map(|_| rng.i64(..) >> rng.u32(..64)));
    let cases: Vec<_> = values.into_iter().zip((2..=36).cycle()).collect();
    let question = |&(value, base)| json!({"Value": value, "Base": base});
    let questions: Vec<_> = cases.iter().map(question).collect();

    let answers: Vec<[String; 4]> = go::ask("convert", &questions).unwrap();
    for ((value, base), go) in cases.into_iter().zip(answers) {
        let ours = [
            int2_string_fmt(value),
            int2_string_format(value),
            int2_string_itoa(value),
            format_int(value, base),
        ];
        assert_eq!(ours, go, "{value} in base {base}");
    }
}

/// What Go's JSON decoder makes of a scalar.
fn boxed(scalar: &Value) -> Box<dyn Any> {
    match scalar {
        Value::Bool(truth) => Box::new(*truth),
        Value::String(text) => Box::new(text.clone()),
        number => Box::new(number.as_f64().unwrap()),
    }
}

#[test]
#[ignore = "needs Go"]
fn searches_return_what_gos_do() {
    let mut rng = rng();
    let scalars = json!([0.0, -0.0, 1.0, "1", "", "true", true, false]);
    let scalars: Vec<&Value> = scalars.as_array().unwrap().iter().collect();
    let (mut questions, mut ours) = (Vec::new(), Vec::new());
    for length in (0..12).cycle().take(2000) {
        let value = rng.i64(-9..9);
        let list: Vec<i64> = (0..length).map(|_| rng.i64(-9..9)).collect();
        let elem = pick(&mut rng, &scalars);
        let mixed: Vec<&Value> = (0..length).map(|_| pick(&mut rng, &scalars)).collect();
        questions.push(json!({"Value": value, "List": list, "Elem": elem, "Mixed": mixed}));
        let boxes: Vec<_> = mixed.into_iter().map(boxed).collect();
        ours.push([
            is_in_list(value, &list),
            is_in_list_reflect(&value, &list),
            is_in_list_reflect(&(value as i32), &list),
            is_in_list_reflect(&*boxed(elem), &boxes),
        ]);
    }

    let answers: Vec<[bool; 4]> = go::ask("search", &questions).unwrap();
    for ((question, ours), go) in questions.iter().zip(ours).zip(answers) {
        assert_eq!(ours, go, "{question}");
    }
}
