//! Proves that a method holds the same number of locks on every path to each block, and none when it is left.
//!
//! That each `monitorexit` names the object locked last is checked by the parser, or else by a guard.

use crate::bytecode::{Block, Instruction};
use crate::host::{Bailout, Code};

pub(super) struct Monitors {
    /// For each block that compiled code can reach, how many `monitorenter`s are open at its start.
    pub depths: Vec<Option<u32>>,
    /// The bci of each `monitorexit`.
    pub exits: Vec<u32>,
}

pub(super) fn check_monitors(code: &Code, blocks: &[Block]) -> Result<Monitors, Bailout> {
    let mut monitors = Monitors { depths: vec![None; blocks.len()], exits: Vec::new() };
    let mut pending = vec![(0, 0)];
    while let Some((index, mut depth)) = pending.pop() {
        match monitors.depths[index as usize].replace(depth) {
            Some(known) if known == depth => continue,
            Some(_) => return Err(Bailout::UnbalancedLocking),
            None => {}
        }
        let block = &blocks[index as usize];
        let catches_all = block.handlers.iter().any(|&(class, _)| class == 0);
        let mut thrown_at = None;
        for (bci, instruction, _) in block.instructions(code) {
            if depth > 0 && (instruction.can_throw() && !catches_all || matches!(instruction, Instruction::Return(_))) {
                return Err(Bailout::UnbalancedLocking);
            }
            if instruction.can_throw() && thrown_at.replace(depth) != Some(depth) {
                pending.extend(block.handlers.iter().map(|&(_, handler)| (handler, depth)));
            }
            match instruction {
                Instruction::MonitorEnter => depth += 1,
                Instruction::MonitorExit => {
                    depth = depth.checked_sub(1).ok_or(Bailout::UnbalancedLocking)?;
                    monitors.exits.push(bci);
                }
                _ => {}
            }
        }
        pending.extend(block.successors.iter().map(|&successor| (successor, depth)));
    }
    Ok(monitors)
}
