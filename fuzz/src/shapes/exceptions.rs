//! Throwing and catching. With this family, the others also leave more operations unprotected.

use super::control::rarely;
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "exceptions",
    &[
        Shape::new(9, Ty::is_statement, catch),
        Shape::new(2, Ty::is_statement, finally),
        Shape::new(1, Ty::is_statement, |s, _| Some(when(s.late().and(s.any(Test)), throw(s)))),
    ],
);

pub const CLASSES: [&str; 8] = [
    "any",
    "java/lang/Throwable",
    "java/lang/RuntimeException",
    "java/lang/RuntimeException",
    "fuzz/Failure",
    "java/lang/ArithmeticException",
    "java/lang/NullPointerException",
    "java/lang/IndexOutOfBoundsException",
];

fn throw(s: &Site) -> Node {
    operation(Void, "throw $0", "athrow", [instantiate(THROWABLE, "fuzz/Failure", [s.shallow().any(Int)])])
}

/// Statements of which one is likely to throw now and then.
pub fn risky(s: &Site) -> Node {
    let risk = match s.between(0..7) {
        0 | 1 => when(rarely(s), throw(s)),
        2 => s.observe(s.any(Int) / (s.operand(Int) & 7)),
        3 => s.observe(Place::element(s.operand(Array(&Int)), s.operand(Int)).get()),
        4 => s.observe(choose(rarely(s), constant(CELL, 0), s.operand(CELL))),
        5 => (s.operand(Long) % (s.operand(Long) & 3)).discard(),
        _ => block([]),
    };
    block([s.statements(), risk, s.leaf(Void)])
}

fn catch(s: &Site, _: Ty) -> Option<Node> {
    (!s.has_operands && s.may_nest()).then_some(())?;
    s.spend(40)?;
    let wrap = |body, class| {
        let caught = s.temporary(THROWABLE);
        let handler = match s.between(0..5) {
            0 => s.observe(call_static(HARNESS, "kindOf", Int, [caught.get()])),
            1 => block([s.leaf(Void), when(rarely(s), operation(Void, "throw $0", "athrow", [caught.get()]))]),
            _ => s.statements(),
        };
        attempt(body, class, caught, handler)
    };
    let body = if s.one_in(2) { wrap(risky(s), s.pick(&CLASSES)) } else { risky(s) };
    Some(wrap(body, s.pick(&CLASSES[..4])))
}

fn finally(s: &Site, _: Ty) -> Option<Node> {
    (!s.has_operands && s.may_nest()).then_some(())?;
    let code = "@start:, nop, $0, @stop:, $1, goto @end, @catch:, astore %0, $1, aload %0, athrow, @end:, \
                .catch any @start @stop @catch";
    let inner = s.enclosed();
    Some(form(Void, "try {\n$0} finally {\n$1}", code, [inner.statements(), inner.statements()]))
}
