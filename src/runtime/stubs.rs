//! The machine code between Rust and compiled code.
//!
//! Every exit stub starts with a return address on top of the stack. It saves registers below that, calls its handler
//! in [`exits`], and goes on as the handler's [`Next`](exits::Next) says.

use std::mem::offset_of;

use iced_x86::MemoryOperand;

use super::RuntimeError;
use super::activation::{Activation, Landing};
use super::cache::CodeCache;
use super::conventions::{
    HEAP_BASE, HeapEncoding, NO_PAD, PAD_NOP, TARGET, THREAD, WORD, in_thread, move_stack, name_landing_pad,
};
use super::exits::{self, Handler};
use super::platform;
use super::thread::{Exits, Thread};
use crate::asm::{Assembler, Code, Condition, Label, address};
use crate::host::{Machine, Reg, RegSet};

/// The words below a return address in which registers are saved: the general ones, the low 8 bytes of `xmm0` to
/// `xmm15`, and one word that aligns the stack.
pub(super) const SAVE_AREA_WORDS: usize = 33;
const SAVE_AREA_BYTES: i32 = (SAVE_AREA_WORDS * WORD) as i32;
const CALLEE_SAVED: [Reg; 6] = [Reg::RBX, Reg::RBP, Reg::R12, Reg::R13, Reg::R14, Reg::R15];

/// Calls `code`. `image` is laid out as the stack is at an exit: a save area with the register arguments and the call
/// target, a word in the place of the return address, and `stack_words` stack arguments, which is an even number.
pub(super) type Enter =
    unsafe extern "C" fn(thread: *const Thread, image: *const u64, stack_words: usize, code: usize) -> Results;

/// What `rax` and `xmm0` held when compiled code returned.
#[repr(C)]
pub(super) struct Results {
    pub general: u64,
    pub float: u64,
}

/// The stubs that compiled code does not name itself.
pub(super) struct Stubs {
    pub enter: Enter,
    /// The return address of an activation's outermost frame.
    pub entry_return: usize,
    /// The code of a method that is not compiled.
    pub call_vm: usize,
    /// The return address of a frame whose code is gone.
    pub invalid_return: usize,
}

fn save(asm: &mut Assembler, registers: RegSet) {
    for register in registers.iter() {
        let code = if register.is_vector() { Code::Movsd_xmmm64_xmm } else { Code::Mov_rm64_r64 };
        asm.op2(code, saved(Reg::RSP, register), register);
    }
}

fn load(asm: &mut Assembler, area: Reg, registers: RegSet) {
    for register in registers.iter() {
        let code = if register.is_vector() { Code::Movsd_xmm_xmmm64 } else { Code::Mov_r64_rm64 };
        asm.op2(code, register, saved(area, register));
    }
}

fn saved(area: Reg, register: Reg) -> MemoryOperand {
    address(area, None, (register.index() * WORD) as i32)
}

fn load_activation(asm: &mut Assembler, register: Reg) {
    asm.op2(Code::Mov_r64_rm64, register, in_thread(offset_of!(Thread, activation)));
}

/// Writes an [`Enter`], and gives the return address of its call.
fn enter(asm: &mut Assembler, arguments: RegSet, encoding: Option<HeapEncoding>) -> Label {
    let (image, stack_words, code, activation) = (Reg::RBX, Reg::RDX, Reg::RBP, Reg::RCX);
    let stack_pointer = address(activation, None, offset_of!(Landing, stack_pointer) as i32);
    const _: () = assert!(offset_of!(Activation, landing) == 0);
    CALLEE_SAVED.iter().for_each(|&register| asm.op1(Code::Push_r64, register));
    asm.op2(Code::Mov_r64_rm64, THREAD, Reg::RDI);
    asm.op2(Code::Mov_r64_rm64, image, Reg::RSI);
    asm.op2(Code::Mov_r64_rm64, code, Reg::RCX);
    asm.load_immediate(HEAP_BASE, encoding.map_or(0, |encoding| encoding.base as i64));
    load_activation(asm, activation);
    asm.op2(Code::Mov_rm64_r64, stack_pointer, Reg::RSP);
    move_stack(asm, -(WORD as i32));

    let (pushed, pad) = (asm.label(), asm.label());
    asm.op2(Code::Test_rm64_r64, stack_words, stack_words);
    asm.jump_if(Condition::Equal, pushed);
    let push_next = asm.here();
    asm.op1(Code::Push_rm64, address(image, Some((stack_words, 3)), SAVE_AREA_BYTES));
    asm.op1(Code::Dec_rm64, stack_words);
    asm.jump_if(Condition::NotEqual, push_next);
    asm.bind(pushed);
    load(asm, image, arguments);
    asm.op1(Code::Call_rm64, code);
    let entry_return = asm.here();
    name_landing_pad(asm, Some(pad));

    let leave = asm.here();
    load_activation(asm, activation);
    asm.op2(Code::Mov_r64_rm64, Reg::RSP, stack_pointer);
    asm.op2(Code::Movq_rm64_xmm, Reg::RDX, Reg::xmm(0));
    CALLEE_SAVED.iter().rev().for_each(|&register| asm.op1(Code::Pop_r64, register));
    asm.op0(Code::Retnq);

    asm.bind(pad);
    load_activation(asm, activation);
    asm.op2(Code::Mov_rm8_imm8, address(activation, None, offset_of!(Landing, threw) as i32), 1);
    asm.jump(leave);
    entry_return
}

