//! A probe: one side runs alone for a moment, and shows its form, its pace, and whether it uses
//! threads or waits.
//!
//! Nothing comes between a side's slices here. A benchmark that keeps to a schedule would catch up
//! after each gap, and look quick and busy.

use testing_b_model::median::median;
use testing_b_model::{Both, Fault, RunError, Side};

use super::mean::Mean;
use super::ramp::{Distance, Horizon, Ramp, counted_ns};
use super::rig::{Result, Rig, Start, Usage};
use super::round::{Reading, Round};
use super::slice::{Slice, costs, total};
use super::units::LEAST_NS;

/// A slice: long enough for other threads to show, or only for a rough time.
const GOAL_NS: f64 = 3e6;
const ROUGH_GOAL_NS: f64 = 400e3;
/// The quickest of this many slices counts, since a stall must not pass for work.
const SAMPLES: usize = 3;
/// No more slices are taken once they have lasted this many times what was asked of one.
const MOST_PER_GOAL: f64 = 10.0;

/// How closely a benchmark is to be looked at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scrutiny {
    Full,
    /// No change should reach it. It is measured in full only if rough readings show a slowdown.
    Rough,
    /// The sides are one program, so the head's probe stands for both.
    None,
}

#[derive(Clone, Debug)]
pub(super) struct Probe {
    /// The real time of an early iteration.
    pub(super) iteration_ns: f64,
    /// What a call takes besides its iterations, in `timed_ns` and `wall_ns`.
    pub(super) setup: Slice,
    /// The first iteration, with whatever is done only once.
    first: Slice,
    /// Slices of one size, and how far the quickest came.
    pub(super) samples: Vec<Slice>,
    pub(super) distance: Distance,
    /// That of a typical one.
    pub(super) reading: Reading,
    pub(super) usage: Option<Usage>,
}

impl Probe {
    pub(super) fn is_loop(&self) -> bool {
        self.samples[0].is_loop()
    }

    /// Whether `test` holds of most samples. One may mislead: a new pool's threads spin before they
    /// sleep, and a benchmark that was held up does not wait until it has caught up.
    pub(super) fn mostly(&self, test: impl Fn(&[Slice]) -> bool) -> bool {
        self.samples.chunks(1).filter(|it| test(it)).count() > self.samples.len() / 2
    }

    /// Grows a slice until its iterations take about `goal_ns`, and stand out from a call's setup.
    fn take(
        rig: &mut impl Rig,
        side: Side,
        start: Start,
        horizon: Horizon,
        goal_ns: f64,
    ) -> Result<Self> {
        rig.enter(side, start)?;
        // This has the setup in it, and whatever is done only once.
        let first = rig.slice(side, 1)?;
        rig.watch(side);
        let is_loop = first.is_loop();
        // A loop's inputs may run out at the count in `-benchtime`.
        let mut left = horizon.most_iterations() - u64::from(is_loop);
        let (mut ramp, mut one) = (Ramp::default(), Slice::default());
        let is_done = left == 0
            || (goal_ns < GOAL_NS && first.timed_ns.min(first.work_ns()) > MOST_PER_GOAL * goal_ns);
        let (mut n, mut samples) = (1, vec![first.clone()]);
        let mut next = (!is_done).then_some(1);
        while let Some(size) = next {
            if size != n || ramp.latest.n == 0 {
                (n, samples) = (size, Vec::new());
            }
            samples.push(rig.slice(side, n)?);
            left -= if is_loop { n } else { 0 };
            let least = quickest(&samples);
            if n == 1 && !is_loop {
                one = least.clone();
            }
            let goal_ns = goal_ns.max(one.work_ns() / 2.0);
            // Less than a fiftieth of a call is within its noise.
            let ns = (least.work_ns() - one.work_ns()).max(one.work_ns() / 50.0);
            ramp = Ramp::default();
            ramp.record(Distance { n, ns, held: 0.0 });
            let larger = if is_loop || n > 1 {
                ramp.aim(goal_ns)
            } else {
                2
            };
            let is_enough = samples.len() == SAMPLES
                || total(&samples, Slice::work_ns) > MOST_PER_GOAL * goal_ns
                || one.work_ns() > MOST_PER_GOAL * goal_ns;
            next = match larger.min(left) {
                larger if ns < goal_ns / 2.0 && larger > n => Some(larger),
                _ => (!is_enough && n <= left).then_some(n),
            };
        }
        let usage = rig.usage(side);
        let summary = rig.finish(side)?;

        let least = quickest(&samples);
        let iteration_ns = |part: fn(&Slice) -> f64| match is_loop || n == 1 {
            true => part(least).max(1.0) / n as f64,
            false => (part(least) - part(&one)).max(1.0) / (n - 1) as f64,
        };
        // Less than an iteration is within its noise.
        let setup_ns = |part: fn(&Slice) -> f64| match part(&one) - iteration_ns(part) {
            ns if ns > iteration_ns(part) => ns,
            _ => 0.0,
        };
        let setup = Slice {
            timed_ns: setup_ns(|slice| slice.timed_ns),
            wall_ns: setup_ns(Slice::work_ns),
            ..Slice::default()
        };
        let typical_ns = median(costs(&samples)).unwrap_or_default();
        let ns = counted_ns(std::slice::from_ref(least), &setup);
        Ok(Self {
            iteration_ns: iteration_ns(Slice::work_ns),
            distance: Distance { n, ns, held: 0.0 },
            reading: Reading {
                ns: (typical_ns - setup.timed_ns).max(0.0) / n as f64,
                ..Reading::of(&samples, n * samples.len() as u64, summary)
            },
            setup,
            first,
            samples,
            usage,
        })
    }
}

