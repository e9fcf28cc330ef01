//! Profiles and failed speculations.

use seaway::bytecode::{Instruction, decode};
use seaway::host::{MethodId, Profiles, Reason, SiteProfile, Speculation};

use crate::session::Session;

impl Profiles for Session {
    fn is_mature(&self, method: MethodId) -> bool {
        self.profile(self.method_of(method)).is_some_and(|profile| profile.is_mature)
    }

    /// The VM does not export the count. The first site runs once for each call, and again for each jump back over it.
    fn invocations(&self, method: MethodId) -> u64 {
        let method = self.method_of(method);
        let Some((profile, code)) = self.profile(method).zip(self.bytecode(method)) else { return 0 };
        let Some(first) = profile.records.iter().find(|record| !record.counts.is_empty()) else { return 0 };
        let jumps_back = |bci: u32| matches!(decode(&code, bci), Ok((Instruction::Goto(target) | Instruction::If { target, .. }, _)) if target <= first.bci);
        let repeats: u64 = profile
            .records
            .iter()
            .filter(|record| jumps_back(record.bci))
            .filter_map(|record| record.counts.first())
            .sum();
        first.total().saturating_sub(repeats).max(1)
    }

    fn code_bytes(&self, method: MethodId) -> u32 {
        crate::code_sizes::of(self.method_of(method))
    }

    fn site_profile(&self, method: MethodId, bci: u32) -> Option<SiteProfile> {
        let method = self.method_of(method);
        let profile = self.profile(method)?;
        let Some(record) = profile.record(bci) else {
            return Some(SiteProfile { exception_seen: profile.exception_seen(bci), ..SiteProfile::default() });
        };
        let mut site = SiteProfile {
            null_seen: record.null_seen,
            exception_seen: record.exception_seen,
            ..SiteProfile::default()
        };
        match decode(&self.bytecode(method)?, bci).ok()?.0 {
            Instruction::If { .. } => site.targets.clone_from(&record.counts),
            Instruction::Switch(_) => {
                site.targets = record.counts.iter().skip(1).chain(record.counts.first()).copied().collect()
            }
            _ => site.other_classes = record.counts.first().copied().unwrap_or(0),
        }
        for (class, count) in profile.classes(record) {
            // Racing threads can put one class in two rows.
            let class = class.map(|class| self.class_id(class));
            match (site.classes.iter_mut().find(|(known, _)| Some(*known) == class), class) {
                (Some((_, total)), _) => *total += count,
                (None, Some(class)) => site.classes.push((class, count)),
                (None, None) => site.other_classes += count,
            }
        }
        Some(site)
    }

    fn failures(&self, method: MethodId) -> Option<Vec<Speculation>> {
        let named = |name: &Vec<u8>| {
            let (reason, bci) =
                (*Reason::ALL.get(usize::from(*name.first()?))?, u32::from_ne_bytes(*name.last_chunk()?));
            Some(Speculation { reason, method, bci })
                .filter(|&speculation| self.speculation_name(speculation) == name[..])
        };
        Some(self.failed.iter().filter_map(named).collect())
    }

    fn has_failed(&self, speculation: Speculation) -> bool {
        !self.failed.is_empty() && self.failed.contains(&self.speculation_name(speculation)[..])
    }
}
