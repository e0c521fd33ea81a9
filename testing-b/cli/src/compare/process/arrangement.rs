//! How close to a plain run a pair's rounds have to be, for them to read what a plain run reads.
//!
//! The [survey] is the reference. The same slices are run in the cheapest arrangement,
//! and if they cost much more or less there, or fail, in the next.

use super::lock;
use super::round::Workers;
use super::survey::{self, Survey, Visit};
use crate::compare::method::{Cores, Rig, Slice, Start};
use crate::model::{Both, Fault, RunError, Side};

/// Two readings of a few milliseconds are alike if they are within this factor.
const ALIKE_WITHIN: f64 = 1.3;
/// A difference under this is a timer's rounding, or where an empty loop lies.
const ALIKE_NS: f64 = 1.0;
/// A reading is taken this often before it counts as different.
const TRIES: usize = 2;
/// The survey and the checks must draw the same inputs.
pub(super) const CHECKING_SEED: u64 = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Arrangement {
    /// No earlier benchmark has run, as when `-bench` selects only this one. No round is like that.
    First,
    /// Both sides are alive at once, and have run the nearest [earlier](super::earlier) benchmarks.
    #[default]
    AfterNearest,
    /// They have run all earlier benchmarks.
    AfterAll,
    /// So has each, with the other not alive: they collide on a path, a port or a lock.
    Alone,
}

fn is_like(a: Both<f64>, b: Both<f64>) -> bool {
    let is_near = |a: f64, b: f64| a.max(b) <= a.min(b) * ALIKE_WITHIN + ALIKE_NS;
    is_near(a.base, b.base) && is_near(a.head, b.head)
}

/// The cheapest arrangement that reads like `reference`. `read` gives `None` for a fault.
fn cheapest(
    reference: Both<f64>,
    mut read: impl FnMut(Arrangement) -> Option<Both<f64>>,
) -> Arrangement {
    let mut seen = Vec::new();
    for arrangement in [Arrangement::AfterNearest, Arrangement::AfterAll] {
        for _ in 0..TRIES {
            match read(arrangement) {
                Some(reading) if is_like(reading, reference) => return arrangement,
                Some(reading) => seen.push((arrangement, reading)),
                None => break,
            }
        }
    }
    // The reference may be the reading that was off, so it is taken again.
    let mut repeats = true;
    for _ in 0..TRIES {
        let Some(alone) = seen.first().and_then(|_| read(Arrangement::Alone)) else {
            return Arrangement::Alone;
        };
        if let Some((arrangement, _)) = seen.iter().find(|(_, it)| is_like(*it, alone)) {
            return *arrangement;
        }
        repeats &= is_like(alone, reference);
    }
    // A benchmark that never reads the same twice gains nothing by being alone. Nor does one whose
    // first readings fell in a spell when the machine was slow.
    let cheap = seen[0].0;
    match repeats && !read(cheap).is_some_and(|it| is_like(it, reference)) {
        true => Arrangement::Alone,
        false => cheap,
    }
}

