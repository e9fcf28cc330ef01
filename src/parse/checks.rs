//! Checks, traps and throws.
//!
//! A check is a guard until it has failed once. From then on it is a branch to a real throw.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Outcome, Parser, Step, Stop, on_its_own};
use crate::host::{Action, ClassId, Initialization, Reason, Resume, SiteProfile, VmException};
use crate::ir::{NodeId, Op, Probability, RefType, Type};

/// The chance that a check fails which has failed before.
const FAILS_AGAIN: Probability = Probability::new(1e-3);

impl Parser<'_, '_> {
    /// The profile of the current instruction, if it can be trusted.
    pub(super) fn profile(&self) -> Option<Rc<SiteProfile>> {
        if self.is_mature { self.b.world.site_profile(self.method, self.bci) } else { None }
    }

    pub(super) fn has_failed(&self, reason: Reason) -> bool {
        self.b.world.has_failed(self.b.trap(reason, Action::None).speculation)
    }

    pub(super) fn may_speculate(&self, reason: Reason) -> bool {
        self.b.graph.request.speculate && !self.has_failed(reason)
    }

    /// Ends the path in a trap.
    pub(super) fn deoptimize<T>(&mut self, reason: Reason, action: Action) -> Step<T> {
        self.shared.report.decide(self.b.graph.position, "trapped", reason.name());
        self.b.append(Op::Deoptimize(self.b.trap(reason, action)), &[NodeId::NONE]);
        Err(Stop::Ended)
    }

    /// Goes on where the truth of `condition` is `expect`, and traps elsewhere.
    pub(super) fn guard(&mut self, condition: NodeId, expect: bool, reason: Reason, action: Action) -> Step {
        match self.b.graph.ty(condition).truth() {
            Some(truth) if truth == expect => {}
            Some(_) => self.deoptimize(reason, action)?,
            None => _ = self.b.guard(condition, expect, self.b.trap(reason, action)),
        }
        Ok(())
    }

    /// What a trap at an unresolved site does. If the interpreter has been there in vain, new code would be no better.
    /// But it may have resolved another of the site's classes, or not have got there yet, so a later trap can still count.
    pub(super) fn unloaded_action(&self) -> Action {
        if self.has_failed(Reason::Unloaded) { Action::RecompileIfFrequent } else { Action::Reinterpret }
    }

    /// The host's answer, or else a trap, in which the interpreter resolves what is missing.
    pub(super) fn resolved<T>(&mut self, answer: Option<T>) -> Step<T> {
        answer.map_or_else(|| self.deoptimize(Reason::Unloaded, self.unloaded_action()), Ok)
    }

    pub(super) fn require_initialized(&mut self, class: ClassId) -> Step {
        let (world, root) = (self.b.world, self.b.graph.request.method);
        match world.class(class).initialization {
            Initialization::Done => Ok(()),
            // No thread but the initializing one gets into a static method of the class.
            Initialization::Running if world.method(root).holder == class && world.method(root).is_static => Ok(()),
            Initialization::NotDone if !self.has_failed(Reason::Uninitialized) => {
                self.deoptimize(Reason::Uninitialized, Action::Reinterpret)
            }
            _ => self.deoptimize(Reason::Uninitialized, Action::RecompileIfFrequent),
        }
    }

    /// Goes on where the truth of `condition` is `expect`, and throws elsewhere. The operands must still be on the stack.
    pub(super) fn check(
        &mut self,
        condition: NodeId,
        expect: bool,
        reason: Reason,
        exception: VmException,
        operands: &[NodeId],
    ) -> Step {
        if self.b.graph.ty(condition).truth() == Some(expect) {
            return Ok(());
        }
        // An exception at a site with a null check is more often another one, or a callee's.
        let has_thrown = reason != Reason::NullCheck && self.profile().is_some_and(|profile| profile.exception_seen);
        if !has_thrown && self.may_speculate(reason) {
            return self.guard(condition, expect, reason, Action::Recompile);
        }
        let ways = self.split(condition, if expect { FAILS_AGAIN.inverse() } else { FAILS_AGAIN });
        let (passes, fails) = (ways[usize::from(!expect)], ways[usize::from(expect)]);
        if let Some(control) = fails {
            self.b.control = control;
            on_its_own(self.throw_new(exception, operands))?;
        }
        self.b.control = passes.ok_or(Stop::Ended)?;
        Ok(())
    }

    fn throw_new(&mut self, exception: VmException, operands: &[NodeId]) -> Step {
        self.leave_watched_exception()?;
        self.resolved(self.b.world.exception_class(exception))?;
        let state = self.state(self.bci, Resume::Execute);
        let object = self.b.append(Op::NewException(exception), &[&[state], operands].concat());
        self.throw(object)
    }

