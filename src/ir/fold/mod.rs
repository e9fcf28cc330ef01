//! The rules for floating nodes. They fire while the graph is built, and again whenever a node's inputs change.
//!
//! Every node takes one routine: become a constant if its type is one, else try a rewrite, else find an equal node.
//! A rule never makes code worse, moves constants to the right, and looks no further than its inputs' inputs
//! (through any `Cast`s), since that is how far a change wakes nodes up. It makes no node unless it fires.

mod compare;
mod division;
mod float;
mod infer;
mod integer;
mod intrinsics;
mod object;
#[cfg(test)]
mod tests;
mod vector;

pub use infer::infer;
pub(crate) use infer::outcome_of;

use super::{Builder, Flags, NodeId, Nullness, Op, Type};
use crate::host::Constant;

/// Rules make nodes, which fold in turn. Past this depth they are left for the next round, to spare the stack.
const MAX_DEPTH: u32 = 12;

impl Builder<'_> {
    /// Another node with the value of `op` on `inputs`. `this` is the node that has them now, if one exists; if none
    /// does and nothing is found, the caller must add it next.
    pub(crate) fn fold(&mut self, op: Op, inputs: &[NodeId], ty: &Type, this: Option<NodeId>) -> Option<NodeId> {
        if !op.is(Flags::PURE) {
            return None;
        }
        if !op.is_constant() {
            // A node that exists has paid for this step already.
            if this.is_none() && !self.graph.spend_fuel(op.name(), NodeId::NONE) {
                return None;
            }
            if let Some(constant) = self.only_value(ty) {
                return Some(constant);
            }
            if self.depth < MAX_DEPTH {
                self.depth += 1;
                let rewritten = self.rewrite(op, inputs, ty, this);
                self.depth -= 1;
                if rewritten.is_some() {
                    return rewritten;
                }
            }
        }
        let equal = self.graph.find_equal(op, inputs, this.unwrap_or(self.graph.next_id()))?;
        if op == Op::Cast {
            // Both facts hold from the shared pin on.
            self.narrow(equal, ty);
        }
        Some(equal)
    }

    /// Adds to what is known of `node`, and says whether that was news.
    pub(crate) fn narrow(&mut self, node: NodeId, ty: &Type) -> bool {
        let narrower = self.graph.ty(node).meet(ty, self.world).filter(|narrower| narrower != self.graph.ty(node));
        narrower.inspect(|&narrower| self.graph.set_type(node, narrower)).is_some()
    }

    fn only_value(&mut self, ty: &Type) -> Option<NodeId> {
        let object = |reference: &super::RefType| match reference.nullness {
            Nullness::Always => Some(None),
            Nullness::Maybe => None,
            Nullness::Never => reference.constant.map(Some),
        };
        Some(match ty {
            Type::Int(int) => self.integer(int.kind(), int.as_constant()?),
            Type::Ref(reference) => self.constant(object(reference)?.map_or(Constant::Null, Constant::Object)),
            Type::Narrow(reference) => self.pure(Op::NarrowConst(object(reference)?), &[]),
            _ => return None,
        })
    }

    fn rewrite(&mut self, op: Op, inputs: &[NodeId], ty: &Type, this: Option<NodeId>) -> Option<NodeId> {
        if let [left, right] = *inputs
            && op.commutes()
            && self.graph.op(left).is_constant()
            && !self.graph.op(right).is_constant()
        {
            return Some(self.pure(op, &[right, left]));
        }
        match op {
            Op::Phi(kind) => {
                let mut values = inputs[1..].iter().copied().filter(|&value| Some(value) != this);
                let only = values.next().filter(|&first| values.all(|value| value == first));
                only.or_else(|| kind.is_vector().then(|| vector::merged(self, inputs))?)
            }
            Op::Cast => self.graph.ty(inputs[1]).is_within(ty, self.world).then_some(inputs[1]),
            Op::Cmp(cond) => compare::comparison(self, cond, inputs[0], inputs[1]),
            Op::Select => compare::selection(self, inputs[0], inputs[1], inputs[2]),
            Op::Div | Op::Rem => division::by_constant(self, op, inputs[1], inputs[2], ty),
            Op::ArrayLength | Op::ClassOf | Op::ElementClassOf | Op::SubTypeCheck | Op::Encode | Op::Decode => {
                object::rewrite(self, op, inputs)
            }
            Op::ReverseBytes | Op::CompressBits | Op::ExpandBits | Op::MirrorOf(_) => {
                intrinsics::rewrite(self, op, inputs)
            }
            Op::UnsignedMulHigh | Op::UnsignedDiv | Op::UnsignedRem => intrinsics::rewrite(self, op, inputs),
            Op::AddOverflows | Op::SubOverflows | Op::MulOverflows => None,
            Op::Read(access) => object::forwarded(self, access, inputs, ty),
            Op::Vector { op, lanes } => vector::rewrite(self, op, lanes, inputs),
            Op::VectorConvert { from, to, how } => vector::converted(self, from, to, how, inputs[0]),
            Op::Parameter { .. } | Op::Thread | Op::PureCall(_) | Op::PureSequence(_) => None,
            _ if ty.as_int().is_some() && self.graph.ty(inputs[0]).as_int().is_some() => {
                integer::rewrite(self, op, inputs)
            }
            _ => float::rewrite(self, op, inputs),
        }
    }

    /// `node` as `op` of a value and an integer constant.
    fn as_with_constant(&self, op: Op, node: NodeId) -> Option<(NodeId, i64)> {
        let [value, constant] = self.as_binary(op, node)?;
        Some((value, self.graph.integer(constant)?))
    }

    fn as_binary(&self, op: Op, node: NodeId) -> Option<[NodeId; 2]> {
        self.graph.inputs(node).try_into().ok().filter(|_| self.graph.op(node) == op)
    }

    fn as_unary(&self, op: Op, node: NodeId) -> Option<NodeId> {
        (self.graph.op(node) == op).then(|| self.graph.input(node, 0))
    }

    fn is_same_value(&self, a: NodeId, b: NodeId) -> bool {
        a == b || a != NodeId::NONE && b != NodeId::NONE && self.graph.uncast(a) == self.graph.uncast(b)
    }
}
