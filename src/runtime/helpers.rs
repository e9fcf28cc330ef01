//! Ready-made parts of a [`Lowering`].

use super::{Runtime, StandardSequences};
use crate::host::{Bailout, Dispatch, Kind, Machine};
use crate::ir::{Builder, CallSite, Helper, HelperEffect, NodeId};
use crate::lowering::{Lowered, Lowering, MathFunction, Sequences};

/// A function of the VM `V` that compiled code calls with `N` arguments, and that may collect garbage, run Java code,
/// walk the stack and invalidate code.
///
/// The upper half of an int or float argument is undefined. A reference argument is in no root. The upper half of an
/// int result is ignored.
pub type SlowPath<V, const N: usize> = extern "C-unwind" fn(&V, &[u64; N]) -> u64;

/// The helper that calls `function`. Every [`HelperEffect::Safepoint`] helper must be made by this.
pub fn slow_path<V, const N: usize>(name: &'static str, function: SlowPath<V, N>, result: Option<Kind>) -> Helper {
    Helper { name: name.into(), address: function as usize as u64, effect: HelperEffect::Safepoint, result }
}

/// The answer to [`Lowering::math_function`] for the two remainders. Powers are left to the VM, whose interpreter
/// they must match.
pub fn remainder_function(function: MathFunction) -> Lowered<Helper> {
    extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
        dividend % divisor
    }
    extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
        dividend % divisor
    }
    let (name, address, result) = match function {
        MathFunction::FloatRemainder => ("frem", float_remainder as *const (), Kind::Float),
        MathFunction::DoubleRemainder => ("drem", double_remainder as *const (), Kind::Double),
        MathFunction::Pow => return Err(Bailout::Unsupported("powers")),
    };
    let address = address.expose_provenance() as u64;
    Ok(Helper { name: name.into(), address, effect: HelperEffect::Pure, result: Some(result) })
}

/// All that static methods on numbers need. A VM with objects has a lowering of its own, which can pass these
/// questions on.
impl Lowering for Runtime {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn sequences(&self) -> &dyn Sequences {
        &StandardSequences
    }

    /// The entry of a method that is called without dispatch, which this declares.
    fn call_target(&self, builder: &mut Builder<'_>, site: CallSite, _: Option<NodeId>) -> Lowered<Option<NodeId>> {
        if matches!(site.dispatch, Dispatch::Virtual | Dispatch::Interface) {
            return Err(Bailout::Unsupported("virtual calls"));
        }
        let target = builder.world.method(site.target);
        let entry = self.declare(site.target, target.argument_kinds(), target.signature.result);
        Ok(Some(builder.long(entry.address() as i64)))
    }

    fn math_function(&self, function: MathFunction) -> Lowered<Helper> {
        remainder_function(function)
    }
}