fn quickest(samples: &[Slice]) -> &Slice {
    let quickest = (samples.iter()).min_by(|a, b| a.work_ns().total_cmp(&b.work_ns()));
    quickest.expect("there is a sample")
}

/// A benchmark's probes. They come in pairs, and there are several pairs only to check a rough reading.
#[derive(Clone)]
pub(super) struct Probes {
    scrutiny: Scrutiny,
    /// The first pair, which the plan rests on.
    pub(super) first: Option<Both<Probe>>,
    /// The latest pair, as one reading.
    pub(super) latest: Option<Round>,
    pub(super) count: usize,
    /// The first iterations of the probes that [`renew`](Self::renew) took.
    pub(super) first_slices: Option<Both<Slice>>,
    /// The side that has been probed for the next pair, or why it could not be.
    half: Option<std::result::Result<Probe, RunError>>,
}

impl Probes {
    pub(super) fn new(scrutiny: Scrutiny) -> Self {
        Self {
            scrutiny,
            first: None,
            latest: None,
            count: 0,
            first_slices: None,
            half: None,
        }
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.half.is_some()
    }

    /// The sides take turns at going first.
    pub(super) fn next_side(&self) -> Side {
        match self.scrutiny {
            Scrutiny::None => Side::Head,
            _ => Side::BOTH[(self.count + usize::from(self.is_under_way())) % 2],
        }
    }

    /// The iterations that a rough reading rests on.
    pub(super) fn iterations(&self) -> u64 {
        self.first.as_ref().map_or(0, |it| it.head.distance.n)
    }

    pub(super) fn take(
        &mut self,
        rig: &mut impl Rig,
        side: Side,
        start: Start,
        horizon: Horizon,
    ) -> Result<()> {
        let goal_ns = match self.scrutiny {
            Scrutiny::Full => GOAL_NS,
            Scrutiny::Rough | Scrutiny::None => ROUGH_GOAL_NS,
        };
        let probe = Probe::take(rig, side, start, horizon, goal_ns)?;
        let other = match self.half.take() {
            Some(Ok(other)) => other,
            // Only the first side has skipped, which is final.
            Some(Err(error)) => {
                self.half = Some(Ok(probe));
                return Err(error);
            }
            None if self.scrutiny == Scrutiny::None => probe.clone(),
            None => {
                self.half = Some(Ok(probe));
                return Ok(());
            }
        };
        let probes = match side {
            Side::Base => Both::new(probe, other),
            Side::Head => Both::new(other, probe),
        };
        let sides = probes.each_ref().map(|probe| probe.reading.clone());
        // A time that is too small to be work must not make a large ratio.
        let ns = sides.each_ref().map(|it| it.ns.max(LEAST_NS));
        self.latest = Some(Round {
            link_order: start.link_order(),
            ratio: Mean::known((ns.head / ns.base).ln(), f64::INFINITY),
            early: None,
            sides,
            shared_core: false,
            outgrown: 0.0,
        });
        self.first.get_or_insert(probes);
        self.count += 1;
        Ok(())
    }

    /// Probes again, once, in workers that have run the earlier benchmarks in full. Returns whether their
    /// state makes it several times slower, so that these probes have replaced the first. Rounds that
    /// were sized for an empty store could take hours on a full one.
    pub(super) fn renew(
        &mut self,
        rig: &mut impl Rig,
        start: Start,
        horizon: Horizon,
    ) -> Result<bool> {
        let is_quick = |first: &&mut Both<Probe>| first.iter().all(|it| it.iteration_ns < GOAL_NS);
        let Some(first) = self
            .first
            .as_mut()
            .filter(is_quick)
            .filter(|_| self.first_slices.is_none())
        else {
            return Ok(false);
        };
        let mut take = |side| Probe::take(rig, side, start, horizon, ROUGH_GOAL_NS);
        let new = Both::new(take(Side::Base)?, take(Side::Head)?);
        self.first_slices = Some(new.each_ref().map(|it| it.first.clone()));
        let is_slower = |side: Side| new[side].reading.ns > 5.0 * first[side].reading.ns.max(1.0);
        let is_slower = Side::BOTH.into_iter().any(is_slower);
        if is_slower {
            *first = new;
        }
        Ok(is_slower)
    }

    /// The side to probe next, if `error` is a first side's skip: the other may skip too.
    pub(super) fn after_fault(&mut self, error: RunError) -> Result<Side> {
        let is_skip = error.fault == Fault::Skipped && self.first.is_none();
        match self.half.take() {
            None if is_skip && self.scrutiny != Scrutiny::None => {
                self.half = Some(Err(error));
                Ok(self.next_side())
            }
            None | Some(Err(_)) if is_skip => Err(RunError {
                side: None,
                ..error
            }),
            _ => Err(error),
        }
    }
}
