//! Virtual and interface calls with one to six receivers, and lambdas.

use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "dispatch",
    &[
        Shape::new(8, Ty::is_integer, |s, ty| Some(call(s).to(ty))),
        Shape::new(6, Ty::is_statement, |s, _| Some(s.observe(call(s)))),
        Shape::new(6, |ty| ty == SHAPE, make),
        Shape::new(1, Ty::is_int, lambda),
    ],
);

const OPERATION: Ty = Class("fuzz/Operation");
const CLASSES: [&str; 6] = ["fuzz/Square", "fuzz/Circle", "fuzz/Cube", "fuzz/Line", "fuzz/Ring", "fuzz/Star"];

fn call(s: &Site) -> Node {
    let shape = || s.receiver(SHAPE);
    match s.between(0..8) {
        0 | 1 => shape().call("area", Int, [s.any(Int)]),
        2 | 3 => shape().call("sides", Int, []),
        4 => shape().call("apply", Int, [s.any(Int), s.any(CELL)]),
        5 => shape().to(OPERATION).invoke("invokeinterface", "apply", Int, [s.any(Int), s.any(CELL)]),
        6 => shape().to(OPERATION).invoke("invokeinterface", "widen", Long, [s.any(Int)]),
        _ => s.receiver(CELL).call("value", Int, []),
    }
}

fn make(s: &Site, ty: Ty) -> Option<Node> {
    Some(match s.one_in(2) {
        true => instantiate(ty, s.pick(&CLASSES[..s.receivers as usize]), []),
        false => call_static(ty, "of", ty, [s.any(Int).unsigned_shift(1) % s.receivers]),
    })
}

fn lambda(s: &Site, ty: Ty) -> Option<Node> {
    // Linking a lambda takes the JDK's interpreter as long as running a whole program.
    s.one_in(3).then_some(())?;
    let kind = if s.one_in(2) { int(s.between(0..3)) } else { s.operand(Int) & 3 };
    let operator = Class("java/util/function/IntUnaryOperator");
    let lambda = call_static(Class("fuzz/Lambdas"), "of", operator, [kind, s.any(Int), s.any(CELL)]);
    Some(lambda.invoke("invokeinterface", "applyAsInt", ty, [s.any(Int)]))
}
