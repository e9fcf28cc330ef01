//! Integers of either width: a signed range, an unsigned range and known bits, each tightened by the others.

use crate::host::Kind;
use crate::ir::Cond;

/// A set of ints or longs. Values are sign-extended to 64 bits; unsigned bounds and bits are zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntType {
    bits: u32,
    low: i64,
    high: i64,
    unsigned_low: u64,
    unsigned_high: u64,
    zeros: u64,
    ones: u64,
}

impl IntType {
    /// Every long if `kind` is [`Kind::Long`], else every int.
    #[inline]
    pub const fn any(kind: Kind) -> Self {
        let unused = if matches!(kind, Kind::Long) { 0 } else { 32 };
        Self {
            bits: 64 - unused,
            low: i64::MIN >> unused,
            high: i64::MAX >> unused,
            unsigned_low: 0,
            unsigned_high: u64::MAX >> unused,
            zeros: 0,
            ones: 0,
        }
    }

    /// One value, cut to the width.
    #[inline]
    pub fn constant(kind: Kind, value: i64) -> Self {
        let any = Self::any(kind);
        let (value, ones) = (any.signed(value as u64), any.unsigned(value));
        Self {
            low: value,
            high: value,
            unsigned_low: ones,
            unsigned_high: ones,
            zeros: any.mask() & !ones,
            ones,
            ..any
        }
    }

    /// The values from `low` to `high`, of which there must be some.
    pub fn range(kind: Kind, low: i64, high: i64) -> Self {
        Self::new(kind, (low, high), (0, u64::MAX), 0, 0).expect("a range with values")
    }

    /// The values within both ranges that have these bits clear and set, or `None` if there is found to be none.
    pub fn new(kind: Kind, signed: (i64, i64), unsigned: (u64, u64), zeros: u64, ones: u64) -> Option<Self> {
        let any = Self::any(kind);
        let (unsigned_low, unsigned_high) = unsigned;
        any.meet(&Self {
            low: signed.0,
            high: signed.1,
            unsigned_low,
            unsigned_high,
            zeros: zeros & any.mask(),
            ones: ones & any.mask(),
            ..any
        })
    }

    /// [`Kind::Int`] or [`Kind::Long`].
    #[inline]
    pub fn kind(&self) -> Kind {
        if self.bits == 64 { Kind::Long } else { Kind::Int }
    }

    /// The width in bits.
    pub fn width(&self) -> u32 {
        self.bits
    }

    /// The least value.
    pub fn low(&self) -> i64 {
        self.low
    }

    /// The greatest value.
    pub fn high(&self) -> i64 {
        self.high
    }

    /// The least and the greatest value, read as unsigned.
    pub fn unsigned_range(&self) -> (u64, u64) {
        (self.unsigned_low, self.unsigned_high)
    }

    /// The bits that are always clear.
    pub fn zeros(&self) -> u64 {
        self.zeros
    }

    /// The bits that are always set.
    pub fn ones(&self) -> u64 {
        self.ones
    }

