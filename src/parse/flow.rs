//! The flow of a method's bytecode: its blocks in the order of parsing, its loops, and the types of its locals at an
//! OSR entry. Irreducible loops become reducible here, by copying blocks, so that no later pass sees one.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::check_frame_slots;
use super::monitors::{Monitors, check_monitors};
use crate::analysis::Forest;
use crate::bytecode::{Block, Liveness, Locals, MAX_BLOCKS, find_blocks};
use crate::host::{Bailout, Code, JavaKind};

/// A block to parse: one of the method's, or a copy of one.
#[derive(Clone)]
pub(super) struct FlowBlock {
    /// The index of the method's block.
    pub source: usize,
    /// That block, with edges to flow blocks.
    pub block: Block,
    /// For a loop header, the locals that the loop writes.
    pub loop_writes: Option<Locals>,
}

impl FlowBlock {
    fn edges(&self) -> impl Iterator<Item = usize> + '_ {
        let handlers = self.block.handlers.iter().filter(|_| self.block.can_throw).map(|(_, handler)| handler);
        self.block.successors.iter().chain(handlers).map(|&target| target as usize)
    }

    fn redirect(&mut self, copies: &FxHashMap<usize, usize>) {
        for target in self.block.successors.iter_mut().chain(self.block.handlers.iter_mut().map(|(_, handler)| handler))
        {
            *target = copies.get(&(*target as usize)).map_or(*target, |&copy| copy as u32);
        }
    }
}

pub(super) struct Flow {
    /// The method's own blocks.
    pub sources: Vec<Block>,
    pub liveness: Liveness,
    pub monitors: Monitors,
    pub blocks: Vec<FlowBlock>,
    /// The blocks that the entry reaches, in reverse postorder.
    pub order: Vec<usize>,
}

impl Flow {
    pub fn new(code: &Code, osr_bci: Option<u32>) -> Result<Self, Bailout> {
        let sources = find_blocks(code)?;
        let edges: usize = sources.iter().map(|block| block.successors.len() + block.handlers.len()).sum();
        check_frame_slots(edges * usize::from(code.max_locals))?;
        let is_entry = |block: &Block| block.start == osr_bci.unwrap_or(0) && !block.in_subroutine;
        let entry = sources
            .iter()
            .position(is_entry)
            .ok_or(Bailout::OsrDeclined("it is in a subroutine, or no branch leads to it"))?;
        let mut flow = Self {
            liveness: Liveness::new(code, &sources, |_| true),
            monitors: check_monitors(code, &sources)?,
            blocks: sources
                .iter()
                .cloned()
                .enumerate()
                .map(|(source, block)| FlowBlock { source, block, loop_writes: None })
                .collect(),
            sources,
            order: Vec::new(),
        };
        flow.sort(entry);
        // An OSR entry in an inner loop would pass for the header of the loops around it.
        if osr_bci.is_some() || !flow.find_loops() {
            let entry = flow.give_loops_one_entry()?;
            flow.sort(entry);
            assert!(flow.find_loops(), "copying blocks leaves every loop with one entry");
        }
        Ok(flow)
    }

    /// The method's block that parsing starts at.
    pub fn entry_source(&self) -> usize {
        self.blocks[self.order[0]].source
    }

    /// The live locals at the entry with their kinds, which in verified code are those that they are next read as.
    pub fn entry_locals(&self, code: &Code) -> Vec<(u16, JavaKind)> {
        let mut locals = Vec::new();
        for kind in [JavaKind::Reference, JavaKind::Int, JavaKind::Long, JavaKind::Float, JavaKind::Double] {
            let liveness = Liveness::new(code, &self.sources, |read| read == kind);
            let live =
                (0..code.max_locals).filter(|&local| liveness.at_start(self.entry_source()).contains(local.into()));
            locals.extend(live.map(|local| (local, kind)));
        }
        locals
    }

    /// Whether any instruction writes `local`.
    pub fn is_ever_written(&self, local: usize) -> bool {
        (0..self.sources.len()).any(|block| self.liveness.written(block).contains(local))
    }

    fn sort(&mut self, entry: usize) {
        let mut seen = vec![false; self.blocks.len()];
        let mut pending = vec![(entry, false)];
        self.order.clear();
        while let Some((block, is_done)) = pending.pop() {
            if is_done {
                self.order.push(block);
            } else if !std::mem::replace(&mut seen[block], true) {
                pending.push((block, true));
                pending.extend(self.blocks[block].edges().map(|target| (target, false)));
            }
        }
        self.order.reverse();
    }

