//! `ObjectCalls` on what examples/boxed_vm lacks: arrays and static fields of each kind, casts and locks.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::cell::{Cell, RefCell};

use seaway::bytecode::{Decoded, Encoded, Instruction as I};
use seaway::host::JavaKind::{Byte, Char, Double, Float, Int, Long, Reference, Short};
use seaway::host::*;
use seaway::runtime::{
    Callbacks, Deoptimized, Ended, ObjectCalls, Objects, Outcome, Runtime, Settings, Slot, Variable,
};
use seaway::{Compiler, Options};

const OBJECT: ClassId = ClassId(0);
const ARRAY: ClassId = ClassId(1);
const EXCEPTION: ClassId = ClassId(2);

/// A VM with one method, and one class of arrays and one static field, both of `kind`.
struct Vm {
    runtime: Runtime,
    kind: JavaKind,
    descriptor: String,
    code: Code,
    objects: RefCell<Vec<(ClassId, Vec<Slot>)>>,
    global: Cell<Slot>,
    events: RefCell<Vec<String>>,
}

impl Methods for Vm {
    fn method(&self, _: MethodId) -> MethodInfo {
        MethodInfo {
            holder: OBJECT,
            name: "f".into(),
            descriptor: self.descriptor.clone(),
            signature: Signature::parse(&self.descriptor).unwrap(),
            is_static: true,
            is_synchronized: false,
            code: Some(self.code.clone()),
            inlining: InlineHint::None,
            intrinsic: None,
        }
    }
}

impl Classes for Vm {
    fn class(&self, class: ClassId) -> ClassInfo {
        let array =
            if self.kind == Reference { Shape::ReferenceArray(OBJECT) } else { Shape::PrimitiveArray(self.kind) };
        ClassInfo {
            name: format!("class{}", class.0),
            superclass: (class != OBJECT).then_some(OBJECT),
            shape: if class == ARRAY { array } else { Shape::Concrete },
            is_final: false,
            initialization: Initialization::Done,
        }
    }

    fn pool_class(&self, _: MethodId, index: u16) -> Option<ClassId> {
        Some(ClassId(index.into()))
    }

    fn primitive_array_class(&self, kind: JavaKind) -> Option<ClassId> {
        (kind == self.kind).then_some(ARRAY)
    }

    fn exception_class(&self, _: VmException) -> Option<ClassId> {
        Some(EXCEPTION)
    }

    fn is_subtype(&self, class: ClassId, target: ClassId) -> bool {
        class == target || target == OBJECT
    }

    fn link_field(&self, _: MethodId, _: u32) -> Option<FieldId> {
        Some(FieldId(0))
    }

    fn field(&self, _: FieldId) -> FieldInfo {
        FieldInfo {
            holder: OBJECT,
            name: "global".into(),
            kind: self.kind,
            class: None,
            is_static: true,
            is_volatile: false,
        }
    }
}

impl Profiles for Vm {}

impl Callbacks for Vm {
    fn call(&self, _: MethodId, _: &[u64]) -> Outcome {
        unreachable!()
    }

    fn resume(&self, _: Deoptimized) -> Outcome {
        unreachable!()
    }

    fn stack_overflow(&self) -> Outcome {
        unreachable!()
    }

    fn make_object(&self, class: ClassId, length: usize) -> Option<usize> {
        self.objects.borrow_mut().push((class, vec![Slot::Dead; length]));
        Some(self.objects.borrow().len())
    }
}

impl Objects for Vm {
    fn class_of(&self, object: usize) -> ClassId {
        self.objects.borrow()[object - 1].0
    }

    fn load(&self, variable: Variable) -> Slot {
        if let Variable::Element { array, index } = variable {
            self.objects.borrow()[array - 1].1[index]
        } else {
            self.global.get()
        }
    }

    fn store(&self, variable: Variable, value: Slot) {
        match variable {
            Variable::Element { array, index } => self.objects.borrow_mut()[array - 1].1[index] = value,
            _ => self.global.set(value),
        }
    }

    fn new_exception(&self, exception: VmException, operands: [i32; 2]) -> Option<usize> {
        self.events.borrow_mut().push(format!("{exception:?} {operands:?}"));
        self.make_object(EXCEPTION, 0)
    }

    fn length(&self, array: usize) -> i32 {
        self.objects.borrow()[array - 1].1.len() as i32
    }

    fn lock(&self, object: usize) {
        self.events.borrow_mut().push(format!("lock {object}"));
    }

