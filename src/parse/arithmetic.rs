//! Arithmetic and conversions.

use super::{Parser, Step};
use crate::bytecode::Arithmetic;
use crate::host::{JavaKind, Kind, Reason, VmException};
use crate::ir::{Cond, Op};

impl Parser<'_, '_> {
    pub(super) fn binary(&mut self, operation: Arithmetic, kind: JavaKind) -> Step {
        let op = match (operation, kind) {
            (Arithmetic::Add, _) => Op::Add,
            (Arithmetic::Sub, _) => Op::Sub,
            (Arithmetic::Mul, _) => Op::Mul,
            (Arithmetic::Div, JavaKind::Float | JavaKind::Double) => Op::FloatDiv,
            (Arithmetic::Div, _) => Op::Div,
            (Arithmetic::Rem, JavaKind::Float) => Op::ModF,
            (Arithmetic::Rem, JavaKind::Double) => Op::ModD,
            (Arithmetic::Rem, _) => Op::Rem,
            (Arithmetic::Shl, _) => Op::Shl,
            (Arithmetic::Shr, _) => Op::Shr,
            (Arithmetic::Ushr, _) => Op::Ushr,
            (Arithmetic::And, _) => Op::And,
            (Arithmetic::Or, _) => Op::Or,
            (Arithmetic::Xor, _) => Op::Xor,
        };
        let right_kind = if matches!(op, Op::Shl | Op::Shr | Op::Ushr) { JavaKind::Int } else { kind };
        let (left, right) = (self.frame.peek(kind, right_kind.slots()), self.frame.peek(right_kind, 0));
        let result = if matches!(op, Op::Div | Op::Rem) {
            let is_zero = self.b.with_constant(Op::Cmp(Cond::Eq), right, 0);
            self.check(is_zero, false, Reason::ZeroCheck, VmException::DivisionByZero, &[])?;
            self.b.pure(op, &[self.b.control, left, right])
        } else {
            self.b.pure(op, &[left, right])
        };
        self.replace_operands(kind.slots() + right_kind.slots(), kind, result);
        Ok(())
    }

    pub(super) fn negate(&mut self, kind: JavaKind) {
        let value = self.frame.pop(kind);
        let negated = match self.b.graph.kind(value).is_float() {
            true => self.b.pure(Op::FloatNeg, &[value]),
            false => self.b.negate(value),
        };
        self.frame.push(kind, negated);
    }

    pub(super) fn convert(&mut self, from: JavaKind, to: JavaKind) {
        let value = self.frame.pop(from);
        let converted = match Kind::of(to) {
            Some(kind) if to.on_stack() == to => self.b.pure(Op::Convert(kind), &[value]),
            _ => self.b.narrowed(value, to),
        };
        self.frame.push(to, converted);
    }
}
