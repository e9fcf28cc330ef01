//! Verification by type inference (JVMS 4.10.2): frames are merged until nothing changes.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use seaway::bytecode::Instruction;

use super::constraints::{Body, targets};
use super::frame::{Frame, STEPS_PER_KEPT_SLOT};
use super::subroutines::Calls;
use super::transfer::Handled;
use super::types::{Type, Types};
use super::{Check, Verifier, require};

/// What the bookkeeping for one frame weighs, in slots.
const FRAME_OVERHEAD: usize = 32;

/// The frame at the start of each block that has been reached.
#[derive(Default)]
struct Flow {
    frames: FxHashMap<u32, Frame>,
    changed: BTreeSet<u32>,
}

impl Flow {
    fn merge(&mut self, types: &mut Types<'_>, frame: &Frame, bci: u32) -> Check {
        types.spend(frame.size() + FRAME_OVERHEAD)?;
        let Some(known) = self.frames.get_mut(&bci) else {
            types.spend((frame.size() + FRAME_OVERHEAD) * STEPS_PER_KEPT_SLOT)?;
            self.frames.insert(bci, frame.clone());
            self.changed.insert(bci);
            return Ok(());
        };
        require!(known.stack.len() == frame.stack.len(), "the operand stack has different depths at bci {bci}");
        let mut changed = known.locals.len() > frame.locals.len();
        changed |= frame.is_this_uninitialized && !known.is_this_uninitialized;
        changed |= known.running.merge(&frame.running);
        known.is_this_uninitialized |= frame.is_this_uninitialized;
        known.locals.truncate(frame.locals.len());
        for (slot, &value) in known.locals.iter_mut().zip(&frame.locals).chain(known.stack.iter_mut().zip(&frame.stack))
        {
            let merged = types.merge(*slot, value)?;
            changed |= std::mem::replace(slot, merged) != merged;
        }
        require!(!known.stack.contains(&Type::Top), "the operand stack has different types at bci {bci}");
        if changed {
            self.changed.insert(bci);
        }
        Ok(())
    }

    /// The next block to look at, in sweeps through the code. Whether a jump out of a subroutine makes a later call of
    /// it seem recursive depends on this order, in which HotSpot agrees.
    fn next_from(&mut self, bci: u32) -> Option<u32> {
        let next = *self.changed.range(bci..).next().or(self.changed.first())?;
        self.changed.take(&next)
    }
}

impl Verifier<'_, '_> {
    pub(super) fn infer_types(&mut self, body: &Body<'_>) -> Check {
        let branch_targets = body.iter().flat_map(|(_, instruction, _)| targets(&instruction));
        let joins: FxHashSet<_> = branch_targets.chain(body.handlers.iter().map(|handler| handler.target)).collect();
        let (mut flow, mut calls, entry) = (Flow::default(), Calls::default(), self.entry_frame());
        flow.merge(self.types, &entry, 0)?;
        let mut from = 0;
        while let Some(bci) = flow.next_from(from) {
            let frame = flow.frames[&bci].clone();
            let merge = &mut |this: &mut Self, frame: &Frame, bci| flow.merge(this.types, frame, bci);
            let exit = self.infer_block(body, &joins, (bci, frame), &mut calls, merge)?;
            flow.changed.extend(exit);
            from = bci + 1;
        }
        Ok(())
    }

    /// Follows the code from `bci` until it jumps away or reaches one of the `joins`. After a `jsr`, gives the
    /// block of its `ret` if that is known.
    fn infer_block(
        &mut self,
        body: &Body<'_>,
        joins: &FxHashSet<u32>,
        (mut bci, mut frame): (u32, Frame),
        calls: &mut Calls,
        flow: &mut dyn FnMut(&mut Self, &Frame, u32) -> Check,
    ) -> Check<Option<u32>> {
        let (block, mut handled) = (bci, Handled::default());
        loop {
            let (instruction, next) = body.at(bci).ok_or("control falls off the end of the code")?;
            self.bci = Some(bci);
            self.types.spend(FRAME_OVERHEAD + frame.running.size())?;
            self.step(body, (bci, instruction), &mut frame, flow, &mut handled)?;
            if let Some((local, kind)) = instruction.reads() {
                frame.running.touch(local..local + kind.slots().max(1));
            }
            let mut flow = |frame: &Frame, bci| flow(self, frame, bci);
            match instruction {
                Instruction::Jsr(entry) => return calls.call(frame, entry, next, &mut flow),
                Instruction::Ret(local) => return calls.leave(frame, local, block, &mut flow).map(|()| None),
                _ => targets(&instruction).into_iter().try_for_each(|target| flow(&frame, target))?,
            }
            if !instruction.falls_through() {
                return Ok(None);
            }
            if joins.contains(&next) {
                return flow(&frame, next).map(|()| None);
            }
            bci = next;
        }
    }
}
