//! The compiler's own code, from bytecode.

use std::ops::ControlFlow;
use std::sync::mpsc;

use seaway::host::*;
use seaway::runtime::{Ended, Entry, Outcome, Pending, Settings, Slot};
use seaway::{Compiler, Options};

use crate::vm::{MOVE, RESUMED, STACK_OVERFLOW, Vm, frames_of, object, returned, threw};

const ICONST_0: u8 = 0x03;
const ICONST_1: u8 = 0x04;
const ILOAD: u8 = 0x15;
const LLOAD: u8 = 0x16;
const FLOAD: u8 = 0x17;
const DLOAD: u8 = 0x18;
const ALOAD: u8 = 0x19;
const ISTORE: u8 = 0x36;
const POP: u8 = 0x57;
const IADD: u8 = 0x60;
const IDIV: u8 = 0x6c;
const FREM: u8 = 0x72;
const DREM: u8 = 0x73;
const IINC: u8 = 0x84;
const IFNE: u8 = 0x9a;
const GOTO: u8 = 0xa7;
const IRETURN: u8 = 0xac;
const FRETURN: u8 = 0xae;
const DRETURN: u8 = 0xaf;
const ARETURN: u8 = 0xb0;
const INVOKESTATIC: u8 = 0xb8;

impl Methods for Vm {
    fn method(&self, method: MethodId) -> MethodInfo {
        self.methods.borrow()[method.0 as usize].clone()
    }

    /// The operand of a call is the number of its method.
    fn link_call(&self, method: MethodId, bci: u32) -> Option<CallLink> {
        let target = MethodId(self.method(method).code?.bytes[bci as usize + 2].into());
        Some(CallLink { target, dispatch: Dispatch::Static, named_class: ClassId(0), signature: None, appendix: None })
    }
}

impl Classes for Vm {}

impl Profiles for Vm {
    fn has_failed(&self, speculation: Speculation) -> bool {
        self.runtime.has_failed(speculation)
    }
}

impl Vm {
    /// A new method with this bytecode, which is inlined wherever it is called.
    fn define(&self, descriptor: &str, bytecode: &[&[u8]]) -> Entry {
        let entry = self.declare(descriptor);
        let method = &mut self.methods.borrow_mut()[entry.method().0 as usize];
        method.code = Some(Code { bytes: bytecode.concat().into(), max_locals: 64, handlers: Vec::new() });
        method.inlining = InlineHint::Always;
        entry
    }

    fn compile(&self, entry: &Entry, osr_bci: Option<u32>) {
        let mut compiler = Compiler::new(Options { verify: true, ..Options::default() });
        self.install(compiler.compile(self, &self.runtime, self.runtime.request(entry.method(), osr_bci)).unwrap());
    }

    /// A new, compiled method that is never inlined.
    fn compiled(&self, descriptor: &str, bytecode: &[&[u8]]) -> Entry {
        let entry = self.define(descriptor, bytecode);
        self.methods.borrow_mut()[entry.method().0 as usize].inlining = InlineHint::Never;
        self.compile(&entry, None);
        entry
    }
}

fn invoke(callee: &Entry) -> [u8; 3] {
    [INVOKESTATIC, 0, callee.method().0 as u8]
}

fn branch(opcode: u8, distance: i16) -> [u8; 3] {
    let [high, low] = distance.to_be_bytes();
    [opcode, high, low]
}

#[test]
fn arguments_pass_through_registers_and_the_stack() {
    let vm = Vm::new();
    let descriptor = format!("({})D", "IDJF[I".repeat(6));
    let arguments: Vec<u64> = (1..=30).map(|n| if [1, 4].contains(&(n % 5)) { n } else { n << 40 | n }).collect();
    let expected = arguments.clone();
    let callee = vm.native(&descriptor, move |_, arguments| {
        assert_eq!(arguments, expected);
        Outcome::Returned(1.5f64.to_bits())
    });
    let loads = |at: u8| [ILOAD, at, DLOAD, at + 1, LLOAD, at + 3, FLOAD, at + 5, ALOAD, at + 6];
    let loads: Vec<_> = (0..6).flat_map(|group| loads(7 * group)).collect();
    let inner = vm.compiled(&descriptor, &[&loads, &invoke(&callee), &[DRETURN]]);
    let outer = vm.compiled(&descriptor, &[&loads, &invoke(&inner), &[DRETURN]]);
    assert_eq!(vm.run(&outer, &arguments), returned(1.5f64.to_bits()));
}

#[test]
fn remainders_take_the_sign_of_the_dividend_with_either_instruction_set() {
    for isa in [Isa::Sse42, Isa::native()] {
        let vm = Vm::with(Settings { isa, ..Settings::default() });
        let float = vm.compiled("(FF)F", &[&[FLOAD, 0, FLOAD, 1, FREM, FRETURN]]);
        let double = vm.compiled("(DD)D", &[&[DLOAD, 0, DLOAD, 2, DREM, DRETURN]]);
        for [a, b, rest] in [[5.5, -2.0, 1.5], [-5.5, 2.0, -1.5], [-4.0, 2.0, -0.0], [3.0, f32::INFINITY, 3.0]] {
            let (narrow, wide) = (|x: f32| u64::from(x.to_bits()), |x: f32| f64::from(x).to_bits());
            assert_eq!(vm.run(&float, &[a, b].map(narrow)), returned(narrow(rest)));
            assert_eq!(vm.run(&double, &[a, b].map(wide)), returned(wide(rest)));
        }
    }
}

