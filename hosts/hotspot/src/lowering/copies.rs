//! Copies of array elements, and the builtins that make a new array or object out of a copy.

use std::sync::Arc;

use seaway::asm::Code::*;
use seaway::asm::{Assembler, Condition, address, sized};
use seaway::host::{ClassId, JavaKind, Kind, Reg, RegSet};
use seaway::ir::{
    Access, Builder, Cond, HelperEffect, NodeId, Op, Probability, RefType, Sequence, SequenceRegisters, Type,
};
use seaway::lowering::{ArrayFilling, ArrayRange};

use super::allocation::Contents;
use super::builtins::{bet, bet_non_null, may_bet, type_of};
use super::{Lowerer, helper};
use crate::kernels;

/// Up to this many bytes are copied without a call.
const SHORT_BYTES: i64 = 64;
/// An object with more fields than this is cloned as a block of memory.
const MAX_CLONED_FIELDS: usize = 32;
const VECTORS: [Reg; 4] = [Reg::SCRATCH, Reg::xmm(14), Reg::xmm(13), Reg::xmm(12)];

/// Copies a piece from each end of the range, and loads all before it stores. Its inputs are the two addresses and the
/// number of bytes, which is a multiple of `unit` from `least` to `most`.
#[derive(Debug)]
struct ShortCopy {
    least: i32,
    most: i32,
    unit: i32,
}

impl Sequence for ShortCopy {
    fn name(&self) -> &str {
        "short_copy"
    }

    fn result(&self) -> Option<Kind> {
        None
    }

    fn temporaries(&self) -> usize {
        2
    }

    fn clobbers(&self) -> RegSet {
        RegSet::of(&VECTORS[1..])
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let &[from, to, bytes] = registers.inputs else { unreachable!("the registers are those asked for") };
        let done = asm.label();
        for width in [32, 16, 8, 4, 2, 1].into_iter().filter(|width| (self.unit..=self.most).contains(width)) {
            let narrower = asm.label();
            if self.least < width {
                asm.op2(Cmp_rm32_imm8, sized(bytes, 4), width);
                asm.jump_if(Condition::Below, narrower);
            }
            let (load, store) = match width {
                1 => (Movzx_r32_rm8, Mov_rm8_r8),
                2 => (Movzx_r32_rm16, Mov_rm16_r16),
                4 => (Mov_r32_rm32, Mov_rm32_r32),
                8 => (Mov_r64_rm64, Mov_rm64_r64),
                _ => (Movups_xmm_xmmm128, Movups_xmmm128_xmm),
            };
            let ends = [(None, 0), (Some((bytes, 0)), -width)];
            let ends = &ends[..if width == self.unit || width == self.most { 1 } else { 2 }];
            let places = ends.iter().flat_map(|&(index, at)| (at..at + width).step_by(16).map(move |at| (index, at)));
            let moves = places.zip(if width < 16 { registers.temporaries } else { &VECTORS });
            for ((index, at), &held) in moves.clone() {
                asm.op2(load, sized(held, width.max(4) as u32), address(from, index, at));
            }
            for ((index, at), &held) in moves {
                asm.op2(store, address(to, index, at), sized(held, width as u32));
            }
            if self.least >= width {
                break;
            }
            if width > self.unit {
                asm.jump(done);
            }
            asm.bind(narrower);
        }
        asm.bind(done);
    }
}

