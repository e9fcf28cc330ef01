//! Verification by type checking (JVMS 4.10.1): one pass, with a declared frame at each branch target.

use rustc_hash::FxHashMap;
use seaway::bytecode::Instruction;

use super::constraints::{Body, targets};
use super::frame::{Frame, STEPS_PER_KEPT_SLOT};
use super::transfer::Handled;
use super::types::Type;
use super::{Check, Verifier, require};
use crate::FormatError;
use crate::reader::Input;

/// Starts the problems with a table that cannot be read, for which no other way of verifying makes up.
pub(super) const MALFORMED_TABLE: &str = "the stack map table is malformed";

fn truncated(_: FormatError) -> String {
    format!("{MALFORMED_TABLE}: it is truncated")
}

impl Verifier<'_, '_> {
    pub(super) fn check_stack_maps(&mut self, body: &Body<'_>) -> Check {
        let mut frame = self.entry_frame();
        let declared = self.read_stack_maps(body, &frame)?;
        let mut flow = |this: &mut Self, frame: &Frame, target: u32| match declared.get(&target) {
            Some(expected) => (this.check_fits(frame, expected))
                .map_err(|problem| format!("the stack map at bci {target} does not fit: {problem}")),
            None => Err(format!("there is no stack map at bci {target}")),
        };
        let (mut is_reached, mut handled) = (true, Handled::default());
        for (bci, instruction, _) in body.iter() {
            self.bci = Some(bci);
            if let Some(expected) = declared.get(&bci) {
                if is_reached {
                    flow(self, &frame, bci)?;
                }
                frame.clone_from(expected);
                handled = Handled::default();
            } else {
                require!(is_reached, "there is no stack map after an unconditional jump");
            }
            let is_subroutine = matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
            require!(!is_subroutine, "jsr and ret need a class file version below 51");
            self.step(body, (bci, instruction), &mut frame, &mut flow, &mut handled)?;
            targets(&instruction).into_iter().try_for_each(|target| flow(self, &frame, target))?;
            is_reached = instruction.falls_through();
        }
        require!(!is_reached, "control falls off the end of the code");
        Ok(())
    }

    fn check_fits(&mut self, frame: &Frame, expected: &Frame) -> Check {
        self.types.spend(frame.size() + expected.size())?;
        let (depth, expected_depth) = (frame.stack.len(), expected.stack.len());
        require!(depth == expected_depth, "expected {expected_depth} operand slots, found {depth}");
        require!(!frame.is_this_uninitialized || expected.is_this_uninitialized, "this is not initialized yet");
        for (index, &local) in expected.locals.iter().enumerate() {
            self.types.expect(frame.local(index), local).map_err(|problem| format!("{problem} in local {index}"))?;
        }
        frame.stack.iter().zip(&expected.stack).try_for_each(|(&value, &expected)| self.types.expect(value, expected))
    }

    /// Decodes the `StackMapTable` attribute (JVMS 4.7.4).
    fn read_stack_maps(&mut self, body: &Body<'_>, entry: &Frame) -> Check<FxHashMap<u32, Frame>> {
        let mut frames = Vec::new();
        let Some(table) = &self.code.stack_map_table else { return Ok(FxHashMap::default()) };
        let input = &mut Input(table);
        let (mut locals, mut earliest) = (entry.locals.clone(), 0);
        for _ in 0..input.u16().map_err(truncated)? {
            let form = input.u8().map_err(truncated)?;
            let distance = match form {
                0..128 => u16::from(form % 64),
                128..247 => return Err(format!("{MALFORMED_TABLE}: a frame has the reserved form {form}")),
                _ => input.u16().map_err(truncated)?,
            };
            let mut stack = Vec::new();
            match form {
                64..128 | 247 => stack = self.read_types(input, Some(1))?,
                248..=250 => {
                    for _ in form..251 {
                        require!(!locals.is_empty(), "{MALFORMED_TABLE}: a frame removes more locals than there are");
                        if locals.pop() == Some(Type::SecondHalf) {
                            locals.pop();
                        }
                    }
                }
                252..=254 => locals.extend(self.read_types(input, Some(u16::from(form - 251)))?),
                255 => (locals, stack) = (self.read_types(input, None)?, self.read_types(input, None)?),
                _ => {}
            }
            let bci = earliest + u32::from(distance);
            earliest = bci + 1;
            let fits = locals.len() <= self.code.max_locals.into() && stack.len() <= self.code.max_stack.into();
            require!(fits, "{MALFORMED_TABLE}: the frame at bci {bci} has too many locals or operands");
            self.types.spend((locals.len() + stack.len()) * STEPS_PER_KEPT_SLOT)?;
            let is_this_uninitialized = locals.iter().chain(&stack).any(|&slot| slot == Type::UninitializedThis);
            frames.push((bci, Frame { locals: locals.clone(), stack, is_this_uninitialized, ..Frame::default() }));
        }
        require!(input.0.is_empty(), "{MALFORMED_TABLE}: it has extra bytes");
        for (bci, frame) in &frames {
            require!(body.at(*bci).is_some(), "a stack map is at bci {bci}, where no instruction starts");
            for slot in frame.locals.iter().chain(&frame.stack) {
                let &Type::Uninitialized(bci) = slot else { continue };
                let is_new = matches!(body.at(bci), Some((Instruction::New(_), _)));
                require!(is_new, "a stack map refers to a new at bci {bci}, where there is none");
            }
        }
        Ok(frames.into_iter().collect())
    }

    /// Reads the slots of `count` values, or of as many as the table says.
    fn read_types(&mut self, input: &mut Input<'_>, count: Option<u16>) -> Check<Vec<Type>> {
        let mut slots = Vec::new();
        for _ in 0..count.map_or_else(|| input.u16(), Ok).map_err(truncated)? {
            let value = match input.u8().map_err(truncated)? {
                0 => Type::Top,
                1 => Type::Int,
                2 => Type::Float,
                3 => Type::Double,
                4 => Type::Long,
                5 => Type::Null,
                6 => Type::UninitializedThis,
                7 => (self.class_type(input.u16().map_err(truncated)?))
                    .map_err(|problem| format!("{MALFORMED_TABLE}: {problem}"))?,
                8 => Type::Uninitialized(input.u16().map_err(truncated)?.into()),
                tag => return Err(format!("{MALFORMED_TABLE}: a frame has the unknown type {tag}")),
            };
            slots.extend(value.slots());
        }
        Ok(slots)
    }
}
