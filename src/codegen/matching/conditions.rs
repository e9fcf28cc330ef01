//! Comparisons, and the branches, guards and selections that use them.

use super::Matcher;
use super::arithmetic::Alu;
use crate::asm::{Code, Condition};
use crate::codegen::lir::{Arg, Check, Form, Test, by_width};
use crate::host::{Action, Kind, Reason, Trap};
use crate::ir::{Cond, NodeId, Op};

type Compared = (Test, [Arg; 2]);

fn on_flags(code: Code, condition: Condition) -> Test {
    Test { code, condition, if_unordered: None }
}

impl Matcher<'_> {
    pub(super) fn branch(&mut self, condition: NodeId) {
        let (test, args) = self.test(condition);
        self.finish(Form::Branch(test), &args);
    }

    pub(super) fn guard(&mut self, trap: Trap, condition: NodeId, expect: bool) {
        let (test, args) = self.test(condition);
        let graph = self.graph;
        if graph.op(condition) == Op::Cmp(Cond::Eq)
            && !expect
            && self.immediate(graph.input(condition, 1)) == Some(Arg::Immediate(0))
        {
            let tested = self.lir.value_of[self.undecoded(graph.input(condition, 0)).index()];
            self.inst.check = match trap.speculation.reason {
                Reason::NullCheck => tested.map(Check::NotNull),
                Reason::ZeroCheck => tested.map(Check::NotZero),
                // A fault is slow, so any other test for null may become one only if it fails just once.
                _ if graph.kind(graph.input(condition, 0)).is_reference()
                    && matches!(trap.action, Action::Recompile | Action::Reinterpret) =>
                {
                    tested.map(Check::NotNull)
                }
                _ => None,
            };
        }
        self.finish_with_state(Form::TrapIf(if expect { test.negated() } else { test }, trap), &args);
    }

    /// A comparison whose value is used as a number, and perhaps as a condition too.
    pub(super) fn set(&mut self, comparison: NodeId) {
        let (test, args) = self.test(comparison);
        self.define(Form::Set(test), &args);
    }

    pub(super) fn select(&mut self, condition: NodeId, when_true: NodeId, when_false: NodeId) {
        let compared = self.test(condition);
        self.choose(compared, when_true, when_false);
    }

    pub(super) fn extreme(&mut self, is_max: bool, x: NodeId, y: NodeId) {
        let compared = self.compare(if is_max { Condition::Less } else { Condition::Greater }, x, y, false);
        self.choose(compared, y, x);
    }

    fn choose(&mut self, (test, [left, right]): Compared, when_true: NodeId, when_false: NodeId) {
        let when_true = self.late(|this| this.any(when_true));
        self.inst.reuses = self.inst.uses.len() as u8;
        let when_false = self.any(when_false);
        self.define(Form::Select(test), &[left, right, when_true, when_false]);
    }

    fn test(&mut self, condition: NodeId) -> Compared {
        let graph = self.graph;
        let Op::Cmp(cond) = graph.op(condition) else {
            return self
                .overflow_test(condition)
                .unwrap_or_else(|| self.test_for_zero(condition, Condition::NotEqual, true));
        };
        let (x, y) = (graph.input(condition, 0), graph.input(condition, 1));
        // Each user repeats the comparison, so what lies behind a shared one is computed on its own.
        let folds = self.has_one_use(condition);
        if graph.kind(x).is_float() {
            let code = by_width(graph.kind(x), Code::Ucomiss_xmm_xmmm32, Code::Ucomisd_xmm_xmmm64);
            // NaN sets the flags as "below and equal" does, so only equality needs the parity flag.
            let (test, first, second) = match cond {
                Cond::Eq => (Test { code, condition: Condition::Equal, if_unordered: Some(false) }, x, y),
                Cond::Le => (on_flags(code, Condition::AboveOrEqual), y, x),
                _ => (on_flags(code, Condition::Above), y, x),
            };
            return (test, [self.register(first), if folds { self.readable(second) } else { self.any(second) }]);
        }
        match (cond, self.immediate(y)) {
            (Cond::Eq, Some(Arg::Immediate(0))) => {
                self.test_for_zero(self.undecoded_if_reference(x), Condition::Equal, folds)
            }
            (Cond::Eq, _) => self.compare(Condition::Equal, x, y, folds),
            (Cond::Below, _) => self.compare(Condition::Below, x, y, folds),
            _ => self.compare(Condition::Less, x, y, folds),
        }
    }

    fn undecoded_if_reference(&self, node: NodeId) -> NodeId {
        if self.graph.op(self.source(node)) == Op::Decode { self.undecoded(node) } else { node }
    }

    fn test_for_zero(&mut self, x: NodeId, condition: Condition, folds: bool) -> Compared {
        let (graph, kind) = (self.graph, self.graph.kind(x));
        // A compressed reference is reached past a `Decode`, which may have other users.
        let folds = folds && kind != Kind::Narrow;
        if folds && self.is_foldable_load(x) {
            return (
                on_flags(Alu::COMPARE.with(Arg::Immediate(0), kind), condition),
                [self.memory(x), Arg::Immediate(0)],
            );
        }
        let is_mask = folds && graph.op(x) == Op::And && self.is_foldable(x);
        let (left, right) = if is_mask { (graph.input(x, 0), graph.input(x, 1)) } else { (x, x) };
        match self.small_integer(right) {
            Some(mask) => (
                on_flags(by_width(kind, Code::Test_rm32_imm32, Code::Test_rm64_imm32), condition),
                [self.register(left), Arg::Immediate(mask)],
            ),
            None => (
                on_flags(by_width(kind, Code::Test_rm32_r32, Code::Test_rm64_r64), condition),
                [self.register(left), self.register(right)],
            ),
        }
    }

    fn compare(&mut self, condition: Condition, x: NodeId, y: NodeId, folds: bool) -> Compared {
        let is_load = |node: NodeId| folds && self.is_foldable_load(node);
        let swaps = self.literal(y).is_none() && (self.literal(x).is_some() || is_load(x));
        let (condition, x, y) = if swaps { (condition.mirrored(), y, x) } else { (condition, x, y) };
        let (kind, x_is_load, y_is_load) = (self.graph.kind(x), is_load(x), is_load(y));
        let Some(immediate) = self.immediate(y) else {
            let args = [self.register(x), if y_is_load { self.memory(y) } else { self.any(y) }];
            return (on_flags(Alu::COMPARE.into_register[usize::from(kind.is_wide())], condition), args);
        };
        // Hosts can patch a constant only where it is compared with a register.
        let left = if x_is_load && matches!(immediate, Arg::Immediate(_)) { self.memory(x) } else { self.register(x) };
        (on_flags(Alu::COMPARE.with(immediate, kind), condition), [left, immediate])
    }
}
