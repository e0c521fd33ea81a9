//! The base of a `diff`, built again with what else the change has touched.
//!
//! A smaller input or a better profile could hide slower code. So the head is also compared with a base
//! that has the head's benchmark sources and the head's profile.

use super::borrow::Takes;
use super::profiles::Profiles;
use super::revision::Revision;
use super::{BenchBinary, Benches, Build, Builder, Result, Unbuilt, checks};
use crate::model::Both;
use crate::model::note::BuildNote;

impl Builder {
    /// Fills in `with_head_source` of `base`, and says which of its targets the head has kept.
    pub(crate) fn add_second_builds(
        &self,
        base: &mut Build,
        head: &Build,
        benches: Benches,
    ) -> Result<()> {
        let changed = checks::changed_benchmarks(&base.workspace, &head.workspace);
        let changed = Vec::from_iter(changed.into_iter().map(|(target, _)| target));
        let kept = checks::kept_targets(&base.workspace, &head.workspace);
        for binary in &mut base.binaries {
            binary.is_kept_by_head |= kept.contains(&binary.id());
        }
        let commit = base.commit.clone().unwrap_or_default();
        let profiles = self.other_profiles(base, head)?;
        let first = self.base_revision(&commit, head, benches);

        if benches == Benches::Both && !changed.is_empty() {
            let mut from = head.workspace.clone();
            from.retain_suites(|id, _| changed.contains(id));
            let with = |profiles| Revision {
                from: &from,
                takes: Takes::Exactly,
                profiles,
                ..first
            };
            let mut second = match with(profiles.as_ref()).build() {
                Err(error) if error.is_in_sources() && profiles.is_some() => {
                    base.notes
                        .push(BuildNote::HeadProfileFails(error.to_string()));
                    with(None).build()?
                }
                second => second?,
            };
            let note = |Unbuilt { target, error, .. }| BuildNote::HeadSourceFails { target, error };
            base.notes.extend(second.unbuilt.drain(..).map(note));
            (second.binaries.iter_mut()).for_each(|it| it.is_kept_by_head = true);
            base.add_second(second);
        }

        let done = Vec::from_iter(base.with_head_source.iter().map(BenchBinary::id));
        if profiles.is_some() && base.binaries.iter().any(|it| !done.contains(&it.id())) {
            let rest = Revision {
                profiles: profiles.as_ref(),
                skips: &done,
                ..first
            };
            match rest.build() {
                Ok(mut second) => {
                    (second.binaries.iter_mut()).for_each(|it| it.has_head_profile = true);
                    base.add_second(second);
                }
                Err(error) if error.is_in_sources() => {
                    base.notes
                        .push(BuildNote::HeadProfileFails(error.to_string()));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The head's profiles, if the one in use differs from the base's. Then `base` gets a note.
    fn other_profiles(&self, base: &mut Build, head: &Build) -> Result<Option<Profiles>> {
        let names = (self.selections.each_ref()).map(|it| it.profile.as_deref().unwrap_or("bench"));
        // The user has asked for two profiles to be compared.
        if names.base != names.head {
            return Ok(None);
        }
        let read = |side: &Build| Profiles::of(&side.workspace, &side.cargo);
        let profiles = Both::new(read(base)?, read(head)?);
        let changes = Profiles::changes(profiles.each_ref(), names.head);
        if changes.is_empty() {
            return Ok(None);
        }
        let profile = names.head.to_owned();
        base.notes
            .push(BuildNote::ProfileDiffers { profile, changes });
        Ok(Some(profiles.head))
    }
}
