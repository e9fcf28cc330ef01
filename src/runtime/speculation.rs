//! Remembers the bets that were lost, and decides what a trap does to its code.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::code::Installed;
use super::{Callbacks, Runtime};
use crate::host::{Action, MethodId, Reason, Request, Speculation, Trap};

/// Once a method's code has been invalidated this often by traps and broken assumptions, it is compiled without
/// speculation. Traps for classes that were not loaded or initialized do not count, since they are no bets.
pub const MAX_INVALIDATIONS: u32 = 32;

/// A site with [`Action::RecompileIfFrequent`] invalidates its code when the number of its traps reaches a power of this.
/// So one that no compilation can cure causes only a few.
pub const FREQUENT_TRAPS: u32 = 8;

#[derive(Default)]
pub(super) struct History {
    failed: FxHashMap<MethodId, BTreeSet<Speculation>>,
    tolerated_traps: FxHashMap<Speculation, u64>,
    invalidations: FxHashMap<MethodId, u32>,
}

impl History {
    /// Counts a trap with [`Action::RecompileIfFrequent`], and says whether new code is due.
    fn has_become_frequent(&mut self, site: Speculation) -> bool {
        let (count, base) = (self.tolerated_traps.entry(site).or_default(), u64::from(FREQUENT_TRAPS));
        *count += 1;
        *count == base.pow(count.ilog(base).max(1))
    }

    pub fn count_invalidation(&mut self, method: MethodId) {
        let count = self.invalidations.entry(method).or_default();
        *count = count.saturating_add(1);
    }
}

impl Runtime {
    /// Whether a trap with this name has been taken: the answer to
    /// [`Profiles::has_failed`](crate::host::Profiles::has_failed).
    pub fn has_failed(&self, speculation: Speculation) -> bool {
        self.history.borrow().failed.get(&speculation.method).is_some_and(|failed| failed.contains(&speculation))
    }

    /// The answer to [`Profiles::failures`](crate::host::Profiles::failures).
    pub fn failures(&self, method: MethodId) -> Vec<Speculation> {
        self.history.borrow().failed.get(&method).into_iter().flatten().copied().collect()
    }

    /// The request with which to compile a method or one of its loops. It speculates until [`MAX_INVALIDATIONS`].
    pub fn request(&self, method: MethodId, osr_bci: Option<u32>) -> Request {
        let speculate = self.history.borrow().invalidations.get(&method).is_none_or(|&count| count < MAX_INVALIDATIONS);
        Request { method, osr_bci, speculate }
    }

    /// Records that `code` has taken `trap`, and takes its action.
    pub(super) fn apply_trap(&self, vm: &dyn Callbacks, code: &Rc<Installed>, trap: Trap) {
        self.history.borrow_mut().failed.entry(trap.speculation.method).or_default().insert(trap.speculation);
        let action = match trap.action {
            _ if !code.is_valid.get() => return,
            Action::None => return,
            Action::RecompileIfFrequent => {
                if !self.history.borrow_mut().has_become_frequent(trap.speculation) {
                    return;
                }
                Action::Recompile
            }
            Action::Reinterpret | Action::Recompile => trap.action,
        };
        if !matches!(trap.speculation.reason, Reason::Unloaded | Reason::Uninitialized) {
            self.history.borrow_mut().count_invalidation(code.request.method);
        }
        self.retire(vm, std::slice::from_ref(code), action);
    }
}