/// Builds the ways of a branch that can be taken, and merges them.
fn either(
    b: &mut Builder<'_>,
    condition: NodeId,
    when_true: impl FnOnce(&mut Builder<'_>),
    when_false: impl FnOnce(&mut Builder<'_>),
) {
    match b.graph.ty(condition).truth() {
        Some(true) => when_true(b),
        Some(false) => when_false(b),
        None => {
            let other_way = b.branch(condition, Probability::new(0.7));
            when_true(b);
            let true_end = std::mem::replace(&mut b.control, other_way);
            when_false(b);
            b.merge(&[true_end, b.control]);
        }
    }
}

impl ArrayFilling for Lowerer<'_> {
    fn allocate_uncleared(&self, b: &mut Builder<'_>, class: ClassId, length: NodeId) -> NodeId {
        let element = b.world.class(class).shape.element_kind().expect("the class of an array");
        let word = b.pure(Op::ClassConst(class), &[]);
        self.allocate_array(b, word, element, length, Contents::Uncleared)
    }

    fn fill(
        &self,
        b: &mut Builder<'_>,
        element: JavaKind,
        from: ArrayRange,
        array: NodeId,
        count: NodeId,
        end: NodeId,
    ) {
        let start = b.int(0);
        let [from, to] = [from, ArrayRange { array, start }].map(|range| self.element_address(b, element, range));
        self.move_elements(b, element, from, to, count);
        let has_rest = b.compare(Cond::Lt, count, end);
        let clear_rest = |b: &mut Builder<'_>| {
            let rest = b.pure(Op::Sub, &[end, count]);
            let [copied, rest] = [count, rest].map(|count| self.bytes_of(b, element, count));
            let arguments = [b.pure(Op::Add, &[to, copied]), rest, b.long(0)];
            self.call_kernel(b, kernels::fill(), HelperEffect::HeapLeaf, None, &arguments);
        };
        either(b, has_rest, clear_rest, |_| {});
    }
}

