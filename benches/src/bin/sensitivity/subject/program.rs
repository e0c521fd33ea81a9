//! A program whose work is in proportion to its argument and to the library's `STEPS`.

use std::hint::black_box;

fn main() {
    let rounds: u64 = std::env::args().nth(1).map_or(0, |it| it.parse().unwrap());
    let mut table = vec![0_u64; 1 << 14];
    let mut state = 1_u64;
    for _ in 0..rounds * black_box(subject::STEPS) {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        table[(state >> 50) as usize] += state >> 60;
    }
    println!("{}", table.iter().sum::<u64>());
}
