//! Inlines the calls that parsing has left, those that are worth most first.
//!
//! A call is parsed again, by a parser whose frame comes from the call's state. What that builds takes its place.

use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::calls::Call;
use super::policy::{Verdict, worth};
use super::{Callers, Flow, Frame, Outcome, Parser, Shared, on_its_own};
use crate::host::{Action, Bailout, Dispatch, MethodId, Reason, Resume};
use crate::ir::{Builder, Graph, NodeId, Op, slot};
use crate::lowering::Lowering;
use crate::report::{Report, Site, Subject};

/// The calls that were kept are looked at again this often, since inlining others can reveal their receivers.
const MAX_ROUNDS: usize = 8;
/// Until its receivers are known, a virtual call is ranked as if its target had this size.
const GUESSED_SIZE: usize = 100;

/// A call that may yet be inlined.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub call: NodeId,
    /// How often it runs for each run of the compiled code.
    pub frequency: f64,
    /// Why it stays a call for now, and how much was [known](knowledge) of its arguments then. `None` before its turn.
    pub kept: Option<(&'static str, usize)>,
}

/// What inlining remembers from phase to phase.
#[derive(Default)]
pub struct Inliner {
    /// `None` for a method that cannot be inlined.
    pub(super) flows: FxHashMap<MethodId, Option<Rc<Flow>>>,
    pub(super) root_flow: Option<Rc<Flow>>,
    pub(super) pending: Vec<Pending>,
    /// The highest frequency of any call so far.
    pub(super) hottest: f64,
    pub(super) copied_slots: usize,
    /// The nodes made for the methods of vectors, of which hardly any stay.
    pub(super) vector_nodes: usize,
    pub(crate) has_run: bool,
}

/// A count that rises as arguments become constant or their classes become exact.
pub(super) fn knowledge(graph: &Graph, arguments: &[NodeId]) -> usize {
    let facts = |&argument: &NodeId| {
        let ty = graph.ty(argument).as_reference();
        usize::from(graph.op(argument).is_constant()) + usize::from(ty.is_some_and(|ty| ty.exact))
    };
    arguments.iter().map(facts).sum()
}

impl Inliner {
    /// Inlines until no call is worth it, and says whether any was. `simplify` runs after each.
    pub fn run<'a>(
        &'a mut self,
        builder: &mut Builder<'a>,
        lowering: &'a dyn Lowering,
        report: &'a mut Report,
        simplify: fn(&mut Builder<'_>),
    ) -> Result<bool, Bailout> {
        self.has_run = true;
        let mut shared = Shared::new(lowering, report, self);
        let (mut has_changed, mut kept) = (false, Vec::new());
        for _ in 0..MAX_ROUNDS {
            let (mut turns, mut waiting, mut is_quiet) = (BinaryHeap::new(), Vec::new(), true);
            shared.inliner.pending.append(&mut kept);
            loop {
                for pending in shared.inliner.pending.drain(..).filter(|pending| builder.graph.is_alive(pending.call)) {
                    // The bits of numbers that are not negative are in their order.
                    turns.push((rank(builder, pending).to_bits(), std::cmp::Reverse(waiting.len())));
                    waiting.push(pending);
                }
                let Some((_, std::cmp::Reverse(index))) = turns.pop() else { break };
                let pending = waiting[index];
                if builder.graph.is_alive(pending.call) {
                    match take_turn(builder, &mut shared, pending)? {
                        Some(pending) => kept.push(pending),
                        None => {
                            (has_changed, is_quiet) = (true, false);
                            simplify(builder);
                        }
                    }
                }
            }
            if is_quiet {
                break;
            }
        }
        shared.inliner.pending = kept;
        Ok(has_changed)
    }

    /// Says why each call that is left was not inlined. None is inlined after this.
    pub fn finish(&mut self, graph: &Graph, report: &mut Report) {
        self.pending.sort_unstable_by_key(|pending| pending.call);
        for Pending { call, kept, .. } in self.pending.drain(..).filter(|pending| graph.is_alive(pending.call)) {
            let target = graph.call_site(call).expect("a Java call").target;
            let reason = kept.map_or("inlining is disabled", |(reason, _)| reason);
            report.decide(Site::of(graph, call).about(Subject::Method(target)), "not inlined", reason);
        }
    }
}

fn arguments(graph: &Graph, call: NodeId) -> &[NodeId] {
    &graph.inputs(call)[slot::ARGUMENTS..]
}

fn rank(b: &Builder<'_>, pending: Pending) -> f64 {
    let site = b.graph.call_site(pending.call).expect("a Java call");
    let size = match site.dispatch {
        Dispatch::Static | Dispatch::Direct => {
            b.world.method(site.target).code.as_ref().map_or(0, |code| code.bytes.len())
        }
        Dispatch::Virtual | Dispatch::Interface => GUESSED_SIZE,
    };
    worth(b.graph, pending.frequency, size, arguments(b.graph, pending.call))
}

