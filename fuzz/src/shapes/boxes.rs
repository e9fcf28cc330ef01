//! Boxes, and their identity inside and outside the caches.

use super::arithmetic::combine;
use super::control::rarely;
use super::loops::counted;
use super::objects::escape;
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "boxes",
    &[
        Shape::new(20, Ty::is_box, |s, ty| Some(boxed(near_cache(s, ty.unboxed()?)))),
        Shape::new(2, Ty::is_box, construct),
        Shape::new(4, |ty| ty == OBJECT, |s, ty| Some(s.any(s.primitive().boxed()).to(ty))),
        Shape::new(5, Ty::is_primitive, |s, ty| unboxed(s.receiver(ty.boxed()))),
        Shape::new(5, Ty::is_test, compare),
        Shape::new(3, Ty::is_statement, accumulate),
        Shape::new(4, Ty::is_statement, keep_identity),
    ],
);

fn boxed(value: Node) -> Node {
    call_static(value.ty.boxed(), "valueOf", value.ty.boxed(), [value])
}

fn unboxed(object: Node) -> Option<Node> {
    let ty = object.ty.unboxed()?;
    Some(object.call(&format!("{}Value", ty.java()), ty, []))
}

fn near_cache(s: &Site, ty: Ty) -> Node {
    if s.one_in(2) { s.any(ty) } else { ((s.operand(Int) & 3) + s.pick(&[126, -130, 1000])).to(ty) }
}

fn construct(s: &Site, ty: Ty) -> Option<Node> {
    let Class(class) = ty else { return None };
    Some(instantiate(ty, class, [s.shallow().any(ty.unboxed()?)]))
}

fn compare(s: &Site, _: Ty) -> Option<Node> {
    let value = near_cache(&s.shallow(), s.primitive());
    let left = boxed(value.clone());
    let right = if s.one_in(2) { boxed(value) } else { s.any(left.ty) };
    Some(if s.one_in(4) { left.call("equals", Boolean, [right.to(OBJECT)]).to(Test) } else { left.compare(Eq, right) })
}

fn accumulate(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(Ty::is_box)?;
    let (total, primitive) = (s.variable(ty)?, ty.unboxed()?);
    let old = unboxed(total.get())?;
    counted(s, 7, |s, _| total.set(boxed(combine(s, old, s.any(primitive)).to(primitive))))
}

/// Two names of one box must stay one object, and two boxes two, across a deoptimization.
fn keep_identity(s: &Site, _: Ty) -> Option<Node> {
    let value = s.temporary(s.primitive());
    let (first, second) = (s.temporary(value.ty.boxed()), s.temporary(value.ty.boxed()));
    let other =
        s.pick(&[first.get(), first.get(), boxed(value.get()), choose(s.any(Test), first.get(), boxed(value.get()))]);
    let same = s.observe(first.get().compare(Eq, second.get()));
    Some(block([
        value.set(near_cache(s, value.ty)),
        first.set(boxed(value.get())),
        second.set(other),
        s.statements(),
        when(
            if s.one_in(3) { rarely(s) } else { s.late() },
            if s.one_in(3) { escape(s, first.get()) } else { same.clone() },
        ),
        if s.one_in(2) { same } else { block([]) },
        s.observe(second.get()),
    ]))
}
