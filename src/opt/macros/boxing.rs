//! Boxing calls: cancelled against unboxing, left to deoptimization, or expanded.

use smallvec::SmallVec;

use crate::host::{Bailout, BoxCache, BoxInfo, ClassId, Constant, JavaKind, Kind};
use crate::ir::{Access, Builder, Cond, Flags, Location, NodeId, Op, Probability, slot};
use crate::lowering::{FieldPlace, Lowering};

struct Boxing {
    info: BoxInfo,
    class: ClassId,
    kind: JavaKind,
    value: NodeId,
}

impl Boxing {
    fn of(b: &Builder<'_>, call: NodeId) -> Self {
        let (Op::Call(site) | Op::Box(site)) = b.graph.op(call) else { unreachable!("{call:?} makes no box") };
        let site = &b.graph[site];
        let method = b.world.method(site.target);
        Self {
            info: site.boxing.expect("a boxing call"),
            class: method.holder,
            kind: method.signature.parameters[0],
            value: *b.graph.inputs(call).last().expect("a value to box"),
        }
    }
}

/// Hands the boxed value to each unboxing, and removes the call if then only states name the box.
pub(super) fn eliminate(b: &mut Builder<'_>, call: NodeId) -> bool {
    let Boxing { info, class, kind, value } = Boxing::of(b, call);
    let graph = &mut *b.graph;
    let unboxes =
        |op: Op| matches!(op, Op::Load(access) | Op::Read(access) if access.location == Location::Field(info.value));
    let loads = graph.uses(call).filter(|edge| edge.slot == slot::BASE && unboxes(graph.op(edge.user)));
    for load in loads.map(|edge| edge.user).collect::<SmallVec<NodeId, 4>>() {
        if graph.op(load).is(Flags::FIXED) { graph.splice_out(load, value) } else { graph.replace(load, value) }
    }
    if super::first_real_user(graph, call).is_some() {
        return false;
    }
    // One node for each call, and never merged, so that slots that held one box get one box.
    let stand_in = b.pure(Op::VirtualBox { class, kind }, &[value]);
    b.graph.splice_out(call, stand_in);
    true
}

/// Expands the call as a look-up in the cache and an allocation, or leaves it as the plain call.
pub(super) fn expand(b: &mut Builder<'_>, call: NodeId, lowering: &dyn Lowering) -> Result<(), Bailout> {
    let Boxing { info, class, kind, value } = Boxing::of(b, call);
    let access = match lowering.heap_calls() {
        Some(_) => Access::field(info.value, kind),
        // Loads of other boxes already float past here, so this store stays out of their alias class.
        None if let FieldPlace::Instance(offset) = lowering.field_place(info.value)? => Access::raw(kind, offset),
        None => return Err(Bailout::Unsupported("boxes whose value is static")),
    };
    let allocate = |b: &mut Builder<'_>| {
        if b.graph.is_boxing_method(call) {
            b.state = b.graph.state_before_call(call);
        }
        let object = b.append(Op::Allocate(class), &[b.state, NodeId::NONE]);
        b.store(access, object, None, value);
        b.append(Op::Fresh, &[object])
    };
    let mut replace = |build: &dyn Fn(&mut Builder<'_>) -> NodeId| {
        let Ok(()) = b.expand::<!>(call, |b| Ok(build(b)));
    };
    match info.cache {
        BoxCache::Unknown => b.graph.remove_macro_node(call),
        BoxCache::None => replace(&allocate),
        BoxCache::Booleans(boxes) => replace(&|b| {
            let [when_false, when_true] = boxes.map(|object| b.constant(Constant::Object(object)));
            b.pure(Op::Select, &[value, when_true, when_false])
        }),
        BoxCache::Range { array, low, high } => replace(&|b| {
            let place = b.with_constant(Op::Sub, value, low.into());
            let is_cached = b.with_constant(Op::Cmp(Cond::Below), place, i64::from(high) - i64::from(low) + 1);
            let cached = |b: &mut Builder<'_>| {
                let index =
                    if b.graph.kind(place) == Kind::Long { b.pure(Op::Convert(Kind::Int), &[place]) } else { place };
                let array = b.constant(Constant::Object(array));
                b.load(Access::element(JavaKind::Reference), array, Some(index))
            };
            b.choose(is_cached, Probability::new(0.3), cached, allocate)
        }),
    }
    Ok(())
}
