//! What each node does to virtual objects.

use smallvec::SmallVec;

use super::{Lesson, Walk};
use crate::host::{Constant, JavaKind, Kind};
use crate::ir::{Access, Boxed, Builder, Cond, Flags, Location, NodeId, Op, Role, Use, slot};

/// Why an object that is an operand of `op` must exist.
pub(super) fn why_real(op: Op) -> &'static str {
    match op {
        Op::Call(_) | Op::Invoke(_) => "it is passed to a call",
        Op::Return | Op::Unwind => "it leaves the method",
        Op::Store(_) => "it is stored into the heap, or at an unknown place",
        Op::Load(_) => "it is read at an unknown place",
        Op::Lock(_) => "it escapes while it is locked",
        Op::Cmp(_) => "its identity is compared",
        _ => "its address is needed",
    }
}

impl Walk<'_, '_> {
    pub(super) fn step(&mut self, node: NodeId) {
        let op = self.b.graph.op(node);
        let is_fixed = op.is(Flags::FIXED);
        if matches!(op, Op::Phi(_) | Op::Cast) || op.is(Flags::BEGINS) {
            self.path.control = if is_fixed { node } else { self.path.control };
        } else if is_fixed || !self.path.objects.is_empty() {
            self.b.graph.position = self.b.graph.position_of(node);
            self.disturb(node);
            let is_gone = self.make_virtual(node) || !self.path.objects.is_empty() && self.absorb(node);
            if !is_gone {
                self.use_real_inputs(node);
            }
            if is_fixed {
                self.path.control = node;
            }
            if is_gone && is_fixed {
                self.needless.push(node);
                // What follows goes back to an earlier state, and repeats this, unless there is none.
                let state = self.b.graph.state_of(node).filter(|_| self.b.graph.leaves_state(node));
                if let Some(state) = state.filter(|_| self.path.holder.is_none()) {
                    let checkpoint = self.b.insert_after(node, |b| b.append(Op::Checkpoint, &[state]));
                    self.path.control = checkpoint;
                    self.note_state(checkpoint);
                }
                return;
            }
        }
        if is_fixed {
            self.note_state(node);
        }
    }

    fn note_state(&mut self, node: NodeId) {
        let (graph, op) = (&*self.b.graph, self.b.graph.op(node));
        self.path.is_raw |= match op {
            Op::Load(access) | Op::Store(access) => access.location == Location::Raw,
            _ => matches!(op, Op::AddressOf | Op::ObjectAt | Op::Fresh | Op::Sequence(_) | Op::CallHelper(_)),
        };
        if graph.leaves_state(node) {
            // A state is always between two bytecodes.
            self.path.is_raw = false;
            self.path.holder = (graph.state_of(node).is_some() || op.state_slot().is_none()).then_some(node);
        }
        if let Some((slot, state)) = op.state_slot().zip(graph.state_of(node)).filter(|_| !self.path.objects.is_empty())
        {
            let snapshot = self.snapshot(state);
            self.b.graph.set_input(node, slot, snapshot);
        }
    }

    /// Under stress, objects escape for no reason.
    fn disturb(&mut self, node: NodeId) {
        let Some(mut random) = self.b.graph.stress(("escape", node)) else { return };
        let name = self.path.objects.keys().nth(random.usize(..200)).copied();
        if let Some(name) = name.filter(|_| self.path.holder.is_some()) {
            self.real(name, "stress says so");
        }
    }

    fn use_real_inputs(&mut self, node: NodeId) {
        if self.path.objects.is_empty() {
            return;
        }
        let why = why_real(self.b.graph.op(node));
        for slot in 0..self.b.graph.inputs(node).len() {
            if self.b.graph.role(Use { user: node, slot }) == Role::Value {
                let value = self.b.graph.input(node, slot);
                let real = self.real(value, why);
                // The state of this block's merge may need a floating node, which then cannot wait for an allocation.
                let is_late = real != value && real >= self.first_new && !self.b.graph.op(node).is(Flags::FIXED);
                if is_late && self.b.graph.op(self.cfg[self.block].head).is_merge() {
                    self.lessons.insert((self.b.graph.uncast(value), Lesson::Never));
                }
                self.b.graph.set_input(node, slot, real);
            }
        }
    }

    fn virtual_input(&self, node: NodeId, slot: usize) -> Option<NodeId> {
        Some(self.resolve(self.b.graph.input(node, slot))).filter(|&name| self.path.virtual_object(name).is_some())
    }

