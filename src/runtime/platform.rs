//! What the runtime needs of the operating system and the processor.

pub(super) use system::{
    CodeMemory, Mapping, create_private, monotonic_nanoseconds, serialize, stack_end, supports, thread_id,
};

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod system {
    use std::fs::File;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::{AsRawFd, FromRawFd};
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::Path;

    use crate::host::Isa;
    use crate::runtime::RuntimeError;

    #[derive(Debug)]
    pub struct Mapping {
        start: *mut libc::c_void,
        size: usize,
    }

    // SAFETY: a mapping belongs to the process, and not to the thread that made it.
    unsafe impl Send for Mapping {}

    impl Mapping {
        fn new(file: &File, size: usize, protection: i32) -> io::Result<Self> {
            // SAFETY: the system chooses an address that is not in use.
            let start =
                unsafe { libc::mmap(std::ptr::null_mut(), size, protection, libc::MAP_SHARED, file.as_raw_fd(), 0) };
            Self::made(start, size)
        }

        fn made(start: *mut libc::c_void, size: usize) -> io::Result<Self> {
            if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Self { start, size }) }
        }

        fn protect(&self, protection: i32) -> io::Result<()> {
            // SAFETY: the range is this mapping's own, and callers take away no right that is in use.
            let status = unsafe { libc::mprotect(self.start, self.size, protection) };
            if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }

        pub fn executable(file: &File, size: usize) -> io::Result<Self> {
            Self::new(file, size, libc::PROT_READ | libc::PROT_EXEC)
        }
    }

    impl Drop for Mapping {
        fn drop(&mut self) {
            // SAFETY: the range is this mapping's own, and code runs only while its runtime is borrowed.
            unsafe { libc::munmap(self.start, self.size) };
        }
    }

    /// Memory that is mapped twice, so that no page is both writable and executable.
    pub struct CodeMemory {
        writable: Mapping,
        executable: Mapping,
    }

    impl CodeMemory {
        /// perf reads its map only for anonymous memory. Emulators cannot map that twice, so it is not the default.
        pub fn new(size: usize, is_anonymous: bool) -> Result<Self, RuntimeError> {
            let memory = if is_anonymous { Self::map_anonymous(size) } else { Self::map(size) };
            memory.map_err(|error| RuntimeError::System("map the code cache", error))
        }

        fn map_anonymous(size: usize) -> io::Result<Self> {
            let (protection, flags) =
                (libc::PROT_READ | libc::PROT_EXEC, libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
            // SAFETY: the system chooses addresses that are not in use. Remapping no bytes of a shared mapping leaves
            // it as it is, and maps its pages again.
            unsafe {
                let executable = Mapping::made(libc::mmap(std::ptr::null_mut(), size, protection, flags, -1, 0), size)?;
                let writable = Mapping::made(libc::mremap(executable.start, 0, size, libc::MREMAP_MAYMOVE), size)?;
                writable.protect(libc::PROT_READ | libc::PROT_WRITE)?;
                Ok(Self { writable, executable })
            }
        }

        fn map(size: usize) -> io::Result<Self> {
            // SAFETY: the name ends in a zero byte.
            let descriptor = unsafe { libc::memfd_create(c"seaway-code".as_ptr(), libc::MFD_CLOEXEC) };
            if descriptor < 0 {
                return Err(io::Error::last_os_error());
            }
            // SAFETY: the descriptor is new, so nothing else owns it.
            let file = unsafe { File::from_raw_fd(descriptor) };
            file.set_len(size as u64)?;
            Ok(Self {
                writable: Mapping::new(&file, size, libc::PROT_READ | libc::PROT_WRITE)?,
                executable: Mapping::executable(&file, size)?,
            })
        }

        /// Makes the executable pages writable too, since a debugger cannot write to shared pages that are not.
        pub fn allow_breakpoints(&self) -> Result<(), RuntimeError> {
            let outcome = self.executable.protect(libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC);
            outcome.map_err(|error| RuntimeError::System("open the code cache to breakpoints", error))
        }

        /// The address at which the first byte is executed.
        pub fn start(&self) -> usize {
            self.executable.start.expose_provenance()
        }

        pub fn bytes(&mut self) -> &mut [u8] {
            // SAFETY: the mapping is writable, and Rust code never reads the other one.
            unsafe { std::slice::from_raw_parts_mut(self.writable.start.cast(), self.writable.size) }
        }
    }

    /// Makes the processor fetch instructions anew, as its manual demands after they were written at another address.
    pub fn serialize() {
        std::hint::black_box(std::arch::x86_64::__cpuid(0));
    }

    pub fn supports(isa: Isa) -> bool {
        isa <= Isa::native() && is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt")
    }

    /// Makes a file for this user alone, to read and append to. It fails if anything has that name, even a link.
    pub fn create_private(path: &Path) -> io::Result<File> {
        File::options().read(true).append(true).create_new(true).mode(0o600).open(path)
    }

    /// The clock of `perf record -k 1`.
    pub fn monotonic_nanoseconds() -> u64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only writes the time.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }

    pub fn thread_id() -> u32 {
        // SAFETY: it has no preconditions.
        unsafe { libc::gettid() }.cast_unsigned()
    }

    /// The lowest address of the current thread's stack.
    pub fn stack_end() -> Result<usize, RuntimeError> {
        let mut attributes = MaybeUninit::uninit();
        let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are read only after the first call has filled them in, and are destroyed once.
        unsafe {
            match libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) {
                0 => libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size),
                code => return Err(RuntimeError::System("find the stack", io::Error::from_raw_os_error(code))),
            };
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        Ok(lowest.addr())
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
mod system {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use crate::host::Isa;
    use crate::runtime::RuntimeError;

    /// There is none here.
    #[derive(Debug)]
    pub enum Mapping {}

    impl Mapping {
        pub fn executable(_: &File, _: usize) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }

    pub fn create_private(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn monotonic_nanoseconds() -> u64 {
        0
    }

    pub fn thread_id() -> u32 {
        0
    }

    /// There is none here.
    pub struct CodeMemory(!);

    impl CodeMemory {
        pub fn new(_: usize, _: bool) -> Result<Self, RuntimeError> {
            Err(RuntimeError::UnsupportedPlatform)
        }

        pub fn allow_breakpoints(&self) -> Result<(), RuntimeError> {
            match self.0 {}
        }

        pub fn start(&self) -> usize {
            match self.0 {}
        }

        pub fn bytes(&mut self) -> &mut [u8] {
            match self.0 {}
        }
    }

    pub fn serialize() {}

    pub fn supports(_: Isa) -> bool {
        false
    }

    pub fn stack_end() -> Result<usize, RuntimeError> {
        Err(RuntimeError::UnsupportedPlatform)
    }
}
