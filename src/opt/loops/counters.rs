//! Counted loops: an int that moves by an invariant stride until it has passed an invariant limit.

use super::Loop;
use crate::host::{Kind, Reason};
use crate::ir::{Cond, Graph, IntType, NodeId, Op, Use, slot};

/// The largest stride, and the largest constant that a test may add to the counter.
const MAX_STRIDE: i64 = 1 << 30;
const MAX_OFFSET: i64 = 1 << 10;

/// A loop goes on while `phi + offset` has not reached the limit, or with `is_inclusive`, has not passed it.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub phi: NodeId,
    pub offset: i64,
    pub is_inclusive: bool,
    /// 1 if it counts up, and -1 if down.
    pub direction: i64,
    pub stride: Use,
    pub limit: Use,
    /// The `If` or `Guard` that tests it in every round.
    pub tester: NodeId,
    /// The node from which on the test has passed.
    pub passed: NodeId,
}

impl Counter {
    pub fn find(graph: &Graph, the_loop: Loop<'_>) -> Option<Self> {
        let cfg = the_loop.cfg;
        the_loop.spine().into_iter().flat_map(|block| cfg.fixed_nodes(block)).find_map(|&passed| {
            let (tester, condition, truth) = match graph.op(passed) {
                Op::Guard { trap, expect } if trap.speculation.reason == Reason::Unreached => {
                    (passed, graph.input(passed, 2), expect)
                }
                op @ (Op::IfTrue | Op::IfFalse) => {
                    let branch = graph.input(passed, slot::CONTROL);
                    (branch, graph.input(branch, 1), op == Op::IfTrue)
                }
                _ => return None,
            };
            let is_order =
                graph.op(condition) == Op::Cmp(Cond::Lt) && graph.kind(graph.input(condition, 0)) == Kind::Int;
            (0..2).filter(|_| is_order).find_map(|side| {
                let (Some(phi), offset) = graph.split_offset(graph.input(condition, side)) else { return None };
                let phi = Some(graph.uncast(phi))
                    .filter(|&phi| graph.is_loop_phi(phi) && graph.input(phi, 0) == the_loop.head())?;
                let next =
                    Some(graph.uncast(graph.input(phi, slot::BACK))).filter(|&next| graph.op(next) == Op::Add)?;
                let own = (0..2).find(|&slot| graph.uncast(graph.input(next, slot)) == phi)?;
                let counter = Self {
                    phi,
                    offset,
                    is_inclusive: !truth,
                    direction: if (side == 0) == truth { 1 } else { -1 },
                    stride: Use { user: next, slot: 1 - own },
                    limit: Use { user: condition, slot: 1 - side },
                    tester,
                    passed,
                };
                let is_invariant = |edge: Use| the_loop.is_invariant(graph, graph.input(edge.user, edge.slot));
                let can_be_safe = |(edge, range): (Use, IntType)| range_of(graph, edge).meet(&range).is_some();
                (offset.abs() < MAX_OFFSET
                    && is_invariant(counter.stride)
                    && is_invariant(counter.limit)
                    && counter.safe_ranges(graph).into_iter().all(can_be_safe))
                .then_some(counter)
            })
        })
    }

    pub fn start(&self) -> Use {
        Use { user: self.phi, slot: slot::ENTRY }
    }

    /// The least and the greatest distance of one step, once the stride is in its safe range.
    pub fn step(&self, graph: &Graph) -> (i64, i64) {
        let stride = range_of(graph, self.stride);
        let [low, high] = [stride.low(), stride.high()].map(|end| (end * self.direction).clamp(1, MAX_STRIDE));
        (low.min(high), low.max(high))
    }

    /// The ranges of its operands with which neither the counter nor the tested sum ever wraps.
    pub fn safe_ranges(&self, graph: &Graph) -> [(Use, IntType); 3] {
        let (min, max) = (i64::from(i32::MIN), i64::from(i32::MAX));
        let range = |low: i64, high: i64| IntType::range(Kind::Int, low, high);
        let overshoot = self.step(graph).1 - i64::from(!self.is_inclusive) + (-self.offset * self.direction).max(0);
        let (stride, limit) = match self.direction {
            1 => (range(1, MAX_STRIDE), range(min, max - overshoot)),
            _ => (range(-MAX_STRIDE, -1), range(min + overshoot, max)),
        };
        let start = range(min - self.offset.min(0), max - self.offset.max(0));
        [(self.stride, stride), (self.limit, limit), (self.start(), start)]
    }

    /// The operands that are not known to be in those ranges.
    pub fn unsafe_operands(&self, graph: &Graph) -> impl Iterator<Item = (Use, IntType)> {
        self.safe_ranges(graph).into_iter().filter(|&(edge, safe)| {
            let range = range_of(graph, edge);
            range.low() < safe.low() || range.high() > safe.high()
        })
    }

    /// All values of the phi of a counter that does not wrap.
    pub fn range(&self, graph: &Graph) -> IntType {
        let (start, limit) = (range_of(graph, self.start()), range_of(graph, self.limit));
        let past = self.direction * (self.step(graph).1 - i64::from(!self.is_inclusive)) - self.offset;
        match self.direction {
            1 => IntType::range(Kind::Int, start.low(), start.high().max(limit.high() + past)),
            _ => IntType::range(Kind::Int, start.low().min(limit.low() + past), start.high()),
        }
    }
}

fn range_of(graph: &Graph, edge: Use) -> IntType {
    *graph.ty(graph.input(edge.user, edge.slot)).as_int().expect("an int")
}
