//! Puts before a small counted loop one that runs several of its rounds for each test.

use super::copies::{Body, copy_of};
use super::counters::{Counter, expect_trips};
use super::{Loop, for_innermost_loops};
use crate::ir::{Builder, Op, Stage};
use crate::report::{Report, Site};

/// The most rounds for each test, and their size in all.
const MAX_ROUNDS: usize = 8;
const MAX_SIZE: usize = 56;
/// The new loop must itself have so many trips, and run so often for each call of the method.
const LEAST_TRIPS: usize = 6;

/// Unrolls the innermost loops that are small and have many trips.
pub fn unroll_loops(b: &mut Builder<'_>, report: &mut Report) {
    if b.graph.stage > Stage::Parsed {
        for_innermost_loops(b, |b, the_loop| unroll(b, the_loop, report).is_some());
    }
}

fn unroll(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let (graph, head) = (&*b.graph, the_loop.head());
    let trips = match graph.stress(("unrolling", head)) {
        Some(mut random) => random.usize(..2 * MAX_ROUNDS * LEAST_TRIPS),
        None => the_loop.trips().min(the_loop.cfg[the_loop.header].frequency) as usize,
    };
    (trips >= 2 * LEAST_TRIPS).then_some(())?;
    let counter = Counter::find_safe(graph, the_loop)?;
    let (exit, step) =
        (counter.clean_exit(graph, the_loop)?, counter.constant_step(graph).filter(|&step| step < 1 << 16)?);
    let body = Body::of(graph, the_loop, MAX_SIZE / 2)?;
    let rounds = 1 << MAX_ROUNDS.min(MAX_SIZE / body.size).min(trips / LEAST_TRIPS).ilog2();
    // What stands for an allocation or a copy is far larger than it looks.
    let is_plain =
        the_loop.nodes().iter().all(|&node| !graph.may_safepoint(node) && !matches!(graph.op(node), Op::ArrayCopy(_)));
    (is_plain && b.graph.spend_fuel("unrolling", head)).then_some(())?;
    report.decide(Site::of(b.graph, head), "unrolled", "it is small, and has many rounds");

    // The end comes so many steps earlier, but not before the first value of its type.
    let distance = (rounds as i64 - 1) * step * counter.direction;
    let (end, earliest) = (counter.end(b), b.integer(counter.kind, -1 - counter.edge() + distance));
    let end = counter.pick(b, true, end, earliest);
    let end = b.with_constant(Op::Sub, end, distance);
    let mut copies = body.put_in_front(b, &counter, exit, end, rounds);
    let test = copy_of(b.graph, &mut copies[0], counter.test);
    expect_trips(b.graph, test, the_loop.trips() / rounds as f64);
    expect_trips(b.graph, counter.test, rounds as f64 / 2.0 + 0.5);
    Some(())
}
