//! Removes range checks without a bet: a copy of the loop runs just the rounds in which they pass. The loop itself runs
//! those after them, and another copy any before.

use smallvec::SmallVec;

use super::affine::Affine;
use super::copies::{Body, copy_of};
use super::counters::{Counter, expect_trips};
use super::predicates::eliminate;
use super::{Loop, Test, for_innermost_loops};
use crate::host::Kind;
use crate::ir::{Builder, Cond, Graph, NodeId, Op, Stage};
use crate::report::{Report, Site};

/// The largest loop that is copied, and the fewest trips with which that pays.
const MAX_SIZE: usize = 80;
const LEAST_TRIPS: f64 = 24.0;
/// The trips that are expected of the loops with checks.
const FEW_TRIPS: f64 = 2.0;

/// A check of the counter plus an invariant.
struct Check {
    guard: Test,
    offset: Affine,
    length: NodeId,
}

/// Splits the loops that still have such checks. If it `restates` them, they stay as assertions.
pub fn split_ranges(b: &mut Builder<'_>, restates: bool, report: &mut Report) {
    if b.graph.stage > Stage::Parsed {
        for_innermost_loops(b, |b, the_loop| split(b, the_loop, restates, report).is_some());
    }
}

fn check(graph: &Graph, the_loop: Loop<'_>, counter: &Counter, node: NodeId) -> Option<Check> {
    let guard =
        Test::passed_at(graph, node).filter(|test| test.is_guard() && test.truth && counter.guards(the_loop, node))?;
    let (Op::Cmp(Cond::Below), &[index, length]) = (graph.op(guard.condition), graph.inputs(guard.condition)) else {
        return None;
    };
    graph
        .ty(length)
        .as_int()
        .filter(|ty| ty.kind() == Kind::Int && ty.low() >= 0 && the_loop.is_invariant(graph, length))?;
    let mut offset = Affine::of(graph, the_loop, index)?;
    offset.terms.remove(offset.terms.iter().position(|&term| term == (counter.phi, 1))?);
    offset.terms.iter().all(|&(term, _)| !the_loop.is_own_phi(graph, term)).then_some(Check { guard, offset, length })
}

fn split(b: &mut Builder<'_>, the_loop: Loop<'_>, restates: bool, report: &mut Report) -> Option<()> {
    let graph = &*b.graph;
    the_loop.is_hot(graph, LEAST_TRIPS).then_some(())?;
    let counter = Counter::find_safe(graph, the_loop).filter(|counter| counter.kind == Kind::Int)?;
    let exit = counter.clean_exit(graph, the_loop)?;
    let counted = the_loop.own_blocks().filter(|&block| the_loop.share_of(block) >= 0.25);
    let nodes = counted.flat_map(|block| the_loop.cfg.fixed_nodes(block));
    let checks: SmallVec<_, 4> = nodes.filter_map(|&node| check(graph, the_loop, &counter, node)).collect();
    checks.first()?;
    let body =
        Body::of(graph, the_loop, MAX_SIZE).filter(|_| b.graph.spend_fuel("range splitting", the_loop.head()))?;

    // As longs, and in terms of the tested sum: its first value with which a check passes, and the first after those.
    let (end, is_up) = (counter.end(b), counter.direction == 1);
    let (far_end, near_edge) = (b.converted(end, Kind::Long), b.long(-1 - counter.edge()));
    let [mut safe_start, mut safe_end] = [near_edge, far_end];
    for check in &checks {
        let [offset, length] = [check.offset.at_entry(b, the_loop), check.length].map(|x| b.converted(x, Kind::Long));
        let zero = b.long(counter.offset - i64::from(!is_up));
        let low = b.pure(Op::Sub, &[zero, offset]);
        let high = b.pure(Op::Add, &[low, length]);
        let [start, end] = if is_up { [low, high] } else { [high, low] };
        (safe_start, safe_end) = (counter.pick(b, true, safe_start, start), counter.pick(b, false, safe_end, end));
    }
    let [first_end, second_end] =
        [counter.pick(b, false, safe_start, far_end), counter.pick(b, true, safe_end, near_edge)]
            .map(|end| b.converted(end, Kind::Int));

    let needs_first = counter.passes(b, counter.start(b.graph), first_end);
    if b.graph.integer(needs_first) != Some(0) {
        let mut copies = body.put_in_front(b, &counter, exit, first_end, 1);
        let test = copy_of(b.graph, &mut copies[0], counter.test);
        expect_trips(b.graph, test, FEW_TRIPS);
    }
    let mut copies = body.put_in_front(b, &counter, exit, second_end, 1);
    for check in checks {
        report.decide(
            Site::of(b.graph, check.guard.tester),
            "eliminated",
            "the rounds in range have a loop of their own",
        );
        let guard = copy_of(b.graph, &mut copies[0], check.guard);
        eliminate(b, guard, restates);
    }
    expect_trips(b.graph, counter.test, FEW_TRIPS);
    Some(())
}
