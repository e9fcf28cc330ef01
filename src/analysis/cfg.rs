//! The blocks of the control chain, with dominators, loops and frequencies.

use std::ops::{Index, Range};
use std::sync::Arc;

use smallvec::SmallVec;

use super::Forest;
use crate::ir::{Flags, Graph, NodeId, Op};

/// The chance that a call with an exception edge takes it.
const THROW_CHANCE: f64 = 1e-3;
/// The most trips that one loop is credited with, which an endless one would pass.
const MAX_TRIPS: f64 = 1e5;
const MAX_FREQUENCY: f64 = 1e30;
const UNKNOWN: u32 = u32::MAX;

/// Names a block. A dominator has a lower number than what it dominates, and each loop is a run of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl BlockId {
    /// The block of the `Start`.
    pub const ENTRY: Self = Self(0);

    /// The index for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A run of fixed nodes that is entered only at its first.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its first node.
    pub head: NodeId,
    /// Its last node.
    pub tail: NodeId,
    /// In the order of its merge's inputs.
    pub predecessors: SmallVec<BlockId, 2>,
    /// True before false, cases by number, `Returned` before `Thrown`. Only a block with one leads to a merge.
    pub successors: SmallVec<BlockId, 2>,
    /// Its immediate dominator. The entry has itself.
    pub dominator: BlockId,
    /// The header of the innermost loop around it, which may be itself.
    pub loop_header: Option<BlockId>,
    /// How many loops it is in.
    pub loop_depth: u32,
    /// How often it runs for each run of the entry.
    pub frequency: f64,
    /// The chance that its predecessor goes to it.
    chance: f64,
    /// For a loop header, the first block past the loop.
    loop_end: u32,
    positions: Range<u32>,
    depth: u32,
    /// A further dominator, chosen so that any is reached in a logarithmic number of steps (Myers, 1983).
    skip: BlockId,
}

impl Block {
    fn new(head: NodeId, chance: f64) -> Self {
        Self {
            head,
            tail: head,
            predecessors: SmallVec::new(),
            successors: SmallVec::new(),
            dominator: BlockId::ENTRY,
            loop_header: None,
            loop_depth: 0,
            frequency: 1.0,
            chance,
            loop_end: 0,
            positions: 0..0,
            depth: 0,
            skip: BlockId::ENTRY,
        }
    }
}

/// The control-flow graph. It describes the graph until control changes.
#[derive(Clone, Debug)]
pub struct Cfg {
    blocks: Vec<Block>,
    /// The fixed nodes, block by block. A node's index here is its position.
    chain: Vec<NodeId>,
    block_at: Vec<BlockId>,
    positions: Vec<u32>,
}

impl Index<BlockId> for Cfg {
    type Output = Block;
    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl Cfg {
    /// Finds the blocks of a well-formed graph.
    pub fn new(graph: &Graph) -> Self {
        Self::try_new(graph).expect("well-formed control flow")
    }

    /// The same, found only once for as long as the graph's control stays as it is.
    pub fn of(graph: &mut Graph) -> Arc<Self> {
        let known = graph.flow.take().and_then(|flow| flow.downcast().ok());
        let cfg = known.unwrap_or_else(|| Arc::new(Self::new(graph)));
        graph.flow = Some(cfg.clone());
        cfg
    }

    /// Finds the blocks of a graph that has passed [`verify`](crate::ir::verify), or says what is wrong with its flow.
    pub fn try_new(graph: &Graph) -> Result<Self, &'static str> {
        let mut positions = vec![UNKNOWN; graph.capacity()];
        let mut found = discover(graph, &mut positions)?;
        let parents = find_loops(graph, &mut found)?;
        let order = order(&mut found, &parents)?;

        let mut numbers = vec![BlockId::ENTRY; found.len()];
        (0..).zip(&order).for_each(|(number, old)| numbers[old.index()] = BlockId(number));
        let length = graph.capacity() / 2;
        let (chain, block_at) = (Vec::with_capacity(length), Vec::with_capacity(length));
        let mut cfg = Self { blocks: Vec::with_capacity(found.len()), chain, block_at, positions };
        for old in order {
            let mut block = std::mem::replace(&mut found[old.index()], Block::new(NodeId::NONE, 0.0));
            let neighbours = block.predecessors.iter_mut().chain(&mut block.successors).chain(&mut block.loop_header);
            neighbours.for_each(|neighbour| *neighbour = numbers[neighbour.index()]);
            cfg.append(graph, block);
        }
        cfg.estimate_frequencies();
        Ok(cfg)
    }

