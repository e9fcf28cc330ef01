//! The values that an index takes in the first and in the last round of a counted loop.
//!
//! They are computed in longs. Where both lie in a range of ints, so do all between, and the ints are the same.

use smallvec::SmallVec;

use super::counters::{Counter, Induction, operand};
use super::{Loop, Test};
use crate::host::Kind;
use crate::ir::{Builder, Cond, Graph, IntType, NodeId, Op};
use crate::opt::conditions::is_same_term;

/// How deeply an index is searched for induction variables.
const MAX_DEPTH: u32 = 6;
/// An int that moves no further than this, or a long half as far, cannot wrap from one of its ranges into another.
const MAX_REACH: u128 = 1 << 63;
/// A long counter is followed only this far.
const MAX_DISTANCE: i64 = 1 << 32;

/// Conditions, each of which means that a check could fail.
pub(super) type Violations = SmallVec<NodeId, 4>;

/// A value that is linear in the number of the round.
#[derive(Clone, Copy)]
struct Line {
    ends: [NodeId; 2],
    /// The sign of its slope, or 0 if that is not known.
    trend: i64,
    /// The most that it moves in all.
    reach: u128,
}

pub(super) struct Ranges<'r, 'a> {
    pub b: &'r mut Builder<'a>,
    pub the_loop: Loop<'r>,
    pub counter: Counter,
    pub last: Last,
}

/// The round in which lines end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    /// The last that passes the counter's test, or one that is just not before that.
    Bound,
    Passing,
    /// The one that fails the test.
    Failing,
}

impl Ranges<'_, '_> {
    /// For a guard that compares a line with an invariant, the conditions under which it may fail in some round, and
    /// whether they can also hold if no round passes the counter's test, so that the guard is not reached.
    pub fn violations(&mut self, guard: Test) -> Option<(Violations, bool)> {
        let graph = &*self.b.graph;
        let (Op::Cmp(cond), &[x, y]) = (graph.op(guard.condition), graph.inputs(guard.condition)) else { return None };
        let any = IntType::any(graph.ty(x).as_int()?.kind());
        let is_on_left = self.the_loop.is_invariant(graph, y);
        let (mut index, other) = if is_on_left { (x, y) } else { (y, x) };
        let is_natural = graph.ty(other).as_int()?.low() >= 0;
        let is_index = cond == Cond::Below && guard.truth && is_on_left && is_natural;
        if !self.the_loop.is_invariant(graph, other) || !is_index && (cond != Cond::Lt || any.kind() == Kind::Long) {
            return None;
        }
        let mut shift = 0;
        if let (Op::Shr | Op::Ushr, &[shifted, count]) = (graph.op(index), graph.inputs(index))
            && let Some(count @ 1..32) = graph.integer(count).filter(|_| is_index && any.kind() == Kind::Int)
        {
            (index, shift) = (shifted, count);
        }
        let line =
            self.line(index, any.kind(), MAX_DEPTH).filter(|line| line.reach <= MAX_REACH >> (any.width() / 64))?;

        let b = &mut *self.b;
        let bound = b.converted(other, Kind::Long);
        // The first value that passes, and those that are too large.
        let (low, highs): (_, SmallVec<_, 2>) = match (is_index, is_on_left, guard.truth) {
            (true, ..) if shift > 0 => (b.long(0), [b.with_constant(Op::Shl, bound, shift), b.long(1 << 31)].into()),
            (true, ..) => (b.long(0), [bound].into_iter().collect()),
            (_, true, true) | (_, false, false) => {
                (b.long(any.low()), [b.with_constant(Op::Add, bound, (!is_on_left).into())].into_iter().collect())
            }
            _ => (b.with_constant(Op::Add, bound, (!is_on_left).into()), [b.long(1 << 31)].into_iter().collect()),
        };
        // A long that has wrapped shows as negative, at whichever end.
        let may_wrap = self.counter.kind == Kind::Long || line.reach >= MAX_REACH / 2 || !is_small(b.graph, line);
        let [least, greatest] = match line.trend {
            1 if !may_wrap => [&line.ends[..1], &line.ends[1..]],
            -1 if !may_wrap => [&line.ends[1..], &line.ends[..1]],
            _ => [&line.ends[..]; 2],
        };
        // Compared without its sign, an index is too large if it is negative.
        let order = if is_index && least == greatest { Cond::Below } else { Cond::Lt };
        let lows = least.iter().filter(|_| order == Cond::Lt);
        let mut violations: Violations = lows.map(|&end| b.compare(Cond::Lt, end, low)).collect();
        for (&end, &high) in greatest.iter().flat_map(|end| highs.iter().map(move |high| (end, high))) {
            if order == Cond::Below || !is_less(b.graph, end, high) {
                let fits = b.compare(order, end, high);
                violations.push(b.with_constant(Op::Xor, fits, 1));
            }
        }
        if self.counter.kind == Kind::Long {
            let distance = self.counter.distance(b);
            let is_near = b.with_constant(Op::Cmp(Cond::Below), distance, MAX_DISTANCE);
            violations.push(b.with_constant(Op::Xor, is_near, 1));
        }
        violations.retain(|violation| b.graph.integer(*violation) != Some(0));
        // Without a round, an index that rises from 0 ends below that.
        let is_from_zero = is_index && least != greatest && line.trend == 1 && b.graph.integer(line.ends[0]) == Some(0);
        let needs_round = self.last == Last::Passing
            || self.last == Last::Bound && !(is_from_zero && line.reach == MAX_DISTANCE as u128);
        violations.iter().all(|&violation| b.graph.integer(violation).is_none()).then_some((violations, needs_round))
    }

