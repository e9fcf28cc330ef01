//! The code cache, linking and assumptions.

use seaway::asm::{Code, Operand};
use seaway::host::{Assumption, ClassId, CompiledMethod, MethodId, Reg, Request};
use seaway::runtime::{Ended, Outcome, Runtime, RuntimeError, Settings};

use crate::code::Writer;
use crate::vm::{Vm, frames_of, returned};

fn try_install(vm: &Vm, code: CompiledMethod) -> Result<(), RuntimeError> {
    // SAFETY: the code keeps to the conventions.
    unsafe { vm.runtime.install(vm, code) }
}

#[test]
fn a_full_cache_is_an_error_until_code_is_freed() {
    let vm = Vm::with(Settings { code_cache_bytes: 16 << 10, ..Settings::default() });
    let empty = vm.runtime.code_bytes();
    let fill = || {
        let add = |size| {
            let entry = vm.declare("()I");
            let mut code = Writer::new(&vm, &entry);
            (0..size).for_each(|_| code.asm.op0(Code::Nopd));
            code.asm.load_immediate(Reg::RAX, size);
            try_install(&vm, code.finish()).map(|()| assert_eq!(vm.run(&entry, &[]), returned(size as u64)))
        };
        (1..).map(|index| add(index * 37)).position(|outcome| matches!(outcome, Err(RuntimeError::CodeCacheFull)))
    };
    let count = fill();
    assert!(count > Some(10));
    vm.invalidate_all();
    assert_eq!(vm.runtime.code_bytes(), empty);
    assert_eq!(fill(), count);
}

#[test]
fn unusable_settings_are_errors() {
    let with_cache = |code_cache_bytes| Runtime::new(Settings { code_cache_bytes, ..Settings::default() }).err();
    std::assert_matches!(with_cache(0), Some(RuntimeError::System(..)));
    std::assert_matches!(with_cache(64), Some(RuntimeError::CodeCacheFull));
    std::assert_matches!(with_cache(usize::MAX), Some(RuntimeError::System(..)));
}

#[test]
fn no_code_is_writable_where_it_runs() {
    let _vm = Vm::new();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mut rights: Vec<_> =
        maps.lines().filter(|line| line.contains("seaway-code")).filter_map(|line| line.split(' ').nth(1)).collect();
    rights.sort();
    rights.dedup();
    assert_eq!(rights, ["r-xs", "rw-s"]);
}

#[test]
fn code_is_linked_to_addresses_in_reach_and_otherwise_refused() {
    let vm = Vm::new();
    let locate = vm.assemble("()J", |code| {
        let (function, after) = (code.asm.label(), code.asm.label());
        code.asm.op2(Code::Lea_r64_m, Reg::RAX, Operand::Data(function));
        code.asm.jump(after);
        code.asm.bind(function);
        code.asm.load_immediate(Reg::RAX, 42);
        code.asm.op0(Code::Retnq);
        code.asm.bind(after);
    });
    let Ended::Finished(Outcome::Returned(function)) = vm.run(&locate, &[]) else { panic!("no result") };
    let entry = vm.assemble("()I", |code| code.asm.call_address(function));

    let (used, mut far) = (vm.runtime.code_bytes(), Writer::new(&vm, &entry));
    far.asm.call_address(function ^ 1 << 40);
    let far = far.finish();
    std::assert_matches!(try_install(&vm, far.clone()), Err(RuntimeError::OutOfReach(_)));
    let stranger = CompiledMethod { request: Request::new(MethodId(99)), ..far };
    std::assert_matches!(try_install(&vm, stranger), Err(RuntimeError::Undeclared(MethodId(99))));
    assert_eq!((vm.runtime.code_bytes(), vm.run(&entry, &[])), (used, returned(42)));
}

#[test]
fn new_code_replaces_the_old_even_under_its_frames() {
    let vm = Vm::new();
    let entry = vm.declare("()I");
    let replaced = entry.clone();
    let replace = vm.native("()V", move |vm, _| {
        let mut code = Writer::new(vm, &replaced);
        code.asm.load_immediate(Reg::RAX, 2);
        vm.install(code.finish());
        Outcome::Returned(0)
    });
    let mut code = Writer::new(&vm, &entry);
    code.call(&replace, None);
    vm.install(code.finish());
    assert_eq!(frames_of(vm.run(&entry, &[])).trap, None);
    assert_eq!((vm.run(&entry, &[]), vm.invalidated.take()), (returned(2), vec![]));
}

#[test]
fn only_code_with_a_broken_assumption_is_invalidated() {
    let vm = Vm::new();
    let fact = |(class, method)| Assumption::UniqueTarget {
        class: ClassId(class),
        method: MethodId(method),
        target: MethodId(method),
    };
    let entries = [&[(1, 10)][..], &[(1, 11), (2, 10), (1, 10)], &[(1, 11)], &[(3, 10)], &[]].map(|facts| {
        let entry = vm.declare("()V");
        let assumptions = facts.iter().copied().map(fact).collect();
        vm.install(CompiledMethod { assumptions, ..Writer::new(&vm, &entry).finish() });
        entry
    });
    for _ in 0..2 {
        let holds = |Assumption::UniqueTarget { method, .. }| method != MethodId(10);
        vm.runtime.recheck_assumptions(&vm, [1, 2, 4].map(ClassId), holds);
        assert_eq!(entries.each_ref().map(|entry| entry.is_compiled()), [false, false, true, true, true]);
        assert_eq!(vm.invalidated.borrow().len(), 2);
    }
}
