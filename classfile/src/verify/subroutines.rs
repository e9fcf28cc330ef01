//! The rules for `jsr` and `ret` (JVMS 4.9.2 and 4.10.2.5).
//!
//! A subroutine is checked once, with its callers' frames merged. The locals that it does not touch come back to each
//! caller with that caller's types.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::types::Type;
use super::{Check, require};

/// The subroutines that run on every path to an instruction, the innermost last: the first bci of each, and whether
/// each local has been touched since.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Running(Vec<(u32, Vec<bool>)>);

impl Running {
    pub fn size(&self) -> usize {
        // A merge may compare each subroutine with each other.
        self.0.iter().map(|(_, touched)| touched.len() + self.0.len()).sum()
    }

    pub fn touch(&mut self, locals: Range<usize>) {
        for (_, touched) in &mut self.0 {
            touched.resize(touched.len().max(locals.end), false);
            touched[locals.clone()].fill(true);
        }
    }

    /// Keeps those that also run in `other`, in the same order. Says whether anything has changed.
    pub fn merge(&mut self, other: &Self) -> bool {
        let (before, mut rest) = (self.clone(), &other.0[..]);
        self.0.retain_mut(|(entry, touched)| {
            let Some(place) = rest.iter().position(|(other, _)| other == entry) else { return false };
            touched.resize(touched.len().max(rest[place].1.len()), false);
            touched.iter_mut().zip(&rest[place].1).for_each(|(touched, also)| *touched |= also);
            rest = &rest[place + 1..];
            true
        });
        *self != before
    }

    fn position(&self, entry: u32) -> Option<usize> {
        self.0.iter().position(|&(running, _)| running == entry)
    }
}

/// What is known of the subroutine at each bci.
#[derive(Default)]
pub(super) struct Calls(FxHashMap<u32, Subroutine>);

#[derive(Default)]
struct Subroutine {
    /// The locals at each `jsr`, by the bci after it.
    callers: BTreeMap<u32, Vec<Type>>,
    /// The first bci of the block that ends in its one `ret`.
    exit: Option<u32>,
}

type Flow<'f> = &'f mut dyn FnMut(&Frame, u32) -> Check;

impl Calls {
    /// Follows a `jsr` that has pushed its address. Gives the block of the `ret`, which must be looked at again.
    pub fn call(&mut self, mut frame: Frame, entry: u32, next: u32, flow: Flow<'_>) -> Check<Option<u32>> {
        require!(frame.running.position(entry).is_none(), "the subroutine at bci {entry} calls itself");
        let subroutine = self.0.entry(entry).or_default();
        subroutine.callers.insert(next, frame.locals.clone());
        drop_new_objects(&mut frame)?;
        frame.running.0.push((entry, Vec::new()));
        flow(&frame, entry).map(|()| subroutine.exit)
    }

    /// Follows the `ret` that ends the block at `block`.
    pub fn leave(&mut self, mut frame: Frame, local: u16, block: u32, flow: Flow<'_>) -> Check {
        let Type::ReturnAddress(entry) = frame.local(local.into()) else {
            return Err(format!("local {local} holds no return address"));
        };
        let level =
            frame.running.position(entry).ok_or_else(|| format!("the subroutine at bci {entry} may have ended"))?;
        let subroutine = self.0.entry(entry).or_default();
        require!(*subroutine.exit.get_or_insert(block) == block, "the subroutine at bci {entry} has two rets");
        drop_new_objects(&mut frame)?;
        let (_, touched) = frame.running.0.split_off(level).swap_remove(0);
        subroutine.callers.iter().try_for_each(|(&next, locals)| flow(&after_return(&frame, &touched, locals), next))
    }
}

/// The frame after a `jsr` with the locals `caller`, whose subroutine has `touched` some and ends in the frame `exit`.
fn after_return(exit: &Frame, touched: &[bool], caller: &[Type]) -> Frame {
    let local = |index: usize| match touched.get(index) {
        Some(true) => exit.local(index),
        _ => caller.get(index).copied().unwrap_or(Type::Top),
    };
    let is_split = |index: usize| local(index).is_wide() && local(index + 1) != Type::SecondHalf;
    let indices = 0..caller.len().max(touched.len());
    let locals = indices.map(|index| if is_split(index) { Type::Top } else { local(index) }).collect();
    Frame { locals, ..exit.clone() }
}

/// An object that is not yet initialized cannot pass into or out of a subroutine.
fn drop_new_objects(frame: &mut Frame) -> Check {
    let is_new = |slot: &Type| matches!(slot, Type::Uninitialized(_));
    require!(!frame.stack.iter().any(is_new), "an uninitialized object is an operand at a jsr or ret");
    frame.locals.iter_mut().filter(|slot| is_new(slot)).for_each(|slot| *slot = Type::Top);
    Ok(())
}
