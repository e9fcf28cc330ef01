//! Checks before a loop what each of its rounds would check: invariant conditions, and the ends of a run of indices.
//!
//! Such a guard can fail where the loop would not have got that far. It has the loop's own name, so that the next
//! compilation leaves only this loop as it is.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Loop;
use super::counters::Counter;
use crate::analysis::{BlockId, Cfg};
use crate::host::{Action, Kind, Reason, Trap};
use crate::ir::{Builder, Cond, Flags, Graph, NodeId, Op, Probability, Stage, Type, Use, slot};
use crate::opt::conditions::{is_same_term, move_dependents};
use crate::report::{Report, Site};

/// With fewer rounds than these for each entry, a guard before the loop saves nothing.
const LEAST_TRIPS_TO_HOIST: f64 = 1.5;
const LEAST_TRIPS_FOR_RANGES: f64 = 4.0;
/// How deeply an index is searched for the counter.
const MAX_INDEX_DEPTH: u32 = 5;

struct Predication<'p, 'a> {
    b: &'p mut Builder<'a>,
    report: &'p mut Report,
    the_loop: Loop<'p>,
    /// The state in which the loop is entered, once it is needed.
    state: NodeId,
    /// The fixed nodes that were put before the loop.
    added: Vec<NodeId>,
}

/// Moves checks out of loops, the innermost first.
pub fn predicate_loops(b: &mut Builder<'_>, report: &mut Report) {
    if b.graph.stage == Stage::Parsed || !b.graph.nodes().any(|node| b.graph.op(node) == Op::Loop) {
        return;
    }
    let cfg = Cfg::new(b.graph);
    let (mut homes, mut hoisted) = (FxHashMap::default(), FxHashMap::<BlockId, Vec<NodeId>>::default());
    for header in cfg.blocks().rev().filter(|&block| cfg.is_loop_header(block)) {
        let the_loop = Loop { cfg: &cfg, header, homes: &homes };
        let nodes = |block: BlockId| cfg.fixed_nodes(block).iter().chain(hoisted.get(&block).into_iter().flatten());
        let spine: Vec<_> = the_loop.spine().into_iter().flat_map(nodes).copied().collect();
        let mut pass = Predication { b, report, the_loop, state: NodeId::NONE, added: Vec::new() };
        pass.b.graph.position = pass.b.graph.position_of(the_loop.head());
        let guards = pass.hoist_invariants(&spine);
        if let Some(counter) = Counter::find(pass.b.graph, the_loop).filter(|counter| pass.bound(counter)) {
            pass.remove_range_checks(&counter, spine.iter().copied().skip_while(|&node| node != counter.passed));
        }
        let (before, added) = (cfg[header].predecessors[0], pass.added);
        homes.extend(added.into_iter().map(|node| (node, before)));
        hoisted.insert(before, guards);
    }
}

impl Predication<'_, '_> {
    /// The loop's trap for `reason`, if it may bet on that.
    fn trap(&self, reason: Reason, least_trips: f64) -> Option<Trap> {
        let (graph, trap) = (&*self.b.graph, self.b.trap(reason, Action::Recompile));
        let pays = self.the_loop.trips() >= least_trips || graph.stress(("predicates", self.the_loop.head())).is_some();
        let is_possible = graph.request.speculate && graph.state_of(self.the_loop.head()).is_some();
        (pays && is_possible && !self.b.world.has_failed(trap.speculation)).then_some(trap)
    }

