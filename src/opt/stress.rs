//! Under stress, makes guards and polls leave for the interpreter although nothing is wrong, which tries their states.

use crate::host::{Action, Kind, Reason};
use crate::ir::{Builder, Cond, Flags, NodeId, Op, slot};

/// One in this many sites is chosen.
const SITE_ODDS: u32 = 5;
/// Each trap costs a recompilation, so only this many sites of one compilation are chosen.
const MAX_SITES: usize = 3;

/// Puts a guard before some nodes that have a state to go on from. Whether it fails follows from a number in that
/// state, so a run can be repeated. A site that has failed is left alone, and no other takes its place.
pub fn add_failing_guards(b: &mut Builder<'_>) {
    if b.graph.stress(()).is_none() || !b.graph.request.speculate {
        return;
    }
    let can_fail = |op: Op| op == Op::Poll || op.is(Flags::TAKES_STATE) && !op.is(Flags::EXITS);
    let mut sites: Vec<_> = b
        .graph
        .nodes()
        .filter(|&node| can_fail(b.graph.op(node)))
        .filter_map(|node| {
            let position = b.graph.position_of(node);
            let method = b.world.method(b.graph.scopes[position.scope as usize].method);
            let mut random = b.graph.stress((&method.name, position.bci))?;
            (random.u32(..SITE_ODDS) == 0).then(|| (random.u64(..), node, random))
        })
        .collect();
    sites.sort_by_key(|&(rank, node, _)| (rank, node));
    for (_, node, mut random) in sites.into_iter().take(MAX_SITES) {
        b.graph.position = b.graph.position_of(node);
        let trap = b.trap(Reason::Stress, if random.bool() { Action::Recompile } else { Action::RecompileIfFrequent });
        let Some(state) = b.graph.state_of(node).filter(|_| !b.world.has_failed(trap.speculation)) else { continue };
        let is_variable = |&value: &NodeId| {
            value != NodeId::NONE && b.graph.ty(value).kind() == Some(Kind::Int) && b.graph.integer(value).is_none()
        };
        let numbers: Vec<_> = b.graph.inputs(state).iter().copied().filter(is_variable).collect();
        let number = random.choice(numbers).unwrap_or_else(|| b.int(0));
        let salted = b.with_constant(Op::Add, number, random.i32(..).into());
        let mixed = b.with_constant(Op::Mul, salted, (random.i32(..) | 1).into());
        let fails = b.with_constant(Op::Cmp(Cond::Below), mixed, 1 << random.u32(24..32));
        b.insert_after(b.graph.input(node, slot::CONTROL), |b| {
            b.append(Op::Guard { trap, expect: false }, &[state, fails])
        });
    }
}
