//! Benchmarks whose names change where the base cannot be given the head's source: the library makes
//! the name, or holds the benchmark. Left as one removed and one added, they could slow down freely.

use indexmap::IndexMap;

use crate::model::Both;

/// A benchmark that only one side has.
pub(super) struct Unpaired<'a> {
    /// Only those of one target and one `-cpu` can be the same.
    pub(super) group: (String, usize),
    pub(super) name: &'a str,
    pub(super) is_in_library: bool,
}

/// For each of `added`, the index of the one of `removed` that it was.
pub(super) fn former(removed: &[Unpaired<'_>], added: &[Unpaired<'_>]) -> Vec<Option<usize>> {
    let mut former = vec![None; added.len()];
    let by_letters = |it: &Unpaired<'_>| {
        let letters = it.name.replace(|letter: char| !letter.is_alphabetic(), "");
        Some(letters.to_lowercase())
    };
    for (old, new) in groups(removed, added, &former, by_letters) {
        for (place, new) in new.into_iter().enumerate() {
            former[new] = old.get(place).or(old.last()).copied();
        }
    }
    let in_library = |it: &Unpaired<'_>| it.is_in_library.then(String::new);
    for (old, new) in groups(removed, added, &former, in_library) {
        if old.len() == new.len() {
            (old.into_iter().zip(new)).for_each(|(old, new)| former[new] = Some(old));
        }
    }
    former
}

/// Whether a benchmark's two names may tell of different inputs, as `Hash/64` and `Hash/16` do.
pub(super) fn differ_in_numbers(names: Both<&str>) -> bool {
    let digits = names.map(|name| name.replace(|letter: char| !letter.is_ascii_digit(), ""));
    digits.base != digits.head
}

/// The removed and the added that have the same key, of those that are not yet paired.
fn groups(
    removed: &[Unpaired<'_>],
    added: &[Unpaired<'_>],
    former: &[Option<usize>],
    key: impl Fn(&Unpaired<'_>) -> Option<String>,
) -> Vec<(Vec<usize>, Vec<usize>)> {
    let mut groups = IndexMap::<_, (Vec<usize>, Vec<usize>)>::new();
    for (index, it) in removed.iter().enumerate() {
        if let Some(key) = key(it).filter(|_| !former.contains(&Some(index))) {
            groups.entry((&it.group, key)).or_default().0.push(index);
        }
    }
    for (index, it) in added.iter().enumerate() {
        if let Some(key) = key(it).filter(|_| former[index].is_none()) {
            groups.entry((&it.group, key)).or_default().1.push(index);
        }
    }
    groups.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a target, a colon and a name.
    fn unpaired(words: &str) -> Vec<Unpaired<'_>> {
        let parts = words.split(' ').flat_map(|word| word.split_once(':'));
        Vec::from_iter(parts.map(|(target, name)| Unpaired {
            group: (target.to_owned(), 1),
            name,
            is_in_library: target == "lib",
        }))
    }

    #[test]
    fn a_benchmark_is_known_by_its_letters_or_by_its_place_in_a_library() {
        for (removed, added, expected) in [
            ("a:Hash/64 a:Hash/256", "a:Hash/128 a:Hash/512", "0 1"),
            ("a:Mul164", "a:Add a:mul_16_4 a:mul_1_64", "- 0 0"),
            ("a:Hash/64", "b:Hash/128", "-"),
            ("a:Old", "a:New", "-"),
            ("lib:Old lib:Hash/1", "lib:Hash/2 lib:New", "1 0"),
            ("lib:Old", "lib:New lib:Newer", "- -"),
        ] {
            let former = former(&unpaired(removed), &unpaired(added));
            let words = former
                .iter()
                .map(|it| it.map_or("-".into(), |it| it.to_string()));
            assert_eq!(Vec::from_iter(words).join(" "), expected, "{added}");
        }
    }
}
