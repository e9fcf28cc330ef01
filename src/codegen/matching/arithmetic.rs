//! Integer and floating-point arithmetic, and conversions.

use super::Matcher;
use crate::asm::Code::{self, *};
use crate::codegen::lir::{Address, Arg, Form, by_width, bytes_of};
use crate::host::{Bailout, Isa, JavaKind, Kind, Reg, RegSet};
use crate::ir::{NodeId, Op};

/// The forms of an integer operation, each for 32 and for 64 bits.
pub(super) struct Alu {
    pub into_register: [Code; 2],
    pub into_memory: [Code; 2],
    byte_immediate: [Code; 2],
    immediate: [Code; 2],
}

impl Alu {
    pub const COMPARE: Self = Self::new([
        Cmp_r32_rm32,
        Cmp_r64_rm64,
        Cmp_rm32_r32,
        Cmp_rm64_r64,
        Cmp_rm32_imm8,
        Cmp_rm64_imm8,
        Cmp_rm32_imm32,
        Cmp_rm64_imm32,
    ]);

    const fn new([a, b, c, d, e, f, g, h]: [Code; 8]) -> Self {
        Self { into_register: [a, b], into_memory: [c, d], byte_immediate: [e, f], immediate: [g, h] }
    }

    pub fn of(op: Op) -> Option<Self> {
        Some(Self::new(match op {
            Op::Add => [
                Add_r32_rm32,
                Add_r64_rm64,
                Add_rm32_r32,
                Add_rm64_r64,
                Add_rm32_imm8,
                Add_rm64_imm8,
                Add_rm32_imm32,
                Add_rm64_imm32,
            ],
            Op::Sub => [
                Sub_r32_rm32,
                Sub_r64_rm64,
                Sub_rm32_r32,
                Sub_rm64_r64,
                Sub_rm32_imm8,
                Sub_rm64_imm8,
                Sub_rm32_imm32,
                Sub_rm64_imm32,
            ],
            Op::And => [
                And_r32_rm32,
                And_r64_rm64,
                And_rm32_r32,
                And_rm64_r64,
                And_rm32_imm8,
                And_rm64_imm8,
                And_rm32_imm32,
                And_rm64_imm32,
            ],
            Op::Or => [
                Or_r32_rm32,
                Or_r64_rm64,
                Or_rm32_r32,
                Or_rm64_r64,
                Or_rm32_imm8,
                Or_rm64_imm8,
                Or_rm32_imm32,
                Or_rm64_imm32,
            ],
            Op::Xor => [
                Xor_r32_rm32,
                Xor_r64_rm64,
                Xor_rm32_r32,
                Xor_rm64_r64,
                Xor_rm32_imm8,
                Xor_rm64_imm8,
                Xor_rm32_imm32,
                Xor_rm64_imm32,
            ],
            _ => return None,
        }))
    }

    /// The form for an immediate.
    pub fn with(&self, immediate: Arg, kind: Kind) -> Code {
        let is_byte = matches!(immediate, Arg::Immediate(value) if i8::try_from(value).is_ok());
        (if is_byte { self.byte_immediate } else { self.immediate })[usize::from(kind.is_wide())]
    }
}

