//! Leaves out the clearing of those words of a new object that are written before anything could see them.

use std::ops::Range;

use crate::ir::{Access, Graph, Location, NodeId, Op, Role, slot};
use crate::report::{Report, Site};

/// Runs on a graph with layouts and barriers, where a host has cleared an object by stores to its address.
pub fn remove_needless_zeroing(graph: &mut Graph, report: &mut Report) {
    for fresh in graph.nodes().filter(|&node| graph.op(node) == Op::Fresh).collect::<Vec<_>>() {
        let object = graph.input(fresh, 1);
        let ways = if let Op::Phi(_) = graph.op(object) { graph.inputs(object) } else { &[] };
        let Some(made) = ways.iter().copied().find(|&way| graph.op(way) == Op::ObjectAt) else { continue };
        let is_direct = graph.successor(made) == graph.input(fresh, slot::CONTROL);
        if !is_direct || is_read(graph, fresh) {
            continue;
        }
        let after = std::iter::successors(Some(graph.successor(fresh)), |&node| Some(graph.successor(node)));
        let mut written =
            after.map_while(|node| bytes_stored(graph, node, fresh)).fold(0, |all, bytes| all | mask(bytes));
        let (address, mut node) = (graph.input(made, 1), graph.input(made, slot::CONTROL));
        while let Some(bytes) = bytes_stored(graph, node, address) {
            let (bits, before) = (mask(bytes), graph.input(node, slot::CONTROL));
            if bits != 0 && bits & !written == 0 && graph.spend_fuel("no zeroing", node) {
                report.decide(Site::of(graph, fresh), "not cleared", "stores fill the word");
                graph.splice_out(node, NodeId::NONE);
            }
            (written, node) = (written | bits, before);
        }
    }
}

/// The bytes from `base` that `node` writes, if it is a store to a known place there.
fn bytes_stored(graph: &Graph, node: NodeId, base: NodeId) -> Option<Range<i64>> {
    let Op::Store(access @ Access { layout: Some(layout), .. }) = graph.op(node) else { return None };
    let index = graph.input(node, slot::INDEX).get().map_or(Some(0), |index| graph.integer(index))?;
    let start = i64::from(layout.offset).checked_add(index.checked_mul(1 << layout.shift)?)?;
    (graph.input(node, slot::BASE) == base).then_some(start..start.checked_add(access.bytes().into())?)
}

/// One bit for each byte, or none if they lie too far out.
fn mask(bytes: Range<i64>) -> u128 {
    if bytes.start >= 0 && bytes.end < 128 { (1 << bytes.end) - (1 << bytes.start) } else { 0 }
}

/// Whether a floating load could see the object before its stores.
fn is_read(graph: &Graph, object: NodeId) -> bool {
    let mut users = graph.uses(object).filter(|&edge| graph.role(edge) == Role::Value);
    users.any(|edge| match graph.op(edge.user) {
        Op::Read(access) => access.location != Location::Immutable,
        op => matches!(op, Op::Cast | Op::Select | Op::PureCall(_) | Op::PureSequence(_)),
    })
}