impl Lowerer<'_> {
    /// Copies between addresses without barriers. The ranges may overlap.
    pub(super) fn move_elements(
        &self,
        b: &mut Builder<'_>,
        element: JavaKind,
        from: NodeId,
        to: NodeId,
        count: NodeId,
    ) {
        let (config, shift) = (self.config, self.element_shift(element));
        let bounds = b.graph.ty(count).as_int().map_or([0, SHORT_BYTES], |int| [int.low(), int.high()]);
        let [least, most] = bounds.map(|count| (count << shift).clamp(0, SHORT_BYTES) as i32);
        let is_short = b.with_constant(Op::Cmp(Cond::Lt), count, (SHORT_BYTES >> shift) + 1);
        let in_line = |b: &mut Builder<'_>| {
            let bytes = self.bytes_of(b, element, count);
            b.sequence(Arc::new(ShortCopy { least, most, unit: 1 << shift }), &[from, to, bytes]);
        };
        either(b, is_short, in_line, |b| {
            let stub = [config.copy_bytes, config.copy_shorts, config.copy_ints, config.copy_longs][usize::from(shift)];
            let count = b.zero_extend(count);
            b.call_helper(&helper("arraycopy", stub, HelperEffect::HeapLeaf, None), &[from, to, count]);
        });
    }

    /// A new array of `length` elements that starts with `count` of `from`. It has `class`, or else the class of those.
    fn copy_into_new(
        &self,
        b: &mut Builder<'_>,
        class: Option<ClassId>,
        element: JavaKind,
        from: ArrayRange,
        [count, length]: [NodeId; 2],
    ) -> NodeId {
        if let Some(class) = class {
            let (copy, start) = (b.append(Op::Allocate(class), &[NodeId::NONE, length]), b.int(0));
            let kind = Access::element(element).kind;
            b.append(Op::ArrayCopy(kind), &[NodeId::NONE, from.array, from.start, copy, start, count]);
            return copy;
        }
        let word = b.pure(Op::ClassOf, &[from.array]);
        let copy = self.allocate_array(b, word, element, length, Contents::Uncleared);
        self.fill(b, element, from, copy, count, length);
        Self::finished(b, copy, type_of(b, from.array))
    }

    /// An object that has just been filled, and has the class of a `model`.
    fn finished(b: &mut Builder<'_>, object: NodeId, model: RefType) -> NodeId {
        let fresh = b.append(Op::Fresh, &[object]);
        b.cast(fresh, Type::Ref(RefType { class: model.class, exact: model.exact, ..RefType::NON_NULL }))
    }

    /// `Arrays.copyOf` and `copyOfRange` of references, where every element is sure to fit.
    pub(super) fn copy_of(&self, b: &mut Builder<'_>, arguments: &[NodeId]) -> Option<NodeId> {
        may_bet(b)?;
        let (original, mirror) = (arguments[0], *arguments.last()?);
        let class = self.known_class(b, mirror);
        let fits = match (class, Self::word_of_mirror(b, mirror)) {
            (Some(class), _) => {
                b.world.class(class).shape.element_kind() == Some(JavaKind::Reference)
                    && type_of(b, original).is_instance_of(class, b.world) == Some(true)
            }
            (None, Some(word)) => {
                b.graph.op(word) == Op::ClassOf && b.graph.uncast(b.graph.input(word, 0)) == b.graph.uncast(original)
            }
            (None, None) => false,
        };
        if !fits {
            return None;
        }
        let array = bet_non_null(b, original);
        let (start, length) = match *arguments {
            [_, start, end, _] => (start, b.pure(Op::Sub, &[end, start])),
            _ => (b.int(0), arguments[1]),
        };
        let available = b.pure(Op::ArrayLength, &[array]);
        let available = b.pure(Op::Sub, &[available, start]);
        let signs = [available, length].into_iter().fold(start, |signs, term| b.pure(Op::Or, &[signs, term]));
        let is_negative = b.with_constant(Op::Cmp(Cond::Lt), signs, 0);
        bet(b, is_negative, false);
        let [available, length] = [available, length].map(|count| b.cast(count, Type::ints(0, i32::MAX)));
        let count = b.pure(Op::Min, &[available, length]);
        Some(self.copy_into_new(b, class, JavaKind::Reference, ArrayRange { array, start }, [count, length]))
    }

    pub(super) fn clone_of(&self, b: &mut Builder<'_>, object: NodeId) -> Option<NodeId> {
        let ty = type_of(b, object);
        if let Some(element) = ty.class.and_then(|class| b.world.class(class).shape.element_kind()) {
            let (length, start) = (b.pure(Op::ArrayLength, &[object]), b.int(0));
            let from = ArrayRange { array: object, start };
            return Some(self.copy_into_new(b, ty.exact_class(), element, from, [length; 2]));
        }
        ty.exact_class().and_then(|class| self.clone_fields(b, object, class)).or_else(|| self.clone_memory(b, object))
    }

    fn clone_fields(&self, b: &mut Builder<'_>, object: NodeId, class: ClassId) -> Option<NodeId> {
        let (layout, fields) = (self.layout(class), self.instance_fields(class));
        if !layout.is_cloneable
            || layout.instance_size.is_none()
            || layout.has_finalizer
            || fields.len() > MAX_CLONED_FIELDS
        {
            return None;
        }
        let copy = b.append(Op::Allocate(class), &[NodeId::NONE, NodeId::NONE]);
        for (field, kind) in fields {
            let access = Access::field(field, kind);
            let value = b.load(access, object, None);
            b.store(access, copy, None, value);
        }
        Some(copy)
    }

    /// Bets on a plain instance that can be cloned, and copies all of it past the mark word.
    fn clone_memory(&self, b: &mut Builder<'_>, object: NodeId) -> Option<NodeId> {
        may_bet(b)?;
        let (config, word) = (self.config, b.pure(Op::ClassOf, &[object]));
        let record = self.class_record(b, word);
        let flags = b.read(Access::immutable(JavaKind::Byte, config.class_flags), record, None);
        let flags = b.with_constant(Op::And, flags, (config.is_cloneable | config.has_finalizer).into());
        let is_cloneable = b.with_constant(Op::Cmp(Cond::Eq), flags, config.is_cloneable.into());
        bet(b, is_cloneable, true);
        let size = b.read(Access::immutable(JavaKind::Int, config.class_layout), record, None);
        let is_special = b.with_constant(Op::And, size, (i32::MIN | config.layout_slow_path).into());
        bet(b, is_special, false);

        let copy = self.allocate_uncleared_instance(b, word, size);
        let [from, to] = [object, copy].map(|object| {
            let start = b.append(Op::AddressOf, &[object]);
            b.with_constant(Op::Add, start, 8)
        });
        let words = b.with_constant(Op::Ushr, size, 3);
        let words = b.with_constant(Op::Sub, words, 1);
        self.move_elements(b, JavaKind::Long, from, to, words);
        Some(Self::finished(b, copy, type_of(b, object)))
    }

    /// A new array whose elements the caller writes before it reads them.
    pub(super) fn uncleared_array(&self, b: &mut Builder<'_>, class: ClassId, length: NodeId) -> NodeId {
        let array = self.allocate_uncleared(b, class, length);
        Self::finished(b, array, RefType::exactly(class))
    }
}