impl Matcher<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, inputs: &[NodeId]) -> Result<(), Bailout> {
        let is_float = self.graph.ty(self.node).kind().is_some_and(Kind::is_float);
        match (op, inputs) {
            (Op::Add | Op::Sub | Op::Mul | Op::FloatDiv, &[x, y]) if is_float => self.float_binary(op, x, y),
            (Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor, &[x, y]) => self.alu(op, x, y),
            (Op::Mul, &[x, y]) => self.multiply(x, y),
            (Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft, &[x, count]) => self.shift(op, x, count),
            (Op::Div | Op::Rem, &[_, x, y]) | (Op::MulHigh, &[x, y]) => self.double_width(op, x, y),
            (Op::Convert(to), &[x]) => self.convert(x, to),
            (Op::FloatNeg | Op::Abs, &[x]) if is_float => {
                let sign = 1 << (8 * bytes_of(self.graph.kind(x)) - 1);
                let (code, mask) =
                    if op == Op::Abs { (Andps_xmm_xmmm128, sign - 1) } else { (Xorps_xmm_xmmm128, sign) };
                let operand = self.any(x);
                self.define(Form::FloatSign { code, mask }, &[operand]);
            }
            (Op::Abs, &[x]) => {
                let operand = self.late(|this| this.register(x));
                self.define(Form::IntegerAbs, &[operand]);
            }
            (
                Op::Sqrt | Op::SignExtend(_) | Op::Reinterpret | Op::BitCount | Op::LeadingZeros | Op::TrailingZeros,
                &[x],
            ) => self.unary(op, x),
            _ => {
                return Err(Bailout::Verification {
                    phase: "match",
                    message: format!("{:?} = {} has not been lowered", self.node, op.name()),
                });
            }
        }
        Ok(())
    }

    /// Puts the operand that is better read from memory second, if the two can change places.
    fn arranged(&self, op: Op, x: NodeId, y: NodeId) -> (NodeId, NodeId) {
        if op.commutes() && self.is_foldable_load(x) && !self.is_foldable_load(y) { (y, x) } else { (x, y) }
    }

    /// `x = x op y`, in the result's register.
    fn in_place(&mut self, op: Op, code: Code, x: NodeId, y: NodeId) {
        let (x, y) = self.arranged(op, x, y);
        // With both in registers or slots, the result may take over either.
        let commutes = op.commutes() && !self.is_foldable_load(y);
        let args = [self.any(x), if commutes { self.any(y) } else { self.late(|this| this.readable(y)) }];
        let is_sum = commutes && matches!(code, Add_r32_rm32 | Add_r64_rm64);
        self.define(if is_sum { Form::Add(code) } else { Form::InPlace { code, commutes } }, &args);
    }

    fn alu(&mut self, op: Op, x: NodeId, y: NodeId) {
        let (graph, kind) = (self.graph, self.graph.kind(x));
        let alu = Alu::of(op).expect("an integer operation");
        let scaled = |node: NodeId| {
            let shift = (graph.op(node) == Op::Shl && self.is_foldable(node))
                .then(|| self.small_integer(graph.input(node, 1)))??;
            (1..=3).contains(&shift).then(|| (graph.input(node, 0), shift as u8))
        };
        match (op, graph.integer(x), graph.integer(y), self.small_integer(y)) {
            (Op::Sub, Some(0), ..) => self.in_place_unary(by_width(kind, Neg_rm32, Neg_rm64), y),
            (Op::Xor, _, Some(-1), _) => self.in_place_unary(by_width(kind, Not_rm32, Not_rm64), x),
            (Op::And, _, Some(0xff), _) => self.read_part(by_width(kind, Movzx_r32_rm8, Movzx_r64_rm8), x, 1),
            (Op::And, _, Some(0xffff), _) => self.read_part(by_width(kind, Movzx_r32_rm16, Movzx_r64_rm16), x, 2),
            (Op::And, _, Some(0xffff_ffff), _) => {
                // A widening that others need takes the int itself, and a load must not run twice.
                let int = self.zero_extended_int(self.node).filter(|_| self.has_one_use(x));
                self.read_part(Mov_r32_rm32, int.unwrap_or(x), 4)
            }
            (.., Some(constant)) => {
                let (code, args) = (alu.with(Arg::Immediate(constant), kind), [self.any(x), Arg::Immediate(constant)]);
                self.define(
                    if op == Op::Add { Form::Add(code) } else { Form::InPlace { code, commutes: false } },
                    &args,
                );
            }
            _ => {
                match scaled(y).map(|index| (x, index)).or(scaled(x).map(|index| (y, index))).filter(|_| op == Op::Add)
                {
                    Some((base, (index, shift))) => self.lea(base, index, shift),
                    None => self.in_place(op, alu.into_register[usize::from(kind.is_wide())], x, y),
                }
            }
        }
    }

    fn lea(&mut self, base: NodeId, index: NodeId, shift: u8) {
        let address = Address { base: self.address_part(base), index: self.address_part(index), shift, offset: 0 };
        self.define(Form::Lea, &[Arg::Memory(address)]);
    }

    fn in_place_unary(&mut self, code: Code, x: NodeId) {
        let operand = self.any(x);
        self.define(Form::InPlace { code, commutes: false }, &[operand]);
    }

    /// `code` on the low bytes of `x`. Of a load, just those are read.
    fn read_part(&mut self, code: Code, x: NodeId, bytes: u8) {
        let is_that_load = |node: NodeId| {
            matches!(self.graph.op(node), Op::Read(access) if access.kind.bytes(0) >= bytes.into())
                && self.has_one_use(node)
                && self.stretches[node.index()] == self.stretches[self.node.index()]
        };
        let operand = if is_that_load(x) { self.memory(x) } else { self.any_as(x, bytes) };
        self.define(Form::Unary(code), &[operand]);
    }

    fn multiply(&mut self, x: NodeId, y: NodeId) {
        let kind = self.graph.kind(x);
        match self.small_integer(y) {
            Some(factor @ (3 | 5 | 9)) => self.lea(x, x, (factor - 1).ilog2() as u8),
            Some(factor) => {
                let operand = self.readable_before_last(x);
                self.define(
                    Form::Binary(by_width(kind, Imul_r32_rm32_imm32, Imul_r64_rm64_imm32)),
                    &[operand, Arg::Immediate(factor)],
                );
            }
            None => self.in_place(Op::Mul, by_width(kind, Imul_r32_rm32, Imul_r64_rm64), x, y),
        }
    }

    fn shift(&mut self, op: Op, x: NodeId, count: NodeId) {
        let kind = self.graph.kind(x);
        let [by_immediate, by_cl, by_register] = match op {
            Op::Shl => [
                [Shl_rm32_imm8, Shl_rm64_imm8],
                [Shl_rm32_CL, Shl_rm64_CL],
                [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64],
            ],
            Op::RotateLeft => [[Rol_rm32_imm8, Rol_rm64_imm8], [Rol_rm32_CL, Rol_rm64_CL], [INVALID; 2]],
            Op::Shr => [
                [Sar_rm32_imm8, Sar_rm64_imm8],
                [Sar_rm32_CL, Sar_rm64_CL],
                [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64],
            ],
            _ => [
                [Shr_rm32_imm8, Shr_rm64_imm8],
                [Shr_rm32_CL, Shr_rm64_CL],
                [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64],
            ],
        }
        .map(|codes| codes[usize::from(kind.is_wide())]);
        let (form, args) = if let Some(count) = self.small_integer(count) {
            (Form::InPlace { code: by_immediate, commutes: false }, [self.any(x), Arg::Immediate(count & 63)])
        } else if self.machine.isa >= Isa::Avx2 && op != Op::RotateLeft {
            let operand = self.readable_before_last(x);
            (Form::Binary(by_register), [operand, self.register_as(count, bytes_of(kind))])
        } else {
            self.inst.clobbers = RegSet::of(&[Reg::RCX]);
            (Form::ShiftByCl(by_cl), [self.any(x), self.any(count)])
        };
        self.define(form, &args);
    }

    /// The instructions that work in `rdx:rax`.
    fn double_width(&mut self, op: Op, x: NodeId, y: NodeId) {
        let args = [self.any(x), if op == Op::MulHigh { self.any(y) } else { self.register(y) }];
        self.inst.clobbers = RegSet::of(&[Reg::RAX, Reg::RDX]);
        let [dividend, divisor] = [x, y].map(|operand| self.graph.ty(operand).as_int());
        let may_overflow =
            dividend.zip(divisor).is_none_or(|(x, y)| x.contains(i64::MIN >> (64 - x.width())) && y.contains(-1));
        let form = if op == Op::MulHigh { Form::MulHigh } else { Form::Divide { may_overflow } };
        self.define_in(if op == Op::Div { Reg::RAX } else { Reg::RDX }, form, &args);
    }

    fn float_binary(&mut self, op: Op, x: NodeId, y: NodeId) {
        let [legacy, vex] = match op {
            Op::Add => [[Addss_xmm_xmmm32, Addsd_xmm_xmmm64], [VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64]],
            Op::Sub => [[Subss_xmm_xmmm32, Subsd_xmm_xmmm64], [VEX_Vsubss_xmm_xmm_xmmm32, VEX_Vsubsd_xmm_xmm_xmmm64]],
            Op::Mul => [[Mulss_xmm_xmmm32, Mulsd_xmm_xmmm64], [VEX_Vmulss_xmm_xmm_xmmm32, VEX_Vmulsd_xmm_xmm_xmmm64]],
            _ => [[Divss_xmm_xmmm32, Divsd_xmm_xmmm64], [VEX_Vdivss_xmm_xmm_xmmm32, VEX_Vdivsd_xmm_xmm_xmmm64]],
        }
        .map(|codes| codes[usize::from(self.graph.kind(x).is_wide())]);
        if self.machine.isa < Isa::Avx2 {
            return self.in_place(op, legacy, x, y);
        }
        let (x, y) = self.arranged(op, x, y);
        let args = [self.register(x), self.readable(y)];
        self.define(Form::Binary(vex), &args);
    }

    fn convert(&mut self, x: NodeId, to: Kind) {
        let from = self.graph.kind(x);
        let form = match (from, to) {
            (Kind::Long, Kind::Int) => return self.read_part(Mov_r32_rm32, x, 4),
            (Kind::Int, Kind::Long) if self.zero_extended_int(self.node).is_some() => {
                return self.read_part(Mov_r32_rm32, x, 4);
            }
            // Some hosts cannot step over a `movsxd` that faults, so it reads no heap memory.
            (Kind::Int, Kind::Long) => {
                let operand = self.any(x);
                return self.define(Form::Unary(Movsxd_r64_rm32), &[operand]);
            }
            (Kind::Float | Kind::Double, Kind::Int | Kind::Long) => {
                let codes = if from == Kind::Float {
                    [Cvttss2si_r32_xmmm32, Cvttss2si_r64_xmmm32]
                } else {
                    [Cvttsd2si_r32_xmmm64, Cvttsd2si_r64_xmmm64]
                };
                let operand = self.register(x);
                return self.define(Form::Truncate(codes[usize::from(to.is_wide())]), &[operand]);
            }
            (Kind::Float, _) => Cvtss2sd_xmm_xmmm32,
            (Kind::Double, _) => Cvtsd2ss_xmm_xmmm64,
            (_, Kind::Float) => by_width(from, Cvtsi2ss_xmm_rm32, Cvtsi2ss_xmm_rm64),
            _ => by_width(from, Cvtsi2sd_xmm_rm32, Cvtsi2sd_xmm_rm64),
        };
        let operand = self.any(x);
        self.define(Form::PartialUnary(form), &[operand]);
    }

    fn unary(&mut self, op: Op, x: NodeId) {
        let kind = self.graph.kind(x);
        let form = match op {
            Op::SignExtend(JavaKind::Byte) => return self.read_part(Movsx_r32_rm8, x, 1),
            Op::SignExtend(_) => return self.read_part(Movsx_r32_rm16, x, 2),
            Op::Sqrt => Form::PartialUnary(by_width(kind, Sqrtss_xmm_xmmm32, Sqrtsd_xmm_xmmm64)),
            Op::Reinterpret if kind.is_float() => Form::Unary(by_width(kind, Movd_rm32_xmm, Movq_rm64_xmm)),
            Op::Reinterpret => Form::Unary(by_width(kind, Movd_xmm_rm32, Movq_xmm_rm64)),
            Op::BitCount => Form::Unary(by_width(kind, Popcnt_r32_rm32, Popcnt_r64_rm64)),
            _ if self.machine.isa < Isa::Avx2 => Form::ScanBits { leading: op == Op::LeadingZeros },
            Op::LeadingZeros => Form::Unary(by_width(kind, Lzcnt_r32_rm32, Lzcnt_r64_rm64)),
            _ => Form::Unary(by_width(kind, Tzcnt_r32_rm32, Tzcnt_r64_rm64)),
        };
        let operand = self.register(x);
        self.define(form, &[operand]);
    }
}
