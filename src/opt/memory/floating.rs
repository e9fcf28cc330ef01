//! Takes loads off the control chain, and hangs each on the last write of its own alias class.

use crate::analysis::{AliasSet, Cfg, MemoryEffects};
use crate::ir::{Graph, Location, NodeId, Op, Role, slot};

/// Lets loads of fields and elements float. Equal ones then merge, and those after a store take its value.
pub fn float_loads(graph: &mut Graph) {
    let floats = |op: Op| matches!(op, Op::Load(access) if !access.ordered && matches!(access.location, Location::Field(_) | Location::Element(_)));
    if !graph.nodes().any(|node| floats(graph.op(node))) {
        return;
    }
    let cfg = Cfg::of(graph);
    let mut effects = MemoryEffects::new(graph, &cfg);
    let mut last_writes: Vec<[NodeId; AliasSet::BITS as usize]> = Vec::with_capacity(cfg.blocks().len());
    let record = |last: &mut [NodeId], mut written: AliasSet, node: NodeId| {
        if written == AliasSet::MAX {
            return last.fill(node);
        }
        while written != 0 {
            last[written.trailing_zeros() as usize] = node;
            written &= written - 1;
        }
    };
    let mut position = 0;
    for block in cfg.blocks() {
        let mut last = last_writes.get(cfg[block].dominator.index()).copied().unwrap_or([NodeId::START; _]);
        record(&mut last, effects.since_dominator(block), cfg[block].head);
        for &node in cfg.fixed_nodes(block) {
            record(&mut last, effects.at(position), node);
            position += 1;
            if let op @ Op::Load(access) = graph.op(node)
                && floats(op)
                && graph.spend_fuel("floating load", node)
            {
                graph.redirect_uses(node, graph.input(node, slot::CONTROL), |graph, edge| {
                    graph.role(edge) != Role::Value
                });
                graph.set_op(node, Op::Read(access));
                graph.set_input(node, 0, last[effects.bit(access.location) as usize]);
            }
        }
        last_writes.push(last);
    }
}
