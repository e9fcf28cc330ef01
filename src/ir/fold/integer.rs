//! Rules for ints and longs, written once for both widths. Constant operands are folded by their types.

use crate::host::{JavaKind, Kind};
use crate::ir::{Builder, Flags, IntType, NodeId, Op};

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
        (Op::Add | Op::Xor | Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft, _) if c == 0 => x,
        (Op::RotateLeft, _) if !(0..width).contains(&c) => b.with_constant(op, x, c & (width - 1)),
        (Op::RotateLeft, _) if ty.as_constant().is_some() => {
            b.integer(ty.kind(), (ty.ones() << c | ty.ones() >> (width - c)) as i64)
        }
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
        _ => return with_constant_and_inner(b, op, x, ty, c),
    })
}

/// The rules that look at what `x` is made of. `c` is within the width if `op` is a shift.
fn with_constant_and_inner(b: &mut Builder<'_>, op: Op, x: NodeId, ty: &IntType, c: i64) -> Option<NodeId> {
    let (inner, width) = (b.graph.op(x), i64::from(ty.width()));
    let [y, z] = b.as_binary(inner, x).filter(|_| inner.is(Flags::PURE) && inner.info().inputs.len() == 2)?;
    let can_set = |node: NodeId| b.graph.ty(node).as_int().is_none_or(|ty| !ty.zeros() & ty.mask() & c as u64 != 0);
    Some(match (op, inner, b.graph.integer(y), b.graph.integer(z)) {
        // (d - z) + c = (d + c) - z
        (Op::Add, Op::Sub, Some(d), _) => {
            let sum = b.integer(ty.kind(), d.wrapping_add(c));
            b.pure(Op::Sub, &[sum, z])
        }
        // A shift there and back only clears bits.
        (Op::Ushr, Op::Shl, _, Some(d)) if d == c => b.with_constant(Op::And, y, (ty.mask() >> c) as i64),
        (Op::Shl, Op::Shr | Op::Ushr, _, Some(d)) if d == c => b.with_constant(Op::And, y, -1 << c),
        (Op::Shr, Op::Shl, _, Some(d)) if d == c && width == 32 && (c == 24 || c == 16) => {
            b.pure(Op::SignExtend(if c == 24 { JavaKind::Byte } else { JavaKind::Short }), &[y])
        }
        // The bits of the sign are all that `>>` and `>>>` differ in.
        (Op::Ushr, Op::Shr, ..) if c == width - 1 => b.with_constant(Op::Ushr, y, c),
        (Op::And, Op::Shr, _, Some(d)) if (1..width).contains(&d) && c as u64 & ty.mask() == ty.mask() >> d => {
            b.with_constant(Op::Ushr, y, d)
        }
        // A mask drops an operand that has none of its bits.
        (Op::And, Op::Or | Op::Xor, ..) if !can_set(z) => b.with_constant(Op::And, y, c),
        (Op::And, Op::Or | Op::Xor, ..) if !can_set(y) => b.with_constant(Op::And, z, c),
        (Op::Shl, Op::Mul, _, Some(d)) => b.with_constant(Op::Mul, y, d << c),
        _ => return None,
    })
}

/// `x << n | x >>> -n`, with either count the negated one.
fn rotation(b: &mut Builder<'_>, op: Op, left: NodeId, right: NodeId, width: i64) -> Option<NodeId> {
    let ([x, up], [same, down]) = (b.as_binary(Op::Shl, left)?, b.as_binary(Op::Ushr, right)?);
    let negates = |negated: NodeId, count: NodeId| {
        b.as_binary(Op::Sub, negated)
            .is_some_and(|[from, n]| n == count && b.graph.integer(from).is_some_and(|from| from % width == 0))
    };
    let is_rotation = match (b.graph.integer(up), b.graph.integer(down)) {
        (Some(up), Some(down)) => up % width != 0 && (up + down) % width == 0,
        // With a count of 0 both sides are `x`, which only `|` leaves as it is.
        _ => op == Op::Or && (negates(up, down) || negates(down, up)),
    };
    (x == same && is_rotation).then(|| b.pure(Op::RotateLeft, &[x, up]))
}

fn binary(b: &mut Builder<'_>, op: Op, x: NodeId, ty: &IntType, y: NodeId) -> Option<NodeId> {
    let other = *b.graph.ty(y).as_int()?;
    let negation_of = |b: &Builder<'_>, node: NodeId| {
        b.as_binary(Op::Sub, node).filter(|&[zero, _]| b.graph.integer(zero) == Some(0)).map(|[_, value]| value)
    };
    if matches!(op, Op::Or | Op::Xor | Op::Add)
        && let Some(rotated) =
            [[x, y], [y, x]].into_iter().find_map(|[up, down]| rotation(b, op, up, down, ty.width().into()))
    {
        return Some(rotated);
    }
    match op {
        Op::Sub | Op::Xor if b.is_same_value(x, y) => Some(b.integer(ty.kind(), 0)),
        Op::And | Op::Or | Op::Min | Op::Max | Op::MinL | Op::MaxL if x == y => Some(x),
        Op::Min | Op::MinL if ty.high() <= other.low() => Some(x),
        Op::Min | Op::MinL if other.high() <= ty.low() => Some(y),
        Op::Max | Op::MaxL if ty.high() <= other.low() => Some(y),
        Op::Max | Op::MaxL if other.high() <= ty.low() => Some(x),
        Op::Add => [[x, y], [y, x]].into_iter().find_map(|[x, y]| match b.as_binary(Op::Sub, y)? {
            // x + (z - x) = z
            [z, same] if same == x => Some(z),
            // x + -z = x - z
            _ => negation_of(b, y).filter(|_| b.graph.integer(x).is_none()).map(|z| b.pure(Op::Sub, &[x, z])),
        }),
        Op::Sub => match (b.as_binary(Op::Add, x), b.as_binary(Op::Add, y), b.as_binary(Op::Sub, y)) {
            // (z + y) - y = z
            (Some([z, same] | [same, z]), ..) if same == y => Some(z),
            // x - (x + z) = -z
            (_, Some([z, same] | [same, z]), _) if same == x => Some(b.negate(z)),
            // (w + u) - (w + v) = u - v
            (Some([w, u]), Some([same, v]), _) if same == w => Some(b.pure(Op::Sub, &[u, v])),
            // c - (z + d) = (c - d) - z
            (_, Some([z, d]), _) if b.graph.integer(x).and(b.graph.integer(d)).is_some() => {
                let difference = b.pure(Op::Sub, &[x, d]);
                Some(b.pure(Op::Sub, &[difference, z]))
            }
            // x - (x - z) = z
            (.., Some([same, z])) if same == x => Some(z),
            // x - -z = x + z
            _ => negation_of(b, y).map(|z| b.pure(Op::Add, &[x, z])),
        },
        // (z ^ y) ^ y = z
        Op::Xor => [[x, y], [y, x]].into_iter().find_map(|[x, y]| match b.as_binary(Op::Xor, x)? {
            [z, same] | [same, z] if same == y => Some(z),
            _ => None,
        }),
        // A shift masks its count itself.
        Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft => {
            let used = i64::from(ty.width() - 1);
            let (count, _) = b.as_with_constant(Op::And, y).filter(|&(_, mask)| mask & used == used)?;
            Some(b.pure(op, &[x, count]))
        }
        _ => None,
    }
}
