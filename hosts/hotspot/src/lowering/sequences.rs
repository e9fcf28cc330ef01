//! Entries, exits, polls, calls and traps. The VM checks or patches many of these bytes.

use seaway::asm::Code::*;
use seaway::asm::{Assembler, Condition, Label, Operand, address, sized};
use seaway::host::{Action, Dispatch, Reg, Trap};
use seaway::ir::Helper;
use seaway::lowering::{Exit, JavaCall, MethodContext, Sequences};

use super::Lowerer;
use super::{THREAD, call_leaf, in_thread, on_stack};
use crate::install::FRAME_HEADER_BYTES;
use crate::session::SpeculationName;

/// The VM keeps data in this no-op after each call, and patches it to deoptimize frozen frames.
const POST_CALL_NOP: [u8; 8] = [0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0];

const MAX_WAITING_DECOMPILATIONS: u32 = 20;

impl Lowerer<'_> {
    /// An inline cache enters here, with its data in `rax` and the receiver in `rsi`.
    fn check_inline_cache(&self, asm: &mut Assembler) {
        let (config, class) = (self.config, sized(Reg::R10, 4));
        if config.has_compact_headers {
            asm.op2(Mov_r64_rm64, Reg::R10, address(Reg::RSI, None, 0));
            asm.op2(Shr_rm64_imm8, Reg::R10, config.header_class_shift);
        } else {
            asm.op2(Mov_r32_rm32, class, address(Reg::RSI, None, config.object_class));
        }
        asm.op2(Cmp_r32_rm32, class, address(Reg::RAX, None, config.cached_class));
        asm.jump_address(Some(Condition::NotEqual), config.cache_miss);
    }

    /// Keeps other threads out of a static method until its class is initialized.
    fn check_initialization(&self, asm: &mut Assembler, class: u64) {
        let (config, passed) = (self.config, asm.label());
        asm.op2(Mov_r64_imm64, Reg::R10, class as i64);
        asm.op2(Cmp_rm8_imm8, address(Reg::R10, None, config.class_state), i32::from(config.initialized));
        asm.jump_if(Condition::Equal, passed);
        asm.op2(Cmp_r64_rm64, THREAD, address(Reg::R10, None, config.initializing_thread));
        asm.jump_address(Some(Condition::NotEqual), config.wrong_method);
        asm.bind(passed);
    }
}

