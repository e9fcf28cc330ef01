//! Turns a branch that only chooses between values into conditional moves, if it is hard to predict.

use smallvec::SmallVec;

use super::apply_rules;
use crate::ir::{Builder, Flags, Graph, NodeId, Op};
use crate::report::{Report, Site};

/// A branch that goes its rarer way at least this often is taken to be mispredicted often.
const LEAST_CHANCE: f32 = 0.08;
/// The most instructions that then run on both ways, the moves included.
const MAX_COST: usize = 9;
/// Taking a path from a merge costs time for each of its others.
const MAX_PATHS: usize = 64;

/// Removes such branches, inner ones first.
pub fn select_values(b: &mut Builder<'_>, report: &mut Report) {
    let mut pending: Vec<_> = b.graph.nodes().filter(|&node| matches!(b.graph.op(node), Op::If(_))).collect();
    while let Some(branch) = pending.pop() {
        let Some((merge, [when_true, when_false])) = diamond(b.graph, branch) else { continue };
        let phis: SmallVec<_, 4> = b
            .graph
            .phis(merge)
            .filter(|&phi| b.graph.input(phi, when_true) != b.graph.input(phi, when_false))
            .collect();
        if !pays(b.graph, branch, &phis, [when_true, when_false]) || !b.graph.spend_fuel("conditional move", branch) {
            continue;
        }
        report.decide(Site::of(b.graph, branch), "selected", "the branch only chooses values");
        b.graph.position = b.graph.position_of(branch);
        // A way through a merge of its own is the one to go, since other paths need that as it is.
        let is_true_direct = matches!(b.graph.op(b.graph.input(merge, when_true)), Op::IfTrue);
        let (kept, way) = if is_true_direct { (when_true, Op::IfTrue) } else { (when_false, Op::IfFalse) };
        for phi in phis {
            let choice = [b.graph.input(branch, 1), b.graph.input(phi, when_true), b.graph.input(phi, when_false)];
            let chosen = b.pure(Op::Select, &choice);
            b.graph.set_input(phi, kept, chosen);
        }
        let before = b.graph.input(branch, 0);
        b.graph.keep_only_way(branch, way);
        apply_rules(b);
        if b.graph.is_alive(before) && matches!(b.graph.op(before), Op::IfTrue | Op::IfFalse) {
            pending.push(b.graph.input(before, 0));
        }
    }
}

/// The merge that both ways of a branch lead to with nothing pinned to them, and their places in it. One may pass an
/// empty merge first, as the last test of an `||` does.
fn diamond(graph: &Graph, branch: NodeId) -> Option<(NodeId, [usize; 2])> {
    if !graph.is_alive(branch) {
        return None;
    }
    let into_merge = |node: NodeId| {
        graph.uses(node).next().filter(|edge| graph.op(edge.user) == Op::Region && graph.uses(node).nth(1).is_none())
    };
    let edge = |op: Op| into_merge(graph.projections(branch).find(|&way| graph.op(way) == op)?);
    let (when_true, when_false) = (edge(Op::IfTrue)?, edge(Op::IfFalse)?);
    let pairs = [
        (Some(when_true), Some(when_false)),
        (into_merge(when_true.user), Some(when_false)),
        (Some(when_true), into_merge(when_false.user)),
    ];
    let (when_true, when_false) = pairs.into_iter().find_map(|(x, y)| x.zip(y).filter(|(x, y)| x.user == y.user))?;
    (graph.inputs(when_true.user).len() <= MAX_PATHS).then_some((when_true.user, [when_true.slot, when_false.slot]))
}

fn pays(graph: &Graph, branch: NodeId, phis: &[NodeId], paths: [usize; 2]) -> bool {
    let Op::If(probability) = graph.op(branch) else { return false };
    let is_mixed = (LEAST_CHANCE..=1.0 - LEAST_CHANCE).contains(&probability.get());
    if !phis.is_empty() && !is_mixed
        || phis.iter().any(|&phi| graph.kind(phi).is_float() || graph.kind(phi).is_vector())
    {
        return false;
    }
    // What has no other user would have been computed on one way only.
    let mut pending: SmallVec<_, 8> = phis.iter().flat_map(|&phi| paths.map(|path| graph.input(phi, path))).collect();
    let mut cost = 2 * phis.len();
    while let Some(node) = pending.pop().filter(|_| cost <= MAX_COST) {
        let op = graph.op(node);
        if op.is(Flags::FIXED)
            || op.is_constant()
            || matches!(op, Op::Phi(_) | Op::Parameter { .. })
            || graph.uses(node).nth(1).is_some()
        {
            continue;
        }
        cost += match op {
            Op::Cast => 0,
            Op::Add
            | Op::Sub
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Shl
            | Op::Shr
            | Op::Ushr
            | Op::Cmp(_)
            | Op::SignExtend(_) => 1,
            Op::Mul | Op::Select | Op::Convert(_) | Op::Min | Op::Max | Op::ArrayLength | Op::RotateLeft => 2,
            _ => MAX_COST,
        };
        pending.extend(graph.inputs(node).iter().filter_map(|input| input.get()));
    }
    cost <= MAX_COST
}
