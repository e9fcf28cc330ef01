//! Checks a node against the declarations, as the bytecode verifier does for a graph that comes from a method.

use crate::host::{Dispatch, FieldId, JavaKind, Kind, Shape, VmException, World};
use crate::ir::{Graph, HelperEffect, Location, NodeId, Op, slot};

/// The general registers that every machine can spare, besides one for a result.
const MAX_SEQUENCE_REGISTERS: usize = 11;

/// Checks `node`, whose inputs have their kinds.
pub(super) fn node(graph: &Graph, world: &World<'_>, node: NodeId) -> Result<(), &'static str> {
    let inputs = graph.inputs(node);
    let kind = |slot: usize| inputs.get(slot)?.get().and_then(|input| graph.ty(input).kind());
    let kinds_from = |first: usize| (first..inputs.len()).map(kind);
    let method = world.method(graph.request.method);
    let (holds, fault) = match graph.op(node) {
        Op::Parameter { index, kind } => {
            let declared = match graph.request.osr_bci {
                Some(_) => (index == 0).then_some(JavaKind::Long),
                None => method.argument_kinds().nth(index as usize),
            };
            (declared.and_then(Kind::of) == Some(kind), "the method has no such parameter")
        }
        Op::Return => (kind(1) == Kind::of(method.signature.result), "this is not what the method returns"),
        Op::Load(access) | Op::Read(access) | Op::Store(access) => {
            let found = [kind(slot::BASE), kind(slot::INDEX)];
            let fits = match (access.location, access.layout) {
                (Location::Field(field), None) => found == [(!world.field(field).is_static).then_some(Kind::Ref), None],
                (_, None) => found == [Some(Kind::Ref), Some(Kind::Int)],
                (_, Some(_)) => found[0].is_some(),
            };
            (fits, "a static field takes no base, any other field an object, and an element an array and an int")
        }
        Op::Call(call) | Op::Invoke(call) => {
            let site = graph[call];
            let declared = world.method(site.target);
            // Other sites may have a signature of their own.
            let boxes_its_value = site.boxing.is_none()
                || site.result == JavaKind::Reference
                    && kinds_from(slot::ARGUMENTS).eq(declared.argument_kinds().map(Kind::of));
            let has_receiver = site.dispatch == Dispatch::Static || kind(slot::ARGUMENTS) == Some(Kind::Ref);
            let has_target = kind(slot::CALL_TARGET).is_none_or(|kind| kind == Kind::Long);
            (boxes_its_value && has_receiver && has_target, "the arguments do not fit the method")
        }
        Op::Box(call) => {
            let takes_its_value = kinds_from(2).eq(world.method(graph[call].target).argument_kinds().map(Kind::of));
            let has_cache = graph[call].boxing.is_some_and(|info| info.cache != crate::host::BoxCache::Unknown);
            (takes_its_value && has_cache, "this is no boxing of such a value with a known cache")
        }
        Op::SameVirtual(id) => {
            let is_named = |other: NodeId| matches!(graph.op(other), Op::VirtualObject { id: own, .. } if own == id);
            let mut holders = vec![node];
            let mut seen = rustc_hash::FxHashSet::default();
            while let Some(holder) = holders.pop().filter(|&holder| !is_named(holder)) {
                let users = graph.users(holder).filter(|&user| graph.op(user).is(crate::ir::Flags::VIRTUAL));
                holders.extend(users.filter(|&user| seen.insert(user)));
            }
            (seen.into_iter().any(is_named), "no object with this id holds it")
        }
        Op::CallHelper(helper) => (graph[helper].effect != HelperEffect::Pure, "a pure helper takes a `PureCall`"),
        Op::PureCall(helper) => (graph[helper].effect == HelperEffect::Pure, "the helper is not pure"),
        Op::Allocate(class) => {
            let length = world.class(class).shape.element_kind().map(|_| Kind::Int);
            (kind(2) == length, "an array, and nothing else, takes an int length")
        }
        Op::NewMultiArray(class) => {
            (matches!(world.class(class).shape, Shape::ReferenceArray(_)), "this is no array of references")
        }
        Op::NewException(exception) => {
            let operands = match exception {
                VmException::NullPointer | VmException::DivisionByZero => 0,
                VmException::ArrayStore | VmException::NegativeArraySize => 1,
                VmException::IndexOutOfBounds | VmException::ClassCast => 2,
            };
            (kinds_from(2).eq(std::iter::repeat_n(Some(Kind::Int), operands)), "the operands do not fit the exception")
        }
        Op::VectorBoxAllocate(boxed) | Op::VectorBox(boxed) | Op::VectorUnbox(boxed) => {
            let holds_array =
                |fields: &[FieldId]| matches!(*fields, [field] if world.field(field).kind == JavaKind::Reference);
            let is_box = world.class(boxed.class).shape == Shape::Concrete
                && world.instance_fields(boxed.class).is_some_and(|fields| holds_array(&fields));
            (is_box, "the box of a vector has one field, a reference")
        }
        Op::VirtualLanes { array, boxed } => {
            (world.class(array).shape == Shape::PrimitiveArray(boxed.element()), "the lanes do not fit the array")
        }
        Op::ArrayCopy(element) => (element != JavaKind::Void, "there are no arrays of `void`"),
        Op::SignExtend(to) => (matches!(to, JavaKind::Byte | JavaKind::Short), "only `byte` and `short` have a sign"),
        Op::VirtualBox { kind: boxed, .. } => {
            (boxed != JavaKind::Reference && kind(0) == Kind::of(boxed), "the value does not fit the box")
        }
        Op::State(_) => {
            let is_class =
                |value| matches!(graph.op(graph.uncast(value)), Op::ClassConst(_) | Op::ClassOf | Op::ElementClassOf);
            (!inputs.iter().filter_map(|input| input.get()).any(is_class), "an interpreter holds no class word")
        }
        Op::Sequence(sequence) | Op::PureSequence(sequence) => (
            inputs.len() + graph[sequence].temporaries() <= MAX_SEQUENCE_REGISTERS,
            "the sequence needs too many registers",
        ),
        _ => return Ok(()),
    };
    if holds { Ok(()) } else { Err(fault) }
}
