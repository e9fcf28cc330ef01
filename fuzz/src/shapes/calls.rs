//! Calls of generated methods: small and large, with many arguments, and recursive.

use super::prelude::*;
use crate::generate::Callee;
use crate::tree::PROGRAM;

pub const FAMILY: Family = Family::new(
    "calls",
    &[
        Shape::new(3, Ty::is_value, call),
        Shape::new(6, Ty::is_statement, |s, _| Some(s.observe(call(s, s.ty(Ty::is_value)?)?))),
        Shape::new(1, Ty::is_statement, |s, _| Some(call(s, s.ty(Ty::is_value)?)?.discard())),
        Shape::new(1, Ty::is_statement, recursion),
        Shape::new(2, Ty::is_int, |s, ty| Some(call_static(HARNESS, "opaque", ty, [s.any(ty)]))),
    ],
);

/// The least work that is worth a method.
const MIN_WORK: i64 = 60;

fn call(s: &Site, ty: Ty) -> Option<Node> {
    let callee = s.shared_callee(ty).filter(|_| !s.one_in(3)).or_else(|| define(s, ty))?;
    s.spend(callee.work)?;
    let arguments = callee.parameters.iter().map(|&ty| if s.one_in(2) { s.leaf(ty) } else { s.shallow().any(ty) });
    Some(callee.call(arguments.collect()))
}

fn define(s: &Site, result: Ty) -> Option<Callee> {
    (s.may_nest() && s.allowance() > MIN_WORK && s.has_room_for_method()).then_some(())?;
    let mut parameters = vec![Int];
    parameters.extend((0..s.pick(&[0, 1, 2, 3, 4, 12])).filter_map(|_| s.ty(Ty::is_value)));
    let callee = match s.one_in(3) {
        true => s.define("small", &parameters, result, MIN_WORK, 0, |s| (block([]), s.any(result))),
        false => {
            s.define("helper", &parameters, result, s.allowance() / 2, s.pick(&[4, 10, 25, 60]), |s| s.usual_body())
        }
    };
    s.share(&callee);
    Some(callee)
}

fn recursion(s: &Site, _: Ty) -> Option<Node> {
    const DEEPEST: i64 = 3;
    (s.allowance() > 8 * MIN_WORK && s.has_room_for_method()).then_some(())?;
    let (ty, calls) = (s.ty(Ty::is_value)?, s.between(1..=2));
    let callee = s.define("recursive", &[Int, ty], ty, MIN_WORK, 10, |s| {
        let (depth, value) = (s.frame.parameters[0], s.frame.parameters[1]);
        s.frame.variables.borrow_mut().remove(0);
        let deeper = || call_static(PROGRAM, &s.frame.name, ty, [(depth.get() - 1).frozen(), s.shallow().any(ty)]);
        let descend = block(Vec::from_iter((0..calls).map(|_| value.set(deeper()))));
        let guarded = when(depth.get().compare(Gt, 0).frozen(), descend).rigid();
        (block([s.statements(), guarded, s.observe(value.get())]), s.result())
    });
    s.spend(callee.work * DEEPEST * calls)?;
    Some(s.observe(callee.call(vec![s.any(Int).bounded(DEEPEST), s.any(ty)])))
}
