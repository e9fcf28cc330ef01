//! Roots in frames, registers and code.

use std::ops::ControlFlow;

use seaway::asm::{Code, Operand, sized};
use seaway::host::{Action, ClassId, Kind, ObjectId, Place, Reason, Reg, RegSet, RelocationTarget};
use seaway::runtime::{Outcome, Slot, slow_path};

use crate::code::{Writer, stack, trap};
use crate::vm::{MOVE, Vm, frames_of, object, returned};

const NARROW_MOVE: u64 = MOVE as u64 / 8;
const GARBAGE: u64 = 0xdead_beef << 32;

fn collect_at_safepoint(vm: &Vm) -> ControlFlow<()> {
    vm.collect();
    ControlFlow::Continue(())
}

#[test]
fn references_move_in_every_frame_of_every_call() {
    let vm = Vm::new();
    let collector = vm.native("()V", |vm, _| {
        assert_eq!(vm.collect(), [1, 2, 3, 4].map(object));
        Outcome::Returned(0)
    });
    let holder = |callee, number: u32| {
        vm.assemble("()V", |code| {
            code.local(Place::Stack(0), Kind::Ref, object(number) as u64);
            code.local(Place::Stack(8), Kind::Narrow, GARBAGE | u64::from(number + 1));
            code.local(Place::Stack(16), Kind::Narrow, GARBAGE);
            code.local(Place::Stack(24), Kind::Long, object(9) as u64);
            code.call(&callee, None);
            code.trap(trap(Reason::Unreached, Action::None));
        })
    };
    let check = |vm: &Vm, entry: &_, number| {
        let moved = [object(number) + MOVE, object(number + 1) + MOVE, 0].map(Slot::Reference);
        let expected = [&moved[..], &[Slot::Long(object(9) as i64)]].concat();
        assert_eq!(frames_of(vm.run(entry, &[])).frames[0].locals, expected);
        Outcome::Returned(0)
    };
    let inner = holder(collector, 1);
    check(&vm, &holder(vm.native("()V", move |vm, _| check(vm, &inner, 1)), 3), 3);
}

#[test]
fn polls_and_slow_paths_keep_all_registers_and_move_the_references_there() {
    /// Overwrites the registers that a C function may.
    extern "C-unwind" fn collect(vm: &Vm, _: &[u64; 0]) -> u64 {
        format!("{:?} {}", vm.collect(), std::hint::black_box(2f64).powf(0.3)).len() as u64
    }
    for is_poll in [false, true] {
        let (vm, mut expected) = (Vm::new(), Vec::new());
        vm.at_safepoint.set(collect_at_safepoint);
        let machine = vm.runtime.machine();
        let fixed = RegSet::of(&[Reg::RSP, machine.thread]) | machine.reserved | machine.slow_path.clobbers;
        let entry = vm.assemble("()V", |code| {
            for register in (RegSet::ALL - fixed).iter().filter(|register| register.number() < 16) {
                let (number, bits) = (register.index() as u32, GARBAGE | register.index() as u64);
                let (kind, bits, value) = match number % 3 {
                    _ if register.is_vector() => (Kind::Double, bits, Slot::Double(bits)),
                    0 => (Kind::Ref, object(number) as u64, Slot::Reference(object(number) + MOVE)),
                    1 => (Kind::Narrow, number.into(), Slot::Reference(object(number) + MOVE)),
                    _ => (Kind::Long, bits, Slot::Long(bits as i64)),
                };
                code.local(Place::Register(register), kind, bits);
                expected.push(value);
            }
            if is_poll {
                code.poll()
            } else {
                code.slow_path(&slow_path("collect", collect, None))
            }
            code.trap(trap(Reason::Unreached, Action::None));
        });
        vm.runtime.safepoint_handle().request();
        assert_eq!(frames_of(vm.run(&entry, &[])).frames[0].locals, expected);
    }
}

#[test]
fn a_poll_on_return_moves_a_reference_result_and_keeps_any_other() {
    let vm = Vm::new();
    vm.at_safepoint.set(collect_at_safepoint);
    for (descriptor, distance) in [("([I)[I", MOVE), ("(J)J", 0), ("(D)D", 0)] {
        let identity = vm.assemble(descriptor, |code| code.asm.op2(Code::Mov_r64_rm64, Reg::RAX, Reg::RDI));
        let moved = vm.moved.get();
        vm.runtime.safepoint_handle().request();
        assert_eq!(vm.run(&vm.forward(&identity), &[object(1) as u64]), returned((object(1) + distance) as u64));
        assert_eq!(vm.moved.get(), moved + MOVE, "one request is one safepoint");
    }
}

#[test]
fn objects_in_code_are_roots_for_as_long_as_the_code_is_valid() {
    let vm = Vm::new();
    let load = |code: &mut Writer<'_>, target| match target {
        RelocationTarget::Object(_) => code.asm.op2(Code::Mov_r64_imm64, Reg::RAX, Operand::Relocated(target)),
        _ => code.asm.op2(Code::Mov_r32_imm32, sized(Reg::RAX, 4), Operand::Relocated(target)),
    };
    let wide = vm.assemble("()J", |code| load(code, RelocationTarget::Object(ObjectId(7))));
    let narrow = vm.assemble("()J", |code| load(code, RelocationTarget::NarrowObject(ObjectId(7))));
    let class = vm.assemble("()J", |code| load(code, RelocationTarget::Class(ClassId(3))));
    assert_eq!([&wide, &narrow, &class].map(|entry| vm.run(entry, &[])), [object(7) as u64, 7, 300].map(returned));
    assert_eq!(vm.collect(), [object(7)]);
    assert_eq!(vm.run(&wide, &[]), returned((object(7) + MOVE) as u64));

    vm.runtime.invalidate(&vm, |request| request.method == wide.method());
    assert_eq!(vm.collect(), [object(7) + MOVE]);
    assert_eq!(vm.run(&narrow, &[]), returned(7 + 2 * NARROW_MOVE));
    vm.invalidate_all();
    assert!(vm.collect().is_empty());
}

#[test]
fn running_code_sees_its_constants_move() {
    let vm = Vm::new();
    let collector = vm.native("()V", |vm, _| Outcome::Returned(vm.collect().len() as u64));
    let distance = vm.assemble("()J", |code| {
        let constant = Operand::Relocated(RelocationTarget::Object(ObjectId(1)));
        code.asm.op2(Code::Mov_r64_imm64, Reg::RAX, constant);
        code.asm.op2(Code::Mov_rm64_r64, stack(0), Reg::RAX);
        code.call(&collector, None);
        code.asm.op2(Code::Mov_r64_imm64, Reg::RAX, constant);
        code.asm.op2(Code::Sub_r64_rm64, Reg::RAX, stack(0));
    });
    (0..100).for_each(|_| assert_eq!(vm.run(&distance, &[]), returned(MOVE as u64)));
}
