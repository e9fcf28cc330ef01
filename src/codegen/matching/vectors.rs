//! The nodes that work on vectors.
//!
//! A mask is a vector between instructions. So that it mostly stays in a mask register with AVX-512, what makes it is
//! part of each instruction that uses it, as a comparison of scalars is.

use smallvec::SmallVec;

use super::Matcher;
use crate::codegen::lir::{Arg, Form, Literal, Need, VReg};
use crate::host::{Bailout, Isa};
use crate::ir::{Access, Conversion, Lanes, NodeId, Op, Part, VectorOp, slot};
use crate::vector::kernel::{self, General};
use crate::vector::lanewise::Value;
use crate::vector::masks::Mask;
use crate::vector::snippet::Outcome;
use crate::vector::writer::{Vector, Writer};
use crate::vector::{Scattered, Translated};

/// How many levels of masks one instruction takes in.
const MAX_DEPTH: u32 = 3;
const ADDRESS: kernel::Arg = kernel::Arg::Address(0);

/// The instruction being put together.
struct Draft<'m, 'a> {
    matcher: &'m mut Matcher<'a>,
    writer: Writer,
    /// By use: its vector, if it is in a vector register.
    inputs: SmallVec<Option<Vector>, 4>,
    address: Option<Arg>,
    /// How many levels of masks have been entered, and whether other instructions repeat them.
    depth: u32,
    is_repeated: bool,
}

impl Matcher<'_> {
    pub(super) fn own_vector(&mut self) -> Result<(), Bailout> {
        let result = self.graph.ty(self.node).kind().map(|_| self.value(self.node));
        self.vector(self.node, result)
    }

    /// The value that has the vector of a `VirtualLanes` in the state of the current instruction.
    pub(super) fn state_vector(&mut self, lanes: NodeId) -> VReg {
        let vector = self.graph.input(lanes, 0);
        if !self.repeats_mask(vector) {
            return self.value(vector);
        }
        let value = self.new_value(self.graph.kind(vector), None);
        self.repeated_masks.push((vector, value));
        value
    }

    /// Ends an instruction that does what `node` does, and defines `result`.
    pub(super) fn vector(&mut self, node: NodeId, result: Option<VReg>) -> Result<(), Bailout> {
        let (writer, is_repeated) = (Writer::new(self.machine.isa, 1, false), node != self.node);
        let mut draft = Draft { matcher: self, writer, inputs: SmallVec::new(), address: None, depth: 0, is_repeated };
        let outcome = draft.root(node);
        let Draft { writer, mut inputs, address, .. } = draft;
        inputs.resize(self.inst.uses.len(), None);
        let snippet = outcome.and_then(|outcome| writer.into_snippet(&inputs, outcome));
        let snippet = snippet.or(Err(Bailout::Unsupported("this operation on vectors")))?;
        snippet.late.iter().for_each(|&used| self.inst.uses[used].late = true);
        (self.inst.temporaries, self.inst.vector_temporaries) = (snippet.temporaries, snippet.vector_temporaries);
        (self.inst.reuses, self.inst.result) = (snippet.copies.unwrap_or(0) as u8, result);
        self.lir.snippets.push(snippet);
        self.finish(Form::Vector(self.lir.snippets.len() as u32 - 1), address.as_slice());
        Ok(())
    }

    /// Whether a mask is better made again than taken from a register.
    fn repeats_mask(&self, node: NodeId) -> bool {
        self.machine.isa == Isa::Avx512 && makes_mask(self.graph.op(node))
    }
}

fn makes_mask(op: Op) -> bool {
    match op {
        Op::Vector { op, .. } => op.result() == Part::Mask,
        _ => matches!(op, Op::VectorConvert { how: Conversion::Mask, .. }),
    }
}

