//! Optimistic constant propagation (Wegman and Zadeck, 1991), on the whole lattice of types.
//!
//! Every node starts as never reached, and types only widen. So this finds what holds round a loop because it held at
//! the entry, which rules cannot: a class or a constant that no reachable path changes.

use std::collections::VecDeque;

use crate::ir::{Builder, Flags, Graph, NodeId, Op, Role, Type, Use, infer};

/// After so many changes, a loop's phi takes a coarse type, and after so many more the one that it had.
const EXACT_CHANGES: u8 = 2;
const MAX_CHANGES: u8 = 6;

struct Propagation<'b, 'a> {
    b: &'b mut Builder<'a>,
    /// The types that nodes had. The graph holds the optimistic ones meanwhile.
    proven: Vec<Type>,
    /// How often each node has changed; 0 while it is not reached.
    changes: Vec<u8>,
}

/// Narrows the types in loops to what the reachable paths give.
pub fn propagate_constants(b: &mut Builder<'_>) {
    if !b.graph.nodes().any(|node| b.graph.is_loop_phi(node))
        || !b.graph.spend_fuel("constant propagation", NodeId::NONE)
    {
        return;
    }
    let mut pass = Propagation { proven: b.graph.types().to_vec(), changes: vec![0; b.graph.capacity()], b };
    // Ids mostly follow the flow, so one sweep does nearly all.
    let mut queue: VecDeque<_> =
        pass.b.graph.nodes().filter(|&node| !pass.b.graph.op(node).is(Flags::VIRTUAL)).collect();
    let mut is_queued = vec![true; pass.changes.len()];
    while let Some(node) = queue.pop_front() {
        is_queued[node.index()] = false;
        if pass.visit(node) {
            let graph = &*pass.b.graph;
            for user in graph.users(node).filter(|&user| !graph.op(user).is(Flags::VIRTUAL)) {
                let mut wake = |node: NodeId| {
                    queue.extend((!std::mem::replace(&mut is_queued[node.index()], true)).then_some(node))
                };
                wake(user);
                // These depend on the inputs of that node, and not on its type.
                match graph.op(user) {
                    Op::Region | Op::Loop => graph.phis(user).for_each(wake),
                    Op::If(_) | Op::Switch(_) => graph.projections(user).for_each(wake),
                    Op::ClassOf => graph.users(user).for_each(wake),
                    _ => {}
                }
            }
        }
    }

    let Propagation { b, proven, .. } = pass;
    for node in b.graph.nodes().filter(|node| *b.graph.ty(*node) != proven[node.index()]).collect::<Vec<_>>() {
        b.graph.set_type(node, *b.graph.ty(node));
    }
}

impl Propagation<'_, '_> {
    fn is_reached(&self, node: NodeId) -> bool {
        self.changes[node.index()] > 0
    }

    /// Works out the node again, and says whether it has changed.
    fn visit(&mut self, node: NodeId) -> bool {
        let (graph, world) = (&*self.b.graph, self.b.world);
        let Some(found) = self.evaluate(graph, node) else { return false };
        let (proven, current, changes) = (self.proven[node.index()], *graph.ty(node), self.changes[node.index()]);
        let mut ty = found.meet(&proven, world).unwrap_or(proven);
        if changes > 0 {
            if ty.is_within(&current, world) {
                return false;
            }
            ty = ty.join(&current, world);
            if changes >= MAX_CHANGES {
                ty = proven;
            } else if changes >= EXACT_CHANGES && graph.is_loop_phi(node) {
                ty = ty.coarsened();
            }
            ty = ty.meet(&proven, world).unwrap_or(proven);
            if ty == current {
                return false;
            }
        }
        self.b.graph.assume_type(node, ty);
        self.changes[node.index()] += 1;
        true
    }

    /// The node's type by what is reached so far; `None` if it is not reached itself.
    fn evaluate(&self, graph: &Graph, node: NodeId) -> Option<Type> {
        let (op, inputs) = (graph.op(node), graph.inputs(node));
        let is_needed = |slot: usize| {
            inputs[slot] != NodeId::NONE && matches!(graph.role(Use { user: node, slot }), Role::Control | Role::Value)
        };
        let truth = |tester: NodeId, slot: usize| graph.ty(graph.input(tester, slot)).truth();
        match op {
            Op::Region | Op::Loop => {
                return inputs[1..].iter().any(|&path| self.is_reached(path)).then_some(Type::Void);
            }
            Op::Phi(_) => {
                let paths = inputs.iter().zip(graph.inputs(inputs[0])).skip(1);
                let reached = paths.filter(|&(&value, &path)| self.is_reached(path) && self.is_reached(value));
                return reached.map(|(&value, _)| *graph.ty(value)).reduce(|a, b| a.join(&b, self.b.world));
            }
            _ if (0..inputs.len()).any(|slot| is_needed(slot) && !self.is_reached(inputs[slot])) => return None,
            Op::IfTrue | Op::IfFalse if truth(inputs[0], 1) == Some(op == Op::IfFalse) => return None,
            Op::Guard { expect, .. } if truth(node, 2) == Some(!expect) => return None,
            Op::Case(case) => {
                let (Op::Switch(table), key) = (graph.op(inputs[0]), graph.ty(graph.input(inputs[0], 1))) else {
                    return None;
                };
                let chosen =
                    key.as_int()?.as_constant().and_then(|key| graph[table].cases.get(usize::try_from(key).ok()?));
                if chosen.is_some_and(|&chosen| chosen != case) {
                    return None;
                }
            }
            _ => {}
        }

        Some(if self.proven[node.index()] == Type::Void { Type::Void } else { infer(graph, self.b.world, op, inputs) })
    }
}
