//! What calls of the C library and of the kernel can do. One that is not listed here may do anything
//! to files and to the process.

use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem;

use super::effects::Access;
use super::objects::{Reference, Target};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Machine {
    X86_64,
    Aarch64,
}

/// These find no file, and leave nothing in the process. The environment is compared by itself.
const QUIET: &str = "memcpy memmove memset memcmp memchr memrchr memmem bcmp bzero strlen strnlen \
    strcmp strncmp strchr strrchr strstr strcpy strncpy strcat strdup strtol strtoul strtod strerror \
    strerror_r __xpg_strerror_r __memcpy_chk __memmove_chk __memset_chk qsort snprintf vsnprintf \
    malloc calloc realloc free posix_memalign aligned_alloc malloc_usable_size _Znwm _Znam _ZdlPv \
    _ZdaPv _ZdlPvm mmap mmap64 munmap mremap mprotect madvise abort exit _exit atexit on_exit pause \
    __errno_location __stack_chk_fail __stack_chk_guard __assert_fail __tls_get_addr __dso_handle \
    _GLOBAL_OFFSET_TABLE_ syscall dlsym dl_iterate_phdr getenv environ clock_gettime clock_getres \
    clock_nanosleep nanosleep getrandom getauxval gettid getpid getrusage sysconf sched_yield \
    sched_getaffinity sched_getcpu gnu_get_libc_version sigaltstack sigemptyset sigaddset \
    poll epoll_create1 epoll_ctl epoll_wait eventfd pipe2 socketpair close read readv pread pread64 \
    recv lseek lseek64 fstat fstat64 fcntl isatty dup dup2";
const QUIET_FAMILIES: [&str; 6] = [
    "pthread_", "_Unwind_", "__cxa_", "__ctype_", "__start_", "__stop_",
];
/// Each also stands for its `f` and `l` forms.
const MATHEMATICS: &str = "sin cos tan asin acos atan atan2 sincos sinh cosh tanh asinh acosh atanh \
    exp exp2 exp10 expm1 log log2 log10 log1p pow sqrt cbrt hypot fma fmod fmin fmax fdim floor ceil \
    round roundeven rint nearbyint trunc ldexp frexp erf erfc tgamma lgamma";
const OPENING: &str = "open open64 openat openat64 stat stat64 lstat lstat64 fstatat fstatat64 statx \
    access readlink realpath getcwd";
const LISTING: &str = "opendir fdopendir readdir readdir64 closedir dirfd";
const WRITING: &str = "write writev pwrite pwrite64 send ftruncate ftruncate64 fsync fdatasync";
/// These leave something outside the process that a later benchmark can find.
const LEAVING: &str = "mkdir rmdir unlink unlinkat rename link linkat symlink chmod fchmod socket \
    bind listen accept4 connect shutdown setsockopt getsockopt getsockname getpeername sendto \
    recvfrom sendmsg recvmsg ioctl getaddrinfo freeaddrinfo gai_strerror __res_init \
    waitpid waitid wait4 kill flock futimens sendfile sendfile64 splice copy_file_range";
const STARTING: &str = "execl execle execlp execv execve execveat execvp execvpe fexecve posix_spawn \
    posix_spawnp pidfd_spawn pidfd_spawnp system popen dlopen dlmopen";
const INSTALLING: &str = "setenv putenv unsetenv clearenv chdir fchdir signal sigaction mallopt \
    setlocale setrlimit setrlimit64 setpriority nice prctl mlockall fesetround fesetenv \
    sched_setaffinity sched_setscheduler pthread_setaffinity_np pthread_setschedparam";

/// The numbers of system calls, on x86-64 and on aarch64.
const SYSTEM_CALLS: [([u32; 2], Access); 8] = [
    ([202, 98], Access::NONE),     // futex
    ([186, 178], Access::NONE),    // gettid
    ([318, 278], Access::NONE),    // getrandom
    ([332, 291], Access::OPENS),   // statx
    ([257, 56], Access::UNKNOWN),  // openat
    ([437, 437], Access::UNKNOWN), // openat2
    ([59, 221], Access::STARTS),   // execve
    ([322, 281], Access::STARTS),  // execveat
];

static KNOWN: LazyLock<HashMap<&str, Access>> = LazyLock::new(|| {
    let classes = [
        (QUIET, Access::NONE),
        (OPENING, Access::OPENS),
        (LISTING, Access::OPENS | Access::LISTS),
        (WRITING, Access::WRITES),
        (LEAVING, Access::OPENS | Access::WRITES),
        (STARTING, Access::UNKNOWN | Access::STARTS),
        (INSTALLING, Access::INSTALLS),
    ];
    (classes.into_iter())
        .flat_map(|(names, access)| names.split(' ').map(move |name| (name, access)))
        .collect()
});

