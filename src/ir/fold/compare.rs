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
    let fits_int = |constant: NodeId| b.graph.integer(constant).and_then(|value| i32::try_from(value).ok());
    match (widened_int(b, x).zip(fits_int(y)), fits_int(x).zip(widened_int(b, y))) {
        (Some((i, c)), _) => return Some(b.with_constant(Op::Cmp(cond), i, c.into())),
        (_, Some((c, j))) => {
            let c = b.int(c);
            return Some(b.compare(cond, c, j));
        }
        _ => {}
    }
    if cond == Cond::Eq { equality(b, x, y) } else { order(b, cond, x, y) }.or_else(|| of_selection(b, cond, x, y))
}

fn equality(b: &mut Builder<'_>, x: NodeId, y: NodeId) -> Option<NodeId> {
    if let Some(of_words) = super::intrinsics::mirror_comparison(b, x, y) {
        return Some(of_words);
    }
    if let (Op::ClassConst(_), Op::ClassConst(_)) = (b.graph.op(x), b.graph.op(y)) {
        return Some(b.int(0));
    }
    let (c, op) = (b.graph.integer(y)?, b.graph.op(x));
    match (c, op) {
        (0, _) if is_boolean(b, x) => Some(b.with_constant(Op::Xor, x, 1)),
        (1, _) if is_boolean(b, x) => Some(x),
        (0, Op::Sub | Op::Xor) => Some(b.compare(Cond::Eq, b.graph.input(x, 0), b.graph.input(x, 1))),
        _ => None,
    }
}

fn order(b: &mut Builder<'_>, cond: Cond, x: NodeId, y: NodeId) -> Option<NodeId> {
    let is_natural = |node: NodeId| b.graph.ty(node).as_int().is_some_and(|ty| ty.low() >= 0);
    let is_y = |node: NodeId| b.is_same_value(node, y);
    match (cond, b.graph.op(x), b.graph.inputs(x)) {
        // A remainder is less than its divisor.
        (_, Op::Rem, &[_, dividend, divisor]) if is_y(divisor) && is_natural(dividend) && is_natural(y) => {
            Some(b.int(1))
        }
        // z - 1 < y exactly if z <= y, unless the difference wraps. Both may then turn out to be ints.
        (Cond::Lt, Op::Add, &[z, c]) if b.graph.integer(c) == Some(-1) && b.graph.kind(x) == Kind::Long => {
            let is_far_from_least = b.graph.ty(z).as_int().is_some_and(|ty| ty.low() > i64::MIN);
            let is_greater = is_far_from_least.then(|| b.compare(Cond::Lt, y, z))?;
            Some(b.with_constant(Op::Xor, is_greater, 1))
        }
        // y - 1 is the last index, unless y is 0.
        (Cond::Below, Op::Add, &[z, c]) if is_y(z) && b.graph.integer(c) == Some(-1) => {
            let is_empty = b.with_constant(Op::Cmp(Cond::Eq), y, 0);
            Some(b.with_constant(Op::Xor, is_empty, 1))
        }
        _ => None,
    }
}

/// A comparison of a constant with a choice between two is the same choice between its outcomes.
fn of_selection(b: &mut Builder<'_>, cond: Cond, x: NodeId, y: NodeId) -> Option<NodeId> {
    let is_on_left = b.graph.op(x) == Op::Select;
    let (choice, constant) = if is_on_left { (x, y) } else { (y, x) };
    let (Op::Select, &[condition, first, second]) = (b.graph.op(choice), b.graph.inputs(choice)) else { return None };
    [constant, first, second].iter().all(|&node| b.graph.integer(node).is_some()).then(|| {
        let [first, second] = [first, second]
            .map(|value| if is_on_left { b.compare(cond, value, constant) } else { b.compare(cond, constant, value) });
        b.pure(Op::Select, &[condition, first, second])
    })
}

pub(super) fn selection(b: &mut Builder<'_>, condition: NodeId, x: NodeId, y: NodeId) -> Option<NodeId> {
    if let Some(truth) = b.graph.ty(condition).truth().or((x == y).then_some(true)) {
        return Some(if truth { x } else { y });
    }
    if let Some(opposite) = b.opposite_condition(condition) {
        return Some(b.pure(Op::Select, &[opposite, y, x]));
    }
    // The lesser or the greater of two ints, or the magnitude of one.
    if let Some([left, right]) = b.as_binary(Op::Cmp(Cond::Lt), condition).filter(|_| b.graph.kind(x) == Kind::Int) {
        if [x, y] == [left, right] || [x, y] == [right, left] {
            return Some(b.pure(if x == left { Op::Min } else { Op::Max }, &[x, y]));
        } else if y == left && b.graph.integer(right) == Some(0) && b.as_binary(Op::Sub, x) == Some([right, y]) {
            return Some(b.pure(Op::Abs, &[y]));
        }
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
