//! A table that fits in the last cache in the base and not in the head, among benchmarks that sweep it.

use testing_b::{B, benchmark};

fn sweeps(b: &mut B) {
    for copy in 0..2 {
        b.run(copy, |b| {
            let mut memory = vec![1_u64; 16 << 20];
            let mut starts = (0..memory.len()).step_by(1 << 14).cycle();
            b.iter(|| {
                let part = &mut memory[starts.next().unwrap()..][..1 << 14];
                part.iter_mut().for_each(|word| *word += 1);
            });
        });
    }
}

#[benchmark]
fn sweep_before(b: &mut B) {
    sweeps(b);
}

/// Follows one random cycle through all lines of the table.
#[benchmark]
fn lookup(b: &mut B) {
    let lines = if subject::STEPS > 100 { 1 << 20 } else { 1 << 15 };
    let (mut next, mut state) = (Vec::from_iter((0..lines).map(|line| [line; 8])), 7_usize);
    for line in (1..lines).rev() {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        next.swap(line, (state >> 24) % line);
    }
    let mut line = 0;
    b.iter(|| line = next[line][0]);
}

#[benchmark]
fn sweep_after(b: &mut B) {
    sweeps(b);
}

testing_b::main!();
