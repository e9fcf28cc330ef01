//! The intrinsics of `Math`, `Integer`, `Long` and their kin.

use crate::host::{Constant, Isa, JavaKind, Kind, Numeric, Reason, Rounding};
use crate::ir::{Builder, Cond, NodeId, Op};
use crate::parse::{Parser, Step};

impl Parser<'_, '_> {
    pub(super) fn compute(&mut self, numeric: Numeric, arguments: &[NodeId], result: JavaKind) -> Step<Option<NodeId>> {
        let (x, kind) = (arguments[0], self.b.graph.kind(arguments[0]));
        let has_avx2 = self.shared.lowering.machine().isa >= Isa::Avx2;
        let by_kind = |int: Op, long: Op, float: Op| match kind {
            Kind::Int => int,
            Kind::Long => long,
            _ => float,
        };
        let op = match numeric {
            Numeric::Min => by_kind(Op::Min, Op::MinL, Op::FloatMin),
            Numeric::Max => by_kind(Op::Max, Op::MaxL, Op::FloatMax),
            Numeric::Abs => Op::Abs,
            Numeric::Sqrt => Op::Sqrt,
            Numeric::Pow => Op::PowD,
            Numeric::Whole(rounding) => Op::Round(rounding),
            Numeric::RawBits => Op::Reinterpret,
            Numeric::BitCount => Op::BitCount,
            Numeric::LeadingZeros => Op::LeadingZeros,
            Numeric::TrailingZeros => Op::TrailingZeros,
            Numeric::MultiplyHigh => Op::MulHigh,
            Numeric::UnsignedMultiplyHigh => Op::UnsignedMulHigh,
            Numeric::Fma if has_avx2 => Op::Fma,
            Numeric::Compress if has_avx2 => Op::CompressBits,
            Numeric::Expand if has_avx2 => Op::ExpandBits,
            Numeric::Fma => {
                let function = self.shared.lowering.fused_multiply_add(kind);
                return Ok(function.map(|function| self.b.call_helper(&function, arguments)));
            }
            Numeric::Compress | Numeric::Expand => return Ok(None),
            Numeric::Round => return Ok(Some(round_half_up(self.b, x))),
            Numeric::ReverseBytes => return Ok(Some(reverse_bytes(self.b, x, result))),
            Numeric::CompareUnsigned => {
                let order = [[arguments[1], x], [x, arguments[1]]].map(|pair| self.b.pure(Op::Cmp(Cond::Below), &pair));
                return Ok(Some(self.b.pure(Op::Sub, &order)));
            }
            Numeric::DivideUnsigned => return self.divide_unsigned(Op::UnsignedDiv, x, arguments[1]),
            Numeric::RemainderUnsigned => return self.divide_unsigned(Op::UnsignedRem, x, arguments[1]),
            Numeric::AddExact => return self.exactly(Op::Add, Op::AddOverflows, arguments),
            Numeric::SubtractExact => return self.exactly(Op::Sub, Op::SubOverflows, arguments),
            Numeric::MultiplyExact => return self.exactly(Op::Mul, Op::MulOverflows, arguments),
            Numeric::NegateExact if !self.may_speculate(Reason::Intrinsic) => return Ok(None),
            Numeric::NegateExact => {
                let zero = self.b.integer(kind, 0);
                return self.exactly(Op::Sub, Op::SubOverflows, &[zero, x]);
            }
        };
        Ok(Some(self.b.pure(op, arguments)))
    }

    /// A missing second operand is 1.
    fn exactly(&mut self, op: Op, overflows: Op, operands: &[NodeId]) -> Step<Option<NodeId>> {
        if !self.may_speculate(Reason::Intrinsic) {
            return Ok(None);
        }
        let x = operands[0];
        let y = operands.get(1).copied().unwrap_or_else(|| self.b.integer(self.b.graph.kind(x), 1));
        let overflows = self.b.pure(overflows, &[x, y]);
        self.require(overflows, false)?;
        Ok(Some(self.b.pure(op, &[x, y])))
    }

    /// For a constant divisor the bytecode is better, since its signed division becomes a multiplication.
    fn divide_unsigned(&mut self, op: Op, x: NodeId, y: NodeId) -> Step<Option<NodeId>> {
        if self.b.graph.integer(y).is_some() || !self.may_speculate(Reason::Intrinsic) {
            return Ok(None);
        }
        let is_zero = self.b.with_constant(Op::Cmp(Cond::Eq), y, 0);
        self.require(is_zero, false)?;
        Ok(Some(self.b.pure(op, &[self.b.control, x, y])))
    }
}

/// Adding a half first could round up, but the distance to the floor is exact wherever it is under a half.
fn round_half_up(b: &mut Builder<'_>, x: NodeId) -> NodeId {
    let (half, kind) = match b.graph.kind(x) {
        Kind::Float => (Constant::Float(0.5f32.to_bits()), Kind::Int),
        _ => (Constant::Double(0.5f64.to_bits()), Kind::Long),
    };
    let (half, floor) = (b.constant(half), b.pure(Op::Round(Rounding::Down), &[x]));
    let fraction = b.pure(Op::Sub, &[x, floor]);
    let carry = b.compare(Cond::Le, half, fraction);
    let carry = if kind == Kind::Long { b.pure(Op::Convert(kind), &[carry]) } else { carry };
    let whole = b.pure(Op::Convert(kind), &[floor]);
    b.pure(Op::Add, &[whole, carry])
}

fn reverse_bytes(b: &mut Builder<'_>, x: NodeId, kind: JavaKind) -> NodeId {
    let reversed = b.pure(Op::ReverseBytes, &[x]);
    match kind {
        JavaKind::Char => b.with_constant(Op::Ushr, reversed, 16),
        JavaKind::Short => b.with_constant(Op::Shr, reversed, 16),
        _ => reversed,
    }
}
