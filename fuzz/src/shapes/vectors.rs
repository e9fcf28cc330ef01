//! Loops with nothing in them but what a vector unit can mostly do, on arrays that may be the same.

use super::arithmetic::{combine, shift};
use super::array_loops::{arrays, reduce, shortest};
use super::control::leave;
use super::prelude::*;
use crate::tree::Local;

pub const FAMILY: Family = Family::new("vectors", &[Shape::new(20, Ty::is_statement, elementwise)]);

/// A loop in which `round` goes from 0 or 1 up to `count`, or back, and each array has `scale * count + reach` elements.
struct Lanes {
    arrays: Vec<Local>,
    round: Node,
    /// An induction variable of its own that is `scale * round`.
    scaled: Local,
    count: Local,
    scale: i64,
    reach: i64,
    /// An offset that is not a constant.
    shift: Local,
}

impl Lanes {
    fn index(&self, s: &Site) -> Node {
        let start = match s.between(0..12) {
            0 | 1 if self.scale > 1 => self.round.clone() * self.scale + s.between(0..self.scale),
            2 => self.scaled.get(),
            3 => self.count.get() - 1 - self.round.clone(),
            4 if s.one_in(3) => int(0),
            _ => self.round.clone(),
        };
        match s.between(0..8) {
            0 => start + self.shift.get(),
            1 => start + s.between(0..=self.reach),
            2 if s.dares() => start + s.late().to(Int).bounded(1) * s.pick(&[-1, 9]),
            _ => start,
        }
    }

    fn element(&self, s: &Site) -> Place {
        Place::element(s.pick(&self.arrays).get(), self.index(s))
    }

    fn test(&self, s: &Site, depth: u32) -> Node {
        let ty = self.element(s).ty.promoted();
        let other = if s.one_in(2) { s.literal(ty) } else { self.value(s, ty, depth) };
        let test = self.value(s, ty, depth).compare(s.relation(), other);
        match s.between(0..8) {
            0 => test.and(self.test(s, 0)),
            1 => test.or(self.test(s, 0)),
            _ => test,
        }
    }

    fn value(&self, s: &Site, ty: Ty, depth: u32) -> Node {
        let operand = || self.value(s, ty, depth - 1);
        let boxed = Class(if ty == Long { "java/lang/Long" } else { "java/lang/Integer" });
        match s.between(if depth == 0 { 0..6 } else { 0..22 }) {
            0..4 => self.element(s).get().to(ty),
            4 if s.one_in(2) => self.round.clone().to(ty),
            4 | 5 => s.leaf(ty),
            6 => call_static(MATH, s.pick(&["min", "max"]), ty, [operand(), operand()]),
            7 => call_static(MATH, "abs", ty, [operand()]),
            8 | 9 => operand().to(s.primitive()).to(ty),
            10 | 11 => choose(self.test(s, depth - 1), operand(), operand()),
            12..15 if ty.is_floating() => match s.between(0..4) {
                0 => -operand(),
                1 => operand() / operand(),
                _ => {
                    call_static(MATH, s.pick(&["sqrt", "floor", "ceil", "rint"]), Double, [operand().to(Double)]).to(ty)
                }
            },
            12 | 13 => shift(s, operand(), int(s.pick(&[1, 3, 7, 8, 9, 15, 16, 24, 31, 32, 63]))),
            14 => shift(s, operand(), self.value(s, Int, 0)),
            15 if ty.is_integer() => operand() & s.pick(&[0xff, 0xffff, 0x7f, 1]),
            16 if ty.is_integer() => match s.between(0..4) {
                0 => call_static(boxed, "reverseBytes", ty, [operand()]),
                1 => call_static(boxed, "rotateLeft", ty, [operand(), s.leaf(Int)]),
                2 => operand() / s.pick(&[2, 7, -10]),
                _ => {
                    let name = s.pick(&["bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros"]);
                    call_static(boxed, name, Int, [operand()]).to(ty)
                }
            },
            _ => combine(s, operand(), operand()),
        }
    }

    fn store(&self, s: &Site, target: &Place) -> Node {
        target.set(self.value(s, target.ty.promoted(), s.pick(&[0, 1, 1, 2, 2])).to(target.ty))
    }

    fn statement(&self, s: &Site) -> Option<Node> {
        let target = self.element(s);
        let term = || self.value(s, target.ty.promoted(), s.pick(&[0, 1]));
        Some(match s.between(0..14) {
            0..3 => reduce(s, term())?,
            3 => when(self.test(s, 0), reduce(s, term())?),
            4 => {
                let (extreme, candidate) = (s.variable(s.integer_type())?, target.get());
                let candidate = candidate.to(extreme.ty);
                when(candidate.clone().compare(s.pick(&[Lt, Le, Gt, Ge]), extreme.get()), extreme.set(candidate))
            }
            5 => when(self.test(s, 0), self.store(s, &target)),
            6 => when(term().compare(Eq, s.leaf(target.ty.promoted())), leave(s)?),
            7 if self.scale > 1 => {
                let (array, turn) = (s.pick(&self.arrays), s.between(0..self.scale));
                let member = |place: i64| Place::element(array.get(), self.scaled.get() + (place + turn) % self.scale);
                block(Vec::from_iter((0..self.scale).map(|place| self.store(s, &member(place)))))
            }
            _ => self.store(s, &target),
        })
    }
}

fn elementwise(s: &Site, _: Ty) -> Option<Node> {
    let scale = s.pick(&[1, 1, 1, 2, 2, 3, 4]);
    let mut inner = s.looping(s.length / scale / 2 + 1)?;
    inner.is_plain = true;
    let (counter, origin) = if s.one_in(6) { (s.temporary(Long), s.integer(Int) << 8) } else { (s.temporary(Int), 0) };
    let round = if counter.ty == Long { (counter.get() - origin).to(Int) } else { counter.get() };
    let (scaled, count, shift) = (s.temporary(Int), s.temporary(Int), s.temporary(Int));
    let lanes = Lanes { arrays: arrays(s)?, round, scaled, count, scale, reach: s.pick(&[0, 0, 1, 3, 7]), shift };
    let mut setup = Vec::from_iter(lanes.arrays.iter().map(|array| array.set(s.receiver(array.ty))));
    let rounds = (shortest(&lanes.arrays)? - lanes.reach) / scale;
    let rounds = if s.one_in(3) { (rounds.frozen() - s.operand(Int).bounded(31)).rigid() } else { rounds.frozen() };
    setup.extend([count.set(rounds), shift.set(s.operand(Int).bounded(lanes.reach))]);

    let counted = |round: Node| round.to(counter.ty) + origin;
    let (first, test, step) = match s.one_in(4) {
        true => (count.get() - 1, counter.get().compare(Ge, counted(int(0))), -1),
        false => (int(s.between(0..2)), counter.get().compare(Lt, counted(count.get())), 1),
    };
    let start = block([counter.set(counted(first.clone())), scaled.set(first * scale)]);
    setup.push(inner.labelled(|inner| {
        let body = Vec::from_iter((0..s.pick(&[1, 1, 1, 2, 2, 3])).filter_map(|_| lanes.statement(inner)));
        repeat(start, test, block([counter.advance(step), scaled.advance(step * scale)]), block(body))
    }));
    setup.push(s.observe(counter.get() + scaled.get()));
    Some(block(setup))
}
