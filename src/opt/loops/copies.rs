//! Copies of the rounds of an innermost loop, and loops of such copies, which are put before it.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::counters::Counter;
use super::{Loop, Test};
use crate::ir::{Builder, Flags, Graph, NodeId, Op, Stage, Type, slot};
use crate::opt::duplicate::{Duplicate, Stretch};

/// No loop is copied in a graph that has made more nodes, since mending its uses can touch all of them.
const MAX_GRAPH_NODES: usize = 30_000;

/// A loop that can be copied.
pub(super) struct Body {
    head: NodeId,
    phis: SmallVec<NodeId, 8>,
    /// Its fixed nodes after the header, and then its exits.
    nodes: Vec<NodeId>,
    exits: SmallVec<NodeId, 4>,
    /// About how many instructions it has.
    pub size: usize,
}

/// Where a round can begin: after a fixed node, with a value for each phi of the loop.
pub(super) struct Start {
    pub control: NodeId,
    values: SmallVec<NodeId, 8>,
}

impl Body {
    /// `None` for a loop that is larger than `max_size`, or whose time goes into calls and locks.
    pub fn of(graph: &Graph, the_loop: Loop<'_>, max_size: usize) -> Option<Self> {
        let is_slow =
            |&node: &NodeId| graph.call_site(node).is_some() || matches!(graph.op(node), Op::Lock(_) | Op::Poll);
        let is_quick = the_loop.nodes().len() <= max_size && !the_loop.nodes().iter().any(is_slow);
        is_quick.then(|| Self::with_calls(graph, the_loop, max_size))?
    }

    /// `None` only for a loop that is too large.
    pub fn with_calls(graph: &Graph, the_loop: Loop<'_>, max_size: usize) -> Option<Self> {
        let (cfg, head) = (the_loop.cfg, the_loop.head());
        if the_loop.nodes().len() > max_size || graph.capacity() > MAX_GRAPH_NODES {
            return None;
        }
        let size = size_of(graph, the_loop, max_size).filter(|_| !graph.has_floating_loads())?;
        let ways = cfg.loop_blocks(the_loop.header).flat_map(|block| &cfg[block].successors);
        let exits: SmallVec<_, _> = ways.filter(|&&way| !the_loop.contains(way)).map(|&way| cfg[way].head).collect();
        let nodes = the_loop.nodes()[1..].iter().chain(&exits).copied().collect();
        Some(Self { head, phis: graph.phis(head).collect(), nodes, exits, size })
    }

    fn edge(&self, graph: &Graph, slot: usize) -> Start {
        let values = self.phis.iter().map(|&phi| graph.input(phi, slot)).collect();
        Start { control: graph.input(self.head, slot), values }
    }

    /// How the loop is entered now. Whatever is built from there must end in [`Body::enter_from`].
    pub fn entry(&self, graph: &Graph) -> Start {
        self.edge(graph, slot::ENTRY)
    }

    pub fn enter_from(&self, graph: &mut Graph, start: &Start) {
        graph.set_input(self.head, slot::ENTRY, start.control);
        self.phis.iter().zip(&start.values).for_each(|(&phi, &value)| graph.set_input(phi, slot::ENTRY, value));
    }

    /// What a phi of the loop is at `start`.
    pub fn value_at(&self, start: &Start, phi: NodeId) -> NodeId {
        start.values[self.phis.iter().position(|&own| own == phi).expect("a phi of the loop")]
    }

    /// Lets guards at the start of a copy have the header's state, until states are assigned.
    pub fn keep_state(&mut self, b: &mut Builder<'_>) {
        if let Some(state) = b.graph.state_of(self.head).filter(|_| b.graph.stage == Stage::Parsed) {
            self.nodes.insert(0, b.insert_after(self.head, |b| b.append(Op::Checkpoint, &[state])));
        }
    }

