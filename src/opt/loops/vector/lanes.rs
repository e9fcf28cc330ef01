//! Translates the nodes of one round into steps that do several rounds at once.

use rustc_hash::FxHashMap;

use super::codes::{self, widened};
use super::kernel::{Arg, Kernel, Step, Vector};
use super::shape::{Reduction, Shape, Stream};
use crate::asm::Code::{self, *};
use crate::host::{Constant, JavaKind, Kind};
use crate::ir::{Cond, Graph, NodeId, Op, slot};

/// The general registers that inputs may take, and how deep an expression may be.
const MAX_GENERAL_INPUTS: usize = 9;
const MAX_DEPTH: u32 = 64;
/// Streams whose indices differ by less than this share an address.
const MAX_DISPLACEMENT: i64 = 1 << 20;

const NO_INSTRUCTION: &str = "an operation has no vector instruction";
pub(super) const TOO_WIDE: &str = "its values do not fit the lanes";

/// An input of the kernel, after the number of rounds.
#[derive(Clone, PartialEq)]
pub(super) enum Input {
    Value(NodeId),
    /// The counter in the first round.
    Start,
    /// The address of a stream in the first round.
    Address(Stream),
}

pub(super) type Translated<T = Vector> = Result<T, &'static str>;

pub(super) struct Lanes<'a> {
    graph: &'a Graph,
    shape: &'a Shape<'a>,
    kernel: Kernel,
    inputs: Vec<Input>,
    vectors: FxHashMap<NodeId, Vector>,
    count: usize,
    /// What ends each round.
    advances: Vec<Step>,
}

fn step<const N: usize>(code: Code, is_wide: bool, args: [Arg; N]) -> Step {
    Step { code: if is_wide { widened(code) } else { code }, args: args.into_iter().collect() }
}

fn narrow(vector: Vector) -> Arg {
    Arg::Vector(Vector { is_wide: false, ..vector })
}

impl<'a> Lanes<'a> {
    /// A kernel for the loop's stores and at most one of its reductions.
    pub fn translate(
        graph: &'a Graph,
        shape: &'a Shape<'a>,
        reduction: Option<&Reduction>,
        lanes: u32,
    ) -> Translated<(Kernel, Vec<Input>)> {
        let kernel = Kernel { lanes, writes: shape.written, ..Kernel::default() };
        let mut this = Self {
            graph,
            shape,
            kernel,
            inputs: Vec::new(),
            vectors: FxHashMap::default(),
            count: 0,
            advances: Vec::new(),
        };
        for (place, &store) in shape.stores.iter().enumerate() {
            this.vector(graph.input(store, slot::STORED), MAX_DEPTH)?;
            // What reads memory as it is before this store has to come first.
            for &(read, _) in &shape.accesses {
                let is_written = matches!(graph.op(read), Op::Read(access) if Some(access.location) == shape.written);
                if is_written && !shape.stores[place..].contains(&graph.input(read, 0)) {
                    this.vector(read, MAX_DEPTH)?;
                }
            }
            this.store(store)?;
        }
        reduction.map(|reduction| this.reduce(reduction)).transpose()?;
        let Self { mut kernel, inputs, count, advances, .. } = this;
        kernel.body.extend(advances);
        let floats =
            inputs.iter().filter(|input| matches!(input, Input::Value(node) if graph.kind(*node).is_float())).count();
        let fits = inputs.len() - floats < MAX_GENERAL_INPUTS && kernel.assign_registers(count, floats);
        if fits { Ok((kernel, inputs)) } else { Err("it needs too many registers") }
    }

    fn new_vector(&mut self, kind: Kind) -> Translated {
        let bytes = self.kernel.lanes * if kind.is_wide() { 8 } else { 4 };
        self.count += 1;
        match bytes {
            _ if kind.is_reference() => Err("it works on references"),
            ..=32 => Ok(Vector { number: self.count - 1, is_wide: bytes == 32 }),
            _ => Err(TOO_WIDE),
        }
    }

