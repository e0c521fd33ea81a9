//! The values of flags that give a time.

use std::time::Duration;

use crate::compare::Horizon;

const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text).ok();
    time.filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or("write a time above zero and up to 24h, as in 500ms or 2s")
}

/// Reads `-benchtime`, which may also be a count.
pub(super) fn parse_horizon(text: &str) -> Result<Horizon, &'static str> {
    let horizon = match text.strip_suffix('x') {
        Some(count) => (count.parse().ok())
            .filter(|count| (1..=Horizon::Usual.most_iterations()).contains(count))
            .map(Horizon::Iterations),
        None => parse_time(text).ok().map(Horizon::Time),
    };
    horizon.ok_or("write a time up to 24h or a count up to a billion, as in 2s or 1000x")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_horizon_is_a_time_or_a_count_within_limits() {
        assert_eq!(
            parse_horizon("3s"),
            Ok(Horizon::Time(Duration::from_secs(3)))
        );
        assert_eq!(parse_horizon("7x"), Ok(Horizon::Iterations(7)));
        for text in ["0x", "x", "0s", "25h", "-1x", "1000000001x", "fast"] {
            assert!(parse_horizon(text).is_err(), "{text}");
        }
    }
}
