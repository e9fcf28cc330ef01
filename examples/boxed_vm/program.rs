//! What the VM had before it had a JIT: decoded instructions with indices for positions, and a program made of them.

/// The classes are numbered. All but the first extend the first, and `Square` also extends `Shape`.
pub const CLASSES: [&str; 5] = ["Object", "Shape", "Square", "ArithmeticException", "NullPointerException"];
pub const OBJECT: u16 = 0;
pub const SHAPE: u16 = 1;
pub const SQUARE: u16 = 2;
pub const ARITHMETIC_EXCEPTION: u16 = 3;
pub const NULL_POINTER_EXCEPTION: u16 = 4;

pub fn superclass(class: u16) -> Option<u16> {
    (class != OBJECT).then_some(if class == SQUARE { SHAPE } else { OBJECT })
}

pub fn extends(class: u16, target: u16) -> bool {
    std::iter::successors(Some(class), |&class| superclass(class)).any(|class| class == target)
}

#[derive(Clone, Copy, Debug)]
pub enum Insn {
    Push(i16),
    Null,
    Load(u16),
    Store(u16),
    LoadObject(u16),
    Dup,
    Pop,
    Add,
    Mul,
    Div,
    IfLess(u32),
    Goto(u32),
    New(u16),
    /// The one field, an int of `Shape`.
    GetSize,
    SetSize,
    Call(u16),
    Print,
    Return,
}

pub struct Method {
    pub name: &'static str,
    /// For one that has a receiver, its class.
    pub holder: Option<u16>,
    pub descriptor: &'static str,
    pub code: &'static [Insn],
    /// The instruction that takes any exception from those before it.
    pub handler: Option<u32>,
}

pub const LOCALS: u16 = 3;
pub const SHAPE_AREA: u16 = 0;
pub const SQUARE_AREA: u16 = 1;
pub const MAKE: u16 = 2;
pub const TOTAL: u16 = 3;
pub const SHARE: u16 = 4;

/// The method that a call of `method` runs on an instance of `class`.
pub fn select(class: u16, method: u16) -> u16 {
    if (class, method) == (SQUARE, SHAPE_AREA) { SQUARE_AREA } else { method }
}

#[rustfmt::skip]
pub const METHODS: [Method; 5] = {
    use Insn::*;
    [
        // return size;
        Method { name: "area", holder: Some(SHAPE), descriptor: "()I", handler: None, code: &[LoadObject(0), GetSize, Return] },
        // return size * size;
        Method { name: "area", holder: Some(SQUARE), descriptor: "()I", handler: None,
                 code: &[LoadObject(0), GetSize, Dup, Mul, Return] },
        // if (n < 0) return null; Shape shape = n < 5000 ? new Shape() : new Square(); shape.size = n; return shape;
        Method { name: "make", holder: None, descriptor: "(I)LShape;", handler: None, code: &[
            Load(0), Push(0), IfLess(13), Load(0), Push(5000), IfLess(8), New(SQUARE), Goto(9),
            /* 8 */ New(SHAPE), Dup, Load(0), SetSize, Return,
            /* 13 */ Null, Return] },
        // int sum = 0; do { sum += make(from).area(); } while (++from < to); return sum;
        Method { name: "total", holder: None, descriptor: "(II)I", handler: None, code: &[
            Push(0), Store(2),
            /* 2 */ Load(2), Load(0), Call(MAKE), Call(SHAPE_AREA), Add, Store(2),
            Load(0), Push(1), Add, Dup, Store(0), Load(1), IfLess(2), Load(2), Return] },
        // try { return total(from, from + 3) / parts; } catch (Throwable e) { print(parts); return -1; }
        Method { name: "share", holder: None, descriptor: "(II)I", handler: Some(8), code: &[
            Load(0), Load(0), Push(3), Add, Call(TOTAL), Load(1), Div, Return,
            /* 8 */ Pop, Load(1), Print, Push(-1), Return] },
    ]
};
