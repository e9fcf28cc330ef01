//! Vectors: their instructions, their moves, and the lanes that deoptimization reads.

use smallvec::SmallVec;

use super::{Emitter, Placed};
use crate::asm::iced_x86::Mnemonic;
use crate::asm::{Code, Operand, OperandClass, address, vector_code, vector_register};
use crate::codegen::SCRATCH;
use crate::codegen::lir::{Arg, Lir};
use crate::codegen::regalloc::Location;
use crate::host::{JavaKind, Kind, Place, Reg};
use crate::ir::{Boxed, Graph, NodeId, Op};

/// A VM reads a lane from the stack as an int, or as something wider. So the lanes of narrower vectors and of masks are
/// spread over an area of the frame before each safepoint whose state has them.
pub(super) struct StoredLanes {
    pub node: NodeId,
    boxed: Boxed,
    /// The offset of the vector's own slot, and that of the first lane for the VM.
    slot: u32,
    first: u32,
}

/// The bytes from one lane to the next, and those that all take in the area.
fn spacing(boxed: Boxed) -> (u32, u32) {
    let (stride, is_spread) = (boxed.lanes.size().max(4), boxed.is_mask || boxed.lanes.size() < 4);
    (stride, if is_spread { (stride * u32::from(boxed.lanes.count)).max(16) } else { 0 })
}

fn boxed_in(graph: &Graph, node: NodeId) -> Boxed {
    let Op::VirtualLanes { boxed, .. } = graph.op(node) else { unreachable!("{node:?} has no lanes") };
    boxed
}

/// The bytes of the area that any one state needs.
pub(super) fn area_bytes(graph: &Graph, lir: &Lir) -> u32 {
    let needed =
        lir.states.iter().map(|state| state.vectors.iter().map(|&(node, _)| spacing(boxed_in(graph, node)).1).sum());
    needed.max().unwrap_or(0)
}

/// Where the lanes of an instruction's state are, if the area starts at `area`.
pub(super) fn stored_lanes(graph: &Graph, lir: &Lir, placed: Placed<'_>, mut area: u32) -> Vec<StoredLanes> {
    let Some(state) = placed.inst.state.map(|state| &lir.states[state as usize]) else { return Vec::new() };
    let place = |&(node, value): &(NodeId, _)| {
        let at = state.values.binary_search(&value).map(|found| placed.at.state[found]);
        let Ok(Location::Stack(slot)) = at else { unreachable!("a vector of a state is on the stack") };
        let boxed = boxed_in(graph, node);
        let (first, (_, bytes)) = (area, spacing(boxed));
        area += bytes;
        StoredLanes { node, boxed, slot, first: if bytes == 0 { slot } else { first } }
    };
    state.vectors.iter().map(place).collect()
}

impl StoredLanes {
    pub fn places(&self) -> impl Iterator<Item = (Place, Kind)> {
        let (lanes, (stride, _)) = (self.boxed.lanes, spacing(self.boxed));
        let kind = if self.boxed.is_mask { Kind::Int } else { lanes.scalar_kind() };
        (0..u32::from(lanes.count)).map(move |lane| (Place::Stack(self.first + lane * stride), kind))
    }
}

fn on_stack(offset: u32) -> Operand {
    address(Reg::RSP, None, offset as i32).into()
}

impl Emitter<'_> {
    pub(super) fn snippet(&mut self, placed: Placed<'_>, index: u32) {
        let [uses, temporaries] = [placed.at.uses, placed.at.temporaries]
            .map(|all| all.iter().filter_map(|at| at.register()).collect::<SmallVec<_, 8>>());
        let address = (placed.inst.args[0] != Arg::None).then(|| self.operand(placed, 0));
        self.lir.snippets[index as usize].emit(&mut self.asm, &uses, placed.at.result, &temporaries, address);
    }

    pub(super) fn move_vector(&mut self, bytes: u32, from: Location, to: Location) {
        if from.register().or(to.register()).is_none() {
            self.move_vector(bytes, from, Location::Register(SCRATCH));
            return self.move_vector(bytes, Location::Register(SCRATCH), to);
        }
        let [to, from] = [to, from].map(|at| match at {
            Location::Register(register) => {
                (vector_register(register.number().into(), bytes).into(), OperandClass::Vector(bytes))
            }
            Location::Stack(offset) => (on_stack(offset), OperandClass::Memory),
            Location::Literal => unreachable!("no vector is a literal"),
        });
        let (code, _) = vector_code(Mnemonic::Vmovups, &[to.1, from.1], self.isa).expect("a move of a vector");
        self.asm.op2(code, to.0, from.0);
    }

    /// Comes before an instruction at which no vector is in a register.
    pub(super) fn leave_vectors(&mut self, placed: Placed<'_>) {
        for StoredLanes { boxed, slot, first, .. } in stored_lanes(self.graph, self.lir, placed, self.debug.lanes_area)
        {
            let (stride, bytes) = spacing(boxed);
            let load = match boxed.lanes.element {
                JavaKind::Byte => Code::Pmovsxbd_xmm_xmmm32,
                JavaKind::Short => Code::Pmovsxwd_xmm_xmmm64,
                _ => Code::Movups_xmm_xmmm128,
            };
            for done in (0..bytes).step_by(16) {
                self.asm.op2(load, SCRATCH, on_stack(slot + done * boxed.lanes.size() / stride));
                if boxed.is_mask {
                    self.asm.op2(Code::Psrld_xmm_imm8, SCRATCH, 31);
                }
                self.asm.op2(Code::Movups_xmmm128_xmm, on_stack(first + done), SCRATCH);
            }
        }
        // Other code may have no VEX prefixes, and would wait for the upper halves.
        let passes_vector = placed.inst.uses.iter().any(|used| self.lir.kind(used.value).is_vector());
        if self.asm.prefers_vex && !passes_vector {
            self.asm.op0(Code::VEX_Vzeroupper);
        }
    }
}
