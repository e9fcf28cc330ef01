//! What the interpreter counts at each instruction, for the compiler.

use std::cell::Cell;

use seaway::host::{ClassId, SiteProfile};

use super::program::{Op, Program, Step};
use crate::classes::ClassRef;

const ROWS: usize = 4;

#[derive(Default)]
pub struct Counter(Cell<u32>);

impl Counter {
    #[inline(always)]
    pub fn bump(&self) -> u32 {
        self.0.set(self.0.get().saturating_add(1));
        self.0.get()
    }

    pub fn get(&self) -> u32 {
        self.0.get()
    }
}

/// The classes seen at a call, a type test or an array store.
#[derive(Default)]
pub struct ClassProfile {
    rows: [(Cell<Option<ClassRef>>, Counter); ROWS],
    others: Counter,
    pub null_seen: Cell<bool>,
}

impl ClassProfile {
    #[inline]
    pub fn record(&self, class: ClassRef) {
        match self.rows.iter().find(|(seen, _)| seen.get().is_none_or(|seen| seen == class)) {
            Some((seen, count)) => {
                seen.set(Some(class));
                count.bump()
            }
            None => self.others.bump(),
        };
    }
}

impl Program {
    /// What was seen at `step`, which is one of this program's.
    pub fn profile(&self, step: &Step) -> SiteProfile {
        let count = |counter: &Counter| u64::from(counter.get());
        let mut profile = SiteProfile { exception_seen: step.exception_seen.get(), ..SiteProfile::default() };
        match step.op.get() {
            Op::IfZero(..) | Op::IfInts(..) | Op::IfNull(..) | Op::IfSame(..) => {
                profile.targets.extend(step.counts.iter().map(count));
            }
            Op::Switch(index) => profile.targets.extend(self.switches[index].arms.iter().map(|arm| count(&arm.count))),
            _ => {}
        }
        if let Some(classes) = &step.classes {
            let rows = classes.rows.iter().filter_map(|(class, seen)| Some((ClassId(class.get()?.id), count(seen))));
            profile.classes.extend(rows);
            profile.other_classes = count(&classes.others);
            profile.null_seen = classes.null_seen.get();
        }
        profile
    }
}