    /// Puts what `build` appends just before the loop.
    fn before_loop<T>(&mut self, build: impl FnOnce(&mut Builder<'_>) -> T) -> T {
        let head = self.the_loop.head();
        if self.state == NodeId::NONE {
            let state = self.b.graph.input(head, slot::MERGE_STATE);
            self.state = at_entry(self.b.graph, head, state, &mut FxHashMap::default());
        }
        self.b.state = self.state;
        let result = self.b.insert_after(self.b.graph.input(head, slot::ENTRY), build);
        self.b.state = NodeId::NONE;
        self.added.push(self.b.graph.input(head, slot::ENTRY));
        result
    }

    fn settle(&mut self, guard: NodeId, truth: bool) {
        let passes = self.b.int(truth.into());
        self.b.graph.set_input(guard, 2, passes);
    }

    /// Gives the new guards.
    fn hoist_invariants(&mut self, spine: &[NodeId]) -> Vec<NodeId> {
        let mut guards = Vec::new();
        for &node in spine {
            let (Op::Guard { expect, .. }, &[_, _, condition]) = (self.b.graph.op(node), self.b.graph.inputs(node))
            else {
                continue;
            };
            if self.b.graph.integer(condition).is_some() || !self.the_loop.is_invariant(self.b.graph, condition) {
                continue;
            }
            let trap = self.trap(Reason::LoopInvariant, LEAST_TRIPS_TO_HOIST);
            let Some(trap) = trap.filter(|_| self.b.graph.spend_fuel("hoisted guard", node)) else { break };
            self.report.decide(Site::of(self.b.graph, node), "hoisted", "its condition is the same in every round");
            let guard = self.before_loop(|b| b.guard(condition, expect, trap));
            move_dependents(self.b.graph, self.b.world, node, guard, condition, expect);
            self.settle(node, expect);
            guards.push(guard);
        }
        guards
    }

    /// Makes sure that the counter does not wrap, and gives it its range.
    fn bound(&mut self, counter: &Counter) -> bool {
        let operands: SmallVec<[_; 3]> = counter.unsafe_operands(self.b.graph).collect();
        let trap = self.trap(Reason::LoopRange, LEAST_TRIPS_FOR_RANGES);
        if !operands.is_empty() && trap.is_none() || !self.b.graph.spend_fuel("counted loop", counter.phi) {
            return false;
        }
        for ((Use { user, slot }, range), trap) in operands.into_iter().zip(trap.iter().cycle()) {
            let value = self.b.graph.input(user, slot);
            let bounded = self.before_loop(|b| {
                let [low, high] = [range.low(), range.high()].map(|end| b.int(end as i32));
                for [less, greater] in [[value, low], [high, value]] {
                    let is_outside = b.compare(Cond::Lt, less, greater);
                    b.guard(is_outside, false, *trap);
                }
                b.cast(value, Type::Int(range))
            });
            self.b.graph.set_input(user, slot, bounded);
        }
        let range = Type::Int(counter.range(self.b.graph));
        self.b.narrow(counter.phi, &range);
        true
    }

    /// `nodes` are passed in every round that the counter's test lets begin.
    fn remove_range_checks(&mut self, counter: &Counter, nodes: impl Iterator<Item = NodeId>) {
        let trap = self.trap(Reason::LoopRange, LEAST_TRIPS_FOR_RANGES);
        let (mut ends, mut violations) = (None, Vec::new());
        for node in nodes {
            let graph = &*self.b.graph;
            let (Op::Guard { expect: true, .. }, &[_, _, condition]) = (graph.op(node), graph.inputs(node)) else {
                continue;
            };
            let (Op::Cmp(Cond::Below), &[index, length]) = (graph.op(condition), graph.inputs(condition)) else {
                continue;
            };
            if graph.kind(index) != Kind::Int || !self.the_loop.is_invariant(graph, length) {
                continue;
            }
            let (is_empty, [first, last]) = *ends.get_or_insert_with(|| self.ends(counter));
            let Some(at_ends) = self.index_at(index, counter.phi, [first, last], MAX_INDEX_DEPTH, true) else {
                continue;
            };
            let own = self.violations(at_ends, length, counter.direction);
            if (own.is_empty() || trap.is_some()) && self.b.graph.spend_fuel("range check", node) {
                self.report.decide(Site::of(self.b.graph, node), "eliminated", "the counter keeps the index in range");
                self.settle(node, true);
                violations.extend(own.into_iter().map(|violation| (is_empty, violation)));
            }
        }
        let (Some(trap), Some(&(is_empty, _))) = (trap, violations.first()) else { return };
        violations.sort_unstable();
        violations.dedup();
        self.before_loop(|b| {
            let entered = b.branch(is_empty, Probability::new(0.01));
            let skipped = std::mem::replace(&mut b.control, entered);
            violations.into_iter().for_each(|(_, violation)| _ = b.guard(violation, false, trap));
            b.merge(&[skipped, b.control]);
        });
    }

    fn wide(&mut self, value: NodeId) -> NodeId {
        self.b.pure(Op::Convert(Kind::Long), &[value])
    }

    /// Whether no round begins, and else as longs the counter in the first round and a bound on it in the last.
    fn ends(&mut self, counter: &Counter) -> (NodeId, [NodeId; 2]) {
        let [first, limit] =
            [counter.start(), counter.limit].map(|edge| self.wide(self.b.graph.input(edge.user, edge.slot)));
        let (b, direction) = (&mut *self.b, counter.direction);
        let mut last = b.with_constant(Op::Add, limit, -counter.offset - direction * i64::from(!counter.is_inclusive));
        let [low, high] = if direction == 1 { [first, last] } else { [last, first] };
        let is_empty = b.compare(Cond::Lt, high, low);
        if let (step @ 2.., same) = counter.step(b.graph)
            && step == same
        {
            let distance = b.pure(Op::Sub, &[high, low]);
            // The distance matters only where it is not negative.
            let (distance, step) = (b.with_constant(Op::And, distance, 0xffff_ffff), b.long(step));
            let unused = b.pure(Op::Rem, &[NodeId::START, distance, step]);
            last = b.pure(if direction == 1 { Op::Sub } else { Op::Add }, &[last, unused]);
        }
        (is_empty, [first, last])
    }

    /// An index that is linear in `phi`, computed in longs for both its ends, with the sign of its slope or else 0.
    /// With one multiplication at most, nothing wraps; and where both ends fit an int, so do all between.
    fn index_at(&mut self, index: NodeId, phi: NodeId, ends: [NodeId; 2], depth: u32, may_scale: bool) -> Option<Line> {
        let graph = &*self.b.graph;
        let index = graph.uncast(index);
        if index == phi {
            return Some((ends, 1));
        }
        let (op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl), &[x, y], 1..) =
            (graph.op(index), graph.inputs(index), depth)
        else {
            return None;
        };
        let is_on_left = self.the_loop.is_invariant(graph, y);
        let (inner, other) = if is_on_left { (x, y) } else { (y, x) };
        let (scales, constant) = (matches!(op, Op::Mul | Op::Shl), graph.integer(y));
        if !self.the_loop.is_invariant(graph, other)
            || scales && !may_scale
            || op == Op::Shl && !matches!(constant, Some(0..28))
        {
            return None;
        }
        // A sum under a product could reach past 2^32, and the product past 2^63.
        let depth = if op == Op::Mul && constant.is_none_or(|factor| factor.abs() >= 1 << 28) { 0 } else { depth - 1 };
        let (inner, slope) = self.index_at(inner, phi, ends, depth, may_scale && !scales)?;
        let other = if op == Op::Shl { other } else { self.wide(other) };
        let slope = match op {
            Op::Sub if !is_on_left => -slope,
            Op::Mul => slope * constant.map_or(0, i64::signum),
            _ => slope,
        };
        Some((inner.map(|end| self.b.pure(op, &if is_on_left { [end, other] } else { [other, end] })), slope))
    }

