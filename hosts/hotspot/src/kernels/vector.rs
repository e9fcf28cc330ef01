//! Vectors of 8, 16 and 32 bytes behind one interface.

use std::arch::x86_64::*;

/// Each method needs the instructions of its type, and a pointer to as many bytes as it moves. A mask has one bit for
/// each byte.
pub trait Vector: Copy {
    const BYTES: usize;
    /// The mask of all bytes.
    const ALL: u32 = u32::MAX >> (32 - Self::BYTES);

    unsafe fn repeat(pattern: u64) -> Self;
    /// A character of `LANE` bytes, repeated.
    unsafe fn splat<const LANE: usize>(character: u32) -> Self;
    unsafe fn load(from: *const u8) -> Self;
    unsafe fn store(self, to: *mut u8);
    /// Loads half as many bytes, as characters.
    unsafe fn load_widened(from: *const u8) -> Self;
    /// Stores characters below 256 as bytes.
    unsafe fn store_narrowed(self, to: *mut u8);
    /// The mask of the bytes whose top bit is set.
    unsafe fn signs(self) -> u32;
    /// The mask of the lanes of `LANE` bytes that are equal.
    unsafe fn equal<const LANE: usize>(self, other: Self) -> u32;
    unsafe fn shares_bits(self, other: Self) -> bool;
}

/// A vector as ints, with the same needs.
pub trait Ints: Vector {
    /// Loads numbers of `SIZE` bytes, and extends their signs.
    unsafe fn load_signed<const SIZE: usize>(from: *const u8) -> Self;
    /// Loads numbers of one or two bytes.
    unsafe fn load_unsigned<const SIZE: usize>(from: *const u8) -> Self;
    unsafe fn multiply_add(self, factor: Self, addend: Self) -> Self;
    unsafe fn sum(self) -> i32;
}

/// The low `BYTES` of a register, which are 8 or 16.
#[derive(Clone, Copy)]
pub struct Xmm<const BYTES: usize>(__m128i);

pub type Half = Xmm<8>;
pub type Sse = Xmm<16>;

#[derive(Clone, Copy)]
pub struct Avx(__m256i);

