//! Traps, and frames whose code is gone.

use std::ops::ControlFlow;

use seaway::asm::{Code, Condition, address};
use seaway::host::*;
use seaway::runtime::{FREQUENT_TRAPS, MAX_INVALIDATIONS, Outcome, Pending, Slot, slow_path};

use crate::code::{Writer, stack, trap};
use crate::vm::{MOVE, RESUMED, STACK_OVERFLOW, Vm, frames_of, object, returned, threw};

const GARBAGE: u64 = 0xdead_beef << 32;

#[test]
fn a_trap_hands_over_plain_values() {
    let (vm, taken) = (Vm::new(), trap(Reason::NullCheck, Action::Reinterpret));
    let entry = vm.assemble("()I", |code| {
        code.local(Place::Register(Reg::RBP), Kind::Int, GARBAGE | 0xffff_fffe);
        code.local(Place::Stack(8), Kind::Int, GARBAGE | 5);
        code.local(Place::Register(Reg::xmm(0)), Kind::Float, GARBAGE | 6);
        code.local(Place::Register(Reg::RAX), Kind::Long, GARBAGE);
        let constants = [Constant::Double(9), Constant::Null, Constant::Object(ObjectId(2))];
        code.locals.extend([Value::Dead].into_iter().chain(constants.map(Value::Constant)));
        (code.bci, code.inlined) = (4, vec![(MethodId(50), 6)]);
        code.trap(taken);
    });
    assert!(!vm.runtime.has_failed(taken.speculation));
    let deoptimized = frames_of(vm.run(&entry, &[]));
    let positions: Vec<_> = deoptimized.frames.iter().map(|frame| (frame.method.0, frame.bci, frame.resume)).collect();
    assert_eq!(positions, [(0, 4, Resume::AfterCall), (50, 6, Resume::Execute)]);
    use Slot::*;
    assert_eq!(
        deoptimized.frames[0].locals,
        [Int(-2), Int(5), Float(6), Long(GARBAGE as i64), Dead, Double(9), Reference(0), Reference(object(2))]
    );
    assert_eq!((deoptimized.trap, deoptimized.pending, deoptimized.is_out_of_memory), (Some(taken), None, false));
    assert!(vm.runtime.has_failed(taken.speculation) && !entry.is_compiled());
    assert_eq!(vm.invalidated.take(), [(Request::new(entry.method()), Action::Reinterpret)]);
}

#[test]
fn a_compiled_caller_gets_the_interpreters_result_and_stays_compiled() {
    let vm = Vm::new();
    let callee = vm.assemble("()J", |code| code.trap(trap(Reason::Unreached, Action::Recompile)));
    let caller = vm.assemble("()J", |code| {
        code.asm.op2(Code::Mov_rm64_imm32, stack(0), 1000);
        code.call(&callee, None);
        code.asm.op2(Code::Add_r64_rm64, Reg::RAX, stack(0));
    });
    assert_eq!(vm.run(&caller, &[]), returned(1000 + RESUMED));
    assert_eq!((vm.resumed.borrow().len(), caller.is_compiled(), callee.is_compiled()), (1, true, false));
}

#[test]
fn each_action_keeps_its_code_for_as_long_as_it_says() {
    let vm = Vm::new();
    let limits =
        [Action::None, Action::RecompileIfFrequent, Action::Recompile].into_iter().zip([100, FREQUENT_TRAPS, 1]);
    for (action, limit) in limits {
        let entry = vm.assemble("()V", |code| code.trap(trap(Reason::RangeCheck, action)));
        let traps = (0..100).take_while(|_| entry.is_compiled()).map(|_| frames_of(vm.run(&entry, &[])));
        assert_eq!(traps.filter(|frames| frames.trap.is_some()).count(), limit as usize, "{action:?}");
    }
}

