//! From addresses to functions, files and lines, by each module's ELF file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use addr2line::Context;
use elf::ElfBytes;
use elf::abi::{ELFCOMPRESS_ZLIB, STT_FUNC, STT_GNU_IFUNC};
use elf::endian::NativeEndian;
use elf::note::Note;
use gimli::{DwarfSections, EndianSlice};

use crate::measure::profile::modules::{self, Module};
use crate::measure::profile::samples::Profile;

type Elf<'a> = ElfBytes<'a, NativeEndian>;
type DebugInfo<'a> = Context<EndianSlice<'a, gimli::NativeEndian>>;

/// It names the running program even after a rebuild has replaced the file.
const PROGRAM: &str = "/proc/self/exe";

#[derive(Debug, Default)]
pub(super) struct Frame {
    pub(super) name: String,
    pub(super) mangled_name: String,
    /// Empty without debug info, and the line is then 0.
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) is_in_program: bool,
}

pub(super) struct Mapping {
    pub(super) module: &'static Module,
    pub(super) path: PathBuf,
    pub(super) build_id: String,
}

pub(crate) struct Symbols {
    pub(super) mappings: Vec<Mapping>,
    /// For each address: its mapping, and the functions inlined there, innermost first.
    places: HashMap<usize, (Option<usize>, Vec<Frame>)>,
}

impl Symbols {
    pub(in crate::measure::profile) fn of(profile: &Profile) -> Self {
        let mut places = HashMap::new();
        for stack in profile.stacks.values().flat_map(HashMap::keys) {
            places.extend(stack.iter().map(|&address| (address, (None, Vec::new()))));
        }
        let mut mappings = Vec::new();
        for module in modules::all() {
            let is_here =
                |address| modules::ever_at(address).is_some_and(|at| std::ptr::eq(at, module));
            let addresses: Vec<usize> = places
                .keys()
                .copied()
                .filter(|&address| is_here(address))
                .collect();
            if addresses.is_empty() && !module.is_program() {
                continue;
            }
            let (mapping, found) = look_up(module, &addresses);
            for (address, frames) in addresses.into_iter().zip(found) {
                places.insert(address, (Some(mappings.len()), frames));
            }
            mappings.push(mapping);
        }
        for (_, frames) in places.values_mut().filter(|(mapping, _)| mapping.is_none()) {
            frames.push(Frame::named("[unknown]"));
        }
        Self { mappings, places }
    }

    pub(super) fn mapping_at(&self, address: usize) -> Option<usize> {
        self.places[&address].0
    }

    pub(super) fn frames_at(&self, address: usize) -> &[Frame] {
        &self.places[&address].1
    }

    /// What to change in the build, if the profile lacks lines.
    pub(crate) fn advice(&self) -> Option<&'static str> {
        let frames = self.places.values().flat_map(|(_, frames)| frames);
        let mut own = frames.filter(|frame| frame.is_in_program).peekable();
        // The standard library brings its own debug info.
        let lacks_lines =
            own.peek().is_some() && own.all(|frame| frame.line == 0 || frame.is_in_std());
        lacks_lines.then_some(
            "Note: this build has no debug info, so the profile lacks lines and inlined functions. \
             For those, set `debug = \"limited\"` and `strip = false` under [profile.bench] in Cargo.toml.",
        )
    }
}

