//! The write barrier of a generational collector.

use super::ReferenceStore;
use crate::host::{JavaKind, Kind};
use crate::ir::{Access, Builder, Op};

/// A byte for each card of the heap, which is set after a reference is stored there.
#[derive(Clone, Copy, Debug)]
pub struct CardTable {
    /// The card of an address is the byte at `base + (address >> shift)`.
    pub base: u64,
    /// See `base`.
    pub shift: u8,
    /// What marks a card as dirty.
    pub dirty: u8,
}

impl CardTable {
    /// Marks the card of the field or element. This suits [`Lowering::after_store`](super::Lowering::after_store).
    pub fn mark(&self, builder: &mut Builder<'_>, store: ReferenceStore) {
        let mut address = builder.append(Op::AddressOf, &[store.object]);
        if let Some(index) = store.index {
            let index = if builder.graph.kind(index) == Kind::Int { builder.zero_extend(index) } else { index };
            let distance = builder.with_constant(Op::Shl, index, store.layout.shift.into());
            address = builder.pure(Op::Add, &[address, distance]);
        }
        let address = builder.with_constant(Op::Add, address, store.layout.offset.into());
        let card = builder.with_constant(Op::Ushr, address, self.shift.into());
        let (table, dirty) = (builder.long(self.base as i64), builder.int((self.dirty as i8).into()));
        builder.store(Access::raw(JavaKind::Byte, 0), table, Some(card), dirty);
    }
}
