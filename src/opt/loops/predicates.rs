//! Checks before a counted loop what each of its rounds would check: that the counter does not wrap, and that indices
//! are in range.

use smallvec::SmallVec;

use super::counters::{Counter, Induction, operand};
use super::entry::Entry;
use super::ranges::{Last, Ranges, Violations};
use super::{Loop, Test};
use crate::analysis::{BlockId, Cfg};
use crate::host::{Reason, Trap};
use crate::ir::{Builder, Cond, Graph, NodeId, Op, Probability, Stage, Type};
use crate::report::{Report, Site};

/// With fewer rounds than these for each entry, guards before the loop save nothing.
pub(super) const LEAST_TRIPS_FOR_RANGES: f64 = 4.0;
/// A check that fewer of the rounds make is not worth a bet, and neither is one behind more branches.
const LEAST_SHARE: f64 = 0.1;
const MAX_BRANCHES: usize = 16;

struct Predication<'p, 'a> {
    b: &'p mut Builder<'a>,
    report: &'p mut Report,
    entry: Entry<'p>,
    restates: bool,
    /// What must be false for the checks that were removed, and whether only if the counter lets a round begin.
    violations: Vec<(bool, NodeId, Trap)>,
}

/// Removes checks from loops. If it `restates` them, they stay as assertions.
pub fn predicate_loops(b: &mut Builder<'_>, restates: bool, report: &mut Report) {
    if b.graph.stage == Stage::Parsed || b.graph.loops().next().is_none() {
        return;
    }
    let cfg = Cfg::of(b.graph);
    // Outer loops come first, so that inner ones see the ranges of their counters.
    for header in cfg.blocks().filter(|&block| cfg.is_loop_header(block)) {
        let the_loop = Loop::new(&cfg, header);
        b.graph.position = b.graph.position_of(the_loop.head());
        let mut pass = Predication { b, report, entry: Entry::of(the_loop), restates, violations: Vec::new() };
        let counter = Counter::find(pass.b.graph, the_loop).filter(|counter| pass.bound(counter));
        for block in the_loop.own_blocks() {
            cfg.fixed_nodes(block).iter().for_each(|&node| _ = pass.remove_check(counter, node, block));
        }
        pass.guard_violations(counter);
    }
}

/// Whether to bet that a check in `block`, which some rounds skip, would pass in all of them. A branch on an invariant
/// or an induction variable is probably there because it would not.
pub(super) fn is_likely(graph: &Graph, the_loop: Loop<'_>, block: BlockId) -> bool {
    let cfg = the_loop.cfg;
    let is_steered = |test: Test| {
        let is_induction = |&operand: &NodeId| {
            let base = operand.get().and_then(|operand| graph.split_offset(operand).0);
            base.is_some_and(|base| Induction::of(graph, the_loop, graph.uncast(base)).is_some())
        };
        the_loop.is_invariant(graph, test.condition)
            || matches!(graph.op(test.condition), Op::Cmp(_)) && graph.inputs(test.condition).iter().any(is_induction)
    };
    let branches = the_loop.dominators(block).take_while(|&above| !the_loop.always_passes(above)).enumerate();
    let is_free = |(count, above): (usize, BlockId)| {
        count < MAX_BRANCHES && !Test::passed_at(graph, cfg[above].head).is_some_and(is_steered)
    };
    the_loop.share_of(block) >= LEAST_SHARE && branches.into_iter().all(is_free) && is_tight(graph, the_loop)
}

/// Whether a loop is small and calls nothing, so that a check is a real part of its cost.
fn is_tight(graph: &Graph, the_loop: Loop<'_>) -> bool {
    const MAX_NODES: usize = 100;
    the_loop.nodes().len() <= MAX_NODES && the_loop.nodes().iter().all(|&node| graph.call_site(node).is_none())
}

/// Takes out a guard that cannot fail.
pub(super) fn eliminate(b: &mut Builder<'_>, guard: Test, restates: bool) {
    guard.settle(b, true);
    if restates {
        let holds = b.with_constant(Op::Xor, guard.condition, (!guard.truth).into());
        b.insert_after(guard.passed, |b| b.append(Op::OpaqueInitializedAssertionPredicate, &[holds]));
    }
}

impl Predication<'_, '_> {
    /// Makes sure that the counter does not wrap, and gives it its range.
    fn bound(&mut self, counter: &Counter) -> bool {
        let operands: SmallVec<_, 3> = counter.unsafe_operands(self.b.graph).collect();
        let trap = self.entry.bet(self.b, Reason::LoopCounter, LEAST_TRIPS_FOR_RANGES);
        if !operands.is_empty() && trap.is_none() || !self.b.graph.spend_fuel("counted loop", counter.phi) {
            return false;
        }
        for ((edge, range), trap) in operands.into_iter().zip(trap.iter().cycle()) {
            let value = operand(self.b.graph, edge);
            let bounded = self.entry.check(self.b, |b| {
                let [low, high] = [range.low(), range.high()].map(|end| b.integer(range.kind(), end));
                for [less, greater] in [[value, low], [high, value]] {
                    let is_outside = b.compare(Cond::Lt, less, greater);
                    b.guard(is_outside, false, *trap);
                }
                b.cast(value, Type::Int(range))
            });
            self.b.graph.set_input(edge.user, edge.slot, bounded);
        }
        let range = Type::Int(counter.range(self.b.graph));
        self.b.narrow(counter.phi, &range);
        true
    }

