//! The profiling interpreter.

mod arithmetic;
mod execute;
mod link;
mod profile;
mod program;
mod stack;

use smallvec::SmallVec;

pub use self::profile::Counter;
pub use self::program::Program;
pub use self::stack::{Cursor, Frame, Slot, Stack};
use crate::classes::{Body, Loading, MethodRef};
use crate::exceptions::{Abrupt, Completion, JavaError};
use crate::heap::Object;
use crate::jit::Progress;
use crate::vm::Vm;

impl Vm {
    /// Calls `method` in whatever form it has. The arguments are one value each, and need be in no root.
    pub fn call(&self, method: MethodRef, arguments: &[u64]) -> Completion<u64> {
        let base = self.stack.depth();
        self.finish_call(base, self.begin_call(method, arguments))
    }

    #[inline]
    fn begin_call(&self, method: MethodRef, arguments: &[u64]) -> Completion<Progress> {
        let locals = self.stack.top.get();
        if self.jit.runtime.is_stack_exhausted() || !self.stack.has_room(locals.plus(method.argument_slots)) {
            return Err(JavaError::stack_overflow().into());
        }
        if !self.keeps_interpreting(method)? {
            return self.call_uninterpreted(method, arguments);
        }
        let mut top = locals;
        method.argument_kinds().zip(arguments).for_each(|(kind, &bits)| top.push(kind, bits));
        self.push_frame(method, locals).map(|_| Progress::Interpreting)
    }

    /// Interprets whatever a call has left on the stack above `base` frames.
    #[inline]
    pub fn finish_call(&self, base: usize, mut progress: Completion<Progress>) -> Completion<u64> {
        loop {
            match progress {
                Ok(Progress::Returned(result)) => return Ok(result),
                Ok(Progress::Interpreting) => {}
                Err(abrupt) => self.unwind(abrupt, base)?,
            }
            progress = self.execute(base).map(Progress::Returned);
        }
    }

    #[inline]
    fn call_uninterpreted(&self, method: MethodRef, arguments: &[u64]) -> Completion<Progress> {
        match &method.body {
            Body::Bytecode(_) => self.call_compiled(method, arguments),
            Body::Native(native) => native
                .call(self, arguments)
                .map(Progress::Returned)
                .map_err(|abrupt| self.materialize(abrupt, Some(method))),
            Body::Throws(error) => Err(error.clone().into()),
        }
    }

    /// Calls a method that is not interpreted, with the arguments that are on the stack from `first` up.
    #[inline(never)]
    fn call_out(&self, method: MethodRef, first: Cursor) -> Completion<Progress> {
        let mut arguments = SmallVec::<u64, 8>::new();
        let mut next = first;
        for kind in method.argument_kinds() {
            arguments.push(next.value(kind));
            next = next.plus(kind.slots());
        }
        self.stack.top.set(first);
        self.call_uninterpreted(method, &arguments)
    }

    /// Starts a frame for `method`, whose arguments are at `locals`.
    #[inline(always)]
    fn push_frame(&self, method: MethodRef, locals: Cursor) -> Completion<Frame> {
        let (stack, program) = (&self.stack, method.program());
        if !stack.has_room(locals.plus(program.frame_slots)) {
            return Err(JavaError::stack_overflow().into());
        }
        method.tier.count_interpreted_call();
        (method.argument_slots..program.max_locals).for_each(|local| locals.plus(local).set(Slot::default()));
        let frame = Frame { method, pc: program.steps.as_ptr(), locals, first_lock: stack.locks.borrow().len() };
        stack.frames.borrow_mut().push(frame);
        stack.top.set(locals.plus(program.max_locals));
        if method.flags.is_synchronized() {
            let monitor = if method.flags.is_static() { Some(method.class.mirror()) } else { locals.get().reference() };
            monitor.into_iter().for_each(|monitor| stack.lock(monitor));
        }
        Ok(frame)
    }

    /// Removes frames until one above `base` has a handler, and makes that ready to run.
    fn unwind(&self, mut abrupt: Abrupt, base: usize) -> Completion<()> {
        let stack = &self.stack;
        while stack.depth() > base {
            let frame = stack.top_frame();
            abrupt = self.materialize(abrupt, None);
            if let Abrupt::Thrown(exception) = abrupt {
                frame.step().exception_seen.set(true);
                match self.find_handler(frame, exception) {
                    Ok((exception, Some(bci))) => {
                        let program = frame.method.program();
                        let mut top = frame.locals.plus(program.max_locals);
                        top.push_slot(Slot::of_reference(Some(exception)));
                        stack.save(program.pc_at(bci), top);
                        return Ok(());
                    }
                    Ok((exception, None)) if stack.is_balanced(&frame) => abrupt = Abrupt::Thrown(exception),
                    Ok(_) => abrupt = self.throw(&JavaError::without_message("IllegalMonitorStateException"), None),
                    Err(other) => abrupt = other,
                }
            }
            stack.release_locks(&frame);
            stack.pop_frame();
        }
        Err(abrupt)
    }

    /// The bci of the handler in `frame`, and the exception that it gets: if a caught class cannot be resolved, the
    /// search goes on with that error.
    fn find_handler(&self, frame: Frame, mut exception: Object) -> Completion<(Object, Option<u32>)> {
        let (bci, class) = (frame.step().bci, frame.method.class);
        for handler in frame.method.code().map_or(&[][..], |code| &code.handlers) {
            if !(u32::from(handler.start)..u32::from(handler.end)).contains(&bci) {
                continue;
            }
            match handler.catch_type.map(|index| self.resolve_class(class, index, Loading::Allowed)) {
                Some(Ok(caught)) if !self.class_of(exception).is_subtype_of(caught) => {}
                None | Some(Ok(_)) => return Ok((exception, Some(handler.target.into()))),
                Some(Err(error)) => match self.throw(&error, None) {
                    Abrupt::Thrown(replacement) => exception = replacement,
                    other => return Err(other),
                },
            }
        }
        Ok((exception, None))
    }
}
