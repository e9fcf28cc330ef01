//! The methods that move lanes, or change what they are.

use seaway::host::{JavaKind, Kind};
use seaway::ir::VectorOp::*;
use seaway::ir::{Boxed, Conversion, Lanes, NodeId, Op};

use super::Call;

/// The JDK's numbers for these operations.
const CAST: i64 = 17;
const UNSIGNED_CAST: i64 = 18;
const REINTERPRET: i64 = 19;
const COMPRESS: i64 = 26;
const EXPAND: i64 = 27;
const COMPRESS_MASK: i64 = 28;

fn as_bytes(lanes: Lanes) -> Lanes {
    Lanes { element: JavaKind::Byte, count: lanes.bytes() as u8 }
}

impl Call<'_, '_> {
    pub(super) fn extract(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, x, index, _] = arguments else { return None };
        let boxed = self.species([class, element, length])?;
        if boxed.is_mask {
            let (bits, _) = self.mask_bits([class, element, length], x)?;
            let shifted = self.v.b.pure(Op::Ushr, &[bits, index]);
            return Some(self.v.b.with_constant(Op::And, shifted, 1));
        }
        let x = self.unbox(boxed, x)?;
        self.v.lane(boxed.lanes, x, index).map(|lane| self.lane_bits(lane))
    }

    pub(super) fn insert(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, x, index, bits, _] = arguments else { return None };
        let boxed @ Boxed { lanes, .. } = self.species([class, element, length])?;
        let (x, value) = (self.unbox(boxed, x)?, self.v.scalar(lanes, bits));
        self.v.with_lane(lanes, x, index, value).and_then(|vector| self.rebox(boxed, vector))
    }

    pub(super) fn convert(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[number, class, element, length, new_class, new_element, new_length, x, ..] = arguments else {
            return None;
        };
        let (from, to) = (self.species([class, element, length])?, self.species([new_class, new_element, new_length])?);
        let (lanes, new_lanes, how) = match (self.number(number)?, from.is_mask, to.is_mask) {
            (CAST, true, true) => (from.lanes, to.lanes, Conversion::Mask),
            (CAST, false, false) => (from.lanes, to.lanes, Conversion::Signed),
            (UNSIGNED_CAST, false, false) => (from.lanes, to.lanes, Conversion::Unsigned),
            (REINTERPRET, false, false) => (as_bytes(from.lanes), as_bytes(to.lanes), Conversion::Signed),
            _ => return None,
        };
        let x = self.unbox(from, x)?;
        self.v.convert(x, lanes, new_lanes, how).and_then(|vector| self.rebox(to, vector))
    }

    /// The lanes of `x` that `order` names, modulo their count.
    fn pick(&mut self, lanes: Lanes, x: NodeId, order: NodeId) -> Option<NodeId> {
        let order = self.v.with_constant(And, lanes.integral(), order, i64::from(lanes.count) - 1)?;
        self.v.rearrange(lanes, x, order)
    }

    pub(super) fn rearrange(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, shuffles, masks, element, length, x, order, mask, _] = arguments else { return None };
        let boxed @ Boxed { lanes, .. } = self.species([class, element, length])?;
        let (x, order) = (self.unbox(boxed, x)?, self.unbox(self.boxed(shuffles, lanes)?, order)?);
        let (mask, picked) = (self.mask(masks, lanes, mask)?, self.pick(lanes, x, order)?);
        self.or_zeros(lanes, mask, picked).and_then(|vector| self.rebox(boxed, vector))
    }

    pub(super) fn select_from(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, masks, element, length, order, x, mask, _] = arguments else { return None };
        let boxed @ Boxed { lanes, .. } = self.species([class, element, length])?;
        let (order, x) = (self.unbox(boxed, order)?, self.unbox(boxed, x)?);
        let order = self.v.convert(order, lanes, lanes.integral(), Conversion::Signed)?;
        let (mask, picked) = (self.mask(masks, lanes, mask)?, self.pick(lanes, x, order)?);
        self.or_zeros(lanes, mask, picked).and_then(|vector| self.rebox(boxed, vector))
    }

    pub(super) fn select_from_two(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, order, x, y, _] = arguments else { return None };
        let boxed @ Boxed { lanes, .. } = self.species([class, element, length])?;
        let (mut order, integers) = (self.unbox(boxed, order)?, lanes.integral());
        if lanes.is_float() {
            let ints = self.v.convert(order, lanes, lanes.of(JavaKind::Int), Conversion::Signed)?;
            order = self.v.convert(ints, lanes.of(JavaKind::Int), integers, Conversion::Signed)?;
        }
        let [x, y] = [x, y].map(|object| self.unbox(boxed, object).and_then(|vector| self.pick(lanes, vector, order)));
        let choice = self.v.with_constant(And, integers, order, lanes.count.into())?;
        let is_first = self.v.with_constant(Equal, integers, choice, 0)?;
        self.v.op(Blend, lanes, &[is_first, x?, y?]).and_then(|vector| self.rebox(boxed, vector))
    }

    pub(super) fn pack(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[number, class, masks, element, length, x, mask, _] = arguments else { return None };
        let boxed @ Boxed { lanes, .. } = self.species([class, element, length])?;
        let op = match self.number(number)? {
            COMPRESS => Compress,
            EXPAND => Expand,
            COMPRESS_MASK => {
                let (bits, _) = self.mask_bits([masks, element, length], mask)?;
                let (count, integers) = (self.v.b.pure(Op::BitCount, &[bits]), lanes.integral());
                let count = self.v.b.converted(count, Kind::Long);
                let operands = [self.v.op(Numbers, integers, &[])?, self.v.broadcast_bits(integers, count)?];
                let first_lanes = self.v.op(Less, integers, &operands)?;
                return self.rebox(self.boxed(masks, lanes)?, first_lanes);
            }
            _ => return None,
        };
        let operands = [self.mask(masks, lanes, mask)?, self.unbox(boxed, x)?];
        self.v.op(op, lanes, &operands).and_then(|vector| self.rebox(boxed, vector))
    }
}
