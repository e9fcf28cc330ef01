//! Makes nodes: threads the control chain, and folds and numbers pure nodes so that most redundant ones never exist.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{
    Access, Boxed, Cond, Graph, Helper, HelperEffect, Lanes, NodeId, Op, Probability, RefType, Sequence, Type,
    VectorOp, infer, slot,
};
use crate::host::{Action, ClassId, Constant, JavaKind, Kind, Reason, Speculation, Trap, World};

/// Adds nodes to a graph.
pub struct Builder<'a> {
    /// The graph.
    pub graph: &'a mut Graph,
    /// The host's answers.
    pub world: &'a World<'a>,
    /// The fixed node that the next one follows; [`NodeId::NONE`] where only floating nodes may be made.
    pub control: NodeId,
    /// The state for new guards and slow paths; [`NodeId::NONE`] until states are assigned.
    pub state: NodeId,
    /// How deeply rules are nested in making one node.
    pub(super) depth: u32,
}

impl<'a> Builder<'a> {
    /// A builder with no control and no state.
    pub fn new(graph: &'a mut Graph, world: &'a World<'a>) -> Self {
        Self { graph, world, control: NodeId::NONE, state: NodeId::NONE, depth: 0 }
    }

    /// A floating node, or an existing or simpler one of the same value.
    pub fn pure(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        let ty = match infer(self.graph, self.world, op, inputs) {
            // Ranges decide tests, so without fuel there are none.
            Type::Int(int) if !self.graph.has_fuel() && !op.is_constant() => Type::any(int.kind()),
            ty => ty,
        };
        self.pure_typed(op, inputs, ty)
    }

    /// Like [`Builder::pure`], for a node whose type does not follow from its inputs.
    pub fn pure_typed(&mut self, op: Op, inputs: &[NodeId], ty: Type) -> NodeId {
        self.fold(op, inputs, &ty, None).unwrap_or_else(|| self.graph.add(op, inputs, ty))
    }

    /// A constant.
    pub fn constant(&mut self, constant: Constant) -> NodeId {
        self.pure(Op::Const(constant), &[])
    }

    /// An int constant.
    pub fn int(&mut self, value: i32) -> NodeId {
        self.constant(Constant::Int(value))
    }

    /// A long constant.
    pub fn long(&mut self, value: i64) -> NodeId {
        self.constant(Constant::Long(value))
    }

    /// A long constant if `kind` is [`Kind::Long`], else an int constant of the low bits.
    pub fn integer(&mut self, kind: Kind, value: i64) -> NodeId {
        if kind == Kind::Long { self.long(value) } else { self.int(value as i32) }
    }

    /// What a new field of `kind` holds.
    pub fn zero(&mut self, kind: Kind) -> NodeId {
        match kind {
            Kind::Int | Kind::Long => self.integer(kind, 0),
            Kind::Float => self.constant(Constant::Float(0)),
            Kind::Double => self.constant(Constant::Double(0)),
            Kind::Ref => self.constant(Constant::Null),
            Kind::Narrow => self.pure(Op::NarrowConst(None), &[]),
            Kind::V128 | Kind::V256 | Kind::V512 => {
                let (lanes, zero) = (Lanes { element: JavaKind::Byte, count: kind.slot_bytes() as u8 }, self.int(0));
                self.pure(Op::Vector { op: VectorOp::Broadcast, lanes }, &[zero])
            }
        }
    }

    /// `op` of an integer and a constant.
    pub fn with_constant(&mut self, op: Op, value: NodeId, constant: i64) -> NodeId {
        let kind = if matches!(op, Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft) {
            Kind::Int
        } else {
            self.graph.kind(value)
        };
        let constant = self.integer(kind, constant);
        self.pure(op, &[value, constant])
    }

    /// A comparison.
    pub fn compare(&mut self, cond: Cond, left: NodeId, right: NodeId) -> NodeId {
        self.pure(Op::Cmp(cond), &[left, right])
    }

    /// Whether a reference is null.
    pub fn is_null(&mut self, object: NodeId) -> NodeId {
        let null = self.constant(Constant::Null);
        self.compare(Cond::Eq, object, null)
    }

    /// The negation of an integer.
    pub fn negate(&mut self, value: NodeId) -> NodeId {
        let zero = self.integer(self.graph.kind(value), 0);
        self.pure(Op::Sub, &[zero, value])
    }

