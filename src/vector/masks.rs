//! Conditions with an outcome for each lane: in a mask register with AVX-512, and else as all bits of the lane.

use std::ops::Not;

use smallvec::SmallVec;

use super::Translated;
use super::kernel::{Arg, General, Step};
use super::partial::MASKED_MOVES;
use super::writer::{SCRATCH, Vector, Writer, by_size};
use crate::asm::Code;
use crate::asm::iced_x86::Mnemonic::{self, *};
use crate::host::Isa;
use crate::ir::Cond;

#[derive(Clone, Copy)]
pub(crate) struct Mask {
    bits: Vector,
    is_inverted: bool,
}

/// The comparison of floating-point numbers that holds if either is NaN.
const UNORDERED: u32 = 3;
/// The bit that negates a predicate, for integers and floating-point numbers alike.
const OPPOSITE: i32 = 4;

impl Not for Mask {
    type Output = Self;
    fn not(self) -> Self {
        Self { is_inverted: !self.is_inverted, ..self }
    }
}

impl From<Vector> for Mask {
    fn from(bits: Vector) -> Self {
        Self { bits, is_inverted: false }
    }
}

impl Writer {
    fn has_mask_registers(&self) -> bool {
        self.isa == Isa::Avx512
    }

    /// An instruction whose result is a mask for lanes of `size`.
    fn test(&mut self, name: Mnemonic, size: u32, sources: &[Arg]) -> Translated<Mask> {
        let bits = self.fresh(size);
        let result = if self.has_mask_registers() { Arg::Mask(bits.number) } else { self.arg(bits) };
        self.op(name, &[&[result], sources].concat()).map(|()| bits.into())
    }

    pub fn compare_integers(&mut self, cond: Cond, x: Vector, y: Vector) -> Translated<Mask> {
        let (size, args) = (x.size, [self.arg(x), self.arg(y), Arg::Immediate((cond != Cond::Eq).into())]);
        match (cond, self.has_mask_registers()) {
            (Cond::Below, true) => self.test(by_size(size, [Vpcmpub, Vpcmpuw, Vpcmpud, Vpcmpuq]), size, &args),
            (_, true) => self.test(by_size(size, [Vpcmpb, Vpcmpw, Vpcmpd, Vpcmpq]), size, &args),
            (Cond::Eq, false) => self.test(by_size(size, [Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq]), size, &args[..2]),
            (Cond::Below, false) => {
                let [x, y] = [x, y].map(|side| self.with_constant(Vpxor, side, 1 << (8 * size - 1)));
                self.compare_integers(Cond::Lt, x?, y?)
            }
            (_, false) => self.test(by_size(size, [Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq]), size, &[args[1], args[0]]),
        }
    }

    pub fn compare_floats(&mut self, cond: Cond, x: Vector, y: Vector) -> Translated<Mask> {
        self.float_test(u32::from(cond == Cond::Lt) + 2 * u32::from(cond == Cond::Le), x, y)
    }

    pub fn is_nan(&mut self, x: Vector) -> Translated<Mask> {
        self.float_test(UNORDERED, x, x)
    }

    fn float_test(&mut self, predicate: u32, x: Vector, y: Vector) -> Translated<Mask> {
        let args = [self.arg(x), self.arg(y), Arg::Immediate(predicate as i32)];
        self.test(if x.size == 8 { Vcmppd } else { Vcmpps }, x.size, &args)
    }

    /// The last step, if that is a comparison into the mask register of `mask`.
    fn last_comparison(&mut self, mask: Mask) -> Option<(Code, &mut SmallVec<Arg, 4>)> {
        let Step::Op(code, args) = self.kernel.steps.last_mut()? else { return None };
        let is_comparison = matches!(args[..], [_, Arg::Vector(..), _, Arg::Immediate(_)]);
        (is_comparison && args[0] == Arg::Mask(mask.bits.number) && !mask.is_inverted).then_some((*code, args))
    }

