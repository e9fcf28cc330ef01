//! The instructions that compute.

use super::{Emitter, Placed};
use crate::asm::iced_x86::Register;
use crate::asm::{Code, Condition, Operand, address, sized};
use crate::codegen::SCRATCH;
use crate::codegen::lir::{Arg, Form, by_width, bytes_of, move_codes};
use crate::codegen::regalloc::Location;
use crate::host::{Compression, Kind, Reg};

impl<'a> Emitter<'a> {
    pub(super) fn compute(&mut self, placed: Placed<'a>) {
        let (to, kind) = (placed.result(), self.lir.kind(placed.inst.result.expect("an instruction with a result")));
        let result = sized(to, bytes_of(kind).into());
        match placed.inst.form {
            Form::Receive => self.clear_upper_half(placed),
            Form::ReceiveFromStack(word) => {
                self.asm.op2(
                    move_codes(kind).0,
                    result,
                    address(Reg::RSP, None, (self.context.frame.size + 8 * word) as i32),
                );
            }
            Form::Copy => self.copy(placed, 0, to),
            Form::Unary(code) => {
                let source = self.operand(placed, 0);
                self.may_fault_here(placed);
                self.asm.op2(code, sized(to, result_bytes(code, kind)), source);
            }
            Form::PartialUnary(code) => {
                if placed.register(0) != Some(to) {
                    self.asm.op2(Code::Xorps_xmm_xmmm128, to, to);
                }
                let source = self.operand(placed, 0);
                self.asm.op2(code, to, source);
            }
            Form::Lea => {
                let source = self.operand(placed, 0);
                self.asm.op2(by_width(kind, Code::Lea_r32_m, Code::Lea_r64_m), result, source);
            }
            Form::Add(code) => {
                let sum = match (placed.register(0), placed.inst.args[1], placed.register(1)) {
                    (Some(a), Arg::Immediate(b), _) if a != to => address(a, None, b),
                    (Some(a), _, Some(b)) if a != to && b != to => address(a, Some((b, 0)), 0),
                    _ => return self.in_place(placed, code, true, result),
                };
                self.asm.op2(by_width(kind, Code::Lea_r32_m, Code::Lea_r64_m), result, sum);
            }
            Form::InPlace { code, commutes } => self.in_place(placed, code, commutes, result),
            Form::Binary(code) => {
                let (a, b) = (self.operand(placed, 0), self.operand(placed, 1));
                self.may_fault_here(placed);
                self.asm.op3(code, result, a, b);
            }
            Form::ShiftByCl(code) => {
                self.copy(placed, 1, Reg::RCX);
                self.copy(placed, 0, to);
                self.asm.op2(code, result, Register::CL);
            }
            Form::Divide { may_overflow } => self.divide(placed, kind, may_overflow),
            Form::MulHigh => {
                self.copy(placed, 1, Reg::RAX);
                self.copy(placed, 0, Reg::RDX);
                self.asm.op1(Code::Imul_rm64, Reg::RDX);
            }
            Form::Unsigned(code) => self.unsigned(placed, code),
            Form::Fma => self.fused_multiply_add(placed, kind),
            Form::FloatExtreme { is_max } => self.float_extreme(placed, kind, is_max),
            Form::IntegerAbs => {
                self.copy(placed, 0, to);
                self.asm.op1(by_width(kind, Code::Neg_rm32, Code::Neg_rm64), result);
                let original = self.operand(placed, 0);
                self.asm.op2(by_width(kind, Code::Cmovs_r32_rm32, Code::Cmovs_r64_rm64), result, original);
            }
            Form::FloatSign { code, mask } => {
                self.copy(placed, 0, to);
                let mask = Operand::Data(self.asm.constant(mask.into(), 16));
                self.asm.op2(code, to, mask);
            }
            Form::Truncate(code) => self.truncate(placed, code, kind),
            Form::ScanBits { leading } => self.scan_bits(placed, leading),
            Form::Encode { compression, may_be_null } => self.encode(placed, compression, may_be_null),
            Form::Decode { compression, may_be_null } => self.decode(placed, compression, may_be_null),
            form => unreachable!("{form:?} does not compute"),
        }
    }

    /// Moves an operand that is a use into a register.
    pub(super) fn copy(&mut self, placed: Placed<'_>, arg: usize, to: Reg) {
        let (value, from) = placed.used(arg).expect("an operand that is a value");
        self.move_value(value, from, Location::Register(to));
    }

    /// What comes from other code has an undefined upper half if it is an int.
    pub(super) fn clear_upper_half(&mut self, placed: Placed<'_>) {
        if placed.inst.result.is_some_and(|value| matches!(self.lir.kind(value), Kind::Int | Kind::Narrow)) {
            self.asm.op2(Code::Mov_r32_rm32, sized(placed.result(), 4), sized(placed.result(), 4));
        }
    }

    fn in_place(&mut self, placed: Placed<'a>, code: Code, commutes: bool, result: Register) {
        let to = placed.result();
        let [first, second] = if commutes && placed.register(1) == Some(to) { [1, 0] } else { [0, 1] };
        self.copy(placed, first, to);
        if placed.inst.args[second] == Arg::None {
            return self.asm.op1(code, result);
        }
        let other = self.operand(placed, second);
        self.may_fault_here(placed);
        self.asm.op2(code, result, other);
    }

