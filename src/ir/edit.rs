//! Edits that every pass shares: replacing nodes, and removing dead code and dead control.

use smallvec::SmallVec;

use super::{Boxed, Flags, Graph, NodeId, Op, Role, Use, slot};

/// How many users are searched for a fixed one.
const MAX_SEARCH: usize = 32;

impl Graph {
    /// `node` without the `Cast`s around it. The result is the same value, but lacks their types and their pins.
    #[inline]
    pub fn uncast(&self, mut node: NodeId) -> NodeId {
        while self.op(node) == Op::Cast {
            node = self.input(node, 1);
        }
        node
    }

    /// The vector that was put into `object`, if that is a `VectorBox` of this sort.
    pub fn vector_in(&self, boxed: Boxed, object: NodeId) -> Option<NodeId> {
        let source = self.uncast(object);
        (self.op(source) == Op::VectorBox(boxed)).then(|| self.input(source, 2))
    }

    /// An integer as another node, if there is one, plus a constant.
    pub fn split_offset(&self, node: NodeId) -> (Option<NodeId>, i64) {
        let sum = self.uncast(node);
        match (self.integer(sum), self.op(sum)) {
            (Some(constant), _) => (None, constant),
            (_, Op::Add) if let Some(offset) = self.integer(self.input(sum, 1)) => (Some(self.input(sum, 0)), offset),
            _ => (Some(node), 0),
        }
    }

    /// Whether any load of memory that can change has left the control chain.
    pub fn has_floating_loads(&self) -> bool {
        self.has_read
            && self.nodes().any(|node| matches!(self.op(node), Op::Read(_)) && self.input(node, 0) != NodeId::NONE)
    }

    /// The projections of a branch.
    pub fn projections(&self, branch: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.uses(branch).filter(|&edge| self.role(edge) == Role::Control).map(|edge| edge.user)
    }

    /// The phis of a merge.
    pub fn phis(&self, merge: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.users(merge).filter(|&user| matches!(self.op(user), Op::Phi(_)))
    }

    /// Whether `node` is a live phi of a loop.
    pub fn is_loop_phi(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::Phi(_)) && self.is_alive(node) && self.op(self.input(node, 0)) == Op::Loop
    }

    /// Whether anything uses the value of `node`, rather than its place on the control chain.
    pub fn has_value_uses(&self, node: NodeId) -> bool {
        self.uses(node).any(|edge| self.role(edge) == Role::Value)
    }

    /// Points the uses of `old` for which `chosen` holds at `new`.
    pub fn redirect_uses(&mut self, old: NodeId, new: NodeId, chosen: impl Fn(&Self, Use) -> bool) {
        let edges: SmallVec<Use, 16> = self.uses(old).filter(|&edge| chosen(self, edge)).collect();
        for edge in edges {
            self.set_input(edge.user, edge.slot, new);
        }
    }

    /// Replaces a floating node.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        self.redirect_uses(old, new, |_, _| true);
        self.remove(old);
    }

    /// Replaces a fixed node: what ran after it or was pinned to it now follows `control`, and its value is `value`.
    pub fn replace_fixed(&mut self, old: NodeId, control: NodeId, value: NodeId) {
        self.redirect_uses(old, value, |graph, edge| graph.role(edge) == Role::Value);
        self.replace(old, control);
    }

    /// Takes a fixed node off the control chain. What was pinned to it stays pinned where it stood.
    pub fn splice_out(&mut self, node: NodeId, value: NodeId) {
        self.replace_fixed(node, self.input(node, slot::CONTROL), value);
    }

    /// The edge by which control leaves a fixed node that neither branches nor exits.
    pub fn control_use(&self, node: NodeId) -> Use {
        let user = self.successor(node);
        if self.op(user).is_merge() {
            self.uses(node).find(|edge| edge.user == user).expect("an edge to the successor")
        } else {
            Use { user, slot: slot::CONTROL }
        }
    }

    /// Removes a fixed node that can no longer run, with all that only it leads to and all values computed there.
    ///
    /// Merges lose the paths that die. A loop that loses its back edge becomes a `Region` with one path.
    pub fn remove_unreachable(&mut self, first: NodeId) {
        let mut pending = vec![first];
        let mut dead = Vec::new();
        while let Some(node) = pending.pop() {
            dead.push(node);
            let op = self.op(node);
            if op.is(Flags::BRANCHES) {
                pending.extend(self.projections(node));
            } else if !op.is(Flags::EXITS) {
                let Use { user, slot } = self.control_use(node);
                match self.op(user) {
                    // Loops are reducible, so the back edge is no way in.
                    Op::Loop if slot == slot::ENTRY => pending.push(user),
                    Op::Region if self.inputs(user).len() == 2 => pending.push(user),
                    Op::Loop | Op::Region => self.remove_path(user, slot),
                    _ => pending.push(user),
                }
            }
        }
        while let Some(node) = dead.pop() {
            if self.is_alive(node) {
                dead.extend(self.users(node));
                self.remove(node);
            }
        }
    }

    /// Replaces a branch by the one of its projections whose op is `way`.
    pub fn keep_only_way(&mut self, branch: NodeId, way: Op) {
        let (kept, others): (SmallVec<NodeId, 2>, SmallVec<_, _>) =
            self.projections(branch).partition(|&projection| self.op(projection) == way);
        others.into_iter().for_each(|projection| self.remove_unreachable(projection));
        self.replace_fixed(kept[0], self.input(branch, slot::CONTROL), NodeId::NONE);
        self.remove(branch);
    }

    /// Takes a path out of a merge and its phis. A loop becomes a `Region`.
    pub fn remove_path(&mut self, merge: NodeId, slot: usize) {
        for node in self.phis(merge).chain([merge]).collect::<SmallVec<NodeId, 8>>() {
            self.swap_remove_input(node, slot);
        }
        self.set_op(merge, Op::Region);
    }

    /// Whether some phi of a loop may only feed other floating nodes. Nothing else can close a cycle of them.
    pub fn has_unneeded_loop_phi(&self) -> bool {
        let is_soon_needed = |phi: NodeId| {
            let (mut found, mut done) = (SmallVec::<NodeId, MAX_SEARCH>::from([phi]), 0);
            while let Some(&node) = found.get(done) {
                for user in self.users(node).take(MAX_SEARCH) {
                    if self.op(user).is(Flags::FIXED) {
                        return true;
                    } else if found.len() < MAX_SEARCH && !found.contains(&user) {
                        found.push(user);
                    }
                }
                done += 1;
            }
            false
        };
        !self.loops().flat_map(|head| self.phis(head)).all(is_soon_needed)
    }

    /// Removes the floating nodes that no fixed node needs, such as phis that only feed each other.
    pub fn remove_unused(&mut self) {
        let mut needed = vec![false; self.capacity()];
        let mut pending = Vec::new();
        for root in self.nodes().filter(|&node| self.op(node).is(Flags::FIXED)) {
            needed[root.index()] = true;
            let mut next = Some(root);
            while let Some(node) = next {
                for input in self.inputs(node).iter().filter_map(|input| input.get()) {
                    if !std::mem::replace(&mut needed[input.index()], true) && !self.op(input).is(Flags::FIXED) {
                        pending.push(input);
                    }
                }
                next = pending.pop();
            }
        }
        for node in self.nodes().filter(|node| !needed[node.index()]).collect::<Vec<_>>() {
            self.remove(node);
        }
    }
}
