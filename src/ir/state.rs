//! Frame states: what the interpreter needs to go on.

use smallvec::SmallVec;

use super::{Flags, Graph, NodeId, Op, Type, slot};
use crate::host::{Kind, MethodId, Resume};

/// The shape of a `State`. Its inputs after the caller are `locals` locals, `stack` operands, and then the locks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateInfo {
    /// The frame's method.
    pub method: MethodId,
    /// Its instruction.
    pub bci: u32,
    /// How it goes on.
    pub resume: Resume,
    /// The number of local slots.
    pub locals: u16,
    /// The number of operand slots.
    pub stack: u16,
}

/// A `State` taken apart. A dead slot, and the second slot of a long or double, is [`NodeId::NONE`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct StateView<'a> {
    pub method: MethodId,
    pub bci: u32,
    pub resume: Resume,
    pub caller: NodeId,
    pub locals: &'a [NodeId],
    pub stack: &'a [NodeId],
    pub locks: &'a [NodeId],
}

impl StateView<'_> {
    /// The op and inputs of the `State` that this describes.
    pub fn to_node(&self) -> (Op, SmallVec<NodeId, 24>) {
        let Self { method, bci, resume, caller, locals, stack, locks } = *self;
        let mut inputs = SmallVec::with_capacity(1 + locals.len() + stack.len() + locks.len());
        for part in [&[caller], locals, stack, locks] {
            inputs.extend(part);
        }
        (Op::State(StateInfo { method, bci, resume, locals: locals.len() as u16, stack: stack.len() as u16 }), inputs)
    }
}

impl Graph {
    /// Takes a `State` apart. Panics on any other node.
    pub fn state(&self, state: NodeId) -> StateView<'_> {
        let Op::State(StateInfo { method, bci, resume, locals, stack }) = self.op(state) else {
            panic!("{state:?} is no state");
        };
        let inputs = self.inputs(state);
        let (locals, rest) = inputs[1..].split_at(locals.into());
        let (stack, locks) = rest.split_at(stack.into());
        StateView { method, bci, resume, caller: inputs[0], locals, stack, locks }
    }

    /// The states, virtual objects and elided locks that `state` consists of, itself first, each once.
    pub fn parts_of(&self, state: NodeId) -> SmallVec<NodeId, 8> {
        let (mut parts, mut done) = (SmallVec::<NodeId, 8>::from([state]), 0);
        while let Some(&part) = parts.get(done) {
            for input in self.inputs(part).iter().filter_map(|input| input.get()) {
                if self.op(input).is(Flags::VIRTUAL) && !parts.contains(&input) {
                    parts.push(input);
                }
            }
            done += 1;
        }
        parts
    }

    /// The state of a fixed node, if it has one.
    pub fn state_of(&self, node: NodeId) -> Option<NodeId> {
        self.input(node, self.op(node).state_slot()?).get()
    }

    /// Whether what follows `node` can no longer go back to a state before it, until states are assigned.
    pub fn leaves_state(&self, node: NodeId) -> bool {
        match self.op(node) {
            Op::Region | Op::Store(_) | Op::ArrayCopy(_) => self.state_of(node).is_some(),
            // It may yet vanish, and is harmless to repeat.
            Op::Call(_) => !self.is_boxing_method(node),
            op => matches!(op, Op::Returned | Op::Thrown) || op.is(Flags::HOLDS_STATE),
        }
    }

    /// The state that such a node leaves, unless none is valid there.
    pub fn state_after(&mut self, node: NodeId) -> Option<NodeId> {
        match self.op(node) {
            Op::Call(_) => Some(self.state_after_return(node, node)),
            Op::Returned => Some(self.state_after_return(self.input(node, slot::CONTROL), node)),
            Op::Thrown => Some(self.state_after_throw(self.input(node, slot::CONTROL), node)),
            _ => self.state_of(node),
        }
    }

    /// The state after `call` has returned, where `result` is the node that has its value.
    pub fn state_after_return(&mut self, call: NodeId, result: NodeId) -> NodeId {
        let next_bci = self.call_site(call).expect("a Java call").next_bci;
        let pushed: &[NodeId] = if self.ty(result).kind().is_some() { &[result] } else { &[] };
        self.vary_call_state(call, Some(next_bci), Resume::Execute, pushed)
    }

    /// The state after `call` has thrown `exception`.
    pub fn state_after_throw(&mut self, call: NodeId, exception: NodeId) -> NodeId {
        self.vary_call_state(call, None, Resume::Rethrow, &[exception])
    }

    /// The state that makes `call` again.
    pub fn state_before_call(&mut self, call: NodeId) -> NodeId {
        let arguments = SmallVec::<NodeId, 8>::from(&self.inputs(call)[slot::ARGUMENTS..]);
        self.vary_call_state(call, None, Resume::Execute, &arguments)
    }

    fn vary_call_state(&mut self, call: NodeId, bci: Option<u32>, resume: Resume, pushed: &[NodeId]) -> NodeId {
        let during = self.state(self.input(call, slot::STATE));
        let mut stack = SmallVec::<NodeId, 8>::from(if resume == Resume::Rethrow { &[] } else { during.stack });
        for &value in pushed {
            stack.push(value);
            if matches!(self.kind(value), Kind::Long | Kind::Double) {
                stack.push(NodeId::NONE);
            }
        }
        let (op, inputs) = StateView { bci: bci.unwrap_or(during.bci), resume, stack: &stack, ..during }.to_node();
        self.position = self.position_of(call);
        self.add(op, &inputs, Type::Void)
    }
}
