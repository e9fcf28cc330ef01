//! The machine code that a host writes itself.

use crate::asm::{Assembler, Code, Label};
use crate::host::{Dispatch, FrameLayout, JavaKind, MethodId, MethodInfo, Reg, Request, Trap};
use crate::ir::Helper;

/// The method being emitted.
#[derive(Clone, Copy, Debug)]
pub struct MethodContext<'a> {
    /// What was asked for.
    pub request: Request,
    /// The method.
    pub method: &'a MethodInfo,
    /// Its frame.
    pub frame: FrameLayout,
}

/// How a method is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With its result, if it has one, in `rax` or `xmm0`. The sequence must poll.
    Return,
    /// With an exception in `rax`.
    Unwind,
}

/// A call of a Java method, whose arguments are in place.
#[derive(Clone, Copy, Debug)]
pub struct JavaCall {
    /// The method called.
    pub target: MethodId,
    /// How it is found. The receiver is not null.
    pub dispatch: Dispatch,
    /// What it returns.
    pub result: JavaKind,
    /// Where an exception goes, in `rax`, with `rsp` as it is at the call. Without a pad it deoptimizes the frame.
    pub landing_pad: Option<Label>,
}

/// A host's fixed code. Each sequence may change the flags. Those that return a label give the pc of their safepoint.
pub trait Sequences {
    /// Enters the method at offset 0: checks for stack overflow, and lowers `rsp` until the frame has its size. It
    /// keeps the arguments.
    fn prologue(&self, asm: &mut Assembler, context: &MethodContext<'_>);

    /// Drops the frame and leaves the method.
    fn epilogue(&self, asm: &mut Assembler, context: &MethodContext<'_>, exit: Exit);

    /// Polls. It keeps all registers but [`Machine::poll_clobbers`](crate::host::Machine::poll_clobbers).
    fn poll(&self, asm: &mut Assembler) -> Label;

    /// Calls a Java method.
    fn call(&self, asm: &mut Assembler, call: &JavaCall) -> Label;

    /// Calls a helper that may reach a safepoint, by [`Machine::slow_path`](crate::host::Machine::slow_path).
    fn call_slow_path(&self, asm: &mut Assembler, helper: &Helper) -> Label;

    /// Calls a leaf helper, by [`Machine::leaf`](crate::host::Machine::leaf).
    fn call_leaf(&self, asm: &mut Assembler, helper: &Helper) {
        asm.load_immediate(Reg::RAX, helper.address as i64);
        asm.op1(Code::Call_rm64, Reg::RAX);
    }

    /// Leaves for the interpreter, with every register as it is.
    fn trap(&self, asm: &mut Assembler, trap: Trap) -> Label;

    /// Adds whatever else each method needs, after its last block.
    #[allow(unused_variables)]
    fn finish(&self, asm: &mut Assembler, context: &MethodContext<'_>) {}
}
