//! What the change did to a function that is a cause: to its source, and to its machine code.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use super::outline;
use super::tally::Function;
use crate::model::names::is_harness;
use crate::model::{Both, Call, Code, Side};
use crate::profile::Profile;
use crate::system::files;

/// Each costs a reading of two source files.
const MOST_CALLERS: usize = 8;

/// `files` are its source file on each side. `rebuilt` are the functions whose machine code differs,
/// if that is known, and `hosts` are the functions that it is inlined into.
pub(super) fn classify(
    function: &str,
    files: Both<Option<&Path>>,
    hosts: &BTreeSet<&str>,
    rebuilt: Option<&BTreeSet<String>>,
) -> Code {
    let read = |path: Option<&Path>| fs::read_to_string(path?).ok();
    let sources = files.map(|path| Some(definitions(&read(path)?, last_name(function))));
    let is_rebuilt = |name: &String| {
        let name = super::tally::without_closures(name);
        [function]
            .iter()
            .chain(hosts)
            .any(|it| last_name(it) == last_name(name))
    };
    match (sources.base, sources.head, rebuilt) {
        (Some(base), Some(head), _) if base != head => Code::Edited,
        (Some(base), Some(_), Some(rebuilt)) if !base.is_empty() => {
            match rebuilt.iter().any(is_rebuilt) {
                true => Code::Recompiled,
                false => Code::Same,
            }
        }
        _ => Code::Unknown,
    }
}

/// Of the nearest and costliest calls that lead to `function`, the first whose caller was edited.
pub(super) fn edited_caller(function: &Function<'_>, roots: Both<&Path>) -> Option<Call> {
    let mut calls = Vec::from_iter(&function.calls);
    calls.sort_by(|a, b| b.1.total_cmp(a.1));
    (calls.into_iter().take(MOST_CALLERS)).find_map(|(&(caller, (file, line)), _)| {
        let file = Path::new(file).strip_prefix(roots.head).ok()?;
        let files = roots.map(|root| root.join(file));
        let code = classify(
            caller,
            files.each_ref().map(|it| Some(&**it)),
            &BTreeSet::new(),
            None,
        );
        (code == Code::Edited).then(|| Call {
            function: caller.to_owned(),
            file: file.to_string_lossy().into_owned(),
            line: line.into(),
        })
    })
}

/// Makes the functions of a file that differs the user's own, even in a folder such as `vendor`.
pub(super) fn claim_edited(profile: &mut Profile, side: Side, roots: Both<&Path>) {
    let mut known = HashMap::new();
    for place in profile.places.iter_mut().filter(|it| !it.is_users) {
        if let Ok(file) = Path::new(&*place.file).strip_prefix(roots[side]) {
            let differs = || !files::are_equal(&roots.base.join(file), &roots.head.join(file));
            place.is_users = !is_harness(&place.function)
                && roots[side].join(file).is_file()
                && *known.entry(place.file.clone()).or_insert_with(differs);
        }
    }
}

pub(super) fn last_name(function: &str) -> &str {
    // Type arguments may follow it.
    let path = function.split("::<").next().unwrap_or(function);
    path.rsplit("::").next().unwrap_or(path)
}

/// The tokens of each item that is or holds a function called `name`.
fn definitions(text: &str, name: &str) -> Vec<String> {
    let tokens = outline::items(text).into_iter().filter_map(|item| {
        let tokens = Vec::from_iter(item.tokens());
        (tokens.windows(2).any(|two| two == ["fn", name])).then(|| tokens.join(" "))
    });
    tokens.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendored_file_is_the_users_once_it_is_edited() {
        let folder = tempfile::tempdir().unwrap();
        let roots = Both::new("base", "head").map(|name| folder.path().join(name));
        for (text, is_users) in [("fn work() {}", false), ("fn work() { wait() }", true)] {
            for (root, text) in roots.iter().zip(["fn work() {}", text]) {
                fs::create_dir_all(root).unwrap();
                fs::write(root.join("lib.rs"), text).unwrap();
            }
            let mut profile = Profile::of_stacks(1, &[("vendored::work:1", 1)]);
            profile.places[0].file = roots.head.join("lib.rs").to_str().unwrap().into();
            claim_edited(&mut profile, Side::Head, roots.each_ref().map(|it| &**it));
            assert_eq!(profile.places[0].is_users, is_users);
        }
    }

    #[test]
    fn an_edit_is_told_from_the_compilers_doing() {
        let folder = tempfile::tempdir().unwrap();
        let paths = Both::new("base.rs", "head.rs").map(|name| folder.path().join(name));
        fs::write(
            &paths.base,
            "impl A { #[inline] fn scan(x: u8) -> u8 { x + 1 } }",
        )
        .unwrap();
        let same = "fn other() {}\nimpl A {\n/// Docs.\n#[inline] fn scan(x: u8) -> u8 {\n// Why.\nx + 1 } }";
        for (head, rebuilt, code) in [
            (
                "impl A { #[inline] fn scan(x: u8) -> u8 { x + 2 } }",
                None,
                Code::Edited,
            ),
            (
                "impl A { fn scan(x: u8) -> u8 { x + 1 } }",
                None,
                Code::Edited,
            ),
            (same, Some("app::A::scan"), Code::Recompiled),
            (same, Some("app::parse::{{closure}}"), Code::Recompiled),
            (same, Some("app::other"), Code::Same),
            (same, None, Code::Unknown),
        ] {
            fs::write(&paths.head, head).unwrap();
            let rebuilt = rebuilt.map(|name| BTreeSet::from([name.to_owned()]));
            let (files, hosts) = (
                paths.each_ref().map(|it| Some(&**it)),
                BTreeSet::from(["app::parse"]),
            );
            assert_eq!(
                classify("app::A::scan", files, &hosts, rebuilt.as_ref()),
                code,
                "{head}"
            );
        }
    }
}
