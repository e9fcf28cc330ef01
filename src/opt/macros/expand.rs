//! The expansion of the macro nodes that are left.

use super::{boxing, copies, vectors, walk};
use crate::host::Bailout;
use crate::ir::{Builder, Fence, MacroKind, NodeId, Op};
use crate::lowering::{Lowered, Lowering, MathFunction};
use crate::report::{Report, Site};

const ORDER: [(MacroKind, &str); 9] = [
    (MacroKind::VectorUnbox, "vector unboxing"),
    (MacroKind::VectorBox, "vector boxing"),
    (MacroKind::VectorBoxAllocate, "allocation of a vector's box"),
    (MacroKind::Boxing, "boxing"),
    (MacroKind::ArrayCopy, "array copy"),
    (MacroKind::Locking, "locking"),
    (MacroKind::SubTypeCheck, "subtype check"),
    (MacroKind::PureMath, "pure math"),
    (MacroKind::Allocate, "allocation"),
];

/// The third stage: expands each kind in turn. An expansion may make nodes of later kinds only, so the list ends empty.
pub fn expand_macro_nodes(
    builder: &mut Builder<'_>,
    lowering: &dyn Lowering,
    report: &mut Report,
) -> Result<(), Bailout> {
    for (kind, name) in ORDER {
        let new_targets = (kind == MacroKind::ArrayCopy).then(|| copies::find_new_targets(builder.graph));
        walk(builder.graph, builder.world, kind, |b, node| {
            report.decide(Site::of(b.graph, node), "expanded", name);
            match kind {
                MacroKind::VectorUnbox | MacroKind::VectorBox | MacroKind::VectorBoxAllocate => {
                    b.expand(node, |b| vectors::expand(b, node, lowering))
                }
                MacroKind::Boxing => boxing::expand(b, node, lowering),
                MacroKind::ArrayCopy => {
                    let new_target = new_targets.as_ref().and_then(|targets| targets.get(&node).copied());
                    copies::expand(b, node, new_target, lowering, report)
                }
                MacroKind::SubTypeCheck | MacroKind::PureMath => {
                    expand_floating(b, node, lowering).map(|plain| b.graph.replace(node, plain))
                }
                _ => b.expand(node, |b| expand_fixed(b, node, lowering)),
            }
        })?;
    }
    let Some(&left) = builder.graph.macro_nodes().first() else { return Ok(()) };
    let message = format!("the macro node {left:?} = {} is left", builder.graph.op(left).name());
    Err(Bailout::Verification { phase: "expand_macro_nodes", message })
}

fn expand_floating(b: &mut Builder<'_>, node: NodeId, lowering: &dyn Lowering) -> Lowered {
    let operands = [0, 1].map(|slot| b.graph.input(node, slot));
    let function = match b.graph.op(node) {
        Op::SubTypeCheck => return lowering.subtype_test(b, operands[0], operands[1]),
        Op::ModF => MathFunction::FloatRemainder,
        Op::ModD => MathFunction::DoubleRemainder,
        _ => MathFunction::Pow,
    };
    Ok(b.call_helper(&lowering.math_function(function)?, &operands))
}

/// What stands for `allocation`, once the host has made its `object`.
pub(super) fn fresh(b: &mut Builder<'_>, object: NodeId, allocation: NodeId) -> NodeId {
    let (fresh, ty) = (b.append(Op::Fresh, &[object]), *b.graph.ty(allocation));
    b.narrow(fresh, &ty);
    fresh
}

/// A fence keeps floating loads on their side of what the host builds, whatever that is made of.
fn expand_fixed(b: &mut Builder<'_>, node: NodeId, lowering: &dyn Lowering) -> Lowered {
    let operands = b.graph.inputs(node)[2..].to_vec();
    let fence = |b: &mut Builder<'_>| b.append(Op::Fence(Fence::Compiler), &[]);
    match (b.graph.op(node), &operands[..]) {
        (Op::Allocate(class), &[length]) => {
            let object = lowering.allocate(b, class, length.get())?;
            return Ok(fresh(b, object, node));
        }
        (Op::Lock(depth), &[object]) => {
            lowering.lock(b, object, depth)?;
            fence(b);
        }
        (Op::Unlock(depth), &[object]) => {
            fence(b);
            lowering.unlock(b, object, depth)?;
        }
        (op, _) => unreachable!("{op:?} is no fixed macro node"),
    }
    Ok(NodeId::NONE)
}
