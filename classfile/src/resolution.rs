//! Resolution, access control and selection of fields and methods (JVMS 5.4.3 to 5.4.6), over any host's classes.
//!
//! Nothing here loads a class: the classes passed in are loaded, and so are their supertypes. For the members of an
//! array class, pass `java/lang/Object`.

use std::hash::Hash;
use std::iter;

use rustc_hash::FxHashSet;

use crate::names::{CONSTRUCTOR, package_of};
use crate::{AccessFlags, ClassFile, MemberRef, Method};

/// A declared field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member<C> {
    /// The class that declares it.
    pub class: C,
    /// Its index in [`ClassFile::fields`] or [`ClassFile::methods`].
    pub index: usize,
}

/// Why there is no method to call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MethodError {
    /// `NoSuchMethodError`.
    #[error("there is no such method")]
    Missing,
    /// `IncompatibleClassChangeError`.
    #[error("a class was found where an interface was expected, or the reverse")]
    WrongKindOfClass,
    /// `AbstractMethodError`.
    #[error("the method has no implementation")]
    Abstract,
    /// `IncompatibleClassChangeError`.
    #[error("several default methods conflict")]
    Conflict,
}

/// A host's loaded classes. It supplies the first three methods, and gets the algorithms.
pub trait Hierarchy {
    /// A handle of a loaded class or interface.
    type Class: Copy + Eq + Hash;

    /// The definition of `class`.
    fn class_file(&self, class: Self::Class) -> &ClassFile;

    /// The direct superclass, which for an interface is `java/lang/Object`.
    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    /// The direct superinterfaces, in the order of declaration.
    fn interfaces(&self, class: Self::Class) -> impl Iterator<Item = Self::Class>;

    /// Whether two classes are in one run-time package. A host with several class loaders also compares those.
    fn same_package(&self, first: Self::Class, second: Self::Class) -> bool {
        package_of(&self.class_file(first).name) == package_of(&self.class_file(second).name)
    }

    /// `class` and then its superclasses.
    fn superclass_chain(&self, class: Self::Class) -> impl Iterator<Item = Self::Class> {
        iter::successors(Some(class), |&class| self.superclass(class))
    }

    /// `class` and all its supertypes, each once: depth first, and interfaces before the superclass.
    fn supertypes(&self, class: Self::Class) -> impl Iterator<Item = Self::Class> {
        let (mut pending, mut seen) = (vec![class], FxHashSet::default());
        iter::from_fn(move || {
            let class = iter::from_fn(|| pending.pop()).find(|&class| seen.insert(class))?;
            let first_new = pending.len();
            pending.extend(self.interfaces(class).chain(self.superclass(class)));
            pending[first_new..].reverse();
            Some(class)
        })
    }

    /// The field that a reference through `class` names (JVMS 5.4.3.2).
    fn resolve_field(&self, class: Self::Class, field: &MemberRef) -> Option<Member<Self::Class>> {
        self.supertypes(class).find_map(|class| {
            Some(Member { class, index: self.class_file(class).field_index(&field.name, &field.descriptor)? })
        })
    }

    /// The method that a reference through `class` names (JVMS 5.4.3.3 and 5.4.3.4).
    /// A signature-polymorphic method matches any descriptor, and a constructor is never inherited.
    fn resolve_method(&self, class: Self::Class, method: &MemberRef) -> Result<Member<Self::Class>, MethodError> {
        if self.class_file(class).flags.is_interface() != method.is_interface {
            return Err(MethodError::WrongKindOfClass);
        }
        let (name, descriptor) = (&*method.name, &*method.descriptor);
        if name == CONSTRUCTOR {
            return declared(self, class, name, descriptor).ok_or(MethodError::Missing);
        }
        let in_classes = self.superclass_chain(class).find_map(|holder| {
            let file = self.class_file(holder);
            let polymorphic = |method: &Method| *method.name == *name && file.is_signature_polymorphic(method);
            let index = file.method_index(name, descriptor).or_else(|| file.methods.iter().position(polymorphic))?;
            Some(Member { class: holder, index }).filter(|&found| is_inherited_from_class(self, class, found))
        });
        let in_interfaces = || {
            let candidates = maximally_specific(self, class, name, descriptor);
            sole_implementation(self, &candidates).ok().or(candidates.first().copied())
        };
        in_classes.or_else(in_interfaces).ok_or(MethodError::Missing)
    }

    /// The method that `invokevirtual` or `invokeinterface` runs on an instance of `receiver` (JVMS 5.4.6).
    fn select_method(
        &self,
        receiver: Self::Class,
        resolved: Member<Self::Class>,
    ) -> Result<Member<Self::Class>, MethodError> {
        let Method { name, descriptor, flags, .. } = method_of(self, resolved);
        if flags.is_private() {
            return Ok(resolved);
        }
        let overrider = (self.superclass_chain(receiver))
            .filter_map(|class| declared(self, class, name, descriptor))
            .find(|&candidate| self.can_override(candidate, resolved));
        implementation(self, overrider, receiver, resolved)
    }