    /// Does to virtual objects what `node` would do, if that is all that it does.
    fn absorb(&mut self, node: NodeId) -> bool {
        match self.b.graph.op(node) {
            Op::Load(access) => self.load(node, access),
            Op::Store(access) => self.cell(node, access).and_then(|(name, place)| {
                // A box may be shared.
                (!self.tracked[&name].layout.is_box()).then(|| {
                    let value = self.stored(access, self.b.graph.input(node, slot::STORED));
                    self.edit(name).fields[place] = value;
                })
            }),
            op @ (Op::Lock(_) | Op::Unlock(_)) => self.lock(node, matches!(op, Op::Lock(_))),
            Op::VectorUnbox(boxed) => self.unbox(node, boxed),
            Op::ArrayCopy(kind) => self.copy(node, kind),
            Op::Cmp(Cond::Eq) => self.compare(node),
            op @ (Op::ClassOf | Op::ArrayLength) => self.virtual_input(node, 0).map(|name| {
                let layout = &self.tracked[&name].layout;
                let answer = match op {
                    Op::ClassOf => self.b.pure(Op::ClassConst(layout.class), &[]),
                    _ => self.b.int(layout.cells.len() as i32),
                };
                self.b.graph.redirect_uses(node, answer, |_, _| true);
            }),
            _ => None,
        }
        .is_some()
    }

    fn cell(&self, node: NodeId, access: Access) -> Option<(NodeId, usize)> {
        let name = self.virtual_input(node, slot::BASE)?;
        let index = self.b.graph.input(node, slot::INDEX).get().and_then(|index| self.b.graph.integer(index));
        Some((name, self.tracked[&name].layout.place_of(access, index)?))
    }

    fn load(&mut self, node: NodeId, access: Access) -> Option<()> {
        let (name, place) = self.cell(node, access)?;
        let mut value = self.resolve(self.path.virtual_object(name)?.fields[place]);
        if self.path.virtual_object(value).is_some() {
            self.alias(node, value);
            return Some(());
        }
        if access.value_kind() == Kind::Ref {
            // What the load's own place says of the value holds only from there on.
            self.b.control = self.path.control;
            value = self.b.cast(value, *self.b.graph.ty(node));
            self.b.control = NodeId::NONE;
        }
        self.b.graph.redirect_uses(node, value, |graph, edge| graph.role(edge) == Role::Value);
        Some(())
    }

    fn unbox(&mut self, node: NodeId, boxed: Boxed) -> Option<()> {
        let name = self.virtual_input(node, 1).filter(|name| self.tracked[name].layout.vector == Some(boxed))?;
        let vector = self.path.virtual_object(name)?.fields[0];
        self.b.graph.redirect_uses(node, vector, |graph, edge| graph.role(edge) == Role::Value);
        Some(())
    }

    fn lock(&mut self, node: NodeId, is_taken: bool) -> Option<()> {
        let name = self.virtual_input(node, slot::BASE)?;
        let is_allowed =
            !self.tracked[&name].layout.is_box() && !self.lessons.contains(&(name, Lesson::RealWhenLocked));
        let locks = self.path.virtual_object(name)?.locks;
        self.edit(name).locks = if is_taken { is_allowed.then_some(locks + 1) } else { locks.checked_sub(1) }?;
        Some(())
    }

    /// A copy of a known range into a virtual array.
    fn copy(&mut self, node: NodeId, kind: JavaKind) -> Option<()> {
        let &[_, _, source, from, _, to, count] = self.b.graph.inputs(node) else { return None };
        let (target, access) = (self.virtual_input(node, 4)?, Access::element(kind));
        let count = self.b.graph.integer(count)?;
        let range = |name: NodeId, start: NodeId| {
            let (layout, start) = (&self.tracked[&name].layout, self.b.graph.integer(start)?);
            Some(layout.place_of(access, Some(start))?..=layout.place_of(access, Some(start + count - 1))?)
        };
        let places = range(target, to).filter(|_| count > 0)?;
        let values: SmallVec<_, 8> = match self.virtual_input(node, 2) {
            Some(name) => self.path.virtual_object(name)?.fields[range(name, from)?].into(),
            None => {
                let source = self.resolve(source);
                let load = |b: &mut Builder<'_>, offset: i64| {
                    let index = b.with_constant(Op::Add, from, offset);
                    b.append(Op::Load(access), &[b.control, source, index])
                };
                self.b.insert_after(self.path.control, |b| (0..count).map(|offset| load(b, offset)).collect())
            }
        };
        self.edit(target).fields[places].copy_from_slice(&values);
        Some(())
    }

    /// A virtual object is no other. A box may be, unless the other is null.
    fn compare(&mut self, node: NodeId) -> Option<()> {
        let [x, y] = [0, 1].map(|slot| self.resolve(self.b.graph.input(node, slot)));
        let is_apart = |name: NodeId, other: NodeId| {
            let is_null = self.b.graph.constant(other) == Some(Constant::Null);
            self.path.virtual_object(name).is_some() && (is_null || self.tracked[&name].layout.boxing.is_none())
        };
        (x == y && self.path.virtual_object(x).is_some() || is_apart(x, y) || is_apart(y, x)).then(|| {
            let answer = self.b.int((x == y).into());
            self.b.graph.redirect_uses(node, answer, |_, _| true);
        })
    }
}
