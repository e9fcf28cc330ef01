//! References: class, exactness, nullness, constant and array length.

use crate::host::{ClassId, ObjectId, World};

/// Whether a reference can be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nullness {
    /// It is null. Nothing else is said of it.
    Always,
    /// It can be.
    Maybe,
    /// It is not.
    Never,
}

/// A set of references. All but `nullness` speaks of those that are not null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RefType {
    /// A class that the object is an instance of; `None` for any. Unless it is exact, no interface is under it, so
    /// two classes of which neither extends the other have no instance in common.
    pub class: Option<ClassId>,
    /// Whether the object's class is `class` itself.
    pub exact: bool,
    /// Whether it can be null.
    pub nullness: Nullness,
    /// The object, if it is known.
    pub constant: Option<ObjectId>,
    /// The least and greatest length, if the object is an array.
    pub length: (i32, i32),
}

impl RefType {
    /// Every reference.
    pub const ANY: Self =
        Self { class: None, exact: false, nullness: Nullness::Maybe, constant: None, length: (0, i32::MAX) };
    /// Every object.
    pub const NON_NULL: Self = Self { nullness: Nullness::Never, ..Self::ANY };
    /// Null, which is in every type that can be null.
    pub const NULL: Self = Self { nullness: Nullness::Always, ..Self::ANY };

    /// Null, and what the verifier lets pass for `class`.
    pub fn declared(class: ClassId, world: &World<'_>) -> Self {
        let class = world.trusted_class(class).filter(|&class| world.class(class).superclass.is_some());
        Self { class, exact: class.is_some_and(|class| world.has_no_subtypes(class)), ..Self::ANY }
    }

    /// The objects whose class is `class` itself.
    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), exact: true, ..Self::NON_NULL }
    }

    /// One object.
    pub fn of_object(object: ObjectId, world: &World<'_>) -> Self {
        let info = world.object(object);
        let length = info.length.map_or(Self::ANY.length, |length| (length, length));
        Self { constant: Some(object), length, ..Self::exactly(info.class) }
    }

    /// The same without null.
    pub fn non_null(self) -> Self {
        Self { nullness: Nullness::Never, ..self }
    }

    /// The object's class, if it is known.
    pub fn exact_class(&self) -> Option<ClassId> {
        self.class.filter(|_| self.exact)
    }

    /// Whether all of its objects are instances of `target`, or none is.
    pub fn is_instance_of(&self, target: ClassId, world: &World<'_>) -> Option<bool> {
        let Some(class) = self.class else { return world.class(target).superclass.is_none().then_some(true) };
        if world.is_subtype(class, target) {
            Some(true)
        } else if self.exact || world.trusted_class(target) == Some(target) && !world.is_subtype(target, class) {
            Some(false)
        } else {
            None
        }
    }

    /// A set that holds both.
    pub fn join(&self, other: &Self, world: &World<'_>) -> Self {
        let nullness = if self.nullness == other.nullness { self.nullness } else { Nullness::Maybe };
        match (self.nullness, other.nullness) {
            (Nullness::Always, _) => return Self { nullness, ..*other },
            (_, Nullness::Always) => return Self { nullness, ..*self },
            _ => {}
        }
        let exact = self.exact && other.exact && self.class == other.class;
        let class = match (self.class, other.class) {
            _ if exact => self.class,
            (Some(a), Some(b)) => common_class(a, b, world),
            _ => None,
        };
        let constant = self.constant.filter(|_| self.constant == other.constant);
        let length = (self.length.0.min(other.length.0), self.length.1.max(other.length.1));
        Self { class, exact, nullness, constant, length }
    }

    /// The references in both, or `None` if there are none.
    pub fn meet(&self, other: &Self, world: &World<'_>) -> Option<Self> {
        let either_is = |nullness: Nullness| self.nullness == nullness || other.nullness == nullness;
        let objects = if either_is(Nullness::Always) { None } else { self.common_objects(other, world) };
        if either_is(Nullness::Never) { objects.map(Self::non_null) } else { Some(objects.unwrap_or(Self::NULL)) }
    }

    fn common_objects(&self, other: &Self, world: &World<'_>) -> Option<Self> {
        let is_within = |inner: &Self, outer: &Self| match (inner.class, outer.class) {
            (_, None) => true,
            (None, _) => false,
            (Some(a), Some(b)) if a == b => inner.exact || !outer.exact,
            (Some(a), Some(b)) => !outer.exact && world.is_subtype(a, b),
        };
        let Self { class, exact, .. } =
            **[(self, other), (other, self)].iter().find(|(a, b)| is_within(a, b)).map(|(inner, _)| inner)?;
        let length = (self.length.0.max(other.length.0), self.length.1.min(other.length.1));
        let constants_agree = self.constant.zip(other.constant).is_none_or(|(a, b)| a == b);
        let constant = self.constant.or(other.constant);
        (constants_agree && length.0 <= length.1).then_some(Self {
            class,
            exact,
            nullness: Nullness::Maybe,
            constant,
            length,
        })
    }

    pub(super) fn coarsened(&self) -> Self {
        if self.length.0 == self.length.1 { *self } else { Self { length: Self::ANY.length, ..*self } }
    }
}

/// A class that both extend, other than `Object`.
fn common_class(a: ClassId, b: ClassId, world: &World<'_>) -> Option<ClassId> {
    let (a, b) = (world.trusted_class(a)?, world.trusted_class(b)?);
    let mut common = if world.is_subtype(a, b) { b } else { a };
    loop {
        let superclass = world.class(common).superclass?;
        if world.is_subtype(b, common) {
            return Some(common);
        }
        common = superclass;
    }
}
