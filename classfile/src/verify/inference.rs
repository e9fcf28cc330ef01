//! Verification by type inference (JVMS 4.10.2): frames are merged until nothing changes.
//!
//! Frames that hold different return addresses are kept apart. A subroutine is thus checked once for each caller,
//! and the locals that it leaves alone come back with that caller's types.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use seaway::bytecode::Instruction;

use super::constraints::{Body, targets};
use super::frame::{Frame, STEPS_PER_KEPT_SLOT};
use super::transfer::Handled;
use super::types::{Type, Types};
use super::{Check, Verifier, require};

/// What the bookkeeping for one frame weighs, in slots.
const FRAME_OVERHEAD: usize = 32;

/// A bci, and each return address in the frame there, with its slot.
type Context = (u32, Vec<(usize, u32)>);

#[derive(Default)]
struct Flow {
    frames: BTreeMap<Context, Frame>,
    changed: BTreeSet<Context>,
    /// The operands at each bci, merged over all contexts, since those must agree whoever the caller is.
    operands: FxHashMap<u32, Vec<Type>>,
}

impl Flow {
    fn merge(&mut self, types: &mut Types<'_>, frame: &Frame, bci: u32) -> Check {
        types.spend(frame.size() + FRAME_OVERHEAD)?;
        self.check_operands(types, &frame.stack, bci)?;
        let slots = frame.stack.iter().chain(&frame.locals).enumerate();
        let addresses = slots.filter_map(|(slot, value)| match *value {
            Type::ReturnAddress(address) => Some((slot, address)),
            _ => None,
        });
        let context = (bci, addresses.collect());
        let Some(known) = self.frames.get_mut(&context) else {
            types.spend((frame.size() + FRAME_OVERHEAD) * STEPS_PER_KEPT_SLOT)?;
            self.frames.insert(context.clone(), frame.clone());
            self.changed.insert(context);
            return Ok(());
        };
        let mut changed = known.locals.len() > frame.locals.len();
        changed |= frame.is_this_uninitialized && !known.is_this_uninitialized;
        known.is_this_uninitialized |= frame.is_this_uninitialized;
        known.locals.truncate(frame.locals.len());
        for (slot, &value) in known.locals.iter_mut().zip(&frame.locals).chain(known.stack.iter_mut().zip(&frame.stack))
        {
            let merged = types.merge(*slot, value)?;
            changed |= std::mem::replace(slot, merged) != merged;
        }
        if changed {
            self.changed.insert(context);
        }
        Ok(())
    }

    fn check_operands(&mut self, types: &mut Types<'_>, stack: &[Type], bci: u32) -> Check {
        let known = self.operands.entry(bci).or_insert_with(|| stack.to_vec());
        require!(known.len() == stack.len(), "the operand stack has different depths at bci {bci}");
        for (slot, &value) in known.iter_mut().zip(stack) {
            if !matches!((*slot, value), (Type::ReturnAddress(_), Type::ReturnAddress(_))) {
                *slot = types.merge(*slot, value)?;
                require!(*slot != Type::Top, "the operand stack has different types at bci {bci}");
            }
        }
        Ok(())
    }
}

impl Verifier<'_, '_> {
    pub(super) fn infer_types(&mut self, body: &Body<'_>) -> Check {
        let branch_targets = body.iter().flat_map(|(_, instruction, _)| targets(&instruction));
        let joins: FxHashSet<_> = branch_targets.chain(body.handlers.iter().map(|handler| handler.target)).collect();
        let (mut flow, entry) = (Flow::default(), self.entry_frame());
        flow.merge(self.types, &entry, 0)?;
        while let Some(context) = flow.changed.pop_first() {
            let frame = flow.frames[&context].clone();
            self.infer_block(body, &joins, context.0, frame, &mut |this, frame, bci| {
                flow.merge(this.types, frame, bci)
            })?;
        }
        Ok(())
    }

    /// Follows the code from `bci` until it jumps away or reaches one of the `joins`.
    fn infer_block(
        &mut self,
        body: &Body<'_>,
        joins: &FxHashSet<u32>,
        mut bci: u32,
        mut frame: Frame,
        flow: &mut dyn FnMut(&mut Self, &Frame, u32) -> Check,
    ) -> Check {
        let mut handled = Handled::default();
        loop {
            let (instruction, next) = body.at(bci).ok_or("control falls off the end of the code")?;
            self.bci = Some(bci);
            self.types.spend(FRAME_OVERHEAD)?;
            self.step(body, (bci, instruction, next), &mut frame, flow, &mut handled)?;
            targets(&instruction).into_iter().try_for_each(|target| flow(self, &frame, target))?;
            if let Instruction::Ret(local) = instruction {
                let address @ Type::ReturnAddress(target) = frame.local(local.into()) else {
                    return Err(format!("local {local} holds no return address"));
                };
                // A subroutine returns only once.
                frame.replace(address, Type::Top);
                return flow(self, &frame, target);
            }
            if !instruction.falls_through() {
                return Ok(());
            }
            if joins.contains(&next) {
                return flow(self, &frame, next);
            }
            bci = next;
        }
    }
}
