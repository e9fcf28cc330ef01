//! Settles the sizes of branches and padding, and writes the final bytes.

use super::{Assembler, Condition, Label};
use crate::host::{Mark, Relocation, RelocationTarget};

/// Each round of growing branches can push others out of range. After this many, all become long.
const MAX_ROUNDS: usize = 12;
const DATA_ALIGNMENT: u32 = 16;
const SHORT_BRANCH: u32 = 2;

/// Code whose size depends on the layout.
#[derive(Clone, Copy)]
pub(super) enum Flexible {
    Branch { condition: Option<Condition>, target: Label },
    Align { alignment: u32, offset: u32 },
}

struct Piece {
    /// How many fixed bytes of the section come first.
    at: u32,
    what: Flexible,
    size: u32,
    /// The total size of this piece and those before it.
    total: u32,
}

#[derive(Default)]
pub(super) struct Section {
    pub bytes: Vec<u8>,
    pieces: Vec<Piece>,
    start: u32,
}

/// A position: after so many fixed bytes and flexible pieces of a section.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    section: u32,
    bytes: u32,
    pieces: u32,
}

impl Anchor {
    pub const DATA: u32 = u32::MAX;
}

/// Four bytes that hold the distance to `target` from `base`, or else from their own end.
pub(super) struct Reference {
    pub end: Anchor,
    pub target: Label,
    pub base: Option<Label>,
}

impl Section {
    pub fn push(&mut self, what: Flexible) {
        self.pieces.push(Piece { at: self.bytes.len() as u32, what, size: SHORT_BRANCH, total: 0 });
    }

    pub fn anchor(&self, section: u32) -> Anchor {
        Anchor { section, bytes: self.bytes.len() as u32, pieces: self.pieces.len() as u32 }
    }

    /// Places the section at `start`, and returns its end.
    fn place(&mut self, start: u32) -> u32 {
        self.start = start;
        let mut total = 0;
        for piece in &mut self.pieces {
            if let Flexible::Align { alignment, offset } = piece.what {
                let position = start + piece.at + total + offset;
                piece.size = position.next_multiple_of(alignment) - position;
            }
            total += piece.size;
            piece.total = total;
        }
        start + self.bytes.len() as u32 + total
    }
}

/// Finished code.
pub struct Assembled {
    /// The instructions, then the data.
    pub code: Vec<u8>,
    /// How many bytes are instructions.
    pub instruction_bytes: u32,
    /// The marks, by rising pc.
    pub marks: Vec<Mark>,
    /// The relocations, by rising pc.
    pub relocations: Vec<Relocation>,
    offsets: Vec<Option<u32>>,
}

impl Assembled {
    /// Where `label` came to lie. Panics if it was never bound.
    pub fn offset(&self, label: Label) -> u32 {
        self.offsets[label.0 as usize].expect("a bound label")
    }
}

impl Assembler {
    /// Lays the code out. Panics if a label was used but never bound.
    pub fn finish(mut self) -> Assembled {
        let instruction_bytes = self.settle();
        let mut code = Vec::with_capacity(self.data.start as usize + self.data.bytes.len());
        for section in &self.sections {
            let mut copied = 0;
            for piece in &section.pieces {
                code.extend_from_slice(&section.bytes[copied..piece.at as usize]);
                copied = piece.at as usize;
                self.write_piece(piece, &mut code);
            }
            code.extend_from_slice(&section.bytes[copied..]);
        }
        if !self.data.bytes.is_empty() {
            code.resize(self.data.start as usize, 0xcc);
            code.extend_from_slice(&self.data.bytes);
        }
        for reference in &self.references {
            let end = self.position(reference.end);
            let distance =
                self.offset(reference.target).wrapping_sub(reference.base.map_or(end, |base| self.offset(base)));
            code[end as usize - 4..end as usize].copy_from_slice(&distance.to_le_bytes());
        }

        let mut marks: Vec<_> = self.marks.iter().map(|&(label, id)| Mark { pc: self.offset(label), id }).collect();
        marks.sort_by_key(|mark| mark.pc);
        let relocation = |&(start, end, target): &(Label, Label, RelocationTarget)| {
            let size = if matches!(target, RelocationTarget::Object(_)) { 8 } else { 4 };
            Relocation { pc: self.offset(start), field: self.offset(end) - size, target }
        };
        let mut relocations: Vec<_> = self.relocations.iter().map(relocation).collect();
        relocations.sort_by_key(|relocation| relocation.pc);
        let offsets = self.labels.iter().map(|anchor| anchor.map(|anchor| self.position(anchor))).collect();
        Assembled { code, instruction_bytes, marks, relocations, offsets }
    }

