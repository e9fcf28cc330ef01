//! Calls whose meaning the compiler knows.

use super::calls::Call;
use super::{Parser, Step};
use crate::host::{Action, Dispatch, Intrinsic, JavaKind, Kind, MethodId, MethodInfo, Reason};
use crate::ir::{Cond, NodeId, Op, RefType, Type};
use crate::report::{Site, Subject};

impl Parser<'_, '_> {
    /// Builds the call as an intrinsic, if it can.
    pub(super) fn try_intrinsic(&mut self, target: MethodId, info: &MethodInfo, call: &mut Call) -> Step<bool> {
        let Some(intrinsic) = info.intrinsic else { return Ok(false) };
        let is_long = Kind::of(call.result) == Some(Kind::Long);
        let mut pure = |op: Op| Some(self.b.pure(op, &call.arguments));
        let value = match intrinsic {
            Intrinsic::Min => pure(if is_long { Op::MinL } else { Op::Min }),
            Intrinsic::Max => pure(if is_long { Op::MaxL } else { Op::Max }),
            Intrinsic::Abs => pure(Op::Abs),
            Intrinsic::Sqrt => pure(Op::Sqrt),
            Intrinsic::Pow => pure(Op::PowD),
            Intrinsic::RawBits => pure(Op::Reinterpret),
            Intrinsic::BitCount => pure(Op::BitCount),
            Intrinsic::LeadingZeros => pure(Op::LeadingZeros),
            Intrinsic::TrailingZeros => pure(Op::TrailingZeros),
            Intrinsic::ArrayCopy => self.copy_array(&call.arguments)?,
            Intrinsic::Host(id) => self.shared.lowering.intrinsic(self.b, id, &call.arguments),
            Intrinsic::HostEffect(id) => {
                self.shared.lowering.intrinsic(self.b, id, &call.arguments).inspect(|&value| {
                    self.frame.push(call.result, value);
                    let state = self.state_after();
                    self.frame.pop(call.result);
                    self.b.append(Op::Checkpoint, &[state]);
                })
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

    /// Copies between arrays of one class. Everything else, and every exception, is left to the real method.
    fn copy_array(&mut self, arguments: &[NodeId]) -> Step<Option<NodeId>> {
        let &[source, source_start, target, target_start, count] = arguments else { return Ok(None) };
        let world = self.b.world;
        let (source_type, target_type) = (self.reference_type(source), self.reference_type(target));
        let as_array = |ty: RefType| Some((ty, world.class(ty.class?).shape.element_kind()?));
        let Some((known, element)) = as_array(source_type).or(as_array(target_type)) else { return Ok(None) };
        if !self.may_speculate(Reason::Intrinsic) {
            return Ok(None);
        }

        let mut arrays = [source, target];
        for array in &mut arrays {
            let is_null = self.b.is_null(*array);
            self.require(is_null, false)?;
            *array = self.b.cast(*array, Type::Ref(RefType::NON_NULL));
        }
        let target_class = target_type.exact_class().filter(|_| as_array(target_type).is_some());
        if target_class.is_none_or(|class| source_type.is_instance_of(class, world) != Some(true)) {
            let classes = arrays.map(|array| self.b.pure(Op::ClassOf, &[array]));
            let is_same = self.b.pure(Op::Cmp(Cond::Eq), &classes);
            self.require(is_same, true)?;
            let ty = Type::Ref(RefType { class: known.class, exact: known.exact, ..RefType::NON_NULL });
            arrays = arrays.map(|array| self.b.cast(array, ty));
        }
        let starts = self.b.pure(Op::Or, &[source_start, target_start]);
        let signs = self.b.pure(Op::Or, &[starts, count]);
        let is_negative = self.b.with_constant(Op::Cmp(Cond::Lt), signs, 0);
        self.require(is_negative, false)?;
        for (array, start) in arrays.into_iter().zip([source_start, target_start]) {
            let length = self.b.pure(Op::ArrayLength, &[array]);
            let last_start = self.b.pure(Op::Sub, &[length, count]);
            let overruns = self.b.compare(Cond::Lt, last_start, start);
            self.require(overruns, false)?;
        }
        let state = self.state_after();
        let element = if element == JavaKind::Boolean { JavaKind::Byte } else { element };
        self.b.append(Op::ArrayCopy(element), &[state, arrays[0], source_start, arrays[1], target_start, count]);
        Ok(Some(NodeId::NONE))
    }

    pub(super) fn require(&mut self, condition: NodeId, expect: bool) -> Step {
        self.guard(condition, expect, Reason::Intrinsic, Action::Recompile)
    }
}
