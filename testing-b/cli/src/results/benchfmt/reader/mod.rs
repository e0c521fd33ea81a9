//! Reads one input after another, and passes on their results.

mod file;

use std::io::Read;
use std::num::IntErrorKind;
use std::rc::Rc;

use foldhash::HashMap;

use self::file::FileReader;
use super::flaw::{Flaw, Location, ReadError};
use super::name::PREFIX;
use super::unit::{Metadata, Unit};
use super::{Config, Health, Input, lines};

/// What a part of an input turned out to be.
pub(crate) enum Record<'a> {
    Result(&'a BenchResult<'a>),
    /// Reading goes on.
    Flaw(Location<'a>, Flaw),
}

pub(crate) struct BenchResult<'a> {
    /// The full name, less `Benchmark`.
    pub(crate) name: &'a str,
    pub(crate) file_label: &'a str,
    pub(crate) config: &'a Config,
    pub(crate) measurements: &'a [Measurement],
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// A line in Go's format.
    Native,
    /// Another harness, which prints neither a header nor a CPU count.
    Foreign,
    /// One more sample of the same foreign run as the result before.
    SameRun,
}

pub(crate) struct Measurement {
    written_value: f64,
    written_unit: Rc<Unit>,
}

impl Measurement {
    /// The value in [`Self::unit`].
    pub(crate) fn value(&self) -> f64 {
        self.written_value * self.written_unit.factor
    }

    /// The base unit. As in benchstat, a value that conversion leaves alone keeps the written one.
    pub(crate) fn unit(&self) -> &str {
        if self.value() == self.written_value {
            self.written_unit()
        } else {
            &self.written_unit.base
        }
    }

    pub(crate) fn written_unit(&self) -> &str {
        &self.written_unit.written
    }
}

/// Reads one file after another, and gathers their unit metadata.
#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) metadata: Metadata,
    config: Config,
    units: HashMap<String, Rc<Unit>>,
    measurements: Vec<Measurement>,
}

impl Reader {
    /// Passes each record of `bytes` to `visit`. A file without results is an error.
    pub(crate) fn read(
        &mut self,
        input: &Input,
        bytes: impl Read,
        visit: impl FnMut(Record),
    ) -> Result<Health, ReadError> {
        let mut file = FileReader::new(self, input, visit);
        lines::for_each(&input.path, bytes, |number, piece| {
            file.piece(number, piece)
        })?;
        file.finish()
    }

    /// The same for what [`Input::folder`] gives.
    pub(crate) fn read_folder(
        &mut self,
        input: &Input,
        (folder, baseline): (&str, Option<&str>),
        visit: impl FnMut(Record),
    ) -> Result<Health, ReadError> {
        let mut file = FileReader::new(self, input, visit);
        file.folder(folder, baseline)?;
        file.finish()
    }

    /// If `text` is a result in Go's format, returns its name and keeps its measurements.
    fn result_line<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (name, fields) = (text.strip_prefix(PREFIX)?).split_once(char::is_whitespace)?;
        self.measurements.clear();
        result_fields(fields, |value, unit| self.push_measurement(value, unit)).ok()?;
        Some(name)
    }

    fn push_measurement(&mut self, written_value: f64, unit: &str) {
        let written_unit = self.units.get(unit).cloned().unwrap_or_else(|| {
            let parsed = Rc::new(Unit::new(unit));
            self.units.insert(unit.to_owned(), Rc::clone(&parsed));
            parsed
        });
        self.measurements.push(Measurement {
            written_value,
            written_unit,
        });
    }

    /// Takes in a line such as `Unit B assume=exact`, and returns what is wrong with it.
    fn unit_line(&mut self, line: &str) -> Vec<Flaw> {
        let mut fields = line.split_whitespace().skip(1);
        let Some(unit) = fields.next() else {
            return vec![Flaw::NoUnitToDescribe];
        };
        let problem = |setting: &str| match setting.split_once('=') {
            None | Some(("", _)) => Some(Flaw::BadSetting),
            Some((key, value)) => {
                let old = self.metadata.set(unit, key, value).err()?;
                Some(Flaw::SettingChanged {
                    key: key.to_owned(),
                    unit: unit.to_owned(),
                    old: old.to_owned(),
                })
            }
        };
        fields.filter_map(problem).collect()
    }
}

/// Visits each value and unit of what follows the name in a result line.
fn result_fields(fields: &str, mut visit: impl FnMut(f64, &str)) -> Result<(), Flaw> {
    let mut fields = fields.split_whitespace().peekable();
    let iterations = fields.next().ok_or(Flaw::NoIterations)?;
    iterations
        .parse::<i64>()
        .map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => Flaw::TooManyIterations,
            _ => Flaw::BadIterations,
        })?;
    fields.peek().ok_or(Flaw::NoMeasurements)?;
    while let Some(number) = fields.next() {
        let value: f64 = number.parse().map_err(|_| Flaw::BadMeasurement)?;
        if value.is_infinite() && number.contains(|c: char| c.is_ascii_digit()) {
            return Err(Flaw::HugeMeasurement);
        }
        visit(value, fields.next().ok_or(Flaw::NoUnit)?);
    }
    Ok(())
}

#[cfg(test)]
mod tests;
