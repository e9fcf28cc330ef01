//! Links an instruction when it first runs.

use seaway::bytecode::{Instruction, Invoke, decode};
use seaway::host::Dispatch;

use super::program::Op;
use super::stack::{Frame, Slot};
use crate::classes::Loading::Allowed;
use crate::classes::{FieldAccess, Literal};
use crate::exceptions::Completion;
use crate::vm::Vm;

impl Vm {
    /// The operation for the instruction that `frame` is at. `None` if it is a type test of null, which must not
    /// resolve its class, and has been carried out.
    #[cold]
    pub(super) fn link_instruction(&self, frame: Frame) -> Completion<Option<Op>> {
        let (method, class, step) = (frame.method, frame.method.class, frame.step());
        let code = method.code().expect("the method has bytecode");
        let (instruction, _) = decode(&code.bytecode, step.bci).expect("the code is verified");
        if let Some((index, access)) = FieldAccess::of(instruction) {
            let field = self.link_field(method, index, access, Allowed)?;
            return Ok(Some(match (access.is_static, access.is_write) {
                (true, false) => Op::GetStatic(field),
                (true, true) => Op::PutStatic(field),
                (false, false) => Op::GetField(field.kind, field.place),
                (false, true) => Op::PutField(field.kind, field.place),
            }));
        }
        let operand = self.stack.top.get().minus(1);
        Ok(Some(match instruction {
            Instruction::Constant { index, two_slots } => match self.resolve_literal(class, index, Allowed)? {
                Literal::Number(_, bits) if two_slots => Op::PushWide(bits),
                Literal::Number(_, bits) => Op::Push(Slot::of_word(bits as u32)),
                Literal::String(root) => Op::PushString(root),
                Literal::Mirror(class) => Op::PushMirror(class),
            },
            Instruction::Invoke(Invoke::Dynamic, index) => {
                Op::InvokeStatic(self.link_dynamic(method, step.bci, index)?)
            }
            Instruction::Invoke(invoke, index) => {
                let call = self.link_call(class, invoke, index, Allowed)?;
                // The verifier lets any object pass as an interface.
                let interface = if call.named_class.is_interface() { call.named_class.word() } else { 0 };
                match call.dispatch {
                    Dispatch::Static => Op::InvokeStatic(call.target),
                    dispatch => {
                        Op::Invoke { is_dispatched: dispatch != Dispatch::Direct, interface, target: call.target }
                    }
                }
            }
            Instruction::New(index) => Op::New(self.link_new(class, index, Allowed)?),
            Instruction::NewPrimitiveArray(kind) => Op::NewArray(self.primitive_array_class(kind)),
            Instruction::NewReferenceArray(index) => {
                Op::NewArray(self.array_class(self.resolve_class(class, index, Allowed)?)?)
            }
            Instruction::NewMultiArray { index, dimensions } => {
                Op::NewNestedArray(dimensions, self.resolve_class(class, index, Allowed)?)
            }
            Instruction::CheckCast(_) | Instruction::InstanceOf(_) if operand.get().reference().is_none() => {
                step.classes.iter().for_each(|profile| profile.null_seen.set(true));
                if matches!(instruction, Instruction::InstanceOf(_)) {
                    operand.set(Slot::of_word(0));
                }
                return Ok(None);
            }
            Instruction::CheckCast(index) => Op::CheckCast(self.resolve_class(class, index, Allowed)?),
            Instruction::InstanceOf(index) => Op::InstanceOf(self.resolve_class(class, index, Allowed)?),
            _ => unreachable!("{instruction:?} needs no linking"),
        }))
    }
}
