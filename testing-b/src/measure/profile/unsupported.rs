//! Stands in for the profiler where it is not built: the flags are refused, and the hooks are empty.

use testing_b_protocol::ProfileNeed;

use crate::measure::profile_flags::{Notify, ProfileError, ProfileFlags};

pub(crate) struct Profiler;

impl Profiler {
    pub(crate) fn start(
        flags: &ProfileFlags,
        _package: &str,
        _: Notify,
    ) -> Result<Option<Self>, ProfileError> {
        let Some((flag, _)) = flags.requested().next() else {
            return Ok(None);
        };
        let need = if cfg!(feature = "profile") {
            ProfileNeed::Platform
        } else {
            ProfileNeed::Feature
        };
        Err(ProfileError::Needs(flag, need))
    }

    pub(crate) fn finish(self) -> Result<(), String> {
        Ok(())
    }
}

pub(crate) fn write_before_exit() {}

pub(crate) fn update_process_clock() {}

pub(crate) struct Recording;

impl Recording {
    pub(crate) fn new(_name: &str, _cpu: usize) -> Self {
        Self
    }

    pub(crate) fn restart(&self) {}

    pub(crate) fn set_running(&self, _running: bool) {}

    pub(crate) fn keep(&self, _iterations: Option<u64>) {}
}

pub(crate) fn as_root<T>(user_code: impl FnOnce() -> T) -> T {
    user_code()
}

pub(crate) mod heap {
    use crate::measure::alloc::Slot;

    pub(crate) fn may_be_sampled(_block: *mut u8) -> bool {
        false
    }

    pub(crate) fn allocated(_block: *mut u8, _size: usize, _slot: Option<&Slot>) -> u64 {
        u64::MAX
    }

    pub(crate) fn released(_block: *mut u8) {}
}
