//! Valid bytecode that `javac` never emits.

use super::exceptions::{CLASSES, risky};
use super::loops::{body, counted};
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "irregular",
    &[
        Shape::new(4, Ty::is_statement, tangle),
        Shape::new(2, Ty::is_value, |s, ty| Some(counted(s, s.pick(&[3, 15]), body)?.then(s.any(ty)))),
        Shape::new(2, Ty::is_number, carry_on_stack),
        Shape::new(2, Ty::is_number, shuffle),
        Shape::new(3, Ty::is_statement, overlapping_handlers),
        Shape::new(1, Ty::is_statement, retry),
        Shape::new(1, Ty::is_statement, fall_into_handler),
        Shape::new(3, Ty::is_statement, subroutine),
        Shape::new(1, Ty::is_statement, unbalanced),
    ],
);

/// Blocks that jump to each other at random, which mostly makes loops with several entries.
fn tangle(s: &Site, _: Ty) -> Option<Node> {
    let (blocks, steps) = (s.between(2..5), s.between(3..14));
    let inner = s.looping(steps / 2)?;
    let entry = s.between(1..blocks);
    let mut java = format!("fuel = {steps};\nif ($0) goto b{entry};\n");
    let mut code = format!("sipush {steps}, istore %0, if $0 @b{entry}");
    let mut kids = vec![s.any(Test)];
    for index in 0..blocks {
        let (body, test, target) = (kids.len(), kids.len() + 1, s.between(0..blocks));
        java += &format!("b{index}:\n${body}if (--fuel < 0) goto end;\nif (${test}) goto b{target};\n");
        code += &format!(", @b{index}:, ${body}, iinc %0 -1, iload %0, iflt @end, if ${test} @b{target}");
        kids.extend([inner.statements(), inner.any(Test)]);
    }
    Some(form(Void, java + "goto b0;\nend:\n", code + ", goto @b0, @end:", kids))
}

/// A sum that stays on the operand stack for the whole loop.
fn carry_on_stack(s: &Site, ty: Ty) -> Option<Node> {
    let trips = s.between(2..20);
    let inner = s.looping(trips)?;
    let code =
        format!("$0, sipush {trips}, istore %0, @head:, $1, {}add, iinc %0 -1, iload %0, ifgt @head", ty.prefix());
    Some(form(ty, format!("sumOnStack($0, {trips} times $1)"), code, [s.any(ty), inner.any(ty)]))
}

fn shuffle(s: &Site, ty: Ty) -> Option<Node> {
    let (moves, operands) = match ty.slots() {
        1 => s.pick(&[("swap", 3), ("dup_x1", 4), ("dup_x2", 4), ("dup2", 5), ("dup2_x1", 5), ("pop", 2)]),
        _ => s.pick(&[("dup2", 4), ("dup2_x2", 4), ("pop2", 2)]),
    };
    let code = moves.to_owned() + &format!(", {}sub", ty.prefix()).repeat(operands - 1);
    Some(operation(ty, format!("subtractAll({moves}($0, $1, $2))"), &code, [s.any(ty), s.any(ty), s.leaf(ty)]))
}

fn may_catch(s: &Site) -> Option<()> {
    (!s.has_operands && s.may_nest()).then_some(())?;
    s.spend(40)
}

/// Two ranges of which neither holds the other. The first handler lies in the second range.
fn overlapping_handlers(s: &Site, _: Ty) -> Option<Node> {
    may_catch(s)?;
    let (first, second) = (s.pick(&CLASSES), s.pick(&CLASSES));
    let mut ranges = [format!(".catch {first} @a @c @first"), format!(".catch {second} @b @second @second")];
    ranges.rotate_left(s.between(0..2) as usize);
    let code = "@a:, nop, $0, @b:, nop, $1, @c:, $2, goto @end, @first:, pop, $3, goto @end, @second:, pop, $4, @end:";
    let java =
        format!("a:\n$0b:\n$1c:\n$2catch ({first} from a to c) {{\n$3}} catch ({second} from b to here) {{\n$4}}");
    let kids = [s.statements(), risky(s), s.statements(), risky(s), s.leaf(Void)];
    Some(form(Void, java, format!("{code}, {}", ranges.join(", ")), kids))
}

/// A loop whose only back edge is an exception.
fn retry(s: &Site, _: Ty) -> Option<Node> {
    may_catch(s)?;
    let code = "iconst_3, istore %0, goto @start, @catch:, pop, iinc %0 -1, iload %0, ifle @end, @start:, nop, $0, @end:, \
                .catch any @start @end @catch";
    Some(form(Void, "tryThreeTimes {\n$0}", code, [risky(&s.looping(2)?)]))
}

fn fall_into_handler(s: &Site, _: Ty) -> Option<Node> {
    may_catch(s)?;
    let code = "@start:, $0, aconst_null, @catch:, ifnull @end, $1, @end:, .catch any @start @catch @catch";
    Some(form(Void, "try {\n$0} fallIntoCatch {\n$1}", code, [risky(s), s.statements()]))
}

fn subroutine(s: &Site, _: Ty) -> Option<Node> {
    let inner = s.looping(2)?.enclosed();
    let code = "jsr @sub, $0, unless $1 @end, jsr @sub, goto @end, @sub:, astore %0, $2, ret %0, @end:";
    let java = "jsr sub;\n$0if ($1) jsr sub;\nsubroutine sub {\n$2}";
    Some(form(Void, java, code, [s.statements(), s.any(Test), inner.statements()]))
}

/// Locking that is right as it runs, but not by its structure. The compiler may bail out of this method and of no other.
fn unbalanced(s: &Site, _: Ty) -> Option<Node> {
    s.has_room_for_method().then_some(())?;
    s.spend(20)?;
    let (java, code) = s.pick(&[
        (
            "lock a; lock b; unlock a; unlock b",
            "aload_0, monitorenter, aload_1, monitorenter, aload_0, monitorexit, aload_1, monitorexit",
        ),
        (
            "if (flag) lock a; if (flag) unlock a",
            "iload_2, ifeq @free, aload_0, monitorenter, @free:, iload_2, ifeq @end, aload_0, monitorexit, @end:",
        ),
    ]);
    let callee = s.define("unbalanced", &[CELL, CELL, Int], Int, 20, 0, |s| {
        (form(Void, java, code, []), s.frame.parameters[2].get())
    });
    Some(s.observe(callee.call(vec![s.operand(CELL), s.operand(CELL), s.any(Int) & 1])))
}
