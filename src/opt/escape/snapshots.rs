//! States that describe virtual objects. Each holder of a state gets the fields as they are at its own place.

use smallvec::SmallVec;

use super::Walk;
use super::objects::Layout;
use crate::ir::{Flags, NodeId, Op};
use crate::opt::macros::virtual_box;

impl Walk<'_, '_> {
    /// `state` as it is on this path.
    pub(super) fn snapshot(&mut self, state: NodeId) -> NodeId {
        self.describe(state, &mut Vec::new(), &mut false)
    }

    /// Recursion is bounded by the depth of inlining and the number of objects.
    fn describe(&mut self, value: NodeId, open: &mut Vec<NodeId>, has_cycle: &mut bool) -> NodeId {
        let value = self.resolve(value);
        let object = self.path.virtual_object(value).cloned();
        if object.is_none() && value.get().is_none_or(|value| !self.b.graph.op(value).is(Flags::VIRTUAL)) {
            return value;
        } else if let Some(&known) = self.snapshots.get(&value) {
            return known;
        }
        let id = value.index() as u32;
        if open.contains(&value) {
            *has_cycle = true;
            return self.b.pure(Op::SameVirtual(id), &[]);
        }
        let mut parts: SmallVec<_, 24> = object.as_ref().map_or(self.b.graph.inputs(value), |own| &own.fields).into();
        open.push(value);
        for part in &mut parts {
            *part = self.describe(*part, open, has_cycle);
            // Any slot of a frame may be dropped later, so each has a cycle whole. Only boxes have no id to be known by.
            if matches!(self.b.graph.op(value), Op::State(_)) && std::mem::take(has_cycle) {
                let graph = &*self.b.graph;
                self.snapshots.retain(|_, known| !matches!(graph.op(*known), Op::VirtualObject { .. }));
            }
        }
        open.pop();
        let description = match object.map(|_| &self.tracked[&value].layout) {
            Some(layout) if layout.boxing.is_some() => {
                self.b.pure(Op::VirtualBox { class: layout.class, kind: layout.cells[0].kind }, &parts)
            }
            Some(&Layout { vector: Some(boxed), .. }) => virtual_box(self.b, boxed, id, parts[0]),
            Some(layout) => self.b.pure(Op::VirtualObject { class: layout.class, id }, &parts),
            None if *parts == *self.b.graph.inputs(value) => value,
            None => self.b.graph.clone_with(value, &parts),
        };
        self.snapshots.insert(value, description);
        description
    }
}
