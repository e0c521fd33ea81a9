//! As little of a harness as the command can run and compare. It compiles in a moment.
//!
//! A benchmark is a name and the nanoseconds that it claims for an iteration.

pub fn main(benchmarks: &[(&str, u64)]) {
    std::hint::black_box("testing-b:harness:");
    if !std::env::args().any(|argument| argument.starts_with("-worker")) {
        for (name, ns) in benchmarks {
            println!("Benchmark{name} 1 {ns} ns/op");
        }
        std::fs::write(std::env::var("TESTING_B_MATCH_FILE").unwrap(), "\n").unwrap();
        return;
    }
    let reply = |text: &str| println!("@testing-b {text}");
    reply("hello 3");
    let mut cost = 0;
    for line in std::io::stdin().lines() {
        match line.unwrap().split(' ').collect::<Vec<_>>()[..] {
            ["list"] => {
                for (name, _) in benchmarks {
                    reply(&format!("leaf Benchmark{name} 1"));
                }
                return reply("end");
            }
            ["bench", wanted, ..] => {
                let is_it = |(name, _): &&(&str, u64)| wanted == format!("Benchmark{name}");
                cost = benchmarks.iter().find(is_it).unwrap().1;
                reply("ready");
            }
            ["run", n] => {
                let ns = cost * n.parse::<u64>().unwrap();
                reply(&format!("slice loop {ns} 0 0 {ns} 0 {ns} false 0"));
            }
            ["next"] => reply("done 0 false"),
            _ => break,
        }
    }
    reply("end");
}
