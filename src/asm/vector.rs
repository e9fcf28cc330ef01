//! Chooses the encoding of a vector instruction from its AVX name, its operands and the instruction set.

use std::sync::LazyLock;

use iced_x86::{Code, EncodingKind, Mnemonic, OpCodeOperandKind, Register};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Operand;
use crate::host::Isa;

/// What an operand is, as far as that chooses between the forms of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperandClass {
    /// A vector register of so many bytes.
    Vector(u32),
    /// A general register of so many bytes.
    General(u32),
    Mask,
    Memory,
    /// Memory with an int index for each lane, in a register of so many bytes.
    Scattered(u32),
    Immediate,
}

/// The name that each instruction of SSE has in AVX.
static AVX_NAMES: LazyLock<FxHashMap<Mnemonic, Mnemonic>> = LazyLock::new(|| {
    let spelled = |name: Mnemonic| format!("{name:?}").to_lowercase();
    let names: FxHashMap<_, _> = Mnemonic::values().map(|name| (spelled(name), name)).collect();
    names.iter().filter_map(|(spelling, &name)| Some((*names.get(spelling.strip_prefix('v')?)?, name))).collect()
});

/// The forms of each instruction, with those of SSE under the name that they have in AVX.
static FORMS: LazyLock<FxHashMap<Mnemonic, SmallVec<Code, 8>>> = LazyLock::new(|| {
    let mut forms = FxHashMap::<_, SmallVec<_, _>>::default();
    for code in Code::values() {
        let name = match code.op_code().encoding() {
            EncodingKind::Legacy => AVX_NAMES.get(&code.mnemonic()).copied(),
            _ => Some(code.mnemonic()),
        };
        name.into_iter().for_each(|name| forms.entry(name).or_default().push(code));
    }
    forms
});

/// The `xmm`, `ymm` or `zmm` register with this number.
pub(crate) fn vector_register(number: usize, bytes: u32) -> Register {
    [Register::XMM0, Register::YMM0, Register::ZMM0][bytes as usize / 32] + number as u32
}

/// An instruction of SSE as one of AVX, which may name its result again as its first source.
pub(super) fn with_vex(code: Code, operands: &[Operand]) -> Option<(Code, SmallVec<Operand, 4>)> {
    let class = |operand: &Operand| match *operand {
        Operand::Register(register) if register.is_xmm() => OperandClass::Vector(16),
        Operand::Register(register) => {
            OperandClass::General(if (Register::RAX..=Register::R15).contains(&register) { 8 } else { 4 })
        }
        Operand::Memory(_) | Operand::Data(_) => OperandClass::Memory,
        Operand::Immediate(_) | Operand::Relocated(_) => OperandClass::Immediate,
    };
    let classes = |operands: &[Operand]| operands.iter().map(class).collect::<SmallVec<_, 4>>();
    classes(operands).contains(&OperandClass::Vector(16)).then_some(())?;
    let forms = FORMS.get(AVX_NAMES.get(&code.mnemonic())?)?;
    let bytes = |code: Code| code.op_code().memory_size().size();
    [0, 1].into_iter().find_map(|repeated| {
        let operands: SmallVec<_, _> = operands[..repeated].iter().chain(operands).copied().collect();
        let classes = classes(&operands);
        let is_like = |other: Code| !classes.contains(&OperandClass::Memory) || bytes(other) == bytes(code);
        let found = forms.iter().find(|&&other| takes(other, EncodingKind::VEX, &classes) && is_like(other))?;
        Some((*found, operands))
    })
}

fn takes(code: Code, encoding: EncodingKind, operands: &[OperandClass]) -> bool {
    let (form, kinds) = (code.op_code(), code.op_code().op_kinds());
    form.encoding() == encoding
        && kinds.len() == operands.len()
        && kinds.iter().zip(operands).all(|(&kind, &operand)| accepts(kind, operand))
}

/// The form of `name` for `operands`, and whether it lacks the second of them, so that it works on its result in place.
///
/// With AVX-512 it is one that reaches all 32 registers. Beyond the encoding, it is for the caller to know that the
/// instruction set has `name`.
pub(crate) fn vector_code(name: Mnemonic, operands: &[OperandClass], isa: Isa) -> Option<(Code, bool)> {
    let has_vectors = operands.iter().any(|operand| matches!(operand, OperandClass::Vector(_)));
    let encoding = match isa {
        Isa::Sse42 => EncodingKind::Legacy,
        Isa::Avx512 if has_vectors => EncodingKind::EVEX,
        _ => EncodingKind::VEX,
    };
    let forms = FORMS.get(&if isa == Isa::Avx512 { in_avx512(name) } else { name })?;
    let find = |operands: &[OperandClass]| forms.iter().copied().find(|&code| takes(code, encoding, operands));
    let in_place = || (isa == Isa::Sse42 && operands[0] == operands[1]).then(|| find(&operands[1..]))?;
    find(operands).map(|code| (code, false)).or_else(|| Some((in_place()?, true)))
}

/// AVX-512 has renamed the instructions whose masks need a size of lane.
fn in_avx512(name: Mnemonic) -> Mnemonic {
    use Mnemonic::*;
    match name {
        Vpand => Vpandd,
        Vpandn => Vpandnd,
        Vpor => Vpord,
        Vpxor => Vpxord,
        Vroundps => Vrndscaleps,
        Vroundpd => Vrndscalepd,
        Vextracti128 => Vextracti32x4,
        other => other,
    }
}

fn accepts(kind: OpCodeOperandKind, operand: OperandClass) -> bool {
    use OpCodeOperandKind::*;
    match operand {
        OperandClass::Vector(16) => matches!(kind, xmm_reg | xmm_rm | xmm_vvvv | xmm_is4 | xmm_or_mem),
        OperandClass::Vector(32) => matches!(kind, ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 | ymm_or_mem),
        OperandClass::Vector(_) => matches!(kind, zmm_reg | zmm_rm | zmm_vvvv | zmm_or_mem),
        OperandClass::General(8) => matches!(kind, r64_reg | r64_rm | r64_or_mem),
        OperandClass::General(_) => matches!(kind, r32_reg | r32_rm | r32_or_mem),
        OperandClass::Mask => matches!(kind, k_reg | k_rm | k_vvvv | k_or_mem),
        OperandClass::Memory => {
            matches!(kind, mem | xmm_or_mem | ymm_or_mem | zmm_or_mem | r32_or_mem | r64_or_mem | k_or_mem)
        }
        OperandClass::Scattered(bytes) => kind == [mem_vsib32x, mem_vsib32y, mem_vsib32z][bytes as usize / 32],
        OperandClass::Immediate => kind == imm8,
    }
}
