//! Writes the machine code, and the data that goes with it.

mod arithmetic;
mod control;
mod debug;
mod intrinsics;
mod moves;
mod vectors;

use super::Origin;
use super::layout::Layout;
use super::lir::{AddressPart, Arg, Inst, Lir, Literal, VReg};
use super::regalloc::{Allocation, Assigned, Location, Step};
use crate::analysis::{BlockId, Cfg};
use crate::asm::{Assembler, Label, Operand, address, sized};
use crate::host::{CompiledMethod, FrameLayout, ImplicitCheck, Isa, Position, Reg, World};
use crate::ir::{Graph, NodeId};
use crate::lowering::{Exit, Lowering, MethodContext, Sequences};
use debug::DebugData;

const LOOP_ALIGNMENT: u32 = 32;

struct Emitter<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    lir: &'a Lir,
    layout: &'a Layout,
    sequences: &'a dyn Sequences,
    context: MethodContext<'a>,
    isa: Isa,
    asm: Assembler,
    labels: Vec<Label>,
    debug: DebugData<'a>,
    /// The pad of the calls whose exceptions leave the method.
    unwind_pad: Option<Label>,
    /// Each instruction that may fault, where it then goes on, and the trap there.
    faults: Vec<[Label; 3]>,
    /// Where the code of each node starts, with the first node of its block.
    origins: Vec<(Label, NodeId, NodeId)>,

    block: BlockId,
    /// The block that is laid out next.
    following: Option<BlockId>,
}

/// An instruction with its locations.
#[derive(Clone, Copy)]
struct Placed<'a> {
    inst: &'a Inst,
    at: Assigned<'a>,
}

impl Placed<'_> {
    fn result(&self) -> Reg {
        self.at.result.expect("an instruction with a result")
    }

    /// The value of an operand that is a use, and its location.
    fn used(&self, arg: usize) -> Option<(VReg, Location)> {
        let Arg::Use { index, .. } = self.inst.args[arg] else { return None };
        Some((self.inst.uses[usize::from(index)].value, self.at.uses[usize::from(index)]))
    }

    fn register(&self, arg: usize) -> Option<Reg> {
        self.used(arg)?.1.register()
    }
}

/// A register read at this width, or a slot.
fn stored_at(location: Location, bytes: u8) -> Operand {
    match location {
        Location::Register(register) => sized(register, bytes.into()).into(),
        Location::Stack(offset) => address(Reg::RSP, None, offset as i32).into(),
        Location::Literal => unreachable!("a literal is stored nowhere"),
    }
}

pub(super) fn emit(
    graph: &Graph,
    world: &World<'_>,
    lowering: &dyn Lowering,
    cfg: &Cfg,
    lir: &Lir,
    allocation: &Allocation,
) -> (CompiledMethod, Vec<Origin>) {
    let (machine, method) = (lowering.machine(), world.method(graph.request.method));
    let locks = graph.lock_slots;
    let lock_slots = allocation.stack_bytes + vectors::area_bytes(graph, lir);
    let size = (lock_slots + locks * machine.lock_slot_bytes + machine.frame_header_bytes).next_multiple_of(16);
    let frame = FrameLayout { size, lock_slots };
    let layout = Layout::new(cfg, lir, allocation);
    let mut asm = Assembler::new();
    asm.prefers_vex = lir.widest_slot() > 16;
    let mut emitter = Emitter {
        graph,
        cfg,
        lir,
        layout: &layout,
        sequences: lowering.sequences(),
        context: MethodContext { request: graph.request, method: &method, frame },
        labels: cfg.blocks().map(|_| asm.label()).collect(),
        isa: machine.isa,
        asm,
        debug: DebugData::new(graph, lir, allocation.stack_bytes),
        unwind_pad: None,
        faults: Vec::new(),
        origins: Vec::with_capacity(lir.insts.len()),
        block: BlockId::ENTRY,
        following: None,
    };
    emitter.emit_blocks(allocation);

    let Emitter { asm, debug, faults, origins, .. } = emitter;
    let code = asm.finish();
    let (safepoints, states) = debug.finish(&code);
    let implicit_check = |labels: [Label; 3]| {
        let [pc, target, trap] = labels.map(|label| code.offset(label));
        ImplicitCheck { pc, target, safepoint: safepoints.partition_point(|safepoint| safepoint.pc < trap) as u32 }
    };
    let mut origins: Vec<_> =
        origins.into_iter().map(|(label, node, block)| Origin { pc: code.offset(label), node, block }).collect();
    origins.sort_by_key(|origin| origin.pc);
    // Of those at one pc, only the last has code.
    origins.dedup_by(|later, kept| (later.pc == kept.pc).then(|| *kept = *later).is_some());
    let position = |origin: &Origin| origin.node.get().map_or(Position::default(), |node| graph.position_of(node));
    let mut positions: Vec<_> = origins.iter().map(|origin| (origin.pc, position(origin))).collect();
    positions.dedup_by_key(|&mut (_, position)| position);
    let method = CompiledMethod {
        request: graph.request,
        implicit_checks: faults.into_iter().map(implicit_check).collect(),
        code: code.code,
        instruction_bytes: code.instruction_bytes,
        frame,
        marks: code.marks,
        relocations: code.relocations,
        safepoints,
        states,
        positions,
        scopes: graph.scopes.clone(),
        assumptions: graph.assumptions.clone(),
    };
    (method, origins)
}

