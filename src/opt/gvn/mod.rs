//! Iterative value numbering: runs the rules on each node that a change may have affected, until none fires.
//!
//! The graph logs every edit, so no pass keeps a list of whom to wake, and a run costs only what has changed.

mod control;

use std::collections::VecDeque;

use bitvec::prelude::BitVec;
use fastrand::Rng;
use smallvec::SmallVec;

use crate::ir::{Builder, Flags, Graph, NodeId, Op, Type, infer};

#[derive(Default)]
struct Worklist {
    queue: VecDeque<NodeId>,
    queued: BitVec,
    stress: Option<Rng>,
}

impl Worklist {
    fn push(&mut self, node: NodeId) {
        if !self.queued.replace(node.index(), true) {
            self.queue.push_back(node);
        }
    }

    /// The next live node, after taking in the graph's log.
    fn pop(&mut self, graph: &mut Graph) -> Option<NodeId> {
        if self.queued.len() < graph.capacity() {
            self.queued.resize(graph.capacity() + 64, false);
        }
        while let Some(node) = graph.edited.pop() {
            self.push(node);
            // Whether a merge is needed depends on its phis.
            if matches!(graph.op(node), Op::Phi(_)) && graph.is_alive(node) {
                self.push(graph.input(node, 0));
            }
            match graph.op(node) {
                // Rules look through casts, so a change behind one is a change to its users.
                Op::Cast => graph.log_users(node),
                Op::State(_) => {}
                // The rule for rotations looks through a shift, and through the negation of its count.
                Op::Sub => graph.users(node).for_each(|user| {
                    self.push(user);
                    if matches!(graph.op(user), Op::Shl | Op::Ushr) {
                        graph.users(user).for_each(|further| self.push(further));
                    }
                }),
                _ => graph.users(node).for_each(|user| self.push(user)),
            }
        }
        graph.unsettled.drain(..).for_each(|node| self.push(node));
        loop {
            let place = self.stress.as_mut().map_or(0, |random| random.usize(..self.queue.len().max(1)));
            let node = self.queue.swap_remove_front(place)?;
            self.queued.set(node.index(), false);
            if graph.is_alive(node) {
                return Some(node);
            }
        }
    }
}

/// Brings the graph to a fixed point of all rules, and removes what is no longer needed.
pub fn simplify(builder: &mut Builder<'_>) {
    while run_rules(builder) && builder.graph.has_unneeded_loop_phi() {
        builder.graph.remove_unused();
    }
}

/// The same, except that phis which only feed each other stay. So it costs only what has changed.
pub fn apply_rules(builder: &mut Builder<'_>) {
    run_rules(builder);
}

/// Says whether a loop was touched, which may have left a dead cycle.
fn run_rules(builder: &mut Builder<'_>) -> bool {
    let mut worklist =
        Worklist { stress: builder.graph.stress(("worklist", builder.graph.capacity())), ..Worklist::default() };
    let mut has_touched_loop = false;
    while let Some(node) = worklist.pop(builder.graph) {
        improve(builder, node);
        has_touched_loop |= builder.graph.op(node) == Op::Loop || builder.graph.is_loop_phi(node);
    }
    has_touched_loop
}

/// Checks that no rule fires on a simplified graph, which would mean that a change failed to wake a node.
pub fn check_fixed_point(builder: &mut Builder<'_>) -> Result<(), String> {
    if !builder.graph.has_fuel() {
        return Ok(());
    }
    let steering = builder.graph.steering;
    builder.graph.steering.fuel = u64::MAX;
    for node in builder.graph.nodes().collect::<Vec<_>>() {
        let (op, inputs) = (builder.graph.op(node), builder.graph.inputs(node).to_vec());
        if improve(builder, node) {
            return Err(format!("{node:?} = {} {inputs:?} could still be improved", op.name()));
        }
    }
    builder.graph.steering = steering;
    Ok(())
}

/// Takes one step on `node`, and says whether there was one to take.
fn improve(b: &mut Builder<'_>, node: NodeId) -> bool {
    let op = b.graph.op(node);
    let is_fixed = op.is(Flags::FIXED);
    if !is_fixed && !b.graph.is_used(node) {
        b.graph.remove(node);
        return true;
    }
    if op.is(Flags::VIRTUAL) || !b.graph.spend_fuel(op.name(), node) {
        return false;
    }
    b.graph.position = b.graph.position_of(node);
    let inputs = SmallVec::<NodeId, 8>::from(b.graph.inputs(node));
    let has_narrowed = *b.graph.ty(node) != Type::Void && !op.is_constant() && {
        let ty = infer(b.graph, b.world, op, &inputs);
        b.narrow(node, &ty)
    };
    if is_fixed {
        return control::improve(b, node) || has_narrowed;
    }
    let ty = *b.graph.ty(node);
    let better = b.fold(op, &inputs, &ty, Some(node)).filter(|&better| better != node);
    better.inspect(|&better| b.graph.replace(node, better)).is_some() || has_narrowed
}
