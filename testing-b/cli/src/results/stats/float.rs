//! Numerical groundwork, with a logarithm and an exponential that give the same bits on every platform.
//!
//! CSV prints every digit of a geomean, and C libraries differ in the last. These evaluate the
//! approximations that Go uses on x86-64, so the digits are also benchstat's there.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// The geometric mean, if there are values and all are positive.
pub(super) fn geomean(values: &[f64]) -> Option<f64> {
    if values.is_empty() || !values.iter().all(|value| *value > 0.0) {
        return None;
    }
    let running_mean =
        |mean: f64, (value, count): (&f64, u32)| mean + (ln(*value) - mean) / f64::from(count);
    Some(exp(values.iter().zip(1..).fold(0.0, running_mean))).filter(|mean| !mean.is_nan())
}

/// fdlibm's method: reduce to `1 + f` near 1, then a minimax series in `s = f / (2 + f)`.
fn ln(x: f64) -> f64 {
    const LN_2: (f64, f64) = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
    const ODD: [f64; 4] = [
        0.666_666_666_666_673_5,
        0.285_714_287_436_623_9,
        0.181_835_721_616_180_5,
        0.147_981_986_051_165_86,
    ];
    const EVEN: [f64; 3] = [
        0.399_999_999_994_094_2,
        0.222_221_984_321_497_84,
        0.153_138_376_992_093_73,
    ];
    if x.is_infinite() {
        return x;
    }
    let (f, exponent) = match libm::frexp(x) {
        (mantissa, exponent) if mantissa <= FRAC_1_SQRT_2 => (2.0 * mantissa - 1.0, exponent - 1),
        (mantissa, exponent) => (mantissa - 1.0, exponent),
    };
    let k = f64::from(exponent);
    let s = f / (2.0 + f);
    let (square, fourth) = (s * s, (s * s) * (s * s));
    let series = |terms: &[f64]| {
        terms
            .iter()
            .rev()
            .fold(0.0, |sum, term| sum * fourth + term)
    };
    let tail = square * series(&ODD) + fourth * series(&EVEN);
    let half_square = 0.5 * f * f;
    k * LN_2.0 - ((half_square - (s * (half_square + tail) + k * LN_2.1)) - f)
}

/// Shibata's method: a Taylor series for `e^r - 1` at a sixteenth of the reduced argument, which
/// four doublings undo.
pub(super) fn exp(x: f64) -> f64 {
    const LN_2: (f64, f64) = (
        f64::from_bits(0x3fe6_2e42_fefa_3000),
        f64::from_bits(0x3d53_de6a_f278_ece6),
    );
    const FACTORIALS: [f64; 8] = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0];
    if !x.is_finite() {
        return x.exp();
    }
    let k = (x * LOG2_E).round_ties_even();
    let r = (-k).mul_add(LN_2.1, (-k).mul_add(LN_2.0, x)) / 16.0;
    let mut less_one = r * FACTORIALS
        .iter()
        .fold(0.0, |sum: f64, f| sum.mul_add(r, 1.0 / f));
    for _ in 0..3 {
        less_one *= less_one + 2.0;
    }
    libm::scalbn(less_one.mul_add(less_one + 2.0, 1.0), k as i32)
}

/// The number of ways to pick `k` of `n`: exact while `n!` fits 64 bits, then to about 13 digits.
pub(super) fn choose(n: usize, k: usize) -> f64 {
    if n <= 20 || k == 0 || k == n {
        return exact_choose(n, k);
    }
    let ln_factorial = |n: usize| libm::lgamma((n + 1) as f64);
    exp(ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k))
}

/// Exact for `n` up to 50, and then to about 14 digits.
pub(super) fn exact_choose(n: usize, k: usize) -> f64 {
    (0..k).fold(1.0, |ways, taken| {
        ways * (n - taken) as f64 / (taken + 1) as f64
    })
}

/// The standard normal distribution function.
pub(super) fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z * FRAC_1_SQRT_2) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        for step in -3000..3000 {
            let x = f64::from(step) / 41.0;
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "exp({x})");
            assert!((ln(x.exp()) - x).abs() < 2e-14, "ln(e^{x})");
        }
    }

    #[test]
    fn a_geomean_needs_positive_values() {
        assert!((geomean(&[2.0, 8.0]).unwrap() - 4.0).abs() < 1e-15);
        assert_eq!(geomean(&[2.0, 0.0]), None);
        assert_eq!(geomean(&[f64::NAN]), None);
        assert_eq!(geomean(&[]), None);
    }
}
