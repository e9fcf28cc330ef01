//! The few instructions for one node, whose registers come from the register allocator.

use smallvec::SmallVec;

use super::Translated;
use super::kernel::{Arg, General, Kernel, Step};
use super::writer::{Vector, Writer};
use crate::asm::iced_x86::{Mnemonic, OpCodeOperandKind};
use crate::asm::{Assembler, Code, Operand};
use crate::host::{Isa, Reg};

/// A snippet's vectors are numbered: those of its instruction's uses, then its result, then its temporaries.
#[derive(Debug)]
pub(crate) struct Snippet {
    kernel: Kernel,
    /// Whether its scratch register is its result, and not a temporary.
    gives_scratch: bool,
    pub temporaries: u8,
    pub vector_temporaries: u8,
    /// The uses that it still reads after it has first written its result.
    pub late: SmallVec<usize, 4>,
    /// The use that the result starts as a copy of.
    pub copies: Option<usize>,
}

/// What a snippet gives.
#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    Nothing,
    Scratch,
    /// With the bytes that matter.
    Vector(Vector, u32),
}

impl Writer {
    /// `inputs` has the vector of each use that is in a vector register.
    pub fn into_snippet(mut self, inputs: &[Option<Vector>], outcome: Outcome) -> Translated<Snippet> {
        let mut result = None;
        if let Outcome::Vector(mut vector, bytes) = outcome {
            if inputs.iter().flatten().any(|input| input.number == vector.number) {
                let source = std::mem::replace(&mut vector, self.fresh(1));
                self.copy(Arg::Vector(vector.number, bytes.max(16)), Arg::Vector(source.number, bytes.max(16)))?;
            }
            result = Some(vector.number);
        }
        let (count, Writer { isa, mut kernel, .. }) = (self.count, self);
        if isa > Isa::Sse42 {
            kernel.fold_loads(result);
        }
        let mut given = vec![None; count];
        let numbers = inputs.iter().map(|input| input.map(|input| input.number)).chain([result]);
        numbers
            .enumerate()
            .for_each(|(place, number)| number.into_iter().for_each(|number| given[number] = Some(place)));
        let first_temporary = inputs.len() + 1;
        let choices: Vec<_> = (first_temporary..32).collect();
        kernel.rename(given, &choices).ok_or("it needs too many registers")?;

        let gives_scratch = matches!(outcome, Outcome::Scratch);
        let vectors = |step: &Step| step.args().iter().filter_map(Arg::vector).collect::<SmallVec<usize, 4>>();
        let highest = kernel.steps.iter().flat_map(vectors).max().unwrap_or(0);
        let uses_scratch =
            kernel.steps.iter().flat_map(Step::args).any(|arg| matches!(arg, Arg::General(General::Result, _)));
        let mut from_result = kernel.steps.iter().skip_while(|step| !vectors(step).contains(&inputs.len()));
        let copies = match from_result.next() {
            Some(Step::Move(_, args)) => args[1].vector().filter(|&source| source < inputs.len()),
            _ => None,
        };
        let late = match gives_scratch {
            true => (0..inputs.len()).collect(),
            false => from_result.flat_map(vectors).filter(|&number| number < inputs.len()).collect(),
        };
        Ok(Snippet {
            temporaries: kernel.temporaries as u8 + u8::from(uses_scratch && !gives_scratch),
            vector_temporaries: (highest + 1).saturating_sub(first_temporary) as u8,
            kernel,
            gives_scratch,
            late,
            copies,
        })
    }
}

impl Kernel {
    /// Makes a load part of the one instruction that needs its value, if that reads no more bytes.
    fn fold_loads(&mut self, result: Option<usize>) {
        let mut place = 0;
        while place < self.steps.len() {
            if self.fold_load(place, result).is_some() { _ = self.steps.remove(place) } else { place += 1 }
        }
    }

