//! The VM's own exceptions, with the interpreter's messages.

use seaway::host::{Action, Bailout, Kind, Reason, VmException};
use seaway::ir::{Builder, Cond, HelperEffect, NodeId, Op, RefType, Type};
use seaway::lowering::Lowered;

use super::helper;
use crate::answers::exception_name;
use crate::session::Session;
use crate::vm::{describe_index, describe_number};

impl Session {
    pub(super) fn make_exception(&self, b: &mut Builder<'_>, exception: VmException, operands: &[NodeId]) -> Lowered {
        let describe = |b: &mut Builder<'_>, function: *const ()| {
            b.call_helper(&helper("describe", function as u64, HelperEffect::Leaf, Some(Kind::Long)), operands)
        };
        let mut arguments = vec![b.long(exception_name(exception).as_ptr() as i64)];
        let mut stub = self.stubs.exception_with_message;
        match exception {
            // The VM derives the message from the bytecode when it is asked for.
            VmException::NullPointer => arguments.push(b.long(0)),
            VmException::DivisionByZero => arguments.push(b.long(c"/ by zero".as_ptr() as i64)),
            VmException::IndexOutOfBounds => arguments.push(describe(b, describe_index as *const ())),
            VmException::NegativeArraySize => arguments.push(describe(b, describe_number as *const ())),
            VmException::ClassCast | VmException::ArrayStore => {
                arguments.extend(operands.iter().map(|&word| self.class_record(b, word)));
                stub = if exception == VmException::ClassCast {
                    self.stubs.class_cast_exception
                } else {
                    self.stubs.exception_with_class
                };
            }
        }
        let object =
            b.call_allocator(&helper("new_exception", stub, HelperEffect::Safepoint, Some(Kind::Ref)), &arguments);
        // Making it may have run out of memory or of stack instead, which the interpreter then does again.
        let expected =
            b.world.exception_class(exception).ok_or(Bailout::Unsupported("an exception whose class is not loaded"))?;
        let classes = [b.pure(Op::ClassOf, &[object]), b.pure(Op::ClassConst(expected), &[])];
        let is_expected = b.pure(Op::Cmp(Cond::Eq), &classes);
        b.guard(is_expected, true, b.trap(Reason::OutOfMemory, Action::None));
        Ok(b.cast(object, Type::Ref(RefType::exactly(expected))))
    }
}
