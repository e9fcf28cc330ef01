//! Operands and condition codes.

use iced_x86::{MemoryOperand, Register};

use super::Label;
use crate::host::{Reg, RelocationTarget};

/// An operand of an instruction. A [`Reg`] converts to its 64-bit or `xmm` form.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// A register of a given width.
    Register(Register),
    /// Memory.
    Memory(MemoryOperand),
    /// A number.
    Immediate(i64),
    /// The memory at a label. It must be the last operand.
    Data(Label),
    /// An immediate that the host fills in. It must be the last operand.
    Relocated(RelocationTarget),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Self::Register(sized(register, 8))
    }
}

impl From<MemoryOperand> for Operand {
    fn from(memory: MemoryOperand) -> Self {
        Self::Memory(memory)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Self {
        Self::Immediate(value.into())
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Self::Immediate(value)
    }
}

/// The form of a general register that is 1, 2, 4 or 8 bytes wide, or the `xmm` form of a vector register.
pub fn sized(register: Reg, bytes: u32) -> Register {
    let number = u32::from(register.number());
    match bytes {
        _ if register.is_vector() => Register::XMM0 + number,
        // `ah` to `bh` come between `bl` and `spl`.
        1 if number >= 4 => Register::SPL + (number - 4),
        1 => Register::AL + number,
        2 => Register::AX + number,
        4 => Register::EAX + number,
        _ => Register::RAX + number,
    }
}

/// The memory at `base + (index << shift) + offset`.
pub fn address(base: impl Into<Option<Reg>>, index: Option<(Reg, u8)>, offset: i32) -> MemoryOperand {
    let base = base.into().map_or(Register::None, |base| sized(base, 8));
    let (index, shift) = index.map_or((Register::None, 0), |(index, shift)| (sized(index, 8), shift));
    // To iced-x86, a size of 1 means "the shortest" and 8 means "32 bits, in a 64-bit address".
    let offset_size = if base == Register::None { 8 } else { u32::from(offset != 0) };
    MemoryOperand::with_base_index_scale_displ_size(base, index, 1 << shift, offset.into(), offset_size)
}

/// A condition on the flags, numbered as in the instruction encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

impl Condition {
    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        use Condition::*;
        let opposites = [
            NoOverflow,
            Overflow,
            AboveOrEqual,
            Below,
            NotEqual,
            Equal,
            Above,
            BelowOrEqual,
            NoSign,
            Sign,
            NoParity,
            Parity,
            GreaterOrEqual,
            Less,
            Greater,
            LessOrEqual,
        ];
        opposites[self as usize]
    }

    /// The same condition, for a comparison whose operands have changed places.
    pub fn mirrored(self) -> Self {
        use Condition::*;
        match self {
            Below => Above,
            Above => Below,
            AboveOrEqual => BelowOrEqual,
            BelowOrEqual => AboveOrEqual,
            Less => Greater,
            Greater => Less,
            GreaterOrEqual => LessOrEqual,
            LessOrEqual => GreaterOrEqual,
            symmetric => symmetric,
        }
    }
}
