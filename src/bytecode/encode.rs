//! Instructions to bytes, for a VM that keeps its methods decoded and counts positions in instructions.

use smallvec::SmallVec;

use super::{Instruction, decode};
use crate::host::{Code, Handler};

const WIDE: u8 = 0xc4;
const TABLE_SWITCH: u8 = 0xaa;
const LOOKUP_SWITCH: u8 = 0xab;
/// The opcode of `jsr_w`.
const LAST_OPCODE: u8 = 0xc9;

/// An instruction whose targets are the indices of other instructions.
#[derive(Clone, Debug, PartialEq)]
pub enum Decoded {
    /// Any but a switch.
    Plain(Instruction<'static>),
    /// A switch.
    Switch {
        /// Its keys and their targets, in any order.
        cases: Vec<(i32, u32)>,
        /// The target of any other key.
        default: u32,
    },
}

impl From<Instruction<'static>> for Decoded {
    fn from(instruction: Instruction<'static>) -> Self {
        Self::Plain(instruction)
    }
}

/// Instructions that the JVM's bytes cannot say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at instruction {index}")]
pub struct EncodeError {
    /// Which one.
    pub index: u32,
    /// What is wrong with it.
    pub problem: &'static str,
}

/// A method's code, and where each of its instructions went.
#[derive(Clone, Debug)]
pub struct Encoded {
    /// The answer for [`MethodInfo::code`](crate::host::MethodInfo::code).
    pub code: Code,
    /// The bci of each instruction, and then the length of the code.
    starts: Vec<u32>,
}

/// The bytes at `field` are to hold the distance from the instruction `from` to the instruction `to`.
struct Distance {
    field: std::ops::Range<usize>,
    from: u32,
    to: u32,
}

impl Encoded {
    /// Encodes a method. The rows of its exception table hold indices too. A number that no opcode can push must be an
    /// [`Instruction::Constant`].
    pub fn new(instructions: &[Decoded], handlers: &[Handler], max_locals: u16) -> Result<Self, EncodeError> {
        let (bytes, starts) = lay_out(instructions, false).or_else(|_| lay_out(instructions, true))?;
        let bci = |index: u32| {
            starts.get(index as usize).copied().ok_or(EncodeError { index, problem: "a handler past the end" })
        };
        let row = |row: &Handler| {
            Ok(Handler { start: bci(row.start)?, end: bci(row.end)?, target: bci(row.target)?, ..*row })
        };
        let handlers = handlers.iter().map(row).collect::<Result<_, _>>()?;
        Ok(Self { code: Code { bytes: bytes.into(), max_locals, handlers }, starts })
    }

    /// The bci of the instruction with this index. Panics if there is none.
    pub fn bci_of(&self, index: usize) -> u32 {
        self.starts[index]
    }

    /// The index of the instruction at a bci that the compiler has asked about or handed back.
    pub fn index_of(&self, bci: u32) -> usize {
        self.starts.partition_point(|&start| start <= bci) - 1
    }
}

fn lay_out(instructions: &[Decoded], has_far_jumps: bool) -> Result<(Vec<u8>, Vec<u32>), EncodeError> {
    let (mut bytes, mut starts, mut distances) = (Vec::new(), Vec::new(), Vec::new());
    for (from, instruction) in (0..).zip(instructions) {
        starts.push(bytes.len() as u32);
        let mut ends_in_distance = |bytes: &[u8], width: usize, to: u32| {
            distances.push(Distance { field: bytes.len() - width..bytes.len(), from, to });
        };
        match *instruction {
            Decoded::Plain(mut instruction) => {
                let width = if has_far_jumps && !matches!(instruction, Instruction::If { .. }) { 4 } else { 2 };
                let target = match &mut instruction {
                    Instruction::If { target, .. } | Instruction::Goto(target) | Instruction::Jsr(target) => {
                        Some(std::mem::take(target))
                    }
                    _ => None,
                };
                let spelled =
                    if target.is_some() { spell(instruction, &[], &[0; 4][..width]) } else { shortest(instruction) };
                bytes.extend(spelled.ok_or(EncodeError { index: from, problem: "no opcode has this meaning" })?);
                target.into_iter().for_each(|to| ends_in_distance(&bytes, width, to));
            }
            Decoded::Switch { ref cases, default } => {
                let mut cases = cases.clone();
                cases.sort_unstable();
                if cases.array_windows().any(|[one, next]| one.0 == next.0) {
                    return Err(EncodeError { index: from, problem: "two cases with one key" });
                }
                let ends = cases.first().zip(cases.last()).map(|(first, last)| [first.0, last.0]);
                let dense = ends.filter(|&[low, high]| low.abs_diff(high) as usize == cases.len() - 1);
                bytes.push(if dense.is_some() { TABLE_SWITCH } else { LOOKUP_SWITCH });
                bytes.resize(bytes.len().next_multiple_of(4) + 4, 0);
                ends_in_distance(&bytes, 4, default);
                match dense {
                    Some(ends) => bytes.extend(ends.into_iter().flat_map(i32::to_be_bytes)),
                    None => bytes.extend((cases.len() as u32).to_be_bytes()),
                }
                for (key, to) in cases {
                    bytes.extend(dense.is_none().then(|| key.to_be_bytes()).into_iter().flatten().chain([0; 4]));
                    ends_in_distance(&bytes, 4, to);
                }
            }
        }
    }
    for Distance { field, from, to } in distances {
        let error = |problem| EncodeError { index: from, problem };
        let distance =
            starts.get(to as usize).ok_or(error("a target past the end"))?.wrapping_sub(starts[from as usize]);
        if field.len() == 2 && i16::try_from(distance.cast_signed()).is_err() {
            return Err(error("a branch over more than 32 kB"));
        }
        let unused = 4 - field.len();
        bytes[field].copy_from_slice(&distance.to_be_bytes()[unused..]);
    }
    starts.push(bytes.len() as u32);
    Ok((bytes, starts))
}

