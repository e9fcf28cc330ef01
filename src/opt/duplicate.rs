//! Copies a stretch of control with all that is computed from it, and mends the uses that lie after it.
//!
//! The stretch is entered only at a merge, its head. Each way out of it is joined with that of the copy, and later
//! nodes get phis of the two. No schedule is needed, but loads must still be on the control chain. The head's own state
//! is not copied.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::{Flags, Graph, NodeId, Op, Role, Stage, Type, Use, slot};

/// Which instance of the stretch a place has come through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Version {
    Original,
    Copy,
    /// Either, as the paths into this merge differ.
    Joined(NodeId),
}

/// A copy that has been made.
pub(super) struct Duplicate {
    /// The fixed nodes and phis of the stretch, and the floating nodes that depend on them. True for those that depend
    /// on nothing else that could come later.
    members: FxHashMap<NodeId, bool>,
    instances: FxHashMap<(NodeId, Version), NodeId>,
    versions: FxHashMap<NodeId, Version>,
    /// For each way out, the merge that joins it with its copy.
    pub joins: Vec<NodeId>,
}

/// A stretch of control.
pub(super) struct Stretch<'a> {
    pub head: NodeId,
    /// The fixed nodes after the head.
    pub body: &'a [NodeId],
    /// The nodes of the body from which control goes on elsewhere than at the head.
    pub exits: &'a [NodeId],
}

impl Stretch<'_> {
    /// Makes the copy follow `control`, with `value_of` each of the head's phis in its place. The caller sees to it
    /// that `control` has no other successor, and connects the copy of any path back to the head.
    pub fn duplicate(
        &self,
        graph: &mut Graph,
        control: NodeId,
        value_of: impl Fn(&Graph, NodeId) -> NodeId,
    ) -> Duplicate {
        let mut copy = Duplicate {
            members: FxHashMap::default(),
            instances: FxHashMap::default(),
            versions: FxHashMap::default(),
            joins: Vec::new(),
        };
        let needs_states = graph.stage == Stage::Parsed;
        for &exit in self.exits {
            let state = needs_states.then(|| self.last_state(graph, exit)).flatten().unwrap_or(NodeId::NONE);
            let next = graph.control_use(exit);
            graph.position = graph.position_of(exit);
            let join = graph.add(Op::Region, &[state, exit, NodeId::NONE], Type::Void);
            graph.set_input(next.user, next.slot, join);
            copy.versions.insert(exit, Version::Original);
            copy.joins.push(join);
        }

        let head_phis: SmallVec<_, 8> = graph.phis(self.head).collect();
        let merges = self.body.iter().filter(|&&node| graph.op(node).is_merge());
        let inner: Vec<_> = self.body.iter().copied().chain(merges.flat_map(|&merge| graph.phis(merge))).collect();
        let later_uses = copy.find_members(graph, inner.iter().chain(&head_phis).copied().chain([self.head]).collect());

        for phi in head_phis {
            copy.instances.insert((phi, Version::Copy), value_of(graph, phi));
        }
        copy.instances.insert((self.head, Version::Copy), control);
        for &node in &inner {
            let blank = vec![NodeId::NONE; graph.inputs(node).len()];
            copy.instances.insert((node, Version::Copy), graph.clone_with(node, &blank));
        }
        for &node in &inner {
            for place in 0..graph.inputs(node).len() {
                let (clone, input) = (copy.of(graph, node), copy.of(graph, graph.input(node, place)));
                graph.set_input(clone, place, input);
            }
        }
        for (&exit, join) in self.exits.iter().zip(copy.joins.clone()) {
            let clone = copy.of(graph, exit);
            graph.set_input(join, 2, clone);
            copy.versions.insert(clone, Version::Copy);
        }

        for edge @ Use { user, slot } in later_uses {
            let place = if let Op::Phi(_) = graph.op(user) { graph.input(graph.input(user, 0), slot) } else { user };
            let version = copy.version_at(graph, place);
            let input = copy.instance_for(graph, edge, version);
            graph.set_input(user, slot, input);
        }
        copy
    }

    /// The state that holds at `node`, if it comes from within the stretch.
    fn last_state(&self, graph: &mut Graph, mut node: NodeId) -> Option<NodeId> {
        while !graph.leaves_state(node) && node != self.head {
            node = graph.input(node, usize::from(graph.op(node).is_merge()));
        }
        graph.state_after(node)
    }
}

impl Duplicate {
    /// The copy of `node`, or itself if it owes nothing to the stretch.
    pub fn of(&mut self, graph: &mut Graph, node: NodeId) -> NodeId {
        self.instance(graph, node, Version::Copy)
    }

