//! Runs most rounds of a counted loop in vectors. The loop itself stays, and does the rest.
//!
//! It runs on loops that have neither checks nor polls, so the vector loop cannot stop halfway.

mod codes;
mod kernel;
mod lanes;
mod shape;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Loop;
use crate::analysis::Cfg;
use crate::host::{Isa, Kind};
use crate::ir::{Builder, Cond, Graph, Location, NodeId, Op, Probability, slot};
use crate::lowering::Lowering;
use crate::report::{Report, Site};
use kernel::Kernel;
use lanes::{Input, Lanes, TOO_WIDE, Translated};
use shape::{Shape, Stream};

/// Vectorizes the innermost loops, or says why not.
pub fn vectorize_loops(b: &mut Builder<'_>, lowering: &dyn Lowering, report: &mut Report) {
    if lowering.machine().isa < Isa::Avx2 || !b.graph.nodes().any(|node| b.graph.op(node) == Op::Loop) {
        return;
    }
    let cfg = Cfg::new(b.graph);
    for header in cfg.blocks().filter(|&block| cfg.is_loop_header(block)) {
        if cfg.own_blocks(header).any(|block| cfg.is_loop_header(block)) {
            continue;
        }
        let the_loop = Loop { cfg: &cfg, header, homes: &FxHashMap::default() };
        let site = Site::of(b.graph, the_loop.head());
        b.graph.position = site.position;
        match vectorize(b, the_loop, lowering) {
            Ok(()) => report.decide(site, "vectorized", "its rounds are independent"),
            Err(reason) => report.decide(site, "not vectorized", reason),
        }
    }
}

/// A kernel for each reduction, or one for the stores.
fn kernels(graph: &Graph, shape: &Shape<'_>, lanes: u32) -> Translated<Vec<(Kernel, Vec<Input>)>> {
    let reductions = (0..shape.reductions.len().max(1)).map(|place| shape.reductions.get(place));
    reductions.map(|reduction| Lanes::translate(graph, shape, reduction, lanes)).collect()
}

fn vectorize(b: &mut Builder<'_>, the_loop: Loop<'_>, lowering: &dyn Lowering) -> Translated<()> {
    let shape = Shape::of(b.graph, the_loop)?;
    let kernels = match kernels(b.graph, &shape, 8) {
        Err(TOO_WIDE) => kernels(b.graph, &shape, 4),
        outcome => outcome,
    }?;
    let (counter, lanes) = (shape.counter, i64::from(kernels[0].0.lanes));
    let first_elements =
        shape.accesses.iter().map(|(_, stream)| Some((stream.kind, lowering.first_element_offset(stream.kind).ok()?)));
    let first_elements: FxHashMap<_, _> = first_elements.collect::<Option<_>>().ok_or("the host gives no addresses")?;
    if the_loop.trips() < lanes as f64 && b.graph.stress(("vectors", counter.phi)).is_none() {
        return Err("it has too few rounds");
    }

    let [start, limit] = [counter.start(), counter.limit].map(|edge| b.graph.input(edge.user, edge.slot));
    let [wide_start, wide_limit] = [start, limit].map(|value| b.pure(Op::Convert(Kind::Long), &[value]));
    let rounds = b.pure(Op::Sub, &[wide_limit, wide_start]);
    let rounds = b.with_constant(Op::Add, rounds, i64::from(counter.is_inclusive) - counter.offset);
    let mut obstacles = vec![b.with_constant(Op::Cmp(Cond::Lt), rounds, lanes)];
    obstacles.extend(overlaps(b, &shape, lanes));
    if obstacles.iter().any(|&obstacle| b.graph.integer(obstacle) == Some(1)) {
        return Err("a round needs an element from one just before");
    } else if !b.graph.spend_fuel("vector loop", counter.phi) {
        return Err("the fuel has run out");
    }

    let head = the_loop.head();
    let phis: SmallVec<[_; 4]> = [counter.phi].into_iter().chain(shape.reductions.iter().map(|own| own.phi)).collect();
    b.insert_after(b.graph.input(head, slot::ENTRY), |b| {
        let mut paths = Vec::new();
        for obstacle in obstacles {
            let free = b.branch(obstacle, Probability::new(0.01));
            paths.push(std::mem::replace(&mut b.control, free));
        }
        let rounds = b.with_constant(Op::And, rounds, -lanes);
        let done = b.pure(Op::Convert(Kind::Int), &[rounds]);
        let mut results = vec![b.pure(Op::Add, &[start, done])];
        for (place, (kernel, inputs)) in kernels.into_iter().enumerate() {
            let mut operands = vec![rounds];
            operands.extend(inputs.iter().map(|input| match input {
                Input::Value(value) => *value,
                Input::Start => start,
                Input::Address(stream) => address(b, stream, start, first_elements[&stream.kind]),
            }));
            let total = b.sequence(Arc::new(kernel), &operands);
            let reduction = shape.reductions.get(place);
            results.extend(reduction.map(|own| b.pure(own.op, &[b.graph.input(own.phi, slot::ENTRY), total])));
        }
        let skips = paths.len();
        paths.push(b.control);
        b.merge(&paths);
        for (phi, result) in phis.into_iter().zip(results) {
            let values: Vec<_> = std::iter::repeat_n(b.graph.input(phi, slot::ENTRY), skips).chain([result]).collect();
            let value = b.phi(&values);
            b.graph.set_input(phi, slot::ENTRY, value);
        }
    });
    Ok(())
}

/// The index of a stream when the counter is `counter`.
fn index(b: &mut Builder<'_>, stream: &Stream, counter: NodeId) -> NodeId {
    let sum = stream.terms.iter().fold(counter, |sum, &(op, term)| b.pure(op, &[sum, term]));
    b.with_constant(Op::Add, sum, stream.offset)
}

fn address(b: &mut Builder<'_>, stream: &Stream, start: NodeId, first_element: i32) -> NodeId {
    let (array, index) = (b.append(Op::AddressOf, &[stream.array]), index(b, stream, start));
    let index = b.zero_extend(index);
    let bytes = b.with_constant(Op::Shl, index, stream.shift().into());
    let sum = b.pure(Op::Add, &[array, bytes]);
    b.with_constant(Op::Add, sum, first_element.into())
}

/// For each store and other access, the condition that they meet in different lanes of one vector.
fn overlaps(b: &mut Builder<'_>, shape: &Shape<'_>, lanes: i64) -> Vec<NodeId> {
    let (zero, mut conditions) = (b.int(0), Vec::new());
    let stores = shape.accesses.iter().filter(|(node, _)| shape.stores.contains(node));
    for (_, stored) in stores {
        for (_, other) in
            shape.accesses.iter().filter(|(_, other)| Some(Location::Element(other.kind)) == shape.written)
        {
            let distance = if stored.terms == other.terms {
                b.int((stored.offset - other.offset) as i32)
            } else {
                let indices = [stored, other].map(|stream| index(b, stream, zero));
                b.pure(Op::Sub, &indices)
            };
            let from_the_nearest = b.with_constant(Op::Add, distance, lanes - 1);
            let is_near = b.with_constant(Op::Cmp(Cond::Below), from_the_nearest, 2 * lanes - 1);
            let is_level = b.compare(Cond::Eq, distance, zero);
            let is_askew = b.pure(Op::Xor, &[is_near, is_level]);
            let is_same = b.compare(Cond::Eq, stored.array, other.array);
            let condition = b.pure(Op::And, &[is_same, is_askew]);
            if b.graph.integer(condition) != Some(0) && !conditions.contains(&condition) {
                conditions.push(condition);
            }
        }
    }
    conditions
}
