//! Calls between the interpreter and compiled code, on-stack replacement, and deoptimization.

use std::ops::ControlFlow;

use seaway::host::{Action, ClassId, JavaKind, MethodId, ObjectId, Request, Resume};
use seaway::runtime::tools::MethodSource;
use seaway::runtime::{self, Callbacks, Deoptimized, Ended, Outcome, Pending};

use super::answers::{BOX_CACHE, instance_fields, lowest_cached};
use crate::EventKind;
use crate::classes::MethodRef;
use crate::exceptions::{Abrupt, Completion, JavaError};
use crate::heap::{ELEMENTS_OFFSET, Object, address_of};
use crate::interpreter::{Cursor, Frame, Slot};
use crate::objects::{bits_of, reference_in};
use crate::vm::Vm;

/// How far a call has come.
pub enum Progress {
    Returned(u64),
    /// The rest is to be interpreted, and its frames are on the stack. They may be there after a throw too.
    Interpreting,
}

fn thrown(address: usize) -> Abrupt {
    Abrupt::Thrown(Object::at(address).expect("compiled code throws no null"))
}

/// Pushes values, of which a `long` or `double` is followed by a dead one.
fn push_values(top: &mut Cursor, values: &[runtime::Slot]) {
    let end = top.plus(values.len());
    let mut values = values.iter();
    while let Some(&value) = values.next() {
        if push_value(top, value).slots() == 2 {
            values.next();
        }
    }
    *top = end;
}

fn push_value(top: &mut Cursor, value: runtime::Slot) -> JavaKind {
    let kind = match value {
        runtime::Slot::Long(_) | runtime::Slot::Double(_) => JavaKind::Long,
        runtime::Slot::Reference(_) => JavaKind::Reference,
        _ => JavaKind::Int,
    };
    top.push(kind, value.bits());
    kind
}

fn locked_objects(frame: &runtime::Frame) -> impl Iterator<Item = Object> {
    frame.locks.iter().filter_map(|lock| reference_in(lock.bits()))
}

impl Vm {
    /// Calls the compiled code of `method`.
    #[inline]
    pub fn call_compiled(&self, method: MethodRef, arguments: &[u64]) -> Completion<Progress> {
        // The code may come back as interpreter frames, which cannot be refused then.
        if !self.stack.has_room(self.stack.top.get()) {
            return Err(JavaError::stack_overflow().into());
        }
        // SAFETY: the entry is this runtime's, the arguments come from verified code, and the helpers take a `Vm`.
        self.follow(unsafe { self.jit.runtime.call(self, self.entry(method), arguments, self.stack.depth()) })
    }

    /// Moves the top frame, which is at a hot loop header, to compiled code if that is possible by now.
    #[cold]
    pub fn try_to_leave_loop(&self) -> Completion<Progress> {
        let (stack, frame) = (&self.stack, self.stack.top_frame());
        let (bci, max_locals) = (frame.step().bci, frame.method.program().max_locals);
        let has_operands = stack.top.get() != frame.locals.plus(max_locals);
        if !self.has_code_for_loop(frame.method, bci, has_operands)? {
            return Ok(Progress::Interpreting);
        }
        // The code knows which numbers are wide, and reads only the low half of the others.
        let word =
            |local: Cursor| local.value(if local.get().is_reference() { JavaKind::Reference } else { JavaKind::Long });
        let mut buffer: Vec<_> = (0..max_locals).map(|local| word(frame.locals.plus(local))).collect();
        buffer.extend(stack.locks.borrow_mut().drain(frame.first_lock..).map(bits_of));
        stack.pop_frame();
        // SAFETY: as for a call. The runtime has just said that it has the code, and the buffer is the frame's state.
        self.follow(unsafe { self.jit.runtime.enter_loop(self, self.entry(frame.method), bci, &buffer, stack.depth()) })
    }

    #[inline]
    fn follow(&self, ended: Ended) -> Completion<Progress> {
        match ended {
            Ended::Finished(Outcome::Returned(value)) => Ok(Progress::Returned(value)),
            Ended::Finished(Outcome::Threw(exception)) => Err(thrown(exception)),
            Ended::Finished(Outcome::Aborted) => Err(Abrupt::Stopped),
            Ended::Deoptimized(deoptimized) => self.restore_frames(&deoptimized),
        }
    }

