//! Parses a callee in the place of its call.

use std::rc::Rc;

use super::calls::Call;
use super::policy::Verdict;
use super::{Callers, Flow, Outcome, Outcomes, Parser, Step, on_its_own};
use crate::host::{JavaKind, MethodId, MethodInfo, Position, Reason, Resume, Scope, Speculation};
use crate::ir::{NodeId, Op};
use crate::report::{Site, Subject};

impl Parser<'_, '_> {
    /// Inlines the call if that is the verdict.
    pub(super) fn try_inline(&mut self, target: MethodId, info: &MethodInfo, call: &mut Call) -> Step<Verdict> {
        let verdict = self.weigh(target, info, &call.arguments, call.is_due);
        let Verdict::Inline(reason) = verdict else { return Ok(verdict) };
        let flow = match self.flow_to_inline(target, info) {
            Ok(_) if !self.b.graph.spend_fuel("inlining", NodeId::NONE) => {
                return Ok(Verdict::Keep("the fuel has run out"));
            }
            Ok(flow) => flow,
            Err(reason) => return Ok(Verdict::Keep(reason)),
        };
        self.shared.report.decide(Site::from(self.b.graph.position).about(Subject::Method(target)), "inlined", reason);
        let counted = self.b.graph.capacity() - self.shared.inliner.vector_nodes;
        let outcome = self.inline(target, info, &flow, call);
        if self.b.graph.has_vectors && self.b.world.holds_vector(info.holder) {
            self.shared.inliner.vector_nodes = self.b.graph.capacity() - counted;
        }
        outcome.map(|()| verdict)
    }

    /// The callee's flow, unless parsing it could end in a bail-out, which must not cost its caller the compilation.
    fn flow_to_inline(&mut self, target: MethodId, info: &MethodInfo) -> Result<Rc<Flow>, &'static str> {
        let world = self.b.world;
        let is_safe = |flow: &Flow| {
            let has_failed =
                |&bci: &u32| world.has_failed(Speculation { reason: Reason::UnbalancedLock, method: target, bci });
            let lacks_lock = info.is_synchronized && info.is_static && world.class_object(info.holder).is_none();
            !lacks_lock
                && !flow.monitors.exits.iter().any(has_failed)
                && !flow.sources.iter().any(|block| block.in_subroutine)
        };
        let flow = self
            .shared
            .inliner
            .flows
            .entry(target)
            .or_insert_with(|| Flow::new(info.code.as_ref()?, None).ok().filter(is_safe).map(Rc::new));
        flow.clone().ok_or("its locking or control flow is unusual")
    }

    fn inline(&mut self, target: MethodId, info: &MethodInfo, flow: &Flow, call: &mut Call) -> Step {
        let position = Position { scope: self.scope, bci: self.bci };
        let scope = self.b.graph.scopes.len() as u32;
        self.b.graph.scopes.push(Scope { method: target, caller: Some(position) });
        let callers = Callers {
            state: self.during_call_state(call),
            depth: self.callers.depth + 1,
            locks: self.lock_depth(),
            intercept_exceptions: self.intercepts_exceptions(),
            frequency: self.frequency,
        };
        let mut callee = Parser::new(self.b, self.shared, info, flow, scope, callers);
        let lock = callee.enter(&call.arguments)?;
        callee.parse_blocks()?;
        let (mut returns, throws) = (callee.returns, callee.throws);
        self.b.graph.position = position;

        // An exception of a known class jumps straight to its handler. The others share one search.
        let needs_search = !self.handlers.is_empty();
        let is_merged = |path: &Outcome| lock.is_some() || needs_search && !self.reference_type(path.value).exact;
        let (merged, mut throws): (Outcomes, Outcomes) = throws.into_iter().partition(is_merged);
        throws.extend(self.leave_callee(&merged, lock, None));
        for Outcome { control, value } in throws {
            self.b.control = control;
            on_its_own(self.throw(value))?;
        }
        if lock.is_some() {
            returns = self.leave_callee(&returns, lock, Some(call.result)).into_iter().collect();
        }
        call.results.extend(returns);
        Ok(())
    }

    /// Merges the paths that return a `result`, or else throw, and releases the callee's own lock.
    pub(super) fn leave_callee(
        &mut self,
        paths: &[Outcome],
        lock: Option<NodeId>,
        result: Option<JavaKind>,
    ) -> Option<Outcome> {
        if paths.len() <= usize::from(lock.is_none()) {
            return paths.first().copied();
        }
        let merged = self.merge_outcomes(paths);
        let stack = self.frame.stack.clone();
        if result.is_none() {
            self.frame.stack.clear();
        }
        self.frame.push(result.unwrap_or(JavaKind::Reference), merged.value);
        let (bci, resume) =
            if result.is_some() { (self.next_bci, Resume::Execute) } else { (self.bci, Resume::Rethrow) };
        match lock {
            Some(object) => {
                let state = self.state(bci, resume);
                self.b.append(Op::Unlock(self.lock_depth()), &[state, object]);
            }
            None => self.give_state(merged.control, bci, resume),
        }
        self.frame.stack = stack;
        Some(self.outcome(merged.value))
    }
}
