//! Tests that earlier tests settle, or nearly do.

use super::arithmetic::combine;
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "conditions",
    &[
        Shape::new(6, Ty::is_test, |s, _| s.earlier(Test)),
        Shape::new(4, Ty::is_test, between),
        Shape::new(2, Ty::is_test, unsigned),
        Shape::new(2, Ty::is_test, offset),
        Shape::new(2, Ty::is_test, test_bits),
        Shape::new(3, Ty::is_test, test_selection),
        Shape::new(5, Ty::is_statement, implied),
        Shape::new(3, Ty::is_statement, test_phi),
        Shape::new(2, Ty::is_statement, guarded_division),
    ],
);

fn between(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.integer_type();
    let (value, low) = (s.operand(ty), if s.one_in(2) { 0 } else { s.integer(ty) });
    let high = if s.one_in(2) { s.any(ty) } else { constant(ty, low.wrapping_add(s.between(-1..20))) };
    let (above, below) = (value.clone().compare(s.pick(&[Ge, Gt]), low), value.compare(s.pick(&[Lt, Le]), high));
    Some(if s.one_in(2) { above.and(below) } else { (!below).or(!above) })
}

fn unsigned(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.integer_type();
    let (a, b, least) = (s.any(ty), s.any(ty), ty.range().0);
    Some(match s.between(0..3) {
        0 => (a + least).compare(s.relation(), b + least),
        1 => (a ^ least).compare(s.relation(), b ^ least),
        _ => call_static(ty.boxed(), s.pick(&["compareUnsigned", "compare"]), Int, [a, b]).compare(s.relation(), 0),
    })
}

/// Comparisons that would be simpler if nothing overflowed.
fn offset(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.primitive().promoted();
    let (a, b) = (s.operand(ty), s.leaf(ty));
    Some(match s.between(0..4) {
        0 => (a.clone() + b).compare(s.relation(), a),
        1 => (a - b).compare(s.relation(), 0),
        2 => (a + s.literal(ty)).compare(s.relation(), s.literal(ty)),
        _ => a.to(Long).compare(s.relation(), s.literal(Long)),
    })
}

fn test_bits(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.integer_type();
    let mask = if s.one_in(3) { constant(ty, 1) << s.leaf(Int) } else { s.literal(ty) };
    Some((s.any(ty) & mask.clone()).compare(s.relation(), if s.one_in(3) { mask } else { constant(ty, 0) }))
}

fn test_selection(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.primitive();
    let (first, second) = (s.literal(ty), s.leaf(ty));
    Some(choose(s.any(Test), first.clone(), second).compare(s.relation(), first))
}

/// Tests of one value against neighbouring bounds, nested and in sequence.
fn implied(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.primitive().promoted();
    let (value, other, near) =
        (s.operand(ty), s.operand(ty), if s.one_in(3) { s.integer(ty) } else { s.between(-2..9) });
    let is_constant = !s.one_in(3);
    let test = || match is_constant {
        true => value.clone().compare(s.relation(), near.wrapping_add(s.between(-1..=1))),
        false if s.one_in(3) => other.clone().compare(s.relation(), value.clone()),
        false => value.clone().compare(s.relation(), other.clone()),
    };
    let mark = || s.observe(combine(s, value.clone(), s.literal(ty)));
    let inner = || choose(test(), mark(), s.observe(s.literal(Int)));
    Some(block([choose(test(), block([s.statements(), inner()]), inner()), inner()]))
}

/// A flag that one branch sets and the next one tests.
fn test_phi(s: &Site, _: Ty) -> Option<Node> {
    let flag = s.temporary(s.integer_type());
    let arm = || {
        block([s.statements(), flag.set(if s.one_in(4) { s.any(flag.ty) } else { constant(flag.ty, s.between(0..3)) })])
    };
    let first = choose(s.any(Test), arm(), arm());
    Some(block([
        first,
        choose(flag.get().compare(s.relation(), s.between(0..3)), s.statements(), s.observe(flag.get())),
    ]))
}

/// The division must not rise above its test.
fn guarded_division(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.integer_type();
    let (dividend, divisor) = (s.operand(ty), s.operand(ty) & s.pick(&[-1, 1, 3]));
    let result = if s.one_in(2) { dividend / divisor.clone() } else { dividend % divisor.clone() };
    Some(when(divisor.compare(s.pick(&[Ne, Gt]), 0), s.observe(result)))
}