    /// All bits of the width.
    #[inline]
    pub fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The only value, if there is just one.
    #[inline]
    pub fn as_constant(&self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    /// Whether `value` is in the set.
    pub fn contains(&self, value: i64) -> bool {
        let unsigned = self.unsigned(value);
        (self.low..=self.high).contains(&value)
            && (self.unsigned_low..=self.unsigned_high).contains(&unsigned)
            && unsigned & self.zeros == 0
            && unsigned & self.ones == self.ones
    }

    /// A set that holds both.
    pub fn join(&self, other: &Self) -> Self {
        self.or_any(Self {
            bits: self.bits,
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            unsigned_low: self.unsigned_low.min(other.unsigned_low),
            unsigned_high: self.unsigned_high.max(other.unsigned_high),
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        })
    }

    /// The values in both, or `None` if there is found to be none.
    pub fn meet(&self, other: &Self) -> Option<Self> {
        Self {
            bits: self.bits,
            low: self.low.max(other.low),
            high: self.high.min(other.high),
            unsigned_low: self.unsigned_low.max(other.unsigned_low),
            unsigned_high: self.unsigned_high.min(other.unsigned_high),
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
        }
        .tightened()
    }

    /// The values for which a comparison with some value of `other` can have `truth`. `is_right` puts them on its right.
    pub fn compared(&self, cond: Cond, truth: bool, is_right: bool, other: &Self) -> Option<Self> {
        let mut bounds = Self::any(self.kind());
        // What is not less is at least as great.
        let (is_upper_bound, gap) = (truth != is_right, u8::from(truth));
        match (cond, is_upper_bound) {
            (Cond::Eq, _) if truth => bounds = *other,
            (Cond::Eq, _) => {
                let excluded = other.as_constant();
                let is_excluded = |value: i64| excluded == Some(value);
                bounds.low = self.low.checked_add(is_excluded(self.low).into())?;
                bounds.high = self.high.checked_sub(is_excluded(self.high).into())?;
                bounds.unsigned_low =
                    self.unsigned_low.checked_add(is_excluded(self.signed(self.unsigned_low)).into())?;
            }
            (Cond::Below, true) => bounds.unsigned_high = other.unsigned_high.checked_sub(gap.into())?,
            (Cond::Below, false) => bounds.unsigned_low = other.unsigned_low.checked_add(gap.into())?,
            (_, true) => bounds.high = other.high.checked_sub(gap.into())?,
            (_, false) => bounds.low = other.low.checked_add(gap.into())?,
        }
        self.meet(&bounds)
    }

    pub(super) fn coarsened(&self) -> Self {
        self.with_bits(self.zeros, self.ones)
    }

    #[inline]
    fn signed(&self, value: u64) -> i64 {
        (value << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    #[inline]
    fn unsigned(&self, value: i64) -> u64 {
        value as u64 & self.mask()
    }

    fn tightened(mut self) -> Option<Self> {
        let sign = 1 << (self.bits - 1);
        loop {
            if self.zeros & self.ones != 0 || self.low > self.high {
                return None;
            }
            // Within each sign, the signed and the unsigned order agree.
            let half = |low: i64, high: i64, sign_bit: u64| {
                let (least, greatest) = (self.ones & !sign | sign_bit, self.mask() & !self.zeros & !sign | sign_bit);
                let from = self.unsigned(low).max(self.unsigned_low).max(least);
                let to = self.unsigned(high).min(self.unsigned_high).min(greatest);
                let is_allowed = if sign_bit == 0 { self.ones } else { self.zeros } & sign == 0;
                (is_allowed && low <= high && from <= to).then_some((from, to))
            };
            let (positive, negative) = (half(self.low.max(0), self.high, 0), half(self.low, self.high.min(-1), sign));
            let (first, last) = (positive.or(negative)?, negative.or(positive)?);
            (self.unsigned_low, self.unsigned_high) = (first.0, last.1);
            (self.low, self.high) = (self.signed(last.0), self.signed(first.1));

            let shared = !u64::MAX.checked_shr((first.0 ^ last.1).leading_zeros()).unwrap_or(0) & self.mask();
            let known = (self.zeros | shared & !first.0, self.ones | shared & first.0);
            if known == (self.zeros, self.ones) {
                return Some(self);
            }
            (self.zeros, self.ones) = known;
        }
    }

    /// A result can come out empty only if an operand has no values, and then any type is right.
    fn or_any(&self, result: Self) -> Self {
        result.tightened().unwrap_or(Self::any(self.kind()))
    }

    fn with_bits(&self, zeros: u64, ones: u64) -> Self {
        self.or_any(Self { zeros: zeros & self.mask(), ones: ones & self.mask(), ..Self::any(self.kind()) })
    }

    /// The values between these exact bounds after wrapping, with this many low bits clear.
    fn wrapping(&self, low: i128, high: i128, clear_bits: u32) -> Self {
        let mut result = Self::any(self.kind());
        if high - low <= i128::from(self.mask()) {
            let (from, to) = (self.unsigned(low as i64), self.unsigned(high as i64));
            if from <= to {
                (result.unsigned_low, result.unsigned_high) = (from, to);
            }
            if self.signed(from) <= self.signed(to) {
                (result.low, result.high) = (self.signed(from), self.signed(to));
            }
        } else if clear_bits == 0 {
            return result;
        }
        result.zeros = !u64::MAX.checked_shl(clear_bits).unwrap_or(0) & self.mask();
        self.or_any(result)
    }

    fn bounds(&self) -> (i128, i128) {
        (self.low.into(), self.high.into())
    }

    fn clear_low_bits(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    fn shift_count(&self, count: &Self) -> Option<u32> {
        let used = u64::from(self.bits - 1);
        ((count.zeros | count.ones) & used == used).then_some((count.ones & used) as u32)
    }
}

/// Transfer functions: each result holds the outcome for any operands from the given sets.
#[allow(missing_docs)]
impl IntType {
    pub fn add(&self, other: &Self) -> Self {
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        self.wrapping(a + c, b + d, self.clear_low_bits().min(other.clear_low_bits()))
    }

    pub fn sub(&self, other: &Self) -> Self {
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        self.wrapping(a - d, b - c, self.clear_low_bits().min(other.clear_low_bits()))
    }

    pub fn mul(&self, other: &Self) -> Self {
        let (low, high) = self.products(other);
        self.wrapping(low, high, self.clear_low_bits() + other.clear_low_bits())
    }

    pub fn mul_high(&self, other: &Self) -> Self {
        let (low, high) = self.products(other);
        self.wrapping(low >> self.bits, high >> self.bits, 0)
    }

    fn products(&self, other: &Self) -> (i128, i128) {
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        ((a * c).min(a * d).min(b * c).min(b * d), (a * c).max(a * d).max(b * c).max(b * d))
    }

    pub fn div(&self, divisor: &Self) -> Self {
        let ((a, b), (c, d)) = (self.bounds(), divisor.bounds());
        if c > 0 || d < 0 {
            self.wrapping((a / c).min(a / d).min(b / c).min(b / d), (a / c).max(a / d).max(b / c).max(b / d), 0)
        } else {
            let magnitude = a.abs().max(b.abs());
            self.wrapping(if a >= 0 && c >= 0 { 0 } else { -magnitude }, magnitude, 0)
        }
    }

    pub fn rem(&self, divisor: &Self) -> Self {
        let ((a, b), (c, d)) = (self.bounds(), divisor.bounds());
        if a == b && c == d && c != 0 {
            return self.wrapping(a % c, a % c, 0);
        }
        let magnitude = (c.abs().max(d.abs()) - 1).max(0);
        self.wrapping(a.clamp(-magnitude, 0), b.clamp(0, magnitude), 0)
    }

    pub fn and(&self, other: &Self) -> Self {
        let unsigned_high = self.unsigned_high.min(other.unsigned_high);
        self.or_any(Self {
            unsigned_high,
            zeros: self.zeros | other.zeros,
            ones: self.ones & other.ones,
            ..Self::any(self.kind())
        })
    }

    pub fn or(&self, other: &Self) -> Self {
        self.with_bits(self.zeros & other.zeros, self.ones | other.ones)
    }

    pub fn xor(&self, other: &Self) -> Self {
        self.with_bits(
            self.zeros & other.zeros | self.ones & other.ones,
            self.zeros & other.ones | self.ones & other.zeros,
        )
    }

    pub fn shl(&self, count: &Self) -> Self {
        let Some(count) = self.shift_count(count) else { return Self::any(self.kind()) };
        let range = self.wrapping(self.bounds().0 << count, self.bounds().1 << count, count);
        range.meet(&self.with_bits(self.zeros << count, self.ones << count)).unwrap_or(range)
    }

    pub fn shr(&self, count: &Self) -> Self {
        let Some(count) = self.shift_count(count) else {
            return self.wrapping(self.low.min(0).into(), self.high.max(-1).into(), 0);
        };
        let shifted = |bits: u64| self.unsigned(self.signed(bits) >> count);
        let (zeros, ones) = (shifted(self.zeros), shifted(self.ones));
        self.or_any(Self { low: self.low >> count, high: self.high >> count, zeros, ones, ..Self::any(self.kind()) })
    }

    pub fn ushr(&self, count: &Self) -> Self {
        let any = Self::any(self.kind());
        self.or_any(match self.shift_count(count) {
            None => Self { unsigned_high: self.unsigned_high, ..any },
            Some(count) => Self {
                unsigned_low: self.unsigned_low >> count,
                unsigned_high: self.unsigned_high >> count,
                zeros: self.zeros >> count,
                ones: self.ones >> count,
                ..any
            },
        })
    }

    pub fn min(&self, other: &Self) -> Self {
        self.wrapping(self.low.min(other.low).into(), self.high.min(other.high).into(), 0)
    }

    pub fn max(&self, other: &Self) -> Self {
        self.wrapping(self.low.max(other.low).into(), self.high.max(other.high).into(), 0)
    }

    pub fn abs(&self) -> Self {
        let (a, b) = self.bounds();
        self.wrapping(a.max(-b).max(0), b.max(-a), 0)
    }

    /// The values widened with their sign, or cut, to `kind`.
    pub fn convert(&self, kind: Kind) -> Self {
        let target = Self::any(kind);
        let range = target.wrapping(self.low.into(), self.high.into(), 0);
        range.meet(&target.with_bits(self.signed(self.zeros) as u64, self.signed(self.ones) as u64)).unwrap_or(range)
    }
}
