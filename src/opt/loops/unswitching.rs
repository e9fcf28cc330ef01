//! Makes a branch that goes the same way in every round once, before the loop, and gives each way its own loop.

use super::copies::{Body, copy_of};
use super::{Loop, Test, for_innermost_loops};
use crate::ir::{Builder, NodeId, Op, Stage};
use crate::opt::conditions::move_dependents;
use crate::report::{Report, Site};

/// The largest loop that is copied, the fewest trips with which that pays, and the share of them with the branch.
const MAX_SIZE: usize = 60;
const LEAST_TRIPS: f64 = 6.0;
const LEAST_SHARE: f64 = 0.25;

/// Takes one such branch out of each innermost loop. Says whether there was any.
pub fn unswitch_loops(b: &mut Builder<'_>, report: &mut Report) -> bool {
    b.graph.stage > Stage::Parsed && for_innermost_loops(b, |b, the_loop| unswitch(b, the_loop, report).is_some())
}

fn unswitch(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let (graph, cfg) = (&*b.graph, the_loop.cfg);
    let is_hot = the_loop.is_hot(graph, LEAST_TRIPS);
    let mut blocks = the_loop.own_blocks().filter(|&block| is_hot && the_loop.share_of(block) >= LEAST_SHARE);
    let (probability, [when_true, when_false]) = blocks.find_map(|block| {
        let (Op::If(probability), &[first, second]) = (graph.op(cfg[block].tail), &cfg[block].successors[..]) else {
            return None;
        };
        let ways = [Test::passed_at(graph, cfg[first].head)?, Test::passed_at(graph, cfg[second].head)?];
        the_loop.is_invariant(graph, ways[0].condition).then_some((probability, ways))
    })?;
    let body = Body::of(graph, the_loop, MAX_SIZE).filter(|_| b.graph.spend_fuel("unswitching", when_true.tester))?;
    report.decide(Site::of(b.graph, when_true.tester), "unswitched", "it goes the same way in every round");

    let (mut for_copy, mut for_original) = (body.entry(b.graph), body.entry(b.graph));
    b.control = for_copy.control;
    for_original.control = b.branch(when_true.condition, probability);
    for_copy.control = std::mem::replace(&mut b.control, NodeId::NONE);
    body.enter_from(b.graph, &for_original);
    let (mut copies, _) = body.copy_loop(b.graph, &for_copy, 1);
    let in_copy = copy_of(b.graph, &mut copies[0], when_true);
    for (test, proof) in [(in_copy, for_copy.control), (when_false, for_original.control)] {
        move_dependents(b.graph, b.world, test.passed, proof, test.condition, test.truth);
        test.settle(b, true);
    }
    Some(())
}
