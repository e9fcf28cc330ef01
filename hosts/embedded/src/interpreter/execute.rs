//! The interpreter's loop. A call from one interpreted method to another stays inside it.

use seaway::bytecode::Arithmetic;
use seaway::host::JavaKind::{self, Double, Float, Int, Long, Reference};
use smallvec::SmallVec;

use super::arithmetic;
use super::program::{Op, Step};
use super::stack::{Frame, Slot};
use crate::classes::{ClassRef, MethodRef};
use crate::exceptions::{Abrupt, Completion, JavaError};
use crate::heap::{self, Object};
use crate::jit::Progress;
use crate::objects::{bits_of, reference_in};
use crate::vm::Vm;

impl Vm {
    /// Runs the top frame until the stack is `base` frames deep again, or until something is thrown. The frame that
    /// throws is then still on top.
    #[inline(never)]
    pub(super) fn execute(&self, base: usize) -> Completion<u64> {
        let stack = &self.stack;
        let Frame { mut method, mut pc, mut locals, .. } = stack.top_frame();
        let mut sp = stack.top.get();

        // Evaluates something that may allocate, throw or run other code.
        macro_rules! outside {
            ($action:expr) => {{
                stack.save(pc, sp);
                $action?
            }};
        }
        macro_rules! fail {
            ($error:expr) => {{
                stack.save(pc, sp);
                return Err($error.into());
            }};
        }
        macro_rules! non_null {
            ($slot:expr) => {
                match $slot.reference() {
                    Some(object) => object,
                    None => fail!(JavaError::null_pointer()),
                }
            };
        }
        // Pops an index and an array, and gives the array and the element's offset.
        macro_rules! element {
            ($kind:expr) => {{
                let index = sp.pop(Int) as i32;
                let array = non_null!(sp.pop_slot());
                match self.element_offset(array, index, $kind) {
                    Some(offset) => (array, offset),
                    None => fail!(JavaError::index_out_of_bounds(index, array.length())),
                }
            }};
        }
        // Repeats the body for the common kinds, so that each copy is compiled for its own.
        macro_rules! for_kind {
            ($kind:ident, $body:block) => {
                for_kind!($kind, $body, Int, Reference, Long, Double)
            };
            ($kind:ident, $body:block, $($common:ident),*) => {
                match $kind {
                    $($common => {
                        let $kind = $common;
                        $body
                    })*
                    _ => $body,
                }
            };
        }
        macro_rules! integer {
            ($function:path, $operator:expr, $kind:expr, $right_kind:expr) => {{
                let right = sp.pop($right_kind);
                match $function($operator, sp.pop($kind), right) {
                    Some(result) => sp.push($kind, result),
                    None => fail!(JavaError::division_by_zero()),
                }
            }};
        }
        macro_rules! floating {
            ($function:path, $operator:expr, $kind:expr) => {{
                let right = sp.pop($kind);
                let result = $function($operator, sp.pop($kind), right);
                sp.push($kind, result);
            }};
        }
        // Goes on in the top frame, which is a new one.
        macro_rules! enter {
            ($frame:expr) => {{
                Frame { method, pc, locals, .. } = $frame;
                sp = stack.top.get();
                continue;
            }};
        }
        // Goes on in the caller of the frame that has just been removed.
        macro_rules! return_to_caller {
            ($kind:expr, $result:expr) => {{
                if stack.depth() == base {
                    return Ok($result);
                }
                let kind = $kind;
                sp = locals;
                Frame { method, pc, locals, .. } = stack.top_frame();
                sp.push(kind, $result);
                pc = pc.wrapping_add(1);
                continue;
            }};
        }
        macro_rules! jump {
            ($distance:expr) => {{
                pc = pc.wrapping_offset($distance as isize);
                if $distance <= 0 && method.tier.count_back_edge() {
                    stack.save(pc, sp);
                    match self.try_to_leave_loop()? {
                        Progress::Returned(result) => return_to_caller!(method.signature.result, result),
                        Progress::Interpreting => enter!(stack.top_frame()),
                    }
                }
                continue;
            }};
        }
        macro_rules! branch {
            ($step:expr, $is_taken:expr, $distance:expr) => {
                if $is_taken {
                    $step.counts[0].bump();
                    jump!($distance)
                } else {
                    $step.counts[1].bump();
                }
            };
        }
        macro_rules! call {
            ($target:expr) => {{
                let target: MethodRef = $target;
                let arguments = sp.minus(target.argument_slots);
                stack.save(pc, sp);
                if self.keeps_interpreting(target)? {
                    enter!(self.push_frame(target, arguments)?)
                }
                let Progress::Returned(result) = self.call_out(target, arguments)? else { enter!(stack.top_frame()) };
                sp = arguments;
                sp.push(target.signature.result, result);
            }};
        }

        loop {
            // SAFETY: verified code neither jumps out of its method nor runs off its end.
            let step: &Step = unsafe { &*pc };
            match step.op.get() {
                Op::Unlinked => {
                    if let Some(op) = outside!(self.link_instruction(stack.top_frame())) {
                        step.op.set(op);
                        continue;
                    }
                }
                Op::Push(slot) => sp.push_slot(slot),
                Op::PushWide(bits) => sp.push(Long, bits),
                Op::PushString(root) => sp.push_slot(Slot::of_reference(root.get())),
                Op::PushMirror(class) => sp.push(Reference, bits_of(class.mirror())),
                Op::Load(local) => sp.push_slot(locals.plus(local.into()).get()),
                Op::LoadWide(local) => sp.push(Long, locals.plus(local.into()).value(Long)),
                Op::Store(local) => locals.plus(local.into()).set(sp.pop_slot()),
                Op::StoreWide(local) => locals.plus(local.into()).push(Long, sp.pop(Long)),
                Op::Increment(local, by) => {
                    let local = locals.plus(local.into());
                    local.set(Slot::of_word(local.get().word().wrapping_add_signed(by.into())));
                }
                Op::LoadElement(kind) => for_kind!(kind, {
                    let (array, offset) = element!(kind);
                    sp.push(kind, self.get(array, offset, kind));
                }),
                Op::StoreElement(kind) => for_kind!(kind, {
                    let value = sp.pop(kind);
                    let (array, offset) = element!(kind);
                    let stored = if matches!(kind, Reference | JavaKind::Byte) {
                        self.class_of(array).component().expect("the object is an array")
                    } else {
                        self.set(array, offset, kind, value);
                        pc = pc.wrapping_add(1);
                        continue;
                    };
                    if kind == Reference
                        && let Some(class) = self.class_for_test(step, reference_in(value))
                        && !class.is_subtype_of(stored)
                    {
                        fail!(JavaError::array_store(class));
                    }
                    self.set(array, offset, stored.kind(), value);
                }),
                Op::ArrayLength => {
                    let array = non_null!(sp.pop_slot());
                    sp.push(Int, array.length() as u64);
                }
                Op::Pop(slots) => sp = sp.minus(slots.into()),
                Op::Dup => sp.push_slot(sp.minus(1).get()),
                Op::DupUnder { slots, under } => {
                    let (slots, depth) = (usize::from(slots), usize::from(slots + under));
                    (1..=depth).for_each(|below| sp.minus(below).plus(slots).set(sp.minus(below).get()));
                    (0..slots).for_each(|slot| sp.minus(depth).plus(slot).set(sp.plus(slot).get()));
                    sp = sp.plus(slots);
                }
                Op::Swap => {
                    let (upper, lower) = (sp.pop_slot(), sp.pop_slot());
                    sp.push_slot(upper);
                    sp.push_slot(lower);
                }
                Op::Int(operator) => integer!(arithmetic::int, operator, Int, Int),
                Op::Long(operator @ (Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr)) => {
                    integer!(arithmetic::long, operator, Long, Int);
                }
                Op::Long(operator) => integer!(arithmetic::long, operator, Long, Long),
                Op::Float(operator) => floating!(arithmetic::float, operator, Float),
                Op::Double(operator) => floating!(arithmetic::double, operator, Double),
                Op::Negate(kind) => {
                    let result = arithmetic::negate(kind, sp.pop(kind));
                    sp.push(kind, result);
                }
                Op::Convert(from, to) => {
                    let result = arithmetic::convert(from, to, sp.pop(from));
                    sp.push(to, result);
                }
                Op::Compare { kind, nan_is_greater } => {
                    let right = sp.pop(kind);
                    let result = arithmetic::compare(kind, nan_is_greater, sp.pop(kind), right);
                    sp.push(Int, result as u64);
                }
                Op::IfZero(condition, distance) => branch!(step, condition.holds(sp.pop(Int) as i32, 0), distance),
                Op::IfInts(condition, distance) => {
                    let right = sp.pop(Int) as i32;
                    branch!(step, condition.holds(sp.pop(Int) as i32, right), distance);
                }
                Op::IfNull(wanted, distance) => branch!(step, (sp.pop(Reference) == 0) == wanted, distance),
                Op::IfSame(wanted, distance) => {
                    let right = sp.pop(Reference);
                    branch!(step, (sp.pop(Reference) == right) == wanted, distance);
                }
                Op::Goto(distance) => jump!(distance),
                Op::Jsr(distance) => {
                    let steps = &method.program().steps;
                    let next = steps.get(steps.partition_point(|earlier| earlier.bci <= step.bci));
                    sp.push(Int, next.map_or(0, |next| next.bci.into()));
                    pc = pc.wrapping_offset(distance as isize);
                    continue;
                }
                Op::Ret(local) => {
                    pc = method.program().pc_at(locals.plus(local.into()).get().word());
                    continue;
                }
                Op::Switch(index) => {
                    let table = &method.program().switches[index];
                    let arm = &table.arms[table.keys.find(sp.pop(Int) as i32).unwrap_or(table.arms.len() - 1)];
                    arm.count.bump();
                    jump!(arm.distance)
                }
                Op::Return(kind) => {
                    let frame = stack.top_frame();
                    if !stack.is_balanced(&frame) {
                        fail!(JavaError::without_message("IllegalMonitorStateException"));
                    }
                    if method.flags.is_synchronized() {
                        stack.release_locks(&frame);
                    }
                    let result = arithmetic::narrow(kind, sp.pop(kind));
                    stack.pop_frame();
                    return_to_caller!(kind, result)
                }
                Op::GetStatic(field) => {
                    outside!(self.initialize(field.class));
                    sp.push(field.kind, self.get_static(&field));
                }
                Op::PutStatic(field) => {
                    outside!(self.initialize(field.class));
                    self.set_static(&field, sp.pop(field.kind));
                }
                Op::GetField(kind, offset) => for_kind!(kind, {
                    let object = non_null!(sp.pop_slot());
                    sp.push(kind, self.get(object, offset, kind));
                }),
                Op::PutField(kind, offset) => for_kind!(kind, {
                    let value = sp.pop(kind);
                    self.set(non_null!(sp.pop_slot()), offset, kind, value);
                }),
                Op::InvokeStatic(target) => {
                    if !target.class.is_usable() {
                        outside!(self.initialize(target.class));
                    }
                    call!(target)
                }
                Op::Invoke { is_dispatched, interface, target } => {
                    let class = self.class_of(non_null!(sp.minus(target.argument_slots).get()));
                    if interface != 0 && !class.is_subtype_of(self.class_with_word(interface)) {
                        fail!(JavaError::not_implemented(class, self.class_with_word(interface)));
                    }
                    step.classes.iter().for_each(|profile| profile.record(class));
                    call!(if is_dispatched { class.select(&target) } else { target })
                }
                Op::New(class) => {
                    outside!(self.initialize(class));
                    let object = self.new_instance(&class)?;
                    sp.push(Reference, bits_of(object));
                }
                Op::NewArray(class) => {
                    let length = sp.pop(Int) as i32;
                    let array = outside!(self.new_array(&class, length));
                    sp.push(Reference, bits_of(array));
                }
                Op::NewNestedArray(dimensions, class) => {
                    sp = sp.minus(dimensions.into());
                    let first = sp;
                    let lengths = (0..dimensions.into()).map(|index| first.plus(index).value(Int) as i32);
                    let array = outside!(self.new_nested_array(&class, &SmallVec::<i32, 4>::from_iter(lengths)));
                    sp.push(Reference, bits_of(array));
                }
                Op::Throw => {
                    let exception: Object = non_null!(sp.pop_slot());
                    fail!(Abrupt::Thrown(exception))
                }
                Op::CheckCast(target) => {
                    if let Some(class) = self.class_for_test(step, sp.minus(1).get().reference())
                        && !class.is_subtype_of(target)
                    {
                        fail!(JavaError::class_cast(class, target));
                    }
                }
                Op::InstanceOf(target) => {
                    let class = self.class_for_test(step, sp.pop_slot().reference());
                    sp.push(Int, class.is_some_and(|class| class.is_subtype_of(target)).into());
                }
                Op::MonitorEnter => stack.lock(non_null!(sp.pop_slot())),
                Op::MonitorExit => {
                    if !stack.unlock(non_null!(sp.pop_slot())) {
                        fail!(JavaError::not_the_owner());
                    }
                }
            }
            pc = pc.wrapping_add(1);
        }
    }

    /// The class of an object whose type `step` tests, which goes into the step's profile.
    #[inline(always)]
    fn class_for_test(&self, step: &Step, object: heap::Reference) -> Option<ClassRef> {
        let class = object.map(|object| self.class_of(object));
        match (&step.classes, class) {
            (Some(profile), Some(class)) => profile.record(class),
            (Some(profile), None) => profile.null_seen.set(true),
            (None, _) => {}
        }
        class
    }
}
