/* A suite with one benchmark for each way from code to a change. `-DEDIT=NAME` makes one edit. */

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NOTHING, CALLEE, TABLE, POINTEE, TEXT, FLOAT, INITIAL, LOCAL, LIST, CONSTRUCTOR, RETAINED, UNUSED,
    LINE, ROW, ANY_ID, ERROR_ID, ASKED_ID, HARNESS, REGISTERED, WRITER, HOOK, SETENV, ALLOCATOR, WEAK,
};

/* One more in the head, if `edit` is the one that is made. */
#define ONE_IF(edit) (EDIT == (edit))
#define APART __attribute__((noipa))
#define NAMED(symbol) __asm__(symbol)
#define BENCHMARK(name) APART long bench_##name(long n)

APART static long keep(const void *pointer) { return (long)pointer; }

APART static long callee(long n) { return n * (7 + ONE_IF(CALLEE)); }
BENCHMARK(call) { return callee(n) + 1; }

/* Its only reference points past its end. */
static const int table[64] = {[3] = 1 + ONE_IF(TABLE)};
BENCHMARK(end) { return keep(table + 64); }

static const long near = 1, far = 2 + ONE_IF(POINTEE);
static const long *const pointers[] = {&near, &far};
BENCHMARK(pointer) { return *pointers[n]; }

/* The linker takes these one by one from sections that all functions share. */
BENCHMARK(text) { return keep(ONE_IF(TEXT) ? "longer" : "short"); }
BENCHMARK(other_text) { return keep("steady"); }
BENCHMARK(float) { return n * (1.1 + ONE_IF(FLOAT)); }
BENCHMARK(other_float) { return n * 3.3; }

static long initial = 5 + ONE_IF(INITIAL);
BENCHMARK(static) { return initial += n; }
static __thread long local = 5 + ONE_IF(LOCAL);
BENCHMARK(local) { return local += n; }

__attribute__((used, retain, section("rules"))) static const long first_rule = 1;
__attribute__((used, retain, section("rules"))) static const long last_rule = 2 + ONE_IF(LIST);
extern const long __start_rules[];
BENCHMARK(list) { return __start_rules[n]; }

static long first_setting, last_setting;
__attribute__((constructor)) static void first_constructor(void) { first_setting = keep("first"); }
__attribute__((constructor)) static void last_constructor(void) { last_setting = 1 + ONE_IF(CONSTRUCTOR); }
BENCHMARK(constructed) { return first_setting + last_setting; }

__attribute__((used, retain)) static const long retained = 1 + ONE_IF(RETAINED);
__attribute__((visibility("hidden"))) long unused(void) { return 1 + ONE_IF(UNUSED); }

/* The compiler's own place has a zero after the file's name. A row's name has none. */
struct place { const char *file; uint64_t length; uint32_t line, column; };
static const struct place location NAMED("anon.location") = {"src/lib.rs", 10, 7 + ONE_IF(LINE), 5};
BENCHMARK(panic) { return keep(&location); }
static const char row_name[10] NAMED("anon.name") = {'s', 'r', 'c', '/', 'l', 'i', 'b', '.', 'r', 's'};
static const struct place row NAMED("anon.row") = {row_name, 10, 7 + ONE_IF(ROW), 5};
BENCHMARK(row) { return keep(&row); }

#define TYPE_ID(name, symbol, low)                                                      \
    static const uint64_t name##_id[2] NAMED("anon." #name) = {low, (low) * 3};         \
    static long name(void) NAMED(symbol);                                               \
    APART static long name(void) { return keep(name##_id); }                            \
    BENCHMARK(name) { return keep(name); }
TYPE_ID(any, "_ZN4core3any3Any7type_idE", 0x1122334455667701 + ONE_IF(ANY_ID))
TYPE_ID(error, "_ZN4core5error5Error7type_id17h0000000000000001E", 0x1122334455667711 + ONE_IF(ERROR_ID))
TYPE_ID(asked, "_ZN4core5error5Error7type_id17h0000000000000002E", 0x1122334455667721 + ONE_IF(ASKED_ID))
BENCHMARK(downcast) { return n == 0x1122334455667721; }

APART __attribute__((section(".text.testing_b.boundary"))) static long meter(void) {
    return open("/proc/self/stat", O_RDONLY) + 1 + ONE_IF(HARNESS);
}
BENCHMARK(metered) { return meter() + 1; }

APART __attribute__((section(".text.testing_b.registry"))) static long push(const void *it) { return keep(it); }
static const long entry = 1 + ONE_IF(REGISTERED);
__attribute__((constructor)) static void registration(void) { push(&entry); }

static long shared;
BENCHMARK(put) { return shared = 1 + ONE_IF(WRITER); }
BENCHMARK(get) { return shared; }

__attribute__((weak)) long replaced(void) { return 1 + ONE_IF(WEAK); }
BENCHMARK(weak) { return replaced() + 1; }

BENCHMARK(getenv) { return keep(getenv("HOME")); }
BENCHMARK(futex) { return syscall(SYS_futex, n, 1) + 1; }
BENCHMARK(open) { return open("input", O_RDONLY); }
BENCHMARK(opendir) { return keep(opendir("inputs")); }
BENCHMARK(raw_open) {
#ifdef __x86_64__
    __asm__ volatile("syscall" : "=a"(n) : "a"(SYS_openat));
#else
    register long number __asm__("x8") = SYS_openat;
    __asm__ volatile("svc #0" : : "r"(number));
#endif
    return n;
}
BENCHMARK(spawn) { return posix_spawn(0, "tool", 0, 0, (char **)n, 0); }

/* The last ones change the process for those after them. */
static long mode;
static long allocate(void) NAMED("__rust_alloc");
APART static long allocate(void) { return mode++; }
BENCHMARK(allocate) { return allocate() + 1; }
BENCHMARK(mode) { return mode = 1 + ONE_IF(ALLOCATOR); }
long hook NAMED("_ZN3std9panicking4HOOKE");
BENCHMARK(hook) { return hook = 1 + ONE_IF(HOOK); }
BENCHMARK(setenv) { return setenv("MODE", "fast", ONE_IF(SETENV)); }
BENCHMARK(last) { return n + 1; }

#define ALL(X) X(call) X(end) X(pointer) X(text) X(other_text) X(float) X(other_float) X(static) X(local) \
    X(list) X(constructed) X(panic) X(row) X(any) X(error) X(asked) X(downcast) X(metered) X(put) X(get)  \
    X(weak) X(getenv) X(futex) X(open) X(opendir) X(allocate) X(raw_open) X(mode) X(hook) X(setenv)       \
    X(last) X(spawn)
#define KEEP(name) keep(bench_##name);
int main(void) { ALL(KEEP) }
