//! Loops with counters of every integral type, up to the limits of that type and past them.

use super::prelude::*;
use crate::tree::Local;

pub const FAMILY: Family = Family::new(
    "loops",
    &[
        Shape::new(10, Ty::is_statement, |s, _| counted(s, s.pick(&[1, 3, 3, 7, 7, 15, 63]), body)),
        Shape::new(2, Ty::is_statement, |s, _| counted(s, s.pick(&[7, 31, 127]), closed_form)),
        Shape::new(4, Ty::is_statement, |s, _| counted(s, 2047, body)),
        Shape::new(3, Ty::is_statement, wrapping),
        Shape::new(1, Ty::is_statement, triangular),
        Shape::new(1, Ty::is_statement, halving),
    ],
);

/// Statements that may `continue`, and that favour the counter.
pub fn body(s: &Site, counter: Local) -> Node {
    let mut s = s.clone();
    s.favourites.extend([counter.get(), counter.get().to(counter.ty.promoted())]);
    s.labelled(|s| s.statements())
}

/// A body that leaves nothing for the loop to do.
fn closed_form(s: &Site, counter: Local) -> Node {
    let Some(sum) = s.variable(s.integer_type()) else { return block([]) };
    s.pick(&[
        block([]),
        sum.advance(s.integer(Byte)),
        sum.set(sum.get() + counter.get()),
        sum.set(counter.get().to(sum.ty)),
    ])
}

/// A loop of up to `mask` trips, where `mask` is one less than a power of two. Its counter never overflows.
pub fn counted(s: &Site, mask: i64, body: impl FnOnce(&Site, Local) -> Node) -> Option<Node> {
    let inner = s.looping(mask / 2 + 1)?;
    let ty = s.pick(&[Int, Int, Int, Int, Long, Long, Short, Char, Byte]);
    (mask <= ty.range().1).then_some(())?;
    let (counter, trips, wide) = (s.temporary(ty), s.temporary(Int), ty.promoted());
    let (least, greatest) = ty.range();
    let widest = greatest / (mask + 1);
    let size = s.pick(&[1, 1, 1, 1, 2, 3, 4, 7, 1000, widest]).min(widest).max(1);
    let (stride, span) = (if s.one_in(3) { -size } else { size }, size * mask);
    // The counter starts at `low` or ends at `low + span`, or the reverse, and takes one more step at most.
    let low = s.pick(&[0, 0, 0, s.between(-9..9), least, greatest]).min(greatest - span - size * i64::from(stride > 0));
    let low = low.max(least + size * i64::from(stride < 0));
    let (first, last) = if stride > 0 { (low, low + span) } else { (low + span, low) };
    let (setup, length) = match s.between(0..3) {
        0 => (block([]), constant(wide, s.between(mask / 2..=mask) * stride)),
        _ if stride == 1 => (trips.set(s.any(Int).bounded(mask)), trips.get().to(wide)),
        _ => (trips.set(s.any(Int).bounded(mask)), trips.get().to(wide) * stride),
    };
    let (start, limit) = match s.one_in(3) {
        true => (constant(wide, last) - length, constant(wide, last)),
        false => (constant(wide, first), length + first),
    };
    let relation = s.pick(if stride > 0 { &[Lt, Lt, Le, Ne] } else { &[Gt, Gt, Ge, Ne] });
    let (start, step) = (counter.set(start.to(ty)), counter.advance(stride));
    let test = counter.get().compare(relation, limit);
    let whole = inner.labelled(|inner| match relation != Ne && s.one_in(4) {
        true => {
            let kids = [start.frozen(), test.frozen(), step.frozen(), body(inner, counter)];
            form(Void, "$0do {\n$3$2} while ($1)", "$0, @head:, $3, $2, if $1 @head", kids)
        }
        false => repeat(start, test, step, body(inner, counter)),
    });
    Some(block([setup, whole, if s.one_in(3) { s.observe(counter.get()) } else { block([]) }]))
}

/// Any start, limit and stride, so the counter may overflow. A second counter ends the loop.
fn wrapping(s: &Site, _: Ty) -> Option<Node> {
    let trips = s.between(2..12);
    let inner = s.looping(trips)?;
    let ty = s.pick(&[Int, Int, Long, Short, Char, Byte]);
    let (counter, first, limit, fuel) =
        (s.temporary(ty), s.temporary(ty), s.temporary(ty.promoted()), s.temporary(Int));
    let stride = s.pick(&[1, 2, 3, 5, s.integer(ty)]).wrapping_mul(s.pick(&[1, -1]));
    let edge = if stride > 0 { ty.range().1 } else { ty.range().0 };
    let near = |reach: i64| match s.one_in(4) {
        true => s.any(ty),
        false => (constant(ty, edge) - (s.operand(Int) & reach) * stride.signum()).to(ty),
    };
    let setup = block([first.set(near(15)), limit.set(near(3).to(limit.ty))]);
    let relation = s.pick(if stride > 0 { &[Lt, Le, Ne] } else { &[Gt, Ge, Ne] });
    let test = counter.get().compare(relation, limit.get()).and(fuel.get().compare(Lt, trips));
    let (start, step) =
        (block([counter.set(first.get()), fuel.set(int(0))]), block([counter.advance(stride), fuel.advance(1)]));
    Some(block([
        setup,
        inner.labelled(|inner| repeat(start, test, step, body(inner, counter))),
        s.observe(counter.get()),
    ]))
}

fn triangular(s: &Site, _: Ty) -> Option<Node> {
    let (size, row, column) = (s.between(2..9), s.temporary(Int), s.temporary(Int));
    let mut inner = s.looping(size * size / 2)?;
    inner.favourites.push(row.get());
    let (start, limit) = if s.one_in(2) { (int(0), row.get()) } else { (row.get(), int(size)) };
    Some(inner.labelled(|inner| {
        let columns =
            repeat(column.set(start), column.get().compare(Lt, limit), column.advance(1), body(inner, column));
        repeat(row.set(int(0)), row.get().compare(Lt, size), row.advance(1), columns)
    }))
}

/// A loop that is not counted.
fn halving(s: &Site, _: Ty) -> Option<Node> {
    let (inner, ty) = (s.looping(8)?, s.integer_type());
    let (first, rest) = (s.temporary(ty), s.temporary(ty));
    let step = rest.set(rest.get().unsigned_shift(ty.bits() / 8));
    let whole = repeat(rest.set(first.get()), rest.get().compare(Ne, 0), step, body(&inner, rest));
    Some(block([first.set(s.any(ty)), whole]))
}
