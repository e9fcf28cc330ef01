//! Adds the collector's barriers around stores of references, where they are needed.

use crate::analysis::Cfg;
use crate::host::{JavaKind, Kind};
use crate::ir::{Builder, Graph, Layout, Location, NodeId, Nullness, Op, slot};
use crate::lowering::{Lowering, ReferenceStore};
use crate::report::{Report, Site};

/// Expands barriers. An object needs none until the first safepoint after its allocation, and null none after it.
pub fn expand_barriers(b: &mut Builder<'_>, lowering: &dyn Lowering, report: &mut Report) {
    if !b.graph.nodes().any(|node| heap_reference_store(b.graph, node).is_some()) {
        return;
    }
    let cfg = Cfg::of(b.graph);
    let mut fresh_at_end: Vec<Option<NodeId>> = Vec::with_capacity(cfg.blocks().len());
    for block in cfg.blocks() {
        let mut inherited =
            cfg[block].predecessors.iter().map(|path| fresh_at_end.get(path.index()).copied().flatten());
        let mut fresh = inherited.next().flatten().filter(|&first| inherited.all(|other| other == Some(first)));
        for &node in cfg.fixed_nodes(block) {
            if b.graph.op(node) == Op::Fresh {
                fresh = Some(node);
            } else if b.graph.may_safepoint(node) {
                fresh = None;
            } else if let Some(layout) = heap_reference_store(b.graph, node) {
                b.graph.position = b.graph.position_of(node);
                if fresh == Some(b.graph.uncast(b.graph.input(node, slot::BASE)))
                    && b.graph.spend_fuel("no barrier", node)
                {
                    report.decide(Site::of(b.graph, node), "no barrier", "the object is fresh");
                } else {
                    add_barriers(b, node, layout, lowering);
                }
            }
        }
        fresh_at_end.push(fresh);
    }
}

fn heap_reference_store(graph: &Graph, node: NodeId) -> Option<Layout> {
    let Op::Store(access) = graph.op(node) else { return None };
    let is_in_object = || graph.input(node, slot::BASE).get().is_some_and(|base| graph.kind(base) == Kind::Ref);
    access.layout.filter(|_| access.kind == JavaKind::Reference && access.location != Location::Raw && is_in_object())
}

fn add_barriers(b: &mut Builder<'_>, node: NodeId, layout: Layout, lowering: &dyn Lowering) {
    let &[control, _, object, index, stored] = b.graph.inputs(node) else { unreachable!("a store has five inputs") };
    let value = if layout.compressed { b.pure(Op::Decode, &[stored]) } else { stored };
    let store = ReferenceStore { object, index: index.get(), layout, value };
    b.insert_after(control, |b| lowering.before_store(b, store));
    if b.graph.ty(value).as_reference().is_some_and(|ty| ty.nullness != Nullness::Always) {
        b.insert_after(node, |b| lowering.after_store(b, store));
    }
}
