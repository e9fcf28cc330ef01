//! Rules for vectors. Masks that come from numbers stay numbers for as long as they can.

use smallvec::SmallVec;

use crate::host::Kind;
use crate::ir::{Builder, Conversion, Lanes, NodeId, Op, Stage, VectorOp};

/// The bits that a mask of `lanes` was made of.
fn bits_of(b: &Builder<'_>, mask: NodeId, lanes: Lanes) -> Option<NodeId> {
    b.as_unary(Op::Vector { op: VectorOp::FromBits, lanes: lanes.integral() }, mask)
}

/// Whether a mask is known to hold in all lanes, or in none.
fn truth(b: &Builder<'_>, mask: NodeId, lanes: Lanes) -> Option<bool> {
    let bits = b.graph.integer(bits_of(b, mask, lanes)?)? & lanes.all_bits();
    (bits == 0 || bits == lanes.all_bits()).then_some(bits != 0)
}

fn from_bits(b: &mut Builder<'_>, bits: NodeId, lanes: Lanes) -> NodeId {
    b.pure(Op::Vector { op: VectorOp::FromBits, lanes }, &[bits])
}

pub(super) fn rewrite(b: &mut Builder<'_>, op: VectorOp, lanes: Lanes, inputs: &[NodeId]) -> Option<NodeId> {
    use VectorOp::*;
    match (op, inputs) {
        (ToBits, &[mask]) => bits_of(b, mask, lanes).map(|bits| b.with_constant(Op::And, bits, lanes.all_bits())),
        (MaskNot, &[mask]) => b.as_unary(Op::Vector { op, lanes }, mask).or_else(|| {
            let others = b.with_constant(Op::Xor, bits_of(b, mask, lanes)?, -1);
            Some(from_bits(b, others, lanes))
        }),
        (MaskAnd | MaskOr | MaskXor, &[x, y]) => {
            if let Some((x, y)) = bits_of(b, x, lanes).zip(bits_of(b, y, lanes)) {
                let scalar = [(MaskAnd, Op::And), (MaskOr, Op::Or)].iter().find(|pair| pair.0 == op);
                let bits = b.pure(scalar.map_or(Op::Xor, |pair| pair.1), &[x, y]);
                return Some(from_bits(b, bits, lanes));
            }
            let known = |(known, other)| Some((truth(b, known, lanes)?, known, other));
            let (holds, known, other) = [(x, y), (y, x)].into_iter().find_map(known)?;
            Some(match (op, holds) {
                (MaskAnd, false) | (MaskOr, true) => known,
                (MaskXor, true) => b.pure(Op::Vector { op: MaskNot, lanes }, &[other]),
                _ => other,
            })
        }
        (Blend, &[mask, x, y]) => truth(b, mask, lanes).map(|holds| if holds { x } else { y }),
        _ => None,
    }
}

pub(super) fn converted(b: &mut Builder<'_>, from: Lanes, to: Lanes, how: Conversion, x: NodeId) -> Option<NodeId> {
    if from == to {
        return Some(x);
    }
    let bits = bits_of(b, x, from).filter(|_| how == Conversion::Mask)?;
    Some(from_bits(b, bits, to))
}

/// A phi of masks that all come from numbers is the mask of a phi of those. A late pass may choose otherwise.
pub(super) fn merged(b: &mut Builder<'_>, inputs: &[NodeId]) -> Option<NodeId> {
    (b.graph.stage == Stage::Parsed).then_some(())?;
    let Op::Vector { op: VectorOp::FromBits, lanes } = b.graph.op(inputs[1].get()?) else { return None };
    let bits = inputs[1..].iter().map(|&mask| bits_of(b, mask.get()?, lanes));
    let inputs: SmallVec<_, 4> = [Some(inputs[0])].into_iter().chain(bits).collect::<Option<_>>()?;
    let phi = b.pure(Op::Phi(Kind::Long), &inputs);
    Some(from_bits(b, phi, lanes))
}
