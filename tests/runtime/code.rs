//! Writes compiled methods without the compiler.

use seaway::asm::iced_x86::MemoryOperand;
use seaway::asm::{Assembler, Code, Label, address};
use seaway::host::*;
use seaway::ir::Helper;
use seaway::lowering::{Exit, JavaCall, MethodContext, Sequences};
use seaway::runtime::{Entry, StandardSequences};

use crate::vm::Vm;

pub fn method_info(descriptor: &str) -> MethodInfo {
    MethodInfo {
        holder: ClassId(0),
        name: "Test::method".into(),
        descriptor: descriptor.into(),
        signature: Signature::parse(descriptor).unwrap(),
        is_static: true,
        is_synchronized: false,
        code: None,
        inlining: InlineHint::Never,
        intrinsic: None,
    }
}

pub fn stack(offset: u32) -> MemoryOperand {
    address(Reg::RSP, None, offset as i32)
}

pub fn trap(reason: Reason, action: Action) -> Trap {
    Trap { speculation: Speculation { reason, method: MethodId(0), bci: 1 }, action }
}

pub struct Writer<'a> {
    vm: &'a Vm,
    pub asm: Assembler,
    request: Request,
    frame: FrameLayout,
    safepoints: Vec<(Label, Safepoint)>,
    states: Vec<DeoptState>,
    /// The next safepoint's bci, locals, inlined frames and boxes. Its stack map is the references among the locals.
    pub bci: u32,
    pub locals: Vec<Value>,
    pub inlined: Vec<(MethodId, u32)>,
    pub boxes: Vec<VirtualObject>,
}

impl<'a> Writer<'a> {
    /// Starts a method with a frame of 64 bytes.
    pub fn new(vm: &'a Vm, entry: &Entry) -> Self {
        Self::with(vm, Request::new(entry.method()), 64)
    }

    pub fn with(vm: &'a Vm, request: Request, frame_size: u32) -> Self {
        let mut writer = Self {
            vm,
            asm: Assembler::new(),
            request,
            frame: FrameLayout { size: frame_size, lock_slots: 0 },
            safepoints: Vec::new(),
            states: Vec::new(),
            bci: 0,
            locals: Vec::new(),
            inlined: Vec::new(),
            boxes: Vec::new(),
        };
        writer.in_context(|asm, context| StandardSequences.prologue(asm, context));
        writer
    }

    fn in_context(&mut self, emit: impl FnOnce(&mut Assembler, &MethodContext<'_>)) {
        let method = &self.vm.methods.borrow()[self.request.method.0 as usize];
        emit(&mut self.asm, &MethodContext { request: self.request, method, frame: self.frame });
    }

    fn safepoint(&mut self, label: Label, kind: SafepointKind) {
        let reference = |value: &Value| match *value {
            Value::Stored(place, kind) if kind.is_reference() => Some((place, kind)),
            _ => None,
        };
        let frame = |(method, bci)| DeoptFrame {
            method,
            bci,
            resume: Resume::AfterCall,
            locals: Vec::new(),
            stack: Vec::new(),
            locks: Vec::new(),
            elided_locks: Vec::new(),
        };
        let mut frames = vec![DeoptFrame { locals: self.locals.clone(), ..frame((self.request.method, self.bci)) }];
        frames.extend(self.inlined.iter().copied().map(frame));
        if !matches!(kind, SafepointKind::Call { .. }) {
            frames.last_mut().unwrap().resume = Resume::Execute;
        }
        let references = self.locals.iter().filter_map(reference).collect();
        self.safepoints.push((label, Safepoint { pc: 0, kind, references, state: self.states.len() as u32 }));
        self.states.push(DeoptState { frames, objects: self.boxes.clone() });
    }

    /// Puts `bits` at `place`, and makes that the next local.
    pub fn local(&mut self, place: Place, kind: Kind, bits: u64) {
        self.asm.load_immediate(Reg::RAX, bits as i64);
        match place {
            Place::Register(register) if register.is_vector() => self.asm.op2(Code::Movq_xmm_rm64, register, Reg::RAX),
            Place::Register(register) => self.asm.op2(Code::Mov_r64_rm64, register, Reg::RAX),
            Place::Stack(offset) => self.asm.op2(Code::Mov_rm64_r64, stack(offset), Reg::RAX),
        }
        self.locals.push(Value::Stored(place, kind));
    }

    pub fn call(&mut self, callee: &Entry, landing_pad: Option<Label>) {
        let (target, dispatch) = (callee.method(), Dispatch::Static);
        let result = self.vm.methods.borrow()[target.0 as usize].signature.result;
        self.asm.load_immediate(self.vm.runtime.machine().call_target, callee.address() as i64);
        let label = StandardSequences.call(&mut self.asm, &JavaCall { target, dispatch, result, landing_pad });
        // The runtime finds a pad through the code, so any number stands for one.
        self.safepoint(label, SafepointKind::Call { target, dispatch, result, landing_pad: landing_pad.map(|_| 0) });
    }

    /// A call whose exception leaves the method.
    pub fn call_unwinding(&mut self, callee: &Entry) {
        let (pad, done) = (self.asm.label(), self.asm.label());
        self.call(callee, Some(pad));
        self.asm.jump(done);
        self.asm.bind(pad);
        self.leave(Exit::Unwind);
        self.asm.bind(done);
    }

    pub fn slow_path(&mut self, helper: &Helper) {
        let label = StandardSequences.call_slow_path(&mut self.asm, helper);
        self.safepoint(label, SafepointKind::Helper);
    }

    pub fn poll(&mut self) {
        let label = StandardSequences.poll(&mut self.asm);
        self.safepoint(label, SafepointKind::Poll);
    }

    pub fn trap(&mut self, trap: Trap) {
        let label = StandardSequences.trap(&mut self.asm, trap);
        self.safepoint(label, SafepointKind::Trap(trap));
    }

    pub fn leave(&mut self, exit: Exit) {
        self.in_context(|asm, context| StandardSequences.epilogue(asm, context, exit));
    }

    /// Ends the method with a return.
    pub fn finish(mut self) -> CompiledMethod {
        self.leave(Exit::Return);
        let assembled = self.asm.finish();
        let placed = |(label, safepoint)| Safepoint { pc: assembled.offset(label), ..safepoint };
        let mut safepoints: Vec<_> = self.safepoints.into_iter().map(placed).collect();
        safepoints.sort_by_key(|safepoint| safepoint.pc);
        CompiledMethod {
            request: self.request,
            code: assembled.code,
            instruction_bytes: assembled.instruction_bytes,
            frame: self.frame,
            marks: assembled.marks,
            relocations: assembled.relocations,
            safepoints,
            states: self.states,
            implicit_checks: Vec::new(),
            positions: Vec::new(),
            scopes: vec![Scope { method: self.request.method, caller: None }],
            assumptions: Vec::new(),
        }
    }
}

impl Vm {
    /// A new method with the code that `write` gives it.
    pub fn assemble(&self, descriptor: &str, write: impl FnOnce(&mut Writer<'_>)) -> Entry {
        let entry = self.declare(descriptor);
        let mut writer = Writer::new(self, &entry);
        write(&mut writer);
        self.install(writer.finish());
        entry
    }

    /// A new method that passes its register arguments to `callee`, and its outcome back.
    pub fn forward(&self, callee: &Entry) -> Entry {
        let descriptor = self.methods.borrow()[callee.method().0 as usize].descriptor.clone();
        self.assemble(&descriptor, |code| code.call_unwinding(callee))
    }
}
