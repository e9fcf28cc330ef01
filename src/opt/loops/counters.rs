//! Counted loops: an int or a long that moves by an invariant stride until it has passed an invariant limit.

use super::{Loop, Test};
use crate::host::{Kind, Reason};
use crate::ir::{Builder, Cond, Graph, IntType, NodeId, Op, Probability, Use, slot};

/// The largest constant that a test may add to the counter.
const MAX_OFFSET: i64 = 1 << 10;

/// A phi that each round moves by an invariant.
#[derive(Clone, Copy)]
pub(super) struct Induction {
    pub phi: NodeId,
    pub stride: Use,
    /// 1 if the stride is added, and -1 if it is subtracted.
    pub sign: i64,
}

/// A loop goes on while `phi + offset` has not reached the limit, or if the test passes when false, has not passed it.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub phi: NodeId,
    pub kind: Kind,
    pub offset: i64,
    /// 1 if it counts up, and -1 if down.
    pub direction: i64,
    pub test: Test,
    pub limit: Use,
    induction: Induction,
}

impl Induction {
    pub fn of(graph: &Graph, the_loop: Loop<'_>, phi: NodeId) -> Option<Self> {
        graph.ty(phi).as_int().filter(|_| the_loop.is_own_phi(graph, phi))?;
        let next = graph.uncast(graph.input(phi, slot::BACK));
        let (sign, sides) = match graph.op(next) {
            Op::Add => (1, 0..2),
            Op::Sub => (-1, 0..1),
            _ => return None,
        };
        let own = sides.into_iter().find(|&slot| graph.uncast(graph.input(next, slot)) == phi)?;
        let stride = Use { user: next, slot: 1 - own };
        the_loop.is_invariant(graph, operand(graph, stride)).then_some(Self { phi, stride, sign })
    }

    /// What each round adds, if that is a constant.
    pub fn constant_stride(&self, graph: &Graph) -> Option<i64> {
        graph.integer(operand(graph, self.stride))?.checked_mul(self.sign)
    }

    /// Its value after a long number of rounds, as a long of which the bits of its own kind are right.
    pub fn after(&self, b: &mut Builder<'_>, rounds: NodeId) -> NodeId {
        let [start, stride] = [b.graph.input(self.phi, slot::ENTRY), operand(b.graph, self.stride)];
        let [start, stride] = [start, stride].map(|value| b.converted(value, Kind::Long));
        let distance = b.pure(Op::Mul, &[rounds, stride]);
        b.pure(if self.sign == 1 { Op::Add } else { Op::Sub }, &[start, distance])
    }
}

impl Counter {
    /// The first test of every round that counts.
    pub fn find(graph: &Graph, the_loop: Loop<'_>) -> Option<Self> {
        let is_check = |test: &Test| matches!(graph.op(test.tester), Op::Guard { trap, .. } if trap.speculation.reason != Reason::Unreached);
        let mut tests = the_loop.spine_tests(graph);
        tests.retain(|test| graph.op(test.condition) == Op::Cmp(Cond::Lt) && !is_check(test));
        tests.sort_by_key(Test::is_guard);
        tests.into_iter().find_map(|test| (0..2).find_map(|side| Self::tested(graph, the_loop, test, side)))
    }

    /// The same, if it is known not to wrap.
    pub fn find_safe(graph: &Graph, the_loop: Loop<'_>) -> Option<Self> {
        Self::find(graph, the_loop).filter(|counter| counter.unsafe_operands(graph).next().is_none())
    }

    /// The induction variable on one side of a comparison with an invariant, and the constant that is added to it.
    pub fn compared(graph: &Graph, the_loop: Loop<'_>, condition: NodeId, side: usize) -> Option<(Induction, i64)> {
        let (Some(phi), offset) = graph.split_offset(graph.input(condition, side)) else { return None };
        let induction = Induction::of(graph, the_loop, graph.uncast(phi))?;
        let has_limit = the_loop.is_invariant(graph, graph.input(condition, 1 - side));
        (has_limit && offset.unsigned_abs() < MAX_OFFSET as u64).then_some((induction, offset))
    }

    fn tested(graph: &Graph, the_loop: Loop<'_>, test: Test, side: usize) -> Option<Self> {
        let (induction, offset) = Self::compared(graph, the_loop, test.condition, side)?;
        let counter = Self {
            phi: induction.phi,
            kind: graph.kind(induction.phi),
            offset,
            direction: if (side == 0) == test.truth { 1 } else { -1 },
            test,
            limit: Use { user: test.condition, slot: 1 - side },
            induction,
        };
        let can_be_safe = |(edge, range): (Use, IntType)| range_of(graph, edge).meet(&range).is_some();
        counter.safe_ranges(graph).into_iter().all(can_be_safe).then_some(counter)
    }

