//! What is in registers at the start of a block, and the moves that make it so on each edge.

use super::Location;
use super::liveness::{class_of, phi_inputs};
use super::walk::{Registers, Spot, Transfer, Walk};
use crate::analysis::BlockId;
use crate::codegen::lir::{Form, VReg};
use crate::host::{Reg, RegSet};

/// The pressure in a block that runs this many times less often than its loop's header does not shape the loop.
const COLD_RATIO: f64 = 8.0;
/// With calls in fewer than this share of its trips, a loop keeps values in registers that it never uses.
const RARE_CALLS: f64 = 0.05;
/// A loop that is nested deeper than this is judged by its first blocks, which keeps the work linear.
const FULLY_SURVEYED_DEPTH: u32 = 16;
const SAMPLED_BLOCKS: usize = 64;

impl Walk<'_> {
    pub(super) fn enter_block(&mut self) {
        let (lir, cfg, block) = (self.lir, self.cfg, self.block);
        let (live_in, phis) = (self.liveness.live_in.of(block.index()), &lir.block(block).phis);
        let hottest = cfg
            .forward_predecessors(block)
            .iter()
            .copied()
            .rev()
            .max_by(|&a, &b| cfg[a].frequency.total_cmp(&cfg[b].frequency));
        let before = hottest.map_or(Registers::EMPTY, |path| self.at_end[path.index()]);
        self.registers.occupied.iter().for_each(|register| self.release(register));

        // Each value that is to start in a register, with the one that it comes from.
        let mut entering: Vec<(VReg, VReg)> = hottest
            .filter(|_| !phis.is_empty())
            .into_iter()
            .flat_map(|path| phi_inputs(lir, cfg, path, &self.paths))
            .collect();
        let register_before =
            |value: VReg| before.iter().find(|&(_, held)| held == value).map(|(register, _)| register);
        if cfg.is_loop_header(block) {
            entering.extend(live_in.iter().map(|&value| (value, value)));
            self.keep_most_used(&mut entering, |value| register_before(value).is_some());
            entering.sort_by_key(|&(value, source)| value != source);
        } else {
            for (register, value) in before.iter().filter(|(_, value)| live_in.binary_search(value).is_ok()) {
                self.occupy(register, value, before.saved.contains(register));
            }
            entering.retain(|&(phi, input)| {
                register_before(input).is_some() || !self.liveness.uses.of(phi.index()).is_empty()
            });
        }

        // A loop's poll would push a value out of these in every trip.
        let first = &lir.insts[lir.block(block).insts.start];
        let avoided = if matches!(first.form, Form::Poll) { first.clobbers } else { RegSet::EMPTY };
        for &(value, source) in &entering {
            if let Some(register) =
                register_before(source).filter(|&register| !(self.registers.occupied | avoided).contains(register))
            {
                self.start_in(register, value, value == source && before.saved.contains(register));
            }
        }
        for &(value, source) in &entering {
            let free = self.class(value) - self.registers.occupied - avoided;
            if self.register_of[value.index()].is_none() && free != RegSet::EMPTY {
                let register =
                    self.pick_free(free, self.preferred[value.index()].into_iter().chain(self.phi_register(value)));
                self.start_in(
                    register,
                    value,
                    value == source && register_before(value).is_none_or(|old| before.saved.contains(old)),
                );
            }
        }

        self.at_start.push(self.registers);
        self.plan.phis.push(phis.iter().map(|phi| self.spot(phi.result)).collect());
        self.references.clear();
        let live =
            live_in.iter().copied().chain(phis.iter().map(|phi| phi.result).filter(|&phi| self.liveness.is_used(phi)));
        self.references.extend(live.filter(|&value| lir.kind(value).is_reference()));
        for phi in phis.iter().filter(|phi| !self.liveness.is_used(phi.result)) {
            self.register_of[phi.result.index()].inspect(|&register| self.release(register));
        }
    }

    fn start_in(&mut self, register: Reg, value: VReg, is_saved: bool) {
        self.occupy(register, value, is_saved);
        self.suggest_to_phi(value, register);
    }

    /// Leaves the values that deserve a register throughout the loop, as far as its own values leave room.
    fn keep_most_used(&self, values: &mut Vec<(VReg, VReg)>, is_in_register: impl Fn(VReg) -> bool) {
        let (lir, cfg, liveness, header) = (self.lir, self.cfg, self.liveness, self.block);
        let most_blocks = if cfg[header].loop_depth > FULLY_SURVEYED_DEPTH { SAMPLED_BLOCKS } else { usize::MAX };
        let surveyed = || cfg.loop_blocks(header).take(most_blocks);
        let end = lir.block(surveyed().last().unwrap_or(header)).insts.end as u32;
        let (body, trips) = (self.loop_positions(header).start..end, cfg[header].frequency);
        let weight = |value: VReg, is_phi: bool| {
            let uses = liveness.uses.of(value.index());
            let inside = uses[uses.partition_point(|&at| at < body.start)..].iter().take_while(|&&at| at < body.end);
            let reads: f64 = inside.map(|&at| cfg[liveness.blocks[at as usize]].frequency).sum();
            // A phi in memory is written on each trip too.
            if is_phi { reads + trips } else { reads }
        };
        let mut weighted: Vec<_> =
            values.drain(..).map(|(value, source)| (weight(value, value != source), value, source)).collect();
        weighted.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (class, registers) in [RegSet::GENERAL, RegSet::VECTOR].into_iter().enumerate() {
            let of_class = || weighted.iter().filter(|&&(_, value, _)| class_of(lir, value) == class);
            let warm = surveyed().filter(|&block| cfg[block].frequency * COLD_RATIO >= trips);
            let pressure = warm.map(|block| liveness.pressure[block.index()][class] as usize).max().unwrap_or(0);
            let calls: f64 = surveyed().map(|block| liveness.calls[block.index()][class]).sum();
            let count = (self.allocatable & registers).size();
            let room = count.saturating_sub(pressure.saturating_sub(of_class().count()) + 1).max(count / 3);
            // After each call, a value has to be loaded again to be in its register at the header.
            let pays = |&&(weight, _, source): &&(f64, VReg, VReg)| {
                weight > calls || calls < RARE_CALLS * trips && is_in_register(source)
            };
            values.extend(of_class().filter(pays).take(room).map(|&(_, value, source)| (value, source)));
        }
    }

    /// Adds the moves at the end of `block`, which jumps to a merge.
    pub(super) fn connect(&mut self, block: BlockId) {
        let (lir, cfg, next) = (self.lir, self.cfg, self.cfg[block].successors[0]);
        let (from, to) = (self.at_end[block.index()], self.at_start[next.index()]);
        self.registers.occupied.iter().for_each(|register| self.release(register));
        from.iter().for_each(|(register, value)| self.occupy(register, value, from.saved.contains(register)));
        let live_in = self.liveness.live_in.of(next.index());
        let is_live_in = |(_, value): &(Reg, VReg)| live_in.binary_search(value).is_ok();

        let to_phis = phi_inputs(lir, cfg, block, &self.paths)
            .zip(&self.plan.phis[next.index()])
            .map(|((_, input), &spot)| (input, spot));
        let to_registers =
            to.iter().filter(is_live_in).map(|(register, value)| (value, Spot::Known(Location::Register(register))));
        let may_stay_unsaved =
            |value: VReg| to.iter().any(|(register, held)| held == value && !to.saved.contains(register));
        let unsaved = from
            .iter()
            .filter(is_live_in)
            .filter(|&(register, value)| !from.saved.contains(register) && !may_stay_unsaved(value));
        let to_slots = unsaved.map(|(_, value)| (value, Spot::SlotOf(value)));

        let transfers = to_phis.chain(to_registers).chain(to_slots).map(|(value, to)| (value, self.spot(value), to));
        let transfers: Vec<_> = transfers.filter(|(_, from, to)| from != to).collect();
        let position = lir.block(block).insts.end as u32 - 1;
        for (index, (value, from, to)) in transfers.into_iter().enumerate() {
            self.plan.transfers.push((position, Transfer { value, from, to, is_parallel: index > 0 }));
        }
    }
}
