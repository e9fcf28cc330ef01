//! `Unsafe`'s loads, stores and atomics.
//!
//! Such an access may alias any field or element, so all are ordered. That also keeps each a plain move, which is what
//! the VM can step over when mapped memory has gone.

use std::sync::Arc;

use seaway::asm::Code::*;
use seaway::asm::iced_x86::Instruction;
use seaway::asm::{Assembler, address, sized};
use seaway::host::{JavaKind, Kind, Reg, RegSet};
use seaway::ir::{Access, Builder, Cond, Fence, Layout, Location, NodeId, Op, Sequence, SequenceRegisters};
use seaway::lowering::ReferenceStore;
use serde::{Deserialize, Serialize};

use super::Lowerer;
use super::locked;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    Get,
    Put { is_volatile: bool },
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
        let operation = match (verb, kind) {
            ("get", _) => Self::Get,
            ("put", _) => Self::Put { is_volatile: mode == "Volatile" },
            ("compareAndSet" | "weakCompareAndSet", Int | Long | Reference) => Self::CompareAndSet,
            ("compareAndExchange", Int | Long | Reference) => Self::CompareAndExchange,
            ("getAndAdd", Int | Long) => Self::GetAndAdd,
            _ => return None,
        };
        matches!(mode, "" | "Volatile" | "Acquire" | "Release" | "Opaque" | "Plain" | "Unaligned")
            .then_some((operation, kind))
    }
}

/// Its inputs are the object, the offset, for a comparison the value expected, and the new value. It gives the old one.
#[derive(Debug)]
struct Atomic(Kind);

impl Sequence for Atomic {
    fn name(&self) -> &str {
        "atomic"
    }

    fn result(&self) -> Option<Kind> {
        Some(self.0)
    }

    fn clobbers(&self) -> RegSet {
        RegSet::of(&[Reg::RAX])
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let (inputs, is_wide) = (registers.inputs, self.0.is_wide());
        let sized = |register: Reg| sized(register, if is_wide { 8 } else { 4 });
        let [copy, compare_and_exchange, add] = if is_wide {
            [Mov_r64_rm64, Cmpxchg_rm64_r64, Xadd_rm64_r64]
        } else {
            [Mov_r32_rm32, Cmpxchg_rm32_r32, Xadd_rm32_r32]
        };
        let (code, operand) = inputs.get(3).map_or((add, Reg::RAX), |&new| (compare_and_exchange, new));
        asm.op2(copy, sized(Reg::RAX), sized(inputs[2]));
        locked(asm, Instruction::with2(code, address(inputs[0], Some((inputs[1], 0)), 0), sized(operand)));
        asm.op2(copy, sized(registers.result.expect("a result")), sized(Reg::RAX));
    }
}

impl Lowerer<'_> {
    pub(super) fn ordered_access(&self, kind: JavaKind, offset: i32) -> Access {
        let compressed = kind == JavaKind::Reference && self.config.compresses_references;
        Access { location: Location::Raw, kind, ordered: true, layout: Some(Layout { offset, shift: 0, compressed }) }
    }

    pub(super) fn decoded(b: &mut Builder<'_>, value: NodeId) -> NodeId {
        if b.graph.kind(value) == Kind::Narrow { b.pure(Op::Decode, &[value]) } else { value }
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
        let (object, offset, values) = (arguments[0], arguments[1], &arguments[2..]);
        // Memory may hold any byte where a boolean is read.
        let access = self.ordered_access(if kind == JavaKind::Boolean { JavaKind::Byte } else { kind }, 0);
        let as_stored = |b: &mut Builder<'_>, value: NodeId| match kind {
            _ if access.value_kind() == Kind::Narrow => b.pure(Op::Encode, &[value]),
            JavaKind::Boolean => b.narrowed(value, kind),
            _ => value,
        };
        let stored: Vec<_> = values.iter().map(|&value| as_stored(b, value)).collect();
        let layout = access.layout.unwrap_or_default();
        let store = values.last().filter(|_| kind == JavaKind::Reference).map(|&value| ReferenceStore {
            object,
            index: Some(offset),
            layout,
            value,
        });

        let result = match operation {
            Operation::Get => {
                let loaded = b.load(access, object, Some(offset));
                let value = Self::decoded(b, loaded);
                if kind == JavaKind::Reference {
                    // The offset may be that of a referent.
                    self.mark_value(b, value);
                }
                if kind != JavaKind::Boolean {
                    return value;
                }
                let is_zero = b.with_constant(Op::Cmp(Cond::Eq), value, 0);
                return b.with_constant(Op::Xor, is_zero, 1);
            }
            Operation::Put { .. } => {
                store.inspect(|&store| self.mark_old_value(b, store));
                b.store(access, object, Some(offset), stored[0]);
                NodeId::NONE
            }
            _ => {
                store.inspect(|_| self.mark_value(b, values[0]));
                b.append(Op::Fence(Fence::Compiler), &[]);
                let old = b.sequence(Arc::new(Atomic(access.value_kind())), &[&[object, offset], &stored[..]].concat());
                b.append(Op::Fence(Fence::Compiler), &[]);
                if operation == Operation::CompareAndSet {
                    b.compare(Cond::Eq, old, stored[0])
                } else {
                    Self::decoded(b, old)
                }
            }
        };
        store.inspect(|&store| self.mark_card(b, store));
        if operation == (Operation::Put { is_volatile: true }) {
            b.append(Op::Fence(Fence::StoreLoad), &[]);
        }
        result
    }
}
