//! The type of each op, from the types of its inputs.

use crate::host::{ClassId, JavaKind, Kind, Shape, World};
use crate::ir::{
    Access, Boxed, CallSite, Cond, Graph, IntType, Location, NodeId, Nullness, Op, RefType, Type, VectorOp, slot,
};

/// What `op` on `inputs` can give.
pub fn infer(graph: &Graph, world: &World<'_>, op: Op, inputs: &[NodeId]) -> Type {
    let ty = |slot: usize| graph.ty(inputs[slot]);
    let of_result = |kind: Option<Kind>| kind.map_or(Type::Void, Type::any);
    let reference = |slot: usize| *ty(slot).as_reference().unwrap_or(&RefType::ANY);
    let binary = |first: usize, transfer: fn(&IntType, &IntType) -> IntType| match (ty(first), ty(first + 1)) {
        (Type::Int(left), Type::Int(right)) => Type::Int(transfer(left, right)),
        (float, _) => *float,
    };
    match op {
        Op::Const(constant) => Type::of_constant(constant, world),
        Op::NarrowConst(object) => {
            Type::Narrow(object.map_or(RefType::NULL, |object| RefType::of_object(object, world)))
        }
        Op::Parameter { kind, .. } => Type::any(kind),
        Op::Phi(kind) => {
            let joined = inputs[1..].iter().map(|value| value.get().map_or(Type::any(kind), |value| *graph.ty(value)));
            let joined = joined.reduce(|a, b| if a == b { a } else { a.join(&b, world) }).unwrap_or(Type::any(kind));
            if graph.op(inputs[0]) == Op::Loop { joined.coarsened() } else { joined }
        }
        Op::Cast | Op::Fresh => *ty(1),
        Op::Select => ty(1).join(ty(2), world),

        Op::Add => binary(0, IntType::add),
        Op::Sub => binary(0, IntType::sub),
        Op::Mul => binary(0, IntType::mul),
        Op::MulHigh => binary(0, IntType::mul_high),
        Op::Div => binary(1, IntType::div),
        Op::Rem => binary(1, IntType::rem),
        Op::And => binary(0, IntType::and),
        Op::Or => binary(0, IntType::or),
        Op::Xor => binary(0, IntType::xor),
        Op::Shl => binary(0, IntType::shl),
        Op::Shr => binary(0, IntType::shr),
        Op::Ushr => binary(0, IntType::ushr),
        Op::Min | Op::MinL => binary(0, IntType::min),
        Op::Max | Op::MaxL => binary(0, IntType::max),
        Op::Abs => ty(0).as_int().map_or(*ty(0), |int| Type::Int(int.abs())),
        Op::FloatDiv | Op::FloatNeg | Op::Sqrt | Op::ModD | Op::ModF | Op::PowD => *ty(0),
        Op::BitCount | Op::LeadingZeros | Op::TrailingZeros => {
            Type::ints(0, ty(0).as_int().map_or(64, IntType::width) as i32)
        }
        Op::Fma | Op::Round(_) | Op::FloatMin | Op::FloatMax | Op::ReverseBytes => of_result(ty(0).kind()),
        Op::CompressBits | Op::ExpandBits | Op::UnsignedMulHigh => of_result(ty(0).kind()),
        Op::UnsignedDiv | Op::UnsignedRem | Op::AddOverflows | Op::SubOverflows | Op::MulOverflows => {
            match (ty(inputs.len() - 2), ty(inputs.len() - 1)) {
                (Type::Int(left), Type::Int(right)) => super::intrinsics::integer_type(op, left, right),
                (other, _) => *other,
            }
        }
        Op::Convert(kind) => {
            ty(0).as_int().filter(|_| !kind.is_float()).map_or(Type::any(kind), |int| Type::Int(int.convert(kind)))
        }
        Op::SignExtend(kind) => Type::declared(kind, None, world),
        Op::Reinterpret => Type::any(match graph.kind(inputs[0]) {
            Kind::Int => Kind::Float,
            Kind::Long => Kind::Double,
            Kind::Float => Kind::Int,
            _ => Kind::Long,
        }),
        Op::Cmp(_) | Op::SubTypeCheck => test_outcome(graph, world, op, [inputs[0], inputs[1]], |node| *graph.ty(node))
            .map_or(Type::ints(0, 1), |holds| Type::ints(holds.into(), holds.into())),
        Op::OpaqueConstantBool(_) => Type::ints(0, 1),
        Op::RotateLeft => of_result(ty(0).kind()),
        Op::Opaque1 => of_result(ty(0).kind()),
        Op::ClassConst(_) | Op::ClassOf | Op::ElementClassOf | Op::LoopLimit { .. } => Type::any(Kind::Int),
        Op::Thread | Op::AddressOf => Type::any(Kind::Long),

        Op::Vector { op: VectorOp::ToBits, lanes } if lanes.count < 64 => {
            Type::Int(IntType::range(Kind::Long, 0, lanes.all_bits()))
        }
        Op::Vector { op, lanes } => Type::any(op.result().kind(lanes)),
        Op::VectorConvert { to: lanes, .. } | Op::VectorUnbox(Boxed { lanes, .. }) => Type::any(lanes.kind()),
        Op::Load(access) | Op::Read(access) if access.lanes > 0 => Type::any(access.value_kind()),
        Op::LoadLanes(access) => Type::any(access.value_kind()),

        Op::ArrayLength => Type::ints(reference(0).length.0, reference(0).length.1),
        Op::Encode => Type::Narrow(reference(0)),
        Op::Decode => Type::Ref(reference(0)),
        Op::Load(access) | Op::Read(access) => loaded(graph, world, access, inputs[slot::BASE]),
        Op::Allocate(class) => {
            let bounds = inputs[2].get().and_then(|length| graph.ty(length).as_int());
            let length = bounds.map_or(RefType::ANY.length, |int| (int.low().max(0) as i32, int.high().max(0) as i32));
            Type::Ref(RefType { length, ..RefType::exactly(class) })
        }
        Op::NewMultiArray(class)
        | Op::MirrorOf(class)
        | Op::VectorBoxAllocate(Boxed { class, .. })
        | Op::VectorBox(Boxed { class, .. })
        | Op::VirtualLanes { array: class, .. }
        | Op::VirtualBox { class, .. }
        | Op::VirtualObject { class, .. } => Type::Ref(RefType::exactly(class)),
        Op::NewException(exception) => {
            Type::Ref(world.exception_class(exception).map_or(RefType::NON_NULL, RefType::exactly))
        }
        Op::ObjectAt | Op::Thrown | Op::SameVirtual(_) | Op::ElidedLock => Type::Ref(RefType::NON_NULL),
        Op::Call(call) | Op::Box(call) => returned(&graph[call], world),
        Op::Returned => graph.call_site(inputs[0]).map_or(Type::Void, |site| returned(site, world)),
        Op::CallHelper(helper) | Op::PureCall(helper) => of_result(graph[helper].result),
        Op::Sequence(sequence) | Op::PureSequence(sequence) => of_result(graph[sequence].result()),

        Op::Start | Op::Region | Op::Loop | Op::If(_) | Op::IfTrue | Op::IfFalse | Op::Switch(_) | Op::Case(_) => {
            Type::Void
        }
        Op::Return | Op::Unwind | Op::Deoptimize(_) | Op::Guard { .. } | Op::Poll | Op::Invoke(_) | Op::State(_) => {
            Type::Void
        }
        Op::OpaqueInitializedAssertionPredicate | Op::OuterStripMinedLoop | Op::StoreLanes(_) => Type::Void,
        Op::Checkpoint | Op::Store(_) | Op::Fence(_) | Op::Lock(_) | Op::Unlock(_) | Op::ArrayCopy(_) => Type::Void,
    }
}

