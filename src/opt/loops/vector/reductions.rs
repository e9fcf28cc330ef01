//! Phis into which each round combines values, in an order that does not matter. Each lane gathers its own rounds.

use rustc_hash::FxHashSet;

use super::super::{Loop, Test};
use crate::host::Kind;
use crate::ir::{Cond, Graph, IntType, NodeId, Op, slot};

#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub phi: NodeId,
    pub op: Op,
}

/// Follows the nodes that depend on one phi.
struct Chain<'a> {
    graph: &'a Graph,
    the_loop: Loop<'a>,
    phi: NodeId,
    /// The values of a round that depend on the phi.
    dependents: &'a FxHashSet<NodeId>,
    /// Those that are partial results, or compare one.
    links: FxHashSet<NodeId>,
    op: Option<Op>,
}

impl Reduction {
    /// Also gives those of `values` that depend on the phi. They are all that a round computes, each after its inputs.
    /// Sums and products of floating-point numbers keep
    /// their order, so they are none.
    pub fn of(graph: &Graph, the_loop: Loop<'_>, phi: NodeId, values: &[NodeId]) -> Option<(Self, FxHashSet<NodeId>)> {
        let mut dependents = FxHashSet::from_iter([phi]);
        for &node in values.iter().filter(|&&node| !the_loop.is_own_phi(graph, node)) {
            if graph.inputs(node).iter().any(|input| dependents.contains(input)) {
                dependents.insert(node);
            }
        }
        let mut chain = Chain { graph, the_loop, phi, dependents: &dependents, links: FxHashSet::default(), op: None };
        chain.follow(graph.input(phi, slot::BACK))?;
        let is_foreign = |other: NodeId| other != phi && dependents.contains(&graph.input(other, slot::BACK));
        let is_seen = |&node: &NodeId| {
            !chain.links.contains(&node)
                && graph.op(node) != Op::OpaqueInitializedAssertionPredicate
                && graph.inputs(node).iter().any(|input| dependents.contains(input))
        };
        let is_private = !graph.phis(the_loop.head()).any(is_foreign) && !the_loop.nodes().iter().any(is_seen);
        let op = chain.op.filter(|_| is_private && dependents.is_subset(&chain.links))?;
        Some((Self { phi, op }, dependents))
    }

    /// The bits of the value that changes nothing.
    pub fn identity(&self, kind: Kind) -> u64 {
        let infinity = |value: f64| if kind.is_wide() { value.to_bits() } else { (value as f32).to_bits().into() };
        match self.op {
            Op::And => u64::MAX,
            Op::Mul => 1,
            Op::Min | Op::MinL => IntType::any(kind).high() as u64,
            Op::Max | Op::MaxL => IntType::any(kind).low() as u64,
            Op::FloatMin => infinity(f64::INFINITY),
            Op::FloatMax => infinity(f64::NEG_INFINITY),
            _ => 0,
        }
    }
}

impl Chain<'_> {
    /// Checks that `node` is the phi, combined with other values in one way.
    fn follow(&mut self, node: NodeId) -> Option<()> {
        let graph = self.graph;
        if !self.links.insert(node) || node == self.phi {
            return Some(());
        }
        self.dependents.get(&node)?;
        let is_integer = graph.ty(node).as_int().is_some();
        if let Some((op, own)) = self.chosen_extreme(node) {
            return self.combine(op, own);
        }
        let (op, own, other) = match (graph.op(node), graph.inputs(node)) {
            (Op::Cast, &[_, x]) => return self.follow(x),
            (Op::Select, &[condition, ..]) if self.dependents.contains(&condition) => return None,
            (Op::Select | Op::Phi(_), [_, arms @ ..]) => return arms.iter().try_for_each(|&arm| self.follow(arm)),
            (Op::Sub, &[x, y]) => (Op::Add, x, y),
            (op, &[x, y]) if self.dependents.contains(&x) => (op, x, y),
            (op, &[x, y]) => (op, y, x),
            _ => return None,
        };
        let is_associative = match op {
            Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max | Op::MinL | Op::MaxL => is_integer,
            _ => matches!(op, Op::FloatMin | Op::FloatMax),
        };
        (is_associative && !self.dependents.contains(&other)).then(|| self.combine(op, own))?
    }

    fn combine(&mut self, op: Op, own: NodeId) -> Option<()> {
        (*self.op.get_or_insert(op) == op).then(|| self.follow(own))?
    }

    /// For a choice of the lesser or the greater of a partial result and another integer: that op, and that result.
    fn chosen_extreme(&mut self, node: NodeId) -> Option<(Op, NodeId)> {
        let graph = self.graph;
        let (tester, condition, arms) = match (graph.op(node), graph.inputs(node)) {
            (Op::Select, &[condition, x, y]) => (node, condition, [x, y]),
            (Op::Phi(_), &[merge, x, y]) => {
                let [first, second] = [1, 2].map(|path| Test::passed_at(graph, graph.input(merge, path)));
                let (first, _) = first.zip(second).filter(|(first, second)| first.tester == second.tester)?;
                (first.tester, first.condition, if first.truth { [x, y] } else { [y, x] })
            }
            _ => return None,
        };
        let (Op::Cmp(Cond::Lt), &[less, greater]) = (graph.op(condition), graph.inputs(condition)) else { return None };
        let is_max = arms == [greater, less];
        let is_own = [less, greater].map(|side| self.dependents.contains(&side));
        graph.ty(node).as_int().filter(|_| (is_max || arms == [less, greater]) && is_own[0] != is_own[1])?;
        // The comparison is of a lane's own partial result, so it may decide nothing else.
        let is_only_use = |user: NodeId| user == tester || !self.dependents.contains(&user) && !self.is_in_round(user);
        let has_one_phi = tester == node || graph.phis(graph.input(node, 0)).nth(1).is_none();
        (has_one_phi && graph.users(condition).all(is_only_use)).then_some(())?;
        self.links.extend([tester, condition]);
        let ops = if graph.kind(node) == Kind::Long { [Op::MinL, Op::MaxL] } else { [Op::Min, Op::Max] };
        Some((ops[usize::from(is_max)], if is_own[0] { less } else { greater }))
    }

    fn is_in_round(&self, node: NodeId) -> bool {
        self.the_loop.nodes().contains(&node)
    }
}
