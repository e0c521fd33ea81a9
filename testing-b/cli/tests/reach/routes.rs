//! Each way by which a change can come to a benchmark. All of them cost nothing in the first 20,000
//! iterations, so that only a full measurement can see them.

use std::fs;

use scratch::{BENCH, Outcome, PACKAGE, Scratch, executable, on_fake_clock};

use crate::{optimised, routes};

/// In all the sources, `COST` is 100 in the base and 900 in the head.
const LIBRARY: &str = r#"
use std::cell::Cell;
use std::ffi::{CString, c_char, c_void};
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const TABLE: [u64; 40] = { let mut table = [100; 40]; table[39] = COST; table };
const OTHER_TABLE: [u64; 40] = { let mut table = [100; 40]; table[0] = 7; table };
pub static SHARED: AtomicU64 = AtomicU64::new(100);
pub static PASSED_ON: AtomicU64 = AtomicU64::new(100);
pub static APART: AtomicU64 = AtomicU64::new(100);
static INITIAL: AtomicU64 = AtomicU64::new(COST);
thread_local! {
    static LOCAL: Cell<u64> = const { Cell::new(COST) };
    pub static SHARED_LOCAL: Cell<u64> = const { Cell::new(100) };
}
static POINTERS: [fn() -> u64; 2] = [|| black_box(7), || black_box(COST)];

pub trait Priced { fn price(&self) -> u64; }
impl Priced for u8 { fn price(&self) -> u64 { u64::from(*self) * COST } }

#[inline(never)] pub fn steady() -> u64 { black_box(100) }
#[inline(never)] pub fn branch() -> u64 { black_box(COST) }
#[inline(never)] pub fn table() -> u64 { TABLE[black_box(39)] }
#[inline(never)] pub fn inside_table() -> u64 { black_box(&TABLE[2..])[37] }
#[inline(never)] pub fn other_table() -> u64 { OTHER_TABLE[black_box(39)] }
#[inline(never)] pub fn float() -> u64 { (black_box(1.0) * COST.5) as u64 }
#[inline(never)] pub fn text() -> u64 { black_box(["7", "COST"])[1].parse().unwrap() }
#[inline(never)] pub fn initial() -> u64 { INITIAL.fetch_add(black_box(0), Relaxed) }
#[inline(never)] pub fn local() -> u64 { LOCAL.with(|it| black_box(it).get()) }
#[inline(never)] pub fn pointer() -> u64 { POINTERS[black_box(1)]() }
#[inline(never)] pub fn priced() -> &'static dyn Priced { black_box(&1_u8) }
#[inline(never)] pub fn switch() -> u64 {
    const DEAR: u8 = if COST > 100 { 2 } else { 4 };
    match black_box(2_u8) {
        0 => black_box(1) + 1,
        1 => black_box(2) * 3,
        3 => black_box(3) ^ 5,
        5 => black_box(4) - 2,
        DEAR => black_box(900),
        _ => 100,
    }
}

extern "C" {
    fn c_cost() -> u64;
    fn dlopen(path: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> extern "C" fn() -> u64;
}
pub fn c() -> u64 { unsafe { c_cost() } }
pub fn loaded() -> u64 {
    let path = CString::new(std::env::var("OUT_DIR").unwrap() + "/libcost.so").unwrap();
    unsafe { dlsym(dlopen(path.as_ptr(), 2), c"c_cost".as_ptr())() }
}
pub fn file() -> u64 { std::fs::read_to_string("cost.txt").unwrap().parse().unwrap() }
pub fn program() -> u64 {
    let output = std::process::Command::new("cat").arg("cost.txt").output().unwrap();
    String::from_utf8(output.stdout).unwrap().parse().unwrap()
}
"#;

const BUILD_SCRIPT: &str = r#"
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let script = "cc -O2 -fPIC -c cost.c -o \"$OUT_DIR/cost.o\" && cd \"$OUT_DIR\" &&
        ar crs libcost.a cost.o && cc -shared cost.o -o libcost.so";
    assert!(std::process::Command::new("sh").args(["-c", script]).status().unwrap().success());
    println!("cargo:rustc-link-search={out}\ncargo:rustc-link-lib=static=cost");
}
"#;

