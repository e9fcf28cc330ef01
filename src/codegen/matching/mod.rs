//! Instruction selection.
//!
//! The schedule is walked backwards, and a node becomes an instruction only if a later one has asked for its value. So
//! whatever all of its users have folded into themselves, such as an address, a load or a comparison, costs nothing.

mod arithmetic;
mod calls;
mod conditions;
mod intrinsics;
mod memory;
mod operands;
mod vectors;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lir::{Arg, Block, Form, Inst, Lir, Literal, Need, Phi, State, VReg, Value};
use crate::analysis::{BlockId, Cfg, Schedule};
use crate::host::{
    ArgumentPlace, Bailout, CallingConvention, Compression, Constant, Kind, Machine, Reg, RegSet, RelocationTarget,
};
use crate::ir::{Fence, Flags, Graph, NodeId, Op};
use crate::lowering::Exit;

struct Matcher<'a> {
    graph: &'a Graph,
    machine: &'a Machine,
    /// Whether a compressed reference is the address itself, so that one register serves as both.
    is_compression_free: bool,
    parameter_kinds: &'a [Kind],
    lir: Lir,
    /// By node, and by whether they may have sums.
    states: FxHashMap<(NodeId, bool), u32>,
    /// For each node, the block it is in and a number that changes with each block and each write.
    stretches: Vec<(BlockId, u32)>,
    /// The node being matched, and the instruction being put together for it.
    node: NodeId,
    inst: Inst,
    /// The masks that its state has, and that are made again just before it, each with its value.
    repeated_masks: Vec<(NodeId, VReg)>,
}

pub(super) fn select(
    graph: &Graph,
    cfg: &Cfg,
    schedule: &Schedule,
    machine: &Machine,
    parameter_kinds: &[Kind],
) -> Result<Lir, Bailout> {
    let mut matcher = Matcher {
        graph,
        machine,
        parameter_kinds,
        is_compression_free: machine.compression == Some(Compression { base: None, shift: 0 }),
        lir: Lir {
            value_of: vec![None; graph.capacity()],
            state_value_of: vec![None; graph.capacity()],
            insts: Vec::with_capacity(2 * cfg.chain().len()),
            ..Lir::default()
        },
        states: FxHashMap::default(),
        stretches: stretches(graph, cfg, schedule),
        node: NodeId::START,
        inst: blank(),
        repeated_masks: Vec::new(),
    };
    matcher.lir.blocks.resize(cfg.blocks().len(), Block::default());
    for block in cfg.blocks().rev() {
        if graph.op(cfg[block].head).is_merge() {
            matcher.lir.blocks[block.index()].phis = matcher.phis(schedule.nodes(block));
        }
    }
    for block in cfg.blocks().rev() {
        let start = matcher.lir.insts.len();
        let tail = graph.op(cfg[block].tail);
        if !tail.is(Flags::BRANCHES) && !tail.is(Flags::EXITS) {
            matcher.node = cfg[block].tail;
            matcher.finish(Form::Jump, &[]);
        }
        for &node in schedule.nodes(block).iter().rev() {
            matcher.node = node;
            matcher.match_node(node)?;
            while let Some((mask, value)) = matcher.repeated_masks.pop() {
                matcher.vector(mask, Some(value))?;
            }
        }
        if block == BlockId::ENTRY {
            matcher.receive_parameters();
        }
        matcher.lir.blocks[block.index()].insts = start..matcher.lir.insts.len();
    }

    let mut lir = matcher.lir;
    lir.insts.reverse();
    let count = lir.insts.len();
    lir.blocks.iter_mut().for_each(|block| block.insts = count - block.insts.end..count - block.insts.start);
    Ok(lir)
}

fn stretches(graph: &Graph, cfg: &Cfg, schedule: &Schedule) -> Vec<(BlockId, u32)> {
    let mut stretches = vec![(BlockId::ENTRY, 0); graph.capacity()];
    let mut number = 0;
    for block in cfg.blocks() {
        number += 1;
        for &node in schedule.nodes(block) {
            stretches[node.index()] = (block, number);
            let op = graph.op(node);
            let only_reads = matches!(op, Op::Guard { .. } | Op::Fresh | Op::AddressOf)
                || matches!(op, Op::Load(access) if !access.ordered);
            number += u32::from(op.is(Flags::FIXED) && !only_reads);
        }
    }
    stretches
}