    /// Gives that comparison the opposite predicate.
    pub(super) fn negate_last_comparison(&mut self, mask: Mask) -> Option<Mask> {
        let Arg::Immediate(predicate) = &mut self.last_comparison(mask)?.1[3] else { return None };
        *predicate ^= OPPOSITE;
        Some(mask)
    }

    /// Makes that comparison hold only where `other` does.
    pub(super) fn mask_last_comparison(&mut self, mask: Mask, other: Mask) -> Option<Mask> {
        let (code, args) = self.last_comparison(mask).filter(|_| !other.is_inverted)?;
        let args = args.iter().copied().chain([Arg::Mask(other.bits.number)]).collect();
        *self.kernel.steps.last_mut()? = Step::Masked(code, args);
        Some(mask)
    }

    pub fn both(&mut self, x: Mask, y: Mask) -> Translated<Mask> {
        let (x, y) = if y.is_inverted { (y, x) } else { (x, y) };
        let form = usize::from(x.is_inverted) + usize::from(y.is_inverted);
        let mask = if self.has_mask_registers() {
            self.test([Kandq, Kandnq, Korq][form], 1, &[Arg::Mask(x.bits.number), Arg::Mask(y.bits.number)])
        } else {
            let other = self.resize(y.bits, x.bits.size, true)?;
            self.binary([Vpand, Vpandn, Vpor][form], x.bits, other).map(Mask::from)
        };
        Ok(Mask { is_inverted: y.is_inverted, ..mask? })
    }

    pub fn either(&mut self, x: Mask, y: Mask) -> Translated<Mask> {
        Ok(!self.both(!x, !y)?)
    }

    /// Where one holds, and the other does not.
    pub fn differ(&mut self, x: Mask, y: Mask) -> Translated<Mask> {
        let mask = if self.has_mask_registers() {
            self.test(Kxorq, 1, &[Arg::Mask(x.bits.number), Arg::Mask(y.bits.number)])
        } else {
            self.resize(y.bits, x.bits.size, true).and_then(|other| self.binary(Vpxor, x.bits, other)).map(Mask::from)
        };
        Ok(Mask { is_inverted: x.is_inverted != y.is_inverted, ..mask? })
    }

    /// The mask of a vector in whose lanes all bits are equal.
    pub fn mask_of_lanes(&mut self, x: Vector) -> Translated<Mask> {
        if !self.has_mask_registers() {
            return Ok(x.into());
        }
        self.test(by_size(x.size, [Vpmovb2m, Vpmovw2m, Vpmovd2m, Vpmovq2m]), x.size, &[self.arg(x)])
    }

    /// The register or vector of a mask for lanes of `size`, which is not inverted.
    pub fn plain(&mut self, mask: Mask, size: u32) -> Translated {
        match (self.has_mask_registers(), mask.is_inverted) {
            (true, true) => self.test(Knotq, 1, &[Arg::Mask(mask.bits.number)]).map(|mask| mask.bits),
            (true, false) => Ok(mask.bits),
            (false, true) => {
                self.resize(mask.bits, size, true).and_then(|bits| self.with_constant(Vpxor, bits, u64::MAX))
            }
            (false, false) => self.resize(mask.bits, size, true),
        }
    }

    /// The same, with nothing set for the spare lanes of its register.
    pub(super) fn exact(&mut self, mask: Mask, size: u32) -> Translated {
        let bits = self.plain(mask, size)?;
        if self.lanes * size >= 16 {
            return Ok(bits);
        } else if !self.has_mask_registers() {
            return self.without_spare_lanes(bits);
        }
        let spare = Arg::Immediate(64 - self.lanes as i32);
        let shift = |bits: Vector, name| self.test(name, 1, &[Arg::Mask(bits.number), spare]).map(|mask| mask.bits);
        [Kshiftlq, Kshiftrq].into_iter().try_fold(bits, shift)
    }

