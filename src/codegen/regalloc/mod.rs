//! Register allocation on SSA form, guided by frequencies.
//!
//! One walk over the blocks, dominators first, keeps the values that are needed soonest in registers. A merge takes
//! over the registers of its hottest path, and a loop those that it uses most, so spills and reloads fall on cold edges.
//! A value has at most one register and one spill slot; it is stored where it is first pushed out, or once at its
//! definition if that is cheaper. Constants are made anew, and a use in a state never asks for a register.

mod boundaries;
mod checker;
mod finish;
mod liveness;
mod moves;
mod walk;

use std::ops::Range;

pub(super) use checker::check;

use super::lir::{Lir, VReg};
use crate::analysis::Cfg;
use crate::host::{Kind, Place, Reg, RegSet};

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(Reg),
    /// At this offset from `rsp`.
    Stack(u32),
    /// Nowhere, since it is a literal.
    Literal,
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub value: VReg,
    pub from: Location,
    pub to: Location,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Move(Move),
    /// The instruction at this position.
    Inst(usize),
}

/// The locations that one instruction was given, as ranges of [`Allocation`]'s lists.
#[derive(Clone, Debug, Default)]
struct Assignment {
    /// Those of its uses, then its temporaries, then its state's values.
    first_location: u32,
    result: Option<Reg>,
    references: Range<u32>,
}

/// The locations that one instruction was given.
#[derive(Clone, Copy)]
pub struct Assigned<'a> {
    pub uses: &'a [Location],
    pub temporaries: &'a [Location],
    /// Parallel to the values of its state.
    pub state: &'a [Location],
    pub result: Option<Reg>,
    /// The stack map, if it is a safepoint.
    pub references: &'a [(Place, Kind)],
}

pub struct Allocation {
    assignments: Vec<Assignment>,
    locations: Vec<Location>,
    references: Vec<(Place, Kind)>,
    /// For each block, the location of each of its phis.
    pub phis: Vec<Vec<Location>>,
    steps: Vec<Step>,
    step_ends: Vec<usize>,
    /// The bytes of outgoing arguments and spill slots.
    pub stack_bytes: u32,
}

impl Allocation {
    /// The instructions of a block, with the moves between them.
    pub fn steps(&self, block: crate::analysis::BlockId) -> &[Step] {
        let start = block.index().checked_sub(1).map_or(0, |previous| self.step_ends[previous]);
        &self.steps[start..self.step_ends[block.index()]]
    }

    pub fn of(&self, lir: &Lir, position: usize) -> Assigned<'_> {
        let (inst, assignment) = (&lir.insts[position], &self.assignments[position]);
        let (uses, rest) = self.locations[assignment.first_location as usize..].split_at(inst.uses.len());
        let (temporaries, rest) = rest.split_at((inst.temporaries + inst.vector_temporaries).into());
        let references = &self.references[assignment.references.start as usize..assignment.references.end as usize];
        Assigned {
            uses,
            temporaries,
            state: &rest[..lir.state_values(inst).len()],
            result: assignment.result,
            references,
        }
    }
}

impl Location {
    pub fn register(self) -> Option<Reg> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }

    pub fn place(self) -> Option<Place> {
        match self {
            Self::Register(register) => Some(Place::Register(register)),
            Self::Stack(offset) => Some(Place::Stack(offset)),
            Self::Literal => None,
        }
    }
}

pub(super) fn allocate(lir: &Lir, cfg: &Cfg, registers: RegSet) -> Allocation {
    let liveness = liveness::Liveness::new(lir, cfg);
    let plan = walk::plan(lir, cfg, &liveness, registers);
    finish::finish(lir, cfg, &liveness, plan)
}
