//! What each instruction needs of a frame, and what it does to it.

use seaway::bytecode::{Arithmetic, Instruction, Invoke};
use seaway::host::JavaKind;

use super::constraints::Body;
use super::frame::Frame;
use super::types::Type;
use super::{Check, Verifier, require};
use crate::names::{CONSTRUCTOR, array_of, primitive_array, split_method_descriptor};

impl Verifier<'_, '_> {
    /// Applies the instruction at `bci` to `frame`. Each frame in which a handler may start goes to `flow`.
    pub(super) fn step(
        &mut self,
        body: &Body<'_>,
        (bci, instruction): (u32, Instruction<'_>),
        frame: &mut Frame,
        flow: &mut dyn FnMut(&mut Self, &Frame, u32) -> Check,
        handled: &mut Handled,
    ) -> Check {
        self.flow_to_handlers(body, bci, frame, flow, handled)?;
        self.transfer(body, (bci, instruction), frame)?;
        require!(frame.stack.len() <= self.code.max_stack.into(), "the operand stack overflows");
        let is_constructor_call = matches!(instruction, Instruction::Invoke(Invoke::Special, index)
            if self.callee(Invoke::Special, index)?.0 == CONSTRUCTOR);
        if is_constructor_call || matches!(instruction, Instruction::Store(..) | Instruction::New(_)) {
            self.types.spend(frame.size())?;
            *handled = Handled::default();
        }
        if is_constructor_call {
            // The constructor may throw at any point, so a handler can count on neither state of the object.
            self.flow_to_handlers(body, bci, frame, flow, handled)?;
        }
        Ok(())
    }

    fn flow_to_handlers(
        &mut self,
        body: &Body<'_>,
        bci: u32,
        frame: &Frame,
        flow: &mut dyn FnMut(&mut Self, &Frame, u32) -> Check,
        handled: &mut Handled,
    ) -> Check {
        self.types.spend(body.handlers.len())?;
        for handler in &body.handlers {
            if handler.covers.contains(&bci) && !handled.0.is_some_and(|earlier| handler.covers.contains(&earlier)) {
                flow(self, &frame.at_handler(handler.exception), handler.target)?;
            }
        }
        handled.0 = Some(bci);
        Ok(())
    }

    fn transfer(&mut self, body: &Body<'_>, (bci, instruction): (u32, Instruction<'_>), frame: &mut Frame) -> Check {
        use Instruction as I;
        use JavaKind::{Int, Reference};
        let result = match instruction {
            I::Null => Type::Null,
            I::Int(_) => Type::Int,
            I::Long(_) => Type::Long,
            I::Float(_) => Type::Float,
            I::Double(_) => Type::Double,
            I::Constant { index, .. } => self.constant_type(index)?,
            I::Load(kind, local) => self.expect_kind(frame.local(local.into()), kind)?,
            I::ArrayLoad(kind) => {
                self.pop_kinds(frame, &[Int])?;
                self.pop_array(frame, Some(kind))?
            }
            I::ArrayLength => self.pop_array(frame, None).map(|_| Type::Int)?,
            I::Binary(Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr, kind) => {
                self.compute(frame, &[kind, Int], kind)?
            }
            I::Binary(_, kind) => self.compute(frame, &[kind, kind], kind)?,
            I::Negate(kind) => self.compute(frame, &[kind], kind)?,
            I::Convert { from, to } => self.compute(frame, &[from], to)?,
            I::Compare { kind, .. } => self.compute(frame, &[kind, kind], Int)?,
            I::Jsr(entry) => Type::ReturnAddress(entry),
            I::New(_) => {
                let object = Type::Uninitialized(bci);
                require!(!frame.stack.contains(&object), "the last object made here is still an operand");
                frame.replace(object, Type::Top);
                object
            }
            I::NewPrimitiveArray(kind) => {
                self.pop_kinds(frame, &[Int])?;
                self.types.class(primitive_array(kind).ok_or("unknown array type")?)
            }
            I::NewReferenceArray(index) => {
                self.pop_kinds(frame, &[Int])?;
                self.types.class(&array_of(self.class_name(index)?))
            }
            I::NewMultiArray { index, dimensions } => {
                self.pop_kinds(frame, &vec![Int; dimensions.into()])?;
                self.class_type(index)?
            }
            I::CheckCast(index) => {
                self.pop(frame, Type::OBJECT)?;
                self.class_type(index)?
            }
            I::InstanceOf(_) => self.pop(frame, Type::OBJECT).map(|_| Type::Int)?,

            // The rest push nothing, or push it themselves.
            I::Nop | I::Goto(_) | I::Ret(_) => return Ok(()),
            I::Store(kind, local) => return self.store(frame, kind, local),
            I::Increment { local, .. } => return self.types.expect(frame.local(local.into()), Type::Int),
            I::ArrayStore(kind) => {
                self.pop(frame, Type::of(kind))?;
                self.pop_kinds(frame, &[Int])?;
                return self.pop_array(frame, Some(kind)).map(drop);
            }
            I::Pop(slots) => return frame.start_of_top(slots).map(|start| frame.stack.truncate(start)),
            I::Dup { slots, under } => {
                let (copied, below) = (frame.start_of_top(slots)?, frame.start_of_top(slots + under)?);
                frame.stack.extend_from_within(copied..);
                frame.stack[below..].rotate_right(slots.into());
                return Ok(());
            }
            I::Swap => {
                let (top, below) = (frame.start_of_top(1)?, frame.start_of_top(2)?);
                frame.stack.swap(top, below);
                return Ok(());
            }
            I::If { kind, with_zero, .. } => return self.pop_kinds(frame, &[kind, kind][usize::from(with_zero)..]),
            I::Switch(_) => return self.pop_kinds(frame, &[Int]),
            I::Return(kind) => return self.leave(frame, kind),
            I::Throw => return self.pop(frame, Type::THROWABLE).map(drop),
            I::MonitorEnter | I::MonitorExit => return self.pop_kinds(frame, &[Reference]),
            I::GetStatic(index) => return self.get_field(frame, index, true),
            I::GetField(index) => return self.get_field(frame, index, false),
            I::PutStatic(index) => return self.put_field(frame, index, true),
            I::PutField(index) => return self.put_field(frame, index, false),
            I::Invoke(invoke, index) => return self.invoke(body, frame, invoke, index),
        };
        frame.push(result);
        Ok(())
    }

