//! Finds where the return address is at each instruction, and writes that as an `.eh_frame`.
//!
//! It is read off the finished instructions, so no host's sequences have to describe themselves, and compiling costs
//! nothing more.

use std::collections::BTreeMap;

use gimli::write::{
    Address, CallFrameInstruction as Rule, CommonInformationEntry, EhFrame, EndianVec, Expression,
    FrameDescriptionEntry, FrameTable,
};
use gimli::{DwEhPe, Encoding, Format, LittleEndian, X86_64};
use iced_x86::{Code, Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

const WORD: u32 = 8;
const CALLEE_SAVED: [(Register, gimli::Register); 6] = [
    (Register::RBX, X86_64::RBX),
    (Register::RBP, X86_64::RBP),
    (Register::R12, X86_64::R12),
    (Register::R13, X86_64::R13),
    (Register::R14, X86_64::R14),
    (Register::R15, X86_64::R15),
];

/// How to get from `rsp` to the end of the frame, whose last word is the return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::runtime) enum FrameShape {
    /// It is this many bytes away.
    Fixed(u32),
    /// The saved registers were followed by `push rsp`, and then by any number of words.
    Marked,
    /// There is only the address of a landing pad, which follows no call.
    IntoPad,
    /// A backtrace ends here.
    Unknown,
}

impl FrameShape {
    /// Only the return address.
    pub const EMPTY: Self = Self::Fixed(WORD);
}

#[derive(Debug)]
pub(super) struct Unwinding {
    /// The pcs at which the shape changes.
    shapes: Vec<(u32, FrameShape)>,
    /// The registers that are pushed straight after the return address.
    saved: Vec<gimli::Register>,
    /// Each target of a forward branch, in rising order, with the first branch to it.
    pub forward_branches: Vec<(u32, u32)>,
}

impl Unwinding {
    /// Follows `rsp` in one pass. An instruction has the shape that `entries` gives it, or else that of an earlier
    /// branch to it, or else that of the one before. What none leads to, such as a landing pad, has the shape `body`.
    pub fn of(instructions: &[u8], body: FrameShape, entries: &[(u32, FrameShape)]) -> Self {
        let mut this = Self { shapes: Vec::new(), saved: Vec::new(), forward_branches: Vec::new() };
        let mut known: BTreeMap<_, _> = entries.iter().map(|&(pc, shape)| (pc, (shape, None))).collect();
        let mut shape = FrameShape::EMPTY;
        for instruction in Decoder::new(64, instructions, DecoderOptions::NONE) {
            let pc = instruction.ip32();
            if let Some((entered, branch)) = known.remove(&pc) {
                shape = entered;
                this.forward_branches.extend(branch.map(|branch| (pc, branch)));
            }
            if this.shapes.last().is_none_or(|&(_, last)| last != shape) {
                this.shapes.push((pc, shape));
            }
            shape = this.after(&instruction, shape);
            // A branch to other code is not linked yet, and so seems to go to the next instruction.
            if instruction.op0_kind() == OpKind::NearBranch64
                && instruction.near_branch64() > instruction.next_ip()
                && let Ok(target) = u32::try_from(instruction.near_branch64())
            {
                known.entry(target).or_insert((shape, Some(pc)));
            }
            if matches!(instruction.mnemonic(), Mnemonic::Ret | Mnemonic::Jmp) {
                shape = body;
            }
        }
        this
    }

    /// The return address and the saved registers.
    fn header_bytes(&self) -> u32 {
        WORD * (1 + self.saved.len() as u32)
    }

    fn after(&mut self, instruction: &Instruction, shape: FrameShape) -> FrameShape {
        let register = instruction.op0_register();
        let growth = match (instruction.mnemonic(), register) {
            // Stubs load `rsp` only to drop all that is below a header.
            (Mnemonic::Mov, Register::RSP) => return FrameShape::Fixed(self.header_bytes()),
            (Mnemonic::Push, Register::RSP) => return FrameShape::Marked,
            (Mnemonic::Sub, Register::RSP) => instruction.try_immediate(1).map(|bytes| bytes as i32).ok(),
            (Mnemonic::Add, Register::RSP) => instruction.try_immediate(1).map(|bytes| -(bytes as i32)).ok(),
            (Mnemonic::Push, _) => Some(WORD as i32),
            (Mnemonic::Pop, _) => Some(-(WORD as i32)),
            _ => return shape,
        };
        let FrameShape::Fixed(bytes) = shape else { return shape };
        if instruction.code() == Code::Push_r64 && bytes == self.header_bytes() {
            self.saved.extend(CALLEE_SAVED.iter().find(|&&(saved, _)| saved == register).map(|&(_, number)| number));
        }
        growth.and_then(|growth| bytes.checked_add_signed(growth)).map_or(FrameShape::Unknown, FrameShape::Fixed)
    }

