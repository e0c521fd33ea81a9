//! A library whose benchmarks reach a private function.

fn zeros(size: usize) -> Vec<u8> {
    vec![0; size]
}

pub fn one_zero() -> Vec<u8> {
    zeros(1)
}

#[cfg(test)]
mod tests {
    use testing_b::{B, benchmark};

    #[benchmark(args = [8])]
    fn private(b: &mut B, size: usize) {
        b.iter(|| super::zeros(size));
    }

    #[cfg(unix)]
    #[benchmark]
    fn dies(b: &mut B) {
        unsafe extern "C" {
            safe fn _exit(status: i32) -> !;
            safe fn raise(signal: i32) -> i32;
        }
        b.run("silently", |_| _exit(0));
        b.run("killed", |_| _ = raise(9));
    }

    #[test]
    #[ignore]
    fn a_unit_test() {
        panic!("only benchmarks are to run");
    }

    testing_b::main!();
}
