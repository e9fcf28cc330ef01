//! Builds a `Code` attribute.

use rustc_hash::FxHashMap;
use seaway::bytecode::mnemonics;

use super::pool::PoolWriter;
use super::{Parsed, number, table, two_bytes};
use crate::names::parameter_slots;
use crate::reader::constants::tag;

const WIDE: u8 = 0xc4;
/// From array type 4 upwards.
const ARRAY_TYPES: [&str; 8] = ["boolean", "char", "float", "double", "byte", "short", "int", "long"];
/// From tag 0 upwards.
const FRAME_TYPES: [&str; 7] = ["top", "int", "float", "double", "long", "null", "this"];

/// The distance from the instruction at `from` to a label, to be written at `at`.
struct Jump {
    from: usize,
    at: usize,
    width: usize,
    label: String,
}

#[derive(Default)]
pub(super) struct CodeWriter {
    max_stack: u16,
    max_locals: u16,
    bytes: Vec<u8>,
    labels: FxHashMap<String, usize>,
    jumps: Vec<Jump>,
    lines: Vec<Vec<u8>>,
    /// These two name labels, so they are kept as words until the end.
    handlers: Vec<[String; 4]>,
    frames: Vec<(usize, Vec<String>)>,
}

impl CodeWriter {
    pub fn new() -> Self {
        Self { max_stack: 16, max_locals: 16, ..Self::default() }
    }

    pub fn line(&mut self, pool: &mut PoolWriter, mut words: &[&str]) -> Parsed {
        let here = self.bytes.len();
        while let Some(label) = words.first().and_then(|word| word.strip_suffix(':')) {
            if self.labels.insert(label.into(), here).is_some() {
                return Err(format!("the label {label} is defined twice"));
            }
            words = &words[1..];
        }
        match *words {
            [] => {}
            [".limit", "stack", slots] => self.max_stack = number(slots)?,
            [".limit", "locals", slots] => self.max_locals = number(slots)?,
            [".catch", class, start, end, target] => self.handlers.push([class, start, end, target].map(String::from)),
            [".frame", ref types @ ..] => self.frames.push((here, types.iter().map(|&word| word.into()).collect())),
            [".line", line] => self.lines.push([two_bytes(here)?, two_bytes(number(line)?)?].concat()),
            [".bytes", ref bytes @ ..] => {
                self.bytes.extend(bytes.iter().map(|byte| number::<u8>(byte)).collect::<Parsed<Vec<_>>>()?);
            }
            [mnemonic, ref operands @ ..] => self.instruction(pool, mnemonic, operands)?,
        }
        Ok(())
    }

    fn instruction(&mut self, pool: &mut PoolWriter, mnemonic: &str, operands: &[&str]) -> Parsed {
        let opcode = mnemonics().position(|known| known == mnemonic);
        let opcode = opcode.ok_or_else(|| format!("{mnemonic} is not an instruction"))? as u8;
        let start = self.bytes.len();
        self.bytes.push(opcode);
        let encoded: Vec<u8> = match (opcode, operands) {
            (0x10, [value]) => number::<i8>(value)?.to_be_bytes().into(),
            (0x11, [value]) => number::<i16>(value)?.to_be_bytes().into(),
            (0x12, [kind, value]) => match pool.constant(kind, value)? {
                [0, index] => vec![index],
                _ => return Err("this constant needs ldc_w".into()),
            },
            (0x13 | 0x14, [kind, value]) => pool.constant(kind, value)?.into(),
            (0x15..=0x19 | 0x36..=0x3a | 0xa9, [local]) => match number::<u16>(local)?.to_be_bytes() {
                [0, local] => vec![local],
                local => self.widen(start, local.into()),
            },
            (0x84, [local, by]) => match (number::<u16>(local)?, number::<i16>(by)?) {
                (local @ ..256, by @ -128..128) => vec![local as u8, by as u8],
                (local, by) => self.widen(start, [local.to_be_bytes(), by.to_be_bytes()].concat()),
            },
            (0x99..=0xa8 | 0xc6..=0xc9, [label]) => {
                self.jump(start, if opcode >= 0xc8 { 4 } else { 2 }, label);
                return Ok(());
            }
            (0xaa | 0xab, [cases @ .., "default", default]) => {
                return self.switch(start, opcode == 0xaa, cases, default);
            }
            (0xb2..=0xb5, [class, name, descriptor]) => pool.member(tag::FIELD, class, name, descriptor)?.into(),
            (0xb6..=0xb8, [class, name, descriptor]) => pool.member(tag::METHOD, class, name, descriptor)?.into(),
            (0xb6..=0xb8, ["interface", class, name, descriptor]) => {
                pool.member(tag::INTERFACE_METHOD, class, name, descriptor)?.into()
            }
            (0xb9, [class, name, descriptor]) => {
                let slots = parameter_slots(descriptor).ok_or("the descriptor is malformed")? + 1;
                [pool.member(tag::INTERFACE_METHOD, class, name, descriptor)?, [slots as u8, 0]].concat()
            }
            (0xbb | 0xbd | 0xc0 | 0xc1, [class]) => pool.class(class)?.into(),
            (0xbc, [kind]) => {
                vec![4 + ARRAY_TYPES.iter().position(|known| known == kind).ok_or("unknown array type")? as u8]
            }
            (0xc5, [class, dimensions]) => [&pool.class(class)?[..], &[number(dimensions)?]].concat(),
            (_, []) if seaway::bytecode::decode(&[opcode], 0).is_ok() => Vec::new(),
            _ => return Err(format!("these are not the operands of {mnemonic}")),
        };
        self.bytes.extend(encoded);
        Ok(())
    }

