//! Turns phis of boxes into boxes of phis, so that vectors go through merges and round loops in registers.
//!
//! An object from elsewhere that meets a box is unboxed on its way in. It loses its identity by that, as it may.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::vectors::virtual_box;
use crate::analysis::{BlockId, Cfg};
use crate::host::{Action, Reason, Trap};
use crate::ir::{Boxed, Builder, Flags, Graph, NodeId, Nullness, Op, RefType, Role, Stage, Type, Use};
use crate::opt::states::blocks_with_states;
use crate::report::{Report, Site};

/// The phis that are to be of vectors, in an order that is the same in every run.
type Phis = BTreeMap<NodeId, Boxed>;

/// The edges into the users of `node` and of its casts.
fn uses_through_casts(graph: &Graph, node: NodeId) -> Vec<Use> {
    let (mut values, mut uses) = (vec![node], Vec::new());
    while let Some(value) = values.pop() {
        for edge in graph.uses(value).filter(|&edge| graph.role(edge) == Role::Value) {
            if graph.op(edge.user) == Op::Cast { values.push(edge.user) } else { uses.push(edge) }
        }
    }
    uses
}

fn phis_after(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    uses_through_casts(graph, node)
        .into_iter()
        .map(|edge| edge.user)
        .filter(|&user| matches!(graph.op(user), Op::Phi(_)))
}

/// The phis that boxes flow into, and those that flow into an unboxing.
fn find_phis(graph: &Graph) -> (Phis, FxHashSet<NodeId>) {
    let (mut boxes, mut operands) = (Vec::new(), Vec::new());
    for &node in graph.macro_nodes() {
        match graph.op(node) {
            Op::VectorBox(boxed) => boxes.push((node, boxed)),
            Op::VectorUnbox(_) => operands.push(graph.input(node, 1)),
            _ => {}
        }
    }
    boxes.sort_unstable_by_key(|&(node, _)| node);
    let (mut phis, mut unboxed) = (Phis::new(), FxHashSet::default());
    while let Some((node, boxed)) = boxes.pop() {
        for phi in phis_after(graph, node) {
            phis.entry(phi).or_insert_with(|| {
                boxes.push((phi, boxed));
                boxed
            });
        }
    }
    while let Some(node) = operands.pop().map(|operand| graph.uncast(operand)) {
        if matches!(graph.op(node), Op::Phi(_)) && unboxed.insert(node) {
            operands.extend(&graph.inputs(node)[1..]);
        }
    }
    (phis, unboxed)
}

fn is_locked(graph: &Graph, phi: NodeId) -> bool {
    let locks = |&Use { user, slot }: &Use| match graph.op(user) {
        Op::State(info) => slot > usize::from(info.locals) + usize::from(info.stack),
        op => matches!(op, Op::Lock(_) | Op::Unlock(_) | Op::ElidedLock),
    };
    uses_through_casts(graph, phi).iter().any(locks)
}

fn is_known(b: &Builder<'_>, value: NodeId, boxed: Boxed) -> bool {
    b.graph.ty(value).is_within(&Type::Ref(RefType::exactly(boxed.class)), b.world)
}

