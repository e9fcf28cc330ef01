//! The write barriers: G1's two, and the card mark of Serial and Parallel.

use std::sync::Arc;

use seaway::asm::Code::*;
use seaway::asm::iced_x86::MemoryOperand;
use seaway::asm::{Assembler, Condition, Operand, address, sized};
use seaway::host::{Kind, Reg};
use seaway::ir::{Builder, Layout, NodeId, Sequence, SequenceRegisters};
use seaway::lowering::{CardTable, ReferenceStore};

use super::Lowerer;
use super::in_thread;
use crate::vm::Config;

#[derive(Clone, Copy, Debug)]
enum Barrier {
    /// While marking runs, has its one input marked.
    MarkValue,
    /// While marking runs, has the reference marked that is about to be overwritten. Its inputs are the place.
    MarkOldValue(Layout),
    /// Notes a reference from an old region to another. Its inputs are the value and the place.
    NoteCard(Layout),
}

#[derive(Debug)]
struct G1Barrier {
    barrier: Barrier,
    config: &'static Config,
    stub: u64,
}

/// The address of an object's field, or with an index of its element.
fn place(registers: &[Reg], layout: Layout) -> MemoryOperand {
    address(registers[0], registers.get(1).map(|&index| (index, layout.shift)), layout.offset)
}

impl Sequence for G1Barrier {
    fn name(&self) -> &str {
        if matches!(self.barrier, Barrier::NoteCard(_)) { "g1_after" } else { "g1_before" }
    }

    fn result(&self) -> Option<Kind> {
        None
    }

    fn temporaries(&self) -> usize {
        1
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let (config, inputs, item) = (self.config, registers.inputs, registers.temporaries[0]);
        let (slow, done) = (asm.label(), asm.label());
        if let Barrier::NoteCard(layout) = self.barrier {
            let (value, field) = (inputs[0], place(&inputs[1..], layout));
            asm.op2(Lea_r64_m, item, field);
            asm.op2(Xor_r64_rm64, item, value);
            asm.op2(Shr_rm64_imm8, item, config.region_shift);
            asm.jump_if(Condition::Equal, done);
            asm.op2(Test_rm64_r64, value, value);
            asm.jump_if(Condition::Equal, done);
            asm.op2(Lea_r64_m, item, field);
            asm.op2(Shr_rm64_imm8, item, i32::from(config.card_shift));
            let table = Operand::Data(asm.constant(config.card_table.into(), 8));
            asm.op2(Add_r64_rm64, item, table);
            asm.op2(Cmp_rm8_imm8, address(item, None, 0), config.young_card);
        } else {
            asm.op2(Cmp_rm8_imm8, in_thread(config.marking_active), 0);
        }
        asm.jump_if(Condition::NotEqual, slow);
        asm.bind(done);

        asm.out_of_line(|asm| {
            asm.bind(slow);
            match self.barrier {
                Barrier::NoteCard(_) => {}
                Barrier::MarkValue => asm.op2(Mov_r64_rm64, item, inputs[0]),
                Barrier::MarkOldValue(layout) if layout.compressed => {
                    asm.op2(Mov_r32_rm32, sized(item, 4), place(inputs, layout))
                }
                Barrier::MarkOldValue(layout) => asm.op2(Mov_r64_rm64, item, place(inputs, layout)),
            }
            asm.op2(Test_rm64_r64, item, item);
            asm.jump_if(Condition::Equal, done);
            if matches!(self.barrier, Barrier::MarkOldValue(layout) if layout.compressed) {
                asm.op2(Lea_r64_m, item, address(super::HEAP_BASE, Some((item, config.reference_shift)), 0));
            }
            asm.op1(Push_r64, item);
            asm.call_address(self.stub);
            asm.jump(done);
        });
    }
}

impl Lowerer<'_> {
    fn g1_barrier(&self, b: &mut Builder<'_>, barrier: Barrier, inputs: impl IntoIterator<Item = NodeId>) {
        let stub =
            if matches!(barrier, Barrier::NoteCard(_)) { self.stubs.enqueue_card } else { self.stubs.enqueue_marked };
        if self.config.uses_g1 {
            b.sequence(
                Arc::new(G1Barrier { barrier, config: self.config, stub }),
                &inputs.into_iter().collect::<Vec<_>>(),
            );
        }
    }

    /// Keeps alive an object that has been read from where the marker does not look, or is about to be overwritten.
    pub(super) fn mark_value(&self, b: &mut Builder<'_>, value: NodeId) {
        self.g1_barrier(b, Barrier::MarkValue, [value]);
    }

    pub(super) fn mark_old_value(&self, b: &mut Builder<'_>, store: ReferenceStore) {
        self.g1_barrier(b, Barrier::MarkOldValue(store.layout), [store.object].into_iter().chain(store.index));
    }

    pub(super) fn mark_card(&self, b: &mut Builder<'_>, store: ReferenceStore) {
        let config = self.config;
        self.g1_barrier(b, Barrier::NoteCard(store.layout), [store.value, store.object].into_iter().chain(store.index));
        if !config.uses_g1 {
            CardTable { base: config.card_table, shift: config.card_shift, dirty: config.dirty_card }.mark(b, store);
        }
    }
}
