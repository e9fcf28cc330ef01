//! Hands the element that one round stores to the load of the next in a register, as in prefix sums and tables that are
//! filled from their neighbours.

use smallvec::SmallVec;

use super::affine::Affine;
use super::entry::Entry;
use super::{Loop, for_innermost_loops};
use crate::analysis::Writes;
use crate::host::JavaKind;
use crate::ir::{Access, Builder, Cond, Graph, Location, NodeId, Op, Probability, slot};
use crate::report::{Report, Site};

const MAX_NODES: usize = 64;
const LEAST_TRIPS: f64 = 6.0;

/// Does so in the innermost loops.
pub fn carry_elements(b: &mut Builder<'_>, report: &mut Report) {
    for_innermost_loops(b, |b, the_loop| {
        let is_suitable = the_loop.nodes().len() <= MAX_NODES && the_loop.is_hot(b.graph, LEAST_TRIPS);
        let loads = the_loop.nodes().iter().filter(|_| is_suitable);
        let pairs: SmallVec<_, 2> = loads.filter_map(|&load| Some((load, source(b.graph, the_loop, load)?))).collect();
        for (load, (store, access, index)) in pairs {
            if b.graph.spend_fuel("carried element", load) {
                report.decide(Site::of(b.graph, load), "eliminated", "the round before has stored the element");
                carry(b, the_loop, [load, store], access, &index);
            }
        }
        false
    });
}

/// The store of the round before that a load reads, if nothing between them writes elements of their kind.
fn source(graph: &Graph, the_loop: Loop<'_>, load: NodeId) -> Option<(NodeId, Access, Affine)> {
    let Op::Load(access @ Access { location: Location::Element(kind), .. }) = graph.op(load) else { return None };
    let (cfg, array) = (the_loop.cfg, graph.input(load, slot::BASE));
    let writes =
        |node: &&NodeId| [Writes::Everything, Writes::Only(access.location)].contains(&Writes::of(graph, **node));
    let (&first, &store) = (the_loop.nodes().iter().find(writes)?, the_loop.nodes().iter().rfind(writes)?);
    let is_last_write = cfg.position(load) < cfg.position(first) && the_loop.always_passes(cfg.block_of(store));
    let is_plain =
        access == Access::element(kind) && kind != JavaKind::Reference && graph.op(store) == Op::Store(access);
    let is_one_array = || graph.uncast(graph.input(store, slot::BASE)) == graph.uncast(array);
    (is_last_write && is_plain && is_one_array() && the_loop.is_invariant(graph, array)).then_some(())?;
    let [read, written] = [load, store].map(|node| Affine::of(graph, the_loop, graph.input(node, slot::INDEX)));
    let read = read?;
    (written?.minus(&read)? == read.stride(graph, the_loop)?).then_some((store, access, read))
}

fn carry(b: &mut Builder<'_>, the_loop: Loop<'_>, [load, store]: [NodeId; 2], access: Access, index: &Affine) {
    let array = b.graph.input(load, slot::BASE);
    // If the first element does not exist, the first round does not get to the load.
    let first = Entry::of(the_loop).insert(b, |b| {
        let (index, length) = (index.at_entry(b, the_loop), b.pure(Op::ArrayLength, &[array]));
        let exists = b.compare(Cond::Below, index, length);
        let load = |b: &mut Builder<'_>| b.append(Op::Load(access), &[b.control, array, index]);
        b.choose(exists, Probability::USUAL, load, |b| b.zero(access.value_kind()))
    });
    let stored = b.narrowed(b.graph.input(store, slot::STORED), access.kind);
    let phi = b.graph.add(Op::Phi(access.value_kind()), &[the_loop.head(), first, stored], *b.graph.ty(load));
    b.graph.splice_out(load, phi);
}
