//! Memory that the VM manages itself: reserved address ranges, and pointers to what lives as long as the VM.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::io;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::rc::Rc;

/// Addresses below this fit a sign-extended 32-bit displacement.
pub const LOW_MEMORY_END: usize = 1 << 31;
pub const HUGE_PAGE: usize = 2 << 20;

/// Reads a `T` from memory that the VM manages.
///
/// # Safety
/// `address` is aligned for `T`, lies in a live [`Region`] and holds a valid `T`.
#[inline(always)]
pub unsafe fn load<T: Copy>(address: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { ptr::with_exposed_provenance::<T>(address).read() }
}

/// Writes a `T` to memory that the VM manages.
///
/// # Safety
/// `address` is aligned for `T` and lies in a live [`Region`].
#[inline(always)]
pub unsafe fn store<T: Copy>(address: usize, value: T) {
    // SAFETY: the caller's promise.
    unsafe { ptr::with_exposed_provenance_mut::<T>(address).write(value) }
}

/// Sets `bytes` bytes at `address` to `value`.
///
/// # Safety
/// The range lies in a live [`Region`].
#[inline]
pub unsafe fn fill(address: usize, bytes: usize, value: u8) {
    // SAFETY: the caller's promise.
    unsafe { ptr::with_exposed_provenance_mut::<u8>(address).write_bytes(value, bytes) }
}

/// Copies `bytes` bytes; the ranges may overlap.
///
/// # Safety
/// Both ranges lie in live [`Region`]s.
#[inline]
pub unsafe fn copy(from: usize, to: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { ptr::copy(ptr::with_exposed_provenance::<u8>(from), ptr::with_exposed_provenance_mut(to), bytes) }
}

/// A range of zeroed address space, which takes memory only where it is touched.
pub struct Region {
    start: usize,
    size: usize,
}

impl Region {
    /// Reserves `size` bytes anywhere.
    pub fn new(size: usize) -> io::Result<Region> {
        Region::map(0, size, 0)
    }

    /// Reserves `size` bytes that end below one of `limits`, the first that has room, or else anywhere.
    pub fn preferably_below(size: usize, limits: &[usize]) -> io::Result<Region> {
        const STEP: usize = 32 << 20;
        for &limit in limits {
            // From the top down, which leaves the lowest addresses to those who need them most.
            let highest = limit.saturating_sub(size) / STEP;
            let mut attempts =
                (1..=highest).rev().map(|step| Region::map(step * STEP, size, libc::MAP_FIXED_NOREPLACE));
            if let Some(region) = attempts.find_map(Result::ok) {
                return Ok(region);
            }
        }
        Region::new(size)
    }

    fn map(address: usize, size: usize, flags: i32) -> io::Result<Region> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: an anonymous mapping without `MAP_FIXED` replaces nothing.
        let start = unsafe { libc::mmap(ptr::without_provenance_mut(address), size, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Region { start: start.expose_provenance(), size })
    }

    /// Asks for huge pages. The kernel may decline, which only costs speed.
    pub fn prefer_huge_pages(&self) {
        // SAFETY: the range is ours, and this advice changes no contents.
        unsafe { libc::madvise(ptr::with_exposed_provenance_mut(self.start), self.size, libc::MADV_HUGEPAGE) };
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.start + self.size
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: the range was mapped by `map`, and its owner is going away.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.start), self.size) };
    }
}

/// A region that is handed out in order and never freed, in low memory if there is room.
pub struct FixedSpace {
    region: Region,
    top: Cell<usize>,
}

impl FixedSpace {
    pub fn new(size: usize) -> io::Result<FixedSpace> {
        let region = Region::preferably_below(size, &[LOW_MEMORY_END / 4, LOW_MEMORY_END])?;
        Ok(FixedSpace { top: Cell::new(region.start()), region })
    }

    /// The address of `bytes` zeroed bytes, aligned to 8, or `None` if the space is full.
    pub fn take(&self, bytes: usize) -> Option<usize> {
        let end = self.top.get() + bytes.next_multiple_of(8);
        (end <= self.region.end()).then(|| self.top.replace(end))
    }

    pub fn region(&self) -> &Region {
        &self.region
    }

    /// The addresses handed out so far.
    pub fn used(&self) -> std::ops::Range<usize> {
        self.region.start()..self.top.get()
    }
}

/// Owns the classes, methods and fields of one VM, which are never unloaded.
#[derive(Default)]
pub struct Arena(RefCell<Vec<Rc<dyn Any>>>);

impl Arena {
    pub fn keep<T: 'static>(&self, value: T) -> Kept<T> {
        let owned = Rc::new(value);
        let pointer = NonNull::from(&*owned);
        self.0.borrow_mut().push(owned);
        Kept(pointer)
    }
}

/// A pointer into the VM's [`Arena`], compared by identity. None leaves the crate or outlives its VM.
#[repr(transparent)]
pub struct Kept<T>(NonNull<T>);

impl<T> Kept<T> {
    /// The value, for longer than this copy of the pointer.
    #[inline(always)]
    pub fn get<'vm>(self) -> &'vm T {
        // SAFETY: the arena keeps the value in place until the VM is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Deref for Kept<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Kept<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Kept<T> {}

impl<T> PartialEq for Kept<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Kept<T> {}

impl<T> Hash for Kept<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