    /// The blocks in reverse postorder, with likelier paths first.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The fixed nodes of a block, in order.
    pub fn fixed_nodes(&self, block: BlockId) -> &[NodeId] {
        let Range { start, end } = self[block].positions;
        &self.chain[start as usize..end as usize]
    }

    /// All fixed nodes, block by block.
    pub fn chain(&self) -> &[NodeId] {
        &self.chain
    }

    /// The index of a fixed node in [`Cfg::chain`], if it can be reached.
    #[inline]
    pub fn position(&self, node: NodeId) -> Option<usize> {
        self.positions.get(node.index()).filter(|&&position| position != UNKNOWN).map(|&position| position as usize)
    }

    /// The block of the fixed node at a position.
    #[inline]
    pub fn block_at(&self, position: usize) -> BlockId {
        self.block_at[position]
    }

    /// The block of a fixed node.
    #[inline]
    pub fn block_of(&self, node: NodeId) -> BlockId {
        self.block_at[self.positions[node.index()] as usize]
    }

    /// Whether `block` is the header of a loop.
    pub fn is_loop_header(&self, block: BlockId) -> bool {
        self[block].loop_header == Some(block)
    }

    /// The blocks of the loop with this header, inner loops included.
    pub fn loop_blocks(&self, header: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (header.0..self[header].loop_end).map(BlockId)
    }

    /// The fixed nodes of those blocks.
    pub fn loop_nodes(&self, header: BlockId) -> &[NodeId] {
        let last = &self.blocks[self[header].loop_end as usize - 1];
        &self.chain[self[header].positions.start as usize..last.positions.end as usize]
    }

    /// The blocks after `header` in its loop, where an inner loop is only its header. The entry stands for the method.
    pub fn own_blocks(&self, header: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let within = move |next: u32| (next < self[header].loop_end).then_some(BlockId(next));
        std::iter::successors(within(header.0 + 1), move |&block| within(self[block].loop_end.max(block.0 + 1)))
    }

    /// The predecessors of `block` without its back edge.
    pub fn forward_predecessors(&self, block: BlockId) -> &[BlockId] {
        let predecessors = &self[block].predecessors;
        if self.is_loop_header(block) { &predecessors[..1] } else { predecessors }
    }

