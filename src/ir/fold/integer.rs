//! Rules for ints and longs, written once for both widths. Constant operands are folded by their types.

use crate::host::{JavaKind, Kind};
use crate::ir::{Builder, IntType, NodeId, Op};

pub(super) fn rewrite(b: &mut Builder<'_>, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
    let ty = *b.graph.ty(inputs[0]).as_int()?;
    match *inputs {
        [x] => unary(b, op, x, &ty),
        [x, y] => match b.graph.integer(y) {
            Some(c) => with_constant(b, op, x, &ty, c),
            None => None,
        }
        .or_else(|| binary(b, op, x, &ty, y)),
        _ => None,
    }
}

fn unary(b: &mut Builder<'_>, op: Op, x: NodeId, ty: &IntType) -> Option<NodeId> {
    let bits = ty.as_constant().map(|_| ty.ones());
    match op {
        Op::Abs => (ty.low() >= 0).then_some(x),
        Op::BitCount => Some(b.int(bits?.count_ones() as i32)),
        Op::LeadingZeros => Some(b.int((bits?.leading_zeros() + ty.width() - 64) as i32)),
        Op::TrailingZeros => Some(b.int(bits?.trailing_zeros().min(ty.width()) as i32)),
        Op::SignExtend(kind) => {
            let unused = if kind == JavaKind::Byte { 56 } else { 48 };
            let extended = |value: i64| value << unused >> unused;
            if extended(ty.low()) == ty.low() && extended(ty.high()) == ty.high() {
                return Some(x);
            }
            Some(b.int(extended(ty.as_constant()?) as i32))
        }
        // (int) (long) i = i
        Op::Convert(Kind::Int) => b.as_unary(Op::Convert(Kind::Long), x).filter(|&i| b.graph.kind(i) == Kind::Int),
        _ => None,
    }
}

fn with_constant(b: &mut Builder<'_>, op: Op, x: NodeId, ty: &IntType, c: i64) -> Option<NodeId> {
    let bits = c as u64 & ty.mask();
    let width = i64::from(ty.width());
    let inner = b.as_with_constant(op, x);
    Some(match (op, inner) {
        (Op::Add | Op::Xor | Op::Shl | Op::Shr | Op::Ushr, _) if c == 0 => x,
        (Op::And, _) if bits | ty.zeros() == ty.mask() => x,
        (Op::Or, _) if bits & !ty.ones() == 0 => x,
        (Op::Sub, _) => b.with_constant(Op::Add, x, c.wrapping_neg()),
        (Op::Mul, _) if c == -1 => b.negate(x),
        (Op::Mul, _) if bits.is_power_of_two() => b.with_constant(Op::Shl, x, bits.trailing_zeros().into()),
        (Op::Shl | Op::Shr | Op::Ushr, _) if !(0..width).contains(&c) => b.with_constant(op, x, c & (width - 1)),

        // (y op d) op c = y op (d op c)
        (Op::Add, Some((y, d))) => b.with_constant(op, y, d.wrapping_add(c)),
        (Op::Mul, Some((y, d))) => b.with_constant(op, y, d.wrapping_mul(c)),
        (Op::And, Some((y, d))) => b.with_constant(op, y, d & c),
        (Op::Or, Some((y, d))) => b.with_constant(op, y, d | c),
        (Op::Xor, Some((y, d))) => b.with_constant(op, y, d ^ c),
        (Op::Shl | Op::Shr | Op::Ushr, Some((y, d))) if d > 0 && c + d < width => b.with_constant(op, y, c + d),
        _ => return None,
    })
}

fn binary(b: &mut Builder<'_>, op: Op, x: NodeId, ty: &IntType, y: NodeId) -> Option<NodeId> {
    let other = *b.graph.ty(y).as_int()?;
    let negation_of = |b: &Builder<'_>, node: NodeId| {
        b.as_binary(Op::Sub, node).filter(|&[zero, _]| b.graph.integer(zero) == Some(0)).map(|[_, value]| value)
    };
    match op {
        Op::Sub | Op::Xor if b.is_same_value(x, y) => Some(b.integer(ty.kind(), 0)),
        Op::And | Op::Or | Op::Min | Op::Max | Op::MinL | Op::MaxL if x == y => Some(x),
        Op::Min | Op::MinL if ty.high() <= other.low() => Some(x),
        Op::Min | Op::MinL if other.high() <= ty.low() => Some(y),
        Op::Max | Op::MaxL if ty.high() <= other.low() => Some(y),
        Op::Max | Op::MaxL if other.high() <= ty.low() => Some(x),
        // x + -z = x - z
        Op::Add => negation_of(b, y).map(|z| b.pure(Op::Sub, &[x, z])),
        Op::Sub => match b.as_binary(Op::Add, x) {
            // (z + y) - y = z
            Some([z, same] | [same, z]) if same == y => Some(z),
            // x - -z = x + z
            _ => negation_of(b, y).map(|z| b.pure(Op::Add, &[x, z])),
        },
        // A shift masks its count itself.
        Op::Shl | Op::Shr | Op::Ushr => {
            let used = i64::from(ty.width() - 1);
            let (count, _) = b.as_with_constant(Op::And, y).filter(|&(_, mask)| mask & used == used)?;
            Some(b.pure(op, &[x, count]))
        }
        _ => None,
    }
}