type Bytes = SmallVec<u8, 8>;

/// Asks the decoder which opcode gives `instruction`, so that the table of opcodes exists once.
fn spell(instruction: Instruction<'_>, prefix: &[u8], operands: &[u8]) -> Option<Bytes> {
    let mut bytes: Bytes = prefix.iter().chain(&[0]).chain(operands).copied().collect();
    let is_found = (0..=LAST_OPCODE).any(|opcode| {
        bytes[prefix.len()] = opcode;
        decode(&bytes, 0) == Ok((instruction, bytes.len() as u32))
    });
    is_found.then_some(bytes)
}

/// The shortest bytes for an instruction that has no target.
fn shortest(instruction: Instruction<'_>) -> Option<Bytes> {
    use Instruction as I;
    let with = |operands: &[u8]| spell(instruction, &[], operands);
    let wide = |operands: &[u8]| spell(instruction, &[WIDE], operands);
    let with_number = |number: u16| {
        let both = number.to_be_bytes();
        with(&[]).or_else(|| with(&both[1..])).or_else(|| with(&both)).or_else(|| wide(&both))
    };
    match instruction {
        // Negative zero would pass for zero in the comparison.
        I::Float(value) if value.is_sign_negative() => None,
        I::Double(value) if value.is_sign_negative() => None,
        I::Int(value) => with_number(value as u16),
        I::Constant { index: number, .. } | I::Load(_, number) | I::Store(_, number) | I::Ret(number) => {
            with_number(number)
        }
        I::GetStatic(index) | I::PutStatic(index) | I::GetField(index) | I::PutField(index) => {
            with(&index.to_be_bytes())
        }
        I::New(index) | I::NewReferenceArray(index) | I::CheckCast(index) | I::InstanceOf(index) => {
            with(&index.to_be_bytes())
        }
        I::Invoke(_, index) => with(&index.to_be_bytes()).or_else(|| with(&[index.to_be_bytes(), [0; 2]].concat())),
        I::Increment { local, by } => {
            with(&[local as u8, by as u8]).or_else(|| wide(&[local.to_be_bytes(), by.to_be_bytes()].concat()))
        }
        I::NewPrimitiveArray(_) => (4..12).find_map(|kind| with(&[kind])),
        I::NewMultiArray { index, dimensions } => with(&[&index.to_be_bytes()[..], &[dimensions]].concat()),
        _ => with(&[]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::instructions;

    fn encoded(code: impl IntoIterator<Item = Instruction<'static>>) -> Result<Encoded, EncodeError> {
        Encoded::new(&Vec::from_iter(code.into_iter().map(Decoded::from)), &[], 0)
    }

    #[test]
    fn each_instruction_decodes_as_itself_and_is_no_longer() {
        let mut seen = 0;
        for prefix in [&[][..], &[WIDE]] {
            for (opcode, filling) in (0..=LAST_OPCODE).flat_map(|opcode| [0, 4, 11, 0x80, 0xff].map(|it| (opcode, it)))
            {
                let bytes = [prefix, &[opcode], &[filling; 4]].concat().leak();
                let Ok((instruction, length)) = decode(bytes, 0) else { continue };
                let mut has_target = false;
                instruction.for_each_target(|_| has_target = true);
                if !has_target {
                    let again = encoded([instruction]).unwrap().code.bytes;
                    assert_eq!(decode(&again, 0).unwrap().0, instruction);
                    assert!(again.len() <= length as usize, "{instruction:?}");
                    seen += 1;
                }
            }
        }
        assert!(seen > 900, "{seen}");
    }

    #[test]
    fn targets_and_handlers_become_bcis() {
        let switch = |cases: &[(i32, u32)]| Decoded::Switch { cases: cases.into(), default: 1 };
        let mut code =
            vec![Instruction::Int(300).into(), switch(&[(8, 0), (7, 3)]), switch(&[(i32::MAX, 0), (i32::MIN, 3)])];
        for padding in [0, 40_000] {
            code.extend(std::iter::repeat_n(Instruction::Nop.into(), padding).chain([Instruction::Goto(2).into()]));
            let method = Encoded::new(&code, &[Handler { start: 1, end: 2, target: 3, class_index: 9 }], 0).unwrap();
            let mut targets = Vec::new();
            for (index, step) in instructions(&method.code.bytes).enumerate() {
                let (bci, instruction, _) = step.unwrap();
                assert_eq!((method.bci_of(index), method.index_of(bci)), (bci, index));
                instruction.for_each_target(|target| targets.push(method.index_of(target)));
            }
            assert_eq!(targets[..7], [3, 0, 1, 3, 0, 1, 2]);
            assert_eq!(targets.last(), Some(&2));
            assert_eq!(method.code.handlers, [Handler { start: 3, end: 24, target: 52, class_index: 9 }]);
        }
    }

    #[test]
    fn what_bytes_cannot_say_is_an_error() {
        for instruction in
            [Instruction::Int(40_000), Instruction::Float(-0.0), Instruction::Long(2), Instruction::Goto(2)]
        {
            assert_eq!(encoded([Instruction::Nop, instruction]).unwrap_err().index, 1);
        }
    }
}
