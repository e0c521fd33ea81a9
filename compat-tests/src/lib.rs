//! Plays JSON scenarios through testing-b and through Go's own harness, both on a fake clock, so
//! that their output can be compared byte for byte. `docs/compatibility.md` describes the method.

pub mod clock;
pub mod corpus;
pub mod generate;
pub mod go;
pub mod in_process;
pub mod player;
pub mod scenario;
pub mod transcript;
