//! The back end: matches the scheduled graph to x86-64 instructions, allocates registers, lays out blocks and emits.

mod emit;
mod implicit;
mod layout;
mod lir;
mod masks;
mod matching;
mod regalloc;

use std::sync::Arc;

use fastrand::Rng;

use crate::analysis::{Cfg, Schedule};
use crate::host::{Bailout, CompiledMethod, Isa, Kind, Machine, Reg, RegSet, World};
use crate::ir::{Graph, NodeId};
use crate::lowering::Lowering;
use lir::{Inst, Lir, Need, VReg};
use regalloc::Allocation;

/// The register that moves and a few instructions use for themselves.
const SCRATCH: Reg = Reg::SCRATCH;

/// The registers that can hold values.
fn allocatable(machine: &Machine, lir: &Lir) -> RegSet {
    let has_upper = machine.isa == Isa::Avx512 && !lir.snippets.is_empty();
    let vectors = if has_upper { RegSet::VECTOR } else { RegSet::VECTOR - RegSet::UPPER_VECTOR };
    let heap_base = machine.compression.and_then(|compression| compression.base);
    (RegSet::GENERAL | vectors)
        - RegSet::of(&[Reg::RSP, SCRATCH, machine.thread])
        - RegSet::of(heap_base.as_slice())
        - machine.reserved
}

/// Some of `registers`, but as many as any one instruction can need.
fn few_of(registers: RegSet, lir: &Lir, mut random: Rng) -> RegSet {
    let mut kept = RegSet::EMPTY;
    for class in [RegSet::GENERAL, RegSet::VECTOR - RegSet::UPPER_VECTOR] {
        let needs = |inst: &Inst| {
            let is_of_class = |value: VReg| RegSet::holding(lir.kind(value)) & class == class;
            let operands = inst.uses.iter().filter(|used| matches!(used.need, Need::Register | Need::Any));
            let result = inst.result.filter(|_| inst.result_register.is_none());
            let own = operands.map(|used| used.value).chain(result).filter(|&value| is_of_class(value)).count();
            let own = own + usize::from(inst.temporaries.max(inst.vector_temporaries));
            if own == 0 { 0 } else { own + (inst.clobbers & class).size() }
        };
        let mut members: Vec<_> = (registers & class).iter().collect();
        random.shuffle(&mut members);
        members.truncate(lir.insts.iter().map(needs).max().unwrap_or(0).max(1) + random.usize(..8));
        kept = kept | RegSet::of(&members);
    }
    kept
}

/// What the code from `pc` up to the next origin was made for. Both nodes are absent for code that all blocks share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub pc: u32,
    pub node: NodeId,
    /// The first node of the block.
    #[cfg_attr(not(feature = "inspect"), expect(dead_code))]
    pub block: NodeId,
}

/// What the steps of the back end hand on. Each panics unless those before it have run on the graph as it is.
#[derive(Default)]
pub(crate) struct Backend {
    scheduled: Option<(Arc<Cfg>, Schedule)>,
    lir: Option<Lir>,
    allocation: Option<Allocation>,
    /// By rising pc.
    pub origins: Vec<Origin>,
}

impl Backend {
    pub fn has_begun(&self) -> bool {
        self.scheduled.is_some()
    }

    pub fn schedule(&mut self, graph: &mut Graph) {
        let cfg = Cfg::of(graph);
        let schedule = Schedule::new(graph, &cfg);
        self.scheduled = Some((cfg, schedule));
    }

    pub fn match_instructions(&mut self, graph: &Graph, world: &World<'_>, machine: &Machine) -> Result<(), Bailout> {
        let parameters: Vec<_> = match graph.request.osr_bci {
            Some(_) => vec![Kind::Long],
            None => world.method(graph.request.method).argument_kinds().filter_map(Kind::of).collect(),
        };
        let (cfg, schedule) = self.scheduled.as_ref().expect("a schedule");
        let lir = self.lir.insert(matching::select(graph, cfg, schedule, machine, &parameters)?);
        if let Some(limit) = machine.implicit_check_limit {
            implicit::fold_checks(lir, limit);
        }
        if machine.isa == Isa::Avx512 && !lir.snippets.is_empty() {
            masks::reuse_masks(lir, cfg);
        }
        Ok(())
    }

    pub fn allocate_registers(&mut self, graph: &Graph, machine: &Machine, verify: bool) -> Result<(), String> {
        let ((cfg, _), lir) = self.scheduled.as_ref().zip(self.lir.as_ref()).expect("matched instructions");
        let all = allocatable(machine, lir);
        let registers = graph.stress("registers").map_or(all, |random| few_of(all, lir, random));
        let allocation = self.allocation.insert(regalloc::allocate(lir, cfg, registers));
        if verify { regalloc::check(lir, cfg, allocation) } else { Ok(()) }
    }

    pub fn emit(&mut self, graph: &Graph, world: &World<'_>, lowering: &dyn Lowering) -> CompiledMethod {
        let (Some((cfg, _)), Some(lir), Some(allocation)) = (&self.scheduled, &self.lir, &self.allocation) else {
            panic!("emission needs allocated registers");
        };
        let code;
        (code, self.origins) = emit::emit(graph, world, lowering, cfg, lir, allocation);
        code
    }
}
