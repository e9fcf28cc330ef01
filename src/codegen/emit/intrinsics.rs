//! The instructions that only intrinsics need.

use super::{Emitter, Placed};
use crate::asm::Code::{self, *};
use crate::asm::Condition;
use crate::codegen::lir::by_width;
use crate::host::{Kind, Reg};

impl Emitter<'_> {
    pub(super) fn fused_multiply_add(&mut self, placed: Placed<'_>, kind: Kind) {
        self.copy(placed, 0, placed.result());
        let (x, y) = (self.operand(placed, 1), self.operand(placed, 2));
        let code = by_width(kind, VEX_Vfmadd231ss_xmm_xmm_xmmm32, VEX_Vfmadd231sd_xmm_xmm_xmmm64);
        self.asm.op3(code, placed.result(), x, y);
    }

    /// The processor gives its second operand for NaN and for two zeros. Java gives the first NaN, and orders the zeros.
    pub(super) fn float_extreme(&mut self, placed: Placed<'_>, kind: Kind, is_max: bool) {
        let (to, other, done) = (placed.result(), self.operand(placed, 1), self.asm.label());
        let compare = by_width(kind, Ucomiss_xmm_xmmm32, Ucomisd_xmm_xmmm64);
        let (pick, merge_signs) = match is_max {
            true => (by_width(kind, Maxss_xmm_xmmm32, Maxsd_xmm_xmmm64), Andps_xmm_xmmm128),
            false => (by_width(kind, Minss_xmm_xmmm32, Minsd_xmm_xmmm64), Orps_xmm_xmmm128),
        };
        self.copy(placed, 0, to);
        let equal_or_unordered = self.asm.out_of_line(|asm| {
            let (start, unordered) = (asm.here(), asm.label());
            asm.jump_if(Condition::Parity, unordered);
            asm.op2(merge_signs, to, other);
            asm.jump(done);
            asm.bind(unordered);
            asm.op2(compare, to, to);
            asm.jump_if(Condition::Parity, done);
            asm.op2(Movaps_xmm_xmmm128, to, other);
            asm.jump(done);
            start
        });
        self.asm.op2(compare, to, other);
        self.asm.jump_if(Condition::Equal, equal_or_unordered);
        self.asm.op2(pick, to, other);
        self.asm.bind(done);
    }

    pub(super) fn unsigned(&mut self, placed: Placed<'_>, code: Code) {
        self.copy(placed, 0, Reg::RAX);
        self.asm.load_immediate(Reg::RDX, 0);
        let operand = self.operand(placed, 1);
        self.asm.op1(code, operand);
    }
}
