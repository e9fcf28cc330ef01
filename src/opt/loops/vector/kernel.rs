//! A vector loop as one instruction, which keeps its vectors in registers that it destroys. So no vector is ever a
//! value of the graph, and none is live at a safepoint.

use std::ops::Range;

use smallvec::SmallVec;

use crate::asm::iced_x86::Register;
use crate::asm::{Assembler, Code, Condition, Operand, OperandClass, address, sized};
use crate::host::{Isa, Kind, Reg, RegSet};
use crate::ir::{Location, Sequence, SequenceRegisters};

const LOOP_ALIGNMENT: u32 = 32;

/// A general register of the kernel's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum General {
    Input(usize),
    Temporary(usize),
    Result,
}

/// Vectors and masks have numbers of their own until they are given registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arg {
    /// With the bytes of its register.
    Vector(usize, u32),
    Mask(usize),
    /// A floating-point input.
    Float(usize),
    /// Read at this width.
    General(General, u32),
    /// At a base, plus an index shifted, plus an offset.
    Memory(General, Option<(General, u8)>, i32),
    /// One of [`Kernel::tables`].
    Table(usize),
    Immediate(i32),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Op(Code, SmallVec<[Arg; 4]>),
    /// An op that writes only the lanes of the mask that is its last argument.
    Masked(Code, SmallVec<[Arg; 4]>),
    /// Copies a vector or a mask, unless both have got one register.
    Move(Code, SmallVec<[Arg; 4]>),
    Label(usize),
    LoopTop(usize),
    Jump(Option<Condition>, usize),
}

#[derive(Debug, Default)]
pub(super) struct Kernel {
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
            Self::Memory(..) | Self::Table(_) => OperandClass::Memory,
            Self::Immediate(_) => OperandClass::Immediate,
        }
    }

    pub fn number(&self) -> Option<usize> {
        if let Self::Vector(number, _) | Self::Mask(number) = *self { Some(number) } else { None }
    }
}

impl Step {
    pub fn args(&mut self) -> &mut [Arg] {
        match self {
            Self::Op(_, args) | Self::Masked(_, args) | Self::Move(_, args) => args,
            _ => &mut [],
        }
    }
}

impl Kernel {
    /// Gives its `count` vectors and masks registers, and leaves `spare` for its inputs. Says whether there are enough.
    pub fn assign_registers(&mut self, count: usize, isa: Isa, spare: usize) -> bool {
        // Those that scalar code never has come first.
        let vectors: Vec<_> = (spare..if isa == Isa::Avx512 { 32 } else { 16 }).rev().collect();
        let spans = self.spans(count);
        let (mut busy_until, mut registers) = ([[0; 32]; 2], vec![None; count]);
        for (place, step) in self.steps.iter_mut().enumerate() {
            let source =
                if let Step::Move(_, args) = step { args[1].number().and_then(|it| registers[it]) } else { None };
            for arg in step.args() {
                let (number, choices, busy_until) = match arg {
                    Arg::Vector(number, _) => (number, &vectors[..], &mut busy_until[0]),
                    Arg::Mask(number) => (number, &[1, 2, 3, 4, 5, 6, 7][..], &mut busy_until[1]),
                    _ => continue,
                };
                let free = || source.iter().chain(choices).copied().find(|&register| busy_until[register] <= place);
                let Some(register) = registers[*number].or_else(free) else { return false };
                if registers[*number].replace(register).is_none() {
                    busy_until[register] = spans[*number].end;
                }
                *number = register;
                if let Arg::Vector(register @ ..16, bytes) = *arg {
                    self.clobbers.set(Reg::xmm(register as u8), true);
                    self.needs_cleaning |= bytes > 16;
                }
            }
        }
        true
    }

    /// The first and the last step of each. One that comes from before a loop is needed all through it.
    fn spans(&mut self, count: usize) -> Vec<Range<usize>> {
        let (mut spans, mut top) = (vec![Range { start: usize::MAX, end: 0 }; count], None);
        for (place, step) in self.steps.iter_mut().enumerate() {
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
        let labels: Vec<_> = (0..self.labels).map(|_| asm.label()).collect();
        let tables: Vec<_> = self.tables.iter().map(|table| asm.table(table)).collect();
        let general = |general: General| match general {
            General::Input(input) => registers.inputs[input],
            General::Temporary(temporary) => registers.temporaries[temporary],
            General::Result => registers.result.expect("a result"),
        };
        let operand = |&arg: &Arg| match arg {
            Arg::Vector(number, bytes) => {
                ([Register::XMM0, Register::YMM0, Register::ZMM0][bytes as usize / 32] + number as u32).into()
            }
            Arg::Mask(number) => (Register::K0 + number as u32).into(),
            Arg::Float(input) => registers.inputs[input].into(),
            Arg::General(register, bytes) => sized(general(register), bytes).into(),
            Arg::Memory(base, index, offset) => {
                address(general(base), index.map(|(index, shift)| (general(index), shift)), offset).into()
            }
            Arg::Table(table) => Operand::Data(tables[table]),
            Arg::Immediate(value) => value.into(),
        };
        let operands = |args: &[Arg]| args.iter().map(operand).collect::<SmallVec<[Operand; 4]>>();
        let emit = |asm: &mut Assembler, step: &Step| match step {
            Step::Move(_, args) if args[0] == args[1] => {}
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
        asm.out_of_line(|asm| self.cold.iter().for_each(|step| emit(asm, step)));
        // Scalar code has no VEX prefixes, and would wait for the upper halves.
        if self.needs_cleaning {
            asm.op0(Code::VEX_Vzeroupper);
        }
    }
}
