//! Arguments, results, exceptions, stack traces and stack overflow.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use seaway::asm::{Code, address};
use seaway::host::{Kind, MethodId, Reg, Request};
use seaway::runtime::{Ended, Outcome, Settings, slow_path, vm_word_offset};

use crate::code::{Writer, stack};
use crate::vm::{STACK_OVERFLOW, Vm, object, returned, threw};

#[test]
fn any_signature_keeps_its_values_and_loses_undefined_halves() {
    let (vm, mut random) = (Vm::new(), fastrand::Rng::with_seed(1));
    let kinds = ["I", "Z", "F", "J", "D", "[I"];
    let valid = |kind: usize, bits: u64| if kind < 3 { bits & 0xffff_ffff } else { bits };
    for count in (0..40).chain([255]) {
        let mut value = || (random.usize(..kinds.len()), random.u64(..));
        let (parameters, (result, answer)): (Vec<_>, _) = ((0..count).map(|_| value()).collect(), value());
        let letters: String = parameters.iter().map(|&(kind, _)| kinds[kind]).collect();
        let expected: Vec<_> = parameters.iter().map(|&(kind, bits)| valid(kind, bits)).collect();
        let entry = vm.native(&format!("({letters}){}", kinds[result]), move |_, arguments| {
            assert_eq!(arguments, expected);
            Outcome::Returned(answer)
        });
        let arguments: Vec<_> = parameters.iter().map(|&(_, bits)| bits).collect();
        assert_eq!(vm.run(&entry, &arguments), returned(valid(result, answer)));
    }
}

#[test]
fn arguments_without_a_register_lie_above_the_return_address() {
    let vm = Vm::new();
    let last_two = vm.assemble("(JJJJJJJJJJJ)J", |code| {
        code.asm.op2(Code::Mov_r64_rm64, Reg::RAX, stack(64 + 16));
        code.asm.op2(Code::Sub_r64_rm64, Reg::RAX, stack(64 + 8));
    });
    assert_eq!(vm.run(&last_two, &[0, 0, 0, 0, 0, 0, 0, 0, 0, 8, 50]), returned(42));
}

#[test]
fn a_call_site_follows_its_callee_into_and_out_of_compiled_code() {
    let vm = Vm::new();
    let callee = vm.native("()I", |_, _| Outcome::Returned(1));
    let caller = vm.forward(&callee);
    assert_eq!((callee.is_compiled(), vm.run(&caller, &[])), (false, returned(1)));
    let mut code = Writer::new(&vm, &callee);
    code.asm.load_immediate(Reg::RAX, 2);
    vm.install(code.finish());
    assert_eq!((callee.is_compiled(), vm.run(&caller, &[])), (true, returned(2)));
    vm.runtime.invalidate(&vm, |request| request.method == callee.method());
    assert_eq!((callee.is_compiled(), vm.run(&caller, &[])), (false, returned(1)));
}

#[test]
fn an_exception_passes_through_frames_to_the_nearest_handler() {
    let vm = Vm::new();
    let thrower = vm.forward(&vm.forward(&vm.native("()J", |_, _| Outcome::Threw(object(5)))));
    assert_eq!(vm.run(&thrower, &[]), threw(object(5)));
    let catcher = vm.assemble("()J", |code| {
        let pad = code.asm.label();
        code.asm.op2(Code::Mov_rm64_imm32, stack(0), 3);
        code.call(&thrower, Some(pad));
        code.asm.bind(pad);
        code.asm.op2(Code::Add_r64_rm64, Reg::RAX, stack(0));
    });
    assert_eq!(vm.run(&vm.forward(&catcher), &[]), returned(object(5) as u64 + 3));
    assert!(vm.resumed.borrow().is_empty());
}

