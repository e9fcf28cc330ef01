//! The registers, frames and code sequences of the standard runtime.
//!
//! A frame has no header but its return address, and a Java call destroys every register. After each Java call comes
//! a no-op whose displacement is the distance to the landing pad, so unwinding searches no table.

use std::mem::offset_of;

use iced_x86::MemoryOperand;

use super::thread::Thread;
use crate::asm::{Assembler, Code, Condition, Label, address};
use crate::host::{CallingConvention, Compression, Isa, JavaKind, Machine, Reg, RegSet, Trap};
use crate::ir::Helper;
use crate::lowering::{Exit, JavaCall, MethodContext, Sequences};

pub(super) const THREAD: Reg = Reg::R15;
pub(super) const HEAP_BASE: Reg = Reg::R12;
/// Holds the entry cell at a Java call, and the function at a slow path.
pub(super) const TARGET: Reg = Reg::RAX;
/// At a poll on return, 1 if the result is a reference and 0 otherwise.
pub(super) const RETURNS_REFERENCE: Reg = Reg::RCX;
pub(super) const WORD: usize = 8;

/// `nop [rax + disp32]`, without its displacement.
pub(super) const PAD_NOP: [u8; 3] = [0x0f, 0x1f, 0x80];
/// The displacement of a call without a landing pad. It points into the no-op, where no pad can be.
pub(super) const NO_PAD: i32 = -1;
/// Frames up to this size are checked before they are made, and so may reach that far into the stack's reserve.
const SMALL_FRAME: u32 = 4096;

/// How references in the heap are compressed: `(address - base) >> shift`, with null staying 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapEncoding {
    /// An address below every object. If it is not 0, it takes a register.
    pub base: usize,
    /// At most 3.
    pub shift: u8,
}

impl HeapEncoding {
    pub(super) fn encode(self, address: usize) -> u32 {
        if address == 0 { 0 } else { ((address - self.base) >> self.shift) as u32 }
    }

    pub(super) fn decode(self, narrow: u32) -> usize {
        if narrow == 0 { 0 } else { self.base + ((narrow as usize) << self.shift) }
    }
}

/// The machine of a runtime with these settings. Making it maps nothing, so it also serves to compile without running.
pub fn standard_machine(isa: Isa, encoding: Option<HeapEncoding>) -> Machine {
    let base = encoding.filter(|encoding| encoding.base != 0).map(|_| HEAP_BASE);
    Machine {
        isa,
        thread: THREAD,
        reserved: RegSet::of(base.as_slice()),
        java: CallingConvention {
            integer_arguments: vec![Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9, Reg::R10, Reg::R11],
            float_arguments: (0..8).map(Reg::xmm).collect(),
            clobbers: RegSet::ALL,
        },
        call_target: TARGET,
        leaf: CallingConvention::system_v(),
        slow_path: CallingConvention {
            integer_arguments: Vec::new(),
            float_arguments: Vec::new(),
            clobbers: RegSet::of(&[Reg::RAX, Reg::xmm(0)]),
        },
        poll_clobbers: RegSet::EMPTY,
        frame_header_bytes: WORD as u32,
        lock_slot_bytes: 0,
        compression: encoding.map(|encoding| Compression { base, shift: encoding.shift }),
        implicit_check_limit: None,
        is_multithreaded: false,
        max_code_bytes: 16 << 20,
    }
}

/// The code sequences that go with [`standard_machine`].
///
/// For every Java call, [`Lowering::call_target`](crate::lowering::Lowering::call_target) must give the
/// [`Entry::address`](super::Entry::address) of the method to run.
#[derive(Clone, Copy, Debug, Default)]
pub struct StandardSequences;

pub(super) fn in_thread(offset: usize) -> MemoryOperand {
    address(THREAD, None, offset as i32)
}

/// Writes the no-op that follows a return address.
pub(super) fn name_landing_pad(asm: &mut Assembler, pad: Option<Label>) {
    asm.bytes(&PAD_NOP);
    match pad {
        Some(pad) => asm.distance_to(pad),
        None => asm.bytes(&NO_PAD.to_le_bytes()),
    }
}