    /// Puts the frames that replace a compiled one on the interpreter's stack.
    #[cold]
    fn restore_frames(&self, deoptimized: &Deoptimized) -> Completion<Progress> {
        let (stack, frames) = (&self.stack, &deoptimized.frames);
        if let Some(trap) = deoptimized.trap {
            let site = trap.speculation;
            self.report(self.method_by_id(site.method), EventKind::Trapped { bci: site.bci, reason: site.reason });
        }
        let slots = frames.iter().map(|frame| self.method_by_id(frame.method).program().frame_slots).sum();
        let mut top = stack.top.get();
        if deoptimized.is_out_of_memory || !stack.can_hold(top.plus(slots)) {
            frames.iter().flat_map(locked_objects).for_each(Object::unlock);
            return Err(if deoptimized.is_out_of_memory {
                Abrupt::OutOfMemory
            } else {
                JavaError::stack_overflow().into()
            });
        }
        for frame in frames {
            let method = self.method_by_id(frame.method);
            let mut locks = stack.locks.borrow_mut();
            let pc = method.program().pc_at(frame.bci);
            stack.frames.borrow_mut().push(Frame { method, pc, locals: top, first_lock: locks.len() });
            locks.extend(locked_objects(frame));
            push_values(&mut top, &frame.locals);
            push_values(&mut top, &frame.stack);
        }
        stack.top.set(top);
        match deoptimized.pending {
            Some(Pending::Exception(exception)) => return Err(thrown(exception)),
            Some(Pending::Result(result)) => {
                if result != runtime::Slot::Dead {
                    push_value(&mut top, result);
                }
                stack.save(stack.top_frame().pc.wrapping_add(1), top);
            }
            None if frames.last().is_some_and(|frame| frame.resume == Resume::Rethrow) => {
                return Err(thrown(address_of(Slot::reference(top.pop_slot()))));
            }
            None => {}
        }
        Ok(Progress::Interpreting)
    }

    #[inline]
    fn outcome(&self, completion: Completion<u64>) -> Outcome {
        match completion.map_err(|abrupt| self.materialize(abrupt, None)) {
            Ok(value) => Outcome::Returned(value),
            Err(Abrupt::Thrown(exception)) => Outcome::Threw(exception.address()),
            Err(_) => Outcome::Aborted,
        }
    }
}

impl Callbacks for Vm {
    fn call(&self, method: MethodId, arguments: &[u64]) -> Outcome {
        self.outcome(Vm::call(self, self.method_by_id(method), arguments))
    }

    fn resume(&self, deoptimized: Deoptimized) -> Outcome {
        let base = self.stack.depth();
        self.outcome(self.finish_call(base, self.restore_frames(&deoptimized)))
    }

    fn stack_overflow(&self) -> Outcome {
        self.outcome(Err(JavaError::stack_overflow().into()))
    }

    fn safepoint(&self) -> ControlFlow<()> {
        self.disturb();
        ControlFlow::Continue(())
    }

    fn invalidated(&self, request: Request, action: Action) {
        self.start_over(request, action);
    }

    fn object_address(&self, object: ObjectId) -> usize {
        self.object_by_id(object).address()
    }

    fn source(&self, method: MethodId) -> MethodSource {
        let method = self.method_by_id(method);
        let lines = method
            .code()
            .iter()
            .flat_map(|code| &*code.lines)
            .map(|entry| (entry.start.into(), entry.line.into()))
            .collect();
        let file = method.class.file.source_file.as_deref();
        MethodSource::new(method.class.name(), method.name(), method.descriptor(), file, lines)
    }

    fn class_word(&self, class: ClassId) -> u32 {
        self.class_by_id(class).word()
    }

    fn make_object(&self, class: ClassId, length: usize) -> Option<usize> {
        let class = self.class_by_id(class);
        let made =
            if class.component().is_some() { self.new_array(&class, length as i32) } else { self.new_instance(&class) };
        made.ok().map(Object::address)
    }

    fn fill_object(&self, object: usize, class: ClassId, values: &[runtime::Slot]) {
        let (object, class) = (Object::at(object).expect("a new object"), self.class_by_id(class));
        match class.component().map(|element| element.kind()) {
            Some(kind) => values.iter().enumerate().for_each(|(index, value)| {
                self.set(object, ELEMENTS_OFFSET + index * self.size_of_kind(kind), kind, value.bits());
            }),
            None => instance_fields(class).zip(values).for_each(|(field, value)| {
                self.set(object, field.place, field.kind, value.bits());
            }),
        }
    }

    fn relock(&self, object: usize) {
        Object::at(object).into_iter().for_each(Object::lock);
    }

    fn make_box(&self, class: ClassId, kind: JavaKind, value: u64) -> Option<usize> {
        let class = self.class_by_id(class);
        let number = if kind == JavaKind::Long { value as i64 } else { i64::from(value as i32) };
        let index = number.wrapping_sub(lowest_cached(kind).into()) as usize;
        let cache = class.declared_field(BOX_CACHE).and_then(|field| reference_in(self.get_static(&field)));
        if let Some(cache) = cache.filter(|cache| index < cache.length()) {
            return self.heap.reference(cache, self.heap.reference_element(index)).map(Object::address);
        }
        let object = self.new_instance(&class).ok()?;
        self.set(object, class.declared_field("value")?.place, kind, value);
        Some(object.address())
    }
}
