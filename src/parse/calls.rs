//! Calls: finding their targets, and making those that are not inlined.

use smallvec::SmallVec;

use super::{Outcomes, Parser, Step, Stop, on_its_own};
use crate::host::{
    Action, Assumption, BoxInfo, CallLink, ClassId, Constant, Dispatch, JavaKind, MethodId, Reason, Resume, Shape,
};
use crate::ir::{CallSite, NodeId, Op, Probability, RefType, Type};
use crate::report::{Site, Subject};

/// A call tests for at most this many classes of receiver, each with at least this share of the calls.
const MAX_RECEIVERS: usize = 4;
const MIN_RECEIVER_SHARE: f64 = 0.08;

/// The call being parsed, whose arguments have left the frame.
pub(super) struct Call {
    pub arguments: SmallVec<[NodeId; 8]>,
    pub result: JavaKind,
    /// Whether the site has the signature of its target, as all but those of method handles do.
    pub is_plain: bool,
    /// The during-call state, once it is needed.
    state: NodeId,
    /// The paths on which it has returned.
    pub results: Outcomes,
}

impl Call {
    pub fn new(arguments: SmallVec<[NodeId; 8]>, result: JavaKind, is_plain: bool) -> Self {
        Self { arguments, result, is_plain, state: NodeId::NONE, results: Outcomes::new() }
    }
}

impl Parser<'_, '_> {
    pub(super) fn invoke(&mut self) -> Step {
        let link = self.resolved(self.b.world.link_call(self.method, self.bci))?;
        let target = self.b.world.method(link.target);
        let signature = link.signature.as_ref().unwrap_or(&target.signature);
        let has_receiver = link.dispatch != Dispatch::Static;
        if has_receiver {
            self.null_checked(self.frame.peek(JavaKind::Reference, signature.slots()))?;
        } else {
            self.require_initialized(target.holder)?;
        }
        let mut arguments: SmallVec<_> = signature.parameters.iter().rev().map(|&kind| self.frame.pop(kind)).collect();
        arguments.extend(has_receiver.then(|| self.frame.pop(JavaKind::Reference)));
        arguments.reverse();
        arguments.extend(link.appendix.map(|appendix| self.b.constant(Constant::Object(appendix))));

        let is_plain =
            arguments.len() == target.argument_kinds().count() && signature.result == target.signature.result;
        let mut call = Call::new(arguments, signature.result, is_plain);
        let frequency = self.frequency;
        on_its_own(self.dispatch(&link, &mut call))?;
        self.frequency = frequency;
        self.continue_with(&call.results, call.result)
    }

