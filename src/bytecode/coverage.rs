//! Which handlers an exception can reach from each instruction.

use std::collections::BTreeSet;

use super::blocks::check_edges;
use crate::host::{Bailout, Code};

/// The exception table, cut into stretches of code that have the same handlers.
pub(super) struct Coverage {
    /// The first bci of each stretch, rising, and where its handlers start in `handlers`.
    stretches: Vec<(u32, usize)>,
    handlers: Vec<(u16, u32)>,
}

impl Coverage {
    pub fn new(code: &Code) -> Result<Self, Bailout> {
        let entries = code.handlers.iter().enumerate().filter(|(_, handler)| handler.start < handler.end);
        let mut bounds: Vec<_> =
            entries.flat_map(|(index, handler)| [(handler.start, index), (handler.end, index)]).collect();
        bounds.sort_unstable();
        let mut coverage = Self { stretches: Vec::new(), handlers: Vec::new() };
        // Of the open entries for one class, only the first can catch anything.
        let (mut open, mut firsts) = (BTreeSet::new(), BTreeSet::new());
        for here in bounds.chunk_by(|a, b| a.0 == b.0) {
            for &(_, index) in here {
                let class = code.handlers[index].class_index;
                let first = |open: &BTreeSet<_>| open.range((class, 0)..(class, usize::MAX)).next().map(|&(_, at)| at);
                first(&open).map(|hidden| firsts.remove(&hidden));
                if !open.insert((class, index)) {
                    open.remove(&(class, index));
                }
                firsts.extend(first(&open));
            }
            coverage.stretches.push((here[0].0, coverage.handlers.len()));
            for handler in firsts.iter().map(|&index| &code.handlers[index]) {
                coverage.handlers.push((handler.class_index, handler.target));
                if handler.class_index == 0 {
                    break;
                }
            }
            check_edges(coverage.handlers.len())?;
        }
        Ok(coverage)
    }

    /// In the order of the search: the pool index of the class caught (0 for any), and the handler's bci.
    pub fn at(&self, bci: u32) -> &[(u16, u32)] {
        let next = self.stretches.partition_point(|&(start, _)| start <= bci);
        // No entry is open before the first stretch or in the last.
        match (next.checked_sub(1), self.stretches.get(next)) {
            (Some(own), Some(&(_, end))) => &self.handlers[self.stretches[own].1..end],
            _ => &[],
        }
    }
}
