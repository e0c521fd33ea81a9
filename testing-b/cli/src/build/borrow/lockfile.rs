//! A revision's lockfile, where a borrowed dependency needs a later version of something in it.

use toml::{Table, Value};

use super::manifest::{array_at, name_of};
use crate::build::workspace::Workspace;

/// `extended` without the packages that the members of `workspace` depend on directly and that `own`
/// lacks. Cargo then has to resolve those, as after `cargo add`: it keeps each other version if it can,
/// and raises it if it must.
pub(in crate::build) fn loosened(own: &Table, mut extended: Table, workspace: &Workspace) -> Table {
    let is_direct =
        |name: &str| (workspace.packages.iter()).any(|it| it.dependency(name).is_some());
    let mut packages = array_at(&extended, "package").to_vec();
    packages.retain(|it| array_at(own, "package").contains(it) || !is_direct(name_of(it)));
    extended.insert("package".into(), packages.into());
    extended
}

/// The packages of `own` that `resolved` has only in other versions, as in `syn 2.0.1 to 2.0.9`.
pub(in crate::build) fn raised(own: &Table, resolved: &Table) -> Vec<String> {
    fn version_of(package: &Value) -> &str {
        (package.get("version").and_then(Value::as_str)).unwrap_or_default()
    }
    let describe = |package: &Value| {
        let (name, old) = (name_of(package), version_of(package));
        let namesakes = array_at(resolved, "package")
            .iter()
            .filter(|it| name_of(it) == name);
        let new = Vec::from_iter(namesakes.map(version_of));
        (!new.is_empty() && !new.contains(&old))
            .then(|| format!("{name} {old} to {}", new.join(" and ")))
    };
    array_at(own, "package")
        .iter()
        .filter_map(describe)
        .collect()
}
