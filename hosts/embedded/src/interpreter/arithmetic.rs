//! Java's arithmetic, on the bits of values.

use seaway::bytecode::Arithmetic;
use seaway::host::JavaKind;

macro_rules! integer_arithmetic {
    ($name:ident, $signed:ty, $unsigned:ty) => {
        /// `None` for a division by zero.
        #[inline(always)]
        pub fn $name(operator: Arithmetic, left: u64, right: u64) -> Option<u64> {
            let (left, right) = (left as $signed, right as $signed);
            let result = match operator {
                Arithmetic::Add => left.wrapping_add(right),
                Arithmetic::Sub => left.wrapping_sub(right),
                Arithmetic::Mul => left.wrapping_mul(right),
                Arithmetic::Div => (right != 0).then(|| left.wrapping_div(right))?,
                Arithmetic::Rem => (right != 0).then(|| left.wrapping_rem(right))?,
                Arithmetic::Shl => left.wrapping_shl(right as u32),
                Arithmetic::Shr => left.wrapping_shr(right as u32),
                Arithmetic::Ushr => (left as $unsigned).wrapping_shr(right as u32) as $signed,
                Arithmetic::And => left & right,
                Arithmetic::Or => left | right,
                Arithmetic::Xor => left ^ right,
            };
            Some(result as $unsigned as u64)
        }
    };
}
integer_arithmetic!(int, i32, u32);
integer_arithmetic!(long, i64, u64);

macro_rules! float_arithmetic {
    ($name:ident, $float:ty) => {
        #[inline(always)]
        pub fn $name(operator: Arithmetic, left: u64, right: u64) -> u64 {
            let (left, right) = (<$float>::from_bits(left as _), <$float>::from_bits(right as _));
            let result = match operator {
                Arithmetic::Add => left + right,
                Arithmetic::Sub => left - right,
                Arithmetic::Mul => left * right,
                Arithmetic::Div => left / right,
                _ => left % right,
            };
            result.to_bits().into()
        }
    };
}
float_arithmetic!(float, f32);
float_arithmetic!(double, f64);

#[inline(always)]
pub fn negate(kind: JavaKind, bits: u64) -> u64 {
    match kind {
        JavaKind::Float => bits ^ 1 << 31,
        JavaKind::Double => bits ^ 1 << 63,
        _ => bits.wrapping_neg(),
    }
}

/// Rust's casts saturate and turn NaN into 0, as Java's do.
#[inline(always)]
pub fn convert(from: JavaKind, to: JavaKind, bits: u64) -> u64 {
    macro_rules! cast {
        ($value:expr) => {
            match to {
                JavaKind::Long => $value as i64 as u64,
                JavaKind::Float => ($value as f32).to_bits().into(),
                JavaKind::Double => ($value as f64).to_bits(),
                _ => narrow(to, $value as i32 as u64),
            }
        };
    }
    match from {
        JavaKind::Long => cast!(bits as i64),
        JavaKind::Float => cast!(f32::from_bits(bits as u32)),
        JavaKind::Double => cast!(f64::from_bits(bits)),
        _ => cast!(bits as i32),
    }
}

/// Brings an int into the range of `kind`, and leaves other values alone.
#[inline(always)]
pub fn narrow(kind: JavaKind, bits: u64) -> u64 {
    match kind {
        JavaKind::Boolean => bits & 1,
        JavaKind::Byte => bits as i8 as u64,
        JavaKind::Char => u64::from(bits as u16),
        JavaKind::Short => bits as i16 as u64,
        _ => bits,
    }
}

#[inline(always)]
pub fn compare(kind: JavaKind, nan_is_greater: bool, left: u64, right: u64) -> i32 {
    let ordering = match kind {
        JavaKind::Float => f32::from_bits(left as u32).partial_cmp(&f32::from_bits(right as u32)),
        JavaKind::Double => f64::from_bits(left).partial_cmp(&f64::from_bits(right)),
        _ => Some((left as i64).cmp(&(right as i64))),
    };
    ordering.map_or(if nan_is_greater { 1 } else { -1 }, |ordering| ordering as i32)
}