    fn dispatch(&mut self, link: &CallLink, call: &mut Call) -> Step {
        let world = self.b.world;
        if link.dispatch == Dispatch::Static {
            return self.call_known(link.target, call);
        }
        let receiver = call.arguments[0];
        if link.dispatch == Dispatch::Direct {
            self.check_interface(receiver, link.named_class)?;
            return self.call_known(link.target, call);
        }
        let selected = |class: ClassId| {
            world.select_method(class, link.target).filter(|_| world.is_subtype(class, link.named_class))
        };
        let ty = self.reference_type(receiver);
        if let Some(target) = ty.exact_class().and_then(selected) {
            return self.call_known(target, call);
        }

        let (mut likely, mut is_complete) = self.likely_classes(receiver);
        let class = ty.class.filter(|&class| world.is_subtype(class, link.named_class)).unwrap_or(link.named_class);
        // Testing for one class is cheaper than testing for an interface.
        let prefers_profile = world.class(class).shape == Shape::Interface
            && likely.len() == 1
            && is_complete
            && self.may_speculate(Reason::UnexpectedClass);
        if !prefers_profile && let Some(target) = world.unique_target(class, link.target) {
            let assumption = Assumption::UniqueTarget { class, method: link.target, target };
            if !self.b.graph.assumptions.contains(&assumption) {
                self.b.graph.assumptions.push(assumption);
            }
            self.check_interface(receiver, link.named_class)?;
            call.arguments[0] = self.b.cast(receiver, Type::Ref(RefType::declared(world.method(target).holder, world)));
            return self.call_known(target, call);
        }

        let seen = likely.len();
        let covers_all = is_complete && seen <= 2;
        likely.retain(|&mut (class, share)| (covers_all || share >= MIN_RECEIVER_SHARE) && selected(class).is_some());
        likely.truncate(MAX_RECEIVERS);
        is_complete &= likely.len() == seen && self.may_speculate(Reason::UnexpectedClass);
        let (frequency, mut left) = (self.frequency, 1.0);
        for (index, &(class, share)) in likely.iter().enumerate() {
            let is_class = self.has_class(receiver, class);
            let [matched, other] = if is_complete && index + 1 == seen {
                self.guard(is_class, true, Reason::UnexpectedClass, Action::Reinterpret)?;
                [Some(self.b.control), None]
            } else {
                self.split(is_class, Probability::new((share / left) as f32))
            };
            if let Some((control, target)) = matched.zip(selected(class)) {
                (self.b.control, self.frequency) = (control, frequency * share);
                call.arguments[0] = self.b.cast(receiver, Type::Ref(RefType::exactly(class)));
                if is_complete && seen == 1 {
                    self.frame.replace(receiver, call.arguments[0]);
                }
                on_its_own(self.call_known(target, call))?;
            }
            self.b.control = other.ok_or(Stop::Ended)?;
            left = (left - share).max(1e-6);
        }
        call.arguments[0] = receiver;
        if !self.shared.lowering.checks_interface_receivers() {
            self.check_interface(receiver, link.named_class)?;
        }
        let site = Site::from(self.b.graph.position).about(Subject::Method(link.target));
        let reason = if likely.is_empty() { "its receiver is not known" } else { "it has further receivers" };
        self.shared.report.decide(site, "not inlined", reason);
        self.make_call(link.target, link.dispatch, None, call)
    }

    /// The verifier lets any object pass for an interface. The interpreter throws the error for one that is not.
    fn check_interface(&mut self, receiver: NodeId, named_class: ClassId) -> Step {
        if self.b.world.class(named_class).shape != Shape::Interface {
            return Ok(());
        }
        let implements = self.is_instance(receiver, named_class);
        self.guard(implements, true, Reason::InterfaceCheck, Action::None)
    }

    fn call_known(&mut self, target: MethodId, call: &mut Call) -> Step {
        let info = self.b.world.method(target);
        if call.is_plain && (self.try_intrinsic(target, &info, call)? || self.try_inline(target, &info, call)?) {
            return Ok(());
        }
        self.make_call(target, if info.is_static { Dispatch::Static } else { Dispatch::Direct }, None, call)
    }

    pub(super) fn during_call_state(&mut self, call: &mut Call) -> NodeId {
        if call.state == NodeId::NONE {
            call.state = self.state(self.bci, Resume::AfterCall);
        }
        call.state
    }

    pub(super) fn make_call(
        &mut self,
        target: MethodId,
        dispatch: Dispatch,
        boxing: Option<BoxInfo>,
        call: &mut Call,
    ) -> Step {
        let unwinds = !self.intercepts_exceptions();
        let has_never_thrown = || {
            self.is_mature
                && !self.profile().is_some_and(|profile| profile.exception_seen)
                && self.may_speculate(Reason::UnexpectedException)
        };
        let needs_edge = !unwinds && boxing.is_none() && !has_never_thrown();
        let site = self.b.graph.add_call(CallSite {
            target,
            dispatch,
            result: call.result,
            next_bci: self.next_bci,
            unwinds,
            boxing,
        });
        let inputs = [&[self.during_call_state(call), NodeId::NONE], &call.arguments[..]].concat();
        let mut result = self.b.append(if needs_edge { Op::Invoke(site) } else { Op::Call(site) }, &inputs);
        if needs_edge {
            let (invoke, frequency) = (result, self.frequency);
            let exception = self.b.append(Op::Thrown, &[]);
            self.frequency *= f64::from(Probability::RARE.get());
            on_its_own(self.leave_watched_exception().and_then(|()| self.throw(exception)))?;
            (self.b.control, self.frequency) = (invoke, frequency);
            result = self.b.append(Op::Returned, &[]);
        }
        call.results.push(self.outcome(if call.result == JavaKind::Void { NodeId::NONE } else { result }));
        Ok(())
    }
}
