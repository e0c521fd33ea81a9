//! Notes from a benchmark binary. They are worded in the protocol, since a plain run prints them too.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub use testing_b_protocol::Note as WorkerNote;

pub(super) fn serialize<S: Serializer>(note: &WorkerNote, to: S) -> Result<S::Ok, S::Error> {
    note.parts().serialize(to)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<WorkerNote, D::Error> {
    let (kind, subject) = <(String, String)>::deserialize(from)?;
    let note = WorkerNote::from_parts(&kind, &subject);
    Ok(note.unwrap_or_else(|| WorkerNote::Other(format!("{kind} {subject}"))))
}
