//! Runs rounds of a counted loop in vectors, in a kernel that is put before it. The loop itself stays, and does whatever
//! is left: the round that leaves it or fails a check, or all rounds if arrays overlap. So it alone throws.

mod memory;
mod planning;
mod reductions;
mod rounds;
mod safety;
mod shape;
mod values;

use std::sync::Arc;

use smallvec::SmallVec;

use super::counters::expect_trips;
use super::{Loop, for_innermost_loops, strips};
use crate::host::Kind;
use crate::ir::{Builder, Fence, Location, NodeId, Op, Probability, slot};
use crate::lowering::Lowering;
use crate::report::{Report, Site};
use crate::vector::Translated;
use planning::{Planned, Vectorized};
use rounds::Input;
use shape::Shape;

/// Vectorizes the innermost loops, or says why not.
pub fn vectorize_loops(b: &mut Builder<'_>, lowering: &dyn Lowering, report: &mut Report) {
    for_innermost_loops(b, |b, the_loop| {
        let (site, outcome) = (Site::of(b.graph, the_loop.head()), vectorize(b, the_loop, lowering));
        let (Ok(reason) | Err(reason)) = outcome;
        report.decide(site, if outcome.is_ok() { "vectorized" } else { "not vectorized" }, reason);
        outcome.is_ok()
    });
}

fn vectorize(b: &mut Builder<'_>, the_loop: Loop<'_>, lowering: &dyn Lowering) -> Translated<&'static str> {
    (!b.graph.has_floating_loads()).ok_or("its loads float already")?;
    let shape = Shape::of(b.graph, the_loop, lowering)?;
    let Vectorized { plan, kernels, rounds, obstacles } = planning::plan(b, &shape, lowering.machine().isa)?;
    b.graph.spend_fuel("vector loop", shape.counter.phi).ok_or("the fuel has run out")?;

    let head = the_loop.head();
    b.insert_after(b.graph.input(head, slot::ENTRY), |b| {
        let mut paths = Vec::new();
        for obstacle in obstacles {
            let free = b.branch(obstacle, Probability::new(0.01));
            paths.push(std::mem::replace(&mut b.control, free));
        }
        let mut done = b.with_constant(Op::And, rounds, -i64::from(plan.least_lanes));
        let mut results = SmallVec::<_, 4>::new();
        for kernel in kernels {
            let rest = run(b, &shape, kernel, rounds, &mut results);
            done = if shape.exits.is_empty() { done } else { rest };
        }
        for induction in &shape.inductions {
            let value = induction.after(b, done);
            results.push((induction.phi, b.converted(value, b.graph.kind(induction.phi))));
        }
        let skips = paths.len();
        paths.push(b.control);
        let merge = b.merge(&paths);
        for (phi, result) in results {
            let entries = std::iter::repeat_n(b.graph.input(phi, slot::ENTRY), skips);
            let inputs: Vec<_> = [merge].into_iter().chain(entries).chain([result]).collect();
            // It is a value that the phi has in some round, and so of its type.
            let value = if skips == 0 { b.cast(result, *b.graph.ty(phi)) } else { b.graph.clone_with(phi, &inputs) };
            b.graph.set_input(phi, slot::ENTRY, value);
        }
    });
    strips::lengthen(b, the_loop, plan.lanes.into());
    expect_trips(b.graph, shape.counter.test, f64::from(plan.least_lanes) / 2.0);
    Ok(purpose(b, &shape))
}

/// Appends a kernel, and adds to `results` what the phis of its reductions are after it. Gives the rest of its result.
fn run(
    b: &mut Builder<'_>,
    shape: &Shape<'_>,
    Planned { mut kernel, inputs, reductions }: Planned,
    rounds: NodeId,
    results: &mut SmallVec<(NodeId, NodeId), 4>,
) -> NodeId {
    let mut operands = vec![rounds];
    operands.extend(inputs.iter().map(|&input| match input {
        Input::Value(value) => value,
        Input::Start(phi) => b.graph.input(phi, slot::ENTRY),
        Input::Address(place) => {
            let stream = &shape.streams[place];
            let (array, index) = (b.append(Op::AddressOf, &[stream.array]), stream.index.at_entry(b, shape.the_loop));
            let index = b.zero_extend(index);
            let bytes = b.with_constant(Op::Shl, index, stream.size().ilog2().into());
            b.pure(Op::Add, &[array, bytes])
        }
    }));
    let mut written = shape.stores().map(|(_, store)| Location::Element(store.kind));
    kernel.writes = written.next();
    let writes_more = written.any(|location| Some(location) != kernel.writes);
    let mut bits = b.sequence(Arc::new(kernel), &operands);
    if writes_more {
        b.append(Op::Fence(Fence::Compiler), &[]);
    }
    for reduction in reductions {
        let kind = b.graph.kind(reduction.phi);
        let total = b.converted(bits, if kind.is_wide() { Kind::Long } else { Kind::Int });
        let total = if kind.is_float() { b.pure(Op::Reinterpret, &[total]) } else { total };
        results.push((reduction.phi, b.pure(reduction.op, &[b.graph.input(reduction.phi, slot::ENTRY), total])));
        bits = b.with_constant(Op::Ushr, bits, 32);
    }
    bits
}

/// What the loop was recognized as.
fn purpose(b: &Builder<'_>, shape: &Shape<'_>) -> &'static str {
    let stored = shape.stores().next().map(|(_, store)| b.graph.input(store.node, slot::STORED));
    match (&shape.streams[..], stored) {
        (_, None) if shape.reductions.is_empty() => "it searches",
        ([_], Some(value)) if shape.the_loop.is_invariant(b.graph, value) => "it fills an array",
        ([load, _], Some(value)) if value == load.node => "it copies an array",
        _ => "its rounds are independent",
    }
}
