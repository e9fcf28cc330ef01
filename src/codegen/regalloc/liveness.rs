//! Where each value is defined, used and live.

use std::ops::Range;

use crate::analysis::{BlockId, Cfg};
use crate::codegen::lir::{Lir, Need, VReg};
use crate::host::{Reg, RegSet};

/// Lists by key, packed in one vector. Each keeps the order in which its items were given.
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    pub fn new(keys: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; keys + 2];
        pairs.iter().for_each(|&(key, _)| starts[key as usize + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items: Vec<_> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs {
            items[starts[key as usize + 1] as usize] = item;
            starts[key as usize + 1] += 1;
        }
        Self { starts, items }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// A count for the general and for the vector registers.
pub(super) type PerClass<T> = [T; 2];

pub(super) struct Liveness {
    /// By block: the values that are live on entry, other than its phis.
    pub live_in: Lists<VReg>,
    /// By position: the values that are not needed after that instruction. A literal is needed only within a block.
    pub deaths: Lists<VReg>,
    /// By value: the positions, rising, where it is better off in a register.
    pub uses: Lists<u32>,
    /// By value: the positions of its definition, and of its last moment alive.
    pub spans: Vec<Range<u32>>,
    /// By position.
    pub blocks: Vec<BlockId>,
    /// By block: the most values live at once, and how often it runs an instruction that destroys most registers.
    pub pressure: Vec<PerClass<u32>>,
    pub calls: Vec<PerClass<f64>>,
    /// By value: the phi that it flows into most often, and a register that a use needs it in.
    pub feeds: Vec<Option<VReg>>,
    pub wanted_in: Vec<Option<Reg>>,
    is_read: Vec<bool>,
}

pub(super) fn class_of(lir: &Lir, value: VReg) -> usize {
    (RegSet::holding(lir.kind(value)) != RegSet::GENERAL).into()
}

/// The phis that `block` jumps to, each with the value that it gives them.
pub(super) fn phi_inputs<'a>(
    lir: &'a Lir,
    cfg: &Cfg,
    block: BlockId,
    paths: &[u32],
) -> impl Iterator<Item = (VReg, VReg)> + use<'a> {
    let path = paths[block.index()] as usize;
    let phis = cfg[block].successors.first().map_or(&[][..], |&next| &lir.block(next).phis);
    phis.iter().map(move |phi| (phi.result, phi.inputs[path]))
}

/// For each block that jumps to a merge, which of its predecessors it is.
pub(super) fn path_numbers(cfg: &Cfg) -> Vec<u32> {
    let mut paths = vec![0; cfg.blocks().len()];
    for block in cfg.blocks() {
        (0..).zip(&cfg[block].predecessors).for_each(|(number, path)| paths[path.index()] = number);
    }
    paths
}

