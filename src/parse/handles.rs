//! Calls through constant method handles.
//!
//! A Java call exists only at its own invoke instruction, so the target is either built in place or reached by the
//! original call.

use super::calls::Call;
use super::policy::Verdict;
use super::{Parser, Step};
use crate::host::{Dispatch, Initialization, Intrinsic, JavaKind, MethodId, MethodInfo, Reason};
use crate::ir::{NodeId, Type};

impl Parser<'_, '_> {
    /// Builds what `linker` would call, if that is known and can be inlined.
    pub(super) fn try_handle(&mut self, linker: MethodId, intrinsic: Intrinsic, call: &mut Call) -> Step<bool> {
        let world = self.b.world;
        let mut arguments = call.arguments.clone();
        let handle = if intrinsic == Intrinsic::LinkMember { arguments.pop() } else { arguments.first().copied() };
        let Some(target) = handle.and_then(|handle| self.handle_target(linker, handle, arguments.first().copied()))
        else {
            return Ok(false);
        };
        let info = world.method(target);
        if !self.can_stand_in(&info, &arguments, call.result) {
            return Ok(false);
        }

        // Handles erase classes, which only their own checks before this point have made sure of.
        let receiver = (!info.is_static).then_some(Some(info.holder));
        let classes = receiver
            .into_iter()
            .chain((0..info.signature.parameters.len()).map(|index| world.declared_class(target, Some(index))));
        for (argument, class) in arguments.iter_mut().zip(classes).filter(|(_, class)| class.is_some()) {
            *argument = self.b.cast(*argument, Type::declared(JavaKind::Reference, class, world));
        }
        if !info.is_static {
            let is_null = self.b.is_null(arguments[0]);
            self.require(is_null, false)?;
            arguments[0] = self.b.cast(arguments[0], Type::Ref(crate::ir::RefType::NON_NULL));
        }
        std::mem::swap(&mut call.arguments, &mut arguments);
        let may_be_called = matches!(info.intrinsic, Some(Intrinsic::Box(_)));
        let was_due = std::mem::replace(&mut call.is_due, true);
        let is_built = !may_be_called && self.try_intrinsic(target, &info, call)?
            || matches!(self.try_inline(target, &info, call)?, Verdict::Inline(_));
        (call.arguments, call.is_due) = (arguments, was_due);
        Ok(is_built)
    }

    fn handle_target(&self, linker: MethodId, handle: NodeId, receiver: Option<NodeId>) -> Option<MethodId> {
        let world = self.b.world;
        let handle = self.b.graph.op(handle).is_constant().then(|| self.reference_type(handle).constant)??;
        match world.handle_target(linker, handle)? {
            (target, Dispatch::Static | Dispatch::Direct) => Some(target),
            (method, _) => world.select_method(self.reference_type(receiver?).exact_class()?, method),
        }
    }

    fn can_stand_in(&self, target: &MethodInfo, arguments: &[NodeId], result: JavaKind) -> bool {
        let is_ready = match target.is_static {
            true => self.b.world.class(target.holder).initialization == Initialization::Done,
            false => self.may_speculate(Reason::Intrinsic),
        };
        let kinds = arguments.iter().map(|&argument| self.b.graph.ty(argument).kind());
        is_ready
            && target.signature.result.on_stack() == result.on_stack()
            && kinds.eq(target.argument_kinds().map(crate::host::Kind::of))
    }
}