    /// A vector with all bits set in the lanes where the mask holds.
    pub fn lanes_of(&mut self, mask: Mask, size: u32) -> Translated {
        let bits = self.plain(mask, size)?;
        if !self.has_mask_registers() {
            return Ok(bits);
        }
        self.compute(by_size(size, [Vpmovm2b, Vpmovm2w, Vpmovm2d, Vpmovm2q]), size, &[Arg::Mask(bits.number)])
    }

    pub fn constant_mask(&mut self, bits: u64, size: u32) -> Translated<Mask> {
        if !self.has_mask_registers() {
            return self.numbered(size, |lane| (bits >> lane & 1).wrapping_neg()).map(Mask::from);
        }
        let table = self.add_table(bits.to_le_bytes().into());
        self.test(Kmovq, size, &[Arg::Table(table)])
    }

    /// The mask that a general register has a bit for each lane of.
    pub fn mask_of_bits(&mut self, register: General, size: u32) -> Translated<Mask> {
        if self.has_mask_registers() {
            return self.test(Kmovq, size, &[Arg::General(register, 8)]);
        }
        // Each lane gets the bits, or each byte the eight that have its own, and looks at one.
        let spread = if size == 1 {
            let (bits, order) =
                (self.broadcast_as(register, 4, self.room(1))?, self.numbered(1, |lane| (lane / 8).into())?);
            self.binary(Vpshufb, Vector { size, ..bits }, order)
        } else {
            self.broadcast(register, size)
        }?;
        let own = self.numbered(size, |lane| 1 << (lane % (8 * size)))?;
        self.binary(Vpand, spread, own).and_then(|masked| self.compare_integers(Cond::Eq, masked, own))
    }

    /// A broadcast to so many bytes.
    fn broadcast_as(&mut self, register: General, size: u32, bytes: u32) -> Translated {
        let lanes = std::mem::replace(&mut self.lanes, bytes / size);
        let vector = self.broadcast(register, size);
        self.lanes = lanes;
        vector
    }

    /// Puts a bit for each lane into the scratch register, and clears its others.
    pub fn bits_of(&mut self, mask: Mask) -> Translated<()> {
        let [narrow, wide] = [4, 8].map(|bytes| Arg::General(SCRATCH, bytes));
        let is_exact = if self.has_mask_registers() {
            let (bits, name) = (self.plain(mask, 1)?, by_size(self.lanes.div_ceil(8), [Kmovb, Kmovw, Kmovd, Kmovq]));
            self.op(name, &[if name == Kmovq { wide } else { narrow }, Arg::Mask(bits.number)])?;
            self.lanes >= 8
        } else {
            let bits = if mask.bits.size == 2 { self.resize(mask.bits, 1, true)? } else { mask.bits };
            self.op(by_size(bits.size, [Vpmovmskb, INVALID, Vmovmskps, Vmovmskpd]), &[narrow, self.arg(bits)])?;
            if mask.is_inverted {
                self.scalar(Code::Not_rm32, [narrow]);
            }
            !mask.is_inverted && self.lanes * bits.size >= 16
        };
        if !is_exact {
            self.scalar(Code::And_rm32_imm32, [narrow, Arg::Immediate(((1u64 << self.lanes) - 1) as i32)]);
        }
        Ok(())
    }

    /// An instruction on one source, whose result is 0 in the lanes that the register `mask` lacks.
    pub(super) fn over_zeros(&mut self, name: Mnemonic, size: u32, source: Arg, mask: Vector) -> Translated {
        let result = self.zeros(size)?;
        self.masked(name, &[self.arg(result), source], mask).map(|()| result)
    }

    /// A conversion that gives 0 for 0, of the lanes where a mask that is not inverted holds. The others are 0.
    pub fn convert_where(&mut self, name: Mnemonic, size: u32, x: Vector, mask: Mask) -> Translated {
        if self.has_mask_registers() {
            return self.over_zeros(name, size, self.arg(x), mask.bits);
        }
        self.binary(Vpand, x, mask.bits).and_then(|kept| self.compute(name, size, &[self.arg(kept)]))
    }

