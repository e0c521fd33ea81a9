//! The harness's flags. Both programs' parsers and help are made from this one table.
//!
//! The grammar of each value is the harness's alone: the command passes values on as text.

/// Which commands take a flag. Each also takes those of the ones after it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Scope {
    /// A benchmark binary, which leaves it out of its help.
    Binary,
    /// A plain `cargo testb`.
    Run,
    /// `diff` and the other comparisons.
    Comparison,
}

/// The heading that a flag is listed under.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Choosing,
    Measuring,
    Reporting,
    Profiling,
}

macro_rules! flags {
    ($($topic:ident { $($flag:ident $name:literal $value:literal $scope:ident $help:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Flag {
            $($($flag,)*)*
        }

        impl Flag {
            /// In the order of the help.
            pub const ALL: &[Self] = &[$($(Self::$flag,)*)*];
            const ROWS: &[Row] = &[$($(Row {
                name: $name,
                value: $value,
                scope: Scope::$scope,
                topic: Topic::$topic,
                help: $help,
            },)*)*];
        }
    };
}

struct Row {
    name: &'static str,
    value: &'static str,
    scope: Scope,
    topic: Topic,
    help: &'static str,
}

// The variant, the name, what its value is called ("" for a switch), its scope and its help.
flags! {
    Choosing {
        Bench "bench" "PATTERN" Comparison "Take what matches: one regexp a level, as in Sort/size=8$",
        Skip "skip" "PATTERN" Comparison "Leave out what matches",
        List "list" "REGEXP" Run "Print the top-level names that match, and run nothing",
        ListAll "listall" "" Run "Print the full name of all that -bench and -skip select;\n\
            it runs each once, to find the sub-benchmarks",
        Shuffle "shuffle" "off|on|N" Run "Run in random order, from seed N",
        Short "short" "" Comparison "Make testing_b::short() true",
        Run "run" "PATTERN" Run "Ignored: Go users type it to leave out tests",
        Help "help" "" Binary "List the flags",
        Worker "worker" "VERSION" Binary "Serve a comparison",
    }
    Measuring {
        Benchtime "benchtime" "D|Nx" Comparison "Run each for the duration D or for N iterations\n\
            (default 1s, and 500ms in a comparison)",
        Warmup "warmup" "D" Run "Run untimed iterations for D first (default 0)",
        Count "count" "N" Run "Measure each N times (default 1)",
        Cpu "cpu" "LIST" Comparison "Measure each with these numbers of threads, as in 1,2,4",
        MaxWall "maxwall" "D" Run "Cut N once untimed per-iteration work has taken D\n\
            (default 10 times -benchtime, at least 2s; 0 for no limit)",
        Timeout "timeout" "D" Run "Fail a binary whose whole run takes longer than D",
        FailFast "failfast" "" Run "Start nothing more after a failure",
    }
    Reporting {
        Benchmem "benchmem" "" Comparison "Add B/op and allocs/op, which a comparison always has",
        Metrics "metrics" "LIST" Comparison "Add cpu (cpu-ns/op), peak (peak-B), exact\n\
            (allocs-exact/op), latency (p50-ns, p99-ns, max-ns) or,\n\
            under cargo testb, instructions (instr/op)",
        Verbose "v" "" Run "Print each name, log line and skip as it happens",
        Json "json" "" Run "Print events in the form of `go test -json`",
    }
    Profiling {
        CpuProfile "cpuprofile" "FILE" Run "Write a pprof CPU profile of the timed region",
        CpuProfileRate "cpuprofilerate" "N" Run "Take N samples for each second of CPU time (default 250)",
        MemProfile "memprofile" "FILE" Run "Write a heap profile; with the same FILE, one file has both",
        MemProfileRate "memprofilerate" "N" Run "Sample once in N allocated bytes (default 524288; 1 for all)",
        OutputDir "outputdir" "DIR" Run "Put profiles in DIR",
    }
}

impl Flag {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|flag| flag.name() == name)
    }

    /// Without a dash.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// What the help calls its value. `None` for a switch.
    pub fn value_name(self) -> Option<&'static str> {
        Some(self.row().value).filter(|value| !value.is_empty())
    }

    pub fn scope(self) -> Scope {
        self.row().scope
    }

    pub fn topic(self) -> Topic {
        self.row().topic
    }

    /// In lines of at most 60 characters.
    pub fn help(self) -> &'static str {
        self.row().help
    }

    /// The argument that gives it `value`.
    pub fn with(self, value: impl std::fmt::Display) -> String {
        format!("-{}={value}", self.name())
    }

    fn row(self) -> &'static Row {
        &Self::ROWS[self as usize]
    }
}
