//! Loads and stores of the lanes that a mask has. They touch no other memory, which may not exist, or be another thread's.

use super::Translated;
use super::kernel::{Arg, General, Step};
use super::masks::Mask;
use super::writer::{NO_INSTRUCTION, SCRATCH, Vector, Writer, by_size};
use crate::asm::iced_x86::Mnemonic::{self, *};
use crate::asm::{Code, Condition};
use crate::host::Isa;

pub(super) const MASKED_MOVES: [Mnemonic; 4] = [Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64];

/// Where lanes lie that have an int index each.
#[derive(Clone, Copy)]
pub(crate) struct Scattered {
    pub base: General,
    pub indices: Vector,
    pub shift: u8,
    pub offset: i32,
}

impl Writer {
    /// Loads from the instruction's own address. The other lanes are 0.
    pub fn load_lanes(&mut self, mask: Mask, size: u32) -> Translated {
        if self.isa == Isa::Avx512 {
            let mask = self.exact(mask, size)?;
            return self.over_zeros(by_size(size, MASKED_MOVES), size, Arg::Address(0), mask);
        } else if self.isa == Isa::Avx2 && size >= 4 {
            let mask = self.exact(mask, size)?;
            return self.compute(
                if size == 8 { Vpmaskmovq } else { Vpmaskmovd },
                size,
                &[self.arg(mask), Arg::Address(0)],
            );
        }
        let halves = [self.zeros(size)?, self.zeros(size)?];
        self.for_each_lane(mask, size, |this, half, lane, memory| {
            let half = Arg::Vector(halves[half].number, 16);
            this.op(by_size(size, [Vpinsrb, Vpinsrw, Vpinsrd, Vpinsrq]), &[half, half, memory, lane])
        })?;
        if self.room(size) == 16 {
            return Ok(halves[0]);
        }
        self.compute(Vinserti128, size, &[self.arg(halves[0]), Arg::Vector(halves[1].number, 16), Arg::Immediate(1)])
    }

    /// Stores at the instruction's own address.
    pub fn store_lanes(&mut self, mask: Mask, x: Vector) -> Translated<()> {
        if self.isa == Isa::Avx512 || self.isa == Isa::Avx2 && x.size >= 4 {
            return self.store_where(mask, Arg::Address(0), x);
        }
        let halves = [x, if self.room(x.size) == 16 { x } else { self.upper_half(x)? }];
        self.for_each_lane(mask, x.size, |this, half, lane, memory| {
            this.op(
                by_size(x.size, [Vpextrb, Vpextrw, Vpextrd, Vpextrq]),
                &[memory, Arg::Vector(halves[half].number, 16), lane],
            )
        })
    }

    /// Writes `step` for each lane, to run if `mask` has that. It gets the half, the place in that, and the memory.
    fn for_each_lane(
        &mut self,
        mask: Mask,
        size: u32,
        mut step: impl FnMut(&mut Self, usize, Arg, Arg) -> Translated<()>,
    ) -> Translated<()> {
        self.bits_of(mask)?;
        for lane in 0..self.lanes {
            let (past, byte) = (self.label(), lane * size);
            self.scalar(Code::Bt_rm32_imm8, [Arg::General(SCRATCH, 4), Arg::Immediate(lane as i32)]);
            self.push(Step::Jump(Some(Condition::AboveOrEqual), past));
            step(self, byte as usize / 16, Arg::Immediate((byte % 16 / size) as i32), Arg::Address(byte as i32))?;
            self.push(Step::Label(past));
        }
        Ok(())
    }

    fn scattered(&self, Scattered { base, indices, shift, offset }: Scattered) -> Arg {
        Arg::Scattered { base, indices: indices.number, bytes: self.room(4), shift, offset }
    }

    /// The other lanes are 0.
    pub fn gather(&mut self, mask: Mask, from: Scattered, size: u32) -> Translated {
        let (name, memory) = (by_size(size, [INVALID, INVALID, Vpgatherdd, Vpgatherdq]), self.scattered(from));
        let mask = self.used_up(mask, size)?;
        if self.isa == Isa::Avx512 {
            return self.over_zeros(name, size, memory, mask);
        }
        let result = self.zeros(size)?;
        self.op(name, &[self.arg(result), memory, self.arg(mask)]).map(|()| result)
    }

    pub fn scatter(&mut self, mask: Mask, to: Scattered, x: Vector) -> Translated<()> {
        (self.isa == Isa::Avx512).ok_or(NO_INSTRUCTION)?;
        let (name, mask) = (by_size(x.size, [INVALID, INVALID, Vpscatterdd, Vpscatterdq]), self.used_up(mask, x.size)?);
        self.masked(name, &[self.scattered(to), self.arg(x)], mask)
    }

    /// A copy of a mask, for an instruction that clears it.
    fn used_up(&mut self, mask: Mask, size: u32) -> Translated {
        let (bits, copy) = (self.exact(mask, size)?, self.fresh(size));
        match self.isa {
            Isa::Avx512 => self.op(Kmovq, &[Arg::Mask(copy.number), Arg::Mask(bits.number)]),
            _ => self.copy(self.arg(copy), self.arg(bits)),
        }
        .map(|()| copy)
    }
}
