//! Loops over arrays, of the kinds that range check elimination, unswitching, peeling and unrolling transform.

use super::arithmetic::combine;
use super::control::{leave, rarely};
use super::prelude::*;
use crate::tree::Local;

pub const FAMILY: Family = Family::new("array_loops", &[Shape::new(14, Ty::is_statement, sweep)]);

/// A loop in which `scale * counter + offset` indexes each of `arrays`, for offsets up to `reach`.
struct Sweep {
    arrays: Vec<Local>,
    counter: Local,
    scale: i64,
    reach: i64,
    /// An offset that is not a constant.
    shift: Local,
    /// The shortest array's length.
    length: Local,
    /// Is 1 in the first round, and then 0.
    flag: Local,
}

impl Sweep {
    fn element(&self, s: &Site) -> Place {
        let counter = self.counter.get();
        let scaled = if self.scale == 1 { counter } else { counter * self.scale };
        let index = match s.between(0..8) {
            0 => scaled + self.shift.get(),
            1 if s.one_in(2) => (self.length.get() - 1).to(self.counter.ty) - scaled,
            2 if s.dares() => scaled + s.pick(&[-1, 1, self.reach + 1, i32::MAX.into()]),
            3..6 if self.reach > 0 => scaled + s.between(0..=self.reach),
            _ => scaled,
        };
        Place::element(s.pick(&self.arrays).get(), index.to(Int))
    }

    fn statement(&self, s: &Site) -> Option<Node> {
        let target = self.element(s);
        let value = |ty: Ty| s.any(ty.promoted()).to(ty);
        Some(match s.between(0..22) {
            0..4 => target.set(value(target.ty)),
            4 | 5 => target.set(combine(s, target.get(), s.any(target.ty.promoted())).to(target.ty)),
            6 => target.set(s.pick(&[s.leaf(target.ty), self.element(s).get().to(target.ty)])),
            7 => when(s.any(Test), target.set(value(target.ty))),
            8..11 => reduce(s, target.get())?,
            11 => when(s.any(Test), reduce(s, target.get())?),
            12 => when(target.get().compare(s.pick(&[Eq, Eq, Gt]), s.leaf(target.ty)), leave(s)?),
            13 | 14 => choose(self.shift.get().compare(s.relation(), 1), self.statement(s)?, self.statement(s)?),
            15 => when(self.flag.get().compare(s.pick(&[Eq, Ne]), 0), self.statement(s)?),
            16..19 => {
                let element = Place::element(s.pick(&self.arrays).get(), self.shift.get());
                let cell = if s.one_in(2) { element } else { s.global(target.ty) };
                let old = if s.one_in(4) { s.leaf(cell.ty) } else { cell.get() };
                cell.set(combine(s, old, target.get().to(cell.ty)).to(cell.ty))
            }
            20 => {
                let array = s.pick(&self.arrays);
                let near =
                    || Place::element(array.get(), self.counter.get().to(Int) + s.between(0..=self.reach.min(1)));
                near().set(combine(s, near().get(), target.get().to(near().ty)).to(near().ty))
            }
            19 => {
                // The check of an index before the array's start, behind a test that keeps it from failing.
                let before = Place::element(s.pick(&self.arrays).get(), self.counter.get().to(Int) - 2);
                when(self.counter.get().compare(Gt, 1), reduce(s, before.get())?)
            }
            _ => {
                let mut s = s.clone();
                s.is_plain = false;
                if s.one_in(2) { s.statements() } else { when(rarely(&s), s.statements()) }
            }
        })
    }
}

/// Variables for a few arrays of numbers, most of one type.
pub fn arrays(s: &Site) -> Option<Vec<Local>> {
    let is_primitive_array = |ty: Ty| ty.element().is_some_and(Ty::is_primitive);
    let first = s.ty(is_primitive_array)?;
    let others = (0..s.between(0..3)).filter_map(|_| if s.one_in(3) { s.ty(is_primitive_array) } else { Some(first) });
    Some([first].into_iter().chain(others).map(|ty| s.temporary(ty)).collect())
}

pub fn shortest(arrays: &[Local]) -> Option<Node> {
    arrays.iter().map(|array| array.get().length()).reduce(|a, b| call_static(MATH, "min", Int, [a, b]))
}

pub fn reduce(s: &Site, element: Node) -> Option<Node> {
    let total = s.variable(element.ty.promoted()).filter(|_| !s.one_in(4)).or_else(|| s.variable(s.primitive()))?;
    let ty = total.ty.promoted();
    let term = if s.one_in(2) { element.to(ty) } else { combine(s, element.to(ty), s.any(ty)) };
    let next = match s.between(0..6) {
        0 | 1 => total.get() + term,
        2 => call_static(MATH, s.pick(&["min", "max"]), ty, [total.get().to(ty), term]),
        3 => total.get() * 31 + term,
        _ => combine(s, total.get(), term),
    };
    Some(block([total.set(next.to(total.ty))]))
}

fn sweep(s: &Site, _: Ty) -> Option<Node> {
    let (stride, scale) = (s.pick(&[1, 1, 1, 1, 1, 2, 3, 4]), s.pick(&[1, 1, 1, 1, 1, 2, 3]));
    let mut inner = s.looping(s.length / (stride * scale) / 2 + 1)?;
    let sweep = Sweep {
        arrays: arrays(s)?,
        counter: s.temporary(s.pick(&[Int, Int, Int, Int, Int, Long, Short])),
        scale,
        reach: s.pick(&[0, 0, 1, 1, 3, 7]),
        shift: s.temporary(Int),
        length: s.temporary(Int),
        flag: s.temporary(Int),
    };
    let Sweep { counter, shift, length, reach, flag, .. } = sweep;
    let mut setup = Vec::from_iter(sweep.arrays.iter().map(|array| array.set(s.receiver(array.ty))));
    let (low, high) = (s.temporary(Int), s.temporary(Int));
    let end = (length.get() - reach) / scale;
    setup.extend([
        length.set(shortest(&sweep.arrays)?.frozen()),
        shift.set(s.operand(Int) & reach),
        flag.set(int(1)),
        low.set(match s.between(0..6) {
            0 => s.operand(Int).bounded(7),
            1 if s.dares() => s.late().to(Int).bounded(1) * -1,
            1 => int(s.between(1..4)),
            _ => int(0),
        }),
        high.set(match s.between(0..5) {
            0 => (end.frozen() - s.operand(Int).bounded(15)).rigid(),
            1 if s.dares() || s.one_in(4) => (end.frozen() + s.late().to(Int).bounded(1)).rigid(),
            _ => end.frozen(),
        }),
    ]);
    let (start, test, step) = match s.between(0..6) {
        0 => (high.get() - 1, counter.get().compare(Ge, low.get()), -stride),
        1 => (low.get(), counter.get().compare(Le, high.get() - 1), stride),
        _ => (low.get(), counter.get().compare(Lt, high.get()), stride),
    };
    inner.is_plain = true;
    inner.favourites.extend((0..4).map(|_| sweep.element(s).get()).chain([counter.get()]));
    setup.push(inner.labelled(|inner| {
        let body = Vec::from_iter((0..s.pick(&[1, 1, 1, 2, 2, 3])).filter_map(|_| sweep.statement(inner)));
        repeat(counter.set(start.to(counter.ty)), test, block([counter.advance(step), flag.set(int(0))]), block(body))
    }));
    setup.extend(s.one_in(3).then(|| s.observe(counter.get())));
    Some(block(setup))
}
