//! Moves between registers, the stack and literals. They keep the flags.

use super::Emitter;
use crate::asm::{Code, Operand, address, sized};
use crate::codegen::SCRATCH;
use crate::codegen::lir::{Literal, VReg, bytes_of, move_codes};
use crate::codegen::regalloc::Location;
use crate::host::{Kind, Reg, RelocationTarget};

fn slot(offset: u32) -> Operand {
    address(Reg::RSP, None, offset as i32).into()
}

impl Emitter<'_> {
    pub(super) fn move_value(&mut self, value: VReg, from: Location, to: Location) {
        let kind = self.lir.kind(value);
        if kind.is_vector() {
            return self.move_vector(kind.slot_bytes(), from, to);
        }
        let (load, store) = move_codes(kind);
        let (asm, sized) = (&mut self.asm, |register: Reg| sized(register, bytes_of(kind).into()));
        match (from, to) {
            _ if from == to => {}
            (Location::Register(from), Location::Register(to)) => match (from.is_vector(), to.is_vector()) {
                (false, false) => asm.op2(load, sized(to), sized(from)),
                (true, true) => asm.op2(Code::Movaps_xmm_xmmm128, to, from),
                (false, true) => asm.op2(Code::Movq_xmm_rm64, to, from),
                (true, false) => asm.op2(Code::Movq_rm64_xmm, to, from),
            },
            // Only the scratch register holds values of the other class.
            (Location::Stack(_), Location::Stack(_))
            | (Location::Stack(_), Location::Register(SCRATCH))
            | (Location::Register(SCRATCH), Location::Stack(_)) => {
                let (load, store) = move_codes(if kind.is_wide() { Kind::Double } else { Kind::Float });
                if let Location::Stack(from) = from {
                    asm.op2(load, SCRATCH, slot(from));
                }
                if let Location::Stack(to) = to {
                    asm.op2(store, slot(to), SCRATCH);
                }
            }
            (Location::Stack(from), Location::Register(to)) => asm.op2(load, sized(to), slot(from)),
            (Location::Register(from), Location::Stack(to)) => asm.op2(store, slot(to), sized(from)),
            (Location::Literal, Location::Register(to)) => self.load_literal(value, to),
            (Location::Literal, Location::Stack(to)) => self.store_literal(value, to),
            (_, Location::Literal) => unreachable!("nothing is moved to a literal"),
        }
    }

    fn literal(&self, value: VReg) -> (Literal, Kind) {
        (self.lir.values[value.index()].literal.expect("a literal"), self.lir.kind(value))
    }

    fn load_literal(&mut self, value: VReg, to: Reg) {
        match self.literal(value) {
            (Literal::Bits(0), _) if to.is_vector() => self.asm.op2(Code::Xorps_xmm_xmmm128, to, to),
            (Literal::Bits(bits), kind) if to.is_vector() => {
                let data = Operand::Data(self.asm.constant(bits as u128, 8));
                self.asm.op2(move_codes(kind).0, to, data);
            }
            (Literal::Bits(bits), kind) => {
                self.asm.load_immediate(to, if kind.is_wide() { bits } else { i64::from(bits as u32) })
            }
            (Literal::Reserved(register), _) => self.asm.op2(Code::Mov_r64_rm64, to, register),
            (Literal::Relocated(target @ RelocationTarget::Object(_)), _) => {
                self.asm.op2(Code::Mov_r64_imm64, to, Operand::Relocated(target))
            }
            (Literal::Relocated(target), _) => {
                self.asm.op2(Code::Mov_r32_imm32, sized(to, 4), Operand::Relocated(target))
            }
        }
    }

    fn store_literal(&mut self, value: VReg, to: u32) {
        match self.literal(value) {
            (Literal::Bits(bits), _) if i32::try_from(bits).is_ok() => {
                self.asm.op2(Code::Mov_rm64_imm32, slot(to), bits)
            }
            (Literal::Bits(bits), _) => {
                let data = Operand::Data(self.asm.constant(bits as u128, 8));
                self.asm.op2(Code::Movsd_xmm_xmmm64, SCRATCH, data);
                self.asm.op2(Code::Movsd_xmmm64_xmm, slot(to), SCRATCH);
            }
            _ => {
                self.asm.op2(Code::Movq_xmm_rm64, SCRATCH, Reg::RAX);
                self.load_literal(value, Reg::RAX);
                self.asm.op2(Code::Mov_rm64_r64, slot(to), Reg::RAX);
                self.asm.op2(Code::Movq_rm64_xmm, Reg::RAX, SCRATCH);
            }
        }
    }
}