const LATE: &str = "
#[allow(unused_imports)]
use std::sync::atomic::Ordering::Relaxed;

/// Each iteration takes 100 ns, until `cost` is asked what the rest take.
fn late(b: &mut testing_b::B, mut cost: impl FnMut() -> u64) {
    let (mut count, mut ns) = (0_u64, 100);
    b.iter(|| {
        count += 1;
        if count == 20_000 {
            ns = cost();
        }
        spend(ns)
    })
}
";

const FLAGS: &str = "-cpu=1 -benchtime=60000x";

/// A target on the fake clock. The clock is given to the harness, or all would share it as state.
fn suite(benchmarks: &[(&str, &str)]) -> String {
    let as_harness = "#[export_name = \"testing_b::NOW\"]\nstatic NOW";
    on_fake_clock(benchmarks).replace("static NOW", as_harness) + LATE
}

/// Commits the files as the base, and leaves them in the working tree as the head.
fn change(project: &Scratch, files: &[(&str, &str)]) {
    for cost in ["100", "900"] {
        for (path, text) in files {
            project.write(path, &text.replace("COST", cost));
        }
        if cost == "100" {
            project.commit("base");
        }
    }
}

fn failed(outcome: &Outcome) -> String {
    let report = outcome.report();
    let results = report["results"].as_array().unwrap().iter();
    let failed = results.filter(|it| it["unit"] == "ns/op" && it["fails"] == true);
    let mut names =
        Vec::from_iter(failed.map(|it| it["name"].as_str().unwrap().replace("Benchmark", "")));
    names.sort();
    names.join(" ")
}

