use clap::Parser;

use super::*;
use crate::build::workspace::Harness::{Libtest, Native, OtherMain, Unknown};
use crate::model::note::LeftOut;

fn selection(line: &str) -> Selection {
    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        selection: Selection,
    }
    Flags::parse_from(format!("testb {line}").split_whitespace()).selection
}

/// The flags of each run of cargo.
fn runs(plan: &Plan<'_>) -> Vec<String> {
    let steps = plan.steps.iter().filter(|step| !step.targets.is_empty());
    let describe = |step: &Step<'_>| {
        let manner = match (step.adopts, step.is_fallback) {
            (false, _) => "",
            (true, false) => "adopt ",
            (true, true) => "else adopt ",
        };
        format!("{manner}{}", plan.build_flags(&step.targets, &[]).join(" "))
    };
    steps.map(describe).collect()
}

fn runs_for(workspace: &Workspace, line: &str) -> Vec<String> {
    runs(&Plan::new(
        workspace,
        Request::working_tree(&selection(line)),
        None,
    ))
}

#[test]
fn each_target_is_built_for_its_own_harness() {
    let app = (Package::example("app").using("criterion"))
        .with_bench("ours", Native)
        .with_bench("theirs", OtherMain)
        .with_bench("unclear", Unknown)
        .with_suite("app", Libtest, |suite| suite.target.kind = Kind::Lib);
    let workspace = Workspace::example("/w", [app, Package::example("idle")]);
    let native = "--package=app --package=idle --bench=ours --bench=unclear";
    let adopted = "adopt --package=app --package=idle --bench=theirs --bench=unclear --lib";
    assert_eq!(runs_for(&workspace, "--adopt=never"), [native]);
    assert_eq!(
        runs_for(&workspace, ""),
        [
            "--package=app --package=idle --bench=unclear",
            "adopt --package=app --package=idle --bench=ours --bench=theirs --bench=unclear --lib"
        ]
    );
    assert_eq!(
        runs_for(&workspace, "--adopt=auto"),
        [native, &format!("else {adopted}")]
    );
    assert_eq!(
        runs_for(&workspace, "--bench-target=o* --locked --profile=dev"),
        ["adopt --package=app --package=idle --locked --bench=ours --profile=dev"]
    );
}

#[test]
fn a_harness_without_a_stand_in_is_not_built() {
    let app = (Package::example("app").using("iai"))
        .with_bench("counted", OtherMain)
        .with_bench("plain", Libtest);
    let (workspace, selection) = (Workspace::example("/w", [app]), selection("--adopt=always"));
    let plan = Plan::new(&workspace, Request::working_tree(&selection), None);
    assert_eq!(runs(&plan), ["adopt --package=app --bench=plain"]);
    let note = BuildNote::LeftOut {
        target: TargetId::new("app", "counted"),
        reason: LeftOut::UnsupportedHarness("iai".into()),
    };
    assert_eq!(plan.steps[1].notes, [note]);
}

#[test]
fn a_revision_is_built_without_the_features_that_it_lacks() {
    let mut app = Package::example("app")
        .using("serde")
        .with_bench("work", Native);
    app.features.insert("old".into());
    let workspace = Workspace::example("/w", [app, Package::example("idle")]);
    let selection = selection("-F old,new -F serde/std,app/old,app/new");
    let request = Request {
        revision: Some(Side::Base),
        ..Request::working_tree(&selection)
    };
    let plan = Plan::new(&workspace, request, None);
    assert_eq!(
        runs(&plan),
        [
            "--package=app --package=idle --features=old --features=serde/std --features=app/old \
          --bench=work"
        ]
    );
    let missing = ["new", "app/new"].map(|feature| BuildNote::MissingFeature {
        side: Side::Base,
        feature: feature.into(),
    });
    assert_eq!(plan.notes, missing);
    assert!(runs_for(&workspace, "-F typo")[0].contains("--features=typo"));
}

#[test]
fn a_target_is_built_if_its_required_features_are_on() {
    let requiring = |features: &'static str| {
        move |suite: &mut Suite| {
            suite.target.required_features = features.split(' ').map(Into::into).collect();
        }
    };
    let mut app = (Package::example("app").using("other"))
        .with_suite("on", Native, requiring("inner renamed/extra"))
        .with_suite("off", Native, requiring("inner extra"));
    app.dependencies[0].key = "renamed".into();
    let workspace = Workspace::example("/w", [app]);
    let enabled = EnabledFeatures::parse("0|app v1.0.0 (/w)|inner\n1|other v1.0.0|extra,std");
    let selection = selection("");
    let plan = Plan::new(
        &workspace,
        Request::working_tree(&selection),
        Some(&enabled),
    );
    assert_eq!(runs(&plan), ["--package=app --bench=on"]);
    let note = BuildNote::LeftOut {
        target: TargetId::new("app", "off"),
        reason: LeftOut::RequiresFeatures(vec!["extra".into()]),
    };
    assert_eq!(plan.notes, [note]);

    let narrow = Selection {
        bench_target: vec!["on".into()],
        ..selection
    };
    assert_eq!(
        Plan::new(&workspace, Request::working_tree(&narrow), Some(&enabled)).notes,
        []
    );
}

#[test]
fn packages_are_selected_as_cargo_selects_them() {
    let mut packages = ["app", "app-extra", "tool"].map(Package::example);
    packages[1].is_default = false;
    packages[2].version = "1.2.3".into();
    for (line, expected) in [
        ("", &["app", "tool"][..]),
        ("--workspace --exclude=tool", &["app", "app-extra"]),
        ("-p app-* -p tool@1.2.3", &["app-extra", "tool"]),
    ] {
        let chosen = packages.iter().filter(|p| selection(line).has(p));
        assert_eq!(Vec::from_iter(chosen.map(|p| &p.name)), expected);
    }
}

#[test]
fn one_side_adds_its_arguments_to_those_of_both() {
    let mut app = Package::example("app").with_bench("work", Native);
    app.features.extend(["a", "b"].map(Into::into));
    let workspace = Workspace::example("/w", [app]);
    let extra = "+beta -F b --profile fast --config 'profile.fast.lto = true'"
        .parse()
        .unwrap();
    let selection = selection("-F a --profile=dev").with(&extra);
    assert_eq!(
        runs(&Plan::new(
            &workspace,
            Request::working_tree(&selection),
            None
        )),
        ["--package=app --features=a --features=b --bench=work --profile=fast"]
    );
    assert_eq!(extra.toolchain.as_deref(), Some("beta"));
    assert_eq!(extra.config, ["profile.fast.lto = true"]);
    for wrong in ["beta", "--release", "-F 'a"] {
        assert!(wrong.parse::<crate::build::CargoArgs>().is_err(), "{wrong}");
    }
}
