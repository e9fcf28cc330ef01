//! Arithmetic, lane by lane and across lanes.

use seaway::ir::VectorOp::{self, *};
use seaway::ir::{Boxed, HelperEffect, Lanes, NodeId, Op};

use super::{Call, bits_of};
use crate::lowering::helper;

const ROTATE_RIGHT: i64 = 25;
const FROM_MASK_BITS: i64 = 1;

/// The operation with this number of the JDK's.
fn operation(number: i64) -> Option<VectorOp> {
    const FIRST: [VectorOp; 17] =
        [Abs, Neg, Sqrt, BitCount, Add, Sub, Mul, Div, Min, Max, And, Or, Xor, Fma, Shl, Shr, Ushr];
    const ON_BITS: [VectorOp; 4] = [TrailingZeros, LeadingZeros, ReverseBits, ReverseBytes];
    const LAST: [VectorOp; 6] =
        [SaturatingAdd, SaturatingSub, UnsignedSaturatingAdd, UnsignedSaturatingSub, UnsignedMin, UnsignedMax];
    Some(match number {
        0..=16 => FIRST[number as usize],
        24 | ROTATE_RIGHT => RotateLeft,
        29..=32 => ON_BITS[number as usize - 29],
        119..=124 => LAST[number as usize - 119],
        _ => return None,
    })
}

impl Call<'_, '_> {
    pub(super) fn of_bits(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, mut bits, mode, ..] = arguments else { return None };
        let boxed = self.species([class, element, length])?;
        if !boxed.is_mask {
            return self.v.broadcast_bits(boxed.lanes, bits).and_then(|vector| self.rebox(boxed, vector));
        } else if self.number(mode)? != FROM_MASK_BITS {
            // They are 0 or -1.
            bits = self.v.b.with_constant(Op::Shr, bits, 63);
        }
        self.v.op(FromBits, boxed.lanes, &[bits]).and_then(|mask| self.rebox(boxed, mask))
    }

    /// An operation on so many vectors, or on two masks.
    pub(super) fn lanewise(&mut self, arguments: &[NodeId], count: usize) -> Option<NodeId> {
        let &[number, class, masks, element, length, ref rest @ ..] = arguments else { return None };
        let (number, boxed) = (self.number(number)?, self.species([class, element, length])?);
        let op = match (operation(number)?, boxed.is_mask) {
            (op, false) => op,
            (And, true) => MaskAnd,
            (Or, true) => MaskOr,
            (Xor, true) => MaskXor,
            _ => return None,
        };
        let mut operands: Vec<_> =
            rest[..count].iter().map(|&object| self.unbox(boxed, object)).collect::<Option<_>>()?;
        if number == ROTATE_RIGHT {
            let back = self.v.op(Neg, boxed.lanes, &operands[1..])?;
            operands[1] = self.v.with_constant(And, boxed.lanes, back, i64::from(8 * boxed.lanes.size() - 1))?;
        }
        self.where_masked(op, boxed, &operands, [masks, rest[count]])
    }

    /// The lanes that the mask lacks keep the first operand.
    fn where_masked(
        &mut self,
        op: VectorOp,
        boxed: Boxed,
        operands: &[NodeId],
        [masks, mask]: [NodeId; 2],
    ) -> Option<NodeId> {
        (op.inputs().len() == operands.len()).then_some(())?;
        let (result, mask) = (self.v.op(op, boxed.lanes, operands)?, self.mask(masks, boxed.lanes, mask)?);
        self.v.op(Blend, boxed.lanes, &[mask, result, operands[0]]).and_then(|vector| self.rebox(boxed, vector))
    }

    pub(super) fn shift(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[number, class, masks, element, length, x, mut count, mask, _] = arguments else { return None };
        let (number, boxed) = (self.number(number)?, self.species([class, element, length])?);
        if number == ROTATE_RIGHT {
            let back = self.v.b.negate(count);
            count = self.v.b.with_constant(Op::And, back, i64::from(8 * boxed.lanes.size() - 1));
        }
        let operands = [self.unbox(boxed, x)?, self.broadcast_int(boxed.lanes, count)?];
        self.where_masked(operation(number)?, boxed, &operands, [masks, mask])
    }

    /// A function, such as a sine, that the JDK has found in its own native library. Those of two vectors stay Java, since
    /// the library's power of 1 is 1 where Java's is NaN.
    pub(super) fn library_function(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[address, class, element, length, _, x, _] = arguments else { return None };
        let (address, boxed) = (self.number(address)? as u64, self.species([class, element, length])?);
        let (x, function) =
            (self.unbox(boxed, x)?, helper("vector_math", address, HelperEffect::Pure, Some(boxed.lanes.kind())));
        let result = self.v.b.call_helper(&function, &[x]);
        self.rebox(boxed, result)
    }

    pub(super) fn add_index(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, x, step, ..] = arguments else { return None };
        let boxed @ Boxed { lanes, .. } = self.species([class, element, length])?;
        let (x, mut numbers) = (self.unbox(boxed, x)?, self.v.op(Numbers, lanes, &[])?);
        if self.number(step) != Some(1) {
            let step = self.broadcast_int(lanes, step)?;
            numbers = self.v.op(Mul, lanes, &[numbers, step])?;
        }
        self.v.op(Add, lanes, &[x, numbers]).and_then(|sum| self.rebox(boxed, sum))
    }

    pub(super) fn reduce(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[number, class, masks, element, length, x, mask, _] = arguments else { return None };
        let (op, boxed @ Boxed { lanes, .. }) =
            (operation(self.number(number)?)?, self.species([class, element, length])?);
        let (x, mask, identity) = (self.unbox(boxed, x)?, self.mask(masks, lanes, mask)?, self.identity(op, lanes)?);
        let masked = self.v.op(Blend, lanes, &[mask, x, identity])?;
        let mut total = self.v.reduce(op, lanes, masked)?;
        // Java's sum starts from 0.0, and so is never -0.0.
        if op == Add && lanes.is_float() {
            let zero = self.v.b.zero(lanes.scalar_kind());
            total = self.v.b.pure(Op::Add, &[total, zero]);
        }
        Some(self.lane_bits(total))
    }

    /// The Java code for unsigned extremes starts from the signed limits, which a later JDK may mend. So it runs itself.
    fn identity(&mut self, op: VectorOp, lanes: Lanes) -> Option<NodeId> {
        let number = match op {
            Add | Or | Xor => 0.0,
            Mul => 1.0,
            And => -1.0,
            Min => f64::INFINITY,
            Max => f64::NEG_INFINITY,
            _ => return None,
        };
        self.v.constant(lanes, bits_of(number, lanes.element))
    }
}
