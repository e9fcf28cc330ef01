//! Translates the values of one round into vectors for several.
//!
//! An integer is computed in lanes as small as its users allow: many ops need only the low bytes of their operands for
//! those of their result, and the others get lanes that the types of their operands fit.

use std::ops::Range;

use super::super::Test;
use super::rounds::{Input, Rounds};
use super::shape::CARRIED;
use crate::analysis::BlockId;
use crate::asm::iced_x86::Mnemonic::{Vpmuldq, Vpmuludq};
use crate::host::{Constant, Kind};
use crate::ir::{Cond, NodeId, Op};
use crate::vector::Translated;
use crate::vector::kernel::{Arg, General};
use crate::vector::masks::Mask;
use crate::vector::writer::NO_INSTRUCTION;

const MAX_DEPTH: u32 = 64;

pub(super) fn size_of(kind: Kind) -> u32 {
    if kind.is_wide() { 8 } else { 4 }
}

impl Rounds<'_> {
    /// A value in lanes of its own size.
    pub fn whole(&mut self, node: NodeId) -> Translated {
        self.vector(node, size_of(self.graph.kind(node)))
    }

    /// The low `size` bytes of a value.
    pub fn vector(&mut self, node: NodeId, size: u32) -> Translated {
        let node = self.graph.uncast(node);
        if let Some(&known) = self.vectors.get(&(node, size)) {
            return Ok(known);
        } else if self.depth == MAX_DEPTH {
            return Err("its expressions are too deep");
        } else if self.graph.kind(node).is_reference() {
            return Err("it works on references");
        }
        self.depth += 1;
        let vector = self.translate(node, size);
        self.depth -= 1;
        let vector = self.writer.resize(vector?, size, true)?;
        Ok(*self.vectors.entry((node, size)).or_insert(vector))
    }

    /// The same, in lanes of that size or larger ones.
    fn translate(&mut self, node: NodeId, size: u32) -> Translated {
        let (graph, the_loop) = (self.graph, self.shape.the_loop);
        let (op, inputs, kind) = (graph.op(node), graph.inputs(node), graph.kind(node));
        match (op, inputs) {
            (Op::Const(Constant::Float(bits)), _) => self.writer.constant(size, bits.into()),
            (Op::Const(Constant::Double(bits)), _) => self.writer.constant(size, bits),
            _ if let Some(value) = graph.integer(node) => self.writer.constant(size, value as u64),
            _ if the_loop.is_invariant(graph, node) => self.invariant(Input::Value(node), size),
            (Op::Phi(_), _) if the_loop.is_own_phi(graph, node) => self.carried(node, size),
            (Op::Phi(_), [merge, values @ ..]) => self.merged(the_loop.cfg.block_of(*merge), values, size),
            (Op::Load(_), _) => {
                let elements = self.load(node)?;
                self.writer.resize(elements, size, graph.ty(node).as_int().is_none_or(|ty| ty.low() < 0))
            }
            (Op::Select, &[condition, x, y]) => {
                let (mask, x, y) = (self.mask(condition)?, self.vector(x, size)?, self.vector(y, size)?);
                self.writer.select(mask, x, y)
            }
            (Op::Cmp(_), _) => {
                let (mask, one, zero) =
                    (self.mask(node)?, self.writer.constant(size, 1)?, self.writer.constant(size, 0)?);
                self.writer.select(mask, one, zero)
            }
            (Op::Reinterpret, &[x]) => self.whole(x),
            (Op::Convert(to), &[x]) if to.is_float() || graph.kind(x).is_float() => {
                self.whole(x).and_then(|whole| self.writer.convert(whole, graph.kind(x), to))
            }
            (Op::Div | Op::Rem | Op::UnsignedDiv | Op::UnsignedRem, _) => Err("it divides integers"),
            _ if kind.is_float() => {
                let operands = inputs.iter().map(|&input| self.whole(input)).collect::<Translated<Vec<_>>>()?;
                operands.first().ok_or(NO_INSTRUCTION).and_then(|_| self.writer.float_op(op, &operands))
            }
            (_, &[x]) => self.unary(op, x, size),
            (Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft, &[x, count]) => self.shift(op, x, count, size),
            (_, &[x, y]) => self.binary(op, x, y, size),
            _ => Err(NO_INSTRUCTION),
        }
    }

    /// Whether an integer is in `range`. A lane's partial result need not be of the type of the whole.
    fn is_within(&self, node: NodeId, range: Range<i64>) -> bool {
        let ty = self.graph.ty(node).as_int().filter(|_| !self.shape.partial_results.contains(&node));
        ty.is_some_and(|ty| range.contains(&ty.low()) && range.contains(&ty.high()))
    }

    /// The smallest lanes, of `least` bytes or more, that have all of each of these integers, and whether with a sign.
    fn fit(&self, nodes: &[NodeId], least: u32) -> (u32, bool) {
        let full = size_of(self.graph.kind(nodes[0]));
        let fits = |&(size, is_signed): &(u32, bool)| {
            let (low, count) = (if is_signed { -1 << (8 * size - 1) } else { 0 }, 1 << (8 * size));
            nodes.iter().all(|&node| self.is_within(node, low..low + count))
        };
        let sizes = [1, 2, 4].into_iter().filter(|size| (least.max(self.shape.narrowest)..full).contains(size));
        sizes.flat_map(|size| [(size, true), (size, false)]).find(fits).unwrap_or((full, true))
    }

    /// An integer that is known to be its low `from` bytes, widened.
    fn widened(&mut self, node: NodeId, from: u32, size: u32, is_signed: bool) -> Translated {
        self.vector(node, from.min(size)).and_then(|low| self.writer.resize(low, size, is_signed))
    }

    /// An int in lanes of any size.
    fn extended(&mut self, int: NodeId, size: u32) -> Translated {
        if size <= 4 {
            return self.vector(int, size);
        }
        let (from, is_signed) = self.fit(&[int], 1);
        self.widened(int, from, size, is_signed)
    }

    fn unary(&mut self, op: Op, x: NodeId, size: u32) -> Translated {
        match op {
            Op::Convert(Kind::Long) => self.extended(x, size),
            Op::Convert(_) => self.vector(x, size),
            Op::SignExtend(kind) => self.widened(x, kind.bytes(0), size, true),
            Op::Abs => match self.fit(&[x], size) {
                (size, true) => self.vector(x, size).and_then(|x| self.writer.integer_unary(op, x)),
                (size, false) => self.vector(x, size),
            },
            _ => self.whole(x).and_then(|x| self.writer.integer_unary(op, x)),
        }
    }

    fn shift(&mut self, op: Op, x: NodeId, count: NodeId, size: u32) -> Translated {
        let full = size_of(self.graph.kind(x));
        let Some(count) = self.graph.integer(count).map(|count| count as u32 % (8 * full)) else {
            let (x, count) = (self.whole(x)?, self.extended(count, full)?);
            return self.writer.shift_lanes(op, x, count);
        };
        // The result may need no bit past some byte, and then it does not matter what is shifted in.
        let needed = (size + count.div_ceil(8)).next_power_of_two();
        let (op, size) = match (op, self.fit(&[x], size)) {
            (Op::RotateLeft, _) => return self.whole(x).and_then(|x| self.writer.rotate(x, count)),
            (Op::Shl, _) => (op, size),
            (_, (fit, _)) if needed <= fit && needed < full => (Op::Ushr, needed),
            (_, (fit, false)) => (Op::Ushr, fit),
            (Op::Shr, (fit, true)) => (op, fit),
            _ if self.graph.ty(x).as_int().is_some_and(|ty| ty.low() >= 0) => (op, self.fit(&[x], size).0),
            _ => (op, full),
        };
        self.vector(x, size).and_then(|x| self.writer.shift(op, x, count))
    }

    fn binary(&mut self, op: Op, x: NodeId, y: NodeId, size: u32) -> Translated {
        let graph = self.graph;
        let is_within = |node: NodeId, low: i64| self.is_within(node, low..low + (1 << 32));
        let (size, is_signed) = match op {
            Op::And
                if let Op::Load(access) = graph.op(graph.uncast(x))
                    && let bytes @ ..8 = access.kind.bytes(0)
                    && graph.integer(y) == Some((1 << (8 * bytes)) - 1) =>
            {
                return self.widened(x, bytes, size, false);
            }
            Op::Mul
                if size == 8
                    && let Some(low) =
                        [-1 << 31, 0].into_iter().find(|&low| is_within(x, low) && is_within(y, low)) =>
            {
                let (x, y) = (self.whole(x)?, self.whole(y)?);
                return self.writer.binary(if low < 0 { Vpmuldq } else { Vpmuludq }, x, y);
            }
            Op::Mul
                if size == 8
                    && let Some(factor) = graph.integer(y) =>
            {
                return self.whole(x).and_then(|x| self.writer.multiply_long(x, factor as u64));
            }
            Op::Min | Op::Max | Op::MinL | Op::MaxL => self.fit(&[x, y], size),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => (size, true),
            _ => return Err(NO_INSTRUCTION),
        };
        let (x, y) = (self.vector(x, size)?, self.vector(y, size)?);
        self.writer.integer_binary(op, x, y, is_signed)
    }

    fn invariant(&mut self, input: Input, size: u32) -> Translated {
        let is_float = matches!(input, Input::Value(node) if self.graph.kind(node).is_float());
        let place = self.input(input);
        if let Some(&known) = self.invariants.get(&(place, size)) {
            return Ok(known);
        }
        let vector = self.writer.in_setup(|writer| match is_float {
            true => writer.spread(Arg::Float(place), size),
            false => writer.broadcast(General::Input(place), size),
        })?;
        Ok(*self.invariants.entry((place, size)).or_insert(vector))
    }

    /// A phi of the loop: a lane's partial result, or the values of an induction variable.
    fn carried(&mut self, phi: NodeId, size: u32) -> Translated {
        if let Some(&(_, total)) = self.totals.iter().find(|(reduction, _)| reduction.phi == phi) {
            return Ok(total);
        }
        let induction = self.shape.inductions.iter().find(|induction| induction.phi == phi).ok_or(CARRIED)?;
        let stride = induction.constant_stride(self.graph).ok_or("its stride is not a constant")? as u64;
        let first = self.invariant(Input::Start(phi), size)?;
        if !self.counters.iter().any(|&(counter, _)| counter == first) {
            self.counters.push((first, stride));
        }
        let (last, is_descending) = (self.writer.lanes - 1, self.shape.is_descending());
        let steps = self
            .writer
            .numbered(size, |lane| stride.wrapping_mul((if is_descending { last - lane } else { lane }).into()))?;
        self.writer.integer_binary(Op::Add, first, steps, true)
    }

    /// The phi of `values` at a merge within the round.
    fn merged(&mut self, merge: BlockId, values: &[NodeId], size: u32) -> Translated {
        let paths = &self.shape.the_loop.cfg[merge].predecessors;
        values.iter().zip(paths).skip(1).try_fold(self.vector(values[0], size)?, |others, (&value, &path)| {
            let value = self.vector(value, size)?;
            self.reaches(path)?.map_or(Ok(value), |mask| self.writer.select(mask, value, others))
        })
    }

    fn mask(&mut self, condition: NodeId) -> Translated<Mask> {
        if let Some(&known) = self.masks.get(&condition) {
            return Ok(known);
        }
        let graph = self.graph;
        let mask = match (graph.op(condition), graph.inputs(condition)) {
            (Op::Cmp(cond), &[x, y]) if graph.kind(x).is_float() => {
                let (x, y) = (self.whole(x)?, self.whole(y)?);
                self.writer.compare_floats(cond, x, y)?
            }
            (Op::Cmp(cond), &[x, y]) if !graph.kind(x).is_reference() => {
                let (size, is_signed) = self.fit(&[x, y], 1);
                let (x, y) = (self.vector(x, size)?, self.vector(y, size)?);
                self.writer.compare_integers(if cond == Cond::Lt && !is_signed { Cond::Below } else { cond }, x, y)?
            }
            (Op::Cmp(_), _) if !self.shape.the_loop.is_invariant(graph, condition) => {
                return Err("it works on references");
            }
            _ => {
                let (size, _) = self.fit(&[condition], 1);
                let (value, zero) = (self.vector(condition, size)?, self.writer.constant(size, 0)?);
                !self.writer.compare_integers(Cond::Eq, value, zero)?
            }
        };
        Ok(*self.masks.entry(condition).or_insert(mask))
    }

    /// The lanes that get to `block` and pass `test` there.
    pub fn passing(&mut self, block: BlockId, test: Test) -> Translated<Mask> {
        let holds = self.mask(test.condition)?;
        let passes = if test.truth { holds } else { !holds };
        self.reaches(block)?.map_or(Ok(passes), |reaches| self.writer.both(reaches, passes))
    }

    /// The lanes that get to `block`, or `None` for all. Those that have left the loop may or may not be among them.
    pub fn reaches(&mut self, block: BlockId) -> Translated<Option<Mask>> {
        let (the_loop, cfg) = (self.shape.the_loop, self.shape.the_loop.cfg);
        let head = cfg[block].head;
        if the_loop.always_passes(block) {
            return Ok(None);
        } else if let Some(&known) = self.masks.get(&head) {
            return Ok(Some(known));
        }
        let mut union = None;
        for &path in &cfg[block].predecessors {
            let lanes = match Test::passed_at(self.graph, head) {
                Some(test) => self.passing(path, test)?,
                None => self.reaches(path)?.ok_or(NO_INSTRUCTION)?,
            };
            union = Some(union.map_or(Ok(lanes), |others| self.writer.either(others, lanes))?);
        }
        Ok(union.inspect(|&mask| _ = self.masks.insert(head, mask)))
    }
}
