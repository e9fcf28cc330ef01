//! Where an object is still needed under its own name.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Walk;
use crate::analysis::BlockId;
use crate::ir::{Flags, NodeId, Op, Role, Use};

#[derive(Default)]
pub(super) struct Liveness {
    live_in: FxHashSet<BlockId>,
    /// The blocks that pass it to a call.
    pub passed_in: SmallVec<BlockId, 2>,
}

impl Walk<'_, '_> {
    pub(super) fn is_live(&self, name: NodeId) -> bool {
        self.tracked[&name].liveness.live_in.contains(&self.block)
    }

    /// Makes `name` stand for `value`, a node of this block, which may be itself.
    pub(super) fn alias(&mut self, value: NodeId, name: NodeId) {
        let (graph, cfg) = (&*self.b.graph, self.cfg);
        let liveness = &mut self.tracked.get_mut(&name).expect("a tracked object").liveness;
        let (mut values, mut seen, mut blocks) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(value) = values.pop() {
            for Use { user, slot } in
                graph.uses(value).filter(|&edge| matches!(graph.role(edge), Role::Value | Role::State))
            {
                let Some(block) = self.schedule.block_of(user) else { continue };
                match graph.op(user) {
                    op if op == Op::Cast || op.is(Flags::VIRTUAL) => values.extend(seen.insert(user).then_some(user)),
                    Op::Phi(_) => blocks.push(cfg[block].predecessors[slot - 1]),
                    Op::Call(_) | Op::Invoke(_) if !graph.op(value).is(Flags::VIRTUAL) => {
                        liveness.passed_in.push(block);
                        blocks.push(block);
                    }
                    _ => blocks.push(block),
                }
            }
        }
        while let Some(block) = blocks.pop() {
            if block != self.block && liveness.live_in.insert(block) {
                blocks.extend(&cfg[block].predecessors);
            }
        }
        if value != name {
            self.b.graph.redirect_uses(value, name, |graph, edge| graph.role(edge) == Role::Value);
        }
    }

    /// `roots` and the objects that their fields lead to, each once.
    pub(super) fn reachable(&self, mut roots: Vec<NodeId>) -> Vec<NodeId> {
        let mut found = Vec::new();
        while let Some(name) = roots.pop() {
            if self.path.objects.contains_key(&name) && !found.contains(&name) {
                found.push(name);
                roots.extend(self.path.virtual_object(name).iter().flat_map(|object| &object.fields));
            }
        }
        found.sort_unstable();
        found
    }

    pub(super) fn live_names(&self) -> Vec<NodeId> {
        self.path.objects.keys().copied().filter(|&name| self.is_live(name)).collect()
    }

    pub(super) fn forget_dead_objects(&mut self) {
        let kept = self.reachable(self.live_names());
        self.path.objects.retain(|name, _| kept.binary_search(name).is_ok());
    }
}
