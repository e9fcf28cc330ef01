//! What the nodes that work on vectors carry.
//!
//! A vector of fewer than 16 bytes has the kind of one of 16, whose other lanes hold anything. A *mask* is a vector of
//! integers in which each lane has all bits set, or none.

use super::Access;
use crate::host::{ClassId, JavaKind, Kind};

/// The lanes of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    /// A byte, short, int, long, float or double.
    pub element: JavaKind,
    /// A power of two.
    pub count: u8,
}

impl Lanes {
    /// `None` unless they fit a vector.
    pub fn new(element: JavaKind, count: u8) -> Option<Self> {
        use JavaKind::*;
        let lanes = Self { element, count };
        let is_number = matches!(element, Byte | Short | Int | Long | Float | Double);
        (is_number && count.is_power_of_two() && lanes.bytes() <= 64).then_some(lanes)
    }

    /// The bytes of one lane.
    pub fn size(self) -> u32 {
        self.element.bytes(0)
    }

    /// The bytes of all.
    pub fn bytes(self) -> u32 {
        self.size() * u32::from(self.count)
    }

    /// The kind of the vector.
    pub fn kind(self) -> Kind {
        Kind::vector(self.bytes())
    }

    /// The kind of one lane on its own.
    pub fn scalar_kind(self) -> Kind {
        Kind::of(self.element).expect("lanes of numbers")
    }

    /// Whether they are floats or doubles.
    pub fn is_float(self) -> bool {
        self.scalar_kind().is_float()
    }

    /// As many lanes of another element.
    pub fn of(self, element: JavaKind) -> Self {
        Self { element, ..self }
    }

    /// Integers of the same size.
    pub fn integral(self) -> Self {
        self.of([JavaKind::Byte, JavaKind::Short, JavaKind::Int, JavaKind::Long][self.size().ilog2() as usize])
    }

    /// A bit for each lane.
    pub fn all_bits(self) -> i64 {
        (u64::MAX >> (64 - self.count)) as i64
    }
}

/// An object that stands for a vector. Its one field is an array of the lanes, and neither ever changes. Programs may
/// not rely on its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boxed {
    /// Its class.
    pub class: ClassId,
    /// The lanes of the vector.
    pub lanes: Lanes,
    /// Whether the vector is a mask, for which the array has booleans.
    pub is_mask: bool,
}

impl Boxed {
    /// What its array holds.
    pub fn element(self) -> JavaKind {
        if self.is_mask { JavaKind::Boolean } else { self.lanes.element }
    }

    /// An abstract access to all of its array.
    pub fn access(self) -> Access {
        Access { lanes: self.lanes.count, ..Access::element(self.element()) }
    }
}

/// How lanes become those of another element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// As in a cast of Java's.
    Signed,
    /// Integers, widened with zeros.
    Unsigned,
    /// A mask stays the same mask.
    Mask,
}

/// What an input or the result of a [`VectorOp`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A vector.
    Vector,
    /// A mask.
    Mask,
    /// A vector of counts, each less than the bits of a lane.
    Counts,
    /// One lane. Of an int for a narrower one, only the low bits count.
    Scalar,
    /// A long with a bit for each lane, the first lowest.
    Bits,
    /// A vector with half of the lanes.
    Half,
}

impl Part {
    /// Its kind in an op on `lanes`.
    pub fn kind(self, lanes: Lanes) -> Kind {
        match self {
            Self::Vector | Self::Mask | Self::Counts => lanes.kind(),
            Self::Scalar => lanes.scalar_kind(),
            Self::Bits => Kind::Long,
            Self::Half => Kind::vector(lanes.bytes() / 2),
        }
    }
}

macro_rules! vector_ops {
    ($($(#[$doc:meta])* $name:ident $word:literal ($($input:ident),*) -> $result:ident;)*) => {
        /// What an [`Op::Vector`](super::Op::Vector) does. Arithmetic is Java's, lane by lane.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum VectorOp {
            $($(#[$doc])* $name,)*
        }

        impl VectorOp {
            /// Every one.
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$name),*];

            /// The name in dumps and tests.
            pub fn name(self) -> &'static str {
                [$($word),*][self as usize]
            }

            /// What it takes.
            pub fn inputs(self) -> &'static [Part] {
                match self { $(Self::$name => &[$(Part::$input),*],)* }
            }

            /// What it gives.
            pub fn result(self) -> Part {
                [$(Part::$result),*][self as usize]
            }
        }
    };
}

