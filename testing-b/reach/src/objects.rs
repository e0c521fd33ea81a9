//! The object files that the linker was given, and where each global symbol is defined in them.

use std::cell::OnceCell;

use foldhash::HashMap;
use object::elf::{self, FileHeader64, Rela64, SectionHeader64, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, SectionIndex, SymbolIndex};
use testing_b_model::note::Obstacle;

pub(super) type Header = FileHeader64<LittleEndian>;
pub(super) const LE: LittleEndian = LittleEndian;

pub(super) fn unreadable(_: object::Error) -> Obstacle {
    Obstacle::Unreadable
}

pub(super) struct Objects<'a> {
    /// In the order of the linker's command.
    objects: Vec<Object<'a>>,
    /// Every definition, whether or not the linker chose it.
    globals: HashMap<&'a [u8], Vec<Place>>,
    pub(super) has_shared_library: bool,
}

struct Object<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    /// For each section. Most members of archives are never looked at this closely.
    details: OnceCell<Vec<Details<'a>>>,
}

#[derive(Clone, Default)]
struct Details<'a> {
    relocations: Vec<&'a [Rela64<LittleEndian>]>,
    symbol: Option<&'a Sym64<LittleEndian>>,
    unwinding: Vec<&'a Rela64<LittleEndian>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SectionId {
    object: usize,
    index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) section: SectionId,
    pub(super) offset: u64,
}

pub(super) struct Section<'a> {
    pub(super) name: &'a [u8],
    pub(super) header: &'a SectionHeader64<LittleEndian>,
    /// Empty for a section of zeros.
    pub(super) bytes: &'a [u8],
}

/// A function or a static.
pub(super) struct Definition<'a> {
    pub(super) name: &'a [u8],
    pub(super) size: u64,
    pub(super) place: Place,
}

/// A place in a section that the linker fills in with an address.
#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub(super) at: u64,
    pub(super) kind: u32,
    pub(super) target: Target<'a>,
    pub(super) addend: i64,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Local(Place),
    Global(&'a [u8]),
    Number(u64),
}

impl<'a> Objects<'a> {
    /// `wrapped` are the symbols that the linker was told to `--wrap`.
    pub(super) fn parse(files: &[&'a [u8]], wrapped: &[String]) -> Result<Self, Obstacle> {
        let mut objects = Self {
            objects: Vec::new(),
            globals: HashMap::default(),
            has_shared_library: false,
        };
        for &file in files {
            match ArchiveFile::parse(file) {
                Ok(archive) if archive.is_thin() => return Err(Obstacle::Linking),
                Ok(archive) => {
                    for member in archive.members() {
                        let member = member.map_err(unreadable)?;
                        if !member.name().ends_with(b".rmeta") {
                            objects.add(member.data(file).map_err(unreadable)?)?;
                        }
                    }
                }
                Err(_) => objects.add(file)?,
            }
        }
        // Linkers differ in which references they wrap, so each leads to both functions.
        for name in wrapped {
            let wrappers = objects.definitions_of(format!("__wrap_{name}").as_bytes());
            let wrappers = wrappers.to_vec();
            let own = objects.globals.get_mut(name.as_bytes());
            own.ok_or(Obstacle::Linking)?.extend(wrappers);
        }
        Ok(objects)
    }

    /// Linker scripts, and the bitcode that a linker's plugin compiles, are refused.
    fn add(&mut self, bytes: &'a [u8]) -> Result<(), Obstacle> {
        let header = Header::parse(bytes).map_err(|_| Obstacle::Linking)?;
        if header.e_type(LE) == elf::ET_DYN {
            self.has_shared_library = true;
            return Ok(());
        }
        let sections = header.sections(LE, bytes).map_err(unreadable)?;
        for section in sections.iter() {
            let is_bitcode = section.sh_flags(LE).contains(elf::SHF_EXCLUDE)
                && sections
                    .section_name(LE, section)
                    .map_err(unreadable)?
                    .starts_with(b".gnu.lto_");
            if is_bitcode || matches!(section.sh_type(LE), elf::SHT_REL | elf::SHT_CREL) {
                return Err(Obstacle::Linking);
            }
        }
        let object = Object {
            bytes,
            symbols: sections
                .symbols(LE, bytes, elf::SHT_SYMTAB)
                .map_err(unreadable)?,
            sections,
            details: OnceCell::new(),
        };
        for (index, symbol) in object.symbols.enumerate().filter(|it| !it.1.is_local()) {
            // These have no section to compare.
            if symbol.is_common(LE) || symbol.is_absolute(LE) {
                return Err(Obstacle::Linking);
            }
            if let Some(place) = object.place(self.objects.len(), index, symbol) {
                let name = object.symbols.symbol_name(LE, symbol).map_err(unreadable)?;
                self.globals.entry(name).or_default().push(place);
            }
        }
        self.objects.push(object);
        Ok(())
    }

    pub(super) fn definitions_of(&self, name: &[u8]) -> &[Place] {
        let unwrapped = || self.globals.get(name.strip_prefix(b"__real_")?);
        (self.globals.get(name).or_else(unwrapped)).map_or(&[], Vec::as_slice)
    }

    /// All symbols that have a place, global or not.
    pub(super) fn definitions(&self) -> impl Iterator<Item = Definition<'a>> {
        self.objects
            .iter()
            .enumerate()
            .flat_map(|(number, object)| {
                object
                    .symbols
                    .enumerate()
                    .filter_map(move |(index, symbol)| {
                        Some(Definition {
                            place: object.place(number, index, symbol)?,
                            name: (object.symbols.symbol_name(LE, symbol).ok())
                                .filter(|name| !name.is_empty())?,
                            size: symbol.st_size(LE),
                        })
                    })
            })
    }