    pub fn start(&self, graph: &Graph) -> NodeId {
        graph.input(self.phi, slot::ENTRY)
    }

    /// The last value of its kind in its direction.
    pub fn edge(&self) -> i64 {
        let any = IntType::any(self.kind);
        if self.direction == 1 { any.high() } else { any.low() }
    }

    fn max_step(&self) -> i64 {
        1 << (IntType::any(self.kind).width() - 2)
    }

    /// The least and the greatest distance of one step, once the stride is in its safe range.
    pub fn step(&self, graph: &Graph) -> (i64, i64) {
        let (stride, sign) = (range_of(graph, self.induction.stride), self.direction * self.induction.sign);
        let [low, high] = [stride.low(), stride.high()].map(|end| end.saturating_mul(sign).clamp(1, self.max_step()));
        (low.min(high), low.max(high))
    }

    pub fn constant_step(&self, graph: &Graph) -> Option<i64> {
        Some(self.induction.constant_stride(graph)? * self.direction)
    }

    /// The ranges of its operands with which neither the counter nor the tested sum ever wraps.
    fn safe_ranges(&self, graph: &Graph) -> [(Use, IntType); 3] {
        let (min, max) = (IntType::any(self.kind).low(), IntType::any(self.kind).high());
        let range = |low: i64, high: i64| IntType::range(self.kind, low, high);
        let overshoot = self.step(graph).1 - i64::from(self.test.truth) + (-self.offset * self.direction).max(0);
        let is_positive = self.direction == self.induction.sign;
        let stride = if is_positive { range(1, self.max_step()) } else { range(-self.max_step(), -1) };
        let limit = if self.direction == 1 { range(min, max - overshoot) } else { range(min + overshoot, max) };
        let start = range(min - self.offset.min(0), max - self.offset.max(0));
        [(self.induction.stride, stride), (self.limit, limit), (Use { user: self.phi, slot: slot::ENTRY }, start)]
    }

    /// The operands that are not known to be in those ranges.
    pub fn unsafe_operands(&self, graph: &Graph) -> impl Iterator<Item = (Use, IntType)> {
        self.safe_ranges(graph).into_iter().filter(|&(edge, safe)| {
            let range = range_of(graph, edge);
            range.low() < safe.low() || range.high() > safe.high()
        })
    }

    /// All values of the phi. This and what follows need a counter that does not wrap.
    pub fn range(&self, graph: &Graph) -> IntType {
        let (start, limit) = (*graph.ty(self.start(graph)).as_int().expect("an integer"), range_of(graph, self.limit));
        let past = self.direction * (self.step(graph).1 - i64::from(self.test.truth)) - self.offset;
        match self.direction {
            1 => IntType::range(self.kind, start.low(), start.high().max(limit.high().saturating_add(past))),
            _ => IntType::range(self.kind, start.low().min(limit.low().saturating_add(past)), start.high()),
        }
    }

    /// The distance of one step.
    pub fn step_value(&self, b: &mut Builder<'_>) -> NodeId {
        b.with_constant(Op::Mul, operand(b.graph, self.induction.stride), self.direction * self.induction.sign)
    }

    /// The most rounds that pass the test.
    pub fn most_rounds(&self, graph: &Graph) -> u64 {
        let range = self.range(graph);
        range.high().abs_diff(range.low()) / self.step(graph).0.unsigned_abs()
    }

    /// The first value of `phi + offset` that fails the test.
    pub fn end(&self, b: &mut Builder<'_>) -> NodeId {
        b.with_constant(Op::Add, operand(b.graph, self.limit), self.direction * i64::from(!self.test.truth))
    }

    /// Whether `x` comes before `y` in its direction.
    pub fn is_before(&self, b: &mut Builder<'_>, x: NodeId, y: NodeId) -> NodeId {
        b.pure(Op::Cmp(Cond::Lt), &if self.direction == 1 { [x, y] } else { [y, x] })
    }

