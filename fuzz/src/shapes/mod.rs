//! The shapes of code that programs are made of, one family to a file.

mod arithmetic;
mod array_loops;
mod boxes;
mod calls;
mod conditions;
mod control;
mod dispatch;
mod exceptions;
mod idioms;
mod intrinsics;
mod irregular;
mod late;
mod locks;
mod loops;
mod memory;
mod objects;
mod switches;
mod type_tests;
mod vector_api;
mod vectors;

use self::prelude::*;

/// What every family uses.
mod prelude {
    pub(super) use super::{Family, Shape};
    pub(super) use crate::generate::{MIN_LENGTH, Site};
    pub(super) use crate::tree::Relation::*;
    pub(super) use crate::tree::build::*;
    pub(super) use crate::tree::types::Ty::{self, *};
    pub(super) use crate::tree::types::{CELL, OBJECT, SHAPE, THROWABLE};
    pub(super) use crate::tree::{HARNESS, Node};

    pub(super) const MATH: Ty = Class("java/lang/Math");
}

pub static FAMILIES: &[Family] = &[
    arithmetic::FAMILY,
    control::FAMILY,
    idioms::FAMILY,
    conditions::FAMILY,
    switches::FAMILY,
    loops::FAMILY,
    array_loops::FAMILY,
    vectors::FAMILY,
    memory::FAMILY,
    objects::FAMILY,
    boxes::FAMILY,
    locks::FAMILY,
    calls::FAMILY,
    dispatch::FAMILY,
    exceptions::FAMILY,
    type_tests::FAMILY,
    intrinsics::FAMILY,
    late::FAMILY,
    irregular::FAMILY,
    vector_api::FAMILY,
];

pub struct Family {
    pub name: &'static str,
    /// Whether every program has it.
    pub is_basic: bool,
    /// Whether it needs classes that the embedded VM lacks. A program has it only on request.
    pub needs_hotspot: bool,
    pub shapes: &'static [Shape],
}

impl Family {
    const fn new(name: &'static str, shapes: &'static [Shape]) -> Family {
        Family { name, is_basic: false, needs_hotspot: false, shapes }
    }

    const fn basic(self) -> Family {
        Family { is_basic: true, ..self }
    }

    const fn for_hotspot(self) -> Family {
        Family { needs_hotspot: true, ..self }
    }
}

/// Makes a node of the type that it is given, or declines.
type Maker = fn(&Site, Ty) -> Option<Node>;

pub struct Shape {
    pub weight: i64,
    /// Says which types it can make.
    pub fits: fn(Ty) -> bool,
    pub make: Maker,
    /// Whether it suits the body of a loop that could be vectorized.
    pub is_plain: bool,
}

impl Shape {
    const fn new(weight: i64, fits: fn(Ty) -> bool, make: Maker) -> Shape {
        Shape { weight, fits, make, is_plain: false }
    }

    const fn plain(self) -> Shape {
        Shape { is_plain: true, ..self }
    }
}
