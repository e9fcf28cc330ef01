//! The library methods that a compiler may know by heart.

use super::arithmetic::divisor;
use super::idioms::narrow;
use super::prelude::*;

pub const FAMILY: Family = Family::new(
    "intrinsics",
    &[
        Shape::new(4, Ty::is_number, extreme).plain(),
        Shape::new(4, Ty::is_integer, bits).plain(),
        Shape::new(2, Ty::is_integer, division),
        Shape::new(2, Ty::is_integer, exact),
        Shape::new(1, |ty| ty == Long, multiply_high),
        Shape::new(6, Ty::is_floating, floating).plain(),
        Shape::new(2, |ty| ty == Float, inexact),
        Shape::new(2, Ty::is_number, reinterpret).plain(),
        Shape::new(1, Ty::is_integer, from_floating),
        Shape::new(1, Ty::is_integer, check_index),
        Shape::new(1, Ty::is_test, same_hash),
        Shape::new(5, Ty::is_statement, copy),
        Shape::new(6, Ty::is_array, duplicate),
        Shape::new(2, Ty::is_statement, whole_arrays),
    ],
);

const ARRAYS: Ty = Class("java/util/Arrays");
const SYSTEM: Ty = Class("java/lang/System");

fn extreme(s: &Site, ty: Ty) -> Option<Node> {
    let name = s.pick(&["min", "max", "abs"]);
    Some(call_static(MATH, name, ty, Vec::from_iter((0..if name == "abs" { 1 } else { 2 }).map(|_| s.any(ty)))))
}

