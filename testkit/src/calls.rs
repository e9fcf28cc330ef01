//! Calls, their arguments and their results, as text.

use std::fmt;

use seaway::host::{Constant, JavaKind, Kind};
use seaway::text::{parse_number, print_number};

use crate::failure::Fault;

/// A call, and how it should end.
pub(crate) struct Call {
    pub line: usize,
    pub arguments: Vec<String>,
    expected: String,
}

/// `text` before and after its first `sign` that is in no quotes and no brackets.
pub(crate) fn split_outside<'t>(text: &'t str, sign: &str) -> Option<(&'t str, &'t str)> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    for (at, character) in text.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => is_escaped = character == '\\',
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ if (depth == 0 || sign == "//") && text[at..].starts_with(sign) => {
                return Some((&text[..at], &text[at + sign.len()..]));
            }
            _ => {}
        }
    }
    None
}

/// The items of a list with commas.
pub(crate) fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(list);
    let pieces = std::iter::from_fn(move || {
        let text = rest?;
        let parts = split_outside(text, ",");
        rest = parts.map(|(_, after)| after);
        Some(parts.map_or(text, |(item, _)| item))
    });
    pieces.map(str::trim).filter(|item| !item.is_empty())
}

/// The string that `text` spells in quotes, with the escapes of JSON, which Java has too.
pub(crate) fn unquoted(text: &str) -> Option<String> {
    serde_json::from_str(text).ok()
}

impl Call {
    pub(crate) fn new(line: usize, arguments: &str, expected: &str) -> Self {
        Self { line, arguments: items(arguments).map(String::from).collect(), expected: expected.trim().into() }
    }

    /// Each argument as `convert` makes it from its text and its kind.
    pub(crate) fn convert_arguments<T>(
        &self,
        kinds: impl IntoIterator<Item = JavaKind>,
        mut convert: impl FnMut(usize, &str, JavaKind) -> Option<T>,
    ) -> Result<Vec<T>, Fault> {
        let kinds: Vec<_> = kinds.into_iter().collect();
        if kinds.len() != self.arguments.len() {
            return Err(Fault::at(self.line, format!("the number of arguments must be {}", kinds.len())));
        }
        let unfit = |text, kind: JavaKind| Fault::at(self.line, format!("`{text}` does not fit its `{}`", kind.name()));
        let arguments = self.arguments.iter().zip(kinds).enumerate();
        arguments.map(|(index, (text, kind))| convert(index, text, kind).ok_or_else(|| unfit(text, kind))).collect()
    }

    /// The fault, unless the call ended as it should. `trap REASON` says nothing of what follows it.
    pub(crate) fn compare(&self, found: &str, circumstances: impl fmt::Display) -> Option<Fault> {
        let (expected, words) = (canonical(&self.expected), canonical(found));
        let is_met = if let Some(text) = unquoted(&self.expected) {
            found == text
        } else if let [first, _] = &expected[..]
            && first == "trap"
        {
            words.starts_with(&expected)
        } else {
            words == expected
        };
        let call = self.arguments.join(", ");
        let message = || format!("call ({call}): expected {}, found {found}{circumstances}", self.expected);
        (!is_met).then(|| Fault::at(self.line, message()))
    }
}

/// The words and signs of a result, with one spelling for each number and for all NaNs of a kind.
fn canonical(text: &str) -> Vec<String> {
    let spelled = |word: &str| {
        let number = parse_number(word).map(|number| match number {
            Constant::Float(bits) if f32::from_bits(bits).is_nan() => Constant::Float(f32::NAN.to_bits()),
            Constant::Double(bits) if f64::from_bits(bits).is_nan() => Constant::Double(f64::NAN.to_bits()),
            _ => number,
        });
        number.and_then(print_number).unwrap_or_else(|| word.into())
    };
    // The brackets of an array class are part of its name.
    text.replace("[]", "{}")
        .split(|sign: char| sign.is_whitespace() || ",()[]".contains(sign))
        .filter(|word| !word.is_empty())
        .map(spelled)
        .collect()
}

/// The bits of the number that `text` spells, if it is of `kind`.
pub(crate) fn number_bits(text: &str, kind: JavaKind) -> Option<u64> {
    let range = match kind {
        JavaKind::Boolean => 0..=1,
        JavaKind::Byte => i8::MIN.into()..=i8::MAX.into(),
        JavaKind::Char => 0..=u16::MAX.into(),
        JavaKind::Short => i16::MIN.into()..=i16::MAX.into(),
        _ => i32::MIN..=i32::MAX,
    };
    match (parse_number(text)?, Kind::of(kind)?) {
        (Constant::Int(value), Kind::Int) if range.contains(&value) => Some(value.cast_unsigned().into()),
        (Constant::Long(value), Kind::Long) => Some(value.cast_unsigned()),
        (Constant::Float(bits), Kind::Float) => Some(bits.into()),
        (Constant::Double(bits), Kind::Double) => Some(bits),
        _ => None,
    }
}

/// The number of `kind` with these bits, as IR text spells it; `void` if there is none.
pub(crate) fn number_text(bits: u64, kind: JavaKind) -> String {
    let number = match Kind::of(kind) {
        Some(Kind::Int) => Constant::Int(bits as i32),
        Some(Kind::Long) => Constant::Long(bits as i64),
        Some(Kind::Float) => Constant::Float(bits as u32),
        Some(Kind::Double) => Constant::Double(bits),
        _ => Constant::Null,
    };
    print_number(number).unwrap_or_else(|| "void".into())
}