    /// Marks the loop headers. Gives `false` if a loop has a second entry.
    fn find_loops(&mut self) -> bool {
        let mut ranks = vec![0; self.blocks.len()];
        self.order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
        self.blocks.iter_mut().for_each(|block| block.loop_writes = None);
        if self.order.iter().all(|&block| self.blocks[block].edges().all(|target| ranks[target] > ranks[block])) {
            return true;
        }
        let predecessors = self.predecessors(&self.order);
        // Inner loops come first, and then count as their headers.
        let mut nest = Forest::unweighted(self.blocks.len());
        for &header in self.order.iter().rev() {
            let mut pending: Vec<_> =
                predecessors[header].iter().copied().filter(|&latch| ranks[latch] >= ranks[header]).collect();
            if pending.is_empty() {
                continue;
            }
            let mut writes = self.liveness.written(self.blocks[header].source).clone();
            while let Some(member) = pending.pop() {
                let (member, ()) = nest.root(member);
                if ranks[member] < ranks[header] {
                    return false;
                }
                if member != header {
                    nest.link(member, header, ());
                    let FlowBlock { source, loop_writes, .. } = &self.blocks[member];
                    writes.add(loop_writes.as_ref().unwrap_or(self.liveness.written(*source)));
                    pending.extend_from_slice(&predecessors[member]);
                }
            }
            self.blocks[header].loop_writes = Some(writes);
        }
        true
    }

    fn predecessors(&self, reachable: &[usize]) -> Vec<SmallVec<usize, 2>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for &block in reachable {
            self.blocks[block].edges().for_each(|target| predecessors[target].push(block));
        }
        predecessors
    }

    /// In each cycle, outermost first, chooses a header, and sends the other ways in through copies of the blocks that
    /// they run before they reach it. Gives the new entry.
    fn give_loops_one_entry(&mut self) -> Result<usize, Bailout> {
        let mut entry = self.order[0];
        let mut predecessors = self.predecessors(&self.order);
        let mut pending = self.cycles(&self.order);
        while let Some(mut cycle) = pending.pop() {
            let members: FxHashSet<_> = cycle.iter().copied().collect();
            let is_way_in =
                |&block: &usize| block == entry || predecessors[block].iter().any(|from| !members.contains(from));
            let mut ways_in: Vec<_> = cycle.iter().copied().filter(is_way_in).collect();
            // Around an OSR entry, the source's own header keeps the nest as it was written.
            let candidates = if members.contains(&entry) { &cycle } else { &ways_in };
            let header = candidates
                .iter()
                .copied()
                .min_by_key(|&block| self.blocks[block].block.start)
                .expect("a way into the cycle");

            let first_copy = self.blocks.len();
            let mut copies = FxHashMap::default();
            let mut outsiders = Vec::new();
            while let Some(block) = ways_in.pop() {
                if block != header && members.contains(&block) && !copies.contains_key(&block) {
                    copies.insert(block, self.blocks.len());
                    ways_in.extend(self.blocks[block].edges());
                    self.blocks.push(self.blocks[block].clone());
                    predecessors
                        .push(predecessors[block].iter().copied().filter(|from| !members.contains(from)).collect());
                    predecessors[block].retain(|from| members.contains(from));
                    outsiders.extend_from_slice(&predecessors[self.blocks.len() - 1]);
                }
            }
            if self.blocks.len() > MAX_BLOCKS {
                return Err(Bailout::Limit { what: "blocks", limit: MAX_BLOCKS });
            }
            let added: Vec<_> = (first_copy..self.blocks.len()).collect();
            outsiders.iter().chain(&added).for_each(|&block| self.blocks[block].redirect(&copies));
            added.iter().for_each(|&copy| self.blocks[copy].edges().for_each(|target| predecessors[target].push(copy)));
            entry = copies.get(&entry).copied().unwrap_or(entry);

            cycle.retain(|&block| block != header);
            pending.extend([cycle, added].iter().flat_map(|blocks| self.cycles(blocks)));
        }
        Ok(entry)
    }

    /// The strongly connected sets of more than one among `blocks`.
    fn cycles(&self, blocks: &[usize]) -> Vec<Vec<usize>> {
        let mut graph = DiGraph::<usize, ()>::with_capacity(blocks.len(), 2 * blocks.len());
        let nodes: FxHashMap<_, _> = blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
        for block in blocks {
            graph.extend_with_edges(
                self.blocks[*block].edges().filter_map(|target| Some((nodes[block], *nodes.get(&target)?))),
            );
        }
        let sets = kosaraju_scc(&graph).into_iter().filter(|set| set.len() > 1);
        sets.map(|set| set.into_iter().map(|node| graph[node]).collect()).collect()
    }
}
