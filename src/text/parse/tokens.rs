//! Splits a line into tokens, and steps through them.

use std::fmt::Display;

use super::Error;
use crate::text::words::{Keyword, is_word_character, unknown_name};

pub(super) type Parsed<T> = Result<T, Error>;

const SIGNS: [&str; 11] = ["::", "[]", ":", ",", "(", ")", "=", "|", "@", "&", "#"];

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spot(pub usize, pub usize);

impl Spot {
    pub(super) fn error(self, message: impl Display) -> Error {
        Error { line: self.0, column: self.1, message: message.to_string() }
    }

    pub(super) fn require(self, holds: bool, message: impl Display) -> Parsed<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Token<'s> {
    /// A word or a sign.
    Bare(&'s str),
    Quoted(String),
}

/// A line that is not empty.
pub(super) struct Line<'s> {
    tokens: Vec<(Token<'s>, Spot)>,
    end: Spot,
}

impl<'s> Line<'s> {
    /// `None` if it is blank or a comment.
    pub(super) fn split(number: usize, text: &'s str) -> Parsed<Option<Self>> {
        let (mut tokens, mut rest, mut column) = (Vec::new(), text, 1);
        let mut end = Spot(number, 1);
        while let Some(first) = rest.chars().next().filter(|_| !rest.starts_with("//")) {
            let spot = Spot(number, column);
            let (token, length) = if first.is_whitespace() {
                (None, first.len_utf8())
            } else if first == '"' {
                let (name, length) = unquoted(rest).map_err(|fault| spot.error(fault))?;
                (Some(Token::Quoted(name)), length)
            } else {
                let word = rest.find(|character| !is_word_character(character)).unwrap_or(rest.len());
                let length = SIGNS.iter().find(|&sign| rest.starts_with(sign)).map_or(word, |sign| sign.len());
                spot.require(length > 0, format_args!("unexpected {first:?}; a name that holds it needs quotes"))?;
                (Some(Token::Bare(&rest[..length])), length)
            };
            column += rest[..length].chars().count();
            rest = &rest[length..];
            if let Some(token) = token {
                tokens.push((token, spot));
                end = Spot(number, column);
            }
        }
        Ok((!tokens.is_empty()).then_some(Self { tokens, end }))
    }

    pub(super) fn cursor(&self) -> Cursor<'_> {
        Cursor { tokens: &self.tokens, end: self.end }
    }
}

/// The name in the quotes that start `text`, and the length of those.
fn unquoted(text: &str) -> Result<(String, usize), &'static str> {
    let (mut name, mut rest) = (String::new(), &text[1..]);
    loop {
        let (plain, special) = rest.split_at(rest.find(['"', '\\']).ok_or("the quotes are not closed")?);
        name += plain;
        let Some(escape) = special.strip_prefix('\\') else { return Ok((name, text.len() - special.len() + 1)) };
        let unicode = || {
            let (digits, after) = escape.strip_prefix("u{")?.split_once('}')?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after))
        };
        let itself = ['"', '\\'].into_iter().find_map(|sign| Some((sign, escape.strip_prefix(sign)?)));
        let (character, after) = itself.or_else(unicode).ok_or(r#"the escapes in a name are \", \\ and \u{HEX}"#)?;
        name.push(character);
        rest = after;
    }
}

/// The tokens of a line that are still to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'s> {
    tokens: &'s [(Token<'s>, Spot)],
    end: Spot,
}

impl<'s> Cursor<'s> {
    pub(super) fn spot(&self) -> Spot {
        self.tokens.first().map_or(self.end, |&(_, spot)| spot)
    }

    pub(super) fn is_done(&self) -> bool {
        self.tokens.is_empty()
    }

