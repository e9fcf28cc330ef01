//! Turning nodes into the operands of the instruction being put together.

use super::Matcher;
use crate::codegen::lir::{Address, AddressPart, Arg, Literal, Need, Use, bytes_of};
use crate::host::{JavaKind, Kind, RelocationTarget};
use crate::ir::{Location, NodeId, Nullness, Op, Role, slot};

impl Matcher<'_> {
    pub(super) fn add_use(&mut self, node: NodeId, need: Need) -> u8 {
        let value = self.value(node);
        self.inst.uses.push(Use { value, need, late: false });
        (self.inst.uses.len() - 1) as u8
    }

    /// Makes an operand whose registers are still read after the result is first written.
    pub(super) fn late<T>(&mut self, operand: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.inst.uses.len();
        let made = operand(self);
        self.inst.uses[first..].iter_mut().for_each(|used| used.late = true);
        made
    }

    pub(super) fn register(&mut self, node: NodeId) -> Arg {
        self.register_as(node, bytes_of(self.graph.kind(node)))
    }

    pub(super) fn register_as(&mut self, node: NodeId, bytes: u8) -> Arg {
        Arg::Use { index: self.add_use(node, Need::Register), bytes }
    }

    /// A register, a spill slot, or a number's place after the code.
    pub(super) fn any(&mut self, node: NodeId) -> Arg {
        self.any_as(node, bytes_of(self.graph.kind(node)))
    }

    pub(super) fn any_as(&mut self, node: NodeId, bytes: u8) -> Arg {
        let needs_register =
            self.literal(self.source(node)).is_some_and(|literal| !matches!(literal, Literal::Bits(_)));
        Arg::Use { index: self.add_use(node, if needs_register { Need::Register } else { Need::Any }), bytes }
    }

    /// Like [`Matcher::any`], but a load is folded in.
    pub(super) fn readable(&mut self, node: NodeId) -> Arg {
        if self.is_foldable_load(node) { self.memory(node) } else { self.any(node) }
    }

    /// Like [`Matcher::readable`], for an operand that is not the last, as only that can name a place after the code.
    pub(super) fn readable_before_last(&mut self, node: NodeId) -> Arg {
        if self.literal(self.source(node)).is_some() { self.register(node) } else { self.readable(node) }
    }

    /// An integer, null or 32-bit relocated constant, as an immediate.
    pub(super) fn immediate(&self, node: NodeId) -> Option<Arg> {
        match self.literal(node).filter(|_| !self.graph.kind(node).is_float())? {
            Literal::Bits(bits) => i32::try_from(bits).ok().map(Arg::Immediate),
            Literal::Relocated(RelocationTarget::Object(_)) | Literal::Reserved(_) => None,
            Literal::Relocated(target) => Some(Arg::Relocated(target)),
        }
    }

    pub(super) fn small_integer(&self, node: NodeId) -> Option<i32> {
        i32::try_from(self.graph.integer(node)?).ok()
    }

    pub(super) fn has_one_use(&self, node: NodeId) -> bool {
        self.graph.uses(node).filter(|&edge| self.graph.role(edge) == Role::Value).nth(1).is_none()
    }

    /// Whether `node` has one use, and would run as often inside the current instruction as on its own.
    pub(super) fn is_foldable(&self, node: NodeId) -> bool {
        self.has_one_use(node) && self.stretches[node.index()].0 == self.stretches[self.node.index()].0
    }

    /// Whether `node` loads a whole value, which would be the same at the current instruction.
    pub(super) fn is_foldable_load(&self, node: NodeId) -> bool {
        let (Op::Load(access) | Op::Read(access)) = self.graph.op(node) else { return false };
        let is_unchanged =
            access.location == Location::Immutable || self.stretches[node.index()] == self.stretches[self.node.index()];
        // Memory outside the heap may be gone, and hosts can step over only a plain move that faults.
        let may_fault = access.location == Location::Raw
            && self
                .graph
                .input(node, slot::BASE)
                .get()
                .is_none_or(|base| self.graph.kind(base) == Kind::Long && self.graph.op(base) != Op::Thread);
        (access.kind.on_stack() == access.kind || access.lanes > 0)
            && !may_fault
            && access.kind != JavaKind::Void
            && !access.ordered
            && is_unchanged
            && self.is_foldable(node)
    }

    /// The address of a load or store.
    pub(super) fn memory(&mut self, node: NodeId) -> Arg {
        let graph = self.graph;
        let layout = graph.op(node).access().and_then(|access| access.layout).unwrap_or_default();
        let mut address =
            Address { base: AddressPart::None, index: AddressPart::None, shift: 0, offset: layout.offset };
        let mut displace = |by: Option<i64>, shift: u8| {
            let offset = by.and_then(|by| i32::try_from((i128::from(by) << shift) + i128::from(address.offset)).ok());
            offset.inspect(|&offset| address.offset = offset).is_some()
        };
        let index = graph.input(node, slot::INDEX).get().filter(|&index| !displace(graph.integer(index), layout.shift));
        let mut base = graph.input(node, slot::BASE).get().filter(|&base| !displace(graph.integer(base), 0));
        if let Some(sum) =
            base.filter(|&base| graph.op(base) == Op::Add && displace(graph.integer(graph.input(base, 1)), 0))
        {
            base = Some(graph.input(sum, 0));
        }

        if let Some(sum) = base.filter(|&base| index.is_none() && graph.op(base) == Op::Add && self.is_foldable(base)) {
            [address.base, address.index] = [0, 1].map(|slot| self.address_part(graph.input(sum, slot)));
            return Arg::Memory(address);
        }

        // A raw access may have null for its base, which the heap's base must not be added to.
        let is_object = |base: NodeId| graph.ty(base).as_reference().is_some_and(|ty| ty.nullness == Nullness::Never);
        let compression = self.machine.compression;
        match (base.map(|base| (base, self.undecoded(base))), compression) {
            (Some((base, narrow)), Some(compression))
                if narrow != self.source(base) && index.is_none() && is_object(base) =>
            {
                address.base = compression.base.map_or(AddressPart::None, AddressPart::Reserved);
                (address.index, address.shift) = (self.address_part(narrow), compression.shift);
            }
            (Some((base, _)), _) => address.base = self.address_part(base),
            (None, _) => {}
        }
        if let Some(index) = index {
            (address.index, address.shift) = (self.address_part(index), layout.shift);
        }
        Arg::Memory(address)
    }

    pub(super) fn address_part(&mut self, node: NodeId) -> AddressPart {
        if self.graph.op(node) == Op::Thread {
            return AddressPart::Reserved(self.machine.thread);
        }
        AddressPart::Use(self.add_use(self.zero_extended_int(node).unwrap_or(node), Need::Register))
    }

    /// The int whose register already holds the long `node`.
    pub(super) fn zero_extended_int(&self, node: NodeId) -> Option<NodeId> {
        let graph = self.graph;
        let is_masked = graph.op(node) == Op::And && graph.integer(graph.input(node, 1)) == Some(0xffff_ffff);
        let widened = if is_masked { graph.input(node, 0) } else { node };
        let int = (graph.op(widened) == Op::Convert(Kind::Long)).then(|| graph.input(widened, 0))?;
        graph.ty(int).as_int().filter(|ty| is_masked || ty.low() >= 0).map(|_| int)
    }
}
