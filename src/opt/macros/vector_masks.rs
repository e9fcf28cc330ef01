//! Without mask registers, making a mask of bits takes several instructions. A constant one takes a load.

use smallvec::SmallVec;

use crate::host::Isa;
use crate::ir::{Builder, NodeId, Op, VectorOp};

/// Makes a mask on each path into a merge of its bits, if they are constant on one. That is mostly the hot path, on which
/// all lanes are in range.
pub fn make_masks_before_merges(b: &mut Builder<'_>, isa: Isa) {
    if !b.graph.has_vectors || isa >= Isa::Avx512 {
        return;
    }
    for mask in b.graph.nodes().collect::<Vec<_>>() {
        let op @ Op::Vector { op: VectorOp::FromBits, lanes } = b.graph.op(mask) else { continue };
        let bits = b.graph.input(mask, 0);
        let Op::Phi(_) = b.graph.op(bits) else { continue };
        let mut inputs = SmallVec::<NodeId, 4>::from(b.graph.inputs(bits));
        let has_constant = inputs[1..].iter().any(|&value| b.graph.integer(value).is_some());
        if b.graph.op(inputs[0]) == Op::Region && has_constant && b.graph.spend_fuel("phi of masks", mask) {
            b.graph.position = b.graph.position_of(mask);
            inputs[1..].iter_mut().for_each(|value| *value = b.pure(op, &[*value]));
            let phi = b.pure(Op::Phi(lanes.kind()), &inputs);
            b.graph.replace(mask, phi);
        }
    }
}
