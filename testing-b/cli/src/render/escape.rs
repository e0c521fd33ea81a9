//! Keeps users' text as text in each format.

/// Shows as nothing.
const WORD_JOINER: &str = "&#8288;";

/// For element content and quoted attributes, in HTML and SVG.
pub(crate) fn html(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\'' => escaped += "&#39;",
            _ => escaped.push(c),
        }
    }
    escaped
}

/// For a table cell or the middle of a line, in GitHub's Markdown.
pub(crate) fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars() {
        if "\\`*_[]|~$".contains(c) {
            escaped.push('\\');
        }
        match c.is_control() {
            true => escaped.push(' '),
            false => escaped += &html(c.encode_utf8(&mut [0; 4])),
        }
        // A backslash does not keep a comment from mentioning someone, or from linking an issue.
        if "@#".contains(c) && !previous.is_alphanumeric() {
            escaped += WORD_JOINER;
        }
        previous = c;
    }
    escaped
}

/// A whole item of a list, whose start must not open another list or a rule.
pub(crate) fn markdown_item(text: &str) -> String {
    let escaped = markdown(text.trim_start());
    let rest = escaped.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &escaped[..escaped.len() - rest.len()];
    let marks = if digits.is_empty() {
        ['-', '+']
    } else {
        ['.', ')']
    };
    let backslash = if rest.starts_with(marks) { "\\" } else { "" };
    format!("- {digits}{backslash}{rest}")
}

/// For a CSV cell: an apostrophe goes before what a spreadsheet would take for a formula.
pub(crate) fn spreadsheet(text: &str) -> String {
    let start = text.trim_start();
    // `-` labels standard input, and `-1` is a number in any spreadsheet.
    let is_harmless = start == "-" || start.parse().is_ok_and(f64::is_finite);
    if start.starts_with(['=', '+', '-', '@']) && !is_harmless {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(html("<a b='&\"'>"), "&lt;a b=&#39;&amp;&quot;&#39;&gt;");
        assert_eq!(
            markdown("Vec<u8>|*a_b*\n[x](y)"),
            r"Vec&lt;u8&gt;\|\*a\_b\* \[x\](y)"
        );
    }

    #[test]
    fn a_commits_subject_opens_no_block_and_mentions_nobody() {
        for (subject, item) in [
            ("1. First", r"- 1\. First"),
            ("  --- x", r"- \--- x"),
            ("# It's #12", "- #&#8288; It&#39;s #&#8288;12"),
            ("@team a@b Sort#01", "- @&#8288;team a@b Sort#01"),
        ] {
            assert_eq!(markdown_item(subject), item);
        }
    }

    #[test]
    fn formulas_are_defused_and_numbers_are_not() {
        for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-inf"] {
            assert_eq!(spreadsheet(formula), format!("'{formula}"));
        }
        for plain in ["-", "-1.5", "Sort/n=1", ""] {
            assert_eq!(spreadsheet(plain), plain);
        }
    }
}
