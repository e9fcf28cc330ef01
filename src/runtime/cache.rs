//! Hands out and takes back executable memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::RuntimeError;
use super::platform::CodeMemory;
use super::tools::Tools;
use crate::host::CompiledMethod;

/// A cache line.
const BLOCK_ALIGNMENT: usize = 64;
const _: () = assert!(BLOCK_ALIGNMENT.is_multiple_of(CompiledMethod::ALIGNMENT));
pub(super) const BREAKPOINT: u8 = 0xcc;

/// Ranges that are not in use. No two touch.
#[derive(Default)]
struct FreeRanges {
    end_by_start: BTreeMap<usize, usize>,
    sizes_and_starts: BTreeSet<(usize, usize)>,
}

impl FreeRanges {
    fn add(&mut self, Range { mut start, mut end }: Range<usize>) {
        if let Some((&before, _)) = self.end_by_start.range(..start).next_back().filter(|&(_, &end)| end == start) {
            self.remove(before);
            start = before;
        }
        end = self.remove(end).unwrap_or(end);
        self.end_by_start.insert(start, end);
        self.sizes_and_starts.insert((end - start, start));
    }

    /// Removes the range at `start`, and gives its end.
    fn remove(&mut self, start: usize) -> Option<usize> {
        self.end_by_start.remove(&start).inspect(|end| _ = self.sizes_and_starts.remove(&(end - start, start)))
    }

    /// Takes `size` bytes from the smallest range that has them.
    fn take(&mut self, size: usize) -> Option<Range<usize>> {
        let &(found, start) = self.sizes_and_starts.range((size, 0)..).next()?;
        self.remove(start);
        if found > size {
            self.add(start + size..start + found);
        }
        Some(start..start + size)
    }
}

/// All addresses here are those at which code is executed.
pub(super) struct CodeCache {
    memory: CodeMemory,
    free: FreeRanges,
    used_bytes: usize,
}

impl CodeCache {
    pub fn new(size: usize, tools: &Tools) -> Result<Self, RuntimeError> {
        let memory = CodeMemory::new(size, tools.perf.is_some())?;
        if tools.gdb.is_some() {
            memory.allow_breakpoints()?;
        }
        let mut free = FreeRanges::default();
        free.add(memory.start()..memory.start() + size);
        Ok(Self { memory, free, used_bytes: 0 })
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    /// Copies `code` into a new block, which has at least `room` more bytes.
    pub fn add(&mut self, code: &[u8], room: usize) -> Result<Range<usize>, RuntimeError> {
        let size = (code.len() + room).max(1).next_multiple_of(BLOCK_ALIGNMENT);
        let block = self.free.take(size).ok_or(RuntimeError::CodeCacheFull)?;
        self.used_bytes += size;
        self.write(block.start, code);
        Ok(block)
    }

    /// Frees a block, and makes any stray jump into it stop the process.
    pub fn remove(&mut self, block: Range<usize>) {
        self.bytes(block.start, block.len()).fill(BREAKPOINT);
        self.used_bytes -= block.len();
        self.free.add(block);
    }

    /// Changes code, which may run only after [`serialize`](super::platform::serialize).
    pub fn write(&mut self, address: usize, bytes: &[u8]) {
        self.bytes(address, bytes.len()).copy_from_slice(bytes);
    }

    pub fn contents(&mut self, block: Range<usize>) -> &[u8] {
        self.bytes(block.start, block.len())
    }

    fn bytes(&mut self, address: usize, size: usize) -> &mut [u8] {
        let offset = address - self.memory.start();
        &mut self.memory.bytes()[offset..offset + size]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_never_overlap_and_merge_again_when_all_are_free() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut free, mut taken) = (FreeRanges::default(), Vec::<Range<usize>>::new());
        free.add(0..1000);
        for _ in 0..5000 {
            match free.take(random.usize(1..60)) {
                Some(new) => {
                    assert!(new.end <= 1000 && taken.iter().all(|old| old.end <= new.start || new.end <= old.start));
                    taken.push(new);
                }
                None => free.add(taken.swap_remove(random.usize(..taken.len()))),
            }
        }
        taken.into_iter().for_each(|range| free.add(range));
        assert_eq!((free.take(1000), free.take(1)), (Some(0..1000), None));
    }
}
