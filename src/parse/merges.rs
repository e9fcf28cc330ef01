//! Handing paths to blocks, and merging them there.

use smallvec::SmallVec;

use super::{Edge, Frame, Outcome, Parser, Step, Stop};
use crate::bytecode::Locals;
use crate::host::{Action, Bailout, ClassId, Kind, Reason, Resume};
use crate::ir::{Cond, NodeId, Nullness, Op, RefType, Type, slot};

/// How often a loop is taken to run where no profile says.
const GUESSED_TRIPS: f64 = 10.0;

/// A loop whose back edge is still missing.
pub(super) struct OpenLoop {
    block: usize,
    header: NodeId,
    /// Each phi, with its slot in the frame. One with an exact class is a bet that its vectors keep that.
    phis: Vec<(usize, NodeId)>,
}

impl Parser<'_, '_> {
    /// Ends the path by handing it to the successor that starts at `bci`.
    pub(super) fn go_to<T>(&mut self, bci: u32) -> Step<T> {
        let blocks = &self.flow.blocks;
        let successors = &blocks[self.block].block.successors;
        let found = successors.binary_search_by_key(&bci, |&block| blocks[block as usize].block.start);
        self.go_to_block(successors[found.map_err(|_| Bailout::UnstructuredSubroutine)?] as usize);
        Err(Stop::Ended)
    }

    /// Hands the path to a block. The frame stays as it is, for other paths.
    pub(super) fn go_to_block(&mut self, block: usize) {
        self.shared.inliner.copied_slots += self.frame.size();
        let mut frame = self.frame.clone();
        if !self.shared.keeps_dead_locals {
            let live = self.flow.liveness.at_start(self.flow.blocks[block].source);
            frame.keep_only(|local| live.contains(local));
        }
        self.incoming[block].push(Edge { control: self.b.control, frame, frequency: self.frequency });
    }

    pub(super) fn return_from_subroutine(&mut self, local: u16) -> Step {
        // The address is a phi if it has passed a loop header, as when a handler leads back into the subroutine.
        if self.has_failed(Reason::Unreached) {
            return Err(Bailout::UnstructuredSubroutine.into());
        }
        let (address, blocks) = (self.local(local)?, &self.flow.blocks);
        let expected = blocks[blocks[self.block].block.successors[0] as usize].block.start;
        let is_expected = self.b.with_constant(Op::Cmp(Cond::Eq), address, expected.into());
        self.guard(is_expected, true, Reason::Unreached, Action::Recompile)?;
        self.go_to(expected)
    }

    /// Makes `edge` the current path.
    pub(super) fn take(&mut self, edge: Edge) {
        (self.b.control, self.frame, self.frequency) = (edge.control, edge.frame, edge.frequency);
    }

    /// Makes the merge of `edges` the current path, at the start of the current block.
    pub(super) fn merge_edges(&mut self, mut edges: SmallVec<Edge, 1>) {
        if edges.len() == 1 {
            return self.take(edges.remove(0));
        }
        let region = self.merge_controls(&edges);
        let mut frame: Frame = edges[0].frame.clone();
        for index in 0..frame.size() {
            *frame.slot(index) = self.merge_slot(&mut edges, index);
        }
        self.take(Edge { control: region, frame, frequency: edges.iter().map(|edge| edge.frequency).sum() });
        self.give_state(region, self.bci, Resume::Execute);
    }

    /// Merges paths that share the current frame. The merge has no state yet.
    pub(super) fn merge_outcomes(&mut self, outcomes: &[Outcome]) -> Outcome {
        let (controls, values): (SmallVec<_, 4>, SmallVec<_, 4>) =
            outcomes.iter().map(|path| (path.control, path.value)).unzip();
        self.b.merge(&controls);
        let value = self.merge_values(&values);
        self.outcome(value)
    }

    /// Gives a merge the state of the current frame.
    pub(super) fn give_state(&mut self, merge: NodeId, bci: u32, resume: Resume) {
        let state = self.state(bci, resume);
        self.b.graph.set_input(merge, slot::MERGE_STATE, state);
    }

    fn merge_controls(&mut self, edges: &[Edge]) -> NodeId {
        self.b.merge(&edges.iter().map(|edge| edge.control).collect::<SmallVec<_, 4>>())
    }