/// Returns to the landing pad of the call whose return address is on top of the stack, or falls through if it has none.
/// Leaving by `ret` keeps the processor's prediction of the returns further out.
fn unwind_to_pad(asm: &mut Assembler) {
    let (top, no_pad) = (address(Reg::RSP, None, 0), asm.label());
    let (pc, distance) = (Reg::RCX, Reg::RDX);
    asm.op2(Code::Mov_r64_rm64, pc, top);
    asm.op2(Code::Movsxd_r64_rm32, distance, address(pc, None, PAD_NOP.len() as i32));
    asm.op2(Code::Cmp_rm64_imm8, distance, NO_PAD);
    asm.jump_if(Condition::Equal, no_pad);
    asm.op2(Code::Lea_r64_m, pc, address(pc, Some((distance, 0)), (PAD_NOP.len() + size_of::<i32>()) as i32));
    asm.op2(Code::Mov_rm64_r64, top, pc);
    asm.op0(Code::Retnq);
    asm.bind(no_pad);
}

/// Writes an exit stub that saves `registers`.
fn exit(asm: &mut Assembler, registers: RegSet, handler: Handler, unwind: Label) -> Label {
    let (start, go_back) = (asm.here(), asm.label());
    move_stack(asm, -SAVE_AREA_BYTES);
    save(asm, registers);
    load_activation(asm, Reg::RDI);
    asm.op2(Code::Lea_r64_m, Reg::RSI, address(Reg::RSP, None, SAVE_AREA_BYTES));
    asm.load_immediate(Reg::RAX, handler as usize as i64);
    asm.op1(Code::Call_rm64, Reg::RAX);

    let (value, slot) = (Reg::RAX, Reg::RDX);
    asm.op2(Code::Test_rm64_r64, slot, slot);
    asm.jump_if(Condition::Equal, go_back);
    asm.op2(Code::Btr_rm64_imm8, slot, exits::THROW_BIT);
    asm.op2(Code::Mov_r64_rm64, Reg::RSP, slot);
    asm.jump_if(Condition::Below, unwind);
    asm.op2(Code::Movq_xmm_rm64, Reg::xmm(0), value);
    asm.op0(Code::Retnq);

    asm.bind(go_back);
    load(asm, Reg::RSP, registers);
    move_stack(asm, SAVE_AREA_BYTES);
    asm.op0(Code::Retnq);
    start
}

/// Writes all stubs into `cache`.
pub(super) fn generate(
    machine: &Machine,
    encoding: Option<HeapEncoding>,
    cache: &mut CodeCache,
) -> Result<(Stubs, Exits), RuntimeError> {
    let vectors = RegSet::of(&(0..16).map(Reg::xmm).collect::<Vec<_>>());
    let all = (RegSet::GENERAL | vectors) - RegSet::of(&[Reg::RSP, THREAD]);
    let results = RegSet::of(&[Reg::RAX, Reg::xmm(0)]);
    let arguments =
        RegSet::of(&machine.java.integer_arguments) | RegSet::of(&machine.java.float_arguments) | RegSet::of(&[TARGET]);

    let mut asm = Assembler::new();
    let entry_return = enter(&mut asm, arguments, encoding);
    let unwind = asm.here();
    unwind_to_pad(&mut asm);
    exit(&mut asm, results, exits::exception_without_pad, unwind);

    let invalid_return = asm.here();
    name_landing_pad(&mut asm, None);
    // The return address is still there: signals leave the 128 bytes below `rsp` alone.
    move_stack(&mut asm, -(WORD as i32));
    exit(&mut asm, results, exits::return_to_invalid_frame, unwind);

    let call_vm = exit(&mut asm, arguments, exits::call_vm, unwind);
    let stack_overflow = exit(&mut asm, RegSet::EMPTY, exits::stack_overflow, unwind);
    let [trap, slow_path, poll, return_poll] = [exits::trap, exits::slow_path, exits::poll, exits::return_poll]
        .map(|handler: Handler| exit(&mut asm, all, handler, unwind));

    let assembled = asm.finish();
    let start = cache.add(&assembled.code)?.start;
    platform::serialize();
    let at = |label| start + assembled.offset(label) as usize;
    let stubs = Stubs {
        // SAFETY: the first stub is there, and keeps to the convention of C functions.
        enter: unsafe { std::mem::transmute::<*const u8, Enter>(std::ptr::with_exposed_provenance(start)) },
        entry_return: at(entry_return),
        call_vm: at(call_vm),
        invalid_return: at(invalid_return),
    };
    let exits = Exits {
        trap: at(trap),
        slow_path: at(slow_path),
        poll: at(poll),
        return_poll: at(return_poll),
        stack_overflow: at(stack_overflow),
        unwind: at(unwind),
    };
    Ok((stubs, exits))
}
