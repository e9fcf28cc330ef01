//! All that the VM adds for Seaway: its answers, its callbacks, and the choice between the tiers.

use seaway::bytecode::{Arithmetic, Decoded, Encoded, Instruction, Invoke, Test};
use seaway::host::*;
use seaway::runtime::{Callbacks, Deoptimized, Ended, ObjectCalls, Objects, Outcome, Pending, Slot, Variable};

use crate::Vm;
use crate::interpreter::{Completion, Frame, Value};
use crate::program::{self, CLASSES, Insn, LOCALS, METHODS, Method};

/// The method as JVM bytecode. Where that has the index of a constant, this has the number of a class or a method.
pub fn encode(method: &Method) -> Encoded {
    use Instruction as I;
    use JavaKind::{Int, Reference};
    let translate = |&instruction: &Insn| match instruction {
        Insn::Push(number) => I::Int(number.into()),
        Insn::Null => I::Null,
        Insn::Load(local) => I::Load(Int, local),
        Insn::Store(local) => I::Store(Int, local),
        Insn::LoadObject(local) => I::Load(Reference, local),
        Insn::Dup => I::Dup { slots: 1, under: 0 },
        // What is declined needs only the same effect on the stack.
        Insn::Pop | Insn::Print => I::Pop(1),
        Insn::Add => I::Binary(Arithmetic::Add, Int),
        Insn::Mul => I::Binary(Arithmetic::Mul, Int),
        Insn::Div => I::Binary(Arithmetic::Div, Int),
        Insn::IfLess(target) => I::If { test: Test::Lt, kind: Int, with_zero: false, target },
        Insn::Goto(target) => I::Goto(target),
        Insn::New(class) => I::New(class),
        Insn::GetSize => I::GetField(0),
        Insn::SetSize => I::PutField(0),
        Insn::Call(target) if METHODS[usize::from(target)].holder.is_some() => I::Invoke(Invoke::Virtual, target),
        Insn::Call(target) => I::Invoke(Invoke::Static, target),
        Insn::Return => I::Return(if method.descriptor.ends_with('I') { Int } else { Reference }),
    };
    let code = Vec::from_iter(method.code.iter().map(translate).map(Decoded::from));
    let handler = method.handler.map(|target| Handler { start: 0, end: target, target, class_index: 0 });
    Encoded::new(&code, handler.as_slice(), LOCALS).expect("instructions that the JVM has")
}

impl Methods for Vm {
    fn method(&self, id: MethodId) -> MethodInfo {
        let &Method { name, holder, descriptor, .. } = &METHODS[id.0 as usize];
        MethodInfo {
            holder: ClassId(holder.unwrap_or(program::OBJECT).into()),
            name: name.into(),
            descriptor: descriptor.into(),
            signature: Signature::parse(descriptor).expect("a valid descriptor"),
            is_static: holder.is_none(),
            is_synchronized: false,
            code: Some(self.encoded[id.0 as usize].code.clone()),
            inlining: self.inlining,
            intrinsic: None,
        }
    }

    fn link_call(&self, method: MethodId, bci: u32) -> Option<CallLink> {
        let Insn::Call(target) = METHODS[method.0 as usize].code[self.index_of(method, bci)] else { return None };
        let holder = METHODS[usize::from(target)].holder;
        let dispatch = if holder.is_some() { Dispatch::Virtual } else { Dispatch::Static };
        let named_class = ClassId(holder.unwrap_or(program::OBJECT).into());
        Some(CallLink { target: MethodId(target.into()), dispatch, named_class, signature: None, appendix: None })
    }

    fn declined(&self, method: MethodId) -> Option<Vec<u32>> {
        let code = METHODS[method.0 as usize].code.iter().enumerate();
        let prints = code.filter(|(_, instruction)| matches!(instruction, Insn::Print));
        Some(prints.map(|(index, _)| self.encoded[method.0 as usize].bci_of(index)).collect())
    }
}

impl Classes for Vm {
    fn class(&self, class: ClassId) -> ClassInfo {
        ClassInfo {
            name: CLASSES[class.0 as usize].into(),
            superclass: program::superclass(class.0 as u16).map(|class| ClassId(class.into())),
            shape: Shape::Concrete,
            is_final: false,
            initialization: Initialization::Done,
        }
    }

    fn pool_class(&self, _: MethodId, index: u16) -> Option<ClassId> {
        Some(ClassId(index.into()))
    }

    fn exception_class(&self, exception: VmException) -> Option<ClassId> {
        match exception {
            VmException::DivisionByZero => Some(ClassId(program::ARITHMETIC_EXCEPTION.into())),
            VmException::NullPointer => Some(ClassId(program::NULL_POINTER_EXCEPTION.into())),
            _ => None,
        }
    }

    fn is_subtype(&self, class: ClassId, target: ClassId) -> bool {
        program::extends(class.0 as u16, target.0 as u16)
    }

    fn select_method(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        Some(MethodId(program::select(class.0 as u16, method.0 as u16).into()))
    }

    fn link_field(&self, _: MethodId, _: u32) -> Option<FieldId> {
        Some(FieldId(0))
    }

    fn field(&self, _: FieldId) -> FieldInfo {
        let holder = ClassId(program::SHAPE.into());
        FieldInfo {
            holder,
            name: "size".into(),
            kind: JavaKind::Int,
            class: None,
            is_static: false,
            is_volatile: false,
        }
    }
}

impl Profiles for Vm {
    fn is_mature(&self, method: MethodId) -> bool {
        self.calls[method.0 as usize].get() >= 10
    }

