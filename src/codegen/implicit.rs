//! Replaces a check for null or zero by the fault of the next instruction that would meet the bad value.

use super::lir::{Address, AddressPart, Arg, Check, Form, Inst, Lir};

/// How many instructions may lie between a check and the one that takes it over.
const MAX_DISTANCE: usize = 6;

/// `limit` is the offset below which an access through null faults.
pub(super) fn fold_checks(lir: &mut Lir, limit: u32) {
    let mut insts = std::mem::take(&mut lir.insts);
    for block in &mut lir.blocks {
        let start = lir.insts.len();
        for index in block.insts.clone() {
            let (guard, rest) = insts[index..block.insts.end].split_first_mut().expect("an instruction of the block");
            let taker = rest.iter_mut().take(MAX_DISTANCE).find(|inst| !is_invisible(inst));
            match (guard.form, guard.check, taker) {
                (Form::TrapIf(_, trap), Some(check), Some(taker))
                    if guard.fault.is_none()
                        && !guard.spills_vectors
                        && faults(taker, check, limit)
                        && taker.state.is_none_or(|state| Some(state) == guard.state) =>
                {
                    (taker.fault, taker.state) = (Some(trap), guard.state);
                }
                _ => lir.insts.push(guard.clone()),
            }
        }
        block.insts = start..lir.insts.len();
    }
}

fn accessed(inst: &Inst) -> Option<Address> {
    inst.args
        .iter()
        .find_map(|arg| if let Arg::Memory(address) = arg { Some(*address) } else { None })
        .filter(|_| !matches!(inst.form, Form::Lea | Form::Vector(_)))
}

/// Whether it only computes on registers, so that running it before a failed check does no harm.
fn is_invisible(inst: &Inst) -> bool {
    let computes = matches!(
        inst.form,
        Form::Unary(_)
            | Form::Lea
            | Form::InPlace { .. }
            | Form::Add(_)
            | Form::Binary(_)
            | Form::Encode { .. }
            | Form::Decode { .. }
    );
    computes && accessed(inst).is_none()
}

fn faults(inst: &Inst, check: Check, limit: u32) -> bool {
    match check {
        Check::NotZero(divisor) => matches!(inst.form, Form::Divide { .. }) && inst.uses[1].value == divisor,
        Check::NotNull(reference) => accessed(inst).is_some_and(|address| {
            // A compressed reference is the index, after the heap's base if there is one.
            let through = match (address.base, address.index) {
                (AddressPart::Use(used), AddressPart::None)
                | (AddressPart::None | AddressPart::Reserved(_), AddressPart::Use(used)) => used,
                _ => return false,
            };
            inst.uses[usize::from(through)].value == reference
                && u32::try_from(address.offset).is_ok_and(|offset| offset < limit)
        }),
    }
}
