//! Replaces a loop that only counts by the values with which it ends.

use smallvec::SmallVec;

use super::counters::{Counter, Induction};
use super::{Loop, for_innermost_loops};
use crate::host::Kind;
use crate::ir::{Builder, Op, slot};
use crate::report::{Report, Site};

/// Removes the innermost loops that do nothing but move induction variables. Says whether there were any.
pub fn remove_empty_loops(b: &mut Builder<'_>, report: &mut Report) -> bool {
    for_innermost_loops(b, |b, the_loop| remove(b, the_loop, report).is_some())
}

fn remove(b: &mut Builder<'_>, the_loop: Loop<'_>, report: &mut Report) -> Option<()> {
    let (graph, head) = (&*b.graph, the_loop.head());
    let mut nodes = the_loop.nodes().iter().filter(|&&node| graph.op(node) != Op::OpaqueInitializedAssertionPredicate);
    // The header, the test, and the way on from that.
    nodes.nth(3).is_none().then_some(())?;
    let counter = Counter::find_safe(graph, the_loop).filter(|counter| !counter.test.is_guard())?;
    let inductions: SmallVec<_, 4> =
        graph.phis(head).map(|phi| Induction::of(graph, the_loop, phi)).collect::<Option<_>>()?;
    b.graph.spend_fuel("empty loop", head).then_some(())?;
    report.decide(Site::of(b.graph, head), "eliminated", "the loop only counts");

    let (is_entered, rounds) = (counter.is_entered(b), counter.rounds(b));
    let mut last_value = |induction: &Induction| {
        let (start, kind) = (b.graph.input(induction.phi, slot::ENTRY), b.graph.kind(induction.phi));
        let last =
            match induction.constant_stride(b.graph).filter(|_| induction.phi == counter.phi && kind == Kind::Int) {
                Some(stride) => {
                    let end = counter.end(b);
                    let limit = b.with_constant(Op::Sub, end, counter.offset);
                    let last = b.pure(Op::LoopLimit { stride: stride as i32 }, &[start, limit]);
                    b.pure(Op::Select, &[is_entered, last, start])
                }
                None => induction.after(b, rounds),
            };
        (induction.phi, b.converted(last, kind))
    };
    for (phi, last) in inductions.iter().map(&mut last_value).collect::<SmallVec<_, 4>>() {
        b.graph.set_input(phi, slot::ENTRY, last);
    }
    counter.test.settle(b, false);
    Some(())
}
