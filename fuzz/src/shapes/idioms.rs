//! The expressions that rewrite rules look for, and their near misses.

use super::arithmetic::{combine, distance, shift};
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "idioms",
    &[
        Shape::new(4, Ty::is_number, divide_by_constant).plain(),
        Shape::new(4, Ty::is_integer, |s, ty| Some(narrow(s, ty))).plain(),
        Shape::new(3, Ty::is_integer, shift_twice).plain(),
        Shape::new(2, Ty::is_integer, rotate).plain(),
        Shape::new(4, Ty::is_number, chain_constants).plain(),
        Shape::new(4, Ty::is_number, share_operand).plain(),
        Shape::new(3, Ty::is_number, select).plain(),
        Shape::new(2, Ty::is_integer, trick).plain(),
        Shape::new(5, Ty::is_integer, |s, ty| Some(use_ranges(s, ty))).plain(),
        Shape::new(8, Ty::is_test, test_range),
        Shape::new(3, Ty::is_statement, overflow_into_sign),
        Shape::new(1, Ty::is_int, three_way),
        Shape::new(1, Ty::is_number, widen_and_narrow).plain(),
    ],
);

fn divide_by_constant(s: &Site, ty: Ty) -> Option<Node> {
    let dividend = if ty.is_integer() && s.one_in(2) { narrow(s, ty) } else { s.any(ty) };
    let divisor = Some(s.literal(ty)).filter(|divisor| *divisor != constant(ty, 0) || s.dares())?;
    Some(match s.between(0..5) {
        0 | 1 => dividend / divisor,
        2 | 3 => dividend % divisor,
        _ => dividend.clone() - dividend / divisor.clone() * divisor,
    })
}

/// A value with a small range or some known bits. Inputs reach both ends of that range.
pub fn narrow(s: &Site, ty: Ty) -> Node {
    let value = s.any(ty);
    match s.between(0..9) {
        0 => value & s.pick(&[1, 3, 7, 15, 255]),
        1 => value & s.literal(ty),
        2 => value | s.pick(&[-2, -4, -8, -256]),
        3 => value >> (ty.bits() - s.between(1..5)),
        4 => value.unsigned_shift(ty.bits() - s.between(1..5)),
        5 => value % s.pick(&[2, 3, 5, 8, -3]),
        6 => value.to(s.pick(&[Byte, Char, Short, Int])).to(ty),
        7 => (value & 3) + s.literal(ty),
        _ => choose(s.any(Test), s.literal(ty), s.literal(ty)),
    }
}

/// An operator on narrow values, whose result the compiler has a range for.
fn use_ranges(s: &Site, ty: Ty) -> Node {
    let left = narrow(s, ty);
    let right = if s.one_in(2) { narrow(s, ty) } else { constant(ty, s.between(-4..9)) };
    match s.between(0..10) {
        0 | 1 => shift(s, left, right.to(Int)),
        2 => left / (right | 1),
        3 => left % (right | 1),
        4 => call_static(MATH, s.pick(&["min", "max"]), ty, [left, right]),
        5 => call_static(MATH, "abs", ty, [left]),
        _ => combine(s, left, right),
    }
}

/// Compares near the ends of a range, where a range that is off by one folds the wrong way.
fn test_range(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.integer_type();
    let value = if s.one_in(2) { narrow(s, ty) } else { use_ranges(s, ty) };
    let power = 1_i64 << s.pick(&[0, 1, 1, 2, 2, 3, 3, 4, 7, 8, 15, 16]);
    Some(value.compare(s.relation(), power * s.pick(&[1, 1, -1]) + s.between(-1..=1)))
}

/// An operator that overflows only at the very end of its type, and a use that depends on the sign of its result.
fn overflow_into_sign(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.integer_type();
    let (least, greatest) = ty.range();
    let value = if s.one_in(2) { s.operand(ty) << (ty.bits() - s.between(1..3)) } else { s.operand(ty) };
    let result = match s.between(0..6) {
        0 | 1 => call_static(MATH, "abs", ty, [value]),
        2 => -(value | least),
        3 => (value | least) / -1,
        4 => (value | least) - 1,
        _ => (!value & greatest) + 1,
    };
    Some(s.observe(match s.between(0..4) {
        0 => result.compare(s.pick(&[Lt, Ge, Gt]), 0),
        1 => result >> (ty.bits() - 1),
        2 => result % s.pick(&[3, 4]),
        _ => result.to(Long) / 4,
    }))
}

