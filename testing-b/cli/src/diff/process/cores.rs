//! Confines this thread and the workers to one core. Only Linux has the means.

pub(super) use system::Cores;

#[cfg(target_os = "linux")]
mod system {
    use std::fs;

    use anyhow::{Context, Result};
    use rustix::io::Errno;
    use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

    /// The cores that this process was given.
    pub(crate) struct Cores(CpuSet);

    impl Cores {
        pub(crate) fn allowed() -> Result<Self> {
            Ok(Self(
                sched_getaffinity(None).context("cannot list the cores")?,
            ))
        }

        /// `turn` is any number: the cores take turns.
        pub(crate) fn confine(&self, processes: &[u32], turn: usize) -> Result<()> {
            let allowed = (0..CpuSet::MAX_CPU).filter(|&core| self.0.is_set(core));
            let mut one = CpuSet::new();
            (allowed.skip(turn % self.0.count() as usize).take(1)).for_each(|core| one.set(core));
            // With this thread there too, the core never sleeps between slices.
            let mut threads = vec![None];
            for process in processes {
                let tasks = fs::read_dir(format!("/proc/{process}/task"));
                let tasks = tasks.context("cannot list a worker's threads")?.flatten();
                let ids = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
                threads.extend(ids.map(Pid::from_raw));
            }
            for thread in threads {
                match sched_setaffinity(thread, &one) {
                    Ok(()) | Err(Errno::SRCH) => {}
                    Err(error) => return Err(error).context("cannot choose a core"),
                }
            }
            Ok(())
        }

        /// Frees this thread, so that the next workers start with every core.
        pub(crate) fn release(&self) -> Result<()> {
            sched_setaffinity(None, &self.0).context("cannot choose a core")
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use anyhow::Result;

    pub(crate) struct Cores;

    impl Cores {
        pub(crate) fn allowed() -> Result<Self> {
            Ok(Self)
        }

        pub(crate) fn confine(&self, _processes: &[u32], _turn: usize) -> Result<()> {
            Ok(())
        }

        pub(crate) fn release(&self) -> Result<()> {
            Ok(())
        }
    }
}
