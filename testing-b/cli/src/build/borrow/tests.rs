//! The head is at `/head`, and the revision at `/base`.

#![cfg(unix)]

use toml::Value;

use super::*;
use crate::build::workspace::Harness::{Libtest, Native, OtherMain, Unknown};

const OWN: Terms = Terms {
    takes: Takes::Lacking,
    takes_harness: true,
    adopts: false,
};

fn plan(head: &[Package], base: &[Package], terms: Terms, files: &[(&str, &str)]) -> Borrowing {
    let read = |path: &Path| {
        let (_, text) = files.iter().find(|(name, _)| path == Path::new(name))?;
        Some(text.parse().unwrap())
    };
    let [from, to] =
        [("/head", head), ("/base", base)].map(|(at, all)| Workspace::example(at, all));
    Borrowing::new(&from, &to, terms, &read)
}

fn app() -> Package {
    Package::example("app")
}

impl Borrowing {
    fn targets(&self) -> Vec<String> {
        self.result
            .targets
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    #[track_caller]
    fn assert_has(&self, path: &str, expected: &str) {
        let table = &self.rewritten[Path::new(path)];
        for (key, value) in expected.parse::<Table>().unwrap() {
            assert_eq!(table.get(&key), Some(&value), "in {table}");
        }
    }
}

#[test]
fn a_target_is_borrowed_unless_the_revision_has_one_that_runs() {
    let head = [app().with_bench("work", Native)];
    let adopting = Terms {
        adopts: true,
        ..OWN
    };
    let gated = |suite: &mut Suite| suite.target.required_features.push("gone".into());
    for (base, terms, is_borrowed) in [
        (app(), OWN, true),
        (app().with_bench("other", Native), OWN, true),
        (app().with_bench("work", Native), OWN, false),
        (
            app().with_bench("work", Native),
            Terms {
                takes: Takes::All,
                ..OWN
            },
            true,
        ),
        (
            app(),
            Terms {
                takes: Takes::Nothing,
                ..OWN
            },
            false,
        ),
        (app().with_bench("work", OtherMain), OWN, true),
        (app().with_bench("work", OtherMain), adopting, false),
        (app().with_bench("work", Unknown), adopting, true),
        (app().with_bench("work", Libtest), adopting, true),
        (app().with_suite("work", Native, gated), OWN, true),
    ] {
        let plan = plan(&head, std::slice::from_ref(&base), terms, &[]);
        assert_eq!(plan.targets() == ["app/work"], is_borrowed, "{base:?}");
        assert_eq!(plan.is_empty(), !is_borrowed);
    }
    let inside = app().with_suite("app", Native, |suite| suite.target.kind = Kind::Lib);
    assert!(plan(&[inside], &[app()], OWN, &[]).is_empty());
}

#[test]
fn only_files_among_the_benchmarks_are_replaced() {
    let head = app().with_suite("work", Native, |suite| {
        (suite.sources.files).extend(["benches/input.txt", "table.txt"].map(Into::into));
    });
    let mut moved = app();
    moved.directory = "old".into();
    let plan = plan(&[head], &[moved], OWN, &[]);
    let copies = plan
        .copies
        .iter()
        .map(|c| (c.to.to_str().unwrap(), c.replaces));
    assert_eq!(
        Vec::from_iter(copies),
        [
            ("/base/old/benches/input.txt", true),
            ("/base/old/benches/work.rs", true),
            ("/base/old/table.txt", false),
            ("/base/old/benches", false),
        ]
    );
}

#[test]
fn beside_its_own_build_a_revision_gets_exactly_the_other_sides_data() {
    let with_data = |files: [&'static str; 2]| {
        [app().with_suite("work", Native, |suite| {
            suite.sources.files.extend(files.map(Into::into))
        })]
    };
    let (head, base) = (
        with_data(["data/kept", "data/new"]),
        with_data(["data/kept", "data/gone"]),
    );
    let plan = plan(
        &head,
        &base,
        Terms {
            takes: Takes::Exactly,
            ..OWN
        },
        &[],
    );
    let replaced = plan.copies.iter().filter(|copy| copy.replaces);
    assert_eq!(
        Vec::from_iter(replaced.map(|copy| copy.to.to_str().unwrap())),
        [
            "/base/app/benches/work.rs",
            "/base/app/data/kept",
            "/base/app/data/new"
        ]
    );
    assert_eq!(plan.removals, [Path::new("/base/app/data/gone")]);
}

#[test]
fn a_target_brings_its_table_and_its_dependencies() {
    let head = app()
        .using("../helper")
        .with_suite("work", Native, |suite| {
            suite.target.required_features = vec!["old".into(), "new".into()];
        });
    let mut base = app();
    base.edition = "2015".into();
    base.features.insert("old".into());
    let files = [
        ("/head/Cargo.toml", "workspace.dependencies.rand = '0.9'"),
        ("/head/helper/Cargo.toml", "package.name = 'helper'"),
        (
            "/head/app/Cargo.toml",
            "bench = [{ name = 'work', harness = false }]
             dependencies = { itoa = '2', memchr = '2', inner.path = '../inner' }
             [dev-dependencies]
             helper = { path = '../helper', version = '3' }
             rand = { workspace = true, features = ['small'] }
             itoa = '2'",
        ),
        (
            "/base/app/Cargo.toml",
            "dependencies.itoa = '1'
             features.old = ['kept/std']
             dev-dependencies = { yanked = '1', kept = '1' }",
        ),
        (
            "/head/Cargo.lock",
            "package = [{ name = 'itoa', version = '2.0.0', source = 'r' }, { name = 'rand', source = 'r' }]",
        ),
        (
            "/base/Cargo.lock",
            "package = [{ name = 'itoa', version = '1.0.0' }]",
        ),
    ];
    let plan = plan(&[head, Package::example("helper")], &[base], OWN, &files);
    assert_eq!(plan.result.packages, ["helper"]);
    plan.assert_has(
        "/base/app/Cargo.toml",
        "dependencies.itoa = '1'
         [dev-dependencies]
         helper.path = '/base/helper'
         rand = { version = '0.9', features = ['small'] }
         memchr = '2'
         kept = '1'
         [[bench]]
         name = 'work'
         path = '/base/app/benches/work.rs'
         harness = false
         edition = '2021'
         required-features = ['old']",
    );
    plan.assert_has(
        "/base/Cargo.lock",
        "package = [{ name = 'itoa', version = '1.0.0' }, { name = 'rand', source = 'r' }]",
    );
}

#[test]
fn a_new_package_is_borrowed_only_if_it_measures_others() {
    let files = [
        (
            "/head/perf/Cargo.toml",
            "package.name = 'perf'\ndev-dependencies.app = { path = '../app', version = '0.2.0' }",
        ),
        ("/base/app/Cargo.toml", ""),
    ];
    let perf = |uses: &str, is_published| {
        let mut package = Package::example("perf").using("../app");
        package.is_published = is_published;
        package.with_suite("work", Native, |suite| {
            _ = suite.sources.names.crates.insert(uses.into())
        })
    };
    let of = |perf| plan(&[app(), perf], &[app()], OWN, &files);
    assert!(of(perf("perf", true)).is_empty());
    assert!(of(Package::example("perf").with_bench("work", Native)).is_empty());
    for plan in [of(perf("app", true)), of(perf("perf", false))] {
        assert_eq!(plan.targets(), ["perf/work"]);
        assert_eq!(plan.result.packages, ["perf"]);
        plan.assert_has("/base/Cargo.toml", "workspace.members = ['perf']");
        // The revision's library has an older version than the package names.
        plan.assert_has(
            "/base/perf/Cargo.toml",
            "dev-dependencies.app.path = '/base/app'",
        );
    }
}

#[test]
fn a_revision_with_another_testing_b_gets_the_heads() {
    let lockfile = |commit: &str| {
        format!(
            "package = [{{ name = 'libc', source = '{commit}' }},
                        {{ name = 'testing-b', source = 'git+url#{commit}' }},
                        {{ name = 'testing-b-macros', source = 'git+url#{commit}' }}]"
        )
    };
    let (old, new) = (lockfile("old"), lockfile("new"));
    let side = [app().using("testing-b").with_bench("work", Native)];
    let of = |base: &[Package], base_lock: &str, terms| {
        let files = [
            (
                "/head/app/Cargo.toml",
                "dev-dependencies.testing-b.git = 'url'",
            ),
            (
                "/base/app/Cargo.toml",
                "dev-dependencies.go.workspace = true",
            ),
            (
                "/base/Cargo.toml",
                "workspace.dependencies.go = { package = 'testing-b', git = 'url', rev = 'old', features = ['x'] }",
            ),
            ("/head/Cargo.lock", &new),
            ("/base/Cargo.lock", base_lock),
        ];
        plan(&side, base, terms, &files)
    };
    assert!(of(&side, &new, OWN).is_empty());
    assert!(
        of(
            &side,
            &old,
            Terms {
                takes_harness: false,
                ..OWN
            }
        )
        .is_empty()
    );
    let vendored = [app().using("../testing-b").with_bench("work", Native)];
    assert!(of(&vendored, &old, OWN).is_empty());
    let mut pinned = side.clone();
    pinned[0].dependencies[0].requirement = "git+url?rev=old".into();
    assert!(of(&pinned, &new, OWN).result.has_harness);

    let plan = of(&side, &old, OWN);
    assert!(plan.result.has_harness && plan.targets().is_empty());
    plan.assert_has(
        "/base/Cargo.toml",
        "workspace.dependencies.go = { package = 'testing-b', git = 'url', features = ['x'] }",
    );
    let locked = plan.rewritten[Path::new("/base/Cargo.lock")]["package"].as_array();
    let sources = locked.unwrap().iter().map(|package| &package["source"]);
    assert_eq!(
        Vec::from_iter(sources.flat_map(Value::as_str)),
        ["old", "git+url#new", "git+url#new"]
    );
}
