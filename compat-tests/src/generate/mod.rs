//! Random scenarios, in which any op may stand anywhere.
//!
//! Some never end, and some reach a deliberate difference from Go; `oracle/screen.go` sets those
//! aside. The generator itself avoids only what the screen does not look for:
//!
//! - A scenario that reports memory runs on one CPU and keeps Go's own allocations off the clock.
//! - Alternatives in a pattern go from shallow to deep, so that their order cannot matter.
//! - Only a lone benchmark is shuffled, and `B/op` and `allocs/op` fit an integer.

mod words;

use fastrand::Rng;

use crate::scenario::{Benchmark, Kind, Number, Op, Scenario};

const MAX_DEPTH: u32 = 4;

/// The scenario that belongs to a seed.
pub fn scenario(seed: u64) -> Scenario {
    let mut rng = Rng::with_seed(seed);
    let (benchtime, goal_ns) = pick(&mut rng, words::BENCHTIMES);
    let mut generator = Generator {
        goal_ns,
        reports_memory: rng.u32(..100) < 25,
        clutter: rng.u32(1..=4),
        rng,
    };
    let benchmarks = generator.benchmarks();
    Scenario {
        args: generator.args(benchtime, benchmarks.len()),
        benchmarks,
        ..Scenario::default()
    }
}

/// Draws one of `choices`, the same on every platform.
pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

struct Generator {
    rng: Rng,
    goal_ns: i64,
    reports_memory: bool,
    /// The most ops in a row that are drawn with no regard for sense.
    clutter: u32,
}

