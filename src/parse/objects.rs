//! Fields, arrays, allocation, type tests and monitors.

use smallvec::SmallVec;

use super::{Outcome, Outcomes, Parser, Step, Stop, on_its_own};
use crate::host::JavaKind::{self, Int, Reference};
use crate::host::{Action, Bailout, ClassId, Reason, Shape, VmException};
use crate::ir::{Access, Cond, NodeId, Nullness, Op, Probability, RefType, Type};

/// The chance of a null at a type test that has seen one.
const NULL_AT_TYPE_TEST: Probability = Probability::new(0.2);

impl Parser<'_, '_> {
    /// How the current instruction accesses its field, and its checked object, which a static one lacks.
    fn field_operands(&mut self, is_store: bool) -> Step<(Access, Option<NodeId>)> {
        let field = self.resolved(self.b.world.link_field(self.method, self.bci))?;
        let info = self.b.world.field(field);
        let access = Access { ordered: info.is_volatile, ..Access::field(field, info.kind) };
        if info.is_static {
            self.require_initialized(info.holder)?;
            return Ok((access, None));
        }
        let object = self.frame.peek(Reference, if is_store { info.kind.slots() } else { 0 });
        Ok((access, Some(self.null_checked(object)?)))
    }

    pub(super) fn get_field(&mut self) -> Step {
        let (access, object) = self.field_operands(false)?;
        let base = object.unwrap_or(NodeId::NONE);
        let value = self.b.constant_at(access, base, NodeId::NONE).unwrap_or_else(|| self.b.load(access, base, None));
        self.replace_operands(object.iter().len(), access.kind, value);
        Ok(())
    }

    pub(super) fn put_field(&mut self) -> Step {
        let (access, object) = self.field_operands(true)?;
        let value = self.frame.pop(access.kind);
        let value = if access.kind == JavaKind::Boolean { self.b.narrowed(value, access.kind) } else { value };
        self.replace_operands(object.iter().len(), JavaKind::Void, NodeId::NONE);
        let state = self.state_after();
        self.b.append(Op::Store(access), &[state, object.unwrap_or(NodeId::NONE), NodeId::NONE, value]);
        Ok(())
    }

    /// The checked array and index that lie under `above` slots.
    fn element_operands(&mut self, above: usize) -> Step<(NodeId, NodeId)> {
        let array = self.null_checked(self.frame.peek(Reference, above + 1))?;
        let (index, length) = (self.frame.peek(Int, above), self.b.pure(Op::ArrayLength, &[array]));
        let is_inside = self.b.compare(Cond::Below, index, length);
        self.check(is_inside, true, Reason::RangeCheck, VmException::IndexOutOfBounds, &[index, length])?;
        Ok((array, index))
    }

    pub(super) fn load_element(&mut self, kind: JavaKind) -> Step {
        let (array, index) = self.element_operands(0)?;
        let access = Access::element(kind);
        let constant = self.b.constant_at(access, array, index);
        let value = constant.unwrap_or_else(|| self.b.append(Op::Load(access), &[self.b.control, array, index]));
        self.replace_operands(2, kind, value);
        Ok(())
    }

    pub(super) fn store_element(&mut self, kind: JavaKind) -> Step {
        let (array, index) = self.element_operands(kind.slots())?;
        let mut value = self.frame.peek(kind, 0);
        match kind {
            JavaKind::Byte => value = self.byte_or_boolean(array, value),
            Reference => self.check_store(array, value)?,
            _ => {}
        }
        self.replace_operands(2 + kind.slots(), JavaKind::Void, NodeId::NONE);
        let state = self.state_after();
        self.b.append(Op::Store(Access::element(kind)), &[state, array, index, value]);
        Ok(())
    }

    /// `bastore` keeps only the lowest bit in an array of booleans.
    fn byte_or_boolean(&mut self, array: NodeId, value: NodeId) -> NodeId {
        let Some(booleans) = self.b.world.primitive_array_class(JavaKind::Boolean) else { return value };
        let (is_boolean, bit) = (self.has_class(array, booleans), self.b.narrowed(value, JavaKind::Boolean));
        self.b.pure(Op::Select, &[is_boolean, bit, value])
    }

