//! Java's operations on vectors, also where the instruction set has no one instruction for them.

use super::Translated;
use super::writer::{NO_INSTRUCTION, Vector, Writer, by_size};
use crate::asm::iced_x86::Mnemonic::{self, *};
use crate::host::{Isa, Kind, Rounding};
use crate::ir::{Cond, Op};

fn sign_bit(size: u32) -> u64 {
    1 << (8 * size - 1)
}

fn by_precision(x: Vector, single: Mnemonic, double: Mnemonic) -> Mnemonic {
    if x.size == 8 { double } else { single }
}

impl Writer {
    /// An op on integers, whose order has a sign or not.
    pub fn integer_binary(&mut self, op: Op, x: Vector, y: Vector, is_signed: bool) -> Translated {
        let is_max = matches!(op, Op::Max | Op::MaxL);
        let names = match op {
            Op::Add => [Vpaddb, Vpaddw, Vpaddd, Vpaddq],
            Op::Sub => [Vpsubb, Vpsubw, Vpsubd, Vpsubq],
            Op::And => [Vpand; 4],
            Op::Or => [Vpor; 4],
            Op::Xor => [Vpxor; 4],
            Op::Mul => return self.multiply(x, y),
            Op::Min | Op::MinL if is_signed => [Vpminsb, Vpminsw, Vpminsd, Vpminsq],
            Op::Min | Op::MinL => [Vpminub, Vpminuw, Vpminud, Vpminuq],
            Op::Max | Op::MaxL if is_signed => [Vpmaxsb, Vpmaxsw, Vpmaxsd, Vpmaxsq],
            Op::Max | Op::MaxL => [Vpmaxub, Vpmaxuw, Vpmaxud, Vpmaxuq],
            _ => return Err(NO_INSTRUCTION),
        };
        // Only the order of longs can be missing.
        self.binary(by_size(x.size, names), x, y).or_else(|_| {
            let is_less = self.compare_integers(if is_signed { Cond::Lt } else { Cond::Below }, x, y)?;
            self.select(if is_max { !is_less } else { is_less }, x, y)
        })
    }

    fn multiply(&mut self, x: Vector, y: Vector) -> Translated {
        if x.size == 1 {
            // A product of words has that of their low bytes at the bottom.
            let (even, high_x) = (self.binary(Vpmullw, x, y)?, self.with_immediate(Vpsrlw, x, 8)?);
            let (low_bytes, high_bytes) = (self.repeated(1, &[0xff, 0])?, self.repeated(1, &[0, 0xff])?);
            let (even, high_y) = (self.binary(Vpand, even, low_bytes)?, self.binary(Vpand, y, high_bytes)?);
            let odd = self.binary(Vpmullw, high_x, high_y)?;
            return self.binary(Vpor, even, odd);
        }
        self.binary(by_size(x.size, [INVALID, Vpmullw, Vpmulld, Vpmullq]), x, y).or_else(|_| {
            let high_y = self.with_immediate(Vpsrlq, y, 32)?;
            self.multiply_halves(x, y, Some(high_y))
        })
    }

    /// A long times a constant.
    pub fn multiply_long(&mut self, x: Vector, factor: u64) -> Translated {
        let y = self.constant(8, factor)?;
        self.binary(Vpmullq, x, y).or_else(|_| {
            let high_y = (factor >> 32 != 0).then(|| self.constant(8, factor >> 32)).transpose()?;
            self.multiply_halves(x, y, high_y)
        })
    }

    /// A product of longs from those of their halves. The upper half of `y` is given unless it is 0.
    fn multiply_halves(&mut self, x: Vector, y: Vector, high_y: Option<Vector>) -> Translated {
        let high_x = self.with_immediate(Vpsrlq, x, 32)?;
        let mut crossed = self.binary(Vpmuludq, high_x, y)?;
        if let Some(high_y) = high_y {
            crossed = self.binary(Vpmuludq, high_y, x).and_then(|other| self.binary(Vpaddq, crossed, other))?;
        }
        let (high, low) = (self.with_immediate(Vpsllq, crossed, 32)?, self.binary(Vpmuludq, x, y)?);
        self.binary(Vpaddq, high, low)
    }

    /// A shift by a count that may be past the size of the lanes.
    pub fn shift(&mut self, op: Op, x: Vector, count: u32) -> Translated {
        let bits = 8 * x.size;
        let count = count.min(bits - u32::from(op == Op::Shr));
        match (op, x.size) {
            (Op::Shr, _) => {
                self.with_immediate(by_size(x.size, [INVALID, Vpsraw, Vpsrad, Vpsraq]), x, count).or_else(|_| {
                    let (shifted, sign) =
                        (self.shift(Op::Ushr, x, count)?, self.constant(x.size, sign_bit(x.size) >> count)?);
                    let flipped = self.binary(Vpxor, shifted, sign)?;
                    self.integer_binary(Op::Sub, flipped, sign, true)
                })
            }
            (Op::Shl, 1) => {
                self.with_immediate(Vpsllw, x, count).and_then(|x| self.with_constant(Vpand, x, 0xff << count))
            }
            (_, 1) => self.with_immediate(Vpsrlw, x, count).and_then(|x| self.with_constant(Vpand, x, 0xff >> count)),
            (Op::Shl, _) => self.with_immediate(by_size(x.size, [INVALID, Vpsllw, Vpslld, Vpsllq]), x, count),
            _ => self.with_immediate(by_size(x.size, [INVALID, Vpsrlw, Vpsrld, Vpsrlq]), x, count),
        }
    }

