//! A misused macro must say what the right form is.

use scratch::{Outcome, Scratch, cargo};

#[test]
fn misuse_shows_the_right_form() {
    let project = Scratch::new().with_real_harness();
    project.write("benches/work.rs", include_str!("ui/misuse.rs"));
    let mut build = project.command(cargo());
    build.args(["build", "--quiet", "--bench=work"]);
    let errors = Outcome::of(&mut build).exits(101).stderr;
    insta::assert_snapshot!(errors.replace("benches\\", "benches/"));
}
