//! An ELF program as it will lie in memory: its sections, symbols and pointers.

use std::ops::Range;

use elf::endian::LittleEndian;
use elf::{ElfBytes, ParseError, abi};

use crate::model::note::Obstacle;

/// Where the first thread-local is taken to lie, so that thread-locals have addresses like statics.
const THREAD_LOCALS: u64 = 1 << 48;
/// Writable sections that only the loader writes.
const LOADER_SECTIONS: [&str; 4] = [".data.rel.ro", ".got", ".init_array", ".ctors"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Code,
    Constant,
    /// Data that the program can write.
    State,
}

pub(super) struct Section<'a> {
    pub(super) name: &'a str,
    pub(super) range: Range<u64>,
    pub(super) kind: Kind,
    /// Empty if it starts as zeros.
    bytes: &'a [u8],
}

pub(super) struct Symbol<'a> {
    pub(super) mangled: &'a str,
    pub(super) range: Range<u64>,
}

/// What the loader puts into a word of data.
#[derive(Clone, Copy)]
pub(super) enum Pointer<'a> {
    To(u64),
    /// A shared library's function or variable.
    Import(&'a str),
}

/// Each list is in the order of its addresses.
pub(super) struct Image<'a> {
    pub(super) sections: Vec<Section<'a>>,
    /// Those that have a size. Symbols that overlap are made one.
    pub(super) symbols: Vec<Symbol<'a>>,
    pub(super) pointers: Vec<(u64, Pointer<'a>)>,
    /// Where the program starts.
    pub(super) entry: u64,
    pub(super) main: Option<u64>,
    pub(super) loads_libraries: bool,
    /// The thread-locals end where the thread pointer points.
    thread_locals_size: u64,
}

impl From<ParseError> for Obstacle {
    fn from(_: ParseError) -> Self {
        Self::Platform
    }
}