    /// `value` as it is after being stored as `kind` and loaded again.
    pub fn narrowed(&mut self, value: NodeId, kind: JavaKind) -> NodeId {
        match kind {
            JavaKind::Boolean => self.with_constant(Op::And, value, 1),
            JavaKind::Char => self.with_constant(Op::And, value, 0xffff),
            JavaKind::Byte | JavaKind::Short => self.pure(Op::SignExtend(kind), &[value]),
            _ => value,
        }
    }

    /// A number as one of `kind`, which it may be already.
    pub fn converted(&mut self, value: NodeId, kind: Kind) -> NodeId {
        if self.graph.kind(value) == kind { value } else { self.pure(Op::Convert(kind), &[value]) }
    }

    /// An int widened to a long without its sign.
    pub fn zero_extend(&mut self, value: NodeId) -> NodeId {
        let wide = self.pure(Op::Convert(Kind::Long), &[value]);
        self.with_constant(Op::And, wide, 0xffff_ffff)
    }

    /// `value`, with what the control so far has proved of it.
    pub fn cast(&mut self, value: NodeId, ty: Type) -> NodeId {
        // The two contradict each other only on a path that never runs, where any type will do.
        let ty = ty.meet(self.graph.ty(value), self.world).unwrap_or(ty);
        self.pure_typed(Op::Cast, &[self.control, value], ty)
    }

    /// A floating load of memory that never changes. It may run as soon as `base` and `index` are known.
    pub fn read(&mut self, access: Access, base: NodeId, index: Option<NodeId>) -> NodeId {
        self.pure(Op::Read(access), &[NodeId::NONE, NodeId::NONE, base, index.unwrap_or(NodeId::NONE)])
    }

    /// Appends a fixed node. `inputs` are those after its control input.
    pub fn append(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        let inputs: SmallVec<NodeId, 8> = [self.control].into_iter().chain(inputs.iter().copied()).collect();
        let ty = infer(self.graph, self.world, op, &inputs);
        self.control = self.graph.add(op, &inputs, ty);
        self.control
    }

    /// Appends a load.
    pub fn load(&mut self, access: Access, base: NodeId, index: Option<NodeId>) -> NodeId {
        self.append(Op::Load(access), &[NodeId::NONE, base, index.unwrap_or(NodeId::NONE)])
    }

    /// Appends a store without a state.
    pub fn store(&mut self, access: Access, base: NodeId, index: Option<NodeId>, value: NodeId) -> NodeId {
        self.append(Op::Store(access), &[NodeId::NONE, base, index.unwrap_or(NodeId::NONE), value])
    }

    /// A new box with `vector` in it.
    pub fn box_vector(&mut self, boxed: Boxed, vector: NodeId) -> NodeId {
        let allocation = self.append(Op::VectorBoxAllocate(boxed), &[self.state]);
        self.append(Op::VectorBox(boxed), &[allocation, vector])
    }

    /// The vector in `object`, which is known to be such a box.
    pub fn unbox_vector(&mut self, boxed: Boxed, object: NodeId) -> NodeId {
        self.graph.vector_in(boxed, object).unwrap_or_else(|| self.append(Op::VectorUnbox(boxed), &[object]))
    }

    /// Calls a helper. The node has the helper's result, if there is one.
    pub fn call_helper(&mut self, helper: &Helper, arguments: &[NodeId]) -> NodeId {
        let id = self.graph.add_helper(helper);
        let state = match helper.effect {
            HelperEffect::Pure => return self.pure(Op::PureCall(id), arguments),
            HelperEffect::Safepoint => self.state,
            HelperEffect::Leaf | HelperEffect::HeapLeaf => NodeId::NONE,
        };
        self.append(Op::CallHelper(id), &[&[state], arguments].concat())
    }

    /// Calls a helper that makes an object. If it gives null, the interpreter takes over and runs out of memory itself.
    pub fn call_allocator(&mut self, helper: &Helper, arguments: &[NodeId]) -> NodeId {
        let object = self.call_helper(helper, arguments);
        self.null_checked(object, self.trap(Reason::OutOfMemory, Action::None))
    }

    /// `object`, after a guard that traps if it is null.
    pub fn null_checked(&mut self, object: NodeId, trap: Trap) -> NodeId {
        let is_null = self.is_null(object);
        self.guard(is_null, false, trap);
        self.cast(object, Type::Ref(RefType::NON_NULL))
    }

