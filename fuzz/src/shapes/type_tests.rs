//! Casts, `instanceof`, class comparisons and covariant array stores.

use super::memory::element;
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "type_tests",
    &[
        Shape::new(12, |ty| ty == OBJECT, |s, ty| Some(s.any(s.pick(&SOURCES)).to(ty))),
        Shape::new(8, Ty::is_test, |s, _| Some(subject(s).instance_of(s.pick(&TARGETS)))),
        Shape::new(3, Ty::is_test, ask_class),
        Shape::new(4, |ty| ty == CELL || ty == SHAPE || ty.is_box(), downcast),
        Shape::new(4, Ty::is_statement, chain),
        Shape::new(2, Ty::is_statement, covariant_store),
    ],
);

const CLASS: Ty = Class("java/lang/Class");
const SOURCES: [Ty; 7] = [CELL, SHAPE, SHAPE, Class("java/lang/Integer"), Array(&Int), Array(&CELL), Array(&OBJECT)];
const TARGETS: [Ty; 14] = [
    CELL,
    SHAPE,
    Class("fuzz/SubCell"),
    Class("fuzz/Square"),
    Class("fuzz/Circle"),
    Class("fuzz/Cube"),
    Class("fuzz/Marked"),
    Class("fuzz/Operation"),
    Class("java/lang/Number"),
    Class("java/lang/Cloneable"),
    Class("java/lang/Comparable"),
    Array(&Int),
    Array(&CELL),
    Array(&OBJECT),
];

fn subject(s: &Site) -> Node {
    let object = s.any(s.pick(&[OBJECT, OBJECT, OBJECT, SHAPE, CELL])).to(OBJECT);
    if s.one_in(5) { choose(s.any(Test), object, constant(OBJECT, 0)) } else { object }
}

fn ask_class(s: &Site, _: Ty) -> Option<Node> {
    let target = s.pick(&TARGETS);
    let class_of = || s.receiver(OBJECT).call("getClass", CLASS, []);
    let literal = form(CLASS, format!("{}.class", target.java()), format!("ldc_w class {}", target.class_name()), []);
    let class = if s.one_in(3) { class_of() } else { literal };
    Some(match s.between(0..3) {
        0 => class_of().compare(Eq, class),
        1 => class.call("isInstance", Boolean, [subject(s)]).to(Test),
        _ => class.call("isAssignableFrom", Boolean, [class_of()]).to(Test),
    })
}

fn downcast(s: &Site, ty: Ty) -> Option<Node> {
    let object = s.operand(OBJECT);
    Some(match s.dares() {
        true => choose(s.late(), object, s.operand(ty).to(OBJECT)).cast(ty),
        false => choose(object.clone().instance_of(ty), object.cast(ty), s.operand(ty)),
    })
}

/// Tests of one object, each of which may settle the next.
fn chain(s: &Site, _: Ty) -> Option<Node> {
    let object = s.temporary(OBJECT);
    let tests = (0..s.between(1..4)).fold(s.leaf(Void), |rest, _| {
        let target = s.pick(&TARGETS);
        let cast = object.get().cast(target);
        let used = if matches!(target, CELL | SHAPE | Array(_)) {
            s.observe(cast)
        } else {
            block([cast.discard(), s.leaf(Void)])
        };
        let test = object.get().instance_of(target);
        if s.one_in(3) { when(test, block([used, rest])) } else { choose(test, used, rest) }
    });
    Some(block([object.set(subject(s)), tests]))
}

fn covariant_store(s: &Site, _: Ty) -> Option<Node> {
    let array = s.temporary(Array(&OBJECT));
    let either = choose(s.any(Test), s.operand(Array(&CELL)).to(array.ty), s.operand(array.ty));
    let value = if s.one_in(3) { choose(s.late(), subject(s), s.any(CELL).to(OBJECT)) } else { s.any(CELL).to(OBJECT) };
    Some(block([array.set(either), element(s, array.get()).set(value), s.observe(element(s, array.get()).get())]))
}
