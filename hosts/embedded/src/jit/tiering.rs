//! Counts calls and loop iterations, and compiles what is hot. Compilation is synchronous.

use std::cell::{Cell, OnceCell, RefCell};
use std::time::Instant;

use seaway::host::{Action, Bailout, Request, World};
use seaway::ir::Graph;
use seaway::runtime::Entry;

use super::answers::qualified_name;
use super::{Lowerer, full_name};
use crate::classes::{Body, MethodRef};
use crate::exceptions::Completion;
use crate::interpreter::Counter;
use crate::vm::Vm;
use crate::{Declined, Error, EventKind, Mode, Thresholds};

const NEVER: u32 = u32::MAX;
/// After this many invalidations, the wait for a method's next compilation doubles with every second one. So even a
/// method whose traps never end is compiled only about a hundred times.
const PATIENCE: u32 = 40;

#[derive(Clone, Copy)]
pub struct Policy {
    pub mode: Mode,
    pub thresholds: Thresholds,
}

/// How far a method is on its way to compiled code.
#[derive(Default)]
pub struct Tier {
    /// The calls that were interpreted.
    calls: Counter,
    back_edges: Counter,
    /// The counts up to which the method is interpreted without further thought.
    next_call_check: Cell<u32>,
    next_loop_check: Cell<u32>,
    /// Whether the next loop check leads to on-stack replacement. The one before only has the next call compiled.
    loops_are_warm: Cell<bool>,
    invalidations: Cell<u32>,
    /// The loop headers, and `None` for the method itself, that could not be compiled.
    given_up: RefCell<Vec<Option<u32>>>,
    /// The loop headers for which there is code.
    loop_entries: RefCell<Vec<u32>>,
    has_bailed_out: Cell<bool>,
    pub(super) entry: OnceCell<Entry>,
}

impl Tier {
    pub fn new(policy: Policy, body: &Body) -> Tier {
        let tier = Tier::default();
        if matches!(body, Body::Bytecode(_)) {
            let Thresholds { calls, back_edges } = policy.thresholds;
            let (calls, back_edges) = match policy.mode {
                Mode::Mixed => (calls, back_edges / 2),
                Mode::Interpret => (NEVER, NEVER),
                Mode::Compile => (0, back_edges / 2),
            };
            tier.wait_for_calls(calls);
            tier.wait_for_back_edges(back_edges);
        }
        tier
    }

    #[inline(always)]
    pub fn count_interpreted_call(&self) {
        self.calls.bump();
    }

    /// Counts a backward jump, and says whether to ask [`Vm::has_code_for_loop`].
    #[inline(always)]
    pub fn count_back_edge(&self) -> bool {
        self.back_edges.bump() >= self.next_loop_check.get()
    }

    fn wait_for_calls(&self, count: u32) {
        self.next_call_check.set(self.calls.get().saturating_add(count));
    }

    fn wait_for_back_edges(&self, count: u32) {
        self.next_loop_check.set(self.back_edges.get().saturating_add(count));
    }
}

impl Vm {
    /// Whether this call of `method` is interpreted. It compiles the method if that is due.
    #[inline(always)]
    pub fn keeps_interpreting(&self, method: MethodRef) -> Completion<bool> {
        if method.tier.calls.get() < method.tier.next_call_check.get() {
            return Ok(true);
        }
        if !matches!(method.body, Body::Bytecode(_))
            || self.entry(method).is_compiled()
            || self.compile(method, None)?
        {
            return Ok(false);
        }
        method.tier.wait_for_calls(NEVER);
        Ok(true)
    }

    /// Whether the running `method`, whose loops have passed their threshold, can go on in compiled code from `bci`.
    pub(super) fn has_code_for_loop(&self, method: MethodRef, bci: u32, has_operands: bool) -> Completion<bool> {
        let (tier, period) = (&method.tier, self.jit.policy.thresholds.back_edges);
        if !tier.loops_are_warm.replace(true) {
            tier.wait_for_calls(0);
            tier.wait_for_back_edges(period / 2);
            return Ok(false);
        }
        tier.wait_for_back_edges(period / 16);
        let is_compiled = tier.loop_entries.borrow().contains(&bci);
        let has_code = !has_operands && (is_compiled || self.compile(method, Some(bci))?);
        Ok(has_code && self.jit.runtime.can_enter_loop(self.entry(method), bci))
    }

