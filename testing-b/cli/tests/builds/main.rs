//! What `cargo testb` builds, with real git and cargo on scratch repositories.
//!
//! The harness is a stub that claims a constant for each benchmark's time. That constant comes from
//! whichever file a test is about, so a result says which copy of the file each side was built from.

#![cfg(unix)]

mod borrowing;
mod cost;
mod gate;
mod isolation;
mod left_out;
mod like_cargo;
mod processes;
mod revisions;
mod searches;
mod seeds;
mod sides;
mod surroundings;
