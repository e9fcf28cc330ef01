//! Nodes and edges in dense arrays.

use std::any::Any;
use std::fmt;
use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::macros::MacroList;
use super::steering::Steering;
use super::{
    CallId, CallSite, Flags, Helper, HelperEffect, HelperId, Location, Op, Role, Sequence, SequenceId, SwitchId,
    SwitchTable, Type,
};
use crate::host::{Assumption, Constant, Kind, Position, Request, Scope};

/// Names a node. The number of a removed node is not used again.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    /// An input that is absent.
    pub const NONE: Self = Self(u32::MAX);
    /// Every graph's `Start`.
    pub const START: Self = Self(0);

    /// The index for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// `None` for [`NodeId::NONE`].
    #[inline]
    pub fn get(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

impl fmt::Debug for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NONE { f.write_str("_") } else { write!(f, "%{}", self.0) }
    }
}

/// An edge, seen from the node that is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The node that has the input.
    pub user: NodeId,
    /// Which of its inputs it is.
    pub slot: usize,
}

const NO_EDGE: u32 = u32::MAX;

#[derive(Clone)]
struct Node {
    op: Op,
    first_input: u32,
    input_count: u32,
    first_use: u32,
    /// The last node to have taken this one as its control input.
    successor: NodeId,
    position: Position,
    alive: bool,
}

/// An edge's place in the use list of its input. The list is doubly linked, so that removal is O(1).
#[derive(Clone, Copy)]
struct Link {
    user: NodeId,
    previous: u32,
    next: u32,
}

/// How far a graph has come, as far as passes have to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Side effects and merges hold the states, and guards have none.
    Parsed,
    /// Each node that can leave for the interpreter has its state, and reads all memory.
    StatesAssigned,
    /// Loops have the polls that they need, and no states.
    LoopsDone,
}

/// One compilation's sea of nodes.
#[derive(Clone)]
pub struct Graph {
    nodes: Vec<Node>,
    types: Vec<Type>,
    /// Each node's inputs are a range of this, and `links` runs parallel to it.
    inputs: Vec<NodeId>,
    links: Vec<Link>,
    /// By the hash of op and inputs. Entries go stale as nodes change, so each hit is checked.
    numbering: FxHashMap<u64, NodeId>,
    /// The nodes that have been a `Loop`.
    loops: Vec<NodeId>,
    /// Whether any node has been a `Read` of memory that can change.
    pub(super) has_read: bool,
    /// Whether any node has been a vector.
    pub(crate) has_vectors: bool,
    /// What an analysis has found of the control flow. Any change of that drops it.
    pub(crate) flow: Option<Arc<dyn Any + Send + Sync>>,
    pub(super) macros: MacroList,
    pub(crate) steering: Steering,
    /// Nodes that are new or have lost a use, and nodes whose op or inputs have changed, since rules last ran.
    pub(crate) unsettled: Vec<NodeId>,
    pub(crate) edited: Vec<NodeId>,
    calls: Vec<CallSite>,
    switches: Vec<SwitchTable>,
    helpers: Vec<Helper>,
    sequences: Vec<Arc<dyn Sequence>>,
    /// What is being compiled.
    pub request: Request,
    /// How far it has come.
    pub stage: Stage,
    /// The source position that new nodes get.
    pub position: Position,
    /// The method itself, then each inlined call.
    pub scopes: Vec<Scope>,
    /// The most locks that are held at once.
    pub lock_slots: u32,
    /// What the graph relies on.
    pub assumptions: Vec<Assumption>,
}

impl Graph {
    /// A graph that holds only its `Start`, without a state.
    pub fn new(request: Request) -> Self {
        let mut graph = Self {
            nodes: Vec::with_capacity(256),
            types: Vec::with_capacity(256),
            inputs: Vec::with_capacity(1024),
            links: Vec::with_capacity(1024),
            numbering: FxHashMap::with_capacity_and_hasher(100, FxBuildHasher),
            loops: Vec::new(),
            has_read: false,
            has_vectors: false,
            flow: None,
            macros: MacroList::default(),
            steering: Steering::default(),
            unsettled: Vec::with_capacity(128),
            edited: Vec::new(),
            calls: Vec::new(),
            switches: Vec::new(),
            helpers: Vec::new(),
            sequences: Vec::new(),
            request,
            stage: Stage::Parsed,
            position: Position::default(),
            scopes: vec![Scope { method: request.method, caller: None }],
            lock_slots: 0,
            assumptions: Vec::new(),
        };
        graph.add(Op::Start, &[NodeId::NONE], Type::Void);
        graph
    }

