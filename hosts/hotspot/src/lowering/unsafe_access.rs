//! `Unsafe`'s loads, stores and atomics.
//!
//! A plain access to a known field, to an array or outside the heap has the alias class of that. Any other may alias
//! anything, and is ordered. Where mapped memory may have gone, each is a plain move, which the VM can step over.

use std::sync::Arc;

use seaway::asm::Code::*;
use seaway::asm::iced_x86::Instruction;
use seaway::asm::{Assembler, address, sized};
use seaway::host::{JavaKind, Kind, Reg, RegSet};
use seaway::ir::{Access, Builder, Cond, Fence, Layout, Location, NodeId, Nullness, Op, Sequence, SequenceRegisters};
use seaway::lowering::ReferenceStore;
use serde::{Deserialize, Serialize};

use super::Lowerer;
use super::builtins::{bet_non_null, may_bet, type_of};
use super::{locked, operand_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mode {
    Plain,
    /// Opaque, acquire or release, which need no instruction.
    Ordered,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    Get(Mode),
    Put(Mode),
    GetAndSet,
    CompareAndSet,
    CompareAndExchange,
    GetAndAdd,
}

impl Operation {
    /// The operation and kind of the method of `Unsafe` with this name, which takes an object and an offset.
    pub fn parse(name: &str) -> Option<(Self, JavaKind)> {
        use JavaKind::*;
        let kinds = [
            ("Boolean", Boolean),
            ("Byte", Byte),
            ("Char", Char),
            ("Short", Short),
            ("Int", Int),
            ("Long", Long),
            ("Float", Float),
            ("Double", Double),
            ("Reference", Reference),
        ];
        let ((verb, mode), kind) = kinds.into_iter().find_map(|(word, kind)| Some((name.split_once(word)?, kind)))?;
        let mode = match mode {
            "" | "Plain" | "Unaligned" => Mode::Plain,
            "Acquire" | "Release" | "Opaque" => Mode::Ordered,
            "Volatile" => Mode::Volatile,
            _ => return None,
        };
        let operation = match (verb, kind) {
            ("get", _) => Self::Get(mode),
            ("put", _) => Self::Put(mode),
            (_, Boolean | Char | Float | Double) => return None,
            ("compareAndSet" | "weakCompareAndSet", _) => Self::CompareAndSet,
            ("compareAndExchange", _) => Self::CompareAndExchange,
            ("getAndSet", _) => Self::GetAndSet,
            ("getAndAdd", _) => Self::GetAndAdd,
            _ => return None,
        };
        Some((operation, kind))
    }
}

/// Its inputs are the object, the offset, for a comparison the value expected, and the new value. It gives the old one,
/// whose upper bits are undefined if it is narrower than an int.
#[derive(Debug)]
struct Atomic {
    operation: Operation,
    kind: Kind,
    bytes: u32,
}

impl Sequence for Atomic {
    fn name(&self) -> &str {
        "atomic"
    }

    fn result(&self) -> Option<Kind> {
        Some(self.kind)
    }

    fn clobbers(&self) -> RegSet {
        RegSet::of(&[Reg::RAX])
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let codes = match self.operation {
            Operation::GetAndSet => [Xchg_rm8_r8, Xchg_rm16_r16, Xchg_rm32_r32, Xchg_rm64_r64],
            Operation::GetAndAdd => [Xadd_rm8_r8, Xadd_rm16_r16, Xadd_rm32_r32, Xadd_rm64_r64],
            _ => [Cmpxchg_rm8_r8, Cmpxchg_rm16_r16, Cmpxchg_rm32_r32, Cmpxchg_rm64_r64],
        };
        let (inputs, code) = (registers.inputs, codes[self.bytes.ilog2() as usize]);
        let (copy, width) = if self.kind.is_wide() { (Mov_r64_rm64, 8) } else { (Mov_r32_rm32, 4) };
        let (place, operand) =
            (address(inputs[0], Some((inputs[1], 0)), 0), sized(*inputs.get(3).unwrap_or(&Reg::RAX), self.bytes));
        asm.op2(copy, sized(Reg::RAX, width), sized(inputs[2], width));
        if self.operation == Operation::GetAndSet {
            asm.op2(code, place, operand);
        } else {
            locked(asm, Instruction::with2(code, place, operand));
        }
        asm.op2(copy, sized(registers.result.expect("a result"), width), sized(Reg::RAX, width));
    }
}

/// An access, its base and its index.
pub(super) type Place = (Access, NodeId, Option<NodeId>);

impl Lowerer<'_> {
    pub(super) fn ordered_access(&self, kind: JavaKind, offset: i32) -> Access {
        let compressed = kind == JavaKind::Reference && self.config.compresses_references;
        Access {
            location: Location::Raw,
            kind,
            lanes: 0,
            ordered: true,
            layout: Some(Layout { offset, shift: 0, compressed }),
        }
    }

    pub(super) fn decoded(b: &mut Builder<'_>, value: NodeId) -> NodeId {
        if b.graph.kind(value) == Kind::Narrow { b.pure(Op::Decode, &[value]) } else { value }
    }

    pub(super) fn encoded(b: &mut Builder<'_>, access: Access, value: NodeId) -> NodeId {
        if access.value_kind() == Kind::Narrow { b.pure(Op::Encode, &[value]) } else { value }
    }

    /// The index of the element at `offset`, if that is a constant or is computed from an int as usual.
    fn index_at(&self, b: &mut Builder<'_>, element: JavaKind, offset: NodeId) -> Option<NodeId> {
        let (first, shift) = (i64::from(self.element_offset(element)), i64::from(self.element_shift(element)));
        if let Some(distance) = b.graph.integer(offset).and_then(|offset| offset.checked_sub(first)) {
            let index = i32::try_from(distance >> shift).ok().filter(|&index| index >= 0)?;
            return (i64::from(index) << shift == distance).then(|| b.int(index));
        }
        let index = operand_of(b, operand_of(b, offset, Op::Add, first)?, Op::Shl, shift)?;
        let index = (b.graph.op(index) == Op::Convert(Kind::Long)).then(|| b.graph.input(index, 0))?;
        (b.graph.kind(index) == Kind::Int).then_some(index)
    }

    /// Where a plain access goes, if enough is known to give it an alias class.
    pub(super) fn plain_place(
        &self,
        b: &mut Builder<'_>,
        kind: JavaKind,
        object: NodeId,
        offset: NodeId,
    ) -> Option<Place> {
        let ty = type_of(b, object);
        match ty.nullness {
            Nullness::Always => return (kind != JavaKind::Reference).then(|| (Access::raw(kind, 0), offset, None)),
            Nullness::Maybe => may_bet(b)?,
            Nullness::Never => {}
        }
        let (access, index) = match b.world.class(ty.class?).shape.element_kind().map(Access::element) {
            Some(access) => match (access.kind == kind).then(|| self.index_at(b, kind, offset)).flatten() {
                Some(index) => (access, Some(index)),
                None if [kind, access.kind].contains(&JavaKind::Reference) => return None,
                None => (Access { kind, layout: Some(Layout::default()), ..access }, Some(offset)),
            },
            None => {
                let field = self.field_at(ty.class?, b.graph.integer(offset)?.try_into().ok()?);
                (field.filter(|field| field.1 == kind).map(|(field, _)| Access::field(field, kind))?, None)
            }
        };
        Some((access, bet_non_null(b, object), index))
    }

    /// `arguments` are those after the receiver.
    pub(super) fn access_unsafely(
        &self,
        b: &mut Builder<'_>,
        operation: Operation,
        kind: JavaKind,
        arguments: &[NodeId],
    ) -> NodeId {
        self.has_unsafe_access.set(true);
        let (object, offset) = (arguments[0], arguments[1]);
        // Memory may hold any byte where a boolean is read.
        let held = if kind == JavaKind::Boolean { JavaKind::Byte } else { kind };
        let is_plain = matches!(operation, Operation::Get(Mode::Plain) | Operation::Put(Mode::Plain));
        let plain = is_plain.then(|| self.plain_place(b, held, object, offset)).flatten();
        let (access, base, index) = plain.unwrap_or((self.ordered_access(held, 0), object, Some(offset)));
        // An ordinary access gets its barriers from the compiler.
        let needs_barriers = kind == JavaKind::Reference && plain.is_none();
        let values: Vec<_> = arguments[2..].iter().map(|&value| b.narrowed(value, kind)).collect();
        let stored: Vec<_> = values.iter().map(|&value| Self::encoded(b, access, value)).collect();
        let layout = access.layout.unwrap_or_default();
        let store =
            values.last().filter(|_| needs_barriers).map(|&value| ReferenceStore { object, index, layout, value });

        let result = match operation {
            Operation::Get(_) => {
                let pin = if index.is_some() { b.control } else { NodeId::NONE };
                let loaded = b.append(Op::Load(access), &[pin, base, index.unwrap_or(NodeId::NONE)]);
                let value = Self::decoded(b, loaded);
                if needs_barriers {
                    // The offset may be that of a referent.
                    self.mark_value(b, value);
                }
                if kind != JavaKind::Boolean {
                    return value;
                }
                let is_zero = b.with_constant(Op::Cmp(Cond::Eq), value, 0);
                return b.with_constant(Op::Xor, is_zero, 1);
            }
            Operation::Put(_) => {
                store.inspect(|&store| self.mark_old_value(b, store));
                b.store(access, base, index, stored[0]);
                NodeId::NONE
            }
            _ => {
                let (value_kind, reference_bytes) = (access.value_kind(), if layout.compressed { 4 } else { 8 });
                let atomic = Atomic { operation, kind: value_kind, bytes: kind.bytes(reference_bytes) };
                b.append(Op::Fence(Fence::Compiler), &[]);
                let old = b.sequence(Arc::new(atomic), &[&[object, offset], &stored[..]].concat());
                b.append(Op::Fence(Fence::Compiler), &[]);
                let old = b.narrowed(old, kind);
                if operation == Operation::CompareAndSet {
                    store.inspect(|_| self.mark_value(b, values[0]));
                    b.compare(Cond::Eq, old, stored[0])
                } else {
                    let old = Self::decoded(b, old);
                    store.inspect(|_| self.mark_value(b, old));
                    old
                }
            }
        };
        store.inspect(|&store| self.mark_card(b, store));
        if operation == Operation::Put(Mode::Volatile) {
            b.append(Op::Fence(Fence::StoreLoad), &[]);
        }
        result
    }
}
