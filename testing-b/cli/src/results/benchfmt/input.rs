//! The files and folders named on a command line, and the label of each.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::flaw::ReadError;

const STANDARD_INPUT: &str = "-";

#[derive(Debug, PartialEq)]
pub(crate) struct Input {
    /// The value of the `.file` key.
    pub(crate) label: String,
    pub(crate) path: String,
}

impl Input {
    /// Reads operands of the form `FILE` or `LABEL=FILE`. A file named twice is numbered.
    pub(crate) fn from_operands(operands: &[String]) -> Vec<Self> {
        let mut repeats: HashMap<&str, (usize, usize)> = HashMap::new();
        for operand in operands {
            repeats.entry(operand).or_default().0 += 1;
        }
        let input = |operand: &String| {
            let (total, seen) = repeats.get_mut(operand.as_str()).expect("counted above");
            *seen += 1;
            let (label, path) = match split_label(operand) {
                Some((label, path)) => (label.to_owned(), path),
                None if *total > 1 => (format!("{operand}#{}", *seen - 1), operand.as_str()),
                None => (operand.clone(), operand.as_str()),
            };
            Self {
                label,
                path: path.to_owned(),
            }
        };
        operands.iter().map(input).collect()
    }

    /// The folder that it names, as `DIR` or `DIR@BASELINE`, and that baseline.
    pub(crate) fn folder(&self) -> Option<(&str, Option<&str>)> {
        let path = self.path.as_str();
        if Path::new(path).exists() {
            return Path::new(path).is_dir().then_some((path, None));
        }
        let (folder, baseline) = path.rsplit_once('@')?;
        (Path::new(folder).is_dir()).then_some((folder, Some(baseline)))
    }

    pub(crate) fn open(&self) -> Result<Box<dyn Read>, ReadError> {
        if self.path == STANDARD_INPUT {
            return Ok(Box::new(io::stdin()));
        }
        let file = File::open(&self.path).map_err(|source| ReadError::Open {
            path: self.path.clone(),
            source,
        })?;
        Ok(Box::new(file))
    }
}

fn split_label(operand: &str) -> Option<(&str, &str)> {
    // `size=8.txt` may well be a file's whole name.
    let exists = |path: &str| Path::new(path).exists();
    operand
        .split_once('=')
        .filter(|(_, path)| exists(path) || !exists(operand))
}
