//! The passes on loads and stores.

mod floating;
mod forwarding;
mod stores;

pub use floating::float_loads;
pub use forwarding::forward_loads;
pub use stores::combine_stores;

use crate::ir::{Access, Builder, Graph, Location, NodeId, Op, slot};

/// The field or element that an access names, whatever casts it sees its object and index through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub access: Access,
    /// Absent for a static field.
    object: NodeId,
    /// The index is this node, if any, plus `offset`.
    index: Option<NodeId>,
    offset: i64,
}

impl Cell {
    /// The cell of a plain load or store of one whole field or element.
    pub fn of(graph: &Graph, node: NodeId) -> Option<Self> {
        let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { return None };
        let is_plain = match access.location {
            Location::Field(_) => !access.ordered && access.layout.is_none(),
            Location::Element(kind) => access == Access::element(kind),
            Location::Raw | Location::Immutable => false,
        };
        let object = graph.input(node, slot::BASE).get().map_or(NodeId::NONE, |object| graph.uncast(object));
        let (index, offset) = graph.input(node, slot::INDEX).get().map_or((None, 0), |index| graph.split_offset(index));
        is_plain.then(|| Self { access, object, index: index.map(|index| graph.uncast(index)), offset })
    }

    /// Its index, if it is an element.
    fn build_index(&self, b: &mut Builder<'_>) -> Option<NodeId> {
        matches!(self.access.location, Location::Element(_)).then(|| match self.index {
            Some(index) => b.with_constant(Op::Add, index, self.offset),
            None => b.int(self.offset as i32),
        })
    }

    pub fn may_overlap(&self, other: &Self, graph: &Graph) -> bool {
        self.access.location == other.access.location
            && (self.index != other.index || self.offset == other.offset)
            && may_be_same(graph, self.object, other.object)
    }
}

/// Whether two references, without their casts, can be one object. A new one is none that was there before it.
fn may_be_same(graph: &Graph, a: NodeId, b: NodeId) -> bool {
    let is_new = |node: NodeId| matches!(graph.op(node), Op::Allocate(_));
    let is_known = |node: NodeId| is_new(node) || matches!(graph.op(node), Op::Const(_) | Op::Parameter { .. });
    let are_apart = |(a, b)| {
        is_known(a) && is_known(b) && (is_new(a) || is_new(b) || graph.constant(a).and(graph.constant(b)).is_some())
    };
    a == b || !a.get().zip(b.get()).is_none_or(are_apart)
}
