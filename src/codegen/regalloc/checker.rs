//! Proves an allocation by running it symbolically: each register and stack word holds one known value, or none.
//!
//! - Each use, state value and phi input is where the allocation says, and meets its instruction's needs.
//! - A result or temporary overwrites nothing that its instruction still reads.
//! - Each place in a stack map holds a reference of the kind stated. Any other copy of a reference goes stale there,
//!   so a later use of it is caught.

use super::liveness::{path_numbers, phi_inputs};
use super::{Allocation, Assigned, Location, Move, Step};
use crate::analysis::{BlockId, Cfg};
use crate::codegen::SCRATCH;
use crate::codegen::lir::{Inst, Lir, Need, VReg};
use crate::host::{Place, Reg, RegSet};

#[derive(Clone)]
struct Contents<'a> {
    lir: &'a Lir,
    /// The registers, then the stack words.
    cells: Vec<Option<VReg>>,
}

fn cell(place: Place) -> usize {
    match place {
        Place::Register(register) => register.index(),
        Place::Stack(offset) => Reg::COUNT + offset as usize / 8,
    }
}

pub(in crate::codegen) fn check(lir: &Lir, cfg: &Cfg, allocation: &Allocation) -> Result<(), String> {
    let paths = path_numbers(cfg);
    let mut at_start = vec![None; lir.blocks.len()];
    at_start[0] = Some(Contents { lir, cells: vec![None; cell(Place::Stack(allocation.stack_bytes))] });
    let mut pending = std::collections::BTreeSet::from([BlockId::ENTRY]);
    while let Some(block) = pending.pop_first() {
        let mut contents: Contents<'_> = at_start[block.index()].clone().expect("a block that has been reached");
        for &step in allocation.steps(block) {
            match step {
                Step::Move(step) => {
                    contents.run_move(step).map_err(|fault| format!("in block {}, {step:?}: {fault}", block.0))?
                }
                Step::Inst(position) => {
                    let inst = &lir.insts[position];
                    let outcome = contents.run(inst, allocation.of(lir, position));
                    outcome.map_err(|fault| {
                        format!("in block {}, instruction {position} ({:?}): {fault}", block.0, inst.form)
                    })?;
                }
            }
        }
        if let [next] = cfg[block].successors[..] {
            let phis = || phi_inputs(lir, cfg, block, &paths).zip(&allocation.phis[next.index()]);
            phis()
                .try_for_each(|((_, input), &at)| contents.expect(input, at))
                .map_err(|fault| format!("leaving block {}: {fault}", block.0))?;
            phis().for_each(|((phi, _), &at)| contents.define(phi, at));
        }
        for &next in &cfg[block].successors {
            let is_new = at_start[next.index()].is_none();
            if at_start[next.index()].get_or_insert_with(|| contents.clone()).intersect(&contents) || is_new {
                pending.insert(next);
            }
        }
    }
    Ok(())
}

impl Contents<'_> {
    fn expect(&self, value: VReg, at: Location) -> Result<(), String> {
        let is_there =
            at.place().map_or(self.lir.is_literal(value), |place| self.cells.get(cell(place)) == Some(&Some(value)));
        if is_there { Ok(()) } else { Err(format!("{value:?} is not in {at:?}")) }
    }

    fn write(&mut self, at: Location, value: Option<VReg>) {
        if let Some(place) = at.place() {
            self.cells[cell(place)] = value;
        }
    }

    /// In a loop, copies of the value from the trip before are not this one.
    fn define(&mut self, value: VReg, at: Location) {
        self.cells.iter_mut().for_each(|held| _ = held.take_if(|held| *held == value));
        self.write(at, Some(value));
    }

    fn intersect(&mut self, other: &Self) -> bool {
        let lost = self
            .cells
            .iter_mut()
            .zip(&other.cells)
            .filter_map(|(held, other)| held.take_if(|held| Some(*held) != *other));
        lost.count() > 0
    }

    fn run_move(&mut self, Move { value, from, to }: Move) -> Result<(), String> {
        self.expect(value, from)?;
        if from.register().or(to.register()).is_none() {
            self.write(Location::Register(SCRATCH), None);
        }
        self.write(to, Some(value));
        Ok(())
    }

    fn run(&mut self, inst: &Inst, assigned: Assigned<'_>) -> Result<(), String> {
        let lir = self.lir;
        for (used, &at) in inst.uses.iter().zip(assigned.uses) {
            let is_usable = |register: Reg| {
                RegSet::holding(lir.kind(used.value)).contains(register) && !inst.clobbers.contains(register)
            };
            let fits = match used.need {
                Need::Register => at.register().is_some_and(is_usable),
                Need::Any => at.register().is_none_or(is_usable),
                Need::Fixed(register) => at == Location::Register(register),
                Need::Outgoing(word) => at == Location::Stack(8 * word),
            };
            let is_overwritten = assigned.temporaries.contains(&at)
                || used.late && at.register().is_some_and(|at| Some(at) == assigned.result);
            if !fits || is_overwritten {
                return Err(format!("{at:?} does not suit {used:?}"));
            }
            self.expect(used.value, at)?;
        }

        let result = assigned.result.map(Location::Register);
        let outgoing = inst
            .uses
            .iter()
            .zip(assigned.uses)
            .filter(|(used, _)| matches!(used.need, Need::Outgoing(_)))
            .map(|(_, &at)| at);
        let registers = inst.clobbers.iter().chain([SCRATCH]).map(Location::Register);
        registers
            .chain(outgoing)
            .chain(assigned.temporaries.iter().copied())
            .chain(result)
            .for_each(|at| self.write(at, None));
        if inst.spills_vectors {
            self.cells[..Reg::COUNT].iter_mut().for_each(|held| _ = held.take_if(|held| lir.kind(*held).is_vector()));
        }
        if inst.is_safepoint() {
            let mut kept = Vec::new();
            for &(place, kind) in assigned.references {
                let held =
                    self.cells.get_mut(cell(place)).and_then(Option::take).filter(|&held| lir.kind(held) == kind);
                kept.push((
                    cell(place),
                    held.ok_or_else(|| format!("the stack map lists {place:?} twice, or it holds no {kind:?}"))?,
                ));
            }
            self.cells.iter_mut().for_each(|held| _ = held.take_if(|held| lir.kind(*held).is_reference()));
            kept.into_iter().for_each(|(cell, value)| self.cells[cell] = Some(value));
        }
        lir.state_values(inst).iter().zip(assigned.state).try_for_each(|(&value, &at)| self.expect(value, at))?;
        match (inst.result, result) {
            (None, _) => Ok(()),
            (Some(value), Some(at)) if inst.result_register.is_none_or(|fixed| at == Location::Register(fixed)) => {
                self.define(value, at);
                Ok(())
            }
            _ => Err("the result is in the wrong place".into()),
        }
    }
}
