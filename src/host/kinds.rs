//! Java's primitive kinds, and the descriptors that spell them.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The type of a Java field, element, parameter or result, with all references alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum JavaKind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl JavaKind {
    /// The kind whose descriptor starts with `letter`.
    pub fn from_descriptor(letter: u8) -> Option<Self> {
        Some(match letter {
            b'Z' => Self::Boolean,
            b'B' => Self::Byte,
            b'C' => Self::Char,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'L' | b'[' => Self::Reference,
            b'V' => Self::Void,
            _ => return None,
        })
    }

    /// The name in Java source; `ref` for references.
    pub fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "ref", "void"][self as usize]
    }

    /// How many local or operand slots a value takes.
    pub fn slots(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }

    /// The kind that a value has on the operand stack, where small integers are ints.
    pub fn on_stack(self) -> Self {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short => Self::Int,
            other => other,
        }
    }

    /// The size in memory, given the size of a reference.
    pub fn bytes(self, reference_bytes: u32) -> u32 {
        match self {
            Self::Void => 0,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float => 4,
            Self::Long | Self::Double => 8,
            Self::Reference => reference_bytes,
        }
    }
}

/// What a register or stack slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    /// A 32-bit integer, or a class word.
    Int,
    /// A 64-bit integer, or a raw address.
    Long,
    /// A 32-bit floating-point number.
    Float,
    /// A 64-bit floating-point number.
    Double,
    /// A full reference.
    Ref,
    /// A compressed reference.
    Narrow,
    /// A vector of at most 16 bytes. Of all calls, only those of pure helpers take or give vectors.
    V128,
    /// A vector of 32 bytes.
    V256,
    /// A vector of 64 bytes.
    V512,
}

impl Kind {
    /// The kind that holds values of `java`, or `None` for `void`.
    pub fn of(java: JavaKind) -> Option<Self> {
        Some(match java {
            JavaKind::Void => return None,
            JavaKind::Long => Self::Long,
            JavaKind::Float => Self::Float,
            JavaKind::Double => Self::Double,
            JavaKind::Reference => Self::Ref,
            _ => Self::Int,
        })
    }

    /// The kind of vectors of so many bytes, which are 64 at most.
    pub fn vector(bytes: u32) -> Self {
        [Self::V128, Self::V256, Self::V512][bytes as usize / 32]
    }

    /// Whether it is a float or a double.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// Whether it is a vector.
    pub fn is_vector(self) -> bool {
        self >= Self::V128
    }

    /// The bytes of a spill slot.
    pub fn slot_bytes(self) -> u32 {
        if self.is_vector() { 16 << (self as u32 - Self::V128 as u32) } else { 8 }
    }

    /// Whether values take 64 bits.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double | Self::Ref)
    }

    /// Whether the collector must know of values.
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Ref | Self::Narrow)
    }
}

/// The kinds in a method descriptor. A receiver is not among the parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// The declared parameters.
    pub parameters: SmallVec<JavaKind, 8>,
    /// The result, which may be [`JavaKind::Void`].
    pub result: JavaKind,
}

impl Signature {
    /// Reads a descriptor such as `(I[Ljava/lang/String;)V`.
    pub fn parse(descriptor: &str) -> Option<Self> {
        let (parameters, result) = split_descriptor(descriptor)?;
        let kind = |text: &str| JavaKind::from_descriptor(text.as_bytes()[0]);
        Some(Self { parameters: parameters.into_iter().map(kind).collect::<Option<_>>()?, result: kind(result)? })
    }

    /// How many slots the parameters take.
    pub fn slots(&self) -> usize {
        self.parameters.iter().map(|kind| kind.slots()).sum()
    }
}

/// Splits a method descriptor into the descriptors of its parameters and of its result.
pub fn split_descriptor(descriptor: &str) -> Option<(SmallVec<&str, 8>, &str)> {
    fn field_length(text: &str) -> Option<usize> {
        let element = text.trim_start_matches('[');
        let length = match JavaKind::from_descriptor(*element.as_bytes().first()?)? {
            JavaKind::Void => return None,
            JavaKind::Reference => element.find(';').filter(|&end| end > 1)? + 1,
            _ => 1,
        };
        Some(text.len() - element.len() + length)
    }
    let mut rest = descriptor.strip_prefix('(')?;
    let mut parameters = SmallVec::new();
    loop {
        if let Some(result) = rest.strip_prefix(')') {
            return (result == "V" || field_length(result)? == result.len()).then_some((parameters, result));
        }
        let (parameter, tail) = rest.split_at(field_length(rest)?);
        parameters.push(parameter);
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptors_are_split_or_refused() {
        let signature = Signature::parse("(J[[ILa)b;Z)[D").unwrap();
        assert_eq!(
            signature.parameters[..],
            [JavaKind::Long, JavaKind::Reference, JavaKind::Reference, JavaKind::Boolean]
        );
        assert_eq!((signature.slots(), signature.result), (5, JavaKind::Reference));
        for bad in ["", "()", "(V)V", "(L;)V", "(I", "()II", "([)V", "(é)V"] {
            assert_eq!(Signature::parse(bad), None, "{bad}");
        }
    }
}