    fn fold_load(&mut self, place: usize, result: Option<usize>) -> Option<()> {
        use OpCodeOperandKind::{xmm_or_mem, ymm_or_mem, zmm_or_mem};
        let Step::Op(load, args) = &self.steps[place] else { return None };
        let [Arg::Vector(number, _), memory @ (Arg::Address(_) | Arg::Table(_))] = args[..] else { return None };
        let bytes = load.op_code().memory_size().size();
        let is_plain = matches!(load.mnemonic(), Mnemonic::Vmovups | Mnemonic::Vmovq | Mnemonic::Vmovd);
        let slots = |(at, step): (usize, &Step)| {
            let named = step.args().iter().enumerate().filter(|(_, arg)| arg.vector() == Some(number));
            named.map(|(slot, _)| (at, slot)).collect::<SmallVec<_, 2>>()
        };
        let uses: SmallVec<_, 2> = self.steps.iter().enumerate().skip(place + 1).flat_map(slots).collect();
        let [(user, slot)] = uses[..] else { return None };
        let (Step::Op(code, args) | Step::Masked(code, args)) = &mut self.steps[user] else { return None };
        let form = code.op_code();
        let takes_memory = matches!(form.op_kinds().get(slot), Some(xmm_or_mem | ymm_or_mem | zmm_or_mem));
        // Only the last operand can name a table.
        let can_name = matches!(memory, Arg::Address(_)) || slot + 1 == form.op_kinds().len();
        let fits = is_plain && takes_memory && slot > 0 && can_name && form.memory_size().size() <= bytes;
        (fits && result != Some(number)).then(|| args[slot] = memory)
    }
}

/// What each mask register is known to hold: the instruction that has written it, with values for its inputs.
#[derive(Clone, Default)]
pub(crate) struct KnownMasks([Option<(Code, SmallVec<Arg, 4>)>; 8]);

impl KnownMasks {
    /// Says whether `step` is needed.
    fn update(&mut self, step: &Step, values: &[usize]) -> bool {
        let (code, target, sources) = match step {
            Step::Op(code, args) if let [Arg::Mask(target), ref sources @ ..] = args[..] => (*code, target, sources),
            // Gathering and scattering clear their masks.
            Step::Masked(_, args) if args.iter().any(|arg| matches!(arg, Arg::Scattered { .. })) => {
                *self = Self::default();
                return true;
            }
            Step::Masked(_, args) if let Arg::Mask(target) = args[0] => {
                self.0[target] = None;
                return true;
            }
            _ => return true,
        };
        let named = |&arg: &Arg| match arg {
            Arg::Vector(input, bytes) => Some(Arg::Vector(*values.get(input)?, bytes)),
            Arg::General(General::Input(input), bytes) => Some(Arg::General(General::Input(values[input]), bytes)),
            _ => matches!(arg, Arg::Immediate(_)).then_some(arg),
        };
        let held = sources.iter().map(named).collect::<Option<_>>().map(|sources| (code, sources));
        let is_needed = held.is_none() || held != self.0[target];
        self.0[target] = held;
        is_needed
    }
}

impl Snippet {
    /// Drops the steps that make masks which are known, and adds those that it leaves. `values` has a number for the
    /// value of each use.
    pub fn reuse_masks(&mut self, known: &mut KnownMasks, values: &[usize]) {
        self.kernel.steps.retain(|step| known.update(step, values));
    }

    /// `temporaries` has the general ones first.
    pub fn emit(
        &self,
        asm: &mut Assembler,
        uses: &[Reg],
        result: Option<Reg>,
        temporaries: &[Reg],
        address: Option<Operand>,
    ) {
        let (generals, vectors) = temporaries.split_at(self.temporaries.into());
        let general = |general: General| match general {
            General::Input(input) => uses[input],
            General::Temporary(temporary) => generals[temporary],
            General::Result if self.gives_scratch => result.expect("a result"),
            General::Result => generals[self.kernel.temporaries],
        };
        let vector = |number: usize| match number.checked_sub(uses.len()) {
            None => uses[number],
            Some(0) => result.expect("a result"),
            Some(further) => vectors[further - 1],
        };
        self.kernel.write(asm, &general, &|number| vector(number).number().into(), address);
    }
}
