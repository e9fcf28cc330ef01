//! The order of blocks in the code: the hottest edges fall through, loops test at the bottom and once before, cold blocks go last.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lir::{Form, Lir};
use super::regalloc::{Allocation, Step};
use crate::analysis::{BlockId, Cfg};

/// A block that runs in less than this share of the trips of its loop, or of the method's calls, is cold.
const COLD_SHARE: f64 = 0.002;
/// A loop is aligned if its top runs at least this often for each call of the method.
const HOT_LOOP_FREQUENCY: f64 = 4.0;
/// The way back to a jump table is copied if it has at most so many steps, into cases with this share of its runs.
const MAX_DISPATCH_STEPS: usize = 24;
const HOT_CASE_SHARE: f64 = 0.005;
/// The header of a loop is copied to its entry if it has at most so many steps.
const MAX_HEADER_STEPS: usize = 3;
/// A loop is written twice if it has at most so many steps, and goes on in this share of its trips.
const MAX_DOUBLED_STEPS: usize = 7;
const LEAST_DOUBLED_SHARE: f64 = 0.82;

pub(super) struct Layout {
    pub order: Vec<BlockId>,
    /// By block: the blocks that are written again after it, in the place of a jump to the first.
    pub copies: FxHashMap<BlockId, SmallVec<BlockId, 4>>,
    /// By block: where a jump to it really goes, past blocks that only jump.
    pub targets: Vec<BlockId>,
    /// By block: whether a hot jump goes back to it.
    pub is_loop_top: Vec<bool>,
}

impl Layout {
    pub fn new(cfg: &Cfg, lir: &Lir, allocation: &Allocation) -> Self {
        let count = cfg.blocks().len();
        let entered = |block: BlockId| entered_loop(cfg, lir, allocation, block);
        let mut targets: Vec<_> = cfg.blocks().collect();
        for block in cfg.blocks().rev() {
            let only_jumps = matches!(allocation.steps(block), &[Step::Inst(position)] if matches!(lir.insts[position].form, Form::Jump));
            if only_jumps && block != BlockId::ENTRY && !cfg.is_loop_header(block) && entered(block).is_none() {
                targets[block.index()] = targets[cfg[block].successors[0].index()];
            }
        }
        let is_kept = |block: &BlockId| targets[block.index()] == *block;
        let way_in = |block: BlockId| {
            entered(block)
                .map(|(header, body)| (header, targets[body.index()]))
                .filter(|&(header, body)| body != header)
        };

        let mut edges = Vec::new();
        for block in cfg.blocks().filter(is_kept) {
            let is_jump = cfg[block].successors.len() == 1;
            let falls_through = match lir.insts[lir.block(block).insts.end - 1].form {
                Form::Switch(_) => 0,
                Form::Branch(_) => 2,
                _ => 1,
            };
            for &next in cfg[block].successors.iter().take(falls_through) {
                let target = way_in(block).map_or(targets[next.index()], |(_, body)| body);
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
        let entries =
            order.windows(2).filter_map(|pair| Some((pair[0], way_in(pair[0]).filter(|way| way.1 == pair[1])?)));
        let copies = entries.map(|(block, (header, _))| (block, SmallVec::from([header]))).collect();
        let mut layout = Self { order, copies, targets, is_loop_top };
        layout.copy_dispatch(cfg, lir, allocation);
        layout.double_small_loops(cfg, allocation);
        layout
    }

    /// Writes a small loop of two blocks twice, since the processor takes only one jump back in a cycle.
    fn double_small_loops(&mut self, cfg: &Cfg, allocation: &Allocation) {
        for pair in self.order.windows(2) {
            let (body, header) = (pair[0], pair[1]);
            let is_loop = cfg.is_loop_header(header)
                && cfg[body].predecessors[..] == [header]
                && cfg[body].successors[..] == [header];
            let is_hot =
                || self.is_loop_top[body.index()] && cfg[body].frequency >= LEAST_DOUBLED_SHARE * cfg[header].frequency;
            if is_loop && is_hot() && allocation.steps(body).len() + allocation.steps(header).len() <= MAX_DOUBLED_STEPS
            {
                self.copies.insert(body, SmallVec::from([header, body]));
            }
        }
    }

    /// Gives each hot case of a switch in a loop its own jump through the table, which is then predicted on its own.
    fn copy_dispatch(&mut self, cfg: &Cfg, lir: &Lir, allocation: &Allocation) {
        let last_form = |block: BlockId| lir.insts[lir.block(block).insts.end - 1].form;
        let is_switch = |block: &BlockId| matches!(last_form(*block), Form::Switch(_));
        let mut dispatches = FxHashMap::default();
        for block in cfg.blocks().filter(|block| is_switch(block) && cfg[*block].frequency >= HOT_LOOP_FREQUENCY) {
            dispatches.entry(cfg[block].loop_header).or_insert(block);
        }
        for (index, &case) in
            self.order.iter().enumerate().filter(|&(_, &block)| matches!(last_form(block), Form::Jump))
        {
            let Some(&switch) = dispatches.get(&cfg[case].loop_header) else { continue };
            let onwards = |&block: &BlockId| {
                let next = match (last_form(block), &cfg[block].successors[..]) {
                    (Form::Jump, &[only]) => only,
                    (Form::Branch(_), ways) => *ways.iter().find(|&&way| cfg.dominates(way, switch))?,
                    _ => return None,
                };
                Some(self.targets[next.index()])
            };
            let mut steps = 0;
            let fits = |&block: &BlockId| {
                steps += allocation.steps(block).len();
                steps <= MAX_DISPATCH_STEPS
            };
            let way: SmallVec<_, _> = std::iter::successors(onwards(&case), onwards).take_while(fits).collect();
            let is_hot = cfg[case].frequency >= HOT_CASE_SHARE * cfg[switch].frequency;
            if is_hot && way.last() == Some(&switch) && !self.order[index + 1..].starts_with(&way) {
                self.copies.insert(case, way);
            }
        }
    }
}

/// For a jump into a loop whose header only tests: that header, and the block in the loop that it goes to.
fn entered_loop(cfg: &Cfg, lir: &Lir, allocation: &Allocation, block: BlockId) -> Option<(BlockId, BlockId)> {
    let [header] = cfg[block].successors[..] else { return None };
    let &[first, second] = &cfg[header].successors[..] else { return None };
    let is_test = |step: &Step| match *step {
        Step::Inst(position) => lir.insts[position].state.is_none() && lir.insts[position].temporaries == 0,
        Step::Move(_) => true,
    };
    let (steps, is_inside) = (allocation.steps(header), |way: BlockId| cfg[way].loop_header == Some(header));
    let is_entry = header > block && is_inside(first) != is_inside(second);
    (is_entry && steps.len() <= MAX_HEADER_STEPS && steps.iter().all(is_test))
        .then(|| (header, if is_inside(first) { first } else { second }))
}
