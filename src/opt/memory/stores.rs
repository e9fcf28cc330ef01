//! Removes stores that are overwritten unseen, and makes one wide store of narrow ones that are neighbours.
//!
//! A node with a state reads all memory, so this runs once states are assigned, on the runs between such nodes.

use smallvec::SmallVec;

use super::Cell;
use crate::analysis::Writes;
use crate::host::{JavaKind, Kind};
use crate::ir::{Access, Builder, Graph, Location, NodeId, Op, Stage, slot};
use crate::report::{Report, Site};

/// How many fixed nodes ahead a store is compared with.
const WINDOW: usize = 24;

/// Removes dead stores, and merges adjacent ones.
pub fn combine_stores(b: &mut Builder<'_>, report: &mut Report) {
    let stores: Vec<_> = b.graph.nodes().filter(|&node| matches!(b.graph.op(node), Op::Store(_))).collect();
    if stores.len() < 2 || b.graph.stage == Stage::Parsed || b.graph.has_floating_loads() {
        return;
    }
    for store in stores {
        let Some(cell) = b.graph.is_alive(store).then(|| Cell::of(b.graph, store)).flatten() else { continue };
        if unseen_after(b.graph, store, cell).any(|(_, other)| other == cell) {
            if b.graph.spend_fuel("dead store", store) {
                report.decide(Site::of(b.graph, store), "eliminated", "the store is overwritten");
                b.graph.splice_out(store, NodeId::NONE);
            }
        } else if matches!(
            cell.access.location,
            Location::Element(JavaKind::Byte | JavaKind::Char | JavaKind::Short | JavaKind::Int)
        ) {
            merge_neighbours(b, store, cell, report);
        }
    }
}

/// The stores that follow `store` before anything could read its alias class.
fn unseen_after(graph: &Graph, store: NodeId, cell: Cell) -> impl Iterator<Item = (NodeId, Cell)> {
    let is_blind = move |&node: &NodeId| match graph.op(node) {
        Op::Load(access) => access.location != cell.access.location && Writes::of(graph, node) == Writes::Nothing,
        Op::Store(_) => Cell::of(graph, node).is_some(),
        _ => false,
    };
    let chain = std::iter::successors(Some(graph.successor(store)).filter(is_blind), move |&node| {
        Some(graph.successor(node)).filter(is_blind)
    });
    chain
        .take(WINDOW)
        .filter(|&node| matches!(graph.op(node), Op::Store(_)))
        .filter_map(|node| Some((node, Cell::of(graph, node)?)))
}

/// The stored value as bits of another, from some bit upwards.
fn as_part(graph: &Graph, store: NodeId) -> (NodeId, i64) {
    let mut value = graph.input(store, slot::STORED);
    if graph.op(value) == Op::Convert(Kind::Int) && graph.kind(graph.input(value, 0)) == Kind::Long {
        value = graph.input(value, 0);
    }
    let shift = matches!(graph.op(value), Op::Shr | Op::Ushr).then(|| graph.integer(graph.input(value, 1))).flatten();
    shift.map_or((value, 0), |shift| (graph.input(value, 0), shift))
}

fn merge_neighbours(b: &mut Builder<'_>, first: NodeId, cell: Cell, report: &mut Report) {
    let (graph, bits) = (&*b.graph, 8 * i64::from(cell.access.kind.bytes(0)));
    let of_class = unseen_after(graph, first, cell).filter(|(_, other)| other.access == cell.access);
    let of_array = of_class.take_while(|(_, other)| (other.object, other.index) == (cell.object, cell.index));
    let run: SmallVec<_, 8> =
        [(first, cell)].into_iter().chain(of_array).map(|(node, cell)| (cell.offset, node)).take(8).collect();
    for kind in [JavaKind::Long, JavaKind::Int, JavaKind::Short] {
        let count = (8 * i64::from(kind.bytes(0)) / bits) as usize;
        let Some(members) = run.get(..count).filter(|_| count > 1) else { continue };
        let (last, mut members) = (members[count - 1].1, SmallVec::<_, 8>::from(members));
        members.sort_unstable();
        if members.array_windows().any(|[one, next]| next.0 != one.0 + 1) {
            continue;
        }
        let stores: SmallVec<_, 8> = members.iter().map(|&(_, store)| store).collect();
        let Some(value) = whole_value(b, &stores, bits, kind).filter(|_| b.graph.spend_fuel("merged stores", first))
        else {
            continue;
        };
        report.decide(Site::of(b.graph, first), "merged", "stores to neighbouring elements");
        let index = b.graph.input(stores[0], slot::INDEX);
        b.graph.set_op(last, Op::Store(Access { kind, ..cell.access }));
        b.graph.set_input(last, slot::INDEX, index);
        b.graph.set_input(last, slot::STORED, value);
        return stores
            .into_iter()
            .filter(|&store| store != last)
            .for_each(|store| b.graph.splice_out(store, NodeId::NONE));
    }
}

/// The value of `kind` whose parts of so many bits these stores write, the lowest first.
fn whole_value(b: &mut Builder<'_>, stores: &[NodeId], bits: i64, kind: JavaKind) -> Option<NodeId> {
    let (graph, wide) = (&*b.graph, Kind::of(kind)?);
    let mut constants = stores.iter().rev().map(|&store| graph.integer(graph.input(store, slot::STORED)));
    if let Some(constant) = constants.try_fold(0, |whole: i64, part| Some(whole << bits | part? & ((1 << bits) - 1))) {
        return Some(b.integer(wide, constant));
    }
    let (source, start) = as_part(graph, stores[0]);
    let width = i64::from(graph.ty(source).as_int()?.width());
    let is_whole = (0..).zip(stores).all(|(place, &store)| as_part(graph, store) == (source, start + place * bits));
    (is_whole && start >= 0 && start + stores.len() as i64 * bits <= width).then(|| {
        let shifted = b.with_constant(Op::Ushr, source, start);
        if b.graph.kind(shifted) == wide { shifted } else { b.pure(Op::Convert(wide), &[shifted]) }
    })
}