    fn check_store(&mut self, mut array: NodeId, value: NodeId) -> Step {
        let (array_type, value_type) = (self.reference_type(array), self.reference_type(value));
        if value_type.nullness == Nullness::Always {
            return Ok(());
        }
        // Most arrays are of just the class that they are declared with.
        if let Some(class) =
            array_type.class.filter(|_| !array_type.exact && self.may_speculate(Reason::UnexpectedClass))
        {
            array = self.guard_class(array, class)?;
        }
        let array_class = self.b.pure(Op::ClassOf, &[array]);
        let element_class = self.b.pure(Op::ElementClassOf, &[array_class]);
        if matches!(self.b.graph.op(element_class), Op::ClassConst(class) if value_type.is_instance_of(class, self.b.world) == Some(true))
        {
            return Ok(());
        }
        self.unless_null(value, |this, object| {
            let class = this.b.pure(Op::ClassOf, &[object]);
            let fits = this.b.pure(Op::SubTypeCheck, &[class, element_class]);
            this.check(fits, true, Reason::StoreCheck, VmException::ArrayStore, &[class])
        })
    }

    /// Bets that the class of an object that is not null is `class` itself.
    pub(super) fn guard_class(&mut self, object: NodeId, class: ClassId) -> Step<NodeId> {
        let is_expected = self.has_class(object, class);
        self.guard(is_expected, true, Reason::UnexpectedClass, Action::Reinterpret)?;
        Ok(self.learn(object, Type::Ref(RefType::exactly(class))))
    }

    /// Splits off the path where the operand of a type test is null, if there can be one, and gives its control and
    /// the path where it is an object. Without the first, the frame learns that it is not null.
    fn split_on_null(&mut self, value: NodeId) -> Step<(Option<NodeId>, Option<Outcome>)> {
        let is_null = self.b.is_null(value);
        let was_never_null = self.profile().is_some_and(|profile| !profile.null_seen && !profile.classes.is_empty());
        let is_open = self.b.graph.ty(is_null).truth().is_none();
        if is_open && was_never_null && self.may_speculate(Reason::UnexpectedNull) {
            self.guard(is_null, false, Reason::UnexpectedNull, Action::Reinterpret)?;
            let object = self.learn(value, Type::Ref(RefType::NON_NULL));
            return Ok((None, Some(self.outcome(object))));
        }
        let [null, object] = self.split(is_null, NULL_AT_TYPE_TEST);
        Ok((
            null,
            object.map(|control| {
                self.b.control = control;
                Outcome { control, value: self.b.cast(value, Type::Ref(RefType::NON_NULL)) }
            }),
        ))
    }

    /// Runs `check` where `value` is an object, and goes on where that passes or `value` is null.
    fn unless_null(&mut self, value: NodeId, check: impl FnOnce(&mut Self, NodeId) -> Step) -> Step {
        let (null, object) = self.split_on_null(value)?;
        let Some(null) = null else { return object.map_or(Err(Stop::Ended), |object| check(self, object.value)) };
        let (frame, mut paths) = (self.frame.clone(), SmallVec::<NodeId, 2>::from([null]));
        if let Some(object) = object {
            let checked = check(self, object.value);
            paths.extend(checked.is_ok().then_some(self.b.control));
            on_its_own(checked)?;
        }
        self.frame = frame;
        self.b.merge(&paths);
        Ok(())
    }

    /// The class of a type test. If it is not loaded, only null gets past here.
    fn tested_class(&mut self, index: u16) -> Step<Option<ClassId>> {
        let class = self.b.world.pool_class(self.method, index);
        if class.is_none() {
            let value = self.frame.peek(Reference, 0);
            let is_null = self.b.is_null(value);
            self.guard(is_null, true, Reason::Unloaded, self.unloaded_action())?;
            self.learn(value, Type::Ref(RefType::NULL));
        }
        Ok(class)
    }

    /// Bets on the one class that the profile has seen, where the test would otherwise take more than a comparison.
    fn with_profiled_class(&mut self, object: NodeId, tested: ClassId) -> Step<NodeId> {
        let is_open = !self.b.world.has_no_subtypes(tested)
            && self.reference_type(object).is_instance_of(tested, self.b.world).is_none();
        match self.likely_classes(object) {
            (seen, true) if is_open && seen.len() == 1 && self.may_speculate(Reason::UnexpectedClass) => {
                self.guard_class(object, seen[0].0)
            }
            _ => Ok(object),
        }
    }

