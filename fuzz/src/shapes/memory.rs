//! Loads and stores of fields, elements and statics that may alias.

use super::arithmetic::combine;
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "memory",
    &[
        Shape::new(12, Ty::is_value, |s, ty| Some(load(s, &place(s, ty)?))),
        Shape::new(1, Ty::is_int, |s, _| Some(s.receiver(s.ty(Ty::is_array)?).length())),
        Shape::new(12, Ty::is_statement, store),
        Shape::new(4, Ty::is_statement, update),
        Shape::new(7, Ty::is_statement, interleave),
        Shape::new(2, Ty::is_statement, adjacent_stores),
        Shape::new(2, Ty::is_statement, neighbours),
        Shape::new(3, Ty::is_statement, guarded_load),
        Shape::new(1, Ty::is_statement, store_unnarrowed),
    ],
);

/// A field of a `Cell` with this type.
pub fn field(s: &Site, cell: Node, ty: Ty) -> Option<Place> {
    let name = match ty {
        CELL => "next".into(),
        OBJECT => "item".into(),
        Int | Long if s.one_in(10) => format!("{}Volatile", ty.java()),
        Int if s.one_in(4) => "intOther".into(),
        _ if ty.is_primitive() => format!("{}Field", ty.java()),
        _ => return None,
    };
    Some(Place::field(cell, &name, ty))
}

/// An element, which is within bounds unless the program dares.
pub fn element(s: &Site, array: Node) -> Place {
    let index = match s.between(0..8) {
        _ if s.dares() => s.pick(&[s.leaf(Int), s.leaf(Int) & 15, array.clone().length() - (!s.late()).to(Int)]),
        0..3 => int(s.between(0..MIN_LENGTH)),
        3..6 => s.any(Int) & (MIN_LENGTH - 1),
        6 => array.clone().length() - s.between(1..=MIN_LENGTH),
        _ => s.any(Int).unsigned_shift(1) % array.clone().length(),
    };
    Place::element(array, index)
}

fn place(s: &Site, ty: Ty) -> Option<Place> {
    match s.between(0..7) {
        0 => Some(s.global(ty)),
        1..4 => field(s, s.shallow().receiver(CELL), ty),
        _ => Some(element(s, s.shallow().receiver(s.ty(|array| array.element() == Some(ty))?))),
    }
}

/// The value in a place, or another if that is null.
pub fn load(s: &Site, place: &Place) -> Node {
    if place.ty.is_reference() && !s.dares() { place.get().or_else(s.operand(place.ty)) } else { place.get() }
}

fn store(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(Ty::is_value)?;
    Some(place(s, ty)?.set(s.any(ty)))
}

fn update(s: &Site, _: Ty) -> Option<Node> {
    let place = place(s, s.primitive())?;
    Some(place.set(combine(s, place.get(), s.any(place.ty)).to(place.ty)))
}

/// Accesses to a few places of one type. A value that was loaded is used only after later stores.
fn interleave(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(Ty::is_value)?;
    let places = Vec::from_iter((0..4).filter_map(|_| place(s, ty)).take(s.between(1..4) as usize));
    let (kept, first) = (s.temporary(ty), places.first()?);
    let mut statements = vec![kept.set(load(s, first))];
    statements.extend((0..s.between(1..5)).map(|_| match (s.pick(&places), s.between(0..8)) {
        (place, 0..3) => place.set(s.shallow().any(ty)),
        (place, 3) => when(s.any(Test), place.set(s.leaf(ty))),
        (place, 4) => place.set(kept.get()),
        (_, 5) => s.statements(),
        (place, _) => s.observe(load(s, &place)),
    }));
    statements.push(if s.one_in(2) { s.observe(kept.get()) } else { when(s.any(Test), s.observe(kept.get())) });
    Some(block(statements))
}

/// The pieces of one value or several constants, stored side by side. An exception may come in their midst.
fn adjacent_stores(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(|ty| matches!(ty, Array(Byte | Char | Short | Int))).unwrap_or(Array(&Byte));
    let (piece, array, base, value) = (ty.element()?, s.temporary(ty), s.temporary(Int), s.operand(s.integer_type()));
    let (count, is_constant, is_reversed) = (s.pick(&[2, 3, 4, 4, 8]), s.one_in(3), s.one_in(3));
    let stores = (0..count).map(|index| {
        let shift = piece.bits() * if is_reversed { count - 1 - index } else { index };
        let part = if is_constant || s.one_in(12) { s.literal(piece) } else { (value.clone() >> shift).to(piece) };
        Place::element(array.get(), base.get() + index).set(part)
    });
    let stores = block(Vec::from_iter(stores));
    let fits = (base.get() + count).compare(Le, array.get().length());
    Some(block([
        array.set(s.receiver(ty)),
        base.set(s.any(Int) & 7),
        if s.dares() { stores } else { when(fits, stores) },
    ]))
}

/// Range checks that could be merged, with effects between them.
fn neighbours(s: &Site, _: Ty) -> Option<Node> {
    let (array, base) = (s.temporary(s.ty(|ty| ty.element().is_some_and(Ty::is_primitive))?), s.temporary(Int));
    let start = if s.dares() || s.one_in(4) { choose(s.late(), s.operand(Int), int(1)) } else { (s.any(Int) & 1) + 1 };
    let mut statements = vec![array.set(s.receiver(array.ty)), base.set(start)];
    statements.extend((0..s.between(2..5)).map(|_| {
        let place = Place::element(array.get(), base.get() + s.between(-1..=1));
        if s.one_in(2) { s.observe(place.get()) } else { place.set(s.leaf(place.ty)) }
    }));
    Some(block(statements))
}

/// A load that is safe only behind its test, and would be worth hoisting out of a loop.
fn guarded_load(s: &Site, _: Ty) -> Option<Node> {
    let (setup, test, place) = if s.one_in(2) {
        let cell = s.temporary(CELL);
        let setup = cell.set(choose(s.any(Test), s.operand(CELL), constant(CELL, 0)));
        (setup, cell.get().compare(Ne, 0), field(s, cell.get(), s.primitive())?)
    } else {
        let (array, index) = (s.temporary(s.ty(|ty| ty.element().is_some_and(Ty::is_primitive))?), s.temporary(Int));
        let test = index.get().compare(Ge, 0).and(index.get().compare(Lt, array.get().length()));
        (
            block([array.set(s.operand(array.ty)), index.set(s.operand(Int))]),
            test,
            Place::element(array.get(), index.get()),
        )
    };
    let access = when(test, s.observe(place.get()));
    Some(block([setup, super::loops::counted(s, 3, |_, _| access.clone()).unwrap_or(access)]))
}

/// The store itself narrows the value, so a load must not get it as it was. `javac` would narrow it first.
fn store_unnarrowed(s: &Site, _: Ty) -> Option<Node> {
    let place = place(s, s.pick(&[Boolean, Byte, Char, Short]))?;
    Some(block([place.set(s.any(Int)), s.observe(place.get())]))
}
