//! The order of blocks in the code: the hottest edges fall through, loops test at the bottom, cold blocks go last.

use super::lir::{Form, Lir};
use super::regalloc::{Allocation, Step};
use crate::analysis::{BlockId, Cfg};

/// A block that runs in less than this share of the trips of its loop, or of the method's calls, is cold.
const COLD_SHARE: f64 = 0.002;
/// A loop is aligned if its top runs at least this often for each call of the method.
const HOT_LOOP_FREQUENCY: f64 = 4.0;

pub(super) struct Layout {
    pub order: Vec<BlockId>,
    /// By block: where a jump to it really goes, past blocks that only jump.
    pub targets: Vec<BlockId>,
    /// By block: whether a hot jump goes back to it.
    pub is_loop_top: Vec<bool>,
}

impl Layout {
    pub fn new(cfg: &Cfg, lir: &Lir, allocation: &Allocation) -> Self {
        let count = cfg.blocks().len();
        let mut targets: Vec<_> = cfg.blocks().collect();
        for block in cfg.blocks().rev() {
            let only_jumps = matches!(allocation.steps(block), &[Step::Inst(position)] if matches!(lir.insts[position].form, Form::Jump));
            if only_jumps && block != BlockId::ENTRY && !cfg.is_loop_header(block) {
                targets[block.index()] = targets[cfg[block].successors[0].index()];
            }
        }
        let is_kept = |block: &BlockId| targets[block.index()] == *block;

        let mut edges = Vec::new();
        for block in cfg.blocks().filter(is_kept) {
            let is_jump = cfg[block].successors.len() == 1;
            let falls_through = match lir.insts[lir.block(block).insts.end - 1].form {
                Form::Switch(_) => 0,
                Form::Branch(_) => 2,
                _ => 1,
            };
            for &next in cfg[block].successors.iter().take(falls_through) {
                let target = targets[next.index()];
                // A jump back that falls through instead rotates its loop. A branch back is at the bottom already.
                let bias = if target > block {
                    1.0
                } else if is_jump {
                    1.01
                } else {
                    0.5
                };
                edges.push((cfg[if is_jump { block } else { next }].frequency * bias, block, target));
            }
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));

        // Chains of blocks that fall through. Each end of a chain knows the other.
        let (mut next, mut has_previous) = (vec![None; count], vec![false; count]);
        let mut other_end: Vec<_> = cfg.blocks().collect();
        let is_cold = |block: BlockId| {
            cfg[block].frequency < COLD_SHARE * cfg[cfg[block].loop_header.unwrap_or(BlockId::ENTRY)].frequency
        };
        for (_, from, to) in edges {
            if next[from.index()].is_none()
                && !has_previous[to.index()]
                && other_end[from.index()] != to
                && (is_cold(from) == is_cold(to) || cfg[from].successors.len() == 1 && is_cold(to))
            {
                (next[from.index()], has_previous[to.index()]) = (Some(to), true);
                let (head, tail) = (other_end[from.index()], other_end[to.index()]);
                (other_end[head.index()], other_end[tail.index()]) = (tail, head);
            }
        }
        let chain = |head: BlockId| std::iter::successors(Some(head), |block| next[block.index()]);
        let mut heads: Vec<_> = cfg.blocks().filter(|block| is_kept(block) && !has_previous[block.index()]).collect();
        heads.sort_by_cached_key(|&head| (is_cold(head), chain(head).min()));
        let order: Vec<_> = heads.into_iter().flat_map(chain).collect();

        let (mut is_placed, mut is_loop_top) = (vec![false; count], vec![false; count]);
        for &block in &order {
            is_placed[block.index()] = true;
            for &way in &cfg[block].successors {
                let (target, frequency) = (targets[way.index()], cfg[way].frequency.min(cfg[block].frequency));
                is_loop_top[target.index()] |= is_placed[target.index()]
                    && frequency >= HOT_LOOP_FREQUENCY
                    && frequency >= 0.5 * cfg[target].frequency;
            }
        }
        Self { order, targets, is_loop_top }
    }
}
