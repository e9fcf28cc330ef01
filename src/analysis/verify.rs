//! Checks a schedule by other means than made it.
//!
//! - Each input comes before its user on every path, and each value in a state before the node that has the state.
//! - Nothing follows the branch or exit of a block.
//! - No write of a load's alias class lies on any path from its memory input to it.

use rustc_hash::FxHashSet;

use super::{BlockId, Cfg, Schedule, Writes};
use crate::ir::{Flags, Graph, Location, NodeId, Op};

impl Schedule {
    /// Checks the schedule, and with it that the graph's values dominate their uses. Names the first fault found.
    pub fn verify(&self, graph: &Graph, cfg: &Cfg) -> Result<(), String> {
        let mut places = vec![None; graph.capacity()];
        for block in cfg.blocks() {
            self.nodes(block).iter().enumerate().for_each(|(index, node)| places[node.index()] = Some((block, index)));
            let tail = cfg[block].tail;
            if (graph.op(tail).is(Flags::BRANCHES) || graph.op(tail).is(Flags::EXITS))
                && self.nodes(block).last() != Some(&tail)
            {
                return Err(format!("{tail:?} does not end its block"));
            }
        }
        if let Some(lost) =
            graph.nodes().find(|&node| graph.op(node).is(Flags::FIXED) && places[node.index()].is_none())
        {
            return Err(format!("{lost:?} cannot be reached"));
        }

        let (mut pending, mut opened) = (Vec::new(), FxHashSet::default());
        for block in cfg.blocks() {
            for (index, &node) in self.nodes(block).iter().enumerate() {
                let ends = cfg[block].predecessors.iter().map(|&path| (path, usize::MAX));
                let inputs = graph.inputs(node);
                match graph.op(node) {
                    Op::Phi(_) => pending.extend(inputs[1..].iter().copied().zip(ends)),
                    Op::Start | Op::Region | Op::Loop => {
                        verify_first_state(graph, node, |value| places[value.index()].is_some_and(|at| at.0 == block))?;
                        pending.push((inputs[0], (block, usize::MAX)));
                    }
                    _ => pending.extend(inputs.iter().map(|&input| (input, (block, index)))),
                }
                opened.clear();
                while let Some((input, at)) = pending.pop() {
                    let Some(input) = input.get() else { continue };
                    if graph.op(input).is(Flags::VIRTUAL) {
                        if opened.insert(input) {
                            pending.extend(graph.inputs(input).iter().map(|&value| (value, at)));
                        }
                    } else if !places[input.index()].is_some_and(|place| place < at && cfg.dominates(place.0, at.0)) {
                        return Err(format!("{input:?} does not come before its use in {node:?}"));
                    }
                }
                self.verify_load(graph, cfg, node, (block, index))?;
            }
        }
        Ok(())
    }

    fn verify_load(&self, graph: &Graph, cfg: &Cfg, load: NodeId, place: (BlockId, usize)) -> Result<(), String> {
        let Op::Read(access) = graph.op(load) else { return Ok(()) };
        let memory = graph.input(load, 0);
        match access.location {
            Location::Immutable => return Ok(()),
            Location::Raw => return Err(format!("{load:?} is a raw load that floats")),
            _ if access.ordered || memory == NodeId::NONE => return Err(format!("{load:?} floats free of its writes")),
            _ => {}
        }
        let mut pending = vec![(place.0, &self.nodes(place.0)[..place.1])];
        let mut seen = FxHashSet::default();
        while let Some((block, nodes)) = pending.pop() {
            let stops = |&&node: &&NodeId| {
                node == memory || [Writes::Everything, Writes::Only(access.location)].contains(&Writes::of(graph, node))
            };
            match nodes.iter().rfind(stops) {
                Some(&write) if write != memory => return Err(format!("{load:?} comes after the write {write:?}")),
                Some(_) => {}
                None => pending.extend(
                    cfg[block]
                        .predecessors
                        .iter()
                        .filter(|&&path| seen.insert(path))
                        .map(|&path| (path, self.nodes(path))),
                ),
            }
        }
        Ok(())
    }
}

/// The state at the start of a block may name what floats in that block, unless that waits for one of its fixed nodes.
fn verify_first_state(graph: &Graph, head: NodeId, is_in_block: impl Fn(NodeId) -> bool) -> Result<(), String> {
    let (mut pending, mut seen) = (Vec::from_iter(graph.state_of(head)), FxHashSet::default());
    while let Some(node) = pending.pop() {
        let op = graph.op(node);
        if node == head || matches!(op, Op::Phi(_)) || !(op.is(Flags::VIRTUAL) || is_in_block(node)) {
            continue;
        } else if op.is(Flags::FIXED) {
            return Err(format!("{node:?} does not come before its use in {head:?}"));
        }
        pending.extend(graph.inputs(node).iter().filter_map(|input| input.get()).filter(|&input| seen.insert(input)));
    }
    Ok(())
}
