//! What the runtime asks of a VM, and the plain values that it hands over.

use std::ops::ControlFlow;

use super::tools::MethodSource;
use crate::host::{Action, ClassId, JavaKind, MethodId, ObjectId, Request, Resume, Trap};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With this value, which means nothing for `void`.
    Returned(u64),
    /// With the exception at this address.
    Threw(usize),
    /// The VM is stopping. Compiled frames are dropped, without handlers or unlocking, up to the VM's own call, which
    /// ends in the same way.
    Aborted,
}

/// A VM's services. Unless stated, each may run Java code, collect garbage and use the runtime.
///
/// References that are passed in or out are in no root: the VM must store them in one before it allocates. If a
/// callback panics, the compiled frames are dropped and the panic goes on from the VM's own call.
#[allow(unused_variables)]
pub trait Callbacks {
    /// Runs a method that has no compiled code, with one value for each argument, the receiver first.
    fn call(&self, method: MethodId, arguments: &[u64]) -> Outcome;

    /// Interprets the frames that replace a compiled one, until the outermost has ended.
    fn resume(&self, deoptimized: Deoptimized) -> Outcome;

    /// Stands in for a call that has no room for its frame: it should throw a `StackOverflowError`.
    fn stack_overflow(&self) -> Outcome;

    /// Runs at the first poll after [`SafepointHandle::request`](super::SafepointHandle::request). To break is to
    /// end with [`Outcome::Aborted`].
    fn safepoint(&self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Tells that the code for `request` is gone. `action` is [`Action::Reinterpret`] if the method should be profiled
    /// again before it is recompiled, and otherwise [`Action::Recompile`].
    fn invalidated(&self, request: Request, action: Action) {}

    /// The present address of a constant object. It must not collect garbage or use the runtime.
    fn object_address(&self, object: ObjectId) -> usize {
        unreachable!("the host gave out {object:?} but does not locate objects")
    }

    /// The name and lines of a method, for [`Settings::tools`](super::Settings::tools). It must not run Java code,
    /// collect garbage or use the runtime.
    fn source(&self, method: MethodId) -> MethodSource {
        MethodSource { name: format!("method {}", method.0), ..MethodSource::default() }
    }

    /// The class word of a class. It must not collect garbage or use the runtime.
    fn class_word(&self, class: ClassId) -> u32 {
        class.0
    }

    /// What the boxing method of `class` gives for `value`, to replace a box that was optimized away. `None` if memory
    /// is exhausted.
    fn make_box(&self, class: ClassId, kind: JavaKind, value: u64) -> Option<usize> {
        unreachable!("the host described {class:?} as a box but does not make boxes")
    }

    /// A new, zeroed instance of `class`, or an array of `length` elements, to replace one that was optimized away.
    /// `None` if memory is exhausted.
    fn make_object(&self, class: ClassId, length: usize) -> Option<usize> {
        unreachable!("the host allocates {class:?} in compiled code but not on deoptimization")
    }

    /// Gives such an object its elements, or the values of its [fields](crate::host::Classes::instance_fields). It must
    /// not collect garbage or use the runtime.
    fn fill_object(&self, object: usize, class: ClassId, values: &[Slot]) {
        unreachable!("the host allocates {class:?} in compiled code but not on deoptimization")
    }

    /// Takes a lock that was optimized away, which no other thread holds. It must not collect garbage or use the runtime.
    fn relock(&self, object: usize) {
        unreachable!("the host locks objects in compiled code but not on deoptimization")
    }
}

/// The interpreter frames that replace a compiled frame, which is already off the stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deoptimized {
    /// The outermost first. All but the last are at [`Resume::AfterCall`].
    pub frames: Vec<Frame>,
    /// How the last frame's call ended, if that frame is at [`Resume::AfterCall`].
    pub pending: Option<Pending>,
    /// The trap that was taken, which the runtime has dealt with. `None` if the code was invalidated under the frame.
    pub trap: Option<Trap>,
    /// Whether [`Callbacks::make_box`] or [`Callbacks::make_object`] failed. Such objects are null here, so the frames must not run: the VM releases
    /// their locks, drops them and throws an `OutOfMemoryError`.
    pub is_out_of_memory: bool,
}

/// How the call of a deoptimized frame ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pending {
    /// With this value; [`Slot::Dead`] for `void`.
    Result(Slot),
    /// With the exception at this address.
    Exception(usize),
}

/// One interpreter frame. A long or double takes two slots, of which the second is [`Slot::Dead`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Its method.
    pub method: MethodId,
    /// Its instruction.
    pub bci: u32,
    /// How it goes on.
    pub resume: Resume,
    /// All of its locals. A `jsr` return address is the int of its bci.
    pub locals: Vec<Slot>,
    /// Its operands, the top last.
    pub stack: Vec<Slot>,
    /// The objects that it has locked, the outermost first. A synchronized method's own lock is the first.
    pub locks: Vec<Slot>,
}

/// A local or an operand. Floating-point numbers are bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Slot {
    /// It is never read.
    Dead,
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    /// The address of an object, or 0 for null.
    Reference(usize),
}

impl Slot {
    /// The value as the runtime passes it in calls; 0 if it is dead.
    pub fn bits(self) -> u64 {
        match self {
            Self::Dead => 0,
            Self::Int(value) => value.cast_unsigned().into(),
            Self::Long(value) => value.cast_unsigned(),
            Self::Float(bits) => bits.into(),
            Self::Double(bits) => bits,
            Self::Reference(address) => address as u64,
        }
    }
}
