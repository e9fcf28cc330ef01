//! Steps of vector code. A vector loop is one instruction made of them, which keeps its vectors in registers that it
//! destroys.

use std::ops::Range;

use smallvec::SmallVec;

use crate::asm::iced_x86::{MemoryOperand, Register};
use crate::asm::{Assembler, Code, Condition, Operand, OperandClass, address, sized, vector_register};
use crate::host::{Isa, Kind, Reg, RegSet};
use crate::ir::{Location, Sequence, SequenceRegisters};

const LOOP_ALIGNMENT: u32 = 32;

/// A general register of the kernel's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum General {
    Input(usize),
    Temporary(usize),
    Result,
}

/// Vectors and masks have numbers of their own until they are given registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arg {
    /// With the bytes of its register.
    Vector(usize, u32),
    Mask(usize),
    /// A floating-point input.
    Float(usize),
    /// Read at this width.
    General(General, u32),
    /// At a base, plus an index shifted, plus an offset.
    Memory(General, Option<(General, u8)>, i32),
    /// At so many bytes from the address that a snippet's instruction has.
    Address(i32),
    /// At a base, plus each int in a vector of so many bytes shifted, plus an offset.
    Scattered {
        base: General,
        indices: usize,
        bytes: u32,
        shift: u8,
        offset: i32,
    },
    /// One of [`Kernel::tables`].
    Table(usize),
    Immediate(i32),
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Op(Code, SmallVec<Arg, 4>),
    /// An op that writes only the lanes of the mask that is its last argument.
    Masked(Code, SmallVec<Arg, 4>),
    /// Copies a vector or a mask, unless both have got one register.
    Move(Code, SmallVec<Arg, 4>),
    Label(usize),
    LoopTop(usize),
    Jump(Option<Condition>, usize),
}

#[derive(Debug, Default)]
pub(crate) struct Kernel {
    pub steps: Vec<Step>,
    /// Those that run at most once, and are out of line.
    pub cold: Vec<Step>,
    pub tables: Vec<Vec<u8>>,
    pub labels: usize,
    pub temporaries: usize,
    pub writes: Option<Location>,
    clobbers: RegSet,
    /// Whether it leaves something in the upper half of a register that scalar code uses.
    needs_cleaning: bool,
}

impl Arg {
    pub fn class(&self) -> OperandClass {
        match *self {
            Self::Vector(_, bytes) => OperandClass::Vector(bytes),
            Self::Float(_) => OperandClass::Vector(16),
            Self::Mask(_) => OperandClass::Mask,
            Self::General(_, bytes) => OperandClass::General(bytes),
            Self::Memory(..) | Self::Address(_) | Self::Table(_) => OperandClass::Memory,
            Self::Scattered { bytes, .. } => OperandClass::Scattered(bytes),
            Self::Immediate(_) => OperandClass::Immediate,
        }
    }

    /// The number of the vector that it names.
    pub fn vector(&self) -> Option<usize> {
        if let Self::Vector(number, _) | Self::Scattered { indices: number, .. } = *self { Some(number) } else { None }
    }

    /// That of its vector or mask.
    pub fn number(&self) -> Option<usize> {
        if let Self::Mask(number) = *self { Some(number) } else { self.vector() }
    }
}

impl Step {
    pub fn args(&self) -> &[Arg] {
        match self {
            Self::Op(_, args) | Self::Masked(_, args) | Self::Move(_, args) => args,
            _ => &[],
        }
    }
}

impl Kernel {
    /// Gives its `count` vectors and masks registers, and leaves `spare` for its inputs. Says whether there are enough.
    pub fn assign_registers(&mut self, count: usize, isa: Isa, spare: usize) -> bool {
        // Those that scalar code never has come first.
        let vectors: Vec<_> = (spare..if isa == Isa::Avx512 { 32 } else { 16 }).rev().collect();
        if !self.rename(vec![None; count], &vectors) {
            return false;
        }
        for arg in self.steps.iter().flat_map(Step::args) {
            if let Arg::Vector(register @ ..16, bytes) = *arg {
                self.clobbers.set(Reg::xmm(register as u8), true);
                self.needs_cleaning |= bytes > 16;
            }
        }
        true
    }

    /// Gives each vector the number that `registers` has for it, or else one of `vectors`, and each mask a register.
    pub(super) fn rename(&mut self, mut registers: Vec<Option<usize>>, vectors: &[usize]) -> bool {
        let (spans, mut busy_until) = (self.spans(registers.len()), [[0; 32]; 2]);
        registers.iter().flatten().for_each(|&given| busy_until[0][given] = usize::MAX);
        for (place, step) in self.steps.iter_mut().enumerate() {
            let source =
                if let Step::Move(_, args) = step { args[1].number().and_then(|it| registers[it]) } else { None };
            let (Step::Op(_, args) | Step::Masked(_, args) | Step::Move(_, args)) = step else { continue };
            for arg in args {
                let (number, choices, busy_until) = match arg {
                    Arg::Vector(number, _) | Arg::Scattered { indices: number, .. } => {
                        (number, vectors, &mut busy_until[0])
                    }
                    Arg::Mask(number) => (number, &[1, 2, 3, 4, 5, 6, 7][..], &mut busy_until[1]),
                    _ => continue,
                };
                let free = || source.iter().chain(choices).copied().find(|&register| busy_until[register] <= place);
                let Some(register) = registers[*number].or_else(free) else { return false };
                if registers[*number].replace(register).is_none() {
                    busy_until[register] = spans[*number].end;
                }
                *number = register;
            }
        }
        true
    }

