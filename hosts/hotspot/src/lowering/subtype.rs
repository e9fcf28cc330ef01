//! Subtype tests: a display for classes, and a list with a bitmap for interfaces and deep classes.

use std::sync::Arc;

use seaway::asm::Code::*;
use seaway::asm::{Assembler, Condition, address, sized};
use seaway::host::{JavaKind, Kind};
use seaway::ir::{Access, Builder, Cond, NodeId, Op, Sequence, SequenceRegisters};

use super::Lowerer;
use crate::vm::Config;

/// Whether the class of its first record is a subtype of that of its second.
#[derive(Debug)]
struct Search {
    /// The target's bit in the bitmap, if it is known to be a secondary supertype.
    hash_slot: Option<u8>,
    config: &'static Config,
}

impl Sequence for Search {
    fn name(&self) -> &str {
        "subtype_search"
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Int)
    }

    fn temporaries(&self) -> usize {
        1
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let (&[class, target], &[list], Some(count)) = (registers.inputs, registers.temporaries, registers.result)
        else {
            unreachable!("the registers are those asked for");
        };
        let (config, [yes, no, done]) = (self.config, [(); 3].map(|()| asm.label()));
        let search_list = |asm: &mut Assembler| {
            asm.op2(Cmp_r64_rm64, class, target);
            asm.jump_if(Condition::Equal, yes);
            if let Some(slot) = self.hash_slot {
                asm.op2(
                    Test_rm8_imm8,
                    address(class, None, config.secondary_bitmap + i32::from(slot / 8)),
                    i32::from((1u8 << (slot % 8)) as i8),
                );
                asm.jump_if(Condition::Equal, no);
            }
            asm.op2(Mov_r64_rm64, list, address(class, None, config.secondary_supers));
            asm.op2(Mov_r32_rm32, sized(count, 4), address(list, None, config.class_array_length));
            let next = asm.here();
            asm.op2(Sub_rm32_imm8, sized(count, 4), 1);
            asm.jump_if(Condition::Below, no);
            asm.op2(Cmp_r64_rm64, target, address(list, Some((count, 3)), config.class_array_data));
            asm.jump_if(Condition::NotEqual, next);
            asm.bind(yes);
            asm.load_immediate(count, 1);
            asm.jump(done);
            asm.bind(no);
            asm.load_immediate(count, 0);
        };
        if self.hash_slot.is_some() {
            search_list(asm);
        } else {
            let secondary = asm.out_of_line(|asm| {
                let start = asm.here();
                search_list(asm);
                asm.jump(done);
                start
            });
            asm.op2(Mov_r32_rm32, sized(list, 4), address(target, None, config.super_check_offset));
            asm.op2(Cmp_rm32_imm32, sized(list, 4), config.secondary_cache);
            asm.jump_if(Condition::Equal, secondary);
            asm.op2(Xor_r32_rm32, sized(count, 4), sized(count, 4));
            asm.op2(Cmp_r64_rm64, target, address(class, Some((list, 0)), 0));
            asm.op1(Sete_rm8, sized(count, 1));
        }
        asm.bind(done);
    }
}

impl Lowerer<'_> {
    pub(super) fn test_subtype(&self, b: &mut Builder<'_>, class: NodeId, target: NodeId) -> NodeId {
        let known = if let Op::ClassConst(target) = b.graph.op(target) { Some(self.layout(target)) } else { None };
        let records = [class, target].map(|word| self.class_record(b, word));
        if let Some(offset) = known.and_then(|target| target.display_offset) {
            let supertype = b.read(Access::immutable(JavaKind::Long, offset), records[0], None);
            return b.compare(Cond::Eq, supertype, records[1]);
        }
        b.pure_sequence(
            Arc::new(Search { hash_slot: known.map(|target| target.hash_slot), config: self.config }),
            &records,
        )
    }
}
