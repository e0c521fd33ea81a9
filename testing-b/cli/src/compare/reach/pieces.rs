//! Cuts a program into pieces, such that an address in one leads to nothing in another.
//!
//! Symbols give the bounds of functions and statics. Most constants have no symbol, and the linker's
//! map gives theirs. Without a map, only the constants that can be recognised are cut out, and all
//! that lies between two of them is one piece. That can add to what is reached, but hides nothing.

use std::ops::Range;

use super::code::{self, Usage};
use super::image::{Image, Kind, Pointer, containing};

pub(super) const WORD: u64 = 8;
/// The size of a `core::panic::Location`.
const LOCATION: u64 = 3 * WORD;

pub(super) struct Pieces<'a> {
    image: &'a Image<'a>,
    /// Where pieces start or end, in order.
    bounds: Vec<u64>,
    /// The tables that hold addresses as distances from their own start.
    relative_tables: Vec<Range<u64>>,
}

impl<'a> Pieces<'a> {
    pub(super) fn new(image: &'a Image<'a>, map: Option<&str>) -> Self {
        let sections = image.sections.iter().map(|it| &it.range);
        let ranges = sections.chain(image.symbols.iter().map(|it| &it.range));
        let mut pieces = Self {
            image,
            bounds: ranges.flat_map(|it| [it.start, it.end]).collect(),
            relative_tables: Vec::new(),
        };
        match map.map(constant_sections).filter(|it| !it.is_empty()) {
            Some(sections) => {
                (sections.into_iter()).for_each(|(name, range)| pieces.add(name, range))
            }
            None => pieces.add_recognised(),
        }
        pieces.bounds.sort_unstable();
        pieces.bounds.dedup();
        pieces.relative_tables.sort_by_key(|it| it.start);
        pieces
    }

    /// Adds one of the linker's input sections. Those that it has merged are cut up again.
    fn add(&mut self, name: &str, range: Range<u64>) {
        self.bounds.extend([range.start, range.end]);
        let size = name
            .strip_prefix(".rodata.cst")
            .and_then(|it| it.parse().ok());
        if let Some(size @ 1..) = size {
            self.bounds.extend(range.step_by(size));
        } else if name.starts_with(".rodata.str1.") {
            let ends = memchr::memchr_iter(0, self.image.bytes(range.clone()));
            self.bounds
                .extend(ends.map(|end| range.start + end as u64 + 1));
        } else if name.contains(".Lswitch.table.")
            && (name.ends_with(".rel") || name.contains(".rel.llvm."))
        {
            self.relative_tables.push(range);
        }
    }

    /// Cuts at jump tables, panic locations and their file names, and where vtables start.
    fn add_recognised(&mut self) {
        let image = self.image;
        let mut taken = Vec::from_iter(image.pointers.iter().filter_map(|(_, it)| match it {
            Pointer::To(address) => Some(*address),
            Pointer::Import(_) => None,
        }));
        let is_code = |range: &&Range<u64>| image.kind(range.start) == Some(Kind::Code);
        for function in image.symbols.iter().map(|it| &it.range).filter(is_code) {
            for code::Mention { address, usage, .. } in code::decode(image, function).mentions {
                match usage {
                    Usage::Address => taken.push(address),
                    Usage::Access(_) => {}
                    Usage::JumpTable(cases) => {
                        self.bounds
                            .extend([address, address + 4 * cases.len() as u64]);
                    }
                }
            }
        }
        taken.retain(|&address| image.kind(address) == Some(Kind::Constant));
        for address in taken {
            if let Some(file) = self.file_of_location(address) {
                (self.bounds).extend([address, address + LOCATION, file.start, file.end]);
            } else if self.is_vtable(address) {
                self.bounds.push(address);
            }
        }
    }

    /// The piece that has `address`.
    pub(super) fn at(&self, address: u64) -> Option<Range<u64>> {
        let section = self.image.section(address)?;
        Some(if section.name.starts_with(".plt") {
            code::stub(self.image, address)
        } else if section.name.starts_with(".got") {
            address..address + WORD
        } else if !section.name.starts_with('.') {
            // The linker has gathered a list here, which is read from end to end.
            section.range.clone()
        } else if let Some(symbol) = self.image.symbol(address) {
            symbol.range.clone()
        } else {
            let next = self.bounds.partition_point(|&bound| bound <= address);
            self.bounds[next - 1]..self.bounds[next]
        })
    }

