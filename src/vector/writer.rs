//! Writes the steps of a kernel, for any instruction set and number of lanes. Lanes past that number hold anything.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Translated;
use super::kernel::{Arg, General, Kernel, Step};
use crate::asm::iced_x86::Mnemonic::{self, *};
use crate::asm::{Code, OperandClass, vector_code};
use crate::host::Isa;

pub(crate) const NO_INSTRUCTION: &str = "an operation has no vector instruction";

/// The general register that any step may use.
pub(crate) const SCRATCH: General = General::Result;

/// A value with a lane for each round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Vector {
    pub number: usize,
    /// The bytes of a lane.
    pub size: u32,
}

/// Each byte of a result, as a byte of one of several sources.
pub(crate) type Picks = SmallVec<(usize, u32), 64>;

pub(crate) struct Writer {
    pub isa: Isa,
    /// The lanes of the steps being written, and the most of any in the kernel.
    pub lanes: u32,
    pub most_lanes: u32,
    /// Whether constants keep registers throughout.
    keeps_constants: bool,
    /// The largest lane so far.
    pub widest: u32,
    pub kernel: Kernel,
    /// What runs once, before all other steps.
    setup: Vec<Step>,
    constants: FxHashMap<usize, usize>,
    pub(super) count: usize,
}

/// Of the forms of an instruction for lanes of 1, 2, 4 and 8 bytes, that for `size`.
pub(crate) fn by_size(size: u32, names: [Mnemonic; 4]) -> Mnemonic {
    names[size.ilog2() as usize]
}

impl Writer {
    pub fn new(isa: Isa, lanes: u32, keeps_constants: bool) -> Self {
        let (kernel, constants) = Default::default();
        Self {
            isa,
            lanes,
            most_lanes: lanes,
            keeps_constants,
            widest: 1,
            kernel,
            setup: Vec::new(),
            constants,
            count: 0,
        }
    }

    /// `None` if it needs too many registers, with `spare` left for inputs.
    pub fn finish(mut self, spare: usize) -> Option<Kernel> {
        self.kernel.steps.splice(..0, self.setup);
        self.kernel.assign_registers(self.count, self.isa, spare).then_some(self.kernel)
    }

