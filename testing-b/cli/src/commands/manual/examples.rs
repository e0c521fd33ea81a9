//! The command takes each command line and each setting that the manual shows.

use std::ffi::OsString;
use std::iter;

use anyhow::{Context, Result};
use pulldown_cmark::{CodeBlockKind, Event, Tag};
use regex::Regex;
use toml::Table;

use super::{assert_none, events, pages};
use crate::build::Recipe;
use crate::commands::settings::Settings;
use crate::commands::{COMPARISONS, Cli, flags};

/// Checks each fenced block in one of the `languages`. There must be one.
fn check_blocks(languages: &[&str], check: impl Fn(&str) -> Result<()>) {
    let mut results = Vec::new();
    for (path, page) in pages() {
        for (start, next) in iter::zip(events(&page), events(&page).skip(1)) {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = start
                && let Event::Text(block) = next
                && languages.contains(&&*language)
            {
                results.push(check(&block).with_context(|| path.display().to_string()));
            }
        }
    }
    assert!(!results.is_empty());
    let errors = results.into_iter().filter_map(Result::err);
    assert_none(errors.map(|error| format!("{error:#}")));
}

fn check_command_lines(block: &str) -> Result<()> {
    let root = flags::commands::<Cli>();
    // In a report or a comment, a command is only mentioned.
    let call = Regex::new(r"(?m)^[ $]*(?:- run: )?cargo (?:\+\S+ )?testb\b(.*)")?;
    for found in call.captures_iter(block) {
        let words = shlex::split(&found[1]).context("a quote is not closed")?;
        let own = (words.into_iter()).take_while(|word| ![">", ">>", "|"].contains(&&**word));
        flags::parse::<Cli>(&root, own.map(OsString::from).collect())
            .with_context(|| found[0].to_owned())?;
    }
    Ok(())
}

fn check_manifest(text: &str) -> Result<()> {
    let manifest: Table = text.parse()?;
    let root = flags::commands::<Cli>();
    let comparisons = COMPARISONS.map(|name| root.find_subcommand(name).unwrap());
    let all = Vec::from_iter(comparisons.into_iter().chain([&root]));
    let settings = Settings::in_manifest(text)?;
    let diff = settings.flags(comparisons[0], &all, &[])?;
    flags::parse::<Cli>(&root, iter::once("diff".into()).chain(diff).collect())?;

    let commands = (manifest.values())
        .filter_map(|section| section.get("metadata")?.get("testing-b")?.get("command"));
    for list in commands {
        list.clone().try_into::<Vec<Recipe>>()?;
    }
    Ok(())
}

#[test]
fn a_wrong_example_is_found() {
    assert!(check_command_lines("$ cargo testb diff main -full > out # a -remark").is_ok());
    assert!(check_command_lines("$ cargo testb diff main -count=2").is_err());
    assert!(check_command_lines("cargo +stable testb diff -budget=soon").is_err());
    for wrong in [
        "[package.metadata.testing-b]\nthreshhold = 5",
        "[workspace.metadata.testing-b]\njobs = 'many'",
        "[[package.metadata.testing-b.command]]\nrun = 'a'\nstdout = 'b'",
    ] {
        assert!(check_manifest(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn each_command_line_parses() {
    check_blocks(&["sh", "text", "yaml"], check_command_lines);
}

#[test]
fn each_manifest_has_known_settings() {
    check_blocks(&["toml"], check_manifest);
}

#[test]
fn each_json_example_parses() {
    check_blocks(&["json"], |block| {
        serde_json::from_str::<serde_json::Value>(block)?;
        Ok(())
    });
}