impl Draft<'_, '_> {
    fn root(&mut self, node: NodeId) -> Translated<Outcome> {
        let graph = self.matcher.graph;
        let (value, lanes) = match graph.op(node) {
            Op::Vector { lanes, .. } | Op::VectorConvert { to: lanes, .. } => (self.compute(node)?, lanes),
            Op::Load(access) | Op::Read(access) => {
                return self.load(node, access.bytes(), 1).map(|vector| Outcome::Vector(vector, access.bytes()));
            }
            Op::Store(access) | Op::LoadLanes(access) | Op::StoreLanes(access) => return self.access(node, access),
            op => unreachable!("{op:?} has no vectors"),
        };
        let vector = match value {
            Value::Vector(vector) => vector,
            Value::Mask(mask) => self.writer.lanes_of(mask, lanes.size())?,
            _ => return Ok(Outcome::Scratch),
        };
        Ok(Outcome::Vector(vector, graph.kind(node).slot_bytes()))
    }

    fn compute(&mut self, node: NodeId) -> Translated<Value> {
        let graph = self.matcher.graph;
        let mut inputs = SmallVec::<_, 3>::from(graph.inputs(node));
        let (op, lanes) = match graph.op(node) {
            Op::Vector { op, lanes } => (op, lanes),
            Op::VectorConvert { from, how: Conversion::Mask, .. } => {
                self.writer.set_lanes(from.count);
                return self.mask(inputs[0], from.size()).map(Value::Mask);
            }
            Op::VectorConvert { from, to, how } => {
                let x = self.vector(inputs[0], from.size());
                return self.writer.convert_lanes(x?, from, to, how).map(Value::Vector);
            }
            op => unreachable!("{op:?} computes no vector"),
        };
        // Only the second operand of an instruction can be memory.
        if op.commutes() && self.folds_load(inputs[0]) {
            inputs.swap(0, 1);
        }
        self.writer.set_lanes(lanes.count);
        if let Some(masked) = (op == VectorOp::Blend).then(|| self.masked_arithmetic(node, lanes)).flatten() {
            return masked.map(Value::Vector);
        }
        let mut values = SmallVec::<_, 3>::new();
        for (place, (&part, &input)) in op.inputs().iter().zip(&inputs).enumerate() {
            let is_counts =
                matches!(graph.op(input), Op::Vector { op: VectorOp::Broadcast, lanes: own } if own == lanes);
            let scalar = if part == Part::Counts && is_counts { graph.input(input, 0) } else { input };
            values.push(match (part, self.matcher.literal(scalar)) {
                (_, Some(Literal::Bits(bits))) => Value::Constant(bits as u64),
                (Part::Mask, _) => Value::Mask(self.mask(input, lanes.size())?),
                (Part::Scalar, _) if lanes.size() >= 4 && self.folds_load(input) => {
                    Value::Vector(self.vector(input, lanes.size())?)
                }
                (Part::Scalar | Part::Bits, _) if !graph.kind(input).is_float() => Value::General(self.general(input)),
                _ if inputs.len() > 1 && place != 1 => Value::Vector(self.in_register(input, lanes.size())),
                _ => Value::Vector(self.vector(input, lanes.size())?),
            });
        }
        self.writer.lanewise(op, lanes, &values)
    }

    /// With mask registers, a blend of a result with another vector is part of the instruction that gives that result.
    fn masked_arithmetic(&mut self, blend: NodeId, lanes: Lanes) -> Option<Translated> {
        let (graph, size) = (self.matcher.graph, lanes.size());
        let &[mask, chosen, other] = graph.inputs(blend) else { return None };
        let Op::Vector { op, lanes: own } = graph.op(chosen) else { return None };
        (own == lanes && self.writer.can_mask(op, lanes) && self.matcher.is_foldable(chosen)).then_some(())?;
        let mut write = || {
            let (mask, other) = (self.mask(mask, size)?, self.in_register(other, size));
            let mask = self.writer.plain(mask, size)?;
            let Value::Vector(result) = self.compute(chosen)? else { unreachable!("{op:?} gives a vector") };
            self.writer.mask_last_step(result, mask, other)
        };
        Some(write())
    }

