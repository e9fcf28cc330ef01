//! An x86-64 assembler: labels, branch shortening, alignment and relocations, over iced-x86's encoder.
//!
//! Branches change size until [`Assembler::finish`], so every position that matters is a [`Label`].

mod layout;
mod operand;
mod vector;

pub use iced_x86::{self, Code};
pub use layout::Assembled;
pub use operand::{Condition, Operand, address, sized};
pub(crate) use vector::{OperandClass, vector_code, vector_register};

use iced_x86::{Encoder, Instruction, MemoryOperand, Register};
use rustc_hash::FxHashMap;

use crate::host::{CompiledMethod, Reg, RelocationTarget};
use layout::{Anchor, Flexible, Reference, Section};

/// A position in the code, which may be used before it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// Collects instructions and data.
///
/// Its methods panic on an instruction that cannot be encoded, which is a fault in the caller.
pub struct Assembler {
    encoder: Encoder,
    /// The main line, then each depth of out-of-line code.
    sections: Vec<Section>,
    depth: usize,
    /// The start of the out-of-line code that nobody has asked about yet.
    out_of_line_start: Option<Label>,
    data: Section,
    labels: Vec<Option<Anchor>>,
    references: Vec<Reference>,
    /// The start and end of each relocated instruction.
    relocations: Vec<(Label, Label, RelocationTarget)>,
    marks: Vec<(Label, u32)>,
    constants: FxHashMap<(u128, usize), Label>,
    tables: FxHashMap<Vec<u8>, Label>,
    /// Whether instructions of SSE get their forms of AVX, which do not wait for the upper halves of registers.
    pub(crate) prefers_vex: bool,
}

impl Default for Assembler {
    fn default() -> Self {
        Self::new()
    }
}

impl Assembler {
    /// An empty assembler.
    pub fn new() -> Self {
        Self {
            encoder: Encoder::new(64),
            sections: vec![Section::default()],
            depth: 0,
            out_of_line_start: None,
            data: Section::default(),
            labels: Vec::new(),
            references: Vec::new(),
            relocations: Vec::new(),
            marks: Vec::new(),
            constants: FxHashMap::default(),
            tables: FxHashMap::default(),
            prefers_vex: false,
        }
    }

    /// A label that is not bound yet.
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// Binds `label` to the next byte.
    pub fn bind(&mut self, label: Label) {
        let anchor = self.anchor();
        assert!(self.labels[label.0 as usize].replace(anchor).is_none(), "{label:?} is bound twice");
    }

    /// A label bound to the next byte.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Reports the position of the next byte to the host, as a [`Mark`](crate::host::Mark).
    pub fn mark(&mut self, id: u32) {
        let here = self.here();
        self.marks.push((here, id));
    }

