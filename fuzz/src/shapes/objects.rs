//! Objects and small arrays that escape on some paths, merge, nest and go round loops.

use super::control::rarely;
use super::loops::counted;
use super::memory::{element, field, load};
use super::prelude::*;
use crate::tree::Local;

pub const FAMILY: Family = Family::new(
    "objects",
    &[
        Shape::new(14, |ty| ty == CELL || ty == OBJECT || ty.is_array(), fresh),
        Shape::new(12, Ty::is_statement, life),
        Shape::new(3, Ty::is_statement, publish),
        Shape::new(2, Ty::is_statement, |s, _| Some(when(rarely(s), escape(s, s.operand(s.ty(Ty::is_reference)?))))),
        Shape::new(2, Ty::is_statement, |_, _| Some(call_static(HARNESS, "churn", Void, []))),
        Shape::new(2, Ty::is_statement, grow_old),
        Shape::new(3, Ty::is_test, identical),
        Shape::new(1, Ty::is_int, through_record),
        Shape::new(1, Ty::is_statement, matrix),
    ],
);

/// A new `Cell` or array.
pub fn fresh(s: &Site, ty: Ty) -> Option<Node> {
    let small = s.shallow();
    if let Some(element) = ty.element() {
        let length = match s.between(0..4) {
            _ if s.dares() => choose(s.late(), int(-1), int(MIN_LENGTH)).frozen(),
            0 => (s.any(Int).bounded(s.pick(&[3, 15])) + int(MIN_LENGTH).rigid()).rigid(),
            _ => int(MIN_LENGTH + s.between(0..3)),
        };
        return new_array(element, length);
    }
    let cell = match s.between(0..8) {
        0 | 1 => instantiate(CELL, "fuzz/Cell", []),
        2 => instantiate(CELL, "fuzz/SubCell", []),
        3 => s.operand(CELL).call("plus", CELL, [small.any(Int)]),
        4 => s.operand(CELL).call("copy", CELL, []),
        _ => instantiate(CELL, "fuzz/Cell", [small.any(Int), small.any(Long), small.any(CELL)]),
    };
    Some(cell.to(ty))
}

pub fn escape(s: &Site, object: Node) -> Node {
    match s.one_in(2) {
        true => call_static(HARNESS, "escape", Void, [object.to(OBJECT)]),
        false => s.global(object.ty).set(object),
    }
}

fn part(s: &Site, object: Local) -> Option<Place> {
    if object.ty == CELL {
        field(s, object.get(), s.pick(&[Int, Long, CELL, s.primitive()]))
    } else {
        Some(element(s, object.get()))
    }
}

/// One thing that happens to one of some young objects.
fn event(s: &Site, objects: &[Local]) -> Option<Node> {
    let (object, other) = (s.pick(objects), s.pick(objects));
    let part = part(s, object)?;
    let events = |s: &Site| block(Vec::from_iter((0..2).filter_map(|_| event(s, objects))));
    Some(match s.between(0..16) {
        0..3 => part.set(s.any(part.ty)),
        3 | 4 => s.observe(load(s, &part)),
        5 => when(s.any(Test), part.set(s.leaf(part.ty))),
        6 => when(rarely(s), escape(s, object.get())),
        7 => when(s.any(Test), object.set(if s.one_in(2) { fresh(s, object.ty)? } else { s.operand(object.ty) })),
        8 => field(s, (object.ty == CELL).then(|| object.get())?, CELL)?.set(other.get()),
        9 => s.observe(object.get().compare(Eq, other.get())),
        10 => counted(s, 3, |s, _| block([events(s), fresh(s, object.ty).map_or(block([]), |next| object.set(next))]))?,
        11 => counted(s, 3, |s, _| events(s))?,
        12 => when(s.late(), s.observe(s.leaf(Int))),
        13 => {
            let maybe = s.temporary(object.ty);
            let merge = maybe.set(choose(s.any(Test), object.get(), constant(object.ty, 0)));
            block([merge, when(maybe.get().compare(Ne, 0), s.observe(maybe.get()))])
        }
        14 => {
            // An object that exists starts a loop, and each round makes the next.
            let (first, next) = (object.set(s.operand(object.ty)), fresh(s, object.ty)?);
            block([first, counted(s, 20, |s, _| block([s.observe(load(s, &part)), object.set(next)]))?])
        }
        _ => s.statements(),
    })
}

/// A few objects from their allocation to their last use.
fn life(s: &Site, _: Ty) -> Option<Node> {
    s.may_nest().then_some(())?;
    let ty = if s.one_in(3) { s.pick(&[s.primitive(), CELL]).array()? } else { CELL };
    let (mut inner, mut statements) = (s.clone(), Vec::new());
    let objects = Vec::from_iter((0..s.between(1..4)).map(|_| s.temporary(ty)));
    for object in &objects {
        statements.push(object.set(fresh(&inner, ty)?));
        inner.favourites.push(object.get());
    }
    // Other code may not repeat what names these objects, since they do not exist on every path.
    statements.extend(s.scoped(|| Vec::from_iter((0..s.between(2..7)).filter_map(|_| event(&inner, &objects)))));
    statements.extend(objects.iter().map(|object| s.observe(object.get())));
    Some(block(statements))
}

/// An old object comes to hold the only reference to a young one, which takes a barrier.
fn publish(s: &Site, _: Ty) -> Option<Node> {
    let place = match s.between(0..3) {
        0 => element(s, s.global(Array(&CELL)).get()),
        _ => field(s, s.global(CELL).get(), s.pick(&[CELL, OBJECT]))?,
    };
    let churn = if s.one_in(2) { call_static(HARNESS, "churn", Void, []) } else { block([]) };
    Some(block([place.set(fresh(s, place.ty)?), churn]))
}

/// A new object is old by the time that it gets a young one.
fn grow_old(s: &Site, _: Ty) -> Option<Node> {
    let holder = s.temporary(s.pick(&[CELL, Array(&CELL)]));
    let place = if holder.ty == CELL { field(s, holder.get(), CELL)? } else { element(&s.shallow(), holder.get()) };
    let young = if s.one_in(3) { fresh(s, CELL)? } else { call_static(HARNESS, "young", CELL, [s.leaf(Int)]) };
    let age = call_static(HARNESS, "age", Void, []);
    Some(block([holder.set(fresh(s, holder.ty)?), age, place.set(young), escape(s, holder.get())]))
}

fn identical(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(Ty::is_reference)?;
    Some(s.any(ty).compare(s.pick(&[Eq, Ne]), s.any(ty)))
}

fn through_record(s: &Site, _: Ty) -> Option<Node> {
    let pair = instantiate(Class("fuzz/Pair"), "fuzz/Pair", [s.shallow().any(Int), s.shallow().any(CELL)]);
    Some(if s.one_in(2) { pair.call("number", Int, []) } else { pair.call("cell", CELL, []).call("value", Int, []) })
}

fn matrix(s: &Site, _: Ty) -> Option<Node> {
    s.spend(40)?;
    let rows = s.temporary(Array(&Array(&Int)));
    let allocate = operation(rows.ty, "new int[$0][$1]", "multianewarray [[I 2", [int(MIN_LENGTH), int(MIN_LENGTH)]);
    let row = || Place::element(rows.get(), s.operand(Int) & 1);
    let share = if s.one_in(2) { row().set(s.operand(Array(&Int))) } else { block([]) };
    Some(block([
        rows.set(allocate),
        share,
        element(s, row().get()).set(s.any(Int)),
        s.observe(element(s, row().get()).get()),
    ]))
}
