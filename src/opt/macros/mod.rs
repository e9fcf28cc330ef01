//! The three stages in which macro nodes leave the graph.

mod boxing;
mod copies;
mod expand;
mod loop_only;
mod vector_masks;
mod vector_phis;
mod vectors;

pub use expand::expand_macro_nodes;
pub use loop_only::eliminate_opaque_looplimit_macro_nodes;
pub use vector_masks::make_masks_before_merges;
pub use vector_phis::unbox_vector_phis;
pub(super) use vectors::virtual_box;
pub use vectors::{eliminate_vector_boxes, isolate_vector_exits};

use crate::host::World;
use crate::ir::{Builder, Flags, Graph, MacroKind, NodeId, Role, slot};
use crate::report::{Report, Site, Subject};

/// The first stage: removes the macro nodes that the program can do without.
pub fn eliminate_macro_nodes(builder: &mut Builder<'_>, report: &mut Report) {
    eliminate_vector_boxes(builder, report);
    let mut eliminate = |kind: MacroKind, reason: &'static str, step: fn(&mut Builder<'_>, NodeId) -> bool| {
        let Ok(()) = walk::<!>(builder.graph, builder.world, kind, |b, node| {
            if !b.graph.spend_fuel("macro elimination", node) {
                return Ok(());
            } else if step(b, node) {
                report.decide(Site::of(b.graph, node), "eliminated", reason);
            } else if let Some(user) = first_real_user(b.graph, node) {
                let site = Site::of(b.graph, node).about(Subject::Place(b.graph.position_of(user)));
                report.decide(site, "kept", "the object is used");
            }
            Ok(())
        });
    };
    eliminate(MacroKind::Boxing, "the box does not escape", boxing::eliminate);
    eliminate(MacroKind::ArrayCopy, "it copies nothing", |b, node| {
        let is_empty = b.graph.inputs(node).last().is_some_and(|&count| b.graph.integer(count) == Some(0));
        is_empty.then(|| b.graph.splice_out(node, NodeId::NONE)).is_some()
    });
    eliminate(MacroKind::Allocate, "the object is never used", |b, node| {
        // A huge array would have run out of memory, which the program can see.
        let is_unused = b.graph.input(node, slot::BASE) == NodeId::NONE && !b.graph.has_value_uses(node);
        is_unused.then(|| b.graph.splice_out(node, NodeId::NONE)).is_some()
    });
}

/// The oldest node that needs the value of `node` at run time.
fn first_real_user(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let uses = graph.uses(node).filter(|&edge| graph.role(edge) == Role::Value);
    uses.map(|edge| edge.user).filter(|&user| !graph.op(user).is(Flags::VIRTUAL)).min()
}

/// Runs `step` on each macro node of `kind`, with a builder at that node's position.
fn walk<E>(
    graph: &mut Graph,
    world: &World<'_>,
    kind: MacroKind,
    mut step: impl FnMut(&mut Builder<'_>, NodeId) -> Result<(), E>,
) -> Result<(), E> {
    graph.walk_macro_nodes(kind, |graph, node| {
        graph.position = graph.position_of(node);
        step(&mut Builder::new(graph, world), node)
    })
}
