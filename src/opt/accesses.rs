//! Puts the host's object model in the place of abstract fields, elements, lengths, classes and call targets.

use crate::host::{Bailout, Constant, JavaKind};
use crate::ir::{Access, Builder, Fence, Flags, Graph, Layout, Location, NodeId, Op, Role, Type, slot};
use crate::lowering::{FieldPlace, HeapCalls, Lowered, Lowering};

/// Lowers every abstract node, those that the host's own lowerings make included.
pub fn lower_accesses(builder: &mut Builder<'_>, lowering: &dyn Lowering) -> Result<(), Bailout> {
    let mut done = 0;
    while done < builder.graph.capacity() {
        let nodes: Vec<_> = builder.graph.nodes().filter(|node| node.index() >= done).collect();
        done = builder.graph.capacity();
        for node in nodes {
            builder.graph.position = builder.graph.position_of(node);
            lower(builder, node, lowering)?;
        }
    }
    Ok(())
}

fn lower(b: &mut Builder<'_>, node: NodeId, lowering: &dyn Lowering) -> Result<(), Bailout> {
    let operand = |b: &Builder<'_>, slot: usize| b.graph.input(node, slot);
    match b.graph.op(node) {
        Op::Load(access) | Op::Store(access) if let (None, Some(heap)) = (access.layout, lowering.heap_calls()) => {
            replace(b, node, |b| Ok(call_heap(b, node, access, heap)))
        }
        Op::ArrayLength if let Some(heap) = lowering.heap_calls() => replace(b, node, |b| {
            let (length, ty) = (heap.length(b, operand(b, 0)), *b.graph.ty(node));
            b.narrow(length, &ty);
            Ok(length)
        }),
        Op::Load(access) | Op::Read(access) if access.layout.is_none() => {
            replace(b, node, |b| load(b, node, access, lowering))
        }
        Op::Store(access) if access.layout.is_none() => store(b, node, access, lowering),
        Op::Load(access) | Op::Read(access) | Op::Store(access) => {
            _ = displace(b.graph, node, access);
            Ok(())
        }
        Op::ArrayLength => replace(b, node, |b| {
            let access = Access::immutable(JavaKind::Int, lowering.length_offset()?);
            Ok(b.pure_typed(
                Op::Read(access),
                &[NodeId::NONE, NodeId::NONE, operand(b, 0), NodeId::NONE],
                *b.graph.ty(node),
            ))
        }),
        // A shift and an addition are quicker than a multiplication. Until now, rules were to see the product.
        Op::Mul
            if let Some(factor @ 7..) = b.graph.integer(operand(b, 1))
                && factor != 9 =>
        {
            let near = [(factor - 1, Op::Add), (factor.wrapping_add(1), Op::Sub)]
                .into_iter()
                .find(|&(near, _)| near.count_ones() == 1);
            if let Some((power, op)) = near.filter(|&(power, _)| power < 1 << 31 && power > 0) {
                let shifted = b.with_constant(Op::Shl, operand(b, 0), power.trailing_zeros().into());
                let product = b.pure(op, &[shifted, operand(b, 0)]);
                b.graph.replace(node, product);
            }
            Ok(())
        }
        Op::ClassOf => replace(b, node, |b| lowering.class_of(b, operand(b, 0))),
        Op::ElementClassOf => replace(b, node, |b| lowering.element_class_of(b, operand(b, 0))),
        Op::MirrorOf(_) => replace(b, node, |b| {
            let (mirror, ty) = (lowering.mirror_of(b, operand(b, 0))?, *b.graph.ty(node));
            b.narrow(mirror, &ty);
            Ok(mirror)
        }),
        Op::NewMultiArray(class) => replace(b, node, |b| lowering.new_multi_array(b, class, operand(b, 2))),
        Op::NewException(exception) => replace(b, node, |b| {
            let operands = b.graph.inputs(node)[2..].to_vec();
            lowering.new_exception(b, exception, &operands)
        }),
        Op::Call(site) | Op::Invoke(site) if operand(b, slot::CALL_TARGET) == NodeId::NONE => {
            let site = b.graph[site];
            let receiver = (site.dispatch != crate::host::Dispatch::Static).then(|| operand(b, slot::ARGUMENTS));
            let target = b.insert_after(operand(b, slot::CONTROL), |b| lowering.call_target(b, site, receiver))?;
            b.graph.set_input(node, slot::CALL_TARGET, target.unwrap_or(NodeId::NONE));
            Ok(())
        }
        _ => Ok(()),
    }
}

fn replace(b: &mut Builder<'_>, node: NodeId, build: impl FnOnce(&mut Builder<'_>) -> Lowered) -> Result<(), Bailout> {
    if b.graph.op(node).is(Flags::FIXED) {
        b.expand(node, build)
    } else {
        build(b).map(|lowered| b.graph.replace(node, lowered))
    }
}

