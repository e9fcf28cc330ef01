//! Gives each node that can leave for the interpreter the last state before it. The interpreter then repeats whatever
//! lies between, which has no side effect.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::ir::{Builder, Flags, Graph, NodeId, Op, Stage, slot};

/// Assigns states, and drops those of side effects and merges. Loops keep theirs for polls, and locks for slow paths.
/// Fails on a node that no valid state reaches.
pub fn assign_states(graph: &mut Graph) -> Result<(), String> {
    let cfg = Cfg::of(graph);
    // For the end of each block, the node that the last state belongs to.
    let mut last_in_block: Vec<Option<NodeId>> = Vec::with_capacity(cfg.blocks().len());
    let mut states = FxHashMap::default();
    for block in cfg.blocks() {
        let mut last = shared(cfg.forward_predecessors(block).iter().map(|path| last_in_block[path.index()])).flatten();
        for &node in cfg.fixed_nodes(block) {
            if graph.leaves_state(node) {
                last = Some(node);
            } else if graph.state_of(node).is_none() && graph.needs_state(node) {
                let state = last.and_then(|holder| *states.entry(holder).or_insert_with(|| graph.state_after(holder)));
                let missing = || format!("no valid state reaches {node:?} = {}", graph.op(node).name());
                graph.set_input(node, slot::STATE, state.ok_or_else(missing)?);
            }
        }
        last_in_block.push(last);
    }

    for &node in cfg.chain() {
        match graph.op(node) {
            Op::Checkpoint => graph.splice_out(node, NodeId::NONE),
            Op::Loop | Op::Lock(_) => {}
            op => op
                .state_slot()
                .filter(|_| op.is(Flags::HOLDS_STATE))
                .into_iter()
                .for_each(|slot| graph.set_input(node, slot, NodeId::NONE)),
        }
    }
    graph.stage = graph.stage.max(Stage::StatesAssigned);
    Ok(())
}

/// For each block, whether a valid state reaches its start, and its end.
pub(super) fn blocks_with_states(graph: &Graph, cfg: &Cfg) -> Vec<[bool; 2]> {
    let mut holders: Vec<[Option<NodeId>; 2]> = Vec::with_capacity(cfg.blocks().len());
    for block in cfg.blocks() {
        let inherited = shared(cfg.forward_predecessors(block).iter().map(|path| holders[path.index()][1])).flatten();
        let last_of = |nodes: &[NodeId]| nodes.iter().copied().rfind(|&node| graph.leaves_state(node)).or(inherited);
        holders.push([last_of(&[cfg[block].head]), last_of(cfg.fixed_nodes(block))]);
    }
    let is_valid = |holder: NodeId| graph.state_of(holder).is_some() || graph.op(holder).state_slot().is_none();
    holders.into_iter().map(|ends| ends.map(|holder| holder.is_some_and(is_valid))).collect()
}

/// Gives a state of its own to each merge whose paths had one in common, until that was copied along with code.
pub(super) fn rejoin_states(b: &mut Builder<'_>) {
    let cfg = Cfg::of(b.graph);
    let mut last_in_block: Vec<Option<NodeId>> = Vec::with_capacity(cfg.blocks().len());
    for block in cfg.blocks() {
        let (head, paths) = (cfg[block].head, cfg.forward_predecessors(block));
        let holders = paths.iter().map(|path| last_in_block[path.index()]);
        let inherited = shared(holders.clone());
        if inherited.is_none() && b.graph.op(head) == Op::Region && !b.graph.leaves_state(head) {
            let states: Option<SmallVec<_, 2>> = holders.map(|holder| b.graph.state_after(holder?)).collect();
            let state = states.and_then(|states| joined(b, head, &states, &mut FxHashMap::default()));
            b.graph.set_input(head, slot::MERGE_STATE, state.unwrap_or(NodeId::NONE));
        }
        let own = cfg.fixed_nodes(block).iter().copied().rfind(|&node| b.graph.leaves_state(node));
        last_in_block.push(own.or(inherited.flatten()));
    }
}

/// What is each of `values` on its path into `merge`. `None` for states that are not of one place in the program.
fn joined(
    b: &mut Builder<'_>,
    merge: NodeId,
    values: &[NodeId],
    made: &mut FxHashMap<NodeId, NodeId>,
) -> Option<NodeId> {
    if let Some(value) = shared(values.iter().copied()).or_else(|| made.get(&values[0]).copied()) {
        return Some(value);
    }
    let shape = |value: &NodeId| {
        let op = b.graph.op(value.get()?);
        Some(if op.is(Flags::VIRTUAL) {
            (op, b.graph.inputs(*value).len())
        } else {
            (Op::Phi(b.graph.kind(*value)), 0)
        })
    };
    let (op, count) = shared(values.iter().map(shape))??;
    if let Op::Phi(_) = op {
        return Some(b.pure(op, &[&[merge], values].concat()));
    }
    let mut part = |slot: usize| {
        let parts: SmallVec<_, 2> = values.iter().map(|&state| b.graph.input(state, slot)).collect();
        joined(b, merge, &parts, made)
    };
    let inputs: SmallVec<_, 24> = (0..count).map(&mut part).collect::<Option<_>>()?;
    Some(*made.entry(values[0]).or_insert(b.graph.clone_with(values[0], &inputs)))
}

/// The item, if there is one and all are equal.
pub(super) fn shared<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|other| other == *first))
}