/// For a symbol that none of the linker's inputs defines.
pub(super) fn access_of_import(name: &str) -> Access {
    let is_form_of = |it| matches!(name.strip_prefix(it), Some("" | "f" | "l"));
    let is_quiet = || {
        name.is_empty()
            || QUIET_FAMILIES.iter().any(|start| name.starts_with(start))
            || MATHEMATICS.split(' ').any(is_form_of)
    };
    match KNOWN.get(name) {
        Some(&access) => access,
        None if is_quiet() => Access::NONE,
        None => Access::UNKNOWN | Access::INSTALLS,
    }
}

/// What a function does by its own system calls, or by standing in for one of the C library's.
pub(super) fn access_of_function(
    name: &str,
    code: &[u8],
    references: &[Reference<'_>],
    machine: Machine,
) -> Access {
    let mut access = KNOWN.get(name).copied().unwrap_or_default();
    let calls_library =
        (references.iter()).any(|it| matches!(it.target, Target::Global(b"syscall")));
    if calls_library || machine.enters_kernel(code) {
        let calls = SYSTEM_CALLS.iter();
        let made = calls.filter(|(numbers, _)| machine.loads(numbers[machine as usize], code));
        let made = made.map(|it| it.1).reduce(|a, b| a | b);
        access |= made.unwrap_or(Access::UNKNOWN | Access::INSTALLS);
    }
    if machine.sets_float_mode(code) {
        access |= Access::INSTALLS;
    }
    access
}

impl Machine {
    /// Whether `code` may have the instruction for a system call.
    fn enters_kernel(self, code: &[u8]) -> bool {
        match self {
            // Before two such bytes, it is the distance of a jump.
            Self::X86_64 => memmem::find_iter(code, b"\x0f\x05")
                .any(|at| !matches!(code[at + 2..], [0, 0, ..] | [0xff, 0xff, ..])),
            Self::Aarch64 => instructions(code).any(|it| it == 0xd400_0001),
        }
    }

    /// Whether `code` may change how the thread rounds, or flushes tiny numbers to zero.
    fn sets_float_mode(self, code: &[u8]) -> bool {
        match self {
            // `ldmxcsr` and its VEX form.
            Self::X86_64 => memchr::memchr_iter(0xae, code).any(|at| {
                let loads = |operand: &u8| operand & 0x38 == 0x10 && *operand < 0xc0;
                matches!(code[..at], [.., 0x0f] | [.., 0xc5, 0xf8])
                    && code.get(at + 1).is_some_and(loads)
            }),
            // `msr fpcr`.
            Self::Aarch64 => instructions(code).any(|it| it & !0x1f == 0xd51b_4400),
        }
    }

    /// Whether `code` may put `number` where the kernel, or the C library's `syscall`, looks for it.
    fn loads(self, number: u32, code: &[u8]) -> bool {
        match self {
            // `mov eax` or `mov edi`.
            Self::X86_64 => memmem::find_iter(code, &number.to_le_bytes())
                .any(|at| matches!(code[..at], [.., 0xb8 | 0xbf])),
            // `movz` to register 0 or 8.
            Self::Aarch64 => {
                instructions(code).any(|it| it & 0x7fff_fff7 == 0x5280_0000 | number << 5)
            }
        }
    }
}

fn instructions(code: &[u8]) -> impl Iterator<Item = u32> {
    (code.as_chunks().0.iter()).map(|&bytes| u32::from_le_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_known_to_leave_the_process_alone_may_change_it() {
        let installs = |code: &[u8], machine| {
            access_of_function("f", code, &[], machine).has(Access::INSTALLS)
        };
        // `ldmxcsr` and `stmxcsr`, then the calls `sched_setaffinity` and `futex`.
        assert!(installs(b"\x0f\xae\x54\x24\xfc", Machine::X86_64));
        assert!(!installs(b"\x0f\xae\x5c\x24\xfc", Machine::X86_64));
        assert!(installs(b"\xb8\xcb\0\0\0\x0f\x05\xc3", Machine::X86_64));
        assert!(!installs(b"\xb8\xca\0\0\0\x0f\x05\xc3", Machine::X86_64));
        assert!(installs(&0xd51b_4408_u32.to_le_bytes(), Machine::Aarch64));
        assert!(access_of_import("personality").has(Access::INSTALLS));
        assert_eq!(access_of_import("memcpy"), Access::NONE);
    }
}
