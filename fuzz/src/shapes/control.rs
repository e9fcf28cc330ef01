//! Assignments, branches and jumps.

use super::arithmetic::combine;
use super::prelude::*;
use crate::tree::Kind;

pub const FAMILY: Family = Family::new(
    "control",
    &[
        Shape::new(10, Ty::is_statement, assign),
        Shape::new(5, Ty::is_statement, update),
        Shape::new(5, Ty::is_statement, |s, _| Some(s.observe(s.any(s.ty(Ty::is_value)?)))),
        Shape::new(1, Ty::is_statement, swap),
        Shape::new(4, Ty::is_statement, |s, _| Some(when(s.any(Test), s.statements()))),
        Shape::new(4, Ty::is_statement, |s, _| Some(choose(s.any(Test), s.statements(), s.statements()))),
        Shape::new(2, Ty::is_statement, |s, _| Some(when(rarely(s), leave(s)?))),
        Shape::new(1, Ty::is_statement, |s, _| Some(s.labelled(|s| block([s.statements(), s.statements()])))),
        Shape::new(2, Ty::is_value, |s, ty| Some(choose(s.any(Test), s.any(ty), s.any(ty)))).plain(),
        Shape::new(2, Ty::is_test, |s, _| Some(s.any(Test).and(s.any(Test)))),
        Shape::new(2, Ty::is_test, |s, _| Some(s.any(Test).or(s.any(Test)))),
        Shape::new(1, Ty::is_test, |s, _| Some(!s.any(Test))).plain(),
    ],
)
.basic();

fn assign(s: &Site, _: Ty) -> Option<Node> {
    let variable = s.variable(s.ty(Ty::is_value)?)?;
    Some(variable.set(s.any(variable.ty)))
}

fn update(s: &Site, _: Ty) -> Option<Node> {
    let variable = s.variable(s.primitive())?;
    Some(match s.one_in(4) {
        true => variable.advance(s.integer(Short)),
        false => variable.set(combine(s, variable.get(), s.any(variable.ty)).to(variable.ty)),
    })
}

/// In a loop this makes a cycle of phis.
fn swap(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(Ty::is_value)?;
    let (first, second, spare) = (s.variable(ty)?, s.variable(ty)?, s.temporary(ty));
    Some(block([spare.set(first.get()), first.set(second.get()), second.set(spare.get())]))
}

/// A condition that mostly fails, so that what follows still runs.
pub fn rarely(s: &Site) -> Node {
    match s.between(0..4) {
        0 => s.late(),
        1 => s.any(Test).and(s.any(Test)),
        _ => (s.any(Int) & s.pick(&[3, 7, 15])).compare(Eq, s.between(0..4)),
    }
}

/// A `break`, `continue` or `return`.
pub fn leave(s: &Site) -> Option<Node> {
    match s.pick_from(s.exits.iter().copied()) {
        Some(id) if !s.one_in(6) => Some(node(Void, Kind::Break(id), [])),
        _ => s
            .may_return
            .then(|| operation(Void, "return $0", &format!("{}return", s.frame.result.prefix()), [s.result()])),
    }
}