    fn divide(&mut self, placed: Placed<'a>, kind: Kind, may_overflow: bool) {
        let (divisor, done) = (self.operand(placed, 1), self.asm.label());
        self.copy(placed, 0, Reg::RAX);
        // The least value divided by -1 would fault. Any value divided by -1 is its negation, with nothing left.
        if may_overflow {
            let by_minus_one = self.asm.out_of_line(|asm| {
                let start = asm.here();
                asm.op1(by_width(kind, Code::Neg_rm32, Code::Neg_rm64), sized(Reg::RAX, bytes_of(kind).into()));
                asm.load_immediate(Reg::RDX, 0);
                asm.jump(done);
                start
            });
            self.asm.op2(by_width(kind, Code::Cmp_rm32_imm8, Code::Cmp_rm64_imm8), divisor, -1);
            self.asm.jump_if(Condition::Equal, by_minus_one);
        }
        self.asm.op0(by_width(kind, Code::Cdq, Code::Cqo));
        self.may_fault_here(placed);
        self.asm.op1(by_width(kind, Code::Idiv_rm32, Code::Idiv_rm64), divisor);
        self.asm.bind(done);
    }

    /// The processor gives the least integer for NaN and for overflow either way. Java wants 0, or the nearer limit.
    fn truncate(&mut self, placed: Placed<'_>, code: Code, kind: Kind) {
        let (value, _) = placed.used(0).expect("an operand that is a value");
        let compare = by_width(self.lir.kind(value), Code::Ucomiss_xmm_xmmm32, Code::Ucomisd_xmm_xmmm64);
        let (source, result, done) =
            (self.operand(placed, 0), sized(placed.result(), bytes_of(kind).into()), self.asm.label());
        let special = self.asm.out_of_line(|asm| {
            let (start, not_a_number) = (asm.here(), asm.label());
            asm.op2(Code::Xorps_xmm_xmmm128, SCRATCH, SCRATCH);
            asm.op2(compare, source, SCRATCH);
            asm.jump_if(Condition::Parity, not_a_number);
            asm.jump_if(Condition::Below, done);
            asm.op1(by_width(kind, Code::Not_rm32, Code::Not_rm64), result);
            asm.jump(done);
            asm.bind(not_a_number);
            asm.load_immediate(placed.result(), 0);
            asm.jump(done);
            start
        });
        self.asm.op2(code, result, source);
        self.asm.op2(by_width(kind, Code::Cmp_rm32_imm8, Code::Cmp_rm64_imm8), result, 1);
        self.asm.jump_if(Condition::Overflow, special);
        self.asm.bind(done);
    }

    fn scan_bits(&mut self, placed: Placed<'_>, leading: bool) {
        let kind = self.lir.kind(placed.used(0).expect("an operand that is a value").0);
        let (to, width, found) = (placed.result(), 8 * i32::from(bytes_of(kind)), self.asm.label());
        let code = if leading {
            by_width(kind, Code::Bsr_r32_rm32, Code::Bsr_r64_rm64)
        } else {
            by_width(kind, Code::Bsf_r32_rm32, Code::Bsf_r64_rm64)
        };
        let source = self.operand(placed, 0);
        self.asm.op2(code, sized(to, bytes_of(kind).into()), source);
        self.asm.jump_if(Condition::NotEqual, found);
        // The index of the top bit becomes the count of those above it by flipping, and so does this for zero.
        self.asm.load_immediate(to, if leading { 2 * width - 1 } else { width }.into());
        self.asm.bind(found);
        if leading {
            self.asm.op2(Code::Xor_rm32_imm8, sized(to, 4), width - 1);
        }
    }

    fn encode(&mut self, placed: Placed<'_>, Compression { base, shift }: Compression, may_be_null: bool) {
        let to = placed.result();
        self.copy(placed, 0, to);
        if let Some(base) = base {
            if may_be_null {
                self.asm.op2(Code::Test_rm64_r64, to, to);
                self.asm.op2(Code::Cmove_r64_rm64, to, base);
            }
            self.asm.op2(Code::Sub_r64_rm64, to, base);
        }
        if shift > 0 {
            self.asm.op2(Code::Shr_rm64_imm8, to, i32::from(shift));
        }
    }

    fn decode(&mut self, placed: Placed<'_>, Compression { base, shift }: Compression, may_be_null: bool) {
        let (to, from, done) =
            (placed.result(), placed.register(0).expect("an operand in a register"), self.asm.label());
        if base.is_some() && may_be_null {
            self.copy(placed, 0, to);
            self.asm.op2(Code::Test_rm64_r64, to, to);
            self.asm.jump_if(Condition::Equal, done);
        }
        self.asm.op2(Code::Lea_r64_m, to, address(base, Some((from, shift)), 0));
        self.asm.bind(done);
    }
}

/// The width at which `code` names its result, which is not always that of the value.
fn result_bytes(code: Code, kind: Kind) -> u32 {
    match code {
        Code::Mov_r32_rm32 => 4,
        Code::Popcnt_r64_rm64 | Code::Lzcnt_r64_rm64 | Code::Tzcnt_r64_rm64 => 8,
        _ => bytes_of(kind).into(),
    }
}