fn shift_twice(s: &Site, ty: Ty) -> Option<Node> {
    let first = distance(s, ty);
    let second = if s.one_in(2) { first.clone() } else { distance(s, ty) };
    let inner = shift(s, s.any(ty), first);
    Some(shift(s, if s.one_in(3) { combine(s, inner, s.literal(ty)) } else { inner }, second))
}

fn rotate(s: &Site, ty: Ty) -> Option<Node> {
    let (value, left) = (s.operand(ty), distance(&s.shallow(), ty));
    let right = if s.one_in(3) { -left.clone() } else { int(s.pick(&[ty.bits(), ty.bits(), 32, 31])) - left.clone() };
    let high = value.clone() << left;
    let low = if s.one_in(6) { value >> right } else { value.unsigned_shift(right) };
    Some(if s.one_in(3) { combine(s, high, low) } else { high | low })
}

fn chain_constants(s: &Site, ty: Ty) -> Option<Node> {
    let link = |value| if s.one_in(4) { combine(s, s.literal(ty), value) } else { combine(s, value, s.literal(ty)) };
    Some(if s.one_in(3) { combine(s, link(s.any(ty)), link(s.any(ty))) } else { link(link(s.any(ty))) })
}

/// Such as `(a + b) - a` and `a * b + a * c`.
fn share_operand(s: &Site, ty: Ty) -> Option<Node> {
    let pool = [s.operand(ty), s.operand(ty), s.leaf(ty)];
    let term = || match s.between(0..6) {
        0 | 1 => s.pick(&pool),
        2 => -s.pick(&pool),
        _ => combine(s, s.pick(&pool), s.pick(&pool)),
    };
    Some(combine(s, term(), term()))
}

/// Minimum, maximum, absolute value and the like, spelled with a condition.
fn select(s: &Site, ty: Ty) -> Option<Node> {
    let (a, b) = (s.operand(ty), if s.one_in(2) { s.leaf(ty) } else { constant(ty, 0) });
    let test = a.clone().compare(s.relation(), b.clone());
    let (then, otherwise) = match s.between(0..5) {
        0 | 1 => (a, b),
        2 => (-a.clone(), a),
        3 => (a.clone() + s.between(-1..=1), a),
        _ => (constant(ty, s.between(-1..=2)), constant(ty, 0)),
    };
    Some(if s.one_in(2) { choose(test, then, otherwise) } else { choose(test, otherwise, then) })
}

fn trick(s: &Site, ty: Ty) -> Option<Node> {
    let value = s.operand(ty);
    let x = || value.clone();
    Some(match s.between(0..8) {
        0 => x() & (x() - 1),
        1 => x() & -x(),
        2 => x() ^ (x() - 1),
        3 => !x() & s.any(ty),
        4 => !x() + s.leaf(ty),
        5 => (x() ^ (x() >> -1)) - (x() >> -1),
        6 => x() * ((1 << s.between(1..6)) + s.between(-1..=1)),
        _ => x() + (s.any(ty) << s.between(0..5)) + s.literal(ty),
    })
}

/// `lcmp` and its kin as values, which `javac` always follows with a branch.
fn three_way(s: &Site, _: Ty) -> Option<Node> {
    let (ty, code) =
        s.pick(&[(Long, "lcmp"), (Float, "fcmpl"), (Float, "fcmpg"), (Double, "dcmpl"), (Double, "dcmpg")]);
    Some(operation(Int, format!("{code}($0, $1)"), code, [s.any(ty), s.any(ty)]))
}

fn widen_and_narrow(s: &Site, ty: Ty) -> Option<Node> {
    let other = s.pick(&[Int, Long, Long, Float, Double]);
    let value = if s.one_in(3) { s.any(ty).to(other) } else { combine(s, s.any(ty).to(other), s.leaf(ty).to(other)) };
    Some(value.to(ty))
}
