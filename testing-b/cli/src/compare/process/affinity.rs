//! Which cores a lane's thread and its workers may use. Only Linux has the means to choose.

pub(super) use system::Affinity;

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashSet;
    use std::fs;

    use anyhow::{Context, Result};
    use rustix::io::Errno;
    use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

    /// The processors that this process was given.
    pub(crate) struct Affinity {
        all: CpuSet,
        /// Those that a round may be held to.
        cores: Vec<usize>,
    }

    impl Affinity {
        pub(crate) fn allowed() -> Result<Self> {
            let all = sched_getaffinity(None).context("cannot list the cores")?;
            let allowed = Vec::from_iter((0..CpuSet::MAX_CPU).filter(|&cpu| all.is_set(cpu)));
            let read = |file: &str| fs::read_to_string(format!("/sys/devices/{file}")).ok();
            let cores = alike_and_apart(&allowed, &read);
            Ok(Self { all, cores })
        }

        pub(crate) fn cores(&self) -> Option<usize> {
            Some(self.cores.len())
        }

        /// Moves this thread and `processes` to one core, or gives them all. `core` is any number:
        /// it wraps around.
        pub(crate) fn set(&self, processes: &[u32], core: Option<usize>) -> Result<()> {
            let mut chosen = self.all;
            if let Some(core) = core {
                chosen.clear();
                chosen.set(self.cores[core % self.cores.len()]);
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

    /// Of the `allowed` processors, one thread of each core of the fastest kind. Two threads of one core
    /// slow each other, and a change can be another on another kind. `read` reads below `/sys/devices`.
    fn alike_and_apart(allowed: &[usize], read: &dyn Fn(&str) -> Option<String>) -> Vec<usize> {
        let of = |cpu: usize, file: &str| read(&format!("system/cpu/cpu{cpu}/{file}"));
        // Intel lists its efficiency cores. Others give each core a capacity, of up to 1024.
        let efficient = read("cpu_atom/cpus").unwrap_or_default();
        let capacity = |cpu: usize| match is_listed(cpu, &efficient) {
            true => 1,
            false => {
                (of(cpu, "cpu_capacity").and_then(|it| it.trim().parse().ok())).unwrap_or(1024)
            }
        };
        let fastest: u32 = allowed.iter().map(|&cpu| capacity(cpu)).max().unwrap_or(0);
        let mut cores = HashSet::new();
        let is_chosen = |&cpu: &usize| {
            // Cores of one kind can differ a little in their top speed.
            capacity(cpu) * 10 >= fastest * 9
                && of(cpu, "topology/thread_siblings_list").is_none_or(|core| cores.insert(core))
        };
        allowed.iter().copied().filter(is_chosen).collect()
    }

    /// `list` is in the kernel's form: `0-3,8`.
    fn is_listed(cpu: usize, list: &str) -> bool {
        list.trim().split(',').any(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            matches!((first.parse(), last.parse()), (Ok(a), Ok(b)) if (a..=b).contains(&cpu))
        })
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        /// `file` is given a processor's number and a file's name.
        fn chosen(allowed: &[usize], file: fn(usize, &str) -> Option<String>) -> Vec<usize> {
            alike_and_apart(allowed, &|path| match path.strip_prefix("system/cpu/cpu") {
                Some(rest) => file(rest[..1].parse().unwrap(), &rest[2..]),
                None => file(0, path),
            })
        }

        #[test]
        fn sibling_threads_and_slower_kinds_of_core_are_left_out() {
            let all = [0, 1, 2, 3, 4, 5];
            assert_eq!(chosen(&all, |_, _| None), all);
            let intel = |cpu: usize, file: &str| match file {
                "cpu_atom/cpus" => Some("4-5\n".to_owned()),
                "cpu_capacity" => None,
                _ if cpu < 4 => Some(format!("{}-{}\n", cpu & !1, cpu | 1)),
                _ => Some(format!("{cpu}\n")),
            };
            assert_eq!(chosen(&all, intel), [0, 2]);
            assert_eq!(chosen(&[1, 4], intel), [1]);
            assert_eq!(chosen(&[4, 5], intel), [4, 5]);
            let arm = |cpu: usize, file: &str| {
                (file == "cpu_capacity")
                    .then(|| format!("{}\n", [446, 446, 446, 1000, 1024, 1024][cpu]))
            };
            assert_eq!(chosen(&all, arm), [3, 4, 5]);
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

        pub(crate) fn cores(&self) -> Option<usize> {
            None
        }

        pub(crate) fn set(&self, _processes: &[u32], _core: Option<usize>) -> Result<()> {
            Ok(())
        }
    }
}
