//! Two-way branches, and their pruning by profile.

use super::{Outcome, Parser, Step, Stop, on_its_own};
use crate::bytecode::{Instruction, Test, decode};
use crate::host::{Action, Constant, JavaKind, Reason, Resume};
use crate::ir::{Cond, NodeId, Op, Probability, RefType, Type};

/// The chance of staying in a loop, where no profile says.
const GUESSED_STAY: f32 = 0.9;

/// A condition, and the truth that it has when the branch is taken.
type Taken = (NodeId, bool);

impl Parser<'_, '_> {
    /// The controls where `condition` is true and where it is false. A way that cannot be taken has none.
    pub(super) fn split(&mut self, condition: NodeId, probability: Probability) -> [Option<NodeId>; 2] {
        match self.b.graph.ty(condition).truth() {
            Some(truth) => [truth, !truth].map(|is_taken| is_taken.then_some(self.b.control)),
            None => {
                let when_false = self.b.branch(condition, probability);
                [Some(self.b.control), Some(when_false)]
            }
        }
    }

    pub(super) fn compare_and_branch(&mut self, test: Test, kind: JavaKind, with_zero: bool, target: u32) -> Step {
        let zero = if kind == JavaKind::Int { Constant::Int(0) } else { Constant::Null };
        let right = if with_zero { self.b.constant(zero) } else { self.frame.pop(kind) };
        let left = self.frame.pop(kind);
        let taken = self.relation(test, left, right, false);
        self.branch(taken, target, (with_zero && kind == JavaKind::Reference).then_some((left, test == Test::Ne)))
    }

    /// `lcmp`, `fcmp` and `dcmp`, which are nearly always there for the branch after them.
    pub(super) fn three_way_compare(&mut self, kind: JavaKind, nan_is_greater: bool) -> Step {
        let (right, left) = (self.frame.pop(kind), self.frame.pop(kind));
        if let Some((test, target)) = self.move_to_test_of_result() {
            let taken = self.relation(test, left, right, nan_is_greater);
            return self.branch(taken, target, None);
        }
        let [greater, less] = [Test::Gt, Test::Lt].map(|test| {
            let (condition, truth) = self.relation(test, left, right, nan_is_greater);
            self.b.with_constant(Op::Xor, condition, (!truth).into())
        });
        let sign = self.b.pure(Op::Sub, &[greater, less]);
        self.frame.push(JavaKind::Int, sign);
        Ok(())
    }

    /// Goes on after the current instruction, whose result depends on the path. If the next one branches on that
    /// result, each path branches on its own, which is free where its result is a constant.
    pub(super) fn continue_with(&mut self, results: &[Outcome], kind: JavaKind) -> Step {
        if results.is_empty() {
            return Err(Stop::Ended);
        }
        if results.len() > 1
            && kind.on_stack() == JavaKind::Int
            && let Some((test, target)) = self.move_to_test_of_result()
        {
            let frequency = self.frequency / results.len() as f64;
            for result in results {
                (self.b.control, self.frequency) = (result.control, frequency);
                self.frame.push(kind, result.value);
                on_its_own(self.compare_and_branch(test, JavaKind::Int, true, target))?;
            }
            return Err(Stop::Ended);
        }
        let merged = self.merge_outcomes(results);
        self.frame.push(kind, merged.value);
        if results.len() > 1 {
            self.give_state(merged.control, self.next_bci, Resume::Execute);
        }
        Ok(())
    }

    /// Moves on to the next instruction if it is in this block and compares an int with zero.
    fn move_to_test_of_result(&mut self) -> Option<(Test, u32)> {
        let next = decode(&self.code.bytes, self.next_bci)
            .ok()
            .filter(|_| self.next_bci < self.flow.blocks[self.block].block.end)?;
        let (Instruction::If { test, kind: JavaKind::Int, with_zero: true, target }, after) = next else { return None };
        self.move_to(self.next_bci, after);
        Some((test, target))
    }