    /// Those that are loaded into memory if the linker keeps them.
    pub(super) fn sections(&self) -> impl Iterator<Item = SectionId> {
        (self.objects.iter().enumerate()).flat_map(|(object, it)| {
            (it.sections.iter().enumerate())
                .filter(|(_, header)| header.sh_flags(LE).contains(elf::SHF_ALLOC))
                .map(move |(index, _)| SectionId { object, index })
        })
    }

    pub(super) fn section(&self, id: SectionId) -> Result<Section<'a>, Obstacle> {
        let object = &self.objects[id.object];
        let header = object
            .sections
            .section(SectionIndex(id.index))
            .map_err(unreadable)?;
        Ok(Section {
            name: object
                .sections
                .section_name(LE, header)
                .map_err(unreadable)?,
            bytes: header.data(LE, object.bytes).map_err(unreadable)?,
            header,
        })
    }

    /// The first function or static in a section. Most sections have only one.
    pub(super) fn symbol_in(&self, id: SectionId) -> Result<&'a [u8], Obstacle> {
        let symbols = &self.objects[id.object].symbols;
        let symbol = self.details(id)?.symbol;
        symbol.map_or(Ok(&[]), |it| {
            symbols.symbol_name(LE, it).map_err(unreadable)
        })
    }

    pub(super) fn references(&self, id: SectionId) -> Result<Vec<Reference<'a>>, Obstacle> {
        let relocations = self.details(id)?.relocations.iter().copied().flatten();
        relocations.map(|it| self.reference(id, it)).collect()
    }

    /// What the unwinder reads when it passes through a function: its table of landing pads, and the
    /// routine that understands that table.
    pub(super) fn unwinding(&self, id: SectionId) -> Result<Vec<Reference<'a>>, Obstacle> {
        let relocations = self.details(id)?.unwinding.iter();
        relocations.map(|it| self.reference(id, it)).collect()
    }

    fn reference(
        &self,
        from: SectionId,
        relocation: &Rela64<LittleEndian>,
    ) -> Result<Reference<'a>, Obstacle> {
        let object = &self.objects[from.object];
        let mut addend = relocation.r_addend(LE);
        let mut target = Target::Number(0);
        if let Some(index) = relocation.symbol(LE, false) {
            let symbol = object.symbols.symbol(index).map_err(unreadable)?;
            target = match object.place(from.object, index, symbol) {
                _ if !symbol.is_local() => {
                    Target::Global(object.symbols.symbol_name(LE, symbol).map_err(unreadable)?)
                }
                Some(mut place) => {
                    // Only the addend says which of a section's constants is meant.
                    if symbol.st_type() == elf::STT_SECTION {
                        place.offset = place.offset.wrapping_add_signed(addend);
                        addend = 0;
                    }
                    Target::Local(place)
                }
                None => Target::Number(symbol.st_value(LE)),
            };
        }
        Ok(Reference {
            at: relocation.r_offset(LE),
            kind: relocation.r_type(LE, false).0,
            target,
            addend,
        })
    }

    fn details(&self, id: SectionId) -> Result<&Details<'a>, Obstacle> {
        let object = &self.objects[id.object];
        if object.details.get().is_none() {
            let details = object.read_details().ok_or(Obstacle::Unreadable)?;
            object.details.get_or_init(|| details);
        }
        (object.details.get().and_then(|it| it.get(id.index))).ok_or(Obstacle::Unreadable)
    }
}

