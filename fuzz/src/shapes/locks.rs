//! Locks as `javac` writes them: nested, adjacent, on fresh objects, and left by jumps and exceptions.

use super::control::{leave, rarely};
use super::objects::fresh;
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "locks",
    &[
        Shape::new(8, Ty::is_statement, several),
        Shape::new(2, Ty::is_statement, with_exit),
        Shape::new(2, Ty::is_int, |s, ty| Some(s.receiver(CELL).call("add", ty, [s.any(ty)]))),
    ],
);

const ENTER: &str = "$0, dup, astore %0, monitorenter, @start:";
const EXIT: &str = "aload %0, monitorexit";
const HANDLER: &str = "@stop:, goto @end, @catch:, astore %1, aload %0, monitorexit, @caught:, aload %1, athrow, @end:";

fn synchronized(object: Node, body: Node) -> Node {
    let code =
        format!("{ENTER}, $1, {EXIT}, {HANDLER}, .catch any @start @stop @catch, .catch any @catch @caught @catch");
    form(Void, "synchronized ($0) {\n$1}", code, [object, body])
}

fn several(s: &Site, _: Ty) -> Option<Node> {
    (!s.has_operands).then_some(())?;
    let (object, mut inner) = (s.temporary(CELL), s.enclosed());
    let setup = object.set(if s.one_in(2) { fresh(s, CELL)? } else { s.receiver(CELL) });
    inner.favourites.push(object.get());
    let lock = |body| synchronized(if s.one_in(4) { s.operand(CELL) } else { object.get() }, body);
    let locked = s.scoped(|| match s.between(0..4) {
        0 => lock(block([inner.statements(), lock(inner.statements())])),
        1 => block([lock(inner.statements()), inner.leaf(Void), lock(inner.statements())]),
        _ => lock(inner.statements()),
    });
    Some(block([setup, locked]))
}

fn with_exit(s: &Site, _: Ty) -> Option<Node> {
    let (jump, inner) = (leave(s)?, s.enclosed());
    let ranges = ".catch any @start @left @catch, .catch any @stay @stop @catch, .catch any @catch @caught @catch";
    let code =
        format!("{ENTER}, $1, unless $2 @stay, {EXIT}, @left:, $3, goto @end, @stay:, $4, {EXIT}, {HANDLER}, {ranges}");
    let kids = [s.receiver(CELL), inner.statements(), rarely(s), jump, inner.statements()];
    Some(form(Void, "synchronized ($0) {\n$1if ($2) {\nunlock;\n$3} else {\n$4}\n}", code, kids))
}
