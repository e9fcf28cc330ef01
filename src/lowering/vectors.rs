//! What a VM's vector intrinsics are made of.

use crate::host::{Isa, JavaKind, Kind};
use crate::ir::{Builder, Cond, Conversion, Lanes, NodeId, Op, VectorOp};
use crate::vector::lanewise::is_supported;

/// Makes floating nodes that work on vectors. Each method gives `None` if the instruction set has no way to do that.
pub struct VectorBuilder<'b, 'a> {
    /// Where the nodes go.
    pub b: &'b mut Builder<'a>,
    /// The instructions that they may need.
    pub isa: Isa,
}

impl VectorBuilder<'_, '_> {
    fn node(&mut self, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        is_supported(op, self.isa).then(|| self.b.pure(op, inputs))
    }

    /// One operation.
    pub fn op(&mut self, op: VectorOp, lanes: Lanes, inputs: &[NodeId]) -> Option<NodeId> {
        use VectorOp::*;
        match (op, inputs) {
            (Div, &[x, y]) if !lanes.is_float() => return self.divide(lanes, x, y),
            (Less, &[x, y]) if let Some(first) = self.first_lanes(lanes, x, y) => return Some(first),
            (LessOrEqual, &[y, x]) if let Some(first) = self.first_lanes(lanes, x, y) => {
                return self.op(MaskNot, lanes, &[first]);
            }
            _ => {}
        }
        let is_on_masks = matches!(op, MaskNot | MaskAnd | MaskOr | MaskXor | FromBits | ToBits);
        self.node(Op::Vector { op, lanes: if is_on_masks { lanes.integral() } else { lanes } }, inputs)
    }

    /// The mask of the lanes whose `numbers` are less than a `limit`, if that is their count. As bits, it makes the range
    /// check of a masked access scalar.
    fn first_lanes(&mut self, lanes: Lanes, numbers: NodeId, limit: NodeId) -> Option<NodeId> {
        let (b, own) = (&mut *self.b, |op| Op::Vector { op, lanes });
        (b.graph.op(numbers) == own(VectorOp::Numbers) && b.graph.op(limit) == own(VectorOp::Broadcast))
            .then_some(())?;
        let mut count = b.graph.input(limit, 0);
        if lanes.is_float() && matches!(b.graph.op(count), Op::Convert(_)) {
            count = b.graph.input(count, 0);
        }
        b.graph.ty(count).as_int().filter(|range| range.low() >= 0 && range.high() <= lanes.count.into())?;
        let (count, all) = (b.converted(count, Kind::Int), b.long(-1));
        let others = b.pure(Op::Shl, &[all, count]);
        let operands = [b.with_constant(Op::Cmp(Cond::Lt), count, 64), b.with_constant(Op::Xor, others, -1), all];
        let bits = b.pure(Op::Select, &operands);
        self.op(VectorOp::FromBits, lanes, &[bits])
    }

    /// Integers, by divisors that are not 0. A floating-point quotient of twice their width truncates to the right one.
    fn divide(&mut self, lanes: Lanes, x: NodeId, y: NodeId) -> Option<NodeId> {
        use VectorOp::*;
        let real = lanes.of(*[JavaKind::Float, JavaKind::Float, JavaKind::Double].get(lanes.size().ilog2() as usize)?);
        if real.bytes() > self.isa.vector_bytes() {
            let [lower, upper] = [false, true].map(|is_upper| {
                let mut half = lanes;
                let (x, y) = (self.half(x, &mut { lanes }, is_upper)?, self.half(y, &mut half, is_upper)?);
                self.divide(half, x, y).and_then(|quotient| self.convert(quotient, half, lanes, Conversion::Signed))
            });
            let numbers = self.op(Numbers, lanes, &[])?;
            let swapped = self.with_constant(Xor, lanes, numbers, (lanes.count / 2).into())?;
            let upper = self.rearrange(lanes, upper?, swapped)?;
            return self.op(Or, lanes, &[lower?, upper]);
        }
        let [dividend, divisor] = [x, y].map(|operand| self.convert(operand, lanes, real, Conversion::Signed));
        let quotient = self.op(Div, real, &[dividend?, divisor?])?;
        let quotient = self.convert(quotient, real, lanes, Conversion::Signed)?;
        if lanes.size() < 4 {
            return Some(quotient);
        }
        // The conversion saturates where the least int over -1 must wrap.
        let operands = [self.with_constant(Equal, lanes, y, -1)?, self.op(Neg, lanes, &[x])?, quotient];
        self.op(Blend, lanes, &operands)
    }

    /// A conversion of as many lanes as both have. Any others are 0.
    pub fn convert(&mut self, x: NodeId, from: Lanes, to: Lanes, how: Conversion) -> Option<NodeId> {
        self.node(Op::VectorConvert { from, to, how }, &[x]).or_else(|| {
            // Only AVX-512 converts from and to longs, of which other vectors have four at most.
            [from, to].iter().any(|lanes| lanes.element == JavaKind::Long).then_some(())?;
            (0..from.count.min(to.count)).try_fold(self.constant(to, 0)?, |result, index| {
                let index = self.b.int(index.into());
                let lane = self.lane(from, x, index)?;
                let converted = self.b.converted(lane, to.scalar_kind());
                self.with_lane(to, result, index, converted)
            })
        })
    }

    /// The value of a lane that has the low bits of a long.
    pub fn scalar(&mut self, lanes: Lanes, bits: NodeId) -> NodeId {
        let integer = self.b.converted(bits, lanes.integral().scalar_kind());
        if lanes.is_float() { self.b.pure(Op::Reinterpret, &[integer]) } else { integer }
    }