    /// The conditions under which an end is out of range, but for those that cannot hold.
    fn violations(&mut self, ([first, last], slope): Line, length: NodeId, direction: i64) -> SmallVec<[NodeId; 4]> {
        let (lows, highs) = match slope * direction {
            1 => (&[first][..], &[last][..]),
            -1 => (&[last][..], &[first][..]),
            _ => (&[first, last][..], &[first, last][..]),
        };
        let (zero, wide_length) = (self.b.long(0), self.wide(length));
        let mut violations: SmallVec<[_; 4]> = lows.iter().map(|&low| self.b.compare(Cond::Lt, low, zero)).collect();
        for &high in highs {
            let graph = &*self.b.graph;
            let is_length = |wide: NodeId| {
                graph.op(wide) == Op::Convert(Kind::Long) && is_same_term(graph, graph.input(wide, 0), length)
            };
            if !matches!(graph.split_offset(high), (Some(base), ..0) if is_length(base)) {
                let fits = self.b.compare(Cond::Lt, high, wide_length);
                violations.push(self.b.with_constant(Op::Xor, fits, 1));
            }
        }
        violations.retain(|violation| self.b.graph.integer(*violation) != Some(0));
        violations
    }
}

/// The ends of an index, and the sign of its slope if that is known.
type Line = ([NodeId; 2], i64);

/// A part of the state of the loop at `head`, as it is at the entry. Its depth is that of inlining and virtual objects.
fn at_entry(graph: &mut Graph, head: NodeId, part: NodeId, made: &mut FxHashMap<NodeId, NodeId>) -> NodeId {
    match part.get().map(|part| graph.op(graph.uncast(part))) {
        Some(Op::Phi(_)) if graph.input(graph.uncast(part), 0) == head => graph.input(graph.uncast(part), slot::ENTRY),
        Some(op) if op.is(Flags::VIRTUAL) => made.get(&part).copied().unwrap_or_else(|| {
            let mut inputs = SmallVec::<[NodeId; 24]>::from_slice(graph.inputs(part));
            inputs.iter_mut().for_each(|input| *input = at_entry(graph, head, *input, made));
            let copy = if *inputs == *graph.inputs(part) { part } else { graph.clone_with(part, &inputs) };
            *made.entry(part).or_insert(copy)
        }),
        _ => part,
    }
}