/// Replaces the call if there is anything better, or else gives it back with the reason.
fn take_turn<'a>(b: &mut Builder<'a>, shared: &mut Shared<'a>, pending: Pending) -> Result<Option<Pending>, Bailout> {
    let (node, world) = (pending.call, b.world);
    let site = *b.graph.call_site(node).expect("a Java call");
    let is_virtual = matches!(site.dispatch, Dispatch::Virtual | Dispatch::Interface);
    let mut known = knowledge(b.graph, arguments(b.graph, node));
    if is_virtual {
        known += super::receivers::predicted_classes(b.graph, arguments(b.graph, node)[0]).len().min(1);
    }
    let target = world.method(site.target);
    let can_gain = is_virtual || target.intrinsic.is_some();
    if pending.kept.is_some_and(|(_, before)| known <= before || !can_gain) {
        return Ok(Some(pending));
    }

    let (position, state) = (b.graph.position_of(node), b.graph.input(node, slot::STATE));
    let view = b.graph.state(state);
    let frame = Frame { locals: view.locals.into(), stack: view.stack.into(), locks: view.locks.into() };
    let outer = std::iter::successors(view.caller.get(), |&state| b.graph.state(state).caller.get());
    let (depth, locks) =
        outer.fold((0, 0), |(depth, locks), state| (depth + 1, locks + b.graph.state(state).locks.len() as u32));
    let callers =
        Callers { state: view.caller, depth, locks, intercept_exceptions: !site.unwinds, frequency: pending.frequency };
    let (method, info) = (view.method, world.method(view.method));
    let flow = if position.scope == 0 { &shared.inliner.root_flow } else { &shared.inliner.flows[&method] }.clone();
    let (flow, link) = flow.zip(world.link_call(method, position.bci)).expect("a call that was parsed");
    let is_plain =
        arguments(b.graph, node).len() == target.argument_kinds().count() && site.result == target.signature.result;
    let mut call = Call::new(arguments(b.graph, node).into(), site.result, is_plain);
    (call.state, call.is_due) = (state, true);

    let mut parser = Parser::new(b, shared, &info, &flow, position.scope, callers);
    (parser.frame, parser.bci, parser.next_bci, parser.b.graph.position) =
        (frame, position.bci, site.next_bci, position);
    let verdict = match is_virtual {
        true => parser.has_receivers_to_try(&link, call.arguments[0], pending.kept.is_none()),
        false if target.intrinsic.is_some() && pending.kept.is_some() => Verdict::Inline(""),
        false => parser.weigh(site.target, &target, &call.arguments, true),
    };
    if let Verdict::Keep(reason) = verdict {
        return Ok(Some(Pending { kept: Some((reason, known)), ..pending }));
    }

    let mut before = parser.b.graph.input(node, slot::CONTROL);
    if matches!(parser.b.graph.op(before), Op::Guard { trap, .. } if is_virtual && trap == parser.b.trap(Reason::InterfaceCheck, Action::None))
    {
        // Only the receivers that still get a virtual call need this check.
        parser.b.graph.splice_out(before, NodeId::NONE);
        before = parser.b.graph.input(node, slot::CONTROL);
    }
    parser.b.control = before;
    call.tries_profile = pending.kept.is_none();
    on_its_own(if is_virtual { parser.dispatch(&link, &mut call) } else { parser.call_known(site.target, &mut call) })?;
    parser.take_place_of(node, &call);
    b.control = NodeId::NONE;
    Ok(None)
}

impl Parser<'_, '_> {
    /// Leads the paths that have returned and thrown to where those of `node` went, and removes it.
    fn take_place_of(&mut self, node: NodeId, call: &Call) {
        self.b.graph.position = self.b.graph.position_of(node);
        let returned = self.leave_callee(&call.results, None, Some(call.result));
        let throws = std::mem::take(&mut self.throws);
        let replace = |graph: &mut Graph, old: NodeId, path: Option<Outcome>| match path {
            Some(Outcome { control, value }) => graph.replace_fixed(old, control, value),
            None => graph.remove_unreachable(old),
        };
        if let Op::Invoke(_) = self.b.graph.op(node) {
            let thrown = self.leave_callee(&throws, None, None);
            let mut ways: SmallVec<_, 2> = self.b.graph.projections(node).collect();
            ways.sort_unstable_by_key(|&way| self.b.graph.op(way) == Op::Returned);
            // What goes on is joined up first, since a merge that loses its last path takes all after it along.
            let mut paths = [(ways[0], thrown), (ways[1], returned)];
            paths.sort_by_key(|(_, path)| path.is_none());
            paths.into_iter().for_each(|(way, path)| replace(self.b.graph, way, path));
            return self.b.graph.remove(node);
        }
        for Outcome { control, value } in throws {
            self.b.control = control;
            if self.callers.intercept_exceptions {
                self.frame.stack = SmallVec::from([value]);
                let state = self.state(self.bci, Resume::Rethrow);
                self.b.append(Op::Checkpoint, &[state]);
                self.b.append(
                    Op::Deoptimize(self.b.trap(Reason::UnexpectedException, Action::Recompile)),
                    &[NodeId::NONE],
                );
            } else {
                self.b.append(Op::Unwind, &[value]);
            }
        }
        replace(self.b.graph, node, returned);
    }
}
