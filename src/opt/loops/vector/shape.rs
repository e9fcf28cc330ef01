//! What a loop does, if that is of a form that can be vectorized.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::super::Loop;
use super::super::counters::Counter;
use super::lanes::Translated;
use crate::host::JavaKind;
use crate::ir::{Access, Graph, Location, NodeId, Op, slot};

/// The most nodes and accesses of one round, and the most steps of a reduction or an index.
const MAX_NODES: usize = 200;
const MAX_ACCESSES: usize = 24;
const MAX_CHAIN: usize = 8;

/// The elements of an array at the counter plus an invariant.
#[derive(Clone, PartialEq)]
pub(super) struct Stream {
    pub array: NodeId,
    pub kind: JavaKind,
    /// What is added to the counter, by `Add` or `Sub`.
    pub terms: SmallVec<[(Op, NodeId); 2]>,
    pub offset: i64,
}

/// A phi into which each round combines values, in an order that does not matter.
pub(super) struct Reduction {
    pub phi: NodeId,
    pub op: Op,
    pub terms: SmallVec<[(Op, NodeId); 2]>,
}

pub(super) struct Shape<'a> {
    pub the_loop: Loop<'a>,
    pub counter: Counter,
    pub stores: Vec<NodeId>,
    /// The one alias class of the stores.
    pub written: Option<Location>,
    pub reductions: Vec<Reduction>,
    /// The stores, and the loads that vary.
    pub accesses: Vec<(NodeId, Stream)>,
}

impl Stream {
    pub fn shift(&self) -> u8 {
        self.kind.bytes(0).ilog2() as u8
    }

    /// How many elements it is ahead of `other`, if that is known.
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        (self.array == other.array && self.kind == other.kind && self.terms == other.terms)
            .then(|| self.offset - other.offset)
    }
}

impl<'a> Shape<'a> {
    pub fn of(graph: &Graph, the_loop: Loop<'a>) -> Translated<Self> {
        let (cfg, header) = (the_loop.cfg, the_loop.header);
        let counter = Counter::find(graph, the_loop).filter(|counter| counter.unsafe_operands(graph).next().is_none());
        let counter = counter.ok_or("it is not counted")?;
        if counter.direction != 1 || counter.step(graph) != (1, 1) {
            return Err("it does not count up by one");
        } else if cfg.loop_blocks(header).count() != 2 {
            return Err("it has branches");
        }
        let body = cfg.fixed_nodes(cfg[header].predecessors[1]);
        let is_store = |&node: &NodeId| matches!(graph.op(node), Op::Store(_));
        if cfg.fixed_nodes(header)[1..] != [counter.tester]
            || body[0] != counter.passed
            || !body[1..].iter().all(is_store)
        {
            return Err("it has checks, polls or calls");
        }
        let mut shape = Self {
            the_loop,
            counter,
            stores: body[1..].to_vec(),
            written: None,
            reductions: Vec::new(),
            accesses: Vec::new(),
        };
        for phi in graph.phis(the_loop.head()).filter(|&phi| phi != counter.phi) {
            shape.reductions.push(reduction(graph, phi).ok_or("a round needs a value from the one before")?);
        }
        shape.find_accesses(graph)?;
        match (shape.stores.len(), shape.reductions.len()) {
            (0, 0) => Err("it does nothing"),
            (1.., 2..) => Err("it has stores and several reductions"),
            _ => Ok(shape),
        }
    }

    pub fn stream_of(&self, access: NodeId) -> &Stream {
        &self.accesses.iter().find(|(node, _)| *node == access).expect("an access of the loop").1
    }

    fn find_accesses(&mut self, graph: &Graph) -> Translated<()> {
        let terms = self.reductions.iter().flat_map(|reduction| &reduction.terms).map(|&(_, term)| term);
        let (mut pending, mut seen) =
            (self.stores.iter().copied().chain(terms).collect::<Vec<_>>(), FxHashSet::default());
        while let Some(node) = pending.pop().map(|node| graph.uncast(node)) {
            if !seen.insert(node) || self.the_loop.is_invariant(graph, node) {
                continue;
            } else if seen.len() > MAX_NODES || self.accesses.len() > MAX_ACCESSES {
                return Err("it is too large");
            }
            match graph.op(node) {
                Op::Read(access) => self.accesses.push((node, self.stream(graph, node, access)?)),
                Op::Store(access) if *self.written.get_or_insert(access.location) == access.location => {
                    self.accesses.push((node, self.stream(graph, node, access)?));
                    pending.push(graph.input(node, slot::STORED));
                }
                Op::Store(_) => return Err("it stores into several sorts of array"),
                Op::Phi(_) => {}
                Op::Div | Op::Rem | Op::UnsignedDiv | Op::UnsignedRem => return Err("it divides integers"),
                _ => pending.extend(graph.inputs(node).iter().filter_map(|input| input.get())),
            }
        }
        Ok(())
    }

    /// Every round makes the access, so where there is a round, the pins of its array do not matter.
    fn stream(&self, graph: &Graph, node: NodeId, access: Access) -> Translated<Stream> {
        if access != Access::element(access.kind) || access.kind == JavaKind::Reference {
            return Err("it accesses fields or references");
        }
        let is_invariant = |node: NodeId| self.the_loop.is_invariant(graph, node);
        let (array, mut index) = (graph.uncast(graph.input(node, slot::BASE)), graph.input(node, slot::INDEX));
        let mut stream = Stream { array, kind: access.kind, terms: SmallVec::new(), offset: 0 };
        for _ in (0..MAX_CHAIN).filter(|_| is_invariant(array)) {
            index = graph.uncast(index);
            let (op, term);
            (op, index, term) = match (graph.op(index), graph.inputs(index)) {
                _ if index == self.counter.phi => return Ok(stream),
                (op @ (Op::Add | Op::Sub), &[x, y]) if is_invariant(y) => (op, x, y),
                (Op::Add, &[x, y]) if is_invariant(x) => (Op::Add, y, x),
                _ => break,
            };
            match graph.integer(term).filter(|_| op == Op::Add) {
                Some(constant) => stream.offset += constant,
                None => stream.terms.push((op, term)),
            }
        }
        Err("an index does not move with the counter")
    }
}

/// Sums of floating-point numbers keep their order, so they are none.
fn reduction(graph: &Graph, phi: NodeId) -> Option<Reduction> {
    let family = |op: Op| if op == Op::Sub { Op::Add } else { op };
    let last = graph.uncast(graph.input(phi, slot::BACK));
    let op = family(graph.op(last));
    graph.ty(phi).as_int().filter(|_| matches!(op, Op::Add | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max))?;
    let mut pending = vec![(last, SmallVec::new())];
    while let Some((node, terms)) = pending.pop() {
        if node == phi {
            return Some(Reduction { phi, op, terms });
        } else if family(graph.op(node)) == op && terms.len() < MAX_CHAIN {
            for side in 0..if graph.op(node) == Op::Sub { 1 } else { 2 } {
                let terms = terms.iter().copied().chain([(graph.op(node), graph.input(node, 1 - side))]);
                pending.push((graph.uncast(graph.input(node, side)), terms.collect()));
            }
        }
    }
    None
}
