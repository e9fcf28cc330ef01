//! The processor, and the conventions that a VM's code keeps to.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize};

use super::Kind;

/// An x86-64 register, whatever the width in use: 16 general ones, then up to 32 vector ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reg(u8);

const GENERAL_NAMES: [&str; 16] =
    ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];

#[allow(missing_docs)]
impl Reg {
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RBX: Self = Self(3);
    pub const RSP: Self = Self(4);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);
    pub const R8: Self = Self(8);
    pub const R9: Self = Self(9);
    pub const R10: Self = Self(10);
    pub const R11: Self = Self(11);
    pub const R12: Self = Self(12);
    pub const R13: Self = Self(13);
    pub const R14: Self = Self(14);
    pub const R15: Self = Self(15);
}

impl Reg {
    /// The register that holds no value from one instruction to the next, so that any sequence may use it.
    pub const SCRATCH: Self = Self::xmm(15);

    /// How many values [`Reg::index`] has.
    pub const COUNT: usize = 48;

    /// The general register with this number in the instruction encoding.
    pub const fn general(number: u8) -> Self {
        assert!(number < 16);
        Self(number)
    }

    /// The vector register with this number.
    pub const fn xmm(number: u8) -> Self {
        assert!(number < 32);
        Self(16 + number)
    }

    /// Whether it is a vector register.
    pub const fn is_vector(self) -> bool {
        self.0 >= 16
    }

    /// The number in the instruction encoding.
    pub const fn number(self) -> u8 {
        if self.is_vector() { self.0 - 16 } else { self.0 }
    }

    /// A number that is unique among all registers.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match GENERAL_NAMES.get(self.index()) {
            Some(name) => f.write_str(name),
            None => write!(f, "xmm{}", self.number()),
        }
    }
}

/// A set of registers. Iterating yields them by rising index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RegSet(u64);

impl RegSet {
    /// No register.
    pub const EMPTY: Self = Self(0);
    /// The general registers.
    pub const GENERAL: Self = Self(0xffff);
    /// The vector registers.
    pub const VECTOR: Self = Self(0xffff_ffff_0000);
    /// Those of them that only AVX-512 has, and only vectors are kept in.
    pub const UPPER_VECTOR: Self = Self(0xffff_0000_0000);
    /// Every register.
    pub const ALL: Self = Self(Self::GENERAL.0 | Self::VECTOR.0);

    /// The set of these registers.
    pub fn of(registers: &[Reg]) -> Self {
        Self(registers.iter().fold(0, |bits, register| bits | 1 << register.0))
    }

    /// The registers that can hold `kind`.
    pub fn holding(kind: Kind) -> Self {
        match kind {
            Kind::Float | Kind::Double => Self::VECTOR - Self::UPPER_VECTOR,
            _ if kind.is_vector() => Self::VECTOR,
            _ => Self::GENERAL,
        }
    }

    /// Whether `register` is a member.
    pub fn contains(self, register: Reg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    /// Adds or removes `register`.
    pub fn set(&mut self, register: Reg, member: bool) {
        self.0 = self.0 & !(1 << register.0) | u64::from(member) << register.0;
    }

    /// The number of members.
    pub fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The member with the lowest index.
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    /// The members, by rising index.
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|_| self.0 &= self.0 - 1))
    }
}

impl BitOr for RegSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RegSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The instructions that code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Isa {
    /// SSE4.2 and `popcnt`.
    Sse42,
    /// AVX2, FMA, BMI1, BMI2 and `lzcnt` too.
    Avx2,
    /// AVX-512 too: F, CD, BW, DQ, VL, VBMI, VBMI2, BITALG and VPOPCNTDQ. The processors that lack the last four lower their
    /// clock for 64-byte vectors, and are better off with AVX2.
    Avx512,
}

impl Isa {
    /// Every level, rising.
    pub const ALL: [Self; 3] = [Self::Sse42, Self::Avx2, Self::Avx512];

