//! Lightweight locking: the thread's stack of locked objects, and inflated monitors.

use std::sync::Arc;

use seaway::asm::Code::*;
use seaway::asm::iced_x86::{Instruction, MemoryOperand};
use seaway::asm::{Assembler, Condition, Label, address, sized};
use seaway::host::{Kind, Reg, RegSet};
use seaway::ir::{Builder, HelperEffect, NodeId, Op, Probability, Sequence, SequenceRegisters};

use super::Lowerer;
use super::{THREAD, fence, helper, in_thread, locked, on_stack};
use crate::vm::Config;

/// Locks or unlocks its input, and gives 0 if the VM has to do that instead.
#[derive(Debug)]
struct FastPath {
    locks: bool,
    depth: u32,
    config: &'static Config,
}

/// The address of the frame's slot for the lock at this depth.
#[derive(Debug)]
struct SlotAddress(u32);

/// The registers and ends of a fast path.
struct Parts {
    object: Reg,
    header: Reg,
    top: Reg,
    inflated: Label,
    succeeded: Label,
    failed: Label,
}

fn slot(registers: &SequenceRegisters<'_>, depth: u32) -> MemoryOperand {
    on_stack((registers.frame.lock_slots + 8 * depth) as i32)
}

fn exchange(asm: &mut Assembler, place: MemoryOperand, new: Reg) {
    locked(asm, Instruction::with2(Cmpxchg_rm64_r64, place, sized(new, 8)));
}

impl Sequence for SlotAddress {
    fn name(&self) -> &str {
        "lock_slot"
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Long)
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        asm.op2(Lea_r64_m, registers.result.expect("a result"), slot(registers, self.0));
    }
}

impl Sequence for FastPath {
    fn name(&self) -> &str {
        if self.locks { "fast_lock" } else { "fast_unlock" }
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Int)
    }

    fn temporaries(&self) -> usize {
        1
    }

    fn clobbers(&self) -> RegSet {
        RegSet::of(&[Reg::RAX])
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let result = registers.result.expect("a result");
        let [inflated, succeeded, failed, done] = [(); 4].map(|()| asm.label());
        let parts = Parts {
            object: registers.inputs[0],
            header: registers.temporaries[0],
            top: result,
            inflated,
            succeeded,
            failed,
        };
        if self.locks {
            asm.op2(Mov_rm64_imm32, slot(registers, self.depth), 0);
            self.push(asm, &parts);
        } else {
            self.pop(asm, &parts);
        }
        asm.op2(Mov_rm32_r32, in_thread(self.config.lock_stack_top), sized(parts.top, 4));
        asm.bind(succeeded);
        asm.load_immediate(result, 1);
        asm.bind(done);
        asm.out_of_line(|asm| {
            asm.bind(inflated);
            // With a table of monitors, the header does not point at one.
            match (self.config.has_monitor_table, self.locks) {
                (true, _) => {}
                (false, true) => self.enter_monitor(asm, &parts),
                (false, false) => self.exit_monitor(asm, &parts),
            }
            asm.bind(failed);
            asm.load_immediate(result, 0);
            asm.jump(done);
        });
    }
}

impl FastPath {
    fn push(&self, asm: &mut Assembler, &Parts { object, header, top, inflated, failed, .. }: &Parts) {
        let (config, held) = (self.config, asm.label());
        asm.op2(Mov_r64_rm64, header, address(object, None, 0));
        asm.op2(Test_rm8_imm8, sized(header, 1), config.monitor_bit);
        asm.jump_if(Condition::NotEqual, inflated);
        asm.op2(Mov_r32_rm32, sized(top, 4), in_thread(config.lock_stack_top));
        asm.op2(Cmp_rm32_imm32, sized(top, 4), config.lock_stack_end);
        asm.jump_if(Condition::AboveOrEqual, failed);
        asm.op2(Cmp_r64_rm64, object, address(THREAD, Some((top, 0)), -8));
        asm.jump_if(Condition::Equal, held);
        asm.op2(Mov_r64_rm64, Reg::RAX, header);
        asm.op2(Or_rm64_imm8, Reg::RAX, config.unlocked_bit);
        asm.op2(And_rm64_imm8, header, !config.unlocked_bit);
        exchange(asm, address(object, None, 0), header);
        asm.jump_if(Condition::NotEqual, failed);
        asm.bind(held);
        asm.op2(Mov_rm64_r64, address(THREAD, Some((top, 0)), 0), object);
        asm.op2(Add_rm32_imm8, sized(top, 4), 8);
    }

