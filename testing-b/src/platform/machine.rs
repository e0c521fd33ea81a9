//! The names of the system and the processor, as Go spells them.

use std::env::consts::{ARCH, OS};

pub(crate) fn goos() -> &'static str {
    if OS == "macos" { "darwin" } else { OS }
}

pub(crate) fn goarch() -> &'static str {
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
pub(crate) fn cpu_name() -> String {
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

/// Apple's own processors have no such instruction, but the kernel knows the name.
#[cfg(all(not(target_arch = "x86_64"), target_vendor = "apple"))]
pub(crate) fn cpu_name() -> String {
    let mut brand = [0_u8; 128];
    let mut length = brand.len();
    // SAFETY: the name ends in a zero, the buffer holds `length` bytes, and nothing is set.
    // A failure leaves the buffer empty.
    unsafe {
        libc::sysctlbyname(
            c"machdep.cpu.brand_string".as_ptr(),
            brand.as_mut_ptr().cast(),
            &mut length,
            std::ptr::null_mut(),
            0,
        );
    }
    let brand = std::ffi::CStr::from_bytes_until_nul(&brand).unwrap_or_default();
    brand.to_string_lossy().into_owned()
}

#[cfg(not(any(target_arch = "x86_64", target_vendor = "apple")))]
pub(crate) fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let mut fields = info.lines().filter_map(|line| line.split_once(": "));
    let model = fields.find(|(key, _)| key.trim().eq_ignore_ascii_case("model name"));
    model.map(|(_, name)| name.to_owned()).unwrap_or_default()
}
