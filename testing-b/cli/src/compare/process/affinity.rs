//! Which cores a lane's thread and its workers may use. Only Linux has the means to choose.

pub(super) use system::Affinity;

#[cfg(target_os = "linux")]
mod system {
    use std::fs;

    use anyhow::{Context, Result};
    use rustix::io::Errno;
    use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

    /// The cores that this process was given.
    pub(crate) struct Affinity(CpuSet);

    impl Affinity {
        pub(crate) fn allowed() -> Result<Self> {
            Ok(Self(
                sched_getaffinity(None).context("cannot list the cores")?,
            ))
        }

        /// Moves this thread and `processes` to one core, or gives them all. `core` is any number:
        /// it wraps around. With this thread there too, the core never sleeps between slices.
        pub(crate) fn set(&self, processes: &[u32], core: Option<usize>) -> Result<()> {
            let mut chosen = self.0;
            if let Some(core) = core {
                let allowed = (0..CpuSet::MAX_CPU).filter(|&core| self.0.is_set(core));
                chosen.clear();
                let one = allowed.skip(core % self.0.count() as usize).take(1);
                one.for_each(|core| chosen.set(core));
            }
            let mut threads = vec![None];
            for process in processes {
                let tasks = fs::read_dir(format!("/proc/{process}/task"));
                let tasks = tasks.context("cannot list a worker's threads")?.flatten();
                let ids = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
                threads.extend(ids.map(Pid::from_raw));
            }
            for thread in threads {
                match sched_setaffinity(thread, &chosen) {
                    Ok(()) | Err(Errno::SRCH) => {}
                    Err(error) => return Err(error).context("cannot choose a core"),
                }
            }
            Ok(())
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use anyhow::Result;

    pub(crate) struct Affinity;

    impl Affinity {
        pub(crate) fn allowed() -> Result<Self> {
            Ok(Self)
        }

        pub(crate) fn set(&self, _processes: &[u32], _core: Option<usize>) -> Result<()> {
            Ok(())
        }
    }
}
