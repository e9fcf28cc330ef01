//! Which locals may still be read. It covers all of the bytecode, handlers and paths never taken included, since the
//! interpreter may run any of it after a deoptimization.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::{Block, Instruction};
use crate::host::{Code, JavaKind};

/// A set of locals. A long or double counts as its first slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locals(SmallVec<u64, 2>);

impl Locals {
    /// The empty set, with room for the locals of `code`.
    pub fn none(code: &Code) -> Self {
        Self(std::iter::repeat_n(0, usize::from(code.max_locals).div_ceil(64)).collect())
    }

    /// Whether `local` is a member.
    #[inline]
    pub fn contains(&self, local: usize) -> bool {
        self.0[local / 64] >> (local % 64) & 1 != 0
    }

    /// Adds or removes `local`.
    #[inline]
    pub fn set(&mut self, local: usize, member: bool) {
        let word = &mut self.0[local / 64];
        *word = *word & !(1 << (local % 64)) | u64::from(member) << (local % 64);
    }

    /// Adds the members of `other`.
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
    }
}

impl Instruction<'_> {
    /// The local that it reads, and as what. A return address reads as [`JavaKind::Void`].
    pub fn reads(&self) -> Option<(usize, JavaKind)> {
        match *self {
            Self::Load(kind, local) => Some((local.into(), kind)),
            Self::Increment { local, .. } => Some((local.into(), JavaKind::Int)),
            Self::Ret(local) => Some((local.into(), JavaKind::Void)),
            _ => None,
        }
    }

    /// The local that it writes.
    pub fn writes(&self) -> Option<usize> {
        if let Self::Store(_, local) | Self::Increment { local, .. } = *self { Some(local.into()) } else { None }
    }
}

/// The live locals of each block.
#[derive(Clone, Debug)]
pub struct Liveness {
    at_start: Vec<Locals>,
    written: Vec<Locals>,
}

impl Liveness {
    /// Finds where locals are live, counting only the reads of kinds for which `counts` holds.
    pub fn new(code: &Code, blocks: &[Block], counts: impl Fn(JavaKind) -> bool) -> Self {
        let none = Locals::none(code);
        let (mut read, mut written) = (vec![none.clone(); blocks.len()], vec![none; blocks.len()]);
        for (index, block) in blocks.iter().enumerate() {
            for (_, instruction, _) in block.instructions(code) {
                if let Some((local, _)) =
                    instruction.reads().filter(|&(local, kind)| counts(kind) && !written[index].contains(local))
                {
                    read[index].set(local, true);
                }
                if let Some(local) = instruction.writes() {
                    written[index].set(local, true);
                }
            }
        }

        let mut predecessors = vec![SmallVec::<u32, 2>::new(); blocks.len()];
        for (index, block) in (0..).zip(blocks) {
            for &target in block.successors.iter().chain(block.handlers.iter().map(|(_, handler)| handler)) {
                predecessors[target as usize].push(index);
            }
        }
        // Going against the order of the code, most blocks are visited once for each level of loops.
        let entry = |index: usize| (blocks[index].start, index);
        let mut pending: BinaryHeap<_> = (0..blocks.len()).map(entry).collect();
        let mut is_pending = vec![true; blocks.len()];
        let mut liveness = Self { at_start: read, written };
        while let Some((_, index)) = pending.pop() {
            is_pending[index] = false;
            let mut live = liveness.of_any(blocks[index].successors.iter().copied());
            live.subtract(&liveness.written[index]);
            live.add(&liveness.for_handlers(&blocks[index]));
            live.add(&liveness.at_start[index]);
            if live != liveness.at_start[index] {
                liveness.at_start[index] = live;
                let woken = predecessors[index].iter().map(|&block| block as usize);
                pending.extend(woken.filter(|&block| !std::mem::replace(&mut is_pending[block], true)).map(entry));
            }
        }
        liveness
    }

    /// The locals that are live at the start of the block with this index.
    pub fn at_start(&self, block: usize) -> &Locals {
        &self.at_start[block]
    }

    /// The locals that the block with this index writes.
    pub fn written(&self, block: usize) -> &Locals {
        &self.written[block]
    }

    /// For each of `instructions`, which are those of `block`: whether the local that it reads or writes is dead after it.
    pub fn deaths(&self, block: &Block, instructions: &[(u32, Instruction<'_>, u32)], deaths: &mut Vec<bool>) {
        let (kept, mut live) = (self.for_handlers(block), self.of_any(block.successors.iter().copied()));
        deaths.clear();
        deaths.resize(instructions.len(), false);
        for (dies, (_, instruction, _)) in deaths.iter_mut().zip(instructions).rev() {
            let read = instruction.reads().map(|(local, _)| local);
            if let Some(local) = read.or(instruction.writes()) {
                *dies = !live.contains(local) && !kept.contains(local);
                live.set(local, read.is_some());
            }
        }
    }

    fn for_handlers(&self, block: &Block) -> Locals {
        self.of_any(block.handlers.iter().map(|&(_, handler)| handler))
    }

    fn of_any(&self, blocks: impl Iterator<Item = u32>) -> Locals {
        let mut live = Locals(std::iter::repeat_n(0, self.written[0].0.len()).collect());
        blocks.for_each(|block| live.add(&self.at_start[block as usize]));
        live
    }
}