    /// Grows branches until all reach their targets, and returns the size of the instructions.
    fn settle(&mut self) -> u32 {
        let mut round = 0;
        loop {
            let end = self.sections.iter_mut().fold(0, |start, section| section.place(start));
            self.data.start = end.next_multiple_of(DATA_ALIGNMENT);
            let mut grown = false;
            for section in 0..self.sections.len() {
                for index in 0..self.sections[section].pieces.len() {
                    let Piece { at, what, size, total } = self.sections[section].pieces[index];
                    let Flexible::Branch { condition, target } = what else { continue };
                    let distance = self.offset(target).wrapping_sub(self.sections[section].start + at + total) as i32;
                    if size == SHORT_BRANCH && (i8::try_from(distance).is_err() || round == MAX_ROUNDS) {
                        self.sections[section].pieces[index].size = 5 + u32::from(condition.is_some());
                        grown = true;
                    }
                }
            }
            if !grown {
                return end;
            }
            round += 1;
        }
    }

    fn write_piece(&self, piece: &Piece, code: &mut Vec<u8>) {
        let Flexible::Branch { condition, target } = piece.what else {
            return write_nops(piece.size as usize, code);
        };
        let distance = self.offset(target).wrapping_sub(code.len() as u32 + piece.size).to_le_bytes();
        match (condition, piece.size) {
            (None, SHORT_BRANCH) => code.push(0xeb),
            (None, _) => code.push(0xe9),
            (Some(condition), SHORT_BRANCH) => code.push(0x70 | condition as u8),
            (Some(condition), _) => code.extend([0x0f, 0x80 | condition as u8]),
        }
        code.extend_from_slice(&distance[..if piece.size == SHORT_BRANCH { 1 } else { 4 }]);
    }

    fn offset(&self, label: Label) -> u32 {
        self.position(self.labels[label.0 as usize].expect("a bound label"))
    }

    fn position(&self, anchor: Anchor) -> u32 {
        let section = self.sections.get(anchor.section as usize).unwrap_or(&self.data);
        section.start + anchor.bytes + section.pieces[..anchor.pieces as usize].last().map_or(0, |piece| piece.total)
    }
}

/// The forms that the processor manuals recommend.
fn write_nops(mut size: usize, code: &mut Vec<u8>) {
    const NOPS: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0x00],
        &[0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
        &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    ];
    while size > 0 {
        let nop = NOPS[size.min(NOPS.len()) - 1];
        code.extend_from_slice(nop);
        size -= nop.len();
    }
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions, Mnemonic};

    use super::*;
    use crate::asm::Code;

    #[test]
    fn every_branch_reaches_its_label_and_near_ones_are_short() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut asm = Assembler::new();
            let labels: Vec<_> = (0..60).map(|_| asm.label()).collect();
            let mut branches = Vec::new();
            for (index, &label) in labels.iter().enumerate() {
                if index % 7 == 0 {
                    asm.align(16, 0);
                }
                asm.bind(label);
                (0..random.usize(..20)).for_each(|_| asm.op0(Code::Cdq));
                let target = labels[random.usize(index.saturating_sub(12)..(index + 12).min(labels.len()))];
                branches.push((asm.here(), target));
                if random.bool() { asm.jump(target) } else { asm.jump_if(Condition::Less, target) }
            }
            let done = asm.finish();
            assert!(labels.iter().step_by(7).all(|&label| done.offset(label).is_multiple_of(16)));
            for (at, target) in branches {
                let (at, target) = (done.offset(at), done.offset(target));
                let branch = Decoder::with_ip(64, &done.code[at as usize..], at.into(), DecoderOptions::NONE).decode();
                std::assert_matches!(branch.mnemonic(), Mnemonic::Jmp | Mnemonic::Jl);
                assert_eq!(branch.near_branch_target(), u64::from(target));
                assert!(at.abs_diff(target) > 100 || branch.len() == 2);
            }
        }
    }
}
