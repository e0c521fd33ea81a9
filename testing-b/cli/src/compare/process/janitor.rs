//! Leaves no worker, copy of a binary or temporary directory behind, however this process ends.
//!
//! No handler runs for SIGKILL. So a second process, the janitor, is told of everything that needs
//! clearing away, and clears away what is left when its pipe closes.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::group::{self, Signal};

/// The janitor's pipe, once it has started.
static JANITOR: Mutex<Option<ChildStdin>> = Mutex::new(None);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Leftover {
    /// By its leader's process id.
    Group(u32),
    File(OsString),
    Directory(OsString),
}

impl Leftover {
    fn clear_away(&self) {
        match self {
            Self::Group(leader) => group::signal(*leader, Signal::Kill),
            Self::File(path) => _ = fs::remove_file(path),
            Self::Directory(path) => _ = fs::remove_dir_all(path),
        }
    }
}

/// Clears its leftover away when it is dropped. The janitor does if it never is.
pub(super) struct Registration(Leftover);

impl Registration {
    pub(super) fn new(leftover: Leftover) -> Result<Self> {
        let registration = Self(leftover);
        report(&registration.0, true).context("cannot start a process to clean up")?;
        Ok(registration)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.clear_away();
        let _ = report(&self.0, false);
    }
}

fn report(leftover: &Leftover, exists: bool) -> io::Result<()> {
    let mut janitor = super::lock(&JANITOR);
    let pipe = match &mut *janitor {
        Some(pipe) => pipe,
        None => janitor.insert(start()?),
    };
    pipe.write_all(&serde_json::to_vec(&(leftover, exists))?)
}

fn start() -> io::Result<ChildStdin> {
    // In a group of its own, it is spared by a signal to the whole job.
    let mut janitor = group::lead(&mut Command::new(env::current_exe()?))
        .arg("janitor")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    Ok(janitor.stdin.take().expect("stdin is piped"))
}

/// The janitor's `main`.
pub(crate) fn clean_up_after_parent() {
    let mut leftovers = Vec::new();
    let reports = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
    for (leftover, exists) in reports.map_while(Result::<(Leftover, bool), _>::ok) {
        leftovers.retain(|other| *other != leftover);
        leftovers.extend(exists.then_some(leftover));
    }
    // The latest go first, so that workers are gone before their directories.
    leftovers.iter().rev().for_each(Leftover::clear_away);
}
