//! The configuration lines above the results, in Go's spellings.

use std::env::consts::{ARCH, OS};

pub(super) fn lines(package: &str) -> String {
    let values = [
        ("goos", goos()),
        ("goarch", goarch()),
        ("pkg", package),
        ("cpu", &cpu_name()),
    ];
    let known = values.iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect()
}

fn goos() -> &'static str {
    if OS == "macos" { "darwin" } else { OS }
}

fn goarch() -> &'static str {
    match (ARCH, cfg!(target_endian = "little")) {
        ("x86_64", _) => "amd64",
        ("x86", _) => "386",
        ("aarch64", _) => "arm64",
        ("loongarch64", _) => "loong64",
        ("powerpc64", true) => "ppc64le",
        ("powerpc64", false) => "ppc64",
        ("mips", true) => "mipsle",
        ("mips64", true) => "mips64le",
        _ => ARCH,
    }
}

/// The processor's brand string. Go keeps its trailing spaces, and results compare only if we do.
#[cfg(target_arch = "x86_64")]
fn cpu_name() -> String {
    #[allow(unused_unsafe, reason = "the function is safe only in newer Rust")]
    // SAFETY: every x86-64 processor has the instruction.
    let cpuid = |leaf| unsafe { std::arch::x86_64::__cpuid(leaf) };
    if cpuid(0x8000_0000).eax < 0x8000_0004 {
        return String::new();
    }
    let words = (0x8000_0002..=0x8000_0004)
        .map(cpuid)
        .flat_map(|r| [r.eax, r.ebx, r.ecx, r.edx]);
    let brand: Vec<u8> = words
        .flat_map(u32::to_le_bytes)
        .take_while(|&byte| byte != 0)
        .collect();
    String::from_utf8_lossy(&brand).trim_start().to_owned()
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let mut fields = info.lines().filter_map(|line| line.split_once(": "));
    let model = fields.find(|(key, _)| key.trim().eq_ignore_ascii_case("model name"));
    model.map(|(_, name)| name.to_owned()).unwrap_or_default()
}
