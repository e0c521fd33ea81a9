//! What the rounds of one plan have shown, and which kind of round would add to that.

use std::time::Duration;

use testing_b_model::{BYTES, Both, PEAK, Row, TIME};

use super::effort::{Effort, LEAST_TO_DECIDE};
use super::estimate::{self, Evidence, Finding};
use super::gate::Estimate;
use super::mean::LOOKS;
use super::memory::Memory;
use super::ramp::{GROWTH_BYTES, Horizon};
use super::rig::{Errand, LINK_ORDERS};
use super::round::Round;
use super::units::{self, Kind};

#[derive(Clone, Default)]
pub(super) struct Findings {
    pub(super) long: Vec<Round>,
    pub(super) short: Vec<Round>,
    /// For a benchmark that may meet earlier state: short rounds in the pass's link order, which come first.
    controls: Option<Vec<Round>>,
    /// Rounds with that state read otherwise than those without.
    pub(super) may_be_state: bool,
    /// What the short rounds have taken in all, and what the latest long one took.
    short_time: Duration,
    long_time: Duration,
    memory_time: Duration,
    /// The results of those, as of the latest look. A unit that needs more rounds has none yet.
    timed: Vec<Row>,
    is_whole: bool,
    /// Units that one side lacks, or that are not finite.
    pub(super) left_out: Vec<String>,
    /// A time passes, but another hardware thread was at work on the core, which can hide a change.
    pub(super) shared_core: bool,
    /// The kind of round that the latest look asked for, and the study's time at which to look anyway.
    wanted: Option<(Errand, Duration)>,
    /// The next short round is wanted only for its new processes, so it needs no new link order.
    repeats_order: bool,
    /// Set while the peak is being read.
    pub(super) memory: Option<Memory>,
    peaks: Option<Vec<Row>>,
}

/// What a look needs besides the rounds.
pub(super) struct Terms<'a> {
    pub(super) judge: &'a dyn Fn(Estimate) -> Row,
    pub(super) effort: Effort,
    /// What the last round took, and what the study has.
    pub(super) took: Duration,
    pub(super) spent: Duration,
    pub(super) has_history: bool,
    pub(super) iterations: u64,
    pub(super) horizon: Horizon,
}

impl Findings {
    pub(super) fn keep_short(&mut self, round: Round) {
        match &mut self.controls {
            Some(controls) if controls.len() < LOOKS[0] => controls.push(round),
            _ => self.short.push(round),
        }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.timed.iter().chain(self.peaks.iter().flatten())
    }

    pub(super) fn memory_needs_history(&self) -> bool {
        self.memory.as_ref().is_some_and(Memory::needs_history)
    }

    pub(super) fn has_failure(&self) -> bool {
        self.rows().any(|row| row.fails_gate)
    }

    /// Whether a metric could come from the benchmark's own clock, which runs on through the other
    /// side's turns. Such a metric does not repeat when the same iterations are run again.
    pub(super) fn may_read_own_clock(&self) -> bool {
        let (units, _) = units::units(&self.long, &self.short);
        let mut reported = units.iter().filter(|unit| unit.kind == Kind::Reported);
        reported.any(|unit| unit.varies(&self.long) || unit.varies(&self.short))
    }

    /// Takes in a round of the kind `last`. Returns the kind to run next, or `None` if it is all known.
    pub(super) fn next(&mut self, last: Errand, terms: &Terms<'_>) -> Option<Errand> {
        let count = self.rounds(last).len();
        match last {
            Errand::Short if count == 0 => {}
            Errand::Short => self.short_time += terms.took,
            Errand::Long => self.long_time = terms.took,
            Errand::Memory => self.memory_time += terms.took,
            Errand::Probe(_) => {}
        }
        let is_due = count < LOOKS[0]
            || LOOKS.contains(&count)
            || self
                .wanted
                .is_none_or(|(_, limit)| terms.spent + terms.took >= limit);
        match last {
            Errand::Long | Errand::Short if is_due => self.look(terms),
            Errand::Memory => self.look_at_memory(terms),
            _ => {}
        }
        if self.is_whole && self.peaks.is_none() && self.memory.is_none() {
            self.plan_memory(self.usual_iterations(terms));
        }
        // A noisy peak must leave time for the other units.
        let timed = self.wanted.map(|(errand, _)| errand);
        let has_turn = timed.is_none() || 3 * self.memory_time <= terms.spent;
        let memory = self.memory.as_ref().filter(|_| has_turn);
        memory.map(|_| Errand::Memory).or(timed)
    }

    /// The number of the next round of this kind, which chooses its link order and its seeds.
    pub(super) fn next_number(&self, errand: Errand) -> u32 {
        let rounds = self.rounds(errand);
        let count = rounds.len() as u32;
        let orders = rounds.iter().map(|it| it.link_order + 1).max().unwrap_or(0);
        let controls = self.controls.as_ref().map_or(LOOKS[0], Vec::len);
        match errand {
            Errand::Short if controls < LOOKS[0] => (controls as u32 + 1) * LINK_ORDERS,
            // The peak does not depend on the link order.
            Errand::Memory => self
                .memory
                .as_ref()
                .map_or(0, |it| it.rounds() as u32 * LINK_ORDERS),
            _ if orders == LINK_ORDERS || (self.repeats_order && errand == Errand::Short) => {
                count * LINK_ORDERS + count % orders
            }
            _ => orders,
        }
    }

    fn rounds(&self, errand: Errand) -> &[Round] {
        match errand {
            Errand::Short => &self.short,
            _ => &self.long,
        }
    }

