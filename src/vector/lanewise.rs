//! The instructions for each [`VectorOp`] and conversion.

use smallvec::SmallVec;

use super::Translated;
use super::kernel::{Arg, General};
use super::masks::Mask;
use super::writer::{NO_INSTRUCTION, SCRATCH, Vector, Writer, by_size};
use crate::asm::iced_x86::Mnemonic::*;
use crate::host::{Isa, JavaKind, Kind};
use crate::ir::{Cond, Conversion, Lanes, Op, Part, VectorOp};

/// An input or the result of an op. A floating-point scalar is a vector, and an integer result is in [`SCRATCH`].
#[derive(Clone, Copy)]
pub(crate) enum Value {
    Vector(Vector),
    Mask(Mask),
    General(General),
    /// A scalar, bits, or the count for all lanes.
    Constant(u64),
}

/// Whether `isa` has instructions for an op on vectors, whatever its inputs.
pub(crate) fn is_supported(op: Op, isa: Isa) -> bool {
    let mut writer = Writer::new(isa, 1, false);
    let fits = |lanes: Lanes| lanes.bytes() <= isa.vector_bytes();
    match op {
        Op::Vector { op, lanes } if fits(lanes) => {
            let input = |part: &Part| match part {
                Part::Mask => Value::Mask(writer.fresh(lanes.size()).into()),
                Part::Scalar | Part::Bits => Value::General(General::Input(0)),
                _ => Value::Vector(writer.fresh(lanes.size())),
            };
            let inputs: SmallVec<_, 3> = op.inputs().iter().map(input).collect();
            writer.lanewise(op, lanes, &inputs).is_ok()
        }
        Op::VectorConvert { from, to, how } if fits(from) && fits(to) => {
            let x = writer.fresh(from.size());
            writer.convert_lanes(x, from, to, how).is_ok()
        }
        _ => false,
    }
}

impl Writer {
    /// Goes on with so many lanes.
    pub fn set_lanes(&mut self, count: u8) {
        (self.lanes, self.most_lanes) = (count.into(), count.into());
    }

    /// Whether `op` is one instruction that takes a mask for such lanes.
    pub fn can_mask(&self, op: VectorOp, lanes: Lanes) -> bool {
        use VectorOp::*;
        self.isa == Isa::Avx512
            && match op {
                Add | Sub => true,
                Mul => lanes.size() > 1,
                Div | Sqrt => lanes.is_float(),
                Min | Max | UnsignedMin | UnsignedMax | Abs => !lanes.is_float(),
                And | Or | Xor => lanes.size() == 4,
                _ => false,
            }
    }

    /// It may change the steps that have made its masks, so those must have no other use.
    pub fn lanewise(&mut self, op: VectorOp, lanes: Lanes, inputs: &[Value]) -> Translated<Value> {
        use {Value as V, VectorOp::*};
        self.set_lanes(lanes.count);
        let size = lanes.size();
        let vector = match (op, inputs) {
            (Broadcast, &[V::Constant(bits)]) => self.constant(size, bits),
            (Broadcast, &[V::General(register)]) => self.broadcast(register, size),
            (Broadcast, &[V::Vector(x)]) => self.spread(Arg::Vector(x.number, 16), size),
            (Numbers, _) => self.numbered(size, |lane| match lanes.element {
                JavaKind::Float => (lane as f32).to_bits().into(),
                JavaKind::Double => f64::from(lane).to_bits(),
                _ => lane.into(),
            }),
            (FirstLane, &[V::Vector(x)]) if lanes.is_float() => Ok(x),
            (FirstLane, &[V::Vector(x)]) => {
                let args = [Arg::General(SCRATCH, size.max(4)), Arg::Vector(x.number, 16)];
                return self.op(if size == 8 { Vmovq } else { Vmovd }, &args).map(|()| V::General(SCRATCH));
            }
            (UpperHalf, &[V::Vector(x)]) if lanes.count > 1 => self.upper_half(x),

            (Equal | Less | LessOrEqual | Below, &[V::Vector(x), V::Vector(y)]) => {
                return self.compare(op, lanes, x, y).map(V::Mask);
            }
            (MaskNot, &[V::Mask(x)]) => return Ok(V::Mask(self.negate_last_comparison(x).unwrap_or(!x))),
            (MaskAnd, &[V::Mask(x), V::Mask(y)]) => {
                return self.mask_last_comparison(y, x).map_or_else(|| self.both(x, y), Ok).map(V::Mask);
            }
            (MaskOr, &[V::Mask(x), V::Mask(y)]) => return self.either(x, y).map(V::Mask),
            (MaskXor, &[V::Mask(x), V::Mask(y)]) => return self.differ(x, y).map(V::Mask),
            (FromBits, &[V::Constant(bits)]) => return self.constant_mask(bits, size).map(V::Mask),
            (FromBits, &[V::General(register)]) => return self.mask_of_bits(register, size).map(V::Mask),
            (ToBits, &[V::Mask(mask)]) => return self.bits_of(mask).map(|()| V::General(SCRATCH)),

            (Blend, &[V::Mask(mask), V::Vector(x), V::Vector(y)]) => self.select(mask, x, y),
            (Rearrange, &[V::Vector(x), V::Vector(order)]) => self.rearrange(x, order),
            (Compress | Expand, &[V::Mask(mask), V::Vector(x)]) => self.pack(mask, x, op == Compress),

            (And | Or | Xor, &[V::Vector(x), V::Vector(y)]) => self.integer_op(op, x, y),
            (_, _) if lanes.is_float() => {
                let vector = |value: &Value| if let V::Vector(x) = *value { Ok(x) } else { Err(NO_INSTRUCTION) };
                let operands: SmallVec<_, 3> = inputs.iter().map(vector).collect::<Translated<_>>()?;
                self.float_op(float_op(op).ok_or(NO_INSTRUCTION)?, &operands)
            }
            (_, &[V::Vector(x)]) => self.integer_function(op, x),
            (_, &[V::Vector(x), V::Constant(count)]) => self.shift_all(op, x, count as u32 % (8 * size)),
            (Shl | Shr | Ushr | RotateLeft, &[V::Vector(x), V::Vector(counts)]) => self.shift_each(op, x, counts),
            (_, &[V::Vector(x), V::Vector(y)]) => self.integer_op(op, x, y),
            _ => Err(NO_INSTRUCTION),
        };
        vector.map(V::Vector)
    }

