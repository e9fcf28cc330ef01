//! Reads constants and types.

use super::symbols::Symbols;
use super::tokens::{Cursor, Parsed, integer};
use crate::host::{Constant, Kind, World};
use crate::ir::{IntType, Nullness, RefType, Type};
use crate::text::words::is_reserved;

/// The number that `text` spells in IR text, as in `-1`, `0xffL`, `1.5`, `NaN` or `-Infinityf`.
pub fn parse_number(text: &str) -> Option<Constant> {
    // Hexadecimal numbers are bits, as in Java.
    let is_hexadecimal = text.starts_with("0x");
    if let Some(value) = integer(text) {
        let bits = || u32::try_from(value).ok().filter(|_| is_hexadecimal).map(u32::cast_signed);
        return i32::try_from(value).ok().or_else(bits).map(Constant::Int);
    }
    if let Some(value) = text.strip_suffix('L').and_then(integer) {
        return (is_hexadecimal || i64::try_from(value).is_ok()).then_some(Constant::Long(value as i64));
    }
    if let Some(bits) = text.strip_prefix("NaN.") {
        return match bits.strip_suffix('f') {
            Some(bits) => u32::from_str_radix(bits, 16).ok().map(Constant::Float),
            None => u64::from_str_radix(bits.strip_suffix('d')?, 16).ok().map(Constant::Double),
        };
    }
    let digits = text.trim_suffix('f');
    let magnitude = digits.trim_start_matches('-');
    if !matches!(magnitude, "NaN" | "Infinity") && !magnitude.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    Some(match text.ends_with('f') {
        true => Constant::Float(digits.parse::<f32>().ok()?.to_bits()),
        false => Constant::Double(digits.parse::<f64>().ok()?.to_bits()),
    })
}

/// Whether a word cannot be the name of a node, because it is a constant or is meant for one.
pub(super) fn is_literal(word: &str) -> bool {
    let is_numeric = word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first));
    is_numeric || word == "null" || parse_number(word).is_some()
}

impl<'s> Symbols<'s> {
    pub(super) fn constant(&self, cursor: &mut Cursor<'s>) -> Parsed<Constant> {
        if cursor.peek(0) == Some("&") {
            return self.object(cursor).map(Constant::Object);
        }
        let constant = cursor.take(|word| if word == "null" { Some(Constant::Null) } else { parse_number(word) });
        constant.ok_or_else(|| cursor.expected("a constant (a long ends in `L`, a float in `f`)"))
    }

    pub(super) fn ty(&self, cursor: &mut Cursor<'s>, world: &World<'_>) -> Parsed<Type> {
        Ok(match cursor.keyword()? {
            kind @ (Kind::Int | Kind::Long) => Type::Int(integer_type(cursor, kind)?),
            Kind::Ref => Type::Ref(self.reference_type(cursor, world)?),
            Kind::Narrow => Type::Narrow(self.reference_type(cursor, world)?),
            kind => Type::any(kind),
        })
    }

    fn reference_type(&self, cursor: &mut Cursor<'s>, world: &World<'_>) -> Parsed<RefType> {
        let spot = cursor.spot();
        let is_fact = |word: &str| word == "&" || is_reserved(word) && cursor.peek(1) != Some("[]");
        let has_class = !cursor.is_done() && !cursor.peek(0).is_some_and(is_fact);
        let class = has_class.then(|| self.class(cursor)).transpose()?;
        let [exact, is_non_null, is_null] = cursor.flags(["exact", "non_null", "null"]);
        spot.require(class.is_some() || !exact, "`exact` needs a class")?;
        let mut ty = RefType { class, exact, ..RefType::ANY };
        if !exact {
            ty.class = class.and_then(|class| RefType::declared(class, world).class);
        }
        if cursor.peek(0) == Some("&") {
            ty = RefType::of_object(self.object(cursor)?, world);
        }
        if cursor.eat("length") {
            ty.length = range(cursor, RefType::ANY.length)?;
            spot.require(0 <= ty.length.0 && ty.length.0 <= ty.length.1, "no array has such a length")?;
        }
        ty.nullness = if is_non_null { Nullness::Never } else { Nullness::Maybe };
        spot.require(!is_null || ty == RefType::ANY, "nothing else can be said of `null`")?;
        Ok(if is_null { RefType::NULL } else { ty })
    }
}

fn integer_type(cursor: &mut Cursor<'_>, kind: Kind) -> Parsed<IntType> {
    let (spot, any) = (cursor.spot(), IntType::any(kind));
    let (mut signed, mut unsigned) = ((any.low(), any.high()), any.unsigned_range());
    if cursor.peek(1) == Some("to") {
        signed = range(cursor, signed)?;
    }
    if cursor.eat("unsigned") {
        unsigned = range(cursor, unsigned)?;
    }
    let (zeros, ones) = (cursor.keyed_integer("zeros")?, cursor.keyed_integer("ones")?);
    IntType::new(kind, signed, unsigned, zeros.unwrap_or(0), ones.unwrap_or(0))
        .ok_or_else(|| spot.error("this type has no values"))
}

/// `LOW to HIGH`, where `min` and `max` stand for the `widest` bounds.
fn range<T: TryFrom<i128> + Copy>(cursor: &mut Cursor<'_>, widest: (T, T)) -> Parsed<(T, T)> {
    let low = if cursor.eat("min") { widest.0 } else { cursor.integer()? };
    cursor.expect("to")?;
    Ok((low, if cursor.eat("max") { widest.1 } else { cursor.integer()? }))
}
