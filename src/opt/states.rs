//! Gives each node that can leave for the interpreter the last state before it. The interpreter then repeats whatever
//! lies between, which has no side effect.

use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::ir::{Flags, Graph, NodeId, Op, slot};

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
            let (op, state) = (graph.op(node), graph.state_of(node));
            match op {
                Op::Region | Op::Store(_) | Op::ArrayCopy(_) if state.is_none() => {}
                // It may yet vanish, and is harmless to repeat.
                Op::Call(_) if graph.is_boxing_method(node) => {}
                Op::Call(_) | Op::Returned | Op::Thrown => last = Some(node),
                _ if op.is(Flags::HOLDS_STATE) => last = state.map(|_| node),
                _ if state.is_none() && graph.needs_state(node) => {
                    let holder = last.ok_or_else(|| format!("no valid state reaches {node:?} = {}", op.name()))?;
                    let state = *states.entry(holder).or_insert_with(|| state_after(graph, holder));
                    graph.set_input(node, slot::STATE, state);
                }
                _ => {}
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
    Ok(())
}

fn state_after(graph: &mut Graph, node: NodeId) -> NodeId {
    match graph.op(node) {
        Op::Call(_) => graph.state_after_return(node, node),
        Op::Returned => graph.state_after_return(graph.input(node, slot::CONTROL), node),
        Op::Thrown => graph.state_after_throw(graph.input(node, slot::CONTROL), node),
        _ => graph.state_of(node).expect("a node that holds a state"),
    }
}
