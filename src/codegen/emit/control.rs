//! The instructions that test, store, call and leave.

use smallvec::SmallVec;

use super::{Emitter, Placed, stored_at};
use crate::analysis::BlockId;
use crate::asm::iced_x86::Instruction;
use crate::asm::{Code, Condition, Label, Operand, address, sized};
use crate::codegen::lir::{Arg, Form, Test, by_width, bytes_of};
use crate::host::{Reg, SafepointKind, Trap};
use crate::ir::{CallId, HelperEffect, SequenceRegisters, SwitchId};
use crate::lowering::JavaCall;

/// The codes of `setcc`, and of `cmovcc` for 32 and 64 bits.
fn conditional_codes(condition: Condition) -> [Code; 3] {
    use Code::*;
    match condition {
        Condition::Overflow => [Seto_rm8, Cmovo_r32_rm32, Cmovo_r64_rm64],
        Condition::Below => [Setb_rm8, Cmovb_r32_rm32, Cmovb_r64_rm64],
        Condition::AboveOrEqual => [Setae_rm8, Cmovae_r32_rm32, Cmovae_r64_rm64],
        Condition::Equal => [Sete_rm8, Cmove_r32_rm32, Cmove_r64_rm64],
        Condition::NotEqual => [Setne_rm8, Cmovne_r32_rm32, Cmovne_r64_rm64],
        Condition::Above => [Seta_rm8, Cmova_r32_rm32, Cmova_r64_rm64],
        Condition::Less => [Setl_rm8, Cmovl_r32_rm32, Cmovl_r64_rm64],
        Condition::Greater => [Setg_rm8, Cmovg_r32_rm32, Cmovg_r64_rm64],
        _ => unreachable!("no comparison is matched as {condition:?}"),
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn instruction(&mut self, placed: Placed<'a>) {
        let successors = &self.cfg[self.block].successors;
        if placed.inst.spills_vectors {
            self.leave_vectors(placed);
        }
        match placed.inst.form {
            Form::Vector(snippet) => self.snippet(placed, snippet),
            Form::Store(code) => self.first_two(placed, code),
            Form::StoreLoadFence => {
                let mut fence = Instruction::with2(Code::Add_rm32_imm8, address(Reg::RSP, None, -64), 0)
                    .expect("a valid instruction");
                fence.set_has_lock_prefix(true);
                self.asm.instruction(&fence);
            }
            Form::Set(test) => self.conditionally(
                placed,
                test,
                |this| this.asm.load_immediate(placed.result(), 0),
                |this| {
                    this.asm.op1(conditional_codes(test.condition)[0], sized(placed.result(), 1));
                },
            ),
            Form::Select(test) => self.conditionally(
                placed,
                test,
                |this| this.copy(placed, 3, placed.result()),
                |this| this.move_if(placed, test.condition),
            ),
            Form::Sequence(sequence) => {
                let [inputs, temporaries] = [placed.at.uses, placed.at.temporaries]
                    .map(|all| all.iter().filter_map(|at| at.register()).collect::<SmallVec<_, 8>>());
                let registers = SequenceRegisters {
                    inputs: &inputs,
                    temporaries: &temporaries,
                    result: placed.at.result,
                    frame: self.context.frame,
                };
                self.graph[sequence].emit(&mut self.asm, &registers);
            }

            Form::TrapIf(test, trap) => {
                self.first_two(placed, test.code);
                let (exit, _) = self.trap_exit(placed, trap);
                self.jump_if(test, exit);
            }
            Form::Trap(trap) => {
                let pc = self.sequences.trap(&mut self.asm, trap);
                self.debug.record(pc, SafepointKind::Trap(trap), None, placed);
            }
            Form::Poll => {
                let pc = self.sequences.poll(&mut self.asm);
                self.debug.record(pc, SafepointKind::Poll, None, placed);
            }
            Form::CallJava(call) => {
                let pad = self.graph[call].unwinds.then(|| *self.unwind_pad.get_or_insert_with(|| self.asm.label()));
                self.call_java(placed, call, pad);
            }
            Form::Invoke(call) => {
                self.call_java(placed, call, Some(self.label_of(successors[1])));
                self.go_to(successors[0]);
            }
            Form::CallHelper(helper) => {
                let helper = &self.graph[helper];
                if helper.effect == HelperEffect::Safepoint {
                    let pc = self.sequences.call_slow_path(&mut self.asm, helper);
                    self.debug.record(pc, SafepointKind::Helper, None, placed);
                } else {
                    self.sequences.call_leaf(&mut self.asm, helper);
                }
                self.clear_upper_half(placed);
            }

            Form::Jump => self.go_to(successors[0]),
            Form::Branch(test) => {
                self.first_two(placed, test.code);
                let [first, second] = [successors[0], successors[1]];
                // If neither follows, the likelier way gets there in one jump.
                let flips = self.follows(first)
                    || !self.follows(second) && self.cfg[second].frequency > self.cfg[first].frequency;
                let (test, taken, other) = if flips { (test.negated(), second, first) } else { (test, first, second) };
                self.jump_if(test, self.label_of(taken));
                self.go_to(other);
            }
            Form::Switch(table) => self.switch(placed, table),
            Form::Leave(exit) => self.sequences.epilogue(&mut self.asm, &self.context, exit),
            _ => self.compute(placed),
        }
    }

    /// `code` on the first two operands.
    fn first_two(&mut self, placed: Placed<'a>, code: Code) {
        let (mut a, b) = (self.operand(placed, 0), self.operand(placed, 1));
        if let (Some(copy), Arg::Use { bytes, .. }) =
            (placed.at.temporaries.first().and_then(|at| at.register()), placed.inst.args[0])
        {
            self.copy(placed, 0, copy);
            a = sized(copy, bytes.into()).into();
        }
        self.may_fault_here(placed);
        self.asm.op2(code, a, b);
    }

    /// Compares, gives the result the value for a failed test, and lets `overwrite` change it on the flags.
    fn conditionally(
        &mut self,
        placed: Placed<'a>,
        test: Test,
        prepare: impl FnOnce(&mut Self),
        overwrite: impl FnOnce(&mut Self),
    ) {
        self.first_two(placed, test.code);
        prepare(self);
        let done = self.asm.label();
        if test.if_unordered.is_some() {
            self.asm.jump_if(Condition::Parity, done);
        }
        overwrite(self);
        self.asm.bind(done);
    }

    fn move_if(&mut self, placed: Placed<'_>, condition: Condition) {
        let Arg::Use { bytes, .. } = placed.inst.args[2] else { unreachable!("a selection is between values") };
        let source = self.operand(placed, 2);
        self.asm.op2(
            conditional_codes(condition)[usize::from(bytes / 4)],
            sized(placed.result(), bytes.into()),
            source,
        );
    }

    fn jump_if(&mut self, test: Test, target: Label) {
        let past = self.asm.label();
        if let Some(jumps) = test.if_unordered {
            self.asm.jump_if(Condition::Parity, if jumps { target } else { past });
        }
        self.asm.jump_if(test.condition, target);
        self.asm.bind(past);
    }

    fn label_of(&self, block: BlockId) -> Label {
        self.labels[self.layout.targets[block.index()].index()]
    }

    fn follows(&self, block: BlockId) -> bool {
        self.following == Some(self.layout.targets[block.index()])
    }

    fn go_to(&mut self, block: BlockId) {
        if !self.follows(block) {
            self.asm.jump(self.label_of(block));
        }
    }

    fn switch(&mut self, placed: Placed<'_>, table: SwitchId) {
        let successors = &self.cfg[self.block].successors;
        let targets: Vec<_> =
            self.graph[table].cases.iter().map(|&case| self.label_of(successors[case as usize])).collect();
        let table = self.asm.jump_table(targets);
        let [key, base, distance] = [placed.at.uses[0], placed.at.temporaries[0], placed.at.temporaries[1]]
            .map(|at| at.register().expect("a register"));
        self.asm.op2(Code::Lea_r64_m, base, Operand::Data(table));
        self.asm.op2(Code::Movsxd_r64_rm32, distance, address(base, Some((key, 2)), 0));
        self.asm.op2(Code::Add_r64_rm64, base, distance);
        self.asm.op1(Code::Jmp_rm64, base);
    }

    fn call_java(&mut self, placed: Placed<'_>, call: CallId, landing_pad: Option<Label>) {
        let site = &self.graph[call];
        let (target, dispatch, result) = (site.target, site.dispatch, site.result);
        let pc = self.sequences.call(&mut self.asm, &JavaCall { target, dispatch, result, landing_pad });
        self.debug.record(pc, SafepointKind::Call { target, dispatch, result, landing_pad: None }, landing_pad, placed);
        self.clear_upper_half(placed);
    }

    /// Emits a trap out of line, and gives its start and the pc of its safepoint.
    pub(super) fn trap_exit(&mut self, placed: Placed<'_>, trap: Trap) -> (Label, Label) {
        let (sequences, lir) = (self.sequences, self.lir);
        let state = &lir.states[placed.inst.state.expect("a trap with a state") as usize];
        let (start, pc) = self.asm.out_of_line(|asm| {
            let start = asm.here();
            for &(_, value, step) in &state.sums {
                let (kind, place) =
                    (lir.kind(value), state.values.binary_search(&value).expect("a value of the state"));
                let operand = stored_at(placed.at.state[place], bytes_of(kind));
                asm.op2(by_width(kind, Code::Add_rm32_imm32, Code::Add_rm64_imm32), operand, step);
            }
            (start, sequences.trap(asm, trap))
        });
        self.debug.record(pc, SafepointKind::Trap(trap), None, placed);
        (start, pc)
    }
}
