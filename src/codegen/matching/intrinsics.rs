//! The ops that only intrinsics make.

use super::Matcher;
use crate::asm::Code::*;
use crate::asm::Condition;
use crate::codegen::lir::{Arg, Form, Test, by_width};
use crate::host::{Bailout, Isa, Reg, RegSet, Rounding};
use crate::ir::{NodeId, Op};

impl Matcher<'_> {
    pub(super) fn intrinsic(&mut self, op: Op, inputs: &[NodeId]) -> Result<(), Bailout> {
        let kind = self.graph.kind(self.node);
        if matches!(op, Op::Fma | Op::CompressBits | Op::ExpandBits) && self.machine.isa < Isa::Avx2 {
            return Err(Bailout::Unsupported("`Fma`, `CompressBits` and `ExpandBits` without AVX2"));
        }
        match (op, inputs) {
            (Op::ReverseBytes, &[x]) => {
                let operand = self.any(x);
                self.define(Form::InPlace { code: by_width(kind, Bswap_r32, Bswap_r64), commutes: false }, &[operand]);
            }
            (Op::Round(rounding), &[x]) => {
                let mode = match rounding {
                    Rounding::ToEven => 0,
                    Rounding::Down => 1,
                    Rounding::Up => 2,
                };
                // Unlike the scalar form, the packed one does not wait for the old contents of its result.
                let code = by_width(kind, Roundps_xmm_xmmm128_imm8, Roundpd_xmm_xmmm128_imm8);
                let operand = self.register(x);
                self.define(Form::Binary(code), &[operand, Arg::Immediate(mode)]);
            }
            (Op::CompressBits | Op::ExpandBits, &[x, mask]) => {
                let code = match op {
                    Op::CompressBits => by_width(kind, VEX_Pext_r32_r32_rm32, VEX_Pext_r64_r64_rm64),
                    _ => by_width(kind, VEX_Pdep_r32_r32_rm32, VEX_Pdep_r64_r64_rm64),
                };
                let args = [self.register(x), self.readable(mask)];
                self.define(Form::Binary(code), &args);
            }
            (Op::Fma, &[x, y, addend]) => {
                let args = [self.any(addend), self.late(|this| this.register(x)), self.late(|this| this.any(y))];
                self.define(Form::Fma, &args);
            }
            (Op::FloatMin | Op::FloatMax, &[x, y]) => {
                let args = [self.any(x), self.late(|this| this.register(y))];
                self.define(Form::FloatExtreme { is_max: op == Op::FloatMax }, &args);
            }
            (Op::UnsignedDiv | Op::UnsignedRem, &[_, x, y]) | (Op::UnsignedMulHigh, &[x, y]) => {
                let args = [self.any(x), self.register(y)];
                self.inst.clobbers = RegSet::of(&[Reg::RAX, Reg::RDX]);
                let code = if op == Op::UnsignedMulHigh { Mul_rm64 } else { by_width(kind, Div_rm32, Div_rm64) };
                self.define_in(if op == Op::UnsignedDiv { Reg::RAX } else { Reg::RDX }, Form::Unsigned(code), &args);
            }
            _ => unreachable!("{op:?} is no intrinsic's"),
        }
        Ok(())
    }

    /// The test for a condition that is an overflow. All but a difference are tried out in a temporary.
    pub(super) fn overflow_test(&mut self, condition: NodeId) -> Option<(Test, [Arg; 2])> {
        let op = self.graph.op(condition);
        let codes = match op {
            Op::AddOverflows => [Add_r32_rm32, Add_r64_rm64],
            Op::SubOverflows => [Cmp_r32_rm32, Cmp_r64_rm64],
            Op::MulOverflows => [Imul_r32_rm32, Imul_r64_rm64],
            _ => return None,
        };
        let [x, y] = [0, 1].map(|slot| self.graph.input(condition, slot));
        self.inst.temporaries = (op != Op::SubOverflows).into();
        let code = codes[usize::from(self.graph.kind(x).is_wide())];
        let args = self.late(|this| [this.register(x), this.any(y)]);
        Some((Test { code, condition: Condition::Overflow, if_unordered: None }, args))
    }
}
