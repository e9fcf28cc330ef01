//! The passes on loops. They run while loads are on the control chain, so that a loop can be copied as it stands.
//!
//! A value is invariant if its inputs are, so a load is once [`hoist_invariants`] has moved it. A pass leaves the rules
//! until its end, and so one [`Cfg`] serves for all loops.

mod affine;
mod carrying;
mod copies;
mod counters;
mod empty;
mod entry;
mod invariants;
mod peeling;
mod polls;
mod predicates;
mod ranges;
mod sinking;
mod splitting;
mod strips;
mod unrolling;
mod unswitching;
mod vector;

pub use carrying::carry_elements;
pub use empty::remove_empty_loops;
pub use invariants::hoist_invariants;
pub use peeling::{peel_first_objects, peel_loops, unroll_short_loops};
pub use polls::place_polls;
pub use predicates::predicate_loops;
pub use sinking::sink_stores;
pub use splitting::split_ranges;
pub use unrolling::unroll_loops;
pub use unswitching::unswitch_loops;
pub use vector::vectorize_loops;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{BlockId, Cfg};
use crate::ir::{Builder, Flags, Graph, NodeId, Op, slot};

/// A value counts as varying if it takes more nodes than this to show that it does not.
const MAX_INVARIANT_NODES: usize = 64;

/// One loop of a graph whose blocks are as `cfg` has them, but for nodes that were put between loops.
#[derive(Clone, Copy)]
struct Loop<'a> {
    cfg: &'a Cfg,
    header: BlockId,
    /// The blocks of such nodes. Any other new node is outside the loop.
    homes: Option<&'a FxHashMap<NodeId, BlockId>>,
}

/// A guard, or a way out of a two-way branch.
#[derive(Clone, Copy)]
struct Test {
    /// The `Guard` or `If`.
    tester: NodeId,
    condition: NodeId,
    /// The node from which on the condition has `truth`.
    passed: NodeId,
    truth: bool,
}

impl Test {
    fn passed_at(graph: &Graph, passed: NodeId) -> Option<Self> {
        let (tester, truth) = match graph.op(passed) {
            _ if !graph.is_alive(passed) => return None,
            Op::Guard { expect, .. } => (passed, expect),
            op @ (Op::IfTrue | Op::IfFalse) => (graph.input(passed, slot::CONTROL), op == Op::IfTrue),
            _ => return None,
        };
        Some(Self { tester, condition: *graph.inputs(tester).last()?, passed, truth })
    }

    fn is_guard(&self) -> bool {
        self.tester == self.passed
    }

    /// Makes it pass exactly where `passes` is 1.
    fn replace(&self, b: &mut Builder<'_>, passes: NodeId) {
        let condition = b.with_constant(Op::Xor, passes, (!self.truth).into());
        b.graph.set_input(self.tester, b.graph.inputs(self.tester).len() - 1, condition);
    }

    fn settle(&self, b: &mut Builder<'_>, passes: bool) {
        let passes = b.int(passes.into());
        self.replace(b, passes);
    }
}

/// Runs `change` on each loop that has none within, at the source position of its header. Says whether any call did.
fn for_innermost_loops(b: &mut Builder<'_>, mut change: impl FnMut(&mut Builder<'_>, Loop<'_>) -> bool) -> bool {
    if b.graph.loops().next().is_none() {
        return false;
    }
    let cfg = Cfg::of(b.graph);
    let loops = cfg.blocks().filter(|&block| cfg.is_loop_header(block)).map(|header| Loop::new(&cfg, header));
    loops.filter(Loop::is_innermost).fold(false, |has_changed, the_loop| {
        b.graph.position = b.graph.position_of(the_loop.head());
        change(b, the_loop) | has_changed
    })
}

impl<'a> Loop<'a> {
    fn new(cfg: &'a Cfg, header: BlockId) -> Self {
        Self { cfg, header, homes: None }
    }

