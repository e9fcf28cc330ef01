//! Bytes to instructions.

use super::{Arithmetic, Instruction, Invoke, Switch, Test};
use crate::host::JavaKind::{self, Boolean, Byte, Char, Double, Float, Int, Long, Reference, Short, Void};

/// Bytes that are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at bci {bci}")]
pub struct DecodeError {
    /// Where the instruction starts.
    pub bci: u32,
    /// What is wrong with it.
    pub problem: &'static str,
}

/// The order in which families of opcodes run through the kinds.
const KINDS: [JavaKind; 8] = [Int, Long, Float, Double, Reference, Byte, Char, Short];
const TESTS: [Test; 6] = [Test::Eq, Test::Ne, Test::Lt, Test::Ge, Test::Gt, Test::Le];
const CONVERSIONS: [(JavaKind, JavaKind); 15] = [
    (Int, Long),
    (Int, Float),
    (Int, Double),
    (Long, Int),
    (Long, Float),
    (Long, Double),
    (Float, Int),
    (Float, Long),
    (Float, Double),
    (Double, Int),
    (Double, Long),
    (Double, Float),
    (Int, Byte),
    (Int, Char),
    (Int, Short),
];

struct Reader<'a> {
    code: &'a [u8],
    bci: u32,
    at: usize,
}

impl<'a> Reader<'a> {
    fn error(&self, problem: &'static str) -> DecodeError {
        DecodeError { bci: self.bci, problem }
    }

