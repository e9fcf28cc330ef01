//! Bytecode to graph.
//!
//! Blocks are parsed in reverse postorder, and only once a path reaches them, so what lies only behind a trap or a
//! constant test costs nothing. Small methods are inlined as they are met, and the others by an [`Inliner`].

mod arithmetic;
mod branches;
mod calls;
mod checks;
mod entry;
mod flow;
mod frame;
mod handles;
mod inlining;
mod intrinsics;
mod merges;
mod monitors;
mod objects;
mod policy;
mod priority;
mod receivers;
mod switches;

use std::rc::Rc;

use bitvec::prelude::BitVec;
use smallvec::SmallVec;

pub use entry::parse;
pub use priority::Inliner;

use crate::bytecode::Instruction;
use crate::host::{Action, Bailout, Code, Constant, JavaKind, Kind, MethodId, MethodInfo, Position, Reason, Resume};
use crate::ir::{Builder, NodeId, Op, StateView, Type};
use crate::lowering::Lowering;
use crate::report::Report;
use flow::Flow;
use frame::Frame;

/// The most nodes that parsing makes.
pub const MAX_NODES: usize = 1_000_000;

/// The most frame slots that parsing copies, into states and along edges. Each copy has all of a method's locals.
pub const MAX_FRAME_SLOTS: usize = 1 << 25;

fn check_frame_slots(count: usize) -> Result<(), Bailout> {
    if count > MAX_FRAME_SLOTS { Err(Bailout::Limit { what: "frame slots", limit: MAX_FRAME_SLOTS }) } else { Ok(()) }
}

/// Why parsing does not go on along a path.
enum Stop {
    /// The path has ended, or has been handed to other blocks.
    Ended,
    Bailout(Bailout),
}

impl From<Bailout> for Stop {
    fn from(bailout: Bailout) -> Self {
        Self::Bailout(bailout)
    }
}

type Step<T = ()> = Result<T, Stop>;

/// The outcome of one of several paths: only a bail-out concerns the others.
fn on_its_own(step: Step) -> Result<(), Bailout> {
    if let Err(Stop::Bailout(bailout)) = step { Err(bailout) } else { Ok(()) }
}

/// A path into a block.
struct Edge {
    control: NodeId,
    frame: Frame,
    frequency: f64,
}

/// A path that carries a result or an exception.
#[derive(Clone, Copy)]
struct Outcome {
    control: NodeId,
    value: NodeId,
}

type Outcomes = SmallVec<Outcome, 2>;

/// What the parsers of a method and of those inlined in it share.
struct Shared<'a> {
    lowering: &'a dyn Lowering,
    report: &'a mut Report,
    keeps_dead_locals: bool,
    inliner: &'a mut Inliner,
    /// The bytes of the compiled method's own code that have been parsed.
    covered: BitVec,
}

impl<'a> Shared<'a> {
    fn new(lowering: &'a dyn Lowering, report: &'a mut Report, inliner: &'a mut Inliner) -> Self {
        Self { lowering, report, keeps_dead_locals: lowering.keeps_dead_locals(), inliner, covered: BitVec::new() }
    }
}

/// What an inlined method needs to know of its callers.
#[derive(Clone, Copy)]
struct Callers {
    state: NodeId,
    depth: u32,
    locks: u32,
    /// Whether an exception out of the method would meet a handler or a lock.
    intercept_exceptions: bool,
    /// How often the method is entered for each run of the compiled code.
    frequency: f64,
}

/// Parses one method, or one inlined call.
struct Parser<'p, 'a> {
    b: &'p mut Builder<'a>,
    shared: &'p mut Shared<'a>,
    method: MethodId,
    info: &'p MethodInfo,
    code: &'p Code,
    flow: &'p Flow,
    scope: u32,
    callers: Callers,
    /// Whether the method has a profile that can be trusted.
    is_mature: bool,
    /// The instructions that are left to the interpreter, by rising bci.
    declined: Option<Rc<Vec<u32>>>,

    block: usize,
    /// Those of the block: the index of the class caught, and the block of the handler.
    handlers: &'p [(u16, u32)],
    bci: u32,
    next_bci: u32,
    frame: Frame,
    frequency: f64,
    /// The paths into each block. Once a loop header is parsed, they are its back edges.
    incoming: Vec<SmallVec<Edge, 1>>,
    returns: Outcomes,
    throws: Outcomes,
}

