//! Finds the addresses in an x86-64 function.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::image::{Image, Kind};

/// The compilers make no smaller jump table.
const FEWEST_CASES: usize = 4;
/// `push rbp`, then `mov rbp, rsp`.
const FRAME_PROLOGUE: [u8; 4] = [0x55, 0x48, 0x89, 0xe5];

/// A place in a function that stands for an address outside it.
pub(super) struct Mention {
    /// The bytes that encode it, from the start of the function.
    pub(super) field: Range<usize>,
    pub(super) address: u64,
    pub(super) usage: Usage,
}

pub(super) enum Usage {
    /// The code gets the address, and may go on from it.
    Address,
    /// It reads or writes this many bytes there.
    Access(u64),
    /// It jumps by the table there, to one of these addresses.
    JumpTable(Vec<u64>),
}

pub(super) struct Function {
    pub(super) mentions: Vec<Mention>,
    /// It calls the kernel without the C library.
    pub(super) has_system_call: bool,
}

pub(super) fn decode(image: &Image<'_>, range: &Range<u64>) -> Function {
    let bytes = image.bytes(range.clone());
    let has_frame = bytes.starts_with(&FRAME_PROLOGUE);
    let mut decoder = Decoder::with_ip(64, bytes, range.start, DecoderOptions::NONE);
    let (mut mentions, mut locals, mut starts) = (Vec::new(), Vec::new(), Vec::new());
    let (mut has_system_call, mut uses_thread_pointer) = (false, false);
    let mut instruction = Instruction::default();
    while decoder.can_decode() {
        let start = decoder.position();
        decoder.decode_out(&mut instruction);
        starts.push(instruction.ip());
        has_system_call |= instruction.mnemonic() == Mnemonic::Syscall;
        uses_thread_pointer |= instruction.segment_prefix() == Register::FS;
        if instruction.is_invalid() {
            continue;
        }
        let offsets = decoder.get_constant_offsets(&instruction);
        let field = |offset: usize, size: usize| start + offset..start + offset + size;
        let displacement = field(offsets.displacement_offset(), offsets.displacement_size());
        let immediate = field(offsets.immediate_offset(), offsets.immediate_size());
        let mut mention = |field, address, usage| {
            if !range.contains(&address) {
                mentions.push(Mention {
                    field,
                    address,
                    usage,
                });
            }
        };
        if instruction.op0_kind() == OpKind::NearBranch64 {
            mention(immediate, instruction.near_branch64(), Usage::Address);
        } else if instruction.is_ip_rel_memory_operand() {
            let usage = match instruction.memory_size().size() {
                0 => Usage::Address,
                size => Usage::Access(size as u64),
            };
            mention(displacement, instruction.ip_rel_memory_address(), usage);
        } else {
            let base = instruction.memory_base();
            let is_in_frame = base == Register::RSP || (base == Register::RBP && has_frame);
            let is_offset = matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Add)
                && instruction.op0_register().is_gpr64();
            let fields = [(displacement, !is_in_frame), (immediate, is_offset)];
            let fields = fields.into_iter().filter(|&(_, may_be_local)| may_be_local);
            locals.extend(fields.filter_map(|(field, _)| thread_local(image, bytes, field)));
        }
    }
    find_jump_tables(image, range, &starts, &mut mentions);
    if uses_thread_pointer {
        mentions.append(&mut locals);
    }
    Function {
        mentions,
        has_system_call,
    }
}

/// The linker leaves a thread-local's offset in four bytes, where the compiler gives a small number
/// one. A number that is taken for such an offset only adds to what the function reaches.
fn thread_local(image: &Image<'_>, bytes: &[u8], field: Range<usize>) -> Option<Mention> {
    let offset = i32::from_le_bytes(bytes[field.clone()].try_into().ok()?);
    Some(Mention {
        field,
        address: image.thread_local(offset)?,
        usage: Usage::Address,
    })
}

/// A jump table holds distances from itself to instructions of its function, or of the part that
/// a C compiler has split off as cold.
fn find_jump_tables(
    image: &Image<'_>,
    function: &Range<u64>,
    starts: &[u64],
    mentions: &mut [Mention],
) {
    let is_case = |address: &u64| {
        *address == function.end
            || starts.binary_search(address).is_ok()
            || image
                .symbol(*address)
                .is_some_and(|it| it.mangled.ends_with(".cold"))
    };
    let is_taken = |it: &Mention| matches!(it.usage, Usage::Address);
    let mut taken = Vec::from_iter(
        mentions
            .iter()
            .filter(|it| is_taken(it))
            .map(|it| it.address),
    );
    taken.sort_unstable();
    for mention in mentions.iter_mut().filter(|it| is_taken(it)) {
        let table = mention.address;
        if image.kind(table) == Some(Kind::Constant) {
            let next = taken.get(taken.partition_point(|&it| it <= table));
            let entries = relative_entries(image, table..next.copied().unwrap_or(u64::MAX));
            let cases = Vec::from_iter(entries.take_while(is_case));
            if cases.len() >= FEWEST_CASES {
                mention.usage = Usage::JumpTable(cases);
            }
        }
    }
}

/// The addresses in a table that holds each as a distance from its own start.
pub(super) fn relative_entries(image: &Image<'_>, table: Range<u64>) -> impl Iterator<Item = u64> {
    let (entries, _) = image.bytes(table.clone()).as_chunks();
    (entries.iter()).map(move |&it| {
        table
            .start
            .wrapping_add_signed(i32::from_le_bytes(it).into())
    })
}

/// The jump with which the linker's stub at `address` goes to an import.
pub(super) fn stub(image: &Image<'_>, address: u64) -> Range<u64> {
    let bytes = image.bytes(address..address + 32);
    let mut instructions = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).into_iter();
    let jump = instructions.find(|it| it.mnemonic() == Mnemonic::Jmp);
    jump.map_or(address..address + 1, |it| it.ip()..it.next_ip())
}