    #[inline]
    fn bytes(&mut self, count: usize) -> Result<&'a [u8], DecodeError> {
        let bytes = self.code.get(self.at..).and_then(|rest| rest.get(..count));
        self.at = self.at.saturating_add(count);
        bytes.ok_or(self.error("truncated instruction"))
    }

    #[inline]
    fn u8(&mut self) -> Result<u8, DecodeError> {
        Ok(self.bytes(1)?[0])
    }

    #[inline]
    fn u16(&mut self) -> Result<u16, DecodeError> {
        self.bytes(2).map(|bytes| u16::from_be_bytes([bytes[0], bytes[1]]))
    }

    fn i32(&mut self) -> Result<i32, DecodeError> {
        Ok(i32::from(self.u16()?) << 16 | i32::from(self.u16()?))
    }

    #[inline]
    fn near_target(&mut self) -> Result<u32, DecodeError> {
        Ok(self.bci.wrapping_add_signed((self.u16()? as i16).into()))
    }

    fn far_target(&mut self) -> Result<u32, DecodeError> {
        Ok(self.bci.wrapping_add_signed(self.i32()?))
    }

    fn switch(&mut self, is_table: bool) -> Result<Switch<'a>, DecodeError> {
        self.at = self.at.next_multiple_of(4);
        let default = self.far_target()?;
        let first = self.i32()?;
        let words = if is_table { i64::from(self.i32()?) - i64::from(first) + 1 } else { 2 * i64::from(first) };
        if words < i64::from(is_table) {
            return Err(self.error("negative number of switch cases"));
        }
        let table = self.bytes(usize::try_from(4 * words).unwrap_or(usize::MAX))?.as_chunks().0;
        Ok(Switch { bci: self.bci, default, low: is_table.then_some(first), table })
    }

    fn wide(&mut self) -> Result<Instruction<'a>, DecodeError> {
        let (opcode, local) = (self.u8()?, self.u16()?);
        Ok(match opcode {
            0x15..=0x19 => Instruction::Load(KINDS[usize::from(opcode - 0x15)], local),
            0x36..=0x3a => Instruction::Store(KINDS[usize::from(opcode - 0x36)], local),
            0x84 => Instruction::Increment { local, by: self.u16()? as i16 },
            0xa9 => Instruction::Ret(local),
            _ => return Err(self.error("wide before an opcode that has no wide form")),
        })
    }

    #[inline(always)]
    fn instruction(&mut self) -> Result<Instruction<'a>, DecodeError> {
        use Arithmetic::*;
        use Instruction as I;
        let opcode = self.u8()?;
        let from = |first: u8| usize::from(opcode - first);
        Ok(match opcode {
            0x00 => I::Nop,
            0x01 => I::Null,
            0x02..=0x08 => I::Int(i32::from(opcode) - 0x03),
            0x09..=0x0a => I::Long(i64::from(opcode - 0x09)),
            0x0b..=0x0d => I::Float(f32::from(opcode - 0x0b)),
            0x0e..=0x0f => I::Double(f64::from(opcode - 0x0e)),
            0x10 => I::Int((self.u8()? as i8).into()),
            0x11 => I::Int((self.u16()? as i16).into()),
            0x12 => I::Constant { index: self.u8()?.into(), two_slots: false },
            0x13..=0x14 => I::Constant { index: self.u16()?, two_slots: opcode == 0x14 },
            0x15..=0x19 => I::Load(KINDS[from(0x15)], self.u8()?.into()),
            0x1a..=0x2d => I::Load(KINDS[from(0x1a) / 4], from(0x1a) as u16 % 4),
            0x2e..=0x35 => I::ArrayLoad(KINDS[from(0x2e)]),
            0x36..=0x3a => I::Store(KINDS[from(0x36)], self.u8()?.into()),
            0x3b..=0x4e => I::Store(KINDS[from(0x3b) / 4], from(0x3b) as u16 % 4),
            0x4f..=0x56 => I::ArrayStore(KINDS[from(0x4f)]),
            0x57..=0x58 => I::Pop(opcode - 0x56),
            0x59..=0x5e => I::Dup { slots: (opcode - 0x59) / 3 + 1, under: (opcode - 0x59) % 3 },
            0x5f => I::Swap,
            0x60..=0x73 => I::Binary([Add, Sub, Mul, Div, Rem][from(0x60) / 4], KINDS[from(0x60) % 4]),
            0x74..=0x77 => I::Negate(KINDS[from(0x74)]),
            0x78..=0x83 => I::Binary([Shl, Shr, Ushr, And, Or, Xor][from(0x78) / 2], KINDS[from(0x78) % 2]),
            0x84 => I::Increment { local: self.u8()?.into(), by: (self.u8()? as i8).into() },
            0x85..=0x93 => I::Convert { from: CONVERSIONS[from(0x85)].0, to: CONVERSIONS[from(0x85)].1 },
            0x94 => I::Compare { kind: Long, nan_is_greater: false },
            0x95..=0x98 => I::Compare { kind: KINDS[2 + from(0x95) / 2], nan_is_greater: from(0x95) % 2 == 1 },
            0x99..=0xa4 => {
                I::If { test: TESTS[from(0x99) % 6], kind: Int, with_zero: opcode < 0x9f, target: self.near_target()? }
            }
            0xa5..=0xa6 => {
                I::If { test: TESTS[from(0xa5)], kind: Reference, with_zero: false, target: self.near_target()? }
            }
            0xa7 => I::Goto(self.near_target()?),
            0xa8 => I::Jsr(self.near_target()?),
            0xa9 => I::Ret(self.u8()?.into()),
            0xaa..=0xab => I::Switch(self.switch(opcode == 0xaa)?),
            0xac..=0xb0 => I::Return(KINDS[from(0xac)]),
            0xb1 => I::Return(Void),
            0xb2 => I::GetStatic(self.u16()?),
            0xb3 => I::PutStatic(self.u16()?),
            0xb4 => I::GetField(self.u16()?),
            0xb5 => I::PutField(self.u16()?),
            0xb6..=0xb8 => I::Invoke([Invoke::Virtual, Invoke::Special, Invoke::Static][from(0xb6)], self.u16()?),
            0xb9..=0xba => {
                let index = self.u16()?;
                self.bytes(2)?;
                I::Invoke([Invoke::Interface, Invoke::Dynamic][from(0xb9)], index)
            }
            0xbb => I::New(self.u16()?),
            0xbc => {
                let kinds = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
                let kind = kinds.get(usize::from(self.u8()?.wrapping_sub(4)));
                I::NewPrimitiveArray(*kind.ok_or(self.error("unknown array type"))?)
            }
            0xbd => I::NewReferenceArray(self.u16()?),
            0xbe => I::ArrayLength,
            0xbf => I::Throw,
            0xc0 => I::CheckCast(self.u16()?),
            0xc1 => I::InstanceOf(self.u16()?),
            0xc2 => I::MonitorEnter,
            0xc3 => I::MonitorExit,
            0xc4 => self.wide()?,
            0xc5 => I::NewMultiArray { index: self.u16()?, dimensions: self.u8()? },
            0xc6..=0xc7 => {
                I::If { test: TESTS[from(0xc6)], kind: Reference, with_zero: true, target: self.near_target()? }
            }
            0xc8 => I::Goto(self.far_target()?),
            0xc9 => I::Jsr(self.far_target()?),
            _ => return Err(self.error("unknown opcode")),
        })
    }
}

/// The instruction at `bci`, and the bci after it. Targets, locals and pool indices are not checked.
#[inline]
pub fn decode(code: &[u8], bci: u32) -> Result<(Instruction<'_>, u32), DecodeError> {
    let mut reader = Reader { code, bci, at: bci as usize };
    Ok((reader.instruction()?, reader.at as u32))
}

/// Each instruction of `code` with its bci and the bci after it, ending at the first error.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Result<(u32, Instruction<'_>, u32), DecodeError>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let bci = next;
        (code.len() > bci as usize).then(|| {
            next = u32::MAX;
            let (instruction, after) = decode(code, bci)?;
            next = after;
            Ok((bci, instruction, after))
        })
    })
}
