//! Safepoints, with their stack maps and the states that the interpreter would go on from.

use super::Placed;
use super::vectors::{StoredLanes, stored_lanes};
use crate::asm::{Assembled, Label};
use crate::codegen::lir::{Lir, Literal};
use crate::codegen::regalloc::Location;
use crate::host::{Constant, DeoptFrame, DeoptState, RelocationTarget, Safepoint, SafepointKind, Value, VirtualObject};
use crate::ir::{Flags, Graph, NodeId, Op};

pub(super) struct DebugData<'a> {
    graph: &'a Graph,
    lir: &'a Lir,
    /// Each with the labels of its pc and its landing pad.
    safepoints: Vec<(Label, Option<Label>, Safepoint)>,
    states: Vec<DeoptState>,
    /// By state of the LIR: the locations that its values last had, and the state written for those.
    written: Vec<Option<(Vec<Location>, u32)>>,
    /// The offset of the area for the lanes of vectors.
    pub lanes_area: u32,
}

impl<'a> DebugData<'a> {
    pub fn new(graph: &'a Graph, lir: &'a Lir, lanes_area: u32) -> Self {
        Self {
            graph,
            lir,
            safepoints: Vec::new(),
            states: Vec::new(),
            written: vec![None; lir.states.len()],
            lanes_area,
        }
    }

    pub fn record(&mut self, pc: Label, kind: SafepointKind, landing_pad: Option<Label>, placed: Placed<'_>) {
        let (lir, locations) = (self.lir, placed.at.state);
        let index = placed.inst.state.expect("a safepoint with a state") as usize;
        let references = match kind {
            // The code never goes on after a trap, so only what the interpreter gets is live.
            SafepointKind::Trap(_) => {
                let held = lir.states[index]
                    .values
                    .iter()
                    .zip(locations)
                    .filter_map(|(&value, at)| Some((at.place()?, lir.kind(value))));
                held.filter(|(_, kind)| kind.is_reference()).collect()
            }
            _ => placed.at.references.to_vec(),
        };
        let state = match &self.written[index] {
            Some((same, state)) if same == locations => *state,
            _ => {
                self.states.push(self.describe(index, placed));
                self.written[index].insert((locations.to_vec(), self.states.len() as u32 - 1)).1
            }
        };
        self.safepoints.push((pc, landing_pad, Safepoint { pc: 0, kind, references, state }));
    }

    pub fn finish(self, code: &Assembled) -> (Vec<Safepoint>, Vec<DeoptState>) {
        let placed = |(pc, pad, mut safepoint): (Label, Option<Label>, Safepoint)| {
            safepoint.pc = code.offset(pc);
            if let SafepointKind::Call { landing_pad, .. } = &mut safepoint.kind {
                *landing_pad = pad.map(|pad| code.offset(pad));
            }
            safepoint
        };
        let mut safepoints: Vec<_> = self.safepoints.into_iter().map(placed).collect();
        safepoints.sort_by_key(|safepoint| safepoint.pc);
        (safepoints, self.states)
    }

    fn describe(&self, index: usize, placed: Placed<'_>) -> DeoptState {
        let (locations, vectors) = (placed.at.state, stored_lanes(self.graph, self.lir, placed, self.lanes_area));
        let (graph, lir, state) = (self.graph, self.lir, &self.lir.states[index]);
        let plain = |node: NodeId| {
            if let Some(constant) = graph.constant(node) {
                return Value::Constant(constant);
            }
            let sum = state.sums.iter().find(|&&(sum, ..)| sum == node).map(|&(_, value, _)| value);
            let value = sum.or(lir.state_value_of[node.index()]).expect("a value for each slot of a state");
            match (state.values.binary_search(&value), lir.values[value.index()].literal) {
                (Ok(found), _) => {
                    Value::Stored(locations[found].place().expect("a value that is no literal"), lir.kind(value))
                }
                (
                    _,
                    Some(Literal::Relocated(RelocationTarget::Object(object) | RelocationTarget::NarrowObject(object))),
                ) => Value::Constant(Constant::Object(object)),
                _ => Value::Constant(graph.constant(graph.uncast(node)).unwrap_or(Constant::Null)),
            }
        };
        // An object is known by its id, and a box by its node.
        let identity = |node: NodeId| match graph.op(node) {
            Op::VirtualObject { id, .. } | Op::SameVirtual(id) => Ok(id),
            _ => Err(node),
        };
        let mut object_nodes = graph.parts_of(state.node);
        object_nodes.retain(|node| {
            matches!(graph.op(*node), Op::VirtualBox { .. } | Op::VirtualObject { .. } | Op::VirtualLanes { .. })
        });
        object_nodes.sort_unstable_by_key(|&node| identity(node));
        object_nodes.dedup_by_key(|node| identity(*node));
        let value = |mut node: NodeId| {
            if node.get().is_some_and(|node| graph.op(node) == Op::ElidedLock) {
                node = graph.input(node, 0);
            }
            let is_it = |&other: &NodeId| identity(node) == identity(other);
            match node.get().map(|node| graph.op(node).is(Flags::VIRTUAL)) {
                None => Value::Dead,
                Some(true) => {
                    Value::Virtual(object_nodes.iter().position(is_it).expect("an object of the state") as u32)
                }
                Some(false) => plain(node),
            }
        };
        let values = |slots: &[NodeId]| -> Vec<Value> { slots.iter().map(|&node| value(node)).collect() };
        let object = |&node: &NodeId| match graph.op(node) {
            Op::VirtualBox { class, kind } => VirtualObject::Box { class, kind, value: plain(graph.input(node, 0)) },
            Op::VirtualObject { class, .. } => VirtualObject::Object { class, values: values(graph.inputs(node)) },
            Op::VirtualLanes { array: class, .. } => {
                let places = vectors.iter().filter(|lanes| lanes.node == node).flat_map(StoredLanes::places);
                VirtualObject::Object {
                    class,
                    values: places.map(|(place, kind)| Value::Stored(place, kind)).collect(),
                }
            }
            op => unreachable!("{op:?} is no object"),
        };
        let objects = object_nodes.iter().map(object).collect();
        let is_elided = |lock: NodeId| matches!(graph.op(lock), Op::ElidedLock | Op::VirtualObject { .. });
        let views = std::iter::successors(Some(graph.state(state.node)), |view| {
            view.caller.get().map(|caller| graph.state(caller))
        });
        let mut frames: Vec<_> = views
            .map(|view| DeoptFrame {
                method: view.method,
                bci: view.bci,
                resume: view.resume,
                locals: values(view.locals),
                stack: values(view.stack),
                locks: values(view.locks),
                elided_locks: (0..view.locks.len()).filter(|&place| is_elided(view.locks[place])).collect(),
            })
            .collect();
        frames.reverse();
        DeoptState { frames, objects }
    }
}
