//! The passes on loops. They run once loads float, so that a value is invariant exactly if its inputs are.

mod counters;
mod polls;
mod predicates;
mod strips;
mod vector;

pub use polls::place_polls;
pub use predicates::predicate_loops;
pub use vector::vectorize_loops;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{BlockId, Cfg};
use crate::ir::{Flags, Graph, NodeId, Op};

/// A value counts as varying if it takes more nodes than this to show that it does not.
const MAX_INVARIANT_NODES: usize = 64;

/// One loop of a graph whose blocks are as `cfg` has them, but for nodes that were put between loops.
#[derive(Clone, Copy)]
struct Loop<'a> {
    cfg: &'a Cfg,
    header: BlockId,
    /// The blocks of such nodes. Any other new node is outside the loop.
    homes: &'a FxHashMap<NodeId, BlockId>,
}

impl Loop<'_> {
    fn head(&self) -> NodeId {
        self.cfg[self.header].head
    }

    fn contains(&self, block: BlockId) -> bool {
        block >= self.header && self.cfg.loop_blocks(self.header).next_back().is_some_and(|last| block <= last)
    }

    /// How often the header runs for each entry.
    fn trips(&self) -> f64 {
        self.cfg[self.header].frequency / self.cfg[self.cfg[self.header].predecessors[0]].frequency
    }

    /// The blocks that every round passes, but for those of inner loops, in order.
    fn spine(&self) -> Vec<BlockId> {
        let latch = self.cfg[self.header].predecessors[1];
        let above = |&block: &BlockId| (block != self.header).then(|| self.cfg[block].dominator);
        let mut blocks: Vec<_> = std::iter::successors(Some(latch), above).collect();
        blocks.retain(|&block| self.cfg[block].loop_header == Some(self.header));
        blocks.reverse();
        blocks
    }

    /// Whether `value` can be computed before the loop.
    fn is_invariant(&self, graph: &Graph, value: NodeId) -> bool {
        let mut pending = SmallVec::<[NodeId; 16]>::from_slice(&[value]);
        for _ in 0..MAX_INVARIANT_NODES {
            let Some(node) = pending.pop() else { return true };
            match graph.op(node) {
                Op::Phi(_) => pending.push(graph.input(node, 0)),
                op if op.is(Flags::FIXED) => {
                    let block = self.cfg.position(node).map(|position| self.cfg.block_at(position));
                    if block.or_else(|| self.homes.get(&node).copied()).is_some_and(|block| self.contains(block)) {
                        return false;
                    }
                }
                _ => pending.extend(graph.inputs(node).iter().filter_map(|input| input.get())),
            }
        }
        false
    }
}