    /// Writes steps that run once, at the start, with all lanes.
    pub fn in_setup<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (body, lanes) =
            (std::mem::take(&mut self.kernel.steps), std::mem::replace(&mut self.lanes, self.most_lanes));
        let result = write(self);
        self.setup.append(&mut self.kernel.steps);
        (self.kernel.steps, self.lanes) = (body, lanes);
        result
    }

    /// Writes steps on general registers that go after all others.
    pub fn out_of_line(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.kernel.steps.len();
        write(self);
        self.kernel.cold.extend(self.kernel.steps.drain(start..));
    }

    pub fn label(&mut self) -> usize {
        self.kernel.labels += 1;
        self.kernel.labels - 1
    }

    pub fn push(&mut self, step: Step) {
        self.kernel.steps.push(step);
    }

    /// An instruction on general registers.
    pub fn scalar<const N: usize>(&mut self, code: Code, args: [Arg; N]) {
        self.push(Step::Op(code, args.into_iter().collect()));
    }

    pub fn fresh(&mut self, size: u32) -> Vector {
        (self.count, self.widest) = (self.count + 1, self.widest.max(size));
        Vector { number: self.count - 1, size }
    }

    /// The bytes of a register that has room for all lanes.
    pub fn room(&self, size: u32) -> u32 {
        (self.lanes * size).max(16)
    }

    pub fn arg(&self, vector: Vector) -> Arg {
        Arg::Vector(vector.number, self.room(vector.size))
    }

    pub fn code(&self, name: Mnemonic, args: &[Arg]) -> Translated<(Code, bool)> {
        let classes: SmallVec<OperandClass, 4> = args.iter().map(Arg::class).collect();
        vector_code(name, &classes, self.isa).ok_or(NO_INSTRUCTION)
    }

    /// An instruction with the operands that it has in AVX. Its result must be none of them but the first source.
    pub fn op(&mut self, name: Mnemonic, args: &[Arg]) -> Translated<()> {
        let (code, is_in_place) = self.code(name, args)?;
        let mut args = SmallVec::from(args);
        if is_in_place {
            let source = args.remove(1);
            self.copy(args[0], source)?;
        }
        self.push(Step::Op(code, args));
        Ok(())
    }

    pub fn copy(&mut self, to: Arg, from: Arg) -> Translated<()> {
        let (code, _) = self.code(Vmovaps, &[to, from])?;
        self.push(Step::Move(code, SmallVec::from([to, from])));
        Ok(())
    }

    /// A new vector with lanes of `size`, from an instruction on `sources`.
    pub fn compute(&mut self, name: Mnemonic, size: u32, sources: &[Arg]) -> Translated {
        let result = self.fresh(size);
        self.op(name, &[&[self.arg(result)], sources].concat()).map(|()| result)
    }

    pub fn binary(&mut self, name: Mnemonic, x: Vector, y: Vector) -> Translated {
        self.compute(name, x.size, &[self.arg(x), self.arg(y)])
    }

    pub fn with_immediate(&mut self, name: Mnemonic, x: Vector, immediate: u32) -> Translated {
        self.compute(name, x.size, &[self.arg(x), Arg::Immediate(immediate as i32)])
    }

    pub fn with_constant(&mut self, name: Mnemonic, x: Vector, bits: u64) -> Translated {
        let constant = self.constant(x.size, bits)?;
        self.binary(name, x, constant)
    }

    pub fn add_table(&mut self, bytes: Vec<u8>) -> usize {
        let tables = &mut self.kernel.tables;
        tables.iter().position(|known| *known == bytes).unwrap_or_else(|| {
            tables.push(bytes);
            tables.len() - 1
        })
    }

    /// A vector of zeros that may be written.
    pub fn zeros(&mut self, size: u32) -> Translated {
        let zeros = self.fresh(size);
        self.op(Vpxor, &[Arg::Vector(zeros.number, 16); 3]).map(|()| zeros)
    }

    /// `x`, with zeros in all of its register after its lanes.
    pub fn without_spare_lanes(&mut self, x: Vector) -> Translated {
        let bytes = self.lanes * x.size;
        if bytes >= 8 {
            return self.compute(if bytes == 8 { Vmovq } else { Vmovups }, x.size, &[self.arg(x)]);
        }
        let kept = self.table((0..16).map(|byte| if byte < bytes { u8::MAX } else { 0 }).collect(), false)?;
        self.compute(Vpand, x.size, &[self.arg(x), kept])
    }

    /// A register with these bytes, which are 16, 32 or 64. Only those of the main loop are worth keeping one for.
    fn table(&mut self, bytes: Vec<u8>, is_kept: bool) -> Translated<Arg> {
        let (length, is_zero) = (bytes.len() as u32, bytes.iter().all(|&byte| byte == 0));
        let table = self.add_table(bytes);
        if let Some(&number) = self.constants.get(&table) {
            return Ok(Arg::Vector(number, length));
        }
        let number = self.fresh(1).number;
        let load = |this: &mut Self| match is_zero {
            true => this.op(Vpxor, &[Arg::Vector(number, 16); 3]),
            false => this.op(Vmovups, &[Arg::Vector(number, length), Arg::Table(table)]),
        };
        if is_kept && self.keeps_constants {
            self.constants.insert(table, number);
            self.in_setup(load)?;
        } else {
            load(self)?;
        }
        Ok(Arg::Vector(number, length))
    }

    fn as_vector(&mut self, arg: Arg, size: u32) -> Vector {
        self.widest = self.widest.max(size);
        Vector { number: arg.number().expect("a vector"), size }
    }

    /// The low bytes of `bits` in each lane.
    pub fn constant(&mut self, size: u32, bits: u64) -> Translated {
        self.repeated(size, &bits.to_le_bytes()[..size as usize])
    }

    /// The same, if only the steps with so many lanes need it.
    pub fn constant_for(&mut self, lanes: u32, size: u32, bits: u64) -> Translated {
        self.cycled(size, &bits.to_le_bytes()[..size as usize], lanes == self.most_lanes)
    }

    /// A vector whose bytes repeat `pattern`, of 16 at most.
    pub fn repeated(&mut self, size: u32, pattern: &[u8]) -> Translated {
        self.cycled(size, pattern, true)
    }

    fn cycled(&mut self, size: u32, pattern: &[u8], is_kept: bool) -> Translated {
        let bytes = pattern.iter().copied().cycle().take((self.most_lanes * size).max(16) as usize).collect();
        self.table(bytes, is_kept).map(|arg| self.as_vector(arg, size))
    }

    /// The low bytes of `value_of` its number in each lane.
    pub fn numbered(&mut self, size: u32, value_of: impl Fn(u32) -> u64) -> Translated {
        let lane = |lane: u32| value_of(lane % self.lanes).to_le_bytes().into_iter().take(size as usize);
        let bytes = (0..self.room(size) / size).flat_map(lane).collect();
        self.table(bytes, self.lanes == self.most_lanes).map(|arg| self.as_vector(arg, size))
    }

    /// The first lane in all.
    pub fn spread(&mut self, first: Arg, size: u32) -> Translated {
        if self.isa > Isa::Sse42 {
            return self.compute(
                by_size(size, [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq]),
                size,
                &[first],
            );
        }
        let order = self.table((0..16).map(|byte| byte % size as u8).collect(), false)?;
        self.compute(Vpshufb, size, &[first, order])
    }

    /// The low bytes of a general register in all lanes.
    pub fn broadcast(&mut self, from: General, size: u32) -> Translated {
        let mut source = Arg::General(from, size.max(4));
        if self.isa < Isa::Avx512 {
            let first = Arg::Vector(self.fresh(1).number, 16);
            self.op(if size == 8 { Vmovq } else { Vmovd }, &[first, source])?;
            source = first;
        }
        self.spread(source, size)
    }

    /// Reads just so many bytes, which are a power of two.
    pub fn load(&mut self, memory: Arg, bytes: u32, size: u32) -> Translated {
        let result = self.fresh(size);
        let (to, scratch) = (Arg::Vector(result.number, bytes.max(16)), Arg::General(SCRATCH, 4));
        match bytes {
            1 | 2 => {
                self.scalar(if bytes == 1 { Code::Movzx_r32_rm8 } else { Code::Movzx_r32_rm16 }, [scratch, memory]);
                self.op(Vmovd, &[to, scratch])
            }
            4 => self.op(Vmovd, &[to, memory]),
            8 => self.op(Vmovq, &[to, memory]),
            _ => self.op(Vmovups, &[to, memory]),
        }
        .map(|()| result)
    }

    pub fn store(&mut self, memory: Arg, value: Vector) -> Translated<()> {
        let from = self.arg(value);
        match self.lanes * value.size {
            1 => self.op(Vpextrb, &[memory, from, Arg::Immediate(0)]),
            2 => self.op(Vpextrw, &[memory, from, Arg::Immediate(0)]),
            4 => self.op(Vmovd, &[memory, from]),
            8 => self.op(Vmovq, &[memory, from]),
            _ => self.op(Vmovups, &[memory, from]),
        }
    }

    /// Cuts each lane to `size`, or widens it.
    pub fn resize(&mut self, x: Vector, size: u32, is_signed: bool) -> Translated {
        let pair = |[low, high]: [u32; 2], names: [Mnemonic; 6]| {
            names[[0, 3, 5][low.ilog2() as usize] + (high / low).ilog2() as usize - 1]
        };
        if x.size == size {
            return Ok(x);
        } else if x.size < size {
            let names = match is_signed {
                true => [Vpmovsxbw, Vpmovsxbd, Vpmovsxbq, Vpmovsxwd, Vpmovsxwq, Vpmovsxdq],
                false => [Vpmovzxbw, Vpmovzxbd, Vpmovzxbq, Vpmovzxwd, Vpmovzxwq, Vpmovzxdq],
            };
            return self.compute(pair([x.size, size], names), size, &[self.arg(x)]);
        } else if self.isa == Isa::Avx512 {
            let name = pair([size, x.size], [Vpmovwb, Vpmovdb, Vpmovqb, Vpmovdw, Vpmovqw, Vpmovqd]);
            return self.compute(name, size, &[self.arg(x)]);
        }
        // Each half gathers the low parts of its lanes, and then the halves are put side by side.
        let pattern: SmallVec<u8, 16> = (0..16).map(|byte| ((byte / size * x.size + byte % size) % 16) as u8).collect();
        let order = self.repeated(x.size, &pattern)?;
        let gathered = self.binary(Vpshufb, x, order)?;
        if self.room(x.size) == 16 {
            return Ok(Vector { size, ..gathered });
        }
        let upper = self.upper_half(gathered)?;
        let join = by_size(16 * size / x.size, [INVALID, Vpunpcklwd, Vpunpckldq, Vpunpcklqdq]);
        self.compute(join, size, &[Arg::Vector(gathered.number, 16), Arg::Vector(upper.number, 16)])
    }

    /// The upper half of the lanes, in the place of the lower.
    pub fn upper_half(&mut self, x: Vector) -> Translated {
        let (half, bytes) = (self.fresh(x.size), self.lanes * x.size);
        let (name, part) = match bytes {
            64 => (Vextracti64x4, 1),
            32 => (Vextracti128, 1),
            _ => (Vpsrldq, bytes / 2),
        };
        self.op(name, &[Arg::Vector(half.number, (bytes / 2).max(16)), self.arg(x), Arg::Immediate(part as i32)])?;
        Ok(half)
    }

    /// Picks bytes from sources of so many `bytes`. Without AVX-512, those can be 16 at most.
    pub fn shuffle(&mut self, sources: &[Vector], bytes: u32, picks: &Picks, size: u32) -> Translated {
        if (0..).zip(picks).all(|(byte, &pick)| pick == (0, byte)) {
            return Ok(Vector { size, ..sources[0] });
        }
        let (bytes, is_main, has_permutes) = (bytes.max(16), self.lanes == self.most_lanes, self.isa == Isa::Avx512);
        (has_permutes || bytes == 16).ok_or(NO_INSTRUCTION)?;
        let mut result = None;
        for (place, source) in sources.iter().enumerate().filter(|(place, _)| picks.iter().any(|pick| pick.0 == *place))
        {
            let index = |byte: u32| match (picks.get(byte as usize), has_permutes) {
                // The next bit chooses the second of two tables.
                (Some(&(from, index)), _) if from == place => index + if has_permutes { bytes } else { 0 },
                (_, true) => byte,
                (_, false) => 0x80,
            };
            let order = self.table((0..bytes).map(|byte| index(byte) as u8).collect(), is_main)?;
            let (source, part) = (Arg::Vector(source.number, bytes), Arg::Vector(self.fresh(size).number, bytes));
            match (result, has_permutes) {
                (None, true) => self.op(Vpermb, &[*result.insert(part), order, source]),
                (Some(whole), true) => self.op(Vpermt2b, &[whole, order, source]),
                (None, false) => self.op(Vpshufb, &[*result.insert(part), source, order]),
                (Some(whole), false) => {
                    self.op(Vpshufb, &[part, source, order]).and_then(|()| self.op(Vpor, &[whole, whole, part]))
                }
            }?;
        }
        Ok(self.as_vector(result.expect("a byte to pick"), size))
    }
}
