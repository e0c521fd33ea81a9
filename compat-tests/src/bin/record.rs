//! `record FILE.json [FLAG...]` prints the transcript of a scenario as Go runs it, and
//! `record --all` writes every recording in `scenarios/` anew.

use std::io::{self, Write};
use std::{env, fs};

use anyhow::{Result, bail};
use compat_tests::corpus;
use compat_tests::go::Oracle;

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    match args.as_slice() {
        [all] if all == "--all" => {
            for (path, transcript) in corpus::record_all(&Oracle::build()?)? {
                fs::write(path, transcript)?;
            }
        }
        [file, flags @ ..] if !file.starts_with('-') => {
            let recording = Oracle::build()?.record(file.as_ref(), flags)?;
            eprint!("{}", recording.stderr);
            io::stdout().write_all(recording.transcript().as_bytes())?;
        }
        _ => bail!("Usage: record FILE.json [FLAG...], or record --all"),
    }
    Ok(())
}
