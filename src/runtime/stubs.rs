//! The machine code between Rust and compiled code.
//!
//! Every exit stub starts with a return address on top of the stack. It saves registers below that, calls its handler
//! in [`exits`], and goes on as the handler's [`Next`](exits::Next) says.

use std::mem::offset_of;

use iced_x86::MemoryOperand;

use super::RuntimeError;
use super::activation::{Activation, Landing};
use super::cache::{BREAKPOINT, CodeCache};
use super::conventions::{
    HEAP_BASE, HeapEncoding, NO_PAD, PAD_NOP, TARGET, THREAD, WORD, in_thread, move_stack, name_landing_pad,
};
use super::exits::{self, Handler};
use super::platform;
use super::thread::{Exits, Thread};
use super::tools::{FrameShape, GdbEntry, Symbol, Tools};
use crate::asm::{Assembled, Assembler, Code, Condition, Label, address};
use crate::host::{Machine, Reg, RegSet};

/// The words below a return address in which registers are saved: the general ones, the low 8 bytes of `xmm0` to
/// `xmm15`, and one word that aligns the stack.
pub(super) const SAVE_AREA_WORDS: usize = 33;
const SAVE_AREA_BYTES: i32 = (SAVE_AREA_WORDS * WORD) as i32;
const CALLEE_SAVED: [Reg; 6] = [Reg::RBX, Reg::RBP, Reg::R12, Reg::R13, Reg::R14, Reg::R15];
const REP_PREFIX: u8 = 0xf3;
const FRAME_ALIGNMENT: usize = 16;
/// The tools see past an invalidated frame of up to this many times the alignment.
const DESCRIBED_FRAME_SIZES: usize = 128;
/// Enough for the unwind tables that perf takes to follow a stub.
const ROOM_AFTER_STUB: usize = 1024;

/// Places at which a stub is entered, with what is then on the stack.
type Shapes = Vec<(Label, FrameShape)>;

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
    /// The return addresses of frames whose code is gone, as [`invalid_returns`] gives them.
    invalid_returns: Vec<usize>,
    _gdb_entries: Vec<GdbEntry>,
}

impl Stubs {
    /// The return address for a frame of this size whose code is gone.
    pub fn invalid_return(&self, frame_bytes: usize) -> usize {
        *self.invalid_returns.get(frame_bytes / FRAME_ALIGNMENT).unwrap_or(&self.invalid_returns[0])
    }