impl<'p> Parser<'p, '_> {
    /// Parses from the entry, which has the current control and frame, and fills `returns` and `throws`.
    fn parse_blocks(&mut self) -> Result<(), Bailout> {
        let flow = self.flow;
        self.incoming.resize_with(flow.blocks.len(), SmallVec::new);
        self.go_to_block(flow.order[0]);
        let (mut loops, mut instructions, mut deaths) = (Vec::new(), Vec::new(), Vec::new());
        for &index in &flow.order {
            let edges = std::mem::take(&mut self.incoming[index]);
            if edges.is_empty() {
                continue;
            }
            let block = &flow.blocks[index];
            (self.block, self.handlers) = (index, &block.block.handlers);
            self.move_to(block.block.start, block.block.start);
            instructions.clear();
            instructions.extend(block.block.instructions(self.code));
            flow.liveness.deaths(&flow.sources[block.source], &instructions, &mut deaths);

            // Each path returns on its own, so that a caller can branch on each result.
            if matches!(instructions[..], [(_, Instruction::Return(_), _)]) {
                for edge in edges {
                    self.take(edge);
                    on_its_own(self.parse_instructions(&instructions, &deaths))?;
                }
                continue;
            }
            self.merge_edges(edges);
            if let Some(writes) = &block.loop_writes {
                loops.push(self.open_loop(writes));
            }
            on_its_own(self.parse_instructions(&instructions, &deaths))?;
        }
        loops.into_iter().for_each(|open| self.close_loop(open));
        Ok(())
    }

    fn parse_instructions(&mut self, instructions: &[(u32, Instruction<'_>, u32)], deaths: &[bool]) -> Step {
        for (&(bci, instruction, next_bci), &local_dies) in instructions.iter().zip(deaths) {
            if self.b.graph.capacity() > MAX_NODES {
                return Err(Bailout::Limit { what: "nodes", limit: MAX_NODES }.into());
            }
            check_frame_slots(self.shared.inliner.copied_slots)?;
            self.move_to(bci, next_bci);
            if self.declined.as_ref().is_some_and(|declined| declined.binary_search(&bci).is_ok()) {
                self.deoptimize(Reason::Declined, Action::None)?
            }
            self.parse_instruction(instruction)?;
            if local_dies
                && !self.shared.keeps_dead_locals
                && let Some(local) = instruction.writes().or(instruction.reads().map(|(local, _)| local))
            {
                self.frame.locals[local] = NodeId::NONE;
            }
        }
        self.go_to(self.next_bci)
    }

    fn parse_instruction(&mut self, instruction: Instruction<'_>) -> Step {
        use Instruction as I;
        match instruction {
            I::Nop => {}
            I::Null => self.push_constant(Constant::Null),
            I::Int(value) => self.push_constant(Constant::Int(value)),
            I::Long(value) => self.push_constant(Constant::Long(value)),
            I::Float(value) => self.push_constant(Constant::Float(value.to_bits())),
            I::Double(value) => self.push_constant(Constant::Double(value.to_bits())),
            I::Constant { index, two_slots } => {
                let constant = self.resolved(self.b.world.pool_constant(self.method, index))?;
                if two_slots != (constant.kind().slots() == 2) {
                    let fault = format!("{} @{} cannot load {constant:?}, by its size", self.info.name, self.bci);
                    return Err(Bailout::InconsistentHost(fault).into());
                }
                self.push_constant(constant);
            }
            I::Load(kind, local) => {
                let value = self.local(local)?;
                self.frame.push(kind, value);
            }
            I::Store(kind, local) => self.store_local(kind, local.into()),
            I::Increment { local, by } => {
                let value = self.local(local)?;
                self.frame.locals[usize::from(local)] = self.b.with_constant(Op::Add, value, by.into());
            }
            I::Pop(slots) => self.frame.stack.truncate(self.frame.stack.len() - usize::from(slots)),
            I::Dup { slots, under } => self.frame.duplicate(slots.into(), under.into()),
            I::Swap => {
                let top = self.frame.stack.len() - 1;
                self.frame.stack.swap(top - 1, top);
            }

            I::Binary(operation, kind) => self.binary(operation, kind)?,
            I::Negate(kind) => self.negate(kind),
            I::Convert { from, to } => self.convert(from, to),
            I::Compare { kind, nan_is_greater } => self.three_way_compare(kind, nan_is_greater)?,

            I::If { test, kind, with_zero, target } => self.compare_and_branch(test, kind, with_zero, target)?,
            I::Goto(target) => self.go_to(target)?,
            I::Switch(switch) => self.switch(&switch)?,
            I::Jsr(target) => {
                self.push_constant(Constant::Int(self.next_bci as i32));
                self.go_to(target)?;
            }
            I::Ret(local) => self.return_from_subroutine(local)?,
            I::Return(kind) => {
                let value = self.frame.pop(kind);
                let value = self.b.narrowed(value, self.info.signature.result);
                self.returns.push(self.outcome(value));
                return Err(Stop::Ended);
            }
            I::Throw => {
                let exception = self.null_checked(self.frame.peek(JavaKind::Reference, 0))?;
                self.leave_watched_exception()?;
                self.throw(exception)?;
            }
            I::Invoke(..) => self.invoke()?,

            I::GetStatic(_) | I::GetField(_) => self.get_field()?,
            I::PutStatic(_) | I::PutField(_) => self.put_field()?,
            I::ArrayLoad(kind) => self.load_element(kind)?,
            I::ArrayStore(kind) => self.store_element(kind)?,
            I::ArrayLength => {
                let array = self.null_checked(self.frame.peek(JavaKind::Reference, 0))?;
                let length = self.b.pure(Op::ArrayLength, &[array]);
                self.replace_operands(1, JavaKind::Int, length);
            }
            I::New(index) => self.new_object(index)?,
            I::NewPrimitiveArray(kind) => self.new_array(self.b.world.primitive_array_class(kind))?,
            I::NewReferenceArray(index) => {
                let world = self.b.world;
                self.new_array(
                    world.pool_class(self.method, index).and_then(|class| world.reference_array_class(class)),
                )?;
            }
            I::NewMultiArray { index, dimensions } => self.new_multi_array(index, dimensions.into())?,
            I::CheckCast(index) => self.check_cast(index)?,
            I::InstanceOf(index) => self.instance_of(index)?,
            I::MonitorEnter => self.monitor_enter()?,
            I::MonitorExit => self.monitor_exit()?,
        }
        Ok(())
    }

    /// Makes this the current instruction, and counts its bytes as parsed.
    fn move_to(&mut self, bci: u32, next_bci: u32) {
        (self.bci, self.next_bci) = (bci, next_bci);
        self.b.graph.position = Position { scope: self.scope, bci };
        self.shared.report.parsed_bytes += u64::from(next_bci - bci);
        if self.scope == 0 {
            self.shared.covered[bci as usize..next_bci as usize].fill(true);
        }
    }

    fn local(&self, local: u16) -> Step<NodeId> {
        let unset = || Bailout::MalformedBytecode(format!("local {local} is not set at bci {}", self.bci));
        Ok(self.frame.locals[usize::from(local)].get().ok_or_else(unset)?)
    }

    /// A store also ends any long or double that it overlaps.
    fn store_local(&mut self, kind: JavaKind, local: usize) {
        let (value, graph) = (self.frame.pop(kind), &*self.b.graph);
        let is_wide =
            |node: NodeId| node.get().is_some_and(|node| matches!(graph.kind(node), Kind::Long | Kind::Double));
        let first = local - usize::from(local > 0 && is_wide(self.frame.locals[local - 1]));
        self.frame.locals[first..local + kind.slots()].fill(NodeId::NONE);
        self.frame.locals[local] = value;
    }

    fn push_constant(&mut self, constant: Constant) {
        let node = self.b.constant(constant);
        self.frame.push(constant.kind(), node);
    }

    /// Pops `slots` slots and pushes the result. Operands stay until their checks are done, for the states there.
    fn replace_operands(&mut self, slots: usize, kind: JavaKind, result: NodeId) {
        self.frame.stack.truncate(self.frame.stack.len() - slots);
        self.frame.push(kind, result);
    }

    fn outcome(&self, value: NodeId) -> Outcome {
        Outcome { control: self.b.control, value }
    }

    /// The state of the current frame.
    fn state(&mut self, bci: u32, resume: Resume) -> NodeId {
        self.shared.inliner.copied_slots += self.frame.size();
        let Frame { locals, stack, locks } = &self.frame;
        let view = StateView { method: self.method, bci, resume, caller: self.callers.state, locals, stack, locks };
        let (op, inputs) = view.to_node();
        self.b.graph.add(op, &inputs, Type::Void)
    }

    /// The state once the current instruction is done.
    fn state_after(&mut self) -> NodeId {
        self.state(self.next_bci, Resume::Execute)
    }

    /// How many locks the compiled code holds here.
    fn lock_depth(&self) -> u32 {
        self.callers.locks + self.frame.locks.len() as u32
    }

    /// A parser of `info`'s code that is at its start, with an empty frame.
    fn new<'a>(
        b: &'p mut Builder<'a>,
        shared: &'p mut Shared<'a>,
        info: &'p MethodInfo,
        flow: &'p Flow,
        scope: u32,
        callers: Callers,
    ) -> Parser<'p, 'a> {
        let method = b.graph.scopes[scope as usize].method;
        let bci = flow.sources[flow.entry_source()].start;
        b.graph.position = Position { scope, bci };
        Parser {
            is_mature: b.world.is_mature(method),
            declined: b.world.declined(method),
            b,
            shared,
            method,
            info,
            code: info.code.as_ref().expect("a method with a flow has code"),
            flow,
            scope,
            callers,
            block: flow.order[0],
            handlers: &[],
            bci,
            next_bci: bci,
            frame: Frame::default(),
            frequency: callers.frequency,
            incoming: Vec::new(),
            returns: Outcomes::new(),
            throws: Outcomes::new(),
        }
    }
}