    pub(super) fn is_relative_table(&self, piece: &Range<u64>) -> bool {
        containing(&self.relative_tables, piece.start, |it| it) == Some(piece)
    }

    /// Whether the piece says where in the sources a panic comes from.
    pub(super) fn is_location(&self, piece: &Range<u64>) -> bool {
        piece.end - piece.start == LOCATION && self.file_of_location(piece.start).is_some()
    }

    /// A location is a file's name and its length, then a line and a column.
    pub(super) fn file_of_location(&self, address: u64) -> Option<Range<u64>> {
        let start = self.image.target(address)?;
        let file = start..start.checked_add(self.image.number(address + WORD)?)?;
        let place = self.image.number(address + 2 * WORD)?;
        let is_place = [place as u32, (place >> 32) as u32]
            .iter()
            .all(|it| (1..1 << 24).contains(it));
        (is_place && self.image.bytes(file.clone()).ends_with(b".rs")).then_some(file)
    }

    /// A vtable is a destructor or none, a size, an alignment, and then methods.
    fn is_vtable(&self, address: u64) -> bool {
        let image = self.image;
        let is_method = |at| image.target(at).and_then(|it| image.kind(it)) == Some(Kind::Code);
        let layout = image
            .number(address + WORD)
            .zip(image.number(address + 2 * WORD));
        (is_method(address) || image.number(address) == Some(0))
            && layout.is_some_and(|(size, align)| align.is_power_of_two() && size % align == 0)
            && is_method(address + 3 * WORD)
    }
}

/// The input sections of constants in a linker's map.
///
/// lld writes `ADDRESS ADDRESS SIZE ALIGN FILE:(NAME)`. GNU ld writes ` NAME 0xADDRESS 0xSIZE FILE`,
/// on two lines if the name is long, and lists the discarded sections too, at address 0.
fn constant_sections(map: &str) -> Vec<(&str, Range<u64>)> {
    let hex = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).ok();
    let is_constant = |name: &str| name.starts_with(".rodata") || name.starts_with(".data.rel.ro");
    let mut lines = map.lines();
    let mut sections = Vec::new();
    while let Some(line) = lines.next() {
        let (name, start, size) = if let Some(rest) =
            line.strip_prefix(' ').filter(|it| is_constant(it))
        {
            let (name, rest) =
                (rest.split_once(' ')).unwrap_or_else(|| (rest, lines.next().unwrap_or_default()));
            let mut words = rest.split_ascii_whitespace();
            (name, words.next(), words.next())
        } else if let Some((rest, name)) = line.strip_suffix(')').and_then(|it| it.rsplit_once('('))
            && is_constant(name)
        {
            let mut words = rest.split_ascii_whitespace();
            (name, words.next(), words.nth(1))
        } else {
            continue;
        };
        if let (Some(start @ 1..), Some(size @ 1..)) = (start.and_then(hex), size.and_then(hex)) {
            sections.push((name, start..start.saturating_add(size)));
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_linkers_maps_are_read() {
        let lld = "
             VMA              LMA     Size Align Out     In      Symbol
            1000             1000       60    16 .rodata
            1000             1000       40    16         <internal>:(.rodata.cst16)
            1040             1040       20     8         /a b/libx.rlib(x.o):(.rodata..Lanon.1.0)
            1040             1040       20     1                 x::TABLE
            2000             2000       10    16         x.o:(.text.f)";
        let gnu = "
 .rodata.gone   0x0000000000000000       0x10 x.o
.rodata         0x0000000000001000       0x60
 .rodata.cst16  0x0000000000001000       0x40 x.o
                                         0x50 (size before relaxing)
 .rodata..Lanon.1.0
                0x0000000000001040       0x20 /a b/libx.rlib(x.o)
 .text.f        0x0000000000002000       0x10 x.o";
        let expected = [
            (".rodata.cst16", 0x1000..0x1040),
            (".rodata..Lanon.1.0", 0x1040..0x1060),
        ];
        assert_eq!(constant_sections(lld), expected);
        assert_eq!(constant_sections(gnu), expected);
    }
}
