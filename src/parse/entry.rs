//! Entering and leaving the compiled method, and methods that are inlined.

use std::rc::Rc;

use bitvec::bitvec;

use super::calls::Call;
use super::{Callers, Flow, Frame, Inliner, Outcome, Parser, Shared};
use crate::host::{Bailout, Constant, InlineHint, JavaKind, Kind, MethodId, MethodInfo, Resume, World};
use crate::ir::{Access, Builder, Graph, NodeId, Op, RefType, Type};
use crate::lowering::Lowering;
use crate::report::Report;

/// Fills a new graph from the bytecode that its request names.
pub fn parse<'a>(
    graph: &'a mut Graph,
    world: &'a World<'a>,
    lowering: &'a dyn Lowering,
    report: &'a mut Report,
    inliner: &'a mut Inliner,
) -> Result<(), Bailout> {
    let request = graph.request;
    let info = world.method(request.method);
    let code = info.code.as_ref().ok_or(Bailout::NoCode)?;
    let flow = Flow::new(code, request.osr_bci)?;
    let mut builder = Builder::new(graph, world);
    builder.control = NodeId::START;
    let flow = inliner.root_flow.insert(Rc::new(flow)).clone();
    let mut shared = Shared { covered: bitvec![0; code.bytes.len()], ..Shared::new(lowering, report, inliner) };
    let callers = Callers { state: NodeId::NONE, depth: 0, locks: 0, intercept_exceptions: false, frequency: 1.0 };

    let mut parser = Parser::new(&mut builder, &mut shared, &info, &flow, 0, callers);
    if request.osr_bci.is_some() {
        parser.enter_loop()?
    } else {
        parser.enter_root()?
    }
    let own_lock = parser.frame.locks.first().copied().filter(|_| info.is_synchronized);
    if info.inlining == InlineHint::Misleading {
        parser.parse_as_intrinsic()?
    } else {
        parser.parse_blocks()?
    }

    let (returns, throws) = (std::mem::take(&mut parser.returns), std::mem::take(&mut parser.throws));
    let unwind = (!throws.is_empty()).then(|| (Op::Unwind, parser.merge_outcomes(&throws)));
    for (exit, Outcome { control, value }) in returns.into_iter().map(|outcome| (Op::Return, outcome)).chain(unwind) {
        builder.control = control;
        if let Some(object) = own_lock {
            builder.append(Op::Unlock(0), &[NodeId::NONE, object]);
        }
        builder.append(exit, &[value]);
    }
    shared.report.covered_bytes = shared.covered.count_ones() as u64;
    Ok(())
}

/// The type of each argument. Small integers are plain ints, since bytecode need not narrow what it passes.
fn argument_types<'a>(
    method: MethodId,
    info: &'a MethodInfo,
    world: &'a World<'a>,
) -> impl Iterator<Item = (JavaKind, Type)> {
    let receiver =
        (!info.is_static).then(|| (JavaKind::Reference, Type::Ref(RefType::declared(info.holder, world).non_null())));
    receiver.into_iter().chain(info.signature.parameters.iter().enumerate().map(move |(index, &kind)| {
        let class = if kind == JavaKind::Reference { world.declared_class(method, Some(index)) } else { None };
        (kind, Type::declared(kind.on_stack(), class, world))
    }))
}

impl Parser<'_, '_> {
    /// Starts with these arguments, and takes a synchronized method's lock, which it gives.
    pub(super) fn enter(&mut self, arguments: &[NodeId]) -> Result<Option<NodeId>, Bailout> {
        self.frame =
            Frame::with_arguments(self.code.max_locals, self.info.argument_kinds().zip(arguments.iter().copied()));
        // What the interpreter really does for misleading bytecode may read any argument.
        if self.info.inlining != InlineHint::Misleading && !self.shared.keeps_dead_locals {
            self.frame.keep_only(|local| self.flow.liveness.at_start(0).contains(local));
        }
        if !self.info.is_synchronized {
            return Ok(None);
        }
        let object = match self.info.is_static {
            true => {
                let class = self.b.world.class_object(self.info.holder);
                self.b.constant(Constant::Object(class.ok_or(Bailout::Unsupported("static synchronized methods"))?))
            }
            false => arguments[0],
        };
        self.lock(object);
        Ok(Some(object))
    }

    fn parameters(&mut self) -> Vec<NodeId> {
        let parameter = |(index, (_, ty)): (u32, (JavaKind, Type))| {
            (Op::Parameter { index, kind: ty.kind().expect("no void parameter") }, ty)
        };
        let parameters = (0..).zip(argument_types(self.method, self.info, self.b.world)).map(parameter);
        parameters.map(|(op, ty)| self.b.pure_typed(op, &[NodeId::START], ty)).collect()
    }

    fn enter_root(&mut self) -> Result<(), Bailout> {
        let arguments = self.parameters();
        if self.enter(&arguments)?.is_none() {
            let state = self.state_after();
            self.b.graph.set_input(NodeId::START, 0, state);
        }
        Ok(())
    }

    /// Builds the method itself as its intrinsic, in the place of bytecode that misleads.
    fn parse_as_intrinsic(&mut self) -> Result<(), Bailout> {
        let mut call = Call::new(self.parameters().into(), self.info.signature.result, true);
        if !matches!(self.try_intrinsic(self.method, self.info, &mut call), Ok(true)) {
            return Err(Bailout::Unsupported("this intrinsic"));
        }
        self.returns = call.results;
        Ok(())
    }

    /// Copies the interpreter's live locals and its locks out of the OSR buffer, which the collector cannot see.
    fn enter_loop(&mut self) -> Result<(), Bailout> {
        let (lowering, max_locals) = (self.shared.lowering, self.code.max_locals);
        let buffer = self.b.pure(Op::Parameter { index: 0, kind: Kind::Long }, &[NodeId::START]);
        self.frame = Frame::with_arguments(max_locals, std::iter::empty());
        for (local, kind) in self.flow.entry_locals(self.code) {
            let access = Access::raw(kind, lowering.osr_local_offset(local, kind, max_locals));
            self.frame.locals[usize::from(local)] = self.b.load(access, buffer, None);
        }
        // Nothing is assumed of a reference but what holds of an argument that was never changed.
        let mut local = 0;
        for (kind, ty) in argument_types(self.method, self.info, self.b.world) {
            if self.frame.locals[local] != NodeId::NONE && !self.flow.is_ever_written(local) {
                self.b.narrow(self.frame.locals[local], &ty);
            }
            local += kind.slots();
        }

        let depth = self.flow.monitors.depths[self.flow.entry_source()];
        let locks = depth.ok_or(Bailout::OsrDeclined("only errors of the VM lead to it"))?
            + u32::from(self.info.is_synchronized);
        self.b.graph.lock_slots = locks;
        for lock in 0..locks {
            let object = self.b.load(
                Access::raw(JavaKind::Reference, lowering.osr_lock_offset(lock, locks, max_locals)),
                buffer,
                None,
            );
            self.b.narrow(object, &Type::Ref(RefType::NON_NULL));
            self.frame.locks.push(object);
        }
        lowering.release_osr_buffer(self.b, buffer);
        let state = self.state(self.bci, Resume::Execute);
        self.b.append(Op::Checkpoint, &[state]);
        Ok(())
    }
}