/// Implements a trait by one expression for each method.
macro_rules! vector {
    ($($name:ident $(<const $lane:ident>)? ($($parameter:tt)*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name $(<const $lane: usize>)? ($($parameter)*) $(-> $result)? {
            // SAFETY: the caller's promise, as the trait states it.
            unsafe { $body }
        }
    )*};
}

impl<const BYTES: usize> Vector for Xmm<BYTES> {
    const BYTES: usize = BYTES;

    vector! {
        repeat(pattern: u64) -> Self = Self(_mm_set1_epi64x(pattern as i64));
        splat<const LANE>(character: u32) -> Self =
            Self(if LANE == 1 { _mm_set1_epi8(character as i8) } else { _mm_set1_epi16(character as i16) });
        load(from: *const u8) -> Self = Self(if BYTES == 8 { _mm_loadu_si64(from) } else { _mm_loadu_si128(from.cast()) });
        store(self, to: *mut u8) = if BYTES == 8 { _mm_storeu_si64(to, self.0) } else { _mm_storeu_si128(to.cast(), self.0) };
        load_widened(from: *const u8) -> Self =
            Self(_mm_cvtepu8_epi16(if BYTES == 8 { _mm_loadu_si32(from) } else { _mm_loadu_si64(from) }));
        store_narrowed(self, to: *mut u8) = {
            let bytes = _mm_packus_epi16(self.0, self.0);
            if BYTES == 8 { _mm_storeu_si32(to, bytes) } else { _mm_storeu_si64(to, bytes) }
        };
        signs(self) -> u32 = _mm_movemask_epi8(self.0) as u32 & Self::ALL;
        equal<const LANE>(self, other: Self) -> u32 =
            Self(if LANE == 1 { _mm_cmpeq_epi8(self.0, other.0) } else { _mm_cmpeq_epi16(self.0, other.0) }).signs();
        shares_bits(self, other: Self) -> bool = _mm_testz_si128(self.0, other.0) == 0;
    }
}

impl Vector for Avx {
    const BYTES: usize = 32;

    vector! {
        repeat(pattern: u64) -> Self = Self(_mm256_set1_epi64x(pattern as i64));
        splat<const LANE>(character: u32) -> Self =
            Self(if LANE == 1 { _mm256_set1_epi8(character as i8) } else { _mm256_set1_epi16(character as i16) });
        load(from: *const u8) -> Self = Self(_mm256_loadu_si256(from.cast()));
        store(self, to: *mut u8) = _mm256_storeu_si256(to.cast(), self.0);
        load_widened(from: *const u8) -> Self = Self(_mm256_cvtepu8_epi16(_mm_loadu_si128(from.cast())));
        store_narrowed(self, to: *mut u8) = {
            let bytes = _mm_packus_epi16(_mm256_castsi256_si128(self.0), _mm256_extracti128_si256::<1>(self.0));
            _mm_storeu_si128(to.cast(), bytes)
        };
        signs(self) -> u32 = _mm256_movemask_epi8(self.0) as u32;
        equal<const LANE>(self, other: Self) -> u32 =
            Self(if LANE == 1 { _mm256_cmpeq_epi8(self.0, other.0) } else { _mm256_cmpeq_epi16(self.0, other.0) }).signs();
        shares_bits(self, other: Self) -> bool = _mm256_testz_si256(self.0, other.0) == 0;
    }
}

impl Ints for Sse {
    vector! {
        load_signed<const SIZE>(from: *const u8) -> Self = match SIZE {
            1 => Self(_mm_cvtepi8_epi32(_mm_loadu_si32(from))),
            2 => Self(_mm_cvtepi16_epi32(_mm_loadu_si64(from))),
            _ => Self::load(from),
        };
        load_unsigned<const SIZE>(from: *const u8) -> Self =
            Self(if SIZE == 1 { _mm_cvtepu8_epi32(_mm_loadu_si32(from)) } else { _mm_cvtepu16_epi32(_mm_loadu_si64(from)) });
        multiply_add(self, factor: Self, addend: Self) -> Self =
            Self(_mm_add_epi32(_mm_mullo_epi32(self.0, factor.0), addend.0));
        sum(self) -> i32 = {
            let pairs = _mm_add_epi32(self.0, _mm_unpackhi_epi64(self.0, self.0));
            _mm_cvtsi128_si32(pairs).wrapping_add(_mm_extract_epi32::<1>(pairs))
        };
    }
}

impl Ints for Avx {
    vector! {
        load_signed<const SIZE>(from: *const u8) -> Self = match SIZE {
            1 => Self(_mm256_cvtepi8_epi32(Half::load(from).0)),
            2 => Self(_mm256_cvtepi16_epi32(Sse::load(from).0)),
            _ => Self::load(from),
        };
        load_unsigned<const SIZE>(from: *const u8) -> Self =
            Self(if SIZE == 1 { _mm256_cvtepu8_epi32(Half::load(from).0) } else { _mm256_cvtepu16_epi32(Sse::load(from).0) });
        multiply_add(self, factor: Self, addend: Self) -> Self =
            Self(_mm256_add_epi32(_mm256_mullo_epi32(self.0, factor.0), addend.0));
        sum(self) -> i32 =
            Xmm::<16>(_mm_add_epi32(_mm256_castsi256_si128(self.0), _mm256_extracti128_si256::<1>(self.0))).sum();
    }
}

/// The character at `index` of text that has `LANE` bytes for each, which must be readable.
#[inline(always)]
pub unsafe fn character<const LANE: usize>(text: *const u8, index: usize) -> u32 {
    // SAFETY: the caller's promise.
    unsafe {
        if LANE == 1 { text.add(index).read().into() } else { text.cast::<u16>().add(index).read_unaligned().into() }
    }
}