    /// Copies one round, and gives the start of the next.
    pub fn copy_round(&self, graph: &mut Graph, start: &Start) -> (Duplicate, Start) {
        let stretch = Stretch { head: self.head, body: &self.nodes, exits: &self.exits };
        let mut copy = stretch.duplicate(graph, start.control, |_, phi| self.value_at(start, phi));
        let back = self.edge(graph, slot::BACK);
        let values = back.values.iter().map(|&value| copy.of(graph, value)).collect();
        let control = copy.of(graph, back.control);
        (copy, Start { control, values })
    }

    /// A new loop that is entered at `start`, with a copy of so many rounds. Gives the start of its first.
    pub fn copy_loop(&self, graph: &mut Graph, start: &Start, rounds: usize) -> (Vec<Duplicate>, Start) {
        let head = graph.add(Op::Loop, &[NodeId::NONE, start.control, NodeId::NONE], Type::Void);
        let new_phi = |(&phi, &value): (&NodeId, &NodeId)| graph.clone_with(phi, &[head, value, NodeId::NONE]);
        let first = Start { control: head, values: self.phis.iter().zip(&start.values).map(new_phi).collect() };
        let (mut copy, mut next) = self.copy_round(graph, &first);
        let state = graph.state_of(self.head).map_or(NodeId::NONE, |state| copy.of(graph, state));
        let mut copies = vec![copy];
        for _ in 1..rounds {
            (copy, next) = self.copy_round(graph, &next);
            copies.push(copy);
        }
        graph.set_input(head, slot::MERGE_STATE, state);
        graph.set_input(head, slot::BACK, next.control);
        first.values.iter().zip(&next.values).for_each(|(&phi, &value)| graph.set_input(phi, slot::BACK, value));
        (copies, first)
    }

    /// Puts such a loop before this one, which goes on where that has reached `end`. Only its first round is tested.
    /// `exit` is the counter's [`Counter::clean_exit`].
    pub fn put_in_front(
        &self,
        b: &mut Builder<'_>,
        counter: &Counter,
        exit: NodeId,
        end: NodeId,
        rounds: usize,
    ) -> Vec<Duplicate> {
        let (mut copies, first) = self.copy_loop(b.graph, &self.entry(b.graph), rounds);
        let passes = counter.passes(b, self.value_at(&first, counter.phi), end);
        copy_of(b.graph, &mut copies[0], counter.test).replace(b, passes);
        copies[1..].iter_mut().for_each(|copy| copy_of(b.graph, copy, counter.test).settle(b, true));
        let join = copies[0].joins[self.exits.iter().position(|&own| own == exit).expect("an exit of the loop")];
        let control = copies[0].of(b.graph, exit);
        b.graph.remove_path(join, 2);
        self.enter_from(b.graph, &Start { control, ..first });
        copies
    }
}

pub(super) fn copy_of(graph: &mut Graph, copy: &mut Duplicate, test: Test) -> Test {
    let passed = copy.of(graph, test.passed);
    Test::passed_at(graph, passed).expect("the copy of a test")
}

/// The nodes of a loop that become instructions in it, unless there are more than `limit`.
pub(super) fn size_of(graph: &Graph, the_loop: Loop<'_>, limit: usize) -> Option<usize> {
    let is_assertion = |node: NodeId| graph.op(node) == Op::OpaqueInitializedAssertionPredicate;
    let fixed = the_loop.nodes().iter().copied().filter(|&node| !is_assertion(node));
    let phis = fixed.clone().filter(|&node| graph.op(node).is_merge()).flat_map(|merge| graph.phis(merge));
    let mut size = fixed.clone().filter(|&node| !graph.op(node).is(Flags::BEGINS)).count();
    let (mut pending, mut seen) = (fixed.chain(phis).collect::<Vec<_>>(), FxHashSet::default());
    while let Some(node) = pending.pop().filter(|_| size <= limit) {
        for input in graph.inputs(node).iter().filter_map(|input| input.get()) {
            let op = graph.op(input);
            let is_computed = op.is(Flags::PURE) && !matches!(op, Op::Phi(_));
            if is_computed && seen.insert(input) && !the_loop.is_invariant(graph, input) {
                size += usize::from(!matches!(op, Op::Cast | Op::Cmp(_)));
                pending.push(input);
            }
        }
    }
    (size <= limit).then_some(size)
}