    fn pop(&self, asm: &mut Assembler, &Parts { object, header, top, inflated, failed, .. }: &Parts) {
        let (config, released) = (self.config, asm.label());
        asm.op2(Mov_r64_rm64, header, address(object, None, 0));
        asm.op2(Mov_r32_rm32, sized(top, 4), in_thread(config.lock_stack_top));
        asm.op2(Cmp_r64_rm64, object, address(THREAD, Some((top, 0)), -8));
        asm.jump_if(Condition::NotEqual, inflated);
        asm.op2(Cmp_r64_rm64, object, address(THREAD, Some((top, 0)), -16));
        asm.jump_if(Condition::Equal, released);
        asm.op2(And_rm64_imm8, header, !config.lock_bits);
        asm.op2(Mov_r64_rm64, Reg::RAX, header);
        asm.op2(Or_rm64_imm8, header, config.unlocked_bit);
        exchange(asm, address(object, None, 0), header);
        asm.jump_if(Condition::NotEqual, failed);
        asm.bind(released);
        asm.op2(Sub_rm32_imm8, sized(top, 4), 8);
    }

    fn in_monitor(&self, header: Reg, field: i32) -> MemoryOperand {
        address(header, None, field - self.config.monitor_bit)
    }

    /// Falls through if it fails.
    fn enter_monitor(&self, asm: &mut Assembler, &Parts { header, top: owner, succeeded, failed, .. }: &Parts) {
        let config = self.config;
        asm.op2(Mov_r64_rm64, owner, in_thread(config.monitor_owner_id));
        asm.load_immediate(Reg::RAX, 0);
        exchange(asm, self.in_monitor(header, config.monitor_owner), owner);
        asm.jump_if(Condition::Equal, succeeded);
        asm.op2(Cmp_r64_rm64, Reg::RAX, owner);
        asm.jump_if(Condition::NotEqual, failed);
        asm.op2(Add_rm64_imm8, self.in_monitor(header, config.monitor_recursions), 1);
        asm.jump(succeeded);
    }

    /// Falls through if the VM has to wake a waiting thread.
    fn exit_monitor(&self, asm: &mut Assembler, &Parts { header, succeeded, failed, .. }: &Parts) {
        let (config, outermost) = (self.config, asm.label());
        asm.op2(Test_rm8_imm8, sized(header, 1), config.monitor_bit);
        asm.jump_if(Condition::Equal, failed);
        asm.op2(Cmp_rm64_imm8, self.in_monitor(header, config.monitor_recursions), 0);
        asm.jump_if(Condition::Equal, outermost);
        asm.op2(Sub_rm64_imm8, self.in_monitor(header, config.monitor_recursions), 1);
        asm.jump(succeeded);
        asm.bind(outermost);
        asm.op2(Mov_rm64_imm32, self.in_monitor(header, config.monitor_owner), 0);
        fence(asm);
        asm.op2(Cmp_rm64_imm8, self.in_monitor(header, config.monitor_entry_list), 0);
        asm.jump_if(Condition::Equal, succeeded);
        asm.op2(Cmp_rm64_imm8, self.in_monitor(header, config.monitor_successor), 0);
        asm.jump_if(Condition::NotEqual, succeeded);
        asm.op2(Lea_r64_m, header, self.in_monitor(header, 0));
        asm.op2(Mov_rm64_r64, in_thread(config.unlocked_monitor), header);
    }
}

impl Lowerer<'_> {
    pub(super) fn change_lock(&self, b: &mut Builder<'_>, object: NodeId, depth: u32, locks: bool) {
        let succeeded = b.sequence(Arc::new(FastPath { locks, depth, config: self.config }), &[object]);
        let failed = b.branch(succeeded, Probability::USUAL);
        let fast = std::mem::replace(&mut b.control, failed);
        let slot = b.sequence(Arc::new(SlotAddress(depth)), &[]);
        if locks {
            b.call_helper(
                &helper("monitor_enter", self.stubs.monitor_enter, HelperEffect::Safepoint, None),
                &[object, slot],
            );
        } else {
            let thread = b.pure(Op::Thread, &[]);
            b.call_helper(
                &helper("monitor_exit", self.config.monitor_exit, HelperEffect::Leaf, None),
                &[thread, object, slot],
            );
        }
        b.merge(&[fast, b.control]);
    }
}
