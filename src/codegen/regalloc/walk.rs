//! The walk over the instructions, which decides what is in which register at each.

use std::ops::Range;

use smallvec::SmallVec;

use super::liveness::{Liveness, path_numbers};
use super::{Assignment, Location};
use crate::analysis::{BlockId, Cfg};
use crate::codegen::lir::{Form, Inst, Lir, Need, VReg};
use crate::host::{Reg, RegSet};

/// A use that runs this many times less often than the current block is no reason to keep a register.
const COLD_RATIO: f64 = 16.0;
/// How many uses ahead are searched for one that is not cold.
const LOOKAHEAD: usize = 8;
/// The distance to a use that comes only after the current loop, or only on a cold path.
const FAR: u64 = 1 << 24;

/// A location before spill slots have their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spot {
    Known(Location),
    SlotOf(VReg),
}

impl Spot {
    pub fn register(register: Reg) -> Self {
        Self::Known(Location::Register(register))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Transfer {
    pub value: VReg,
    pub from: Spot,
    pub to: Spot,
    /// Whether it happens at once with the one before it.
    pub is_parallel: bool,
}

/// A live reference at a safepoint.
#[derive(Clone, Copy)]
pub(super) struct Root {
    pub value: VReg,
    pub register: Option<Reg>,
    pub is_in_slot: bool,
}

#[derive(Default)]
pub(super) struct Plan {
    pub assignments: Vec<Assignment>,
    pub spots: Vec<Spot>,
    pub roots: Vec<Root>,
    pub phis: Vec<Vec<Spot>>,
    /// Each with the position of the instruction that it comes before.
    pub transfers: Vec<(u32, Transfer)>,
}

/// What the registers hold. Any other live value is in its slot.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub holders: [VReg; Reg::COUNT],
    pub occupied: RegSet,
    /// Those whose value is in its slot too, or is a literal.
    pub saved: RegSet,
}

impl Registers {
    pub const EMPTY: Self = Self { holders: [VReg(0); Reg::COUNT], occupied: RegSet::EMPTY, saved: RegSet::EMPTY };

    pub fn iter(&self) -> impl Iterator<Item = (Reg, VReg)> + '_ {
        self.occupied.iter().map(|register| (register, self.holders[register.index()]))
    }

    pub fn hold(&mut self, register: Reg, value: VReg, is_saved: bool) {
        self.holders[register.index()] = value;
        self.occupied.set(register, true);
        self.saved.set(register, is_saved);
    }
}

pub(super) struct Walk<'a> {
    pub lir: &'a Lir,
    pub cfg: &'a Cfg,
    pub liveness: &'a Liveness,
    pub allocatable: RegSet,
    pub paths: Vec<u32>,
    pub plan: Plan,
    pub at_start: Vec<Registers>,
    pub at_end: Vec<Registers>,

    pub block: BlockId,
    pub position: usize,
    pub registers: Registers,
    /// By value: its register now, and the one that it had or should have.
    pub register_of: Vec<Option<Reg>>,
    pub preferred: Vec<Option<Reg>>,
    /// By value: one more than the position at which it was last seen to die.
    died_at: Vec<u32>,
    /// The references that have been live in this block. Dead ones are weeded out at safepoints.
    pub references: Vec<VReg>,
}

pub(super) fn plan(lir: &Lir, cfg: &Cfg, liveness: &Liveness, allocatable: RegSet) -> Plan {
    let mut walk = Walk {
        lir,
        cfg,
        liveness,
        allocatable,
        paths: path_numbers(cfg),
        plan: Plan::default(),
        at_start: Vec::with_capacity(lir.blocks.len()),
        at_end: Vec::with_capacity(lir.blocks.len()),
        block: BlockId::ENTRY,
        position: 0,
        registers: Registers::EMPTY,
        register_of: vec![None; lir.values.len()],
        preferred: vec![None; lir.values.len()],
        died_at: vec![0; lir.values.len()],
        references: Vec::new(),
    };
    for block in cfg.blocks() {
        (walk.block, walk.position) = (block, lir.block(block).insts.start);
        walk.enter_block();
        for position in lir.block(block).insts.clone() {
            walk.position = position;
            walk.assign(&lir.insts[position]);
        }
        walk.at_end.push(walk.registers);
    }
    for block in cfg.blocks().filter(|&block| matches!(lir.insts[lir.block(block).insts.end - 1].form, Form::Jump)) {
        walk.connect(block);
    }
    walk.plan
}

