//! What is known of a value: a set of the values that it can have.
//!
//! No type is empty. Contradictory facts arise only on paths that never run, and there a node just keeps the type that
//! it had, so data never dies before the control that it depends on.

mod int;
mod reference;

pub use int::IntType;
pub use reference::{Nullness, RefType};

use crate::host::{ClassId, Constant, JavaKind, Kind, World};

/// The type of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// It has no value.
    Void,
    /// An int or a long.
    Int(IntType),
    /// Any float.
    Float,
    /// Any double.
    Double,
    /// A reference.
    Ref(RefType),
    /// A compressed reference.
    Narrow(RefType),
    /// Any vector of this kind.
    Vector(Kind),
}

impl Type {
    /// Every value of `kind`.
    pub fn any(kind: Kind) -> Self {
        match kind {
            Kind::Int | Kind::Long => Self::Int(IntType::any(kind)),
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Ref => Self::Ref(RefType::ANY),
            Kind::Narrow => Self::Narrow(RefType::ANY),
            Kind::V128 | Kind::V256 | Kind::V512 => Self::Vector(kind),
        }
    }

    /// The ints from `low` to `high`.
    pub fn ints(low: i32, high: i32) -> Self {
        Self::Int(IntType::range(Kind::Int, low.into(), high.into()))
    }

    /// What a field, element or result holds that is declared with `kind`, and with `class` if it is a reference.
    pub fn declared(kind: JavaKind, class: Option<ClassId>, world: &World<'_>) -> Self {
        match kind {
            JavaKind::Boolean => Self::ints(0, 1),
            JavaKind::Byte => Self::ints(i8::MIN.into(), i8::MAX.into()),
            JavaKind::Char => Self::ints(0, u16::MAX.into()),
            JavaKind::Short => Self::ints(i16::MIN.into(), i16::MAX.into()),
            JavaKind::Reference => Self::Ref(class.map_or(RefType::ANY, |class| RefType::declared(class, world))),
            _ => Kind::of(kind).map_or(Self::Void, Self::any),
        }
    }

    /// The type of a constant.
    pub fn of_constant(constant: Constant, world: &World<'_>) -> Self {
        match constant {
            Constant::Int(value) => Self::Int(IntType::constant(Kind::Int, value.into())),
            Constant::Long(value) => Self::Int(IntType::constant(Kind::Long, value)),
            Constant::Float(_) => Self::Float,
            Constant::Double(_) => Self::Double,
            Constant::Null => Self::Ref(RefType::NULL),
            Constant::Object(object) => Self::Ref(RefType::of_object(object, world)),
        }
    }

    /// The kind of its values.
    #[inline]
    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Void => return None,
            Self::Int(int) => int.kind(),
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Ref(_) => Kind::Ref,
            Self::Narrow(_) => Kind::Narrow,
            Self::Vector(kind) => *kind,
        })
    }

    /// The integer type, if it is one.
    #[inline]
    pub fn as_int(&self) -> Option<&IntType> {
        if let Self::Int(int) = self { Some(int) } else { None }
    }

    /// The reference type, if it is one, compressed or not.
    #[inline]
    pub fn as_reference(&self) -> Option<&RefType> {
        if let Self::Ref(reference) | Self::Narrow(reference) = self { Some(reference) } else { None }
    }

    /// Whether a condition of this type is always true, or always false.
    pub fn truth(&self) -> Option<bool> {
        let int = self.as_int()?;
        if int.contains(0) { int.as_constant().map(|_| false) } else { Some(true) }
    }

    /// A type that holds the values of both. The two must be of one kind.
    pub fn join(&self, other: &Self, world: &World<'_>) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.join(b)),
            (Self::Ref(a), Self::Ref(b)) => Self::Ref(a.join(b, world)),
            (Self::Narrow(a), Self::Narrow(b)) => Self::Narrow(a.join(b, world)),
            _ => *self,
        }
    }

    /// A type that holds the values that are in both, or `None` if there are none.
    pub fn meet(&self, other: &Self, world: &World<'_>) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(*self),
            (Self::Int(a), Self::Int(b)) => a.meet(b).map(Self::Int),
            (Self::Ref(a), Self::Ref(b)) => a.meet(b, world).map(Self::Ref),
            (Self::Narrow(a), Self::Narrow(b)) => a.meet(b, world).map(Self::Narrow),
            _ => None,
        }
    }

    /// Whether all of its values are in `other`.
    pub fn is_within(&self, other: &Self, world: &World<'_>) -> bool {
        self.meet(other, world) == Some(*self)
    }

    /// A wider type from which only a short chain of such types leads down, so that loops settle quickly.
    pub fn coarsened(&self) -> Self {
        match self {
            Self::Int(int) => Self::Int(int.coarsened()),
            Self::Ref(reference) => Self::Ref(reference.coarsened()),
            Self::Narrow(reference) => Self::Narrow(reference.coarsened()),
            other => *other,
        }
    }
}
