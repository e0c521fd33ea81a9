//! The methods of [`B`] for things that last one call: cleanups and temporary directories.

use std::path::PathBuf;

use super::B;
use crate::lock;
use crate::measure::alloc::Scope;
use crate::run::panics;

impl B {
    /// Registers `f` to run off the clock when this call of the benchmark function has ended, even
    /// by a failure, skip or panic. Cleanups run last in, first out.
    ///
    /// ```
    /// fn spawn(b: &mut testing_b::B) {
    ///     let mut server = std::process::Command::new("my-server").spawn().unwrap();
    ///     b.cleanup(move |b| {
    ///         if let Err(error) = server.kill() {
    ///             b.error(error);
    ///         }
    ///     });
    /// }
    /// ```
    #[doc(alias = "Cleanup")]
    pub fn cleanup(&self, f: impl FnOnce(&mut B) + Send + 'static) {
        let _harness = Scope::uncounted();
        lock(&self.cleanups).push(Box::new(f));
    }

    /// Makes a new, empty directory that a [cleanup](Self::cleanup) removes.
    ///
    /// ```
    /// fn write(b: &mut testing_b::B) {
    ///     let path = b.temp_dir().join("data");
    ///     b.iter(|| std::fs::write(&path, "text").unwrap());
    /// }
    /// ```
    #[doc(alias = "TempDir")]
    #[track_caller]
    pub fn temp_dir(&self) -> PathBuf {
        let _harness = Scope::uncounted();
        let prefix: String = self
            .name()
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(64)
            .collect();
        let directory = match tempfile::Builder::new().prefix(&prefix).tempdir() {
            Ok(directory) => directory,
            Err(error) => self.fatal(format_args!("TempDir: {error}")),
        };
        let path = directory.path().to_owned();
        self.cleanup(|b| match directory.close() {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                b.error(format_args!("TempDir RemoveAll cleanup: {error}"));
            }
            _ => {}
        });
        path
    }

    pub(super) fn run_cleanups(&mut self) {
        // One at a time, since a cleanup may add another.
        while let Some(cleanup) = self.pop_cleanup() {
            let ending = panics::catch(|| cleanup(self));
            self.record_ending(&ending);
        }
    }

    fn pop_cleanup(&self) -> Option<super::Cleanup> {
        lock(&self.cleanups).pop()
    }
}