#[test]
fn a_late_cost_is_caught_by_every_route_and_the_rest_is_unchanged() {
    let project = optimised(Scratch::new().with_real_harness());
    let benchmarks = suite(&[
        ("Branch", "late(b, app::branch)"),
        ("Table", "late(b, app::table)"),
        ("InsideTable", "late(b, app::inside_table)"),
        ("OtherTable", "late(b, app::other_table)"),
        ("Float", "late(b, app::float)"),
        ("Text", "late(b, app::text)"),
        ("Switch", "late(b, app::switch)"),
        ("Static", "late(b, app::initial)"),
        ("Local", "late(b, app::local)"),
        ("Pointer", "late(b, app::pointer)"),
        ("Vtable", "late(b, || app::priced().price())"),
        ("Dependency", "late(b, other::cost)"),
        ("C", "late(b, app::c)"),
        (
            "Setup",
            "let ns = app::branch(); b.run(\"sub\", move |b| late(b, || ns));",
        ),
        (
            "Put",
            "app::SHARED.store(app::branch(), Relaxed); late(b, app::steady)",
        ),
        (
            "Apart",
            "late(b, || app::APART.fetch_add(std::hint::black_box(0), Relaxed))",
        ),
        (
            "Move",
            "app::PASSED_ON.store(app::SHARED.load(Relaxed), Relaxed); late(b, app::steady)",
        ),
        ("Get", "late(b, || app::PASSED_ON.load(Relaxed))"),
        (
            "PutLocal",
            "app::SHARED_LOCAL.set(app::branch()); late(b, app::steady)",
        ),
        ("GetLocal", "late(b, || app::SHARED_LOCAL.get())"),
        (
            "Store",
            "let mut store = Box::new(100);
             b.run(\"put\", |b| { *store = app::branch(); late(b, app::steady) });
             b.run(\"apart\", |b| late(b, app::steady));
             b.run(\"get\", |b| late(b, || *store));",
        ),
        ("File", "late(b, app::file)"),
        ("Loaded", "late(b, app::loaded)"),
        ("Program", "late(b, app::program)"),
        (
            "Steady",
            "late(b, || std::collections::HashSet::from([100]).into_iter().sum())",
        ),
    ]);
    project.library("other", "other", "");
    change(
        &project,
        &[
            (
                "Cargo.toml",
                &format!("{PACKAGE}{BENCH}other.path = 'other'\n"),
            ),
            ("build.rs", BUILD_SCRIPT),
            ("cost.c", "unsigned long c_cost(void) { return COST; }\n"),
            ("cost.txt", "COST"),
            (
                "other/src/lib.rs",
                "#[inline(never)] pub fn cost() -> u64 { std::hint::black_box(COST) }",
            ),
            ("src/lib.rs", LIBRARY),
            ("benches/work.rs", &benchmarks),
        ],
    );
    let outcome = project.diff(FLAGS).exits(1);
    assert_eq!(
        routes(&outcome),
        "Apart Branch:code C:code Dependency:code File:file Float:code Get:earlier GetLocal:earlier \
         InsideTable:code Loaded:program Local:code Move:earlier OtherTable Pointer:code Program:program \
         Put:code PutLocal:code Setup/sub:setup Static:code Steady Store/apart Store/get:earlier \
         Store/put:code Switch:code Table:code Text:code Vtable:code"
    );
    assert_eq!(
        failed(&outcome),
        "Branch C Dependency File Float Get GetLocal InsideTable Loaded Local Pointer Program \
         Setup/sub Static Store/get Switch Table Text Vtable"
    );
}

#[test]
fn a_changed_allocator_reaches_what_allocates() {
    let project = optimised(Scratch::new().with_real_harness());
    let allocator = "
        struct Dear;
        unsafe impl std::alloc::GlobalAlloc for Dear {
            unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
                if layout.size() == 77_777 { spend(COST * 20_000) }
                std::alloc::System.alloc(layout)
            }
            unsafe fn dealloc(&self, at: *mut u8, layout: std::alloc::Layout) {
                std::alloc::System.dealloc(at, layout)
            }
        }";
    let body = "late(b, || { std::hint::black_box(Vec::<u8>::with_capacity(77_777)); 100 })";
    let source = suite(&[("Allocate", body)]).replace(
        "CountingAlloc = testing_b::CountingAlloc::new(std::alloc::System)",
        "CountingAlloc<Dear> = testing_b::CountingAlloc::new(Dear)",
    );
    change(&project, &[("benches/work.rs", &(source + allocator))]);
    let outcome = project.diff(&format!("{FLAGS} -benches=own")).exits(1);
    assert_eq!(
        [routes(&outcome), failed(&outcome)],
        ["Allocate:code", "Allocate"]
    );
}

#[test]
fn a_changed_shared_library_reaches_everything() {
    let project = optimised(Scratch::new().with_real_harness());
    let library = "extern \"C\" { fn c_cost() -> u64; }\npub fn c() -> u64 { unsafe { c_cost() } }";
    change(
        &project,
        &[
            ("build.rs", &BUILD_SCRIPT.replace("static=", "dylib=")),
            ("cost.c", "unsigned long c_cost(void) { return COST; }\n"),
            ("src/lib.rs", library),
            (
                "benches/work.rs",
                &suite(&[("Linked", "late(b, app::c)"), ("Other", "late(b, || 100)")]),
            ),
        ],
    );
    let outcome = project.diff(FLAGS).exits(1);
    assert_eq!(
        [routes(&outcome), failed(&outcome)],
        ["Linked:program Other:program", "Linked"]
    );
}

/// These come without the linker's inputs.
#[test]
fn given_binaries_are_unchanged_only_if_they_are_equal() {
    let project = Scratch::new().with_real_harness();
    for (file, cost) in [("base", "100"), ("copy", "100"), ("head", "900")] {
        let edited = format!("b.iter(|| spend({cost}))");
        let benchmarks = [("Edited", &*edited), ("Steady", "b.iter(|| spend(100))")];
        project.write("benches/work.rs", &on_fake_clock(&benchmarks));
        let mut cargo = project.command(scratch::cargo());
        let built = executable(cargo.args(["build", "--offline", "--bench=work"]));
        fs::copy(built, project.root.join(file)).unwrap();
    }
    let diff = |head: &str| {
        let flags = "-format=json -explain=none -cpu=1 -benchtime=100x -budget=100ms";
        Outcome::of(&mut project.tool(&format!("diff -base-bin=base -head-bin={head} {flags}")))
    };
    assert_eq!(routes(&diff("copy").exits(0)), "Edited Steady");
    let outcome = diff("head").exits(1);
    outcome.notes("were not built by this command");
    assert_eq!(
        [routes(&outcome), failed(&outcome)],
        ["Edited:unknown Steady:unknown", "Edited"]
    );
}