    /// Pops a value that is assignable to `expected`.
    pub(super) fn pop(&mut self, frame: &mut Frame, expected: Type) -> Check<Type> {
        let value = frame.pop()?;
        self.types.expect(value, expected).map(|()| value)
    }

    /// Checks the kind of a value. A reference may be uninitialized.
    fn expect_kind(&mut self, value: Type, kind: JavaKind) -> Check<Type> {
        if kind != JavaKind::Reference || !value.is_reference() {
            self.types.expect(value, Type::of(kind))?;
        }
        Ok(value)
    }

    fn pop_kinds(&mut self, frame: &mut Frame, kinds: &[JavaKind]) -> Check {
        kinds.iter().rev().try_for_each(|&kind| self.expect_kind(frame.pop()?, kind).map(drop))
    }

    fn compute(&mut self, frame: &mut Frame, operands: &[JavaKind], result: JavaKind) -> Check<Type> {
        self.pop_kinds(frame, operands).map(|()| Type::of(result))
    }

    fn store(&mut self, frame: &mut Frame, kind: JavaKind, local: u16) -> Check {
        let value = frame.pop()?;
        if !matches!((value, kind), (Type::ReturnAddress(_), JavaKind::Reference)) {
            self.expect_kind(value, kind)?;
        }
        frame.store(local.into(), value);
        Ok(())
    }

    /// Pops an array with elements of `kind`, or of any kind, and gives the type of an element.
    fn pop_array(&mut self, frame: &mut Frame, kind: Option<JavaKind>) -> Check<Type> {
        let array = frame.pop()?;
        if array == Type::Null {
            return Ok(kind.filter(|&kind| kind != JavaKind::Reference).map_or(Type::Null, Type::of));
        }
        let descriptor = self.types.element_descriptor(array);
        let actual = descriptor.and_then(|descriptor| JavaKind::from_descriptor(descriptor.as_bytes()[0]));
        let actual = actual.map(|kind| if kind == JavaKind::Boolean { JavaKind::Byte } else { kind });
        let Some(actual) = actual.filter(|&actual| kind.is_none_or(|kind| kind == actual)) else {
            let elements = kind.map_or("any kind", JavaKind::name);
            return Err(format!("expected an array of {elements}, found {}", self.types.describe(array)));
        };
        Ok(self.types.reference_element(array).unwrap_or(Type::of(actual)))
    }

    fn leave(&mut self, frame: &mut Frame, kind: JavaKind) -> Check {
        require!(!frame.is_this_uninitialized, "the constructor returns without calling another");
        self.types.spend(self.method.descriptor.len())?;
        let (_, result) = split_method_descriptor(&self.method.descriptor).unwrap_or_default();
        let declared = result.bytes().next().and_then(JavaKind::from_descriptor).map(JavaKind::on_stack);
        require!(declared == Some(kind), "the method cannot return {}", kind.name());
        if kind != JavaKind::Void {
            let result = self.types.descriptor(result);
            self.pop(frame, result)?;
        }
        Ok(())
    }
}

/// An instruction whose handlers have seen the locals as they are now, and need not see them again.
#[derive(Default)]
pub(super) struct Handled(Option<u32>);