    fn site_profile(&self, method: MethodId, bci: u32) -> Option<SiteProfile> {
        let ways = *self.branches.borrow().get(&(method.0 as u16, self.index_of(method, bci)))?;
        Some(SiteProfile { targets: ways.into(), ..SiteProfile::default() })
    }

    fn has_failed(&self, speculation: Speculation) -> bool {
        self.runtime.has_failed(speculation)
    }
}

impl Objects for Vm {
    fn class_of(&self, object: usize) -> ClassId {
        ClassId(self.object(object).class.into())
    }

    fn load(&self, variable: Variable) -> Slot {
        let Variable::Field { object, .. } = variable else { unreachable!("there are no arrays or static fields") };
        Slot::Int(*self.object(object).size.lock().expect("no panic"))
    }

    fn store(&self, variable: Variable, value: Slot) {
        let Variable::Field { object, .. } = variable else { unreachable!("there are no arrays or static fields") };
        *self.object(object).size.lock().expect("no panic") = value.bits() as i32;
    }

    fn new_exception(&self, exception: VmException, _: [i32; 2]) -> Option<usize> {
        self.make_object(self.exception_class(exception)?, 0)
    }
}

impl Callbacks for Vm {
    fn call(&self, method: MethodId, arguments: &[u64]) -> Outcome {
        let values = Vec::from_iter(
            self.method(method).argument_kinds().zip(arguments).map(|(kind, &bits)| value_of(kind, bits)),
        );
        outcome_of(self.invoke(method.0 as u16, &values))
    }

    fn resume(&self, deoptimized: Deoptimized) -> Outcome {
        outcome_of(self.finish(deoptimized))
    }

    fn stack_overflow(&self) -> Outcome {
        Outcome::Threw(self.allocate(program::OBJECT))
    }

    fn invalidated(&self, request: Request, _: Action) {
        self.calls[request.method.0 as usize].set(0);
    }

    fn make_object(&self, class: ClassId, _: usize) -> Option<usize> {
        Some(self.allocate(class.0 as u16))
    }
}

fn value_of(kind: JavaKind, bits: u64) -> Value {
    if kind == JavaKind::Int { Value::Int(bits as i32) } else { Value::Object(bits as usize) }
}

fn value_in(slot: Slot) -> Value {
    value_of(if matches!(slot, Slot::Reference(_)) { JavaKind::Reference } else { JavaKind::Int }, slot.bits())
}

fn bits_of(value: Value) -> u64 {
    match value {
        Value::Int(number) => Slot::Int(number).bits(),
        Value::Object(handle) => handle as u64,
    }
}

fn outcome_of(completion: Completion) -> Outcome {
    completion.map_or_else(Outcome::Threw, |value| Outcome::Returned(bits_of(value)))
}

impl Vm {
    fn index_of(&self, method: MethodId, bci: u32) -> usize {
        self.encoded[method.0 as usize].index_of(bci)
    }

    pub fn argument_count(&self, method: u16) -> usize {
        self.method(MethodId(method.into())).argument_kinds().count()
    }

    /// Calls a method: in compiled code once it is hot, and until then in the interpreter.
    pub fn invoke(&self, method: u16, arguments: &[Value]) -> Completion {
        let (id, calls) = (MethodId(method.into()), &self.calls[usize::from(method)]);
        let entry = self.runtime.entry_for(self, id);
        calls.set(calls.get().saturating_add(1));
        if !entry.is_compiled() && calls.get() >= self.threshold {
            let lowering = ObjectCalls::<Self>::new(&self.runtime);
            let code = self.compiler.borrow_mut().compile(self, &lowering, self.runtime.request(id, None));
            // SAFETY: the bytecode is valid, and the lowering is for this VM and this runtime.
            unsafe { self.runtime.install(self, code.expect("the method compiles")) }.expect("room for the code");
        }
        if !entry.is_compiled() {
            let mut locals = arguments.to_vec();
            locals.resize(LOCALS.into(), Value::Int(0));
            return self.interpret(Frame { method, index: 0, locals, stack: Vec::new() }, None);
        }
        let bits = Vec::from_iter(arguments.iter().copied().map(bits_of));
        // SAFETY: the entry is this runtime's, and each reference is a handle of the right class.
        match unsafe { self.runtime.call(self, &entry, &bits, 0) } {
            Ended::Finished(Outcome::Returned(bits)) => Ok(value_of(self.method(id).signature.result, bits)),
            Ended::Finished(Outcome::Threw(exception)) => Err(exception),
            Ended::Finished(Outcome::Aborted) => unreachable!("this VM never aborts"),
            Ended::Deoptimized(deoptimized) => self.finish(*deoptimized),
        }
    }

    /// Interprets the frames that were one compiled frame. How each ends is how the call in the next one ends.
    fn finish(&self, deoptimized: Deoptimized) -> Completion {
        self.traps.borrow_mut().extend(deoptimized.trap.map(|trap| trap.speculation.reason));
        let mut call = deoptimized.pending.map(|pending| match pending {
            Pending::Result(slot) => Ok(value_in(slot)),
            Pending::Exception(exception) => Err(exception),
        });
        for frame in deoptimized.frames.into_iter().rev() {
            if frame.resume == Resume::Rethrow {
                call = Some(Err(frame.stack[0].bits() as usize));
            }
            let [locals, stack] = [frame.locals, frame.stack].map(|slots| slots.into_iter().map(value_in).collect());
            let index = self.index_of(frame.method, frame.bci);
            call = Some(self.interpret(Frame { method: frame.method.0 as u16, index, locals, stack }, call));
        }
        call.expect("at least one frame")
    }
}
