//! Global code motion (Click, 1995): gives each floating node a block and a place in it.
//!
//! A node goes as late as its uses allow, unless a block outside a loop is cheaper. A load also stays above the next
//! write of its alias class. Within a block, a node comes just before the first fixed node that needs it.

use bitvec::prelude::{BitVec, bitvec};

use super::{AliasSet, BlockId, Cfg, MemoryEffects};
use crate::ir::{Flags, Graph, Location, NodeId, Op};

/// A load that is used further than this many dominators below its inputs is not moved towards its uses.
const MAX_SINKING: usize = 64;
/// The most loops that a node is moved out of.
const MAX_HOISTING: usize = 32;

/// The nodes of each block, in the order in which they run. Nodes that nothing needs have no place.
pub struct Schedule {
    nodes: Vec<NodeId>,
    ends: Vec<u32>,
    blocks: Vec<Option<BlockId>>,
}

struct Scheduler<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    memory: MemoryEffects,
    /// The floating nodes other than phis, inputs first.
    floating: Vec<NodeId>,
    phis: Vec<NodeId>,
    /// For each node, the position of the last fixed node that it must follow.
    early: Vec<u32>,
    blocks: Vec<Option<BlockId>>,
    seen: BitVec,
    stack: Vec<(NodeId, usize)>,
}

impl Schedule {
    /// Schedules `graph`.
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut scheduler = Scheduler {
            graph,
            cfg,
            memory: MemoryEffects::new(graph, cfg),
            floating: Vec::with_capacity(graph.capacity()),
            phis: Vec::new(),
            early: vec![0; graph.capacity()],
            blocks: vec![None; graph.capacity()],
            seen: bitvec![0; graph.capacity()],
            stack: Vec::new(),
        };
        scheduler.find_earliest();
        scheduler.choose_blocks();
        scheduler.order_blocks()
    }

    /// The nodes of a block: its head, its phis, then the rest. States and what only they describe are left out, and
    /// parameters and constants come first in the entry.
    pub fn nodes(&self, block: BlockId) -> &[NodeId] {
        let start = block.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.nodes[start as usize..self.ends[block.index()] as usize]
    }

    /// The block of a node, if anything needs it.
    pub fn block_of(&self, node: NodeId) -> Option<BlockId> {
        self.blocks[node.index()]
    }
}

/// Whether a node is there from the start, at no cost.
fn is_given(op: Op) -> bool {
    op.is_constant() || matches!(op, Op::Parameter { .. } | Op::Thread)
}