/// Branches to what `emit` writes out of line.
fn divert_if<T>(asm: &mut Assembler, condition: Condition, emit: impl FnOnce(&mut Assembler) -> T) -> T {
    let target = asm.label();
    asm.jump_if(condition, target);
    asm.out_of_line(|asm| {
        asm.bind(target);
        emit(asm)
    })
}

fn divert_if_polled<T>(asm: &mut Assembler, emit: impl FnOnce(&mut Assembler) -> T) -> T {
    asm.op2(Code::Cmp_rm8_imm8, in_thread(offset_of!(Thread, poll)), 0);
    divert_if(asm, Condition::NotEqual, emit)
}

/// Calls the stub at this offset in the thread, and gives the return address.
fn call_exit(asm: &mut Assembler, offset: usize) -> Label {
    asm.op1(Code::Call_rm64, in_thread(offset));
    asm.here()
}

/// Adds `bytes` to `rsp`.
pub(super) fn move_stack(asm: &mut Assembler, bytes: i32) {
    let code = if i8::try_from(bytes).is_ok() { Code::Add_rm64_imm8 } else { Code::Add_rm64_imm32 };
    asm.op2(code, Reg::RSP, bytes);
}

/// The size of a frame without its return address.
fn own_bytes(context: &MethodContext<'_>) -> i32 {
    context.frame.size as i32 - WORD as i32
}

impl Sequences for StandardSequences {
    fn prologue(&self, asm: &mut Assembler, context: &MethodContext<'_>) {
        // A loop is entered only if its frame fits: by then, the interpreter has given up its locks and its handlers.
        if context.request.osr_bci.is_none() {
            let mut lowest = Reg::RSP;
            if context.frame.size > SMALL_FRAME {
                lowest = TARGET;
                asm.op2(Code::Lea_r64_m, lowest, address(Reg::RSP, None, -own_bytes(context)));
            }
            asm.op2(Code::Cmp_r64_rm64, lowest, in_thread(offset_of!(Thread, stack_limit)));
            divert_if(asm, Condition::Below, |asm| {
                asm.op1(Code::Jmp_rm64, in_thread(offset_of!(Thread, exits.stack_overflow)));
            });
        }
        move_stack(asm, -own_bytes(context));
    }

    fn epilogue(&self, asm: &mut Assembler, context: &MethodContext<'_>, exit: Exit) {
        move_stack(asm, own_bytes(context));
        match exit {
            Exit::Return => {
                let returns_reference = context.method.signature.result == JavaKind::Reference;
                divert_if_polled(asm, |asm| {
                    asm.load_immediate(RETURNS_REFERENCE, returns_reference.into());
                    asm.op1(Code::Jmp_rm64, in_thread(offset_of!(Thread, exits.return_poll)));
                });
                asm.op0(Code::Retnq);
            }
            Exit::Unwind => asm.op1(Code::Jmp_rm64, in_thread(offset_of!(Thread, exits.unwind))),
        }
    }

    fn poll(&self, asm: &mut Assembler) -> Label {
        let done = asm.label();
        let safepoint = divert_if_polled(asm, |asm| {
            let safepoint = call_exit(asm, offset_of!(Thread, exits.poll));
            asm.jump(done);
            safepoint
        });
        asm.bind(done);
        safepoint
    }

    fn call(&self, asm: &mut Assembler, call: &JavaCall) -> Label {
        asm.op1(Code::Call_rm64, address(TARGET, None, 0));
        let safepoint = asm.here();
        name_landing_pad(asm, call.landing_pad);
        safepoint
    }

    fn call_slow_path(&self, asm: &mut Assembler, helper: &Helper) -> Label {
        asm.load_immediate(TARGET, helper.address as i64);
        call_exit(asm, offset_of!(Thread, exits.slow_path))
    }

    fn trap(&self, asm: &mut Assembler, _: Trap) -> Label {
        call_exit(asm, offset_of!(Thread, exits.trap))
    }
}