    fn unlock(&self, object: usize) {
        self.events.borrow_mut().push(format!("unlock {object}"));
    }
}

impl Vm {
    fn new(kind: JavaKind, descriptor: &str, code: &[I<'static>]) -> Self {
        let code = Encoded::new(&Vec::from_iter(code.iter().copied().map(Decoded::from)), &[], 4).unwrap().code;
        let (runtime, global) = (Runtime::new(Settings::default()).unwrap(), Cell::new(Slot::Dead));
        let vm = Self {
            runtime,
            kind,
            descriptor: descriptor.into(),
            code,
            objects: [].to_vec().into(),
            global,
            events: RefCell::default(),
        };
        let (request, options) =
            (Request { speculate: false, ..Request::new(MethodId(0)) }, Options { verify: true, ..Options::default() });
        let code = Compiler::new(options).compile(&vm, &ObjectCalls::<Self>::new(&vm.runtime), request).unwrap();
        vm.runtime.entry_for(&vm, MethodId(0));
        // SAFETY: the bytecode is valid, and the lowering is for this VM.
        unsafe { vm.runtime.install(&vm, code) }.unwrap();
        vm
    }

    fn run(&self, arguments: &[u64]) -> Outcome {
        // SAFETY: the entry is this runtime's, and the references are this VM's.
        let ended = unsafe { self.runtime.call(self, &self.runtime.entry(MethodId(0)).unwrap(), arguments, 0) };
        let Ended::Finished(outcome) = ended else { panic!("{ended:?}") };
        outcome
    }
}

#[test]
fn values_of_each_kind_reach_elements_and_static_fields() {
    for (kind, letter, given, stored) in [
        (Byte, "I", Slot::Int(0x180), Slot::Int(-128)),
        (Char, "I", Slot::Int(-1), Slot::Int(0xffff)),
        (Short, "I", Slot::Int(0x18000), Slot::Int(-0x8000)),
        (Int, "I", Slot::Int(-7), Slot::Int(-7)),
        (Long, "J", Slot::Long(i64::MIN), Slot::Long(i64::MIN)),
        (Float, "F", Slot::Float(1.5f32.to_bits()), Slot::Float(1.5f32.to_bits())),
        (Double, "D", Slot::Double((-2.5f64).to_bits()), Slot::Double((-2.5f64).to_bits())),
        (Reference, "LObject;", Slot::Reference(1), Slot::Reference(1)),
    ] {
        // array[0] = array[1] = value; global = array[index]; return array[2];
        let (array, value) = (I::Load(Reference, 0), I::Load(kind.on_stack(), 2));
        let code = [
            &[array, I::Int(0), value, I::ArrayStore(kind), array, I::Int(1), value, I::ArrayStore(kind)][..],
            &[array, I::Load(Int, 1), I::ArrayLoad(kind), I::PutStatic(0)],
            &[array, I::Int(2), I::ArrayLoad(kind), I::Return(kind.on_stack())],
        ];
        let vm = Vm::new(kind, &format!("(LArray;I{letter}){letter}"), &code.concat());
        vm.objects.borrow_mut().push((ARRAY, vec![Slot::Dead, Slot::Dead, stored]));
        assert_eq!(vm.run(&[1, 1, given.bits()]), Outcome::Returned(stored.bits()), "{kind:?}");
        assert_eq!((vm.objects.borrow()[0].1.clone(), vm.global.get()), (vec![stored; 3], stored));
        assert_eq!(vm.run(&[1, 5, given.bits()]), Outcome::Threw(2));
        assert_eq!(*vm.events.borrow(), ["IndexOutOfBounds [5, 3]"]);
    }
}

#[test]
fn casts_locks_and_new_arrays_ask_the_vm() {
    let object = I::Load(Reference, 0);
    let lock = [object, I::CheckCast(1), I::MonitorEnter, object, I::MonitorExit];
    let code = [&lock[..], &[object, I::CheckCast(1), I::ArrayLength, I::NewPrimitiveArray(Int), I::Return(Reference)]]
        .concat();
    let vm = Vm::new(Int, "(LObject;)[I", &code);
    let [array, other] = [ARRAY, OBJECT].map(|class| vm.make_object(class, 6).unwrap() as u64);
    assert_eq!((vm.run(&[array]), vm.length(3)), (Outcome::Returned(3), 6));
    assert_eq!(vm.run(&[other]), Outcome::Threw(4));
    assert_eq!(*vm.events.borrow(), ["lock 1", "unlock 1", "ClassCast [0, 1]"]);
}
