//! The VM's own exceptions, with the interpreter's messages.

use std::ffi::CStr;

use seaway::host::{Action, Bailout, Kind, Reason, VmException};
use seaway::ir::{Builder, Cond, HelperEffect, NodeId, Op, RefType, Type};
use seaway::lowering::Lowered;

use super::Lowerer;
use super::helper;
use crate::answers::exception_name;
use crate::vm::{describe_index, describe_number};

impl Lowerer<'_> {
    pub(super) fn make_exception(&self, b: &mut Builder<'_>, exception: VmException, operands: &[NodeId]) -> Lowered {
        let text = |text: &CStr| self.address(&text.to_string_lossy(), text.as_ptr()) as i64;
        let describe = |b: &mut Builder<'_>, name: &'static str, function: *const ()| {
            b.call_helper(&helper(name, self.address(name, function), HelperEffect::Leaf, Some(Kind::Long)), operands)
        };
        let mut arguments = vec![b.long(text(exception_name(exception)))];
        let mut stub = self.stubs.exception_with_message;
        match exception {
            // The VM derives the message from the bytecode when it is asked for.
            VmException::NullPointer => arguments.push(b.long(0)),
            VmException::DivisionByZero => arguments.push(b.long(text(c"/ by zero"))),
            VmException::IndexOutOfBounds => arguments.push(describe(b, "describe_index", describe_index as *const ())),
            VmException::NegativeArraySize => {
                arguments.push(describe(b, "describe_number", describe_number as *const ()))
            }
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