    /// Whether every path to `block` passes `dominator`.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.ancestor(block, self[dominator].depth) == dominator
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, a: BlockId, b: BlockId) -> BlockId {
        let depth = self[a].depth.min(self[b].depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            (a, b) = if self[a].skip == self[b].skip {
                (self[a].dominator, self[b].dominator)
            } else {
                (self[a].skip, self[b].skip)
            };
        }
        a
    }

    fn ancestor(&self, mut block: BlockId, depth: u32) -> BlockId {
        while self[block].depth > depth {
            let skip = self[block].skip;
            block = if self[skip].depth >= depth { skip } else { self[block].dominator };
        }
        block
    }

    fn append(&mut self, graph: &Graph, mut block: Block) {
        let id = BlockId(self.blocks.len() as u32);
        let start = self.chain.len() as u32;
        for node in std::iter::successors(Some(block.head), |&node| (node != block.tail).then(|| graph.successor(node)))
        {
            self.positions[node.index()] = self.chain.len() as u32;
            self.chain.push(node);
            self.block_at.push(id);
        }
        block.positions = start..self.chain.len() as u32;
        let forward = block.predecessors.iter().copied().filter(|&predecessor| predecessor < id);
        if let Some(dominator) = forward.reduce(|a, b| self.common_dominator(a, b)) {
            let (parent, far) = (&self[dominator], &self[self[dominator].skip]);
            let is_balanced = parent.depth - far.depth == far.depth - self[far.skip].depth;
            (block.dominator, block.depth) = (dominator, parent.depth + 1);
            block.skip = if is_balanced { far.skip } else { dominator };
        }
        self.blocks.push(block);
    }

    /// Inner loops first, each loop's trip count follows from how much of its header's flow comes back.
    fn estimate_frequencies(&mut self) {
        let times = |a: f64, b: f64| (a * b).clamp(MAX_FREQUENCY.recip(), MAX_FREQUENCY);
        // Each block hangs under the header of the loop around it, with its runs for each run of that header.
        let mut nest = Forest::new(self.blocks.len(), 1.0, times);
        let mut links = vec![(BlockId::ENTRY, 1.0); self.blocks.len()];
        let mut trips = vec![1.0; self.blocks.len()];
        for header in self.blocks().rev().filter(|&block| self.is_loop_header(block) || block == BlockId::ENTRY) {
            for block in self.own_blocks(header) {
                let inflow: f64 = self.forward_predecessors(block).iter().map(|path| nest.root(path.index()).1).sum();
                let runs = times(inflow * self[block].chance, trips[block.index()]);
                nest.link(block.index(), header.index(), runs);
                links[block.index()] = (header, runs);
            }
            if let Some(latch) = self[header].predecessors.get(1) {
                trips[header.index()] = (1.0 - nest.root(latch.index()).1).max(MAX_TRIPS.recip()).recip();
            }
        }
        for (block, (header, runs)) in links.into_iter().enumerate() {
            self.blocks[block].frequency = times(self[header].frequency, runs);
        }
    }
}

/// The blocks in an order of discovery, so dominators come first. `numbers` gets the block of each head and tail.
fn discover(graph: &Graph, numbers: &mut [u32]) -> Result<Vec<Block>, &'static str> {
    let (mut heads, mut blocks) = (Vec::with_capacity(graph.capacity() / 8), Vec::with_capacity(graph.capacity() / 8));
    heads.push((NodeId::START, 1.0));
    while let Some(&(head, chance)) = heads.get(blocks.len()) {
        let mut tail = head;
        let mut next = SmallVec::<NodeId, 2>::new();
        while next.is_empty() && !graph.op(tail).is(Flags::EXITS) {
            if graph.op(tail).is(Flags::BRANCHES) {
                next.extend(graph.projections(tail));
                next.sort_unstable_by_key(|&projection| projection_number(graph.op(projection)));
            } else if graph.op(graph.successor(tail)).is_merge() {
                next.push(graph.successor(tail));
            } else {
                tail = graph.successor(tail);
            }
        }
        numbers[tail.index()] = blocks.len() as u32;
        let number = |(way, &head): (usize, &NodeId)| {
            if numbers[head.index()] == UNKNOWN {
                numbers[head.index()] = heads.len() as u32;
                heads.push((head, chance_of(graph, tail, way)));
            }
            BlockId(numbers[head.index()])
        };
        blocks.push(Block {
            tail,
            successors: next.iter().enumerate().map(number).collect(),
            ..Block::new(head, chance)
        });
    }
    for block in &mut blocks[1..] {
        let paths = &graph.inputs(block.head)[usize::from(graph.op(block.head).is_merge())..];
        block.predecessors = paths.iter().map(|tail| BlockId(numbers[tail.index()])).collect();
        if block.predecessors.contains(&BlockId(UNKNOWN)) {
            return Err("a path into a merge cannot be reached");
        }
    }
    Ok(blocks)
}

