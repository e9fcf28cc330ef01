//! Turns a compiled frame into interpreter frames.

use super::activation::Activation;
use super::code::Site;
use super::exits::Next;
use super::frames::{Held, ReturnSlot};
use super::{Deoptimized, Ended, Frame, Pending, Slot};
use crate::host::{Constant, DeoptFrame, Kind, Trap, Value, VirtualObject};

impl Activation<'_> {
    /// Replaces the frame above `slot`, which is the innermost, with the interpreter.
    pub fn deoptimize(&self, slot: ReturnSlot, site: Site, trap: Option<Trap>, pending: Option<Pending>) -> Next {
        let deoptimized = self.take_apart(slot, &site, trap, pending);
        let caller = slot.caller(&site);
        self.runtime.registry.borrow_mut().forget_frame(slot);
        self.top.set(Some(caller));
        // The dead frame stays in native backtraces, and its code may be freed while the interpreter runs.
        slot.set_pc(self.runtime.stubs.invalid_return(site.code.frame_bytes));
        drop(site);
        if caller.pc() == self.runtime.stubs.entry_return {
            self.end_early(Ok(Ended::Deoptimized(Box::new(deoptimized))))
        } else {
            self.finish_call(caller, self.vm.resume(deoptimized))
        }
    }

    /// All callbacks that may collect garbage come first, while the frame's stack map still covers its references.
    fn take_apart(
        &self,
        slot: ReturnSlot,
        site: &Site,
        trap: Option<Trap>,
        mut pending: Option<Pending>,
    ) -> Deoptimized {
        let reference = match &mut pending {
            Some(Pending::Exception(address) | Pending::Result(Slot::Reference(address))) => address,
            _ => &mut 0,
        };
        let held = self.runtime.hold(*reference);
        if let Some(trap) = trap {
            self.runtime.apply_trap(self.vm, &site.code, trap);
        }
        let mut objects = Vec::new();
        for object in &site.state().objects {
            let made = match *object {
                VirtualObject::Box { class, kind, value } => {
                    self.vm.make_box(class, kind, self.value(slot, value, &objects).bits())
                }
                VirtualObject::Object { class, ref values } => self.vm.make_object(class, values.len()),
            };
            objects.push(self.runtime.hold(made.unwrap_or(0)));
        }
        *reference = held.get();

        let values =
            |values: &[Value]| values.iter().map(|&value| self.value(slot, value, &objects)).collect::<Vec<_>>();
        for (object, made) in site.state().objects.iter().zip(&objects).filter(|(_, made)| made.get() != 0) {
            if let VirtualObject::Object { class, values: fields } = object {
                self.vm.fill_object(made.get(), *class, &values(fields));
            }
        }
        let frame = |frame: &DeoptFrame| {
            let (&DeoptFrame { method, bci, resume, .. }, locks) = (frame, values(&frame.locks));
            let elided = frame.elided_locks.iter().map(|&place| locks[place].bits() as usize);
            elided.filter(|&object| object != 0).for_each(|object| self.vm.relock(object));
            Frame { method, bci, resume, locals: values(&frame.locals), stack: values(&frame.stack), locks }
        };
        let is_out_of_memory = objects.iter().any(|object| object.get() == 0);
        Deoptimized { frames: site.state().frames.iter().map(frame).collect(), pending, trap, is_out_of_memory }
    }

    fn value(&self, slot: ReturnSlot, value: Value, objects: &[Held<'_>]) -> Slot {
        match value {
            Value::Dead => Slot::Dead,
            Value::Constant(Constant::Int(value)) => Slot::Int(value),
            Value::Constant(Constant::Long(value)) => Slot::Long(value),
            Value::Constant(Constant::Float(bits)) => Slot::Float(bits),
            Value::Constant(Constant::Double(bits)) => Slot::Double(bits),
            Value::Constant(Constant::Null) => Slot::Reference(0),
            Value::Constant(Constant::Object(object)) => Slot::Reference(self.vm.object_address(object)),
            Value::Stored(place, kind) => self.typed(kind, slot.read(place, kind)),
            Value::Virtual(index) => Slot::Reference(objects[index as usize].get()),
        }
    }

    pub fn typed(&self, kind: Kind, bits: u64) -> Slot {
        match kind {
            Kind::Int => Slot::Int(bits as i32),
            Kind::Long => Slot::Long(bits as i64),
            Kind::Float => Slot::Float(bits as u32),
            Kind::Double => Slot::Double(bits),
            Kind::Ref => Slot::Reference(bits as usize),
            Kind::Narrow => Slot::Reference(self.runtime.encoding.expect("a compressed heap").decode(bits as u32)),
            Kind::V128 | Kind::V256 | Kind::V512 => unreachable!("a state has the lanes of a vector one by one"),
        }
    }
}
