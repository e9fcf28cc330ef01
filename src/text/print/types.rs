//! Writes constants and types.

use super::names::{Names, flags};
use crate::host::Constant;
use crate::ir::{IntType, Nullness, RefType, Type};
use crate::text::words::Keyword;

/// A number as [`parse_number`](crate::text::parse_number) reads it; `None` for a reference.
pub fn print_number(constant: Constant) -> Option<String> {
    Some(match constant {
        Constant::Int(value) => value.to_string(),
        // Such a long is mostly an address or a mask.
        Constant::Long(value) if value >= 1 << 40 => format!("{value:#x}L"),
        Constant::Long(value) => format!("{value}L"),
        Constant::Float(bits) => match f32::from_bits(bits) {
            value if value.is_nan() && bits != f32::NAN.to_bits() => format!("NaN.{bits:x}f"),
            value => format!("{value:?}f").replace("inf", "Infinity"),
        },
        Constant::Double(bits) => match f64::from_bits(bits) {
            value if value.is_nan() && bits != f64::NAN.to_bits() => format!("NaN.{bits:x}d"),
            value => format!("{value:?}").replace("inf", "Infinity"),
        },
        Constant::Null | Constant::Object(_) => return None,
    })
}

impl Names<'_> {
    pub(crate) fn constant(&mut self, constant: Constant) -> String {
        match constant {
            Constant::Object(object) => self.object(object),
            _ => print_number(constant).unwrap_or_else(|| "null".into()),
        }
    }

    pub(crate) fn ty(&mut self, ty: &Type) -> String {
        let facts = match ty {
            Type::Int(int) => integer_facts(int),
            Type::Ref(reference) | Type::Narrow(reference) => self.reference_facts(reference),
            _ => String::new(),
        };
        format!("{}{facts}", ty.kind().map_or("void", Keyword::word))
    }

    fn reference_facts(&mut self, reference: &RefType) -> String {
        let mut text = reference.class.map(|class| format!(" {}", self.class(class))).unwrap_or_default();
        text += &flags([
            (reference.exact, "exact"),
            (reference.nullness == Nullness::Never, "non_null"),
            (reference.nullness == Nullness::Always, "null"),
        ]);
        text.extend(reference.constant.map(|object| format!(" {}", self.object(object))));
        if reference.length != RefType::ANY.length {
            text += &format!(" length {} to {}", reference.length.0, reference.length.1);
        }
        text
    }
}

/// The signed range, and then only what does not follow from it.
fn integer_facts(int: &IntType) -> String {
    let (any, signed) = (IntType::any(int.kind()), (int.low(), int.high()));
    let bound = |value: i64| match value {
        _ if value == any.low() => "min".into(),
        _ if value == any.high() => "max".into(),
        _ => value.to_string(),
    };
    let mut text = String::new();
    if signed != (any.low(), any.high()) {
        text += &format!(" {} to {}", bound(signed.0), bound(signed.1));
    }
    let with_bits =
        |zeros: u64, ones: u64| IntType::new(int.kind(), signed, any.unsigned_range(), zeros, ones).unwrap_or(any);
    let from_range = with_bits(0, 0);
    let (zeros, ones) = (int.zeros() & !from_range.zeros(), int.ones() & !from_range.ones());
    if with_bits(zeros, ones).unsigned_range() != int.unsigned_range() {
        text += &format!(" unsigned {} to {}", int.unsigned_range().0, int.unsigned_range().1);
    }
    for (key, bits) in [("zeros", zeros), ("ones", ones)].into_iter().filter(|&(_, bits)| bits != 0) {
        text += &format!(" {key}={bits:#x}");
    }
    text
}
