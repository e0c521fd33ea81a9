//! Tells the harness how it is being optimised, which no `cfg` does, whether it can profile, and
//! what the compiler allows an allocator.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // `cargo testb` sets `carried` for its own copy of the harness, which has no macros.
    println!("cargo::rustc-check-cfg=cfg(unoptimised, can_profile, carried, frees_slots)");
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
    // Before 1.93, std may itself allocate to note a thread-local destructor, and an allocator that
    // has one then aborts. With glibc, std leaves that to the C library.
    let has_glibc = is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu");
    if has_glibc || rust_minor().is_some_and(|minor| minor >= 93) {
        println!("cargo::rustc-cfg=frees_slots");
    }
}

fn rust_minor() -> Option<u32> {
    let mut rustc = std::process::Command::new(std::env::var_os("RUSTC")?);
    let version = String::from_utf8(rustc.arg("-V").output().ok()?.stdout).ok()?;
    version.split('.').nth(1)?.parse().ok()
}
