//! The search for one short Latin-1 string in another, which a call would take longer than.

use seaway::asm::Code::*;
use seaway::asm::{Assembler, Operand, address, sized};
use seaway::host::{Kind, Reg, RegSet};
use seaway::ir::{Sequence, SequenceRegisters};

const TEXT: Reg = Reg::xmm(14);
const WANTED: Reg = Reg::xmm(13);
/// The mode of `pcmpestri` that finds the first place where bytes start to match.
const EQUAL_ORDERED: i32 = 0b1100;

/// Its inputs are the address and length of the text, and those of what is wanted. It gives the first index from which
/// the two agree until either ends, or [`ShortSearch::BYTES`]. It reads that many bytes before the end of each.
#[derive(Debug)]
pub(super) struct ShortSearch;

impl ShortSearch {
    /// The greatest length of either.
    pub const BYTES: i32 = 16;
}

impl Sequence for ShortSearch {
    fn name(&self) -> &str {
        "short_search"
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Int)
    }

    fn clobbers(&self) -> RegSet {
        RegSet::of(&[Reg::RAX, Reg::RCX, Reg::RDX, TEXT, WANTED])
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let (inputs, [index, shuffle]) = (registers.inputs, [Reg::RCX, Reg::SCRATCH].map(|held| sized(held, 4)));
        let places = Operand::Data(asm.constant(u128::from_le_bytes(std::array::from_fn(|place| place as u8)), 16));
        for (operands, vector, length_register) in [(&inputs[..2], TEXT, Reg::RDX), (&inputs[2..], WANTED, Reg::RAX)] {
            let (start, length) = (operands[0], operands[1]);
            // Byte i is taken from place i + 16 - length, which moves the string to the bottom of the vector.
            asm.op3(Imul_r32_rm32_imm32, index, sized(length, 4), -0x0101_0101);
            asm.op2(Add_rm32_imm32, index, 0x0101_0101 * Self::BYTES);
            asm.op2(Movd_xmm_rm32, shuffle, index);
            asm.op3(Pshufd_xmm_xmmm128_imm8, shuffle, shuffle, 0);
            asm.op2(Paddb_xmm_xmmm128, shuffle, places);
            asm.op2(Movups_xmm_xmmm128, vector, address(start, Some((length, 0)), -Self::BYTES));
            asm.op2(Pshufb_xmm_xmmm128, vector, shuffle);
            asm.op2(Mov_r32_rm32, sized(length_register, 4), sized(length, 4));
        }
        asm.op3(Pcmpestri_xmm_xmmm128_imm8, WANTED, TEXT, EQUAL_ORDERED);
        asm.op2(Mov_r32_rm32, sized(registers.result.expect("a result"), 4), index);
    }
}
