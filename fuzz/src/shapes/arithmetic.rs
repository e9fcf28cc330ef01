//! Every operator, conversion and comparison.

use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "arithmetic",
    &[
        Shape::new(12, Ty::is_number, |s, ty| Some(combine(s, s.any(ty), s.any(ty)))).plain(),
        Shape::new(8, Ty::is_number, |s, ty| Some(combine(s, s.any(ty), s.literal(ty)))).plain(),
        Shape::new(2, Ty::is_number, |s, ty| Some(combine(s, s.literal(ty), s.any(ty)))).plain(),
        Shape::new(1, Ty::is_number, |s, ty| Some(-s.any(ty))).plain(),
        Shape::new(2, Ty::is_number, divide),
        Shape::new(4, Ty::is_integer, |s, ty| Some(shift(s, s.any(ty), distance(s, ty)))).plain(),
        Shape::new(4, Ty::is_primitive, convert).plain(),
        Shape::new(4, |ty| ty.promoted() != ty, |s, ty| Some(s.any(Int).to(ty))).plain(),
        Shape::new(2, |ty| ty == Boolean, |s, ty| Some(s.any(Test).to(ty))),
        Shape::new(3, Ty::is_value, |s, ty| s.earlier(ty)),
        Shape::new(16, Ty::is_test, compare).plain(),
    ],
)
.basic();

/// An operator that cannot throw.
pub fn combine(s: &Site, left: Node, right: Node) -> Node {
    match s.between(0..if left.ty.is_floating() { 5 } else { 9 }) {
        0 | 1 => left + right,
        2 | 3 => left - right,
        4 => left * right,
        5 => left & right,
        6 => left | right,
        _ => left ^ right,
    }
}

pub fn shift(s: &Site, value: Node, distance: Node) -> Node {
    match s.between(0..3) {
        0 => value << distance,
        1 => value >> distance,
        _ => value.unsigned_shift(distance),
    }
}

pub fn distance(s: &Site, ty: Ty) -> Node {
    match s.between(0..8) {
        0 => s.any(Int),
        1 => s.any(Int) & s.pick(&[7, 15, 31, 63]),
        2 => int(s.pick(&[0, 31, 32, 33, 63, 64, -1])),
        3 => int(s.pick(&[8, 16, 24])),
        4 | 5 => int(s.between(1..5)),
        _ => int(s.between(1..ty.bits())),
    }
}

/// A divisor that is not zero, unless the program dares.
pub fn divisor(s: &Site, ty: Ty) -> Node {
    if ty.is_floating() || s.dares() { s.any(ty) } else { s.any(ty) | 1 }
}

fn divide(s: &Site, ty: Ty) -> Option<Node> {
    Some(if s.one_in(2) { s.any(ty) / divisor(s, ty) } else { s.any(ty) % divisor(s, ty) })
}

fn convert(s: &Site, ty: Ty) -> Option<Node> {
    let from = if s.one_in(3) { s.pick(&[Byte, Char, Short, Int, Long, Float, Double]) } else { s.primitive() };
    (from != ty).then(|| s.any(from).to(ty))
}

fn compare(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.primitive().promoted();
    let right = match s.between(0..5) {
        0 => constant(ty, 0),
        1 | 2 => s.literal(ty),
        _ => s.any(ty),
    };
    Some(s.any(ty).compare(s.relation(), right))
}