    /// A shift or rotation of ints or longs, by a count for each lane.
    pub fn shift_lanes(&mut self, op: Op, x: Vector, count: Vector) -> Translated {
        let masked = self.with_constant(Vpand, count, (8 * x.size - 1).into())?;
        self.shift_within(op, x, masked)
    }

    /// The same for any lanes, by counts that are less than their bits.
    pub fn shift_within(&mut self, op: Op, x: Vector, count: Vector) -> Translated {
        let names = match op {
            Op::Shl => [INVALID, Vpsllvw, Vpsllvd, Vpsllvq],
            Op::Shr => [INVALID, Vpsravw, Vpsravd, Vpsravq],
            Op::Ushr => [INVALID, Vpsrlvw, Vpsrlvd, Vpsrlvq],
            _ => [INVALID, INVALID, Vprolvd, Vprolvq],
        };
        self.binary(by_size(x.size, names), x, count).or_else(|error| match op {
            _ if self.isa == Isa::Sse42 || x.size < 4 => Err(error),
            Op::Shr => {
                let sign = self.shift(Op::Shr, x, 63)?;
                let magnitude = self.binary(Vpxor, x, sign)?;
                self.shift_within(Op::Ushr, magnitude, count).and_then(|shifted| self.binary(Vpxor, shifted, sign))
            }
            Op::RotateLeft => {
                let back = self.negate(count)?;
                let (up, down) = (self.shift_within(Op::Shl, x, count)?, self.shift_lanes(Op::Ushr, x, back)?);
                self.binary(Vpor, up, down)
            }
            _ => Err(error),
        })
    }

    pub fn rotate(&mut self, x: Vector, count: u32) -> Translated {
        self.with_immediate(by_size(x.size, [INVALID, INVALID, Vprold, Vprolq]), x, count).or_else(|_| {
            let (up, down) = (self.shift(Op::Shl, x, count)?, self.shift(Op::Ushr, x, 8 * x.size - count)?);
            self.binary(Vpor, up, down)
        })
    }

    pub fn negate(&mut self, x: Vector) -> Translated {
        let zero = self.constant(x.size, 0)?;
        self.integer_binary(Op::Sub, zero, x, true)
    }

    /// An op on one integer. The result has lanes of the same size.
    pub fn integer_unary(&mut self, op: Op, x: Vector) -> Translated {
        let direct =
            |this: &mut Self, names: [Mnemonic; 4]| this.compute(by_size(x.size, names), x.size, &[this.arg(x)]);
        match op {
            Op::Abs => direct(self, [Vpabsb, Vpabsw, Vpabsd, Vpabsq])
                .or_else(|_| self.negate(x).and_then(|negated| self.integer_binary(Op::MaxL, x, negated, true))),
            Op::BitCount => direct(self, [Vpopcntb, Vpopcntw, Vpopcntd, Vpopcntq]).or_else(|_| self.count_bits(x)),
            Op::LeadingZeros => direct(self, [INVALID, INVALID, Vplzcntd, Vplzcntq]),
            Op::TrailingZeros => {
                let less = self.with_constant(by_size(x.size, [Vpaddb, Vpaddw, Vpaddd, Vpaddq]), x, u64::MAX)?;
                self.binary(Vpandn, x, less).and_then(|below| self.integer_unary(Op::BitCount, below))
            }
            Op::ReverseBytes => {
                let order =
                    self.repeated(x.size, &std::array::from_fn::<_, 16, _>(|byte| byte as u8 ^ (x.size - 1) as u8))?;
                self.binary(Vpshufb, x, order)
            }
            _ => Err(NO_INSTRUCTION),
        }
    }

    /// What `table` gives for the lower, and for the upper half of each byte.
    pub fn look_up_nibbles(&mut self, x: Vector, table: fn(u8) -> u8) -> Translated<[Vector; 2]> {
        let table = self.repeated(x.size, &std::array::from_fn::<_, 16, _>(|nibble| table(nibble as u8)))?;
        let shifted = self.with_immediate(Vpsrlw, x, 4)?;
        let [low, high] = [x, shifted].map(|half| {
            let nibbles = self.with_constant(Vpand, half, 0x0f0f_0f0f_0f0f_0f0f)?;
            self.binary(Vpshufb, table, nibbles)
        });
        Ok([low?, high?])
    }