impl Sequences for Lowerer<'_> {
    fn prologue(&self, asm: &mut Assembler, context: &MethodContext<'_>) {
        let (config, p, frame) = (self.config, self.protocol, context.frame);
        let is_osr = context.request.osr_bci.is_some();
        if !is_osr {
            asm.mark(p.unverified_entry.into());
            if !context.method.is_static {
                self.check_inline_cache(asm);
            }
        }
        // Invalidation overwrites the first five bytes here, which lie within one instruction.
        asm.align(8, 0);
        asm.mark(if is_osr { p.osr_entry } else { p.verified_entry }.into());
        if let Some(class) = self.facts.root.uninitialized_holder.filter(|_| !is_osr && context.method.is_static) {
            self.check_initialization(asm, class);
        }
        let further_pages = frame.size.max(self.facts.interpreter_frame_bytes.get()) as i32 / config.page_size;
        for page in 0..=further_pages {
            asm.op2(Mov_rm32_r32, on_stack(-(config.shadow_pages + page) * config.page_size), sized(Reg::RAX, 4));
        }
        asm.op1(Push_r64, Reg::RBP);
        asm.op2(Sub_rm64_imm32, Reg::RSP, frame.size as i32 - 16);

        asm.align(4, 0);
        asm.mark(p.frame_complete.into());
        asm.mark(p.entry_barrier.into());
        asm.op2(Cmp_rm32_imm32, in_thread(config.entry_guard), 0);
        let body = asm.label();
        let barrier = asm.out_of_line(|asm| {
            let start = asm.here();
            asm.call_address(config.entry_barrier);
            asm.jump(body);
            start
        });
        asm.jump_if(Condition::NotEqual, barrier);
        asm.bind(body);
        // The slot of a lock that is already held must not seem to cache a monitor.
        for slot in (frame.lock_slots..frame.size - FRAME_HEADER_BYTES).step_by(8).filter(|_| is_osr) {
            asm.op2(Mov_rm64_imm32, on_stack(slot as i32), 0);
        }
    }

    fn epilogue(&self, asm: &mut Assembler, context: &MethodContext<'_>, exit: Exit) {
        let config = self.config;
        asm.op2(Add_rm64_imm32, Reg::RSP, context.frame.size as i32 - 16);
        asm.op1(Pop_r64, Reg::RBP);
        if exit == Exit::Unwind {
            return asm.jump_address(None, self.stubs.unwind);
        }
        if self.facts.root.uses_reserved_stack {
            let overflowed = asm.out_of_line(|asm| {
                let start = asm.here();
                asm.op1(Push_r64, Reg::RAX);
                asm.op2(Mov_r64_rm64, Reg::RDI, THREAD);
                call_leaf(asm, config.enable_reserved_zone);
                asm.op1(Pop_r64, Reg::RAX);
                asm.jump_address(None, config.throw_delayed_overflow);
                start
            });
            asm.op2(Cmp_r64_rm64, Reg::RSP, in_thread(config.reserved_activation));
            asm.jump_if(Condition::AboveOrEqual, overflowed);
        }
        let poll = asm.here();
        let stop = asm.out_of_line(|asm| {
            let start = asm.here();
            asm.op2(Lea_r64_m, Reg::R10, Operand::Data(poll));
            asm.op2(Mov_rm64_r64, in_thread(config.saved_exception_pc), Reg::R10);
            asm.jump_address(None, config.return_poll);
            start
        });
        asm.mark(self.protocol.return_poll.into());
        asm.op2(Cmp_r64_rm64, Reg::RSP, in_thread(config.polling_word));
        asm.jump_if(Condition::Above, stop);
        asm.op0(Retnq);
    }

    fn poll(&self, asm: &mut Assembler) -> Label {
        asm.op2(Mov_r64_rm64, Reg::RAX, in_thread(self.config.polling_page));
        asm.mark(self.protocol.poll.into());
        let pc = asm.here();
        asm.op2(Test_rm32_r32, address(Reg::RAX, None, 0), sized(Reg::RAX, 4));
        pc
    }

    /// The VM links the call from the bytecode of its state, and needs the displacement aligned to patch it.
    fn call(&self, asm: &mut Assembler, call: &JavaCall) -> Label {
        let p = self.protocol;
        let (mark, is_cached) = match call.dispatch {
            Dispatch::Static => (p.invoke_static, false),
            Dispatch::Direct => (p.invoke_special, false),
            Dispatch::Virtual => (p.invoke_virtual, true),
            Dispatch::Interface => (p.invoke_interface, true),
        };
        asm.align(4, if is_cached { 11 } else { 1 });
        asm.mark(mark.into());
        if is_cached {
            asm.op2(Mov_r64_imm64, Reg::RAX, self.config.no_object as i64);
        }
        asm.bytes(&[0xe8, 0, 0, 0, 0]);
        let pc = asm.here();
        asm.bytes(&POST_CALL_NOP);
        pc
    }

    fn call_slow_path(&self, asm: &mut Assembler, helper: &Helper) -> Label {
        asm.call_address(helper.address);
        let pc = asm.here();
        asm.bytes(&POST_CALL_NOP);
        pc
    }

    fn trap(&self, asm: &mut Assembler, Trap { speculation, action }: Trap) -> Label {
        let config = self.config;
        // The VM soon tires of a site that keeps trapping, and one that can never be resolved would be compiled for ever.
        let has_waited_enough = self.facts.root.decompilations >= MAX_WAITING_DECOMPILATIONS;
        let action = if action == Action::RecompileIfFrequent && has_waited_enough { Action::None } else { action };
        let length = size_of::<SpeculationName>() as i32;
        let token = (self.speculations.number(speculation, speculation) as i32 * length)
            << config.speculation_length_bits
            | length;
        asm.op2(
            Mov_rm32_imm32,
            in_thread(config.pending_deoptimization),
            self.protocol.trap_request(config, speculation.reason, action),
        );
        asm.op2(Mov_rm64_imm32, in_thread(config.pending_speculation), token);
        asm.call_address(config.uncommon_trap);
        let pc = asm.here();
        asm.op0(Hlt);
        pc
    }

    fn finish(&self, asm: &mut Assembler, _: &MethodContext<'_>) {
        let p = self.protocol;
        asm.mark(p.exception_handler.into());
        asm.call_address(self.stubs.find_handler);
        asm.op0(Hlt);
        // The handler pushes its own address, and touches no register.
        asm.mark(p.deopt_handler.into());
        asm.mark(p.handle_deopt_handler.into());
        let next = asm.label();
        asm.call(next);
        asm.bind(next);
        asm.op2(Sub_rm64_imm8, on_stack(0), 5);
        asm.jump_address(None, self.config.deoptimize);
    }
}
