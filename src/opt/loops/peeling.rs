//! Copies the first rounds of a loop to before it: all of a short one, or one that settles something for the others.

use super::copies::Body;
use super::counters::{Counter, operand};
use super::{Loop, for_innermost_loops};
use crate::ir::{Builder, Graph, NodeId, Op, Stage, slot};
use crate::opt::conditions::move_dependents;
use crate::opt::states::rejoin_states;
use crate::report::{Report, Site};

/// The most rounds of a loop that is replaced by them, and their size in all.
const MAX_SHORT_ROUNDS: i64 = 8;
const MAX_SHORT_SIZE: usize = 200;
/// A loop that is entered in fewer of the method's calls stays as it is.
const LEAST_FREQUENCY: f64 = 0.05;
/// The largest loop whose first round is copied, and the fewest trips with which that pays.
const MAX_PEELED_SIZE: usize = 80;
const LEAST_TRIPS: f64 = 8.0;

/// Unrolls the loops that have a few rounds, known in number. Says whether there were any.
pub fn unroll_short_loops(b: &mut Builder<'_>, report: &mut Report) -> bool {
    let has_changed = for_innermost_loops(b, |b, the_loop| unroll(b, the_loop, report).is_some());
    if has_changed && b.graph.stage == Stage::Parsed {
        rejoin_states(b);
    }
    has_changed
}

fn unroll(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let counter = Counter::find_safe(b.graph, the_loop).filter(|counter| !counter.test.is_guard())?;
    let (start, limit) = (b.graph.integer(counter.start(b.graph))?, b.graph.integer(operand(b.graph, counter.limit))?);
    let distance = limit.checked_sub(start + counter.offset)?.checked_mul(counter.direction)?;
    let distance = distance.checked_sub(counter.test.truth.into())?;
    let rounds = distance.div_euclid(counter.constant_step(b.graph)?).clamp(-1, MAX_SHORT_ROUNDS) + 1;
    let is_warm = the_loop.cfg[the_loop.header].frequency >= LEAST_FREQUENCY * the_loop.trips();
    (rounds <= MAX_SHORT_ROUNDS && is_warm).then_some(())?;
    let body = Body::of(b.graph, the_loop, MAX_SHORT_SIZE / (rounds as usize).max(1));
    let mut body = body.filter(|_| b.graph.spend_fuel("full unrolling", the_loop.head()))?;
    report.decide(Site::of(b.graph, the_loop.head()), "unrolled", "it has a few rounds, known in number");
    body.keep_state(b);
    let start = (0..rounds).fold(body.entry(b.graph), |start, _| body.copy_round(b.graph, &start).1);
    body.enter_from(b.graph, &start);
    counter.test.settle(b, false);
    Some(())
}

/// Peels the loops with a test that needs to be made only once, or a phi that changes only once. Says whether there
/// were any.
pub fn peel_loops(b: &mut Builder<'_>, report: &mut Report) -> bool {
    b.graph.stage > Stage::Parsed && for_innermost_loops(b, |b, the_loop| peel(b, the_loop, report).is_some())
}

fn peel(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let (graph, head) = (&*b.graph, the_loop.head());
    the_loop.is_hot(graph, LEAST_TRIPS).then_some(())?;
    let mut tests = the_loop.spine_tests(graph);
    tests.retain(|test| graph.integer(test.condition).is_none() && the_loop.is_invariant(graph, test.condition));
    let reason = match tests.is_empty() {
        false => "its first round settles a test for the others",
        true => graph.phis(head).any(|phi| is_flag(graph, phi)).then_some("a flag changes in its first round only")?,
    };
    let body = Body::of(graph, the_loop, MAX_PEELED_SIZE).filter(|_| b.graph.spend_fuel("peeling", head))?;
    report.decide(Site::of(b.graph, head), "peeled", reason);
    let (mut copy, next) = body.copy_round(b.graph, &body.entry(b.graph));
    body.enter_from(b.graph, &next);
    for test in tests {
        let proof = copy.of(b.graph, test.passed);
        move_dependents(b.graph, b.world, test.passed, proof, test.condition, test.truth);
        test.settle(b, true);
    }
    Some(())
}

/// Whether a phi is one constant in the first round, and another in all others.
fn is_flag(graph: &Graph, phi: NodeId) -> bool {
    let is_tested = |user: NodeId| matches!(graph.op(user), Op::If(_) | Op::Cmp(_) | Op::Select);
    [slot::ENTRY, slot::BACK].iter().all(|&slot| graph.integer(graph.input(phi, slot)).is_some())
        && graph.users(phi).any(is_tested)
}