    /// Looks up each half of each byte, and adds up the bytes of a lane.
    fn count_bits(&mut self, x: Vector) -> Translated {
        let [low, high] = self.look_up_nibbles(x, |nibble| nibble.count_ones() as u8)?;
        let bytes = self.binary(Vpaddb, low, high)?;
        match x.size {
            1 => Ok(bytes),
            2 => self.with_constant(Vpmaddubsw, bytes, 0x0101),
            4 => self
                .with_constant(Vpmaddubsw, bytes, 0x0101_0101)
                .and_then(|words| self.with_constant(Vpmaddwd, words, 0x0001_0001)),
            _ => self.with_constant(Vpsadbw, bytes, 0),
        }
    }

    /// An op on floating-point numbers that gives one of the same kind.
    pub fn float_op(&mut self, op: Op, operands: &[Vector]) -> Translated {
        let x = operands[0];
        match (op, operands) {
            (Op::Add, &[_, y]) => self.binary(by_precision(x, Vaddps, Vaddpd), x, y),
            (Op::Sub, &[_, y]) => self.binary(by_precision(x, Vsubps, Vsubpd), x, y),
            (Op::Mul, &[_, y]) => self.binary(by_precision(x, Vmulps, Vmulpd), x, y),
            (Op::FloatDiv, &[_, y]) => self.binary(by_precision(x, Vdivps, Vdivpd), x, y),
            (Op::FloatMin | Op::FloatMax, &[_, y]) => self.float_extreme(op == Op::FloatMax, x, y),
            (Op::FloatNeg, _) => self.with_constant(Vpxor, x, sign_bit(x.size)),
            (Op::Abs, _) => self.with_constant(Vpand, x, !sign_bit(x.size)),
            (Op::Sqrt, _) => self.compute(by_precision(x, Vsqrtps, Vsqrtpd), x.size, &[self.arg(x)]),
            (Op::Round(rounding), _) => {
                let mode = [Rounding::ToEven, Rounding::Down, Rounding::Up].iter().position(|&mode| mode == rounding);
                self.with_immediate(by_precision(x, Vroundps, Vroundpd), x, mode.ok_or(NO_INSTRUCTION)? as u32)
            }
            (Op::Fma, &[_, y, addend]) => {
                let sum = self.fresh(x.size);
                self.copy(self.arg(sum), self.arg(addend))?;
                self.op(by_precision(x, Vfmadd231ps, Vfmadd231pd), &[sum, x, y].map(|it| self.arg(it))).map(|()| sum)
            }
            _ => Err(NO_INSTRUCTION),
        }
    }

    /// The processor gives its second operand for NaN and for two zeros. Java gives the first NaN, and orders the zeros.
    fn float_extreme(&mut self, is_max: bool, x: Vector, y: Vector) -> Translated {
        let name = if is_max { by_precision(x, Vmaxps, Vmaxpd) } else { by_precision(x, Vminps, Vminpd) };
        let (plain, merged) = (self.binary(name, x, y)?, self.binary(if is_max { Vpand } else { Vpor }, x, y)?);
        let (is_equal, is_nan) = (self.compare_floats(Cond::Eq, x, y)?, self.is_nan(x)?);
        let ordered = self.select(is_equal, merged, plain)?;
        self.select(is_nan, x, ordered)
    }

    /// A conversion from or to a floating-point kind.
    pub fn convert(&mut self, x: Vector, from: Kind, to: Kind) -> Translated {
        let size = if to.is_wide() { 8 } else { 4 };
        let name = match (from, to) {
            (Kind::Int, Kind::Float) => Vcvtdq2ps,
            (Kind::Int, _) => Vcvtdq2pd,
            (Kind::Long, Kind::Float) => Vcvtqq2ps,
            (Kind::Long, _) => Vcvtqq2pd,
            (Kind::Float, Kind::Double) => Vcvtps2pd,
            (Kind::Double, Kind::Float) => Vcvtpd2ps,
            _ => return self.truncate(x, size),
        };
        self.compute(name, size, &[self.arg(x)])
    }

    /// The processor gives the least integer for NaN and for overflow either way. Java wants 0, or the nearer limit.
    fn truncate(&mut self, x: Vector, size: u32) -> Translated {
        let name =
            if size == 8 { by_precision(x, Vcvttps2qq, Vcvttpd2qq) } else { by_precision(x, Vcvttps2dq, Vcvttpd2dq) };
        if size < x.size {
            let greatest = self.constant(8, f64::from(i32::MAX).to_bits())?;
            let (bounded, is_number) = (self.binary(Vminpd, x, greatest)?, self.compare_floats(Cond::Eq, x, x)?);
            return self.convert_where(name, size, bounded, is_number);
        }
        let limit = sign_bit(size) as f64;
        let limit =
            self.constant(x.size, if x.size == 8 { limit.to_bits() } else { (limit as f32).to_bits().into() })?;
        let is_number = self.compare_floats(Cond::Eq, x, x)?;
        let (plain, is_large) =
            (self.convert_where(name, size, x, is_number)?, self.compare_floats(Cond::Le, limit, x)?);
        let greatest = self.constant(size, !sign_bit(size))?;
        self.select(is_large, greatest, plain)
    }
}