    fn compare(&mut self, op: VectorOp, lanes: Lanes, x: Vector, y: Vector) -> Translated<Mask> {
        match (op, lanes.is_float()) {
            (VectorOp::Equal, true) => self.compare_floats(Cond::Eq, x, y),
            (VectorOp::Less, true) => self.compare_floats(Cond::Lt, x, y),
            (VectorOp::LessOrEqual, true) => self.compare_floats(Cond::Le, x, y),
            (VectorOp::Equal, false) => self.compare_integers(Cond::Eq, x, y),
            (VectorOp::Less, false) => self.compare_integers(Cond::Lt, x, y),
            (VectorOp::Below, false) => self.compare_integers(Cond::Below, x, y),
            _ => Err(NO_INSTRUCTION),
        }
    }

    fn integer_op(&mut self, op: VectorOp, x: Vector, y: Vector) -> Translated {
        use VectorOp::*;
        let scalar = match op {
            Add => Op::Add,
            Sub => Op::Sub,
            Mul => Op::Mul,
            And => Op::And,
            Or => Op::Or,
            Xor => Op::Xor,
            Min | UnsignedMin => Op::Min,
            Max | UnsignedMax => Op::Max,
            _ => return self.saturate(op, x, y),
        };
        self.integer_binary(scalar, x, y, !matches!(op, UnsignedMin | UnsignedMax))
    }

    fn saturate(&mut self, op: VectorOp, x: Vector, y: Vector) -> Translated {
        use VectorOp::*;
        let [for_bytes, for_shorts] = match op {
            SaturatingAdd => [Vpaddsb, Vpaddsw],
            SaturatingSub => [Vpsubsb, Vpsubsw],
            UnsignedSaturatingAdd => [Vpaddusb, Vpaddusw],
            UnsignedSaturatingSub => [Vpsubusb, Vpsubusw],
            _ => return Err(NO_INSTRUCTION),
        };
        match op {
            _ if x.size < 4 => self.binary(by_size(x.size, [for_bytes, for_shorts, INVALID, INVALID]), x, y),
            UnsignedSaturatingAdd => {
                let room = self.with_constant(Vpxor, y, u64::MAX)?;
                self.integer_op(UnsignedMin, x, room).and_then(|fitting| self.integer_op(Add, fitting, y))
            }
            UnsignedSaturatingSub => {
                self.integer_op(UnsignedMax, x, y).and_then(|enough| self.integer_op(Sub, enough, y))
            }
            _ => {
                // A result that has not wrapped lies on the side of `x` that the sign of `y` says.
                let (result, zero) =
                    (self.integer_op(if op == SaturatingAdd { Add } else { Sub }, x, y)?, self.constant(x.size, 0)?);
                let [less, greater] = if op == SaturatingAdd { [result, x] } else { [x, result] };
                let (has_fallen, is_negative) =
                    (self.compare_integers(Cond::Lt, less, greater)?, self.compare_integers(Cond::Lt, y, zero)?);
                let (has_wrapped, sign) =
                    (self.differ(has_fallen, is_negative)?, self.shift(Op::Ushr, x, 8 * x.size - 1)?);
                let greatest = self.constant(x.size, u64::MAX >> (65 - 8 * x.size))?;
                self.integer_op(Add, sign, greatest).and_then(|limit| self.select(has_wrapped, limit, result))
            }
        }
    }