impl Generator {
    fn percent(&mut self, chance: u32) -> bool {
        self.rng.u32(..100) < chance
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    /// A time between the goal's `1 / 2^halvings` and twice the goal, even on a log scale.
    fn time(&mut self, halvings: u32) -> i64 {
        let low = (self.goal_ns >> self.rng.u32(..=halvings)).max(1);
        self.rng.i64(low..=2 * low)
    }

    fn args(&mut self, benchtime: &str, benchmarks: usize) -> Vec<String> {
        let selection = if self.percent(25) {
            self.pattern()
        } else {
            ".".to_owned()
        };
        let mut args = vec![
            format!("-bench={selection}"),
            format!("-benchtime={benchtime}"),
        ];
        if self.percent(15) {
            args.push(format!("-skip={}", self.pattern()));
        }
        if self.percent(2) {
            args.push(format!("-list={}", self.pattern()));
        }
        if benchmarks == 1 && self.percent(10) {
            args.push(format!("-shuffle={}", self.rng.i64(-9..99)));
        }
        if self.percent(50) {
            args.push(if self.reports_memory {
                "-benchmem".to_owned()
            } else {
                format!("-cpu={}", self.pick(words::CPU_LISTS))
            });
        }
        for _ in 0..self.rng.u32(..=3) {
            args.push(self.pick(words::FLAGS).to_owned());
        }
        args
    }

    fn pattern(&mut self) -> String {
        let mut alternatives = Vec::new();
        let mut depth = 0;
        for _ in 0..self.pick(&[1, 1, 2, 3]) {
            depth += self.pick(&[0, 0, 1, 1, 2]);
            let mut parts = vec![self.pick(words::TOP_PATTERNS)];
            parts.extend((0..depth).map(|_| self.pick(words::SUB_PATTERNS)));
            alternatives.push(parts.join("/"));
        }
        let pattern = alternatives.join("|");
        // An empty `-bench` counts as none.
        if pattern.is_empty() { "." } else { &pattern }.to_owned()
    }

    fn benchmarks(&mut self) -> Vec<Benchmark> {
        (0..self.rng.u32(1..=3))
            .map(|_| Benchmark {
                name: format!("Benchmark{}", self.pick(words::TOP_NAMES)),
                body: self.function(0),
            })
            .collect()
    }

    /// The body of a benchmark function: sub-benchmarks or timed work, amid clutter.
    fn function(&mut self, depth: u32) -> Vec<Op> {
        let mut body = self.clutter(depth);
        if depth < 2 && self.percent(30) {
            for _ in 0..self.rng.u32(1..=4) {
                body.push(self.run(depth));
            }
        } else if self.percent(97) {
            body.push(self.work(depth));
        }
        body.extend(self.clutter(depth));
        body
    }

    fn run(&mut self, depth: u32) -> Op {
        Op {
            name: self.pick(words::SUB_NAMES).to_owned(),
            log_result: self.percent(20),
            ..Kind::Run.around(self.function(depth + 1))
        }
    }

    fn work(&mut self, depth: u32) -> Op {
        let kind = self.pick(&[Kind::SleepPerN, Kind::ForN, Kind::Loop]);
        let break_after = self.percent(6).then(|| self.rng.i64(-1..8));
        if !self.reports_memory && self.percent(10) {
            return Op {
                ns: self.time(6),
                break_after,
                ..Kind::RunParallel.op()
            };
        }
        if kind == Kind::SleepPerN {
            return self.sleep(kind);
        }
        let mut body = vec![Op {
            ns: self.time(7),
            ..Kind::Sleep.op()
        }];
        if self.reports_memory {
            body.push(self.alloc());
        }
        if self.percent(40) {
            body.extend(self.clutter(depth + 1));
        }
        Op {
            break_after: break_after.filter(|_| kind == Kind::Loop),
            ..kind.around(body)
        }
    }

    fn clutter(&mut self, depth: u32) -> Vec<Op> {
        let most = if depth < MAX_DEPTH { self.clutter } else { 0 };
        (0..self.rng.u32(..=most))
            .flat_map(|_| self.anything(depth))
            .collect()
    }

    fn anything(&mut self, depth: u32) -> Vec<Op> {
        let op = match self.rng.u32(..100) {
            0..10 => self.sleep(Kind::Sleep),
            10..13 => self.sleep(Kind::SleepPerN),
            13..18 => self.alloc(),
            18..24 => return paused(self.clutter(depth + 1)),
            24..34 => self.timer(),
            34..52 => self.setting(),
            52..70 => self.remark(),
            70..73 => self.verdict(),
            73..81 => self.cleanup(depth),
            81..96 => self.conditional(depth),
            96..99 => self.work(depth + 1),
            _ => self.run(depth + 1),
        };
        let go_allocates = matches!(
            op.kind,
            Kind::Log | Kind::LogN | Kind::LogName | Kind::LogProcs | Kind::Cleanup
        );
        if self.reports_memory && go_allocates {
            paused(vec![op])
        } else {
            vec![op]
        }
    }

    fn sleep(&mut self, kind: Kind) -> Op {
        let sign = self.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 0, -1]);
        Op {
            ns: sign * self.time(self.goal_ns.ilog2()),
            ..kind.op()
        }
    }

    fn alloc(&mut self) -> Op {
        Op {
            size: self.pick(words::SIZE_CLASSES),
            ..Kind::Alloc.op()
        }
    }

    fn timer(&mut self) -> Op {
        use Kind::{ResetTimer, StartTimer, StopTimer};
        self.pick(&[StartTimer, StartTimer, ResetTimer, ResetTimer, StopTimer])
            .op()
    }

    fn setting(&mut self) -> Op {
        let unit = self.pick(words::UNITS).to_owned();
        match self.rng.u32(..10) {
            0..2 if self.reports_memory => Kind::ReportAllocs.op(),
            0..2 => Op {
                p: self.rng.i64(-1..4),
                ..Kind::SetParallelism.op()
            },
            2..4 => Op {
                n: self.pick(words::BYTE_COUNTS),
                ..Kind::SetBytes.op()
            },
            4..6 => Op {
                unit,
                ..Kind::MetricElapsed.op()
            },
            _ => Op {
                value: Some(Number(self.value(&unit))),
                unit,
                ..Kind::Metric.op()
            },
        }
    }

    fn value(&mut self, unit: &str) -> f64 {
        match self.rng.u32(..5) {
            0 if !matches!(unit, "B/op" | "allocs/op") => self.pick(words::WILD_VALUES),
            0..3 => self.pick(words::EDGE_VALUES),
            _ => self.rng.i64(-99_999..999_999) as f64 / 10_u64.pow(self.rng.u32(..13)) as f64,
        }
    }

    fn remark(&mut self) -> Op {
        use Kind::{Log, LogN, LogName, LogProcs};
        match self.pick(&[Log, Log, Log, LogN, LogN, LogName, LogProcs]) {
            Log => self.with_text(Log),
            kind => kind.op(),
        }
    }

    fn verdict(&mut self) -> Op {
        use Kind::{Error, Fail, FailNow, Fatal, Skip, SkipNow};
        match self.pick(&[Error, Fatal, Skip, Fail, FailNow, SkipNow]) {
            kind @ (Error | Fatal | Skip) => self.with_text(kind),
            kind => kind.op(),
        }
    }

    fn with_text(&mut self, kind: Kind) -> Op {
        Op {
            text: self.pick(words::TEXTS).to_owned(),
            ..kind.op()
        }
    }

    fn cleanup(&mut self, depth: u32) -> Op {
        let mut body = self.clutter(depth + 1);
        if self.reports_memory {
            // Go allocates between one cleanup and the next.
            body.push(Kind::StopTimer.op());
        }
        Kind::Cleanup.around(body)
    }

    fn conditional(&mut self, depth: u32) -> Op {
        let mut body = self.clutter(depth + 1);
        if self.percent(15) {
            body.push(self.verdict());
        }
        let (kind, n) = if self.percent(50) {
            (Kind::OnVisit, self.rng.i64(-1..7))
        } else {
            let thresholds = [-1, 0, 1, 2, 2, 3, 50, 10_000];
            (Kind::IfNAtLeast, self.pick(&thresholds))
        };
        Op {
            n,
            ..kind.around(body)
        }
    }
}

fn paused(mut ops: Vec<Op>) -> Vec<Op> {
    ops.insert(0, Kind::StopTimer.op());
    ops.push(Kind::StartTimer.op());
    ops
}
