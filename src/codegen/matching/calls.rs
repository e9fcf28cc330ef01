//! Calls, and the host's own sequences.

use super::Matcher;
use crate::codegen::lir::{Form, Need};
use crate::host::{ArgumentPlace, CallingConvention};
use crate::ir::{HelperEffect, HelperId, NodeId, SequenceId, slot};

impl Matcher<'_> {
    pub(super) fn call_java(&mut self, form: Form) {
        let (inputs, machine) = (self.graph.inputs(self.node), self.machine);
        self.call(&machine.java, &inputs[slot::ARGUMENTS..]);
        if let Some(target) = inputs[slot::CALL_TARGET].get() {
            self.add_use(target, Need::Fixed(machine.call_target));
            self.inst.clobbers.set(machine.call_target, true);
        }
        self.finish_with_state(form, &[]);
    }

    pub(super) fn call_helper(&mut self, helper: HelperId, arguments: &[NodeId]) {
        let machine = self.machine;
        self.call(
            if self.graph[helper].effect == HelperEffect::Safepoint { &machine.slow_path } else { &machine.leaf },
            arguments,
        );
        self.finish_with_state(Form::CallHelper(helper), &[]);
    }

    fn call(&mut self, convention: &CallingConvention, arguments: &[NodeId]) {
        let graph = self.graph;
        self.inst.clobbers = convention.clobbers;
        for (&argument, place) in
            arguments.iter().zip(convention.places(arguments.iter().map(|&argument| graph.kind(argument))))
        {
            let need = match place {
                ArgumentPlace::Register(register) => {
                    self.inst.clobbers.set(register, true);
                    Need::Fixed(register)
                }
                ArgumentPlace::Stack(word) => {
                    self.lir.outgoing_words = self.lir.outgoing_words.max(word + 1);
                    Need::Outgoing(word)
                }
            };
            self.add_use(argument, need);
        }
        if let Some(kind) = graph.ty(self.node).kind() {
            self.inst.clobbers.set(CallingConvention::result(kind), true);
            self.inst.result = self.lir.value_of[self.node.index()];
            self.inst.result_register = Some(CallingConvention::result(kind));
        }
    }

    pub(super) fn sequence(&mut self, sequence: SequenceId, inputs: &[NodeId]) {
        self.late(|this| inputs.iter().for_each(|&input| _ = this.add_use(input, Need::Register)));
        self.inst.clobbers = self.graph[sequence].clobbers();
        self.inst.spills_vectors = self.graph.has_vectors && !self.graph[sequence].keeps_vectors();
        self.inst.temporaries = self.graph[sequence].temporaries() as u8;
        self.inst.result = self.graph[sequence].result().map(|_| self.value(self.node));
        self.finish(Form::Sequence(sequence), &[]);
    }
}
