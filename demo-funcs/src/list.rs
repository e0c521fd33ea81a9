//! A linear search, with types known at compile time and with types found at run time.

use std::any::Any;

/// Reports whether `list` holds `value`.
pub fn is_in_list(value: i64, list: &[i64]) -> bool {
    list.contains(&value)
}

/// Reports whether `list` holds `elem`, checking the type of each element as Go does when it
/// compares interfaces. Values of different types are unequal.
///
/// A list is a `Vec<T>`, a `Box<[T]>`, a `&'static [T]` or an array of up to 32 `T`, where `T` is a
/// primitive type, `String`, `&'static str` or `Box<dyn Any>`.
///
/// ```
/// use demo_funcs::is_in_list_reflect;
///
/// assert!(is_in_list_reflect(&2_i64, &vec![1_i64, 2]));
/// assert!(!is_in_list_reflect(&2_u8, &vec![1_i64, 2]));
/// ```
///
/// # Panics
///
/// If `list` is no list, or if it comes to comparing two values of one type that is not listed above.
pub fn is_in_list_reflect(elem: &dyn Any, list: &dyn Any) -> bool {
    let elem = unboxed(elem);
    macro_rules! search_as {
        ($($item:ty),*) => {{
            let equal: Equal = $(if elem.is::<$item>() { equal_as::<$item> } else)* { never_equal };
            $(if let Some(items) = as_slice::<$item>(list) {
                return items.iter().any(|item| equal(elem, item));
            })*
            equal
        }};
    }
    #[rustfmt::skip]
    let equal = search_as!(
        i64, i32, i16, i8, i128, isize, u64, u32, u16, u8, u128, usize,
        f64, f32, bool, char, String, &'static str
    );
    as_slice::<Box<dyn Any>>(list)
        .expect("not a list of a primitive type, of strings or of Box<dyn Any>")
        .iter()
        .any(|item| equal(elem, unboxed(item)))
}

type Equal = fn(&dyn Any, &dyn Any) -> bool;

fn equal_as<T: Any + PartialEq>(elem: &dyn Any, item: &dyn Any) -> bool {
    item.downcast_ref::<T>() == elem.downcast_ref::<T>()
}

/// Compares an `elem` whose type has no known `==`, where `false` could be a wrong answer.
fn never_equal(elem: &dyn Any, item: &dyn Any) -> bool {
    assert!(
        elem.type_id() != item.type_id(),
        "cannot compare values of this type"
    );
    false
}

/// Go's interfaces do not nest, so a box stands for what it holds.
fn unboxed(mut value: &dyn Any) -> &dyn Any {
    while let Some(inner) = value.downcast_ref::<Box<dyn Any>>() {
        value = inner.as_ref();
    }
    value
}

fn as_slice<T: Any>(list: &dyn Any) -> Option<&[T]> {
    // `Any` can only be asked about one exact type, and each length of array is a type of its own.
    macro_rules! try_as {
        ($($container:ty),*; $($len:literal)*) => {
            $(if let Some(items) = list.downcast_ref::<$container>() { return Some(items); })*
            $(if let Some(items) = list.downcast_ref::<[T; $len]>() { return Some(items); })*
        };
    }
    try_as!(
        Vec<T>, Box<[T]>, &'static [T];
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
    );
    None
}
