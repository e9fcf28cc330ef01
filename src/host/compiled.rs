//! What a VM asks for, and what it gets.

use serde::{Deserialize, Serialize};

use super::{Assumption, ClassId, Constant, Dispatch, JavaKind, Kind, MethodId, ObjectId, Reg, Trap};

/// A method to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The method.
    pub method: MethodId,
    /// The loop header to enter at, for on-stack replacement; the operand stack must be empty there. Such code takes one argument, the address of the
    /// interpreter's locals and locks, and releases those locks itself, a synchronized method's own included.
    pub osr_bci: Option<u32>,
    /// Whether the code may bet on profiles and on checks passing.
    pub speculate: bool,
}

impl Request {
    /// A request for the method's ordinary entry, with speculation.
    pub fn new(method: MethodId) -> Self {
        Self { method, osr_bci: None, speculate: true }
    }
}

/// Why a method was not compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Bailout {
    /// An OSR entry that cannot be made, such as one inside a subroutine. The method itself is fine.
    #[error("no OSR entry here: {0}")]
    OsrDeclined(&'static str),
    /// The method is abstract or native.
    #[error("the method has no bytecode")]
    NoCode,
    /// Monitors are not released in the reverse order of their locking on every path.
    #[error("unbalanced locking")]
    UnbalancedLocking,
    /// It cannot be told which subroutine a `ret` leaves.
    #[error("unstructured use of jsr and ret")]
    UnstructuredSubroutine,
    /// The bytecode would not pass a verifier.
    #[error("malformed bytecode: {0}")]
    MalformedBytecode(String),
    /// A stated limit was passed.
    #[error("too many {what} (the limit is {limit})")]
    #[allow(missing_docs)]
    Limit { what: &'static str, limit: usize },
    /// The host lacks a lowering that the method needs.
    #[error("the host has no lowering for {0}")]
    Unsupported(&'static str),
    /// The host's answers contradict each other, or the bytecode.
    #[error("the host is inconsistent: {0}")]
    InconsistentHost(String),
    /// A checker found a fault in the compiler.
    #[error("verification failed after {phase}: {message}")]
    #[allow(missing_docs)]
    Verification { phase: &'static str, message: String },
}

/// Machine code with all that a VM needs to run it. Every `pc` is an offset into `code`.
#[derive(Clone, Debug)]
pub struct CompiledMethod {
    /// What was compiled.
    pub request: Request,
    /// Instructions, then numeric constants and jump tables. It must start at a multiple of [`Self::ALIGNMENT`].
    pub code: Vec<u8>,
    /// How many bytes of `code` are instructions.
    pub instruction_bytes: u32,
    /// The frame's layout.
    pub frame: FrameLayout,
    /// The positions that the host's sequences marked, by rising pc.
    pub marks: Vec<Mark>,
    /// What the host must patch, by rising pc.
    pub relocations: Vec<Relocation>,
    /// Calls, polls and traps, by rising pc. No two share one.
    pub safepoints: Vec<Safepoint>,
    /// The states that safepoints refer to.
    pub states: Vec<DeoptState>,
    /// Instructions whose fault is a failed check, by rising pc.
    pub implicit_checks: Vec<ImplicitCheck>,
    /// Where the source position changes, by rising pc.
    pub positions: Vec<(u32, Position)>,
    /// The method itself, then each inlined call.
    pub scopes: Vec<Scope>,
    /// What the code relies on.
    pub assumptions: Vec<Assumption>,
}

impl CompiledMethod {
    /// The alignment that `code` needs.
    pub const ALIGNMENT: usize = 32;

    /// The safepoint at exactly `pc`.
    pub fn safepoint_at(&self, pc: u32) -> Option<&Safepoint> {
        self.safepoints.binary_search_by_key(&pc, |safepoint| safepoint.pc).ok().map(|index| &self.safepoints[index])
    }
}

/// A compiled frame. From `rsp` upwards it holds outgoing arguments, spill slots, lock slots and the host's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLayout {
    /// The whole size, the return address included; a multiple of 16.
    pub size: u32,
    /// The offset from `rsp` of the outermost lock's slot.
    pub lock_slots: u32,
}

/// A position in the code that has a meaning to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The position.
    pub pc: u32,
    /// The host's own number for it.
    pub id: u32,
}

/// Bytes that the host fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The start of the instruction.
    pub pc: u32,
    /// The start of the bytes, which end the instruction.
    pub field: u32,
    /// What belongs there.
    pub target: RelocationTarget,
}

