//! Conditions with an outcome for each lane: in a mask register with AVX-512, and else as all bits of the lane.

use std::ops::Not;

use smallvec::SmallVec;

use super::Translated;
use super::kernel::{Arg, Step};
use super::writer::{NO_INSTRUCTION, SCRATCH, Vector, Writer, by_size};
use crate::asm::Code;
use crate::asm::iced_x86::Mnemonic::{self, *};
use crate::host::Isa;
use crate::ir::Cond;

#[derive(Clone, Copy)]
pub(super) struct Mask {
    bits: Vector,
    is_inverted: bool,
}

/// The comparison of floating-point numbers that holds if either is NaN.
const UNORDERED: u32 = 3;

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

    fn masked(&mut self, name: Mnemonic, args: &[Arg], mask: Vector) -> Translated<()> {
        let (code, _) = self.code(name, args)?;
        let args: SmallVec<_> = args.iter().copied().chain([Arg::Mask(mask.number)]).collect();
        self.push(Step::Masked(code, args));
        Ok(())
    }

    /// The fewest lanes with which [`Writer::store_where`] works.
    pub fn least_masked_lanes(&self, size: u32) -> u32 {
        if self.has_mask_registers() { 1 } else { 16 / size }
    }

    /// Writes no other lanes, not even with what they hold, since another thread may be writing those.
    pub fn store_where(&mut self, mask: Mask, memory: Arg, value: Vector) -> Translated<()> {
        if !self.has_mask_registers() {
            let name = by_size(value.size, [INVALID, INVALID, Vpmaskmovd, Vpmaskmovq]);
            (self.lanes >= self.least_masked_lanes(value.size)).then_some(()).ok_or(NO_INSTRUCTION)?;
            let bits = self.resize(mask.bits, value.size, true)?;
            let bits = if mask.is_inverted { self.with_constant(Vpxor, bits, u64::MAX)? } else { bits };
            return self.op(name, &[memory, self.arg(bits), self.arg(value)]);
        }
        let mut mask = if mask.is_inverted { self.test(Knotq, 1, &[Arg::Mask(mask.bits.number)])? } else { mask };
        for name in [Kshiftlq, Kshiftrq].into_iter().take(if self.lanes * value.size < 16 { 2 } else { 0 }) {
            mask = self.test(name, 1, &[Arg::Mask(mask.bits.number), Arg::Immediate(64 - self.lanes as i32)])?;
        }
        let name = by_size(value.size, [Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64]);
        self.masked(name, &[memory, self.arg(value)], mask.bits)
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
