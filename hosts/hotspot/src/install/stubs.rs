//! The run-time stubs that a JVMCI compiler has to bring itself. They are installed once, and shared by all code.

use seaway::asm::Code::*;
use seaway::asm::{Assembler, Condition, Label, Operand, address};
use seaway::host::{CallingConvention, Reg, RegSet, RelocationTarget};
use seaway::runtime::tools::Symbol;
use serde::{Deserialize, Serialize};

use super::debug_info::VECTOR_BYTES;
use super::stream::{Protocol, Sites, Stream};
use crate::lowering::{THREAD, call_leaf, fence, in_thread, on_stack};
use crate::vm::{Announcement, Config, Installed, Vm};

/// The addresses of the stubs. Those that call the VM take their arguments on the stack, and destroy only `rax`.
#[derive(Serialize, Deserialize)]
pub struct Stubs {
    /// Is jumped to with an exception in `rax`, and a return address on top of the stack.
    pub unwind: u64,
    /// Is called from a method's exception entry, and goes on at a landing pad.
    pub find_handler: u64,
    pub new_instance: u64,
    pub new_array: u64,
    pub new_multi_array: u64,
    pub monitor_enter: u64,
    pub identity_hash: u64,
    /// These give the exception rather than throw it.
    pub exception_with_message: u64,
    pub exception_with_class: u64,
    pub class_cast_exception: u64,
    /// G1's slow paths. Each pops its one argument, and keeps all registers.
    pub enqueue_marked: u64,
    pub enqueue_card: u64,
}

/// Where a function of the VM's leaves its result.
#[derive(Clone, Copy, PartialEq)]
enum Yields {
    Register,
    Object,
    Exception,
}

struct Stub<'a> {
    asm: Assembler,
    config: &'a Config,
    protocol: &'a Protocol,
    /// The call that may reach a safepoint: where it is, its function, and the registers that are saved from `rsp` up.
    transition: Option<(Label, u64, Vec<Reg>)>,
}

/// The registers that can hold a value of compiled code, but for `rax` and `rbp`. An even count keeps the stack aligned.
fn kept_registers() -> Vec<Reg> {
    (RegSet::GENERAL - RegSet::of(&[Reg::RAX, Reg::RSP, Reg::RBP, THREAD]))
        .iter()
        .chain((0..16).map(Reg::xmm))
        .collect()
}

impl Stubs {
    pub fn install(vm: Vm, protocol: &Protocol) -> Result<Self, String> {
        let config = vm.config;
        let make = |name: &str, build: &dyn Fn(&mut Stub<'_>)| {
            let mut stub = Stub { asm: Assembler::new(), config, protocol, transition: None };
            build(&mut stub);
            stub.install(vm, name)
        };
        let unwind = make("unwind", &|stub| stub.unwind())?;
        let wrap = |name: &str, function: u64, yields: Yields| make(name, &|stub| stub.wrap(function, yields, unwind));
        Ok(Self {
            unwind,
            find_handler: make("find_handler", &|stub| stub.find_handler())?,
            new_instance: wrap("new_instance", config.new_instance, Yields::Object)?,
            new_array: wrap("new_array", config.new_array, Yields::Object)?,
            new_multi_array: wrap("new_multi_array", config.new_multi_array, Yields::Object)?,
            monitor_enter: wrap("monitor_enter", config.monitor_enter, Yields::Register)?,
            identity_hash: wrap("identity_hash", config.identity_hash, Yields::Register)?,
            exception_with_message: wrap("exception_with_message", config.throw_with_message, Yields::Exception)?,
            exception_with_class: wrap("exception_with_class", config.throw_with_class, Yields::Exception)?,
            class_cast_exception: wrap("class_cast_exception", config.throw_class_cast, Yields::Exception)?,
            enqueue_marked: make("enqueue_marked", &|stub| stub.enqueue(false))?,
            enqueue_card: make("enqueue_card", &|stub| stub.enqueue(true))?,
        })
    }
}