    fn integer_function(&mut self, op: VectorOp, x: Vector) -> Translated {
        match op {
            VectorOp::Abs => self.integer_unary(Op::Abs, x),
            VectorOp::Neg => self.negate(x),
            VectorOp::BitCount => self.integer_unary(Op::BitCount, x),
            VectorOp::TrailingZeros => self.integer_unary(Op::TrailingZeros, x),
            VectorOp::ReverseBytes => self.integer_unary(Op::ReverseBytes, x),
            // They are the zeros that are left once the top bit has been spread over those below it.
            VectorOp::LeadingZeros => self.integer_unary(Op::LeadingZeros, x).or_else(|_| {
                let spread = (0..(8 * x.size).ilog2()).try_fold(x, |x, step| {
                    self.shift(Op::Ushr, x, 1 << step).and_then(|lower| self.binary(Vpor, x, lower))
                })?;
                self.with_constant(Vpxor, spread, u64::MAX).and_then(|zeros| self.integer_unary(Op::BitCount, zeros))
            }),
            VectorOp::ReverseBits => {
                let bytes = self.integer_unary(Op::ReverseBytes, x)?;
                let [low, high] = self.look_up_nibbles(bytes, u8::reverse_bits)?;
                self.with_immediate(Vpsrlw, high, 4).and_then(|high| self.binary(Vpor, low, high))
            }
            _ => Err(NO_INSTRUCTION),
        }
    }

    fn shift_all(&mut self, op: VectorOp, x: Vector, count: u32) -> Translated {
        if op == VectorOp::RotateLeft { self.rotate(x, count) } else { self.shift(shift_op(op), x, count) }
    }

    /// Without an instruction for it, each bit of the counts chooses whether to shift by its value.
    fn shift_each(&mut self, op: VectorOp, x: Vector, counts: Vector) -> Translated {
        self.shift_within(shift_op(op), x, counts).or_else(|_| {
            (0..(8 * x.size).ilog2()).try_fold(x, |x, step| {
                let (shifted, bit) = (self.shift_all(op, x, 1 << step)?, self.constant(x.size, 1 << step)?);
                let masked = self.binary(Vpand, counts, bit)?;
                self.compare_integers(Cond::Eq, masked, bit).and_then(|is_set| self.select(is_set, shifted, x))
            })
        })
    }

    pub fn convert_lanes(&mut self, x: Vector, from: Lanes, to: Lanes, how: Conversion) -> Translated {
        self.set_lanes(from.count.min(to.count));
        let [source, target]: [Kind; 2] = [from, to].map(Lanes::scalar_kind);
        let mut lanes = x;
        if source != target && (source.is_float() || target.is_float()) {
            let whole = self.resize(x, x.size.max(4), true)?;
            lanes = self.convert(whole, source, target)?;
        }
        let lanes = self.resize(lanes, to.size(), how != Conversion::Unsigned)?;
        if to.count > from.count { self.without_spare_lanes(lanes) } else { Ok(lanes) }
    }
}

fn shift_op(op: VectorOp) -> Op {
    match op {
        VectorOp::Shl => Op::Shl,
        VectorOp::Shr => Op::Shr,
        VectorOp::Ushr => Op::Ushr,
        _ => Op::RotateLeft,
    }
}

fn float_op(op: VectorOp) -> Option<Op> {
    Some(match op {
        VectorOp::Abs => Op::Abs,
        VectorOp::Neg => Op::FloatNeg,
        VectorOp::Sqrt => Op::Sqrt,
        VectorOp::Add => Op::Add,
        VectorOp::Sub => Op::Sub,
        VectorOp::Mul => Op::Mul,
        VectorOp::Div => Op::FloatDiv,
        VectorOp::Min => Op::FloatMin,
        VectorOp::Max => Op::FloatMax,
        VectorOp::Fma => Op::Fma,
        _ => return None,
    })
}