impl Workers<'_> {
    /// Chooses the arrangement for the rounds to come. A fault that the benchmark has in a plain run
    /// too is returned.
    pub(in crate::compare) fn arrange(&mut self) -> Result<(), RunError> {
        let survey = self.take_survey();
        if lock(&survey.arrangements).contains_key(&self.pair.indexes()) {
            return Ok(());
        }
        let visits = self.visits(&survey)?;
        let chosen = cheapest(visits.map(|visit| visit.ns), |it| self.read_in(it, visits));
        self.pair.set_arrangement(chosen);
        Ok(())
    }

    /// Whether the benchmark, which has been arranged, reads otherwise without the earlier ones.
    pub(in crate::compare) fn needs_earlier(&mut self) -> bool {
        let survey = self.take_survey();
        let (Ok(visits), Some(chosen)) = (self.visits(&survey), self.pair.chosen_arrangement())
        else {
            return false;
        };
        // Sides that collide would do so in the reading without them.
        if self.pair.indexes().head == 0 || chosen == Arrangement::Alone {
            return false;
        }
        let reference = visits.map(|visit| visit.ns);
        let needs = (0..TRIES).all(|_| match self.read_in(Arrangement::First, visits) {
            Some(first) if is_like(first, reference) => false,
            Some(first) => (self.read_in(chosen, visits)).is_some_and(|it| !is_like(it, first)),
            None => true,
        });
        self.pair.set_arrangement(chosen);
        needs
    }

    fn visits<'a>(&self, survey: &'a Survey) -> Result<Both<&'a Visit>, RunError> {
        let visit = |side| {
            let visit = survey.visit(side, &self.pair.sides[side].leaf.target(0));
            (visit.expect("it was listed")).map_err(|fault| fault.clone().of(side))
        };
        Ok(Both::new(visit(Side::Base)?, visit(Side::Head)?))
    }

    /// `None` for a fault.
    fn read_in(&mut self, arrangement: Arrangement, visits: Both<&Visit>) -> Option<Both<f64>> {
        self.pair.set_arrangement(arrangement);
        let reading = self.read_again(visits);
        self.dismiss();
        reading.ok()
    }

    /// After a round has ended with `error`: whether the arrangement may be to blame. If so it is now
    /// a closer one, and the pair's rounds are to begin again.
    pub(in crate::compare) fn rearrange(&mut self, error: &RunError) -> bool {
        let is_benchmarks = match error.fault {
            Fault::Skipped | Fault::Failed { .. } | Fault::NotFoundAgain => true,
            Fault::Hung { .. } | Fault::Crashed { .. } | Fault::Earlier { .. } => true,
            Fault::CannotProfile(_) | Fault::TooOld | Fault::TooNew { .. } => false,
            Fault::BadReply(_) | Fault::Stopped | Fault::System(_) => false,
        };
        self.dismiss();
        match self.pair.chosen_arrangement() {
            _ if !is_benchmarks => false,
            // It was a short look, which goes without a survey, or the survey's own fault.
            None => self.arrange().is_ok(),
            Some(Arrangement::Alone) => false,
            Some(_) => {
                self.pair.set_arrangement(Arrangement::Alone);
                true
            }
        }
    }

    /// Runs the slices of the survey's visits, and reads them as it did.
    fn read_again(&mut self, visits: Both<&Visit>) -> Result<Both<f64>, RunError> {
        let start = Start {
            order: Side::BOTH,
            cores: Cores::All,
            shift: 0,
            seed: CHECKING_SEED,
            link_order: None,
            measures_peak: false,
            is_look: false,
        };
        let mut slices = Both::<Vec<Slice>>::default();
        for sides in Side::BOTH.chunks(if self.sides_collide() { 1 } else { 2 }) {
            match *sides {
                [side] => self.start_alone(side, start)?,
                _ => self.begin(sides, start, false)?,
            }
            // Both setups come first, as in a round.
            for &side in sides {
                slices[side].push(self.slice(side, 1)?);
            }
            for &side in sides {
                for &n in &visits[side].slices[1..] {
                    slices[side].push(self.slice(side, n)?);
                }
            }
            for &side in sides {
                self.finish(side)?;
            }
        }
        Ok(Both::from_fn(|side| {
            survey::reading(&visits[side].slices, &slices[side])
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::Arrangement::{AfterAll, AfterNearest, Alone};
    use super::*;

    /// The choice, from the base's readings in the order in which they are taken. 0 is a fault.
    fn chosen(reference: f64, readings: &[f64]) -> Arrangement {
        let mut readings = readings.iter();
        let read = |_| Some(Both::new(*readings.next().unwrap(), 50.0)).filter(|it| it.base > 0.0);
        let chosen = cheapest(Both::new(reference, 50.0), read);
        assert_eq!(readings.len(), 0);
        chosen
    }

    #[test]
    fn the_first_arrangement_that_reads_like_a_plain_run_is_chosen() {
        assert_eq!(chosen(100.0, &[110.0]), AfterNearest);
        assert_eq!(chosen(100.0, &[200.0, 90.0]), AfterNearest);
        assert_eq!(chosen(100.0, &[3.0, 3.0, 100.0]), AfterAll);
        assert_eq!(chosen(100.0, &[0.0, 100.0]), AfterAll);
        assert_eq!(
            chosen(100.0, &[300.0, 300.0, 300.0, 300.0, 99.0, 98.0, 300.0]),
            Alone
        );
        assert_eq!(chosen(100.0, &[0.0, 0.0]), Alone);
    }

    #[test]
    fn noise_is_not_taken_for_a_collision() {
        assert_eq!(chosen(200.0, &[100.0; 5]), AfterNearest);
        assert_eq!(
            chosen(100.0, &[150.0, 150.0, 150.0, 150.0, 99.0, 98.0, 101.0]),
            AfterNearest
        );
        assert_eq!(
            chosen(100.0, &[9.0, 900.0, 9.0, 900.0, 30.0, 300.0]),
            AfterNearest
        );
    }
}