impl<'a> Image<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Obstacle> {
        let file = ElfBytes::<LittleEndian>::minimal_parse(bytes)?;
        if file.ehdr.e_machine != abi::EM_X86_64 {
            return Err(Obstacle::Platform);
        }
        // In any other program, an address cannot be told from a number.
        if file.ehdr.e_type != abi::ET_DYN {
            return Err(Obstacle::Linking);
        }
        let segment = |kind| file.segments()?.iter().find(|it| it.p_type == kind);
        let locals = segment(abi::PT_TLS);
        let mut image = Self {
            sections: Vec::new(),
            symbols: Vec::new(),
            pointers: Vec::new(),
            entry: file.ehdr.e_entry,
            main: None,
            loads_libraries: segment(abi::PT_INTERP).is_some(),
            thread_locals_size: locals
                .map_or(0, |it| it.p_memsz.next_multiple_of(it.p_align.max(1))),
        };
        let initial_locals = locals.map_or(0..0, |it| it.p_vaddr..it.p_vaddr + it.p_filesz);
        image.read_sections(&file, &initial_locals)?;
        image.read_symbols(&file)?;
        Ok(image)
    }

    fn read_sections(
        &mut self,
        file: &ElfBytes<'a, LittleEndian>,
        initial_locals: &Range<u64>,
    ) -> Result<(), Obstacle> {
        let (Some(headers), Some(names)) = file.section_headers_with_strtab()? else {
            return Err(Obstacle::Stripped);
        };
        let as_local = |address: u64| THREAD_LOCALS + address.saturating_sub(initial_locals.start);
        let imports = file.dynamic_symbol_table()?;
        for header in headers.iter().filter(|it| it.sh_size > 0) {
            let has = |flag: u32| header.sh_flags & u64::from(flag) != 0;
            let name = names.get(header.sh_name as usize)?;
            if !has(abi::SHF_ALLOC) {
                continue;
            } else if name == ".relr.dyn" {
                return Err(Obstacle::Linking);
            } else if header.sh_type == abi::SHT_RELA {
                for it in file.section_data_as_relas(&header)? {
                    let pointer = match &imports {
                        Some((symbols, names)) if it.r_sym != 0 => {
                            let symbol = symbols.get(it.r_sym as usize)?;
                            Pointer::Import(names.get(symbol.st_name as usize)?)
                        }
                        _ => Pointer::To(it.r_addend.cast_unsigned()),
                    };
                    let is_local = initial_locals.contains(&it.r_offset);
                    let address = if is_local {
                        as_local(it.r_offset)
                    } else {
                        it.r_offset
                    };
                    self.pointers.push((address, pointer));
                }
            }
            let is_loaders = LOADER_SECTIONS.iter().any(|it| name.starts_with(it));
            let start = match has(abi::SHF_TLS) {
                true => as_local(header.sh_addr),
                false => header.sh_addr,
            };
            self.sections.push(Section {
                name,
                range: start..start.saturating_add(header.sh_size),
                kind: match (has(abi::SHF_EXECINSTR), has(abi::SHF_WRITE) && !is_loaders) {
                    (true, _) => Kind::Code,
                    (false, true) => Kind::State,
                    (false, false) => Kind::Constant,
                },
                bytes: file.section_data(&header)?.0,
            });
        }
        self.sections.sort_by_key(|it| it.range.start);
        self.pointers.sort_by_key(|&(address, _)| address);
        Ok(())
    }

    fn read_symbols(&mut self, file: &ElfBytes<'a, LittleEndian>) -> Result<(), Obstacle> {
        let (symbols, names) = file.symbol_table()?.ok_or(Obstacle::Stripped)?;
        for symbol in symbols
            .iter()
            .filter(|it| it.st_size > 0 && !it.is_undefined())
        {
            let mangled = names.get(symbol.st_name as usize)?;
            let is_local = symbol.st_symtype() == abi::STT_TLS;
            let start = symbol.st_value + if is_local { THREAD_LOCALS } else { 0 };
            if mangled == "main" {
                self.main = Some(start);
            }
            let range = start..start.saturating_add(symbol.st_size);
            self.symbols.push(Symbol { mangled, range });
        }
        (self.symbols).sort_unstable_by_key(|it| (it.range.start, it.mangled));
        self.symbols.dedup_by(|later, earlier| {
            let overlaps = later.range.start < earlier.range.end;
            if overlaps {
                earlier.range.end = earlier.range.end.max(later.range.end);
            }
            overlaps
        });
        Ok(())
    }

    pub(super) fn section(&self, address: u64) -> Option<&Section<'a>> {
        containing(&self.sections, address, |it| &it.range)
    }

    pub(super) fn symbol(&self, address: u64) -> Option<&Symbol<'a>> {
        containing(&self.symbols, address, |it| &it.range)
    }

    pub(super) fn kind(&self, address: u64) -> Option<Kind> {
        self.section(address).map(|it| it.kind)
    }

    /// The bytes that the file has for `range`, as far as its section goes.
    pub(super) fn bytes(&self, range: Range<u64>) -> &'a [u8] {
        self.section(range.start).map_or(&[], |section| {
            let offset = |address: u64| (address - section.range.start) as usize;
            let rest = section.bytes.get(offset(range.start)..).unwrap_or_default();
            &rest[..rest
                .len()
                .min(range.end.saturating_sub(range.start) as usize)]
        })
    }

    pub(super) fn array<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let range = address..address.checked_add(N as u64)?;
        self.bytes(range).try_into().ok()
    }

    /// The pointers that start in `range`.
    pub(super) fn pointers_in(&self, range: Range<u64>) -> &[(u64, Pointer<'a>)] {
        let index = |address| self.pointers.partition_point(|&(at, _)| at < address);
        &self.pointers[index(range.start)..index(range.end)]
    }

    /// Where the word at `address` points, if that is in the program.
    pub(super) fn target(&self, address: u64) -> Option<u64> {
        match self.pointers_in(address..address + 1) {
            [(_, Pointer::To(target))] => Some(*target),
            _ => None,
        }
    }

    /// The word at `address`, unless it is a pointer.
    pub(super) fn number(&self, address: u64) -> Option<u64> {
        let is_number = self.pointers_in(address..address + 1).is_empty();
        self.array(address)
            .filter(|_| is_number)
            .map(u64::from_le_bytes)
    }

    /// The address of the thread-local that lies at `offset` from the thread pointer.
    pub(super) fn thread_local(&self, offset: i32) -> Option<u64> {
        let within = self.thread_locals_size.checked_add_signed(offset.into())?;
        (offset < 0).then_some(THREAD_LOCALS + within)
    }
}

/// The item whose range has `address`. The items are in order, and do not overlap.
pub(super) fn containing<T>(
    items: &[T],
    address: u64,
    range: impl Fn(&T) -> &Range<u64>,
) -> Option<&T> {
    let after = items.partition_point(|it| range(it).start <= address);
    items[..after].last().filter(|it| address < range(it).end)
}