    /// The ends of `node`, of which the bits of `kind` are right.
    fn line(&mut self, node: NodeId, kind: Kind, depth: u32) -> Option<Line> {
        let (graph, depth) = (&*self.b.graph, depth.checked_sub(1)?);
        if self.the_loop.is_invariant(graph, node) {
            return Some(Line { ends: [self.b.converted(node, Kind::Long); 2], trend: 0, reach: 0 });
        }
        let node = graph.uncast(node);
        match (graph.op(node), graph.inputs(node)) {
            (Op::Phi(_), _) => self.induction(node),
            (Op::Convert(Kind::Int | Kind::Long), &[x]) => {
                graph.ty(x).as_int().filter(|_| kind == Kind::Int || graph.uncast(x) == self.counter.phi)?;
                self.line(x, kind, depth)
            }
            (op @ (Op::Add | Op::Sub), &[x, y]) => {
                let (x, y) = (self.line(x, kind, depth)?, self.line(y, kind, depth)?);
                let other = if op == Op::Sub { -y.trend } else { y.trend };
                let trend = match (x.reach, y.reach) {
                    (0, _) => other,
                    (_, 1..) if other != x.trend => 0,
                    _ => x.trend,
                };
                let ends = [0, 1].map(|end| self.b.pure(op, &[x.ends[end], y.ends[end]]));
                Some(Line { ends, trend, reach: x.reach.saturating_add(y.reach) })
            }
            (op @ (Op::Mul | Op::Shl), &[x, y]) => {
                let (inner, factor) = match op {
                    Op::Shl => {
                        (x, graph.integer(y).filter(|count| (0..32).contains(count)).map(|n| self.b.long(1 << n))?)
                    }
                    _ if self.the_loop.is_invariant(graph, y) => (x, y),
                    _ => (y, Some(x).filter(|&x| self.the_loop.is_invariant(graph, x))?),
                };
                let (line, factor) = (self.line(inner, kind, depth)?, self.b.converted(factor, Kind::Long));
                let (sign, magnitude) = extent(self.b.graph, factor);
                let ends = line.ends.map(|end| self.b.pure(Op::Mul, &[end, factor]));
                Some(Line { ends, trend: line.trend * sign, reach: line.reach.saturating_mul(magnitude) })
            }
            _ => None,
        }
    }

    fn induction(&mut self, phi: NodeId) -> Option<Line> {
        let (b, counter) = (&mut *self.b, self.counter);
        if phi == counter.phi && self.last == Last::Bound {
            return Some(Line { ends: counter.bounds(b), trend: counter.direction, reach: MAX_DISTANCE as u128 });
        }
        // Its end would be of another round than that of the counter.
        let is_in_step = self.last != Last::Bound || counter.constant_step(b.graph) == Some(1);
        let induction = Induction::of(b.graph, self.the_loop, phi).filter(|_| is_in_step)?;
        let (sign, magnitude) = extent(b.graph, operand(b.graph, induction.stride));
        let rounds = if self.last == Last::Failing { counter.rounds(b) } else { counter.further_rounds(b) };
        let ends = [b.long(0), rounds].map(|rounds| induction.after(b, rounds));
        Some(Line { ends, trend: sign * induction.sign, reach: magnitude * MAX_DISTANCE as u128 })
    }
}

/// The sign of all values of an integer but 0, or else 0, and their greatest magnitude.
fn extent(graph: &Graph, node: NodeId) -> (i64, u128) {
    let ty = graph.ty(node).as_int().expect("an integer");
    let sign = if ty.low() >= 0 { 1 } else { -i64::from(ty.high() <= 0) };
    (sign, ty.low().unsigned_abs().max(ty.high().unsigned_abs()).into())
}

/// Whether a line starts too far from the ends of a long to wrap.
fn is_small(graph: &Graph, line: Line) -> bool {
    extent(graph, line.ends[0]).1 < MAX_REACH / 2
}

/// Whether `x` is the widened int `y` less a constant.
fn is_less(graph: &Graph, x: NodeId, y: NodeId) -> bool {
    let int = |wide: NodeId| (graph.op(wide) == Op::Convert(Kind::Long)).then(|| graph.input(wide, 0));
    let (Some(base), -0x8000_0000..0) = graph.split_offset(x) else { return false };
    int(base).zip(int(y)).is_some_and(|(x, y)| graph.kind(x) == Kind::Int && is_same_term(graph, x, y))
}
