//! The name that a benchmark is reported under.

const PREFIX: &str = "Benchmark";

pub(crate) fn from_function(identifier: &str) -> String {
    let identifier = identifier.trim_start_matches("r#");
    let stem = ["benchmark_", "bench_"]
        .iter()
        .find_map(|prefix| identifier.strip_prefix(prefix))
        .unwrap_or(identifier);
    let mut name = PREFIX.to_owned();
    for word in stem.split('_') {
        let mut letters = word.chars();
        name.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        name.extend(letters);
    }
    name
}

pub(crate) fn from_option(given: &str) -> Result<String, &'static str> {
    let stem = given.strip_prefix(PREFIX).unwrap_or(given);
    if stem.is_empty() {
        return Err("a benchmark's name must not be empty");
    }
    if stem.chars().any(|c| c.is_whitespace() || c.is_control()) {
        return Err(
            "a benchmark's name must be one word, since tools split result lines at spaces",
        );
    }
    Ok(format!("{PREFIX}{stem}"))
}

/// The name of the sub-benchmark for a type, from its tokens. Only words are kept apart.
pub(crate) fn of_type(tokens: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut name = "type=".to_owned();
    for token in tokens.split_whitespace() {
        if name.ends_with(is_word) && token.starts_with(is_word) {
            name.push('_');
        }
        name.push_str(token);
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn function_names_become_camel_case() {
        for (function, name) in [
            ("sort", "BenchmarkSort"),
            ("bench_int2_string", "BenchmarkInt2String"),
            ("benchmark_bench_press", "BenchmarkBenchPress"),
            ("benches", "BenchmarkBenches"),
            ("r#match", "BenchmarkMatch"),
            ("_über__JSON", "BenchmarkÜberJSON"),
        ] {
            assert_eq!(from_function(function), name);
        }
    }

    #[test]
    fn a_type_loses_its_spaces() {
        assert_eq!(
            of_type("Vec < (u8 , [u16 ; 4]) >"),
            "type=Vec<(u8,[u16;4])>"
        );
        assert_eq!(of_type("& 'static str"), "type=&'static_str");
    }

    #[test]
    fn a_given_name_gets_the_prefix_once() {
        assert_eq!(from_option("Sort").unwrap(), "BenchmarkSort");
        assert_eq!(from_option("BenchmarkSort").unwrap(), "BenchmarkSort");
        assert!(from_option("").is_err());
        assert!(from_option("two words").is_err());
    }
}