vector_ops! {
    Broadcast "broadcast" (Scalar) -> Vector;
    /// Each lane's own number.
    Numbers "numbers" () -> Vector;
    FirstLane "first_lane" (Vector) -> Scalar;
    UpperHalf "upper_half" (Vector) -> Half;

    Abs "abs" (Vector) -> Vector;
    Neg "neg" (Vector) -> Vector;
    Sqrt "sqrt" (Vector) -> Vector;
    BitCount "bit_count" (Vector) -> Vector;
    LeadingZeros "leading_zeros" (Vector) -> Vector;
    TrailingZeros "trailing_zeros" (Vector) -> Vector;
    ReverseBits "reverse_bits" (Vector) -> Vector;
    ReverseBytes "reverse_bytes" (Vector) -> Vector;

    Add "add" (Vector, Vector) -> Vector;
    Sub "sub" (Vector, Vector) -> Vector;
    Mul "mul" (Vector, Vector) -> Vector;
    Div "div" (Vector, Vector) -> Vector;
    Min "min" (Vector, Vector) -> Vector;
    Max "max" (Vector, Vector) -> Vector;
    UnsignedMin "unsigned_min" (Vector, Vector) -> Vector;
    UnsignedMax "unsigned_max" (Vector, Vector) -> Vector;
    SaturatingAdd "saturating_add" (Vector, Vector) -> Vector;
    SaturatingSub "saturating_sub" (Vector, Vector) -> Vector;
    UnsignedSaturatingAdd "unsigned_saturating_add" (Vector, Vector) -> Vector;
    UnsignedSaturatingSub "unsigned_saturating_sub" (Vector, Vector) -> Vector;
    And "and" (Vector, Vector) -> Vector;
    Or "or" (Vector, Vector) -> Vector;
    Xor "xor" (Vector, Vector) -> Vector;
    Shl "shl" (Vector, Counts) -> Vector;
    Shr "shr" (Vector, Counts) -> Vector;
    Ushr "ushr" (Vector, Counts) -> Vector;
    RotateLeft "rotate_left" (Vector, Counts) -> Vector;
    Fma "fma" (Vector, Vector, Vector) -> Vector;

    Equal "eq" (Vector, Vector) -> Mask;
    Less "lt" (Vector, Vector) -> Mask;
    /// For floating-point numbers only.
    LessOrEqual "le" (Vector, Vector) -> Mask;
    /// Less, unsigned.
    Below "below" (Vector, Vector) -> Mask;
    MaskNot "mask_not" (Mask) -> Mask;
    MaskAnd "mask_and" (Mask, Mask) -> Mask;
    MaskOr "mask_or" (Mask, Mask) -> Mask;
    MaskXor "mask_xor" (Mask, Mask) -> Mask;
    /// Further bits are ignored.
    FromBits "from_bits" (Bits) -> Mask;
    ToBits "to_bits" (Mask) -> Bits;

    /// The second input where the mask holds, and else the third.
    Blend "blend" (Mask, Vector, Vector) -> Vector;
    /// The lanes of the first input whose numbers the second has, as integers.
    Rearrange "rearrange" (Vector, Vector) -> Vector;
    /// The lanes where the mask holds, and zeros after them.
    Compress "compress" (Mask, Vector) -> Vector;
    /// The first lanes, in the places where the mask holds, and zeros elsewhere.
    Expand "expand" (Mask, Vector) -> Vector;
}

impl VectorOp {
    /// Whether its first two inputs can change places, but for which of two NaNs it gives.
    pub fn commutes(self) -> bool {
        use VectorOp::*;
        matches!(self, Add | Mul | And | Or | Xor | UnsignedMin | UnsignedMax | Equal | Fma)
    }
}
