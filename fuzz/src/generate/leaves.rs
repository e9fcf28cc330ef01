//! Constants, variables and the other nodes that need no family.

use super::{Plan, Site};
use crate::tree::Relation::{self, *};
use crate::tree::build::*;
use crate::tree::types::Ty::{self, *};
use crate::tree::types::{CELL, OBJECT, SHAPE};
use crate::tree::{HARNESS, Local, Node, PROGRAM};

/// Every array that a shape gives has at least this many elements.
pub const MIN_LENGTH: i64 = 4;

const FRACTIONS: [f64; 16] = [
    0.0,
    1.0,
    2.0,
    0.5,
    0.1,
    3.0,
    1e10,
    16_777_217.0,
    2_147_483_648.0,
    9_223_372_036_854_775_808.0,
    f32::MAX as f64,
    f32::MIN_POSITIVE as f64 / 4.0,
    f64::MAX,
    5e-324,
    f64::INFINITY,
    f64::NAN,
];

/// The number of the round that is running.
pub fn round() -> Node {
    Place::global(HARNESS, "round", Int).get()
}

impl Plan {
    /// A number that is small, or near a power of two, or a mask, or anything.
    pub fn integer(&self, ty: Ty) -> i64 {
        let power = |exponent: i64| 1_i64 << exponent;
        let value = match self.between(0..12) {
            0..3 => self.between(0..4),
            3..6 => self.between(0..40),
            6 => power(self.between(0..ty.bits())),
            7 => power(self.between(0..ty.bits())).wrapping_sub(1),
            8 | 9 => power(self.pick(&[7, 8, 15, 16, 31, 32, ty.bits() - 1, ty.bits() - 1]))
                .wrapping_add(self.between(-2..2)),
            10 => self.pick(&[10, 100, 255, 1000, 641, 0xff00, 1_000_000_007]),
            _ => self.between(..) >> self.between(0..48),
        };
        if self.one_in(4) { value.wrapping_neg() } else { value }
    }

    pub fn literal(&self, ty: Ty) -> Node {
        match ty.is_floating() && !self.one_in(3) {
            true => fraction(ty, self.pick(&FRACTIONS) * self.pick(&[1.0, 1.0, -1.0])),
            false => constant(ty, self.integer(ty)),
        }
    }

    pub fn relation(&self) -> Relation {
        self.pick(&Relation::ALL)
    }

    /// One of the program's primitive types.
    pub fn primitive(&self) -> Ty {
        self.ty(Ty::is_primitive).unwrap_or(Int)
    }

    /// `int` or `long`.
    pub fn integer_type(&self) -> Ty {
        self.ty(Ty::is_integer).unwrap_or(Int)
    }

    /// One of the two static fields of this type. The driver fills them, and sums them up after each round.
    pub fn global(&self, ty: Ty) -> Place {
        let name = format!("{}{}", ty.java().replace("[]", "s"), self.pick(&["A", "B"]));
        if !self.fields.borrow().iter().any(|field| field.1 == name) {
            let flags = if self.one_in(8) { "static volatile" } else { "static" };
            self.fields.borrow_mut().push((flags, name.clone(), ty));
        }
        Place::global(PROGRAM, &name, ty)
    }

    /// A condition that first holds after the code has been compiled.
    pub fn late(&self) -> Node {
        let first = self.between(34..85);
        match self.between(0..3) {
            0 => round().compare(Eq, first),
            1 => round().compare(Gt, first),
            _ => round().compare(Gt, first).and((round() & 3).compare(Eq, 0)),
        }
    }
}

impl Site<'_> {
    /// The simplest kind of node. A reference is not null.
    pub fn leaf(&self, ty: Ty) -> Node {
        match ty {
            Void => {
                let (inner, variable) = (self.shallow(), self.variable(self.primitive()));
                variable.map_or(block([]), |v| v.set((v.get() + inner.any(v.ty)).to(v.ty)))
            }
            Test => self.leaf(Int).compare(self.relation(), self.leaf(Int)),
            _ if ty.is_primitive() && self.one_in(5) => self.literal(ty),
            _ => self.operand(ty),
        }
    }

    /// A leaf that is no constant, if there can be one.
    pub fn operand(&self, ty: Ty) -> Node {
        let fits =
            |node: &&Node| node.ty == ty || self.is_plain && ty.is_primitive() && node.ty.promoted() == ty.promoted();
        let favourite = self.pick_from(self.favourites.iter().filter(fits));
        if let Some(favourite) = favourite.filter(|_| !self.one_in(if self.is_plain { 5 } else { 2 })) {
            return favourite.clone().to(ty);
        }
        match self.variable(ty) {
            Some(variable) if ty.is_primitive() || !self.one_in(6) => variable.get(),
            _ if ty.is_reference() => self.global(ty).get(),
            _ => self.variable(self.primitive()).map_or_else(|| self.literal(ty), |variable| variable.get().to(ty)),
        }
    }

    pub fn variable(&self, ty: Ty) -> Option<Local> {
        self.pick_from(self.frame.variables.borrow().iter().copied().filter(|variable| variable.ty == ty))
    }

    /// A reference that is about to be used, and that is null at times if the program dares.
    pub fn receiver(&self, ty: Ty) -> Node {
        let object = if self.one_in(3) { self.any(ty) } else { self.operand(ty) };
        if self.dares() { choose(self.late(), constant(ty, 0), object) } else { object }
    }

    /// A statement that makes the method's result depend on the value, without letting an object escape.
    pub fn observe(&self, value: Node) -> Node {
        let seen = match value.ty {
            CELL => {
                let field = |name, ty| Place::field(value.clone(), name, ty).get();
                field("longField", Long) + field("intField", Int)
            }
            SHAPE => Place::field(value, "size", Int).get(),
            Array(element) if element.is_primitive() => Place::element(value, int(self.between(0..MIN_LENGTH))).get(),
            Array(_) => value.length(),
            ty => match ty.unboxed() {
                Some(primitive) => value.call(&format!("{}Value", primitive.java()), primitive, []),
                None if ty == OBJECT => value.instance_of(CELL),
                None => value,
            },
        };
        let checksum = self.frame.checksum;
        checksum.set(checksum.get() * 31 + seen.bits())
    }
}
