//! A VM that does what each test tells it, and notes what it is asked.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use seaway::host::{Action, ClassId, CompiledMethod, JavaKind, MethodId, MethodInfo, ObjectId, Request};
use seaway::runtime::{Callbacks, Deoptimized, Ended, Entry, HeapEncoding, Outcome, Pending, Runtime, Settings};

use crate::code::method_info;

pub const ENCODING: HeapEncoding = HeapEncoding { base: 0x7000_0000_0000, shift: 3 };
pub const STACK_OVERFLOW: usize = 0x50f0;
/// How far each collection moves every object.
pub const MOVE: usize = 0x1000;
/// What the frames given to [`Callbacks::resume`] return.
pub const RESUMED: u64 = 777;

/// The address that the object with this number has before any collection. Nothing is there.
pub const fn object(number: u32) -> usize {
    ENCODING.base + 8 * number as usize
}

pub fn returned(value: u64) -> Ended {
    Ended::Finished(Outcome::Returned(value))
}

pub fn threw(exception: usize) -> Ended {
    Ended::Finished(Outcome::Threw(exception))
}

#[track_caller]
pub fn frames_of(ended: Ended) -> Deoptimized {
    match ended {
        Ended::Deoptimized(deoptimized) => *deoptimized,
        Ended::Finished(outcome) => panic!("the call was not deoptimized, but ended with {outcome:?}"),
    }
}

type Body = Rc<dyn Fn(&Vm, &[u64]) -> Outcome>;

pub struct Vm {
    pub runtime: Runtime,
    pub methods: RefCell<Vec<MethodInfo>>,
    bodies: RefCell<HashMap<MethodId, Body>>,
    pub resumed: RefCell<Vec<Deoptimized>>,
    pub invalidated: RefCell<Vec<(Request, Action)>>,
    pub at_safepoint: Cell<fn(&Vm) -> ControlFlow<()>>,
    pub has_room_for_boxes: Cell<bool>,
    /// How far the objects have moved.
    pub moved: Cell<usize>,
}

impl Vm {
    pub fn new() -> Self {
        Self::with(Settings { encoding: Some(ENCODING), ..Settings::default() })
    }

    pub fn with(settings: Settings) -> Self {
        Self {
            runtime: Runtime::new(settings).unwrap(),
            methods: RefCell::default(),
            bodies: RefCell::default(),
            resumed: RefCell::default(),
            invalidated: RefCell::default(),
            at_safepoint: Cell::new(|_| ControlFlow::Continue(())),
            has_room_for_boxes: Cell::new(true),
            moved: Cell::new(0),
        }
    }

    /// A new static method.
    pub fn declare(&self, descriptor: &str) -> Entry {
        let (method, mut methods) = (method_info(descriptor), self.methods.borrow_mut());
        let id = MethodId(methods.len() as u32);
        let entry = self.runtime.declare(id, method.argument_kinds(), method.signature.result);
        methods.push(method);
        entry
    }

    /// A new method that the VM runs itself.
    pub fn native(&self, descriptor: &str, body: impl Fn(&Vm, &[u64]) -> Outcome + 'static) -> Entry {
        let entry = self.declare(descriptor);
        self.bodies.borrow_mut().insert(entry.method(), Rc::new(body));
        entry
    }

    pub fn install(&self, code: CompiledMethod) {
        // SAFETY: the tests' code keeps to the conventions, and looks into no object.
        unsafe { self.runtime.install(self, code) }.unwrap();
    }

    pub fn run(&self, entry: &Entry, arguments: &[u64]) -> Ended {
        self.run_marked(entry, arguments, 0)
    }

    pub fn run_marked(&self, entry: &Entry, arguments: &[u64], mark: usize) -> Ended {
        // SAFETY: as in `install`.
        unsafe { self.runtime.call(self, entry, arguments, mark) }
    }

    pub fn run_loop(&self, entry: &Entry, bci: u32, buffer: &[u64]) -> Ended {
        assert!(self.runtime.can_enter_loop(entry, bci));
        // SAFETY: as in `install`.
        unsafe { self.runtime.enter_loop(self, entry, bci, buffer, 0) }
    }

    /// Moves every object, and gives the roots that were found, sorted.
    pub fn collect(&self) -> Vec<usize> {
        let mut roots = Vec::new();
        let mut visit = |address| {
            roots.push(address);
            address + MOVE
        };
        // SAFETY: as in `install`.
        unsafe { self.runtime.visit_roots(&mut visit) };
        self.moved.update(|moved| moved + MOVE);
        roots.sort();
        roots
    }

    /// The method, bci and mark of each frame.
    pub fn trace(&self) -> Vec<(u32, u32, usize)> {
        let mut trace = Vec::new();
        _ = self.runtime.walk_stack(|frame| {
            trace.push((frame.method.0, frame.bci, frame.mark));
            ControlFlow::Continue(())
        });
        trace
    }

    pub fn invalidate_all(&self) {
        self.runtime.invalidate(self, |_| true);
    }
}

impl Callbacks for Vm {
    fn call(&self, method: MethodId, arguments: &[u64]) -> Outcome {
        let body = self.bodies.borrow()[&method].clone();
        body(self, arguments)
    }

    /// Passes an exception on, and otherwise returns [`RESUMED`].
    fn resume(&self, deoptimized: Deoptimized) -> Outcome {
        let outcome = match deoptimized.pending {
            Some(Pending::Exception(exception)) => Outcome::Threw(exception),
            _ => Outcome::Returned(RESUMED),
        };
        self.resumed.borrow_mut().push(deoptimized);
        outcome
    }

    fn stack_overflow(&self) -> Outcome {
        Outcome::Threw(STACK_OVERFLOW)
    }

    fn safepoint(&self) -> ControlFlow<()> {
        self.at_safepoint.get()(self)
    }

    fn invalidated(&self, request: Request, action: Action) {
        self.invalidated.borrow_mut().push((request, action));
    }

    fn object_address(&self, id: ObjectId) -> usize {
        object(id.0) + self.moved.get()
    }

    fn class_word(&self, class: ClassId) -> u32 {
        class.0 * 100
    }

    /// Collects, and then gives the object whose number is the value.
    fn make_box(&self, _: ClassId, _: JavaKind, value: u64) -> Option<usize> {
        self.collect();
        self.has_room_for_boxes.get().then(|| self.object_address(ObjectId(value as u32)))
    }
}