    fn look(&mut self, terms: &Terms<'_>) {
        let (units, left_out) = units::units(&self.long, &self.short);
        self.controls = (terms.has_history).then(|| self.controls.take().unwrap_or_default());
        let evidence = Evidence {
            long: &self.long,
            short: &self.short,
            controls: self.controls.as_deref(),
            short_per_long: self.long_time.div_duration_f64(self.short_time)
                * self.short.len() as f64,
            judge: terms.judge,
        };
        let mut results = evidence.findings(&units);
        self.may_be_state = results.iter().any(|it| it.may_be_state);
        let mut rows = results.iter().filter_map(|it| it.row.as_ref());
        let has_failure =
            rows.any(|row| row.fails_gate) || self.peaks.iter().flatten().any(|row| row.fails_gate);
        let (mut wanted, mut shared_core) = (Vec::new(), false);
        for Finding { row, errand, .. } in &mut results {
            let Some(row) = row else {
                wanted.push((*errand, Duration::MAX));
                continue;
            };
            let rounds = if row.is_steady {
                &self.short
            } else {
                &self.long
            };
            let may_be_hidden = row.unit == TIME
                && row.is_decided
                && !row.fails_gate
                && row.threshold.is_finite()
                && !row.change.is_exact()
                && estimate::shared_core(rounds);
            row.is_decided &= !may_be_hidden;
            shared_core |= may_be_hidden;
            let limit = self.limit(
                terms,
                row,
                (*errand, rounds.len()),
                has_failure || may_be_hidden,
            );
            wanted.extend(limit.map(|limit| (*errand, limit)));
        }
        let of_short = results.iter().filter(|it| it.errand == Errand::Short);
        let time = |row| terms.effort.time_for_processes(row, self.short.len());
        let time = of_short
            .flat_map(|it| &it.row)
            .map(time)
            .max()
            .unwrap_or_default();
        let limit = terms.spent + time.saturating_sub(self.short_time);
        self.repeats_order = wanted.is_empty()
            && !has_failure
            && self.short_time * (self.short.len() as u32 + 1) < time * self.short.len() as u32;
        wanted.extend(self.repeats_order.then_some((Errand::Short, limit)));
        // A unit with no result comes first, since it may be the one that fails. Then short rounds do:
        // they are cheap, and may also show that another unit repeats.
        self.wanted = (wanted.into_iter()).max_by_key(|&it| (it.1 == Duration::MAX, it));
        self.is_whole = results.iter().all(|it| it.row.is_some());
        self.timed = results.into_iter().filter_map(|it| it.row).collect();
        (self.left_out, self.shared_core) = (left_out, shared_core);
    }

    fn plan_memory(&mut self, iterations: u64) {
        let Some(bytes) = self.timed.iter().find(|row| row.unit == BYTES) else {
            return self.peaks = Some(Vec::new());
        };
        let mut readings = self.long.iter().flat_map(|round| round.sides.iter());
        let is_steady =
            bytes.is_steady && (self.long.iter()).all(|it| it.outgrown <= GROWTH_BYTES.start);
        self.memory = Some(match readings.any(|it| it.allocated.bytes > 0.0) {
            true => Memory::new(iterations, is_steady),
            false => Memory::only_kept(),
        });
    }

    /// Ends the memory rounds once the peak is decided.
    fn look_at_memory(&mut self, terms: &Terms<'_>) {
        let Some(memory) = &self.memory else { return };
        let mut peaks = Vec::new();
        if memory.is_untold {
            (self.left_out).extend(memory.allocates.then(|| PEAK.to_owned()));
        } else {
            let is_enough = |row: &Row| {
                row.is_decided
                    || (self.limit(
                        terms,
                        row,
                        (Errand::Memory, memory.readings().len()),
                        self.has_failure(),
                    ))
                    .is_none()
            };
            let Some(peak) = memory.peak().map(terms.judge).filter(is_enough) else {
                return;
            };
            self.may_be_state |= peak.fails_gate && memory.may_be_state;
            let leak = memory.leak().filter(|_| !peak.fails_gate).map(terms.judge);
            if memory.allocates || peak.values != Both::default() {
                peaks.extend([peak].into_iter().chain(leak));
            }
        }
        (self.memory, self.peaks) = (None, Some(peaks));
    }

    /// N, or the part of it within the horizon if growing memory was followed further.
    fn usual_iterations(&self, terms: &Terms<'_>) -> u64 {
        let ns = self.long[0]
            .sides
            .iter()
            .map(|it| it.ns)
            .fold(0.0, f64::max);
        let within = (terms.horizon.time()).map(|time| (2.0 * time.as_nanos() as f64 / ns) as u64);
        within.map_or(terms.iterations, |n| n.max(2).min(terms.iterations))
    }

    /// The study's time until which `row` is worth more rounds of the kind `errand`. `None` if that
    /// would be past after the next. The row rests on `rounds` of them.
    fn limit(
        &self,
        terms: &Terms<'_>,
        row: &Row,
        (errand, rounds): (Errand, usize),
        is_moot: bool,
    ) -> Option<Duration> {
        let effort = Effort {
            is_moot: is_moot || terms.effort.is_moot,
            ..terms.effort
        };
        let limit = effort.limit(row);
        let next = match errand {
            Errand::Short => self.short_time / self.short.len().max(1) as u32,
            Errand::Long => self.long_time,
            _ => terms.took,
        };
        let is_followed_far = self.usual_iterations(terms) < terms.iterations;
        let is_too_early =
            !row.is_decided && !effort.is_moot && rounds < LEAST_TO_DECIDE && !is_followed_far;
        let has_look_left = rounds.max(self.rounds(errand).len()) < LOOKS[LOOKS.len() - 1];
        (has_look_left && (terms.spent + next < limit || is_too_early)).then_some(limit)
    }
}
