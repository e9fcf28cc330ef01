//! The parts of the builder with which a language other than the JVM's makes a whole method.

use super::{Builder, CallSite, NodeId, Op, StateView, Type, slot};
use crate::host::{Dispatch, Kind, MethodId, Position, Resume};

/// A loop that has no back edge yet.
#[must_use = "a loop must be closed"]
pub struct OpenLoop {
    header: NodeId,
    /// The value of each variable at the start of a round.
    pub variables: Vec<NodeId>,
}

impl Builder<'_> {
    /// An argument of the method.
    pub fn parameter(&mut self, index: u32, kind: Kind) -> NodeId {
        self.pure_typed(Op::Parameter { index, kind }, &[NodeId::START], Type::any(kind))
    }

    /// Makes `position` that of the nodes to come. It is any number that means something to the VM.
    pub fn move_to(&mut self, position: u32) {
        self.graph.position = Position { scope: 0, bci: position };
    }

    /// What an interpreter needs to go on at the current position. A long or double is followed by [`NodeId::NONE`].
    pub fn frame_state(&mut self, resume: Resume, locals: &[NodeId]) -> NodeId {
        let (method, bci) = (self.graph.request.method, self.graph.position.bci);
        let (op, inputs) =
            StateView { method, bci, resume, caller: NodeId::NONE, locals, stack: &[], locks: &[] }.to_node();
        self.graph.add(op, &inputs, Type::Void)
    }

    /// Says where a later trap goes back to. One is due at the start, after each merge, and after each effect that must
    /// not be repeated.
    pub fn checkpoint(&mut self, locals: &[NodeId]) {
        let state = self.frame_state(Resume::Execute, locals);
        self.append(Op::Checkpoint, &[state]);
    }

    /// Starts a loop whose variables have these values. `locals` picks from them what its state holds.
    pub fn open_loop(&mut self, entry: &[NodeId], locals: impl FnOnce(&[NodeId]) -> Vec<NodeId>) -> OpenLoop {
        let header = self.graph.add(Op::Loop, &[NodeId::NONE, self.control, NodeId::NONE], Type::Void);
        let variables = Vec::from_iter(entry.iter().map(|&value| self.loop_phi(header, value)));
        let state = self.frame_state(Resume::Execute, &locals(&variables));
        self.graph.set_input(header, slot::MERGE_STATE, state);
        self.control = header;
        OpenLoop { header, variables }
    }

    /// A phi of a new loop, which has no value from the back edge yet.
    pub(crate) fn loop_phi(&mut self, header: NodeId, entry: NodeId) -> NodeId {
        let kind = self.graph.kind(entry);
        self.graph.add(Op::Phi(kind), &[header, entry, NodeId::NONE], Type::any(kind))
    }

    /// Goes round with the next value of each variable. Control goes on at `exit`, a way out of a [`Builder::branch`].
    pub fn close_loop(&mut self, open: OpenLoop, next: &[NodeId], exit: NodeId) {
        assert_eq!(next.len(), open.variables.len(), "the number of variables");
        self.graph.set_input(open.header, slot::BACK, self.control);
        open.variables.iter().zip(next).for_each(|(&phi, &value)| self.graph.set_input(phi, slot::BACK, value));
        self.control = exit;
    }

    /// Calls a static method, whose exception ends this one too. A checkpoint must follow.
    pub fn call(&mut self, target: MethodId, arguments: &[NodeId], locals: &[NodeId]) -> NodeId {
        let (result, next_bci) = (self.world.method(target).signature.result, self.graph.position.bci);
        let site = CallSite { target, dispatch: Dispatch::Static, result, next_bci, unwinds: true, boxing: None };
        let (site, state) = (self.graph.add_call(site), self.frame_state(Resume::AfterCall, locals));
        self.append(Op::Call(site), &[&[state, NodeId::NONE], arguments].concat())
    }
}