impl Frame {
    pub(super) fn named(mangled_name: &str) -> Self {
        Self {
            name: format!("{:#}", rustc_demangle::demangle(mangled_name)),
            mangled_name: mangled_name.to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn is_in_std(&self) -> bool {
        self.file.starts_with("/rustc/")
            || self.file.starts_with("/rust/deps/")
            || self.file.contains("/rustlib/src/")
    }
}

fn look_up(module: &'static Module, addresses: &[usize]) -> (Mapping, Vec<Vec<Frame>>) {
    let (source, path) = if module.is_program() {
        (Path::new(PROGRAM), env::current_exe().unwrap_or_default())
    } else {
        (module.path.as_path(), module.path.clone())
    };
    let bytes = fs::read(source).unwrap_or_default();
    let build_id = Elf::minimal_parse(&bytes).ok().as_ref().and_then(build_id);
    // Where distributions install the debug info of their libraries.
    let separate = build_id.as_ref().and_then(|id| {
        let (folder, name) = id.split_at_checked(2)?;
        fs::read(format!("/usr/lib/debug/.build-id/{folder}/{name}.debug")).ok()
    });
    let elf = Elf::minimal_parse(separate.as_ref().unwrap_or(&bytes)).ok();

    let functions = elf.as_ref().map(functions).unwrap_or_default();
    let sections = DwarfSections::load(|id| {
        Ok::<_, ()>(
            elf.as_ref()
                .and_then(|elf| section(elf, id.name()))
                .unwrap_or_default(),
        )
    });
    let debug_info = sections.as_ref().ok().and_then(|sections| {
        Context::from_dwarf(sections.borrow(|bytes| EndianSlice::new(bytes, gimli::NativeEndian)))
            .ok()
    });
    let nameless = format!("[{}]", path.file_name().unwrap_or_default().display());

    let found = addresses.iter().map(|&address| {
        let address = address.wrapping_sub(module.bias) as u64;
        let before = &functions[..functions.partition_point(|function| function.start <= address)];
        let symbol = before
            .last()
            .filter(|function| address < function.end)
            .map(|function| function.name);
        let mut frames = debug_info
            .as_ref()
            .map(|info| inlined_at(info, address))
            .unwrap_or_default();
        let outermost = frames.pop().unwrap_or_default();
        // With `debug = "line-tables-only"`, only the symbol has the module path.
        let is_full = outermost.name != outermost.mangled_name;
        let known = Some(&*outermost.mangled_name).filter(|name| !name.is_empty());
        let name = if is_full { known } else { symbol.or(known) };
        let named = Frame::named(name.unwrap_or(&nameless));
        frames.push(Frame {
            file: outermost.file,
            line: outermost.line,
            ..named
        });
        frames
            .iter_mut()
            .for_each(|frame| frame.is_in_program = module.is_program());
        frames
    });
    let found = found.collect();
    let mapping = Mapping {
        module,
        path,
        build_id: build_id.unwrap_or_default(),
    };
    (mapping, found)
}

fn inlined_at(debug_info: &DebugInfo<'_>, address: u64) -> Vec<Frame> {
    let mut frames = Vec::new();
    let Ok(mut found) = debug_info.find_frames(address).skip_all_loads() else {
        return frames;
    };
    while let Ok(Some(frame)) = found.next() {
        let name = frame
            .function
            .as_ref()
            .and_then(|name| name.raw_name().ok());
        let location = frame.location.as_ref();
        frames.push(Frame {
            file: location
                .and_then(|at| at.file)
                .unwrap_or_default()
                .to_owned(),
            line: location.and_then(|at| at.line).unwrap_or(0),
            ..Frame::named(&name.unwrap_or_default())
        });
    }
    frames
}

struct Function<'a> {
    start: u64,
    end: u64,
    name: &'a str,
}

/// By address. Of several names for one function, such as `__libc_malloc` and `malloc`, the
/// shortest comes last.
fn functions<'a>(elf: &Elf<'a>) -> Vec<Function<'a>> {
    let mut functions = Vec::new();
    for (symbols, names) in [elf.symbol_table(), elf.dynamic_symbol_table()]
        .into_iter()
        .flatten()
        .flatten()
    {
        let code = (symbols.iter()).filter(|symbol| {
            matches!(symbol.st_symtype(), STT_FUNC | STT_GNU_IFUNC) && symbol.st_size > 0
        });
        functions.extend(code.filter_map(|symbol| {
            Some(Function {
                start: symbol.st_value,
                end: symbol.st_value.checked_add(symbol.st_size)?,
                name: names.get(symbol.st_name as usize).ok()?,
            })
        }));
    }
    functions.sort_unstable_by_key(|function| (function.start, !function.name.len()));
    functions
}

fn section<'a>(elf: &Elf<'a>, name: &str) -> Option<Cow<'a, [u8]>> {
    match elf
        .section_data(&elf.section_header_by_name(name).ok()??)
        .ok()?
    {
        (bytes, None) => Some(bytes.into()),
        (bytes, Some(compression)) if compression.ch_type == ELFCOMPRESS_ZLIB => {
            miniz_oxide::inflate::decompress_to_vec_zlib(bytes)
                .ok()
                .map(Cow::Owned)
        }
        _ => None,
    }
}

fn build_id(elf: &Elf<'_>) -> Option<String> {
    let header = elf.section_header_by_name(".note.gnu.build-id").ok()??;
    elf.section_data_as_notes(&header)
        .ok()?
        .find_map(|note| match note {
            Note::GnuBuildId(id) => Some(id.0.iter().map(|byte| format!("{byte:02x}")).collect()),
            _ => None,
        })
}
