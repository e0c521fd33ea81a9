//! The proof that a change cannot reach a command.
//!
//! Both sides must have the same line and the same programs. Of the files that differ, the command must
//! open none, and list the directory of none.

use std::path::{Path, PathBuf};

use super::size::Image;
use crate::build::{Launch, differences};
use crate::compare::{Options, Pair};
use crate::model::{Both, Route};

/// The way by which a change can reach a command or a size, if there is any.
pub(in crate::compare) fn route(
    pair: &Pair,
    launches: Both<&Launch>,
    options: &Options,
) -> Option<Route> {
    let files = launches.map(|it| Vec::from_iter(&it.programs));
    let is_same = |(base, head): (&(&String, &PathBuf), &(&String, &PathBuf))| {
        let images = Image::read(base.1).ok().zip(Image::read(head.1).ok());
        base.0 == head.0 && images.is_some_and(|(base, head)| base.loads_as(&head))
    };
    let has_same_code =
        files.base.len() == files.head.len() && files.base.iter().zip(&files.head).all(is_same);
    let places = Both::from_fn(|side| {
        let directory = &pair.sides[side].binary.package_dir;
        directory
            .strip_prefix(&launches[side].root)
            .unwrap_or(directory)
    });
    let has_same_line = launches.base.recipe == launches.head.recipe
        && launches.base.runner == launches.head.runner
        && places.base == places.head;
    if pair.is_size() || !has_same_code || !has_same_line {
        return Some(Route::Code);
    }
    // The setups have run by now, so what they made is compared too.
    let Ok(changed) = differences(launches.map(|it| it.root.as_path())) else {
        return Some(Route::Unknown);
    };
    // A program may only ask whether a file is there, which nothing shows. It does not ask that of sources.
    let is_source = |path: &Path| path.extension().is_some_and(|it| it == "rs" || it == "md");
    let may_be_asked_for =
        |file: &Both<PathBuf>| !is_source(&file.head) && file.iter().any(|it| !it.exists());
    // A link that leads to another folder changes all that lies below it.
    let is_folder = |file: &Both<PathBuf>| file.iter().any(|it| it.is_dir());
    let is_reached = changed
        .iter()
        .any(|it| may_be_asked_for(it) || is_folder(it))
        || (!changed.is_empty() && may_open(pair, &changed, options));
    is_reached.then_some(Route::File)
}

/// Whether a run on either side opens one of `files` or the directory of one, or that cannot be told.
#[cfg(target_os = "linux")]
fn may_open(pair: &Pair, files: &[Both<PathBuf>], options: &Options) -> bool {
    use std::mem::MaybeUninit;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    let opens = |side| {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        for file in files.iter().map(|it| &it[side]) {
            for path in file.ancestors().skip_while(|it| !it.exists()).take(2) {
                inotify::add_watch(&events, path, WatchFlags::OPEN).ok()?;
            }
        }
        pair.sides[side].open(options, &[]).ok()?.run(1).ok()?;
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(events, &mut buffer);
        loop {
            match events.next() {
                // An event with a name is about another file in a directory. An overflow has none.
                Ok(event) if event.file_name().is_some() => {}
                other => return Some(other.err() != Some(rustix::io::Errno::AGAIN)),
            }
        }
    };
    crate::model::Side::BOTH
        .into_iter()
        .any(|side| opens(side) != Some(false))
}

#[cfg(not(target_os = "linux"))]
fn may_open(_: &Pair, _: &[Both<PathBuf>], _: &Options) -> bool {
    true
}
