//! The linked binary, which tells what the linker kept and which function lies at an address.

use foldhash::HashMap;
use object::elf;
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym};
use testing_b_model::note::Obstacle;

use super::objects::{Header, LE, unreadable};
use super::system::Machine;

pub(super) struct Executable<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    pub(super) machine: Machine,
    pub(super) entry: u64,
    /// All that it defines, in order of address.
    pub(super) symbols: Vec<Symbol<'a>>,
    /// Those that shared libraries can use.
    pub(super) exports: Vec<&'a [u8]>,
    /// The addresses that the loader writes, by where it writes them.
    pointers: HashMap<u64, u64>,
}

pub(super) struct Symbol<'a> {
    pub(super) name: &'a [u8],
    pub(super) address: u64,
    pub(super) size: u64,
    pub(super) is_function: bool,
}

impl<'a> Executable<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Obstacle> {
        let header = Header::parse(bytes).map_err(|_| Obstacle::Platform)?;
        let machine = match header.e_machine(LE) {
            elf::EM_X86_64 => Machine::X86_64,
            elf::EM_AARCH64 => Machine::Aarch64,
            _ => return Err(Obstacle::Platform),
        };
        let sections = header.sections(LE, bytes).map_err(unreadable)?;
        let defined = |kind| -> Result<Vec<Symbol<'a>>, Obstacle> {
            let table = sections.symbols(LE, bytes, kind).map_err(unreadable)?;
            let symbols = table
                .iter()
                .filter(|it| !it.is_undefined(LE) && !it.is_absolute(LE));
            symbols
                .map(|symbol| {
                    Ok(Symbol {
                        name: table.symbol_name(LE, symbol).map_err(unreadable)?,
                        address: symbol.st_value(LE),
                        size: symbol.st_size(LE),
                        is_function: symbol.st_type() == elf::STT_FUNC,
                    })
                })
                .collect()
        };
        let mut symbols = defined(elf::SHT_SYMTAB)?;
        symbols.sort_by_key(|it| it.address);
        let mut exports = Vec::from_iter(defined(elf::SHT_DYNSYM)?.iter().map(|it| it.name));
        exports.sort_unstable();
        let mut pointers = HashMap::default();
        for section in sections.iter().filter(|it| it.sh_addr(LE) != 0) {
            let relocations = section
                .rela(LE, bytes)
                .map_err(unreadable)?
                .map_or(&[][..], |it| it.0);
            let own = (relocations.iter()).filter(|it| it.symbol(LE, false).is_none());
            pointers.extend(own.map(|it| (it.r_offset(LE), it.r_addend(LE) as u64)));
        }
        Ok(Self {
            entry: header.e_entry(LE),
            bytes,
            sections,
            machine,
            symbols,
            exports,
            pointers,
        })
    }

    /// Whether a loader starts it.
    pub(super) fn is_dynamic(&self) -> bool {
        self.sections.section_by_name(LE, b".interp").is_some()
    }

    /// The names of the function that starts at `address`.
    pub(super) fn functions_at(&self, address: u64) -> impl Iterator<Item = &Symbol<'a>> {
        let first = self.symbols.partition_point(|it| it.address < address);
        (self.symbols[first..].iter())
            .take_while(move |it| it.address == address)
            .filter(|it| it.is_function)
    }

    /// The word at `address`, once the program is loaded at 0.
    pub(super) fn word(&self, address: u64) -> Option<u64> {
        let in_file = || {
            let mut loaded = self.sections.iter().filter(|it| it.sh_addr(LE) != 0);
            loaded.find_map(|section| {
                let offset = usize::try_from(address.checked_sub(section.sh_addr(LE))?).ok()?;
                let bytes = section.data(LE, self.bytes).ok()?.get(offset..)?;
                Some(u64::from_le_bytes(*bytes.first_chunk()?))
            })
        };
        self.pointers.get(&address).copied().or_else(in_file)
    }
}