    fn head(&self) -> NodeId {
        self.cfg[self.header].head
    }

    /// Its fixed nodes, each after those that can come before it in a round.
    fn nodes(&self) -> &'a [NodeId] {
        self.cfg.loop_nodes(self.header)
    }

    /// Its blocks, but for those of inner loops.
    fn own_blocks(&self) -> impl Iterator<Item = BlockId> + use<'a> {
        let cfg = self.cfg;
        [self.header].into_iter().chain(cfg.own_blocks(self.header).filter(move |&block| !cfg.is_loop_header(block)))
    }

    fn is_innermost(&self) -> bool {
        self.cfg.own_blocks(self.header).all(|block| !self.cfg.is_loop_header(block))
    }

    fn contains(&self, block: BlockId) -> bool {
        block >= self.header && self.cfg.loop_blocks(self.header).next_back().is_some_and(|last| block <= last)
    }

    /// How often the header runs for each entry.
    fn trips(&self) -> f64 {
        self.cfg[self.header].frequency / self.cfg[self.cfg[self.header].predecessors[0]].frequency
    }

    /// Whether it has at least so many trips. Under stress every loop has.
    fn has_trips(&self, graph: &Graph, least: f64) -> bool {
        self.trips() >= least || graph.stress(()).is_some()
    }

    /// Whether it also has so many for each call of the method, which can pay for a copy.
    fn is_hot(&self, graph: &Graph, least: f64) -> bool {
        self.has_trips(graph, least.max(least * self.trips() / self.cfg[self.header].frequency))
    }

    /// The share of its rounds that pass `block`.
    fn share_of(&self, block: BlockId) -> f64 {
        self.cfg[block].frequency / self.cfg[self.header].frequency
    }

    /// Whether every whole round passes `block`.
    fn always_passes(&self, block: BlockId) -> bool {
        self.cfg.dominates(block, self.cfg[self.header].predecessors[1])
    }

    /// The dominators of `block` within the loop, from itself up to the header.
    fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(block), |&block| (block != self.header).then(|| self.cfg[block].dominator))
    }

    /// The tests that every round passes, but for those of inner loops, in order.
    fn spine_tests(&self, graph: &Graph) -> SmallVec<Test, 8> {
        let (cfg, header) = (self.cfg, self.header);
        let inner_loop = |block: BlockId| cfg[block].loop_header.filter(|&inner| inner != header);
        let above = |&block: &BlockId| (block != header).then(|| cfg[inner_loop(block).unwrap_or(block)].dominator);
        let blocks = std::iter::successors(Some(cfg[header].predecessors[1]), above)
            .filter(|&block| inner_loop(block).is_none());
        let nodes = blocks.flat_map(|block| self.cfg.fixed_nodes(block).iter().rev());
        let mut tests: SmallVec<_, _> = nodes.filter_map(|&node| Test::passed_at(graph, node)).collect();
        tests.reverse();
        tests
    }

    fn is_own_phi(&self, graph: &Graph, node: NodeId) -> bool {
        matches!(graph.op(node), Op::Phi(_)) && graph.input(node, 0) == self.head()
    }

    /// Whether `value` can be computed before the loop.
    fn is_invariant(&self, graph: &Graph, value: NodeId) -> bool {
        let mut pending: SmallVec<NodeId, 16> = value.get().into_iter().collect();
        for _ in 0..MAX_INVARIANT_NODES {
            let Some(node) = pending.pop() else { return true };
            match graph.op(node) {
                Op::Phi(_) => pending.push(graph.input(node, 0)),
                op if op.is(Flags::FIXED) => {
                    let block = self.cfg.position(node).map(|position| self.cfg.block_at(position));
                    if block.or_else(|| self.homes?.get(&node).copied()).is_some_and(|block| self.contains(block)) {
                        return false;
                    }
                }
                _ => pending.extend(graph.inputs(node).iter().filter_map(|input| input.get())),
            }
        }
        false
    }
}