impl Walk<'_> {
    fn assign(&mut self, inst: &Inst) {
        let (lir, liveness) = (self.lir, self.liveness);
        let (deaths, state) = (liveness.deaths.of(self.position), lir.state_values(inst));
        let now = self.position as u32 + 1;
        deaths.iter().for_each(|value| self.died_at[value.index()] = now);
        let is_needed_throughout =
            |this: &Self, value: VReg| this.died_at[value.index()] != now || state.binary_search(&value).is_ok();
        let first_location = self.plan.spots.len();
        for used in &inst.uses {
            self.plan.spots.push(self.spot(used.value));
        }

        if inst.spills_vectors {
            for (register, value) in { self.registers }.iter().filter(|&(_, value)| lir.kind(value).is_vector()) {
                if is_needed_throughout(self, value) { self.spill(register) } else { self.release(register) }
            }
        }
        for register in (inst.clobbers & self.registers.occupied).iter() {
            let value = self.registers.holders[register.index()];
            let is_operand =
                inst.uses.iter().any(|used| used.value == value && matches!(used.need, Need::Register | Need::Any));
            if is_operand || is_needed_throughout(self, value) {
                self.move_aside(register, inst.clobbers);
            }
            self.release(register);
        }
        // The registers that hold operands, and of those the ones that the result must leave alone.
        let (mut pinned, mut late) = (inst.clobbers, inst.clobbers);
        inst.uses
            .iter()
            .filter_map(|used| self.register_of[used.value.index()])
            .for_each(|register| pinned.set(register, true));
        let mut is_parallel = false;
        for (index, used) in inst.uses.iter().enumerate() {
            let spot = match used.need {
                Need::Fixed(register) => Spot::register(register),
                Need::Outgoing(word) => Spot::Known(Location::Stack(8 * word)),
                Need::Register | Need::Any => {
                    if self.register_of[used.value.index()].is_none()
                        && (used.need == Need::Register || self.is_worth_loading(used.value, pinned))
                    {
                        pinned.set(self.load(used.value, pinned), true);
                    }
                    self.register_of[used.value.index()]
                        .filter(|_| used.late)
                        .inspect(|&register| late.set(register, true));
                    self.spot(used.value)
                }
            };
            let from = std::mem::replace(&mut self.plan.spots[first_location + index], spot);
            if matches!(used.need, Need::Fixed(_) | Need::Outgoing(_)) {
                let transfer = Transfer {
                    value: used.value,
                    from,
                    to: spot,
                    is_parallel: std::mem::replace(&mut is_parallel, true),
                };
                self.plan.transfers.push((self.position as u32, transfer));
            }
        }
        for number in 0..inst.temporaries + inst.vector_temporaries {
            let class = if number < inst.temporaries { RegSet::GENERAL } else { RegSet::VECTOR };
            let register = self.make_room((self.allocatable & class) - pinned, []);
            [&mut pinned, &mut late].into_iter().for_each(|set| set.set(register, true));
            self.plan.spots.push(Spot::register(register));
        }

        let mut result = None;
        if let Some(value) = inst.result {
            let mut vacated = SmallVec::<Reg, 4>::new();
            for used in inst.uses.iter().cycle().skip(inst.reuses.into()).take(inst.uses.len()) {
                let register = self.register_of[used.value.index()].filter(|&register| !late.contains(register));
                if let Some(register) = register.filter(|_| !is_needed_throughout(self, used.value)) {
                    self.release(register);
                    vacated.push(register);
                }
            }
            let hints = self.phi_register(value).into_iter().chain(vacated).chain(liveness.wanted_in[value.index()]);
            result = Some(inst.result_register.unwrap_or_else(|| self.make_room(self.class(value) - late, hints)));
        }

        let references = if inst.is_safepoint() { self.record_roots(state) } else { 0..0 };
        for &value in state {
            self.plan.spots.push(self.spot(value));
        }
        self.plan.assignments.push(Assignment { first_location: first_location as u32, result, references });
        if let Some((value, register)) = inst.result.zip(result) {
            self.occupy(register, value, false);
            self.suggest_to_phi(value, register);
            self.references.extend(lir.kind(value).is_reference().then_some(value));
        }
        for value in deaths {
            self.register_of[value.index()].inspect(|&register| self.release(register));
        }
    }

    /// Notes where each live reference is. Literals, which the VM may move or change, leave their registers instead.
    fn record_roots(&mut self, state: &[VReg]) -> Range<u32> {
        let lir = self.lir;
        for (register, value) in { self.registers }.iter() {
            if lir.is_literal(value) {
                self.release(register);
            }
        }
        let (first, start, now) =
            (self.plan.roots.len(), lir.block(self.block).insts.start as u32, self.position as u32 + 1);
        let died_at = &self.died_at;
        self.references.retain(|value| !(start + 1..now).contains(&died_at[value.index()]));
        for &value in
            self.references.iter().filter(|value| died_at[value.index()] != now || state.binary_search(value).is_ok())
        {
            let register = self.register_of[value.index()];
            self.plan.roots.push(Root {
                value,
                register,
                is_in_slot: register.is_none_or(|register| self.registers.saved.contains(register)),
            });
        }
        first as u32..self.plan.roots.len() as u32
    }

    pub fn class(&self, value: VReg) -> RegSet {
        self.allocatable & RegSet::holding(self.lir.kind(value))
    }

    pub fn spot(&self, value: VReg) -> Spot {
        self.register_of[value.index()].map_or_else(|| self.home(value), Spot::register)
    }

    /// Where a value is when it has no register.
    fn home(&self, value: VReg) -> Spot {
        if self.lir.is_literal(value) { Spot::Known(Location::Literal) } else { Spot::SlotOf(value) }
    }

    pub fn occupy(&mut self, register: Reg, value: VReg, is_saved: bool) {
        self.registers.hold(register, value, is_saved);
        self.register_of[value.index()] = Some(register);
    }

    pub fn release(&mut self, register: Reg) {
        if self.registers.occupied.contains(register) {
            self.registers.occupied.set(register, false);
            self.register_of[self.registers.holders[register.index()].index()] = None;
        }
    }

    fn transfer(&mut self, value: VReg, from: Spot, to: Spot) {
        self.plan.transfers.push((self.position as u32, Transfer { value, from, to, is_parallel: false }));
    }

    fn spill(&mut self, register: Reg) {
        let value = self.registers.holders[register.index()];
        if !self.registers.saved.contains(register) {
            self.transfer(value, Spot::register(register), Spot::SlotOf(value));
        }
        self.release(register);
    }

    /// Takes a value out of a register that is about to be destroyed: into a free one if it has a use for that.
    fn move_aside(&mut self, register: Reg, clobbers: RegSet) {
        let value = self.registers.holders[register.index()];
        let free = self.class(value) - clobbers - self.registers.occupied;
        if free == RegSet::EMPTY
            || self.lir.is_literal(value)
            || self.next_use(value) >= FAR && self.registers.saved.contains(register)
        {
            return self.spill(register);
        }
        let (other, is_saved) =
            (self.pick_free(free, self.preferred[value.index()]), self.registers.saved.contains(register));
        self.transfer(value, Spot::register(register), Spot::register(other));
        self.release(register);
        self.occupy(other, value, is_saved);
    }

    /// Whether a value that an instruction could read from memory should get a register all the same.
    fn is_worth_loading(&self, value: VReg, pinned: RegSet) -> bool {
        let is_used_again = self.died_at[value.index()] != self.position as u32 + 1
            && self.distance_from(value, self.position + 1) < FAR;
        !self.lir.is_literal(value)
            && is_used_again
            && (self.class(value) - pinned - self.registers.occupied).size() > 1
    }

    fn load(&mut self, value: VReg, pinned: RegSet) -> Reg {
        let register = self.make_room(self.class(value) - pinned, self.preferred[value.index()]);
        self.transfer(value, self.home(value), Spot::register(register));
        self.occupy(register, value, true);
        register
    }

    /// A free register among `allowed`: the first hint that is, or any, or else the one whose value can wait longest.
    fn make_room(&mut self, allowed: RegSet, hints: impl IntoIterator<Item = Reg>) -> Reg {
        let free = allowed - self.registers.occupied;
        if free != RegSet::EMPTY {
            return self.pick_free(free, hints);
        }
        let patience = |&register: &Reg| {
            let value = self.registers.holders[register.index()];
            // Dropping a value that needs no store is cheaper, and a literal needs no load either.
            (self.next_use(value) + 1)
                << (u32::from(self.registers.saved.contains(register)) + u32::from(self.lir.is_literal(value)))
        };
        let victim = allowed.iter().max_by_key(patience).expect("more registers than one instruction needs");
        self.spill(victim);
        victim
    }

    pub fn pick_free(&self, free: RegSet, hints: impl IntoIterator<Item = Reg>) -> Reg {
        // What the loop's header has in a register will want that one back, and some instructions take over `rax` and `rdx`.
        let in_header = self.cfg[self.block].loop_header.and_then(|header| self.at_start.get(header.index()));
        let unclaimed = free - in_header.map_or(RegSet::EMPTY, |registers| registers.occupied);
        let choices =
            [unclaimed & RegSet::UPPER_VECTOR, unclaimed - RegSet::of(&[Reg::RAX, Reg::RDX]), unclaimed, free];
        hints
            .into_iter()
            .find(|&hint| free.contains(hint))
            .or_else(|| choices.into_iter().find_map(RegSet::first))
            .expect("a free register")
    }

    /// The register of a phi that `value` flows into, directly or through a few others.
    pub fn phi_register(&self, value: VReg) -> Option<Reg> {
        let phis = std::iter::successors(self.liveness.feeds[value.index()], |phi| self.liveness.feeds[phi.index()]);
        phis.take(4).find_map(|phi| self.preferred[phi.index()])
    }

    /// Lets the other inputs of the phi that `value` flows into aim for the same register.
    pub fn suggest_to_phi(&mut self, value: VReg, register: Reg) {
        self.preferred[value.index()] = Some(register);
        if let Some(phi) = self.liveness.feeds[value.index()] {
            self.preferred[phi.index()].get_or_insert(register);
        }
    }

    fn next_use(&self, value: VReg) -> u64 {
        self.distance_from(value, self.position)
    }

    /// How many instructions pass from `position` until `value` is next wanted in a register, going round the loop.
    fn distance_from(&self, value: VReg, position: usize) -> u64 {
        let (cfg, liveness, position) = (self.cfg, self.liveness, position as u32);
        let uses = liveness.uses.of(value.index());
        let is_warm =
            |&&at: &&u32| cfg[liveness.blocks[at as usize]].frequency * COLD_RATIO >= cfg[self.block].frequency;
        let first_from = |start: u32| uses[uses.partition_point(|&at| at < start)..].iter().take(LOOKAHEAD);
        let body = cfg[self.block].loop_header.map_or(0..u32::MAX, |header| self.loop_positions(header));
        if let Some(&at) = first_from(position).find(is_warm).filter(|&&at| at < body.end) {
            return (at - position).into();
        }
        let comes_round = liveness.spans[value.index()].start < body.start && !self.lir.is_literal(value);
        match first_from(body.start).find(is_warm).filter(|&&at| comes_round && at < position) {
            Some(&at) => (body.end.saturating_sub(position) + at - body.start).into(),
            None => FAR + first_from(position).next().map_or(FAR, |&at| (at - position).into()),
        }
    }

    pub fn loop_positions(&self, header: BlockId) -> Range<u32> {
        let last = self.cfg.loop_blocks(header).next_back().unwrap_or(header);
        self.lir.block(header).insts.start as u32..self.lir.block(last).insts.end as u32
    }
}
