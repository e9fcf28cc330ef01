//! The methods that make masks, or ask about them.

use seaway::host::Kind;
use seaway::ir::VectorOp::*;
use seaway::ir::{Boxed, Cond, NodeId, Op};

use super::{Call, Species};

/// The JDK's numbers for comparisons. Two more bits make one unsigned, and give its opposite.
const EQUAL: i64 = 0;
const GREATER: i64 = 1;
const LESS: i64 = 3;
const OPPOSITE: i64 = 4;
const UNSIGNED: i64 = 16;
/// Those for questions about a mask.
const ALL_TRUE: i64 = 2;
const ANY_TRUE: i64 = EQUAL | OPPOSITE;
const TRUE_COUNT: i64 = 20;
const FIRST_TRUE: i64 = 21;
const LAST_TRUE: i64 = 22;
const TO_LONG: i64 = 23;

impl Call<'_, '_> {
    pub(super) fn compare(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[number, class, masks, element, length, x, y, mask, _] = arguments else { return None };
        let (number, boxed @ Boxed { lanes, .. }) = (self.number(number)?, self.species([class, element, length])?);
        let (x, y, is_opposite) = (self.unbox(boxed, x)?, self.unbox(boxed, y)?, number & OPPOSITE != 0);
        let less = if number & UNSIGNED == 0 { Less } else { Below };
        let (op, [x, y]) = match number & !(OPPOSITE | UNSIGNED) {
            EQUAL => (Equal, [x, y]),
            GREATER => (less, [y, x]),
            LESS => (less, [x, y]),
            _ => return None,
        };
        let holds = match is_opposite {
            // NaN is neither less, nor greater or equal.
            true if op == Less && lanes.is_float() => self.v.op(LessOrEqual, lanes, &[y, x]),
            true => self.v.op(op, lanes, &[x, y]).and_then(|fails| self.v.op(MaskNot, lanes, &[fails])),
            false => self.v.op(op, lanes, &[x, y]),
        }?;
        let mask = self.mask(masks, lanes, mask)?;
        let both = self.v.op(MaskAnd, lanes, &[holds, mask])?;
        self.rebox(self.boxed(masks, lanes)?, both)
    }

    pub(super) fn blend(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, masks, element, length, x, y, mask, _] = arguments else { return None };
        let boxed = self.species([class, element, length])?;
        let operands = [self.mask(masks, boxed.lanes, mask)?, self.unbox(boxed, y)?, self.unbox(boxed, x)?];
        self.v.op(Blend, boxed.lanes, &operands).and_then(|vector| self.rebox(boxed, vector))
    }

    /// The bits of a mask, and those of one that always holds.
    pub(super) fn mask_bits(&mut self, species: Species, mask: NodeId) -> Option<(NodeId, i64)> {
        let boxed = self.species(species)?;
        let mask = self.unbox(boxed, mask)?;
        Some((self.v.op(ToBits, boxed.lanes, &[mask])?, boxed.lanes.all_bits()))
    }

    pub(super) fn test(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[number, class, element, length, mask, ..] = arguments else { return None };
        let (number, (bits, all)) = (self.number(number)?, self.mask_bits([class, element, length], mask)?);
        let b = &mut *self.v.b;
        match number {
            ALL_TRUE => Some(b.with_constant(Op::Cmp(Cond::Eq), bits, all)),
            ANY_TRUE => {
                let is_empty = b.with_constant(Op::Cmp(Cond::Eq), bits, 0);
                Some(b.with_constant(Op::Xor, is_empty, 1))
            }
            _ => None,
        }
    }

    pub(super) fn reduce_mask(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[number, class, element, length, mask, _] = arguments else { return None };
        let (number, (bits, all)) = (self.number(number)?, self.mask_bits([class, element, length], mask)?);
        let b = &mut *self.v.b;
        let answer = match number {
            TO_LONG => bits,
            TRUE_COUNT => b.pure(Op::BitCount, &[bits]),
            FIRST_TRUE => {
                let ended = b.with_constant(Op::Or, bits, all.wrapping_add(1));
                b.pure(Op::TrailingZeros, &[ended])
            }
            LAST_TRUE => {
                let operands = [b.int(63), b.pure(Op::LeadingZeros, &[bits])];
                b.pure(Op::Sub, &operands)
            }
            _ => return None,
        };
        Some(b.converted(answer, Kind::Long))
    }

    /// Its caller has made sure that some lanes are in range, and not all.
    pub(super) fn lanes_in_range(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, offset, limit, _] = arguments else { return None };
        let (boxed, b) = (self.species([class, element, length])?, &mut *self.v.b);
        let count = b.pure(Op::Sub, &[limit, offset]);
        let operands = [b.long(1), b.converted(count, Kind::Int)];
        let past = b.pure(Op::Shl, &operands);
        let bits = b.with_constant(Op::Sub, past, 1);
        self.v.op(FromBits, boxed.lanes, &[bits]).and_then(|mask| self.rebox(boxed, mask))
    }
}
