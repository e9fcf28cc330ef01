//! Which calls are inlined, and how.

use std::rc::Rc;

use super::calls::Call;
use super::{Callers, Flow, Outcome, Outcomes, Parser, Step, on_its_own};
use crate::host::{InlineHint, JavaKind, MethodId, MethodInfo, Position, Reason, Resume, Scope, Speculation};
use crate::ir::{NodeId, Op};
use crate::report::{Site, Subject};

/// Sizes in bytes of bytecode: no larger than the call, worth inlining wherever it runs, and worth it where it is hot.
const TRIVIAL_SIZE: usize = 8;
const SMALL_SIZE: usize = 35;
const HOT_SIZE: usize = 325;
/// Runs of a call for each run of the compiled code.
const COLD_FREQUENCY: f64 = 0.002;
const HOT_FREQUENCY: f64 = 0.1;
/// The size of the graph at which only small methods, and then only trivial ones, are still inlined.
const HOT_NODE_BUDGET: usize = 3000;
const SMALL_NODE_BUDGET: usize = 8000;
const MAX_DEPTH: u32 = 15;
/// Forced inlining ends here, which bounds the parser's own recursion.
const MAX_FORCED_DEPTH: u32 = 60;
/// How often a method may be inlined in itself.
const MAX_RECURSION: usize = 1;
/// The same where the host asks for it, since the adapters of method handles are shared and so seem to recurse.
const MAX_FORCED_RECURSION: usize = 4;

impl Parser<'_, '_> {
    pub(super) fn try_inline(&mut self, target: MethodId, info: &MethodInfo, call: &mut Call) -> Step<bool> {
        let site = Site::from(self.b.graph.position).about(Subject::Method(target));
        let choice = self.weigh(target, info).and_then(|reason| Ok((reason, self.flow_to_inline(target, info)?)));
        match choice.and_then(|chosen| {
            self.b.graph.spend_fuel("inlining", NodeId::NONE).then_some(chosen).ok_or("the fuel has run out")
        }) {
            Ok((reason, flow)) => {
                self.shared.report.decide(site, "inlined", reason);
                self.inline(target, info, &flow, call).map(|()| true)
            }
            Err(reason) => {
                self.shared.report.decide(site, "not inlined", reason);
                Ok(false)
            }
        }
    }

    /// The reason for inlining, or against it.
    fn weigh(&self, target: MethodId, info: &MethodInfo) -> Result<&'static str, &'static str> {
        let size = info.code.as_ref().ok_or("it has no bytecode")?.bytes.len();
        let graph = &*self.b.graph;
        let scopes = std::iter::successors(Some(self.scope), |&scope| {
            graph.scopes[scope as usize].caller.map(|caller| caller.scope)
        });
        let recursion = scopes.filter(|&scope| graph.scopes[scope as usize].method == target).count();
        let whim = graph.stress(("inlining", graph.capacity())).map(|mut random| random.u8(..5));
        match info.inlining {
            InlineHint::Never | InlineHint::Misleading => Err("the host forbids it"),
            _ if !graph.steering.inlines => Err("with inlining, the method has passed a limit"),
            InlineHint::Always if self.callers.depth < MAX_FORCED_DEPTH && recursion <= MAX_FORCED_RECURSION => {
                Ok("the host asks for it")
            }
            _ if recursion > MAX_RECURSION => Err("it is recursive"),
            _ if self.callers.depth >= MAX_DEPTH => Err("the call is nested too deeply"),
            _ if whim == Some(0) => Err("stress says so"),
            _ if whim == Some(1) && size <= 2 * HOT_SIZE && graph.capacity() <= HOT_NODE_BUDGET => Ok("stress says so"),
            _ if size <= TRIVIAL_SIZE => Ok("it is trivial"),
            _ if size > HOT_SIZE => Err("it is too large"),
            _ if graph.capacity() > if size <= SMALL_SIZE { SMALL_NODE_BUDGET } else { HOT_NODE_BUDGET } => {
                Err("the graph is too large")
            }
            _ if self.frequency < COLD_FREQUENCY => Err("the call is cold"),
            _ if size <= SMALL_SIZE => Ok("it is small"),
            _ if self.frequency >= HOT_FREQUENCY && self.is_mature && self.b.world.is_mature(target) => {
                Ok("the call is hot")
            }
            _ => Err("the call is not hot"),
        }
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
        let needs_search = !self.flow.blocks[self.block].block.handlers.is_empty();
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
    fn leave_callee(&mut self, paths: &[Outcome], lock: Option<NodeId>, result: Option<JavaKind>) -> Option<Outcome> {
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
