//! Builds a constant pool.

use rustc_hash::FxHashMap;

use super::{Parsed, number, two_bytes};
use crate::reader::constants::tag;

/// A pool index, as it is written.
pub(super) type Index = [u8; 2];

#[derive(Default)]
pub(super) struct PoolWriter {
    entries: Vec<u8>,
    indices: FxHashMap<Vec<u8>, Index>,
    last_index: usize,
}

impl PoolWriter {
    fn entry(&mut self, tag: u8, body: &[u8]) -> Parsed<Index> {
        let entry = [&[tag], body].concat();
        if let Some(&index) = self.indices.get(&entry) {
            return Ok(index);
        }
        let index = two_bytes(self.last_index + 1)?;
        self.last_index += if matches!(tag, tag::LONG | tag::DOUBLE) { 2 } else { 1 };
        self.entries.extend(&entry);
        self.indices.insert(entry, index);
        Ok(index)
    }

    pub fn utf8(&mut self, text: &str) -> Parsed<Index> {
        let mut bytes = Vec::new();
        for unit in text.encode_utf16() {
            let six_bits = |shift: u16| 0x80 | (unit >> shift) as u8 & 0x3f;
            match unit {
                0x01..0x80 => bytes.push(unit as u8),
                ..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, six_bits(0)]),
                _ => bytes.extend([0xe0 | (unit >> 12) as u8, six_bits(6), six_bits(0)]),
            }
        }
        self.entry(tag::UTF8, &[&two_bytes(bytes.len())?[..], &bytes].concat())
    }

    pub fn class(&mut self, name: &str) -> Parsed<Index> {
        self.constant("class", name)
    }

    pub fn constant(&mut self, kind: &str, value: &str) -> Parsed<Index> {
        match kind {
            "int" => self.entry(tag::INTEGER, &number::<i32>(value)?.to_be_bytes()),
            "float" => self.entry(tag::FLOAT, &number::<f32>(value)?.to_be_bytes()),
            "long" => self.entry(tag::LONG, &number::<i64>(value)?.to_be_bytes()),
            "double" => self.entry(tag::DOUBLE, &number::<f64>(value)?.to_be_bytes()),
            "string" | "class" => {
                let text = self.utf8(value)?;
                self.entry(if kind == "class" { tag::CLASS } else { tag::STRING }, &text)
            }
            _ => Err(format!("{kind} is not a kind of constant")),
        }
    }

    pub fn member(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> Parsed<Index> {
        let signature = [self.utf8(name)?, self.utf8(descriptor)?].concat();
        let parts = [self.class(class)?, self.entry(tag::NAME_AND_TYPE, &signature)?].concat();
        self.entry(tag, &parts)
    }

    /// An attribute, with its name and length.
    pub fn attribute(&mut self, name: &str, body: &[u8]) -> Parsed<Vec<u8>> {
        Ok([&self.utf8(name)?[..], &(body.len() as u32).to_be_bytes(), body].concat())
    }

    pub fn bytes(&self) -> Parsed<Vec<u8>> {
        Ok([&two_bytes(self.last_index + 1)?[..], &self.entries].concat())
    }
}
