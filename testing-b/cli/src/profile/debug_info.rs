//! From addresses in a binary to functions, files and lines.

use addr2line::Context;
use gimli::{Dwarf, EndianSlice, NativeEndian};
use object::{Object, ObjectSection};

/// A line in a function. Without debug info the file is empty, and the line is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub(crate) function: String,
    pub(crate) file: String,
    pub(crate) line: u32,
}

pub(crate) fn demangled(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
}

/// For each address and its symbol, the functions that are inlined there, innermost first. The last is
/// always the symbol's own.
pub(crate) fn frames<'a>(
    binary: &[u8],
    addresses: impl Iterator<Item = (u64, &'a str)>,
) -> Vec<Vec<Frame>> {
    let file = object::File::parse(binary).ok();
    let section = |id: gimli::SectionId| {
        let data = (file.as_ref()).and_then(|file| file.section_by_name(id.name())?.data().ok());
        Ok::<_, ()>(EndianSlice::new(data.unwrap_or_default(), NativeEndian))
    };
    let context = Dwarf::load(section)
        .ok()
        .and_then(|it| Context::from_dwarf(it).ok());
    let frames_at = |(address, symbol)| {
        let mut found =
            (context.as_ref()).and_then(|it| it.find_frames(address).skip_all_loads().ok());
        let found = std::iter::from_fn(|| found.as_mut()?.next().ok()?);
        let mut frames = Vec::from_iter(found.map(|frame| {
            // An instruction without a line has whichever file came before it.
            let at = frame.location.as_ref().filter(|it| it.line.is_some());
            let name = frame.function.as_ref();
            Frame {
                function: demangled(&name.and_then(|it| it.raw_name().ok()).unwrap_or_default()),
                file: at.and_then(|it| it.file).unwrap_or_default().to_owned(),
                line: at.and_then(|it| it.line).unwrap_or(0),
            }
        }));
        let (function, outermost) = (demangled(symbol), frames.pop().unwrap_or_default());
        frames.push(Frame {
            function,
            ..outermost
        });
        frames
    };
    addresses.map(frames_at).collect()
}
