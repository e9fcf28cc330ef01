//! Calls whose meaning the compiler knows.
//!
//! An intrinsic bets that its call throws nothing. Once that bet has failed it declines, and then builds nothing.

mod arrays;
mod numbers;

use super::calls::Call;
use super::{Parser, Step};
use crate::host::{Action, Dispatch, Intrinsic, JavaKind, MethodId, MethodInfo, Reason};
use crate::ir::{NodeId, Op, Type};
use crate::report::{Site, Subject};

impl Parser<'_, '_> {
    /// Builds the call as an intrinsic, if it can.
    pub(super) fn try_intrinsic(&mut self, target: MethodId, info: &MethodInfo, call: &mut Call) -> Step<bool> {
        let Some(intrinsic) = info.intrinsic else { return Ok(false) };
        let value = match intrinsic {
            Intrinsic::Numeric(numeric) => self.compute(numeric, &call.arguments, call.result)?,
            Intrinsic::ArrayCopy => self.copy_array(target, &call.arguments)?,
            Intrinsic::CheckIndex => self.check_index(call.arguments[0], call.arguments[1])?,
            Intrinsic::GetClass => self.b.world.declared_class(target, None).map(|mirrors| {
                let class = self.b.pure(Op::ClassOf, &call.arguments);
                self.b.pure(Op::MirrorOf(mirrors), &[class])
            }),
            Intrinsic::Host(id) => self.shared.lowering.intrinsic(self.b, id, &call.arguments),
            Intrinsic::HostEffect(id) => {
                let value = self.shared.lowering.intrinsic(self.b, id, &call.arguments);
                value.inspect(|&value| self.checkpoint_after(call.result, value))
            }
            Intrinsic::InvokeHandle | Intrinsic::LinkMember => return self.try_handle(target, intrinsic, call),
            Intrinsic::Box(boxing) => {
                // Bytecode may pass any int for a smaller kind, and what `valueOf` does with that is its own affair.
                let held = Type::declared(info.signature.parameters[0], None, self.b.world);
                let fits = self.b.graph.ty(call.arguments[0]).is_within(&held, self.b.world);
                return if fits {
                    self.make_call(target, Dispatch::Static, Some(boxing), call).map(|()| true)
                } else {
                    Ok(false)
                };
            }
        };
        if let Some(value) = value {
            let site = Site::from(self.b.graph.position).about(Subject::Method(target));
            self.shared.report.decide(site, "inlined", "it is an intrinsic");
            call.results.push(self.outcome(if call.result == JavaKind::Void { NodeId::NONE } else { value }));
        }
        Ok(value.is_some())
    }

    /// Keeps later traps from repeating the call, which has given `value`.
    fn checkpoint_after(&mut self, result: JavaKind, value: NodeId) {
        self.frame.push(result, value);
        let state = self.state_after();
        self.frame.pop(result);
        self.b.append(Op::Checkpoint, &[state]);
    }

    pub(super) fn require(&mut self, condition: NodeId, expect: bool) -> Step {
        self.guard(condition, expect, Reason::Intrinsic, Action::Recompile)
    }
}
