//! Tells the harness how it is being optimised, which no `cfg` does, and whether it can profile.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // `cargo testb` sets `carried` for its own copy of the harness, which has no macros.
    println!("cargo::rustc-check-cfg=cfg(unoptimised, can_profile, carried)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimised");
    }
    let is = |name, value| std::env::var(name).is_ok_and(|actual| actual == value);
    if is("CARGO_FEATURE_PROFILE", "1")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_POINTER_WIDTH", "64")
        && (is("CARGO_CFG_TARGET_ARCH", "x86_64") || is("CARGO_CFG_TARGET_ARCH", "aarch64"))
    {
        println!("cargo::rustc-cfg=can_profile");
    }
}
