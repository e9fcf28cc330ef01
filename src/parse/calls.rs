//! Calls: taking their arguments, and making those that are not inlined.

use smallvec::SmallVec;

use super::policy::Verdict;
use super::priority::{Pending, knowledge};
use super::{Outcomes, Parser, Step, on_its_own};
use crate::host::{BoxInfo, Constant, Dispatch, JavaKind, MethodId, Reason, Resume};
use crate::ir::{CallSite, NodeId, Op, Probability, slot};

/// The call being parsed, whose arguments have left the frame.
pub(super) struct Call {
    pub arguments: SmallVec<NodeId, 8>,
    pub result: JavaKind,
    /// Whether the site has the signature of its target, as all but those of method handles do.
    pub is_plain: bool,
    /// The during-call state, once it is needed.
    pub state: NodeId,
    /// Whether it has had its turn in priority inlining, or cannot wait for that.
    pub is_due: bool,
    /// Whether the receivers in its profile are still to be tested for.
    pub tries_profile: bool,
    /// The paths on which it has returned.
    pub results: Outcomes,
}

impl Call {
    pub fn new(arguments: SmallVec<NodeId, 8>, result: JavaKind, is_plain: bool) -> Self {
        Self {
            arguments,
            result,
            is_plain,
            state: NodeId::NONE,
            is_due: false,
            tries_profile: true,
            results: Outcomes::new(),
        }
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
        let mut arguments: SmallVec<_, _> =
            signature.parameters.iter().rev().map(|&kind| self.frame.pop(kind)).collect();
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

    pub(super) fn call_known(&mut self, target: MethodId, call: &mut Call) -> Step {
        let info = self.b.world.method(target);
        if call.is_plain && self.try_intrinsic(target, &info, call)? {
            return Ok(());
        }
        let verdict = match call.is_plain {
            true => self.try_inline(target, &info, call)?,
            false => Verdict::Keep("its signature is not that of the call"),
        };
        let kept = match verdict {
            Verdict::Inline(_) => return Ok(()),
            Verdict::Wait => None,
            Verdict::Keep(reason) => Some((reason, knowledge(self.b.graph, &call.arguments))),
        };
        self.leave_call(target, if info.is_static { Dispatch::Static } else { Dispatch::Direct }, kept, call)
    }

    /// Makes a call that priority inlining looks at again.
    pub(super) fn leave_call(
        &mut self,
        target: MethodId,
        dispatch: Dispatch,
        kept: Option<(&'static str, usize)>,
        call: &mut Call,
    ) -> Step {
        self.make_call(target, dispatch, None, call)?;
        let (graph, inliner, last) = (&*self.b.graph, &mut *self.shared.inliner, self.b.control);
        let node = if graph.op(last) == Op::Returned { graph.input(last, slot::CONTROL) } else { last };
        inliner.pending.push(Pending { call: node, frequency: self.frequency, kept });
        inliner.hottest = inliner.hottest.max(self.frequency);
        Ok(())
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
