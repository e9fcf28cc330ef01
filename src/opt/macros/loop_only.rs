//! The macro nodes that serve only loop passes.

use std::convert::Infallible;

use super::walk;
use crate::host::Kind;
use crate::ir::{Builder, Cond, MacroKind, NodeId, Op, slot};

/// The second stage: replaces those nodes by their plain meaning, and drops the states of loop headers.
pub fn eliminate_opaque_looplimit_macro_nodes(builder: &mut Builder<'_>) {
    let Ok(()) = walk::<Infallible>(builder.graph, builder.world, MacroKind::LoopOnly, |b, node| {
        let (op, first) = (b.graph.op(node), b.graph.input(node, 0));
        let plain = match op {
            Op::Opaque1 => first,
            Op::OpaqueConstantBool(outcome) => b.int(outcome.into()),
            Op::LoopLimit { stride } => loop_limit(b, first, b.graph.input(node, 1), stride.into()),
            _ => extreme(b, op == Op::MaxL, first, b.graph.input(node, 1)),
        };
        b.graph.replace(node, plain);
        Ok(())
    });
    let graph = &mut *builder.graph;
    for header in graph.nodes().filter(|&node| graph.op(node) == Op::Loop).collect::<Vec<_>>() {
        graph.set_input(header, slot::MERGE_STATE, NodeId::NONE);
    }
}

fn extreme(b: &mut Builder<'_>, is_max: bool, x: NodeId, y: NodeId) -> NodeId {
    let is_less = b.compare(Cond::Lt, x, y);
    b.pure(Op::Select, &if is_max { [is_less, y, x] } else { [is_less, x, y] })
}

/// Computed in longs, where nothing overflows.
fn loop_limit(b: &mut Builder<'_>, start: NodeId, limit: NodeId, stride: i64) -> NodeId {
    let [start, limit] = [start, limit].map(|bound| b.pure(Op::Convert(Kind::Long), &[bound]));
    let distance = b.pure(Op::Sub, &[limit, start]);
    let rounded_up = b.with_constant(Op::Add, distance, stride - stride.signum());
    let (step, zero) = (b.long(stride), b.long(0));
    let trips = b.pure(Op::Div, &[NodeId::START, rounded_up, step]);
    let trips = extreme(b, true, trips, zero);
    let travelled = b.pure(Op::Mul, &[trips, step]);
    let last = b.pure(Op::Add, &[start, travelled]);
    b.pure(Op::Convert(Kind::Int), &[last])
}