fn blank() -> Inst {
    Inst {
        form: Form::Jump,
        args: [Arg::None; 4],
        uses: SmallVec::new(),
        result: None,
        result_register: None,
        reuses: 0,
        temporaries: 0,
        vector_temporaries: 0,
        spills_vectors: false,
        clobbers: RegSet::EMPTY,
        state: None,
        check: None,
        fault: None,
        node: NodeId::START,
    }
}

impl Matcher<'_> {
    fn match_node(&mut self, node: NodeId) -> Result<(), Bailout> {
        let graph = self.graph;
        let (op, inputs) = (graph.op(node), graph.inputs(node));
        let is_optional = match op {
            Op::Load(access) => !access.ordered,
            Op::AddressOf | Op::ObjectAt | Op::Fresh | Op::Returned | Op::Thrown => true,
            _ => !op.is(Flags::FIXED),
        };
        if is_optional && self.lir.value_of[node.index()].is_none() || self.source(node) != node {
            return Ok(());
        }
        match op {
            Op::Start | Op::Region | Op::Loop | Op::IfTrue | Op::IfFalse | Op::Case(_) | Op::Fence(Fence::Compiler) => {
            }
            Op::Phi(_) | Op::Parameter { .. } | Op::Thread | Op::Const(_) | Op::NarrowConst(_) | Op::ClassConst(_) => {}
            Op::Returned | Op::Thrown => {
                self.define_in(CallingConvention::result(graph.kind(node)), Form::Receive, &[])
            }
            Op::AddressOf | Op::ObjectAt => {
                let source = self.any(inputs[1]);
                self.define(Form::Copy, &[source]);
            }

            Op::If(_) => self.branch(inputs[1]),
            Op::Guard { trap, expect } => self.guard(trap, inputs[2], expect),
            Op::Cmp(_) | Op::AddOverflows | Op::SubOverflows | Op::MulOverflows => self.set(node),
            Op::Select => self.select(inputs[0], inputs[1], inputs[2]),
            Op::Min | Op::Max => self.extreme(op == Op::Max, inputs[0], inputs[1]),
            Op::Switch(table) => {
                let key = self.late(|this| this.register(inputs[1]));
                self.inst.temporaries = 2;
                self.finish(Form::Switch(table), &[key]);
            }
            Op::Deoptimize(trap) => self.finish_with_state(Form::Trap(trap), &[]),
            Op::Poll => {
                self.inst.clobbers = self.machine.poll_clobbers;
                self.finish_with_state(Form::Poll, &[]);
            }
            Op::Return | Op::Unwind => {
                if let Some(value) = inputs[1].get() {
                    self.add_use(value, Need::Fixed(CallingConvention::result(graph.kind(value))));
                }
                self.inst.spills_vectors = graph.has_vectors;
                self.finish(Form::Leave(if op == Op::Return { Exit::Return } else { Exit::Unwind }), &[]);
            }

            Op::Call(call) => self.call_java(Form::CallJava(call)),
            Op::Invoke(call) => self.call_java(Form::Invoke(call)),
            Op::CallHelper(helper) => self.call_helper(helper, &inputs[2..]),
            Op::PureCall(helper) => self.call_helper(helper, inputs),
            Op::Sequence(sequence) => self.sequence(sequence, &inputs[1..]),
            Op::PureSequence(sequence) => self.sequence(sequence, inputs),

            Op::Vector { .. } | Op::VectorConvert { .. } | Op::LoadLanes(_) | Op::StoreLanes(_) => self.own_vector()?,
            Op::Load(access) | Op::Read(access) | Op::Store(access) if access.lanes > 0 && access.layout.is_some() => {
                self.own_vector()?
            }
            Op::Load(access) | Op::Read(access) if access.layout.is_some() => self.load(access),
            Op::Store(access) if access.layout.is_some() => self.store(access),
            Op::Fence(Fence::StoreLoad) => self.finish(Form::StoreLoadFence, &[]),
            Op::Encode | Op::Decode => self.convert_reference(op == Op::Encode, inputs[0])?,
            Op::ReverseBytes | Op::CompressBits | Op::ExpandBits => self.intrinsic(op, inputs)?,
            Op::UnsignedMulHigh | Op::UnsignedDiv | Op::UnsignedRem => self.intrinsic(op, inputs)?,
            Op::Fma | Op::Round(_) | Op::FloatMin | Op::FloatMax => self.intrinsic(op, inputs)?,
            _ => self.arithmetic(op, inputs)?,
        }
        Ok(())
    }

    fn phis(&mut self, nodes: &[NodeId]) -> Vec<Phi> {
        let graph = self.graph;
        let phis = nodes[1..].iter().take_while(|&&node| matches!(graph.op(node), Op::Phi(_)));
        phis.map(|&phi| Phi {
            result: self.value(phi),
            inputs: graph.inputs(phi)[1..].iter().map(|&input| self.value(input)).collect(),
        })
        .collect()
    }

    /// Arguments in registers are taken first, before anything can be given those registers.
    fn receive_parameters(&mut self) {
        let (graph, machine) = (self.graph, self.machine);
        let places: Vec<_> = machine.java.places(self.parameter_kinds.iter().copied()).collect();
        let mut parameters: Vec<_> = graph
            .users(NodeId::START)
            .filter_map(|node| match graph.op(node) {
                Op::Parameter { index, .. } if self.lir.value_of[node.index()].is_some() => {
                    Some((node, places[index as usize]))
                }
                _ => None,
            })
            .collect();
        parameters.sort_by_key(|&(_, place)| matches!(place, ArgumentPlace::Register(_)));
        for (node, place) in parameters {
            self.node = node;
            match place {
                ArgumentPlace::Register(register) => self.define_in(register, Form::Receive, &[]),
                ArgumentPlace::Stack(word) => self.define(Form::ReceiveFromStack(word), &[]),
            }
        }
    }

    /// The node that really computes the value of `node`.
    fn source(&self, mut node: NodeId) -> NodeId {
        loop {
            node = match self.graph.op(node) {
                Op::Cast | Op::Fresh => self.graph.input(node, 1),
                Op::Encode | Op::Decode if self.is_compression_free => self.graph.input(node, 0),
                _ => return node,
            };
        }
    }

    /// Asks for the value of `node`.
    fn value(&mut self, node: NodeId) -> VReg {
        let node = self.source(node);
        if let Some(value) = self.lir.value_of[node.index()] {
            return value;
        }
        let literal = self.literal(node);
        let kind = match self.graph.kind(node) {
            Kind::Narrow if self.is_compression_free && literal.is_none() => Kind::Ref,
            kind => kind,
        };
        let value = self.new_value(kind, literal);
        *self.lir.value_of[node.index()].insert(value)
    }

    fn new_value(&mut self, kind: Kind, literal: Option<Literal>) -> VReg {
        self.lir.values.push(Value { kind, literal });
        VReg(self.lir.values.len() as u32 - 1)
    }

    fn literal(&self, node: NodeId) -> Option<Literal> {
        Some(match self.graph.op(node) {
            Op::Const(Constant::Int(value)) => Literal::Bits(value.into()),
            Op::Const(Constant::Long(value)) => Literal::Bits(value),
            Op::Const(Constant::Float(bits)) => Literal::Bits((bits as i32).into()),
            Op::Const(Constant::Double(bits)) => Literal::Bits(bits as i64),
            Op::Const(Constant::Null) | Op::NarrowConst(None) => Literal::Bits(0),
            Op::Const(Constant::Object(object)) => Literal::Relocated(RelocationTarget::Object(object)),
            Op::NarrowConst(Some(object)) => Literal::Relocated(RelocationTarget::NarrowObject(object)),
            Op::Thread => Literal::Reserved(self.machine.thread),
            Op::ClassConst(class) => Literal::Relocated(RelocationTarget::Class(class)),
            _ => return None,
        })
    }

    /// The compressed form of a reference if it has one, for a use that can do without decoding it.
    fn undecoded(&self, node: NodeId) -> NodeId {
        let node = self.source(node);
        if self.graph.op(node) == Op::Decode { self.source(self.graph.input(node, 0)) } else { node }
    }

    fn state(&mut self, node: NodeId, is_for_guard: bool) -> u32 {
        if let Some(&state) = self.states.get(&(node, is_for_guard)).or(self.states.get(&(node, false))) {
            return state;
        }
        let graph = self.graph;
        let (mut values, mut counted) = (Vec::new(), SmallVec::<NodeId, 2>::new());
        let mut vectors = Vec::new();
        for part in graph.parts_of(node) {
            if let Op::VirtualLanes { .. } = graph.op(part) {
                vectors.push((part, self.state_vector(part)));
                continue;
            }
            for input in graph.inputs(part).iter().filter_map(|input| input.get()) {
                match graph.op(input) {
                    Op::Add if is_for_guard && self.as_step(input).is_some() => counted.push(input),
                    op if op.is(Flags::VIRTUAL) || op.is_constant() => {}
                    _ => values.extend(self.state_value(input)),
                }
            }
        }
        counted.sort_unstable();
        counted.dedup();
        let mut sums = SmallVec::new();
        for input in counted {
            let (phi, step) = self.as_step(input).expect("a step");
            // The trap adds in place, so nothing else may need the phi.
            match Some(self.value(phi)).filter(|phi| !values.contains(phi)) {
                Some(phi) => {
                    values.push(phi);
                    sums.push((input, phi, step));
                }
                None => values.extend(self.state_value(input)),
            }
        }
        values.extend(vectors.iter().map(|&(_, value)| value));
        values.sort_unstable();
        values.dedup();
        let index = self.lir.states.len() as u32;
        if self.repeated_masks.is_empty() {
            self.states.insert((node, !sums.is_empty()), index);
        }
        self.lir.states.push(State { node, values, sums, vectors });
        index
    }

    /// Asks for the value that stands for `node` in states, and gives that unless it is a literal.
    fn state_value(&mut self, node: NodeId) -> Option<VReg> {
        let value = self.value(self.undecoded(node));
        self.lir.state_value_of[node.index()] = Some(value);
        (!self.lir.is_literal(value)).then_some(value)
    }

    /// A sum as a loop's phi and a constant, if no later instruction needs it.
    fn as_step(&self, sum: NodeId) -> Option<(NodeId, i32)> {
        let (phi, step) = (self.graph.input(sum, 0), self.small_integer(self.graph.input(sum, 1))?);
        (self.graph.is_loop_phi(phi) && self.lir.value_of[sum.index()].is_none()).then_some((phi, step))
    }

    /// Ends the instruction being put together.
    fn finish(&mut self, form: Form, args: &[Arg]) {
        let mut inst = std::mem::replace(&mut self.inst, blank());
        inst.args[..args.len()].copy_from_slice(args);
        self.lir.insts.push(Inst { form, node: self.node, ..inst });
    }

    fn finish_with_state(&mut self, form: Form, args: &[Arg]) {
        self.inst.state =
            self.graph.state_of(self.node).map(|state| self.state(state, matches!(form, Form::TrapIf(..))));
        let has_vectors = self.inst.state.is_some_and(|state| !self.lir.states[state as usize].vectors.is_empty());
        self.inst.spills_vectors = self.graph.has_vectors && (has_vectors || !matches!(form, Form::TrapIf(..)));
        self.finish(form, args);
    }

    /// Ends an instruction that computes the node.
    fn define(&mut self, form: Form, args: &[Arg]) {
        self.inst.result = Some(self.value(self.node));
        self.finish(form, args);
    }

    fn define_in(&mut self, register: Reg, form: Form, args: &[Arg]) {
        self.inst.result_register = Some(register);
        self.define(form, args);
    }
}
