//! The method against simulated benchmarks on a simulated machine.

use std::time::Duration;

use testing_b_model::{Both, Row, TIME, Verdict};
use testing_b_protocol::Form;

use self::machine::{BUSY, IDLE, Noise};
use self::simulation::{Model, Simulation, plain};
use super::*;

const FORMS: [Form; 2] = [Form::Loop, Form::Call];

fn slower(percent: f64, model: &Model) -> Model {
    Model {
        iteration: model.iteration * (1.0 + percent / 100.0),
        ..model.clone()
    }
}

/// A plain model with some fields changed.
macro_rules! model {
    ($($field:ident $(: $value:expr)?),*) => { Model { $($field $(: $value)?,)* ..plain() } };
}

/// An idle machine with some of its noise changed.
macro_rules! noise {
    ($($field:ident $(: $value:expr)?),*) => { Noise { $($field $(: $value)?,)* ..IDLE } };
}

mod calibration;
mod faults;
mod forms;
mod machine;
mod memory;
mod noise;
mod rough;
mod simulation;
mod state;
mod units;

fn unit_of(measured: &Measured, unit: &str) -> Row {
    let mut units = measured.rows.iter();
    units.find(|found| found.unit == unit).unwrap().clone()
}

fn compare(base: Model, head: Model, unit: &str) -> Row {
    unit_of(&Simulation::new([base, head], IDLE, 1).measure(), unit)
}

/// The time's row in each of `count` runs, and the runs' mean length in seconds.
fn trials(models: &[Model; 2], noise: Noise, count: u64) -> (Vec<Row>, f64) {
    adjusted_trials(models, noise, count, |_| {})
}

fn adjusted_trials(
    models: &[Model; 2],
    noise: Noise,
    count: u64,
    adjust: impl Fn(&mut Simulation),
) -> (Vec<Row>, f64) {
    let mut seconds = 0.0;
    let times = (0..count).map(|seed| {
        let mut simulation = Simulation::new(models.clone(), noise, seed);
        adjust(&mut simulation);
        let time = unit_of(&simulation.measure(), TIME);
        seconds += simulation.now().as_secs_f64();
        time
    });
    (times.collect(), seconds / count as f64)
}

/// The same under `-threshold=0`, which asks for the precision to see a change of 1%.
fn strict_trials(models: &[Model; 2], noise: Noise, count: u64) -> (Vec<Row>, f64) {
    adjusted_trials(models, noise, count, |it| {
        it.settings.gate.thresholds = vec!["0".parse().unwrap()];
    })
}

fn verdicts(times: &[Row]) -> usize {
    times.iter().filter(|t| t.verdict != Verdict::Same).count()
}