    /// Finds the members, and gives their uses by the fixed nodes and phis that are not among `roots`.
    fn find_members(&mut self, graph: &Graph, mut pending: Vec<NodeId>) -> Vec<Use> {
        self.members.extend(pending.iter().map(|&root| (root, true)));
        let (mut later_uses, mut floating) = (Vec::new(), Vec::new());
        while let Some(node) = pending.pop() {
            for edge in graph.uses(node).filter(|&edge| graph.role(edge) != Role::Control) {
                if is_anchored(graph, edge.user) {
                    later_uses.extend((!self.members.contains_key(&edge.user)).then_some(edge));
                } else if self.members.insert(edge.user, true).is_none() {
                    pending.push(edge.user);
                    floating.push(edge.user);
                }
            }
        }
        let is_foreign = |&input: &NodeId| {
            input != NodeId::NONE && !self.members.contains_key(&input) && !graph.op(input).is_constant()
        };
        floating.retain(|&node| graph.op(node).is(Flags::VIRTUAL) || graph.inputs(node).iter().any(is_foreign));
        while let Some(node) = floating.pop() {
            if self.members.insert(node, false) == Some(true) {
                floating.extend(graph.users(node).filter(|&user| !is_anchored(graph, user)));
            }
        }
        later_uses
    }

    /// The version at a fixed node after the stretch. The way back from there always comes to one of the exits.
    fn version_at(&mut self, graph: &Graph, place: NodeId) -> Version {
        let mut pending = vec![place];
        while let Some(&node) = pending.last() {
            let paths = match graph.op(node) {
                _ if self.versions.contains_key(&node) => &[][..],
                Op::Region => &graph.inputs(node)[1..],
                Op::Loop => &graph.inputs(node)[slot::ENTRY..=slot::ENTRY],
                _ => &graph.inputs(node)[..1],
            };
            let count = pending.len();
            pending.extend(paths.iter().filter(|path| !self.versions.contains_key(path)));
            if pending.len() == count {
                pending.pop();
                if let Some(first) = paths.first().map(|path| self.versions[path]) {
                    let is_shared = paths.iter().all(|path| self.versions[path] == first);
                    self.versions.insert(node, if is_shared { first } else { Version::Joined(node) });
                }
            }
        }
        self.versions[&place]
    }

    fn instance_for(&mut self, graph: &mut Graph, edge: Use, version: Version) -> NodeId {
        let input = graph.input(edge.user, edge.slot);
        self.joined_pin(graph, edge, version).unwrap_or_else(|| self.instance(graph, input, version))
    }

    /// What was pinned within the stretch is pinned where its instances have come together.
    fn joined_pin(&self, graph: &Graph, edge: Use, version: Version) -> Option<NodeId> {
        let Version::Joined(merge) = version else { return None };
        (graph.role(edge) == Role::Pin && self.members.contains_key(&graph.input(edge.user, edge.slot)))
            .then_some(merge)
    }

    fn known(&self, node: NodeId, version: Version) -> Option<NodeId> {
        if version == Version::Original || !self.members.contains_key(&node) {
            return Some(node);
        }
        self.instances.get(&(node, version)).copied()
    }

    /// What stands for `root` in a version: a phi of its instances, or the same op on the instances of its inputs.
    fn instance(&mut self, graph: &mut Graph, root: NodeId, version: Version) -> NodeId {
        if let Some(known) = self.known(root, version) {
            return known;
        }
        let (mut pending, mut open) = (vec![(root, version)], FxHashSet::default());
        while let Some(&(node, version)) = pending.last() {
            let merge = if let Version::Joined(merge) = version { self.members[&node].then_some(merge) } else { None };
            let parts: SmallVec<_, 8> = match merge {
                Some(merge) => graph.inputs(merge)[1..].iter().map(|path| (node, self.versions[path])).collect(),
                None => (0..graph.inputs(node).len())
                    .map(|slot| match self.joined_pin(graph, Use { user: node, slot }, version) {
                        Some(pin) => (pin, Version::Original),
                        None => (graph.input(node, slot), version),
                    })
                    .collect(),
            };
            // Virtual objects can refer to each other, so each gets its instance before its inputs do.
            if open.insert((node, version)) && self.known(node, version).is_none() {
                graph.position = graph.position_of(node);
                let blank: SmallVec<_, 8> = merge.into_iter().chain(parts.iter().map(|_| NodeId::NONE)).collect();
                let instance = match merge {
                    Some(_) => graph.add(Op::Phi(graph.kind(node)), &blank, *graph.ty(node)),
                    None => graph.clone_with(node, &blank),
                };
                self.instances.insert((node, version), instance);
                pending.extend(parts.into_iter().filter(|&(part, version)| self.known(part, version).is_none()));
                continue;
            }
            pending.pop();
            let instance = self.instances[&(node, version)];
            for (place, (part, version)) in (usize::from(merge.is_some())..).zip(parts) {
                graph.set_input(instance, place, self.known(part, version).expect("an instance of each part"));
            }
        }
        self.instances[&(root, version)]
    }
}

/// Whether a node has a place of its own on the control chain.
fn is_anchored(graph: &Graph, node: NodeId) -> bool {
    graph.op(node).is(Flags::FIXED) || matches!(graph.op(node), Op::Phi(_))
}
