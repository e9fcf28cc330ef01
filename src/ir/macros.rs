//! The list of macro nodes: nodes that stay whole while the optimizer can still remove them.
//!
//! The list and the flags are private to this file, and only `add_macro_node` and `remove_macro_node` change them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, MacroKind, NodeId, Op};

#[derive(Clone, Default)]
pub(super) struct MacroList {
    list: Vec<NodeId>,
    /// The macro flag of each node, as its index in `list`.
    places: Vec<Option<u32>>,
    group_of: FxHashMap<NodeId, usize>,
    groups: Vec<FxHashSet<NodeId>>,
}

impl Graph {
    /// The kind of macro node that `node` is when it is made.
    pub fn macro_kind(&self, node: NodeId) -> Option<MacroKind> {
        Some(match self.op(node) {
            Op::Opaque1 | Op::OpaqueConstantBool(_) | Op::LoopLimit { .. } | Op::MinL | Op::MaxL => MacroKind::LoopOnly,
            Op::OpaqueInitializedAssertionPredicate | Op::OuterStripMinedLoop => MacroKind::LoopOnly,
            Op::Call(_) if self.is_boxing_method(node) => MacroKind::Boxing,
            Op::VectorUnbox(_) => MacroKind::VectorUnbox,
            Op::VectorBox(_) => MacroKind::VectorBox,
            Op::VectorBoxAllocate(_) => MacroKind::VectorBoxAllocate,
            Op::Box(_) => MacroKind::Boxing,
            Op::ArrayCopy(_) => MacroKind::ArrayCopy,
            Op::Lock(_) | Op::Unlock(_) => MacroKind::Locking,
            Op::SubTypeCheck => MacroKind::SubTypeCheck,
            Op::ModD | Op::ModF | Op::PowD => MacroKind::PureMath,
            Op::Allocate(_) => MacroKind::Allocate,
            _ => return None,
        })
    }

    /// The node's macro flag.
    pub fn is_macro(&self, node: NodeId) -> bool {
        self.macros.places.get(node.index()).is_some_and(Option::is_some)
    }

    /// The macro nodes, in no set order.
    pub fn macro_nodes(&self) -> &[NodeId] {
        &self.macros.list
    }

    /// Sets the node's macro flag and lists it. Making a node of a macro kind does this.
    ///
    /// # Panics
    ///
    /// If the node is listed already, is dead, or is of no macro kind.
    pub fn add_macro_node(&mut self, node: NodeId) {
        assert!(!self.is_macro(node), "{node:?} is already a macro node");
        assert!(self.is_alive(node) && self.macro_kind(node).is_some(), "{node:?} cannot be a macro node");
        let macros = &mut self.macros;
        macros.places.resize(macros.places.len().max(node.index() + 1), None);
        macros.places[node.index()] = Some(macros.list.len() as u32);
        macros.list.push(node);
    }

    /// Clears the node's macro flag, and takes it off the list and out of its group of coarsened locks. Does nothing
    /// if it is no macro node. Removing a node does this.
    pub fn remove_macro_node(&mut self, node: NodeId) {
        let macros = &mut self.macros;
        let Some(place) = macros.places.get_mut(node.index()).and_then(Option::take) else { return };
        macros.list.swap_remove(place as usize);
        if let Some(moved) = macros.list.get(place as usize) {
            macros.places[moved.index()] = Some(place);
        }
        if let Some(group) = macros.group_of.remove(&node) {
            macros.groups[group].remove(&node);
        }
    }

    /// Runs `step` on each macro node of `kind` that is listed now, oldest first unless under stress. A step may remove any nodes: those
    /// that have left the list by their turn are skipped.
    pub fn walk_macro_nodes<E>(
        &mut self,
        kind: MacroKind,
        mut step: impl FnMut(&mut Self, NodeId) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut nodes: Vec<_> =
            self.macros.list.iter().copied().filter(|&node| self.macro_kind(node) == Some(kind)).collect();
        nodes.sort_unstable();
        if let Some(mut random) = self.stress(("macros", self.capacity())) {
            random.shuffle(&mut nodes);
        }
        nodes.into_iter().try_for_each(|node| if self.is_macro(node) { step(self, node) } else { Ok(()) })
    }

    /// Records that these `Lock` and `Unlock` macro nodes were coarsened together.
    ///
    /// # Panics
    ///
    /// If one is no such node, or is in a group already.
    pub fn add_coarsened_locks(&mut self, locks: &[NodeId]) {
        for &lock in locks {
            assert!(self.is_macro(lock) && self.macro_kind(lock) == Some(MacroKind::Locking), "{lock:?} is no lock");
            let earlier = self.macros.group_of.insert(lock, self.macros.groups.len());
            assert!(earlier.is_none(), "{lock:?} is already in a group");
        }
        self.macros.groups.push(locks.iter().copied().collect());
    }

    /// The members of `lock`'s group of coarsened locks, oldest first.
    pub fn coarsened_locks(&self, lock: NodeId) -> Vec<NodeId> {
        let group = self.macros.group_of.get(&lock).map(|&group| &self.macros.groups[group]);
        let mut members: Vec<_> = group.into_iter().flatten().copied().collect();
        members.sort_unstable();
        members
    }

    /// Checks that a node has the flag exactly if it is listed, that it is then alive, and that only a boxing call
    /// stays in the graph without it.
    pub(super) fn verify_macro_list(&self) -> Result<(), String> {
        let macros = &self.macros;
        for (place, &node) in macros.list.iter().enumerate() {
            if macros.places[node.index()] != Some(place as u32)
                || !self.is_alive(node)
                || self.macro_kind(node).is_none()
            {
                return Err(format!("{node:?} is on the macro list, but is dead, unflagged or of no macro kind"));
            }
        }
        if macros.places.iter().flatten().count() != macros.list.len() {
            return Err("a node has the macro flag but is not listed".into());
        }
        let is_missing = |&node: &NodeId| {
            self.macro_kind(node).is_some_and(|_| !self.is_boxing_method(node)) && !self.is_macro(node)
        };
        self.nodes().find(is_missing).map_or(Ok(()), |node| Err(format!("{node:?} is missing from the macro list")))
    }
}
