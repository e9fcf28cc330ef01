//! Builds a kernel: a loop of full vectors, and after it one step with each smaller number of lanes for what is left.
//! For a long run, such steps before the loop also bring the stores to a multiple of their size.
//!
//! Its first input is the number of rounds. It gives the bits of its totals, side by side, and above them how many
//! rounds it has done if it can stop early.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::Test;
use super::reductions::Reduction;
use super::shape::Shape;
use super::values::size_of;
use crate::asm::iced_x86::Mnemonic::{Vmovd, Vmovq};
use crate::asm::{Code, Condition};
use crate::host::Isa;
use crate::ir::{Graph, NodeId, Op, slot};
use crate::vector::Translated;
use crate::vector::kernel::{Arg, General, Kernel, Step};
use crate::vector::masks::Mask;
use crate::vector::writer::{SCRATCH, Vector, Writer};

/// The general registers that a kernel may take in all.
const MAX_GENERAL: usize = 12;
/// Stores are aligned in a run of at least so many vectors.
pub(super) const VECTORS_TO_ALIGN: u32 = 8;

const ROUNDS: General = General::Input(0);
/// How many rounds are left, in the bits below the lanes of the current step, and how many are done.
const LEFT: General = General::Temporary(0);
const DONE: General = General::Temporary(1);

/// An input of the kernel, after the number of rounds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    Value(NodeId),
    /// A phi in the first round.
    Start(NodeId),
    /// The address of the stream with this place in the first round, less the array's header.
    Address(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub isa: Isa,
    /// Those of the loop, and of the last step.
    pub lanes: u32,
    pub least_lanes: u32,
    /// How many vectors each trip of the loop does.
    pub copies: u32,
    pub aligns: bool,
    pub keeps_constants: bool,
}

pub(super) struct Rounds<'a> {
    pub graph: &'a Graph,
    pub shape: &'a Shape<'a>,
    pub writer: Writer,
    inputs: Vec<Input>,
    /// By input and size of lane.
    pub invariants: FxHashMap<(usize, u32), Vector>,
    /// What must move on after each vector: induction variables with their strides, and multiples of [`DONE`].
    pub counters: SmallVec<(Vector, u64), 2>,
    factors: SmallVec<i32, 4>,
    pub totals: SmallVec<(Reduction, Vector), 2>,

    /// Of the vector of rounds being written: its values by size of lane, and its masks by condition or block.
    pub vectors: FxHashMap<(NodeId, u32), Vector>,
    pub masks: FxHashMap<NodeId, Mask>,
    /// The first place among the streams whose stores have not been made.
    pub turn: usize,
    pub depth: u32,
    /// How many rounds its first is past those that are done.
    pub ahead: i32,
}

fn wide(register: General) -> Arg {
    Arg::General(register, 8)
}

impl<'a> Rounds<'a> {
    /// Writes one vector of rounds, which shows what the kernel needs, and takes that back. Gives the number of steps.
    pub fn probe(
        graph: &'a Graph,
        shape: &'a Shape<'a>,
        reductions: &[Reduction],
        plan: Plan,
    ) -> Translated<(Self, usize)> {
        let (inputs, invariants, counters, totals, vectors, masks) = Default::default();
        let (writer, factors) = (Writer::new(plan.isa, plan.lanes, plan.keeps_constants), SmallVec::from([1]));
        let mut this = Self {
            graph,
            shape,
            writer,
            inputs,
            invariants,
            counters,
            factors,
            totals,
            vectors,
            masks,
            turn: 0,
            depth: 0,
            ahead: 0,
        };
        this.totals = reductions.iter().map(|&own| (own, this.writer.fresh(size_of(graph.kind(own.phi))))).collect();
        let nowhere = this.writer.label();
        this.write_vector(nowhere, nowhere)?;
        this.writer.kernel.cold.clear();
        let steps = this.writer.kernel.steps.drain(..).filter(|step| !matches!(step, Step::Move(..))).count();
        Ok((this, steps))
    }

    /// The kernel, and its inputs after the first.
    pub fn finish(mut self, plan: Plan) -> Translated<(Kernel, Vec<Input>)> {
        let end = self.writer.label();
        for factor in 0..self.factors.len() {
            self.writer.scalar(Code::Xor_r32_rm32, [Arg::General(General::Temporary(1 + factor), 4); 2]);
        }
        self.totals = self.new_totals()?;
        if plan.aligns {
            self.align(plan, end)?;
        }
        self.main_loop(plan, end)?;
        while self.writer.lanes > plan.least_lanes {
            self.halve()?;
            self.optional_step(1, end)?;
        }
        while self.writer.lanes > 1 {
            self.halve()?;
        }
        self.writer.push(Step::Label(end));
        self.pack_results()?;

        let is_float = |input: &&Input| matches!(input, Input::Value(node) if self.graph.kind(*node).is_float());
        let floats = self.inputs.iter().filter(is_float).count();
        self.writer.kernel.temporaries = 1 + self.factors.len();
        let fits = 2 + self.writer.kernel.temporaries + self.inputs.len() - floats <= MAX_GENERAL;
        let kernel = self.writer.finish(floats).filter(|_| fits);
        Ok((kernel.ok_or("it needs too many registers")?, self.inputs))
    }

