//! Loads, stores and compressed references.

use super::Matcher;
use super::arithmetic::Alu;
use crate::asm::Code;
use crate::codegen::lir::{Arg, Form, bytes_of, move_codes};
use crate::host::{Bailout, JavaKind};
use crate::ir::{Access, NodeId, Nullness, Op, slot};

impl Matcher<'_> {
    pub(super) fn load(&mut self, access: Access) {
        let code = match access.kind {
            JavaKind::Boolean => Code::Movzx_r32_rm8,
            JavaKind::Byte => Code::Movsx_r32_rm8,
            JavaKind::Char => Code::Movzx_r32_rm16,
            JavaKind::Short => Code::Movsx_r32_rm16,
            _ => move_codes(access.value_kind()).0,
        };
        let source = self.memory(self.node);
        self.define(Form::Unary(code), &[source]);
    }

    pub(super) fn store(&mut self, access: Access) {
        let (value, kind) = (self.graph.input(self.node, slot::STORED), access.value_kind());
        let target = self.memory(self.node);
        if let Some((alu, operand)) = self.modification(access, value) {
            let (code, operand) = match self.small_integer(operand).map(Arg::Immediate) {
                Some(immediate) => (alu.with(immediate, kind), immediate),
                None => (alu.into_memory[usize::from(kind.is_wide())], self.register(operand)),
            };
            return self.finish(Form::Store(code), &[target, operand]);
        }
        let bytes = access.kind.bytes(bytes_of(kind).into());
        let (code, operand) = match (self.immediate(value), bytes) {
            (Some(Arg::Immediate(value)), 1) => (Code::Mov_rm8_imm8, Arg::Immediate((value as i8).into())),
            (_, 1) => (Code::Mov_rm8_r8, self.register_as(value, 1)),
            // A 16-bit immediate changes the length of the instruction, which stalls the decoder.
            (_, 2) => (Code::Mov_rm16_r16, self.register_as(value, 2)),
            (Some(immediate), 4) => (Code::Mov_rm32_imm32, immediate),
            (Some(immediate), _) => (Code::Mov_rm64_imm32, immediate),
            (None, _) => (move_codes(kind).1, self.register(value)),
        };
        self.finish(Form::Store(code), &[target, operand]);
    }

    /// The operation and operand with which the current store changes what is already there.
    fn modification(&self, access: Access, value: NodeId) -> Option<(Alu, NodeId)> {
        let (graph, op) = (self.graph, self.graph.op(value));
        let alu =
            Alu::of(op).filter(|_| matches!(access.kind, JavaKind::Int | JavaKind::Long) && self.is_foldable(value))?;
        let is_old_value = |node: NodeId| {
            let is_same = |slot: usize| {
                graph.input(node, slot).get().map(|input| self.source(input))
                    == graph.input(self.node, slot).get().map(|input| self.source(input))
            };
            [Op::Load(access), Op::Read(access)].contains(&graph.op(node))
                && is_same(slot::BASE)
                && is_same(slot::INDEX)
                && self.is_foldable_load(node)
        };
        let (x, y) = (graph.input(value, 0), graph.input(value, 1));
        if is_old_value(x) { Some((alu, y)) } else { (op.commutes() && is_old_value(y)).then_some((alu, x)) }
    }

    pub(super) fn convert_reference(&mut self, encodes: bool, reference: NodeId) -> Result<(), Bailout> {
        let compression = self.machine.compression.ok_or(Bailout::Unsupported("compressed references"))?;
        let may_be_null = self.graph.ty(reference).as_reference().is_none_or(|ty| ty.nullness != Nullness::Never);
        let operand = self.register(reference);
        self.define(
            if encodes { Form::Encode { compression, may_be_null } } else { Form::Decode { compression, may_be_null } },
            &[operand],
        );
        Ok(())
    }
}