#[test]
fn a_trap_that_new_code_does_not_cure_invalidates_ever_more_rarely() {
    let vm = Vm::new();
    let entry = vm.declare("()V");
    let needs_code = |_: &u32| {
        let is_missing = !entry.is_compiled();
        if is_missing {
            let mut code = Writer::new(&vm, &entry);
            code.trap(trap(Reason::Unloaded, Action::RecompileIfFrequent));
            vm.install(code.finish());
        }
        frames_of(vm.run(&entry, &[]));
        is_missing
    };
    assert_eq!((0..1000).filter(needs_code).collect::<Vec<_>>(), [0, 8, 64, 512]);
}

#[test]
fn a_method_stops_speculating_after_many_lost_bets() {
    let vm = Vm::new();
    for (reason, rounds) in [(Reason::Unreached, MAX_INVALIDATIONS), (Reason::Unloaded, 100)] {
        let entry = vm.declare("()V");
        let speculates = |_: &u32| vm.runtime.request(entry.method(), None).speculate;
        let lose_a_bet = |_| {
            let mut code = Writer::new(&vm, &entry);
            code.trap(trap(reason, Action::Recompile));
            vm.install(code.finish());
            frames_of(vm.run(&entry, &[]))
        };
        assert_eq!((0..100).take_while(speculates).map(lose_a_bet).count(), rounds as usize);
    }
}

#[test]
fn a_frame_of_invalid_code_gets_its_result_and_its_references_still_move() {
    let vm = Vm::new();
    let results = [("V", Slot::Dead), ("S", Slot::Int(-3)), ("D", Slot::Double(GARBAGE)), ("[I", Slot::Reference(8))];
    for (result, value) in results {
        let callee = vm.native(&format!("(){result}"), move |vm, _| {
            vm.invalidate_all();
            // New code takes the place of the old, which must confuse no walk.
            vm.assemble("()V", |code| (0..20).for_each(|_| code.poll()));
            assert_eq!((vm.collect(), vm.trace()[0].1), (vec![object(1)], 9));
            Outcome::Returned(value.bits())
        });
        let caller = vm.assemble("()V", |code| {
            code.bci = 9;
            code.local(Place::Stack(0), Kind::Ref, object(1) as u64);
            code.call_unwinding(&callee);
        });
        let deoptimized = frames_of(vm.run(&caller, &[]));
        assert_eq!((deoptimized.trap, deoptimized.pending), (None, Some(Pending::Result(value))));
        assert_eq!(deoptimized.frames[0].locals, [Slot::Reference(object(1) + MOVE)]);
    }
}

#[test]
fn an_exception_runs_no_handler_of_invalid_code() {
    let vm = Vm::new();
    let callee = vm.native("()V", |vm, _| {
        vm.invalidate_all();
        vm.invalidate_all();
        Outcome::Threw(object(3))
    });
    let deoptimized = frames_of(vm.run(&vm.forward(&vm.forward(&callee)), &[]));
    assert_eq!((deoptimized.trap, deoptimized.pending), (None, Some(Pending::Exception(object(3)))));
    assert_eq!((vm.resumed.borrow().len(), vm.invalidated.borrow().len()), (1, 2));
}

#[test]
fn an_exception_without_a_pad_is_a_failed_speculation_of_the_innermost_frame() {
    let vm = Vm::new();
    let callee = vm.native("()V", |_, _| Outcome::Threw(object(3)));
    let caller = vm.assemble("()V", |code| {
        code.inlined = vec![(MethodId(50), 6)];
        code.call(&callee, None);
    });
    assert_eq!(vm.run(&vm.forward(&caller), &[]), threw(object(3)));
    let name = Speculation { reason: Reason::UnexpectedException, method: MethodId(50), bci: 6 };
    assert!(vm.runtime.has_failed(name) && !caller.is_compiled());
    assert_eq!(vm.resumed.borrow()[0].pending, Some(Pending::Exception(object(3))));
}

