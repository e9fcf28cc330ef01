//! The rules for fixed nodes.

use smallvec::SmallVec;

use crate::host::{JavaKind, Kind, Trap};
use crate::ir::{Access, Builder, Graph, NodeId, Op, Probability, Type, slot};

pub(super) fn improve(b: &mut Builder<'_>, node: NodeId) -> bool {
    match b.graph.op(node) {
        Op::If(probability) => branch(b, node, probability),
        Op::Switch(table) => {
            let key = b.graph.integer(b.graph.input(node, 1));
            let case = key.and_then(|key| b.graph[table].cases.get(usize::try_from(key).ok()?).copied());
            case.inspect(|&case| b.graph.keep_only_way(node, Op::Case(case))).is_some()
        }
        Op::Guard { trap, expect } => guard(b, node, trap, expect),
        Op::Region if b.graph.inputs(node).len() == 2 => {
            for phi in b.graph.phis(node).collect::<SmallVec<NodeId, 8>>() {
                b.graph.replace(phi, b.graph.input(phi, 1));
            }
            b.graph.replace_fixed(node, b.graph.input(node, 1), NodeId::NONE);
            true
        }
        Op::Region => empty_diamond(b, node),
        Op::IfTrue | Op::IfFalse => empty_diamond(b, b.graph.successor(node)),
        Op::Load(Access { ordered: false, .. }) | Op::NewException(_) if !b.graph.has_value_uses(node) => {
            b.graph.splice_out(node, NodeId::NONE);
            true
        }
        Op::VectorUnbox(_) | Op::VectorBox(_) | Op::VectorBoxAllocate(_) if !b.graph.has_value_uses(node) => {
            b.graph.splice_out(node, NodeId::NONE);
            true
        }
        Op::VectorUnbox(boxed) => {
            let vector = b.graph.vector_in(boxed, b.graph.input(node, 1));
            vector.inspect(|&vector| b.graph.splice_out(node, vector)).is_some()
        }
        Op::Load(access) => {
            let value = b.constant_at(access, b.graph.input(node, slot::BASE), b.graph.input(node, slot::INDEX));
            value.inspect(|&value| b.graph.splice_out(node, value)).is_some()
        }
        Op::Store(access) => {
            let wider = without_narrowing(b.graph, b.graph.input(node, slot::STORED), access.kind);
            wider.inspect(|&wider| b.graph.set_input(node, slot::STORED, wider)).is_some()
        }
        _ => false,
    }
}

fn branch(b: &mut Builder<'_>, node: NodeId, probability: Probability) -> bool {
    let condition = b.graph.input(node, 1);
    if let Some(truth) = b.graph.ty(condition).truth() {
        b.graph.keep_only_way(node, if truth { Op::IfTrue } else { Op::IfFalse });
        return true;
    }
    let Some(opposite) = b.opposite_condition(condition) else { return false };
    for way in b.graph.projections(node).collect::<SmallVec<NodeId, 2>>() {
        b.graph.set_op(way, if b.graph.op(way) == Op::IfTrue { Op::IfFalse } else { Op::IfTrue });
    }
    b.graph.set_op(node, Op::If(probability.inverse()));
    b.graph.set_input(node, 1, opposite);
    true
}

fn guard(b: &mut Builder<'_>, node: NodeId, trap: Trap, expect: bool) -> bool {
    let &[control, state, condition] = b.graph.inputs(node) else { return false };
    match b.graph.ty(condition).truth() {
        Some(truth) if truth == expect => b.graph.splice_out(node, NodeId::NONE),
        Some(_) => {
            b.graph.add(Op::Deoptimize(trap), &[control, state], Type::Void);
            b.graph.remove_unreachable(node);
        }
        None => {
            let Some(opposite) = b.opposite_condition(condition) else { return false };
            b.graph.set_op(node, Op::Guard { trap, expect: !expect });
            b.graph.set_input(node, 2, opposite);
        }
    }
    true
}

/// Removes a branch whose two ways do nothing but choose between the constants 0 and 1.
fn empty_diamond(b: &mut Builder<'_>, region: NodeId) -> bool {
    let graph = &*b.graph;
    let (Op::Region, &[_, first, second]) = (graph.op(region), graph.inputs(region)) else { return false };
    let is_bare_way =
        |way: NodeId| matches!(graph.op(way), Op::IfTrue | Op::IfFalse) && graph.users(way).nth(1).is_none();
    if !is_bare_way(first) || !is_bare_way(second) || graph.input(first, 0) != graph.input(second, 0) {
        return false;
    }
    let is_bit = |&value: &NodeId| graph.kind(value) == Kind::Int && matches!(graph.integer(value), Some(0 | 1));
    let phis: SmallVec<NodeId, 2> = graph.phis(region).collect();
    if !phis.iter().all(|&phi| graph.inputs(phi)[1..].iter().all(is_bit)) {
        return false;
    }
    let branch = graph.input(first, 0);
    let [when_true, when_false] = if graph.op(first) == Op::IfTrue { [1, 2] } else { [2, 1] };
    for phi in phis {
        let choice = b.pure(
            Op::Select,
            &[b.graph.input(branch, 1), b.graph.input(phi, when_true), b.graph.input(phi, when_false)],
        );
        b.graph.replace(phi, choice);
    }
    b.graph.keep_only_way(branch, Op::IfTrue);
    true
}

/// What `value` was narrowed from, if a store as `kind` drops those bits anyway.
fn without_narrowing(graph: &Graph, value: NodeId, kind: JavaKind) -> Option<NodeId> {
    let stored_bits = match kind {
        JavaKind::Byte => 0xff,
        JavaKind::Char | JavaKind::Short => 0xffff,
        _ => return None,
    };
    let kept_bits = match graph.op(value) {
        Op::SignExtend(JavaKind::Byte) => 0xff,
        Op::SignExtend(_) => 0xffff,
        Op::And => graph.integer(graph.input(value, 1))?,
        _ => return None,
    };
    (kept_bits & stored_bits == stored_bits).then(|| graph.input(value, 0))
}