    /// The section for `size` bytes of code at `address`, and the offset in it of the code's entry. If `pointers` is
    /// relative, so is `address`, to the start of the section.
    pub fn eh_frame(&self, address: u64, size: u32, pointers: DwEhPe) -> (Vec<u8>, usize) {
        let word = WORD as i32;
        let encoding = Encoding { format: Format::Dwarf32, version: 1, address_size: WORD as u8 };
        let mut common = CommonInformationEntry::new(encoding, 1, -(WORD as i8), X86_64::RA);
        common.fde_address_encoding = pointers;
        common.add_instruction(Rule::Cfa(X86_64::RSP, word));
        common.add_instruction(Rule::Offset(X86_64::RA, -word));

        let mut entry = FrameDescriptionEntry::new(Address::Constant(address), size);
        let (mut before, mut saved_before) = (FrameShape::EMPTY, 0);
        for &(pc, shape) in &self.shapes {
            let mut add = |rule| entry.add_instruction(pc, rule);
            if matches!(before, FrameShape::IntoPad | FrameShape::Unknown) {
                add(Rule::Offset(X86_64::RA, -word));
            }
            let (rule, bytes) = match shape {
                FrameShape::Fixed(bytes) => (Rule::Cfa(X86_64::RSP, bytes as i32), bytes),
                FrameShape::Marked => (Rule::CfaExpression(self.search_for_mark()), self.header_bytes()),
                FrameShape::IntoPad => {
                    add(Rule::Cfa(X86_64::RSP, word));
                    (Rule::ValExpression(X86_64::RA, just_past_pad()), WORD)
                }
                FrameShape::Unknown => (Rule::Undefined(X86_64::RA), 0),
            };
            add(rule);
            let saved = (bytes / WORD).saturating_sub(1) as usize;
            for (index, &register) in self.saved.iter().enumerate() {
                match (index < saved_before, index < saved) {
                    (false, true) => add(Rule::Offset(register, -word * (index as i32 + 2))),
                    (true, false) => add(Rule::SameValue(register)),
                    _ => {}
                }
            }
            (before, saved_before) = (shape, saved);
        }

        let (mut table, mut section) = (FrameTable::default(), EhFrame(EndianVec::new(LittleEndian)));
        let common = table.add_cie(common);
        table.add_fde(common, entry);
        table.write_eh_frame(&mut section).expect("rules that can be encoded");
        let mut bytes = section.0.into_vec();
        let common_bytes = 4 + u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize;
        // A length of zero ends the section.
        bytes.extend([0; 4]);
        (bytes, common_bytes)
    }

    /// Searches up from `rsp` for the word that holds the address just above itself.
    fn search_for_mark(&self) -> Expression {
        let mut search = Expression::new();
        search.op_breg(X86_64::RSP, 0);
        let next_word = search.next_index();
        search.op(gimli::DW_OP_dup);
        search.op_deref();
        search.op(gimli::DW_OP_swap);
        search.op_plus_uconst(WORD.into());
        [gimli::DW_OP_swap, gimli::DW_OP_over, gimli::DW_OP_ne].into_iter().for_each(|op| search.op(op));
        let repeat = search.op_bra();
        search.set_target(repeat, next_word);
        search.op_plus_uconst(self.header_bytes().into());
        search
    }
}

/// Unwinders look at the byte before a return address, which must be the pad's own.
fn just_past_pad() -> Expression {
    let mut address = Expression::new();
    address.op_breg(X86_64::RSP, 0);
    address.op_deref();
    address.op_plus_uconst(1);
    address
}

#[cfg(test)]
mod tests {
    use super::FrameShape::Fixed;
    use super::*;
    use crate::asm::{Assembler, Condition};
    use crate::host::Reg;

    #[test]
    fn out_of_line_code_has_the_frame_of_its_branch_even_after_a_call_that_never_returns() {
        let mut asm = Assembler::new();
        let (trap, poll) = (asm.label(), asm.label());
        let mut expected = vec![(asm.here(), 8)];
        asm.op1(Code::Push_r64, Reg::RBP);
        expected.push((asm.here(), 16));
        asm.op2(Code::Sub_rm64_imm32, Reg::RSP, 32);
        expected.push((asm.here(), 48));
        asm.jump_if(Condition::Equal, trap);
        asm.op2(Code::Add_rm64_imm8, Reg::RSP, 40);
        expected.push((asm.here(), 8));
        asm.jump_if(Condition::Equal, poll);
        asm.op0(Code::Retnq);
        expected.push((asm.here(), 48));
        asm.op0(Code::Nopd);
        asm.bind(trap);
        asm.op1(Code::Call_rm64, Reg::RAX);
        asm.bind(poll);
        expected.push((poll, 8));
        asm.op1(Code::Jmp_rm64, Reg::RAX);

        let code = asm.finish();
        let unwinding = Unwinding::of(&code.code, Fixed(48), &[]);
        let expected: Vec<_> = expected.into_iter().map(|(label, bytes)| (code.offset(label), Fixed(bytes))).collect();
        assert_eq!((unwinding.shapes, unwinding.saved), (expected, vec![X86_64::RBP]));
    }
}