#[test]
fn a_whole_stack_of_frames_is_deoptimized_one_by_one() {
    let vm = Vm::new();
    let entry = vm.declare("()V");
    let mut code = Writer::new(&vm, &entry);
    code.call(&entry, None);
    vm.install(code.finish());
    assert_eq!(frames_of(vm.run(&entry, &[])).pending, Some(Pending::Exception(STACK_OVERFLOW)));
    assert!(vm.resumed.borrow().len() > 10_000);
    assert_eq!(vm.invalidated.borrow().len(), 1);
}

#[test]
fn a_slow_path_or_poll_resumes_its_state_as_it_stands() {
    extern "C-unwind" fn invalidate(vm: &Vm, _: &[u64; 0]) -> u64 {
        vm.invalidate_all();
        99
    }
    let vm = Vm::new();
    vm.at_safepoint.set(|vm| {
        vm.invalidate_all();
        ControlFlow::Continue(())
    });
    vm.runtime.safepoint_handle().request();
    for is_poll in [false, true] {
        let entry = vm.assemble("()V", |code| {
            code.local(Place::Register(Reg::RCX), Kind::Int, 5);
            if is_poll { code.poll() } else { code.slow_path(&slow_path("invalidate", invalidate, Some(Kind::Int))) }
        });
        let deoptimized = frames_of(vm.run(&entry, &[]));
        assert_eq!((deoptimized.pending, &deoptimized.frames[0].locals[..]), (None, &[Slot::Int(5)][..]));
    }
}

#[test]
fn making_boxes_may_move_everything_else_or_fail() {
    for has_room in [true, false] {
        let vm = Vm::new();
        vm.has_room_for_boxes.set(has_room);
        let callee = vm.native("()V", |_, _| Outcome::Threw(object(3)));
        let entry = vm.assemble("()V", |code| {
            code.local(Place::Stack(0), Kind::Int, GARBAGE | 10);
            code.local(Place::Stack(8), Kind::Ref, object(1) as u64);
            let boxed = |value| VirtualObject::Box { class: ClassId(1), kind: JavaKind::Int, value };
            code.boxes = vec![boxed(code.locals[0]), boxed(Value::Constant(Constant::Int(20)))];
            code.locals.extend([0, 1, 0].map(Value::Virtual));
            code.call(&callee, None);
        });
        let deoptimized = frames_of(vm.run(&entry, &[]));
        let moved = |number| object(number) + 2 * MOVE;
        let boxes = [10, 20, 10].map(|number| Slot::Reference(if has_room { moved(number) } else { 0 }));
        assert_eq!(deoptimized.frames[0].locals, [&[Slot::Int(10), Slot::Reference(moved(1))], &boxes[..]].concat());
        assert_eq!(
            (deoptimized.pending, deoptimized.is_out_of_memory),
            (Some(Pending::Exception(moved(3))), !has_room)
        );
        assert!(vm.collect().is_empty());
    }
}

#[test]
fn a_loop_is_entered_from_a_buffer_and_gives_its_frames_back() {
    let vm = Vm::new();
    let entry = vm.declare("()J");
    let request = |bci| vm.runtime.request(entry.method(), Some(bci));
    let mut code = Writer::with(&vm, request(4), 32);
    let done = code.asm.label();
    code.asm.op2(Code::Mov_r64_rm64, Reg::RAX, address(Reg::RDI, None, 8));
    code.asm.op2(Code::Test_rm64_r64, Reg::RAX, Reg::RAX);
    code.asm.jump_if(Condition::NotEqual, done);
    code.trap(trap(Reason::Unreached, Action::Recompile));
    code.asm.bind(done);
    vm.install(code.finish());
    vm.install(Writer::with(&vm, request(8), 64 << 20).finish());

    assert_eq!([0, 4, 8].map(|bci| vm.runtime.can_enter_loop(&entry, bci)), [false, true, false]);
    assert_eq!((entry.is_compiled(), vm.run_loop(&entry, 4, &[1, 2])), (false, returned(2)));
    assert_eq!(frames_of(vm.run_loop(&entry, 4, &[1, 0])).frames.len(), 1);
    assert!(!vm.runtime.can_enter_loop(&entry, 4) && vm.resumed.borrow().is_empty());
}
