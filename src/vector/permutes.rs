//! Moves lanes to places that are known only when the code runs.

use super::Translated;
use super::kernel::{Arg, General};
use super::masks::Mask;
use super::writer::{NO_INSTRUCTION, SCRATCH, Vector, Writer, by_size};
use crate::asm::Code;
use crate::asm::iced_x86::Mnemonic::*;
use crate::host::Isa;

/// The most lanes for whose masks there is a table.
const MAX_TABLED_LANES: u32 = 8;

impl Writer {
    /// The lanes of `x` that `order` names. Where this fails, it may work on lanes of half the size.
    pub fn rearrange(&mut self, x: Vector, order: Vector) -> Translated {
        match (self.room(x.size), x.size) {
            (16, 1) => self.binary(Vpshufb, x, order),
            (16, 4) => self.binary(Vpermilps, x, order),
            (32, 1) if self.isa == Isa::Avx2 => {
                // An instruction picks only within each half, and gives 0 for an index with its top bit set.
                let [lower, upper] = [(0x00, 0x70), (0x11, 0xf0)].map(|(half, bias)| {
                    let both = self.compute(Vperm2i128, 1, &[self.arg(x), self.arg(x), Arg::Immediate(half)])?;
                    let indices = self.with_constant(Vpaddb, order, bias)?;
                    self.binary(Vpshufb, both, indices)
                });
                self.binary(Vpor, lower?, upper?)
            }
            _ => self.binary(by_size(x.size, [Vpermb, Vpermw, Vpermd, Vpermq]), order, x),
        }
    }

    /// Moves the lanes where `mask` holds to the front, or the front lanes there. The others are 0.
    pub fn pack(&mut self, mask: Mask, x: Vector, compresses: bool) -> Translated {
        if self.isa == Isa::Avx512 {
            let names = match compresses {
                true => [Vpcompressb, Vpcompressw, Vpcompressd, Vpcompressq],
                false => [Vpexpandb, Vpexpandw, Vpexpandd, Vpexpandq],
            };
            let mask = self.exact(mask, x.size)?;
            return self.over_zeros(by_size(x.size, names), x.size, self.arg(x), mask);
        }
        let (lanes, room) = (self.lanes, self.room(x.size));
        (lanes <= MAX_TABLED_LANES).ok_or(NO_INSTRUCTION)?;
        // An entry has the source of each byte, or in 32 bytes of each int, and -1 for a zero.
        let (parts, length) = if room == 16 { (x.size, 16_u32) } else { (x.size / 4, 8) };
        let entry = |bits: u32| {
            let mut entry = vec![u8::MAX; length as usize];
            for (front, own) in (0..).zip((0..lanes).filter(|lane| bits >> lane & 1 != 0)) {
                let (to, from) = if compresses { (front, own) } else { (own, front) };
                (0..parts).for_each(|part| entry[(to * parts + part) as usize] = (from * parts + part) as u8);
            }
            entry
        };
        let table = self.add_table((0..1 << lanes).flat_map(entry).collect());
        self.bits_of(mask)?;
        let base = self.temporary();
        self.scalar(Code::Lea_r64_m, [Arg::General(base, 8), Arg::Table(table)]);
        self.scalar(Code::Shl_rm32_imm8, [Arg::General(SCRATCH, 4), Arg::Immediate(length.ilog2() as i32)]);
        let order = self.load(Arg::Memory(base, Some((SCRATCH, 0)), 0), length, x.size)?;
        if room == 16 {
            return self.binary(Vpshufb, x, order);
        }
        let order = self.compute(Vpmovsxbd, x.size, &[Arg::Vector(order.number, 16)])?;
        let (moved, is_zero) = (self.binary(Vpermd, order, x)?, self.with_immediate(Vpsrad, order, 31)?);
        self.binary(Vpandn, is_zero, moved)
    }

    /// A general register besides [`SCRATCH`].
    fn temporary(&mut self) -> General {
        self.kernel.temporaries = 1;
        General::Temporary(0)
    }
}
