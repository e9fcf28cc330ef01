//! Bounds the rounds that a counted loop runs without a poll: by a guard, or by running it in strips.

use smallvec::SmallVec;

use super::Loop;
use super::counters::Counter;
use super::entry::Entry;
use crate::host::{Kind, Reason};
use crate::ir::{Builder, Graph, NodeId, Op, Probability, Role, Type, slot};

/// The most rounds between two polls.
pub(super) const STRIP_ROUNDS: u64 = 8192;
/// A loop with fewer trips is taken never to have so many.
const MOST_SHORT_TRIPS: f64 = 256.0;
/// The most by which strips are made longer.
const MAX_LENGTHENING: i64 = 16;

/// Bounds the rounds of an innermost loop by [`STRIP_ROUNDS`], and says how, if that is possible.
pub(super) fn bound_rounds(b: &mut Builder<'_>, the_loop: Loop<'_>, counter: &Counter) -> Option<&'static str> {
    let (mut entry, mut stress) = (Entry::of(the_loop), b.graph.stress(("strips", the_loop.head())));
    let is_short = stress.as_mut().map_or(the_loop.trips() < MOST_SHORT_TRIPS, |random| random.u8(..3) == 0);
    if let Some(trap) = entry.bet(b, Reason::LongLoop, 0.0).filter(|_| is_short) {
        b.graph.spend_fuel("short loop", counter.phi).then_some(())?;
        entry.check(b, |b| {
            let (distance, end) = (strip_distance(b, counter), counter.end(b));
            let furthest = advanced(b, counter, counter.start(b.graph), distance);
            let is_long = counter.is_before(b, furthest, end);
            b.guard(is_long, false, trap);
        });
        return Some("a guard makes sure that the loop is short");
    }
    // The poll goes on from the header's state, so nothing may have happened since.
    let (exit, state) = counter.clean_exit(b.graph, the_loop).zip(b.graph.state_of(the_loop.head()))?;
    b.graph.spend_fuel("strip mining", counter.phi).then(|| {
        let distance = match stress {
            Some(mut random) => {
                b.integer(counter.kind, (counter.offset.abs() + random.i64(1..300)) * counter.direction)
            }
            None => strip_distance(b, counter),
        };
        mine(b, counter, exit, state, distance);
        "the loop runs in strips, with a poll between them"
    })
}

/// How far the counter moves in a strip. Where that would not fit, a strip has fewer rounds.
fn strip_distance(b: &mut Builder<'_>, counter: &Counter) -> NodeId {
    let longest = (counter.edge() / 2 / MAX_LENGTHENING / STRIP_ROUNDS as i64).abs();
    let step = counter.step_value(b);
    let step = b.with_constant(if counter.kind == Kind::Long { Op::MinL } else { Op::Min }, step, longest);
    b.with_constant(Op::Mul, step, STRIP_ROUNDS as i64 * counter.direction)
}

/// `start + distance`, or else the last value of the type.
fn advanced(b: &mut Builder<'_>, counter: &Counter, start: NodeId, distance: NodeId) -> NodeId {
    let edge = b.integer(counter.kind, counter.edge());
    let latest = b.pure(Op::Sub, &[edge, distance]);
    let start = counter.pick(b, false, start, latest);
    b.pure(Op::Add, &[start, distance])
}

fn mine(b: &mut Builder<'_>, counter: &Counter, exit: NodeId, state: NodeId, distance: NodeId) {
    let graph = &mut *b.graph;
    let head = graph.input(counter.phi, 0);
    let outer = graph.add(Op::Loop, &[NodeId::NONE, graph.input(head, slot::ENTRY), NodeId::NONE], Type::Void);
    graph.set_input(head, slot::ENTRY, outer);
    for phi in graph.phis(head).collect::<SmallVec<_, 8>>() {
        let carried = graph.clone_with(phi, &[outer, graph.input(phi, slot::ENTRY), phi]);
        graph.set_input(phi, slot::ENTRY, carried);
    }

    let (distance, end) = (b.pure(Op::Opaque1, &[distance]), counter.end(b));
    let furthest = advanced(b, counter, counter.start(b.graph), distance);
    let strip_end = counter.pick(b, false, furthest, end);
    let [in_strip, goes_on] = [strip_end, end].map(|end| counter.passes(b, counter.phi, end));
    counter.test.replace(b, in_strip);

    // What stood behind the old exit relies on the old test.
    let dependents: SmallVec<_, 8> = b.graph.uses(exit).filter(|&edge| b.graph.role(edge) != Role::Value).collect();
    b.control = exit;
    let done = b.branch(goes_on, Probability::RARE);
    let poll = b.append(Op::OuterStripMinedLoop, &[state, distance]);
    b.graph.set_input(outer, slot::BACK, poll);
    dependents.into_iter().for_each(|edge| b.graph.set_input(edge.user, edge.slot, done));
    b.control = NodeId::NONE;
}

/// Makes the strips of a loop, if it has any, longer, as its rounds now take less time.
pub(super) fn lengthen(b: &mut Builder<'_>, the_loop: Loop<'_>, factor: i64) {
    let hidden = hidden_distance(b.graph, the_loop).filter(|_| b.graph.stress(()).is_none());
    if let Some(hidden) = hidden {
        let longer = b.with_constant(Op::Mul, b.graph.input(hidden, 0), factor.min(MAX_LENGTHENING));
        b.graph.set_input(hidden, 0, longer);
    }
}

fn hidden_distance(graph: &Graph, the_loop: Loop<'_>) -> Option<NodeId> {
    let cfg = the_loop.cfg;
    let poll = graph.input(cfg[cfg[cfg[the_loop.header].predecessors[0]].loop_header?].head, slot::BACK);
    (graph.op(poll) == Op::OuterStripMinedLoop)
        .then(|| graph.input(poll, 2))
        .filter(|&node| graph.op(node) == Op::Opaque1)
}
