//! Which alias classes each node, block and stretch of control may write.

use rustc_hash::FxHashMap;

use super::{BlockId, Cfg};
use crate::host::{FieldId, JavaKind};
use crate::ir::{Graph, HelperEffect, Location, NodeId, Op};

/// What a fixed node may write, of the memory that floating loads read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    /// Nothing.
    Nothing,
    /// One alias class.
    Only(Location),
    /// Every class that can change.
    Everything,
}

impl Writes {
    /// What `node` may write.
    pub fn of(graph: &Graph, node: NodeId) -> Self {
        match graph.op(node) {
            Op::Load(access) | Op::Store(access) | Op::LoadLanes(access) | Op::StoreLanes(access) if access.ordered => {
                Self::Everything
            }
            Op::Store(access) | Op::StoreLanes(access)
                if matches!(access.location, Location::Field(_) | Location::Element(_)) =>
            {
                Self::Only(access.location)
            }
            Op::Call(_) if graph.is_boxing_method(node) => Self::Nothing,
            // An invoke ends its block, so its projections stand for it.
            Op::Call(_) | Op::Invoke(_) | Op::Returned | Op::Thrown => Self::Everything,
            Op::Lock(_) | Op::Unlock(_) | Op::Fence(_) | Op::ArrayCopy(_) => Self::Everything,
            Op::CallHelper(helper) if graph[helper].effect == HelperEffect::HeapLeaf => Self::Everything,
            Op::Sequence(sequence) => graph[sequence].writes().map_or(Self::Nothing, Self::Only),
            _ => Self::Nothing,
        }
    }
}

/// Alias classes, one bit each. Past the number of bits, fields share them, which only holds loads back.
pub type AliasSet = u64;

const FIRST_FIELD_BIT: u32 = JavaKind::Void as u32;

/// The writes of a graph, by node and by block.
pub struct MemoryEffects {
    field_bits: FxHashMap<FieldId, u32>,
    /// By position: what the node writes, and what it and the rest of its block write.
    writes: Vec<(AliasSet, AliasSet)>,
    since_dominator: Vec<AliasSet>,
}

impl MemoryEffects {
    /// Summarizes the writes in `cfg`.
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut effects = Self {
            field_bits: FxHashMap::default(),
            writes: vec![(0, 0); cfg.chain().len()],
            since_dominator: Vec::new(),
        };
        let mut in_block = vec![0; cfg.blocks().len()];
        for (position, &node) in cfg.chain().iter().enumerate().rev() {
            let written = match Writes::of(graph, node) {
                Writes::Nothing => 0,
                Writes::Everything => AliasSet::MAX,
                Writes::Only(location) => 1 << effects.bit(location),
            };
            let rest = &mut in_block[cfg.block_at(position).index()];
            *rest |= written;
            effects.writes[position] = (written, *rest);
        }

        let mut in_loop = vec![0; in_block.len()];
        for header in cfg.blocks().rev().filter(|&block| cfg.is_loop_header(block)) {
            let members = cfg.own_blocks(header).map(|member| in_block[member.index()] | in_loop[member.index()]);
            in_loop[header.index()] = members.fold(in_block[header.index()], |written, more| written | more);
        }

        let mut visited_for = vec![BlockId::ENTRY; in_block.len()];
        for block in cfg.blocks() {
            let mut written = in_loop[block.index()];
            for &predecessor in cfg.forward_predecessors(block) {
                let mut between = predecessor;
                while between != cfg[block].dominator
                    && std::mem::replace(&mut visited_for[between.index()], block) != block
                {
                    written |= in_block[between.index()] | effects.since_dominator[between.index()];
                    between = cfg[between].dominator;
                }
            }
            effects.since_dominator.push(written);
        }
        effects
    }

    /// The bit of a field or element class.
    pub fn bit(&mut self, location: Location) -> u32 {
        let next = FIRST_FIELD_BIT + self.field_bits.len() as u32 % (AliasSet::BITS - FIRST_FIELD_BIT);
        match location {
            Location::Field(field) => *self.field_bits.entry(field).or_insert(next),
            Location::Element(kind) => kind as u32,
            Location::Raw | Location::Immutable => unreachable!("loads of {location:?} do not float on memory edges"),
        }
    }

    /// What the fixed node at `position` writes.
    pub fn at(&self, position: usize) -> AliasSet {
        self.writes[position].0
    }

    /// What the fixed node at `position` and the rest of its block write.
    pub fn from(&self, position: usize) -> AliasSet {
        self.writes[position].1
    }

    /// What may be written between the end of a block's dominator and its own start, around loops too.
    pub fn since_dominator(&self, block: BlockId) -> AliasSet {
        self.since_dominator[block.index()]
    }
}