/// The truth of a condition, if it follows from the types that `type_of` gives its operands.
pub(crate) fn outcome_of(
    graph: &Graph,
    world: &World<'_>,
    condition: NodeId,
    type_of: impl Fn(NodeId) -> Type,
) -> Option<bool> {
    match (graph.op(condition), graph.inputs(condition)) {
        (op @ (Op::Cmp(_) | Op::SubTypeCheck), &[x, y]) => test_outcome(graph, world, op, [x, y], type_of),
        _ => None,
    }
}

fn test_outcome(
    graph: &Graph,
    world: &World<'_>,
    op: Op,
    [x, y]: [NodeId; 2],
    type_of: impl Fn(NodeId) -> Type,
) -> Option<bool> {
    match (op, graph.op(x), graph.op(y)) {
        (_, Op::ClassOf, Op::ClassConst(class)) => {
            let object = *type_of(graph.input(x, 0)).as_reference().filter(|ty| ty.nullness != Nullness::Always)?;
            match op {
                Op::SubTypeCheck => object.is_instance_of(class, world),
                Op::Cmp(Cond::Eq) if object.exact => Some(object.class == Some(class)),
                Op::Cmp(Cond::Eq) => object.meet(&RefType::exactly(class), world).is_none().then_some(false),
                _ => None,
            }
        }
        (Op::Cmp(cond), ..) => outcome(cond, &type_of(x), &type_of(y), world),
        _ => None,
    }
}

/// Whether a comparison holds for all values of these types, or for none.
fn outcome(cond: Cond, left: &Type, right: &Type, world: &World<'_>) -> Option<bool> {
    fn is_less<T: Ord>(left: (T, T), right: (T, T)) -> Option<bool> {
        if left.1 < right.0 { Some(true) } else { (left.0 >= right.1).then_some(false) }
    }
    match (cond, left, right) {
        (Cond::Lt, Type::Int(a), Type::Int(b)) => is_less((a.low(), a.high()), (b.low(), b.high())),
        (Cond::Below, Type::Int(a), Type::Int(b)) => is_less(a.unsigned_range(), b.unsigned_range()),
        (Cond::Eq, Type::Int(a), Type::Int(b)) if a.as_constant().is_some() && a == b => Some(true),
        (Cond::Eq, ..)
            if left
                .as_reference()
                .zip(right.as_reference())
                .is_some_and(|(a, b)| a.nullness == Nullness::Always && a == b) =>
        {
            Some(true)
        }
        (Cond::Eq, ..) => left.meet(right, world).is_none().then_some(false),
        _ => None,
    }
}

fn loaded(graph: &Graph, world: &World<'_>, access: Access, base: NodeId) -> Type {
    let element_class = || -> Option<ClassId> {
        let Shape::ReferenceArray(element) = world.class(graph.ty(base).as_reference()?.class?).shape else {
            return None;
        };
        Some(element)
    };
    let class = match (access.kind, access.location) {
        (JavaKind::Reference, Location::Field(field)) => world.field(field).class,
        (JavaKind::Reference, Location::Element(_)) => element_class(),
        _ => None,
    };
    match Type::declared(access.kind, class, world) {
        Type::Ref(reference) if access.value_kind() == Kind::Narrow => Type::Narrow(reference),
        ty => ty,
    }
}

fn returned(site: &CallSite, world: &World<'_>) -> Type {
    if site.boxing.is_some() {
        return Type::Ref(RefType::exactly(world.method(site.target).holder));
    }
    let class = if site.result == JavaKind::Reference { world.declared_class(site.target, None) } else { None };
    Type::declared(site.result, class, world)
}