    /// Of two ints or longs, the one that comes first in its direction, or with `is_later` the other.
    pub fn pick(&self, b: &mut Builder<'_>, is_later: bool, x: NodeId, y: NodeId) -> NodeId {
        let ops = if b.graph.kind(x) == Kind::Long { [Op::MinL, Op::MaxL] } else { [Op::Min, Op::Max] };
        b.pure(ops[usize::from((self.direction == 1) == is_later)], &[x, y])
    }

    /// Whether the test would pass with this value of the phi and this end.
    pub fn passes(&self, b: &mut Builder<'_>, value: NodeId, end: NodeId) -> NodeId {
        let tested = b.with_constant(Op::Add, value, self.offset);
        self.is_before(b, tested, end)
    }

    pub fn is_entered(&self, b: &mut Builder<'_>) -> NodeId {
        let end = self.end(b);
        self.passes(b, self.start(b.graph), end)
    }

    /// As longs: the phi in the first round, and a value that it passes in none. This and what follows mean something
    /// only if the loop is entered.
    pub fn bounds(&self, b: &mut Builder<'_>) -> [NodeId; 2] {
        let [first, limit] = [self.start(b.graph), operand(b.graph, self.limit)].map(|x| b.converted(x, Kind::Long));
        [first, b.with_constant(Op::Add, limit, -self.offset - self.direction * i64::from(self.test.truth))]
    }

    /// How far apart those are, without a sign.
    pub fn distance(&self, b: &mut Builder<'_>) -> NodeId {
        let [first, bound] = self.bounds(b);
        b.pure(Op::Sub, &if self.direction == 1 { [bound, first] } else { [first, bound] })
    }

    /// How many rounds pass the test after the first, as a long without a sign.
    pub fn further_rounds(&self, b: &mut Builder<'_>) -> NodeId {
        let distance = self.distance(b);
        let step = self.step_value(b);
        let step = b.converted(step, Kind::Long);
        match b.graph.integer(step) {
            Some(step) if step.count_ones() == 1 => b.with_constant(Op::Ushr, distance, step.ilog2().into()),
            _ if self.kind == Kind::Long => b.pure(Op::UnsignedDiv, &[NodeId::START, distance, step]),
            _ => {
                let distance = b.with_constant(Op::And, distance, 0xffff_ffff);
                b.pure(Op::Div, &[NodeId::START, distance, step])
            }
        }
    }

    /// Whether only the rounds that have passed the test get to a fixed node of the loop.
    pub fn guards(&self, the_loop: Loop<'_>, node: NodeId) -> bool {
        let (cfg, passed) = (the_loop.cfg, self.test.passed);
        cfg.position(node) > cfg.position(passed) && cfg.dominates(cfg.block_of(passed), cfg.block_of(node))
    }

    /// How many rounds pass the test, as a long without a sign. This holds for a loop that is not entered too.
    pub fn rounds(&self, b: &mut Builder<'_>) -> NodeId {
        let (is_entered, further, none) = (self.is_entered(b), self.further_rounds(b), b.long(0));
        let rounds = b.with_constant(Op::Add, further, 1);
        b.pure(Op::Select, &[is_entered, rounds, none])
    }

    /// The way out of the loop at the test, if nothing before that in a round has an effect. Then the loop can be left
    /// there, and entered again with the values of its phis.
    pub fn clean_exit(&self, graph: &Graph, the_loop: Loop<'_>) -> Option<NodeId> {
        let is_harmless = |&node: &NodeId| match graph.op(node) {
            Op::Load(access) => !access.ordered,
            Op::Guard { .. } | Op::If(_) | Op::OpaqueInitializedAssertionPredicate => true,
            op => matches!(op, Op::Loop | Op::Region | Op::IfTrue | Op::IfFalse),
        };
        let is_first = the_loop.nodes().iter().take_while(|&&node| node != self.test.tester).all(is_harmless);
        graph
            .projections(self.test.tester)
            .find(|&way| way != self.test.passed)
            .filter(|_| is_first && !self.test.is_guard())
    }
}

/// Records that the loop of this counting test now has about so many trips.
pub(super) fn expect_trips(graph: &mut Graph, test: Test, trips: f64) {
    let leaves = Probability::new(trips.max(1.5).recip() as f32);
    if !test.is_guard() {
        graph.set_op(test.tester, Op::If(if test.truth { leaves.inverse() } else { leaves }));
    }
}

pub(super) fn operand(graph: &Graph, edge: Use) -> NodeId {
    graph.input(edge.user, edge.slot)
}

fn range_of(graph: &Graph, edge: Use) -> IntType {
    *graph.ty(operand(graph, edge)).as_int().expect("an integer")
}
