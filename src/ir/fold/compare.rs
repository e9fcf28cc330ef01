//! Rules for comparisons and selections. Those that ranges decide are folded by their types.

use super::float::number;
use crate::host::Kind;
use crate::ir::{Builder, Cond, NodeId, Op, Type};

pub(super) fn comparison(b: &mut Builder<'_>, cond: Cond, x: NodeId, y: NodeId) -> Option<NodeId> {
    if b.graph.kind(x).is_float() {
        let (x, y) = (number(b, x)?, number(b, y)?);
        return Some(b.int(i32::from(x < y && cond != Cond::Eq || x == y && cond != Cond::Lt)));
    }
    if b.is_same_value(x, y) {
        return Some(b.int((cond == Cond::Eq).into()));
    }
    // Widening keeps both orders.
    if let (Some(i), Some(j)) = (widened_int(b, x), widened_int(b, y)) {
        return Some(b.compare(cond, i, j));
    }
    if cond != Cond::Eq {
        return None;
    }
    if let Some(of_words) = super::intrinsics::mirror_comparison(b, x, y) {
        return Some(of_words);
    }
    if let (Op::ClassConst(_), Op::ClassConst(_)) = (b.graph.op(x), b.graph.op(y)) {
        return Some(b.int(0));
    }
    match b.graph.integer(y)? {
        0 if is_boolean(b, x) => Some(b.with_constant(Op::Xor, x, 1)),
        1 if is_boolean(b, x) => Some(x),
        _ => None,
    }
}

pub(super) fn selection(b: &mut Builder<'_>, condition: NodeId, x: NodeId, y: NodeId) -> Option<NodeId> {
    if let Some(truth) = b.graph.ty(condition).truth().or((x == y).then_some(true)) {
        return Some(if truth { x } else { y });
    }
    if let Some(opposite) = b.opposite_condition(condition) {
        return Some(b.pure(Op::Select, &[opposite, y, x]));
    }
    match (b.graph.kind(x), b.graph.integer(x)?, b.graph.integer(y)?) {
        (Kind::Int, 1, 0) if is_boolean(b, condition) => Some(condition),
        (Kind::Int, 0, 1) if is_boolean(b, condition) => Some(b.with_constant(Op::Xor, condition, 1)),
        _ => None,
    }
}

impl Builder<'_> {
    /// The simpler condition that `condition` negates, if it is a negation.
    pub(crate) fn opposite_condition(&self, condition: NodeId) -> Option<NodeId> {
        self.as_with_constant(Op::Xor, condition)
            .filter(|&(value, bit)| bit == 1 && is_boolean(self, value))
            .map(|(value, _)| value)
    }
}

fn is_boolean(b: &Builder<'_>, node: NodeId) -> bool {
    matches!(b.graph.ty(node), Type::Int(int) if int.kind() == Kind::Int && int.unsigned_range().1 <= 1)
}

fn widened_int(b: &Builder<'_>, node: NodeId) -> Option<NodeId> {
    b.as_unary(Op::Convert(Kind::Long), node).filter(|&value| b.graph.kind(value) == Kind::Int)
}
