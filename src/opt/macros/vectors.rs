//! The boxes of vectors: left to deoptimization, or expanded.

use super::{first_real_user, walk};
use crate::host::{Bailout, JavaKind};
use crate::ir::{Access, Boxed, Builder, Graph, Layout, MacroKind, NodeId, Op, Probability, slot};
use crate::lowering::{FieldPlace, Lowered, Lowering, VectorBuilder};
use crate::report::{Report, Site};

const UNSUPPORTED: Bailout = Bailout::Unsupported("the boxes of such vectors");

/// What describes a box of `vector` in states. The class of its array must be known.
pub(in crate::opt) fn virtual_box(b: &mut Builder<'_>, boxed: Boxed, id: u32, vector: NodeId) -> NodeId {
    let array = b.world.primitive_array_class(boxed.element()).expect("a class for the lanes");
    let lanes = b.pure(Op::VirtualLanes { array, boxed }, &[vector]);
    b.pure(Op::VirtualObject { class: boxed.class, id }, &[lanes])
}

/// Removes the boxes that only states name. The rules then remove their allocations.
pub fn eliminate_vector_boxes(builder: &mut Builder<'_>, report: &mut Report) {
    if !builder.graph.has_vectors {
        return;
    }
    let Ok(()) = walk::<!>(builder.graph, builder.world, MacroKind::VectorBox, |b, node| {
        if let Op::VectorBox(boxed) = b.graph.op(node)
            && first_real_user(b.graph, node).is_none()
            && b.world.primitive_array_class(boxed.element()).is_some()
            && b.graph.spend_fuel("macro elimination", node)
        {
            report.decide(Site::of(b.graph, node), "eliminated", "the vector stays in a register");
            let stand_in = virtual_box(b, boxed, node.index() as u32, b.graph.input(node, 2));
            b.graph.splice_out(node, stand_in);
        }
        Ok(())
    });
}

/// Loads of other boxes and arrays already float past here, so the stores stay out of their alias classes.
pub(super) fn expand(b: &mut Builder<'_>, node: NodeId, lowering: &dyn Lowering) -> Lowered {
    let (Op::VectorUnbox(boxed) | Op::VectorBox(boxed) | Op::VectorBoxAllocate(boxed)) = b.graph.op(node) else {
        unreachable!("{node:?} has no box");
    };
    let field = b.world.instance_fields(boxed.class).and_then(|fields| fields.first().copied()).ok_or(UNSUPPORTED)?;
    let FieldPlace::Instance(offset) = lowering.field_place(field)? else { return Err(UNSUPPORTED) };
    let (machine, operand) = (lowering.machine(), b.graph.input(node, 1));
    let layout = Layout { offset, shift: 0, compressed: machine.compression.is_some() };
    let array_field = Access { layout: Some(layout), ..Access::raw(JavaKind::Reference, 0) };
    let first_element = lowering.first_element_offset(boxed.element())?;
    let elements = Access { lanes: boxed.lanes.count, ..Access::raw(boxed.access().kind, first_element) };

    if let Op::VectorBoxAllocate(_) = b.graph.op(node) {
        let arrays = b.world.primitive_array_class(boxed.element()).ok_or(UNSUPPORTED)?;
        let length = b.int(boxed.lanes.count.into());
        let array = b.append(Op::Allocate(arrays), &[b.state, length]);
        let object = b.append(Op::Allocate(boxed.class), &[b.state, NodeId::NONE]);
        let array = if layout.compressed { b.pure(Op::Encode, &[array]) } else { array };
        b.store(array_field, object, None, array);
        return Ok(object);
    }
    let array = b.load(array_field, operand, None);
    let array = if layout.compressed { b.pure(Op::Decode, &[array]) } else { array };
    let is_unboxing = b.graph.op(node) == Op::VectorUnbox(boxed);
    let vector = if is_unboxing { b.load(elements, array, None) } else { b.graph.input(node, 2) };
    let mut vectors = VectorBuilder { b, isa: machine.isa };
    let converted = match (boxed.is_mask, is_unboxing) {
        (false, _) => Some(vector),
        (true, true) => vectors.mask_of_booleans(boxed.lanes, vector),
        (true, false) => vectors.booleans_of_mask(boxed.lanes, vector),
    };
    let converted = converted.ok_or(UNSUPPORTED)?;
    if is_unboxing {
        return Ok(converted);
    }
    b.store(elements, array, None, converted);
    Ok(super::expand::fresh(b, operand, node))
}

fn has_vector(graph: &Graph, state: NodeId) -> bool {
    graph.parts_of(state).iter().any(|&part| matches!(graph.op(part), Op::VirtualLanes { .. }))
}

/// Gives polls, and the traps whose states have vectors, blocks of their own. Only those then put vectors on the stack.
pub fn isolate_vector_exits(b: &mut Builder<'_>, lowering: &dyn Lowering) {
    if !b.graph.has_vectors {
        return;
    }
    for node in b.graph.nodes().collect::<Vec<_>>() {
        let Ok(()) = match b.graph.op(node) {
            Op::Guard { trap, expect } if has_vector(b.graph, b.graph.input(node, slot::STATE)) => {
                b.expand::<!>(node, |b| {
                    let when_false = b.branch(b.graph.input(node, 2), Probability::new(f32::from(expect)));
                    let (passes, fails) = if expect { (b.control, when_false) } else { (when_false, b.control) };
                    b.control = fails;
                    b.append(Op::Deoptimize(trap), &[b.state]);
                    b.control = passes;
                    Ok(NodeId::NONE)
                })
            }
            Op::Poll => b.expand(node, |b| {
                let skipped = lowering.wants_poll(b).map(|is_wanted| b.branch(is_wanted, Probability::new(0.0)));
                let poll = b.append(Op::Poll, &[b.state]);
                b.merge(&Vec::from_iter(skipped.into_iter().chain([poll])));
                Ok(NodeId::NONE)
            }),
            _ => Ok(()),
        };
    }
}