    fn mask(&mut self, node: NodeId, size: u32) -> Translated<Mask> {
        let (matcher, was_repeated) = (&*self.matcher, self.is_repeated);
        let is_own = makes_mask(matcher.graph.op(node)) && matcher.is_foldable(node) && !was_repeated;
        let has_lanes = matches!(matcher.graph.op(node), Op::Vector { lanes, .. } | Op::VectorConvert { to: lanes, .. }
            if (lanes.size(), lanes.count.into()) == (size, self.writer.lanes));
        if !(has_lanes && self.depth < MAX_DEPTH && (is_own || matcher.repeats_mask(node))) {
            let lanes = self.in_register(node, size);
            return self.writer.mask_of_lanes(lanes);
        }
        (self.depth, self.is_repeated) = (self.depth + 1, !is_own);
        let Value::Mask(mask) = self.compute(node)? else { unreachable!("{node:?} makes no mask") };
        (self.depth, self.is_repeated) = (self.depth - 1, was_repeated);
        Ok(mask)
    }

    fn folds_load(&self, node: NodeId) -> bool {
        self.address.is_none() && !self.is_repeated && self.matcher.is_foldable_load(node)
    }

    fn vector(&mut self, node: NodeId, size: u32) -> Translated {
        match self.matcher.graph.op(node) {
            Op::Load(access) | Op::Read(access) if self.folds_load(node) => self.load(node, access.bytes(), size),
            _ => Ok(self.in_register(node, size)),
        }
    }

    fn load(&mut self, node: NodeId, bytes: u32, size: u32) -> Translated {
        self.address = Some(self.matcher.memory(node));
        self.writer.load(ADDRESS, bytes, size)
    }

    fn in_register(&mut self, mut node: NodeId, size: u32) -> Vector {
        // The first lanes of a vector are in its own register.
        while let Op::VectorConvert { from, to, .. } = self.matcher.graph.op(node)
            && from.element == to.element
            && to.count < from.count
        {
            node = self.matcher.graph.input(node, 0);
        }
        let value = self.matcher.value(node);
        let mut known = self.matcher.inst.uses.iter().zip(&self.inputs);
        if let Some(vector) = known.find_map(|(used, vector)| vector.filter(|_| used.value == value)) {
            return Vector { size, ..vector };
        }
        self.inputs.resize(self.matcher.add_use(node, Need::Register).into(), None);
        let vector = self.writer.fresh(size);
        self.inputs.push(Some(vector));
        vector
    }

    fn general(&mut self, node: NodeId) -> General {
        General::Input(self.matcher.add_use(node, Need::Register).into())
    }

    /// A store, or a load of some lanes.
    fn access(&mut self, node: NodeId, access: Access) -> Translated<Outcome> {
        let (graph, size) = (self.matcher.graph, access.kind.bytes(0));
        self.writer.set_lanes(access.lanes);
        let index = graph.input(node, slot::INDEX).get().filter(|&index| graph.kind(index).is_vector());
        let scattered = index.zip(access.layout).map(|(index, layout)| Scattered {
            base: self.general(graph.input(node, slot::BASE)),
            indices: self.in_register(index, 4),
            shift: layout.shift,
            offset: layout.offset,
        });
        self.address = scattered.is_none().then(|| self.matcher.memory(node));
        // A load that is folded in would need an address of its own.
        self.is_repeated = true;
        let stored = graph.inputs(node).get(slot::STORED).map(|&stored| self.in_register(stored, size));
        let mask = (graph.op(node) != Op::Store(access)).then(|| self.mask(graph.input(node, slot::MASK), size));
        let writer = &mut self.writer;
        match (mask.transpose()?, stored, scattered) {
            (Some(mask), None, Some(from)) => return writer.gather(mask, from, size).map(|it| Outcome::Vector(it, 0)),
            (Some(mask), None, None) => return writer.load_lanes(mask, size).map(|it| Outcome::Vector(it, 0)),
            (Some(mask), Some(x), Some(to)) => writer.scatter(mask, to, x),
            (Some(mask), Some(x), None) => writer.store_lanes(mask, x),
            (None, x, _) => writer.store(ADDRESS, x.expect("a value to store")),
        }
        .map(|()| Outcome::Nothing)
    }
}
