//! The functions of numbers that the compiler knows.

use serde::{Deserialize, Serialize};

/// A function of `Math` or of a box's class. It takes its kinds from the method's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Numeric {
    /// `min`.
    Min,
    /// `max`.
    Max,
    /// `abs`.
    Abs,
    /// `sqrt`.
    Sqrt,
    /// `Math.pow`.
    Pow,
    /// `fma`.
    Fma,
    /// `floor`, `ceil` and `rint`.
    Whole(Rounding),
    /// `round`.
    Round,
    /// `addExact`, and with one argument `incrementExact`.
    AddExact,
    /// `subtractExact`, and with one argument `decrementExact`.
    SubtractExact,
    /// `multiplyExact` of two ints or two longs.
    MultiplyExact,
    /// `negateExact`.
    NegateExact,
    /// `multiplyHigh`.
    MultiplyHigh,
    /// `unsignedMultiplyHigh`.
    UnsignedMultiplyHigh,
    /// `floatToRawIntBits`, `intBitsToFloat` and their twins for doubles.
    RawBits,
    /// `bitCount`.
    BitCount,
    /// `numberOfLeadingZeros`.
    LeadingZeros,
    /// `numberOfTrailingZeros`.
    TrailingZeros,
    /// `reverseBytes`.
    ReverseBytes,
    /// `compress`.
    Compress,
    /// `expand`.
    Expand,
    /// `compareUnsigned` of ints or longs.
    CompareUnsigned,
    /// `divideUnsigned`.
    DivideUnsigned,
    /// `remainderUnsigned`.
    RemainderUnsigned,
}

/// How a floating-point number becomes a whole one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rounding {
    /// To the nearest, and from halfway to the even one.
    ToEven,
    /// Towards negative infinity.
    Down,
    /// Towards positive infinity.
    Up,
}

impl Numeric {
    /// The function that a method is, given the simple name of its class in `java.lang`.
    pub(super) fn standard(class: &str, name: &str, descriptor: &str) -> Option<Self> {
        Some(match (class, name) {
            ("Math", "pow") => Self::Pow,
            ("Math" | "StrictMath", _) => match name {
                "min" => Self::Min,
                "max" => Self::Max,
                "abs" => Self::Abs,
                "sqrt" => Self::Sqrt,
                "fma" => Self::Fma,
                "rint" => Self::Whole(Rounding::ToEven),
                "floor" => Self::Whole(Rounding::Down),
                "ceil" => Self::Whole(Rounding::Up),
                "round" => Self::Round,
                "addExact" | "incrementExact" => Self::AddExact,
                "subtractExact" | "decrementExact" => Self::SubtractExact,
                "multiplyExact" if descriptor != "(JI)J" => Self::MultiplyExact,
                "negateExact" => Self::NegateExact,
                "multiplyHigh" => Self::MultiplyHigh,
                "unsignedMultiplyHigh" => Self::UnsignedMultiplyHigh,
                _ => return None,
            },
            ("Float", "floatToRawIntBits" | "intBitsToFloat") => Self::RawBits,
            ("Double", "doubleToRawLongBits" | "longBitsToDouble") => Self::RawBits,
            ("Character" | "Short" | "Integer" | "Long", "reverseBytes") => Self::ReverseBytes,
            ("Integer" | "Long", _) => match name {
                "bitCount" => Self::BitCount,
                "numberOfLeadingZeros" => Self::LeadingZeros,
                "numberOfTrailingZeros" => Self::TrailingZeros,
                "compress" => Self::Compress,
                "expand" => Self::Expand,
                "compareUnsigned" => Self::CompareUnsigned,
                "divideUnsigned" => Self::DivideUnsigned,
                "remainderUnsigned" => Self::RemainderUnsigned,
                _ => return None,
            },
            _ => return None,
        })
    }
}
