//! Gives a path into a merge its own copy of the branch after it, where the path's values decide that branch.

use super::apply_rules;
use super::duplicate::Stretch;
use super::states::rejoin_states;
use crate::ir::{Builder, Flags, NodeId, Op, Stage, Type, outcome_of, slot};
use crate::report::{Report, Site};

/// The most fixed nodes that are copied along with the branch.
const MAX_BETWEEN: usize = 4;
/// How deeply a condition is searched for phis.
const MAX_DEPTH: u32 = 4;
/// Mending the uses after a copy can touch all of the graph, so this many are made at most.
const MAX_SPLITS: usize = 200;

/// Splits branches through merges for as long as that decides them.
pub fn split_merges(b: &mut Builder<'_>, report: &mut Report) {
    let mut pending: Vec<_> = b.graph.nodes().rev().filter(|&node| b.graph.op(node) == Op::Region).collect();
    if pending.is_empty() || b.graph.has_floating_loads() {
        return;
    }
    let mut splits = 0;
    while let Some(merge) = pending.pop().filter(|_| splits < MAX_SPLITS) {
        let Some((mut body, path)) = decided_branch(b, merge) else { continue };
        let branch = body[body.len() - 1];
        if !b.graph.spend_fuel("split", branch) {
            break;
        }
        report.decide(Site::of(b.graph, branch), "split", "a path into the merge before it decides the branch");
        // The merge may vanish, and all versions of what follows must go on from one place in the program.
        if let Some(state) = b.graph.state_of(merge).filter(|_| b.graph.op(body[0]) != Op::Checkpoint) {
            body.insert(0, b.insert_after(merge, |b| b.append(Op::Checkpoint, &[state])));
        }
        let exits: Vec<_> = b.graph.projections(branch).collect();
        body.extend(&exits);
        let control = b.graph.input(merge, path);
        let copy = Stretch { head: merge, body: &body, exits: &exits }
            .duplicate(b.graph, control, |graph, phi| graph.input(phi, path));
        b.graph.remove_path(merge, path);
        apply_rules(b);
        pending.extend(copy.joins.into_iter().chain([merge]));
        splits += 1;
    }
    if splits > 0 {
        if b.graph.stage == Stage::Parsed {
            rejoin_states(b);
        }
        b.graph.remove_unused();
    }
}

/// The nodes after `merge` up to a branch, and a path on which that goes one way.
fn decided_branch(b: &Builder<'_>, merge: NodeId) -> Option<(Vec<NodeId>, usize)> {
    let graph = &*b.graph;
    if !graph.is_alive(merge) || graph.op(merge) != Op::Region || graph.inputs(merge).len() < 3 {
        return None;
    }
    let is_cheap = |op: Op| matches!(op, Op::Guard { .. } | Op::Load(_) | Op::Store(_) | Op::Checkpoint);
    let chain = std::iter::successors(Some(graph.successor(merge)), |&node| {
        is_cheap(graph.op(node)).then(|| graph.successor(node))
    });
    let chain = chain.take(MAX_BETWEEN + 1);
    let branch = chain.clone().last().filter(|&last| matches!(graph.op(last), Op::If(_) | Op::Switch(_)))?;
    let decides = |&path: &usize| {
        let ty = Path { b, merge, path }.type_of(graph.input(branch, 1), MAX_DEPTH);
        if let Op::If(_) = graph.op(branch) {
            ty.truth().is_some()
        } else {
            ty.as_int().is_some_and(|key| key.as_constant().is_some())
        }
    };
    let path = (slot::ENTRY..graph.inputs(merge).len()).find(decides)?;
    Some((chain.collect(), path))
}

struct Path<'b, 'a> {
    b: &'b Builder<'a>,
    merge: NodeId,
    path: usize,
}

impl Path<'_, '_> {
    /// The type that `node` has when the merge was entered by this path.
    fn type_of(&self, node: NodeId, depth: u32) -> Type {
        let (graph, world) = (&*self.b.graph, self.b.world);
        let (op, own) = (graph.op(node), *graph.ty(node));
        let input = |node: NodeId| self.type_of(node, depth - 1);
        let found = match op {
            Op::Phi(_) if graph.input(node, 0) == self.merge => Some(*graph.ty(graph.input(node, self.path))),
            Op::Load(access) if depth > 0 => {
                let base = graph.input(node, slot::BASE).get().map(input);
                let constant = self.b.constant_in(access, base.as_ref(), graph.input(node, slot::INDEX));
                constant.map(|constant| Type::of_constant(constant, world))
            }
            _ if depth == 0 || !op.is(Flags::PURE) => None,
            Op::Cast => Some(input(graph.input(node, 1))),
            Op::Cmp(_) | Op::SubTypeCheck => {
                outcome_of(graph, world, node, input).map(|holds| Type::ints(holds.into(), holds.into()))
            }
            Op::Add | Op::Xor | Op::And => match [0, 1].map(|slot| input(graph.input(node, slot))) {
                [Type::Int(x), Type::Int(y)] if op == Op::Add => Some(Type::Int(x.add(&y))),
                [Type::Int(x), Type::Int(y)] => Some(Type::Int(if op == Op::Xor { x.xor(&y) } else { x.and(&y) })),
                _ => None,
            },
            _ => None,
        };
        found.and_then(|found| found.meet(&own, world)).unwrap_or(own)
    }
}
