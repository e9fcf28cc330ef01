//! The interpreter's frame, with a node in each slot.

use smallvec::SmallVec;

use crate::host::JavaKind;
use crate::ir::NodeId;

/// A dead local, and the second slot of a long or double, holds [`NodeId::NONE`].
#[derive(Clone, Default)]
pub(super) struct Frame {
    pub locals: SmallVec<NodeId, 12>,
    pub stack: SmallVec<NodeId, 4>,
    pub locks: SmallVec<NodeId, 4>,
}

impl Frame {
    /// The frame at a method's start.
    pub fn with_arguments(max_locals: u16, arguments: impl Iterator<Item = (JavaKind, NodeId)>) -> Self {
        let mut locals = SmallVec::new();
        for (kind, argument) in arguments {
            locals.extend([argument, NodeId::NONE].into_iter().take(kind.slots()));
        }
        locals.resize(max_locals.into(), NodeId::NONE);
        Self { locals, ..Self::default() }
    }

    pub fn push(&mut self, kind: JavaKind, value: NodeId) {
        self.stack.extend([value, NodeId::NONE].into_iter().take(kind.slots()));
    }

    /// Pops a value; for `void`, none.
    pub fn pop(&mut self, kind: JavaKind) -> NodeId {
        let rest = self.stack.len() - kind.slots();
        let value = self.stack.get(rest).copied().unwrap_or(NodeId::NONE);
        self.stack.truncate(rest);
        value
    }

    /// The value of `kind` that lies under `above` slots.
    pub fn peek(&self, kind: JavaKind, above: usize) -> NodeId {
        self.stack[self.stack.len() - above - kind.slots()]
    }

    /// Copies the top `slots` slots to below the `under` slots beneath them.
    pub fn duplicate(&mut self, slots: usize, under: usize) {
        let top = self.stack.len() - slots;
        let copy = SmallVec::<NodeId, 2>::from(&self.stack[top..]);
        self.stack.insert_from_slice_copy(top - under, &copy);
    }

    /// Puts `new` wherever a local or operand holds `old`.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        if old != new {
            self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
        }
    }

    pub fn keep_only(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.locals
            .iter_mut()
            .enumerate()
            .filter(|&(local, _)| !is_kept(local))
            .for_each(|(_, slot)| *slot = NodeId::NONE);
    }

    /// The number of locals, operands and locks.
    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len() + self.locks.len()
    }

    /// A slot, counting through the locals, the operands and the locks.
    pub fn slot(&mut self, index: usize) -> &mut NodeId {
        match index.checked_sub(self.locals.len()) {
            None => &mut self.locals[index],
            Some(index) if index < self.stack.len() => &mut self.stack[index],
            Some(index) => &mut self.locks[index - self.stack.len()],
        }
    }
}
