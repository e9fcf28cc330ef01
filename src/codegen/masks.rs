//! Leaves out the making of a mask that its register still has from an earlier instruction.

use super::lir::{Form, Lir};
use crate::analysis::Cfg;
use crate::vector::snippet::KnownMasks;

pub(super) fn reuse_masks(lir: &mut Lir, cfg: &Cfg) {
    let mut at_end: Vec<KnownMasks> = Vec::with_capacity(lir.blocks.len());
    for block in cfg.blocks() {
        let mut known = match cfg[block].predecessors[..] {
            [only] => at_end[only.index()].clone(),
            _ => KnownMasks::default(),
        };
        for inst in &lir.insts[lir.blocks[block.index()].insts.clone()] {
            if let Form::Vector(snippet) = inst.form {
                let values: Vec<_> = inst.uses.iter().map(|used| used.value.index()).collect();
                lir.snippets[snippet as usize].reuse_masks(&mut known, &values);
            } else if inst.spills_vectors {
                known = KnownMasks::default();
            }
        }
        at_end.push(known);
    }
}
