//! Settles where each value is stored and in which slot, and writes out moves and stack maps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::{Lists, Liveness};
use super::moves::sequence;
use super::walk::{Plan, Spot, Transfer};
use super::{Allocation, Location, Move, Step};
use crate::analysis::Cfg;
use crate::codegen::lir::{Lir, VReg};
use crate::host::Place;

/// Whether it saves a value in its own slot.
fn is_spill(transfer: &Transfer) -> bool {
    transfer.to == Spot::SlotOf(transfer.value)
}

pub(super) fn finish(lir: &Lir, cfg: &Cfg, liveness: &Liveness, mut plan: Plan) -> Allocation {
    let frequency = |position: u32| cfg[liveness.blocks[position as usize]].frequency;
    let mut spill_cost = vec![0.0; lir.values.len()];
    let mut needs_slot = vec![false; lir.values.len()];
    for (position, transfer) in &plan.transfers {
        if let Spot::SlotOf(owner) = transfer.to {
            needs_slot[owner.index()] = true;
            spill_cost[owner.index()] += if is_spill(transfer) { frequency(*position) } else { 0.0 };
        }
    }
    // The slack keeps rounding from deciding between a store on every path and one at the definition.
    let spills_at_definition =
        |value: VReg| spill_cost[value.index()] > 0.99 * frequency(liveness.spans[value.index()].start);
    let (offsets, mut stack_bytes) = assign_slots(lir, cfg, liveness, &needs_slot);
    let locate = |spot: Spot| match spot {
        Spot::Known(location) => location,
        Spot::SlotOf(value) => Location::Stack(offsets[value.index()]),
    };
    let phis: Vec<Vec<_>> = plan.phis.iter().map(|spots| spots.iter().map(|&spot| locate(spot)).collect()).collect();

    let transfers = Lists::new(lir.insts.len(), &plan.transfers);
    let (mut steps, mut step_ends, mut parallel) =
        (Vec::with_capacity(lir.insts.len() + plan.transfers.len()), Vec::new(), Vec::new());
    let (spare_slot, spare_bytes) = (stack_bytes, lir.widest_slot());
    for block in cfg.blocks() {
        let store = |value: VReg, from: Location| {
            let is_stored_here = spills_at_definition(value) && from.register().is_some();
            is_stored_here.then(|| Step::Move(Move { value, from, to: locate(Spot::SlotOf(value)) }))
        };
        steps.extend(
            lir.block(block).phis.iter().zip(&phis[block.index()]).filter_map(|(phi, &at)| store(phi.result, at)),
        );
        for position in lir.block(block).insts.clone() {
            for group in transfers.of(position).chunk_by(|_, next| next.is_parallel) {
                let kept =
                    group.iter().filter(|transfer| !(is_spill(transfer) && spills_at_definition(transfer.value)));
                parallel.extend(kept.map(|transfer| Move {
                    value: transfer.value,
                    from: locate(transfer.from),
                    to: locate(transfer.to),
                }));
                if sequence(&mut parallel, spare_slot, &mut steps) {
                    stack_bytes = spare_slot + spare_bytes;
                }
            }
            steps.push(Step::Inst(position));
            let result = lir.insts[position].result.zip(plan.assignments[position].result);
            steps.extend(result.and_then(|(value, register)| store(value, Location::Register(register))));
        }
        step_ends.push(steps.len());
    }

    let mut references = Vec::new();
    for assignment in &mut plan.assignments {
        let first = references.len() as u32;
        for root in &plan.roots[assignment.references.start as usize..assignment.references.end as usize] {
            let slot = (root.is_in_slot || spills_at_definition(root.value))
                .then(|| Place::Stack(offsets[root.value.index()]));
            references.extend(
                root.register.map(Place::Register).into_iter().chain(slot).map(|place| (place, lir.kind(root.value))),
            );
        }
        assignment.references = first..references.len() as u32;
    }
    let locations = plan.spots.iter().map(|&spot| locate(spot)).collect();
    Allocation { assignments: plan.assignments, locations, references, phis, steps, step_ends, stack_bytes }
}

/// The offset of each value's slot, and the end of all slots. Values whose spans do not meet can share one.
fn assign_slots(lir: &Lir, cfg: &Cfg, liveness: &Liveness, needs_slot: &[bool]) -> (Vec<u32>, u32) {
    let mut spans = liveness.spans.clone();
    for block in cfg.blocks() {
        // A phi's slot is written at the end of each path into its block.
        for (phi, path) in
            lir.block(block).phis.iter().flat_map(|phi| cfg[block].predecessors.iter().map(move |&path| (phi, path)))
        {
            let (span, end) = (&mut spans[phi.result.index()], lir.block(path).insts.end as u32 - 1);
            *span = span.start.min(end)..span.end.max(end);
        }
    }
    let mut values: Vec<_> = (0..spans.len()).filter(|&value| needs_slot[value]).collect();
    values.sort_unstable_by_key(|&value| (spans[value].start, value));
    let (mut offsets, mut end) = (vec![u32::MAX; spans.len()], 8 * lir.outgoing_words);
    let mut taken_by_size: [BinaryHeap<Reverse<(u32, u32)>>; 4] = Default::default();
    for value in values {
        let bytes = lir.values[value].kind.slot_bytes();
        let taken = &mut taken_by_size[(bytes / 8).ilog2() as usize];
        offsets[value] = match taken.peek() {
            Some(&Reverse((until, offset))) if until < spans[value].start => {
                taken.pop();
                offset
            }
            _ => {
                end += bytes;
                end - bytes
            }
        };
        taken.push(Reverse((spans[value].end, offsets[value])));
    }
    (offsets, end)
}