fn call_heap(b: &mut Builder<'_>, node: NodeId, access: Access, heap: &dyn HeapCalls) -> NodeId {
    let [base, index] = [slot::BASE, slot::INDEX].map(|slot| b.graph.input(node, slot).get());
    if b.graph.op(node) == Op::Store(access) {
        let value = b.narrowed(b.graph.input(node, slot::STORED), access.kind);
        heap.store(b, access, base, index, value);
        return NodeId::NONE;
    }
    let (value, ty) = (heap.load(b, access, base, index), *b.graph.ty(node));
    let value = b.narrowed(value, access.kind);
    b.cast(value, ty)
}

/// The access with its layout, and its base.
fn placed(b: &mut Builder<'_>, node: NodeId, access: Access, lowering: &dyn Lowering) -> Lowered<(Access, NodeId)> {
    let base = b.graph.input(node, slot::BASE);
    let compresses = lowering.machine().compression.is_some();
    let in_heap =
        |offset: i32| Layout { offset, shift: 0, compressed: compresses && access.kind == JavaKind::Reference };
    let (layout, base) = match access.location {
        Location::Field(field) => match lowering.field_place(field)? {
            place if matches!(place, FieldPlace::Instance(_)) == (base == NodeId::NONE) => {
                let field = b.world.field(field);
                return Err(Bailout::InconsistentHost(format!("the field {} cannot lie at {place:?}", field.name)));
            }
            FieldPlace::Instance(offset) => (in_heap(offset), base),
            FieldPlace::InObject(holder, offset) => (in_heap(offset), b.constant(Constant::Object(holder))),
            FieldPlace::Absolute(address) => (Layout::default(), b.long(address as i64)),
        },
        location => {
            // An access may be wider than the elements.
            let element = if let Location::Element(element) = location { element } else { access.kind };
            let shift = element.bytes(if compresses { 4 } else { 8 }).ilog2() as u8;
            (Layout { shift, ..in_heap(lowering.first_element_offset(element)?) }, base)
        }
    };
    Ok((Access { layout: Some(layout), ..access }, base))
}

fn load(b: &mut Builder<'_>, node: NodeId, access: Access, lowering: &dyn Lowering) -> Lowered {
    let (access, base) = placed(b, node, access, lowering)?;
    let &[memory, pin, _, index] = b.graph.inputs(node) else { unreachable!("a load has four inputs") };
    let is_compressed = access.layout.is_some_and(|layout| layout.compressed);
    let ty = match *b.graph.ty(node) {
        Type::Ref(reference) if is_compressed => Type::Narrow(reference),
        ty => ty,
    };
    let value = match b.graph.op(node) {
        Op::Read(_) => b.pure_typed(Op::Read(access), &[memory, pin, base, index], ty),
        _ => b.append(Op::Load(access), &[pin, base, index]),
    };
    Ok(if is_compressed { b.pure(Op::Decode, &[value]) } else { value })
}

fn store(b: &mut Builder<'_>, node: NodeId, access: Access, lowering: &dyn Lowering) -> Result<(), Bailout> {
    let (access, base) = placed(b, node, access, lowering)?;
    b.graph.set_op(node, Op::Store(access));
    b.graph.set_input(node, slot::BASE, base);
    if access.layout.is_some_and(|layout| layout.compressed) {
        let narrow = b.pure(Op::Encode, &[b.graph.input(node, slot::STORED)]);
        b.graph.set_input(node, slot::STORED, narrow);
    }
    if access.ordered && lowering.machine().is_multithreaded {
        let fence = b.insert_after(node, |b| b.append(Op::Fence(Fence::StoreLoad), &[]));
        b.graph.redirect_uses(node, fence, |graph, edge| graph.role(edge) == Role::Memory);
    }
    displace(b.graph, node, access);
    Ok(())
}

/// Moves a constant from the index of an access to its offset. A sum that is a valid index has not wrapped, unless it
/// starts from a negative number.
fn displace(graph: &mut Graph, node: NodeId, access: Access) -> Option<()> {
    // A cast of the index may be all that holds a floating load below its check.
    let is_free = |&index: &NodeId| graph.op(node).is(Flags::FIXED) || graph.op(index) != Op::Cast;
    let index = graph.input(node, slot::INDEX).get().filter(is_free)?;
    let (layout, (start, constant)) = (access.layout?, graph.split_offset(index));
    let start = start.filter(|&start| constant != 0 && graph.ty(start).as_int().is_some_and(|ty| ty.low() >= 0))?;
    let offset = i32::try_from((i128::from(constant) << layout.shift) + i128::from(layout.offset)).ok()?;
    let access = Access { layout: Some(Layout { offset, ..layout }), ..access };
    let op = match graph.op(node) {
        Op::Load(_) => Op::Load(access),
        Op::Read(_) => Op::Read(access),
        _ => Op::Store(access),
    };
    graph.set_op(node, op);
    graph.set_input(node, slot::INDEX, start);
    Some(())
}
