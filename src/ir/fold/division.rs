//! Division by a constant, as a multiplication (Granlund and Montgomery, 1994).

use crate::host::Kind;
use crate::ir::{Builder, IntType, NodeId, Op, Type};

pub(super) fn by_constant(b: &mut Builder<'_>, op: Op, x: NodeId, divisor: NodeId, result: &Type) -> Option<NodeId> {
    let divisor = b.graph.integer(divisor).filter(|&divisor| divisor != 0)?;
    let ty = *b.graph.ty(x).as_int()?;
    let magnitude = divisor.unsigned_abs();
    if op == Op::Rem && magnitude.is_power_of_two() && ty.low() >= 0 {
        return Some(b.with_constant(Op::And, x, (magnitude - 1) as i64));
    }
    let first_new = b.graph.next_id();
    let quotient = quotient(b, x, &ty, magnitude);
    let value = match op {
        Op::Div if divisor < 0 => b.negate(quotient),
        Op::Div => quotient,
        _ => {
            let multiple = b.with_constant(Op::Mul, quotient, magnitude as i64);
            b.pure(Op::Sub, &[x, multiple])
        }
    };
    // The range is lost in the arithmetic. It may be restated on a node that is computed from `x` itself.
    if value >= first_new && op == Op::Rem && b.graph.inputs(value).first() == Some(&x) {
        b.narrow(value, result);
    }
    Some(value)
}

fn quotient(b: &mut Builder<'_>, x: NodeId, ty: &IntType, divisor: u64) -> NodeId {
    if divisor == 1 {
        return x;
    }
    let width = i64::from(ty.width());
    let log = i64::from((divisor - 1).ilog2() + 1);
    // Shifts round down and Java rounds towards zero, so a negative dividend needs a correction.
    let sign = b.with_constant(Op::Shr, x, width - 1);
    if divisor.is_power_of_two() {
        let bias = b.with_constant(Op::Ushr, sign, width - log);
        let biased = b.pure(Op::Add, &[x, bias]);
        return b.with_constant(Op::Shr, biased, log);
    }
    let magic = ((1u128 << (width - 1 + log)) / u128::from(divisor) + 1) as i64;
    let floor = if ty.kind() == Kind::Int {
        let wide = b.pure(Op::Convert(Kind::Long), &[x]);
        let product = b.with_constant(Op::Mul, wide, magic);
        let shifted = b.with_constant(Op::Shr, product, width - 1 + log);
        b.pure(Op::Convert(Kind::Int), &[shifted])
    } else {
        // The multiplier has 64 bits, so as a signed number it is short by 2^64, which adding `x` makes up for.
        let high = b.with_constant(Op::MulHigh, x, magic);
        let high = b.pure(Op::Add, &[high, x]);
        b.with_constant(Op::Shr, high, log - 1)
    };
    b.pure(Op::Sub, &[floor, sign])
}
