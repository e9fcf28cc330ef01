//! The three stages in which macro nodes leave the graph.

mod boxing;
mod expand;
mod loop_only;

pub use expand::expand_macro_nodes;
pub use loop_only::eliminate_opaque_looplimit_macro_nodes;

use std::convert::Infallible;

use crate::host::World;
use crate::ir::{Builder, Graph, MacroKind, NodeId, slot};
use crate::report::Report;

/// The first stage: removes the macro nodes that the program can do without.
pub fn eliminate_macro_nodes(builder: &mut Builder<'_>, report: &mut Report) {
    let mut eliminate = |kind: MacroKind, reason: &'static str, step: fn(&mut Builder<'_>, NodeId) -> bool| {
        let Ok(()) = walk::<Infallible>(builder.graph, builder.world, kind, |b, node| {
            if step(b, node) {
                report.decide(b.graph.position_of(node), "eliminated", reason);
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