    /// `object`, after guards that trap unless its class is `class` itself.
    pub fn exactly(&mut self, object: NodeId, class: ClassId, trap: Trap) -> NodeId {
        let object = self.null_checked(object, trap);
        let classes = [self.pure(Op::ClassOf, &[object]), self.pure(Op::ClassConst(class), &[])];
        let is_expected = self.pure(Op::Cmp(Cond::Eq), &classes);
        self.guard(is_expected, true, trap);
        self.cast(object, Type::Ref(RefType::exactly(class)))
    }

    /// Appends a sequence of the host's.
    pub fn sequence(&mut self, sequence: Arc<dyn Sequence>, inputs: &[NodeId]) -> NodeId {
        let id = self.graph.add_sequence(sequence);
        self.append(Op::Sequence(id), inputs)
    }

    /// A floating sequence of the host's, whose result depends on its inputs alone.
    pub fn pure_sequence(&mut self, sequence: Arc<dyn Sequence>, inputs: &[NodeId]) -> NodeId {
        let id = self.graph.add_sequence(sequence);
        self.pure(Op::PureSequence(id), inputs)
    }

    /// A trap that is named after the current source position.
    pub fn trap(&self, reason: Reason, action: Action) -> Trap {
        let position = self.graph.position;
        let method = self.graph.scopes[position.scope as usize].method;
        Trap { speculation: Speculation { reason, method, bci: position.bci }, action }
    }

    /// Appends a guard, which traps unless the truth of `condition` is `expect`.
    pub fn guard(&mut self, condition: NodeId, expect: bool, trap: Trap) -> NodeId {
        self.append(Op::Guard { trap, expect }, &[self.state, condition])
    }

    /// Branches. Control goes on where `condition` is true, and the other way is returned.
    pub fn branch(&mut self, condition: NodeId, probability: Probability) -> NodeId {
        let branch = self.append(Op::If(probability), &[condition]);
        self.append(Op::IfTrue, &[]);
        self.graph.add(Op::IfFalse, &[branch], Type::Void)
    }

    /// Merges paths. Control goes on after them.
    pub fn merge(&mut self, paths: &[NodeId]) -> NodeId {
        self.control = match *paths {
            [only] => only,
            _ => self.graph.add(Op::Region, &[&[NodeId::NONE], paths].concat(), Type::Void),
        };
        self.control
    }

    /// The phi of one value for each path of the merge just made.
    pub fn phi(&mut self, values: &[NodeId]) -> NodeId {
        match *values {
            [only] => only,
            _ => self.pure(Op::Phi(self.graph.kind(values[0])), &[&[self.control], values].concat()),
        }
    }

    /// Builds both ways of a branch on `condition`, and merges the values that they give.
    pub fn choose(
        &mut self,
        condition: NodeId,
        probability: Probability,
        when_true: impl FnOnce(&mut Self) -> NodeId,
        when_false: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        let other_way = self.branch(condition, probability);
        let true_value = when_true(self);
        let true_end = std::mem::replace(&mut self.control, other_way);
        let false_value = when_false(self);
        self.merge(&[true_end, self.control]);
        self.phi(&[true_value, false_value])
    }

    /// Replaces a fixed node by what `build` appends in its place, with its state and position. `build` returns the
    /// node's value, or [`NodeId::NONE`].
    pub fn expand<E>(&mut self, node: NodeId, build: impl FnOnce(&mut Self) -> Result<NodeId, E>) -> Result<(), E> {
        self.graph.position = self.graph.position_of(node);
        self.state = self.graph.state_of(node).unwrap_or(NodeId::NONE);
        self.control = self.graph.input(node, slot::CONTROL);
        let value = build(self)?;
        self.graph.replace_fixed(node, self.control, value);
        (self.control, self.state) = (NodeId::NONE, NodeId::NONE);
        Ok(())
    }

    /// Puts what `build` appends on the chain just after `predecessor`.
    pub fn insert_after<T>(&mut self, predecessor: NodeId, build: impl FnOnce(&mut Self) -> T) -> T {
        let next = self.graph.control_use(predecessor);
        self.control = predecessor;
        let result = build(self);
        self.graph.set_input(next.user, next.slot, self.control);
        self.control = NodeId::NONE;
        result
    }
}
