//! Allocation from the thread's buffer, whose memory is dirty.

use std::sync::Arc;

use seaway::asm::Code::*;
use seaway::asm::{Assembler, Condition, address};
use seaway::host::{ClassId, JavaKind, Kind, Reg};
use seaway::ir::{Access, Builder, HelperEffect, NodeId, Op, Sequence, SequenceRegisters};
use seaway::lowering::{ArrayRange, BumpAllocation, ObjectSize};

use super::Lowerer;
use super::helper;
use crate::vm::copy_lengths;

/// Up to this size, an object is cleared by single stores.
const UNROLLED_BYTES: i64 = 96;

/// What a new object holds past its header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    Cleared,
    /// Anything. References must be written before the next safepoint.
    Uncleared,
}

/// Clears from its first input up to its second, 32 bytes at a time. The VM keeps more than that spare after a buffer.
#[derive(Debug)]
struct Clear;

impl Sequence for Clear {
    fn name(&self) -> &str {
        "clear"
    }

    fn result(&self) -> Option<Kind> {
        None
    }

    fn temporaries(&self) -> usize {
        1
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let (cursor, zero) = (registers.temporaries[0], Reg::SCRATCH);
        asm.op2(Mov_r64_rm64, cursor, registers.inputs[0]);
        asm.op2(Xorps_xmm_xmmm128, zero, zero);
        let next = asm.here();
        [0, 16].into_iter().for_each(|offset| asm.op2(Movups_xmmm128_xmm, address(cursor, None, offset), zero));
        asm.op2(Add_rm64_imm8, cursor, 32);
        asm.op2(Cmp_r64_rm64, cursor, registers.inputs[1]);
        asm.jump_if(Condition::Below, next);
    }
}

impl Lowerer<'_> {
    pub(super) fn allocate_instance(&self, b: &mut Builder<'_>, word: NodeId, class: ClassId) -> NodeId {
        match self.layout(class).instance_size {
            Some(size) => self.bump(b, word, ObjectSize::Fixed(size), None, Contents::Cleared),
            None => self.allocate_slowly(b, word, None),
        }
    }

    /// An instance that takes `size` bytes, which is an int.
    pub(super) fn allocate_uncleared_instance(&self, b: &mut Builder<'_>, word: NodeId, size: NodeId) -> NodeId {
        let size = ObjectSize::Computed(b.zero_extend(size));
        self.bump(b, word, size, None, Contents::Uncleared)
    }

    pub(super) fn allocate_array(
        &self,
        b: &mut Builder<'_>,
        word: NodeId,
        element: JavaKind,
        length: NodeId,
        contents: Contents,
    ) -> NodeId {
        let size = ObjectSize::Array {
            header: self.element_offset(element) as u32,
            shift: self.element_shift(element),
            length,
        };
        self.bump(b, word, size, Some(length), contents)
    }

    /// An array of any kind. Its class's layout has the shift of an element at the bottom, and the size of the header.
    pub(super) fn allocate_any_array(&self, b: &mut Builder<'_>, word: NodeId, length: NodeId) -> NodeId {
        let record = self.class_record(b, word);
        let layout = b.read(Access::immutable(JavaKind::Int, self.config.class_layout), record, None);
        let header = b.with_constant(Op::Ushr, layout, self.config.layout_header_shift.into());
        let header = b.with_constant(Op::And, header, 0xff);
        let [header, count] = [header, length].map(|int| b.zero_extend(int));
        let elements = b.pure(Op::Shl, &[count, layout]);
        let size = ObjectSize::Computed(b.pure(Op::Add, &[elements, header]));
        self.bump(b, word, size, Some(length), Contents::Cleared)
    }

    fn allocate_slowly(&self, b: &mut Builder<'_>, word: NodeId, length: Option<NodeId>) -> NodeId {
        let (name, stub) = if length.is_some() {
            ("new_array", self.stubs.new_array)
        } else {
            ("new_instance", self.stubs.new_instance)
        };
        let arguments: Vec<_> = [self.class_record(b, word)].into_iter().chain(length).collect();
        b.call_allocator(&helper(name, stub, HelperEffect::Safepoint, Some(Kind::Ref)), &arguments)
    }

    pub(super) fn allocate_nested_arrays(&self, b: &mut Builder<'_>, class: ClassId, lengths: NodeId) -> NodeId {
        let (word, count, start) = (b.pure(Op::ClassConst(class), &[]), b.pure(Op::ArrayLength, &[lengths]), b.int(0));
        let first = self.element_address(b, JavaKind::Int, ArrayRange { array: lengths, start });
        let copy = b.call_helper(
            &helper(
                "copy_lengths",
                self.address("copy_lengths", copy_lengths as *const ()),
                HelperEffect::Leaf,
                Some(Kind::Long),
            ),
            &[first, count],
        );
        let record = self.class_record(b, word);
        b.call_allocator(
            &helper("new_multi_array", self.stubs.new_multi_array, HelperEffect::Safepoint, Some(Kind::Ref)),
            &[record, count, copy],
        )
    }

    fn bump(
        &self,
        b: &mut Builder<'_>,
        word: NodeId,
        size: ObjectSize,
        length: Option<NodeId>,
        contents: Contents,
    ) -> NodeId {
        let config = self.config;
        let bytes = size.rounded(b);
        let initialize = |b: &mut Builder<'_>, start: NodeId| {
            let header = match b.graph.op(word) {
                _ if !config.has_compact_headers => b.long(config.unlocked_bit.into()),
                Op::ClassConst(class) => b.long(self.layout(class).prototype_header),
                _ => {
                    let record = self.class_record(b, word);
                    b.read(Access::immutable(JavaKind::Long, config.prototype_header), record, None)
                }
            };
            b.store(Access::raw(JavaKind::Long, 0), start, None, header);
            let is_cleared = contents == Contents::Cleared;
            if let Some(bytes) = b.graph.integer(bytes).filter(|&bytes| is_cleared && bytes <= UNROLLED_BYTES) {
                let (zero, is_second_word_set) = (b.long(0), length.is_some() && !config.has_compact_headers);
                (if is_second_word_set { 16 } else { 8 }..bytes as i32)
                    .step_by(8)
                    .for_each(|offset| _ = b.store(Access::raw(JavaKind::Long, offset), start, None, zero));
            } else if is_cleared {
                let range = [b.with_constant(Op::Add, start, 8), b.pure(Op::Add, &[start, bytes])];
                b.sequence(Arc::new(Clear), &range);
            }
            if !config.has_compact_headers {
                b.store(Access::raw(JavaKind::Int, config.object_class), start, None, word);
            }
            length.inspect(|&length| _ = b.store(Access::raw(JavaKind::Int, config.array_length), start, None, length));
        };
        BumpAllocation { top_offset: config.allocation_top, end_offset: config.allocation_end }.allocate(
            b,
            size,
            initialize,
            |b| self.allocate_slowly(b, word, length),
        )
    }
}
