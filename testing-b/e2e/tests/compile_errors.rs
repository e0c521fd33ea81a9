//! A misused macro must say what the right form is.

#[test]
fn misuse_shows_the_right_form() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
