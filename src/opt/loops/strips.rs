//! Takes the poll out of a counted loop, by running it in strips with a poll between them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Loop;
use super::counters::Counter;
use crate::analysis::{BlockId, Cfg};
use crate::ir::{Builder, NodeId, Op, Probability, Role, Type, slot};

/// The most rounds between two polls.
const STRIP_ROUNDS: i64 = 2048;
/// With fewer rounds for each entry, a poll in each costs less than working out a strip.
const LEAST_TRIPS: f64 = 12.0;

/// Bounds the rounds of an innermost loop without a poll in it, and says how, if that is possible and pays.
pub(super) fn bound_rounds(b: &mut Builder<'_>, cfg: &Cfg, header: BlockId) -> Option<&'static str> {
    let the_loop = Loop { cfg, header, homes: &FxHashMap::default() };
    let is_innermost = cfg.own_blocks(header).all(|block| !cfg.is_loop_header(block));
    let counter = is_innermost.then(|| Counter::find(b.graph, the_loop)).flatten()?;
    if counter.unsafe_operands(b.graph).next().is_some() {
        return None;
    }
    let (range, distance) = (counter.range(b.graph), STRIP_ROUNDS * counter.step(b.graph).0);
    if range.high() - range.low() <= distance {
        return b.graph.spend_fuel("no poll", counter.phi).then_some("the loop is short");
    }
    // The poll goes on from the header's state, so nothing may have happened since.
    let before_test = cfg.fixed_nodes(header)[1..].iter().take_while(|&&node| node != counter.tester);
    let is_first = cfg[header].tail == counter.tester
        && counter.tester != counter.passed
        && before_test.into_iter().all(|&node| matches!(b.graph.op(node), Op::Guard { .. }));
    let exit = b.graph.projections(counter.tester).find(|&way| way != counter.passed).filter(|_| is_first)?;
    let stress = b.graph.stress(("strips", exit)).map(|mut random| counter.offset.abs() + random.i64(1..20));
    let pays = the_loop.trips() >= LEAST_TRIPS || stress.is_some();
    let state = b.graph.state_of(the_loop.head()).filter(|_| pays && !the_loop.contains(cfg.block_of(exit)))?;
    b.graph.spend_fuel("strip mining", counter.phi).then(|| {
        mine(b, &counter, exit, state, stress.unwrap_or(distance.min(1 << 30)));
        "the loop runs in strips, with a poll between them"
    })
}

fn mine(b: &mut Builder<'_>, counter: &Counter, exit: NodeId, state: NodeId, distance: i64) {
    let graph = &mut *b.graph;
    let (head, condition) = (graph.input(counter.phi, 0), counter.limit.user);
    let outer = graph.add(Op::Loop, &[NodeId::NONE, graph.input(head, slot::ENTRY), NodeId::NONE], Type::Void);
    graph.set_input(head, slot::ENTRY, outer);
    for phi in graph.phis(head).collect::<SmallVec<[_; 8]>>() {
        let carried = graph.clone_with(phi, &[outer, graph.input(phi, slot::ENTRY), phi]);
        graph.set_input(phi, slot::ENTRY, carried);
    }

    // The end of the strip stops at the end of the type.
    let (nearer, edge) = if counter.direction == 1 { (Op::Min, i32::MAX) } else { (Op::Max, i32::MIN) };
    let (start, distance) = (graph.input(counter.phi, slot::ENTRY), distance * counter.direction);
    let start = b.with_constant(nearer, start, i64::from(edge) - distance);
    let end = b.with_constant(Op::Add, start, distance);
    let mut operands = [0, 1].map(|slot| b.graph.input(condition, slot));
    operands[counter.limit.slot] = b.pure(nearer, &[end, operands[counter.limit.slot]]);
    let in_strip = b.pure(b.graph.op(condition), &operands);
    b.graph.set_input(counter.tester, 1, in_strip);

    // What stood behind the old exit relies on the old test.
    let goes_on = if counter.is_inclusive { b.with_constant(Op::Xor, condition, 1) } else { condition };
    let dependents: SmallVec<[_; 8]> = b.graph.uses(exit).filter(|&edge| b.graph.role(edge) != Role::Value).collect();
    b.control = exit;
    let done = b.branch(goes_on, Probability::RARE);
    let poll = b.append(Op::Poll, &[state]);
    b.graph.set_input(outer, slot::BACK, poll);
    dependents.into_iter().for_each(|edge| b.graph.set_input(edge.user, edge.slot, done));
    b.control = NodeId::NONE;
}
