//! An int as a sum of multiples of a loop's phis and invariants. Like the int, the sum wraps.

use smallvec::SmallVec;

use super::Loop;
use super::counters::Induction;
use crate::host::Kind;
use crate::ir::{Builder, Graph, NodeId, Op, slot};

/// The most nodes that are taken apart.
const MAX_NODES: usize = 16;

#[derive(Clone, PartialEq)]
pub(super) struct Affine {
    /// Ints and longs with their factors, sorted.
    pub terms: SmallVec<(NodeId, i32), 3>,
    pub constant: i32,
}

impl Affine {
    pub fn of(graph: &Graph, the_loop: Loop<'_>, value: NodeId) -> Option<Self> {
        let mut sum = Self { terms: SmallVec::new(), constant: 0 };
        let mut pending = SmallVec::<(NodeId, i32), 8>::from([(value, 1)]);
        for _ in 0..MAX_NODES {
            let Some((node, factor)) = pending.pop() else {
                sum.terms.retain(|&(_, factor)| factor != 0);
                sum.terms.sort_unstable();
                return Some(sum);
            };
            let node = graph.uncast(node);
            let times = |number: i64| factor.wrapping_mul(number as i32);
            match (graph.op(node), graph.inputs(node)) {
                _ if let Some(number) = graph.integer(node) => sum.constant = sum.constant.wrapping_add(times(number)),
                (Op::Add, &[x, y]) => pending.extend([(x, factor), (y, factor)]),
                (Op::Sub, &[x, y]) => pending.extend([(x, factor), (y, times(-1))]),
                (Op::Mul, &[x, y]) if let Some(number) = graph.integer(y) => pending.push((x, times(number))),
                (Op::Shl, &[x, y]) if let Some(count @ 0..32) = graph.integer(y) => {
                    pending.push((x, times(1 << count)))
                }
                (Op::Convert(_), &[x]) if graph.ty(x).as_int().is_some() => pending.push((x, factor)),
                _ if !the_loop.is_own_phi(graph, node) && !the_loop.is_invariant(graph, node) => return None,
                _ => match sum.terms.iter_mut().find(|(term, _)| *term == node) {
                    Some((_, known)) => *known = known.wrapping_add(factor),
                    None => sum.terms.push((node, factor)),
                },
            }
        }
        None
    }

    /// What each round adds to it, if that is a constant.
    pub fn stride(&self, graph: &Graph, the_loop: Loop<'_>) -> Option<i32> {
        let mut phis = self.terms.iter().filter(|(term, _)| the_loop.is_own_phi(graph, *term));
        phis.try_fold(0i32, |sum, &(phi, factor)| {
            let stride = Induction::of(graph, the_loop, phi)?.constant_stride(graph)?;
            Some(sum.wrapping_add(factor.wrapping_mul(stride as i32)))
        })
    }

    /// How much more it is than `other`, if that is a constant.
    pub fn minus(&self, other: &Self) -> Option<i32> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    /// The int in the first round.
    pub fn at_entry(&self, b: &mut Builder<'_>, the_loop: Loop<'_>) -> NodeId {
        let sum = self.terms.iter().fold(b.int(0), |sum, &(term, factor)| {
            let term = if the_loop.is_own_phi(b.graph, term) { b.graph.input(term, slot::ENTRY) } else { term };
            let term = b.converted(term, Kind::Int);
            let multiple = b.with_constant(Op::Mul, term, factor.into());
            b.pure(Op::Add, &[sum, multiple])
        });
        b.with_constant(Op::Add, sum, self.constant.into())
    }
}
