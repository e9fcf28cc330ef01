//! What a loop does, if that is of a form that can be vectorized.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::super::affine::Affine;
use super::super::counters::{Counter, Induction};
use super::super::{Loop, Test};
use super::reductions::Reduction;
use crate::analysis::BlockId;
use crate::host::{JavaKind, Kind};
use crate::ir::{Access, Flags, Graph, NodeId, Op, slot};
use crate::lowering::Lowering;
use crate::vector::Translated;

/// The most nodes and accesses of one round, and the most elements that an access moves by.
const MAX_NODES: usize = 200;
const MAX_ACCESSES: usize = 24;
const MAX_STRIDE: i32 = 8;

pub(super) const CARRIED: &str = "a round needs a value from the one before";

/// A load or store of the elements at an index that moves evenly.
pub(super) struct Stream {
    pub node: NodeId,
    pub is_store: bool,
    /// With its casts.
    pub array: NodeId,
    pub kind: JavaKind,
    /// The offset of an array's first element.
    pub first_element: i32,
    pub index: Affine,
    /// What a round adds to the index.
    pub stride: i32,
    /// Whether some rounds may not get to it, so that nothing says that all its elements exist.
    pub is_conditional: bool,
    /// The place among the streams at which it happens. Stores that fill a stretch between them happen at once.
    pub turn: usize,
}

pub(super) struct Shape<'a> {
    pub the_loop: Loop<'a>,
    pub counter: Counter,
    /// The tests other than the counter's that a round must pass to stay in the loop, and their blocks.
    pub exits: SmallVec<(Test, BlockId), 2>,
    /// In the order of the program.
    pub streams: Vec<Stream>,
    pub inductions: SmallVec<Induction, 2>,
    pub reductions: SmallVec<Reduction, 2>,
    /// The values that depend on their phis.
    pub partial_results: FxHashSet<NodeId>,
    /// The size of the smallest element.
    pub narrowest: u32,
}

impl Stream {
    pub fn size(&self) -> u32 {
        self.kind.bytes(0)
    }

    /// How many elements it is ahead of `other` in all rounds, if the two are of one array.
    pub fn distance_from(&self, other: &Self) -> Option<i32> {
        self.index.minus(&other.index).filter(|_| self.kind == other.kind)
    }

    /// The same, if they are known to be.
    pub fn offset_from(&self, other: &Self, graph: &Graph) -> Option<i32> {
        self.distance_from(other).filter(|_| graph.uncast(self.array) == graph.uncast(other.array))
    }
}

impl<'a> Shape<'a> {
    pub fn of(graph: &Graph, the_loop: Loop<'a>, lowering: &dyn Lowering) -> Translated<Self> {
        let counter = Counter::find_safe(graph, the_loop).ok_or("it is not counted")?;
        counter.constant_step(graph).ok_or("its stride is not a constant")?;
        if the_loop.nodes().len() > MAX_NODES {
            return Err("it is too large");
        }
        let is_vector = |node: NodeId| graph.ty(node).kind().is_some_and(Kind::is_vector);
        if graph.has_vectors && graph.phis(the_loop.head()).chain(the_loop.nodes().iter().copied()).any(is_vector) {
            return Err("it works on vectors already");
        }
        let (exits, streams, inductions, reductions, partial_results) = Default::default();
        let mut shape =
            Self { the_loop, counter, exits, streams, inductions, reductions, partial_results, narrowest: 4 };
        for block in the_loop.own_blocks() {
            the_loop.cfg.fixed_nodes(block).iter().try_for_each(|&node| shape.add(graph, node, block))?;
        }
        for stream in &mut shape.streams {
            stream.is_conditional |= !shape.exits.is_empty();
            stream.first_element = lowering.first_element_offset(stream.kind).or(Err("the host gives no addresses"))?;
        }
        shape.narrowest = shape.streams.iter().map(Stream::size).min().unwrap_or(4);
        shape.group_stores(graph)?;

        let values = shape.values(graph)?;
        for phi in graph.phis(the_loop.head()) {
            if let Some(induction) = Induction::of(graph, the_loop, phi) {
                shape.inductions.push(induction);
                continue;
            }
            let reason = if graph.kind(phi).is_float() { "floating-point results keep their order" } else { CARRIED };
            let (reduction, partial_results) = Reduction::of(graph, the_loop, phi, &values).ok_or(reason)?;
            shape.reductions.push(reduction);
            shape.partial_results.extend(partial_results);
        }
        Ok(shape)
    }

