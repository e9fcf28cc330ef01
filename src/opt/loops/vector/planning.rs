//! The cost model: chooses the lanes and the form of a kernel, and whether it pays.

use smallvec::SmallVec;

use super::super::copies::size_of as scalar_size;
use super::reductions::Reduction;
use super::rounds::{Input, Plan, Rounds, VECTORS_TO_ALIGN};
use super::safety::rounds_and_obstacles;
use super::shape::Shape;
use super::values::size_of;
use crate::host::Isa;
use crate::ir::{Builder, Graph, NodeId, Op};
use crate::vector::Translated;
use crate::vector::kernel::Kernel;
use crate::vector::writer::Writer;

/// Costs are in instructions. That of a branch that is mispredicted, and of entering and leaving a kernel.
const MISPREDICTION: f64 = 60.0;
const OVERHEAD: f64 = 14.0;
/// What a step costs, of which fewer can run at once than of scalar instructions.
const STEP: f64 = 1.3;
/// What a masked store costs for each lane without AVX-512.
const MASKED_LANE: f64 = 6.0;
/// With more steps than this for a vector, there are no narrower ones, and with fewer there are several in each trip.
const MAX_STEPS_TO_NARROW: usize = 64;
const STEPS_PER_TRIP: usize = 32;
const MAX_SCALAR_SIZE: usize = 400;

pub(super) struct Planned {
    pub kernel: Kernel,
    pub inputs: Vec<Input>,
    pub reductions: SmallVec<Reduction, 2>,
}

pub(super) struct Vectorized {
    pub plan: Plan,
    pub kernels: Vec<Planned>,
    pub rounds: NodeId,
    pub obstacles: Vec<NodeId>,
}

pub(super) fn plan(b: &mut Builder<'_>, shape: &Shape<'_>, isa: Isa) -> Translated<Vectorized> {
    let groups = group_reductions(b.graph, shape)?;
    let mut stress = b.graph.stress(("vectors", shape.counter.phi));
    let most_rounds = shape.counter.most_rounds(b.graph) as f64;
    let trips =
        stress.as_mut().map_or(shape.the_loop.trips() - 0.5, |random| (4 << random.u32(..12)).into()).min(most_rounds);
    (trips >= 4.0).ok_or("it has too few rounds")?;

    let mut plan = Plan { isa, lanes: 1, least_lanes: 1, copies: 1, aligns: false, keeps_constants: true };
    let probe = |graph: &Graph, plan: Plan| {
        groups.iter().try_fold((1, 0), |(widest, steps), group| {
            Rounds::probe(graph, shape, group, plan)
                .map(|(rounds, more)| (rounds.writer.widest.max(widest), steps + more))
        })
    };
    let masked =
        shape.stores().filter(|(_, store)| !shape.the_loop.always_passes(shape.the_loop.cfg.block_of(store.node)));
    let masked: SmallVec<_, 2> =
        masked.map(|(_, store)| Writer::new(isa, 1, true).least_masked_lanes(store.size())).collect();
    plan.least_lanes = masked.iter().copied().max().unwrap_or(1);
    let (widest, _) = probe(b.graph, Plan { lanes: plan.least_lanes, ..plan })?;

    // Shuffles, and elements that a round needs from an earlier one, can allow fewer lanes than fit.
    let most_lanes = (isa.vector_bytes() / widest).min(1 << (trips as u32).ilog2());
    let mut outcome = Err("its values do not fit the lanes");
    for lanes in (plan.least_lanes.max(2).ilog2()..=most_lanes.ilog2()).rev().map(|power| 1 << power) {
        plan.lanes = lanes;
        outcome = probe(b.graph, plan).and_then(|(_, steps)| {
            let (rounds, obstacles) = rounds_and_obstacles(b, shape, lanes);
            let is_hopeless = obstacles.iter().any(|&obstacle| b.graph.integer(obstacle).is_some());
            if is_hopeless {
                Err("a round needs an element from one just before")
            } else {
                Ok((steps, rounds, obstacles))
            }
        });
        if outcome.is_ok() {
            break;
        }
    }
    let (steps, rounds, obstacles) = outcome?;

    let (lanes, vectors) = (f64::from(plan.lanes), trips / f64::from(plan.lanes));
    let masked_cost = if isa < Isa::Avx512 { MASKED_LANE * lanes * masked.len() as f64 } else { 0.0 };
    let (each, halvings) = (STEP * steps as f64 + masked_cost + 2.0, lanes.log2());
    let overhead = OVERHEAD + 2.0 * obstacles.len() as f64 + (2.0 + 3.0 * shape.reductions.len() as f64) * halvings;
    if stress.is_none() && overhead + each * (vectors + halvings / 2.0) > trips * scalar_cost(b.graph, shape) {
        return Err("the scalar loop is as fast");
    }

    if steps > MAX_STEPS_TO_NARROW {
        plan.least_lanes = plan.lanes;
    }
    if shape.exits.is_empty() {
        plan.copies = 1 << ((STEPS_PER_TRIP / steps.max(1)).min(vectors as usize / 4).clamp(1, 4)).ilog2();
        let is_long = vectors >= f64::from(VECTORS_TO_ALIGN) && plan.least_lanes == 1 && shape.reductions.is_empty();
        plan.aligns = is_long && shape.stores().next().is_some_and(|(_, store)| store.stride == 1);
    }
    let kernels = groups.into_iter().map(|reductions| {
        let write = |plan: Plan| Rounds::probe(b.graph, shape, &reductions, plan)?.0.finish(plan);
        let frugal = Plan { copies: 1, keeps_constants: false, ..plan };
        write(plan).or_else(|_| write(frugal)).map(|(kernel, inputs)| Planned { kernel, inputs, reductions })
    });
    Ok(Vectorized { plan, kernels: kernels.collect::<Translated<_>>()?, rounds, obstacles })
}

/// The reductions of each kernel, whose result has 8 bytes. Only a loop without effects can run more than once.
fn group_reductions(graph: &Graph, shape: &Shape<'_>) -> Translated<Vec<SmallVec<Reduction, 2>>> {
    let (mut groups, mut room) = (vec![SmallVec::new()], if shape.exits.is_empty() { 8 } else { 4 });
    for &reduction in &shape.reductions {
        let size = size_of(graph.kind(reduction.phi));
        if size > room {
            groups.push(SmallVec::new());
            room = 8;
        }
        room -= size;
        groups.last_mut().expect("a group").push(reduction);
    }
    match (groups.len(), shape.exits.is_empty() && shape.stores().next().is_none()) {
        (2.., false) => Err("it has too many results"),
        (_, true) if shape.reductions.is_empty() => Err("it does nothing"),
        _ => Ok(groups),
    }
}

/// What a round of the loop costs as it is.
fn scalar_cost(graph: &Graph, shape: &Shape<'_>) -> f64 {
    let the_loop = shape.the_loop;
    let mispredictions = the_loop.own_blocks().map(|block| match graph.op(the_loop.cfg[block].tail) {
        Op::If(chance) if the_loop.cfg[block].tail != shape.counter.test.tester => {
            the_loop.share_of(block) * f64::from(chance.get().min(chance.inverse().get()))
        }
        _ => 0.0,
    });
    // A branch that goes both ways may still follow a pattern.
    scalar_size(graph, the_loop, MAX_SCALAR_SIZE).unwrap_or(MAX_SCALAR_SIZE) as f64
        + MISPREDICTION * mispredictions.sum::<f64>() / 4.0
}