    /// Whether the three-way comparison of `left` and `right` passes `test`.
    fn relation(&mut self, test: Test, left: NodeId, right: NodeId, nan_is_greater: bool) -> Taken {
        let is_float = self.b.graph.kind(left).is_float();
        // Comparisons are false on NaN, so the test is phrased as the side of the order that NaN is not on.
        let (cond, operands, truth) = match test {
            Test::Eq | Test::Ne => (Cond::Eq, [left, right], test == Test::Eq),
            Test::Lt | Test::Ge if is_float && !nan_is_greater => (Cond::Le, [right, left], test == Test::Ge),
            Test::Lt | Test::Ge => (Cond::Lt, [left, right], test == Test::Lt),
            Test::Gt | Test::Le if is_float && nan_is_greater => (Cond::Le, [left, right], test == Test::Le),
            Test::Gt | Test::Le => (Cond::Lt, [right, left], test == Test::Gt),
        };
        let condition = self.b.pure(Op::Cmp(cond), &operands);
        self.b.opposite_condition(condition).map_or((condition, truth), |opposite| (opposite, !truth))
    }

    /// `null_test` is the reference tested, if the branch is on null, and whether it is taken on an object.
    fn branch(&mut self, (condition, truth): Taken, target: u32, null_test: Option<(NodeId, bool)>) -> Step {
        let counts = self
            .profile()
            .and_then(|profile| <[u64; 2]>::try_from(&profile.targets[..]).ok())
            .filter(|counts| counts != &[0, 0]);
        let chance = counts
            .map_or_else(|| self.guessed_chance(target), |[taken, not]| (taken as f64 / (taken + not) as f64) as f32);
        let is_known = self.b.graph.ty(condition).truth().is_some();
        let controls = match counts {
            Some([taken, not_taken])
                if (taken == 0 || not_taken == 0)
                    && !is_known
                    && self.may_speculate(Reason::Unreached)
                    && self.b.graph.spend_fuel("pruning", NodeId::NONE) =>
            {
                self.shared.report.decide(self.b.graph.position, "pruned", "the branch never went the other way");
                let guard =
                    self.b.guard(condition, truth == (taken > 0), self.b.trap(Reason::Unreached, Action::Reinterpret));
                [taken, not_taken].map(|count| (count > 0).then_some(guard))
            }
            _ => {
                // The profile is shared by all callers, so a way that it has not seen may still be taken here.
                let probability = Probability::new(chance.clamp(1e-5, 1.0 - 1e-5));
                let [when_true, when_false] =
                    self.split(condition, if truth { probability } else { probability.inverse() });
                if truth { [when_true, when_false] } else { [when_false, when_true] }
            }
        };

        let frequency =
            counts.and_then(|[taken, not_taken]| self.measured_frequency(taken + not_taken)).unwrap_or(self.frequency);
        let ways = [(target, f64::from(chance), true), (self.next_bci, f64::from(1.0 - chance), false)];
        for (control, (bci, chance, is_taken)) in controls.into_iter().zip(ways) {
            let Some(control) = control else { continue };
            self.b.control = control;
            self.frequency = if is_known { self.frequency } else { frequency * chance };
            match null_test.filter(|&(_, on_object)| on_object == is_taken) {
                Some((reference, _)) => {
                    let frame = self.frame.clone();
                    self.learn(reference, Type::Ref(RefType::NON_NULL));
                    on_its_own(self.go_to(bci))?;
                    self.frame = frame;
                }
                None => on_its_own(self.go_to(bci))?,
            }
        }
        Err(Stop::Ended)
    }

    /// How often a site runs for each run of the compiled code, if the profile has counted it this often.
    pub(super) fn measured_frequency(&self, count: u64) -> Option<f64> {
        let invocations = self.b.world.invocations(self.method);
        (invocations > 0).then(|| self.callers.frequency * count as f64 / invocations as f64)
    }

    /// Loops mostly go on: by a branch backwards, or by not taking the test at their top.
    fn guessed_chance(&self, target: u32) -> f32 {
        if target <= self.bci {
            GUESSED_STAY
        } else if self.flow.blocks[self.block].loop_writes.is_some() {
            1.0 - GUESSED_STAY
        } else {
            0.5
        }
    }
}