    /// Adds a node exactly as given. [`Builder`](super::Builder) folds and numbers nodes instead.
    pub fn add(&mut self, op: Op, inputs: &[NodeId], ty: Type) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        let first_input = self.inputs.len() as u32;
        self.nodes.push(Node {
            op,
            first_input,
            input_count: inputs.len() as u32,
            first_use: NO_EDGE,
            successor: NodeId::NONE,
            position: self.position,
            alive: true,
        });
        self.types.push(ty);
        self.inputs.extend_from_slice(inputs);
        self.links.resize(self.inputs.len(), Link { user: id, previous: NO_EDGE, next: NO_EDGE });
        (0..inputs.len()).for_each(|slot| self.link(id, slot));
        if self.macro_kind(id).is_some() {
            self.add_macro_node(id);
        }
        self.note(id, op);
        self.unsettled.push(id);
        id
    }

    /// Keeps track of the ops that passes ask for.
    #[inline]
    fn note(&mut self, node: NodeId, op: Op) {
        match op {
            Op::Lock(depth) | Op::Unlock(depth) => self.lock_slots = self.lock_slots.max(depth + 1),
            Op::Loop => self.loops.push(node),
            Op::Vector { .. } | Op::VectorUnbox(_) => self.has_vectors = true,
            Op::Load(access) | Op::Read(access) => {
                self.has_read |= op == Op::Read(access) && access.location != Location::Immutable;
                self.has_vectors |= access.lanes > 0;
            }
            _ => {}
        }
    }

    /// Adds a node with the op, inputs, type and position of `node`.
    pub fn clone_node(&mut self, node: NodeId) -> NodeId {
        let inputs = smallvec::SmallVec::<NodeId, 8>::from(self.inputs(node));
        self.clone_with(node, &inputs)
    }

    /// The same with other inputs.
    pub fn clone_with(&mut self, node: NodeId, inputs: &[NodeId]) -> NodeId {
        let copy = self.add(self.op(node), inputs, *self.ty(node));
        self.nodes[copy.index()].position = self.position_of(node);
        if !self.is_macro(node) {
            self.remove_macro_node(copy);
        }
        copy
    }

    /// Removes a node. Its users must be gone, or be about to go.
    pub fn remove(&mut self, node: NodeId) {
        (0..self.inputs(node).len()).for_each(|slot| self.unlink(node, slot));
        self.remove_macro_node(node);
        let entry = &mut self.nodes[node.index()];
        (entry.alive, entry.input_count) = (false, 0);
    }

    /// One more than the highest node index so far: the length of a side table.
    pub fn capacity(&self) -> usize {
        self.nodes.len()
    }

    /// The live nodes, oldest first.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        (0..self.nodes.len() as u32).map(NodeId).filter(|&node| self.is_alive(node))
    }

    /// The headers of its loops.
    pub fn loops(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.loops.iter().copied().filter(|&node| self.is_alive(node) && self.op(node) == Op::Loop)
    }

    /// Whether `node` has not been removed.
    #[inline]
    pub fn is_alive(&self, node: NodeId) -> bool {
        self.nodes[node.index()].alive
    }

    /// What `node` does.
    #[inline]
    pub fn op(&self, node: NodeId) -> Op {
        self.nodes[node.index()].op
    }

    /// Changes what `node` does.
    pub fn set_op(&mut self, node: NodeId, op: Op) {
        self.remove_macro_node(node);
        let old = std::mem::replace(&mut self.nodes[node.index()].op, op);
        if old.is(Flags::BRANCHES) || old.is(Flags::BEGINS) || !old.is(Flags::FIXED) || !op.is(Flags::FIXED) {
            self.flow = None;
        }
        self.note(node, op);
        if self.macro_kind(node).is_some() {
            self.add_macro_node(node);
        }
        self.edited.push(node);
    }

    /// What is known of `node`'s value, wherever it is computed.
    #[inline]
    pub fn ty(&self, node: NodeId) -> &Type {
        &self.types[node.index()]
    }

    /// Changes `node`'s type.
    pub fn set_type(&mut self, node: NodeId, ty: Type) {
        self.types[node.index()] = ty;
        self.unsettled.push(node);
        self.log_users(node);
    }

    /// The types of all nodes, by index.
    pub(crate) fn types(&self) -> &[Type] {
        &self.types
    }

    /// Changes `node`'s type without waking any rule.
    pub(crate) fn assume_type(&mut self, node: NodeId, ty: Type) {
        self.types[node.index()] = ty;
    }

    /// Whether nothing has changed since the rules last ran.
    pub fn is_settled(&self) -> bool {
        self.unsettled.is_empty() && self.edited.is_empty()
    }

    /// Logs the users of `node` as edited.
    pub(crate) fn log_users(&mut self, node: NodeId) {
        let mut edited = std::mem::take(&mut self.edited);
        edited.extend(self.users(node));
        self.edited = edited;
    }

    /// The kind of a node that has a value.
    #[inline]
    pub fn kind(&self, node: NodeId) -> Kind {
        self.ty(node).kind().expect("a node with a value")
    }

    /// The value of a `Const`.
    #[inline]
    pub fn constant(&self, node: NodeId) -> Option<Constant> {
        if let Op::Const(constant) = self.op(node) { Some(constant) } else { None }
    }

    /// The value of an int or long `Const`.
    #[inline]
    pub fn integer(&self, node: NodeId) -> Option<i64> {
        match self.constant(node)? {
            Constant::Int(value) => Some(value.into()),
            Constant::Long(value) => Some(value),
            _ => None,
        }
    }

    /// The bytecode that `node` came from.
    pub fn position_of(&self, node: NodeId) -> Position {
        self.nodes[node.index()].position
    }

    /// All inputs of `node`.
    #[inline]
    pub fn inputs(&self, node: NodeId) -> &[NodeId] {
        let node = &self.nodes[node.index()];
        &self.inputs[node.first_input as usize..][..node.input_count as usize]
    }

    /// One input of `node`.
    #[inline]
    pub fn input(&self, node: NodeId, slot: usize) -> NodeId {
        self.inputs(node)[slot]
    }

    /// Changes one input of `node`.
    pub fn set_input(&mut self, node: NodeId, slot: usize, input: NodeId) {
        if self.input(node, slot) != input {
            self.unlink(node, slot);
            let edge = self.edge(node, slot);
            self.inputs[edge] = input;
            self.link(node, slot);
            self.edited.push(node);
        }
    }

    /// Removes one input of `node`. The last input takes its place.
    pub fn swap_remove_input(&mut self, node: NodeId, slot: usize) {
        let last = self.inputs(node).len() - 1;
        let moved = self.input(node, last);
        self.unlink(node, last);
        self.nodes[node.index()].input_count -= 1;
        if slot != last {
            self.set_input(node, slot, moved);
        }
        self.edited.push(node);
    }

    /// The edges into `node`'s users, the newest first.
    #[inline]
    pub fn uses(&self, node: NodeId) -> impl Iterator<Item = Use> + '_ {
        let mut edge = self.nodes[node.index()].first_use;
        std::iter::from_fn(move || {
            let link = self.links.get(edge as usize)?;
            let slot = (edge - self.nodes[link.user.index()].first_input) as usize;
            edge = link.next;
            Some(Use { user: link.user, slot })
        })
    }

    /// The users of `node`, once for each edge.
    #[inline]
    pub fn users(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.uses(node).map(|edge| edge.user)
    }

    /// Whether any node has `node` as an input.
    #[inline]
    pub fn is_used(&self, node: NodeId) -> bool {
        self.nodes[node.index()].first_use != NO_EDGE
    }

    /// What an edge means.
    #[inline]
    pub fn role(&self, edge: Use) -> Role {
        self.op(edge.user).info().input(edge.slot).map_or(Role::Value, |input| input.role)
    }

    /// The fixed node after one that neither branches nor exits.
    #[inline]
    pub fn successor(&self, node: NodeId) -> NodeId {
        self.nodes[node.index()].successor
    }

    /// A node other than `except` with this op and these inputs. Without one, `except` is entered for later searches.
    pub(crate) fn find_equal(&mut self, op: Op, inputs: &[NodeId], except: NodeId) -> Option<NodeId> {
        let commutes = op.commutes();
        let key = match *inputs {
            [a, b] if commutes && b < a => FxBuildHasher.hash_one((op, &[b, a][..])),
            _ => FxBuildHasher.hash_one((op, inputs)),
        };
        let found = self.numbering.get(&key).copied().filter(|&other| {
            let is_equal = |theirs: &[NodeId]| theirs == inputs || commutes && theirs == [inputs[1], inputs[0]];
            other != except
                && other.index() < self.nodes.len()
                && self.is_alive(other)
                && self.op(other) == op
                && is_equal(self.inputs(other))
        });
        if found.is_none() {
            self.numbering.insert(key, except);
        }
        found
    }

    /// The id that the next node will get.
    pub(crate) fn next_id(&self) -> NodeId {
        NodeId(self.nodes.len() as u32)
    }

    /// Enters a call site.
    pub fn add_call(&mut self, call: CallSite) -> CallId {
        self.calls.push(call);
        CallId(self.calls.len() as u32 - 1)
    }

    /// Enters a jump table.
    pub fn add_switch(&mut self, table: SwitchTable) -> SwitchId {
        self.switches.push(table);
        SwitchId(self.switches.len() as u32 - 1)
    }

    /// Enters a helper, or finds it.
    pub fn add_helper(&mut self, helper: &Helper) -> HelperId {
        HelperId(self.helpers.iter().position(|known| known == helper).unwrap_or_else(|| {
            self.helpers.push(helper.clone());
            self.helpers.len() - 1
        }) as u32)
    }

    /// Enters a sequence.
    pub fn add_sequence(&mut self, sequence: Arc<dyn Sequence>) -> SequenceId {
        self.sequences.push(sequence);
        SequenceId(self.sequences.len() as u32 - 1)
    }

    /// The site of a `Call` or an `Invoke`.
    pub fn call_site(&self, node: NodeId) -> Option<&CallSite> {
        if let Op::Call(call) | Op::Invoke(call) = self.op(node) { Some(&self[call]) } else { None }
    }

    /// Whether `node` calls the `valueOf` of a box. That is a fact about the callee, macro node or not.
    pub fn is_boxing_method(&self, node: NodeId) -> bool {
        self.call_site(node).is_some_and(|site| site.boxing.is_some())
    }

    /// Whether running `node` is sure to poll, so that a loop around it needs no poll of its own. Every Java method
    /// polls on return, but a boxing call may yet vanish while it is a macro node.
    pub fn guaranteed_safepoint(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::Poll | Op::OuterStripMinedLoop)
            || self.call_site(node).is_some() && !(self.is_boxing_method(node) && self.is_macro(node))
    }

    /// Whether the VM may stop the thread in `node`, and move objects.
    pub fn may_safepoint(&self, node: NodeId) -> bool {
        match self.op(node) {
            Op::Poll | Op::OuterStripMinedLoop | Op::Call(_) | Op::Invoke(_) | Op::Lock(_) => true,
            Op::Allocate(_) | Op::Box(_) | Op::NewMultiArray(_) | Op::NewException(_) => true,
            Op::VectorBoxAllocate(_) => true,
            Op::CallHelper(helper) => self[helper].effect == HelperEffect::Safepoint,
            _ => false,
        }
    }

    /// Whether `node` needs a state to be compiled.
    pub fn needs_state(&self, node: NodeId) -> bool {
        self.op(node).is(Flags::TAKES_STATE) || self.may_safepoint(node)
    }

    #[inline]
    fn edge(&self, node: NodeId, slot: usize) -> usize {
        self.nodes[node.index()].first_input as usize + slot
    }

    #[inline]
    fn link(&mut self, user: NodeId, slot: usize) {
        let edge = self.edge(user, slot);
        let Some(input) = self.inputs[edge].get() else { return };
        let is_control = self.role(Use { user, slot }) == Role::Control;
        let entry = &mut self.nodes[input.index()];
        if is_control {
            (entry.successor, self.flow) = (user, None);
        }
        let next = std::mem::replace(&mut entry.first_use, edge as u32);
        self.links[edge] = Link { user, previous: NO_EDGE, next };
        if let Some(link) = self.links.get_mut(next as usize) {
            link.previous = edge as u32;
        }
    }

    #[inline]
    fn unlink(&mut self, user: NodeId, slot: usize) {
        let edge = self.edge(user, slot);
        let Some(input) = std::mem::replace(&mut self.inputs[edge], NodeId::NONE).get() else { return };
        let Link { previous, next, .. } = self.links[edge];
        match self.links.get_mut(previous as usize) {
            Some(link) => link.next = next,
            None => self.nodes[input.index()].first_use = next,
        }
        if let Some(link) = self.links.get_mut(next as usize) {
            link.previous = previous;
        }
        self.unsettled.push(input);
    }
}

macro_rules! tables {
    ($($id:ty => $table:ident: $entry:ty,)*) => {$(
        impl Index<$id> for Graph {
            type Output = $entry;
            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.0 as usize]
            }
        }
    )*};
}

tables! {
    CallId => calls: CallSite,
    SwitchId => switches: SwitchTable,
    HelperId => helpers: Helper,
    SequenceId => sequences: Arc<dyn Sequence>,
}
