//! A vector loop as one instruction, which keeps its vectors in registers that it destroys. So no vector is ever a
//! value of the graph, and none is live at a safepoint.

use smallvec::SmallVec;

use crate::asm::iced_x86::Register;
use crate::asm::{Assembler, Code, Condition, Operand, address, sized};
use crate::host::{Kind, Reg, RegSet};
use crate::ir::{Location, Sequence, SequenceRegisters};

/// The vector registers below the scratch register.
const REGISTERS: usize = 15;

/// A value with a lane for each round. It is a number of its own until it is given a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Vector {
    pub number: usize,
    /// Whether it takes 32 bytes, and not 16.
    pub is_wide: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Arg {
    Vector(Vector),
    /// An input of the kernel, read at this width.
    Input(usize, u32),
    Result(u32),
    /// Memory at an input, plus the round shifted, plus an offset.
    Elements(usize, u8, i32),
    Immediate(i32),
    Data(u128, usize),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub code: Code,
    pub args: SmallVec<[Arg; 3]>,
}

/// Its first input is the number of rounds, which is a positive multiple of `lanes`.
#[derive(Debug, Default)]
pub(super) struct Kernel {
    pub lanes: u32,
    pub before: Vec<Step>,
    pub body: Vec<Step>,
    pub after: Vec<Step>,
    pub result: Option<Kind>,
    pub writes: Option<Location>,
    pub clobbers: RegSet,
}

impl From<Vector> for Arg {
    fn from(vector: Vector) -> Self {
        Self::Vector(vector)
    }
}

impl Step {
    fn vectors(&mut self) -> impl Iterator<Item = &mut Vector> {
        self.args.iter_mut().filter_map(|arg| if let Arg::Vector(vector) = arg { Some(vector) } else { None })
    }
}

impl Kernel {
    /// Gives its `count` vectors registers, the highest first, and leaves some `spare`. Says whether there are enough.
    pub fn assign_registers(&mut self, count: usize, spare: usize) -> bool {
        let body = self.before.len()..self.before.len() + self.body.len();
        let mut steps: Vec<_> = self.before.iter_mut().chain(&mut self.body).chain(&mut self.after).collect();
        // For each vector, its first step and its last. One that comes from before the loop is needed all through it.
        let mut spans = vec![None; count];
        for (place, step) in steps.iter_mut().enumerate() {
            for vector in step.vectors() {
                let (first, last) = spans[vector.number].get_or_insert((place, place));
                *last = if *first < body.start && body.contains(&place) { body.end } else { place };
            }
        }
        let (mut busy_until, mut registers) = ([0; REGISTERS], vec![None; count]);
        for (place, step) in steps.iter_mut().enumerate() {
            for vector in step.vectors() {
                let free = || (spare..REGISTERS).rev().find(|&register| busy_until[register] <= place);
                let Some(register) = registers[vector.number].or_else(free) else { return false };
                if registers[vector.number].replace(register).is_none() {
                    busy_until[register] = spans[vector.number].map_or(place, |(_, last)| last);
                }
                vector.number = register;
                self.clobbers.set(Reg::xmm(register as u8), true);
            }
        }
        true
    }
}

impl Sequence for Kernel {
    fn name(&self) -> &str {
        "vector_loop"
    }

    fn result(&self) -> Option<Kind> {
        self.result
    }

    fn temporaries(&self) -> usize {
        1
    }

    fn clobbers(&self) -> RegSet {
        self.clobbers
    }

    fn writes(&self) -> Option<Location> {
        self.writes
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let round = registers.temporaries[0];
        let emit = |asm: &mut Assembler, steps: &[Step]| {
            for step in steps {
                let operand = |&arg: &Arg| match arg {
                    Arg::Vector(Vector { number, is_wide }) => {
                        (if is_wide { Register::YMM0 } else { Register::XMM0 } + number as u32).into()
                    }
                    Arg::Input(input, bytes) => sized(registers.inputs[input], bytes).into(),
                    Arg::Result(bytes) => sized(registers.result.expect("a result"), bytes).into(),
                    Arg::Elements(input, shift, offset) => {
                        address(registers.inputs[input], Some((round, shift)), offset).into()
                    }
                    Arg::Immediate(value) => value.into(),
                    Arg::Data(bits, size) => Operand::Data(asm.constant(bits, size)),
                };
                match step.args.iter().map(operand).collect::<SmallVec<[Operand; 3]>>()[..] {
                    [a, b] => asm.op2(step.code, a, b),
                    [a, b, c] => asm.op3(step.code, a, b, c),
                    _ => unreachable!("a step has two or three operands"),
                }
            }
        };
        emit(asm, &self.before);
        asm.load_immediate(round, 0);
        asm.align(32, 0);
        let next = asm.here();
        emit(asm, &self.body);
        asm.op2(Code::Add_rm64_imm8, round, self.lanes as i32);
        asm.op2(Code::Cmp_r64_rm64, round, registers.inputs[0]);
        asm.jump_if(Condition::Below, next);
        emit(asm, &self.after);
        // Scalar code has no VEX prefixes, and would wait for the upper halves.
        asm.op0(Code::VEX_Vzeroupper);
    }
}