    /// The name in options and tests.
    pub fn name(self) -> &'static str {
        ["sse4.2", "avx2", "avx512"][self as usize]
    }

    /// The bytes of its widest vectors.
    pub fn vector_bytes(self) -> u32 {
        16 << self as u32
    }

    /// The best level of the processor that this runs on.
    pub fn native() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") {
                let has_core = has!("avx512f") && has!("avx512cd") && has!("avx512bw") && has!("avx512dq");
                let has_bytes = has!("avx512vbmi") && has!("avx512vbmi2") && has!("avx512bitalg");
                let has_all = has_core && has_bytes && has!("avx512vl") && has!("avx512vpopcntdq");
                return if has_all { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Sse42
    }
}

/// Where one sort of call has its arguments, and what it destroys.
///
/// Arguments that find no register take 8 bytes each, in order, from the caller's `rsp` upwards. Results come in
/// `rax` or `xmm0`. The upper half of an int argument or result is undefined.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallingConvention {
    /// The registers for integers and references.
    pub integer_arguments: Vec<Reg>,
    /// The registers for floating-point numbers and vectors, counted separately.
    pub float_arguments: Vec<Reg>,
    /// The registers that a call destroys, those that the host's call sequence uses included.
    pub clobbers: RegSet,
}

/// Where an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentPlace {
    /// In a register.
    Register(Reg),
    /// In the 8-byte word with this index above the caller's `rsp`.
    Stack(u32),
}

impl CallingConvention {
    /// The convention of C functions on Linux.
    pub fn system_v() -> Self {
        Self {
            integer_arguments: vec![Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9],
            float_arguments: (0..8).map(Reg::xmm).collect(),
            clobbers: RegSet::ALL - RegSet::of(&[Reg::RBX, Reg::RBP, Reg::R12, Reg::R13, Reg::R14, Reg::R15]),
        }
    }

    /// The register of a result.
    pub fn result(kind: Kind) -> Reg {
        if kind.is_float() || kind.is_vector() { Reg::xmm(0) } else { Reg::RAX }
    }

    /// The places of arguments of these kinds.
    pub fn places(&self, kinds: impl IntoIterator<Item = Kind>) -> impl Iterator<Item = ArgumentPlace> {
        let (mut integers, mut floats) = (self.integer_arguments.iter(), self.float_arguments.iter());
        let mut words = 0;
        kinds.into_iter().map(move |kind| {
            match if kind.is_float() || kind.is_vector() { floats.next() } else { integers.next() } {
                Some(&register) => ArgumentPlace::Register(register),
                None => {
                    words += 1;
                    ArgumentPlace::Stack(words - 1)
                }
            }
        })
    }
}

/// How references are compressed in the heap: `(address - base) >> shift`, with null staying 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compression {
    /// The register that holds the base; `None` if the base is 0.
    pub base: Option<Reg>,
    /// At most 3.
    pub shift: u8,
}

/// A VM's machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    /// The instructions to use.
    pub isa: Isa,
    /// The register that holds the VM's thread. Compiled code never writes it.
    pub thread: Reg,
    /// Further registers that compiled code leaves alone.
    pub reserved: RegSet,
    /// Calls of Java methods.
    pub java: CallingConvention,
    /// The register for the value of [`Lowering::call_target`](crate::lowering::Lowering::call_target).
    pub call_target: Reg,
    /// Calls of leaf helpers.
    pub leaf: CallingConvention,
    /// Calls of helpers that may reach a safepoint. These are slow paths, so they should destroy little.
    pub slow_path: CallingConvention,
    /// The registers that the poll sequence destroys.
    pub poll_clobbers: RegSet,
    /// The bytes at the top of each frame that belong to the host, the return address included.
    pub frame_header_bytes: u32,
    /// The bytes that the frame sets aside for each lock held at once.
    pub lock_slot_bytes: u32,
    /// How references in fields and arrays are compressed, if they are.
    pub compression: Option<Compression>,
    /// If the host takes faults: the offset below which an access through null is sure to fault. Null checks and
    /// zero divisors are then implicit.
    pub implicit_check_limit: Option<u32>,
    /// Whether other threads can see the heap, so that volatile stores need a fence.
    pub is_multithreaded: bool,
    /// The most machine code that the VM takes for one method.
    pub max_code_bytes: usize,
}