    fn add(&mut self, graph: &Graph, node: NodeId, block: BlockId) -> Translated<()> {
        let (the_loop, cfg) = (self.the_loop, self.the_loop.cfg);
        match graph.op(node) {
            _ if node == self.counter.test.tester => {}
            Op::Load(access) | Op::Store(access) => self.add_stream(graph, node, access, block)?,
            Op::Guard { .. } => self.exits.extend(Test::passed_at(graph, node).map(|test| (test, block))),
            Op::If(_) => {
                let (inside, outside): (SmallVec<BlockId, 2>, SmallVec<_, _>) =
                    cfg[block].successors.iter().copied().partition(|&way| the_loop.contains(way));
                let stays = Test::passed_at(graph, cfg[inside[0]].head).filter(|_| !outside.is_empty());
                self.exits.extend(stays.map(|test| (test, block)));
            }
            Op::Loop | Op::IfTrue | Op::IfFalse | Op::Region | Op::OpaqueInitializedAssertionPredicate => {}
            Op::Switch(_) => return Err("it has a switch"),
            _ => return Err("it has calls, allocations, locks or polls"),
        }
        Ok(())
    }

    fn add_stream(&mut self, graph: &Graph, node: NodeId, access: Access, block: BlockId) -> Translated<()> {
        if access != Access::element(access.kind) || access.kind == JavaKind::Reference {
            return Err("it accesses fields or references");
        } else if self.streams.len() == MAX_ACCESSES {
            return Err("it is too large");
        }
        let (the_loop, array) = (self.the_loop, graph.input(node, slot::BASE));
        the_loop.is_invariant(graph, array).ok_or("an array is not the same in every round")?;
        let moving = || {
            let index = Affine::of(graph, the_loop, graph.input(node, slot::INDEX))?;
            let stride = index.stride(graph, the_loop)?;
            (-MAX_STRIDE..=MAX_STRIDE).contains(&stride).then_some((index, stride))
        };
        let (index, stride) = moving().ok_or("an index does not move by a small constant")?;
        let (is_store, is_conditional) = (matches!(graph.op(node), Op::Store(_)), !the_loop.always_passes(block));
        let (kind, turn) = (access.kind, self.streams.len());
        self.streams.push(Stream {
            node,
            is_store,
            array,
            kind,
            first_element: 0,
            index,
            stride,
            is_conditional,
            turn,
        });
        Ok(())
    }

    /// A store that skips elements needs others for those between.
    fn group_stores(&mut self, graph: &Graph) -> Translated<()> {
        let mut skipping: Vec<_> =
            self.stores().filter(|(_, store)| store.stride.abs() != 1).map(|(at, _)| at).collect();
        while let Some(&last) = skipping.last() {
            let count = self.streams[last].stride.abs();
            let member = |&place: &usize| Some((self.streams[place].offset_from(&self.streams[last], graph)?, place));
            let mut members: SmallVec<_, 8> = skipping.iter().rev().filter_map(member).take(count as usize).collect();
            members.sort_unstable();
            let is_plain = |&(_, place): &(i32, usize)| {
                self.the_loop.always_passes(self.the_loop.cfg.block_of(self.streams[place].node))
            };
            let is_run = members.array_windows().all(|[one, next]| next.0 - 1 == one.0);
            if count == 0 || members.len() != count as usize || !is_run || !members.iter().all(is_plain) {
                return Err("its stores leave gaps, or write one element again");
            }
            members.iter().for_each(|&(_, place)| self.streams[place].turn = last);
            skipping.retain(|&place| self.streams[place].turn != last);
        }
        Ok(())
    }

    /// What a round computes, each node after its inputs.
    fn values(&self, graph: &Graph) -> Translated<Vec<NodeId>> {
        let the_loop = self.the_loop;
        let is_used = |node: &&NodeId| graph.op(**node) != Op::OpaqueInitializedAssertionPredicate;
        let used = the_loop.nodes().iter().filter(is_used).flat_map(|&node| graph.inputs(node)).copied();
        let carried = graph.phis(the_loop.head()).map(|phi| graph.input(phi, slot::BACK));
        let mut pending: Vec<_> = used.chain(carried).map(|node| (node, false)).collect();
        let (mut values, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some((node, is_ready)) = pending.pop() {
            if is_ready {
                values.push(node);
            } else if node != NodeId::NONE && graph.op(node).is(Flags::PURE) && seen.insert(node) {
                (seen.len() <= 2 * MAX_NODES).ok_or("it is too large")?;
                if !the_loop.is_own_phi(graph, node) && !the_loop.is_invariant(graph, node) {
                    pending.push((node, true));
                    pending.extend(graph.inputs(node).iter().map(|&input| (input, false)));
                }
            }
        }
        Ok(values)
    }

    /// The stores, with their places among the streams.
    pub fn stores(&self) -> impl Iterator<Item = (usize, &Stream)> {
        self.streams.iter().enumerate().filter(|(_, stream)| stream.is_store)
    }

    /// Whether the first lane is the last round, which keeps elements in their order if all indices fall.
    pub fn is_descending(&self) -> bool {
        self.streams.iter().any(|stream| stream.stride < 0) && self.streams.iter().all(|stream| stream.stride <= 0)
    }
}
