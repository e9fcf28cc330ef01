//! Removes the locking of objects that this compilation holds already, or has only just released.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::ir::{Builder, Graph, MacroKind, NodeId, Op, RefType, Stage, StateView, Type, slot};
use crate::report::{Report, Site};

/// How many fixed nodes may lie between an unlocking and the locking that it is merged with.
const MAX_GAP: usize = 8;
/// Locks this deep in others are left alone.
const MAX_DEPTH: u32 = u64::BITS;

/// Merges locked regions that follow each other. With `elides_nested`, it also removes those inside another of the same
/// object, which deoptimization then locks again.
pub fn eliminate_locks(b: &mut Builder<'_>, elides_nested: bool, report: &mut Report) {
    let graph = &mut *b.graph;
    let is_lock = |graph: &Graph, node: NodeId| matches!(graph.op(node), Op::Lock(_));
    if graph.stage == Stage::Parsed
        || graph.has_floating_loads()
        || !graph.macro_nodes().iter().any(|&node| is_lock(graph, node))
    {
        return;
    }
    if elides_nested && graph.lock_slots > 1 {
        elide_nested(graph, report);
    }
    let Ok(()) = graph.walk_macro_nodes::<!>(MacroKind::Locking, |graph, node| {
        if let Some(lock) = next_lock(graph, node).filter(|_| graph.spend_fuel("coarsened lock", node)) {
            report.decide(Site::of(graph, lock), "coarsened", "the object has just been unlocked");
            [node, lock].into_iter().for_each(|node| graph.splice_out(node, NodeId::NONE));
        }
        Ok(())
    });
}

/// The locking that undoes `unlock`, if no state between them says that the object is free.
fn next_lock(graph: &Graph, unlock: NodeId) -> Option<NodeId> {
    let Op::Unlock(depth) = graph.op(unlock) else { return None };
    let is_plain = |node: NodeId| matches!(graph.op(node), Op::Load(access) | Op::Store(access) if !access.ordered);
    let after =
        std::iter::successors(Some(graph.successor(unlock)), |&node| is_plain(node).then(|| graph.successor(node)));
    let object = |node: NodeId| graph.uncast(graph.input(node, slot::BASE));
    after.take(MAX_GAP).last().filter(|&node| graph.op(node) == Op::Lock(depth) && object(node) == object(unlock))
}

/// A `Lock` for each depth, where this compilation has taken one.
type Held = SmallVec<(u32, NodeId), 4>;

/// Calls `visit` on each fixed node, with the locks that are held in its state or that it releases.
fn walk(graph: &mut Graph, cfg: &Cfg, mut visit: impl FnMut(&mut Graph, NodeId, &Held)) -> Vec<Held> {
    let mut at_end: Vec<Held> = Vec::with_capacity(cfg.blocks().len());
    for block in cfg.blocks() {
        let mut held = cfg[block].predecessors.first().map(|path| at_end[path.index()].clone()).unwrap_or_default();
        for &node in cfg.fixed_nodes(block) {
            let op = graph.op(node);
            held.extend(if let Op::Lock(depth) = op { Some((depth, node)) } else { None });
            visit(graph, node, &held);
            held.retain(|&(depth, _)| op != Op::Unlock(depth));
        }
        at_end.push(held);
    }
    at_end
}

/// The locks in a state, the outermost first.
fn locks_in(graph: &Graph, state: NodeId) -> SmallVec<NodeId, 4> {
    let frames = std::iter::successors(Some(graph.state(state)), |view| Some(graph.state(view.caller.get()?)));
    frames.flat_map(|view| view.locks.iter().rev().copied()).collect::<SmallVec<_, 4>>().into_iter().rev().collect()
}

fn elide_nested(graph: &mut Graph, report: &mut Report) {
    let cfg = Cfg::of(graph);
    let is_nested = |graph: &Graph, lock: NodeId, depth: u32| {
        let object = graph.uncast(graph.input(lock, slot::BASE));
        let held = graph.state_of(lock).map(|state| locks_in(graph, state)).unwrap_or_default();
        depth < MAX_DEPTH && held.iter().take(depth as usize).any(|&outer| graph.uncast(outer) == object)
    };
    let mut needed = Vec::new();
    let at_end = walk(graph, &cfg, |graph, node, _| {
        if matches!(graph.op(node), Op::Lock(depth) if !is_nested(graph, node, depth) || !graph.spend_fuel("nested lock", node))
        {
            needed.push(node);
        }
    });

    // Lockings whose regions merge stay or go together. `Start` stands for those that stay.
    let mut groups = UnionFind::new(graph.capacity());
    needed.into_iter().for_each(|lock| _ = groups.union(lock.index(), NodeId::START.index()));
    for block in cfg.blocks() {
        for pair in cfg[block].predecessors.windows(2) {
            for [one, other] in [[pair[0], pair[1]], [pair[1], pair[0]]] {
                for &(depth, lock) in &at_end[one.index()] {
                    let twin =
                        at_end[other.index()].iter().find(|held| held.0 == depth).map_or(NodeId::START, |held| held.1);
                    groups.union(lock.index(), twin.index());
                }
            }
        }
    }

    let (mut needless, mut marked) = (Vec::new(), FxHashMap::default());
    walk(graph, &cfg, |graph, node, held| {
        let elided = held.iter().filter(|(_, lock)| !groups.equiv(lock.index(), NodeId::START.index()));
        let depths = elided.fold(0, |depths: u64, (depth, _)| depths | 1 << depth);
        match (graph.op(node), graph.state_of(node)) {
            (Op::Lock(depth) | Op::Unlock(depth), _) if depths.checked_shr(depth).is_some_and(|bits| bits & 1 != 0) => {
                needless.push(node);
            }
            (op, Some(state)) if depths != 0 => {
                let state = *marked.entry((state, depths)).or_insert_with(|| with_elided(graph, state, depths).0);
                graph.set_input(node, op.state_slot().expect("a node with a state"), state);
            }
            _ => {}
        }
    });
    for node in needless {
        if let Op::Lock(_) = graph.op(node) {
            report.decide(Site::of(graph, node), "eliminated", "the object is locked already");
        }
        graph.splice_out(node, NodeId::NONE);
    }
}

/// `state` with the locks at these `depths` marked, and how many locks it has.
fn with_elided(graph: &mut Graph, state: NodeId, depths: u64) -> (NodeId, u32) {
    let Some(state) = state.get() else { return (state, 0) };
    let (caller, outer) = with_elided(graph, graph.state(state).caller, depths);
    let mut locks = SmallVec::<_, 4>::from(graph.state(state).locks);
    for (_, lock) in (outer..MAX_DEPTH).zip(&mut locks).filter(|(depth, _)| depths >> depth & 1 != 0) {
        *lock = graph.add(Op::ElidedLock, &[*lock], Type::Ref(RefType::NON_NULL));
    }
    let (_, inputs) = StateView { caller, locks: &locks, ..graph.state(state) }.to_node();
    let marked = if *inputs == *graph.inputs(state) { state } else { graph.clone_with(state, &inputs) };
    (marked, outer + locks.len() as u32)
}