    fn widen(&mut self, start: usize, operands: Vec<u8>) -> Vec<u8> {
        self.bytes.insert(start, WIDE);
        operands
    }

    fn jump(&mut self, from: usize, width: usize, label: &str) {
        self.jumps.push(Jump { from, at: self.bytes.len(), width, label: label.into() });
        self.bytes.resize(self.bytes.len() + width, 0);
    }

    fn switch(&mut self, start: usize, is_table: bool, cases: &[&str], default: &str) -> Parsed {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.jump(start, 4, default);
        match (is_table, cases, cases.as_chunks()) {
            (true, [low, labels @ ..], _) => {
                let low: i32 = number(low)?;
                self.bytes.extend([low, low.wrapping_add(labels.len() as i32 - 1)].map(i32::to_be_bytes).concat());
                labels.iter().for_each(|label| self.jump(start, 4, label));
            }
            (false, _, (pairs, [])) => {
                self.bytes.extend((pairs.len() as u32).to_be_bytes());
                for [key, label] in pairs {
                    self.bytes.extend(number::<i32>(key)?.to_be_bytes());
                    self.jump(start, 4, label);
                }
            }
            _ => return Err("these are not the cases of a switch".into()),
        }
        Ok(())
    }

    fn label(&self, label: &str) -> Parsed<usize> {
        self.labels.get(label).copied().ok_or_else(|| format!("the label {label} is not defined"))
    }

    /// The attribute, unless there are no instructions.
    pub fn finish(mut self, pool: &mut PoolWriter) -> Parsed<Option<Vec<u8>>> {
        if self.bytes.is_empty() {
            return Ok(None);
        }
        for Jump { from, at, width, label } in std::mem::take(&mut self.jumps) {
            let distance = self.label(&label)? as i32 - from as i32;
            if width == 2 && i16::try_from(distance).is_err() {
                return Err(format!("the label {label} is too far away"));
            }
            self.bytes[at..at + width].copy_from_slice(&distance.to_be_bytes()[4 - width..]);
        }
        let mut handlers = Vec::new();
        for [class, labels @ ..] in &self.handlers {
            let mut fields = labels.iter().map(|label| two_bytes(self.label(label)?)).collect::<Parsed<Vec<_>>>()?;
            fields.push(if class == "any" { [0, 0] } else { pool.class(class)? });
            handlers.push(fields.concat());
        }
        let mut attributes = Vec::new();
        for (name, entries) in [("LineNumberTable", &self.lines), ("StackMapTable", &self.stack_maps(pool)?)] {
            if !entries.is_empty() {
                attributes.push(pool.attribute(name, &table(entries)?)?);
            }
        }
        let limits = [self.max_stack, self.max_locals].map(u16::to_be_bytes).concat();
        let length = (self.bytes.len() as u32).to_be_bytes().into();
        pool.attribute("Code", &[limits, length, self.bytes, table(&handlers)?, table(&attributes)?].concat()).map(Some)
    }

    fn stack_maps(&self, pool: &mut PoolWriter) -> Parsed<Vec<Vec<u8>>> {
        const FULL_FRAME: u8 = 255;
        let (mut entries, mut earliest) = (Vec::new(), 0);
        for (bci, words) in &self.frames {
            let distance = bci.checked_sub(earliest).ok_or("an instruction has two stack maps")?;
            earliest = bci + 1;
            let mut entry = [&[FULL_FRAME][..], &two_bytes(distance)?].concat();
            let mut parts = words.splitn(2, |word| word == "/");
            for part in [parts.next(), parts.next()] {
                let types = part.unwrap_or_default().iter().map(|word| self.frame_type(pool, word));
                entry.extend(table(&types.collect::<Parsed<Vec<_>>>()?)?);
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    fn frame_type(&self, pool: &mut PoolWriter, word: &str) -> Parsed<Vec<u8>> {
        Ok(match (FRAME_TYPES.iter().position(|&known| known == word), word.strip_prefix("new:")) {
            (Some(tag), _) => vec![tag as u8],
            (_, Some(label)) => [&[8][..], &two_bytes(self.label(label)?)?].concat(),
            _ => [&[7][..], &pool.class(word)?].concat(),
        })
    }
}