impl Scheduler<'_> {
    /// Calls `finish` on `root`, after doing so for the unseen inputs for which `enters` holds, and theirs in turn.
    fn postorder(
        &mut self,
        root: NodeId,
        enters: impl Fn(&mut Self, NodeId) -> bool,
        mut finish: impl FnMut(&mut Self, NodeId),
    ) {
        self.stack.push((root, 0));
        while let Some((node, next)) = self.stack.last_mut() {
            let node = *node;
            let Some(input) = self.graph.inputs(node).get(*next) else {
                self.stack.pop();
                finish(self, node);
                continue;
            };
            *next += 1;
            if let Some(input) = input.get().filter(|&input| !self.seen[input.index()] && enters(self, input)) {
                self.seen.set(input.index(), true);
                self.stack.push((input, 0));
            }
        }
    }

    fn find_earliest(&mut self) {
        let (graph, cfg) = (self.graph, self.cfg);
        for (position, &node) in cfg.chain().iter().enumerate() {
            self.pin(node, position);
        }
        let enters = |this: &mut Self, node: NodeId| {
            let is_phi = matches!(graph.op(node), Op::Phi(_));
            if is_phi {
                this.pin(node, this.early[graph.input(node, 0).index()] as usize);
                this.phis.push(node);
            }
            !is_phi
        };
        let finish = |this: &mut Self, node: NodeId| {
            if this.blocks[node.index()].is_none() {
                let inputs = graph.inputs(node).iter().filter_map(|input| input.get());
                this.early[node.index()] = inputs.map(|input| this.early[input.index()]).max().unwrap_or(0);
                this.floating.push(node);
            }
        };
        cfg.chain().iter().for_each(|&node| self.postorder(node, enters, finish));
        let mut done = 0;
        while let Some(&phi) = self.phis.get(done) {
            self.postorder(phi, enters, finish);
            done += 1;
        }
    }

    fn pin(&mut self, node: NodeId, position: usize) {
        self.early[node.index()] = position as u32;
        self.blocks[node.index()] = Some(self.cfg.block_at(position));
        self.seen.set(node.index(), true);
    }

    fn choose_blocks(&mut self) {
        let (graph, cfg) = (self.graph, self.cfg);
        let mut latest = vec![None; graph.capacity()];
        let used_in = |latest: &mut [Option<BlockId>], input: NodeId, block: BlockId| {
            if input != NodeId::NONE && !graph.op(input).is(Flags::FIXED) && !is_given(graph.op(input)) {
                let known = &mut latest[input.index()];
                *known = Some(known.map_or(block, |known| cfg.common_dominator(known, block)));
            }
        };
        for &node in cfg.chain() {
            graph.inputs(node).iter().for_each(|&input| used_in(&mut latest, input, cfg.block_of(node)));
        }
        for &phi in &self.phis {
            let paths = &cfg[cfg.block_of(graph.input(phi, 0))].predecessors;
            graph.inputs(phi)[1..].iter().zip(paths).for_each(|(&input, &path)| used_in(&mut latest, input, path));
        }
        for index in (0..self.floating.len()).rev() {
            let node = self.floating[index];
            let block = latest[node.index()].map_or(BlockId::ENTRY, |latest| self.best_block(node, latest));
            self.blocks[node.index()] = Some(block);
            graph.inputs(node).iter().for_each(|&input| used_in(&mut latest, input, block));
        }
    }

    fn best_block(&mut self, node: NodeId, mut latest: BlockId) -> BlockId {
        let cfg = self.cfg;
        let position = self.early[node.index()] as usize;
        let earliest = cfg.block_at(position);
        if latest == earliest || self.graph.op(node).is(Flags::VIRTUAL) {
            return latest;
        }
        if let Some(bit) = self.alias_bit(node) {
            latest = self.latest_before_write(1 << bit, position, latest);
        }
        if let Some(mut random) = self.graph.stress(("schedule", node)) {
            let allowed =
                std::iter::successors(Some(latest), |&block| (block != earliest).then(|| cfg[block].dominator));
            return allowed
                .take(random.usize(1..=MAX_SINKING))
                .take_while(|&block| block == latest || random.u8(..4) != 0)
                .last()
                .unwrap_or(latest);
        }
        let mut best = latest;
        for _ in 0..MAX_HOISTING {
            let Some(header) = cfg[latest].loop_header.filter(|&header| header > earliest) else { break };
            latest = cfg[header].dominator;
            if cfg[latest].frequency < cfg[best].frequency {
                best = latest;
            }
        }
        best
    }

    /// The lowest dominator of `latest` at whose start memory is still as it was at `position`, or else the block there.
    fn latest_before_write(&self, class: AliasSet, position: usize, latest: BlockId) -> BlockId {
        let cfg = self.cfg;
        let earliest = cfg.block_at(position);
        let (mut block, mut allowed) = (latest, latest);
        for _ in 0..MAX_SINKING {
            let above = cfg[block].dominator;
            let first = if above == earliest { position + 1 } else { cfg.position(cfg[above].head).unwrap_or(0) };
            let in_above = if cfg.block_at(first) == above { self.memory.from(first) } else { 0 };
            if (self.memory.since_dominator(block) | in_above) & class != 0 {
                allowed = above;
            }
            if above <= earliest {
                return allowed;
            }
            block = above;
        }
        earliest
    }

    fn alias_bit(&mut self, node: NodeId) -> Option<u32> {
        let Op::Read(access) = self.graph.op(node) else { return None };
        matches!(access.location, Location::Field(_) | Location::Element(_)).then(|| self.memory.bit(access.location))
    }

    fn order_blocks(mut self) -> Schedule {
        let (graph, cfg) = (self.graph, self.cfg);
        let mut members = std::mem::take(&mut self.phis);
        members.append(&mut self.floating);
        members.sort_by_key(|node| self.blocks[node.index()]);
        self.seen.fill(false);
        cfg.chain().iter().for_each(|node| self.seen.set(node.index(), true));

        let (mut nodes, mut ends) = (Vec::with_capacity(members.len() + cfg.chain().len()), Vec::new());
        let mut rest = &members[..];
        let (mut loads, mut ready_loads) = (Vec::new(), Vec::new());
        for block in cfg.blocks() {
            let own;
            (own, rest) =
                rest.split_at(rest.iter().take_while(|node| self.blocks[node.index()] == Some(block)).count());
            nodes.push(cfg[block].head);
            for &node in own {
                if matches!(graph.op(node), Op::Phi(_)) || is_given(graph.op(node)) {
                    self.seen.set(node.index(), true);
                    nodes.push(node);
                } else if let Some(bit) = self.alias_bit(node) {
                    loads.push((self.early[node.index()] as usize, node, 1 << bit));
                }
            }
            loads.sort_unstable_by(|a, b| b.cmp(a));

            for &fixed in &cfg.fixed_nodes(block)[1..] {
                let position = self.early[fixed.index()] as usize;
                while let Some((_, load, class)) = loads.pop_if(|(early, ..)| *early < position) {
                    ready_loads.push((load, class));
                }
                if fixed == cfg[block].tail && (graph.op(fixed).is(Flags::BRANCHES) || graph.op(fixed).is(Flags::EXITS))
                {
                    self.place_rest(own, &mut nodes);
                }
                let written = self.memory.at(position);
                if written != 0 {
                    ready_loads.retain(|&(load, class): &(NodeId, AliasSet)| {
                        if class & written != 0 {
                            self.place_all(&[load], &mut nodes);
                        }
                        !self.seen[load.index()]
                    });
                }
                self.place(fixed, &mut nodes);
            }
            self.place_rest(own, &mut nodes);
            loads.clear();
            ready_loads.clear();
            ends.push(nodes.len() as u32);
        }
        Schedule { nodes, ends, blocks: self.blocks }
    }

    /// The step of a loop's counter, and the test of it, come last. It can then take the counter's own register.
    fn place_rest(&mut self, floating: &[NodeId], nodes: &mut Vec<NodeId>) {
        let graph = self.graph;
        let is_step = |node: NodeId| {
            matches!(*graph.inputs(node), [counter, step] if graph.op(node) == Op::Add && graph.op(step).is_constant()
                && matches!(graph.op(counter), Op::Phi(_)) && graph.inputs(counter).last() == Some(&node))
        };
        for &node in floating {
            let comes_last = || {
                is_step(node)
                    || matches!(graph.op(node), Op::Cmp(_)) && graph.inputs(node).iter().any(|&it| is_step(it))
            };
            if !self.seen[node.index()] && !graph.op(node).is(Flags::VIRTUAL) && !comes_last() {
                self.place_all(&[node], nodes);
            }
        }
        self.place_all(floating, nodes);
    }

    fn place_all(&mut self, floating: &[NodeId], nodes: &mut Vec<NodeId>) {
        for &node in floating {
            if !self.seen.replace(node.index(), true) {
                self.place(node, nodes);
            }
        }
    }

    fn place(&mut self, root: NodeId, nodes: &mut Vec<NodeId>) {
        let (graph, block) = (self.graph, self.blocks[root.index()]);
        let finish = |_: &mut Self, node: NodeId| nodes.extend((!graph.op(node).is(Flags::VIRTUAL)).then_some(node));
        self.postorder(root, |this, input| this.blocks[input.index()] == block, finish);
    }
}