    fn remove_check(&mut self, counter: Option<Counter>, node: NodeId, block: BlockId) -> Option<()> {
        let (graph, the_loop) = (&*self.b.graph, self.entry.the_loop);
        let guard = Test::passed_at(graph, node).filter(Test::is_guard)?;
        let by_counter = counter.and_then(|counter| self.by_counter(counter, guard));
        let is_by_counter = by_counter.is_some();
        let (violations, needs_round) = by_counter.or_else(|| Some((self.by_mask(guard)?, false)))?;
        let is_sure = is_by_counter && the_loop.always_passes(block);
        let trap = self.entry.bet(
            self.b,
            if is_sure { Reason::LoopRange } else { Reason::LoopLikely },
            LEAST_TRIPS_FOR_RANGES,
        );
        let may_bet = || trap.is_some() && (is_sure || is_likely(self.b.graph, the_loop, block));
        if !violations.is_empty() && !may_bet() || !self.b.graph.spend_fuel("range check", node) {
            return None;
        }
        let reason =
            if is_by_counter { "the counter keeps the index in range" } else { "a mask keeps the index in range" };
        self.report.decide(Site::of(self.b.graph, node), "eliminated", reason);
        self.violations.extend(violations.into_iter().filter_map(|violation| Some((needs_round, violation, trap?))));
        eliminate(self.b, guard, self.restates);
        Some(())
    }

    /// A bound on the counter is often proof enough, and else its last value makes the better bet.
    fn by_counter(&mut self, counter: Counter, guard: Test) -> Option<(Violations, bool)> {
        let (step, the_loop) = (counter.constant_step(self.b.graph), self.entry.the_loop);
        let mut violations = |last: Last| Ranges { b: self.b, the_loop, counter, last }.violations(guard);
        if !counter.guards(the_loop, guard.tester) {
            return violations(Last::Failing).filter(|_| guard.tester != counter.test.tester);
        }
        let loose = violations(Last::Bound);
        let is_enough = step == Some(1) || loose.as_ref().is_some_and(|(loose, _)| step.is_none() || loose.is_empty());
        if is_enough { loose } else { violations(Last::Passing) }
    }

    /// An index that was masked or shifted down is probably meant for a table with room for all its values.
    fn by_mask(&mut self, guard: Test) -> Option<Violations> {
        let (graph, the_loop) = (&*self.b.graph, self.entry.the_loop);
        let (Op::Cmp(Cond::Below), &[index, length], true) =
            (graph.op(guard.condition), graph.inputs(guard.condition), guard.truth)
        else {
            return None;
        };
        let ty = *graph.ty(index).as_int().filter(|_| the_loop.is_invariant(graph, length))?;
        let greatest = match graph.op(index) {
            Op::And => *graph.inputs(index).iter().find(|&&mask| the_loop.is_invariant(graph, mask))?,
            Op::Ushr | Op::Shr if ty.low() >= 0 && ty.high() <= u8::MAX.into() => self.b.integer(ty.kind(), ty.high()),
            _ => return None,
        };
        // A constant with that many bits widens a char or clears a sign.
        if self.b.graph.integer(greatest).is_some_and(|mask| !(0..u16::MAX.into()).contains(&mask)) {
            return None;
        }
        let fits = self.b.compare(Cond::Below, greatest, length);
        let violation = self.b.with_constant(Op::Xor, fits, 1);
        self.b.graph.integer(violation).is_none().then(|| [violation].into_iter().collect())
    }

    fn guard_violations(&mut self, counter: Option<Counter>) {
        let mut violations = std::mem::take(&mut self.violations);
        if violations.is_empty() {
            return;
        }
        violations.sort_by_key(|&(needs_round, violation, _)| (needs_round, violation));
        violations.dedup_by_key(|&mut (_, violation, _)| violation);
        let (always, by_counter) = violations.split_at(violations.partition_point(|&(needs_round, ..)| !needs_round));
        let guard = |b: &mut Builder<'_>, violations: &[(bool, NodeId, Trap)]| {
            violations.iter().for_each(|&(_, violation, trap)| _ = b.guard(violation, false, trap));
        };
        self.entry.check(self.b, |b| {
            guard(b, always);
            if let Some(counter) = counter.filter(|_| !by_counter.is_empty()) {
                let is_entered = counter.is_entered(b);
                let skipped = b.branch(is_entered, Probability::new(0.99));
                guard(b, by_counter);
                b.merge(&[skipped, b.control]);
            }
        });
    }
}