impl<'a> Object<'a> {
    fn place(
        &self,
        object: usize,
        index: SymbolIndex,
        symbol: &Sym64<LittleEndian>,
    ) -> Option<Place> {
        let index = self.symbols.symbol_section(LE, symbol, index).ok()??.0;
        Some(Place {
            section: SectionId { object, index },
            offset: symbol.st_value(LE),
        })
    }

    fn read_details(&self) -> Option<Vec<Details<'a>>> {
        let mut details = vec![Details::default(); self.sections.len()];
        for (index, symbol) in self.symbols.enumerate() {
            if matches!(
                symbol.st_type(),
                elf::STT_FUNC | elf::STT_OBJECT | elf::STT_TLS
            ) && let Some(place) = self.place(0, index, symbol)
            {
                let first = &mut details.get_mut(place.section.index)?.symbol;
                first.get_or_insert(symbol);
            }
        }
        for header in self.sections.iter() {
            let Some((relocations, _)) = header.rela(LE, self.bytes).ok()? else {
                continue;
            };
            let index = header.info_link(LE);
            details.get_mut(index.0)?.relocations.push(relocations);
            let section = self.sections.section(index).ok()?;
            if self.sections.section_name(LE, section).ok()? == b".eh_frame" {
                let frames = section.data(LE, self.bytes).ok()?;
                self.read_frames(frames, relocations, &mut details)?;
            }
        }
        Some(details)
    }

    /// Each record of `.eh_frame` starts with its length. Then comes 0 in a record that functions
    /// share, or else the distance back to such a record and the address of one function.
    fn read_frames(
        &self,
        frames: &[u8],
        relocations: &'a [Rela64<LittleEndian>],
        details: &mut [Details<'a>],
    ) -> Option<()> {
        let word = |at: usize| Some(u32::from_le_bytes(*frames.get(at..)?.first_chunk()?) as usize);
        let mut sorted = Vec::from_iter(relocations);
        sorted.sort_by_key(|it| it.r_offset(LE));
        let record = |start: usize| {
            let first_from = |at: usize| sorted.partition_point(|it| it.r_offset(LE) < at as u64);
            Some(&sorted[first_from(start)..first_from(start + 4 + word(start)?)])
        };
        let mut start = 0;
        while let Some(length @ 1..) = word(start) {
            if let (back @ 1.., [function, own @ ..]) = (word(start + 4)?, record(start)?) {
                let index = function.symbol(LE, false)?;
                let place = self.place(0, index, self.symbols.symbol(index).ok()?)?;
                let shared = record((start + 4).checked_sub(back)?)?;
                let unwinding = &mut details.get_mut(place.section.index)?.unwinding;
                unwinding.extend(own.iter().chain(shared));
            }
            start += 4 + length;
        }
        Some(())
    }
}

impl Section<'_> {
    pub(super) fn has(&self, flag: elf::SectionFlags) -> bool {
        self.header.sh_flags(LE).contains(flag)
    }

    pub(super) fn size(&self) -> u64 {
        self.header.sh_size(LE)
    }

    /// In a section whose constants the linker takes one by one, the range of the one at `offset`.
    pub(super) fn constant_at(&self, offset: u64) -> Option<(usize, usize)> {
        let (offset, size) = (offset as usize, self.header.sh_entsize(LE) as usize);
        if !self.has(elf::SHF_MERGE) || size == 0 || offset >= self.bytes.len() {
            return None;
        }
        if !self.has(elf::SHF_STRINGS) {
            let start = offset - offset % size;
            return Some((start, self.bytes.len().min(start + size)));
        }
        let (before, after) = self.bytes.split_at(offset);
        let start = memchr::memrchr(0, before).map_or(0, |at| at + 1);
        // Strings of wider characters are not cut up.
        (size == 1).then_some((start, offset + memchr::memchr(0, after)? + 1))
    }
}