    fn input(&mut self, input: Input) -> usize {
        1 + self.inputs.iter().position(|known| *known == input).unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        })
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> Translated {
        let vector = self.new_vector(kind)?;
        self.kernel.before.push(step(
            codes::broadcast(kind),
            vector.is_wide,
            [vector.into(), Arg::Data(bits.into(), 8)],
        ));
        Ok(vector)
    }

    fn broadcast(&mut self, input: Input, kind: Kind) -> Translated {
        let vector = self.new_vector(kind)?;
        let mut source = Arg::Input(self.input(input), if kind.is_wide() { 8 } else { 4 });
        if !kind.is_float() {
            let code = if kind.is_wide() { VEX_Vmovq_xmm_rm64 } else { VEX_Vmovd_xmm_rm32 };
            self.kernel.before.push(step(code, false, [narrow(vector), source]));
            source = narrow(vector);
        }
        self.kernel.before.push(step(codes::broadcast(kind), vector.is_wide, [vector.into(), source]));
        Ok(vector)
    }

    /// A step of the body whose result is of the width of `x`.
    fn apply(&mut self, code: Code, x: Vector, y: impl std::convert::Into<Arg>) -> Vector {
        let result = Vector { number: self.count, ..x };
        self.count += 1;
        self.kernel.body.push(step(code, x.is_wide, [result.into(), x.into(), y.into()]));
        result
    }

    fn binary(&mut self, op: Op, kind: Kind, x: Vector, y: Vector) -> Translated {
        let code = codes::binary(op, kind).ok_or(NO_INSTRUCTION)?;
        Ok(if op == Op::Cmp(Cond::Lt) { self.apply(code, y, x) } else { self.apply(code, x, y) })
    }

    fn shift(&mut self, op: Op, kind: Kind, x: Vector, count: i64) -> Translated {
        let count = count & if kind.is_wide() { 63 } else { 31 };
        Ok(self.apply(codes::shift(op, kind).ok_or(NO_INSTRUCTION)?[0], x, Arg::Immediate(count as i32)))
    }

    fn elements(&mut self, access: NodeId) -> Arg {
        let stream = self.shape.stream_of(access);
        let distance = |input: &Input| match input {
            Input::Address(other) => stream.distance_from(other).filter(|distance| distance.abs() < MAX_DISPLACEMENT),
            _ => None,
        };
        let shared = self.inputs.iter().enumerate().find_map(|(place, input)| Some((place + 1, distance(input)?)));
        let (input, distance) = shared.unwrap_or_else(|| (self.input(Input::Address(stream.clone())), 0));
        Arg::Elements(input, stream.shift(), (distance << stream.shift()) as i32)
    }

    fn vector(&mut self, node: NodeId, depth: u32) -> Translated {
        let (graph, depth) = (self.graph, depth.checked_sub(1).ok_or("its expressions are too deep")?);
        let node = graph.uncast(node);
        if let Some(&known) = self.vectors.get(&node) {
            return Ok(known);
        }
        let (op, kind) = (graph.op(node), graph.kind(node));
        let vector = match op {
            Op::Const(Constant::Int(value)) => self.constant(kind, value.cast_unsigned().into()),
            Op::Const(Constant::Long(value)) => self.constant(kind, value.cast_unsigned()),
            Op::Const(Constant::Float(bits)) => self.constant(kind, bits.into()),
            Op::Const(Constant::Double(bits)) => self.constant(kind, bits),
            _ if self.shape.the_loop.is_invariant(graph, node) => self.broadcast(Input::Value(node), kind),
            _ if node == self.shape.counter.phi => self.counter(),
            Op::Phi(_) => Err("a round needs a value from the one before"),
            Op::Read(access) => {
                let (vector, elements) = (self.new_vector(kind)?, self.elements(node));
                self.kernel.body.push(step(codes::load(access.kind), vector.is_wide, [vector.into(), elements]));
                Ok(vector)
            }
            _ => self.computed(node, depth),
        }?;
        Ok(*self.vectors.entry(node).or_insert(vector))
    }

    fn counter(&mut self) -> Translated {
        let (vector, steps) = (self.broadcast(Input::Start, Kind::Int)?, self.new_vector(Kind::Int)?);
        let add = |other: Vector| {
            step(VEX_Vpaddd_xmm_xmm_xmmm128, vector.is_wide, [vector.into(), vector.into(), other.into()])
        };
        let rising = Arg::Data(0x0706_0504_0302_0100, 8);
        self.kernel.before.extend([step(VEX_Vpmovzxbd_xmm_xmmm32, steps.is_wide, [steps.into(), rising]), add(steps)]);
        let stride = self.constant(Kind::Int, self.kernel.lanes.into())?;
        self.advances.push(add(stride));
        Ok(vector)
    }

    /// All bits of a lane where a comparison of values of the width of `kind` holds.
    fn mask(&mut self, condition: NodeId, kind: Kind, depth: u32) -> Translated {
        let (op @ Op::Cmp(_), &[x, y]) = (self.graph.op(condition), self.graph.inputs(condition)) else {
            return Err(NO_INSTRUCTION);
        };
        if self.graph.kind(x) != kind {
            return Err(NO_INSTRUCTION);
        }
        let (x, y) = (self.vector(x, depth)?, self.vector(y, depth)?);
        self.binary(op, kind, x, y)
    }

    fn computed(&mut self, node: NodeId, depth: u32) -> Translated {
        let (graph, op, kind) = (self.graph, self.graph.op(node), self.graph.kind(node));
        let sign = if kind.is_wide() { 1 << 63 } else { 1 << 31 };
        match (op, graph.inputs(node)) {
            (Op::Cmp(_), _) => self.mask(node, Kind::Int, depth).and_then(|mask| self.shift(Op::Ushr, kind, mask, 31)),
            (Op::Select, &[condition, x, y]) => {
                let (mask, x, y) = (self.mask(condition, kind, depth)?, self.vector(x, depth)?, self.vector(y, depth)?);
                let difference = self.binary(Op::Xor, kind, x, y)?;
                let chosen = self.binary(Op::And, kind, difference, mask)?;
                self.binary(Op::Xor, kind, chosen, y)
            }
            (Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft, &[x, count]) => {
                let x = self.vector(x, depth)?;
                match (op, graph.integer(count)) {
                    (Op::RotateLeft, Some(count)) => {
                        let (up, down) = (self.shift(Op::Shl, kind, x, count)?, self.shift(Op::Ushr, kind, x, -count)?);
                        self.binary(Op::Or, kind, up, down)
                    }
                    (_, Some(count)) => self.shift(op, kind, x, count),
                    (_, None) => {
                        let code = codes::shift(op, kind).filter(|_| kind == Kind::Int).ok_or(NO_INSTRUCTION)?[1];
                        let (count, bits) = (self.vector(count, depth)?, self.constant(kind, 31)?);
                        let count = self.binary(Op::And, kind, count, bits)?;
                        Ok(self.apply(code, x, count))
                    }
                }
            }
            (Op::SignExtend(to), &[x]) => {
                let (x, unused) = (self.vector(x, depth)?, if to == JavaKind::Byte { 24 } else { 16 });
                self.shift(Op::Shl, kind, x, unused).and_then(|x| self.shift(Op::Shr, kind, x, unused))
            }
            (Op::FloatNeg | Op::Abs, &[x]) if kind.is_float() => {
                let (op, bits) = if op == Op::Abs { (Op::And, sign - 1) } else { (Op::Xor, sign) };
                let (x, bits) = (self.vector(x, depth)?, self.constant(kind, bits)?);
                self.binary(op, kind, x, bits)
            }
            (Op::Reinterpret, &[x]) => self.vector(x, depth),
            (Op::Convert(Kind::Int), &[x]) if graph.kind(x) == Kind::Long => {
                let x = self.vector(x, depth)?;
                let (pairs, result) =
                    (self.apply(VEX_Vpshufd_xmm_xmmm128_imm8, x, Arg::Immediate(8)), self.new_vector(kind)?);
                let whole = Vector { is_wide: true, ..result };
                self.kernel.body.push(step(
                    VEX_Vpermq_ymm_ymmm256_imm8,
                    false,
                    [whole.into(), pairs.into(), Arg::Immediate(8)],
                ));
                Ok(result)
            }
            (_, &[x]) => {
                let code = codes::unary(op, graph.kind(x)).ok_or(NO_INSTRUCTION)?;
                let (x, result) = (self.vector(x, depth)?, self.new_vector(kind)?);
                self.kernel.body.push(step(code, x.is_wide || result.is_wide, [result.into(), x.into()]));
                Ok(result)
            }
            (_, &[x, y]) if codes::binary(op, kind).is_some() => {
                let (x, y) = (self.vector(x, depth)?, self.vector(y, depth)?);
                self.binary(op, kind, x, y)
            }
            _ => Err(NO_INSTRUCTION),
        }
    }

    fn upper_half(&mut self, vector: Vector) -> (Vector, Step) {
        let half = Vector { number: self.count, is_wide: false };
        self.count += 1;
        (half, step(VEX_Vextracti128_xmmm128_ymm_imm8, false, [half.into(), vector.into(), Arg::Immediate(1)]))
    }

    fn store(&mut self, store: NodeId) -> Translated<()> {
        let mut value = self.vector(self.graph.input(store, slot::STORED), MAX_DEPTH)?;
        let (elements, shift) = (self.elements(store), self.shape.stream_of(store).shift());
        if shift < 2 {
            // Each half gathers the low parts of its lanes, and then the halves are put side by side.
            let (gather, join) = match shift {
                0 => (0x0c08_0400, VEX_Vpunpckldq_xmm_xmm_xmmm128),
                _ => (0x0d0c_0908_0504_0100, VEX_Vpunpcklqdq_xmm_xmm_xmmm128),
            };
            let order = self.new_vector(Kind::Int)?;
            self.kernel.before.push(step(
                codes::broadcast(Kind::Long),
                order.is_wide,
                [order.into(), Arg::Data(gather, 8)],
            ));
            value = self.apply(VEX_Vpshufb_xmm_xmm_xmmm128, value, order);
            if value.is_wide {
                let (upper, extract) = self.upper_half(value);
                self.kernel.body.push(extract);
                value = self.apply(join, Vector { is_wide: false, ..value }, upper);
            }
        }
        let code = match self.kernel.lanes << shift {
            4 => VEX_Vmovd_rm32_xmm,
            8 => VEX_Vmovq_xmmm64_xmm,
            _ => VEX_Vmovdqu_xmmm128_xmm,
        };
        self.kernel.body.push(step(code, value.is_wide, [elements, value.into()]));
        Ok(())
    }

    /// Each lane gathers its own rounds, and the lanes are combined at the end.
    fn reduce(&mut self, reduction: &Reduction) -> Translated<()> {
        let kind = self.graph.kind(reduction.phi);
        let identity = match reduction.op {
            Op::And => u64::MAX,
            Op::Min => i32::MAX as u64,
            Op::Max => 1 << 31,
            _ => 0,
        };
        let (total, combine) =
            (self.constant(kind, identity)?, codes::binary(reduction.op, kind).ok_or(NO_INSTRUCTION)?);
        for &(op, term) in &reduction.terms {
            let (code, term) = (codes::binary(op, kind).ok_or(NO_INSTRUCTION)?, self.vector(term, MAX_DEPTH)?);
            self.kernel.body.push(step(code, total.is_wide, [total.into(), total.into(), term.into()]));
        }
        let (other, extract) = self.upper_half(total);
        let shuffle = |order: i32| {
            step(VEX_Vpshufd_xmm_xmmm128_imm8, false, [other.into(), narrow(total), Arg::Immediate(order)])
        };
        let halvings =
            [total.is_wide.then_some(extract), Some(shuffle(0x4e)), (!kind.is_wide()).then(|| shuffle(0xb1))];
        for halving in halvings.into_iter().flatten() {
            self.kernel.after.extend([halving, step(combine, false, [narrow(total), narrow(total), other.into()])]);
        }
        let (code, bytes) = if kind.is_wide() { (VEX_Vmovq_rm64_xmm, 8) } else { (VEX_Vmovd_rm32_xmm, 4) };
        self.kernel.after.push(step(code, false, [Arg::Result(bytes), narrow(total)]));
        self.kernel.result = Some(kind);
        Ok(())
    }
}
