//! Which of two rivals is faster, in words.

use super::range;
use super::rows::Line;
use crate::model::{TIME, Verdict};
use crate::render::document::Text;

/// Nothing for another unit than the time.
pub(super) fn sentence(line: &Line) -> Option<Text> {
    let row = Some(line.row).filter(|row| row.unit == TIME)?;
    let (base, head) = (
        Text::name(line.benchmark.base_name.as_ref()?),
        Text::name(line.name()),
    );
    let ratio = 1.0 + row.change.center / 100.0;
    let faster = |ratio: f64| {
        Text::from(" is ") + Text::strong(format!("{ratio:.2} times faster")) + " than "
    };
    Some(match row.verdict {
        Verdict::Worse => base + faster(ratio) + head,
        Verdict::Better => head + faster(1.0 / ratio) + base,
        Verdict::Same if row.is_decided => {
            head + " is as fast as " + base + format!(", within {}", range(row.change))
        }
        Verdict::Same => Text::from("It is too noisy to tell ") + head + " from " + base,
    })
}