impl<'a> Emitter<'a> {
    fn emit_blocks(&mut self, allocation: &'a Allocation) {
        let (lir, layout) = (self.lir, self.layout);
        self.attribute(NodeId::START, NodeId::START, |this| this.sequences.prologue(&mut this.asm, &this.context));
        let with_copies = |&block: &BlockId| {
            let copies = layout.copies.get(&block).into_iter().flatten().map(|&copy| (copy, false));
            std::iter::once((block, true)).chain(copies)
        };
        let mut blocks = layout.order.iter().flat_map(with_copies).peekable();
        while let Some((block, is_original)) = blocks.next() {
            (self.block, self.following) = (block, blocks.peek().map(|&(next, _)| next));
            if is_original {
                if layout.is_loop_top[block.index()] {
                    self.asm.align(LOOP_ALIGNMENT, 0);
                }
                self.asm.bind(self.labels[block.index()]);
            }
            // Moves count as part of the instruction that they prepare.
            for steps in allocation.steps(block).split_inclusive(|step| matches!(step, Step::Inst(_))) {
                let node =
                    if let [.., Step::Inst(last)] = *steps { lir.insts[last].node } else { self.cfg[block].tail };
                self.attribute(node, self.cfg[block].head, |this| {
                    steps.iter().for_each(|&step| match step {
                        Step::Move(step) => this.move_value(step.value, step.from, step.to),
                        Step::Inst(at) => this.instruction(Placed { inst: &lir.insts[at], at: allocation.of(lir, at) }),
                    });
                });
            }
        }
        self.attribute(NodeId::NONE, NodeId::NONE, |this| {
            if let Some(pad) = this.unwind_pad {
                this.asm.bind(pad);
                this.sequences.epilogue(&mut this.asm, &this.context, Exit::Unwind);
            }
            this.sequences.finish(&mut this.asm, &this.context);
        });
    }

    /// Notes that what `emit` writes, in line and out of line, belongs to `node`.
    fn attribute(&mut self, node: NodeId, block: NodeId, emit: impl FnOnce(&mut Self)) {
        self.origins.push((self.asm.here(), node, block));
        emit(self);
        self.origins.extend(self.asm.take_out_of_line_start().map(|start| (start, node, block)));
    }

    fn operand(&mut self, placed: Placed<'_>, arg: usize) -> Operand {
        match placed.inst.args[arg] {
            Arg::Use { index, bytes } => match placed.at.uses[usize::from(index)] {
                at @ (Location::Register(_) | Location::Stack(_)) => stored_at(at, bytes),
                Location::Literal => {
                    match self.lir.values[placed.inst.uses[usize::from(index)].value.index()].literal {
                        Some(Literal::Bits(bits)) => Operand::Data(self.asm.constant(bits as u128, 8)),
                        _ => unreachable!("any other literal is given a register"),
                    }
                }
            },
            Arg::Immediate(value) => value.into(),
            Arg::Relocated(target) => Operand::Relocated(target),
            Arg::Memory(memory) => {
                let register = |part: AddressPart| match part {
                    AddressPart::None => None,
                    AddressPart::Use(index) => placed.at.uses[usize::from(index)].register(),
                    AddressPart::Reserved(register) => Some(register),
                };
                match (register(memory.base), register(memory.index)) {
                    (None, Some(only)) if memory.shift == 0 => address(only, None, memory.offset),
                    (base, index) => address(base, index.map(|index| (index, memory.shift)), memory.offset),
                }
                .into()
            }
            Arg::None => unreachable!("{:?} lacks an operand", placed.inst.form),
        }
    }

    /// Marks the next machine instruction as the one whose fault is a failed check, if there is such a check.
    fn may_fault_here(&mut self, placed: Placed<'a>) {
        if let Some(trap) = placed.inst.fault {
            let (here, (target, pc)) = (self.asm.here(), self.trap_exit(placed, trap));
            self.faults.push([here, target, pc]);
        }
    }
}