    /// Runs `emit` with its code going after all code that is not out of line.
    pub fn out_of_line<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        if self.depth == self.sections.len() {
            self.sections.push(Section::default());
        }
        if self.out_of_line_start.is_none() {
            self.out_of_line_start = Some(self.here());
        }
        let result = emit(self);
        self.depth -= 1;
        result
    }

    /// The start of the out-of-line code that was written since this was last called.
    pub(crate) fn take_out_of_line_start(&mut self) -> Option<Label> {
        self.out_of_line_start.take()
    }

    /// Appends bytes as they are.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.sections[self.depth].bytes.extend_from_slice(bytes);
    }

    /// Appends an instruction of iced-x86's, for prefixes and forms that the other methods lack.
    pub fn instruction(&mut self, instruction: &Instruction) {
        let bytes = &mut self.sections[self.depth].bytes;
        self.encoder.set_buffer(std::mem::take(bytes));
        let outcome = self.encoder.encode(instruction, 0);
        *bytes = self.encoder.take_buffer();
        if let Err(error) = outcome {
            panic!("cannot encode {:?}: {error}", instruction.code());
        }
    }

    /// Appends an instruction without operands.
    pub fn op0(&mut self, code: Code) {
        self.instruction(&Instruction::with(code));
    }

    /// Appends an instruction with one operand.
    pub fn op1(&mut self, code: Code, a: impl Into<Operand>) {
        self.op(code, &[a.into()]);
    }

    /// Appends an instruction with two operands, in Intel's order.
    pub fn op2(&mut self, code: Code, a: impl Into<Operand>, b: impl Into<Operand>) {
        self.op(code, &[a.into(), b.into()]);
    }

    /// Appends an instruction with three operands, in Intel's order.
    pub fn op3(&mut self, code: Code, a: impl Into<Operand>, b: impl Into<Operand>, c: impl Into<Operand>) {
        self.op(code, &[a.into(), b.into(), c.into()]);
    }

    fn op(&mut self, code: Code, operands: &[Operand]) {
        match self.prefers_vex.then(|| vector::with_vex(code, operands)).flatten() {
            Some((code, operands)) => self.masked_op(code, &operands, Register::None),
            None => self.masked_op(code, operands, Register::None),
        }
    }

    /// Appends an instruction that writes only the lanes which the register `mask` has, if that is any.
    pub(crate) fn masked_op(&mut self, code: Code, operands: &[Operand], mask: Register) {
        use Operand::{Data, Immediate, Memory, Register as R, Relocated};
        let rip = MemoryOperand::with_base_displ(Register::RIP, 0);
        let word = |value: i64| i32::try_from(value).expect("an immediate of at most 32 bits");
        let start = matches!(operands.last(), Some(Relocated(_))).then(|| self.here());
        let instruction = match *operands {
            [R(a)] => Instruction::with1(code, a),
            [Memory(a)] => Instruction::with1(code, a),
            [Immediate(a)] => Instruction::with1(code, word(a)),
            [Data(_)] => Instruction::with1(code, rip),
            [R(a), R(b)] => Instruction::with2(code, a, b),
            [R(a), Memory(b)] => Instruction::with2(code, a, b),
            [R(a), Data(_)] => Instruction::with2(code, a, rip),
            [R(a), Immediate(b)] => Instruction::with2(code, a, b),
            [R(a), Relocated(_)] => Instruction::with2(code, a, 0),
            [Memory(a), R(b)] => Instruction::with2(code, a, b),
            [Memory(a), Immediate(b)] => Instruction::with2(code, a, word(b)),
            [Memory(a), Relocated(_)] => Instruction::with2(code, a, 0),
            [R(a), R(b), R(c)] => Instruction::with3(code, a, b, c),
            [R(a), R(b), Memory(c)] => Instruction::with3(code, a, b, c),
            [R(a), R(b), Data(_)] => Instruction::with3(code, a, b, rip),
            [R(a), R(b), Immediate(c)] => Instruction::with3(code, a, b, word(c)),
            [R(a), Memory(b), R(c)] => Instruction::with3(code, a, b, c),
            [R(a), Memory(b), Immediate(c)] => Instruction::with3(code, a, b, word(c)),
            [Memory(a), R(b), R(c)] => Instruction::with3(code, a, b, c),
            [Memory(a), R(b), Immediate(c)] => Instruction::with3(code, a, b, word(c)),
            [R(a), R(b), R(c), R(d)] => Instruction::with4(code, a, b, c, d),
            [R(a), R(b), R(c), Immediate(d)] => Instruction::with4(code, a, b, c, word(d)),
            [R(a), R(b), Memory(c), R(d)] => Instruction::with4(code, a, b, c, d),
            [R(a), R(b), Memory(c), Immediate(d)] => Instruction::with4(code, a, b, c, word(d)),
            _ => panic!("cannot encode {code:?} with {operands:?}"),
        };
        let mut instruction = instruction.unwrap_or_else(|error| panic!("cannot encode {code:?}: {error}"));
        instruction.set_op_mask(mask);
        self.instruction(&instruction);
        match (operands.last(), start) {
            (Some(&Data(label)), _) => self.refer(label),
            (Some(&Relocated(target)), Some(start)) => self.relocate(start, target),
            _ => {}
        }
    }

    /// Loads a number into a general register with the shortest `mov`. The flags are kept.
    pub fn load_immediate(&mut self, register: Reg, value: i64) {
        if u32::try_from(value).is_ok() {
            self.op2(Code::Mov_r32_imm32, sized(register, 4), value as i32);
        } else if i32::try_from(value).is_ok() {
            self.op2(Code::Mov_rm64_imm32, register, value);
        } else {
            self.op2(Code::Mov_r64_imm64, register, value);
        }
    }

    /// Jumps to `target`.
    pub fn jump(&mut self, target: Label) {
        self.sections[self.depth].push(Flexible::Branch { condition: None, target });
    }

    /// Jumps to `target` if `condition` holds.
    pub fn jump_if(&mut self, condition: Condition, target: Label) {
        self.sections[self.depth].push(Flexible::Branch { condition: Some(condition), target });
    }

    /// Calls `target`.
    pub fn call(&mut self, target: Label) {
        self.bytes(&[0xe8]);
        self.distance_to(target);
    }

    /// Calls code at a fixed address, which must be within 2 GB of where this code is installed.
    pub fn call_address(&mut self, address: u64) {
        self.transfer(&[0xe8], address);
    }

    /// Jumps to a fixed address within 2 GB, always or if `condition` holds.
    pub fn jump_address(&mut self, condition: Option<Condition>, address: u64) {
        match condition {
            None => self.transfer(&[0xe9], address),
            Some(condition) => self.transfer(&[0x0f, 0x80 | condition as u8], address),
        }
    }

    /// Appends four bytes that hold the distance from their end to `target`.
    pub fn distance_to(&mut self, target: Label) {
        self.bytes(&[0; 4]);
        self.refer(target);
    }

    /// Pads with no-ops until the position plus `offset` is a multiple of `alignment`.
    pub fn align(&mut self, alignment: u32, offset: u32) {
        self.sections[self.depth].push(Flexible::Align { alignment, offset });
    }

    /// The low `size` bytes of `bits`, placed after the code at a multiple of `size`. Use it as an [`Operand::Data`].
    pub fn constant(&mut self, bits: u128, size: usize) -> Label {
        if let Some(&label) = self.constants.get(&(bits, size)) {
            return label;
        }
        let label = self.data_label(size);
        self.data.bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
        self.constants.insert((bits, size), label);
        label
    }

    /// Bytes, placed after the code at a multiple of 16. Use them as an [`Operand::Data`].
    pub fn table(&mut self, bytes: &[u8]) -> Label {
        if let Some(&label) = self.tables.get(bytes) {
            return label;
        }
        let label = self.data_label(bytes.len().next_power_of_two().clamp(16, CompiledMethod::ALIGNMENT));
        self.data.bytes.extend_from_slice(bytes);
        self.tables.insert(bytes.into(), label);
        label
    }

    /// A table, placed after the code, of the 32-bit distances from its own start to each of `targets`.
    pub fn jump_table(&mut self, targets: impl IntoIterator<Item = Label>) -> Label {
        let table = self.data_label(4);
        for target in targets {
            self.data.bytes.extend_from_slice(&[0; 4]);
            self.references.push(Reference { end: self.data.anchor(Anchor::DATA), target, base: Some(table) });
        }
        table
    }

    fn data_label(&mut self, alignment: usize) -> Label {
        self.data.bytes.resize(self.data.bytes.len().next_multiple_of(alignment), 0);
        self.labels.push(Some(self.data.anchor(Anchor::DATA)));
        Label(self.labels.len() as u32 - 1)
    }

    fn anchor(&self) -> Anchor {
        self.sections[self.depth].anchor(self.depth as u32)
    }

    fn refer(&mut self, target: Label) {
        self.references.push(Reference { end: self.anchor(), target, base: None });
    }

    fn relocate(&mut self, start: Label, target: RelocationTarget) {
        let end = self.here();
        self.relocations.push((start, end, target));
    }

    fn transfer(&mut self, opcode: &[u8], address: u64) {
        let start = self.here();
        self.bytes(opcode);
        self.bytes(&[0; 4]);
        self.relocate(start, RelocationTarget::Code(address));
    }
}