fn projection_number(op: Op) -> u32 {
    match op {
        Op::Case(case) => case,
        Op::IfFalse | Op::Thrown => 1,
        _ => 0,
    }
}

fn chance_of(graph: &Graph, tail: NodeId, way: usize) -> f64 {
    match graph.op(tail) {
        Op::If(probability) => [probability, probability.inverse()][way].get().into(),
        Op::Switch(table) => graph[table].chances[way].into(),
        Op::Invoke(_) => [1.0 - THROW_CHANCE, THROW_CHANCE][way],
        _ => 1.0,
    }
}

/// Sets each block's innermost loop, and returns the loop around each header's.
fn find_loops(graph: &Graph, blocks: &mut [Block]) -> Result<Vec<Option<BlockId>>, &'static str> {
    let mut parents = vec![None; blocks.len()];
    let (mut nest, mut pending) = (Forest::unweighted(blocks.len()), Vec::new());
    for header in (0..blocks.len() as u32).rev().map(BlockId) {
        if graph.op(blocks[header.index()].head) != Op::Loop {
            continue;
        }
        blocks[header.index()].loop_header = Some(header);
        pending.push(blocks[header.index()].predecessors[1]);
        while let Some(block) = pending.pop() {
            if block < header {
                return Err("a loop can be entered past its header");
            }
            let entry = &mut blocks[block.index()];
            let Some(inner) = entry.loop_header else {
                entry.loop_header = Some(header);
                pending.extend_from_slice(&entry.predecessors);
                continue;
            };
            let outermost = BlockId(nest.root(inner.index()).0 as u32);
            if outermost != header {
                parents[outermost.index()] = Some(header);
                nest.link(outermost.index(), header.index(), ());
                pending.push(blocks[outermost.index()].predecessors[0]);
            }
        }
    }
    Ok(parents)
}

/// Orders the blocks so that each follows its forward predecessors and no loop is interrupted. Sets `loop_end`
/// and `loop_depth`.
fn order(blocks: &mut [Block], parents: &[Option<BlockId>]) -> Result<Vec<BlockId>, &'static str> {
    let is_header = |blocks: &[Block], block: BlockId| blocks[block.index()].loop_header == Some(block);
    let mut waiting: Vec<_> = (0..)
        .map(BlockId)
        .zip(&*blocks)
        .map(|(id, block)| block.predecessors.len() - usize::from(is_header(blocks, id)))
        .collect();
    // The blocks that are ready, by the header of their loop. The entry stands for the method.
    let mut ready: Vec<_> = blocks.iter().map(|_| SmallVec::<BlockId, 4>::new()).collect();
    ready[0].push(BlockId::ENTRY);
    let mut open = vec![BlockId::ENTRY];
    let mut order = Vec::with_capacity(blocks.len());
    while let Some(&current) = open.last() {
        let Some(block) = ready[current.index()].pop() else {
            blocks[current.index()].loop_end = order.len() as u32;
            open.pop();
            continue;
        };
        order.push(block);
        if is_header(blocks, block) {
            open.push(block);
        }
        blocks[block.index()].loop_depth = open.len() as u32 - 1;
        let mut successors = SmallVec::<BlockId, 2>::from(&blocks[block.index()].successors[..]);
        successors.reverse();
        successors.sort_by(|a, b| blocks[a.index()].chance.total_cmp(&blocks[b.index()].chance));
        for next in successors {
            let enters_loop = is_header(blocks, next);
            if enters_loop && blocks[next.index()].predecessors[0] != block {
                continue;
            }
            waiting[next.index()] -= 1;
            if waiting[next.index()] == 0 {
                let home = if enters_loop { parents[next.index()] } else { blocks[next.index()].loop_header };
                ready[home.map_or(0, BlockId::index)].push(next);
            }
        }
    }
    if order.len() == blocks.len() { Ok(order) } else { Err("control flows in a cycle that has no `Loop`") }
}