    /// The word or sign that is this many tokens ahead.
    pub(super) fn peek(&self, ahead: usize) -> Option<&'s str> {
        if let (Token::Bare(text), _) = self.tokens.get(ahead)? { Some(text) } else { None }
    }

    pub(super) fn expected(&self, what: impl Display) -> Error {
        self.spot().error(match self.tokens.first() {
            Some((Token::Bare(found), _)) => format!("expected {what}, found `{found}`"),
            Some((Token::Quoted(found), _)) => format!("expected {what}, found {found:?}"),
            None => format!("expected {what}"),
        })
    }

    /// Takes the next token if `convert` accepts it.
    pub(super) fn take<T>(&mut self, convert: impl FnOnce(&'s str) -> Option<T>) -> Option<T> {
        self.peek(0).and_then(convert).inspect(|_| self.tokens = &self.tokens[1..])
    }

    /// Takes this word or sign, if it comes next.
    pub(super) fn eat(&mut self, text: &str) -> bool {
        self.take(|found| (found == text).then_some(())).is_some()
    }

    /// Takes `key=`, if it comes next.
    pub(super) fn eat_key(&mut self, key: &str) -> bool {
        self.peek(1) == Some("=") && self.eat(key) && self.eat("=")
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(format_args!("`{text}`"))) }
    }

    pub(super) fn finish(&self) -> Parsed<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    pub(super) fn word(&mut self, what: &str) -> Parsed<&'s str> {
        self.take(|text| text.starts_with(is_word_character).then_some(text)).ok_or_else(|| self.expected(what))
    }

    /// A word, or any text in quotes.
    pub(super) fn name(&mut self, what: &str) -> Parsed<&'s str> {
        let [(Token::Quoted(name), _), rest @ ..] = self.tokens else { return self.word(what) };
        self.tokens = rest;
        Ok(name)
    }

    pub(super) fn optional_keyword<K: Keyword>(&mut self) -> Option<K> {
        self.take(|text| K::ALL.iter().copied().find(|keyword| keyword.word() == text))
    }

    pub(super) fn keyword<K: Keyword>(&mut self) -> Parsed<K> {
        let words = || K::ALL.iter().map(|keyword| keyword.word()).collect::<Vec<_>>().join(", ");
        self.optional_keyword().ok_or_else(|| self.expected(format_args!("one of {}", words())))
    }

    pub(super) fn optional_integer<T: TryFrom<i128>>(&mut self) -> Option<T> {
        self.take(|text| integer(text)?.try_into().ok())
    }

    pub(super) fn integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let what = std::any::type_name::<T>();
        self.optional_integer().ok_or_else(|| self.expected(format_args!("a whole number that fits {what}")))
    }

    /// The number of `key=NUMBER`, if that comes next.
    pub(super) fn keyed_integer<T: TryFrom<i128>>(&mut self, key: &str) -> Parsed<Option<T>> {
        self.eat_key(key).then(|| self.integer()).transpose()
    }

    /// Which of these words come next, in any order.
    pub(super) fn flags<const N: usize>(&mut self, words: [&str; N]) -> [bool; N] {
        let mut found = [false; N];
        while let Some(index) = self.take(|text| words.iter().position(|&word| word == text)) {
            found[index] = true;
        }
        found
    }

    /// Takes one item or more, with commas between them.
    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Takes all before the first `sign`, or all that is left if there is none.
    pub(super) fn until(&mut self, sign: &str) -> Self {
        let length = self.tokens.iter().take_while(|(token, _)| *token != Token::Bare(sign)).count();
        let before;
        (before, self.tokens) = self.tokens.split_at(length);
        Self { tokens: before, end: self.spot() }
    }

    /// Takes what stands in parentheses. Without any it takes nothing.
    pub(super) fn parenthesized(&mut self) -> Parsed<Self> {
        if !self.eat("(") {
            return Ok(Self { tokens: &[], end: self.spot() });
        }
        let inside = self.until(")");
        self.expect(")").map(|()| inside)
    }

    /// The error for a name at this cursor that is none of the `known` ones.
    pub(super) fn unknown<'k>(&self, sort: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> Error {
        self.spot().error(unknown_name(sort, name, known))
    }
}

/// A decimal number, or a hexadecimal one after `0x`.
pub(super) fn integer(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => text.parse().ok(),
    }
}
