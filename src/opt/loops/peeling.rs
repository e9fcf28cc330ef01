//! Copies the first rounds of a loop to before it: all of a short one, or one that settles something for the others.

use super::copies::{Body, copy_of};
use super::counters::{Counter, operand};
use super::entry::Entry;
use super::{Loop, for_innermost_loops};
use crate::host::Reason;
use crate::ir::{Builder, Graph, NodeId, Op, Role, Stage, Use, slot};
use crate::opt::conditions::move_dependents;
use crate::opt::states::rejoin_states;
use crate::report::{Report, Site};

/// The most rounds of a loop that is replaced by them, and their size in all, which a hot inner loop may double.
const MAX_SHORT_ROUNDS: i64 = 8;
const MAX_SHORT_SIZE: usize = 200;
const HOT_FREQUENCY: f64 = 100.0;
/// A loop that is entered in fewer of the method's calls stays as it is.
const LEAST_FREQUENCY: f64 = 0.05;
/// The largest loop whose first round is copied, and the fewest trips with which that pays.
const MAX_PEELED_SIZE: usize = 80;
const LEAST_TRIPS: f64 = 8.0;
/// The same where it saves allocations.
const MAX_SIZE_FOR_OBJECTS: usize = 200;
const LEAST_TRIPS_FOR_OBJECTS: f64 = 2.5;

/// Unrolls the loops that have a few rounds, known in number. Says whether there were any.
pub fn unroll_short_loops(b: &mut Builder<'_>, report: &mut Report) -> bool {
    copy_rounds(b, report, unroll)
}

/// Peels the loops that start with an object which exists, and make a new one for each further round. Escape analysis
/// can then keep all but the first virtual.
pub fn peel_first_objects(b: &mut Builder<'_>, report: &mut Report) {
    if b.graph.stage == Stage::Parsed && !b.graph.macro_nodes().is_empty() {
        copy_rounds(b, report, peel_for_object);
    }
}

fn copy_rounds(
    b: &mut Builder<'_>,
    report: &mut Report,
    copy: fn(&mut Builder<'_>, Loop<'_>, &mut Report) -> Option<()>,
) -> bool {
    let has_changed = for_innermost_loops(b, |b, the_loop| copy(b, the_loop, report).is_some());
    if has_changed && b.graph.stage == Stage::Parsed {
        rejoin_states(b);
    }
    has_changed
}

fn peel_for_object(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let (graph, head) = (&*b.graph, the_loop.head());
    let is_new = |value: NodeId| {
        let node = graph.uncast(value);
        matches!(graph.op(node), Op::Allocate(_)) || graph.is_boxing_method(node) && graph.is_macro(node)
    };
    let is_in_loop =
        |node: NodeId| the_loop.cfg.position(node).is_some_and(|at| the_loop.contains(the_loop.cfg.block_at(at)));
    let stays_here = |object: NodeId| {
        let publishes = |edge: Use| graph.call_site(edge.user).is_some() || edge.slot == slot::STORED;
        !graph.uses(object).any(|edge| graph.role(edge) == Role::Value && is_in_loop(edge.user) && publishes(edge))
    };
    let is_renewed = |&phi: &NodeId| {
        let [first, next] = [slot::ENTRY, slot::BACK].map(|slot| graph.input(phi, slot));
        is_new(next) && !is_new(first) && is_in_loop(graph.uncast(next)) && [phi, next].into_iter().all(stays_here)
    };
    graph.phis(head).find(is_renewed).filter(|_| the_loop.is_hot(graph, LEAST_TRIPS_FOR_OBJECTS))?;
    let body = Body::with_calls(graph, the_loop, MAX_SIZE_FOR_OBJECTS);
    // Without a round, the old object would merge with the new ones after the loop.
    let first_test = the_loop.spine_tests(graph).into_iter().find(|test| !test.is_guard());
    let bet = first_test.zip(Entry::of(the_loop).bet(b, Reason::EmptyLoop, LEAST_TRIPS_FOR_OBJECTS));
    let mut body = body.filter(|_| b.graph.spend_fuel("peeling", head))?;
    report.decide(Site::of(b.graph, head), "peeled", "its other rounds work on new objects");
    body.keep_state(b);
    let (mut copy, next) = body.copy_round(b.graph, &body.entry(b.graph));
    body.enter_from(b.graph, &next);
    if let Some((test, trap)) = bet {
        let test = copy_of(b.graph, &mut copy, test);
        b.insert_after(b.graph.input(test.tester, slot::CONTROL), |b| b.guard(test.condition, test.truth, trap));
        test.settle(b, true);
    }
    Some(())
}

fn unroll(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let counter = Counter::find_safe(b.graph, the_loop).filter(|counter| !counter.test.is_guard())?;
    let (start, limit) = (b.graph.integer(counter.start(b.graph))?, b.graph.integer(operand(b.graph, counter.limit))?);
    let distance = limit.checked_sub(start + counter.offset)?.checked_mul(counter.direction)?;
    let distance = distance.checked_sub(counter.test.truth.into())?;
    let rounds = distance.div_euclid(counter.constant_step(b.graph)?).clamp(-1, MAX_SHORT_ROUNDS) + 1;
    let is_warm = the_loop.cfg[the_loop.header].frequency >= LEAST_FREQUENCY * the_loop.trips();
    (rounds <= MAX_SHORT_ROUNDS && is_warm).then_some(())?;
    let room = MAX_SHORT_SIZE << u32::from(the_loop.cfg[the_loop.header].frequency >= HOT_FREQUENCY);
    let body = Body::of(b.graph, the_loop, room / (rounds as usize).max(1));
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