    pub(super) fn check_cast(&mut self, index: u16) -> Step {
        let Some(class) = self.tested_class(index)? else { return Ok(()) };
        let value = self.frame.peek(Reference, 0);
        if self.reference_type(value).is_instance_of(class, self.b.world) == Some(true) {
            return Ok(());
        }
        self.unless_null(value, |this, object| {
            let object = this.with_profiled_class(object, class)?;
            let fits = this.is_instance(object, class);
            let classes = [this.b.pure(Op::ClassOf, &[object]), this.b.pure(Op::ClassConst(class), &[])];
            this.check(fits, true, Reason::ClassCheck, VmException::ClassCast, &classes)
        })?;
        self.learn(self.frame.peek(Reference, 0), Type::Ref(RefType::declared(class, self.b.world)));
        Ok(())
    }

    pub(super) fn instance_of(&mut self, index: u16) -> Step {
        let class = self.tested_class(index)?;
        let (value, no) = (self.frame.peek(Reference, 0), self.b.int(0));
        let Some(class) = class else {
            self.replace_operands(1, Int, no);
            return Ok(());
        };
        let (null, object) = self.split_on_null(value)?;
        let mut results: Outcomes = null.map(|control| Outcome { control, value: no }).into_iter().collect();
        if let Some(Outcome { value: mut object, .. }) = object {
            if null.is_none() {
                object = self.with_profiled_class(object, class)?;
            }
            let is_instance = self.is_instance(object, class);
            results.push(self.outcome(is_instance));
        }
        self.frame.pop(Reference);
        self.continue_with(&results, Int)
    }

    pub(super) fn new_object(&mut self, index: u16) -> Step {
        let world = self.b.world;
        let class = self.resolved(
            world.pool_class(self.method, index).filter(|&class| world.class(class).shape == Shape::Concrete),
        )?;
        self.require_initialized(class)?;
        let object = self.b.append(Op::Allocate(class), &[NodeId::NONE, NodeId::NONE]);
        self.frame.push(Reference, object);
        Ok(())
    }

    /// The array length under `above` slots, which is known from here on not to be negative.
    fn checked_length(&mut self, above: usize) -> Step<NodeId> {
        let length = self.frame.peek(Int, above);
        let is_negative = self.b.with_constant(Op::Cmp(Cond::Lt), length, 0);
        self.check(is_negative, false, Reason::NegativeLength, VmException::NegativeArraySize, &[length])?;
        Ok(self.b.cast(length, Type::ints(0, i32::MAX)))
    }

    pub(super) fn new_array(&mut self, class: Option<ClassId>) -> Step {
        let class = self.resolved(class)?;
        let length = self.checked_length(0)?;
        let array = self.b.append(Op::Allocate(class), &[NodeId::NONE, length]);
        self.replace_operands(1, Reference, array);
        Ok(())
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: usize) -> Step {
        let class = self.resolved(self.b.world.pool_class(self.method, index))?;
        let ints = self.resolved(self.b.world.primitive_array_class(Int))?;
        let lengths = (0..dimensions).rev().map(|above| self.checked_length(above)).collect::<Step<Vec<_>>>()?;
        let count = self.b.int(dimensions as i32);
        let list = self.b.append(Op::Allocate(ints), &[NodeId::NONE, count]);
        for (place, length) in (0..).zip(lengths) {
            let place = self.b.int(place);
            self.b.store(Access::element(Int), list, Some(place), length);
        }
        let array = self.b.append(Op::NewMultiArray(class), &[NodeId::NONE, list]);
        self.replace_operands(dimensions, Reference, array);
        Ok(())
    }

    /// Locks an object. The state there is the one after the current instruction.
    pub(super) fn lock(&mut self, object: NodeId) {
        let depth = self.lock_depth();
        self.frame.locks.push(object);
        let state = self.state_after();
        self.b.append(Op::Lock(depth), &[state, object]);
    }

    pub(super) fn monitor_enter(&mut self) -> Step {
        let object = self.null_checked(self.frame.peek(Reference, 0))?;
        self.frame.pop(Reference);
        self.lock(object);
        Ok(())
    }

    pub(super) fn monitor_exit(&mut self) -> Step {
        if self.has_failed(Reason::UnbalancedLock) {
            return Err(Bailout::UnbalancedLocking.into());
        }
        let (named, locked) = (self.frame.pop(Reference), self.frame.locks.pop().ok_or(Bailout::UnbalancedLocking)?);
        let is_same = self.b.compare(Cond::Eq, named, locked);
        self.guard(is_same, true, Reason::UnbalancedLock, Action::Recompile)?;
        let state = self.state_after();
        self.b.append(Op::Unlock(self.lock_depth()), &[state, locked]);
        Ok(())
    }
}
