//! Gives each node that can leave for the interpreter the last state before it. The interpreter then repeats whatever
//! lies between, which has no side effect.

use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::ir::{Flags, Graph, NodeId, Op, Stage, slot};

/// Assigns states, and drops those of side effects and merges. Loops keep theirs for polls, and locks for slow paths.
/// Fails on a node that no valid state reaches.
pub fn assign_states(graph: &mut Graph) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    // For the end of each block, the node that the last state belongs to.
    let mut last_in_block: Vec<Option<NodeId>> = Vec::with_capacity(cfg.blocks().len());
    let mut states = FxHashMap::default();
    for block in cfg.blocks() {
        let mut inherited = cfg.forward_predecessors(block).iter().map(|path| last_in_block[path.index()]);
        let mut last = inherited.next().flatten().filter(|&first| inherited.all(|other| other == Some(first)));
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
