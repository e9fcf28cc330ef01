//! Changes to one method that leave its class well-formed, and often verifiable.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use seaway::bytecode::{decode, instructions};
use seaway_classfile::{Code, Handler, Source};

use crate::campaign::{JDK, damage_bytes};
use crate::class_editor::EditedClass;

pub static LIBRARY: LazyLock<Source> = LazyLock::new(|| Source::jdk(&JDK).unwrap());

pub static JAVA_BASE: LazyLock<Vec<EditedClass>> = LazyLock::new(|| {
    let names = LIBRARY.module("java.base").unwrap().list().unwrap();
    let classes = names.iter().filter(|&name| name != "module-info");
    classes.map(|name| EditedClass::new(&LIBRARY.find(name).unwrap().unwrap())).collect()
});

/// What `java.base` lacks.
pub static OLD_CODE: LazyLock<EditedClass> =
    LazyLock::new(|| EditedClass::new(&seaway_classfile::assemble(include_str!("old_code.jasm")).unwrap()));

/// A class of `classes`, or now and then the old code, and the index of one of its methods. Those with more control
/// flow are preferred.
pub fn choose_method(classes: &[EditedClass], random: &mut Rng) -> (EditedClass, usize) {
    let is_old = random.u8(..5) == 0;
    loop {
        let class = if is_old { &*OLD_CODE } else { &classes[random.usize(..classes.len())] };
        let Some(index) = random.choice(0..class.methods.len()) else { continue };
        let Some(code) = &class.methods[index].code else { continue };
        if is_old || code.stack_map_table.is_some() || random.u8(..6) == 0 {
            return (class.clone(), index);
        }
    }
}

pub fn mutate(class: &mut EditedClass, index: usize, random: &mut Rng) {
    // Without stack maps to contradict them, many more changes of flow pass. Later constants need a later version.
    if class.pool.iter().all(|&(tag, _)| tag <= 12) && random.bool() {
        class.set_version([45, 49, 49, 50][random.usize(..4)]);
    }
    let tags: Vec<_> = class.pool.iter().map(|&(tag, _)| tag).collect();
    let other = class.methods[random.usize(..class.methods.len())].header;
    let method = &mut class.methods[index];
    let code = method.code.as_mut().unwrap();
    let spans: Vec<_> =
        instructions(&code.bytecode).flatten().map(|(bci, _, next)| bci as usize..next as usize).collect();
    let mut mutation = Mutation { random, tags, spans };
    for _ in 0..[1, 1, 1, 2, 2, 4][mutation.random.usize(..6)] {
        match mutation.random.u8(..20) {
            0 => code.max_stack = code.max_stack.saturating_add_signed(mutation.random.i16(-1..=2)),
            1 => code.max_locals = code.max_locals.saturating_add_signed(mutation.random.i16(-1..=2)),
            2 if mutation.random.bool() => method.header[2] = other[2],
            2 => method.header[0] ^= [0x08, 0x20][mutation.random.usize(..2)],
            3..6 => mutation.change_handlers(code),
            6..9 if code.stack_map_table.is_some() => mutation.change_stack_maps(code),
            _ => mutation.change_instruction(code),
        }
    }
}

struct Mutation<'r> {
    random: &'r mut Rng,
    /// By pool index.
    tags: Vec<u8>,
    /// The instructions, as they were at first.
    spans: Vec<Range<usize>>,
}

impl Mutation<'_> {
    fn any_instruction(&mut self) -> Range<usize> {
        self.spans[self.random.usize(..self.spans.len())].clone()
    }

    fn constant(&mut self, tag: u8) -> u16 {
        let alike = (0..).zip(&self.tags).filter(|&(_, &other)| other == tag).map(|(index, _)| index);
        self.random.choice(alike.collect::<Vec<_>>()).unwrap_or(0)
    }

    fn change_handlers(&mut self, code: &mut Code) {
        const CLASS: u8 = 7;
        let (first, second) = (self.any_instruction(), self.any_instruction());
        let (start, end) = (first.start.min(second.start) as u16, first.end.max(second.end) as u16);
        let target = self.any_instruction().start as u16;
        let Some(index) = self.random.choice(0..code.handlers.len()) else {
            return code.handlers.push(Handler { start, end, target, catch_type: None });
        };
        let old = code.handlers[index];
        match self.random.u8(..7) {
            0 => _ = code.handlers.remove(index),
            1 => code.handlers.insert(0, Handler { start, end, ..old }),
            2 => code.handlers[index].start = start,
            3 => code.handlers[index].end = end,
            4 => code.handlers[index].target = target,
            5 => code.handlers[index].catch_type = Some(self.constant(CLASS)),
            _ => code.handlers[index].catch_type = None,
        }
    }

    fn change_stack_maps(&mut self, code: &mut Code) {
        let mut table = code.stack_map_table.take().unwrap().to_vec();
        // Small bytes are mostly the tags of types.
        match self.random.choice((2..table.len()).filter(|&at| table[at] <= 6).collect::<Vec<_>>()) {
            _ if self.random.u8(..10) == 0 => return,
            Some(at) if self.random.bool() => table[at] = self.random.u8(..=6),
            _ => damage_bytes(&mut table, self.random),
        }
        code.stack_map_table = Some(table.into());
    }

    fn change_instruction(&mut self, code: &mut Code) {
        let (mut bytes, span) = (code.bytecode.to_vec(), self.any_instruction());
        let (at, other) = (span.start, self.any_instruction());
        let is_jump = |bytes: &[u8], at: usize| matches!(bytes[at], 0x99..=0xa8 | 0xc6 | 0xc7) && at + 3 <= bytes.len();
        match self.random.u8(..12) {
            0 => bytes[span].fill(0),
            1 if other.len() <= span.len() => {
                bytes[span].fill(0);
                bytes[at..at + other.len()].copy_from_slice(&code.bytecode[other]);
            }
            2 => {
                let end = self.spans.iter().find(|next| next.start == span.end).map_or(span.end, |next| next.end);
                bytes[at..end].rotate_left(span.len());
            }
            3..6 => {
                let jumps = self.spans.iter().map(|span| span.start).filter(|&at| is_jump(&bytes, at));
                let Some(jump) = self.random.choice(jumps.collect::<Vec<_>>()) else { return };
                bytes[jump + 1..jump + 3].copy_from_slice(&(other.start.wrapping_sub(jump) as u16).to_be_bytes());
            }
            6 | 7 if matches!(bytes[at], 0x13 | 0x14 | 0xb2..=0xbb | 0xbd | 0xc0 | 0xc1 | 0xc5) && span.len() >= 3 => {
                let old = usize::from(u16::from_be_bytes([bytes[at + 1], bytes[at + 2]]));
                let new = self.constant(self.tags.get(old).copied().unwrap_or(0));
                bytes[at + 1..at + 3].copy_from_slice(&new.to_be_bytes());
            }
            8 => {
                let at = self.random.usize(span);
                bytes[at] = bytes[at].wrapping_add_signed(self.random.i8(-2..=2));
            }
            // Another opcode of the same length. Near ones mostly do the same to another type or local.
            choice => {
                let old = bytes[at];
                for _ in 0..20 {
                    bytes[at] =
                        if choice == 9 { self.random.u8(..) } else { old.wrapping_add_signed(self.random.i8(-4..=4)) };
                    if bytes[at] != old && decode(&bytes, at as u32).is_ok_and(|(_, next)| next as usize == span.end) {
                        break;
                    }
                }
            }
        }
        code.bytecode = bytes.into();
    }
}
