//! The types of nodes.

use Ty::*;

/// What a node leaves on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    /// Nothing: the node is a statement.
    Void,
    /// Nothing: the node is a condition, and jumps.
    Test,
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Class(&'static str),
    Array(&'static Ty),
}

pub const OBJECT: Ty = Class("java/lang/Object");
pub const THROWABLE: Ty = Class("java/lang/Throwable");
pub const CELL: Ty = Class("fuzz/Cell");
pub const SHAPE: Ty = Class("fuzz/Shape");

pub static PRIMITIVES: [Ty; 8] = [Boolean, Byte, Char, Short, Int, Long, Float, Double];
static REFERENCE_ELEMENTS: [Ty; 3] = [OBJECT, CELL, Array(&Int)];

impl Ty {
    pub fn is_statement(self) -> bool {
        self == Void
    }

    pub fn is_test(self) -> bool {
        self == Test
    }

    pub fn is_value(self) -> bool {
        !matches!(self, Void | Test)
    }

    pub fn is_int(self) -> bool {
        self == Int
    }

    /// Whether this is `int` or `long`.
    pub fn is_integer(self) -> bool {
        matches!(self, Int | Long)
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Float | Double)
    }

    /// Whether the JVM has arithmetic of this type.
    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_floating()
    }

    pub fn is_primitive(self) -> bool {
        self.is_value() && !self.is_reference()
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Class(_) | Array(_))
    }

    pub fn is_array(self) -> bool {
        self.element().is_some()
    }

    pub fn is_box(self) -> bool {
        self.unboxed().is_some()
    }

    pub fn element(self) -> Option<Ty> {
        if let Array(&element) = self { Some(element) } else { None }
    }

    /// The array of this type, if programs use one.
    pub fn array(self) -> Option<Ty> {
        PRIMITIVES.iter().chain(&REFERENCE_ELEMENTS).find(|&&element| element == self).map(Array)
    }

    /// The class that holds this type as an object.
    pub fn boxed(self) -> Ty {
        Class(match self {
            Boolean => "java/lang/Boolean",
            Byte => "java/lang/Byte",
            Char => "java/lang/Character",
            Short => "java/lang/Short",
            Int => "java/lang/Integer",
            Long => "java/lang/Long",
            Float => "java/lang/Float",
            Double => "java/lang/Double",
            _ => return self,
        })
    }

    pub fn unboxed(self) -> Option<Ty> {
        PRIMITIVES.into_iter().find(|primitive| primitive.boxed() == self)
    }

    /// The type on the operand stack.
    pub fn promoted(self) -> Ty {
        if matches!(self, Boolean | Byte | Char | Short) { Int } else { self }
    }

    /// The least and the greatest value of an integral type.
    pub fn range(self) -> (i64, i64) {
        match self {
            Boolean => (0, 1),
            Char => (0, u16::MAX.into()),
            _ => (i64::MIN >> (64 - self.bits()), i64::MAX >> (64 - self.bits())),
        }
    }

    pub fn bits(self) -> i64 {
        match self {
            Boolean | Byte => 8,
            Char | Short => 16,
            Long | Double => 64,
            _ => 32,
        }
    }

    pub fn slots(self) -> usize {
        if self.bits() == 64 { 2 } else { 1 }
    }

    /// The letter of instructions such as `iload`.
    pub fn prefix(self) -> char {
        match self.promoted() {
            Int => 'i',
            Long => 'l',
            Float => 'f',
            Double => 'd',
            _ => 'a',
        }
    }

    /// The letter of instructions such as `baload`.
    pub fn element_prefix(self) -> char {
        match self {
            Boolean | Byte => 'b',
            Char => 'c',
            Short => 's',
            _ => self.prefix(),
        }
    }

    pub fn descriptor(self) -> String {
        match self {
            Class(name) => format!("L{name};"),
            Array(element) => format!("[{}", element.descriptor()),
            Boolean => "Z".into(),
            Long => "J".into(),
            _ => self.java()[..1].to_uppercase(),
        }
    }

    /// The name of a reference type in the constant pool.
    pub fn class_name(self) -> String {
        if let Class(name) = self { name.into() } else { self.descriptor() }
    }

    pub fn java(self) -> String {
        match self {
            Class(name) => name.rsplit('/').next().unwrap_or(name).into(),
            Array(element) => format!("{}[]", element.java()),
            _ => format!("{self:?}").to_lowercase(),
        }
    }
}

pub fn method_descriptor(parameters: impl IntoIterator<Item = Ty>, result: Ty) -> String {
    format!("({}){}", String::from_iter(parameters.into_iter().map(Ty::descriptor)), result.descriptor())
}
