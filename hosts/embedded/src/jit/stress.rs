//! Under stress, collects garbage and deoptimizes frames at random safepoints of compiled code.

use std::cell::{Cell, RefCell};

use fastrand::Rng;

use crate::vm::Vm;

/// The gaps between disturbances grow by this fraction each time, so that long programs still end.
const GROWTH: u32 = 8;
/// Once they are this long, polls are left in peace until there is new code.
const MAX_GAP: u32 = 1 << 18;

pub struct Stress {
    random: RefCell<Rng>,
    /// The most safepoints that pass between two disturbances.
    gap: Cell<u32>,
    until_next: Cell<u32>,
}

impl Stress {
    pub fn new(seed: u64) -> Self {
        Self { random: RefCell::new(Rng::with_seed(seed)), gap: Cell::new(1), until_next: Cell::new(0) }
    }
}

impl Vm {
    /// Has the safepoints of new code disturbed soon.
    pub(super) fn renew_stress(&self) {
        if let Some(stress) = &self.jit.stress {
            stress.gap.set(stress.random.borrow_mut().u32(2..2 * GROWTH));
            stress.until_next.set(0);
            self.jit.runtime.safepoint_handle().request();
        }
    }

    /// Is called at a safepoint of compiled code, with no reference in transit.
    pub(super) fn disturb(&self) {
        let Some(stress) = self.jit.stress.as_ref().filter(|stress| stress.gap.get() < MAX_GAP) else { return };
        self.jit.runtime.safepoint_handle().request();
        if let Some(left) = stress.until_next.get().checked_sub(1) {
            return stress.until_next.set(left);
        }
        let mut random = stress.random.borrow_mut().fork();
        stress.gap.update(|gap| gap + gap.div_ceil(GROWTH));
        stress.until_next.set(random.u32(..stress.gap.get()));
        if random.u8(..3) == 0 {
            self.jit.runtime.deoptimize_frames(|| random.bool());
        }
        if random.u8(..4) != 0 {
            self.heap.collect_forcibly(&|visit| self.visit_roots(visit));
        }
    }
}