    /// Leaves the exception that is about to be thrown or caught to the interpreter, if a debugger wants to hear of it.
    pub(super) fn leave_watched_exception(&mut self) -> Step {
        let is_watched = self.shared.lowering.watches_exceptions(self.b);
        is_watched.map_or(Ok(()), |is_watched| self.guard(is_watched, false, Reason::UnexpectedException, Action::None))
    }

    /// `object`, which is known from here on not to be null.
    pub(super) fn null_checked(&mut self, object: NodeId) -> Step<NodeId> {
        let is_null = self.b.is_null(object);
        self.check(is_null, false, Reason::NullCheck, VmException::NullPointer, &[])?;
        Ok(self.learn(object, Type::Ref(RefType::NON_NULL)))
    }

    /// Narrows the type of `value` in all of the frame, by what the control so far has proved.
    pub(super) fn learn(&mut self, value: NodeId, ty: Type) -> NodeId {
        let cast = self.b.cast(value, ty);
        self.frame.replace(value, cast);
        cast
    }

    /// Whether an exception here would meet a handler or a lock in the compiled code.
    pub(super) fn intercepts_exceptions(&self) -> bool {
        self.callers.intercept_exceptions || !self.frame.locks.is_empty() || !self.handlers.is_empty()
    }

    /// Ends the path by sending an exception to its handler, or out of the method. The frame stays as it is.
    pub(super) fn throw(&mut self, exception: NodeId) -> Step {
        let (stack, frequency) = (std::mem::take(&mut self.frame.stack), self.frequency);
        let thrown = self.search_handlers(exception);
        (self.frame.stack, self.frequency) = (stack, frequency);
        thrown
    }

    fn search_handlers(&mut self, exception: NodeId) -> Step {
        for &(class_index, handler) in self.handlers {
            let (mut caught, mut passed) = (Some(self.outcome(exception)), None);
            if class_index != 0 {
                let class = self.resolved(self.b.world.pool_class(self.method, class_index))?;
                let is_instance = self.is_instance(exception, class);
                let matched;
                [matched, passed] = self.split(is_instance, Probability::EVEN);
                caught = matched.map(|control| {
                    self.b.control = control;
                    Outcome {
                        control,
                        value: self.b.cast(exception, Type::Ref(RefType::declared(class, self.b.world))),
                    }
                });
            }
            if let Some(Outcome { value, .. }) = caught {
                self.frame.stack = SmallVec::from([value]);
                self.go_to_block(handler as usize);
            }
            self.b.control = passed.ok_or(Stop::Ended)?;
        }
        self.throws.push(self.outcome(exception));
        Err(Stop::Ended)
    }

    /// Whether an object that is not null is an instance of `class`.
    pub(super) fn is_instance(&mut self, object: NodeId, class: ClassId) -> NodeId {
        let operands = [self.b.pure(Op::ClassOf, &[object]), self.b.pure(Op::ClassConst(class), &[])];
        self.b.pure(Op::SubTypeCheck, &operands)
    }

    /// Whether the class of an object that is not null is `class` itself.
    pub(super) fn has_class(&mut self, object: NodeId, class: ClassId) -> NodeId {
        let operands = [self.b.pure(Op::ClassOf, &[object]), self.b.pure(Op::ClassConst(class), &[])];
        self.b.pure(Op::Cmp(crate::ir::Cond::Eq), &operands)
    }

    pub(super) fn reference_type(&self, node: NodeId) -> RefType {
        *self.b.graph.ty(node).as_reference().unwrap_or(&RefType::ANY)
    }

    /// The classes that the profile has seen and that `object` can have, the commonest first, with their shares. The
    /// flag says whether it has seen no other.
    pub(super) fn likely_classes(&self, object: NodeId) -> (SmallVec<(ClassId, f64), 4>, bool) {
        let Some(profile) = self.profile() else { return (SmallVec::new(), false) };
        let ty = self.reference_type(object).non_null();
        let is_possible =
            |&(class, count): &(ClassId, u64)| count > 0 && ty.meet(&RefType::exactly(class), self.b.world).is_some();
        let mut seen: SmallVec<_, 4> = profile.classes.iter().copied().filter(is_possible).collect();
        seen.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let total = seen.iter().map(|&(_, count)| count).sum::<u64>() + profile.other_classes;
        (seen.iter().map(|&(class, count)| (class, count as f64 / total as f64)).collect(), profile.other_classes == 0)
    }
}
