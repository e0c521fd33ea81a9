//! Plays JSON scenarios through testing-b and through Go's own harness, both on a fake clock, so
//! that their output can be compared byte for byte. `docs/figures.md#against-go` has the results.
//!
//! `oracle/` plays a [`scenario`] through Go, and `play` through testing-b. Each prints a *transcript*:
//! standard output, then `exit: CODE`. Away from linux/amd64, a comparison with a recording skips
//! `goos:`, `goarch:` and `cpu:`.
//!
//! ```sh
//! cargo run -p compat-tests --bin generate -- 7 > s.json   # the random scenario of seed 7
//! cargo run -p compat-tests --bin play -- s.json           # testing-b's transcript
//! cargo run -p compat-tests --bin record -- s.json         # Go's
//! cargo run -p compat-tests --bin record -- --all          # write every recording anew
//! ```
//!
//! | In `scenarios/` | Holds |
//! |---|---|
//! | `match/` | named scenarios, each with Go's transcript (`.out`) |
//! | `differ/` | deliberate differences, each with Go's transcript (`.out`) and testing-b's (`.want`) |
//! | `random.out` | Go's transcripts for fixed seeds; record them anew after changing the generator |
//!
//! The generator puts any op anywhere: loops in loops, failures in cleanups, negative sleeps.
//! `make compat SCENARIOS=5000 SEED=1` sets how many are compared (1,000 by default) and the first seed.
//! It prints how many it set aside for each reason, and for a mismatch a diff and its seed.

pub mod clock;
pub mod corpus;
pub mod generate;
pub mod go;
pub mod in_process;
pub mod player;
pub mod scenario;
pub mod transcript;