fn bits(s: &Site, ty: Ty) -> Option<Node> {
    let of = s.integer_type();
    let value = |ty| if s.one_in(3) { narrow(s, ty) } else { s.any(ty) };
    Some(match s.between(0..12) {
        0..5 => {
            let name = s.pick(&["bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "signum"]);
            call_static(of.boxed(), name, Int, [value(of)]).to(ty)
        }
        5..8 => call_static(
            ty.boxed(),
            s.pick(&["reverse", "reverseBytes", "highestOneBit", "lowestOneBit"]),
            ty,
            [value(ty)],
        ),
        8 | 9 => call_static(ty.boxed(), s.pick(&["rotateLeft", "rotateRight"]), ty, [value(ty), s.any(Int)]),
        10 => {
            let half = s.pick(&[Short, Char]);
            call_static(half.boxed(), "reverseBytes", half, [s.any(half)]).to(ty)
        }
        _ => {
            s.spend(200)?;
            call_static(ty.boxed(), s.pick(&["compress", "expand"]), ty, [value(ty), value(ty)])
        }
    })
}

fn division(s: &Site, ty: Ty) -> Option<Node> {
    let methods = [
        (MATH, "floorDiv"),
        (MATH, "floorMod"),
        (MATH, "ceilDiv"),
        (ty.boxed(), "divideUnsigned"),
        (ty.boxed(), "remainderUnsigned"),
    ];
    let (class, name) = s.pick(&methods);
    let divisor = if s.one_in(2) { divisor(s, ty) } else { Some(s.literal(ty)).filter(|c| *c != constant(ty, 0))? };
    Some(call_static(class, name, ty, [s.any(ty), divisor]))
}

fn exact(s: &Site, ty: Ty) -> Option<Node> {
    let value = || if s.has("exceptions") || s.one_in(4) { s.any(ty) } else { s.any(ty) >> (ty.bits() / 2) };
    Some(match s.between(0..6) {
        0..4 => call_static(MATH, s.pick(&["addExact", "subtractExact", "multiplyExact"]), ty, [value(), value()]),
        4 => call_static(MATH, s.pick(&["incrementExact", "decrementExact", "negateExact", "absExact"]), ty, [value()]),
        _ => call_static(MATH, "toIntExact", Int, [value().to(Long)]).to(ty),
    })
}

fn multiply_high(s: &Site, ty: Ty) -> Option<Node> {
    Some(call_static(MATH, s.pick(&["multiplyHigh", "unsignedMultiplyHigh"]), ty, [s.any(ty), s.any(ty)]))
}

fn floating(s: &Site, ty: Ty) -> Option<Node> {
    Some(match s.between(0..9) {
        0..4 => {
            call_static(MATH, s.pick(&["sqrt", "sqrt", "floor", "ceil", "rint"]), Double, [s.any(ty).to(Double)]).to(ty)
        }
        4 => call_static(MATH, "signum", ty, [s.any(ty)]),
        5 => call_static(MATH, "copySign", ty, [s.any(ty), without_nan(s.any(ty))]),
        6 => call_static(MATH, "fma", ty, [s.any(ty), s.any(ty), s.any(ty)]),
        7 => call_static(MATH, "pow", Double, [s.any(ty).to(Double), constant(Double, s.between(0..3)).rigid()]).to(ty),
        _ => {
            call_static(MATH, "pow", Double, [s.any(Byte).to(Double).rigid(), s.any(Int).bounded(3).to(Double).rigid()])
                .to(ty)
        }
    })
}

/// The last bit of these results differs among VMs, which rounding to `float` hides.
fn inexact(s: &Site, _: Ty) -> Option<Node> {
    let name = s.pick(&["sin", "cos", "tan", "exp", "log", "log10", "cbrt", "tanh", "pow"]);
    let mut arguments = vec![s.any(Double)];
    arguments.extend((name == "pow").then(|| s.pick(&[fraction(Double, 0.5), s.leaf(Double)])));
    Some(call_static(MATH, name, Double, arguments).rigid().to(Float))
}

/// The sign and the payload of a NaN differ among VMs, so neither may be looked at.
fn without_nan(value: Node) -> Node {
    let (prefix, wide) = (value.ty.prefix(), if value.ty == Double { "2" } else { "" });
    let code = format!("$0, dup{wide}, dup{wide}, {prefix}cmpl, ifeq @end, pop{wide}, {prefix}const_1, @end:");
    form(value.ty, "oneIfNaN($0)", code, [value]).rigid()
}

fn reinterpret(s: &Site, ty: Ty) -> Option<Node> {
    Some(match ty {
        Int => call_static(Float.boxed(), "floatToRawIntBits", ty, [without_nan(s.any(Float))]),
        Long => call_static(Double.boxed(), "doubleToRawLongBits", ty, [without_nan(s.any(Double))]),
        Float => call_static(ty.boxed(), "intBitsToFloat", ty, [s.any(Int)]),
        _ => call_static(ty.boxed(), "longBitsToDouble", ty, [s.any(Long)]),
    })
}

fn from_floating(s: &Site, ty: Ty) -> Option<Node> {
    let from = if ty == Int { Float } else { Double };
    Some(match s.between(0..3) {
        0 => call_static(MATH, "round", ty, [s.any(from)]),
        1 => call_static(from.boxed(), "compare", Int, [s.any(from), s.any(from)]).to(ty),
        _ => call_static(from.boxed(), s.pick(&["isNaN", "isInfinite", "isFinite"]), Boolean, [s.any(from)]).to(ty),
    })
}

fn check_index(s: &Site, ty: Ty) -> Option<Node> {
    let (index, length) =
        if s.dares() { (s.leaf(ty), s.leaf(ty)) } else { (s.any(ty) & 15, (s.operand(ty) & 63) + 16) };
    Some(call_static(Class("java/util/Objects"), "checkIndex", ty, [index, length]))
}

fn same_hash(s: &Site, _: Ty) -> Option<Node> {
    let code = "$0, dup, invokevirtual java/lang/Object hashCode ()I, swap, \
                invokestatic java/lang/System identityHashCode (Ljava/lang/Object;)I, isub";
    Some(form(Int, "hashCodeLessIdentityHashCode($0)", code, [s.receiver(CELL)]).to(Test))
}

/// Copies that may overlap, be empty, fill a new array, or fail.
fn copy(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(Ty::is_array)?;
    let (source, target) = (s.temporary(ty), s.temporary(if s.dares() { s.ty(Ty::is_array)? } else { ty }));
    let start = || if s.one_in(2) { int(s.between(0..2)) } else { s.operand(Int) & 1 };
    let count = match s.between(0..4) {
        _ if s.dares() => s.leaf(Int),
        0 => int(s.between(0..MIN_LENGTH)),
        1 => s.any(Int) & (MIN_LENGTH - 1),
        _ => call_static(MATH, "min", Int, [source.get().length(), target.get().length()]) - 1,
    };
    let call = call_static(
        SYSTEM,
        "arraycopy",
        Void,
        [source.get().to(OBJECT), start(), target.get().to(OBJECT), start(), count],
    );
    let look = |index| s.observe(super::memory::load(s, &Place::element(target.get(), index)));
    let new = new_array(target.ty.element()?, (s.any(Int).bounded(7) + int(MIN_LENGTH + 1).rigid()).rigid());
    let made = new.filter(|_| s.one_in(3)).unwrap_or_else(|| s.receiver(target.ty));
    let before = if s.one_in(2) { look(int(1)) } else { block([]) };
    Some(block([source.set(s.any(ty)), target.set(made), before, call, look(int(1)), look(target.get().length() - 1)]))
}

fn duplicate(s: &Site, ty: Ty) -> Option<Node> {
    s.spend(30)?;
    let declared = if ty.element()?.is_primitive() { ty } else { Array(&OBJECT) };
    let (source, length) = (s.receiver(ty), (s.any(Int).bounded(7) + int(MIN_LENGTH + 1).rigid()).rigid());
    let copy = match s.between(0..3) {
        0 => source.call("clone", OBJECT, []),
        1 => call_static(ARRAYS, "copyOf", declared, [source.to(declared), length]),
        _ => call_static(ARRAYS, "copyOfRange", declared, [source.to(declared), s.any(Int).bounded(1), length]),
    };
    Some(if copy.ty == ty { copy } else { copy.cast(ty) })
}

fn whole_arrays(s: &Site, _: Ty) -> Option<Node> {
    let ty = s.ty(|ty| ty.element().is_some_and(Ty::is_primitive))?;
    s.spend(s.length * 10)?;
    let (array, other) = (s.receiver(ty), s.any(ty));
    Some(match s.between(0..4) {
        0 => call_static(ARRAYS, "fill", Void, [array, s.any(ty.element()?)]),
        1 => s.observe(call_static(ARRAYS, "equals", Boolean, [array, other])),
        2 => s.observe(call_static(ARRAYS, "mismatch", Int, [array, other])),
        _ => s.observe(call_static(ARRAYS, "hashCode", Int, [array])),
    })
}
