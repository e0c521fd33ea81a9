//! A simulated machine: a clock, and the kinds of noise that real ones have shown. All is seeded.

use testing_b_model::{Both, Side};

/// Spreads are standard deviations, as fractions. Times are in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Noise {
    /// The spread of a process's speed, from where its memory lies.
    pub(super) luck: f64,
    /// The share of processes whose spread is a tenth.
    pub(super) wild: f64,
    /// The spread of a side's luck that its processes share for a while, as when they are given the
    /// pages that the last one freed.
    pub(super) lingering_luck: f64,
    /// The spread of a side's speed from one stretch of 30 ms to the next, as the processor finds other
    /// ways to run the same loop.
    pub(super) wandering: f64,
    /// The share of those stretches in which it is a quarter slower.
    pub(super) stumbles: f64,
    /// The spread of a slice's speed.
    pub(super) jitter: f64,
    /// How long a side runs, on average, before another process takes its core for 3 ms.
    pub(super) preempted_after: f64,
    /// Likewise before the host takes 2 ms, which the side's CPU clock counts as its own.
    pub(super) stolen_after: f64,
    /// The core flips between full and half speed after this long on average, as its other thread
    /// comes and goes.
    pub(super) flips_after: f64,
    /// That thread is at work until this time.
    pub(super) shared_until: f64,
    /// The steps in which the CPU clock moves, if not zero.
    pub(super) cpu_tick: f64,
    /// The spread of a side's speed over link orders, one in ten of which has three times that.
    /// `None` for binaries that cannot be linked again.
    pub(super) placement: Option<f64>,
    /// The share of those link orders in which a side is four times slower.
    pub(super) cliffs: f64,
}

/// Even this machine's speed swings by a fifth every two seconds, and it has a timer interrupt.
pub(super) const IDLE: Noise = Noise {
    luck: 0.002,
    wild: 0.01,
    lingering_luck: 0.0,
    wandering: 0.0,
    stumbles: 0.0,
    jitter: 0.004,
    preempted_after: 2e8,
    stolen_after: f64::INFINITY,
    flips_after: f64::INFINITY,
    shared_until: 0.0,
    cpu_tick: 0.0,
    placement: None,
    cliffs: 0.0,
};

pub(super) const BUSY: Noise = Noise {
    preempted_after: 3e6,
    ..IDLE
};

/// How long a lingering luck takes to fade.
const LINGERS_NS: f64 = 30e6;

pub(super) struct Machine {
    pub(super) noise: Noise,
    pub(super) random: fastrand::Rng,
    pub(super) now_ns: f64,
    is_at_half_speed: bool,
    /// Each side's lingering luck, and when it was drawn.
    lingering: Both<(f64, f64)>,
    placements: Both<u64>,
    /// Where its swings in speed begin.
    phase: f64,
}

impl Machine {
    pub(super) fn new(noise: Noise, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self {
            noise,
            now_ns: 0.0,
            is_at_half_speed: false,
            lingering: Both::from_fn(|_| (normal(&mut random), 0.0)),
            placements: Both::from_fn(|_| random.u64(..)),
            phase: random.f64() * std::f64::consts::TAU,
            random,
        }
    }

    /// A new process's slowness.
    pub(super) fn luck(&mut self, side: Side) -> f64 {
        let (earlier, then_ns) = self.lingering[side];
        let kept = ((then_ns - self.now_ns) / LINGERS_NS).exp();
        let lingering = kept * earlier + (1.0 - kept * kept).sqrt() * normal(&mut self.random);
        self.lingering[side] = (lingering, self.now_ns);
        let is_wild = self.random.f64() < self.noise.wild;
        let spread = if is_wild { 0.1 } else { self.noise.luck };
        (spread * normal(&mut self.random) + self.noise.lingering_luck * lingering).exp()
    }

    /// A side's slowness in a link order, which is the same whenever that order runs.
    pub(super) fn placement(&self, side: Side, order: u32) -> f64 {
        let mut random = fastrand::Rng::with_seed(self.placements[side] ^ u64::from(order));
        let times = if random.f64() < 0.1 { 3.0 } else { 1.0 };
        let usual = (self.noise.placement.unwrap_or(0.0) * times * normal(&mut random)).exp();
        usual
            * if random.f64() < self.noise.cliffs {
                4.0
            } else {
                1.0
            }
    }

    /// A side's slowness in the present stretch.
    pub(super) fn wandering(&self, side: Side) -> f64 {
        let stretch = (self.now_ns / LINGERS_NS) as u64;
        let mut random = fastrand::Rng::with_seed(self.placements[side] ^ !stretch);
        let usual = (self.noise.wandering * normal(&mut random)).exp();
        usual * (1.0 + 0.25 * f64::from(random.f64() < self.noise.stumbles))
    }

    pub(super) fn is_shared(&self) -> bool {
        self.is_at_half_speed || self.now_ns < self.noise.shared_until
    }

    /// What the CPU clock says of `ns` of work.
    pub(super) fn cpu_ns(&mut self, ns: f64) -> f64 {
        match self.noise.cpu_tick {
            0.0 => ns,
            tick => self.events(ns, tick) * tick,
        }
    }

    pub(super) fn jitter(&mut self) -> f64 {
        1.0 + self.noise.jitter * normal(&mut self.random)
    }

    /// What other processes take from `ns` of work.
    pub(super) fn lost_ns(&mut self, ns: f64) -> f64 {
        self.events(ns, self.noise.preempted_after) * 3e6
    }

    /// What the host, the timer interrupt and reading the clock take from it.
    pub(super) fn stolen_ns(&mut self, ns: f64) -> f64 {
        let reading_ns = 20.0 + 20.0 * self.random.f64();
        self.events(ns, self.noise.stolen_after) * 2e6 + self.events(ns, 1e6) * 5e3 + reading_ns
    }

    fn events(&mut self, ns: f64, one_in_ns: f64) -> f64 {
        (ns / one_in_ns + self.random.f64()) as u64 as f64
    }

    /// The core's mean slowness over the next `ns` of work.
    pub(super) fn slowness(&mut self, ns: f64) -> f64 {
        let [from, to] = [self.now_ns, self.now_ns + ns + 1.0].map(|time| time / 3e8 + self.phase);
        let swing = 1.0 + 0.2 * (from.cos() - to.cos()) / (to - from);
        let (mut left_ns, mut slow_ns) = (ns, 0.0);
        while left_ns > 0.0 && self.noise.flips_after.is_finite() {
            let spell_ns = -self.noise.flips_after * self.random.f64().ln();
            slow_ns += f64::from(self.is_at_half_speed) * spell_ns.min(left_ns);
            self.is_at_half_speed ^= spell_ns < left_ns;
            left_ns -= spell_ns;
        }
        swing * (1.0 + slow_ns / ns)
    }
}

/// About normal, with a standard deviation of 1.
fn normal(random: &mut fastrand::Rng) -> f64 {
    (random.f64() + random.f64() + random.f64() - 1.5) * 2.0
}
