//! Checks each answer of a host against its others. A wrong one is noted, and a harmless one stands in for it until the
//! phase ends. The functions have the names of the questions.

use super::{
    CallLink, ClassId, ClassInfo, Constant, Dispatch, FieldId, JavaKind, MethodId, MethodInfo, ObjectId, Shape,
    Signature, World,
};

const INVOKESTATIC: u8 = 0xb8;
/// `getstatic` and `putstatic`.
const STATIC_ACCESSES: [u8; 2] = [0xb2, 0xb3];

/// `answer`, unless `fault` has something to say about it.
fn unless<T>(world: &World<'_>, answer: Option<T>, fault: impl FnOnce(&T) -> Option<String>) -> Option<T> {
    answer.filter(|answer| fault(answer).map(|fault| world.contradict(fault)).is_none())
}

fn opcode(world: &World<'_>, method: MethodId, bci: u32) -> Option<u8> {
    world.method(method).code.as_ref()?.bytes.get(bci as usize).copied()
}

fn static_or_not(is_static: bool) -> &'static str {
    if is_static { "static" } else { "not static" }
}

pub(super) fn method(world: &World<'_>, _: MethodId, mut info: MethodInfo) -> MethodInfo {
    let (code, slots) = (info.code.take(), info.argument_kinds().map(JavaKind::slots).sum::<usize>());
    let MethodInfo { name, descriptor, signature, .. } = &info;
    // A descriptor is only shown, so it may name classes as no JVM could.
    if Signature::parse(descriptor).is_some_and(|parsed| parsed != *signature) {
        world.contradict(format!("the signature of {name} is not that of its descriptor {descriptor}"));
        return info;
    }
    let code = unless(world, code, |code| {
        let locals = code.max_locals;
        (usize::from(locals) < slots).then(|| format!("{name} has {locals} locals, but its arguments take {slots}"))
    });
    MethodInfo { code, ..info }
}

pub(super) fn link_call(world: &World<'_>, method: MethodId, bci: u32, link: Option<CallLink>) -> Option<CallLink> {
    unless(world, link, |&CallLink { target, dispatch, .. }| {
        let (target, is_static) = (world.method(target), dispatch == Dispatch::Static);
        // The site of a method handle may lead to a static method, whatever its instruction.
        (target.is_static != is_static || !is_static && opcode(world, method, bci) == Some(INVOKESTATIC)).then(|| {
            let (caller, sort) = (world.method(method), static_or_not(target.is_static));
            format!(
                "the call in {} @{bci} cannot have {dispatch:?} dispatch to {}, which is {sort}",
                caller.name, target.name
            )
        })
    })
}

pub(super) fn link_field(world: &World<'_>, method: MethodId, bci: u32, field: Option<FieldId>) -> Option<FieldId> {
    unless(world, field, |&field| {
        let (field, is_static) = (world.field(field), STATIC_ACCESSES.contains(&opcode(world, method, bci)?));
        let sort = if field.kind == JavaKind::Void { "void" } else { static_or_not(field.is_static) };
        (field.is_static != is_static || field.kind == JavaKind::Void).then(|| {
            format!("{} @{bci} cannot access the field {}, which is {sort}", world.method(method).name, field.name)
        })
    })
}

pub(super) fn declined(_: &World<'_>, _: MethodId, mut bcis: Option<Vec<u32>>) -> Option<Vec<u32>> {
    bcis.iter_mut().for_each(|bcis| bcis.sort_unstable());
    bcis
}

/// Only the classes that are known are followed: a circle closes with the last of its own.
pub(super) fn class(world: &World<'_>, class: ClassId, info: ClassInfo) -> ClassInfo {
    let comes_back = |next: fn(&ClassInfo) -> Option<ClassId>| {
        std::iter::successors(next(&info), |&other| next(&*world.known_class(other)?)).any(|other| other == class)
    };
    let element = |info: &ClassInfo| if let Shape::ReferenceArray(element) = info.shape { Some(element) } else { None };
    if comes_back(|info| info.superclass) || comes_back(element) {
        world.contradict(format!("{} is among its own superclasses or elements", info.name));
        return ClassInfo { superclass: None, shape: Shape::Abstract, ..info };
    }
    info
}

fn of_shape(world: &World<'_>, class: Option<ClassId>, shape: Shape) -> Option<ClassId> {
    unless(world, class, |&class| {
        let info = world.class(class);
        (info.shape != shape)
            .then(|| format!("{} was given as the class of {shape:?}, but is {:?}", info.name, info.shape))
    })
}

pub(super) fn reference_array_class(world: &World<'_>, element: ClassId, class: Option<ClassId>) -> Option<ClassId> {
    of_shape(world, class, Shape::ReferenceArray(element))
}

pub(super) fn primitive_array_class(world: &World<'_>, element: JavaKind, class: Option<ClassId>) -> Option<ClassId> {
    of_shape(world, class, Shape::PrimitiveArray(element))
}

/// It suits `unique_target` too.
pub(super) fn select_method(
    world: &World<'_>,
    _: ClassId,
    method: MethodId,
    found: Option<MethodId>,
) -> Option<MethodId> {
    unless(world, found, |&found| {
        let [named, found] = [method, found].map(|method| world.method(method));
        (found.is_static || found.signature != named.signature)
            .then(|| format!("{}{} cannot override {}{}", found.name, found.descriptor, named.name, named.descriptor))
    })
}

pub(super) fn instance_fields(world: &World<'_>, class: ClassId, fields: Option<Vec<FieldId>>) -> Option<Vec<FieldId>> {
    unless(world, fields, |fields| {
        let mut sorted = fields.clone();
        sorted.sort_unstable();
        let repeated = sorted.array_windows().find_map(|&[one, next]| (one == next).then_some(one));
        let wrong = repeated.or_else(|| fields.iter().copied().find(|&field| world.field(field).is_static))?;
        Some(format!(
            "{} is static, or twice among the instance fields of {}",
            world.field(wrong).name,
            world.class(class).name
        ))
    })
}

pub(super) fn constant_field(
    world: &World<'_>,
    field: FieldId,
    _: Option<ObjectId>,
    value: Option<Constant>,
) -> Option<Constant> {
    unless(world, value, |value| {
        let field = world.field(field);
        (value.kind() != field.kind.on_stack())
            .then(|| format!("the {} field {} holds {value:?}", field.kind.name(), field.name))
    })
}

pub(super) fn constant_element(
    world: &World<'_>,
    array: ObjectId,
    _: i32,
    value: Option<Constant>,
) -> Option<Constant> {
    unless(world, value, |value| {
        let class = world.class(world.object(array).class);
        (Some(value.kind()) != class.shape.element_kind().map(JavaKind::on_stack))
            .then(|| format!("a {} holds {value:?}", class.name))
    })
}
