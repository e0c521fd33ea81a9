//! A worker for one benchmark, outside the rounds of a study.

use std::sync::mpsc;

use super::program::Subject;
use super::worker::Worker;
use crate::compare::Options;
use crate::model::Fault;

impl Subject {
    /// A new worker that is ready to run this benchmark, and has run no other. Its `variables` come last.
    pub(in crate::compare) fn open(
        &self,
        options: &Options,
        variables: &[(&str, &str)],
    ) -> Result<Worker, Fault> {
        let mut command = self
            .program
            .command(&self.program.binary.executable, options, 0);
        self.leaf
            .suite
            .temporary
            .give(0, command.envs(variables.iter().copied()))?;
        let mut worker = Worker::start(command, options.timeout, mpsc::channel().0)?;
        worker.enter(self.leaf.target())?;
        Ok(worker)
    }
}