/// What a relocation refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationTarget {
    /// The 8-byte address of an object, in `mov r64, imm64`.
    Object(ObjectId),
    /// The 4-byte compressed reference to an object, in `mov r32, imm32`, `mov [m], imm32` or `cmp r32, imm32`.
    NarrowObject(ObjectId),
    /// A 4-byte class word, in the same instructions.
    Class(ClassId),
    /// The 4-byte distance from the end of a call or jump to this address.
    Code(u64),
}

/// A place in a compiled frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    /// A register.
    Register(Reg),
    /// The stack, at this offset from `rsp`.
    Stack(u32),
}

/// A point where the VM may look at a compiled frame.
#[derive(Clone, Debug)]
pub struct Safepoint {
    /// The position that the host's sequence gave; for a call, its return address.
    pub pc: u32,
    /// What happens here.
    pub kind: SafepointKind,
    /// The stack map: each place that holds a live [`Kind::Ref`] or [`Kind::Narrow`]. Outgoing arguments are not in it.
    pub references: Vec<(Place, Kind)>,
    /// The index of its state in [`CompiledMethod::states`].
    pub state: u32,
}

/// The sorts of safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SafepointKind {
    /// A call of a Java method.
    Call {
        /// The method called.
        target: MethodId,
        /// How it is found.
        dispatch: Dispatch,
        /// What it returns.
        result: JavaKind,
        /// Where an exception goes, in `rax`. Without a pad, the host deoptimizes the frame and throws in the
        /// interpreter, and records [`Reason::UnexpectedException`](super::Reason::UnexpectedException) for the site.
        landing_pad: Option<u32>,
    },
    /// A call of a helper, whose result is dropped if the frame is deoptimized.
    Helper,
    /// A poll.
    Poll,
    /// An exit to the interpreter.
    Trap(Trap),
}

/// An instruction that faults when a check fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImplicitCheck {
    /// The instruction.
    pub pc: u32,
    /// Where to go on after a fault, with the registers as they are. The code there traps.
    pub target: u32,
    /// The index of that trap in [`CompiledMethod::safepoints`].
    pub safepoint: u32,
}

/// The interpreter frames that stand for one compiled frame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeoptState {
    /// The outermost first.
    pub frames: Vec<DeoptFrame>,
    /// Objects that were optimized away, which the host makes first.
    pub objects: Vec<VirtualObject>,
}

/// One interpreter frame. A long or double takes two slots, of which the second is [`Value::Dead`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeoptFrame {
    /// Its method.
    pub method: MethodId,
    /// Its instruction.
    pub bci: u32,
    /// How it goes on.
    pub resume: Resume,
    /// All of its locals. A `jsr` return address is the int of its bci.
    pub locals: Vec<Value>,
    /// Its operands, the top last.
    pub stack: Vec<Value>,
    /// The objects that it has locked, the outermost first. A synchronized method's own lock is the first.
    pub locks: Vec<Value>,
    /// The places in `locks` of those that were optimized away, which the host takes first.
    pub elided_locks: Vec<usize>,
}

/// How an interpreter frame goes on from its bci.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resume {
    /// It executes the instruction, whose operands are on the stack.
    Execute,
    /// The instruction is a call in progress, whose arguments are gone. It takes the result or exception of that.
    AfterCall,
    /// It looks for a handler of the exception that is its only operand.
    Rethrow,
}

/// Where the value of an interpreter slot comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// It is never read.
    Dead,
    /// It is known.
    Constant(Constant),
    /// It is in the compiled frame.
    Stored(Place, Kind),
    /// It is the object with this index in [`DeoptState::objects`].
    Virtual(u32),
}

/// An object to make at deoptimization.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VirtualObject {
    /// What the boxing method of `class` gives for `value`: the cached box, if there is one.
    #[allow(missing_docs)]
    Box { class: ClassId, kind: JavaKind, value: Value },
    /// An array of `class` with these elements, or an instance with these values of its
    /// [fields](super::Classes::instance_fields). A long or double is one value.
    #[allow(missing_docs)]
    Object { class: ClassId, values: Vec<Value> },
}

impl VirtualObject {
    /// Its class.
    pub fn class(&self) -> ClassId {
        let (Self::Box { class, .. } | Self::Object { class, .. }) = self;
        *class
    }

    /// What it holds.
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Box { value, .. } => std::slice::from_ref(value),
            Self::Object { values, .. } => values,
        }
    }
}

/// A bytecode in the method or in an inlined one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    /// The index of its [`Scope`].
    pub scope: u32,
    /// The instruction.
    pub bci: u32,
}

/// The compiled method, or one inlined call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The method.
    pub method: MethodId,
    /// The call, unless this is the compiled method.
    pub caller: Option<Position>,
}
