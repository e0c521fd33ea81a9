//! The sentences on how a side was built.

use crate::model::Both;
use crate::model::note::BuildNote;

/// `names` are what the sentence calls the sides.
pub(super) fn sentence(note: &BuildNote, names: Both<&str>) -> String {
    match note {
        BuildNote::Text(text) => {
            (text.replace("the base", names.base)).replace("the head", names.head)
        }
    }
}