    pub fn is_invalid_return(&self, pc: usize) -> bool {
        (self.invalid_returns[self.invalid_returns.len() - 1]..=self.invalid_returns[0]).contains(&pc)
    }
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
    // This aligns the stack, and shows unwinders where the arguments end.
    asm.op1(Code::Push_r64, Reg::RSP);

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
fn unwind_to_pad(asm: &mut Assembler, shapes: &mut Shapes) {
    let (top, no_pad) = (address(Reg::RSP, None, 0), asm.label());
    let (pc, distance) = (Reg::RCX, Reg::RDX);
    asm.op2(Code::Mov_r64_rm64, pc, top);
    asm.op2(Code::Movsxd_r64_rm32, distance, address(pc, None, PAD_NOP.len() as i32));
    asm.op2(Code::Cmp_rm64_imm8, distance, NO_PAD);
    asm.jump_if(Condition::Equal, no_pad);
    asm.op2(Code::Lea_r64_m, pc, address(pc, Some((distance, 0)), (PAD_NOP.len() + size_of::<i32>()) as i32));
    asm.op2(Code::Mov_rm64_r64, top, pc);
    shapes.push((asm.here(), FrameShape::IntoPad));
    // At a plain `ret`, GDB ignores the unwind table.
    asm.bytes(&[REP_PREFIX]);
    asm.op0(Code::Retnq);
    asm.bind(no_pad);
}

/// Writes return addresses that all lead to the next instruction, and gives them in falling order. The first is for any
/// frame. The others, for the `sizes` smallest frames, tell an unwinder how large the frame is.
fn invalid_returns(asm: &mut Assembler, sizes: usize, shapes: &mut Shapes) -> Vec<Label> {
    let (returned, mut returns) = (asm.label(), vec![]);
    for size in (0..=sizes).rev() {
        let shape = if size == 0 { FrameShape::Unknown } else { FrameShape::Fixed((size * FRAME_ALIGNMENT) as u32) };
        shapes.push((asm.here(), shape));
        // Unwinders look at the byte before a return address.
        asm.op0(Code::Nopd);
        returns.push(asm.here());
        name_landing_pad(asm, None);
        if size != 0 {
            asm.jump(returned);
        }
    }
    asm.bind(returned);
    shapes.push((returned, FrameShape::Fixed(0)));
    returns.reverse();
    returns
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
    tools: &Tools,
    cache: &mut CodeCache,
) -> Result<(Stubs, Exits), RuntimeError> {
    let vectors = RegSet::of(&(0..16).map(Reg::xmm).collect::<Vec<_>>());
    let all = (RegSet::GENERAL | vectors) - RegSet::of(&[Reg::RSP, THREAD]);
    let results = RegSet::of(&[Reg::RAX, Reg::xmm(0)]);
    let arguments =
        RegSet::of(&machine.java.integer_arguments) | RegSet::of(&machine.java.float_arguments) | RegSet::of(&[TARGET]);

    let mut writer = StubWriter { asm: Assembler::new(), tools, stubs: Vec::new() };
    let entry_return = writer.shaped("enter", FrameShape::Marked, |asm, _| enter(asm, arguments, encoding));
    let unwind = writer.shaped("unwind", FrameShape::EMPTY, |asm, shapes| {
        let unwind = asm.here();
        unwind_to_pad(asm, shapes);
        exit(asm, results, exits::exception_without_pad, unwind);
        unwind
    });
    let invalid_returns = writer.shaped("invalidated_frame", FrameShape::EMPTY, |asm, shapes| {
        let returns = invalid_returns(asm, if tools.are_on() { DESCRIBED_FRAME_SIZES } else { 0 }, shapes);
        // The return address is still there: signals leave the 128 bytes below `rsp` alone.
        move_stack(asm, -(WORD as i32));
        exit(asm, results, exits::return_to_invalid_frame, unwind);
        returns
    });
    let mut exit = |name, registers, handler: Handler| {
        writer.shaped(name, FrameShape::EMPTY, |asm, _| exit(asm, registers, handler, unwind))
    };
    let call_vm = exit("call_vm", arguments, exits::call_vm);
    let stack_overflow = exit("stack_overflow", RegSet::EMPTY, exits::stack_overflow);
    let trap = exit("trap", all, exits::trap);
    let slow_path = exit("slow_path", all, exits::slow_path);
    let poll = exit("poll", all, exits::poll);
    let return_poll = exit("return_poll", all, exits::return_poll);

    let assembled = writer.asm.finish();
    let start = cache.add(&assembled.code, 0)?.start;
    platform::serialize();
    let announced = writer.stubs.iter().filter_map(|stub| stub.announce(tools, &assembled, start));
    let at = |label| start + assembled.offset(label) as usize;
    let stubs = Stubs {
        // SAFETY: the first stub is there, and keeps to the convention of C functions.
        enter: unsafe { std::mem::transmute::<*const u8, Enter>(std::ptr::with_exposed_provenance(start)) },
        entry_return: at(entry_return),
        call_vm: at(call_vm),
        invalid_returns: invalid_returns.into_iter().map(at).collect(),
        _gdb_entries: announced.collect(),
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

/// Writes stubs one after the other, and keeps what the tools are told of them.
struct StubWriter<'a> {
    asm: Assembler,
    tools: &'a Tools,
    stubs: Vec<Described>,
}

struct Described {
    name: &'static str,
    /// Its start, its end, and the end of the room after it.
    bounds: [Label; 3],
    body: FrameShape,
    entries: Shapes,
}

impl StubWriter<'_> {
    /// Runs `emit`. `body` is the frame's shape where nothing in the stub leads, unless `emit` names another.
    fn shaped<T>(
        &mut self,
        name: &'static str,
        body: FrameShape,
        emit: impl FnOnce(&mut Assembler, &mut Shapes) -> T,
    ) -> T {
        let (start, mut entries) = (self.asm.here(), Vec::new());
        let result = emit(&mut self.asm, &mut entries);
        if self.tools.are_on() {
            let end = self.asm.here();
            self.asm.bytes(&[BREAKPOINT; ROOM_AFTER_STUB]);
            self.stubs.push(Described { name, bounds: [start, end, self.asm.here()], body, entries });
        }
        result
    }
}

impl Described {
    fn announce(&self, tools: &Tools, assembled: &Assembled, address: usize) -> Option<GdbEntry> {
        let [start, end, room_end] = self.bounds.map(|label| assembled.offset(label) as usize);
        let entries: Vec<_> =
            self.entries.iter().map(|&(label, shape)| (assembled.offset(label) - start as u32, shape)).collect();
        let symbol = Symbol::stub_with(self.name, &assembled.code[start..end], self.body, &entries);
        tools.announce(&symbol, (address + start) as u64, &assembled.code[start..room_end])
    }
}
