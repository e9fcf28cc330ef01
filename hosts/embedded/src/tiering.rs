//! Counts calls and loop iterations, and decides in which form a method runs.

use std::cell::Cell;

use crate::classes::{Body, ClassRef, MethodRef};
use crate::exceptions::Completion;
use crate::interpreter::Counter;
use crate::vm::Vm;

#[derive(Default)]
pub struct Tier {
    calls: Counter,
    back_edges: Counter,
    next_call_check: Cell<u32>,
}

impl Tier {
    #[inline(always)]
    pub fn count_call(&self) -> bool {
        self.calls.bump() >= self.next_call_check.get()
    }

    #[inline(always)]
    pub fn count_back_edge(&self) -> bool {
        self.back_edges.bump() == u32::MAX
    }
}

impl Vm {
    pub fn keeps_interpreting(&self, method: MethodRef) -> bool {
        let has_bytecode = matches!(method.body, Body::Bytecode(_));
        method.tier.next_call_check.set(if has_bytecode { u32::MAX } else { 0 });
        has_bytecode
    }
    pub fn finish_in_compiled_loop(&self) -> Option<Completion<u64>> {
        None
    }
    pub fn call_compiled(&self, _: MethodRef, _: &[u64]) -> Completion<u64> {
        unreachable!("only interpreted methods have bytecode")
    }
    pub fn visit_compiled_roots(&self, _: &mut dyn FnMut(usize) -> usize) {}
    pub fn prepare_for_instances(&self, _: ClassRef) {}
    pub fn distrust_initialization(&self, _: ClassRef) {}
    pub fn walk_stack(&self, visit: &mut dyn FnMut(MethodRef, u32) -> bool) {
        self.stack.frames.borrow().iter().rev().all(|frame| visit(frame.method, frame.step().bci));
    }
}