impl Stub<'_> {
    fn unwind(&mut self) {
        let asm = &mut self.asm;
        asm.op1(Push_r64, Reg::RAX);
        asm.op2(Mov_r64_rm64, Reg::RDI, THREAD);
        asm.op2(Mov_r64_rm64, Reg::RSI, on_stack(8));
        call_leaf(asm, self.config.handler_for_return_address);
        asm.op2(Mov_r64_rm64, Reg::R10, Reg::RAX);
        asm.op1(Pop_r64, Reg::RAX);
        asm.op1(Pop_r64, Reg::RDX);
        asm.op1(Jmp_rm64, Reg::R10);
    }

    /// The VM has put the exception in `rax`, and the return address of the call that threw in `rdx`.
    fn find_handler(&mut self) {
        let (config, leave) = (self.config, self.asm.label());
        self.asm.op2(Mov_rm64_r64, on_stack(0), Reg::RDX);
        self.asm.op1(Push_r64, Reg::RBP);
        self.asm.mark(self.protocol.frame_complete.into());
        self.asm.op2(Mov_rm64_r64, in_thread(config.exception_object), Reg::RAX);
        self.asm.op2(Mov_rm64_r64, in_thread(config.exception_pc), Reg::RDX);
        // Code that was invalidated while this frame was frozen has only had the nop after the call patched.
        self.asm.load_immediate(Reg::R10, config.deoptimize_with_exception as i64);
        self.asm.op2(Cmp_rm8_imm8, address(Reg::RDX, None, 1), -1);
        self.asm.jump_if(Condition::Equal, leave);
        self.call_vm(config.handler_for_pc, Vec::new());

        let asm = &mut self.asm;
        asm.op2(Mov_r64_rm64, Reg::R10, Reg::RAX);
        // The deoptimizer takes the exception from the thread itself.
        asm.load_immediate(Reg::R11, config.deoptimize_with_exception as i64);
        asm.op2(Cmp_r64_rm64, Reg::R10, Reg::R11);
        asm.jump_if(Condition::Equal, leave);
        take(asm, config.exception_object);
        asm.op2(Mov_rm64_imm32, in_thread(config.exception_pc), 0);
        asm.bind(leave);
        asm.op1(Pop_r64, Reg::RBP);
        asm.op1(Pop_r64, Reg::R11);
        asm.op1(Jmp_rm64, Reg::R10);
    }

    /// Calls `function` with the thread and up to three arguments.
    fn wrap(&mut self, function: u64, yields: Yields, unwind: u64) {
        let (config, kept) = (self.config, kept_registers());
        let saved_bytes = 8 * kept.len() as i32;
        self.asm.op1(Push_r64, Reg::RBP);
        save(&mut self.asm, &kept);
        self.asm.mark(self.protocol.frame_complete.into());
        for (word, register) in (0..).zip([Reg::RSI, Reg::RDX, Reg::RCX]) {
            self.asm.op2(Mov_r64_rm64, register, on_stack(saved_bytes + 16 + 8 * word));
        }
        self.call_vm(function, kept.clone());

        let asm = &mut self.asm;
        match yields {
            Yields::Register => {}
            Yields::Object => take(asm, config.result_object),
            Yields::Exception => take(asm, config.pending_exception),
        }
        restore(asm, &kept);
        asm.op1(Pop_r64, Reg::RBP);
        let throw = asm.out_of_line(|asm| {
            let start = asm.here();
            take(asm, config.pending_exception);
            asm.jump_address(None, unwind);
            start
        });
        asm.op2(Cmp_rm64_imm8, in_thread(config.pending_exception), 0);
        asm.jump_if(Condition::NotEqual, throw);
        asm.op0(Retnq);
    }

    fn call_vm(&mut self, function: u64, saved: Vec<Reg>) {
        let (asm, config) = (&mut self.asm, self.config);
        let after = asm.label();
        asm.op2(Lea_r64_m, Reg::R10, Operand::Data(after));
        // The stack pointer tells the VM that the others are valid, so it is set last and cleared first.
        let anchor =
            [(config.last_java_pc, Reg::R10), (config.last_java_fp, Reg::RBP), (config.last_java_sp, Reg::RSP)];
        anchor.iter().for_each(|&(field, register)| asm.op2(Mov_rm64_r64, in_thread(field), register));
        asm.op2(Mov_r64_rm64, Reg::RDI, THREAD);
        self.transition = Some((asm.here(), function, saved));
        asm.op2(Mov_r64_imm64, Reg::R10, function as i64);
        asm.op1(Call_rm64, Reg::R10);
        asm.bind(after);
        anchor.iter().rev().for_each(|&(field, _)| asm.op2(Mov_rm64_imm32, in_thread(field), 0));
    }

    /// Puts an object in the queue of those to mark, or dirties a card and puts it in the queue of those to scan.
    fn enqueue(&mut self, is_card: bool) {
        let (asm, config) = (&mut self.asm, self.config);
        let (index, buffer, function) = match is_card {
            true => (config.card_index, config.card_buffer, config.enqueue_card),
            false => (config.marking_index, config.marking_buffer, config.enqueue_marked),
        };
        let (item, place, done) = (Reg::RSI, Reg::RAX, asm.label());
        save(asm, &[item, place]);
        asm.op2(Mov_r64_rm64, item, on_stack(24));
        if is_card {
            fence(asm);
            asm.op2(Cmp_rm8_imm8, address(item, None, 0), i32::from(config.dirty_card));
            asm.jump_if(Condition::Equal, done);
            asm.op2(Mov_rm8_imm8, address(item, None, 0), i32::from(config.dirty_card));
        }
        let is_full = asm.out_of_line(|asm| {
            let start = asm.here();
            let destroyed: Vec<_> = kept_registers()
                .into_iter()
                .filter(|&register| CallingConvention::system_v().clobbers.contains(register))
                .collect();
            save(asm, &destroyed);
            asm.op2(Mov_r64_rm64, Reg::RDI, THREAD);
            call_leaf(asm, function);
            restore(asm, &destroyed);
            asm.jump(done);
            start
        });
        asm.op2(Mov_r64_rm64, place, in_thread(index));
        asm.op2(Sub_rm64_imm8, place, 8);
        asm.jump_if(Condition::Below, is_full);
        asm.op2(Mov_rm64_r64, in_thread(index), place);
        asm.op2(Add_r64_rm64, place, in_thread(buffer));
        asm.op2(Mov_rm64_r64, address(place, None, 0), item);
        asm.bind(done);
        restore(asm, &[item, place]);
        asm.op1(Retnq_imm16, 8);
    }

    fn install(self, vm: Vm, name: &str) -> Result<u64, String> {
        let (p, code) = (self.protocol, self.asm.finish());
        let mut sites = Sites::with_marks(p, &code.marks);
        for relocation in &code.relocations {
            let RelocationTarget::Code(target) = relocation.target else { unreachable!("a stub embeds no constant") };
            sites.add(relocation.pc).u8(p.site_leaf_call).u64(target);
        }
        let mut frame_size = 16;
        if let Some((label, function, saved)) = self.transition {
            let site = sites.add(code.offset(label)).u8(p.site_foreign_call).u64(function);
            site.u8(p.has_reference_map | p.has_saved_registers).count(VECTOR_BYTES).count(0).count(saved.len());
            saved.iter().enumerate().for_each(|(word, &register)| _ = site.register(register).count(word));
            site.count(0);
            frame_size += 8 * saved.len() as u32;
        }
        let announcement =
            Announcement::new(&code.code, || Symbol::stub(name, &code.code[..code.instruction_bytes as usize]));
        let (name, mut stream) = (format!("seaway {name}"), Stream::with_header());
        stream.u8(0).i32(name.len() as i32).bytes(name.as_bytes()).u8(0).body(
            announcement.bytes.len(),
            frame_size,
            None,
            [0, 0],
            sites,
        );
        match announcement.install(vm, &stream.finish()?, None)? {
            Installed::At(address) => Ok(address),
            Installed::Refused(status, message) => {
                Err(format!("the VM refused the stub `{name}` ({status}): {message}"))
            }
        }
    }
}

/// Moves a field of the thread to `rax`, and clears it.
fn take(asm: &mut Assembler, field: i32) {
    asm.op2(Mov_r64_rm64, Reg::RAX, in_thread(field));
    asm.op2(Mov_rm64_imm32, in_thread(field), 0);
}

/// Lowers the stack by a word for each register, of which there are an even number, and stores them from there up.
fn save(asm: &mut Assembler, registers: &[Reg]) {
    assert!(registers.len().is_multiple_of(2));
    asm.op2(Sub_rm64_imm32, Reg::RSP, 8 * registers.len() as i32);
    for (word, &register) in (0..).zip(registers) {
        asm.op2(if register.is_vector() { Movsd_xmmm64_xmm } else { Mov_rm64_r64 }, on_stack(8 * word), register);
    }
}

fn restore(asm: &mut Assembler, registers: &[Reg]) {
    for (word, &register) in (0..).zip(registers) {
        asm.op2(if register.is_vector() { Movsd_xmm_xmmm64 } else { Mov_r64_rm64 }, register, on_stack(8 * word));
    }
    asm.op2(Add_rm64_imm32, Reg::RSP, 8 * registers.len() as i32);
}