#[test]
fn a_trap_in_an_inlined_method_gives_both_frames_and_is_remembered() {
    let vm = Vm::new();
    let divide = vm.define("(II)I", &[&[ILOAD, 0, ILOAD, 1, IDIV, IRETURN]]);
    let caller = vm.compiled("(II)I", &[&[ILOAD, 0, ILOAD, 0, ILOAD, 1], &invoke(&divide), &[IADD, IRETURN]]);
    assert_eq!(vm.run(&caller, &[12, 4]), returned(15));

    let deoptimized = frames_of(vm.run(&caller, &[12, 0]));
    let name = Speculation { reason: Reason::ZeroCheck, method: divide.method(), bci: 4 };
    assert_eq!(deoptimized.trap.map(|trap| trap.speculation), Some(name));
    assert!(vm.runtime.has_failed(name));
    // The interpreter may start anywhere since the last side effect, so long as it comes to the same division.
    let operands = deoptimized.frames.iter().flat_map(|frame| frame.locals.iter().chain(&frame.stack));
    let live: Vec<_> = operands.copied().filter(|&slot| slot != Slot::Dead).collect();
    assert!(live.ends_with(&[Slot::Int(12), Slot::Int(0)]), "{deoptimized:?}");
}

#[test]
fn frames_are_traced_moved_and_deoptimized_after_their_code_is_freed() {
    let vm = Vm::new();
    let empty = vm.runtime.code_bytes();
    let callee = vm.native("()I", move |vm, _| {
        vm.invalidate_all();
        assert_eq!(vm.runtime.code_bytes(), empty);
        assert_eq!(vm.trace(), [(1, 0, 0), (2, 1, 0), (3, 0, 0)]);
        assert_eq!(vm.collect(), [object(1)]);
        Outcome::Returned(5)
    });
    let inlined = vm.define("()I", &[&invoke(&callee), &[IRETURN]]);
    let inner = vm.compiled("()I", &[&[ICONST_1], &invoke(&inlined), &[IADD, IRETURN]]);
    let outer = vm.compiled("([I)[I", &[&invoke(&inner), &[POP, ALOAD, 0, ARETURN]]);

    let last = frames_of(vm.run(&outer, &[object(1) as u64]));
    assert_eq!(last.pending, Some(Pending::Result(Slot::Int(RESUMED as i32))));
    assert_eq!(last.frames[0].locals[0], Slot::Reference(object(1) + MOVE));
    let first = vm.resumed.take().remove(0);
    assert_eq!(first.pending, Some(Pending::Result(Slot::Int(5))));
    let frames: Vec<_> = first.frames.into_iter().map(|frame| (frame.method, frame.resume, frame.stack)).collect();
    let after_call = Resume::AfterCall;
    assert_eq!(frames, [(inner.method(), after_call, vec![Slot::Int(1)]), (inlined.method(), after_call, vec![])]);
}

#[test]
fn another_thread_stops_a_loop_with_or_without_calls() {
    for has_call in [false, true] {
        let vm = Vm::new();
        vm.at_safepoint.set(|_| ControlFlow::Break(()));
        let (started, wait) = mpsc::channel();
        let announce = vm.native("()V", move |_, _| Outcome::Returned(started.send(()).is_ok().into()));
        let next = vm.compiled("(I)I", &[&[ILOAD, 0, ICONST_1, IADD, IRETURN]]);
        let body = if has_call { [&[ILOAD, 0][..], &invoke(&next), &[ISTORE, 0]].concat() } else { vec![IINC, 0, 1] };
        let endless = vm.compiled("(I)V", &[&invoke(&announce), &body, &branch(GOTO, -(body.len() as i16))]);

        let handle = vm.runtime.safepoint_handle();
        let interrupter = std::thread::spawn(move || wait.recv().map(|()| handle.request()));
        assert_eq!(vm.run(&endless, &[0]), Ended::Finished(Outcome::Aborted));
        interrupter.join().unwrap().unwrap();
    }
}

#[test]
fn a_loop_that_was_entered_in_the_middle_leaves_at_a_poll_with_its_values() {
    let vm = Vm::new();
    vm.at_safepoint.set(|vm| {
        vm.collect();
        vm.invalidate_all();
        ControlFlow::Continue(())
    });
    // do { n /= 1; } while (n != 0); return array;
    let body = [ILOAD, 1, ICONST_1, IDIV, ISTORE, 1, ILOAD, 1];
    let entry = vm.define("([II)[I", &[&[ICONST_0, POP], &body, &branch(IFNE, -8), &[ALOAD, 0, ARETURN]]);
    vm.compile(&entry, Some(2));
    let mut buffer = [0; 64];
    buffer[0] = object(1) as u64;
    assert_eq!(vm.run_loop(&entry, 2, &buffer), returned(object(1) as u64));

    buffer[1] = 7;
    vm.runtime.safepoint_handle().request();
    let frames = frames_of(vm.run_loop(&entry, 2, &buffer)).frames;
    assert_eq!(frames[0].locals[..2], [Slot::Reference(object(1) + MOVE), Slot::Int(7)]);
}

#[test]
fn a_stack_overflow_unwinds_every_frame_and_keeps_the_code() {
    let vm = Vm::new();
    let endless = vm.compiled("()I", &[&[INVOKESTATIC, 0, 0, ICONST_1, IADD, IRETURN]]);
    for _ in 0..2 {
        assert_eq!(vm.run(&endless, &[]), threw(STACK_OVERFLOW));
    }
    assert!(vm.resumed.borrow().is_empty());
}
