//! The packages whose versions differ between two lockfiles.

use serde::Deserialize;

use crate::model::{Both, Dependency, Edit};
use crate::profile::Place;

#[derive(Default, Deserialize)]
struct Lockfile {
    package: Vec<Package>,
}

#[derive(PartialEq, Deserialize)]
struct Package {
    name: String,
    version: String,
    /// The repository's own packages have none.
    source: Option<String>,
}

impl Package {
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
    let edit = |new: &Package| {
        let old = (base.iter().rev()).find(|old| old.name == new.name && !head.contains(old))?;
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
    let new = (head.iter()).filter(|it| it.source.is_some() && !base.contains(it));
    new.filter_map(edit).collect()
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