    /// Whether the profile of `method` is worth betting on.
    pub(super) fn has_mature_profile(&self, method: MethodRef) -> bool {
        let Thresholds { calls, back_edges } = self.jit.policy.thresholds;
        let tier = &method.tier;
        tier.calls.get() >= (calls / 10).max(1) || tier.back_edges.get() >= (back_edges / 4).max(1)
    }

    pub(super) fn is_excluded(&self, method: MethodRef) -> bool {
        self.jit.method_filter.as_ref().is_some_and(|allows| !allows(&qualified_name(method), method.descriptor()))
    }

    /// Compiles and installs `method` or one of its loops, and says whether that worked.
    #[cold]
    fn compile(&self, method: MethodRef, osr_bci: Option<u32>) -> Completion<bool> {
        let (jit, tier) = (&self.jit, &method.tier);
        if jit.policy.mode == Mode::Interpret || tier.given_up.borrow().contains(&osr_bci) {
            return Ok(false);
        }
        let outcome = (!self.is_excluded(method)).then(|| self.compile_and_install(method, osr_bci));
        match outcome {
            Some(Ok(event)) => {
                tier.loop_entries.borrow_mut().extend(osr_bci);
                self.renew_stress();
                self.report(method, event);
                return Ok(true);
            }
            Some(Err(reason @ Bailout::Verification { .. })) => {
                return Err(self.stop(Err(Error::Compiler(Declined { method: full_name(method), reason }))));
            }
            None | Some(Err(Bailout::OsrDeclined(_))) => {}
            Some(Err(reason)) => {
                self.report(method, EventKind::BailedOut(reason.clone()));
                if !tier.has_bailed_out.replace(true) {
                    jit.bailouts.borrow_mut().push(Declined { method: full_name(method), reason });
                }
            }
        }
        tier.given_up.borrow_mut().push(osr_bci);
        Ok(false)
    }

    fn compile_and_install(&self, method: MethodRef, osr_bci: Option<u32>) -> Result<EventKind, Bailout> {
        let (jit, start) = (&self.jit, Instant::now());
        let graph = Graph::new(jit.runtime.request(self.entry(method).method(), osr_bci));
        let mut on_phase = jit.on_phase.borrow_mut();
        let code = jit.compiler.borrow_mut().run(
            &World::new(self),
            &Lowerer::new(self),
            graph,
            &mut |phase, compilation| {
                on_phase.iter_mut().for_each(|observer| observer(phase, compilation));
            },
        )?;
        let code = code.ok_or(Bailout::Unsupported("a pipeline that emits no code"))?;
        let code_bytes = code.code.len();
        // SAFETY: the code was made for this runtime from this VM's answers, and no Java code has run since.
        unsafe { jit.runtime.install(self, code) }
            .map_err(|_| Bailout::Unsupported("code that its cache cannot hold"))?;
        Ok(EventKind::Compiled { osr_bci, code_bytes, time: start.elapsed() })
    }

    /// Sends a method back to the interpreter for a while, after some of its code was invalidated.
    pub(super) fn start_over(&self, request: Request, action: Action) {
        let (method, policy) = (self.method_by_id(request.method), self.jit.policy);
        let (tier, Thresholds { calls, back_edges }) = (&method.tier, policy.thresholds);
        tier.loop_entries.borrow_mut().retain(|&bci| Some(bci) != request.osr_bci);
        tier.invalidations.update(|count| count.saturating_add(1));
        let backoff = 2u32.saturating_pow(tier.invalidations.get().saturating_sub(PATIENCE) / 2);
        let (calls, back_edges) = match (action, policy.mode) {
            (Action::Reinterpret, Mode::Mixed) => (calls / 4, back_edges / 4),
            _ => (0, back_edges / 16),
        };
        if !self.entry(method).is_compiled() {
            tier.wait_for_calls((calls + 1).saturating_mul(backoff) - 1);
        }
        tier.loops_are_warm.set(false);
        tier.wait_for_back_edges(back_edges.max(1).saturating_mul(backoff));
        self.report(method, EventKind::Invalidated);
    }
}