impl Liveness {
    pub fn new(lir: &Lir, cfg: &Cfg) -> Self {
        let (count, paths) = (lir.values.len(), path_numbers(cfg));
        let (mut blocks, mut spans) = (Vec::with_capacity(lir.insts.len()), vec![0..0; count]);
        let (mut feeds, mut wanted_in, mut feed_weights) = (vec![None; count], vec![None; count], vec![0.0; count]);
        let (mut uses, mut using_blocks) =
            (Vec::with_capacity(2 * lir.insts.len()), Vec::with_capacity(2 * lir.insts.len()));
        let mut last_using_block = vec![None; count];
        for block in cfg.blocks() {
            let range = lir.block(block).insts.clone();
            lir.block(block)
                .phis
                .iter()
                .for_each(|phi| spans[phi.result.index()] = range.start as u32..range.start as u32);
            for position in range.clone() {
                let (inst, here) = (&lir.insts[position], position as u32);
                blocks.push(block);
                let mut read = |value: VReg, wants_register: bool| {
                    spans[value.index()].end = here;
                    uses.extend(wants_register.then_some((value.0, here)));
                    if last_using_block[value.index()].replace(block) != Some(block) && !lir.is_literal(value) {
                        using_blocks.push((value.0, block));
                    }
                };
                for used in &inst.uses {
                    read(used.value, !matches!(used.need, Need::Outgoing(_)));
                    if let Need::Fixed(register) = used.need {
                        wanted_in[used.value.index()].get_or_insert(register);
                    }
                }
                lir.state_values(inst).iter().for_each(|&value| read(value, false));
                for (phi, input) in phi_inputs(lir, cfg, block, &paths).filter(|_| position + 1 == range.end) {
                    read(input, true);
                    if cfg[block].frequency > feed_weights[input.index()] {
                        (feeds[input.index()], feed_weights[input.index()]) = (Some(phi), cfg[block].frequency);
                    }
                }
                if let Some(result) = inst.result {
                    spans[result.index()] = here..here;
                }
            }
        }

        // Each value is followed upwards from its uses, so the work is the total size of the live sets.
        let using_blocks = Lists::new(count, &using_blocks);
        let (mut live_in, mut pending, mut marks) = (Vec::new(), Vec::new(), vec![None; cfg.blocks().len()]);
        for value in (0..count as u32).map(VReg) {
            let span = &mut spans[value.index()];
            let home = blocks[span.start as usize];
            pending.extend_from_slice(using_blocks.of(value.index()));
            while let Some(block) = pending.pop() {
                if block != home && marks[block.index()].replace(value) != Some(value) {
                    live_in.push((block.0, value));
                    for &path in &cfg[block].predecessors {
                        span.end = span.end.max(lir.block(path).insts.end as u32 - 1);
                        pending.push(path);
                    }
                }
            }
        }

        let mut liveness = Self {
            live_in: Lists::new(cfg.blocks().len(), &live_in),
            deaths: Lists::new(0, &[]),
            uses: Lists::new(count, &uses),
            spans,
            blocks,
            pressure: Vec::new(),
            calls: Vec::new(),
            feeds,
            wanted_in,
            is_read: last_using_block.iter().map(Option::is_some).collect(),
        };
        liveness.scan_blocks(lir, cfg, &paths);
        liveness
    }

    /// Whether anything reads a phi. The only user of one may have been folded away.
    pub fn is_used(&self, phi: VReg) -> bool {
        self.is_read[phi.index()]
    }

    fn scan_blocks(&mut self, lir: &Lir, cfg: &Cfg, paths: &[u32]) {
        let mut live_at_end_of = vec![None; lir.values.len()];
        let mut deaths = Vec::with_capacity(lir.values.len());
        for block in cfg.blocks() {
            let (mut live, mut calls) = ([0; 2], [0.0; 2]);
            let mut revive = |value: VReg, live: &mut PerClass<u32>| {
                let was_dead = live_at_end_of[value.index()].replace(block) != Some(block);
                live[class_of(lir, value)] += u32::from(was_dead && !lir.is_literal(value));
                was_dead
            };
            let onward = cfg[block].successors.iter().flat_map(|next| self.live_in.of(next.index())).copied();
            let to_phis =
                phi_inputs(lir, cfg, block, paths).map(|(_, input)| input).filter(|&input| !lir.is_literal(input));
            onward.chain(to_phis).for_each(|value| _ = revive(value, &mut live));
            let mut most = live;
            for position in lir.block(block).insts.clone().rev() {
                let inst = &lir.insts[position];
                if let Some(result) = inst.result {
                    deaths.extend(revive(result, &mut live).then_some((position as u32, result)));
                    live[class_of(lir, result)] -= 1;
                }
                for value in inst.uses.iter().map(|used| used.value).chain(lir.state_values(inst).iter().copied()) {
                    deaths.extend(revive(value, &mut live).then_some((position as u32, value)));
                }
                for (class, registers) in [RegSet::GENERAL, RegSet::VECTOR].into_iter().enumerate() {
                    most[class] = most[class].max(live[class]);
                    let is_call = (inst.clobbers & registers).size() > 8 || inst.spills_vectors && class == 1;
                    calls[class] += if is_call { cfg[block].frequency } else { 0.0 };
                }
            }
            self.pressure.push(most);
            self.calls.push(calls);
        }
        self.deaths = Lists::new(lir.insts.len(), &deaths);
    }
}
