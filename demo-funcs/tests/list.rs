//! The two searches.

use std::any::Any;

use demo_funcs::{is_in_list, is_in_list_reflect};

struct Opaque;

#[test]
fn both_searches_find_members_only() {
    let list: Vec<i64> = (0..100).collect();
    for value in -2..102 {
        let member = (0..100).contains(&value);
        assert_eq!(is_in_list(value, &list), member);
        assert_eq!(is_in_list_reflect(&value, &list), member);
    }
    assert!(!is_in_list(0, &[]));
}

#[test]
fn every_kind_of_list_is_searched() {
    let slice: &[char] = &['a', 'b'];
    assert!(is_in_list_reflect(&'b', &slice));
    assert!(is_in_list_reflect(&true, &[false, true]));
    assert!(is_in_list_reflect(&"b", &Box::<[_]>::from(["a", "b"])));
    assert!(is_in_list_reflect(&"b".to_owned(), &vec!["b".to_owned()]));
    assert!(!is_in_list_reflect(&1_u8, &Vec::<u8>::new()));
}

#[test]
fn different_types_are_unequal() {
    assert!(!is_in_list_reflect(&1_i32, &vec![1_i64]));
    assert!(!is_in_list_reflect(&"a", &vec!["a".to_owned()]));
    assert!(!is_in_list_reflect(&Opaque, &vec![1_i64]));
}

#[test]
fn floats_compare_as_numbers() {
    assert!(is_in_list_reflect(&0.0, &vec![-0.0]));
    assert!(!is_in_list_reflect(&f64::NAN, &vec![f64::NAN]));
}

#[test]
fn boxes_stand_for_what_they_hold() {
    let list: Vec<Box<dyn Any>> = vec![Box::new(Opaque), Box::new(1_u8), Box::new("a")];
    let boxed: Box<dyn Any> = Box::new(1_u8);
    assert!(is_in_list_reflect(&"a", &list));
    assert!(is_in_list_reflect(&boxed, &list));
    assert!(!is_in_list_reflect(&1_i8, &list));
}

#[test]
#[should_panic(expected = "not a list")]
fn a_value_that_is_no_list_panics() {
    is_in_list_reflect(&1_i64, &1_i64);
}

#[test]
#[should_panic(expected = "cannot compare")]
fn values_that_cannot_be_compared_panic() {
    let list: Vec<Box<dyn Any>> = vec![Box::new(Opaque)];
    is_in_list_reflect(&Opaque, &list);
}
