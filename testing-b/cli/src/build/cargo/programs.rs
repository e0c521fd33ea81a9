//! The run of cargo that builds whole programs.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Cargo, counting, wrapper};

impl Cargo {
    /// A `cargo build`. With a `target_dir`, the wrapper keeps what links each program again.
    pub(in crate::build) fn build_programs(
        &self,
        flags: &[String],
        root: &Path,
        target_dir: Option<&Path>,
    ) -> Result<Command> {
        let mut cargo = self.with_target("build", flags);
        if let Some(target_dir) = target_dir {
            self.instrument(&mut cargo, root, target_dir, &[])?;
            // No allocations are counted, so the allocator is compiled as it ever is.
            cargo
                .env_remove(counting::MANGLING)
                .env(wrapper::LINKS_PROGRAMS, "1");
        }
        Ok(cargo)
    }
}
