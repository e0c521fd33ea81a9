//! GitHub's workflow commands, which put each annotation on its line in a pull request.

use crate::render::colour::Tone;
use crate::render::document::{Annotation, Document};

pub(super) fn write(document: &Document) -> String {
    let annotations = document.annotations.iter().map(annotation);
    // The runner would also obey a command in the middle of a line.
    let defused = |line: String| line.replace(char::is_control, " ").replace("##[", "## [");
    let conclusion = document.conclusion.iter().map(|it| defused(it.to_string()));
    annotations.chain(conclusion).map(|it| it + "\n").collect()
}

fn annotation(annotation: &Annotation) -> String {
    let level = match annotation.tone {
        Tone::Bad => "error",
        Tone::Notable => "warning",
        Tone::Good | Tone::Plain => "notice",
    };
    let mut properties = Vec::new();
    if let Some(place) = &annotation.place {
        properties.push(format!("file={}", property(&place.file)));
        properties.extend(place.line.map(|line| format!("line={line}")));
    }
    properties.push(format!("title={}", property(&annotation.title)));
    format!(
        "::{level} {}::{}",
        properties.join(","),
        data(&annotation.message)
    )
}

fn data(text: &str) -> String {
    let text = text.replace('%', "%25").replace('\r', "%0D");
    text.replace('\n', "%0A").replace(char::is_control, " ")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