#[test]
fn a_trace_has_inlined_frames_and_the_mark_of_each_call() {
    let vm = Vm::new();
    let tracer = vm.native("()V", |vm, _| {
        assert_eq!(vm.trace(), [(91, 5, 20), (90, 4, 20), (1, 3, 20), (3, 7, 10), (4, 0, 10)]);
        let mut seen = 0;
        let stopped = vm.runtime.walk_stack(|_| {
            seen += 1;
            if seen == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert_eq!((stopped, seen), (ControlFlow::Break(()), 2));
        Outcome::Threw(object(1))
    });
    let inner = vm.assemble("()V", |code| {
        (code.bci, code.inlined) = (3, vec![(MethodId(90), 4), (MethodId(91), 5)]);
        code.call_unwinding(&tracer);
    });
    let interpreted = vm.native("()V", move |vm, _| {
        assert_eq!(vm.run_marked(&inner, &[], 20), threw(object(1)));
        assert_eq!(vm.trace(), [(3, 7, 10), (4, 0, 10)]);
        Outcome::Threw(object(2))
    });
    let outer = vm.assemble("()V", |code| {
        code.bci = 7;
        code.call_unwinding(&interpreted);
    });
    assert_eq!(vm.run_marked(&vm.forward(&outer), &[], 10), threw(object(2)));
    assert_eq!(vm.trace(), []);
}

#[test]
fn runaway_recursion_throws_whatever_the_size_of_its_frames() {
    let vm = Vm::new();
    for frame_size in [16, 4096, 4112, 1 << 20, 64 << 20] {
        let entry = vm.declare("()V");
        let mut code = Writer::with(&vm, Request::new(entry.method()), frame_size);
        code.call_unwinding(&entry);
        vm.install(code.finish());
        assert_eq!(vm.run(&entry, &[]), threw(STACK_OVERFLOW));
    }
}

#[test]
fn the_stack_limit_also_serves_an_interpreter() {
    let vm = Vm::with(Settings { stack_bytes: 64 << 10, ..Settings::default() });
    let entry = vm.native("()I", |vm, _| {
        if vm.runtime.is_stack_exhausted() {
            return Outcome::Returned(0);
        }
        let Ended::Finished(Outcome::Returned(depth)) = vm.run(&vm.runtime.entry(MethodId(0)).unwrap(), &[]) else {
            panic!("nothing throws");
        };
        Outcome::Returned(depth + 1)
    });
    std::assert_matches!(vm.run(&entry, &[]), Ended::Finished(Outcome::Returned(10..200)));
}

#[test]
fn an_abort_or_a_panic_drops_the_frames_and_leaves_the_runtime_usable() {
    let vm = Vm::new();
    for invalidates in [false, true] {
        let callee = vm.native("(I)I", move |vm, arguments| {
            if invalidates {
                vm.invalidate_all();
            }
            assert!(arguments[0] == 0, "a fault in the VM");
            Outcome::Aborted
        });
        assert_eq!(vm.run(&vm.forward(&vm.forward(&callee)), &[0]), Ended::Finished(Outcome::Aborted));
        let entry = vm.forward(&vm.forward(&callee));
        let panic = catch_unwind(AssertUnwindSafe(|| vm.run(&entry, &[1]))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"a fault in the VM"));
    }
    assert_eq!((vm.trace(), vm.collect(), vm.resumed.take()), (vec![], vec![], vec![]));
    assert_eq!(vm.run(&vm.forward(&vm.native("()I", |_, _| Outcome::Returned(4))), &[]), returned(4));
}

#[test]
fn a_slow_path_gets_the_vm_and_its_arguments_and_may_panic() {
    extern "C-unwind" fn divide(vm: &Vm, &[dividend, divisor]: &[u64; 2]) -> u64 {
        ((dividend / divisor) as f64 + vm.trace().len() as f64).to_bits()
    }
    let vm = Vm::new();
    let entry = vm.assemble("(JJ)D", |code| {
        code.asm.op2(Code::Mov_rm64_r64, stack(0), Reg::RDI);
        code.asm.op2(Code::Mov_rm64_r64, stack(8), Reg::RSI);
        code.slow_path(&slow_path("divide", divide, Some(Kind::Double)));
    });
    assert!(catch_unwind(AssertUnwindSafe(|| vm.run(&entry, &[1, 0]))).is_err());
    assert_eq!(vm.run(&entry, &[12, 4]), returned(4f64.to_bits()));
}

#[test]
fn runtimes_share_nothing_and_can_be_moved() {
    let vms = [1, 2].map(|number| {
        let vm = Vm::new();
        vm.runtime.vm_words()[3].set(number);
        let word = address(vm.runtime.machine().thread, None, vm_word_offset(3));
        (vm.assemble("()J", |code| code.asm.op2(Code::Mov_r64_rm64, Reg::RAX, word)), Box::new(vm))
    });
    let [(first_word, first), (second_word, second)] = vms;
    let nested = first.native("()J", move |_, _| {
        assert_eq!(second.run(&second_word, &[]), returned(2));
        assert_eq!(second.trace(), []);
        Outcome::Returned(0)
    });
    let both = first.assemble("()J", |code| [&nested, &first_word].into_iter().for_each(|f| code.call(f, None)));
    assert_eq!(first.run(&both, &[]), returned(1));
    assert_eq!(first.runtime.vm_words().iter().map(Cell::get).sum::<usize>(), 1);
}