    pub fn input(&mut self, input: Input) -> usize {
        1 + self.inputs.iter().position(|&known| known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        })
    }

    /// The register that has `factor` times the rounds done.
    pub fn multiple_of_round(&mut self, factor: i32) -> General {
        General::Temporary(
            1 + self.factors.iter().position(|&known| known == factor).unwrap_or_else(|| {
                self.factors.push(factor);
                self.factors.len() - 1
            }),
        )
    }

    fn new_totals(&mut self) -> Translated<SmallVec<(Reduction, Vector), 2>> {
        let new_total = |(reduction, old): (Reduction, Vector)| {
            let identity = self.writer.constant(old.size, reduction.identity(self.graph.kind(reduction.phi)))?;
            let total = self.writer.fresh(old.size);
            self.writer.copy(self.writer.arg(total), self.writer.arg(identity)).map(|()| (reduction, total))
        };
        self.totals.clone().into_iter().map(new_total).collect()
    }

    /// Combines `other` into the total at `place`.
    fn combine(&mut self, place: usize, other: Vector) -> Translated<()> {
        let (Reduction { op, .. }, total) = self.totals[place];
        let combined = match op {
            Op::FloatMin | Op::FloatMax => self.writer.float_op(op, &[total, other]),
            _ => self.writer.integer_binary(op, total, other, true),
        }?;
        self.writer.copy(self.writer.arg(total), self.writer.arg(combined))
    }

    fn halve(&mut self) -> Translated<()> {
        let halves = self.totals.clone().into_iter().map(|(_, total)| self.writer.upper_half(total));
        let halves = halves.collect::<Translated<SmallVec<_, 2>>>()?;
        self.writer.lanes /= 2;
        halves.into_iter().enumerate().try_for_each(|(place, half)| self.combine(place, half))
    }

    /// Does one vector of rounds, unless one of them would leave the loop. Then it goes to `next` with nothing done,
    /// or in a mere search to `end` with the rounds before that one done.
    fn write_vector(&mut self, next: usize, end: usize) -> Translated<()> {
        self.vectors.clear();
        self.masks.clear();
        self.turn = 0;
        self.test_exits(next, end)?;
        (0..self.shape.streams.len()).try_for_each(|turn| self.store(turn))?;
        let results = self.totals.clone().into_iter().map(|(own, _)| self.whole(self.graph.input(own.phi, slot::BACK)));
        for (result, (_, total)) in
            results.collect::<Translated<SmallVec<_, 2>>>()?.into_iter().zip(self.totals.clone())
        {
            self.writer.copy(self.writer.arg(total), self.writer.arg(result))?;
        }
        Ok(())
    }

    fn test_exits(&mut self, next: usize, end: usize) -> Translated<()> {
        let mut leaving = None;
        for &(test, block) in &self.shape.exits {
            let lanes = self.passing(block, Test { truth: !test.truth, ..test })?;
            leaving = Some(leaving.map_or(Ok(lanes), |others| self.writer.either(others, lanes))?);
        }
        let Some(leaving) = leaving else { return Ok(()) };
        let bits_per_lane = self.writer.test_any(leaving)?;
        if self.shape.stores().next().is_some() || !self.shape.reductions.is_empty() {
            self.writer.push(Step::Jump(Some(Condition::NotEqual), next));
            return Ok(());
        }
        let (writer, is_descending) = (&mut self.writer, self.shape.is_descending());
        let (found, scratch) = (writer.label(), wide(SCRATCH));
        writer.push(Step::Jump(Some(Condition::NotEqual), found));
        writer.out_of_line(|writer| {
            writer.push(Step::Label(found));
            writer.scalar(if is_descending { Code::Bsr_r64_rm64 } else { Code::Bsf_r64_rm64 }, [scratch, scratch]);
            writer.scalar(Code::Shr_rm64_imm8, [scratch, Arg::Immediate(bits_per_lane.ilog2() as i32)]);
            if is_descending {
                writer.scalar(Code::Xor_rm64_imm8, [scratch, Arg::Immediate(writer.lanes as i32 - 1)]);
            }
            writer.scalar(Code::Add_r64_rm64, [wide(DONE), scratch]);
            writer.push(Step::Jump(None, end));
        });
        Ok(())
    }

    /// Writes so many vectors, each with its own totals if there are `others`, and moves on.
    fn write_vectors(
        &mut self,
        count: u32,
        others: &mut [SmallVec<(Reduction, Vector), 2>],
        labels: [usize; 2],
    ) -> Translated<()> {
        let lanes = self.writer.lanes;
        for copy in 0..count {
            let mut own = (copy as usize).checked_sub(1).and_then(|place| others.get_mut(place));
            own.iter_mut().for_each(|own| std::mem::swap(&mut self.totals, own));
            self.ahead = (copy * lanes) as i32;
            self.write_vector(labels[0], labels[1])?;
            own.iter_mut().for_each(|own| std::mem::swap(&mut self.totals, own));
            // A narrower step would clear the other lanes.
            self.writer.lanes = self.writer.most_lanes;
            for (counter, stride) in self.counters.clone() {
                let distance = self.writer.constant_for(lanes, counter.size, stride.wrapping_mul(lanes.into()))?;
                let moved = self.writer.integer_binary(Op::Add, counter, distance, true)?;
                self.writer.copy(self.writer.arg(counter), self.writer.arg(moved))?;
            }
            self.writer.lanes = lanes;
        }
        self.ahead = 0;
        for (place, factor) in self.factors.clone().into_iter().enumerate() {
            let distance = Arg::Immediate(factor * (count * lanes) as i32);
            self.writer.scalar(Code::Add_rm64_imm32, [wide(General::Temporary(1 + place)), distance]);
        }
        Ok(())
    }

    /// So many vectors, if [`LEFT`] has the bit for their rounds. After a vector that has stopped, more are left anyway.
    fn optional_step(&mut self, count: u32, end: usize) -> Translated<()> {
        let (skip, rounds) = (self.writer.label(), Arg::Immediate((count * self.writer.lanes) as i32));
        self.writer.scalar(Code::Test_rm32_imm32, [Arg::General(LEFT, 4), rounds]);
        self.writer.push(Step::Jump(Some(Condition::Equal), skip));
        self.write_vectors(count, &mut [], [skip, end])?;
        self.writer.push(Step::Label(skip));
        Ok(())
    }

    fn align(&mut self, plan: Plan, end: usize) -> Translated<()> {
        let (place, store) = self.shape.stores().next().expect("a store to align");
        let (aligned, first) = (self.writer.label(), self.element(place, 0));
        let writer = &mut self.writer;
        writer.scalar(Code::Cmp_rm64_imm32, [wide(ROUNDS), Arg::Immediate((VECTORS_TO_ALIGN * plan.lanes) as i32)]);
        writer.push(Step::Jump(Some(Condition::Below), aligned));
        writer.scalar(Code::Lea_r64_m, [wide(LEFT), first]);
        writer.scalar(Code::Neg_rm64, [wide(LEFT)]);
        writer.scalar(Code::Shr_rm64_imm8, [wide(LEFT), Arg::Immediate(store.size().ilog2() as i32)]);
        for power in 0..plan.lanes.ilog2() {
            self.writer.lanes = 1 << power;
            self.optional_step(1, end)?;
        }
        self.writer.lanes = plan.lanes;
        self.writer.push(Step::Label(aligned));
        Ok(())
    }

    fn main_loop(&mut self, plan: Plan, end: usize) -> Translated<()> {
        let [top, after] = [(); 2].map(|()| self.writer.label());
        let each = Arg::Immediate((plan.copies * plan.lanes) as i32);
        self.writer.scalar(Code::Mov_r64_rm64, [wide(LEFT), wide(ROUNDS)]);
        if plan.aligns {
            self.writer.scalar(Code::Sub_r64_rm64, [wide(LEFT), wide(DONE)]);
        }
        self.writer.scalar(Code::Sub_rm64_imm32, [wide(LEFT), each]);
        self.writer.push(Step::Jump(Some(Condition::Below), after));
        let mut others = (1..plan.copies).map(|_| self.new_totals()).collect::<Translated<Vec<_>>>()?;
        self.writer.push(Step::LoopTop(top));
        self.write_vectors(plan.copies, &mut others, [after, end])?;
        self.writer.scalar(Code::Sub_rm64_imm32, [wide(LEFT), each]);
        self.writer.push(Step::Jump(Some(Condition::AboveOrEqual), top));
        for (place, (_, other)) in others.into_iter().flat_map(|totals| totals.into_iter().enumerate()) {
            self.combine(place, other)?;
        }
        self.writer.push(Step::Label(after));
        (0..plan.copies.ilog2()).rev().try_for_each(|power| self.optional_step(1 << power, end))
    }

    fn pack_results(&mut self) -> Translated<()> {
        let (writer, result) = (&mut self.writer, wide(General::Result));
        let mut is_first = self.shape.exits.is_empty();
        if !is_first {
            writer.scalar(Code::Mov_r64_rm64, [result, wide(DONE)]);
        }
        for &(_, total) in self.totals.iter().rev() {
            let to = if is_first { General::Result } else { LEFT };
            writer
                .op(if total.size == 8 { Vmovq } else { Vmovd }, &[Arg::General(to, total.size), writer.arg(total)])?;
            if !std::mem::take(&mut is_first) {
                writer.scalar(Code::Shl_rm64_imm8, [result, Arg::Immediate(32)]);
                writer.scalar(Code::Or_r64_rm64, [result, wide(LEFT)]);
            }
        }
        Ok(())
    }
}
