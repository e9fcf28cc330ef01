//! The place just before a loop, and the bets that guards make there.
//!
//! Such a guard can fail where the loop would not have got that far. It has the loop's own name, so that the next
//! compilation leaves only this loop as it is.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Loop;
use crate::host::{Action, Reason, Trap};
use crate::ir::{Builder, Flags, Graph, NodeId, Op, VectorOp, slot};

/// How many loads may lie between a guard and the loop that shares its state.
const MAX_LOADS: usize = 8;

pub(super) struct Entry<'a> {
    pub the_loop: Loop<'a>,
    /// The state in which the loop is entered, once it is needed.
    state: NodeId,
}

impl<'a> Entry<'a> {
    pub fn of(the_loop: Loop<'a>) -> Self {
        Self { the_loop, state: NodeId::NONE }
    }

    /// The loop's trap for `reason`, if it may bet on that. The builder is at the position of the header.
    pub fn bet(&self, b: &Builder<'_>, reason: Reason, least_trips: f64) -> Option<Trap> {
        let (graph, trap) = (&*b.graph, b.trap(reason, Action::Recompile));
        let is_possible = graph.request.speculate && graph.state_of(self.the_loop.head()).is_some();
        let pays = self.the_loop.has_trips(graph, least_trips);
        (is_possible && pays && !b.world.has_failed(trap.speculation)).then_some(trap)
    }

    /// Puts what `build` appends just before the loop.
    pub fn insert<T>(&self, b: &mut Builder<'_>, build: impl FnOnce(&mut Builder<'_>) -> T) -> T {
        b.insert_after(b.graph.input(self.the_loop.head(), slot::ENTRY), build)
    }

    /// The same for guards.
    pub fn check<T>(&mut self, b: &mut Builder<'_>, build: impl FnOnce(&mut Builder<'_>) -> T) -> T {
        let head = self.the_loop.head();
        if self.state == NodeId::NONE {
            let state = b.graph.input(head, slot::MERGE_STATE);
            self.state = last_guards_state(b.graph, head)
                .unwrap_or_else(|| at_entry(b.graph, head, state, &mut FxHashMap::default()));
        }
        b.state = self.state;
        let result = self.insert(b, build);
        b.state = NodeId::NONE;
        result
    }
}

/// The state of a guard just before the loop. Sharing it lets one fault stand for a null check and the next guard.
fn last_guards_state(graph: &Graph, head: NodeId) -> Option<NodeId> {
    let before = |&node: &NodeId| {
        matches!(graph.op(node), Op::Load(access) if !access.ordered).then(|| graph.input(node, slot::CONTROL))
    };
    let last = std::iter::successors(Some(graph.input(head, slot::ENTRY)), before).take(MAX_LOADS).last()?;
    graph.state_of(last).filter(|_| matches!(graph.op(last), Op::Guard { .. }))
}

/// A part of the state of the loop at `head`, as it is at the entry. Its depth is that of inlining and virtual objects.
fn at_entry(graph: &mut Graph, head: NodeId, part: NodeId, made: &mut FxHashMap<NodeId, NodeId>) -> NodeId {
    // The rules put a mask that is made of a phi in the place of a phi of masks.
    let may_hold_phis = |op: Op| op.is(Flags::VIRTUAL) || matches!(op, Op::Vector { op: VectorOp::FromBits, .. });
    match part.get().map(|part| graph.op(graph.uncast(part))) {
        Some(Op::Phi(_)) if graph.input(graph.uncast(part), 0) == head => graph.input(graph.uncast(part), slot::ENTRY),
        Some(op) if may_hold_phis(op) => made.get(&part).copied().unwrap_or_else(|| {
            let mut inputs = SmallVec::<NodeId, 24>::from(graph.inputs(part));
            inputs.iter_mut().for_each(|input| *input = at_entry(graph, head, *input, made));
            let copy = if *inputs == *graph.inputs(part) { part } else { graph.clone_with(part, &inputs) };
            *made.entry(part).or_insert(copy)
        }),
        _ => part,
    }
}