    /// The method that `invokespecial` runs in the code of `current`, where `named` is the class in its reference.
    fn select_special(
        &self,
        current: Self::Class,
        named: Self::Class,
        resolved: Member<Self::Class>,
    ) -> Result<Member<Self::Class>, MethodError> {
        let Method { name, descriptor, .. } = method_of(self, resolved);
        let is_super_call = &**name != CONSTRUCTOR && self.superclass_chain(current).skip(1).any(|up| up == named);
        let start = self.superclass(current).filter(|_| is_super_call).unwrap_or(named);
        let found = (self.superclass_chain(start))
            .filter_map(|class| declared(self, class, name, descriptor))
            .find(|&found| !method_of(self, found).flags.is_static() && is_inherited_from_class(self, start, found));
        implementation(self, found, start, resolved)
    }

    /// Whether `lower` can override `upper`, which has its name and descriptor (JVMS 5.4.5).
    fn can_override(&self, lower: Member<Self::Class>, upper: Member<Self::Class>) -> bool {
        let is_virtual = |method| !method_of(self, method).flags.intersects(AccessFlags::PRIVATE | AccessFlags::STATIC);
        let is_exported =
            |method| method_of(self, method).flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED);
        if !is_virtual(lower) || !is_virtual(upper) {
            return false;
        }
        if is_exported(upper) || self.same_package(lower.class, upper.class) {
            return true;
        }
        // A package-private method leaves its package only through an override there that is public or protected.
        let Method { name, descriptor, .. } = method_of(self, upper);
        (self.superclass_chain(lower.class).take_while(|&class| class != upper.class))
            .filter_map(|class| declared(self, class, name, descriptor))
            .any(|between| is_virtual(between) && is_exported(between) && self.same_package(between.class, upper.class))
    }

    /// Whether code in `from` may name `class` (JVMS 5.4.4).
    fn can_access_class(&self, from: Self::Class, class: Self::Class) -> bool {
        self.class_file(class).flags.is_public() || self.same_package(from, class)
    }

    /// Whether code in `from` may use a member of `holder` with these `flags`, through the class `named` (JVMS 5.4.4).
    /// `are_nestmates` is asked about `from` and `holder` only if that decides it, since it may have to load a class.
    fn can_access_member(
        &self,
        from: Self::Class,
        named: Self::Class,
        holder: Self::Class,
        flags: AccessFlags,
        are_nestmates: impl FnOnce() -> bool,
    ) -> bool {
        let extends = |class, other| self.superclass_chain(class).any(|up| up == other);
        if flags.is_private() {
            return from == holder || are_nestmates();
        }
        flags.is_public()
            || self.same_package(from, holder)
            || flags.is_protected()
                && extends(from, holder)
                && (flags.is_static() || extends(from, named) || extends(named, from))
    }
}

fn method_of<H: Hierarchy + ?Sized>(classes: &H, method: Member<H::Class>) -> &Method {
    &classes.class_file(method.class).methods[method.index]
}

fn declared<H: Hierarchy + ?Sized>(
    classes: &H,
    class: H::Class,
    name: &str,
    descriptor: &str,
) -> Option<Member<H::Class>> {
    Some(Member { class, index: classes.class_file(class).method_index(name, descriptor)? })
}

/// Whether a search from `start` sees `found` in a superclass: an interface has only `Object`'s public methods.
fn is_inherited_from_class<H: Hierarchy + ?Sized>(classes: &H, start: H::Class, found: Member<H::Class>) -> bool {
    let flags = method_of(classes, found).flags;
    found.class == start || !classes.class_file(start).flags.is_interface() || flags.is_public() && !flags.is_static()
}

/// The methods of the superinterfaces of `class` that no more specific superinterface declares again.
fn maximally_specific<H: Hierarchy + ?Sized>(
    classes: &H,
    class: H::Class,
    name: &str,
    descriptor: &str,
) -> Vec<Member<H::Class>> {
    let mut candidates: Vec<_> = (classes.supertypes(class))
        .filter(|&supertype| classes.class_file(supertype).flags.is_interface())
        .filter_map(|interface| declared(classes, interface, name, descriptor))
        .filter(|&method| !method_of(classes, method).flags.intersects(AccessFlags::PRIVATE | AccessFlags::STATIC))
        .collect();
    let mut hidden = FxHashSet::default();
    let mut pending: Vec<_> = candidates.iter().map(|method| method.class).collect();
    while let Some(interface) = pending.pop() {
        pending.extend(classes.interfaces(interface).filter(|&above| hidden.insert(above)));
    }
    candidates.retain(|method| !hidden.contains(&method.class));
    candidates
}

fn sole_implementation<H: Hierarchy + ?Sized>(
    classes: &H,
    candidates: &[Member<H::Class>],
) -> Result<Member<H::Class>, MethodError> {
    let mut concrete = candidates.iter().filter(|&&method| !method_of(classes, method).flags.is_abstract());
    match (concrete.next(), concrete.next()) {
        (Some(&method), None) => Ok(method),
        (Some(_), Some(_)) => Err(MethodError::Conflict),
        (None, _) => Err(MethodError::Abstract),
    }
}

/// The method found among the superclasses, or else the default method that `class` has for `resolved`.
fn implementation<H: Hierarchy + ?Sized>(
    classes: &H,
    in_classes: Option<Member<H::Class>>,
    class: H::Class,
    resolved: Member<H::Class>,
) -> Result<Member<H::Class>, MethodError> {
    let Method { name, descriptor, .. } = method_of(classes, resolved);
    match in_classes {
        Some(method) => sole_implementation(classes, &[method]),
        None => sole_implementation(classes, &maximally_specific(classes, class, name, descriptor)),
    }
}
