//! Subtype tests by a display of supertypes.

use std::sync::Arc;

use crate::asm::{Assembler, Code, Condition, address, sized};
use crate::host::{JavaKind, Kind};
use crate::ir::{Access, Builder, Cond, NodeId, Sequence, SequenceRegisters};

/// The layout of class records that hold a display: a table of fixed size with the class word of the supertype at each
/// depth, or 0. Interfaces and deeper classes are *secondary*, and stand in a list instead. No class word is 0.
#[derive(Clone, Copy, Debug)]
pub struct SupertypeDisplay {
    /// A class's record lies at this address plus its class word.
    pub records: u64,
    /// The offset in a record of a 32-bit number: the offset at which the records of all subtypes hold this class's
    /// word, or 0 if it is secondary.
    pub display_slot_offset: i32,
    /// The offset in a record of the address of its secondary supertypes: class words, ending in 0.
    pub secondaries_offset: i32,
}

impl SupertypeDisplay {
    /// The address of the record of the class with this word.
    pub fn record(&self, builder: &mut Builder<'_>, class: NodeId) -> NodeId {
        let word = builder.zero_extend(class);
        builder.with_constant(crate::ir::Op::Add, word, self.records as i64)
    }

    /// Builds [`Lowering::subtype_test`](super::Lowering::subtype_test). `display_slot` is that of `target`, if it is a
    /// constant and not secondary.
    pub fn test(&self, builder: &mut Builder<'_>, class: NodeId, target: NodeId, display_slot: Option<i32>) -> NodeId {
        let record = self.record(builder, class);
        if let Some(offset) = display_slot {
            let supertype = builder.read(Access::immutable(JavaKind::Int, offset), record, None);
            return builder.compare(Cond::Eq, supertype, target);
        }
        let target_record = self.record(builder, target);
        builder.pure_sequence(Arc::new(*self), &[record, target_record, target])
    }
}

impl Sequence for SupertypeDisplay {
    fn name(&self) -> &str {
        "subtype_test"
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Int)
    }

    fn temporaries(&self) -> usize {
        1
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let (&[record, target_record, target], &[cursor], Some(result)) =
            (registers.inputs, registers.temporaries, registers.result)
        else {
            unreachable!("the registers are those that `test` asks for");
        };
        let (target, answer) = (sized(target, 4), sized(result, 4));
        let (secondary, done) = (asm.label(), asm.label());
        asm.op2(Code::Mov_r32_imm32, answer, 1);
        asm.op2(Code::Cmp_r64_rm64, record, target_record);
        asm.jump_if(Condition::Equal, done);
        asm.op2(Code::Mov_r32_rm32, sized(cursor, 4), address(target_record, None, self.display_slot_offset));
        asm.op2(Code::Test_rm64_r64, cursor, cursor);
        asm.jump_if(Condition::Equal, secondary);
        asm.op2(Code::Cmp_r32_rm32, target, address(record, Some((cursor, 0)), 0));
        asm.op1(Code::Sete_rm8, sized(result, 1));
        asm.jump(done);

        asm.bind(secondary);
        asm.op2(Code::Mov_r64_rm64, cursor, address(record, None, self.secondaries_offset));
        let next = asm.here();
        asm.op2(Code::Cmp_r32_rm32, target, address(cursor, None, 0));
        asm.jump_if(Condition::Equal, done);
        asm.op2(Code::Add_rm64_imm8, cursor, 4);
        asm.op2(Code::Cmp_rm32_imm8, address(cursor, None, -4), 0);
        asm.jump_if(Condition::NotEqual, next);
        asm.op2(Code::Xor_r32_rm32, answer, answer);
        asm.bind(done);
    }
}
