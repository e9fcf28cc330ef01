//! A method's profile, as the lower tiers write it.

use smallvec::SmallVec;

use super::{Klass, Method, Vm, read};

/// A copy of the counts, since the program keeps writing.
pub struct Profile {
    vm: Vm,
    address: u64,
    pub is_mature: bool,
    /// How often code compiled for the method has been thrown away.
    pub decompilations: u32,
    /// By rising bci.
    pub records: Vec<Record>,
}

pub struct Record {
    pub bci: u32,
    pub null_seen: bool,
    pub exception_seen: bool,
    /// A branch has taken and not taken, and a switch its default and then its cases. Any other has one count, which
    /// beside `rows` is that of the other classes.
    pub counts: SmallVec<u64, 2>,
    /// The offset of each class's cell, with its count.
    rows: SmallVec<(i32, u64), 2>,
}

impl Record {
    pub fn total(&self) -> u64 {
        self.counts.iter().chain(self.rows.iter().map(|(_, count)| count)).sum()
    }
}

impl Method {
    pub fn profile(self) -> Option<Profile> {
        let (vm, config) = (self.vm, self.vm.config);
        let address = Some(self.profile_address()).filter(|&address| address != 0)?;
        // SAFETY: a profile lives as long as its method. Each offset is that of its own field, or lies within a record
        // whose size follows from its tag.
        let (byte, word) =
            unsafe { (|offset: i32| read::<u8>(address, offset), |offset: i32| read::<u32>(address, offset)) };
        let (mut records, mut position) = (Vec::new(), 0);
        while position < word(config.records_size) as i32 {
            let start = config.records + position;
            let cell = |index: i32| start + config.record_cells + 8 * index;
            // A count that has overflowed stands for a large one.
            let count = |index: i32| u64::from(word(cell(index)).min(i32::MAX as u32));
            let (tag, flags) = (byte(start + config.record_tag), byte(start + config.record_flags));
            let has_rows =
                [config.type_test_record, config.virtual_call_record, config.typed_virtual_call_record].contains(&tag);
            let (counts, cells) = match tag {
                _ if tag == config.counter_record => ([count(0)][..].into(), Some(1)),
                _ if tag == config.jump_record => ([count(0)][..].into(), Some(2)),
                _ if tag == config.branch_record => ([count(0), count(2)].into(), Some(3)),
                _ if tag == config.switch_record => {
                    let length = word(cell(0)) as i32;
                    ((0..length / 2).map(|row| count(1 + 2 * row)).collect(), Some(1 + length))
                }
                _ if tag == config.typed_call_record || tag == config.typed_virtual_call_record => {
                    ([count(0)][..].into(), None)
                }
                // A failed type test counts down.
                _ if has_rows => {
                    ([u64::from((word(cell(0)) as i32).max(0) as u32)][..].into(), Some(1 + 2 * config.receiver_rows))
                }
                _ => (SmallVec::new(), None),
            };
            let rows =
                (0..config.receiver_rows).filter(|_| has_rows).map(|row| (cell(1 + 2 * row), count(2 + 2 * row)));
            records.push(Record {
                bci: u16::from_ne_bytes([0, 1].map(|half| byte(start + config.record_bci + half))).into(),
                null_seen: flags >> config.null_seen_bit & 1 != 0,
                exception_seen: flags >> config.exception_seen_bit & 1 != 0,
                counts,
                rows: rows.filter(|&(_, count)| count > 0).collect(),
            });
            position +=
                cells.map(|cells| config.record_cells + 8 * cells).or_else(|| vm.record_size(address, position))?;
        }
        Some(Profile {
            vm,
            address,
            is_mature: vm.is_mature(address),
            decompilations: word(config.decompilations),
            records,
        })
    }
}

impl Profile {
    pub fn record(&self, bci: u32) -> Option<&Record> {
        self.records.binary_search_by_key(&bci, |record| record.bci).ok().map(|index| &self.records[index])
    }

    /// The class of each row, or `None` if it has been unloaded, with its count.
    pub fn classes<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = (Option<Klass>, u64)> + 'a {
        record.rows.iter().map(|&(offset, count)| (self.vm.profiled_class(self.address, offset), count))
    }

    /// For an instruction without a record. Where the VM has lost track, that counts as seen.
    pub fn exception_seen(&self, bci: u32) -> bool {
        self.vm.exception_seen(self.address, bci)
    }
}