    /// Writes its steps. `vector` gives the register for each number, and `own_address` is that of [`Arg::Address`].
    pub(super) fn write(
        &self,
        asm: &mut Assembler,
        general: &dyn Fn(General) -> Reg,
        vector: &dyn Fn(usize) -> usize,
        own_address: Option<Operand>,
    ) {
        let labels: Vec<_> = (0..self.labels).map(|_| asm.label()).collect();
        let tables: Vec<_> = self.tables.iter().map(|table| asm.table(table)).collect();
        let operand = |&arg: &Arg| match arg {
            Arg::Vector(number, bytes) => vector_register(vector(number), bytes).into(),
            Arg::Mask(number) => (Register::K0 + number as u32).into(),
            Arg::Float(input) => general(General::Input(input)).into(),
            Arg::General(register, bytes) => sized(general(register), bytes).into(),
            Arg::Memory(base, index, offset) => {
                address(general(base), index.map(|(index, shift)| (general(index), shift)), offset).into()
            }
            Arg::Address(bytes) => {
                let Some(Operand::Memory(own)) = own_address else { unreachable!("an instruction with an address") };
                let displ_size = own.displ_size.max((bytes != 0).into());
                MemoryOperand { displacement: own.displacement + i64::from(bytes), displ_size, ..own }.into()
            }
            Arg::Scattered { base, indices, bytes, shift, offset } => {
                let index = vector_register(vector(indices), bytes);
                MemoryOperand { index, scale: 1 << shift, ..address(general(base), None, offset) }.into()
            }
            Arg::Table(table) => Operand::Data(tables[table]),
            Arg::Immediate(value) => value.into(),
        };
        let operands = |args: &[Arg]| args.iter().map(operand).collect::<SmallVec<Operand, 4>>();
        let emit = |asm: &mut Assembler, step: &Step| match step {
            Step::Move(_, args) if matches!(operands(args)[..], [Operand::Register(to), Operand::Register(from)] if to == from) =>
                {}
            Step::Op(code, args) | Step::Move(code, args) => asm.masked_op(*code, &operands(args), Register::None),
            Step::Masked(code, args) => {
                let [ref rest @ .., Operand::Register(mask)] = operands(args)[..] else { unreachable!("no mask") };
                asm.masked_op(*code, rest, mask);
            }
            &Step::Label(label) => asm.bind(labels[label]),
            &Step::LoopTop(label) => {
                asm.align(LOOP_ALIGNMENT, 0);
                asm.bind(labels[label]);
            }
            &Step::Jump(Some(condition), label) => asm.jump_if(condition, labels[label]),
            &Step::Jump(None, label) => asm.jump(labels[label]),
        };
        self.steps.iter().for_each(|step| emit(asm, step));
        if !self.cold.is_empty() {
            asm.out_of_line(|asm| self.cold.iter().for_each(|step| emit(asm, step)));
        }
    }

    /// The first and the last step of each. One that comes from before a loop is needed all through it.
    fn spans(&self, count: usize) -> Vec<Range<usize>> {
        let (mut spans, mut top) = (vec![Range { start: usize::MAX, end: 0 }; count], None);
        for (place, step) in self.steps.iter().enumerate() {
            match *step {
                Step::LoopTop(label) => top = Some((label, place)),
                Step::Jump(_, target) if let Some((_, top)) = top.filter(|&(label, _)| label == target) => {
                    spans
                        .iter_mut()
                        .filter(|span| span.start < top && span.end > top)
                        .for_each(|span| span.end = place);
                }
                _ => step
                    .args()
                    .iter()
                    .filter_map(Arg::number)
                    .for_each(|it| spans[it] = spans[it].start.min(place)..place),
            }
        }
        spans
    }
}

impl Sequence for Kernel {
    fn name(&self) -> &str {
        "vector_loop"
    }

    fn result(&self) -> Option<Kind> {
        Some(Kind::Long)
    }

    fn temporaries(&self) -> usize {
        self.temporaries
    }

    fn clobbers(&self) -> RegSet {
        self.clobbers
    }

    fn writes(&self) -> Option<Location> {
        self.writes
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let general = |general: General| match general {
            General::Input(input) => registers.inputs[input],
            General::Temporary(temporary) => registers.temporaries[temporary],
            General::Result => registers.result.expect("a result"),
        };
        self.write(asm, &general, &|register| register, None);
        // Scalar code has no VEX prefixes, and would wait for the upper halves.
        if self.needs_cleaning {
            asm.op0(Code::VEX_Vzeroupper);
        }
    }
}