    /// That value in each lane.
    pub fn broadcast_bits(&mut self, lanes: Lanes, bits: NodeId) -> Option<NodeId> {
        let scalar = self.scalar(lanes, bits);
        self.op(VectorOp::Broadcast, lanes, &[scalar])
    }

    /// The same for a constant.
    pub fn constant(&mut self, lanes: Lanes, bits: i64) -> Option<NodeId> {
        let bits = self.b.long(bits);
        self.broadcast_bits(lanes, bits)
    }

    /// An op on `x` and a constant.
    pub fn with_constant(&mut self, op: VectorOp, lanes: Lanes, x: NodeId, bits: i64) -> Option<NodeId> {
        let constant = self.constant(lanes, bits)?;
        self.op(op, lanes, &[x, constant])
    }

    /// The mask for bytes that are 0 or 1.
    pub fn mask_of_booleans(&mut self, lanes: Lanes, booleans: NodeId) -> Option<NodeId> {
        let bytes = lanes.of(JavaKind::Byte);
        let is_false = self.with_constant(VectorOp::Equal, bytes, booleans, 0)?;
        let is_true = self.op(VectorOp::MaskNot, bytes, &[is_false])?;
        self.convert(is_true, bytes, lanes.integral(), Conversion::Mask)
    }

    /// A byte for each lane of a mask, which is 0 or 1.
    pub fn booleans_of_mask(&mut self, lanes: Lanes, mask: NodeId) -> Option<NodeId> {
        let bytes = lanes.of(JavaKind::Byte);
        let narrow = self.convert(mask, lanes.integral(), bytes, Conversion::Mask)?;
        self.op(VectorOp::Abs, bytes, &[narrow])
    }

    /// One half of `x`, whose `lanes` become those of that.
    fn half(&mut self, x: NodeId, lanes: &mut Lanes, is_upper: bool) -> Option<NodeId> {
        let whole = std::mem::replace(lanes, Lanes { count: lanes.count / 2, ..*lanes });
        if is_upper {
            self.op(VectorOp::UpperHalf, whole, &[x])
        } else {
            self.convert(x, whole, *lanes, Conversion::Signed)
        }
    }

    fn first_lane(&mut self, lanes: Lanes, x: NodeId) -> Option<NodeId> {
        self.op(VectorOp::FirstLane, lanes, &[x]).map(|first| self.b.narrowed(first, lanes.element))
    }

    /// The lane with this index, an int that is in range.
    pub fn lane(&mut self, mut lanes: Lanes, mut x: NodeId, index: NodeId) -> Option<NodeId> {
        let Some(index) = self.b.graph.integer(index) else {
            let index = self.b.converted(index, Kind::Long);
            let order = self.broadcast_bits(lanes.integral(), index)?;
            let spread = self.rearrange(lanes, x, order)?;
            return self.first_lane(lanes, spread);
        };
        while lanes.count > 1 {
            let is_upper = index & i64::from(lanes.count / 2) != 0;
            x = self.half(x, &mut lanes, is_upper)?;
        }
        self.first_lane(lanes, x)
    }

    /// `x` with another value in the lane with this index.
    pub fn with_lane(&mut self, lanes: Lanes, x: NodeId, index: NodeId, value: NodeId) -> Option<NodeId> {
        let operands = [self.b.long(1), index];
        let bit = self.b.pure(Op::Shl, &operands);
        let operands = [self.op(VectorOp::FromBits, lanes, &[bit])?, self.op(VectorOp::Broadcast, lanes, &[value])?, x];
        self.op(VectorOp::Blend, lanes, &operands)
    }

    /// All lanes combined by `op`: each half with the other, until one lane is left.
    pub fn reduce(&mut self, op: VectorOp, mut lanes: Lanes, mut x: NodeId) -> Option<NodeId> {
        while lanes.count > 1 {
            let upper = self.half(x, &mut { lanes }, true)?;
            let lower = self.half(x, &mut lanes, false)?;
            x = self.op(op, lanes, &[lower, upper])?;
        }
        self.first_lane(lanes, x)
    }

    /// The lanes of `x` whose numbers `order` has, as integers that are in range.
    pub fn rearrange(&mut self, lanes: Lanes, x: NodeId, order: NodeId) -> Option<NodeId> {
        self.op(VectorOp::Rearrange, lanes, &[x, order]).or_else(|| {
            // Lane n is the narrower lanes 2n and 2n + 1.
            let narrower =
                [JavaKind::Void, JavaKind::Byte, JavaKind::Short, JavaKind::Int][lanes.size().ilog2() as usize];
            let (halves, wide) = (Lanes::new(narrower, lanes.count.checked_mul(2)?)?, lanes.integral());
            let bits = i64::from(8 * halves.size());
            let lower = self.with_constant(VectorOp::Shl, wide, order, 1)?;
            let upper = self.with_constant(VectorOp::Shl, wide, order, bits + 1)?;
            let upper = self.with_constant(VectorOp::Or, wide, upper, 1 << bits)?;
            let order = self.op(VectorOp::Or, wide, &[lower, upper])?;
            self.rearrange(halves, x, order)
        })
    }

    /// Whether a `LoadLanes`, or a `StoreLanes`, can have an index for each of these lanes.
    pub fn can_index(&self, lanes: Lanes, is_store: bool) -> bool {
        lanes.size() >= 4 && self.isa >= if is_store { Isa::Avx512 } else { Isa::Avx2 }
    }
}
