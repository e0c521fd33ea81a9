//! The packages whose versions differ between two lockfiles.

use serde::Deserialize;

use crate::model::{Both, Dependency, Edit};
use crate::profile::Place;

#[derive(Default, Deserialize)]
struct Lockfile {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// The repository's own packages have none.
    source: Option<String>,
    /// Each is a name, and then a version if the lockfile has several.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl PartialEq for Package {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.version, &self.source) == (&other.name, &other.version, &other.source)
    }
}

impl Package {
    /// Its dependencies among `all`.
    fn needs<'a>(&self, all: &'a [Self]) -> Vec<&'a Self> {
        let find = |text: &String| {
            let mut words = text.split(' ');
            let (name, version) = (words.next()?, words.next());
            (all.iter()).find(|it| it.name == name && version.is_none_or(|own| own == it.version))
        };
        self.dependencies.iter().filter_map(find).collect()
    }

    /// With the start of its commit, if it comes from git.
    fn label(&self) -> String {
        match self.source.as_ref().and_then(|it| it.rsplit_once('#')) {
            Some((_, commit)) => format!("{} ({commit:.10})", self.version),
            None => self.version.clone(),
        }
    }
}

/// An edit of the lockfile at `path` for each of them.
pub(super) fn changed(path: &str, texts: Both<&str>) -> Vec<Edit> {
    let locks = texts.map(|text| toml::from_str::<Lockfile>(text).unwrap_or_default());
    let Both { base, head } = locks.map(|lock| lock.package);
    let mut pairs = replaced(&Vec::from_iter(&base), &Vec::from_iter(&head));
    // A package may move to a version that another had, or from one that another keeps.
    for user in &head {
        let was = base.iter().filter(|it| it.name == user.name);
        if let Some(was) = was.max_by_key(|it| *it == user) {
            let moves = replaced(&was.needs(&base), &user.needs(&head));
            pairs.extend(Vec::from_iter(
                moves.into_iter().filter(|it| !pairs.contains(it)),
            ));
        }
    }
    let edit = |[old, new]: [&Package; 2]| {
        let [removed, added] = [old, new].map(|it| match old.version == new.version {
            true => format!("source = {:?}", it.source.as_deref().unwrap_or_default()),
            false => format!("version = {:?}", it.version),
        });
        let name = format!("name = {:?}", new.name);
        let mut lines = (1..).zip(texts.head.lines());
        let mut is_within = false;
        let (line, _) = lines.find(|(_, line)| {
            is_within = *line == name || (is_within && !line.is_empty());
            is_within && *line == added
        })?;
        Some(Edit {
            file: path.to_owned(),
            line,
            start: line,
            removed: vec![removed],
            added: vec![added],
            dependency: Some(Dependency {
                name: new.name.clone(),
                base: old.label(),
                head: new.label(),
            }),
            ..Edit::default()
        })
    };
    pairs.into_iter().filter_map(edit).collect()
}

/// The downloaded packages that only `head` has, each after the one whose place it has taken.
fn replaced<'a>(base: &[&'a Package], head: &[&'a Package]) -> Vec<[&'a Package; 2]> {
    let with_old = |&new: &&'a Package| {
        let old = (base.iter().rev()).find(|old| old.name == new.name && !head.contains(old))?;
        Some([*old, new])
    };
    let new = (head.iter()).filter(|it| it.source.is_some() && !base.contains(it));
    new.filter_map(with_old).collect()
}

/// Whether a frame is the package's. Most dependencies have no debug info, and so only a name.
pub(super) fn has(dependency: &Dependency, place: &Place) -> bool {
    let path = dependency.name.replace('-', "_") + "::";
    let is_in_folder = |version| (place.file).contains(&format!("/{}-{version}/", dependency.name));
    place.function.trim_start_matches('<').starts_with(&path)
        || [&dependency.base, &dependency.head]
            .into_iter()
            .any(is_in_folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upgrade_is_found_although_another_package_keeps_the_old_version() {
        let package = |name: &str, version: &str, needs: &str| {
            format!(
                "[[package]]\nname = {name:?}\nversion = {version:?}\nsource = 'r'\ndependencies = [{needs}]\n\n"
            )
        };
        let base = package("app", "1", "'map'") + &package("map", "14", "");
        let head =
            package("app", "1", "'map 15'") + &package("map", "14", "") + &package("map", "15", "");
        let found = changed("Cargo.lock", Both::new(&base, &head));
        let versions = found.iter().flat_map(|it| &it.dependency);
        assert_eq!(
            Vec::from_iter(versions.map(|it| (&*it.base, &*it.head))),
            [("14", "15")]
        );
    }
}