    /// Makes the last step, which gives `result`, leave the lanes of `other` where the register `mask` does not hold.
    pub fn mask_last_step(&mut self, result: Vector, mask: Vector, other: Vector) -> Translated {
        let Some(Step::Op(code, mut args)) = self.kernel.steps.pop() else { unreachable!("no step to mask") };
        self.copy(self.arg(result), self.arg(other))?;
        // So `other` is done with after the copy, and can give its register to the result.
        args.iter_mut().filter(|arg| **arg == self.arg(other)).for_each(|arg| *arg = self.arg(result));
        args.push(Arg::Mask(mask.number));
        self.push(Step::Masked(code, args));
        Ok(result)
    }

    /// `x` where the mask holds, and else `y`.
    pub fn select(&mut self, mask: Mask, x: Vector, y: Vector) -> Translated {
        let (x, y) = if mask.is_inverted { (y, x) } else { (x, y) };
        if self.has_mask_registers() {
            let result = self.fresh(x.size);
            let name = by_size(x.size, [Vpblendmb, Vpblendmw, Vpblendmd, Vpblendmq]);
            return self.masked(name, &[self.arg(result), self.arg(y), self.arg(x)], mask.bits).map(|()| result);
        }
        let bits = self.resize(mask.bits, x.size, true)?;
        // SSE takes the mask in one fixed register.
        self.compute(Vpblendvb, x.size, &[y, x, bits].map(|it| self.arg(it))).or_else(|_| {
            let difference = self.binary(Vpxor, x, y)?;
            let chosen = self.binary(Vpand, difference, bits)?;
            self.binary(Vpxor, chosen, y)
        })
    }

    pub(super) fn masked(&mut self, name: Mnemonic, args: &[Arg], mask: Vector) -> Translated<()> {
        let (code, _) = self.code(name, args)?;
        let args: SmallVec<_, _> = args.iter().copied().chain([Arg::Mask(mask.number)]).collect();
        self.push(Step::Masked(code, args));
        Ok(())
    }

    /// The fewest lanes with which [`Writer::store_where`] works.
    pub fn least_masked_lanes(&self, size: u32) -> u32 {
        if self.has_mask_registers() { 1 } else { 16 / size }
    }

    /// Writes no other lanes, not even with what they hold, since another thread may be writing those.
    pub fn store_where(&mut self, mask: Mask, memory: Arg, value: Vector) -> Translated<()> {
        let bits = self.exact(mask, value.size)?;
        if self.has_mask_registers() {
            return self.masked(by_size(value.size, MASKED_MOVES), &[memory, self.arg(value)], bits);
        }
        self.op(
            by_size(value.size, [INVALID, INVALID, Vpmaskmovd, Vpmaskmovq]),
            &[memory, self.arg(bits), self.arg(value)],
        )
    }

    /// Puts the mask into the scratch register and tests that for zero. Gives how many bits each lane has there.
    pub fn test_any(&mut self, mask: Mask) -> Translated<u32> {
        let [narrow, wide] = [4, 8].map(|bytes| Arg::General(SCRATCH, bytes));
        let each = if self.has_mask_registers() { 1 } else { mask.bits.size };
        match self.has_mask_registers() {
            true => self.op(Kmovq, &[wide, Arg::Mask(mask.bits.number)]),
            false => self.op(Vpmovmskb, &[narrow, self.arg(mask.bits)]),
        }?;
        if mask.is_inverted {
            self.scalar(Code::Not_rm64, [wide]);
        }
        match self.lanes * each {
            64 => self.scalar(Code::Test_rm64_r64, [wide, wide]),
            bits => self.scalar(Code::And_rm32_imm32, [narrow, Arg::Immediate(((1u64 << bits) - 1) as i32)]),
        }
        Ok(each)
    }
}
