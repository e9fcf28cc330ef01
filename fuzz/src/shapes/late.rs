//! What changes after warm-up: branches, and classes that are loaded and initialized late. Also constant fields.

use super::prelude::*;
use crate::generate::round;

pub const FAMILY: Family = Family::new(
    "late",
    &[
        Shape::new(5, Ty::is_test, |s, _| Some(s.late())),
        Shape::new(2, Ty::is_value, |s, ty| Some(choose(s.late(), s.any(ty), s.any(ty)))),
        Shape::new(4, Ty::is_statement, |s, _| Some(when(s.late(), s.statements()))),
        Shape::new(1, Ty::is_int, |_, _| Some(round())),
        Shape::new(4, Ty::is_statement, first_use),
        Shape::new(2, Ty::is_int, constant_field),
        Shape::new(3, |ty| ty == CELL, |_, ty| Some(Place::global(CONSTANTS, "CELL", ty).get())),
        Shape::new(3, |ty| ty == Array(&Int), |_, ty| Some(Place::global(CONSTANTS, "INTS", ty).get())),
    ],
);

const CONSTANTS: Ty = Class("fuzz/Constants");
const LATE: Ty = Class("fuzz/Late");

/// The initializers change what `witness` loads.
fn first_use(s: &Site, _: Ty) -> Option<Node> {
    let count = Place::global(LATE, "count", Int);
    let first = match s.between(0..7) {
        0 => s.observe(count.get()),
        1 => count.set(s.any(Int)),
        2 => s.observe(Place::global(LATE, "ROUND", Int).get()),
        3 => s.observe(call_static(LATE, "next", Int, [s.any(Int)])),
        4 if !s.has_operands => {
            let broken = Place::global(Class("fuzz/Broken"), "count", Int).get().discard();
            attempt(broken, "java/lang/LinkageError", s.temporary(THROWABLE), s.leaf(Void))
        }
        _ => s.global(CELL).set(instantiate(CELL, "fuzz/LateCell", [])),
    };
    let witness = s.observe(constant_field(s, Int)?);
    Some(block([witness.clone(), when(s.late(), first), witness]))
}

fn constant_field(s: &Site, ty: Ty) -> Option<Node> {
    let get = |name, ty| Place::global(CONSTANTS, name, ty).get();
    Some(match s.between(0..6) {
        0 | 1 => Place::field(get("CELL", CELL), s.pick(&["intField", "intField", "fixed"]), ty).get(),
        2 | 3 => Place::element(get("INTS", Array(&Int)), int(s.pick(&[0, 0, 3]))).get(),
        4 => get("BOX", Int.boxed()).call("intValue", ty, []),
        _ => get("PAIR", Class("fuzz/Pair")).call("number", ty, []),
    })
}