/// Rewrites each phi whose values all are boxes of one class, or can be bet to be.
pub fn unbox_vector_phis(b: &mut Builder<'_>, report: &mut Report) {
    if !b.graph.has_vectors || b.graph.stage != Stage::Parsed {
        return;
    }
    let (mut phis, unboxed) = find_phis(b.graph);
    if phis.is_empty() || !b.graph.spend_fuel("phis of vectors", NodeId::NONE) {
        return;
    }
    let cfg = Cfg::of(b.graph);
    let has_states = blocks_with_states(b.graph, &cfg);
    let found: FxHashSet<_> = phis.keys().copied().collect();
    let mut pending: Vec<_> = phis.keys().copied().collect();
    while let Some(phi) = pending.pop() {
        let Some(&boxed) = phis.get(&phi) else { continue };
        b.graph.position = b.graph.position_of(phi);
        let (graph, block) = (&*b.graph, cfg.block_of(b.graph.input(phi, 0)));
        let may_bet = graph.request.speculate && !b.world.has_failed(bet(b).speculation);
        let fits = |(&value, path): (&NodeId, &BlockId)| {
            let (source, ty) = (graph.uncast(value), graph.ty(value).as_reference().unwrap_or(&RefType::ANY));
            let is_likely = !found.contains(&source)
                && ty.nullness != Nullness::Always
                && ty.meet(&RefType::exactly(boxed.class), b.world).is_some();
            graph.vector_in(boxed, value).is_some()
                || phis.get(&source) == Some(&boxed)
                || unboxed.contains(&phi)
                    && (is_known(b, value, boxed) || is_likely && may_bet && has_states[path.index()][1])
        };
        let stays_virtual = |edge: &Use| {
            let op = graph.op(edge.user);
            op.is(Flags::VIRTUAL) || op == Op::VectorUnbox(boxed) || phis.get(&edge.user) == Some(&boxed)
        };
        let can_box = has_states[block.index()][0] || uses_through_casts(graph, phi).iter().all(stays_virtual);
        let has_array = b.world.primitive_array_class(boxed.element()).is_some();
        let values = &graph.inputs(phi)[1..];
        if !(can_box && has_array && values.iter().zip(&cfg[block].predecessors).all(fits)) || is_locked(graph, phi) {
            phis.remove(&phi);
            pending.extend(phis_after(graph, phi).chain(values.iter().map(|&value| graph.uncast(value))));
        }
    }
    rewrite(b, &phis, report);
}

fn bet(b: &Builder<'_>) -> Trap {
    b.trap(Reason::UnexpectedClass, Action::Recompile)
}

fn rewrite(b: &mut Builder<'_>, phis: &Phis, report: &mut Report) {
    let mut vectors = FxHashMap::default();
    for (&phi, boxed) in phis {
        b.graph.position = b.graph.position_of(phi);
        let (kind, mut inputs) = (boxed.lanes.kind(), b.graph.inputs(phi).to_vec());
        inputs[1..].fill(NodeId::NONE);
        vectors.insert(phi, b.graph.add(Op::Phi(kind), &inputs, Type::any(kind)));
    }
    for (&phi, &boxed) in phis {
        b.graph.position = b.graph.position_of(phi);
        for slot in 1..b.graph.inputs(phi).len() {
            let (value, path) = (b.graph.input(phi, slot), b.graph.input(b.graph.input(phi, 0), slot));
            let own = phis
                .get(&b.graph.uncast(value))
                .filter(|&&other| other == boxed)
                .map(|_| vectors[&b.graph.uncast(value)]);
            let vector = own.unwrap_or_else(|| b.insert_after(path, |b| unbox_checked(b, boxed, value)));
            b.graph.set_input(vectors[&phi], slot, vector);
        }
    }
    let merges: Vec<_> = phis.keys().map(|&phi| b.graph.input(phi, 0)).collect();
    phis.keys()
        .for_each(|&phi| (0..b.graph.inputs(phi).len()).for_each(|slot| b.graph.set_input(phi, slot, NodeId::NONE)));
    for ((&phi, &boxed), merge) in phis.iter().zip(merges) {
        b.graph.position = b.graph.position_of(phi);
        report.decide(Site::of(b.graph, phi), "unboxed", "it merges vectors of one class");
        // The state of the merge cannot wait for an allocation.
        let stand_in = virtual_box(b, boxed, phi.index() as u32, vectors[&phi]);
        for Use { user, slot } in uses_through_casts(b.graph, phi) {
            if b.graph.op(user).is(Flags::VIRTUAL) {
                b.graph.set_input(user, slot, stand_in);
            }
        }
        let real = b.insert_after(merge, |b| b.box_vector(boxed, vectors[&phi]));
        b.graph.replace(phi, real);
    }
}

fn unbox_checked(b: &mut Builder<'_>, boxed: Boxed, mut object: NodeId) -> NodeId {
    if b.graph.vector_in(boxed, object).is_none() && !is_known(b, object, boxed) {
        object = b.exactly(object, boxed.class, bet(b));
    }
    b.unbox_vector(boxed, object)
}
