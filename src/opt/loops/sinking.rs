//! Moves behind a loop a store that each round makes to the same place, if nothing can see that until the loop is left.

use smallvec::SmallVec;

use super::counters::Counter;
use super::{Loop, for_innermost_loops};
use crate::ir::{Builder, Cond, Flags, Graph, NodeId, Op, Probability, Stage, Type, slot};
use crate::opt::memory::Cell;
use crate::report::{Report, Site};

const MAX_NODES: usize = 64;
const LEAST_TRIPS: f64 = 4.0;

/// Sinks such stores out of the innermost counted loops.
pub fn sink_stores(b: &mut Builder<'_>, report: &mut Report) {
    if b.graph.stage > Stage::Parsed {
        for_innermost_loops(b, |b, the_loop| sink(b, the_loop, report).is_some());
    }
}

/// Whether a node reads and writes nothing but its own cell, and leaves the loop only by its counter.
fn is_transparent(graph: &Graph, node: NodeId) -> bool {
    match graph.op(node) {
        Op::Load(_) | Op::Store(_) => Cell::of(graph, node).is_some(),
        op => op.is(Flags::BEGINS) || matches!(op, Op::If(_) | Op::OpaqueInitializedAssertionPredicate),
    }
}

fn sink(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let (graph, cfg, nodes) = (&*b.graph, the_loop.cfg, the_loop.nodes());
    let is_simple = nodes.len() <= MAX_NODES && nodes.iter().all(|&node| is_transparent(graph, node));
    (is_simple && the_loop.has_trips(graph, LEAST_TRIPS)).then_some(())?;
    let can_sink = |&store: &NodeId| {
        let is_own = |cell: Cell| {
            let others = nodes.iter().filter(|&&other| other != store).filter_map(|&other| Cell::of(graph, other));
            others.into_iter().all(|other| !other.may_overlap(&cell, graph))
        };
        matches!(graph.op(store), Op::Store(_))
            && the_loop.always_passes(cfg.block_of(store))
            && [slot::BASE, slot::INDEX].iter().all(|&slot| the_loop.is_invariant(graph, graph.input(store, slot)))
            && Cell::of(graph, store).is_some_and(is_own)
    };
    let stores: SmallVec<_, 4> = nodes.iter().copied().filter(can_sink).collect();
    let ways = the_loop.own_blocks().flat_map(|block| &cfg[block].successors);
    let has_one_exit = ways.filter(|&&way| !the_loop.contains(way)).count() == 1;
    (!stores.is_empty() && has_one_exit && !graph.has_floating_loads()).then_some(())?;
    let counter = Counter::find_safe(graph, the_loop)?;
    let exit = counter.clean_exit(graph, the_loop).filter(|_| b.graph.spend_fuel("sunk stores", the_loop.head()))?;

    // Without a round there is no store, which another thread could tell from one of the old value.
    b.insert_after(exit, |b| {
        let has_no_round = b.compare(Cond::Eq, counter.phi, counter.start(b.graph));
        let has_rounds = b.branch(has_no_round, Probability::new(0.01));
        let skipped = std::mem::replace(&mut b.control, has_rounds);
        for &store in &stores {
            report.decide(Site::of(b.graph, store), "sunk", "only the last round's value can be seen");
            let (mut inputs, last) = (b.graph.inputs(store).to_vec(), last_value(b, the_loop.head(), store));
            (inputs[slot::CONTROL], inputs[slot::STORED]) = (b.control, last);
            b.control = b.graph.clone_with(store, &inputs);
        }
        b.merge(&[skipped, b.control]);
    });
    stores.into_iter().for_each(|store| b.graph.splice_out(store, NodeId::NONE));
    Some(())
}

/// A phi of the loop that has what `store` wrote in the round before.
fn last_value(b: &mut Builder<'_>, head: NodeId, store: NodeId) -> NodeId {
    let stored = b.graph.input(store, slot::STORED);
    let carried = b.graph.phis(head).find(|&phi| b.graph.input(phi, slot::BACK) == stored);
    carried.unwrap_or_else(|| {
        let kind = b.graph.kind(stored);
        let nothing = b.zero(kind);
        b.graph.add(Op::Phi(kind), &[head, nothing, stored], Type::any(kind))
    })
}
