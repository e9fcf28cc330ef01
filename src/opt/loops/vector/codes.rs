//! The AVX2 instruction for each op, in its form for 16 bytes.

use crate::asm::Code::{self, *};
use crate::host::JavaKind;
use crate::host::Kind::{self, Double, Float, Int, Long};
use crate::ir::{Cond, Op};

/// The form of `code` for 32 bytes, which iced-x86 numbers next.
pub(super) fn widened(code: Code) -> Code {
    let wide = Code::try_from(code as usize + 1).ok();
    wide.filter(|wide| wide.mnemonic() == code.mnemonic()).expect("a form for 32 bytes")
}

/// An op on two vectors. `Cmp(Lt)` takes its operands in the other order, and a comparison gives a mask.
pub(super) fn binary(op: Op, kind: Kind) -> Option<Code> {
    Some(match (op, kind) {
        (Op::Add, Int) => VEX_Vpaddd_xmm_xmm_xmmm128,
        (Op::Add, Long) => VEX_Vpaddq_xmm_xmm_xmmm128,
        (Op::Add, Float) => VEX_Vaddps_xmm_xmm_xmmm128,
        (Op::Add, Double) => VEX_Vaddpd_xmm_xmm_xmmm128,
        (Op::Sub, Int) => VEX_Vpsubd_xmm_xmm_xmmm128,
        (Op::Sub, Long) => VEX_Vpsubq_xmm_xmm_xmmm128,
        (Op::Sub, Float) => VEX_Vsubps_xmm_xmm_xmmm128,
        (Op::Sub, Double) => VEX_Vsubpd_xmm_xmm_xmmm128,
        (Op::Mul, Int) => VEX_Vpmulld_xmm_xmm_xmmm128,
        (Op::Mul, Float) => VEX_Vmulps_xmm_xmm_xmmm128,
        (Op::Mul, Double) => VEX_Vmulpd_xmm_xmm_xmmm128,
        (Op::FloatDiv, Float) => VEX_Vdivps_xmm_xmm_xmmm128,
        (Op::FloatDiv, Double) => VEX_Vdivpd_xmm_xmm_xmmm128,
        (Op::And, _) => VEX_Vpand_xmm_xmm_xmmm128,
        (Op::Or, _) => VEX_Vpor_xmm_xmm_xmmm128,
        (Op::Xor, _) => VEX_Vpxor_xmm_xmm_xmmm128,
        (Op::Min, Int) => VEX_Vpminsd_xmm_xmm_xmmm128,
        (Op::Max, Int) => VEX_Vpmaxsd_xmm_xmm_xmmm128,
        (Op::Cmp(Cond::Eq), Int) => VEX_Vpcmpeqd_xmm_xmm_xmmm128,
        (Op::Cmp(Cond::Eq), Long) => VEX_Vpcmpeqq_xmm_xmm_xmmm128,
        (Op::Cmp(Cond::Lt), Int) => VEX_Vpcmpgtd_xmm_xmm_xmmm128,
        (Op::Cmp(Cond::Lt), Long) => VEX_Vpcmpgtq_xmm_xmm_xmmm128,
        _ => return None,
    })
}

/// A shift by a constant, and by a count for each lane.
pub(super) fn shift(op: Op, kind: Kind) -> Option<[Code; 2]> {
    Some(match (op, kind) {
        (Op::Shl, Int) => [VEX_Vpslld_xmm_xmm_imm8, VEX_Vpsllvd_xmm_xmm_xmmm128],
        (Op::Shl, Long) => [VEX_Vpsllq_xmm_xmm_imm8, VEX_Vpsllvq_xmm_xmm_xmmm128],
        (Op::Ushr, Int) => [VEX_Vpsrld_xmm_xmm_imm8, VEX_Vpsrlvd_xmm_xmm_xmmm128],
        (Op::Ushr, Long) => [VEX_Vpsrlq_xmm_xmm_imm8, VEX_Vpsrlvq_xmm_xmm_xmmm128],
        (Op::Shr, Int) => [VEX_Vpsrad_xmm_xmm_imm8, VEX_Vpsravd_xmm_xmm_xmmm128],
        _ => return None,
    })
}

/// An op on one vector of `kind`. It takes its wide form if either side is wide.
pub(super) fn unary(op: Op, kind: Kind) -> Option<Code> {
    Some(match (op, kind) {
        (Op::Abs, Int) => VEX_Vpabsd_xmm_xmmm128,
        (Op::Sqrt, Float) => VEX_Vsqrtps_xmm_xmmm128,
        (Op::Sqrt, Double) => VEX_Vsqrtpd_xmm_xmmm128,
        (Op::Convert(Long), Int) => VEX_Vpmovsxdq_xmm_xmmm64,
        (Op::Convert(Float), Int) => VEX_Vcvtdq2ps_xmm_xmmm128,
        (Op::Convert(Double), Int) => VEX_Vcvtdq2pd_xmm_xmmm64,
        (Op::Convert(Double), Float) => VEX_Vcvtps2pd_xmm_xmmm64,
        (Op::Convert(Float), Double) => VEX_Vcvtpd2ps_xmm_xmmm128,
        _ => return None,
    })
}

/// Loads elements, and widens those below an int.
pub(super) fn load(kind: JavaKind) -> Code {
    match kind {
        JavaKind::Byte => VEX_Vpmovsxbd_xmm_xmmm32,
        JavaKind::Char => VEX_Vpmovzxwd_xmm_xmmm64,
        JavaKind::Short => VEX_Vpmovsxwd_xmm_xmmm64,
        _ => VEX_Vmovdqu_xmm_xmmm128,
    }
}

pub(super) fn broadcast(kind: Kind) -> Code {
    if kind.is_wide() { VEX_Vpbroadcastq_xmm_xmmm64 } else { VEX_Vpbroadcastd_xmm_xmmm32 }
}
