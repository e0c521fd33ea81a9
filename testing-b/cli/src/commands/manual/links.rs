//! Each relative link leads to a file, and to a heading in it.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;

use super::{assert_none, events, files, pages, root};

fn links(page: &str) -> impl Iterator<Item = String> {
    events(page).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string()).filter(|link| !link.contains("://"))
        }
        _ => None,
    })
}

/// The anchors that GitHub gives to the page's headings.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut text) = (Vec::new(), String::new());
    for event in events(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Heading(_)) => {
                text.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.push(text.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// Whether `link` leads somewhere from the file `from`.
fn is_sound(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => root().join(from),
        _ => root().join(from).with_file_name(file),
    };
    match anchor {
        "" => target.exists(),
        _ => fs::read_to_string(target).is_ok_and(|it| anchors(&it).iter().any(|it| it == anchor)),
    }
}

#[test]
fn a_missing_file_or_heading_is_found() {
    let readme = Path::new("README.md");
    assert!(is_sound(readme, "#limits"));
    assert!(!is_sound(readme, "#no-such-heading"));
    assert!(!is_sound(readme, "no-such-page.md"));
    assert_eq!(anchors("## `-json`, and *more*"), ["-json-and-more"]);
}

#[test]
fn the_links_of_each_page_are_sound() {
    assert_none(pages().iter().flat_map(|(path, page)| {
        let broken = links(page).filter(|link| !is_sound(path, link));
        broken.map(|link| format!("{}: {link}", path.display()))
    }));
}

#[test]
fn each_page_that_a_source_names_exists() {
    let named = Regex::new(r"\bdocs/[\w-]+\.md(#[\w-]+)?").unwrap();
    let endings = [".rs", ".go", ".sh", ".yml", ".toml", "Makefile"];
    let sources = files(|name| endings.iter().any(|ending| name.ends_with(ending)));
    assert_none(sources.iter().flat_map(|(path, source)| {
        (named.find_iter(source))
            .filter(|link| !is_sound(Path::new("README.md"), link.as_str()))
            .map(|link| format!("{}: {}", path.display(), link.as_str()))
    }));
}

#[test]
fn the_readme_leads_to_each_page_of_the_manual() {
    let linked = Vec::from_iter(links(
        &fs::read_to_string(root().join("README.md")).unwrap(),
    ));
    let manual = pages().into_iter().map(|(path, _)| path);
    assert_none(
        (manual.filter(|path| path.starts_with("docs")))
            .filter(|path| !linked.iter().any(|link| path == Path::new(link)))
            .map(|path| path.display().to_string()),
    );
}
