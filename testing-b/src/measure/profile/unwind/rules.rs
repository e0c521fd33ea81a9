//! A module's `.eh_frame`, reduced to a sorted table of how to find the caller.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameHdr, NativeEndian, RegisterRule,
    UnwindContext, UnwindSection, UnwindTableRow,
};

use crate::platform::profiling::processor::{
    CALL_BYTES, DWARF_VENDOR, FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER,
};

/// Bytes of code for each entry of the index: a few rows' worth.
const BLOCK: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Base {
    Stack,
    Frame,
    /// There is no caller, or none that these registers can find.
    Outermost,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Rule {
    pub(super) base: Base,
    /// From the base register to the caller's stack pointer.
    pub(super) frame_size: u32,
    /// From the caller's stack pointer, or 0 if it is still in its register.
    pub(super) frame_pointer_at: i16,
    /// Likewise.
    pub(super) return_address_at: i16,
}

impl Rule {
    pub(super) const AT_ENTRY: Self = Self {
        base: Base::Stack,
        frame_size: CALL_BYTES as u32,
        frame_pointer_at: 0,
        return_address_at: -(CALL_BYTES as i16),
    };
    const OUTERMOST: Self = Self {
        base: Base::Outermost,
        ..Self::AT_ENTRY
    };

    fn of(row: &UnwindTableRow<usize>) -> Option<Self> {
        let CfaRule::RegisterAndOffset { register, offset } = *row.cfa() else {
            return None;
        };
        let saved_at = |register| match row.register(register) {
            None | Some(RegisterRule::SameValue) => Some(0),
            Some(RegisterRule::Offset(offset)) => offset.try_into().ok(),
            Some(_) => None,
        };
        Some(Self {
            base: match register {
                STACK_POINTER => Base::Stack,
                FRAME_POINTER => Base::Frame,
                _ => return None,
            },
            frame_size: offset.try_into().ok()?,
            frame_pointer_at: saved_at(FRAME_POINTER)?,
            return_address_at: saved_at(RETURN_ADDRESS)?,
        })
    }
}

#[derive(Default)]
pub(crate) struct Rules {
    /// Each holds from its offset in the code until the next. The first is at 0.
    rows: Vec<(u32, Option<Rule>)>,
    /// The row that holds at the start of each block.
    index: Vec<u32>,
}

impl Rules {
    /// `memory_from` gives the module's bytes from an address to the end of their segment.
    pub(crate) fn read<'a>(
        header_address: usize,
        code: &Range<usize>,
        memory_from: impl Fn(usize) -> Option<&'a [u8]>,
    ) -> Option<Self> {
        let bases = BaseAddresses::default().set_eh_frame_hdr(header_address as u64);
        let header = EhFrameHdr::new(memory_from(header_address)?, NativeEndian);
        let header = header.parse(&bases, size_of::<usize>() as u8).ok()?;
        let address = header.eh_frame_ptr().direct().ok()?;
        let bases = bases.set_eh_frame(address);
        let mut section = EhFrame::new(memory_from(address as usize)?, NativeEndian);
        section.set_vendor(DWARF_VENDOR);

        let code_length = u32::try_from(code.len()).ok()?;
        let offset_of = |address: u64| u32::try_from(address.checked_sub(code.start as u64)?).ok();
        let mut rows = vec![(0, None)];
        let mut context = UnwindContext::new();
        // The section need not mark its end, so only the header knows how much of it is real.
        let mut functions_left = header.table()?.iter(&bases).size_hint().0;
        let mut entries = section.entries(&bases);
        while functions_left > 0
            && let Ok(Some(entry)) = entries.next()
        {
            let CieOrFde::Fde(function) = entry else {
                continue;
            };
            functions_left -= 1;
            let Ok(function) = function.parse(EhFrame::cie_from_offset) else {
                continue;
            };
            let Ok(mut table) = function.rows(&section, &bases, &mut context) else {
                continue;
            };
            while let Ok(Some(row)) = table.next_row() {
                let rule = Rule::of(row);
                let start = offset_of(row.start_address())
                    .filter(|_| row.start_address() < row.end_address());
                rows.extend(start.map(|start| (start, Some(rule.unwrap_or(Rule::OUTERMOST)))));
            }
            rows.extend(offset_of(function.end_address()).map(|end| (end, None)));
        }
        Some(Self::new(rows, code_length))
    }

    fn new(mut rows: Vec<(u32, Option<Rule>)>, code_length: u32) -> Self {
        // Where one function ends and the next starts, the start comes last and so wins.
        rows.sort_unstable_by_key(|&(start, rule)| (start, rule.is_some()));
        rows.dedup_by_key(|&mut (_, rule)| rule);
        let row_at = |offset| rows.partition_point(|&(start, _)| start <= offset) as u32 - 1;
        let index = (0..code_length).step_by(BLOCK).map(row_at).collect();
        Self { rows, index }
    }

    /// `offset` counts from the start of the module's code.
    #[inline]
    pub(super) fn at(&self, offset: usize) -> Option<Rule> {
        let first = *self.index.get(offset / BLOCK)? as usize;
        let begun = self
            .rows
            .get(first..)?
            .iter()
            .take_while(|row| row.0 as usize <= offset);
        begun.last()?.1
    }
}
