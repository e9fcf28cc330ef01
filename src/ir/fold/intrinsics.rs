//! Types and rules for the ops that only intrinsics make.

use crate::host::{Constant, Kind};
use crate::ir::{Builder, Cond, IntType, NodeId, Op, Type};

/// What an op gives on two integers of these types.
pub(super) fn integer_type(op: Op, x: &IntType, y: &IntType) -> Type {
    let corners = |apply: fn(i128, i128) -> i128| {
        let results = [(x.low(), y.low()), (x.low(), y.high()), (x.high(), y.low()), (x.high(), y.high())]
            .map(|(x, y)| apply(x.into(), y.into()));
        let limit = 1i128 << (x.width() - 1);
        let always = results.iter().all(|&result| result >= limit) || results.iter().all(|&result| result < -limit);
        Type::ints(always.into(), results.iter().any(|result| !(-limit..limit).contains(result)).into())
    };
    match op {
        Op::AddOverflows => corners(|x, y| x + y),
        Op::SubOverflows => corners(|x, y| x - y),
        Op::MulOverflows => corners(|x, y| x * y),
        Op::UnsignedDiv if x.low() >= 0 => Type::Int(IntType::range(x.kind(), 0, x.high())),
        Op::UnsignedRem if y.low() >= 0 => Type::Int(IntType::range(x.kind(), 0, y.high().max(1) - 1)),
        _ => Type::any(x.kind()),
    }
}

pub(super) fn rewrite(b: &mut Builder<'_>, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
    match (op, inputs) {
        (Op::ReverseBytes, &[x]) => b.as_unary(op, x).or_else(|| {
            let (value, kind) = (b.graph.integer(x)?, b.graph.kind(x));
            Some(b.integer(kind, value.swap_bytes() >> if kind == Kind::Long { 0 } else { 32 }))
        }),
        (Op::MirrorOf(_), &[class]) => {
            let Op::ClassConst(class) = b.graph.op(class) else { return None };
            Some(b.constant(Constant::Object(b.world.class_object(class)?)))
        }
        (Op::UnsignedDiv | Op::UnsignedRem, &[_, x, y]) | (_, &[x, y]) => {
            let int = *b.graph.ty(x).as_int()?;
            let value =
                evaluated(op, b.graph.integer(x)? as u64 & int.mask(), b.graph.integer(y)? as u64 & int.mask())?;
            Some(b.integer(int.kind(), value as i64))
        }
        _ => None,
    }
}

fn evaluated(op: Op, x: u64, y: u64) -> Option<u64> {
    // Each bit of the mask, after its rank among them.
    let places = (0..64).filter(|place| y >> place & 1 != 0).enumerate();
    Some(match op {
        Op::UnsignedDiv => x.checked_div(y)?,
        Op::UnsignedRem => x.checked_rem(y)?,
        Op::UnsignedMulHigh => ((u128::from(x) * u128::from(y)) >> 64) as u64,
        Op::CompressBits => places.map(|(rank, place)| (x >> place & 1) << rank).sum(),
        Op::ExpandBits => places.map(|(rank, place)| (x >> rank & 1) << place).sum(),
        _ => return None,
    })
}

/// Two `Class` objects are the same exactly if their class words are, and those take fewer loads.
pub(super) fn mirror_comparison(b: &mut Builder<'_>, x: NodeId, y: NodeId) -> Option<NodeId> {
    let word = |node: NodeId| {
        let node = b.graph.uncast(node);
        matches!(b.graph.op(node), Op::MirrorOf(_)).then(|| b.graph.input(node, 0))
    };
    let left = word(x)?;
    let right = match b.graph.constant(y) {
        Some(Constant::Object(mirror)) => b.pure(Op::ClassConst(b.world.mirrored_class(mirror)?), &[]),
        _ => word(y)?,
    };
    Some(b.compare(Cond::Eq, left, right))
}

impl Builder<'_> {
    /// Whether any range, given as a start, a count and a length that is not negative, leaves `0..length`.
    pub fn overruns(&mut self, ranges: &[(NodeId, NodeId, NodeId)]) -> NodeId {
        let mut terms = Vec::new();
        for &(start, count, length) in ranges {
            // No difference can wrap while all the terms before it are not negative.
            let last_start = self.pure(Op::Sub, &[length, count]);
            terms.extend([start, count, last_start, self.pure(Op::Sub, &[last_start, start])]);
        }
        terms.sort_unstable();
        terms.dedup();
        terms.retain(|&term| self.graph.ty(term).as_int().is_none_or(|ty| ty.low() < 0));
        match terms.into_iter().reduce(|signs, term| self.pure(Op::Or, &[signs, term])) {
            Some(signs) => self.with_constant(Op::Cmp(Cond::Lt), signs, 0),
            None => self.int(0),
        }
    }
}
