//! Lists the manual's pages for `src/lib.rs`, so that none can be forgotten.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for source in ["README.md", "docs"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }

    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    let mut modules = String::new();
    for page in pages {
        let name = page.file_stem().unwrap_or_default().to_string_lossy();
        let name = name.to_lowercase().replace('-', "_");
        let text = with_library(&fs::read_to_string(&page)?);
        modules += &format!("#[doc = {text:?}]\nmod {name} {{}}\n");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("manual.rs"), modules)
}

/// A guide's benchmark calls the crate `words`, which is the page's first `src/lib.rs`. A doctest is
/// one file, so it gets that crate as a module.
fn with_library(page: &str) -> String {
    let library = (page.split_once("// src/lib.rs")).and_then(|(_, rest)| rest.split_once("```"));
    match library {
        Some((library, _)) => page.replace(
            "// benches/",
            &format!("mod words {{{library}}}\n// benches/"),
        ),
        None => page.to_owned(),
    }
}