    fn merge_slot(&mut self, edges: &mut [Edge], index: usize) -> NodeId {
        self.merge_values(&edges.iter_mut().map(|edge| *edge.frame.slot(index)).collect::<SmallVec<_, 4>>())
    }

    fn merge_values(&mut self, values: &[NodeId]) -> NodeId {
        let graph = &*self.b.graph;
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        if values.iter().any(|&value| value == NodeId::NONE || graph.kind(value) != graph.kind(values[0])) {
            return NodeId::NONE;
        }
        // Where some paths have only learnt more of a value, the merge knows what the least informed one does.
        let is_cast_of = |mut value: NodeId, source: NodeId| {
            while value != source && graph.op(value) == Op::Cast {
                value = graph.input(value, 1);
            }
            value == source
        };
        let oldest = values.iter().copied().min().unwrap_or(NodeId::NONE);
        if values.iter().all(|&value| is_cast_of(value, oldest)) { oldest } else { self.b.phi(values) }
    }

    /// Starts a loop that writes these locals.
    pub(super) fn open_loop(&mut self, writes: &Locals) -> OpenLoop {
        let header = self.b.graph.add(Op::Loop, &[NodeId::NONE, self.b.control, NodeId::NONE], Type::Void);
        self.b.control = header;
        self.frequency *= GUESSED_TRIPS;
        let (locals, operands) = (self.frame.locals.len(), self.frame.stack.len());
        // A synchronized method's own lock is the only one that no instruction can exchange.
        let own_lock = self.info.is_synchronized.then_some(locals + operands);
        let mut phis = Vec::new();
        for index in 0..self.frame.size() {
            let entry = *self.frame.slot(index);
            if entry != NodeId::NONE && (index >= locals || writes.contains(index)) && Some(index) != own_lock {
                let phi = self.b.loop_phi(header, entry);
                if let Some(class) = self.vector_class(entry).filter(|_| self.may_speculate(Reason::UnexpectedClass)) {
                    self.b.graph.set_type(phi, Type::Ref(RefType::exactly(class)));
                }
                *self.frame.slot(index) = phi;
                phis.push((index, phi));
            }
        }
        self.give_state(header, self.bci, Resume::Execute);
        OpenLoop { block: self.block, header, phis }
    }

    /// The class of an object that is known to stand for a vector.
    fn vector_class(&self, value: NodeId) -> Option<ClassId> {
        let ty = self.b.graph.ty(value).as_reference().filter(|ty| ty.nullness == Nullness::Never)?;
        ty.exact_class().filter(|&class| self.b.world.holds_vector(class))
    }

    /// Bets that a slot comes round with an object of `class`.
    fn keep_class(&mut self, edge: &mut Edge, index: usize, class: ClassId) {
        let value = *edge.frame.slot(index);
        if value != NodeId::NONE && self.b.graph.kind(value) == Kind::Ref && self.vector_class(value) != Some(class) {
            self.b.control = edge.control;
            *edge.frame.slot(index) =
                self.b.exactly(value, class, self.b.trap(Reason::UnexpectedClass, Action::Recompile));
            edge.control = self.b.control;
        }
    }

    pub(super) fn close_loop(&mut self, open: OpenLoop) {
        let mut edges = std::mem::take(&mut self.incoming[open.block]);
        if edges.is_empty() {
            return self.b.graph.remove_path(open.header, slot::BACK);
        }
        self.b.graph.position = self.b.graph.position_of(open.header);
        for &(index, phi) in &open.phis {
            if let Some(class) = self.vector_class(phi) {
                edges.iter_mut().for_each(|edge| self.keep_class(edge, index, class));
            }
        }
        let back = self.merge_controls(&edges);
        self.b.graph.set_input(open.header, slot::BACK, back);
        for (index, phi) in open.phis {
            // A local that comes round without a value of its kind is never read in verified code.
            let value = self
                .merge_slot(&mut edges, index)
                .get()
                .filter(|&value| self.b.graph.kind(value) == self.b.graph.kind(phi));
            let is_unchanged = value.is_none_or(|value| self.b.graph.uncast(value) == phi);
            self.b.graph.set_input(phi, slot::BACK, value.filter(|_| !is_unchanged).unwrap_or(phi));
        }
    }
}
